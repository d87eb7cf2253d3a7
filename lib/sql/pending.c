/* Pending columns, and the joins that subqueries become. */
#include "sql/lower.h"

tv_status tv_sql_postpone(struct tv_sql_block *block, struct tv_sql_pending pending, const char *name,
                          const struct tv_expr **column)
{
    struct tv_arena *const arena = block->sql->arena;
    *column = pending.column = tv_expr_leaf(arena, TV_EXPR_COLUMN, tv_sql_claim(arena, &block->ids, name));
    struct tv_sql_pending *const copy = tv_arena_copy(arena, &pending, 1, sizeof pending);
    TV_NEED(*column && copy && TV_PUSH(arena, block->pending, copy), block->sql->err);
    return TV_OK;
}

struct tv_sql_pending *tv_sql_pending_of(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (size_t i = 0; tree->kind == TV_EXPR_COLUMN && i < block->pending.count; i++)
        if (block->pending.at[i]->column == tree) return block->pending.at[i];
    return NULL;
}

static const struct tv_expr *only_column(const struct tv_sql *sql, const struct tv_sql_pending *subquery)
{
    return tv_expr_leaf(sql->arena, TV_EXPR_COLUMN, subquery->table.names.at[0]);
}

/* Appends a form of `arg` under a new id, and gives that column. */
static tv_status add_result(struct tv_sql_block *block, struct tv_sql_terms *terms, const char *name,
                            const char *form, const struct tv_expr *arg, const struct tv_expr **column)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_expr *value = NULL;
    TV_TRY(tv_sql_fill(sql, form, &arg, &value));
    const char *const id = tv_sql_claim(sql->arena, &block->ids, name);
    TV_NEED(*column = tv_expr_leaf(sql->arena, TV_EXPR_COLUMN, id), sql->err);
    return tv_sql_add_term(sql, terms, id, value);
}

static tv_status provide_scalar(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                                const struct tv_node **node)
{
    struct tv_sql_table table = subquery->table;
    const char *id = subquery->column->text;
    if (table.is_one_row) {
        TV_TRY(tv_sql_rename(sql, (struct tv_sql_names){1, &id}, &table));
    } else {
        const struct tv_quoted start = tv_quote_text(subquery->syntax->at);
        const struct tv_expr *value = only_column(sql, subquery);
        struct tv_sql_terms results = {0};
        if (!table.at_most_one_row)
            TV_TRY(tv_sql_node(sql, &tv_sql_single_node, &start, sizeof start, &table.node, 1, &table.node));
        TV_TRY(tv_sql_fill(sql, "first(a)", &value, &value));
        TV_TRY(tv_sql_add_term(sql, &results, id, value));
        TV_TRY(tv_sql_group(sql, (struct tv_sql_terms){0}, results, &table.node));
    }
    return tv_sql_join(sql, (struct tv_join_spec){.kind = TV_JOIN_INNER}, NULL, table.node, node);
}

static tv_status join_members(struct tv_sql *sql, struct tv_join_spec spec, const struct tv_expr *value,
                              const struct tv_expr *member, const struct tv_node *members,
                              const struct tv_node **node)
{
    struct tv_sql_terms keys[2] = {{0}, {0}};
    TV_TRY(tv_sql_add_term(sql, &keys[0], value->text, value));
    TV_TRY(tv_sql_add_term(sql, &keys[1], value->text, member));
    return tv_sql_join(sql, spec, keys, members, node);
}

/* Without a match, IN is false only if the subquery is empty, or neither it nor the value is null. */
static tv_status provide_membership(struct tv_sql_block *block, const struct tv_sql_pending *subquery,
                                    const struct tv_node **node)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_expr *const member = only_column(sql, subquery);
    const struct tv_expr *args[] = {subquery->inputs.at[0], NULL, NULL};
    const struct tv_sql_terms none = {0};
    struct tv_sql_terms key = {0}, census = {0}, answer = {0};
    TV_TRY(add_result(block, &key, "member", "a", member, &args[1]));
    TV_TRY(add_result(block, &census, "has_null", "any(is_null(a))", member, &args[2]));

    const struct tv_node *members = subquery->table.node, *summary = subquery->table.node;
    TV_TRY(tv_sql_group(sql, key, none, &members));
    TV_TRY(tv_sql_group(sql, none, census, &summary));
    TV_TRY(join_members(sql, (struct tv_join_spec){.kind = TV_JOIN_LEFT, .keep_keys = true}, args[0], args[1],
                        members, node));
    TV_TRY(tv_sql_join(sql, (struct tv_join_spec){.kind = TV_JOIN_INNER}, NULL, summary, node));

    const struct tv_expr *value = NULL;
    TV_TRY(tv_sql_fill(sql, "case_when(!is_null(b), true, is_null(c) || !c && !is_null(a), false)", args,
                       &value));
    TV_TRY(tv_sql_add_term(sql, &answer, subquery->column->text, value));
    return tv_sql_mutate(sql, answer, none, node);
}

static tv_status provide_each(struct tv_sql_block *block, const struct tv_expr *const *trees, size_t n_trees,
                              const struct tv_node **node)
{
    for (size_t i = 0; i < n_trees; i++)
        TV_TRY(tv_sql_provide(block, trees[i], node));
    return TV_OK;
}

tv_status tv_sql_provide(struct tv_sql_block *block, const struct tv_expr *tree, const struct tv_node **node)
{
    struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    if (!pending) return provide_each(block, tree->args, tree->n_args, node);
    if (pending->provided) return TV_OK;
    TV_TRY(provide_each(block, pending->inputs.at, pending->inputs.count, node));
    if (pending->syntax->over) return tv_sql_provide_window(block, pending, node);
    pending->provided = true;
    if (pending->syntax->kind == TV_SQL_SCALAR) return provide_scalar(block->sql, pending, node);
    return provide_membership(block, pending, node);
}

tv_status tv_sql_provide_terms(struct tv_sql_block *block, struct tv_sql_terms terms,
                               const struct tv_node **node)
{
    for (size_t i = 0; i < terms.count; i++)
        TV_TRY(tv_sql_provide(block, terms.at[i].expr, node));
    return TV_OK;
}

static bool reads_pending(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (reads_pending(block, tree->args[i])) return true;
    return tv_sql_pending_of(block, tree) != NULL;
}

/* Where only true counts, IN is a semi join. */
static tv_status restrict_by_subquery(struct tv_sql_block *block, const struct tv_expr *condition,
                                      const struct tv_node **node)
{
    const struct tv_sql_pending *const in = tv_sql_pending_of(block, condition);
    if (!in || in->syntax->kind != TV_SQL_IN_QUERY) {
        TV_TRY(tv_sql_provide(block, condition, node));
        return tv_sql_filter(block->sql, condition, node);
    }
    TV_TRY(tv_sql_provide(block, in->inputs.at[0], node));
    return join_members(block->sql, (struct tv_join_spec){.kind = TV_JOIN_SEMI}, in->inputs.at[0],
                        only_column(block->sql, in), in->table.node, node);
}

tv_status tv_sql_restrict(struct tv_sql_block *block, struct tv_sql_trees conditions,
                          const struct tv_node **node)
{
    struct tv_sql *const sql = block->sql;
    for (size_t first = 0; first < conditions.count;) {
        size_t end = first;
        while (end < conditions.count && !reads_pending(block, conditions.at[end]))
            end++;
        if (end > first) {
            const struct tv_expr *all = NULL;
            TV_TRY(tv_expr_chain(sql->arena, "&&", conditions.at + first, end - first, &all, sql->err));
            TV_TRY(tv_sql_filter(sql, all, node));
        }
        if (end < conditions.count) TV_TRY(restrict_by_subquery(block, conditions.at[end], node));
        first = end + 1;
    }
    return TV_OK;
}
