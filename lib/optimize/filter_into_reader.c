/* Where a filter's way down ends. A run hands a filter on a reader to that reader, and a printed plan spells
 * it as --where, so this rule changes no node: it says that a filter has arrived, or what stands in its way.
 */
#include "optimize/rule.h"

struct reading {
    const char *column;
    bool has_others;
    bool has_text;
};

static void note_leaf(void *state, const struct tv_expr *node)
{
    struct reading *const reading = state;
    reading->has_text |= node->kind == TV_EXPR_TEXT;
    if (node->kind != TV_EXPR_COLUMN) return;
    reading->has_others |= reading->column && strcmp(reading->column, node->text) != 0;
    reading->column = node->text;
}

/* Types are not known yet, but a column that is held against text is the likeliest to come with a dictionary.
 */
static void list_tests_of_text(struct tv_bytes *out, const struct tv_expr *condition)
{
    if (tv_expr_is_call(condition, "&&")) {
        list_tests_of_text(out, condition->args[0]);
        list_tests_of_text(out, condition->args[1]);
        return;
    }
    struct reading reading = {0};
    tv_expr_walk(condition, note_leaf, &reading);
    if (reading.column && reading.has_text && !reading.has_others)
        tv_bytes_printf(out, "%s%s", out->size > 0 ? ", " : "", reading.column);
}

static tv_status log_arrival(const struct tv_attempt *attempt, const struct tv_node *filter)
{
    TV_AUTO_BYTES struct tv_bytes columns = {0};
    list_tests_of_text(&columns, tv_plain_condition(filter));
    if (columns.size > 0) tv_bytes_add_char(&columns, '\0');
    TV_NEED(!columns.failed, attempt->err);
    if (columns.size == 0) return tv_rule_fired(attempt, filter, "handed to the reader");
    const char *const text = tv_arena_printf(
        attempt->arena, "handed to the reader, and tested once for each entry of any dictionary of %s",
        columns.data);
    TV_NEED(text, attempt->err);
    return tv_rule_fired(attempt, filter, text);
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if (!attempt->settled || (*node)->class != &tv_filter_node) return TV_OK;
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target) return tv_rule_blocked(attempt, *node, "it is more than a condition on one row");
    if (target->class == &tv_read_node) return log_arrival(attempt, *node);
    if (target->n_inputs == 0 || tv_node_is_projection(target) || target->class == &tv_sort_node ||
        target->class == &tv_join_node)
        return TV_OK; /* another rule has given its reason */
    const char *const reason =
        tv_arena_printf(attempt->arena, "the %s before it would see other rows", target->class->name);
    TV_NEED(reason, attempt->err);
    return tv_rule_blocked(attempt, *node, reason);
}

const struct tv_rule tv_rule_filter_into_reader = {"filter-into-reader", apply};
