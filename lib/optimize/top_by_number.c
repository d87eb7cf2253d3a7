/* Where sorted rows are numbered, and a filter keeps only low numbers, the sort need keep only so many rows
 * of each group. This is how SQL asks for them. */
#include "optimize/rule.h"
#include "value/parse.h"

static bool is_column(const struct tv_expr *expr, const char *name)
{
    return expr->kind == TV_EXPR_COLUMN && strcmp(expr->text, name) == 0;
}

/* A number that the column cannot exceed where the condition holds, or TV_ALL_ROWS. */
static uint64_t upper_bound(const struct tv_expr *condition, const char *name)
{
    if (tv_expr_is_call(condition, "&&")) {
        const uint64_t first = upper_bound(condition->args[0], name),
                       second = upper_bound(condition->args[1], name);
        return TV_MIN(first, second);
    }
    const bool bounds = tv_expr_is_call(condition, "<") || tv_expr_is_call(condition, "<=") ||
                        tv_expr_is_call(condition, "==") || tv_expr_is_call(condition, "between");
    if (!bounds || !is_column(condition->args[0], name)) return TV_ALL_ROWS;
    const struct tv_expr *const limit = condition->args[condition->n_args - 1];
    const char *const text = limit->kind == TV_EXPR_NUMBER ? limit->text : limit->value;
    int64_t value = 0;
    return text && tv_parse_int(text, strlen(text), &value) && value > 0 ? (uint64_t)value : TV_ALL_ROWS;
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    const struct tv_node *const numberer = tv_filter_target(*node);
    if (!numberer || numberer->class != &tv_mutate_node || numberer->inputs[0]->class != &tv_sort_node)
        return TV_OK;
    const struct tv_node *const sorter = numberer->inputs[0];
    const struct tv_mutate_spec *const mutate = numberer->spec;
    const struct tv_item *const number = mutate->columns.at;
    struct tv_sort_spec sort = *(const struct tv_sort_spec *)sorter->spec;
    if (sort.top != TV_ALL_ROWS || mutate->columns.count != 1 || number->kind != TV_ITEM_EXPR ||
        !tv_expr_is_call(number->expr, "row_number") || number->expr->n_args > 0)
        return TV_OK;
    sort.top = upper_bound(tv_plain_condition(*node), number->name);
    sort.by = mutate->by;
    if (sort.top == TV_ALL_ROWS) return TV_OK;
    bool row_local;
    TV_TRY(tv_items_are_row_local(attempt->rewrite, sorter, sort.by, &row_local, attempt->err));
    if (!row_local) return tv_rule_blocked(attempt, *node, "a key of its groups depends on other rows");

    const struct tv_node *top = sorter->inputs[0];
    TV_TRY(tv_rule_step(attempt, &tv_sort_node, &sort, sizeof sort, sorter->stage, &top));
    TV_TRY(tv_rule_fired(attempt, *node, "the sort keeps only the rows with such numbers"));
    return tv_rule_graft(attempt, node, sorter, top);
}

const struct tv_rule tv_rule_top_by_number = {"top-by-number", apply};
