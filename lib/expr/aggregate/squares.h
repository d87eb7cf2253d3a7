/* Sums of squares and products for groups that fit the cache. A batch whose values are known to fit is added
 * to plain integers with no check for each row, and those are emptied into the exact moments now and then. */
#ifndef TV_EXPR_AGGREGATE_SQUARES_H
#define TV_EXPR_AGGREGATE_SQUARES_H

#include "expr/aggregate/kinds.h"
#include "expr/aggregate/moments.h"

/* A zeroed one is ready. Release its slots. */
struct tv_squares {
    struct tv_slots slots;
    uint64_t load; /* at most 2^63: a bound on how full any sum is */
    bool has_unit;
    int exponent; /* of the unit that floats are counted in */
};

/* Says false if it has not taken the rows. `moments` has all the groups. */
bool tv_squares_add(struct tv_squares *squares, const struct tv_moments_shape *shape,
                    const struct tv_aggregate_rows *rows, struct tv_slots *moments);
void tv_squares_drain(struct tv_squares *squares, const struct tv_moments_shape *shape,
                      struct tv_slots *moments);

#endif
