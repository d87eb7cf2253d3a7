/* Statistics that follow from a count and exact sums of values and of their products. */
#ifndef TV_EXPR_AGGREGATE_MOMENTS_H
#define TV_EXPR_AGGREGATE_MOMENTS_H

#include "expr/aggregate/kinds.h"
#include "expr/group_call.h"
#include "value/exact_sum.h"

/* From TV_COV on there are two inputs, and from TV_COR on their squares are summed too. */
enum tv_statistic {
    TV_SUM,
    TV_MEAN,
    TV_VAR,
    TV_SD,
    TV_COV,
    TV_WEIGHTED_MEAN,
    TV_COR,
    TV_SLOPE,
    TV_INTERCEPT
};

/* The sums are x; or x, xx; or x, y, xy, xx, yy. With a float among the inputs, each product has two. */
struct tv_moments {
    uint64_t count;
    struct tv_sum sums[];
};

#define TV_MAX_MOMENT_SUMS 8

struct tv_moments_shape {
    enum tv_statistic statistic;
    enum tv_storage storages[2]; /* of x and y; with one input, both are its own */
    unsigned scales[2];
    size_t n_sums;
    bool published; /* as in the call */
    struct tv_field result;
};

struct tv_moments_aggregate {
    struct tv_slotted slotted;
    struct tv_moments_shape shape;
};

TV_MUST_CHECK tv_status tv_moments_bind(const struct tv_group_call *call, enum tv_statistic statistic,
                                        struct tv_moments_shape *shape, struct tv_error *err);

static inline size_t tv_moments_size(const struct tv_moments_shape *shape)
{
    return sizeof(struct tv_moments) + shape->n_sums * sizeof(struct tv_sum);
}

/* Sets a row of a flat vector of the result's type; an overflow sets err->row. */
TV_MUST_CHECK tv_status tv_moments_result(const struct tv_moments_shape *shape,
                                          const struct tv_moments *moments, const struct tv_sum_pool *pool,
                                          struct tv_vector *out, size_t row, struct tv_error *err);

/* One value: a whole number, or a float's term. */
struct tv_addend {
    enum tv_storage storage;
    tv_i128 whole;
    struct tv_binary term; /* not for a wide dec */
    unsigned special;
};

TV_INLINE struct tv_addend tv_addend_at(enum tv_storage storage, const void *values, size_t row)
{
    struct tv_addend addend = {.storage = storage};
    if (storage == TV_STORE_F64) {
        addend.special = tv_binary_of_float(((const double *)values)[row], &addend.term);
    } else if (storage == TV_STORE_I128) {
        memcpy(&addend.whole, (const char *)values + row * sizeof addend.whole, sizeof addend.whole);
    } else {
        addend.term.mantissa =
            storage == TV_STORE_U8 ? ((const uint8_t *)values)[row] : ((const int64_t *)values)[row];
        addend.whole = addend.term.mantissa;
    }
    return addend;
}

void tv_moments_add_wide_product(struct tv_sum *sum, struct tv_sum_pool *pool, struct tv_addend x,
                                 struct tv_addend y, int sign);

/* A `sign` of -1 takes out what 1 put in. The caller notes infinities and NaN. */
TV_INLINE void tv_moments_add_value(struct tv_sum *sum, struct tv_sum_pool *pool, struct tv_addend x,
                                    int sign)
{
    if (x.storage == TV_STORE_F64)
        tv_sum_add_term(sum, pool, (struct tv_binary){sign * x.term.mantissa, x.term.exponent});
    else
        tv_sum_add_whole(sum, pool, sign * x.whole);
}

TV_INLINE void tv_moments_add_product(struct tv_sum *sums, struct tv_sum_pool *pool, struct tv_addend x,
                                      struct tv_addend y, int sign)
{
    const tv_i128 product = (tv_i128)x.term.mantissa * y.term.mantissa;
    if (x.storage == TV_STORE_I128 || y.storage == TV_STORE_I128) {
        tv_moments_add_wide_product(sums, pool, x, y, sign);
    } else if (x.storage == TV_STORE_F64 || y.storage == TV_STORE_F64) {
        /* In halves, so that each leaves its sum as much room as a double does. */
        const int exponent = x.term.exponent + y.term.exponent;
        const int64_t low = (int64_t)((uint64_t)product & (((uint64_t)1 << 53) - 1));
        tv_sum_add_term(&sums[0], pool, (struct tv_binary){sign * low, exponent});
        tv_sum_add_term(&sums[1], pool, (struct tv_binary){sign * (int64_t)(product >> 53), exponent + 53});
    } else {
        tv_sum_add_whole(sums, pool, sign * product);
    }
}

#endif
