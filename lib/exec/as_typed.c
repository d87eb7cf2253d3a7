#include "exec/as_typed.h"

#include "column/shape.h"
#include "column/text_facts.h"
#include "exec/calls.h"
#include "exec/cut_order.h"
#include "exec/visit.h"

tv_status tv_flow_read_values(const struct tv_exec *exec, struct tv_flow **flow, enum tv_use use,
                              struct tv_error *err)
{
    const struct tv_schema *const input = (*flow)->schema;
    struct tv_schema *schema = NULL;
    for (size_t i = 0; i < input->n_fields; i++) {
        if (!tv_use_reads(use, &input->fields[i])) continue;
        TV_NEED(schema || (schema = tv_schema_copy(exec->arena, input, 0)), err);
        schema->fields[i] = tv_field_of_values(&input->fields[i]);
    }
    if (!schema) return TV_OK;
    const size_t *const all = tv_first_columns(exec->arena, input->n_fields, 0);
    TV_NEED(all, err);
    return tv_flow_pick(exec, flow, (struct tv_columns){input->n_fields, all}, schema, err);
}

static tv_status add_values(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                            struct tv_error *err)
{
    struct tv_field values = tv_field_of_values(&(*flow)->schema->fields[column]);
    values.name = "";
    values.id = 0;
    return tv_flow_keep_then(exec, flow, (*flow)->schema->n_fields, (struct tv_columns){1, &column}, &values,
                             err);
}

static tv_status add_list_key(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                              struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    const struct tv_bound **const key = TV_NEW(exec->arena, const struct tv_bound *);
    TV_NEED(schema && key, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].id = (tv_column_id)i + 1;
    const struct tv_expr *const list = tv_expr_column(exec->arena, &schema->fields[column]);
    TV_NEED(list, err);
    TV_TRY(tv_bind(exec->context, exec->arena, list, schema, key, err));
    TV_TRY(tv_bound_list_key(exec->arena, key, err));
    return tv_flow_extend(exec, flow, key, 1, err);
}

tv_status tv_flow_add_values(const struct tv_exec *exec, struct tv_flow **flow, enum tv_use use,
                             struct tv_columns *columns, struct tv_error *err)
{
    size_t *const at = tv_arena_copy(exec->arena, columns->at, columns->count, sizeof *at);
    TV_NEED(columns->at = at, err);
    for (size_t i = 0; i < columns->count; i++) {
        struct tv_field field = (*flow)->schema->fields[at[i]];
        if (!*field.name) field.name = field.origin;
        const bool orders_list = use == TV_USE_ORDER && tv_field_list(&field);
        if (use == TV_USE_ORDER && !orders_list) TV_TRY(tv_field_check_order(&field, err));
        if (use == TV_USE_ORDER && tv_field_is_cut(&field))
            TV_TRY(tv_flow_check_cut_order(exec, flow, at[i], err));
        if (!tv_use_reads(use, &field) && !orders_list) continue;
        TV_TRY((orders_list ? add_list_key : add_values)(exec, flow, at[i], err));
        at[i] = (*flow)->schema->n_fields - 1;
    }
    return TV_OK;
}

struct spellings {
    const char *name;
    size_t typed;
    size_t first;
};

static tv_status check_spellings(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct spellings *const columns = state;
    for (size_t i = 0; i < batch->n_selected; i++) {
        union tv_cell typed, first;
        if (tv_vector_get(batch->columns[columns->typed], tv_batch_row(batch, i), &typed) &&
            tv_vector_get(batch->columns[columns->first], tv_batch_row(batch, i), &first))
            TV_TRY(tv_check_key_spellings(columns->name, &first.str, &typed.str, err));
    }
    return TV_OK;
}

/* Adds the values of a column, and then the first text of each value. */
static tv_status add_first_spellings(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                     struct tv_error *err)
{
    struct tv_field typed = (*flow)->schema->fields[column];
    typed.name = "";
    const struct tv_expr *const key = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, typed.name);
    struct tv_lifted first = {.column = key};
    TV_TRY(tv_expr_call(exec->arena, "first", &key, 1, &first.call, err));
    struct tv_group_call call;
    TV_TRY(tv_lifted_bind(exec, first, NULL, &(struct tv_lookup){.schema = &(struct tv_schema){1, &typed, 1}},
                          &call, err));

    struct tv_group_request *const request = TV_NEW(exec->arena, struct tv_group_request);
    struct tv_group_aggregate *const aggregate = TV_NEW(exec->arena, struct tv_group_aggregate);
    const size_t *const columns =
        tv_arena_copy(exec->arena, (size_t[]){column, (*flow)->schema->n_fields}, 2, sizeof column);
    TV_NEED(request && aggregate && columns, err);
    aggregate->inputs = &columns[0];
    *request = (struct tv_group_request){{1, &columns[1]}, 1, aggregate};
    TV_TRY(tv_aggregate_bind(&call, &aggregate->aggregate, err));
    TV_TRY(add_values(exec, flow, column, err));
    return tv_flow_spread(exec, flow, request, err);
}

static tv_status add_settled_key(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                 struct tv_error *err)
{
    const struct tv_field field = (*flow)->schema->fields[column];
    const size_t n_columns = (*flow)->schema->n_fields;
    TV_TRY(add_first_spellings(exec, flow, column, err));
    if (field.text.kind == TV_TEXT_VERBATIM_KEY) {
        const struct spellings spellings = {*field.name ? field.name : field.origin, column, n_columns + 1};
        void *const state = tv_arena_copy(exec->arena, &spellings, 1, sizeof spellings);
        TV_NEED(state, err);
        TV_TRY(tv_flow_visit(
            exec, flow,
            (struct tv_visit){check_spellings, state, .accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED},
            err));
    }
    return tv_flow_keep_then(exec, flow, n_columns, (struct tv_columns){1, &(size_t){n_columns + 1}}, &field,
                             err);
}

tv_status tv_flow_settle_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns *keys,
                              struct tv_error *err)
{
    size_t *const at = tv_arena_copy(exec->arena, keys->at, keys->count, sizeof *at);
    TV_NEED(keys->at = at, err);
    for (size_t i = 0; i < keys->count; i++) {
        if (!tv_field_is_verbatim(&(*flow)->schema->fields[at[i]])) continue;
        const size_t n_columns = (*flow)->schema->n_fields;
        if (tv_flow_is_live(*flow)) {
            TV_TRY(add_values(exec, flow, at[i], err));
            TV_TRY(tv_flow_respell_live(exec, flow, at[i], err));
        } else {
            TV_TRY(add_settled_key(exec, flow, at[i], err));
        }
        at[i] = n_columns;
    }
    return TV_OK;
}
