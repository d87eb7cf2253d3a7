#include "expr/aggregate/kinds.h"
#include "expr/aggregate/moments.h"

static const struct tv_function functions[] = {
    {"n", "", "the number of rows", TV_AGGREGATE, 0, 0, TV_ANY_ORDER | TV_COUNTS, &tv_count_rows_kind, 0},
    {"count", "x", "the number of values that are not null", TV_AGGREGATE, 1, 1, TV_ANY_ORDER | TV_COUNTS,
     &tv_count_values_kind, 0},
    {"n_distinct", "x", "the number of different values, without null", TV_AGGREGATE, 1, 1,
     TV_ANY_ORDER | TV_COUNTS | TV_IGNORES_REPEATS, &tv_distinct_kind, 0},
    {"n_distinct", "x, y, ...", "the number of different combinations, without those that hold a null",
     TV_AGGREGATE, 2, TV_ANY_NUMBER, TV_ANY_ORDER | TV_COUNTS | TV_NO_SHARDS, &tv_distinct_kind, 0},
    {"sum", "x", "the exact sum", TV_AGGREGATE, 1, 1, TV_CAN_FAIL | TV_ANY_ORDER, &tv_moments_kind, TV_SUM},
    {"mean", "x", "the exact mean, rounded once; of dates or times, rounded down", TV_AGGREGATE, 1, 1,
     TV_ANY_ORDER, &tv_moments_kind, TV_MEAN},
    {"min", "x", "the least value, or NaN if there is one", TV_AGGREGATE, 1, 1,
     TV_ANY_ORDER | TV_IGNORES_REPEATS, &tv_extreme_kind, TV_LEAST},
    {"max", "x", "the greatest value, or NaN if there is one", TV_AGGREGATE, 1, 1,
     TV_ANY_ORDER | TV_IGNORES_REPEATS, &tv_extreme_kind, TV_GREATEST},
    {"median", "x", "the middle value, or the mean of the middle two", TV_AGGREGATE, 1, 1, TV_ANY_ORDER,
     &tv_quantile_kind, TV_MEDIAN},
    {"quantile", "x, p", "the quantile of type 7 at p, from 0 to 1", TV_AGGREGATE, 2, 2, TV_ANY_ORDER,
     &tv_quantile_kind, TV_QUANTILE},
    {"iqr", "x", "the third quartile less the first", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_quantile_kind,
     TV_IQR},
    {"var", "x", "the sample variance", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_moments_kind, TV_VAR},
    {"sd", "x", "the sample standard deviation", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_moments_kind, TV_SD},
    {"cov", "x, y", "the sample covariance of the rows that have both", TV_AGGREGATE, 2, 2,
     TV_ANY_ORDER | TV_OF_PAIRS, &tv_paired_moments_kind, TV_COV},
    {"cor", "x, y", "Pearson's correlation of the rows that have both", TV_AGGREGATE, 2, 2,
     TV_ANY_ORDER | TV_OF_PAIRS, &tv_paired_moments_kind, TV_COR},
    {"weighted_mean", "x, w", "the exact mean of x with the weights w; null if those add up to 0",
     TV_AGGREGATE, 2, 2, TV_ANY_ORDER | TV_OF_PAIRS, &tv_paired_moments_kind, TV_WEIGHTED_MEAN},
    {"slope", "y, x", "the slope of the least-squares line", TV_AGGREGATE, 2, 2, TV_ANY_ORDER | TV_OF_PAIRS,
     &tv_paired_moments_kind, TV_SLOPE},
    {"intercept", "y, x", "that line's value where x is 0", TV_AGGREGATE, 2, 2, TV_ANY_ORDER | TV_OF_PAIRS,
     &tv_paired_moments_kind, TV_INTERCEPT},
    {"first", "x, order", "the first value that is not null", TV_AGGREGATE, 1, 2,
     TV_TAKES_ORDER | TV_IGNORES_REPEATS, &tv_end_kind, TV_FIRST},
    {"last", "x, order", "the last value that is not null", TV_AGGREGATE, 1, 2,
     TV_TAKES_ORDER | TV_IGNORES_REPEATS, &tv_end_kind, TV_LAST},
    {"nth", "x, n, order", "the nth value that is not null; -1 is the last", TV_AGGREGATE, 2, 3,
     TV_TAKES_ORDER | TV_NO_SHARDS, &tv_nth_kind, TV_NTH_VALUE},
    {"arg_min", "x, y, order", "x in the first row where y is least, of the rows that have both",
     TV_AGGREGATE, 2, 3, TV_TAKES_ORDER | TV_NO_SHARDS | TV_IGNORES_REPEATS | TV_OF_PAIRS, &tv_arg_kind,
     TV_LEAST_NAN_LAST},
    {"arg_max", "x, y, order", "the same where y is greatest", TV_AGGREGATE, 2, 3,
     TV_TAKES_ORDER | TV_NO_SHARDS | TV_IGNORES_REPEATS | TV_OF_PAIRS, &tv_arg_kind, TV_GREATEST},
    {"mode", "x, order", "the commonest value, or the first such; in a frame, the least such", TV_AGGREGATE,
     1, 2, TV_TAKES_ORDER | TV_NO_SHARDS, &tv_mode_kind, 0},
    {"any", "x", "whether some value is true", TV_AGGREGATE, 1, 1, TV_ANY_ORDER | TV_IGNORES_REPEATS,
     &tv_extreme_kind, TV_ANY},
    {"all", "x", "whether every value is true", TV_AGGREGATE, 1, 1, TV_ANY_ORDER | TV_IGNORES_REPEATS,
     &tv_extreme_kind, TV_ALL},
    {"str_flatten", "x, sep, order", "the values as one text, in row order, with sep between them",
     TV_AGGREGATE, 1, 3, TV_CAN_FAIL | TV_TAKES_ORDER, &tv_flatten_kind, 0},
    {"list", "x, order", "the values as a list, in row order", TV_AGGREGATE, 1, 2,
     TV_CAN_FAIL | TV_TAKES_ORDER | TV_NO_SHARDS, &tv_list_kind, 0},
};

const struct tv_family tv_aggregate_family = {"Aggregate", TV_COUNT(functions), functions};

/* Makes the last argument one more input. Once it has been computed, a column without a field stands for it.
 */
static tv_status bind_order(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                            struct tv_error *err)
{
    const size_t last = call->expr->n_args - 1;
    const struct tv_expr *const order = call->expr->args[last];
    if (order->function ? !(order->function->traits & TV_NUMBERS_ROWS)
                        : order->kind != TV_EXPR_COLUMN || order->column) {
        tv_fail(err, TV_ERR_USAGE, "%s is no order for %s", tv_expr_brief(order).text,
                call->expr->function->name);
        return tv_hint(err, "write row_order(key), or row_order(desc(key))");
    }
    call->args[aggregate->n_inputs++] = call->args[last];
    aggregate->has_order = true;
    return TV_OK;
}

tv_status tv_aggregate_bind(const struct tv_group_call *call, const struct tv_aggregate **out,
                            struct tv_error *err)
{
    const struct tv_aggregate_kind *const kind = call->expr->function->implementation;
    struct tv_aggregate *const aggregate = tv_arena_array(call->arena, 1, kind->size);
    TV_NEED(aggregate, err);
    aggregate->class = kind->class;
    aggregate->n_inputs = kind->n_inputs;
    *out = aggregate;
    TV_TRY(kind->bind(call, aggregate, err));
    const struct tv_function *const function = call->expr->function;
    return function->traits & TV_TAKES_ORDER && call->expr->n_args == function->max_args
               ? bind_order(call, aggregate, err)
               : TV_OK;
}

tv_status tv_saved_damaged(const struct tv_aggregate *aggregate, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "a saved state of %s is damaged", aggregate->result.name);
}
