/* The functions of floats that come from SLEEF. Its cinz forms give the same bits on every CPU and at every
 * width of vector, as the C library's need not. */
#ifndef TV_EXPR_SCALAR_REAL_H
#define TV_EXPR_SCALAR_REAL_H

#include "expr/scalar.h"

enum tv_real_function {
    TV_SQRT,
    TV_EXP,
    TV_LOG,
    TV_LOG2,
    TV_LOG10,
    TV_SIN,
    TV_COS,
    TV_TAN,
    TV_ASIN,
    TV_ACOS,
    TV_ATAN,
    TV_ATAN2,
    TV_POWER,
    TV_CBRT,
};

/* For a function whose variant is one of those. A logarithm may have a base. */
extern const struct tv_scalar_class tv_real_class;

#if defined(__x86_64__)
/* For the first n_rows, a multiple of four, without regard to nulls. Any second argument is the constant
 * y. */
void tv_real_avx2(enum tv_real_function function, const double *x, double y, size_t n_rows, double *out);
#endif

#endif
