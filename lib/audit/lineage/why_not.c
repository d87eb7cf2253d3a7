/* Follows one input row forwards. If it reaches no row of the result, a second run watches where it ends. */
#include "audit/lineage/trace.h"
#include "audit/lineage/why.h"
#include "audit/report/origins.h"
#include "column/show.h"
#include "exec/ranges.h"
#include "exec/visit.h"

#include <inttypes.h>

#define SHOWN_ROW_BYTES 200
#define ID "\1id"

enum { OUTCOME, OUTPUT_ROW, STAGE, COMMAND, REASON, VALUES, N_COLUMNS };

static struct tv_field fields[N_COLUMNS] = {
    TV_REPORT_FIELD("outcome", TV_STR), TV_REPORT_FIELD("output_row", TV_INT),
    TV_REPORT_FIELD("stage", TV_INT),   TV_REPORT_FIELD("command", TV_STR),
    TV_REPORT_FIELD("reason", TV_STR),  TV_REPORT_FIELD("values", TV_STR),
};
static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);

/* The first marked row that came into a node. */
struct sighting {
    bool came_in;
    bool went_out;
    size_t input;
    struct tv_bytes values;
    struct tv_value probe; /* see probe_of */
};

struct watching {
    struct tv_watcher watcher;
    struct tv_trace *trace;
    struct sighting *sightings; /* by node */
};

struct post {
    const struct tv_marks *marks;
    struct sighting *sighting;
    size_t input;
    const struct tv_schema *schema; /* NULL after the node */
    const bool *relevant;
    size_t probe;
};

static tv_status look_out(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct post *const post = state;
    struct sighting *const sighting = post->sighting;
    bool *const seen = post->schema ? &sighting->came_in : &sighting->went_out;
    TV_AUTO_VECTOR struct tv_vector *ids = NULL;
    TV_TRY(tv_batch_origins(batch, &ids, err));
    for (size_t i = 0; !*seen && i < batch->n_selected; i++) {
        const size_t row = tv_batch_row(batch, i);
        *seen = tv_is_marked(post->marks, (uint64_t)ids->i64[row]);
        if (!*seen || !post->schema) continue;
        TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
        sighting->input = post->input;
        tv_show_row(&sighting->values, post->schema, post->relevant, batch, row, SHOWN_ROW_BYTES);
        if (post->probe != TV_NO_COLUMN)
            sighting->probe.present = tv_vector_get(batch->columns[post->probe], row, &sighting->probe.cell);
        TV_NEED(!sighting->values.failed, err);
    }
    return TV_OK;
}

static tv_status add_post(const struct tv_exec *exec, struct tv_flow **flow, const struct post *post,
                          struct tv_error *err)
{
    struct post *const copy = tv_arena_copy(exec->arena, post, 1, sizeof *post);
    TV_NEED(copy, err);
    return tv_flow_visit(exec, flow, (struct tv_visit){look_out, copy, TV_ACCEPTS_ANY, .ordered = true}, err);
}

static const struct tv_stage *stage_of(const struct tv_traced *traced)
{
    return traced->trace->rerun.pipeline.numbered[traced->original->stage - 1];
}

static bool removes_duplicates(const struct tv_traced *traced)
{
    return strcmp(stage_of(traced)->verb->command.name, "tv-distinct") == 0;
}

/* What decides a row's fate: a filter's condition, the id of the duplicate that stays, or the row's place. */
static tv_status probe_of(const struct tv_traced *traced, struct tv_arena *arena,
                          const struct tv_schema *input, const struct tv_expr **probe, struct tv_items *by,
                          struct tv_error *err)
{
    const struct tv_node *const node = traced->original;
    if (node->class == &tv_filter_node) {
        *by = ((const struct tv_filter_spec *)node->spec)->by;
        return tv_filter_predicate(arena, node->spec, input, probe, err);
    }
    if (node->class == &tv_slice_node) {
        *by = ((const struct tv_slice_spec *)node->spec)->by;
        return tv_expr_parse(arena, removes_duplicates(traced) ? "first(`" ID "`)" : "row_number()", NULL,
                             probe, err);
    }
    if (node->class != &tv_tail_node || !removes_duplicates(traced)) return TV_OK;
    *by = ((const struct tv_tail_spec *)node->spec)->by;
    return tv_expr_parse(arena, "last(`" ID "`)", NULL, probe, err);
}

static tv_status add_probe(const struct tv_traced *traced, const struct tv_exec *exec, struct tv_flow **flow,
                           size_t *column, struct tv_error *err)
{
    struct tv_term term = {.name = "", .column = TV_NO_COLUMN};
    struct tv_items items = {0};
    struct tv_columns by;
    struct tv_columns probe;
    TV_TRY(probe_of(traced, exec->arena, (*flow)->schema, &term.expr, &items, err));
    if (!term.expr) return TV_OK;
    TV_TRY(tv_items_compute(exec, flow, items, &by, err));
    TV_TRY(tv_flow_add_origins(exec, flow, ID, err));
    TV_TRY(tv_terms_compute(exec, flow, (struct tv_terms){1, &term}, by, &probe, err));
    *column = probe.at[0];
    return TV_OK;
}

/* The columns that a node needs even if no one wants its result are those that it decides by. */
static tv_status find_relevant(const struct tv_node *node, const struct tv_build *build, bool ***out,
                               struct tv_error *err)
{
    struct tv_arena *const arena = build->exec->arena;
    const struct tv_schema **const inputs = tv_arena_array(arena, node->n_inputs, sizeof(struct tv_schema *));
    TV_NEED(inputs && (*out = tv_arena_array(arena, node->n_inputs, sizeof(bool *))), err);
    size_t n_columns = 0;
    for (size_t i = 0; i < node->n_inputs; i++) {
        inputs[i] = build->inputs[i]->schema;
        n_columns += inputs[i]->n_fields;
        TV_NEED((*out)[i] = tv_arena_array(arena, inputs[i]->n_fields, sizeof(bool)), err);
    }
    const struct tv_node_class *const class = node->class;
    if (class != &tv_filter_node && class != &tv_join_node && class != &tv_slice_node &&
        class != &tv_tail_node && class != &tv_sort_node)
        return TV_OK;
    const struct tv_needs needs = {arena, inputs[0], tv_arena_array(arena, n_columns, sizeof(bool)), inputs,
                                   *out};
    TV_NEED(needs.wanted, err);
    return class->needs(node, &needs, err);
}

static tv_status watch_inputs(struct tv_watcher *watcher, const struct tv_traced *traced,
                              const struct tv_build *build, struct tv_error *err)
{
    const struct watching *const watching = (const struct watching *)watcher;
    struct sighting *const sighting = &watching->sightings[traced->index];
    tv_bytes_release(&sighting->values);
    *sighting = (struct sighting){0};
    bool **relevant = NULL;
    TV_TRY(find_relevant(traced->original, build, &relevant, err));
    for (size_t i = 0; i < traced->original->n_inputs; i++) {
        struct tv_flow **const flow = &build->inputs[i];
        struct post post = {&watching->trace->marks, sighting, i, (*flow)->schema, relevant[i], TV_NO_COLUMN};
        TV_TRY(add_probe(traced, build->exec, flow, &post.probe, err));
        TV_TRY(add_post(build->exec, flow, &post, err));
        TV_TRY(tv_flow_trim(build->exec, flow, post.schema->n_fields, err));
    }
    return TV_OK;
}

static tv_status watch_result(struct tv_watcher *watcher, const struct tv_traced *traced,
                              const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    const struct watching *const watching = (const struct watching *)watcher;
    return add_post(exec, flow,
                    &(struct post){&watching->trace->marks, .sighting = &watching->sightings[traced->index]},
                    err);
}

static void name_row(struct tv_bytes *out, const struct tv_trace *trace, uint64_t id)
{
    const uint64_t row = tv_origin_row(id);
    for (const struct tv_traced_file *file = trace->files; file < trace->files + trace->n_files; file++) {
        if (file->table != tv_row_id_table(id) || row - file->n_before > file->n_rows) continue;
        tv_bytes_printf(out, "%s:%" PRIu64, file->path, row - file->n_before);
        return;
    }
    if (tv_row_id_table(id) < tv_trace_result(trace))
        tv_bytes_printf(out, "row %" PRIu64 " of stage %zu", row,
                        trace->nodes[tv_row_id_table(id)].original->stage);
    else
        tv_bytes_add_text(out, "another row");
}

static const char *join_reason(const struct tv_join_spec *spec, size_t input)
{
    if (input == 0) return spec->kind == TV_JOIN_ANTI ? "a right row matches it" : "no right row matches it";
    if (spec->kind == TV_JOIN_SEMI || spec->kind == TV_JOIN_ANTI)
        return "this join only tests left rows against it";
    return "no left row matches it";
}

static const char *plain_reason(const struct tv_traced *traced, const struct sighting *sighting)
{
    const struct tv_node *const node = traced->original;
    if (removes_duplicates(traced)) return "its key is repeated";
    if (node->class == &tv_filter_node)
        return sighting->probe.present ? "the condition is false" : "the condition is null";
    if (node->class == &tv_join_node) return join_reason(node->spec, sighting->input);
    if (node->class == &tv_sort_node) return "it does not sort among the top rows";
    if (node->class == &tv_tail_node) return "it is not among the last rows";
    if (node->class == &tv_sample_node) return "it is not in the sample";
    return "no row of this stage's result is made of it";
}

static void explain(struct tv_bytes *out, const struct tv_traced *traced, const struct sighting *sighting)
{
    const struct tv_node *const node = traced->original;
    const uint64_t probe = (uint64_t)sighting->probe.cell.i64;
    if (removes_duplicates(traced) && node->class != &tv_filter_node) {
        tv_bytes_add_text(out, "it is a duplicate of ");
        name_row(out, traced->trace, probe);
    } else if (node->class == &tv_slice_node) {
        const struct tv_slice_spec *const spec = node->spec;
        tv_bytes_printf(out, "it is row %" PRIu64 "%s, ", probe, spec->by.count > 0 ? " of its group" : "");
        if (probe <= spec->n_skipped)
            tv_bytes_printf(out, "before row %" PRIu64, spec->n_skipped + 1);
        else
            tv_bytes_printf(out, "past the first %" PRIu64, spec->n_skipped + spec->n_kept);
    } else {
        tv_bytes_add_text(out, plain_reason(traced, sighting));
    }
}

static tv_status add_drop(struct tv_report *report, const struct tv_trace *trace, size_t stage,
                          const struct tv_bytes *reason, struct tv_value values, struct tv_error *err)
{
    TV_NEED(!reason->failed, err);
    const struct tv_value row[N_COLUMNS] = {[OUTCOME] = tv_value_text("dropped"),
                                            [STAGE] = tv_value_count(true, stage),
                                            [COMMAND] =
                                                tv_value_text(trace->rerun.plan.commands.at[stage - 1]),
                                            [REASON] = tv_value_bytes(reason->data, reason->size),
                                            [VALUES] = values};
    return tv_report_add(report, row, err);
}

static tv_status watch_for_drops(struct watching *watching, struct tv_report *report, struct tv_error *err)
{
    struct tv_trace *const trace = watching->trace;
    TV_TRY(tv_trace_watch(trace, &watching->watcher, err));
    for (size_t i = 0; i < trace->n_nodes; i++) {
        const struct sighting *const sighting = &watching->sightings[i];
        if (!sighting->came_in || sighting->went_out) continue;
        TV_AUTO_BYTES struct tv_bytes reason = {0};
        explain(&reason, &trace->nodes[i], sighting);
        TV_TRY(add_drop(report, trace, trace->nodes[i].original->stage, &reason,
                        tv_value_bytes(sighting->values.data, sighting->values.size), err));
    }
    return TV_OK;
}

static tv_status find_drops(struct tv_trace *trace, struct tv_report *report, struct tv_error *err)
{
    struct watching watching = {
        {watch_inputs, watch_result},
        trace,
        tv_arena_array(trace->rerun.plan.arena, trace->n_nodes, sizeof *watching.sightings)};
    TV_NEED(watching.sightings, err);
    const tv_status status = watch_for_drops(&watching, report, err);
    for (size_t i = 0; i < trace->n_nodes; i++)
        tv_bytes_release(&watching.sightings[i].values);
    return status;
}

/* For a row that no stage saw: either the file lacks it, or its reader was told to stop sooner. */
static tv_status add_unread(const struct tv_trace *trace, const struct tv_traced_file *file, uint64_t row,
                            struct tv_report *report, struct tv_error *err)
{
    uint64_t n_rows = 0;
    TV_TRY(tv_traced_file_count(trace, file, &n_rows, err));
    if (row > n_rows)
        return tv_fail(err, TV_ERR_USAGE, "row %" PRIu64 " is out of range: %s has %" PRIu64 " row%s", row,
                       file->path, n_rows, n_rows == 1 ? "" : "s");
    TV_AUTO_BYTES struct tv_bytes reason = {0};
    tv_bytes_printf(&reason, "it is past the first %" PRIu64 ", and was not read",
                    trace->marks.tables[file->table].n_marks);
    return add_drop(report, trace, file->read->stage, &reason, tv_value_text(NULL), err);
}

static tv_status fetch_reached(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                               struct tv_error *err)
{
    const struct tv_trace *const trace = state;
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    for (uint64_t row = first + 1; row <= first + n_rows; row++) {
        if (!tv_is_marked(&trace->marks, tv_row_id(tv_trace_result(trace), row))) continue;
        const struct tv_value cells[N_COLUMNS] = {
            [OUTCOME] = tv_value_text("reached"), [OUTPUT_ROW] = tv_value_count(true, row)};
        TV_TRY(tv_report_add(&report, cells, err));
    }
    return tv_table_finish(&report.table, out, err);
}

static tv_status build_reached(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tv_trace *const trace = *(struct tv_trace *const *)node->spec;
    const struct tv_ranges rows = {trace->marks.tables[tv_trace_result(trace)].n_marks,
                                   .fetch = fetch_reached, .state = trace};
    return tv_flow_from_ranges(build->exec, &rows, &schema, out, err);
}

tv_status tv_audit_why_not(const struct tv_audit *audit, const char *path, uint64_t row, const char *pipeline,
                           struct tv_error *err)
{
    static const struct tv_node_class reached = {.name = "why-not", .build = build_reached};
    struct tv_trace *trace = NULL;
    TV_TRY(tv_trace_new(audit, pipeline, &trace, err));
    uint64_t *const ids = tv_arena_array(audit->arena, trace->n_files, sizeof *ids);
    TV_NEED(ids, err);
    const struct tv_traced_file *named = NULL;
    for (size_t i = 0; i < trace->n_files; i++) {
        const struct tv_traced_file *const file = &trace->files[i];
        if (!tv_same_file(file->path, path)) continue;
        named = file;
        if (row <= file->n_rows) ids[i] = tv_row_id(file->table, file->n_before + row);
    }
    if (!named) {
        tv_fail(err, TV_ERR_USAGE, "the pipeline does not read %s", path);
        return trace->n_files > 0 ? tv_hint(err, "it reads %s%s", trace->files[0].path,
                                            trace->n_files > 1 ? " and others" : "")
                                  : err->status;
    }
    trace->reads_all = true;
    TV_TRY(tv_trace_follow(trace, ids, trace->n_files, false, err));
    const size_t result = tv_trace_result(trace);
    if (tv_next_marked(&trace->marks, result, 1, UINT64_MAX))
        return tv_audit_write(audit, tv_audit_node(audit, &reached, &trace, NULL), err);

    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    TV_TRY(find_drops(trace, &report, err));
    if (report.table.n_rows == 0) TV_TRY(add_unread(trace, named, row, &report, err));
    return tv_report_write(&report, audit, err);
}
