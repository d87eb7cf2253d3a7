/* replay --target=NAME FILE...: gives files to a target without libFuzzer, so in any build. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t data[1 << 20];
    LLVMFuzzerInitialize(&argc, &argv);
    REQUIRE(argc > 2);
    for (int i = 2; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *const file = fopen(argv[i], "rb");
        REQUIRE(file);
        const size_t size = fread(data, 1, sizeof data, file);
        REQUIRE(feof(file) && !fclose(file));
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
