/* Follows one input row forwards. If it reaches no row of the result, a second run watches where it ends. */
#include "audit/lineage/why.h"
#include "audit/report/origins.h"
#include "base/list.h"
#include "column/show.h"
#include "exec/ranges.h"
#include "exec/visit.h"
#include "plan/bind.h"
#include "plan/compute.h"

#include <inttypes.h>

#define SHOWN_ROW_BYTES 200

enum { OUTCOME, OUTPUT_ROW, STAGE, COMMAND, REASON, VALUES, RECIPE, N_COLUMNS };

static struct tv_field fields[N_COLUMNS] = {
    TV_REPORT_FIELD("outcome", TV_STR), TV_REPORT_FIELD("output_row", TV_INT),
    TV_REPORT_FIELD("stage", TV_INT),   TV_REPORT_FIELD("command", TV_STR),
    TV_REPORT_FIELD("reason", TV_STR),  TV_REPORT_FIELD("values", TV_STR),
    TV_REPORT_FIELD("recipe", TV_STR),
};

/* One pipeline is no recipe. */
static const struct tv_schema *schema_of(const struct tv_route *route)
{
    static const struct tv_schema of_chain = TV_REPORT_SCHEMA(fields), of_pipeline = {RECIPE, fields, RECIPE};
    return route->chain.recipes.count > 0 ? &of_chain : &of_pipeline;
}

/* The first marked row that came into a node. */
struct sighting {
    bool came_in;
    bool went_out;
    size_t input;
    struct tv_bytes values;
    struct tv_value probe; /* see add_probe */
};

struct watching {
    struct tv_watcher watcher;
    const struct tv_leg *leg;
    struct tv_trace *trace;
    struct sighting *sightings; /* by table */
};

/* What note_row needs, at one input of a node or after it. */
struct watchpoint {
    const struct tv_marks *marks;
    struct sighting *sighting;
    size_t input;
    const struct tv_schema *schema; /* NULL after the node */
    const bool *relevant;
    size_t probe;
};

static tv_status note_row(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct watchpoint *const point = state;
    struct sighting *const sighting = point->sighting;
    bool *const seen = point->schema ? &sighting->came_in : &sighting->went_out;
    TV_AUTO_VECTOR struct tv_vector *ids = NULL;
    TV_TRY(tv_batch_origins(batch, &ids, err));
    for (size_t i = 0; !*seen && i < batch->n_selected; i++) {
        const size_t row = tv_batch_row(batch, i);
        *seen = tv_is_marked(point->marks, (uint64_t)ids->i64[row]);
        if (!*seen || !point->schema) continue;
        TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
        sighting->input = point->input;
        tv_show_row(&sighting->values, point->schema, point->relevant, batch, row, SHOWN_ROW_BYTES);
        if (point->probe != TV_NO_COLUMN)
            sighting->probe.present = tv_vector_get(batch->columns[point->probe], row, &sighting->probe.cell);
        TV_NEED(!sighting->values.failed, err);
    }
    return TV_OK;
}

static tv_status add_watchpoint(const struct tv_exec *exec, struct tv_flow **flow,
                                const struct watchpoint *point, struct tv_error *err)
{
    struct watchpoint *const copy = tv_arena_copy(exec->arena, point, 1, sizeof *point);
    TV_NEED(copy, err);
    return tv_flow_visit(exec, flow, (struct tv_visit){note_row, copy, TV_ACCEPTS_ANY, .ordered = true}, err);
}

static bool removes_duplicates(const struct tv_trace *trace, const struct tv_node *node)
{
    return trace->rerun.pipeline.numbered[node->stage - 1]->verb->drops_duplicates;
}

/* Whether it is a condition on one table that drops a row. */
static bool tests_rows(const struct tv_node *node)
{
    return node->condition && node->n_inputs == 1;
}

/* Adds what decides a row's fate: a condition, the id of the duplicate that stays, or the row's place. */
static tv_status add_probe(struct tv_trace *trace, const struct tv_node *node, const struct tv_exec *exec,
                           struct tv_flow **flow, size_t *column, struct tv_error *err)
{
    struct tv_plan *const plan = &trace->rerun.plan;
    const bool is_slice = node->class == &tv_slice_node,
               is_distinct = removes_duplicates(trace, node) && node->keys.count > 0;
    if (!tests_rows(node) && !is_slice && !is_distinct) return TV_OK;
    struct tv_columns by, found;
    struct tv_terms probe = {0};
    const struct tv_field *ids = NULL;
    TV_TRY(tv_terms_compute_keys(exec, flow, node->keys, &by, err));
    TV_TRY(tv_flow_add_origins_as(plan, exec, flow, &ids, err));
    const struct tv_expr *value = tv_expr_column(plan->arena, ids);
    TV_TRY(tv_expr_fill(plan->arena,
                        !is_distinct ? "row_number()"
                        : is_slice   ? "first(a)"
                                     : "last(a)",
                        &value, &value, err));
    TV_TRY(tv_terms_add_result(plan, &probe, "probe", node->condition ? node->condition : value, err));
    TV_TRY(tv_terms_compute(exec, flow, probe, by, &found, err));
    *column = found.at[0];
    return TV_OK;
}

static tv_status watch_inputs(struct tv_watcher *watcher, size_t table, const struct tv_build *build,
                              struct tv_error *err)
{
    const struct watching *const watching = (const struct watching *)watcher;
    struct tv_trace *const trace = watching->trace;
    const struct tv_node *const node = trace->tables[table].node;
    struct sighting *const sighting = &watching->sightings[table];
    tv_bytes_release(&sighting->values);
    *sighting = (struct sighting){0};
    if (tv_node_traits(node).lineage == TV_LINEAGE_STACKED) return TV_OK; /* it drops no row */
    TV_AUTO_FREE bool *is_read = tv_plan_id_flags(&trace->rerun.plan);
    TV_NEED(is_read, err);
    tv_node_mark_reads(node, is_read);
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_flow **const flow = &build->inputs[i];
        const struct tv_schema *const input = (*flow)->schema;
        bool *const relevant = tv_arena_array(build->exec->arena, input->n_fields, sizeof *relevant);
        TV_NEED(relevant, err);
        for (size_t c = 0; c < input->n_fields; c++)
            relevant[c] = is_read[input->fields[c].id];
        struct watchpoint point = {&trace->marks, sighting, i, input, relevant, TV_NO_COLUMN};
        TV_TRY(add_probe(trace, node, build->exec, flow, &point.probe, err));
        TV_TRY(add_watchpoint(build->exec, flow, &point, err));
        TV_TRY(tv_flow_trim(build->exec, flow, input->n_fields, err));
    }
    return TV_OK;
}

static tv_status watch_result(struct tv_watcher *watcher, size_t table, const struct tv_exec *exec,
                              struct tv_flow **flow, struct tv_error *err)
{
    const struct watching *const watching = (const struct watching *)watcher;
    return add_watchpoint(
        exec, flow, &(struct watchpoint){&watching->trace->marks, .sighting = &watching->sightings[table]},
        err);
}

static void name_row(struct tv_bytes *out, const struct tv_trace *trace, uint64_t id)
{
    const uint64_t row = tv_origin_row(id);
    for (const struct tv_traced_file *file = trace->files.at; file != TV_END(trace->files); file++) {
        if (file->table != tv_row_id_table(id) || row - file->n_before > file->n_rows) continue;
        tv_bytes_printf(out, "%s:%" PRIu64, file->path, row - file->n_before);
        return;
    }
    if (tv_row_id_table(id) < trace->n_tables)
        tv_bytes_printf(out, "row %" PRIu64 " of stage %zu", row,
                        trace->tables[tv_row_id_table(id)].node->stage);
    else
        tv_bytes_add_text(out, "another row");
}

static const char *plain_reason(const struct tv_trace *trace, const struct tv_node *node,
                                const struct sighting *sighting)
{
    if (removes_duplicates(trace, node)) return "its key is repeated";
    if (tests_rows(node)) return sighting->probe.present ? "the condition is false" : "the condition is null";
    const char *const reason = tv_node_traits(node).why_dropped[sighting->input > 0];
    return reason ? reason : "no row of this stage's result is made of it";
}

static void explain(struct tv_bytes *out, const struct tv_trace *trace, const struct tv_node *node,
                    const struct sighting *sighting)
{
    const uint64_t probe = (uint64_t)sighting->probe.cell.i64;
    if (removes_duplicates(trace, node) && !tests_rows(node)) {
        tv_bytes_add_text(out, "it is a duplicate of ");
        name_row(out, trace, probe);
    } else if (node->class == &tv_slice_node) {
        const struct tv_slice_spec *const spec = node->spec;
        tv_bytes_printf(out, "it is row %" PRIu64 "%s, ", probe, node->keys.count > 0 ? " of its group" : "");
        if (probe <= spec->n_skipped)
            tv_bytes_printf(out, "before row %" PRIu64, spec->n_skipped + 1);
        else
            tv_bytes_printf(out, "past the first %" PRIu64, spec->n_skipped + spec->n_kept);
    } else {
        tv_bytes_add_text(out, plain_reason(trace, node, sighting));
    }
}

static tv_status add_drop(struct tv_report *report, const struct tv_leg *leg, size_t stage,
                          const struct tv_bytes *reason, struct tv_value values, struct tv_error *err)
{
    TV_NEED(!reason->failed, err);
    const struct tv_value row[N_COLUMNS] = {[OUTCOME] = tv_value_text("dropped"),
                                            [STAGE] = tv_value_count(true, stage),
                                            [COMMAND] =
                                                tv_value_text(leg->trace->rerun.plan.commands.at[stage - 1]),
                                            [REASON] = tv_value_bytes(reason->data, reason->size),
                                            [VALUES] = values,
                                            [RECIPE] = tv_value_text(leg->recipe->name)};
    return tv_report_add(report, row, err);
}

static tv_status watch_for_drops(struct watching *watching, struct tv_report *report, struct tv_error *err)
{
    struct tv_trace *const trace = watching->trace;
    TV_TRY(tv_trace_watch(trace, &watching->watcher, err));
    for (size_t i = 0; i < trace->marks.n_tables; i++) {
        const struct sighting *const sighting = &watching->sightings[i];
        if (!sighting->came_in || sighting->went_out) continue;
        /* The same step may drop it in each round of a recursion. */
        for (size_t later = i + 1; later < trace->n_tables; later++)
            watching->sightings[later].went_out |= trace->tables[later].node == trace->tables[i].node;
        TV_AUTO_BYTES struct tv_bytes reason = {0};
        explain(&reason, trace, trace->tables[i].node, sighting);
        TV_TRY(add_drop(report, watching->leg, trace->tables[i].node->stage, &reason,
                        tv_value_bytes(sighting->values.data, sighting->values.size), err));
    }
    return TV_OK;
}

static tv_status find_drops(const struct tv_leg *leg, struct tv_report *report, struct tv_error *err)
{
    struct tv_trace *const trace = leg->trace;
    struct watching watching = {
        {watch_inputs, watch_result},
        leg,
        trace,
        tv_arena_array(trace->rerun.plan.arena, trace->marks.n_tables, sizeof *watching.sightings)};
    TV_NEED(watching.sightings, err);
    const tv_status status = watch_for_drops(&watching, report, err);
    for (size_t i = 0; i < trace->marks.n_tables; i++)
        tv_bytes_release(&watching.sightings[i].values);
    return status;
}

/* For a row that no stage dropped: it was not written to the file, or its reader was told to stop sooner. */
static tv_status add_other_fate(const struct tv_leg *leg, struct tv_report *report, struct tv_error *err)
{
    const struct tv_trace *const trace = leg->trace;
    TV_AUTO_BYTES struct tv_bytes reason = {0};
    size_t stage = trace->rerun.plan.commands.count;
    if (leg->went_to) {
        tv_bytes_printf(&reason, "it went to %s", leg->went_to->name);
    } else if (tv_next_marked(&trace->marks, trace->result, 1, UINT64_MAX)) {
        tv_bytes_add_text(&reason, "it is past the rows that were written");
    } else {
        size_t i = 0;
        while (leg->inputs[i]->asked_row == 0 && !tv_stop_next(leg->inputs[i], 1))
            i++;
        stage = trace->files.at[i].scan->stage;
        tv_bytes_printf(&reason, "it is past the first %" PRIu64 ", and was not read",
                        trace->marks.tables[trace->files.at[i].table].n_marks);
    }
    return add_drop(report, leg, stage, &reason, tv_value_text(NULL), err);
}

struct asking {
    const struct tv_leg *leg;
    struct tv_report *report;
    bool was_seen;
};

static tv_status explain_leg(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    (void)recipe;
    struct asking *const asking = state;
    const struct tv_trace *const trace = asking->leg->trace;
    const size_t n_before = asking->report->table.n_rows;
    const bool came_through = tv_next_marked(&trace->marks, trace->result, 1, UINT64_MAX);
    if (!came_through) TV_TRY(find_drops(asking->leg, asking->report, err));
    asking->was_seen |= came_through || asking->report->table.n_rows > n_before;
    return asking->report->table.n_rows > n_before ? TV_OK : add_other_fate(asking->leg, asking->report, err);
}

static tv_status check_row_exists(const struct tv_stop *stop, struct tv_error *err)
{
    uint64_t n_rows = 0;
    TV_TRY(tv_stop_count(stop, &n_rows, err));
    if (stop->asked_row <= n_rows) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "row %" PRIu64 " is out of range: %s has %" PRIu64 " row%s",
                   stop->asked_row, stop->name, n_rows, n_rows == 1 ? "" : "s");
}

static tv_status fetch_reached(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                               struct tv_error *err)
{
    const struct tv_route *const route = state;
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, schema_of(route)), err);
    for (uint64_t row = first; row < first + n_rows; row++) {
        if (!tv_stop_has(route->target, row)) continue;
        const struct tv_value cells[N_COLUMNS] = {
            [OUTCOME] = tv_value_text("reached"), [OUTPUT_ROW] = tv_value_count(true, row)};
        TV_TRY(tv_report_add(&report, cells, err));
    }
    return tv_table_finish(&report.table, out, err);
}

static tv_status build_reached(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tv_route *const route = *(struct tv_route *const *)node->spec;
    const struct tv_ranges rows = {tv_stop_extent(route->target), .fetch = fetch_reached, .state = route};
    return tv_flow_from_ranges(build->exec, &rows, schema_of(route), out, err);
}

tv_status tv_audit_why_not(struct tv_route *route, const char *path, uint64_t row, struct tv_error *err)
{
    static const struct tv_node_class reached = {.name = "why-not", .build = build_reached};
    struct tv_stop *start = NULL;
    TV_TRY(tv_route_follow_on(route, path, row, &start, err));
    if (tv_stop_next(route->target, 1)) return tv_audit_write_step(route->audit, &reached, &route, NULL, err);

    TV_AUTO_REPORT struct tv_report report = {0};
    struct asking asking = {.report = &report};
    TV_NEED(tv_report_init(&report, schema_of(route)), err);
    for (asking.leg = route->legs; asking.leg < route->legs + route->n_legs; asking.leg++) {
        asking.was_seen |= asking.leg->passes_marks_on;
        if (asking.leg->is_followed && !asking.leg->passes_marks_on)
            TV_TRY(tv_recipe_visit(route->audit->context, asking.leg->recipe, explain_leg, &asking, err));
    }
    if (!asking.was_seen) TV_TRY(check_row_exists(start, err));
    return tv_report_write(&report, route->audit, err);
}
