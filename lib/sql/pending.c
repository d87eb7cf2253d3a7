/* Pending columns. */
#include "sql/binder.h"

tv_status tv_sql_postpone(struct tv_sql_block *block, struct tv_sql_pending pending, const char *name,
                          const struct tv_expr **column)
{
    return tv_sql_postpone_typed(block, pending, &(struct tv_field){name, .nullable = true}, column);
}

tv_status tv_sql_postpone_typed(struct tv_sql_block *block, struct tv_sql_pending pending,
                                const struct tv_field *field, const struct tv_expr **column)
{
    struct tv_arena *const arena = block->sql->arena;
    *column = pending.column = tv_expr_column(arena, tv_plan_column(block->sql->plan, *field));
    struct tv_sql_pending *const copy = tv_arena_copy(arena, &pending, 1, sizeof pending);
    TV_NEED(*column && copy && TV_PUSH(arena, block->pending, copy), block->sql->err);
    return TV_OK;
}

struct tv_sql_pending *tv_sql_pending_of(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (size_t i = 0; tree->kind == TV_EXPR_COLUMN && i < block->pending.count; i++)
        if (tv_expr_id(block->pending.at[i]->column) == tv_expr_id(tree)) return block->pending.at[i];
    return NULL;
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
    if (tv_sql_is_unnest(pending->syntax)) return tv_sql_provide_unnest(block, pending, node);
    pending->provided = true;
    return tv_sql_provide_subquery(block->sql, pending, node);
}

tv_status tv_sql_provide_terms(struct tv_sql_block *block, struct tv_terms terms, const struct tv_node **node)
{
    for (size_t i = 0; i < terms.count; i++)
        TV_TRY(tv_sql_provide(block, terms.at[i].expr, node));
    return TV_OK;
}

static bool is_provided(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (!is_provided(block, tree->args[i])) return false;
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    return !pending || pending->provided;
}

static tv_status restrict_by_pending(struct tv_sql_block *block, const struct tv_expr *condition,
                                     const struct tv_node **node)
{
    const bool negated = tv_expr_is_call(condition, "!");
    struct tv_sql_pending *const test = tv_sql_pending_of(block, negated ? condition->args[0] : condition);
    if (test && test->source) {
        TV_TRY(provide_each(block, test->inputs.at, test->inputs.count, node));
        return tv_sql_restrict_by_subquery(block->sql, test, negated, node);
    }
    TV_TRY(tv_sql_provide(block, condition, node));
    return tv_sql_filter(block->sql, (struct tv_exprs){1, &condition}, node);
}

tv_status tv_sql_restrict(struct tv_sql_block *block, struct tv_exprs conditions, const struct tv_node **node)
{
    for (size_t first = 0, end = 0; first < conditions.count; first = ++end) {
        while (end < conditions.count && is_provided(block, conditions.at[end]))
            end++;
        TV_TRY(tv_sql_filter(block->sql, (struct tv_exprs){end - first, conditions.at + first}, node));
        if (end < conditions.count) TV_TRY(restrict_by_pending(block, conditions.at[end], node));
    }
    return TV_OK;
}
