/* Cut or corrupt Parquet and Arrow files give an error or a whole table, and never take much memory. */
#include "base/bytes.h"
#include "base/memory.h"
#include "check.h"
#include "tidyview.h"

#include <sys/mman.h>
#include <unistd.h>

#define N_ROWS 40
#define MOST_FILE_BYTES 65536
#define MOST_MEMORY_BYTES ((size_t)64 << 20)
#define FAILED (-1)

static int64_t count_rows(const char *format, const char *bytes, size_t n_bytes)
{
    const int file = memfd_create("damaged", 0);
    CHECK(file >= 0 && write(file, bytes, n_bytes) == (ssize_t)n_bytes);
    char pipeline[64];
    (void)snprintf(pipeline, sizeof pipeline, "tv-read -j 1 --from %s /dev/fd/%d", format, file);
    struct ArrowArrayStream stream;
    int64_t n_rows = tidyview_run(pipeline, NULL, &stream, NULL) == 0 ? 0 : FAILED;
    while (n_rows != FAILED) {
        struct ArrowArray batch;
        if (stream.get_next(&stream, &batch) != 0) n_rows = FAILED;
        if (n_rows == FAILED || !batch.release) break;
        n_rows += batch.length;
        batch.release(&batch);
    }
    if (stream.release) stream.release(&stream);
    CHECK(close(file) == 0);
    return n_rows;
}

static void check_file(const char *name, size_t n_trials, uint64_t *seed)
{
    static char bytes[MOST_FILE_BYTES], damaged[MOST_FILE_BYTES + 8];
    TV_AUTO_BYTES struct tv_bytes path = {0};
    tv_bytes_printf(&path, "%s/columnar/%s%c", getenv("DATA"), name, '\0');
    FILE *file = fopen(path.data, "rb");
    CHECK(file);
    const size_t n_bytes = fread(bytes, 1, sizeof bytes, file);
    CHECK(fclose(file) == 0);
    const char *format = strrchr(name, '.') + 1;
    CHECK(count_rows(format, bytes, n_bytes) == N_ROWS);

    static const char *const absurd[] = {"\xff\xff\xff\x7f", "\xfe\xff\xff\xff\x07",
                                         "\xff\xff\xff\xff\xff\xff\xff\x7f"};
    size_t n_failed = 0;
    for (size_t trial = 0; trial < n_trials; trial++) {
        const size_t at = next_random(seed) % n_bytes;
        if (trial % 8 == 0) CHECK(count_rows(format, bytes, at) == FAILED);
        memcpy(damaged, bytes, n_bytes);
        if (trial % 2 == 0)
            damaged[at] = (char)next_random(seed);
        else
            memcpy(damaged + at, absurd[trial % 3], strlen(absurd[trial % 3]));
        const int64_t n_rows = count_rows(format, damaged, n_bytes);
        CHECK(n_rows == FAILED || n_rows == N_ROWS);
        n_failed += n_rows == FAILED;
    }
    CHECK(n_failed > n_trials / 10);
    CHECK(tv_memory_peak() < MOST_MEMORY_BYTES);
}

/* An argument gives the number of trials for each file. */
int main(int argc, char **argv)
{
    static const char *const names[] = {
        "types-dictionary.parquet", "types-pages.parquet", "types-delta.parquet", "types-duckdb.parquet",
        "types-polars.parquet",     "types-polars.arrow",  "types-plain.arrow",   "types-views.arrows"};
    uint64_t seed = 1;
    for (size_t i = 0; i < TV_COUNT(names); i++)
        check_file(names[i], argc > 1 ? strtoul(argv[1], NULL, 10) : 300, &seed);
    return 0;
}
