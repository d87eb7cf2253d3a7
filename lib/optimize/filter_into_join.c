/* A filter on the columns of one side goes into that side, if the join never fills them with nulls. */
#include "optimize/rule.h"

struct sides {
    const struct tv_join_spec *join;
    const struct tv_schema *names[2];
    struct tv_terms keys[2];
};

static bool is_bare_pair(const struct sides *sides, size_t pair)
{
    return sides->keys[0].at[pair].expr->kind == TV_EXPR_COLUMN &&
           sides->keys[1].at[pair].expr->kind == TV_EXPR_COLUMN;
}

/* A left column takes in only the first right key that it is paired with. */
static bool is_merged_right_key(const struct sides *sides, const char *name)
{
    const struct tv_term *const left = sides->keys[0].at;
    for (size_t k = 0; !sides->join->keep_keys && k < sides->keys[1].count; k++) {
        bool is_merged = is_bare_pair(sides, k) && strcmp(sides->keys[1].at[k].expr->text, name) == 0;
        for (size_t earlier = 0; is_merged && earlier < k; earlier++)
            is_merged = !is_bare_pair(sides, earlier) || !tv_expr_equal(left[earlier].expr, left[k].expr);
        if (is_merged) return true;
    }
    return false;
}

static void trace_side(const struct sides *sides, size_t side, struct tv_passage *passage)
{
    size_t column = side == 0 ? 0 : sides->names[0]->n_fields;
    for (size_t c = 0; c < sides->names[side]->n_fields; c++) {
        const char *const name = sides->names[side]->fields[c].name;
        if (side == 0 || !is_merged_right_key(sides, name)) passage->sources[column++] = name;
    }
}

static bool side_is_safe(const struct sides *sides, size_t side)
{
    for (size_t k = 0; k < sides->keys[side].count; k++)
        if (!tv_expr_is_row_local(sides->keys[side].at[k].expr)) return false;
    const enum tv_join_kind kind = sides->join->kind;
    if (side == 0) return kind != TV_JOIN_RIGHT && kind != TV_JOIN_FULL;
    return kind == TV_JOIN_INNER || kind == TV_JOIN_RIGHT;
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    static const char *const moved[] = {"moved into the left side", "moved into the right side"};
    const struct tv_node *const target = tv_filter_target(*node);
    if (!target || target->class != &tv_join_node) return TV_OK;
    struct sides sides = {.join = target->spec};
    if (sides.join->unique_left || sides.join->unique_right)
        return tv_rule_blocked(attempt, *node, "the join checks that keys do not repeat");
    for (size_t side = 0; side < 2; side++) {
        TV_TRY(tv_rewrite_names(attempt->rewrite, target->inputs[side], &sides.names[side], attempt->err));
        if (!sides.names[side]) return tv_rule_blocked(attempt, *node, TV_NAMES_UNKNOWN);
    }
    TV_TRY(tv_join_terms(attempt->arena, sides.join, sides.names, sides.keys, attempt->err));

    struct tv_passage passages[2];
    struct tv_route routes[2];
    size_t n_routes = 0;
    for (size_t side = 0; side < (attempt->rewrite->for_plain_sh ? 1U : 2U); side++) {
        if (!side_is_safe(&sides, side)) continue;
        TV_TRY(tv_passage_init(attempt, target, &passages[side]));
        trace_side(&sides, side, &passages[side]);
        routes[n_routes++] = (struct tv_route){side, &passages[side], moved[side]};
    }
    return tv_filter_push(attempt, node, routes, n_routes,
                          "it reads both sides, or one whose rows decide what else the join gives");
}

const struct tv_rule tv_rule_filter_into_join = {"filter-into-join", apply};
