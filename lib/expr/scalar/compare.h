/* Comparisons are exact, and never fail. */
#ifndef TV_EXPR_SCALAR_COMPARE_H
#define TV_EXPR_SCALAR_COMPARE_H

#include "expr/scalar.h"

/* Restates `x comparison constant` as a test with a constant of x's own type. `met` is the type in which the
 * two meet, and the constant is not null. If no value of that type equals the constant, the test is not
 * TV_EQ. False if x itself has to be widened to `met`. */
bool tv_comparison_restate(const struct tv_type *x, const struct tv_type *met,
                           const struct tv_bound *constant, struct tv_zone_test *test);

/* The two values that a call of ==, < or the like compares, in either order; NULL for any other bound. They
 * have one storage, or are an int and a float. */
const struct tv_bound *const *tv_comparison_operands(const struct tv_bound *bound);

extern const struct tv_scalar_class tv_membership_class;

#endif
