/* GROUP BY. Each entry stands for some sets of keys, and a list for every way to unite one set of each. */
#include "sql/parser.h"

static tv_status parse_entry(struct tv_sql_parser *p, struct tv_sql_lists *sets);

static tv_status add_set(struct tv_sql_parser *p, struct tv_sql_lists *sets, struct tv_sql_exprs set)
{
    if (sets->count == TV_SQL_MAX_GROUPING_SETS)
        return tv_fail(p->err, TV_ERR_CAPACITY, "one GROUP BY has more than %d sets of keys",
                       TV_SQL_MAX_GROUPING_SETS);
    TV_NEED(TV_PUSH(p->arena, *sets, set), p->err);
    return TV_OK;
}

static tv_status add_keys(struct tv_sql_parser *p, struct tv_sql_exprs *set, struct tv_sql_exprs keys)
{
    for (size_t i = 0; i < keys.count; i++)
        TV_NEED(TV_PUSH(p->arena, *set, keys.at[i]), p->err);
    return TV_OK;
}

/* Keys in parentheses come and go together. */
static tv_status add_unit(struct tv_sql_parser *p, struct tv_sql_exprs *set, const struct tv_sql_expr *unit)
{
    return add_keys(p, set, unit->kind == TV_SQL_ROW ? unit->args : (struct tv_sql_exprs){1, &unit});
}

static tv_status add_rollup(struct tv_sql_parser *p, struct tv_sql_lists *sets, struct tv_sql_exprs units)
{
    for (size_t n_kept = units.count + 1; n_kept-- > 0;) {
        struct tv_sql_exprs set = {0};
        for (size_t i = 0; i < n_kept; i++)
            TV_TRY(add_unit(p, &set, units.at[i]));
        TV_TRY(add_set(p, sets, set));
    }
    return TV_OK;
}

/* In the order of grouping() of all the units. The limit on sets comes long before that of the bits. */
static tv_status add_cube(struct tv_sql_parser *p, struct tv_sql_lists *sets, struct tv_sql_exprs units)
{
    const size_t n_bits = TV_MIN(units.count, 32);
    for (uint64_t left_out = 0; left_out >> n_bits == 0; left_out++) {
        struct tv_sql_exprs set = {0};
        for (size_t i = 0; i < n_bits; i++)
            if (!(left_out >> (n_bits - 1 - i) & 1)) TV_TRY(add_unit(p, &set, units.at[i]));
        TV_TRY(add_set(p, sets, set));
    }
    return TV_OK;
}

static tv_status parse_sets(struct tv_sql_parser *p, struct tv_sql_lists *sets)
{
    TV_TRY(tv_sql_descend(p));
    do
        TV_TRY(parse_entry(p, sets));
    while (tv_sql_takes(p, ","));
    p->depth--;
    return tv_sql_expect(p, ")");
}

/* Appends its sets. */
static tv_status parse_entry(struct tv_sql_parser *p, struct tv_sql_lists *sets)
{
    struct tv_sql_exprs keys = {0};
    if (tv_sql_takes(p, "GROUPING SETS (")) return parse_sets(p, sets);
    const bool is_cube = tv_sql_takes(p, "CUBE (");
    if (is_cube || tv_sql_takes(p, "ROLLUP (")) {
        TV_TRY(tv_sql_parse_exprs(p, &keys));
        TV_TRY(tv_sql_expect(p, ")"));
        return is_cube ? add_cube(p, sets, keys) : add_rollup(p, sets, keys);
    }
    if (!tv_sql_takes(p, "( )")) {
        const struct tv_sql_expr *unit = NULL;
        TV_TRY(tv_sql_parse_expr(p, &unit));
        TV_TRY(add_unit(p, &keys, unit));
    }
    return add_set(p, sets, keys);
}

static tv_status multiply(struct tv_sql_parser *p, struct tv_sql_lists *sets, struct tv_sql_lists by)
{
    struct tv_sql_lists product = {0};
    for (size_t i = 0; i < sets->count; i++) {
        for (size_t k = 0; k < by.count; k++) {
            /* The last use of a set takes its list over, so that a plain list takes linear time. */
            struct tv_sql_exprs set = k + 1 == by.count ? sets->at[i] : (struct tv_sql_exprs){0};
            if (k + 1 < by.count) TV_TRY(add_keys(p, &set, sets->at[i]));
            TV_TRY(add_keys(p, &set, by.at[k]));
            TV_TRY(add_set(p, &product, set));
        }
    }
    *sets = product;
    return TV_OK;
}

/* The list may end with a comma. */
static bool sees_end_of_keys(const struct tv_sql_parser *p)
{
    static const char *const sequels[] = {")",     ";",     "HAVING", "ORDER",
                                          "LIMIT", "UNION", "EXCEPT", "INTERSECT"};
    for (size_t i = 0; i < TV_COUNT(sequels); i++)
        if (tv_sql_sees(p, sequels[i])) return true;
    return p->next->kind == TV_TOKEN_END;
}

tv_status tv_sql_parse_group_by(struct tv_sql_parser *p, struct tv_sql_select *select)
{
    select->group_all = tv_sql_takes(p, "ALL");
    if (select->group_all) return TV_OK;
    TV_TRY(parse_entry(p, &select->group));
    while (tv_sql_takes(p, ",") && !sees_end_of_keys(p)) {
        struct tv_sql_lists sets = {0};
        TV_TRY(parse_entry(p, &sets));
        TV_TRY(multiply(p, &select->group, sets));
    }
    return TV_OK;
}
