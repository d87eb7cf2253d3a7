#include "audit/lineage/trace.h"

static tv_status hold_input(const struct tv_build *build, struct tv_error *err)
{
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &store, err));
    return tv_store_replay(build->exec, store, true, &build->inputs[0], err);
}

static bool is_read(const struct tv_traced *traced)
{
    return traced->original && traced->original->class == &tv_read_node;
}

static struct tv_traced *traced_of(const struct tv_node *wrapper)
{
    return *(struct tv_traced *const *)wrapper->spec;
}

static tv_status build(const struct tv_node *wrapper, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_traced *const traced = traced_of(wrapper);
    struct tv_trace *const trace = traced->trace;
    const struct tv_node *const node = traced->original;
    const bool is_step = node && !is_read(traced);
    if (wrapper->n_inputs > 0) *out = build->inputs[0];
    if (build->exec->rehearsal) return is_step ? node->class->build(node, build, out, err) : TV_OK;

    traced->links = (struct tv_links){.kind = TV_LINK_NONE};
    if (is_step && trace->watcher) TV_TRY(trace->watcher->before(trace->watcher, traced, build, err));
    if (is_step && trace->reads_all && node->class == &tv_slice_node) TV_TRY(hold_input(build, err));
    if (!is_read(traced)) TV_TRY(tv_traced_build(traced, wrapper, build, out, err));
    if (is_read(traced) || traced->links.kind != TV_LINK_NONE)
        TV_TRY(tv_flow_identify(build->exec, out, &trace->marks, traced->index, err));
    return is_step && trace->watcher ? trace->watcher->after(trace->watcher, traced, build->exec, out, err)
                                     : TV_OK;
}

static tv_status needs(const struct tv_node *wrapper, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_traced *const traced = traced_of(wrapper);
    const struct tv_node *const node = traced->original;
    if (traced->trace->watcher || (node && !is_read(traced) && !node->class->needs)) {
        for (size_t i = 0; i < wrapper->n_inputs; i++)
            memset(needs->needed[i], true, needs->inputs[i]->n_fields);
        return TV_OK;
    }
    if (is_read(traced)) return tv_needs_wanted(wrapper, needs, err);
    return node ? node->class->needs(node, needs, err) : TV_OK;
}

/* With `original` NULL or a read node, the wrapper lies on top of its one input. */
static tv_status add_wrapper(struct tv_trace *trace, const struct tv_node *original, size_t stage,
                             const struct tv_node *const *inputs, size_t n_inputs, const struct tv_node **out,
                             struct tv_error *err)
{
    struct tv_arena *const arena = trace->rerun.plan.arena;
    struct tv_traced **const spec = TV_NEW(arena, struct tv_traced *);
    TV_NEED(spec, err);
    *spec = &trace->nodes[trace->n_nodes];
    **spec = (struct tv_traced){
        .class = {"trace", build, needs, .reads_first = original ? original->class->reads_first : 0},
        .trace = trace,
        .index = trace->n_nodes++,
        .original = original};
    TV_NEED(*out = tv_node_new(arena, &(*spec)->class, spec, stage, inputs, n_inputs), err);
    return TV_OK;
}

static tv_status add_files(struct tv_trace *trace, const struct tv_node *read, struct tv_error *err)
{
    const struct tv_strings paths = ((const struct tv_read_spec *)read->spec)->paths;
    uint64_t n_before = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct tv_traced_file *const file = &trace->files[trace->n_files++];
        *file = (struct tv_traced_file){paths.at[i], read, trace->n_nodes, n_before, UINT64_MAX};
        if (i + 1 == paths.count) break;
        TV_TRY(tv_traced_file_count(trace, file, &file->n_rows, err));
        n_before += file->n_rows;
    }
    return TV_OK;
}

static tv_status wrap(struct tv_trace *trace, const struct tv_node *node, const struct tv_node **out,
                      struct tv_error *err)
{
    if (node->class == &tv_read_node) {
        TV_TRY(add_files(trace, node, err));
        return add_wrapper(trace, node, node->stage, &node, 1, out, err);
    }
    const struct tv_node **const inputs =
        tv_arena_array(trace->rerun.plan.arena, node->n_inputs, sizeof(struct tv_node *));
    TV_NEED(inputs, err);
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(wrap(trace, node->inputs[i], &inputs[i], err));
    return add_wrapper(trace, node, node->stage, inputs, node->n_inputs, out, err);
}

static void count_parts(const struct tv_node *node, size_t *n_nodes, size_t *n_files)
{
    ++*n_nodes;
    if (node->class == &tv_read_node) *n_files += ((const struct tv_read_spec *)node->spec)->paths.count;
    for (size_t i = 0; i < node->n_inputs; i++)
        count_parts(node->inputs[i], n_nodes, n_files);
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

    size_t n_nodes = 1;
    size_t n_files = 0;
    count_parts(trace->rerun.root, &n_nodes, &n_files);
    trace->nodes = tv_arena_array(arena, n_nodes, sizeof *trace->nodes);
    trace->files = tv_arena_array(arena, n_files, sizeof *trace->files);
    trace->marks = (struct tv_marks){n_nodes, tv_arena_array(arena, n_nodes, sizeof *trace->marks.tables)};
    TV_NEED(trace->nodes && trace->files && trace->marks.tables &&
                tv_arena_defer(arena, release_marks, &trace->marks),
            err);
    const struct tv_node *last = NULL;
    TV_TRY(wrap(trace, trace->rerun.root, &last, err));
    return add_wrapper(trace, NULL, last->stage, &last, 1, &trace->root, err);
}

struct following {
    struct tv_trace *trace;
    const uint64_t *ids;
    size_t n_ids;
    bool backward;
};

static tv_status follow(void *state, const struct tv_exec *exec, struct tv_error *err)
{
    const struct following *const way = state;
    struct tv_trace *const trace = way->trace;
    TV_NEED(tv_marks_clear(&trace->marks), err);
    for (size_t i = 0; i < way->n_ids; i++)
        tv_mark(&trace->marks, way->ids[i]);
    for (size_t i = 0; i < trace->n_nodes; i++) {
        const size_t table = way->backward ? trace->n_nodes - 1 - i : i;
        TV_TRY(tv_links_follow(exec, &trace->nodes[table].links, &trace->marks, table, way->backward, err));
    }
    return TV_OK;
}

static tv_status run(struct tv_trace *trace, tv_plan_epilogue *epilogue, void *state, struct tv_error *err)
{
    if (tv_plan_exhaust(&trace->rerun.plan, trace->root, epilogue, state, err) == TV_OK) return TV_OK;
    return tv_pipeline_blame(&trace->rerun.pipeline, err);
}

tv_status tv_trace_follow(struct tv_trace *trace, const uint64_t *ids, size_t n_ids, bool backward,
                          struct tv_error *err)
{
    return run(trace, follow, &(struct following){trace, ids, n_ids, backward}, err);
}

tv_status tv_trace_watch(struct tv_trace *trace, struct tv_watcher *watcher, struct tv_error *err)
{
    trace->watcher = watcher;
    const tv_status status = run(trace, NULL, NULL, err);
    trace->watcher = NULL;
    return status;
}

const struct tv_node *tv_traced_file_node(struct tv_arena *arena, const struct tv_traced_file *file)
{
    struct tv_read_spec *const spec = tv_arena_copy(arena, file->read->spec, 1, sizeof *spec);
    const char **const path = tv_arena_copy(arena, &file->path, 1, sizeof file->path);
    if (!spec || !path) return NULL;
    spec->paths = (struct tv_strings){1, path};
    spec->options.rows.given = false;
    spec->options.source_column = NULL;
    spec->options.types_are_shared = true;
    return tv_node_new(arena, &tv_read_node, spec, 1, NULL, 0);
}

static tv_status build_count(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    (void)node, (void)err;
    *out = build->inputs[0];
    return TV_OK;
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

tv_status tv_traced_file_count(const struct tv_trace *trace, const struct tv_traced_file *file,
                               uint64_t *n_rows, struct tv_error *err)
{
    static const struct tv_node_class class = {"count", build_count, .needs = tv_needs_nothing};
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_plan plan = {.context = trace->rerun.plan.context, .arena = &arena};
    bool is_empty = false;
    *n_rows = 0;
    TV_TRY(check_empty(plan.context, file->path, &is_empty, err));
    if (is_empty) return TV_OK;
    const struct tv_node *node = tv_traced_file_node(&arena, file);
    TV_NEED(node && (node = tv_node_new(&arena, &class, NULL, 1, &node, 1)), err);
    TV_TRY(tv_plan_exhaust(&plan, node, NULL, NULL, err));
    *n_rows = plan.reports[0]->meter.counters[TV_ROWS_OUT];
    return TV_OK;
}
