/* Where sorted rows are numbered, and a filter keeps only low numbers, the sort need keep only so many rows
 * of each group. This is how SQL asks for them. */
#include "optimize/rule.h"

/* A number that the column cannot exceed where the condition holds, or TV_ALL_ROWS. */
static tv_status find_upper_bound(struct tv_optimizer *optimizer, const struct tv_expr *condition,
                                  const struct tv_field *column, uint64_t *out)
{
    struct tv_field number = {column->name, .type.id = TV_INT, .id = column->id};
    struct tv_exprs parts = {0};
    TV_NEED(tv_expr_split(optimizer->arena, condition, &parts), optimizer->err);
    *out = TV_ALL_ROWS;
    for (size_t i = 0; i < parts.count; i++) {
        const struct tv_bound *bound = NULL;
        struct tv_zone_test tests[2];
        const tv_status status =
            tv_bind_predicate(optimizer->plan->context, optimizer->arena, parts.at[i],
                              &(struct tv_schema){1, &number, 1}, &bound, optimizer->err);
        if (status == TV_ERR_MEMORY) return status;
        for (size_t t = status == TV_OK ? tv_bound_zone_tests(bound, tests, TV_COUNT(tests)) : 0; t-- > 0;) {
            const enum tv_comparison comparison = tests[t].comparison;
            if ((comparison == TV_LT || comparison == TV_LE || comparison == TV_EQ) &&
                tests[t].constant.i64 > 0)
                *out = TV_MIN(*out, (uint64_t)tests[t].constant.i64);
        }
    }
    return TV_OK;
}

tv_status tv_top_by_number(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *const window = tv_below_filters(*node);
    if (window == *node || window->class != &tv_window_node || !window->is_bound ||
        window->results.count != 1)
        return TV_OK;
    const struct tv_node *const sort = window->inputs[0];
    const struct tv_term *const number = window->results.at;
    if (!tv_node_traits(sort).sorts || ((const struct tv_sort_spec *)sort->spec)->top != TV_ALL_ROWS ||
        !tv_expr_is_call(number->expr, "row_number") || number->expr->n_args > 0)
        return TV_OK;
    struct tv_sort_spec spec = {0};
    TV_TRY(find_upper_bound(optimizer, (*node)->condition, number->column, &spec.top));
    if (spec.top == TV_ALL_ROWS) return TV_OK;
    if (!tv_terms_are_row_local(window->keys))
        return tv_rule_blocked(optimizer, *node, "a key of its groups depends on other rows");

    struct tv_node changed = *sort;
    const struct tv_node *top = NULL;
    changed.spec = &spec;
    changed.keys = window->keys;
    TV_TRY(tv_node_new(optimizer->arena, changed, sizeof spec, &top, optimizer->err));
    TV_TRY(tv_rule_fired(optimizer, *node, "the sort keeps only the rows with such numbers"));
    return tv_node_replace(optimizer->arena, node, sort, top, optimizer->err);
}
