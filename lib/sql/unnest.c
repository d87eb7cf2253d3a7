/* From each kind of dependent join to plain ones. A plan may gain columns on the way. */
#include "sql/unnest.h"

static const struct tv_terms none = {0};

static tv_status unnest(struct tv_sql *sql, const struct tv_node **node);

/* A right side that reads no parameter, and the conditions that tie its rows to the left ones. */
struct side {
    const struct tv_node *node;
    struct tv_exprs ties;
};

static tv_status add_ties(struct tv_sql *sql, struct tv_exprs *ties, struct tv_exprs more)
{
    for (size_t i = 0; i < more.count; i++)
        TV_NEED(TV_PUSH(sql->arena, *ties, more.at[i]), sql->err);
    return TV_OK;
}

/* Leaves out->node NULL if that cannot be done. */
static tv_status pull_side(struct tv_sql *sql, struct tv_terms params, const struct tv_node *right,
                           struct side *out)
{
    *out = (struct side){0};
    TV_TRY(tv_sql_pull_up(sql, right, params, &out->node, &out->ties));
    for (size_t i = 0; out->node && i < out->ties.count; i++)
        TV_TRY(tv_sql_substitute(sql, params, out->ties.at[i], &out->ties.at[i]));
    return TV_OK;
}

static tv_status lift_side(struct tv_sql *sql, struct tv_terms params, const struct tv_node *right,
                           const struct tv_node **left, struct side *out)
{
    struct tv_terms read = {0};
    for (size_t i = 0; i < params.count; i++)
        if (tv_sql_plan_depends(right, (struct tv_terms){1, &params.at[i]}))
            TV_NEED(TV_PUSH(sql->arena, read, params.at[i]), sql->err);
    struct tv_sql_domain domain;
    struct tv_sql_lifted outer = {.node = *left}, inner;
    const struct tv_expr *tie = NULL;
    TV_TRY(tv_sql_make_domain(sql, read, &outer, &domain));
    TV_TRY(tv_sql_lift(&domain, right, &inner));
    TV_TRY(tv_sql_fill(sql, "a == b", (const struct tv_expr *[]){outer.number, inner.number}, &tie));
    *left = outer.node;
    *out = (struct side){.node = inner.node};
    return add_ties(sql, &out->ties, (struct tv_exprs){1, &tie});
}

static tv_status find_side(struct tv_sql *sql, struct tv_terms params, const struct tv_node *right,
                           const struct tv_node **left, struct side *out)
{
    TV_TRY(pull_side(sql, params, right, out));
    if (!out->node) TV_TRY(lift_side(sql, params, right, left, out));
    return unnest(sql, &out->node);
}

static tv_status join_side(struct tv_sql *sql, enum tv_join_kind kind, struct side side,
                           const struct tv_node **left)
{
    struct tv_node join = {0};
    TV_TRY(tv_expr_all_of(sql->arena, side.ties, &join.condition, sql->err));
    if (!join.condition && (kind == TV_JOIN_SEMI || kind == TV_JOIN_ANTI))
        TV_TRY(tv_sql_slice(sql, (struct tv_slice_spec){.n_kept = 1}, none, &side.node));
    return tv_sql_join(sql, kind, join, side.node, left);
}

/* Inner joins */

static bool is_single(const struct tv_node *node)
{
    const enum tv_sql_shape shape = tv_sql_shape_of(node);
    if (shape == TV_SHAPE_FILTER || shape == TV_SHAPE_PROJECTION) return is_single(node->inputs[0]);
    return shape == TV_SHAPE_TOTAL || shape == TV_SHAPE_ONE_ROW;
}

/* Where only equalities tie its rows, a total becomes a group for each value of those. Sets *is_done if so.
 */
static tv_status join_total(struct tv_sql *sql, struct tv_terms params, const struct tv_node *total,
                            const struct tv_node **left, bool *is_done)
{
    struct side rows = {0};
    struct tv_sql_ties ties;
    if (!tv_sql_step_depends(total, params) && tv_sql_takes_any_rows(total))
        TV_TRY(pull_side(sql, params, total->inputs[0], &rows));
    if (!rows.node) return TV_OK;
    TV_TRY(tv_sql_sort_ties(sql, rows.ties, rows.node->schema, &ties));
    if (ties.of_both.count > 0) return TV_OK;
    struct tv_terms keys = {0};
    const struct tv_expr *condition = NULL;
    *is_done = true;
    TV_TRY(unnest(sql, &rows.node));
    TV_TRY(tv_sql_filter(sql, ties.of_inner, &rows.node));
    TV_TRY(tv_sql_group_ties(sql, &ties, &keys, &rows.ties));
    TV_TRY(tv_expr_all_of(sql->arena, rows.ties, &condition, sql->err));
    return tv_sql_join_groups(sql, keys, total->results, rows.node, condition, left);
}

static tv_status join_inner(struct tv_sql *sql, struct tv_terms params, const struct tv_node *right,
                            const struct tv_node **left)
{
    const enum tv_sql_shape shape = tv_sql_shape_of(right);
    if (shape == TV_SHAPE_ONE_ROW) return TV_OK;
    const bool depends = tv_sql_plan_depends(right, params);
    /* These steps can as well come after the join, where the parameters are at hand. */
    if (depends && (shape == TV_SHAPE_PROJECTION || shape == TV_SHAPE_ITEMS ||
                    (shape == TV_SHAPE_FILTER && is_single(right)))) {
        const struct tv_schema *const passed = (*left)->schema;
        struct tv_node step = *right;
        TV_TRY(join_inner(sql, params, right->inputs[0], left));
        TV_TRY(tv_sql_substitute_step(sql, params, &step));
        return tv_sql_rebase(sql, step, *left, passed, left);
    }
    bool is_done = false;
    if (depends && shape == TV_SHAPE_TOTAL) TV_TRY(join_total(sql, params, right, left, &is_done));
    if (is_done) return TV_OK;
    struct side side;
    TV_TRY(find_side(sql, params, right, left, &side));
    return join_side(sql, TV_JOIN_INNER, side, left);
}

/* Marks */

/* A left join with the different keys of the side. *found is null where it has no match. */
static tv_status mark_by_keys(struct tv_sql *sql, const struct tv_node *rows, struct tv_sql_ties ties,
                              const struct tv_node **left, const struct tv_expr **found)
{
    struct side side = {.node = rows};
    struct tv_terms keys = {0}, marks = {0};
    ties.of_outer = (struct tv_exprs){0};
    TV_TRY(tv_sql_group_ties(sql, &ties, &keys, &side.ties));
    TV_TRY(keys.count > 0 ? tv_sql_group(sql, keys, none, &side.node)
                          : tv_sql_slice(sql, (struct tv_slice_spec){.n_kept = 1}, none, &side.node));
    TV_TRY(tv_sql_define(sql, &marks, "found", tv_expr_leaf(sql->arena, TV_EXPR_BOOL, "true"), found));
    TV_TRY(tv_sql_mutate(sql, marks, none, &side.node));
    return join_side(sql, TV_JOIN_LEFT, side, left);
}

/* A semi join finds which of the left values have a match, and stops at the first. */
static tv_status mark_by_domain(struct tv_sql *sql, struct side side, const struct tv_node **left,
                                const struct tv_expr **found)
{
    struct tv_node test = {0};
    struct tv_terms columns = {0}, params = {0};
    TV_TRY(tv_expr_all_of(sql->arena, side.ties, &test.condition, sql->err));
    TV_TRY(tv_sql_pair_columns(sql, (*left)->schema, (*left)->schema, &columns));
    for (size_t i = 0; i < columns.count; i++)
        if (tv_expr_reads(test.condition, columns.at[i].column->id))
            TV_NEED(TV_PUSH(sql->arena, params, columns.at[i]), sql->err);
    struct tv_sql_domain domain;
    struct tv_sql_lifted outer = {.node = *left}, matched;
    TV_TRY(tv_sql_make_domain(sql, params, &outer, &domain));
    TV_TRY(tv_sql_use_domain(&domain, &matched));
    TV_TRY(tv_sql_substitute_step(sql, matched.values, &test));
    TV_TRY(tv_sql_join(sql, TV_JOIN_SEMI, test, side.node, &matched.node));
    TV_TRY(tv_sql_fill(sql, "a == b", (const struct tv_expr *[]){outer.number, matched.number},
                       &test.condition));
    *left = outer.node;
    *found = matched.number;
    return tv_sql_join(sql, TV_JOIN_LEFT, test, matched.node, left);
}

/* Gives a tree over the left rows that says whether the side has a match, and is never null. */
static tv_status mark(struct tv_sql *sql, struct side side, const struct tv_node **left,
                      const struct tv_expr **out)
{
    struct tv_sql_ties ties;
    const struct tv_expr *args[] = {NULL, NULL};
    TV_TRY(tv_sql_sort_ties(sql, side.ties, side.node->schema, &ties));
    TV_TRY(tv_expr_all_of(sql->arena, ties.of_outer, &args[1], sql->err));
    if (ties.of_both.count > 0) {
        TV_TRY(mark_by_domain(sql, side, left, &args[0]));
    } else {
        TV_TRY(tv_sql_filter(sql, ties.of_inner, &side.node));
        TV_TRY(mark_by_keys(sql, side.node, ties, left, &args[0]));
    }
    return tv_sql_fill(sql, args[1] ? "!is_null(a) && coalesce(b, false)" : "!is_null(a)", args, out);
}

/* Marks by one more use of a side, with more ties. */
static tv_status mark_again(struct tv_sql *sql, struct tv_sql_source *source, struct tv_exprs ties,
                            struct tv_exprs more, const struct tv_node **left, const struct tv_expr **out)
{
    struct side side = {0};
    struct tv_terms copies;
    TV_TRY(tv_sql_use(sql, source, &side.node));
    TV_TRY(tv_sql_pair_columns(sql, source->table.node->schema, side.node->schema, &copies));
    TV_TRY(add_ties(sql, &side.ties, ties));
    TV_TRY(add_ties(sql, &side.ties, more));
    for (size_t i = 0; i < side.ties.count; i++)
        TV_TRY(tv_sql_substitute(sql, copies, side.ties.at[i], &side.ties.at[i]));
    return mark(sql, side, left, out);
}

/* The ties of a pair that has a null on this side of some equality, and fails none. */
static tv_status list_open_ties(struct tv_sql *sql, struct tv_exprs equalities, size_t side,
                                struct tv_exprs *out)
{
    struct tv_exprs nulls = {0};
    const struct tv_expr *test = NULL;
    for (size_t i = 0; i < equalities.count; i++) {
        TV_TRY(tv_sql_fill(sql, "is_null(a)", &equalities.at[i]->args[side], &test));
        TV_NEED(TV_PUSH(sql->arena, nulls, test), sql->err);
        TV_TRY(tv_sql_fill(sql, "coalesce(a, true)", &equalities.at[i], &test));
        if (equalities.count > 1) TV_NEED(TV_PUSH(sql->arena, *out, test), sql->err);
    }
    TV_TRY(tv_expr_chain(sql->arena, "||", nulls.at, nulls.count, &test, sql->err));
    return add_ties(sql, out, (struct tv_exprs){1, &test});
}

/* IN is true if a row is equal, and else null if one might be. The nulls of each side are sought apart, so
 * that a side without any costs no pairs. */
static tv_status mark_membership(struct tv_sql *sql, struct side side, struct tv_exprs equalities,
                                 const struct tv_node **left, const struct tv_expr **out)
{
    struct tv_sql_source *source = NULL;
    const struct tv_expr *marks[3];
    TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = side.node}, &source));
    TV_TRY(mark_again(sql, source, side.ties, equalities, left, &marks[0]));
    for (size_t i = 0; i < 2; i++) {
        struct tv_exprs open = {0};
        TV_TRY(list_open_ties(sql, equalities, i, &open));
        TV_TRY(mark_again(sql, source, side.ties, open, left, &marks[1 + i]));
    }
    return tv_sql_fill(sql, "case_when(a, true, !b && !c, false)", marks, out);
}

/* For EXISTS, the steps that cannot change whether there are rows. */
static bool keeps_some_row(const struct tv_node *node)
{
    const enum tv_sql_shape shape = tv_sql_shape_of(node);
    if (shape == TV_SHAPE_LIMIT) return ((const struct tv_slice_spec *)node->spec)->n_kept > 0;
    return shape == TV_SHAPE_PROJECTION || shape == TV_SHAPE_SORT || shape == TV_SHAPE_WINDOW ||
           shape == TV_SHAPE_GROUP;
}

static tv_status unnest_join(struct tv_sql *sql, const struct tv_node *join, const struct tv_node **left)
{
    const struct tv_sql_dependence *const how = join->spec;
    const struct tv_node *right = join->inputs[1];
    if (how->kind == TV_JOIN_INNER) return join_inner(sql, join->keys, right, left);
    while (how->kind != TV_JOIN_LEFT && !join->condition && keeps_some_row(right))
        right = right->inputs[0];
    struct side side;
    struct tv_exprs tests = {0};
    TV_TRY(find_side(sql, join->keys, right, left, &side));
    TV_NEED(tv_expr_split(sql->arena, join->condition, &tests), sql->err);
    if (!how->mark) {
        TV_TRY(add_ties(sql, &side.ties, tests));
        return join_side(sql, how->kind, side, left);
    }
    const struct tv_expr *answer = NULL, *column = how->mark;
    struct tv_terms results = {0};
    TV_TRY(tests.count > 0 ? mark_membership(sql, side, tests, left, &answer)
                           : mark(sql, side, left, &answer));
    TV_TRY(tv_sql_define(sql, &results, column->text, answer, &column));
    return tv_sql_mutate(sql, results, none, left);
}

static tv_status unnest(struct tv_sql *sql, const struct tv_node **node)
{
    const struct tv_node *const old = *node;
    if (old->class == &tv_sql_dependent_node) {
        *node = old->inputs[0];
        TV_TRY(unnest(sql, node));
        return unnest_join(sql, old, node);
    }
    for (size_t i = 0; i < old->n_inputs; i++) {
        const struct tv_node *input = old->inputs[i];
        TV_TRY(unnest(sql, &input));
        TV_TRY(tv_node_set_input(sql->arena, node, i, input, sql->err));
    }
    return TV_OK;
}

tv_status tv_sql_unnest_exactly(struct tv_sql *sql, const struct tv_node **node)
{
    const struct tv_node *const old = *node;
    struct tv_terms columns = {0};
    TV_TRY(unnest(sql, node));
    if ((*node)->schema == old->schema) return TV_OK;
    TV_TRY(tv_sql_add_columns(sql, &columns, old));
    return tv_sql_select(sql, columns, node);
}
