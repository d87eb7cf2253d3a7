#include "audit/rerun.h"

#include "base/member.h"
#include "base/text_set.h"
#include "exec/visit.h"

#include <sys/stat.h>

tv_status tv_rerun_prepare(const struct tv_audit *audit, const char *text, struct tv_rerun *rerun,
                           struct tv_error *err)
{
    *rerun = (struct tv_rerun){.plan = {.context = audit->context, .arena = audit->arena}};
    TV_TRY(tv_pipeline_parse_with_globs(audit->arena, text, &rerun->pipeline, err));
    /* A file's name would choose the format, which a redirection does not. */
    rerun->redirected = rerun->pipeline.output;
    rerun->pipeline.output = NULL;
    TV_TRY(tv_pipeline_lower(&rerun->plan, &rerun->pipeline, NULL, err));
    rerun->root = tv_pipeline_last(&rerun->pipeline)->node;
    return TV_OK;
}

tv_status tv_plan_files(struct tv_arena *arena, const struct tv_node *root, struct tv_strings *out,
                        struct tv_error *err)
{
    struct tv_nodes nodes = {0};
    struct tv_text_set files = {0};
    TV_NEED(tv_node_list(arena, root, &nodes), err);
    for (size_t n = 0; n < nodes.count; n++) {
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        const struct tv_read_options *const options = tv_node_read_options(nodes.at[n]);
        for (size_t i = 0; dataset && i < dataset->paths.count; i++)
            TV_NEED(tv_text_set_add(arena, &files, tv_path_file(arena, dataset->paths.at[i])) != TV_NO_TEXT,
                    err);
        if (options && options->schema_path)
            TV_NEED(tv_text_set_add(arena, &files, options->schema_path) != TV_NO_TEXT, err);
    }
    *out = (struct tv_strings){files.count, files.at};
    return TV_OK;
}

tv_status tv_check_rereadable(struct tv_strings paths, struct tv_error *err)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *const path = paths.at[i];
        const bool is_stdin = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
        struct stat status;
        if (!is_stdin && stat(path, &status) != 0) return tv_fail_errno(err, "cannot open %s", path);
        if (!is_stdin && S_ISREG(status.st_mode)) continue;
        tv_fail(err, TV_ERR_USAGE, "%s cannot be read twice, because it is not a regular file",
                is_stdin ? "standard input" : path);
        return tv_hint(err, "save it to a file, and name that in the pipeline");
    }
    return TV_OK;
}

struct exhausting {
    struct tv_drain drain;
    tv_plan_epilogue *epilogue;
    void *state;
};

static tv_status exhaust(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                         const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    const struct exhausting *const exhausting = (const struct exhausting *)drain;
    TV_TRY(tv_flow_exhaust(exec, flow, err));
    return exhausting->epilogue ? exhausting->epilogue(exhausting->state, exec, err) : TV_OK;
}

static tv_status nothing_to_undo(struct tv_drain *drain, struct tv_error *err)
{
    (void)drain, (void)err;
    return TV_OK;
}

tv_status tv_plan_exhaust(struct tv_plan *plan, const struct tv_node *root, tv_plan_epilogue *epilogue,
                          void *state, struct tv_error *err)
{
    struct exhausting exhausting = {
        {.run = exhaust, .restart = nothing_to_undo, .ignores_nullable = true}, epilogue, state};
    return tv_plan_run(plan, root, &exhausting.drain, err);
}

bool tv_same_file(const char *a, const char *b)
{
    struct stat of_a;
    struct stat of_b;
    return strcmp(a, b) == 0 || (tv_path_stat(a, &of_a) == 0 && tv_path_stat(b, &of_b) == 0 &&
                                 of_a.st_dev == of_b.st_dev && of_a.st_ino == of_b.st_ino);
}
