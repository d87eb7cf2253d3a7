/* Errors, suggestions, settings and the parallel loop. */
#include "base/machine.h"
#include "base/parallel.h"
#include "base/suggest.h"
#include "check.h"

#include <errno.h>
#include <sys/stat.h>

static void messages(void)
{
    struct tv_error err;
    CHECK(tv_fail(&err, TV_ERR_SYNTAX, "a\n%s", "\x1b[0m \xff \xc2\x9b é") == TV_ERR_SYNTAX);
    tv_error_prefix(&err, "line %d: ", 3);
    CHECK(!strcmp(err.message, "line 3: a\\n\\x1b[0m \\xff \\u009b é") && err.exit_status == 2);
    tv_hint(&err, "one\ntwo\a");
    CHECK(!strcmp(err.hint, "one\ntwo\\x07"));
    errno = ENOENT;
    tv_fail_errno(&err, "cannot open");
    CHECK(!strcmp(err.message, "cannot open: no such file or directory") && !*err.hint);
    CHECK(!strcmp(tv_quote("a\"\0b", 4).text, "\"a\\\"\\x00b\""));

    char wide[600];
    for (size_t i = 0; i < sizeof wide; i++)
        wide[i] = "€"[i % 3];
    const struct tv_quoted cut = tv_quote(wide, sizeof wide);
    CHECK(strstr(cut.text, "€...\"") && strlen(cut.text) > 100);
}

static const char *suggest(const char *typed)
{
    static const char *const names[] = {"region", "revenue", "unit_price", "x", "id"};
    struct tv_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < TV_COUNT(names); i++)
        tv_suggestion_offer(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "";
}

static void suggestions(void)
{
    static const char *const pairs[][2] = {
        {"revnue", "revenue"}, {"Unit Price", "unit_price"}, {"di", "id"}, {"rev", "revenue"}, {"y", ""},
        {"colour", ""}};
    for (size_t i = 0; i < TV_COUNT(pairs); i++)
        CHECK(!strcmp(suggest(pairs[i][0]), pairs[i][1]));
}

static size_t size_of(const char *text)
{
    struct tv_settings settings;
    struct tv_error err;
    return tv_settings_memory(&settings, "--memory", text, &err) == TV_OK ? settings.memory_limit_bytes : 0;
}

static void sizes(void)
{
    CHECK(size_of("4096") == 4096 && size_of("64k") == 65536 && size_of("128MB") == 134217728);
    CHECK(size_of("1.5GiB") == 1610612736 && size_of("2T") == 2199023255552);
    static const char *const refused[] = {"",    "0",     "-1",   "M",   "1X",
                                          "1MM", "1.2.3", "0x10", "inf", "99999999T"};
    for (size_t i = 0; i < TV_COUNT(refused); i++)
        CHECK(size_of(refused[i]) == 0);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

static bool allows(const char *membership, uint64_t n_cpus, uint64_t memory_bytes)
{
    struct tv_allowance allowance = {64, 9000};
    tv_machine_apply_cgroups(&allowance, membership, ".");
    return allowance.n_cpus == n_cpus && allowance.memory_bytes == memory_bytes;
}

static void control_groups(void)
{
    CHECK(!mkdir("a", 0700) && !mkdir("a/b", 0700) && !mkdir("memory", 0700) && !mkdir("cpu", 0700));
    put("a/memory.max", "5000\n");
    put("a/cpu.max", "max 100000\n");
    put("a/b/memory.max", "max\n");
    put("a/b/cpu.max", "250000 100000\n");
    put("memory/memory.limit_in_bytes", "7000\n");
    put("cpu/cpu.cfs_quota_us", "50000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    CHECK(allows("0::/a/b\n", 3, 5000) && allows("0::/a\n", 64, 5000) && allows("0::/\n", 64, 9000));
    CHECK(allows("5:cpuset:/\n4:memory:/docker/1\n", 64, 7000) && allows("2:cpuacct,cpu:/x\n", 1, 9000));
    CHECK(allows("", 64, 9000));
}

static tv_status fail_from_forty(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    CHECK(worker < 7);
    ((int *)argument)[task]++;
    return task < 40 ? TV_OK : tv_fail(err, TV_ERR_BAD_INPUT, "task %zu", task);
}

static void lowest_failure_wins(void)
{
    const struct tv_context context = {.settings.n_threads = 7};
    for (int round = 0; round < 30; round++) {
        int n_runs[100] = {0};
        struct tv_error err;
        CHECK(tv_parallel_for(&context, 100, fail_from_forty, n_runs, &err) == TV_ERR_BAD_INPUT);
        CHECK(!strcmp(err.message, "task 40") && n_runs[47] == 0);
        for (size_t task = 0; task <= 40; task++)
            CHECK(n_runs[task] == 1);
    }
}

static void notes_are_kept_once(void)
{
    struct tv_context context;
    struct tv_error err;
    CHECK(tv_context_init(&context, &err) == TV_OK);
    for (int i = 0; i < 4; i++)
        tv_note(&context, "n\t%d", i % 2);
    CHECK(!strcmp(context.notes->text, "n\\t0") && !strcmp(context.notes->next->text, "n\\t1"));
    CHECK(!context.notes->next->next);
    tv_context_release(&context);
}

int main(void)
{
    messages();
    suggestions();
    sizes();
    control_groups();
    lowest_failure_wins();
    notes_are_kept_once();
    return 0;
}
