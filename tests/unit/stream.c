/* A stream that is cut at any byte, or has any byte changed, is an error: from a file and from a pipe. */
#include "check.h"

#include "audit/rerun.h"

#include <fcntl.h>
#include <unistd.h>

static const char table[] = "n,text,price,flag\n1,same,2.50,true\n,same,,false\n300,a text too long to lie "
                            "inline,9.99,\n4,same,1.25,true\n";

static void save(const char *path, const char *bytes, size_t n_bytes)
{
    FILE *const file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, n_bytes, file) == n_bytes && fclose(file) == 0);
}

static tv_status run(struct tv_context *context, const char *pipeline)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_error err = {0};
    struct tv_rerun rerun;
    CHECK(tv_rerun_prepare(&(struct tv_audit){context, &arena, NULL}, pipeline, &rerun, &err) == TV_OK);
    const struct tv_stage *const last = tv_pipeline_last(&rerun.pipeline);
    return tv_verb_run(last->verb, &last->lowering, rerun.root, &err);
}

static tv_status copy_from_file(struct tv_context *context, const char *bytes, size_t n_bytes)
{
    save("tried.tv", bytes, n_bytes);
    return run(context, "tv-read tried.tv --where 'n > 0' --to tv -o /dev/null");
}

static tv_status copy_from_pipe(struct tv_context *context, const char *bytes, size_t n_bytes)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], bytes, n_bytes) == (ssize_t)n_bytes && close(ends[1]) == 0);
    CHECK(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && close(ends[0]) == 0);
    return run(context, "tv-read --from tv --to tv -o /dev/null");
}

static bool is_refused(tv_status status)
{
    return status == TV_ERR_BAD_INPUT || status == TV_ERR_TRUNCATED || status == TV_ERR_UNSUPPORTED;
}

int main(void)
{
    struct tv_context context;
    struct tv_error err = {0};
    CHECK(tv_context_init(&context, &err) == TV_OK);
    context.settings.batch_rows = 2;
    save("table.csv", table, strlen(table));
    CHECK(run(&context, "tv-filter 'n > 0' -i table.csv --keep-hidden -o whole.tv") == TV_OK);
    char bytes[4096] = {0};
    const int fd = open("whole.tv", O_RDONLY);
    const size_t size = (size_t)read(fd, bytes, sizeof bytes);
    CHECK(size > 1000 && size < sizeof bytes && close(fd) == 0);

    tv_status (*const ways[])(struct tv_context *, const char *, size_t) = {copy_from_file, copy_from_pipe};
    for (size_t way = 0; way < TV_COUNT(ways); way++) {
        CHECK(ways[way](&context, bytes, size) == TV_OK);
        CHECK(ways[way](&context, bytes, size + 1) == TV_ERR_BAD_INPUT);
        for (size_t at = 0; at < size; at++) {
            CHECK(at == 0 ? is_refused(ways[way](&context, bytes, at))
                          : ways[way](&context, bytes, at) == TV_ERR_TRUNCATED);
            bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
            CHECK(is_refused(ways[way](&context, bytes, size)));
            bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
        }
    }
    tv_context_release(&context);
    return 0;
}
