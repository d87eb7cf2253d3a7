#include "exec/calls.h"

#include "base/list.h"
#include "exec/cut_order.h"
#include "expr/frame.h"
#include "expr/window.h"

void tv_calls_release(struct tv_calls *calls)
{
    tv_name_index_release(&calls->names);
    tv_lookup_release(&calls->beside);
    tv_free(calls->at);
}

static void print_name(struct tv_bytes *text, const struct tv_expr *call)
{
    tv_expr_print(text, call);
    /* Backticks would pile up in the names of nested calls. */
    size_t n_kept = 0;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] != '`') text->data[n_kept++] = text->data[i];
    }
    text->size = n_kept;
}

tv_status tv_calls_add(struct tv_calls *calls, const struct tv_expr *call, const struct tv_expr **column,
                       struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    print_name(&text, call);
    const char *name = NULL;
    for (;; tv_bytes_add_char(&text, '\'')) {
        TV_NEED(name = tv_bytes_keep(&text, calls->exec->arena), err);
        const size_t known = tv_name_index_exact(&calls->names, name);
        if (known == TV_NO_COLUMN && tv_lookup_name(&calls->beside, name) == TV_NO_COLUMN) break;
        if (known == TV_NO_COLUMN || !tv_expr_equal(calls->at[known].call, call)) continue;
        *column = calls->at[known].column;
        return TV_OK;
    }
    TV_NEED(tv_name_index_add(&calls->names, &(struct tv_field){.name = name}) &&
                tv_reserve(&calls->at, &calls->capacity, calls->count + 1, sizeof *calls->at),
            err);
    TV_NEED(*column = tv_expr_leaf(calls->exec->arena, TV_EXPR_COLUMN, name), err);
    calls->at[calls->count++] = (struct tv_lifted){call, *column};
    return TV_OK;
}

static const struct tv_expr *bare_arg(const struct tv_expr *call, size_t arg)
{
    const struct tv_window_kind *const kind = call->function->implementation;
    const bool orders = call->function->kind == TV_WINDOW && kind->ordering_arg == arg + 1;
    return orders && tv_expr_is_call(call->args[arg], "desc") ? call->args[arg]->args[0] : call->args[arg];
}

tv_status tv_call_operands(struct tv_arena *arena, const struct tv_expr *call, struct tv_exprs *out,
                           struct tv_error *err)
{
    *out = (struct tv_exprs){0};
    if (tv_function_is_framed(call->function)) return tv_framed_operands(arena, call, out, err);
    for (size_t i = 0; i < call->n_args; i++)
        TV_NEED(TV_PUSH(arena, *out, bare_arg(call, i)), err);
    return TV_OK;
}

tv_status tv_lifted_bind(const struct tv_exec *exec, struct tv_lifted lifted,
                         const struct tv_expr *const *args, const struct tv_lookup *columns,
                         struct tv_group_call *out, struct tv_error *err)
{
    const struct tv_expr *const call = lifted.call;
    struct tv_exprs operands;
    TV_TRY(tv_call_operands(exec->arena, call, &operands, err));
    const struct tv_bound **const bounds =
        tv_arena_array(exec->arena, operands.count, sizeof(struct tv_bound *));
    TV_NEED(bounds, err);
    *out = (struct tv_group_call){.context = exec->context,
                                  .arena = exec->arena,
                                  .meter = exec->meter,
                                  .expr = call,
                                  .args = bounds,
                                  .name = lifted.column->text};
    for (size_t i = 0; i < call->n_args; i++)
        out->descending |= bare_arg(call, i) != call->args[i];
    for (size_t i = 0; i < operands.count; i++)
        TV_TRY(tv_bind_in(exec->context, exec->arena, args ? args[i] : operands.at[i], columns, &bounds[i],
                          err));
    return TV_OK;
}

static tv_status pass_on(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)op, (void)local;
    return next->push(next, batch, err);
}

/* Aggregates and windows drop unselected rows anyway. Doing so first saves spreading each computed column. */
static tv_status drop_unselected(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED,
                                             .process = pass_on};
    struct tv_op *const op = TV_NEW(exec->arena, struct tv_op);
    TV_NEED(op, err);
    op->class = &class;
    return tv_flow_step(exec, flow, op, (*flow)->schema, err);
}

tv_status tv_provider_add(struct tv_provider *provider, const struct tv_bound *const *bounds, size_t n_bounds,
                          const size_t **columns, struct tv_error *err)
{
    struct tv_arena *const arena = provider->exec->arena;
    size_t *const found = tv_arena_array(arena, n_bounds, sizeof *found);
    TV_NEED(*columns = found, err);
    for (size_t i = 0; i < n_bounds; i++) {
        found[i] = tv_bound_column(bounds[i]);
        if (found[i] == TV_NO_COLUMN) {
            found[i] = (*provider->flow)->schema->n_fields + provider->computed.count;
            TV_NEED(TV_PUSH(arena, provider->computed, bounds[i]), err);
        }
        if (tv_bound_orders_cut(bounds[i])) TV_NEED(TV_PUSH(arena, provider->ordered_cuts, found[i]), err);
    }
    return TV_OK;
}

tv_status tv_provider_finish(struct tv_provider *provider, struct tv_error *err)
{
    const struct tv_exec *const exec = provider->exec;
    struct tv_flow **const flow = provider->flow;
    const size_t n_computed = provider->computed.count;
    if (n_computed > 0 && !exec->keep_hidden) TV_TRY(drop_unselected(exec, flow, err));
    TV_TRY(tv_flow_extend(exec, flow, provider->computed.at, n_computed, err));
    for (size_t i = 0; i < provider->ordered_cuts.count; i++)
        TV_TRY(tv_flow_check_cut_order(exec, flow, provider->ordered_cuts.at[i], err));
    /* No later expression may mean one of these by its name. */
    const struct tv_schema *const schema = (*flow)->schema;
    for (size_t i = schema->n_fields - n_computed; i < schema->n_fields; i++)
        schema->fields[i].name = "";
    *provider = (struct tv_provider){.exec = exec, .flow = flow};
    return TV_OK;
}

tv_status tv_flow_provide(const struct tv_exec *exec, struct tv_flow **flow,
                          const struct tv_bound *const *bounds, size_t n_bounds, const size_t **columns,
                          struct tv_error *err)
{
    struct tv_provider provider = {.exec = exec, .flow = flow};
    TV_TRY(tv_provider_add(&provider, bounds, n_bounds, columns, err));
    return tv_provider_finish(&provider, err);
}

tv_status tv_flow_keep_then(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                            struct tv_columns columns, const struct tv_field *fields, struct tv_error *err)
{
    const size_t count = n_kept + columns.count;
    size_t *const picked = tv_arena_array(exec->arena, count, sizeof *picked);
    struct tv_schema *const schema = tv_schema_new(exec->arena, count);
    TV_NEED(picked && schema, err);
    for (size_t i = 0; i < count; i++) {
        picked[i] = i < n_kept ? i : columns.at[i - n_kept];
        tv_schema_add(schema,
                      i >= n_kept && fields ? &fields[i - n_kept] : &(*flow)->schema->fields[picked[i]]);
    }
    return tv_flow_pick(exec, flow, (struct tv_columns){count, picked}, schema, err);
}

tv_status tv_flow_spread(const struct tv_exec *exec, struct tv_flow **flow,
                         const struct tv_group_request *request, struct tv_error *err)
{
    const size_t n_columns = (*flow)->schema->n_fields;
    const size_t n_keys = request->keys.count;
    size_t *const keys = tv_arena_array(exec->arena, n_keys, sizeof *keys);
    size_t *const results = tv_arena_array(exec->arena, request->n_aggregates, sizeof *results);
    struct tv_join_request *const join = TV_NEW(exec->arena, struct tv_join_request);
    TV_NEED(keys && results && join, err);
    for (size_t i = 0; i < n_keys; i++)
        keys[i] = i;
    for (size_t i = 0; i < request->n_aggregates; i++)
        results[i] = n_columns + n_keys + i;
    *join = (struct tv_join_request){
        .kind = TV_JOIN_INNER, .left_keys = request->keys, .right_keys = {n_keys, keys}, .match_nulls = true};

    struct tv_store *store;
    struct tv_flow *groups;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    TV_TRY(tv_store_replay(exec, store, false, &groups, err));
    TV_TRY(tv_flow_group(exec, &groups, request, err));
    TV_TRY(tv_store_replay(exec, store, true, flow, err));
    TV_TRY(tv_flow_join(exec, flow, groups, join, err));
    return tv_flow_keep_then(exec, flow, n_columns, (struct tv_columns){request->n_aggregates, results}, NULL,
                             err);
}
