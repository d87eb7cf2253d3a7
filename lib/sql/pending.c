/* Pending columns, and the joins that subqueries become. */
#include "sql/binder.h"

tv_status tv_sql_postpone(struct tv_sql_block *block, struct tv_sql_pending pending, const char *name,
                          const struct tv_expr **column)
{
    struct tv_arena *const arena = block->sql->arena;
    *column = pending.column =
        tv_expr_column(arena, tv_plan_column(block->sql->plan, (struct tv_field){name, .nullable = true}));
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

/* One more use of a subquery, and its only column. */
static tv_status use_subquery(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                              const struct tv_node **table, const struct tv_expr **column)
{
    TV_TRY(tv_sql_use(sql, subquery->source, table));
    TV_NEED(*column = tv_expr_column(sql->arena, (*table)->schema->fields), sql->err);
    return TV_OK;
}

/* A table of one row, with the pending column. */
static tv_status make_scalar(struct tv_sql *sql, struct tv_sql_pending *subquery, const struct tv_node **out)
{
    const struct tv_sql_table *const table = &subquery->source->table;
    const struct tv_quoted start = tv_quote_text(subquery->syntax->at);
    const struct tv_expr *value = NULL;
    struct tv_terms results = {0};
    subquery->provided = true;
    TV_TRY(use_subquery(sql, subquery, out, &value));
    if (!table->is_one_row && !table->at_most_one_row)
        TV_TRY(tv_sql_node(sql, (struct tv_node){&tv_single_node, .spec = &start}, sizeof start, out));
    if (!table->is_one_row) TV_TRY(tv_sql_fill(sql, "first(a)", &value, &value));
    TV_TRY(tv_sql_define(sql, &results, subquery->column->text, value, &subquery->column));
    return table->is_one_row ? tv_sql_select(sql, results, out)
                             : tv_sql_group(sql, (struct tv_terms){0}, results, out);
}

tv_status tv_sql_list_scalars(struct tv_sql_block *block, const struct tv_expr *tree, struct tv_nodes *tables)
{
    for (size_t i = 0; i < tree->n_args; i++)
        TV_TRY(tv_sql_list_scalars(block, tree->args[i], tables));
    struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    if (!pending || pending->provided) return TV_OK;
    const struct tv_node *table = NULL;
    TV_TRY(make_scalar(block->sql, pending, &table));
    TV_NEED(TV_PUSH(block->sql->arena, *tables, table), block->sql->err);
    return TV_OK;
}

static tv_status join_members(struct tv_sql *sql, enum tv_join_kind kind, const struct tv_expr *value,
                              const struct tv_expr *member, const struct tv_node *members,
                              const struct tv_node **node)
{
    struct tv_node join = {0};
    TV_TRY(tv_sql_add_term(sql, &join.keys, value->text, value));
    TV_TRY(tv_sql_add_term(sql, &join.right_keys, value->text, member));
    return tv_sql_join(sql, kind, join, members, node);
}

/* Without a match, IN is false only if the subquery is empty, or neither it nor the value is null. */
static tv_status provide_membership(struct tv_sql *sql, struct tv_sql_pending *subquery,
                                    const struct tv_node **node)
{
    const struct tv_terms none = {0};
    const struct tv_expr *args[] = {subquery->inputs.at[0], NULL, NULL}, *value = NULL;
    const struct tv_node *members = NULL, *summary = NULL;
    struct tv_terms key = {0}, nulls = {0}, answer = {0};
    TV_TRY(use_subquery(sql, subquery, &members, &args[1]));
    TV_TRY(tv_sql_add_term(sql, &key, "member", args[1]));
    TV_TRY(tv_sql_group(sql, key, none, &members));
    TV_TRY(use_subquery(sql, subquery, &summary, &value));
    TV_TRY(tv_sql_fill(sql, "any(is_null(a))", &value, &value));
    TV_TRY(tv_sql_define(sql, &nulls, "has_null", value, &args[2]));
    TV_TRY(tv_sql_group(sql, none, nulls, &summary));
    TV_TRY(join_members(sql, TV_JOIN_LEFT, args[0], args[1], members, node));
    TV_TRY(tv_sql_join(sql, TV_JOIN_INNER, (struct tv_node){0}, summary, node));

    TV_TRY(tv_sql_fill(sql, "case_when(!is_null(b), true, is_null(c) || !c && !is_null(a), false)", args,
                       &value));
    TV_TRY(tv_sql_define(sql, &answer, subquery->column->text, value, &subquery->column));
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
    if (pending->syntax->kind == TV_SQL_IN_QUERY) return provide_membership(block->sql, pending, node);
    const struct tv_node *scalar = NULL;
    TV_TRY(make_scalar(block->sql, pending, &scalar));
    return tv_sql_join(block->sql, TV_JOIN_INNER, (struct tv_node){0}, scalar, node);
}

tv_status tv_sql_provide_terms(struct tv_sql_block *block, struct tv_terms terms, const struct tv_node **node)
{
    for (size_t i = 0; i < terms.count; i++)
        TV_TRY(tv_sql_provide(block, terms.at[i].expr, node));
    return TV_OK;
}

bool tv_sql_reads_pending(const struct tv_sql_block *block, const struct tv_expr *tree,
                          enum tv_sql_expr_kind kind)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (tv_sql_reads_pending(block, tree->args[i], kind)) return true;
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    return pending && pending->syntax->kind == kind;
}

/* Where only true counts, IN is a semi join. */
static tv_status restrict_by_subquery(struct tv_sql_block *block, const struct tv_expr *condition,
                                      const struct tv_node **node)
{
    const struct tv_sql_pending *const in = tv_sql_pending_of(block, condition);
    if (!in || in->syntax->kind != TV_SQL_IN_QUERY) {
        TV_TRY(tv_sql_provide(block, condition, node));
        return tv_sql_filter(block->sql, (struct tv_exprs){1, &condition}, node);
    }
    const struct tv_node *members = NULL;
    const struct tv_expr *member = NULL;
    TV_TRY(tv_sql_provide(block, in->inputs.at[0], node));
    TV_TRY(use_subquery(block->sql, in, &members, &member));
    return join_members(block->sql, TV_JOIN_SEMI, in->inputs.at[0], member, members, node);
}

tv_status tv_sql_restrict(struct tv_sql_block *block, struct tv_exprs conditions, const struct tv_node **node)
{
    for (size_t first = 0, end = 0; first < conditions.count; first = ++end) {
        while (end < conditions.count && tv_expr_reads_only(conditions.at[end], (*node)->schema))
            end++;
        TV_TRY(tv_sql_filter(block->sql, (struct tv_exprs){end - first, conditions.at + first}, node));
        if (end < conditions.count) TV_TRY(restrict_by_subquery(block, conditions.at[end], node));
    }
    return TV_OK;
}
