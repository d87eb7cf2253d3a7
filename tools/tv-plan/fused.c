/* Stages that share one plan, run in this process. */
#include "audit/receipt/receipt.h"
#include "audit/rerun.h"
#include "base/escape.h"
#include "base/progress.h"
#include "tv-plan/planner.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void tv_planner_allow_rewrites(struct tv_plan *plan, const struct tv_pipeline *pipeline)
{
    const bool keeps_hidden =
        tv_pipeline_last(pipeline)->lowering.invocation->common.destination.options.keep_hidden;
    plan->optimizing = (struct tv_optimizing){.rewrites = !keeps_hidden, .reads_all_rows = keeps_hidden};
}

struct tv_cluster tv_planner_cluster(const struct tv_tool *tool, struct tv_plan *plan,
                                     const struct tv_pipeline *pipeline, const struct tv_node *root)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    return (struct tv_cluster){&args->cluster, &tool->invocation.common, args->program, plan, pipeline, root};
}

/* The stages share one process, which keeps to the least that any of them is allowed. */
static tv_status apply_settings(struct tv_tool *tool, const struct tv_pipeline *pipeline,
                                struct tv_error *err)
{
    struct tv_settings *const settings = &tool->context.settings;
    struct tv_common *const own = &tool->invocation.common;
    size_t n_threads = own->threads ? settings->n_threads : SIZE_MAX;
    size_t limit_bytes = own->memory ? settings->memory_limit_bytes : SIZE_MAX;
    for (size_t i = 0; i < pipeline->n_numbered; i++) {
        const struct tv_invocation *const invocation = pipeline->numbered[i]->lowering.invocation;
        if (tv_invocation_settings(invocation, settings, err) != TV_OK) {
            err->stage = i + 1;
            return err->status;
        }
        if (invocation->common.threads)
            settings->n_threads = n_threads = TV_MIN(n_threads, settings->n_threads);
        if (invocation->common.memory)
            settings->memory_limit_bytes = limit_bytes = TV_MIN(limit_bytes, settings->memory_limit_bytes);
        own->quiet |= invocation->common.quiet;
    }
    return TV_OK;
}

/* An absolute path as it would be typed in this folder. Takes NULL. */
static const char *from_here(const char *path)
{
    char folder[PATH_MAX];
    if (!path || !getcwd(folder, sizeof folder)) return path;
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

/* Where the shell has opened a file as standard input, a receipt needs that file's name. */
static tv_status name_standard_input(struct tv_plan *plan, struct tv_pipeline *pipeline, struct tv_error *err)
{
    struct stat info;
    char path[PATH_MAX];
    /* --source-column would show the name in the result. */
    if (pipeline->input || pipeline->stages->lowering.invocation->common.read.source_column ||
        fstat(STDIN_FILENO, &info) != 0 || !S_ISREG(info.st_mode) || info.st_nlink == 0 ||
        lseek(STDIN_FILENO, 0, SEEK_CUR) != 0 || !realpath("/dev/stdin", path))
        return TV_OK;
    struct tv_strings files;
    TV_TRY(tv_plan_files(plan->arena, tv_pipeline_last(pipeline)->node, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(files.at[i], "-") != 0) continue;
        TV_NEED(pipeline->input = tv_arena_printf(plan->arena, "%s", from_here(path)), err);
        return tv_pipeline_lower(plan, pipeline, NULL, err);
    }
    return TV_OK;
}

/* Leaves *path NULL if the run is to have no receipt. */
static tv_status choose_receipt(struct tv_tool *tool, struct tv_plan *plan, struct tv_pipeline *pipeline,
                                const char **path, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    const char *const folder = getenv("TV_RECEIPTS");
    *path = args->receipt;
    if (*path) {
        TV_TRY(name_standard_input(plan, pipeline, err));
        return tv_receipt_check(pipeline, err);
    }
    if (!folder || !*folder) return TV_OK;
    const char *output = tv_pipeline_last(pipeline)->lowering.invocation->common.destination.path;
    if (!output || strcmp(output, "-") == 0)
        output = from_here(tv_output_redirected_name(NULL, &tool->arena));
    if (!output) return TV_OK;
    TV_TRY(name_standard_input(plan, pipeline, err));
    if (tv_receipt_check(pipeline, err) == TV_OK)
        return tv_receipt_path(&tool->arena, folder, output, path, err);
    if (err->status == TV_ERR_MEMORY) return err->status;
    tv_note(&tool->context, "no receipt for %s: %s", output, err->message);
    return TV_OK;
}

static tv_status run_plan(struct tv_tool *tool, struct tv_plan *plan, struct tv_pipeline *pipeline,
                          struct tv_bytes *report, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    const bool in_jobs = args->cluster.on || args->cluster.job;
    const char *receipt = NULL;
    TV_TRY(apply_settings(tool, pipeline, err));
    if (!in_jobs) TV_TRY(choose_receipt(tool, plan, pipeline, &receipt, err));
    if (receipt) return tv_receipt_run(plan, pipeline, receipt, err);
    tv_planner_allow_rewrites(plan, pipeline);
    plan->optimizing.for_jobs = in_jobs;
    /* A profile is of the stages as they were written. */
    plan->takes_demand = !in_jobs && !plan->profile && !tool->context.settings.without_demand;
    if (!in_jobs) return tv_verb_run(last->verb, &last->lowering, last->node, err);
    const struct tv_node *root = NULL;
    TV_TRY(tv_plan_prepare(plan, last->node, &root, err));
    const struct tv_cluster cluster = tv_planner_cluster(tool, plan, pipeline, root);
    return tv_cluster_run(&cluster, report, err);
}

/* A stage whose table is whole though it says no sets the status as it would in a shell's pipeline. */
static bool status_shows_no(const struct tv_planner_args *args, const struct tv_pipeline *pipeline)
{
    bool pipefail = false;
    for (size_t i = 0; i < args->shell_options.count; i++)
        pipefail |= strstr(args->shell_options.at[i], "pipefail") != NULL;
    for (size_t i = pipefail ? 0 : pipeline->n_stages - 1; i < pipeline->n_stages; i++)
        if (pipeline->stages[i].verb->can_say_no) return true;
    return false;
}

tv_status tv_planner_run_fused(struct tv_tool *tool, struct tv_plan *plan, struct tv_pipeline *pipeline,
                               struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    plan->profile = args->profile;
    TV_AUTO_BYTES struct tv_bytes report = {0};
    if (run_plan(tool, plan, pipeline, &report, err) != TV_OK) return tv_pipeline_blame(pipeline, err);
    tool->exit_status = plan->said_no && status_shows_no(args, pipeline);
    if (!args->profile) return TV_OK;
    tv_planner_profile(&report, plan, pipeline);
    TV_AUTO_BYTES struct tv_bytes escaped = {0};
    tv_escape_lines(&escaped, report.data, report.size);
    TV_NEED(!report.failed && !escaped.failed, err);
    tv_progress_give_way(STDERR_FILENO);
    (void)fwrite(escaped.data, 1, escaped.size, stderr);
    return TV_OK;
}
