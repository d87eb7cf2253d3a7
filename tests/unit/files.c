/* Input, output and spools. gzip, zstd and iconv, as programs, judge and make the encoded files. */
#include "base/bytes.h"
#include "base/fault.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/signals.h"
#include "base/spool.h"
#include "check.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct tv_context context;
static struct tv_error err;

#define SHELL(command) CHECK(system(command) == 0)
#define NO_DRAFTS() SHELL("test -z \"$(find . -name '*.tmp')\"")

/* Mixes peeks, small reads and large ones. */
static tv_status drain(struct tv_input *input, struct tv_bytes *content)
{
    for (uint64_t seed = 1;;) {
        const size_t n_wanted = 1 + next_random(&seed) % (seed % 2 ? 9 : 50000);
        const char *ahead = NULL;
        size_t n_read = 0;
        if (seed % 3 == 0) TV_TRY(tv_input_peek(input, n_wanted / 2, &ahead, &n_read, &err));
        tv_input_rest(input);
        char *space = tv_bytes_reserve(content, n_wanted + 5);
        TV_NEED(space, &err);
        TV_TRY(tv_input_read(input, space, n_wanted, n_wanted + 5, &n_read, &err));
        content->size += n_read;
        if (n_read < n_wanted) return TV_OK;
    }
}

static tv_status load(const char *path, const char *encoding, bool hold, struct tv_bytes *content)
{
    struct tv_input *input = NULL;
    tv_bytes_release(content);
    TV_TRY(tv_input_open(&context, path, encoding, &input, &err));
    tv_status status = hold ? tv_input_hold(input, &err) : TV_OK;
    if (status == TV_OK) status = drain(input, content);
    CHECK(status != TV_OK || !hold || (tv_input_is_seekable(input) && tv_input_size(input) == content->size));
    tv_input_close(input);
    return status;
}

static tv_status save(const char *path, const char *bytes, size_t n_bytes, size_t step)
{
    struct tv_output *output = NULL;
    TV_TRY(tv_output_open(&context, path, &output, &err));
    tv_status status = tv_output_write(output, "wrong", 5, &err);
    if (status == TV_OK) status = tv_output_restart(output, &err);
    for (size_t at = 0; at < n_bytes && status == TV_OK; at += step)
        status = tv_output_write(output, bytes + at, TV_MIN(step, n_bytes - at), &err);
    if (status == TV_OK) status = tv_output_commit(output, &err);
    tv_output_close(output);
    return status;
}

static bool same(const struct tv_bytes *a, const struct tv_bytes *b)
{
    return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

static void reads_every_wrapping(const struct tv_bytes *plain)
{
    SHELL("(head -c 70001 plain | gzip -1; gzip < /dev/null; tail -c +70002 plain | gzip -1; head -c 9 "
          "/dev/zero) > a.gz &&"
          "(head -c 5 plain | zstd; tail -c +6 plain | zstd) > a.zst && iconv -f utf-8 -t utf-16 plain | "
          "gzip -1 > wide");
    static const char *const files[][2] = {
        {"plain", NULL}, {"a.gz", NULL}, {"a.zst", NULL}, {"wide", "utf-16"}};
    TV_AUTO_BYTES struct tv_bytes content = {0};
    for (size_t i = 0; i < 4 * TV_COUNT(files); i++) {
        const char *const *file = files[i / 4];
        tv_fault_arm(i % 2 ? TV_FAULT_SHORT : TV_FAULT_NONE, 0);
        CHECK(load(file[0], file[1], i & 2, &content) == TV_OK && same(&content, plain));

        char command[32], path[32];
        snprintf(command, sizeof command, "cat %s", file[0]);
        FILE *pipe = popen(command, "r");
        CHECK(pipe);
        snprintf(path, sizeof path, "/dev/fd/%d", fileno(pipe));
        CHECK(load(path, file[1], i & 2, &content) == TV_OK && same(&content, plain) && pclose(pipe) == 0);
    }
}

static void refuses_damage(void)
{
    SHELL("seq 40 | gzip > cut.gz && seq 40 | zstd > cut.zst && (cat cut.gz; echo more) > tail.gz &&"
          "printf 'a\\n\\201' > bad && printf 'a\\0b' > odd && : > empty");
    TV_AUTO_BYTES struct tv_bytes content = {0};
    static const char *const paths[] = {"cut.gz", "cut.zst"};
    for (size_t i = 0; i < TV_COUNT(paths); i++) {
        const int fd = open(paths[i], O_WRONLY);
        CHECK(fd >= 0);
        for (off_t size = lseek(fd, 0, SEEK_END) - 1; size >= 4; size--)
            CHECK(!ftruncate(fd, size) && load(paths[i], NULL, false, &content) == TV_ERR_TRUNCATED);
        close(fd);
    }
    CHECK(load("tail.gz", NULL, false, &content) == TV_ERR_BAD_INPUT);
    CHECK(load("bad", "windows-1252", false, &content) == TV_ERR_BAD_INPUT && strstr(err.message, "line 2"));
    CHECK(load("odd", "utf-16le", false, &content) == TV_ERR_TRUNCATED);
    CHECK(load("odd", "utf-8//IGNORE", false, &content) == TV_ERR_USAGE);
    CHECK(load(".", NULL, false, &content) == TV_ERR_IO &&
          load("absent", NULL, false, &content) == TV_ERR_IO);
    CHECK(load("empty", NULL, true, &content) == TV_OK && content.size == 0);

    struct tv_input *input = NULL;
    SHELL("cp plain shrinking");
    CHECK(tv_input_open(&context, "shrinking", NULL, &input, &err) == TV_OK && !truncate("shrinking", 99999));
    CHECK(drain(input, &content) == TV_ERR_TRUNCATED && strstr(err.message, "shrank"));
    tv_input_close(input);
}

static void standard_input(void)
{
    TV_AUTO_BYTES struct tv_bytes content = {0};
    SHELL("printf 'skip this' > part");
    CHECK(freopen("part", "r", stdin) && lseek(STDIN_FILENO, 5, SEEK_SET) == 5);
    CHECK(load("-", NULL, true, &content) == TV_OK && content.size == 4 && !memcmp(content.data, "this", 4));

    int ends[2];
    const int real_output = dup(STDOUT_FILENO);
    struct tv_input *input = NULL;
    CHECK(!pipe(ends) && dup2(ends[0], STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    CHECK(tv_input_open(&context, "-", NULL, &input, &err) == TV_OK && tv_input_is_live(input));
    context.stop_reading = true;
    CHECK(drain(input, &content) == TV_ENOUGH);
    context.stop_reading = false;
    CHECK(tv_output_mark_failure(1) && !close(ends[1]) && dup2(real_output, STDOUT_FILENO) >= 0);
    CHECK(drain(input, &content) == TV_OK && tv_input_failure_mark(input) == 1);
    tv_input_close(input);
}

static void compresses_alike(const struct tv_bytes *plain)
{
    const size_t sizes[] = {0, 512 << 10, plain->size};
    for (size_t i = 0; i < TV_COUNT(sizes); i++) {
        context.settings.n_threads = 1;
        CHECK(save("x", plain->data, sizes[i], 4099) == TV_OK);
        CHECK(save("1.gz", plain->data, sizes[i], 7) == TV_OK &&
              save("1.zst", plain->data, sizes[i], 7) == TV_OK);
        context.settings.n_threads = 3;
        CHECK(save("2.gz", plain->data, sizes[i], 1 << 20) == TV_OK &&
              save("2.zst", plain->data, sizes[i], 1 << 20) == TV_OK);
        SHELL("cmp 1.gz 2.gz && cmp 1.zst 2.zst && gzip -dc 1.gz > y && cmp x y && zstd -dc 1.zst > y && cmp "
              "x y");
    }
    SHELL("cmp x plain");
}

static void replaces_only_on_success(void)
{
    SHELL("mkdir d && echo old > d/real && chmod 640 d/real && ln -s real d/link && ln -s d/later dangling");
    const pid_t child = fork();
    if (child == 0) {
        struct tv_output *output = NULL;
        tv_signals_handle();
        CHECK(tv_output_open(&context, "d/link", &output, &err) == TV_OK);
        raise(SIGTERM);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    SHELL("test $(cat d/real) = old");
    CHECK(save("d/link", "new", 3, 1) == TV_OK && save("dangling", "new", 3, 1) == TV_OK);
    SHELL("test -L d/link && test -L dangling && test $(cat d/real d/later)$(stat -c %a d/real) = newnew640");
    CHECK(save("d", "", 0, 1) == TV_ERR_IO && save("absent/x", "", 0, 1) == TV_ERR_IO);
    CHECK(save("/dev/full", "", 0, 1) == TV_ERR_IO && strstr(err.message, "no space"));
    NO_DRAFTS();
}

static void survives_every_fault(void)
{
    SHELL("seq 9000 | gzip > in.gz");
    context.settings.memory_limit_bytes = 1;
    for (enum tv_fault kind = TV_FAULT_ALLOC; kind <= TV_FAULT_WRITE; kind++) {
        for (uint64_t nth = 1; nth == 1 || tv_fault_fired(); nth++) {
            TV_AUTO_BYTES struct tv_bytes content = {0};
            tv_fault_arm(kind, nth);
            tv_status status = load("in.gz", "latin1", true, &content);
            if (status == TV_OK) status = save("out.gz", content.data, content.size, 9999);
            CHECK(status == (!tv_fault_fired() ? TV_OK : kind == TV_FAULT_ALLOC ? TV_ERR_MEMORY : TV_ERR_IO));
            CHECK((unlink("out.gz") == 0) == (status == TV_OK));
        }
    }
    tv_fault_arm(TV_FAULT_NONE, 0);
    NO_DRAFTS();
}

static void spools_across_the_boundary(void)
{
    context.settings.memory_limit_bytes = 1000;
    struct tv_spool *spool = tv_spool_new(&context, 5);
    uint64_t offset = 0;
    char text[8] = "";
    CHECK(spool && tv_spool_append(spool, "abcd", 4, NULL, &err) == TV_OK);
    CHECK(tv_spool_append(spool, "efg", 3, NULL, &err) == TV_OK &&
          tv_spool_append(spool, "h", 1, &offset, &err) == TV_OK);
    CHECK(offset == 7 && tv_spool_read_at(spool, 2, text, 6, &err) == TV_OK && !strcmp(text, "cdefgh"));
    CHECK(tv_spool_read_at(spool, 3, text, 6, &err) == TV_ERR_IO);
    NO_DRAFTS();
    tv_spool_free(spool);
}

int main(void)
{
    CHECK(tv_context_init(&context, &err) == TV_OK);
    context.settings.temp_dir = ".";
    struct tv_bytes plain = {0};
    for (int i = 0; i < 60000; i++)
        tv_bytes_printf(&plain, "%d,é😀\n", i * 7919 % 100003);
    FILE *file = fopen("plain", "w");
    CHECK(file && fwrite(plain.data, 1, plain.size, file) == plain.size && !fclose(file));

    reads_every_wrapping(&plain);
    refuses_damage();
    standard_input();
    compresses_alike(&plain);
    replaces_only_on_success();
    survives_every_fault();
    spools_across_the_boundary();
    tv_bytes_release(&plain);
    tv_context_release(&context);
    CHECK(tv_memory_used() == 0);
    return 0;
}
