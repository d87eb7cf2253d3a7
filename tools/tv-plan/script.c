/* Shell text is run by bash, in which each run of verbs has become one call back to tv-plan --stages. */
#include "audit/rerun.h"
#include "base/path.h"
#include "base/receipt_place.h"
#include "base/signals.h"
#include "tv-plan/planner.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux passes no longer word to a program. */
#define MAX_WORD_BYTES ((size_t)128 << 10)

/* With text NULL, bash reads the script's file itself. */
static tv_status exec_bash(struct tv_tool *tool, const char *text, struct tv_strings names,
                           struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    const struct tv_common *const common = &tool->invocation.common;
    const char **const argv = tv_arena_array(
        &tool->arena, 2 * args->shell_options.count + args->bash_words.count + names.count + 16,
        sizeof *argv);
    TV_NEED(argv, err);
    size_t argc = 0;
    argv[argc++] = "bash";
    for (size_t i = 0; i < TV_COUNT(args->shell_flags); i++)
        if (args->shell_flags[i])
            TV_NEED(argv[argc++] = tv_arena_printf(&tool->arena, "-%c", TV_SHELL_FLAGS[i]), err);
    for (size_t i = 0; i < args->shell_options.count; i++) {
        argv[argc++] = "-o";
        argv[argc++] = args->shell_options.at[i];
    }
    for (size_t i = 0; i < args->bash_words.count; i++)
        argv[argc++] = args->bash_words.at[i];
    if (text) argv[argc++] = "-c";
    argv[argc++] = "--";
    if (text) argv[argc++] = text;
    if (args->file) argv[argc++] = args->file;
    for (size_t i = 0; i < names.count; i++)
        argv[argc++] = names.at[i];

    TV_NEED(!common->threads || setenv("TV_THREADS", common->threads, 1) == 0, err);
    TV_NEED(!common->memory || setenv("TV_MEMORY", common->memory, 1) == 0, err);
    TV_NEED(tv_receipt_mark_start(&tool->context, &tool->arena), err);
    tv_signals_restore();
    execvp(argv[0], (char *const *)argv);
    return tv_fail_errno(err, "cannot run bash");
}

/* The start of the command that takes a run's place. */
static tv_status call_back(struct tv_tool *tool, size_t n_before, const char *mark, const char **out,
                           struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    TV_AUTO_BYTES struct tv_bytes call = {0};
    tv_shell_quote(&call, args->program);
    if (tool->invocation.common.quiet) tv_bytes_add_text(&call, " -q");
    if (args->profile) tv_bytes_add_text(&call, " --profile");
    tv_shell_option(&call, "--receipt", args->receipt);
    tv_shell_option(&call, "-j", tool->invocation.common.threads);
    tv_shell_option(&call, "--memory", tool->invocation.common.memory);
    tv_shell_option(&call, "--on", args->cluster.on);
    tv_shell_option(&call, "--hosts", args->cluster.hosts);
    tv_shell_option(&call, "--work-dir", args->cluster.work_dir);
    tv_shell_option(&call, "--small", args->cluster.small);
    if (args->cluster.shards.given) tv_bytes_printf(&call, " --shards %" PRIu64, args->cluster.shards.value);
    tv_bytes_printf(&call, " -o \"$SHELLOPTS\" --stages %zu -- %s", n_before, mark);
    TV_NEED(*out = tv_bytes_keep(&call, &tool->arena), err);
    return TV_OK;
}

/* A word that no expansion will give by chance. */
static const char *new_mark(struct tv_arena *arena)
{
    return tv_arena_printf(arena, "--pipe-%d-%" PRIx64, (int)getpid(), tv_clock_nanoseconds());
}

static bool keeps_receipts(const struct tv_tool *tool)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    return args->receipt || tool->context.settings.receipts_dir;
}

/* A lone command is as fast as it can be, so it goes through tv-plan only to be reported on or divided. */
static bool wants_lone_commands(const struct tv_tool *tool)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    return args->profile || args->cluster.on || keeps_receipts(tool);
}

static tv_status fail_not_one_plan(const char *reason, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_UNSUPPORTED, "--receipt needs one pipeline whose stages can be fused: %s",
                   reason);
}

/* Where a stage gives text, or takes something other than the table before it, a pipe has to stay. */
static tv_status run_with_pipes(struct tv_tool *tool, const struct tv_pipeline *pipeline,
                                struct tv_error *err)
{
    const char *const mark = new_mark(&tool->arena);
    TV_NEED(mark, err);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t first = 0; first < pipeline->n_stages;) {
        const struct tv_pipeline part = tv_pipeline_fusable_part(pipeline, first);
        if (first > 0) tv_bytes_add_text(&text, " | ");
        first += part.n_stages;
        if (part.stages->why_not_fused) {
            tv_pipeline_print(&text, &part);
            continue;
        }
        const char *call = NULL;
        TV_TRY(call_back(tool, part.n_before, mark, &call, err));
        tv_bytes_printf(&text, "%s ", call);
        tv_pipeline_print_marked(&text, &part, mark);
    }
    const char *const commands = tv_bytes_keep(&text, &tool->arena);
    TV_NEED(commands, err);
    return exec_bash(tool, commands, (struct tv_strings){0}, err);
}

/* Where the shell has opened a file as standard input, a receipt needs that file's name. */
static tv_status name_standard_input(struct tv_plan *plan, struct tv_pipeline *pipeline, struct tv_error *err)
{
    struct stat info;
    char path[PATH_MAX];
    const struct tv_stage *const first = pipeline->stages;
    /* --source-column would show the name in the result. */
    if (pipeline->input || !first->node || first->lowering.invocation->common.read.source_column ||
        fstat(STDIN_FILENO, &info) != 0 || !S_ISREG(info.st_mode) || info.st_nlink == 0 ||
        lseek(STDIN_FILENO, 0, SEEK_CUR) != 0 || !realpath("/dev/stdin", path))
        return TV_OK;
    struct tv_strings files;
    TV_TRY(tv_plan_files(plan->arena, first->node, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(files.at[i], "-") != 0) continue;
        TV_NEED(pipeline->input = tv_arena_printf(plan->arena, "%s", tv_path_from_here(path)), err);
        return tv_pipeline_survey(plan, pipeline, NULL, err);
    }
    return TV_OK;
}

static tv_status run_pipeline(struct tv_tool *tool, struct tv_pipeline *pipeline, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    struct tv_plan *const plan = TV_NEW(&tool->arena, struct tv_plan);
    TV_NEED(plan, err);
    *plan = (struct tv_plan){.context = &tool->context, .arena = &tool->arena};
    TV_TRY(args->receipt ? tv_pipeline_lower(plan, pipeline, NULL, err)
                         : tv_pipeline_survey(plan, pipeline, NULL, err));
    if (keeps_receipts(tool) && !args->cluster.on && !args->cluster.job)
        TV_TRY(name_standard_input(plan, pipeline, err));
    if (tv_pipeline_barrier(pipeline)) return run_with_pipes(tool, pipeline, err);
    return tv_planner_run_fused(tool, plan, pipeline, err);
}

tv_status tv_planner_run_words(struct tv_tool *tool, struct tv_strings words, struct tv_error *err)
{
    struct tv_planner_args *const args = tool->invocation.args;
    /* -o has brought the calling shell's whole list of options, of which one bears on a pipeline. */
    static const char *pipefail[] = {"pipefail"};
    args->shell_options = (struct tv_strings){
        args->shell_options.count > 0 && strstr(args->shell_options.at[0], pipefail[0]), pipefail};
    if (words.count == 0) return tv_fail(err, TV_ERR_USAGE, "no words follow --stages");
    struct tv_pipeline pipeline;
    TV_TRY(tv_pipeline_from_words(&tool->arena, (struct tv_strings){words.count - 1, words.at + 1},
                                  words.at[0], &pipeline, err));
    pipeline.n_before = args->stages.value;
    return run_pipeline(tool, &pipeline, err);
}

static tv_status fuse_runs(struct tv_tool *tool, const struct tv_script *script, const struct tv_run *runs,
                           struct tv_bytes *out, struct tv_error *err)
{
    const char *const mark = new_mark(&tool->arena);
    TV_NEED(mark, err);
    struct tv_edits edits = {0};
    for (const struct tv_run *run = runs; run; run = run->next) {
        if (run->n_commands == 1 && !run->has_sides && !wants_lone_commands(tool)) continue;
        const char *call = NULL;
        TV_TRY(call_back(tool, run->n_before, mark, &call, err));
        TV_TRY(tv_run_fuse(&tool->arena, script, run, call, mark, &edits, err));
    }
    tv_edits_apply(out, script->text, &edits);
    return TV_OK;
}

static tv_status run_as_typed(struct tv_tool *tool, const char *text, struct tv_strings names,
                              const char *reason, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    if (args->receipt) return fail_not_one_plan(reason, err);
    if (wants_lone_commands(tool) && !tool->invocation.common.quiet)
        (void)fprintf(stderr, "tv-plan: note: this runs as typed, in bash alone: %s\n", reason);
    struct stat status;
    const bool rereadable = args->file && stat(args->file, &status) == 0 && S_ISREG(status.st_mode);
    return exec_bash(tool, rereadable ? NULL : text, names, err);
}

/* Of bash's options, pipefail alone is followed without bash. */
static bool needs_bash(const struct tv_planner_args *args)
{
    bool needed =
        args->shell_flags[strchr(TV_SHELL_FLAGS, 'x') - TV_SHELL_FLAGS] || args->bash_words.count > 0;
    for (size_t i = 0; i < args->shell_options.count; i++)
        needed |= strcmp(args->shell_options.at[i], "pipefail") != 0;
    return needed;
}

tv_status tv_planner_run_text(struct tv_tool *tool, const char *text, struct tv_strings names,
                              struct tv_error *err)
{
    struct tv_planner_args *const args = tool->invocation.args;
    if (args->commands && names.count == 0) TV_TRY(tv_planner_strip_recipe(&tool->arena, &text, err));
    struct tv_script script;
    if (tv_script_scan(&tool->arena, text, &script, err) != TV_OK)
        return err->status == TV_ERR_SYNTAX
                   ? run_as_typed(tool, text, names, "its text is not understood", err)
                   : err->status;
    const char *doubt = tv_script_doubt(&script);
    if (args->file && strstr(text, "BASH_SOURCE")) doubt = "it asks bash for the name of its file";
    if (tv_bash_options_forbid_fusing(args->bash_words)) doubt = "an option of bash needs it so";
    if (doubt) return run_as_typed(tool, text, names, doubt, err);

    struct tv_pipeline pipeline;
    if (!needs_bash(args) && tv_pipeline_parse(&tool->arena, text, &pipeline, err) == TV_OK &&
        (!pipeline.input || args->receipt) && !pipeline.output) {
        args->file = NULL;
        return run_pipeline(tool, &pipeline, err);
    }
    struct tv_run *runs = NULL;
    script.keeps_receipts = keeps_receipts(tool);
    TV_TRY(tv_script_runs(&tool->arena, &script, &runs, err));
    if (args->receipt && (!runs || runs->next))
        return fail_not_one_plan(runs ? "this has several" : "this has none", err);
    TV_AUTO_BYTES struct tv_bytes edited = {0};
    TV_TRY(fuse_runs(tool, &script, runs, &edited, err));
    if (edited.size >= MAX_WORD_BYTES) return run_as_typed(tool, text, names, "it is over 128 kB long", err);
    TV_NEED(text = tv_bytes_keep(&edited, &tool->arena), err);
    return exec_bash(tool, text, names, err);
}
