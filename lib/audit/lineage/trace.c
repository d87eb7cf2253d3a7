#include "audit/lineage/trace.h"

#include "base/list.h"
#include "plan/bind.h"

enum { MAX_REPEATED_STEPS = 100000 };

static tv_status pass_on(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                         struct tv_error *err)
{
    (void)node, (void)err;
    *out = build->inputs[0];
    return TV_OK;
}

static struct tv_traits traits_of_result(const struct tv_node *node)
{
    const bool places_rows = node->spec != NULL;
    return (struct tv_traits){.uses_named_columns = !places_rows, .lineage = TV_LINEAGE_POSITION};
}

/* The root of a plan whose rows are only counted. It has a spec if the last stage needs their columns too. */
static const struct tv_node_class result_node = {
    .name = "result", .traits = traits_of_result, .build = pass_on};

static tv_status hold_input(const struct tv_build *build, struct tv_error *err)
{
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &store, err));
    return tv_store_replay(build->exec, store, true, &build->inputs[0], err);
}

static void begin(struct tv_observer *observer)
{
    struct tv_trace *const trace = (struct tv_trace *)observer;
    trace->n_scans_built = 0;
    trace->n_tables = trace->result + 1;
    if (trace->placer) trace->forget_places(trace->placer);
}

static tv_status build(struct tv_observer *observer, const struct tv_node *node, const struct tv_build *build,
                       struct tv_flow **out, struct tv_error *err)
{
    struct tv_trace *const trace = (struct tv_trace *)observer;
    const bool is_scan = tv_node_dataset(node) != NULL;
    const size_t table = is_scan                       ? trace->n_scans_built++
                         : node->class == &result_node ? trace->result
                                                       : trace->n_tables++;
    if (table >= trace->marks.n_tables)
        return tv_fail(err, TV_ERR_CAPACITY, "the plan has too many steps to trace");
    struct tv_traced *const traced = &trace->tables[table];
    struct tv_watcher *const watcher = table > trace->result ? trace->watcher : NULL;
    *traced = (struct tv_traced){.node = node};
    if (watcher) TV_TRY(watcher->before(watcher, table, build, err));
    if (trace->reads_all && tv_node_traits(node).stops_early) TV_TRY(hold_input(build, err));
    TV_TRY(tv_traced_build(&trace->rerun.plan, traced, build, out, err));
    if (is_scan || traced->links.kind != TV_LINK_NONE)
        TV_TRY(tv_flow_identify(build->exec, out, &trace->marks, table, err));
    const struct tv_stage *const last = tv_pipeline_last(&trace->rerun.pipeline);
    if (table == trace->result && trace->placer)
        TV_TRY(last->verb->place_rows(&last->lowering, build->exec, out, trace->placer, err));
    return watcher ? watcher->after(watcher, table, build->exec, out, err) : TV_OK;
}

static tv_status add_files(struct tv_trace *trace, const struct tv_node *scan, struct tv_error *err)
{
    const struct tv_strings paths = tv_node_dataset(scan)->paths;
    for (uint64_t i = 0, n_before = 0; i < paths.count; i++) {
        struct tv_traced_file file = {paths.at[i], scan, trace->result, n_before, UINT64_MAX};
        if (i + 1 < paths.count)
            TV_TRY(tv_traced_file_count(trace->rerun.plan.context, &file, &file.n_rows, err));
        TV_NEED(TV_PUSH(trace->rerun.plan.arena, trace->files, file), err);
        n_before += file.n_rows;
    }
    trace->result++;
    return TV_OK;
}

/* Numbers the scans in the order in which the joins will have them. */
static tv_status prepare(struct tv_trace *trace, struct tv_error *err)
{
    struct tv_plan *const plan = &trace->rerun.plan;
    const struct tv_verb *const last = tv_pipeline_last(&trace->rerun.pipeline)->verb;
    const struct tv_node result = {&result_node, last->place_rows ? last : NULL, trace->rerun.root->stage, 1,
                                   .inputs = &trace->rerun.root};
    struct tv_nodes nodes = {0};
    plan->optimizing = (struct tv_optimizing){.reads_all_rows = true, .keeps_columns = true};
    TV_TRY(tv_node_new(plan->arena, result, 0, &trace->root, err));
    if (tv_plan_prepare(plan, trace->root, &trace->root, err) != TV_OK)
        return tv_pipeline_blame(&trace->rerun.pipeline, err);
    TV_NEED(tv_node_list(plan->arena, trace->root, &nodes), err);
    for (size_t i = 0; i < nodes.count; i++)
        if (tv_node_dataset(nodes.at[i])) TV_TRY(add_files(trace, nodes.at[i], err));
    /* A node that is bound in the run may become many, and so does one that is built in each round. */
    trace->marks.n_tables = trace->root->is_bound ? nodes.count : 2 * (nodes.count + TV_MAX_NODES);
    for (size_t i = 0; i < nodes.count; i++)
        if (tv_node_traits(nodes.at[i]).repeats) trace->marks.n_tables = nodes.count + MAX_REPEATED_STEPS;
    plan->observer = &trace->observer;
    return TV_OK;
}

static void release_marks(void *marks)
{
    tv_marks_release(marks);
}

tv_status tv_trace_new(const struct tv_audit *audit, const char *pipeline, struct tv_trace **out,
                       struct tv_error *err)
{
    struct tv_arena *const arena = audit->arena;
    struct tv_trace *const trace = *out = TV_NEW(arena, struct tv_trace);
    TV_NEED(trace, err);
    struct tv_strings paths;
    TV_TRY(tv_rerun_prepare(audit, pipeline, &trace->rerun, err));
    TV_TRY(tv_plan_files(arena, trace->rerun.root, &paths, err));
    TV_TRY(tv_check_rereadable(paths, err));

    trace->observer = (struct tv_observer){begin, build};
    TV_TRY(prepare(trace, err));
    trace->tables = tv_arena_array(arena, trace->marks.n_tables, sizeof *trace->tables);
    trace->marks.tables = tv_arena_array(arena, trace->marks.n_tables, sizeof *trace->marks.tables);
    TV_NEED(trace->tables && trace->marks.tables && tv_arena_defer(arena, release_marks, &trace->marks), err);
    return TV_OK;
}

struct following {
    struct tv_trace *trace;
    tv_trace_seed *seed;
    void *state;
    bool backward;
};

static tv_status follow(void *state, const struct tv_exec *exec, struct tv_error *err)
{
    const struct following *const way = state;
    struct tv_trace *const trace = way->trace;
    TV_NEED(tv_marks_clear(&trace->marks), err);
    TV_TRY(way->seed(way->state, trace, err));
    for (size_t i = trace->result + 1; i <= trace->n_tables; i++) {
        const size_t step = way->backward ? trace->result + 1 + trace->n_tables - i : i;
        const size_t table = step == trace->n_tables ? trace->result : step;
        TV_TRY(tv_links_follow(exec, &trace->tables[table].links, &trace->marks, table, way->backward, err));
    }
    return TV_OK;
}

static tv_status run(struct tv_trace *trace, tv_plan_epilogue *epilogue, void *state, struct tv_error *err)
{
    trace->rerun.plan.optimizing.keeps_columns = trace->watcher != NULL;
    if (tv_plan_exhaust(&trace->rerun.plan, trace->root, epilogue, state, err) == TV_OK) return TV_OK;
    return tv_pipeline_blame(&trace->rerun.pipeline, err);
}

tv_status tv_trace_follow(struct tv_trace *trace, tv_trace_seed *seed, void *state, bool backward,
                          struct tv_error *err)
{
    return run(trace, follow, &(struct following){trace, seed, state, backward}, err);
}

tv_status tv_trace_watch(struct tv_trace *trace, struct tv_watcher *watcher, struct tv_error *err)
{
    trace->watcher = watcher;
    const tv_status status = run(trace, NULL, NULL, err);
    trace->watcher = NULL;
    return status;
}

tv_status tv_traced_file_scan(struct tv_arena *arena, const struct tv_traced_file *file,
                              const struct tv_node **out, struct tv_error *err)
{
    struct tv_read_options options = tv_node_dataset(file->scan)->options;
    const char *path = file->path;
    options.rows.given = false;
    options.source_column = NULL;
    options.types_are_shared = true;
    return tv_scan_new(arena, tv_dataset_new(arena, (struct tv_strings){1, &path}, &options), 1, out, err);
}

/* Such a file is no table on its own, though it may stand beside JSON files. */
static tv_status check_empty(struct tv_context *context, const char *path, bool *is_empty,
                             struct tv_error *err)
{
    struct tv_input *input = NULL;
    const char *bytes = NULL;
    size_t n_bytes = 0;
    TV_TRY(tv_input_open(context, path, NULL, &input, err));
    const tv_status status = tv_input_peek(input, 1, &bytes, &n_bytes, err);
    tv_input_close(input);
    *is_empty = n_bytes == 0;
    return status;
}

tv_status tv_traced_file_count(struct tv_context *context, const struct tv_traced_file *file,
                               uint64_t *n_rows, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_plan plan = {.context = context, .arena = &arena};
    bool is_empty = false;
    *n_rows = 0;
    TV_TRY(check_empty(plan.context, file->path, &is_empty, err));
    if (is_empty) return TV_OK;
    const struct tv_node *scan = NULL;
    TV_TRY(tv_traced_file_scan(&arena, file, &scan, err));
    TV_TRY(tv_plan_exhaust(&plan, &(struct tv_node){&result_node, NULL, 1, 1, .inputs = &scan}, NULL, NULL,
                           err));
    *n_rows = plan.reports.at[0]->meter.counters[TV_ROWS_OUT];
    return TV_OK;
}
