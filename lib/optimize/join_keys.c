/* Takes apart the condition of a query's join. An equality of the two sides becomes a pair of keys, and a
 * part that reads one side is tested on that side, unless the join keeps its rows either way. */
#include "optimize/join_keys.h"
#include "base/list.h"

static bool has_part(const struct tv_expr *condition, const struct tv_expr *part)
{
    if (tv_expr_is_call(condition, "&&"))
        return has_part(condition->args[0], part) || has_part(condition->args[1], part);
    if (tv_expr_is_call(condition, "||"))
        return has_part(condition->args[0], part) && has_part(condition->args[1], part);
    return tv_expr_equal(condition, part);
}

static bool add_common_equalities(struct tv_arena *arena, const struct tv_expr *whole,
                                  const struct tv_expr *part, struct tv_exprs *parts)
{
    if (tv_expr_is_call(part, "&&") && !add_common_equalities(arena, whole, part->args[1], parts))
        return false;
    if (tv_expr_is_call(part, "&&") || tv_expr_is_call(part, "||"))
        return add_common_equalities(arena, whole, part->args[0], parts);
    return !tv_expr_is_call(part, "==") || !part->args[0]->column || !part->args[1]->column ||
           !has_part(whole, part) || TV_PUSH(arena, *parts, part);
}

bool tv_join_condition_split(struct tv_arena *arena, const struct tv_expr *condition, struct tv_exprs *parts)
{
    if (!condition) return true;
    if (tv_expr_is_call(condition, "&&"))
        return tv_join_condition_split(arena, condition->args[0], parts) &&
               tv_join_condition_split(arena, condition->args[1], parts);
    return (!tv_expr_is_call(condition, "||") || add_common_equalities(arena, condition, condition, parts)) &&
           TV_PUSH(arena, *parts, condition);
}

static bool is_of_side(const struct tv_expr *expr, const struct tv_node *side)
{
    return tv_expr_reads_any(expr, side->schema) && tv_expr_reads_only(expr, side->schema);
}

tv_status tv_join_take_key(struct tv_optimizer *optimizer, struct tv_node *join, const struct tv_expr *part,
                           bool *out)
{
    *out = false;
    for (size_t first = 0; first < 2 && !*out && tv_expr_is_call(part, "=="); first++) {
        const struct tv_expr *const values[] = {part->args[first], part->args[1 - first]};
        *out = is_of_side(values[0], join->inputs[0]) && is_of_side(values[1], join->inputs[1]);
        for (size_t side = 0; *out && side < 2; side++)
            TV_TRY(tv_terms_add_key(optimizer->plan, &join->lists[side], values[side]->text, values[side],
                                    optimizer->err));
    }
    return TV_OK;
}

bool tv_join_part_may_be_range(const struct tv_expr *part)
{
    static const char *const names[] = {"<", "<=", ">", ">=", "between", "!"};
    bool is_one = false;
    for (size_t i = 0; i < TV_COUNT(names); i++)
        is_one |= tv_expr_is_call(part, names[i]);
    return is_one;
}

tv_status tv_find_join_keys(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_join_spec *const spec = (*node)->spec;
    if ((*node)->class != &tv_join_node || !(*node)->condition || (*node)->keys.count > 0 ||
        spec->suffixes[0])
        return TV_OK;
    const bool keeps_rows[] = {spec->kind == TV_JOIN_LEFT || spec->kind == TV_JOIN_FULL ||
                                   spec->kind == TV_JOIN_ANTI,
                               spec->kind == TV_JOIN_RIGHT || spec->kind == TV_JOIN_FULL};
    const struct tv_node *inputs[] = {(*node)->inputs[0], (*node)->inputs[1]};
    struct tv_node join = **node;
    struct tv_exprs parts = {0}, filters[2] = {{0}, {0}}, rest = {0};
    join.inputs = inputs;
    struct tv_exprs written = {0};
    TV_NEED(tv_join_condition_split(optimizer->arena, join.condition, &parts) &&
                tv_expr_split(optimizer->arena, join.condition, &written),
            optimizer->err);
    size_t n_written = 0;
    for (size_t i = 0; i < parts.count; i++) {
        bool is_key = false;
        TV_TRY(tv_join_take_key(optimizer, &join, parts.at[i], &is_key));
        /* What an OR implies is of use only as a key. */
        if (parts.at[i] != written.at[n_written]) continue;
        n_written++;
        struct tv_exprs *list = &rest;
        for (size_t side = 0; side < 2; side++)
            if (!keeps_rows[side] && tv_expr_reads_only(parts.at[i], inputs[side]->schema))
                list = &filters[side];
        if (!is_key) TV_NEED(TV_PUSH(optimizer->arena, *list, parts.at[i]), optimizer->err);
    }
    if (rest.count == written.count && join.keys.count == 0) return TV_OK;
    for (size_t side = 0; side < 2; side++)
        TV_TRY(tv_rule_filter(optimizer, filters[side], join.stage, &inputs[side]));
    TV_TRY(tv_expr_all_of(optimizer->arena, rest, &join.condition, optimizer->err));
    TV_TRY(tv_rule_fired(optimizer, *node, "its condition gives keys and filters"));
    return tv_node_new(optimizer->arena, join, 0, node, optimizer->err);
}
