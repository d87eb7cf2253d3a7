#include "plan/compute.h"

#include "base/list.h"
#include "exec/as_typed.h"
#include "exec/lift.h"

static tv_status set_origin(struct tv_arena *arena, struct tv_field *field, const struct tv_expr *expr,
                            struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_expr_print(&text, expr);
    TV_NEED(field->origin = tv_bytes_keep(&text, arena), err);
    return TV_OK;
}

struct namesake {
    const char *name;
    tv_column_id id;
};

static void find_namesake(void *state, const struct tv_expr *node)
{
    struct namesake *const namesake = state;
    if (node->column && strcmp(node->column->name, namesake->name) == 0) namesake->id = node->column->id;
}

/* A column that is computed from its namesake stays in that one's object. */
static void inherit_path(const struct tv_term *term, const struct tv_schema *schema)
{
    struct namesake namesake = {term->column->name, 0};
    if (strchr(namesake.name, '.')) tv_expr_walk(term->expr, find_namesake, &namesake);
    const size_t old = namesake.id ? tv_schema_place(schema, namesake.id) : TV_NO_COLUMN;
    if (old != TV_NO_COLUMN)
        schema->fields[tv_schema_place(schema, term->column->id)].path = schema->fields[old].path;
}

tv_status tv_terms_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                           struct tv_columns by, struct tv_columns *out, struct tv_error *err)
{
    struct tv_schema *const columns = tv_schema_new(exec->arena, terms.count);
    struct tv_definition *const definitions = tv_arena_array(exec->arena, terms.count, sizeof *definitions);
    TV_NEED(columns && definitions, err);
    size_t n_computed = 0;
    for (const struct tv_term *term = terms.at; term != TV_END(terms); term++) {
        tv_schema_add(columns, term->column);
        if (!tv_term_passes(term))
            definitions[n_computed++] = (struct tv_definition){term->expr, term->column->id};
    }
    const size_t *places = NULL;
    TV_TRY(tv_flow_define(exec, flow, by, definitions, n_computed, &places, err));
    for (size_t i = 0; i < n_computed; i++)
        if (!definitions[i].expr->column)
            TV_TRY(set_origin(exec->arena, &(*flow)->schema->fields[places[i]], definitions[i].expr, err));
    for (const struct tv_term *term = terms.at; term != TV_END(terms); term++)
        if (!tv_term_passes(term)) inherit_path(term, (*flow)->schema);
    *out = (struct tv_columns){terms.count, tv_schema_places(exec->arena, (*flow)->schema, columns)};
    TV_NEED(out->at, err);
    return TV_OK;
}

tv_status tv_terms_compute_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                                struct tv_columns *out, struct tv_error *err)
{
    struct tv_columns typed;
    return tv_terms_compute_typed_keys(exec, flow, keys, &typed, out, err);
}

tv_status tv_terms_compute_typed_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                                      struct tv_columns *typed, struct tv_columns *out, struct tv_error *err)
{
    TV_TRY(tv_terms_compute(exec, flow, keys, (struct tv_columns){0}, typed, err));
    *out = *typed;
    return tv_flow_settle_keys(exec, flow, out, err);
}

tv_status tv_terms_compute_order(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms order,
                                 struct tv_sort_request *request, struct tv_error *err)
{
    struct tv_sort_column *const keys = tv_arena_array(exec->arena, order.count, sizeof *keys);
    TV_NEED(keys, err);
    struct tv_columns columns;
    TV_TRY(tv_terms_compute(exec, flow, order, (struct tv_columns){0}, &columns, err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_ORDER, &columns, err));
    for (size_t i = 0; i < order.count; i++)
        keys[i] = (struct tv_sort_column){columns.at[i], order.at[i].descending};
    request->n_keys = order.count;
    request->keys = keys;
    return TV_OK;
}

tv_status tv_flow_label(const struct tv_exec *exec, struct tv_flow **flow, size_t first,
                        const struct tv_schema *labels, struct tv_error *err)
{
    const struct tv_field *const fields = (*flow)->schema->fields;
    size_t n_same = 0;
    while (n_same < labels->n_fields && fields[first + n_same].name == labels->fields[n_same].name &&
           fields[first + n_same].id == labels->fields[n_same].id)
        n_same++;
    if (n_same > 0 && n_same == labels->n_fields) return TV_OK;
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(schema, err);
    for (size_t i = 0; i < labels->n_fields; i++) {
        schema->fields[first + i].name = labels->fields[i].name;
        schema->fields[first + i].id = labels->fields[i].id;
    }
    return tv_flow_relabel(exec, flow, schema, err);
}

tv_status tv_flow_select(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_schema *wanted,
                         struct tv_error *err)
{
    const size_t *const places = tv_schema_places(exec->arena, (*flow)->schema, wanted);
    TV_NEED(places, err);
    bool is_same = wanted->n_fields == (*flow)->schema->n_fields;
    for (size_t i = 0; i < wanted->n_fields; i++) {
        if (places[i] == TV_NO_COLUMN)
            return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column %s",
                           tv_quote_text(wanted->fields[i].name).text);
        is_same &= places[i] == i;
    }
    if (!is_same) TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){wanted->n_fields, places}, NULL, err));
    return tv_flow_label(exec, flow, 0, wanted, err);
}
