/* OVER. A function of a frame sorts for itself. For the others the rows are sorted, the engine's windows run
 * in each partition, and the rows are sorted back. */
#include "expr/function.h"
#include "sql/binder.h"

#define FIRST "if_else(first(is_null(a)), null, first(a))"
#define LAST "if_else(last(is_null(a)), null, last(a))"

/* These pay no heed to a frame. */
static const struct window_function {
    const char *name;
    size_t n_args;
    const char *steps[TV_SQL_WINDOW_STEPS];
    const char *without_nulls; /* for IGNORE NULLS, if it takes that */

} window_functions[] = {
    {"row_number", 0, .steps = {"row_number()"}},
    {"rank", 0, .steps = {"row_number()", "first(a)"}},
    {"dense_rank", 0, .steps = {"row_number()", "first(a)", "cumsum(int(a == row_number()))"}},
    {"percent_rank", 0, .steps = {"row_number()", "first(a)", "(a - 1) / pmax(n() - 1, 1)"}},
    {"cume_dist", 0, .steps = {"row_number()", "last(a)", "a / n()"}},
    {"ntile", 1, .steps = {"ntile(row_number(), a)"}},
    {"lag", 1, {"lag(a)"}, "lag(fill_down(a))"},
    {"lag", 2, {"lag(a, b)"}, "if_else(b == 0, a, over_rows(nth(a, -b), -Inf, -1))"},
    {"lag", 3, {"lag(a, b, c)"}, "if_else(b == 0, a, coalesce(over_rows(nth(a, -b), -Inf, -1), c))"},
    {"lead", 1, {"lead(a)"}, "lead(fill_up(a))"},
    {"lead", 2, {"lead(a, b)"}, "if_else(b == 0, a, over_rows(nth(a, b), 1, Inf))"},
    {"lead", 3, {"lead(a, b, c)"}, "if_else(b == 0, a, coalesce(over_rows(nth(a, b), 1, Inf), c))"},
};

/* These take a value from their frame. */
static const struct value_function {
    const char *name;
    size_t n_args;
    const char *in_moving_frame; /* unless rows are filtered or ordered */
    const char *form;
    const char *without_nulls;
} value_functions[] = {
    {"first_value", 1, "nth_sql(a, 1)", FIRST, "first(a)"},
    {"first", 1, "nth_sql(a, 1)", FIRST, "first(a)"},
    {"last_value", 1, "nth_sql(a, -1)", LAST, "last(a)"},
    {"last", 1, "nth_sql(a, -1)", LAST, "last(a)"},
    {"nth_value", 2, "nth_sql(a, pmax(b, 0))", "nth_sql(a, pmax(b, 0))", "nth(a, pmax(b, 0))"},
};

/* By one key with nulls last, the engine's ranks differ only in giving a null none. */
static const struct {
    const char *name;
    const char *forms[2]; /* ascending and descending */
} own_ranks[] = {
    {"rank", {"coalesce(min_rank(a), count(a) + 1)", "coalesce(min_rank(desc(a)), count(a) + 1)"}},
    {"dense_rank",
     {"coalesce(dense_rank(a), max(dense_rank(a)) + 1, 1)",
      "coalesce(dense_rank(desc(a)), max(dense_rank(desc(a))) + 1, 1)"}},
};

static const struct window_function *find_window_function(const char *name, size_t n_args)
{
    const struct window_function *namesake = NULL;
    for (size_t i = 0; i < TV_COUNT(window_functions); i++)
        if (strcmp(window_functions[i].name, name) == 0 &&
            (!namesake || window_functions[i].n_args == n_args))
            namesake = &window_functions[i];
    return namesake;
}

static const struct value_function *find_value_function(const char *name)
{
    for (size_t i = 0; i < TV_COUNT(value_functions); i++)
        if (strcmp(value_functions[i].name, name) == 0) return &value_functions[i];
    return NULL;
}

bool tv_sql_needs_over(const char *name)
{
    return find_window_function(name, 0) || (find_value_function(name) && !tv_sql_is_aggregate(name));
}

tv_status tv_sql_check_clauses(const struct tv_sql *sql, const struct tv_sql_expr *call)
{
    if (!call->distinct && !call->filter && call->order.count == 0 && !call->ignores_nulls) return TV_OK;
    const struct window_function *const window = find_window_function(call->name, call->args.count);
    const bool is_aggregate = tv_sql_is_aggregate(call->name), takes_value = find_value_function(call->name);
    const bool skips_nulls = call->over && (takes_value || (window && window->without_nulls));
    const char *const clause = call->distinct && (!is_aggregate || call->args.count == 0) ? "DISTINCT"
                               : call->filter && !is_aggregate                            ? "FILTER"
                               : call->order.count > 0 && !is_aggregate && !takes_value   ? "ORDER BY"
                               : call->ignores_nulls && !skips_nulls                      ? "IGNORE NULLS"
                                                                                          : NULL;
    if (!clause) return TV_OK;
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported in this call of %s", clause, call->name);
    return tv_sql_point(sql, call->at);
}

static tv_status plan_steps(const struct tv_sql *sql, const struct window_function *known,
                            struct tv_sql_pending *window)
{
    const struct tv_sql_expr *const call = window->syntax;
    const struct tv_sql_keys order = call->over->order;
    const char *only = call->ignores_nulls ? known->without_nulls : NULL;
    for (size_t i = 0; i < TV_COUNT(own_ranks) && order.count == 1 && !order.at[0].nulls_first; i++) {
        if (strcmp(own_ranks[i].name, call->name) != 0) continue;
        window->orders_itself = true;
        only = own_ranks[i].forms[order.at[0].descending];
    }
    if (only) return tv_expr_parse(sql->arena, only, NULL, &window->steps[0], sql->err);
    for (size_t i = 0; i < TV_SQL_WINDOW_STEPS && known->steps[i]; i++)
        TV_TRY(tv_expr_parse(sql->arena, known->steps[i], NULL, &window->steps[i], sql->err));
    return TV_OK;
}

tv_status tv_sql_window_steps(const struct tv_sql *sql, struct tv_sql_pending *window)
{
    const struct tv_sql_expr *const call = window->syntax;
    const struct window_function *const known = find_window_function(call->name, call->args.count);
    const struct value_function *const value = find_value_function(call->name);
    if (known && known->n_args == call->args.count) return plan_steps(sql, known, window);
    window->orders_itself = true;
    if (value && value->n_args == call->args.count) {
        const bool is_plain = !call->filter && !call->distinct && call->order.count == 0;
        window->form = call->ignores_nulls                                    ? value->without_nulls
                       : is_plain && !tv_sql_sees_whole_partition(call->over) ? value->in_moving_frame
                                                                              : value->form;
        return TV_OK;
    }
    if (known || value)
        tv_fail(sql->err, TV_ERR_SYNTAX, "%s has the wrong number of arguments", call->name);
    else if (tv_sql_is_aggregate(call->name))
        return TV_OK;
    else
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported with OVER", call->name);
    return tv_sql_point(sql, call->at);
}

/* The values of its partition, then those of its order. */
static const struct tv_expr *const *keys_of(const struct tv_sql_pending *window)
{
    return window->inputs.count ? window->inputs.at + window->syntax->args.count : NULL;
}

static bool are_alike(const struct tv_sql_pending *a, const struct tv_sql_pending *b)
{
    const struct tv_sql_over *const x = a->syntax->over, *const y = b->syntax->over;
    if (!y || a->orders_itself != b->orders_itself || x->partition.count != y->partition.count) return false;
    const size_t n_order = a->orders_itself ? 0 : x->order.count;
    if (!a->orders_itself && n_order != y->order.count) return false;
    for (size_t i = 0; i < n_order; i++)
        if (x->order.at[i].descending != y->order.at[i].descending ||
            x->order.at[i].nulls_first != y->order.at[i].nulls_first)
            return false;
    for (size_t i = 0; i < x->partition.count + n_order; i++)
        if (!tv_expr_equal(keys_of(a)[i], keys_of(b)[i])) return false;
    return true;
}

static tv_status gather_steps(struct tv_sql_block *block, const struct tv_sql_pending *model,
                              struct tv_terms steps[TV_SQL_WINDOW_STEPS], const struct tv_node **node)
{
    for (size_t w = 0; w < block->pending.count; w++) {
        struct tv_sql_pending *const window = block->pending.at[w];
        if (window->provided || window->regrouped || !are_alike(model, window)) continue;
        window->provided = true;
        const struct tv_expr *const *const args =
            window->orders_itself && window->steps[0]
                ? &keys_of(window)[window->syntax->over->partition.count]
                : window->inputs.at;
        for (size_t i = 0; i < window->inputs.count; i++)
            TV_TRY(tv_sql_provide(block, window->inputs.at[i], node));
        const struct tv_expr *before = NULL;
        if (!window->steps[0]) {
            TV_TRY(tv_sql_apply_aggregate(block->sql, window->syntax, window->form, args, &before));
            TV_TRY(tv_sql_define(block->sql, &steps[0], window->column->text, before, &window->column));
        }
        for (size_t i = 0; i < TV_SQL_WINDOW_STEPS && window->steps[i]; i++) {
            const struct tv_expr *value = NULL;
            TV_TRY(tv_expr_substitute(block->sql->arena, window->steps[i], i == 0 ? args : &before, &value,
                                      block->sql->err));
            before = i + 1 < TV_SQL_WINDOW_STEPS && window->steps[i + 1] ? NULL : window->column;
            TV_TRY(tv_sql_define(block->sql, &steps[i], window->column->text, value, &before));
        }
    }
    return TV_OK;
}

static tv_status name_keys(struct tv_sql_block *block, const struct tv_expr *const *keys, size_t n_keys,
                           struct tv_terms *out)
{
    struct tv_sql_grouping grouping = {.block = block};
    for (size_t i = 0; i < n_keys; i++)
        TV_TRY(tv_sql_add_group_key(&grouping, keys[i], "key"));
    *out = grouping.keys;
    return TV_OK;
}

tv_status tv_sql_provide_window(struct tv_sql_block *block, const struct tv_sql_pending *window,
                                const struct tv_node **node)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_sql_over *const over = window->syntax->over;
    const struct tv_expr *const *const keys = keys_of(window);
    struct tv_terms steps[TV_SQL_WINDOW_STEPS] = {{0}}, partition, peers, order = {0}, back = {0};
    TV_TRY(gather_steps(block, window, steps, node));
    TV_TRY(name_keys(block, keys, over->partition.count, &partition));
    if (window->orders_itself) return tv_sql_mutate(sql, steps[0], partition, node);
    TV_TRY(name_keys(block, keys, over->partition.count + over->order.count, &peers));
    for (size_t i = 0; i < over->order.count; i++)
        TV_TRY(tv_sql_add_sort_key(sql, &order, keys[over->partition.count + i], &over->order.at[i]));
    if (order.count > 0) {
        const struct tv_expr *row = NULL;
        TV_TRY(tv_sql_number_rows(sql, node, &row));
        TV_TRY(tv_sql_add_term(sql, &back, row->text, row));
    }
    TV_TRY(tv_sql_sort(sql, order, node));
    for (size_t i = 0; i < TV_SQL_WINDOW_STEPS; i++)
        TV_TRY(tv_sql_mutate(sql, steps[i], i == 1 ? peers : partition, node));
    return tv_sql_sort(sql, back, node);
}
