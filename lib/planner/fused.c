/* Stages that share one plan, run in this process. */
#include "audit/receipt.h"
#include "base/progress.h"
#include "plan/rewrite.h"
#include "planner/planner.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static tv_status run_plan(struct tv_tool *tool, struct tv_plan *plan, const struct tv_pipeline *pipeline,
                          struct tv_error *err)
{
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    TV_TRY(apply_settings(tool, pipeline, err));
    if (((const struct tv_planner_args *)tool->invocation.args)->receipt)
        return tv_fail(err, TV_ERR_UNSUPPORTED, "this build cannot write receipts");
    const struct tv_node *root = last->node;
    if (!last->lowering.invocation->common.destination.options.keep_hidden)
        TV_TRY(tv_plan_rewrite(&(struct tv_rewrite){.plan = plan}, root, &root, err));
    return tv_verb_run(last->verb, &last->lowering, root, err);
}

/* A stage whose table is whole though it says no sets the status as it would in a shell's pipeline. */
static bool status_shows_no(const struct tv_planner_args *args, const struct tv_pipeline *pipeline)
{
    bool pipefail = false;
    for (size_t i = 0; i < args->shell_options.count; i++)
        pipefail |= strstr(args->shell_options.at[i], "pipefail") != NULL;
    for (size_t i = pipefail ? 0 : pipeline->n_stages - 1; i < pipeline->n_stages; i++)
        if (strcmp(pipeline->stages[i].verb->command.name, "tv-diff") == 0) return true;
    return false;
}

tv_status tv_planner_run_fused(struct tv_tool *tool, struct tv_plan *plan, struct tv_pipeline *pipeline,
                               struct tv_error *err)
{
    const struct tv_planner_args *const args = tool->invocation.args;
    plan->profile = args->profile;
    if (run_plan(tool, plan, pipeline, err) != TV_OK) return tv_pipeline_blame(pipeline, err);
    tool->exit_status = plan->said_no && status_shows_no(args, pipeline);
    if (!args->profile) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes report = {0};
    tv_planner_profile(&report, plan, pipeline);
    TV_NEED(!report.failed, err);
    tv_progress_give_way(STDERR_FILENO);
    (void)fwrite(report.data, 1, report.size, stderr);
    return TV_OK;
}
