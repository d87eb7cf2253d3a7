/* GROUP BY and DISTINCT: after them, an expression can read only the keys and the aggregates. */
#include "expr/function.h"
#include "sql/binder.h"

/* As tv_expr_equal, but a subquery that is written out twice is the same. */
static bool is_same(const struct tv_sql_block *block, const struct tv_expr *a, const struct tv_expr *b)
{
    if (a == b || a->kind != b->kind) return a == b;
    if (a->kind == TV_EXPR_CALL) {
        bool agrees = a->function == b->function && a->n_args == b->n_args;
        for (size_t i = 0; agrees && i < a->n_args; i++)
            agrees = is_same(block, a->args[i], b->args[i]);
        return agrees;
    }
    if (tv_expr_equal(a, b)) return true;
    const struct tv_sql_pending *const x = tv_sql_pending_of(block, a);
    const struct tv_sql_pending *const y = x && x->syntax->query ? tv_sql_pending_of(block, b) : NULL;
    bool agrees = y && y->syntax->kind == x->syntax->kind && x->inputs.count == y->inputs.count &&
                  (x->syntax->kind != TV_SQL_ANY || strcmp(x->syntax->name, y->syntax->name) == 0) &&
                  tv_sql_same_words(x->syntax->query, y->syntax->query);
    for (size_t i = 0; agrees && i < x->inputs.count; i++)
        agrees = is_same(block, x->inputs.at[i], y->inputs.at[i]);
    return agrees;
}

static const struct tv_term *find_term(const struct tv_sql_grouping *grouping, struct tv_terms terms,
                                       const struct tv_expr *tree)
{
    for (size_t i = 0; i < terms.count; i++)
        if (is_same(grouping->block, terms.at[i].expr, tree)) return &terms.at[i];
    return NULL;
}

static tv_status add_named(struct tv_sql_block *block, struct tv_terms *terms, const struct tv_expr *tree,
                           const char *name)
{
    struct tv_sql *const sql = block->sql;
    if (tree->kind == TV_EXPR_COLUMN) name = tree->text;
    if (!name) name = tv_arena_printf(sql->arena, "%s", tv_expr_brief(tree).text);
    return tv_sql_add_key(block, terms, name, tree);
}

tv_status tv_sql_add_group_key(struct tv_sql_grouping *grouping, const struct tv_expr *key, const char *name)
{
    const struct tv_sql *const sql = grouping->block->sql;
    const struct tv_term *const known = find_term(grouping, grouping->keys, key);
    const size_t place = known ? (size_t)(known - grouping->keys.at) : grouping->keys.count;
    if (grouping->sets.count > 0)
        TV_NEED(TV_PUSH(sql->arena, grouping->sets.at[grouping->sets.count - 1], place), sql->err);
    return known ? TV_OK : add_named(grouping->block, &grouping->keys, key, name);
}

static tv_status fail_loose_column(const struct tv_sql_grouping *grouping, const struct tv_expr *leaf)
{
    const struct tv_sql_block *const block = grouping->block;
    const char *name = leaf->text, *at = grouping->at;
    for (size_t i = 0; i < block->mentions.count; i++)
        if (block->mentions.at[i].leaf == leaf) at = block->mentions.at[i].at;
    if (grouping->by_distinct) {
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "\"%s\" is not among the columns of SELECT DISTINCT", name);
        tv_hint(block->sql->err, "ORDER BY can use only those");
    } else {
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "column \"%s\" is neither in GROUP BY nor in an aggregate",
                name);
        tv_hint(block->sql->err, "add it to GROUP BY, or write any_value(%s)", name);
    }
    return tv_sql_point(block->sql, at);
}

static tv_status add_level(struct tv_sql_grouping *grouping, struct tv_sql_pending *call)
{
    const struct tv_sql *const sql = grouping->block->sql;
    struct tv_sql_level level = {
        .column = tv_expr_column(sql->arena, tv_plan_column(sql->plan, *call->column->column))};
    for (size_t i = 0; i < call->inputs.count; i++) {
        const struct tv_term *const key = find_term(grouping, grouping->keys, call->inputs.at[i]);
        if (!key) {
            tv_fail(sql->err, TV_ERR_SYNTAX, "an argument of %s is not a key of GROUP BY",
                    call->syntax->name);
            return tv_sql_point(sql, call->syntax->args.at[i]->at);
        }
        TV_NEED(TV_PUSH(sql->arena, level.keys, (size_t)(key - grouping->keys.at)), sql->err);
    }
    TV_NEED((call->regrouped = level.column) && TV_PUSH(sql->arena, grouping->levels, level), sql->err);
    return TV_OK;
}

/* The original may yet be needed, inside an aggregate. */
static tv_status regroup_pending(struct tv_sql_grouping *grouping, struct tv_sql_pending *pending)
{
    struct tv_sql *const sql = grouping->block->sql;
    struct tv_sql_pending copy = *pending;
    copy.inputs = (struct tv_exprs){0};
    copy.provided = false;
    for (size_t i = 0; i < pending->inputs.count; i++) {
        const struct tv_expr *input = pending->inputs.at[i];
        TV_TRY(tv_sql_regroup(grouping, NULL, &input));
        TV_NEED(TV_PUSH(sql->arena, copy.inputs, input), sql->err);
    }
    return tv_sql_postpone(grouping->block, copy, pending->column->text, &pending->regrouped);
}

struct regrouping {
    struct tv_sql_grouping *grouping;
    const struct tv_expr *root;
    const char *root_name;
};

static tv_status replace(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                         struct tv_error *err)
{
    const struct regrouping *const regrouping = state;
    struct tv_sql_grouping *const grouping = regrouping->grouping;
    /* A literal stays one, as a function may ask for a constant. */
    if (node->kind != TV_EXPR_COLUMN && node->kind != TV_EXPR_CALL) return TV_OK;
    const struct tv_term *term = find_term(grouping, grouping->keys, node);
    if (node->kind == TV_EXPR_CALL && node->function->kind == TV_AGGREGATE) {
        if (!find_term(grouping, grouping->results, node))
            TV_TRY(add_named(grouping->block, &grouping->results, node,
                             node == regrouping->root ? regrouping->root_name : NULL));
        term = find_term(grouping, grouping->results, node);
    }
    if (term) {
        TV_NEED(*replacement = tv_expr_column(grouping->block->sql->arena, term->column), err);
        return TV_OK;
    }
    if (node->kind == TV_EXPR_CALL || tv_sql_is_param(grouping->block, node)) return TV_OK;
    struct tv_sql_pending *const pending = tv_sql_pending_of(grouping->block, node);
    if (!pending || grouping->by_distinct) return fail_loose_column(grouping, node);
    if (!pending->regrouped)
        TV_TRY((tv_sql_is_grouping(pending->syntax) ? add_level : regroup_pending)(grouping, pending));
    *replacement = pending->regrouped;
    return TV_OK;
}

tv_status tv_sql_regroup(struct tv_sql_grouping *grouping, const char *name, const struct tv_expr **tree)
{
    const struct tv_sql *const sql = grouping->block->sql;
    return tv_expr_rewrite(sql->arena, *tree, replace, &(struct regrouping){grouping, *tree, name}, tree,
                           sql->err);
}

tv_status tv_sql_apply_grouping(struct tv_sql_grouping *grouping, const struct tv_node **node)
{
    struct tv_sql_block *const block = grouping->block;
    TV_TRY(tv_sql_provide_terms(block, grouping->keys, node));
    TV_TRY(tv_sql_provide_terms(block, grouping->results, node));
    return tv_sql_apply_sets(grouping, node);
}
