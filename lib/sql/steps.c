/* Building nodes. */
#include "expr/caret.h"
#include "sql/lower.h"

tv_status tv_sql_point(const struct tv_sql *sql, const char *at)
{
    return tv_hint_point(sql->err, sql->request->text, (size_t)(at - sql->request->text));
}

tv_status tv_sql_node(struct tv_sql *sql, const struct tv_node_class *class, const void *spec,
                      size_t spec_size, const struct tv_node *const *inputs, size_t n_inputs,
                      const struct tv_node **out)
{
    if (++sql->n_nodes > TV_SQL_MAX_NODES)
        return tv_fail(sql->err, TV_ERR_CAPACITY, "the query takes more than %d steps", TV_SQL_MAX_NODES);
    if (spec_size > 0) TV_NEED(spec = tv_arena_copy(sql->arena, spec, 1, spec_size), sql->err);
    TV_NEED(*out = tv_node_new(sql->arena, class, spec, sql->request->stage, inputs, n_inputs), sql->err);
    return TV_OK;
}

tv_status tv_sql_add_term(struct tv_sql *sql, struct tv_sql_terms *terms, const char *name,
                          const struct tv_expr *value)
{
    const struct tv_item term = {.kind = TV_ITEM_EXPR, .name = name, .expr = value};
    TV_NEED(name && value && TV_PUSH(sql->arena, *terms, term), sql->err);
    return TV_OK;
}

tv_status tv_sql_add_column(struct tv_sql *sql, struct tv_sql_terms *terms, const char *name)
{
    return tv_sql_add_term(sql, terms, name, tv_expr_leaf(sql->arena, TV_EXPR_COLUMN, name));
}

tv_status tv_sql_add_sort_key(struct tv_sql *sql, struct tv_sql_terms *keys, const struct tv_expr *value,
                              const struct tv_sql_key *order)
{
    if (value->kind != TV_EXPR_COLUMN && value->kind != TV_EXPR_CALL) return TV_OK;
    if (order->nulls_first) {
        const struct tv_expr *is_set = NULL;
        TV_TRY(tv_sql_fill(sql, "!is_null(a)", &value, &is_set));
        TV_TRY(tv_sql_add_term(sql, keys, value->text, is_set));
    }
    TV_TRY(tv_sql_add_term(sql, keys, value->text, value));
    keys->at[keys->count - 1].descending = order->descending;
    return TV_OK;
}

static struct tv_items items_of(struct tv_sql_terms terms)
{
    return (struct tv_items){terms.count, terms.at};
}

tv_status tv_sql_filter(struct tv_sql *sql, const struct tv_expr *condition, const struct tv_node **node)
{
    const struct tv_filter_spec spec = {.predicate = condition};
    return tv_sql_node(sql, &tv_filter_node, &spec, sizeof spec, node, 1, node);
}

tv_status tv_sql_select(struct tv_sql *sql, struct tv_sql_terms columns, const struct tv_node **node)
{
    const struct tv_select_spec spec = {.columns = items_of(columns)};
    return tv_sql_node(sql, &tv_select_node, &spec, sizeof spec, node, 1, node);
}

tv_status tv_sql_mutate(struct tv_sql *sql, struct tv_sql_terms columns, struct tv_sql_terms by,
                        const struct tv_node **node)
{
    if (columns.count == 0) return TV_OK;
    const struct tv_mutate_spec spec = {.columns = items_of(columns), .by = items_of(by)};
    return tv_sql_node(sql, &tv_mutate_node, &spec, sizeof spec, node, 1, node);
}

tv_status tv_sql_group(struct tv_sql *sql, struct tv_sql_terms keys, struct tv_sql_terms results,
                       const struct tv_node **node)
{
    const struct tv_group_spec spec = {.keys = items_of(keys), .results = items_of(results)};
    return tv_sql_node(sql, &tv_group_node, &spec, sizeof spec, node, 1, node);
}

tv_status tv_sql_sort(struct tv_sql *sql, struct tv_sql_terms keys, const struct tv_node **node)
{
    if (keys.count == 0) return TV_OK;
    const struct tv_sort_spec spec = {.keys = items_of(keys), .top = TV_ALL_ROWS};
    return tv_sql_node(sql, &tv_sort_node, &spec, sizeof spec, node, 1, node);
}

tv_status tv_sql_join(struct tv_sql *sql, struct tv_join_spec spec, const struct tv_sql_terms keys[2],
                      const struct tv_node *right, const struct tv_node **node)
{
    if (keys) {
        spec.left_keys = items_of(keys[0]);
        spec.right_keys = items_of(keys[1]);
    }
    spec.left_suffix = ".x";
    spec.right_suffix = ".y";
    const struct tv_node *const sides[] = {*node, right};
    return tv_sql_node(sql, &tv_join_node, &spec, sizeof spec, sides, 2, node);
}

tv_status tv_sql_rename(struct tv_sql *sql, struct tv_sql_names names, struct tv_sql_table *table)
{
    struct tv_sql_names all = {0}, new_names = {0}, old_names = {0};
    for (size_t i = 0; i < table->names.count; i++) {
        const char *const old = table->names.at[i], *const name = i < names.count ? names.at[i] : old;
        TV_NEED(TV_PUSH(sql->arena, all, name), sql->err);
        if (strcmp(name, old) == 0) continue;
        TV_NEED(TV_PUSH(sql->arena, new_names, name) && TV_PUSH(sql->arena, old_names, old), sql->err);
    }
    table->names = all;
    if (new_names.count == 0) return TV_OK;
    const struct tv_rename_spec spec = {
        .count = new_names.count, .new_names = new_names.at, .old_names = old_names.at};
    return tv_sql_node(sql, &tv_rename_node, &spec, sizeof spec, &table->node, 1, &table->node);
}

tv_status tv_sql_number_rows(struct tv_sql_block *block, const struct tv_node **node, const char **id)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_expr *number = NULL;
    struct tv_sql_terms columns = {0};
    TV_TRY(tv_sql_form(sql, "row_number()", &number));
    *id = tv_sql_claim(sql->arena, &block->ids, "row");
    TV_TRY(tv_sql_add_term(sql, &columns, *id, number));
    return tv_sql_mutate(sql, columns, (struct tv_sql_terms){0}, node);
}
