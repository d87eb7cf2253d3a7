/* A partial table has the keys, a column for each aggregate under the name of its call, and, for each input
 * of a saved state, a column of nulls that carries the input's type. */
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/shifted_sums.h"

struct summary {
    struct tv_calls calls; /* the outermost aggregates; `beside` has the keys */
    struct tv_lookup input;
    enum tv_group_phase phase;
    struct tv_group_aggregate *aggregates;
    struct tv_schema *carriers;
};

static void release_summary(struct summary *summary)
{
    tv_calls_release(&summary->calls);
    tv_lookup_release(&summary->input);
}

static tv_status take_outermost(void *opaque, const struct tv_expr *node, const struct tv_expr **replacement,
                                struct tv_error *err)
{
    struct summary *const summary = opaque;
    if (node->kind != TV_EXPR_CALL || node->function->kind != TV_AGGREGATE) return TV_OK;
    if (summary->phase != TV_GROUP_WHOLE && node->function->traits & TV_NO_SHARDS) {
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s cannot be computed in shards", tv_expr_brief(node).text);
        return tv_hint(err, "run tv-group on the whole table");
    }
    for (size_t i = 0; summary->phase != TV_GROUP_WHOLE && i < node->n_args; i++) {
        if (tv_expr_is_row_local(node->args[i])) continue;
        tv_fail(err, TV_ERR_UNSUPPORTED, "an aggregate or window inside %s cannot be computed in shards",
                node->function->name);
        return tv_hint(err, "compute it first, on the whole table, with tv-mutate");
    }
    return tv_calls_add(&summary->calls, node, replacement, err);
}

static const struct tv_aggregate_kind *kind_of(struct tv_lifted lifted)
{
    return lifted.call->function->implementation;
}

static const char *carrier_name(struct tv_arena *arena, struct tv_lifted lifted, size_t input)
{
    return tv_arena_printf(arena, "type %zu of %s", input + 1, lifted.column->text);
}

static tv_status bind_for_rows(struct summary *summary, struct tv_provider *provider, size_t index,
                               const struct tv_expr *const *args, struct tv_error *err)
{
    const struct tv_exec *const exec = summary->calls.exec;
    const struct tv_lifted lifted = summary->calls.at[index];
    struct tv_group_aggregate *const placed = &summary->aggregates[index];
    const bool gives_states = summary->phase == TV_GROUP_PARTIAL && kind_of(lifted)->class->publish;
    struct tv_group_call call;
    TV_TRY(tv_lifted_bind(exec, lifted, args, &summary->input, &call, err));
    TV_TRY((gives_states ? tv_aggregate_bind_partial : tv_aggregate_bind)(&call, &placed->aggregate, err));
    for (size_t i = 0; gives_states && i < kind_of(lifted)->n_inputs; i++) {
        struct tv_field carrier = tv_group_call_result(&call, tv_group_call_field(&call, i)->type);
        carrier.spelling = tv_group_call_field(&call, i)->spelling;
        TV_NEED(carrier.name = carrier_name(exec->arena, lifted, i), err);
        tv_schema_add(summary->carriers, &carrier);
    }
    return tv_provider_add(provider, call.args, placed->aggregate->n_inputs, &placed->inputs, err);
}

static tv_status bind_all_for_rows(struct summary *summary, struct tv_flow **flow, struct tv_columns keys,
                                   struct tv_error *err)
{
    const struct tv_calls *const calls = &summary->calls;
    TV_AUTO_BYTES struct tv_bytes list = {0};
    for (size_t i = 0; i < calls->count; i++)
        tv_bytes_add(&list, calls->at[i].call->args, calls->at[i].call->n_args * sizeof(struct tv_expr *));
    TV_NEED(tv_bytes_reserve(&list, 1), err);
    const struct tv_expr **args = (const struct tv_expr **)list.data;
    TV_TRY(tv_flow_lift(calls->exec, flow, keys, args, list.size / sizeof(struct tv_expr *), err));
    struct tv_provider provider = {.exec = calls->exec, .flow = flow};
    TV_NEED(tv_lookup_init(&summary->input, (*flow)->schema, calls->count), err);
    for (size_t i = 0; i < calls->count; args += calls->at[i++].call->n_args)
        TV_TRY(bind_for_rows(summary, &provider, i, args, err));
    return tv_provider_finish(&provider, err);
}

static tv_status find_partial_column(const struct summary *summary, const char *name, size_t *column,
                                     struct tv_error *err)
{
    TV_NEED(name, err);
    *column = tv_lookup_name(&summary->input, name);
    if (*column == TV_NO_COLUMN) *column = tv_schema_match(summary->input.schema, name);
    if (*column != TV_NO_COLUMN) return TV_OK;
    tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column %s to merge", tv_quote_text(name).text);
    return tv_hint(err, "--merge reads what --partial wrote for the same expressions");
}

static tv_status bind_for_states(struct summary *summary, size_t index, struct tv_error *err)
{
    const struct tv_exec *const exec = summary->calls.exec;
    const struct tv_lifted lifted = summary->calls.at[index];
    const bool takes_states = kind_of(lifted)->class->publish != NULL;
    struct tv_group_aggregate *const placed = &summary->aggregates[index];
    size_t *const column = TV_NEW(exec->arena, size_t);
    const struct tv_expr **const args =
        tv_arena_copy(exec->arena, lifted.call->args, lifted.call->n_args, sizeof(struct tv_expr *));
    TV_NEED(column && args, err);
    TV_TRY(find_partial_column(summary, lifted.column->text, column, err));
    placed->inputs = column;
    const enum tv_type_id type = summary->input.schema->fields[*column].type.id;
    if (takes_states && type != TV_BYTES && type != TV_NULL) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is %s, and not a saved state", lifted.column->text,
                tv_type_name(type));
        return tv_hint(err, "keep the output of --partial as a stream, in a .tv file");
    }
    for (size_t i = 0; i < kind_of(lifted)->n_inputs; i++) {
        const char *const name = takes_states ? carrier_name(exec->arena, lifted, i) : lifted.column->text;
        size_t carrier;
        TV_TRY(find_partial_column(summary, name, &carrier, err));
        TV_NEED(args[i] = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, name), err);
    }
    struct tv_group_call call;
    TV_TRY(tv_lifted_bind(exec, lifted, args, &summary->input, &call, err));
    return (takes_states ? tv_aggregate_bind_merge : tv_aggregate_bind)(&call, &placed->aggregate, err);
}

static tv_status add_carriers(const struct summary *summary, struct tv_flow **flow, struct tv_error *err)
{
    const size_t count = summary->carriers->n_fields;
    TV_AUTO_FREE size_t *none = tv_alloc(count, sizeof *none);
    TV_NEED(none, err);
    for (size_t i = 0; i < count; i++)
        none[i] = TV_NO_COLUMN;
    return tv_flow_keep_then(summary->calls.exec, flow, (*flow)->schema->n_fields,
                             (struct tv_columns){count, none}, summary->carriers->fields, err);
}

/* Computes what stands around the aggregates. A window there sees each group as its one row. */
static tv_status finish(const struct tv_exec *exec, struct tv_flow **flow, size_t n_keys,
                        const struct tv_definition *results, size_t n_results, struct tv_error *err)
{
    const size_t *const keys = tv_first_columns(exec->arena, n_keys, 0), *columns = NULL;
    TV_NEED(keys, err);
    TV_TRY(tv_flow_define(exec, flow, (struct tv_columns){n_keys, keys}, results, n_results, &columns, err));
    return tv_flow_keep_then(exec, flow, n_keys, (struct tv_columns){n_results, columns}, NULL, err);
}

/* `sorted_by` is NULL unless the rows are sorted. */
static tv_status summarise(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns keys,
                           const struct tv_columns *sorted_by, const struct tv_definition *results,
                           size_t n_results, enum tv_group_phase phase, struct tv_error *err)
{
    struct tv_schema *const key_schema = tv_schema_new(exec->arena, keys.count);
    struct tv_definition *const outer = tv_arena_copy(exec->arena, results, n_results, sizeof *outer);
    struct tv_group_request *const request = TV_NEW(exec->arena, struct tv_group_request);
    TV_NEED(key_schema && outer && request, err);
    for (size_t i = 0; i < keys.count; i++)
        tv_schema_add(key_schema, &(*flow)->schema->fields[keys.at[i]]);
    __attribute__((cleanup(release_summary))) struct summary summary = {
        .calls = {.exec = exec, .beside.schema = key_schema}, .phase = phase};
    if (phase == TV_GROUP_WHOLE)
        TV_TRY(tv_share_shifted_sums(exec->arena, (*flow)->schema, outer, n_results, err));
    for (size_t i = 0; i < n_results; i++)
        TV_TRY(tv_expr_rewrite(exec->arena, outer[i].expr, take_outermost, &summary, &outer[i].expr, err));

    const size_t n_calls = summary.calls.count;
    summary.aggregates = tv_arena_array(exec->arena, n_calls, sizeof *summary.aggregates);
    summary.carriers = tv_schema_new(exec->arena, TV_AGGREGATE_MAX_INPUTS * n_calls);
    TV_NEED(summary.aggregates && summary.carriers, err);
    if (phase != TV_GROUP_MERGE)
        TV_TRY(bind_all_for_rows(&summary, flow, sorted_by ? *sorted_by : keys, err));
    else
        TV_NEED(tv_lookup_init(&summary.input, (*flow)->schema, n_calls), err);
    for (size_t i = 0; phase == TV_GROUP_MERGE && i < n_calls; i++)
        TV_TRY(bind_for_states(&summary, i, err));
    *request =
        (struct tv_group_request){.keys = keys, .n_aggregates = n_calls, .aggregates = summary.aggregates};
    TV_TRY((sorted_by ? tv_flow_group_sorted : tv_flow_group)(exec, flow, request, err));
    if (phase == TV_GROUP_PARTIAL) return add_carriers(&summary, flow, err);
    return finish(exec, flow, keys.count, outer, n_results, err);
}

tv_status tv_flow_summarise(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns keys,
                            const struct tv_definition *results, size_t n_results, enum tv_group_phase phase,
                            struct tv_error *err)
{
    return summarise(exec, flow, keys, NULL, results, n_results, phase, err);
}

tv_status tv_flow_summarise_sorted(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns keys,
                                   struct tv_columns values, const struct tv_definition *results,
                                   size_t n_results, struct tv_error *err)
{
    return summarise(exec, flow, keys, &values, results, n_results, TV_GROUP_WHOLE, err);
}
