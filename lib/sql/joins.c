/* Joins as they are written. The optimizer finds their keys and their order. */
#include "sql/binder.h"

tv_status tv_sql_join_inner(struct tv_sql_block *block, const struct tv_sql_product *product,
                            enum tv_join_order order, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    *out = product->tables.at[0];
    if (product->tables.count == 1) return tv_sql_restrict(block, product->conditions, out);
    struct tv_nodes inputs = {0};
    struct tv_exprs plain = {0}, later = {0};
    for (size_t i = 0; i < product->tables.count; i++)
        TV_NEED(TV_PUSH(sql->arena, inputs, product->tables.at[i]), sql->err);
    for (size_t i = 0; i < product->conditions.count; i++) {
        const struct tv_expr *const condition = product->conditions.at[i];
        /* A condition may rely on an IN before it to keep away the rows that it would fail on. */
        const bool waits =
            tv_sql_reads_pending(block, condition, TV_SQL_IN_QUERY) ||
            (later.count > 0 && tv_expr_can_fail(condition) && !tv_expr_is_call(condition, "=="));
        TV_NEED(TV_PUSH(sql->arena, *(waits ? &later : &plain), condition), sql->err);
        if (!waits) TV_TRY(tv_sql_list_scalars(block, condition, &inputs));
    }
    const struct tv_multi_join_spec spec = {order, product->tables.count};
    struct tv_node join = {&tv_multi_join_node, &spec, .n_inputs = inputs.count, .inputs = inputs.at};
    TV_TRY(tv_expr_all_of(sql->arena, plain, &join.condition, sql->err));
    TV_TRY(tv_sql_node(sql, join, sizeof spec, out));
    return tv_sql_restrict(block, later, out);
}

/* A bit for each side whose columns the tree reads, also through a pending column. */
static unsigned sides_read(const struct tv_sql_block *block, const struct tv_expr *tree,
                           const struct tv_node *const *sides)
{
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    const struct tv_exprs parts =
        pending ? pending->inputs : (struct tv_exprs){tree->n_args, (const struct tv_expr **)tree->args};
    unsigned found = tree->column && !pending ? 1U << tv_expr_reads_any(tree, sides[1]->schema) : 0;
    for (size_t i = 0; i < parts.count; i++)
        found |= sides_read(block, parts.at[i], sides);
    return found;
}

static bool has_subquery_of_both(const struct tv_sql_block *block, const struct tv_expr *tree,
                                 const struct tv_node *const *sides)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (has_subquery_of_both(block, tree->args[i], sides)) return true;
    return tv_sql_pending_of(block, tree) && sides_read(block, tree, sides) == 3;
}

static tv_status provide_on_sides(struct tv_sql_block *block, const struct tv_expr *tree,
                                  const struct tv_node **sides)
{
    const unsigned read = sides_read(block, tree, sides);
    if (read != 3) return tv_sql_provide(block, tree, &sides[read == 2]);
    for (size_t i = 0; i < tree->n_args; i++)
        TV_TRY(provide_on_sides(block, tree->args[i], sides));
    return TV_OK;
}

static tv_status join_on_equal(struct tv_sql *sql, enum tv_join_kind kind,
                               const struct tv_expr *const keys[2], const struct tv_node *right,
                               const struct tv_node **node)
{
    struct tv_node join = {0};
    TV_TRY(tv_sql_fill(sql, "a == b", keys, &join.condition));
    return tv_sql_join(sql, kind, join, right, node);
}

/* A second use of a table, which has the ids of the first. Only one of the two may reach the steps above. */
static tv_status use_again(struct tv_sql *sql, struct tv_sql_source *source, const struct tv_node **out)
{
    struct tv_terms columns = {0};
    TV_TRY(tv_sql_use(sql, source, out));
    TV_TRY(tv_sql_add_columns(sql, &columns, *out));
    for (size_t i = 0; i < columns.count; i++)
        columns.at[i].column = &source->table.node->schema->fields[i];
    return tv_sql_select(sql, columns, out);
}

/* For a subquery that needs both sides: the inner join gives the numbers of the rows that match, and each
 * side is joined to those pairs. */
static tv_status join_by_pairs(struct tv_sql_block *block, const struct tv_sql_product *product,
                               enum tv_join_kind kind, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_node *tables[] = {product->tables.at[0], product->tables.at[1]}, *again[2], *pairs = NULL;
    const struct tv_expr *numbers[2][2] = {{NULL, NULL}, {NULL, NULL}};
    struct tv_terms matches = {0};
    for (size_t side = 0; side < 2; side++) {
        struct tv_sql_source *source = NULL;
        TV_TRY(tv_sql_number_rows(sql, &tables[side], &numbers[side][0]));
        TV_TRY(tv_sql_define(sql, &matches, "match", numbers[side][0], &numbers[side][1]));
        TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = tables[side]}, &source));
        TV_TRY(tv_sql_use(sql, source, &tables[side]));
        TV_TRY(use_again(sql, source, &again[side]));
    }
    TV_TRY(tv_sql_join_inner(block, &(struct tv_sql_product){{2, tables}, product->conditions}, TV_AS_WRITTEN,
                             &pairs));
    TV_TRY(tv_sql_select(sql, matches, &pairs));
    *out = again[0];
    TV_TRY(join_on_equal(sql, TV_JOIN_LEFT, numbers[0], pairs, out));
    return join_on_equal(sql, kind, numbers[1], again[1], out);
}

tv_status tv_sql_join_outer(struct tv_sql_block *block, const struct tv_sql_product *product,
                            enum tv_join_kind kind, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_node *sides[] = {product->tables.at[0], product->tables.at[1]};
    struct tv_node join = {0};
    TV_TRY(tv_expr_all_of(sql->arena, product->conditions, &join.condition, sql->err));
    if (has_subquery_of_both(block, join.condition, sides)) return join_by_pairs(block, product, kind, out);
    TV_TRY(provide_on_sides(block, join.condition, sides));
    *out = sides[0];
    return tv_sql_join(sql, kind, join, sides[1], out);
}
