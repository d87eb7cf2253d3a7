/* The factor functions whose levels may depend on the whole column. The table lists them as windows, but once
 * the levels are known each is a row-local expression. */
#ifndef TV_EXPR_FACTOR_H
#define TV_EXPR_FACTOR_H

#include "expr/group_call.h"

bool tv_function_finds_levels(const struct tv_function *function);

/* The first argument's distinct values, in order of first occurrence. The vectors are flat. */
struct tv_census {
    size_t n_values;
    struct tv_vector *values; /* one may be null */
    struct tv_vector *scores; /* their counts; for fct_reorder, the medians of its second argument */
};

/* The aggregate that gives the scores, or NULL if the call needs no census. */
TV_MUST_CHECK tv_status tv_levels_scoring(const struct tv_group_call *call, const struct tv_expr **out,
                                          struct tv_error *err);
/* `census` may be NULL if none is needed. */
TV_MUST_CHECK tv_status tv_levels_bind(const struct tv_group_call *call, const struct tv_census *census,
                                       const struct tv_bound **out, struct tv_error *err);

#endif
