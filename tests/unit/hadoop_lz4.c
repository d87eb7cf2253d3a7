/* Parquet's old LZ4 codec, in each way that writers have framed it. */
#include "check.h"
#include "format/columnar/codec.h"

/* A block of one literal is its length in the token's high bits, and then its bytes. */
#define ABC \
    "\x30"  \
    "abc"
#define DE \
    "\x20" \
    "de"
#define SIZE(byte) "\0\0\0" byte
#define EXPANDS(literal) expands(literal, sizeof(literal) - 1)

static bool expands(const char *bytes, size_t n_bytes)
{
    char plain[sizeof "abcde"] = {0};
    struct tv_error err = {0};
    return tv_codec_expand(TV_CODEC_LZ4_HADOOP, bytes, n_bytes, plain, sizeof plain - 1, &err) == TV_OK &&
           strcmp(plain, "abcde") == 0;
}

int main(void)
{
    CHECK(EXPANDS("\x50"
                  "abcde"));
    CHECK(EXPANDS(SIZE("\3") SIZE("\4") ABC SIZE("\2") SIZE("\3") DE));
    /* Hadoop gives one long write a single frame of several blocks. */
    CHECK(EXPANDS(SIZE("\5") SIZE("\4") ABC SIZE("\3") DE));
    CHECK(!EXPANDS(SIZE("\5") SIZE("\4") ABC));
    CHECK(!EXPANDS(SIZE("\4") SIZE("\4") ABC SIZE("\3") DE));
    CHECK(!EXPANDS(SIZE("\5") SIZE("\4") ABC SIZE("\4") DE));
    return 0;
}
