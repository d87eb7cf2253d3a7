/* A quantile of values that something else holds. */
#ifndef TV_EXPR_AGGREGATE_QUANTILE_H
#define TV_EXPR_AGGREGATE_QUANTILE_H

#include "expr/aggregate/kinds.h"

/* Order words. */
struct tv_neighbours {
    tv_u128 word; /* at the rank */
    tv_u128 next; /* at the following rank, if there is one */
    tv_u128 greatest;
};

struct tv_ranked {
    uint64_t count;
    tv_status (*find)(const void *values, uint64_t rank, struct tv_neighbours *found, struct tv_error *err);
    const void *values;
};

/* Sets a row of a flat vector. The aggregate is of tv_quantile_kind. */
TV_MUST_CHECK tv_status tv_quantile_result(const struct tv_aggregate *aggregate,
                                           const struct tv_ranked *ranked, struct tv_vector *out, size_t row,
                                           struct tv_error *err);

#endif
