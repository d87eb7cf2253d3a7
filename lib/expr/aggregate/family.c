#include "expr/aggregate/kinds.h"
#include "expr/aggregate/moments.h"

static const struct tv_function functions[] = {
    {"n", "", "the number of rows", TV_AGGREGATE, 0, 0, TV_ANY_ORDER, &tv_count_rows_kind, 0},
    {"count", "x", "the number of values that are not null", TV_AGGREGATE, 1, 1, TV_ANY_ORDER,
     &tv_count_values_kind, 0},
    {"n_distinct", "x", "the number of different values, without null", TV_AGGREGATE, 1, 1, TV_ANY_ORDER,
     &tv_distinct_kind, 0},
    {"sum", "x", "the exact sum", TV_AGGREGATE, 1, 1, TV_CAN_FAIL | TV_ANY_ORDER, &tv_moments_kind, TV_SUM},
    {"mean", "x", "the exact mean, rounded once", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_moments_kind,
     TV_MEAN},
    {"min", "x", "the least value, or NaN if there is one", TV_AGGREGATE, 1, 1, TV_ANY_ORDER,
     &tv_extreme_kind, TV_LEAST},
    {"max", "x", "the greatest value, or NaN if there is one", TV_AGGREGATE, 1, 1, TV_ANY_ORDER,
     &tv_extreme_kind, TV_GREATEST},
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
    {"first", "x", "the first value that is not null", TV_AGGREGATE, 1, 1, 0, &tv_end_kind, TV_FIRST},
    {"last", "x", "the last value that is not null", TV_AGGREGATE, 1, 1, 0, &tv_end_kind, TV_LAST},
    {"any", "x", "whether some value is true", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_extreme_kind, TV_ANY},
    {"all", "x", "whether every value is true", TV_AGGREGATE, 1, 1, TV_ANY_ORDER, &tv_extreme_kind, TV_ALL},
    {"str_flatten", "x, sep", "the values as one text, in row order, with sep between them", TV_AGGREGATE, 1,
     2, TV_CAN_FAIL, &tv_flatten_kind, 0},
};

const struct tv_family tv_aggregate_family = {"Aggregate", TV_COUNT(functions), functions};

tv_status tv_aggregate_bind(const struct tv_group_call *call, const struct tv_aggregate **out,
                            struct tv_error *err)
{
    const struct tv_aggregate_kind *const kind = call->expr->function->implementation;
    struct tv_aggregate *const aggregate = tv_arena_array(call->arena, 1, kind->size);
    TV_NEED(aggregate, err);
    aggregate->class = kind->class;
    aggregate->n_inputs = kind->n_inputs;
    *out = aggregate;
    return kind->bind(call, aggregate, err);
}

tv_status tv_saved_damaged(const struct tv_aggregate *aggregate, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "a saved state of %s is damaged", aggregate->result.name);
}
