/* Building nodes. */
#include "sql/binder.h"
#include "value/caret.h"

#include <inttypes.h>

tv_status tv_sql_point(const struct tv_sql *sql, const char *at)
{
    return tv_hint_point(sql->err, sql->text, (size_t)(at - sql->text));
}

tv_status tv_sql_fill(const struct tv_sql *sql, const char *form, const struct tv_expr *const *args,
                      const struct tv_expr **out)
{
    return tv_expr_fill(sql->arena, form, args, out, sql->err);
}

const struct tv_expr *tv_sql_count(const struct tv_sql *sql, uint64_t count)
{
    return tv_expr_leaf(sql->arena, TV_EXPR_NUMBER,
                        tv_arena_printf(sql->arena, "%" PRIu64, TV_MIN(count, INT64_MAX)));
}

tv_status tv_sql_node(struct tv_sql *sql, struct tv_node node, size_t spec_size, const struct tv_node **out)
{
    if (++sql->n_nodes > TV_MAX_NODES)
        return tv_fail(sql->err, TV_ERR_CAPACITY, "the query takes more than %d steps", TV_MAX_NODES);
    node.stage = sql->stage;
    if (!node.inputs) {
        node.n_inputs = 1;
        node.inputs = out;
    }
    return tv_plan_make(sql->plan, node, spec_size, out, sql->err);
}

tv_status tv_sql_add_term(struct tv_sql *sql, struct tv_terms *terms, const char *name,
                          const struct tv_expr *value)
{
    TV_NEED(name && value && TV_PUSH(sql->arena, *terms, (struct tv_term){.name = name, .expr = value}),
            sql->err);
    return TV_OK;
}

tv_status tv_sql_define(struct tv_sql *sql, struct tv_terms *terms, const char *name,
                        const struct tv_expr *value, const struct tv_expr **column)
{
    TV_TRY(tv_terms_add_result(sql->plan, terms, name, value, sql->err));
    struct tv_term *const term = &terms->at[terms->count - 1];
    if (*column) term->column = (*column)->column;
    TV_NEED(*column || (*column = tv_expr_column(sql->arena, term->column)), sql->err);
    return TV_OK;
}

tv_status tv_sql_add_columns(struct tv_sql *sql, struct tv_terms *terms, const struct tv_node *node)
{
    for (const struct tv_field *field = node->schema->fields;
         field < node->schema->fields + node->schema->n_fields; field++)
        TV_TRY(tv_sql_add_term(sql, terms, field->name, tv_expr_column(sql->arena, field)));
    return TV_OK;
}

tv_status tv_sql_add_sort_key(struct tv_sql *sql, struct tv_terms *keys, const struct tv_expr *value,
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

tv_status tv_sql_filter(struct tv_sql *sql, struct tv_exprs conditions, const struct tv_node **node)
{
    struct tv_node filter = {.class = &tv_filter_node};
    TV_TRY(tv_expr_all_of(sql->arena, conditions, &filter.condition, sql->err));
    return filter.condition ? tv_sql_node(sql, filter, 0, node) : TV_OK;
}

tv_status tv_sql_select(struct tv_sql *sql, struct tv_terms columns, const struct tv_node **node)
{
    return tv_sql_node(sql, (struct tv_node){&tv_select_node, .results = columns}, 0, node);
}

tv_status tv_sql_mutate(struct tv_sql *sql, struct tv_terms columns, struct tv_terms by,
                        const struct tv_node **node)
{
    if (columns.count == 0) return TV_OK;
    return tv_sql_node(sql, (struct tv_node){&tv_mutate_node, .keys = by, .results = columns}, 0, node);
}

tv_status tv_sql_group(struct tv_sql *sql, struct tv_terms keys, struct tv_terms results,
                       const struct tv_node **node)
{
    return tv_sql_node(sql, (struct tv_node){&tv_group_node, .keys = keys, .results = results}, 0, node);
}

tv_status tv_sql_sort(struct tv_sql *sql, struct tv_terms keys, const struct tv_node **node)
{
    static const struct tv_sort_spec all = {.top = TV_ALL_ROWS};
    return keys.count == 0 ? TV_OK
                           : tv_sql_node(sql, (struct tv_node){&tv_sort_node, &all, .order = keys}, 0, node);
}

tv_status tv_sql_join(struct tv_sql *sql, enum tv_join_kind kind, struct tv_node join,
                      const struct tv_node *right, const struct tv_node **node)
{
    const struct tv_node *const sides[] = {*node, right};
    struct tv_join_spec spec = join.spec ? *(const struct tv_join_spec *)join.spec : (struct tv_join_spec){0};
    spec.kind = kind;
    join.class = &tv_join_node;
    join.spec = &spec;
    join.n_inputs = TV_COUNT(sides);
    join.inputs = sides;
    return tv_sql_node(sql, join, sizeof spec, node);
}

tv_status tv_sql_rename(struct tv_sql *sql, struct tv_sql_names names, const struct tv_node **node)
{
    struct tv_terms columns = {0};
    if (names.count == 0) return TV_OK;
    TV_TRY(tv_sql_add_columns(sql, &columns, *node));
    for (size_t i = 0; i < names.count; i++)
        columns.at[i].name = names.at[i];
    return tv_sql_select(sql, columns, node);
}

tv_status tv_sql_relabel(struct tv_sql *sql, const struct tv_schema *labels, const struct tv_node **node)
{
    struct tv_terms columns = {0};
    TV_TRY(tv_sql_add_columns(sql, &columns, *node));
    for (size_t i = 0; i < labels->n_fields; i++) {
        columns.at[i].column = &labels->fields[i];
        columns.at[i].name = labels->fields[i].name;
    }
    return tv_sql_select(sql, columns, node);
}

tv_status tv_sql_slice(struct tv_sql *sql, struct tv_slice_spec slice, struct tv_terms by,
                       const struct tv_node **node)
{
    return tv_sql_node(sql, (struct tv_node){&tv_slice_node, &slice, .keys = by}, sizeof slice, node);
}

tv_status tv_sql_distinct(struct tv_sql *sql, const struct tv_node **node)
{
    struct tv_terms all = {0};
    TV_TRY(tv_sql_add_columns(sql, &all, *node));
    return tv_sql_group(sql, all, (struct tv_terms){0}, node);
}

tv_status tv_sql_one_row(struct tv_sql *sql, const struct tv_node **out)
{
    return tv_plan_make(sql->plan, (struct tv_node){&tv_one_row_node, .stage = sql->stage}, 0, out, sql->err);
}

tv_status tv_sql_stack(struct tv_sql *sql, struct tv_nodes tables, const struct tv_node **out)
{
    *out = tables.at[0];
    if (tables.count == 1) return TV_OK;
    return tv_sql_node(
        sql, (struct tv_node){&tv_text_stack_node, .n_inputs = tables.count, .inputs = tables.at}, 0, out);
}

tv_status tv_sql_number_rows_by(struct tv_sql *sql, struct tv_terms by, const struct tv_node **node,
                                const struct tv_expr **column)
{
    const struct tv_expr *number = NULL;
    struct tv_terms columns = {0};
    *column = NULL;
    TV_TRY(tv_sql_fill(sql, "row_number()", NULL, &number));
    TV_TRY(tv_sql_define(sql, &columns, "row", number, column));
    return tv_sql_mutate(sql, columns, by, node);
}

tv_status tv_sql_number_rows(struct tv_sql *sql, const struct tv_node **node, const struct tv_expr **column)
{
    return tv_sql_number_rows_by(sql, (struct tv_terms){0}, node, column);
}
