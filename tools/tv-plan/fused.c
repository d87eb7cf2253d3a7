/* Stages that share one plan, run in this process. */
#include "audit/receipt/receipt.h"
#include "base/escape.h"
#include "base/progress.h"
#include "tv-plan/planner.h"

#include <stdio.h>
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

/* Leaves the path NULL if the run is to have no receipt. */
static tv_status choose_receipt(struct tv_tool *tool, const struct tv_pipeline *pipeline,
                                struct tv_receipt_request *request, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    const char *output = NULL;
    request->path = args->receipt;
    if (!args->receipt && !tool->context.settings.receipts_dir) return TV_OK;
    TV_TRY(tv_receipt_output(&tool->arena, pipeline, &output, err));
    if (!args->receipt && !output) return TV_OK;
    if (args->receipt) return tv_receipt_check(pipeline, NULL, err);
    if (tv_receipt_check(pipeline, output, err) == TV_OK)
        return tv_receipt_make_place(&tool->context, &tool->arena, output, request, err);
    if (err->status == TV_ERR_MEMORY) return err->status;
    tv_note(&tool->context, "no receipt for %s: %s", output, err->message);
    return TV_OK;
}

struct jobs {
    const struct tv_tool *tool;
    struct tv_bytes *report;
};

static tv_status run_in_jobs(void *state, struct tv_plan *plan, const struct tv_pipeline *pipeline,
                             struct tv_error *err)
{
    const struct jobs *const jobs = state;
    const struct tv_node *root = NULL;
    tv_planner_allow_rewrites(plan, pipeline);
    plan->optimizing.for_jobs = true;
    TV_TRY(tv_plan_prepare(plan, tv_pipeline_last(pipeline)->node, &root, err));
    const struct tv_cluster cluster = tv_planner_cluster(jobs->tool, plan, pipeline, root);
    return tv_cluster_run(&cluster, jobs->report, err);
}

static tv_status run_plan(struct tv_tool *tool, struct tv_plan *plan, struct tv_pipeline *pipeline,
                          struct tv_bytes *report, struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    const bool in_jobs = args->cluster.on || args->cluster.job;
    struct jobs jobs = {tool, report};
    struct tv_receipt_request receipt = {
        .has_digest = args->receipt != NULL, .run = in_jobs ? run_in_jobs : NULL, .state = &jobs};
    TV_TRY(apply_settings(tool, pipeline, err));
    if (!args->cluster.job) TV_TRY(choose_receipt(tool, pipeline, &receipt, err));
    if (receipt.path) return tv_receipt_run(plan, pipeline, &receipt, err);
    if (in_jobs) return run_in_jobs(&jobs, plan, pipeline, err);
    tv_planner_allow_rewrites(plan, pipeline);
    /* A profile is of the stages as they were written. */
    plan->takes_demand = !plan->profile && !tool->context.settings.without_demand;
    return tv_verb_run(last->verb, &last->lowering, last->node, err);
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
