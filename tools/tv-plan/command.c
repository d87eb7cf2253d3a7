/* The command line of tv-plan, which is also that of a shell. */
#include "tv-plan/planner.h"

#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#define ARG(member) offsetof(struct tv_planner_args, member)

static const struct tv_option options[] = {
    {'f', "file", TV_OPT_FILE, ARG(file), "SCRIPT", "take the commands from a bash script"},
    {0, "explain", TV_OPT_FLAG, ARG(explain), NULL, "show the plan before and after, and each rule"},
    {0, "run", TV_OPT_FLAG, ARG(run), NULL, "run it, with neighbouring stages in one process"},
    {'c', "commands", TV_OPT_FLAG, ARG(commands), NULL, "the same, spelled as for a shell"},
    {0, "profile", TV_OPT_FLAG, ARG(profile), NULL, "report what each step did, on standard error"},
    {0, "receipt", TV_OPT_FILE, ARG(receipt), "FILE", "write a receipt for tv-audit verify"},
    {0, "on", TV_OPT_TEXT, ARG(cluster.on), "parallel|slurm", "divide the work into jobs for this runner"},
    {0, "hosts", TV_OPT_TEXT, ARG(cluster.hosts), "LIST", "the ssh logins for parallel, with commas"},
    {0, "shards", TV_OPT_COUNT, ARG(cluster.shards), "N", "make N jobs in each round"},
    {0, "work-dir", TV_OPT_FILE, ARG(cluster.work_dir), "DIR", "keep the jobs' files in this shared folder"},
    {0, "small", TV_OPT_TEXT, ARG(cluster.small), "SIZE", "divide groups and joins past SIZE, not 1G"},
    {0, "job", TV_OPT_TEXT, ARG(cluster.job), "ID", "how a runner calls back: run this one job"},
    {'e', "errexit", TV_OPT_FLAG, ARG(shell_flags[0]), NULL, "for bash: stop at a command that fails"},
    {'u', "nounset", TV_OPT_FLAG, ARG(shell_flags[1]), NULL, "for bash: an unset variable is an error"},
    {'x', "xtrace", TV_OPT_FLAG, ARG(shell_flags[2]), NULL, "for bash: show each command"},
    {'o', "shell-option", TV_OPT_LIST, ARG(shell_options), "NAME", "for bash: set an option, as pipefail"},
    {0, "bash", TV_OPT_LIST, ARG(bash_words), "WORD", "for bash: any other option; -c needs none"},
    {0, "stages", TV_OPT_COUNT, ARG(stages), "N", "how a script calls back: fuse the words that follow"},
    {0},
};

const struct tv_command tv_plan_command = {
    .name = "tv-plan",
    .summary = "rewrite pipelines into faster ones, and run them fused",
    .usage =
        "[--explain|--run] 'PIPELINE'\n[--explain|--run] -f SCRIPT [ARG...]\n-c 'COMMANDS' [NAME [ARG...]]",
    .example = "tv-plan 'tv-read sales.csv | tv-sort units:desc | tv-head -n 3'",
    .options = options,
    .args_size = sizeof(struct tv_planner_args),
    .operands = TV_TEXT_OPERANDS,
};

static tv_status read_script(struct tv_tool *tool, const char *path, const char **out, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_TRY(tv_input_read_file(&tool->context, path, &text, err));
    TV_NEED(*out = tv_bytes_keep(&text, &tool->arena), err);
    if (strlen(*out) == text.size) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a script: it holds a NUL byte", path);
}

static tv_status check_usage(const struct tv_invocation *invocation, struct tv_error *err)
{
    const struct tv_planner_args *const args = invocation->args;
    if (args->run && args->explain) return tv_fail(err, TV_ERR_USAGE, "give --explain or --run, not both");
    if (args->commands && args->file) return tv_fail(err, TV_ERR_USAGE, "give -c or -f, not both");
    if (!args->run && (args->profile || args->receipt))
        return tv_fail(err, TV_ERR_USAGE, "%s needs --run", args->profile ? "--profile" : "--receipt");
    if (args->receipt && args->cluster.on)
        return tv_fail(err, TV_ERR_USAGE, "give --receipt or --on, not both");
    TV_TRY(tv_cluster_check(&args->cluster, err));
    const size_t n_texts = invocation->operands.count + (args->file != NULL);
    if (n_texts == 1 || (n_texts > 1 && (args->commands || args->stages.given || (args->file && args->run))))
        return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "needs one pipeline, in quotes");
    return tv_hint(err, "for example: %s", tv_plan_command.example);
}

/* A compressed file that is not unpacked keeps its descriptor. */
static void prepare_for_shards(struct tv_settings *settings)
{
    struct rlimit files;
    settings->unpacks_late = true;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &files);
}

static tv_status work(struct tv_tool *tool, struct tv_error *err)
{
    struct tv_planner_args *const args = tool->invocation.args;
    struct tv_strings operands = tool->invocation.operands;
    args->run |= args->commands || args->stages.given || args->cluster.job;
    TV_TRY(check_usage(&tool->invocation, err));
    if (args->cluster.on || args->cluster.job) prepare_for_shards(&tool->context.settings);
    char program[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", program, sizeof program);
    args->program = length > 0 ? tv_arena_text(&tool->arena, program, (size_t)length) : tv_plan_command.name;
    TV_NEED(args->program, err);
    if (args->stages.given) return tv_planner_run_words(tool, operands, err);

    const char *text = NULL;
    if (args->file) {
        TV_TRY(read_script(tool, args->file, &text, err));
    } else {
        text = *operands.at++;
        operands.count--;
    }
    if (args->run) return tv_planner_run_text(tool, text, operands, err);
    TV_AUTO_BYTES struct tv_bytes out = {0};
    TV_TRY(tv_planner_preview(tool, text, &out, err));
    return tv_tool_print(&tool->context, &out, err);
}

static tv_status fail_for_memory(struct tv_tool *tool, struct tv_error *err)
{
    (void)tool;
    return tv_fail_memory(err);
}

int tv_plan_main(int argc, char **argv)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    if (!tv_planner_sort_words(&arena, &argc, &argv))
        return tv_tool_main(&tv_plan_command, fail_for_memory, 0, argv);
    return tv_tool_main(&tv_plan_command, work, argc, argv);
}
