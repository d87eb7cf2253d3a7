/* OVER: the rows are sorted, the engine's windows run in each partition, and the rows are sorted back. */
#include "expr/function.h"
#include "sql/binder.h"

#include <inttypes.h>

#define FIRST "if_else(first(is_null(a)), null, first(a))"
#define LAST "if_else(last(is_null(a)), null, last(a))"
#define EVERY_FRAME (-1)
enum { MAX_ARGS = 3 };

/* In the first step, d is the number of rows that a trailing frame reaches back. */
static const struct window_function {
    const char *name;
    size_t n_args;
    int frame;
    const char *steps[TV_SQL_WINDOW_STEPS];
} window_functions[] = {
    {"row_number", 0, EVERY_FRAME, {"row_number()"}},
    {"rank", 0, EVERY_FRAME, {"row_number()", "first(a)"}},
    {"dense_rank", 0, EVERY_FRAME, {"row_number()", "first(a)", "cumsum(int(a == row_number()))"}},
    {"percent_rank", 0, EVERY_FRAME, {"row_number()", "first(a)", "(a - 1) / pmax(n() - 1, 1)"}},
    {"cume_dist", 0, EVERY_FRAME, {"row_number()", "last(a)", "a / n()"}},
    {"ntile", 1, EVERY_FRAME, {"ntile(row_number(), a)"}},
    {"lag", 1, EVERY_FRAME, {"lag(a)"}},
    {"lag", 2, EVERY_FRAME, {"lag(a, b)"}},
    {"lag", 3, EVERY_FRAME, {"lag(a, b, c)"}},
    {"lead", 1, EVERY_FRAME, {"lead(a)"}},
    {"lead", 2, EVERY_FRAME, {"lead(a, b)"}},
    {"lead", 3, EVERY_FRAME, {"lead(a, b, c)"}},
    {"first_value", 1, TV_SQL_TRAILING, {"if_else(row_number() > d, lag(a, d), " FIRST ")"}},
    {"first_value", 1, EVERY_FRAME, {FIRST}},
    {"last_value", 1, TV_SQL_WHOLE, {LAST}},
    {"last_value", 1, TV_SQL_TO_LAST_PEER, {"a", LAST}},
    {"last_value", 1, EVERY_FRAME, {"a"}},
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

/* The engine's aggregates over the rows so far, and over the last b rows. */
static const struct {
    const char *aggregate;
    const char *running;
    const char *rolling;
} moving_aggregates[] = {
    {"n", "row_number()", "pmin(row_number(), b)"},
    {"count", "cumsum(int(!is_null(a)))", "roll_sum(int(!is_null(a)), b)"},
    {"sum", "cumsum(a)", "roll_sum(a, b)"},
    {"mean", "cummean(a)", "roll_mean(a, b)"},
    {"min_sql", "cummin_sql(a)", "roll_min_sql(a, b)"},
    {"max", "cummax(a)", "roll_max(a, b)"},
    {"var", "roll_var(a, b)", "roll_var(a, b)"},
    {"sd", "roll_sd(a, b)", "roll_sd(a, b)"},
    {"any", "cummax(a)", "roll_max(a, b)"},
    {"all", "cummin(a)", "roll_min(a, b)"},
};

bool tv_sql_needs_over(const char *name)
{
    for (size_t i = 0; i < TV_COUNT(window_functions); i++)
        if (strcmp(window_functions[i].name, name) == 0) return true;
    return false;
}

static const struct tv_expr *number(const struct tv_sql *sql, uint64_t value)
{
    return tv_expr_leaf(sql->arena, TV_EXPR_NUMBER,
                        tv_arena_printf(sql->arena, "%" PRIu64, TV_MIN(value, INT64_MAX)));
}

struct moving {
    const struct tv_sql *sql;
    const struct tv_sql_expr *call;
};

static tv_status make_moving(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                             struct tv_error *err)
{
    const struct moving *const moving = state;
    if (node->kind != TV_EXPR_CALL || node->function->kind != TV_AGGREGATE) return TV_OK;
    const struct tv_sql_over *const over = moving->call->over;
    const bool trails = over->frame == TV_SQL_TRAILING;
    const struct tv_expr *const args[] = {node->n_args ? node->args[0] : NULL,
                                          number(moving->sql, trails ? over->n_preceding + 1 : INT64_MAX)};
    for (size_t i = 0; i < TV_COUNT(moving_aggregates); i++)
        if (tv_expr_is_call(node, moving_aggregates[i].aggregate))
            return tv_sql_fill(moving->sql,
                               trails ? moving_aggregates[i].rolling : moving_aggregates[i].running, args,
                               replacement);
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s over a moving frame is not supported", moving->call->name);
    tv_hint(err, "leave out ORDER BY, or write ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING");
    return tv_sql_point(moving->sql, moving->call->at);
}

static tv_status aggregate_steps(const struct tv_sql *sql, struct tv_sql_pending *window,
                                 const struct tv_expr *const *letters)
{
    const struct tv_sql_expr *const call = window->syntax;
    TV_TRY(tv_sql_apply(sql, call, letters, &window->steps[0]));
    if (call->over->frame == TV_SQL_WHOLE) return TV_OK;
    TV_TRY(tv_expr_rewrite(sql->arena, window->steps[0], make_moving, &(struct moving){sql, call},
                           &window->steps[0], sql->err));
    return call->over->frame == TV_SQL_TO_LAST_PEER ? tv_sql_fill(sql, "last(a)", letters, &window->steps[1])
                                                    : TV_OK;
}

tv_status tv_sql_window_steps(const struct tv_sql *sql, struct tv_sql_pending *window)
{
    static const struct tv_expr a = {.kind = TV_EXPR_COLUMN, .text = "a", .depth = 1},
                                b = {.kind = TV_EXPR_COLUMN, .text = "b", .depth = 1},
                                c = {.kind = TV_EXPR_COLUMN, .text = "c", .depth = 1};
    const struct tv_sql_expr *const call = window->syntax;
    const struct tv_expr *const letters[MAX_ARGS + 1] = {&a, &b, &c, number(sql, call->over->n_preceding)};
    const struct tv_sql_keys order = call->over->order;
    for (size_t i = 0; i < TV_COUNT(own_ranks) && order.count == 1 && !order.at[0].nulls_first; i++) {
        window->orders_itself = strcmp(own_ranks[i].name, call->name) == 0 && call->args.count == 0;
        if (window->orders_itself)
            return tv_sql_fill(sql, own_ranks[i].forms[order.at[0].descending], letters, &window->steps[0]);
    }
    for (const struct window_function *known = window_functions;
         known < window_functions + TV_COUNT(window_functions); known++) {
        if (strcmp(known->name, call->name) != 0 || known->n_args != call->args.count ||
            (known->frame != EVERY_FRAME && known->frame != (int)call->over->frame))
            continue;
        for (size_t i = 0; i < TV_SQL_WINDOW_STEPS && known->steps[i]; i++)
            TV_TRY(tv_sql_fill(sql, known->steps[i], letters, &window->steps[i]));
        return TV_OK;
    }
    const bool is_aggregate = tv_sql_is_aggregate(call->name);
    if (is_aggregate && call->args.count <= MAX_ARGS) return aggregate_steps(sql, window, letters);
    if (is_aggregate || tv_sql_needs_over(call->name))
        tv_fail(sql->err, TV_ERR_SYNTAX, "%s has the wrong number of arguments", call->name);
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
    if (!y || a->orders_itself != b->orders_itself || x->partition.count != y->partition.count ||
        x->order.count != y->order.count)
        return false;
    for (size_t i = 0; i < x->order.count; i++)
        if (x->order.at[i].descending != y->order.at[i].descending ||
            x->order.at[i].nulls_first != y->order.at[i].nulls_first)
            return false;
    for (size_t i = 0; i < x->partition.count + x->order.count; i++)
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
            window->orders_itself ? &window->inputs.at[window->inputs.count - 1] : window->inputs.at;
        for (size_t i = 0; i < window->inputs.count; i++)
            TV_TRY(tv_sql_provide(block, window->inputs.at[i], node));
        const struct tv_expr *before = NULL;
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
