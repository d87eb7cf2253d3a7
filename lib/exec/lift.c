/* Each round computes the innermost calls: those whose arguments are row-local. */
#include "exec/lift.h"

#include "exec/calls.h"
#include "exec/window/frames.h"
#include "exec/window/window.h"
#include "expr/factor.h"
#include "expr/scalar.h"

static tv_status take_innermost(void *calls, const struct tv_expr *node, const struct tv_expr **replacement,
                                struct tv_error *err)
{
    if (node->kind != TV_EXPR_CALL || node->function->kind == TV_SCALAR) return TV_OK;
    struct tv_arena *const arena = ((struct tv_calls *)calls)->exec->arena;
    struct tv_exprs operands;
    bool is_innermost = true;
    TV_TRY(tv_call_operands(arena, node, &operands, err));
    for (size_t i = 0; i < operands.count; i++)
        is_innermost &= tv_expr_is_row_local(operands.at[i]);
    if (is_innermost) return tv_calls_add(calls, node, replacement, err);
    if (!tv_function_is_framed(node->function)) return TV_OK;
    for (size_t i = 0; i < operands.count; i++)
        TV_TRY(tv_expr_rewrite(arena, operands.at[i], take_innermost, calls, &operands.at[i], err));
    return tv_framed_with_operands(arena, node, operands.at, replacement, err);
}

static tv_status add_nulls(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_schema *nulls,
                           struct tv_error *err)
{
    if (nulls->n_fields == 0) return TV_OK;
    TV_AUTO_FREE size_t *none = tv_alloc(nulls->n_fields, sizeof *none);
    TV_NEED(none, err);
    for (size_t i = 0; i < nulls->n_fields; i++) {
        none[i] = TV_NO_COLUMN;
        nulls->fields[i].nullable = true;
    }
    return tv_flow_keep_then(exec, flow, (*flow)->schema->n_fields,
                             (struct tv_columns){nulls->n_fields, none}, nulls->fields, err);
}

static tv_status take_census(const struct tv_exec *exec, struct tv_flow **flow,
                             const struct tv_group_call *call, const struct tv_expr *scoring,
                             struct tv_batch *out, struct tv_error *err)
{
    struct tv_store *store;
    struct tv_flow *values;
    const size_t *key;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    TV_TRY(tv_store_replay(exec, store, false, &values, err));
    TV_TRY(tv_flow_provide(exec, &values, call->args, 1, &key, err));
    TV_TRY(tv_flow_summarise(exec, &values, (struct tv_columns){1, key}, &(struct tv_definition){scoring, 0},
                             1, TV_GROUP_WHOLE, err));
    TV_TRY(tv_flow_collect(exec, values, "a factor's levels", out, err));
    return tv_store_replay(exec, store, true, flow, err);
}

static tv_status add_factor(const struct tv_exec *exec, struct tv_flow **flow,
                            const struct tv_group_call *call, struct tv_error *err)
{
    struct tv_field field = tv_group_call_result(call, (struct tv_type){.id = TV_NULL});
    if (tv_group_call_field(call, 0)->type.id == TV_NULL)
        return add_nulls(exec, flow, &(struct tv_schema){1, &field, 1}, err);
    const struct tv_expr *scoring;
    TV_TRY(tv_levels_scoring(call, &scoring, err));
    TV_AUTO_BATCH struct tv_batch found = {0};
    struct tv_census census = {0};
    if (scoring) {
        TV_TRY(take_census(exec, flow, call, scoring, &found, err));
        census = (struct tv_census){found.n_rows, found.columns[0], found.columns[1]};
    }
    const struct tv_bound *recoded;
    const size_t *column;
    const size_t n_columns = (*flow)->schema->n_fields;
    TV_TRY(tv_levels_bind(call, &census, &recoded, err));
    TV_TRY(tv_flow_provide(exec, flow, &recoded, 1, &column, err));
    field.type = tv_bound_field(recoded)->type;
    field.nullable = tv_group_call_field(call, 0)->nullable;
    return tv_flow_keep_then(exec, flow, n_columns, (struct tv_columns){1, column}, &field, err);
}

/* The aggregates of a round share one pass, and so do its windows. */
struct round {
    struct tv_provider provider;
    struct tv_schema nulls; /* the results of windows over columns without a type */
    struct tv_group_aggregate *aggregates;
    size_t n_aggregates;
    struct tv_placed_window *windows;
    size_t n_windows;
    struct tv_placed_frame *frames;
    size_t n_frames;
};

static void release_round(struct round *round)
{
    tv_free(round->nulls.fields);
}

static bool have_same_keys(const struct tv_framed *a, const struct tv_framed *b)
{
    bool same = a->n_keys == b->n_keys;
    for (size_t k = 0; same && k < a->n_keys; k++)
        same = tv_expr_equal(a->keys[k]->expr, b->keys[k]->expr) &&
               tv_type_equal(&a->keys[k]->field.type, &b->keys[k]->field.type);
    return same;
}

static tv_status plan_framed(const struct tv_group_call *call, struct round *round, struct tv_error *err)
{
    struct tv_placed_frame *const placed = &round->frames[round->n_frames++];
    TV_TRY(tv_framed_bind(call, &placed->framed, err));
    const struct tv_framed *const framed = placed->framed;
    for (const struct tv_placed_frame *other = round->frames; other < placed && !placed->keys; other++)
        if (have_same_keys(other->framed, framed)) placed->keys = other->keys;
    if (!placed->keys)
        TV_TRY(tv_provider_add(&round->provider, framed->keys, framed->n_keys, &placed->keys, err));
    return tv_provider_add(&round->provider, framed->inputs, framed->n_inputs, &placed->inputs, err);
}

static tv_status plan_call(const struct tv_exec *exec, struct tv_flow **flow,
                           const struct tv_group_call *call, struct round *round, struct tv_error *err)
{
    if (tv_function_finds_levels(call->expr->function)) {
        TV_TRY(tv_provider_finish(&round->provider, err));
        return add_factor(exec, flow, call, err);
    }
    if (tv_function_is_framed(call->expr->function)) return plan_framed(call, round, err);
    if (call->expr->function->kind == TV_AGGREGATE) {
        struct tv_group_aggregate *const placed = &round->aggregates[round->n_aggregates++];
        TV_TRY(tv_aggregate_bind(call, &placed->aggregate, err));
        return tv_provider_add(&round->provider, call->args, placed->aggregate->n_inputs, &placed->inputs,
                               err);
    }
    const struct tv_window *window;
    TV_TRY(tv_window_bind(call, &window, err));
    if (window->n_inputs > 0 && tv_bound_field(window->inputs[0])->type.id == TV_NULL) {
        TV_NEED(tv_reserve(&round->nulls.fields, &round->nulls.capacity, round->nulls.n_fields + 1,
                           sizeof window->result),
                err);
        tv_schema_add(&round->nulls, &window->result);
        return TV_OK;
    }
    struct tv_placed_window *const placed = &round->windows[round->n_windows++];
    placed->window = window;
    return tv_provider_add(&round->provider, window->inputs, window->n_inputs, &placed->inputs, err);
}

static tv_status compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                         const struct tv_calls *calls, struct tv_error *err)
{
    __attribute__((cleanup(release_round))) struct round round = {
        .provider = {.exec = exec, .flow = flow},
        .aggregates = tv_arena_array(exec->arena, calls->count, sizeof *round.aggregates),
        .windows = tv_arena_array(exec->arena, calls->count, sizeof *round.windows),
        .frames = tv_arena_array(exec->arena, calls->count, sizeof *round.frames),
    };
    struct tv_group_request *const request = TV_NEW(exec->arena, struct tv_group_request);
    TV_NEED(round.aggregates && round.windows && round.frames && request, err);
    for (size_t i = 0; i < calls->count; i++) {
        struct tv_group_call call;
        TV_TRY(tv_lifted_bind(exec, calls->at[i], NULL, &calls->beside, &call, err));
        TV_TRY(plan_call(exec, flow, &call, &round, err));
    }
    TV_TRY(tv_provider_finish(&round.provider, err));
    TV_TRY(add_nulls(exec, flow, &round.nulls, err));
    *request = (struct tv_group_request){
        .keys = by, .n_aggregates = round.n_aggregates, .aggregates = round.aggregates};
    if (round.n_aggregates > 0) TV_TRY(tv_flow_spread(exec, flow, request, err));
    TV_TRY(tv_flow_frames(exec, flow, by, round.frames, round.n_frames, err));
    return tv_flow_windows(exec, flow, by, round.windows, round.n_windows, err);
}

tv_status tv_flow_lift(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                       const struct tv_expr **exprs, size_t n_exprs, struct tv_error *err)
{
    for (;;) {
        TV_AUTO_CALLS struct tv_calls calls = {.exec = exec};
        size_t n_lifting = 0;
        for (size_t i = 0; i < n_exprs; i++)
            n_lifting += !tv_expr_is_row_local(exprs[i]);
        TV_NEED(tv_lookup_init(&calls.beside, (*flow)->schema, n_lifting), err);
        for (size_t i = 0; i < n_exprs; i++)
            TV_TRY(tv_expr_rewrite(exec->arena, exprs[i], take_innermost, &calls, &exprs[i], err));
        if (calls.count == 0) return TV_OK;
        TV_TRY(compute(exec, flow, by, &calls, err));
    }
}

static bool reads_id_from(const struct tv_expr *expr, tv_column_id first)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (reads_id_from(expr->args[i], first)) return true;
    return expr->column && expr->column->id >= first;
}

/* So many of the first definitions can share a pass: no aggregate or window among them may read another. */
static size_t count_together(const struct tv_definition *definitions, size_t n_definitions)
{
    tv_column_id lowest = UINT32_MAX; /* an input's columns are older, so most need no search */
    for (size_t count = 0; count < n_definitions; count++) {
        const struct tv_expr *const expr = definitions[count].expr;
        const bool may_wait = !tv_expr_is_row_local(expr) && reads_id_from(expr, lowest);
        for (size_t i = 0; may_wait && i < count; i++)
            if (tv_expr_reads(expr, definitions[i].id)) return count;
        lowest = TV_MIN(lowest, definitions[count].id);
    }
    return n_definitions;
}

static tv_status define_together(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                                 const struct tv_definition *definitions, size_t count, size_t *columns,
                                 struct tv_error *err)
{
    const struct tv_expr **const exprs = tv_arena_array(exec->arena, count, sizeof(struct tv_expr *));
    const struct tv_bound **const bounds = tv_arena_array(exec->arena, count, sizeof(struct tv_bound *));
    TV_NEED(exprs && bounds, err);
    for (size_t i = 0; i < count; i++)
        exprs[i] = definitions[i].expr;
    TV_TRY(tv_flow_lift(exec, flow, by, exprs, count, err));
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, count);
    TV_AUTO_LOOKUP struct tv_lookup lookup = {0};
    TV_NEED(schema && tv_lookup_init(&lookup, schema, count), err);
    for (size_t i = 0; i < count; i++) {
        TV_TRY(tv_bind_in(exec->context, exec->arena, exprs[i], &lookup, &bounds[i], err));
        columns[i] = schema->n_fields;
        struct tv_field *const field = tv_schema_add(schema, tv_bound_field(bounds[i]));
        field->name = ""; /* so that no lifted call means it by accident */
        field->id = definitions[i].id;
    }
    TV_TRY(tv_flow_extend(exec, flow, bounds, count, err));
    return tv_flow_relabel(exec, flow, schema, err);
}

tv_status tv_flow_define(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                         const struct tv_definition *definitions, size_t n_definitions,
                         const size_t **columns, struct tv_error *err)
{
    size_t *const places = tv_arena_array(exec->arena, n_definitions, sizeof *places);
    TV_NEED(*columns = places, err);
    for (size_t first = 0, count = 0; first < n_definitions; first += count) {
        count = count_together(definitions + first, n_definitions - first);
        TV_TRY(define_together(exec, flow, by, definitions + first, count, places + first, err));
    }
    return TV_OK;
}

tv_status tv_flow_filter_by(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                            const struct tv_expr *condition, struct tv_error *err)
{
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_flow_lift(exec, flow, by, &condition, 1, err));
    TV_TRY(tv_bind_predicate(exec->context, exec->arena, condition, (*flow)->schema, &bound, err));
    return tv_flow_filter(exec, flow, bound, err);
}
