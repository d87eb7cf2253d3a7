/* Resolved lists: which columns they read, and how they are computed. */
#include "ops/lift.h"
#include "plan/items.h"

struct marking {
    const struct tv_schema *schema;
    bool *needed;
};

static void mark_column(void *state, const struct tv_expr *node)
{
    const struct marking *const marking = state;
    if (node->kind != TV_EXPR_COLUMN) return;
    const size_t column = tv_schema_match(marking->schema, node->text);
    if (column != TV_NO_COLUMN) marking->needed[column] = true;
}

void tv_expr_mark_columns(const struct tv_expr *expr, const struct tv_schema *schema, bool *needed)
{
    struct marking marking = {schema, NULL};
    marking.needed = needed;
    tv_expr_walk(expr, mark_column, &marking);
}

void tv_terms_mark_columns(struct tv_terms terms, const struct tv_schema *schema, bool *needed)
{
    for (size_t i = 0; i < terms.count; i++) {
        if (terms.at[i].column != TV_NO_COLUMN)
            needed[terms.at[i].column] = true;
        else
            tv_expr_mark_columns(terms.at[i].expr, schema, needed);
    }
}

tv_status tv_items_mark_columns(struct tv_arena *arena, struct tv_items items, const struct tv_schema *schema,
                                bool *needed, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(arena, items, schema, &terms, err));
    tv_terms_mark_columns(terms, schema, needed);
    return TV_OK;
}

void tv_terms_prune(struct tv_terms terms, const bool *wanted)
{
    static const struct tv_expr null = {.kind = TV_EXPR_NULL, .text = "null", .depth = 1};
    for (size_t i = 0; wanted && i < terms.count; i++)
        if (!wanted[i]) terms.at[i] = (struct tv_term){terms.at[i].name, &null, false, TV_NO_COLUMN};
}

/* Computed columns lose their names, so that a later expression cannot mean one by accident. */
static tv_status extend_nameless(const struct tv_exec *exec, struct tv_flow **flow,
                                 const struct tv_expr **exprs, size_t n_exprs, struct tv_error *err)
{
    const struct tv_bound **const bounds = tv_arena_array(exec->arena, n_exprs, sizeof(struct tv_bound *));
    TV_NEED(bounds, err);
    for (size_t i = 0; i < n_exprs; i++)
        TV_TRY(tv_bind(exec->context, exec->arena, exprs[i], (*flow)->schema, &bounds[i], err));
    TV_TRY(tv_flow_extend(exec, flow, bounds, n_exprs, err));
    const struct tv_schema *const schema = (*flow)->schema;
    for (size_t i = schema->n_fields - n_exprs; i < schema->n_fields; i++)
        schema->fields[i].name = "";
    return TV_OK;
}

static tv_status set_origin(struct tv_arena *arena, struct tv_field *field, const struct tv_expr *expr,
                            struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_expr_print(&text, expr);
    TV_NEED(field->origin = tv_bytes_keep(&text, arena), err);
    return TV_OK;
}

tv_status tv_terms_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                           struct tv_columns by, struct tv_columns *out, struct tv_error *err)
{
    size_t *const columns = tv_arena_array(exec->arena, terms.count, sizeof *columns);
    const struct tv_expr **const exprs = tv_arena_array(exec->arena, terms.count, sizeof(struct tv_expr *));
    TV_NEED(columns && exprs, err);
    size_t n_exprs = 0;
    for (size_t i = 0; i < terms.count; i++) {
        columns[i] = terms.at[i].column;
        if (columns[i] == TV_NO_COLUMN) exprs[n_exprs++] = terms.at[i].expr;
    }
    *out = (struct tv_columns){terms.count, columns};
    if (n_exprs == 0) return TV_OK;

    TV_TRY(tv_flow_lift(exec, flow, by, exprs, n_exprs, err));
    size_t next = (*flow)->schema->n_fields;
    TV_TRY(extend_nameless(exec, flow, exprs, n_exprs, err));
    for (size_t i = 0; i < terms.count; i++) {
        if (columns[i] != TV_NO_COLUMN) continue;
        columns[i] = next++;
        TV_TRY(set_origin(exec->arena, &(*flow)->schema->fields[columns[i]], terms.at[i].expr, err));
    }
    return TV_OK;
}

tv_status tv_items_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_items items,
                           struct tv_columns *out, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(exec->arena, items, (*flow)->schema, &terms, err));
    return tv_terms_compute(exec, flow, terms, (struct tv_columns){0}, out, err);
}

tv_status tv_terms_project(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                           struct tv_columns by, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_terms_compute(exec, flow, terms, by, &columns, err));
    struct tv_schema *const schema = tv_schema_new(exec->arena, terms.count);
    TV_NEED(schema, err);
    for (size_t i = 0; i < terms.count; i++)
        tv_schema_add(schema, &(*flow)->schema->fields[columns.at[i]])->name = terms.at[i].name;
    TV_TRY(tv_schema_check_names(schema, err));
    return tv_flow_pick(exec, flow, columns, schema, err);
}

tv_status tv_terms_of_schema(struct tv_arena *arena, const struct tv_schema *schema, size_t extra_capacity,
                             struct tv_terms *out, struct tv_error *err)
{
    *out = (struct tv_terms){schema->n_fields,
                             tv_arena_array(arena, schema->n_fields + extra_capacity, sizeof *out->at)};
    TV_NEED(out->at, err);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        out->at[i] = (struct tv_term){name, tv_expr_leaf(arena, TV_EXPR_COLUMN, name), false, i};
        TV_NEED(out->at[i].expr, err);
    }
    return TV_OK;
}
