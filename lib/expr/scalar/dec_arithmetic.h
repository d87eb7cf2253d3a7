/* The kernels of arithmetic on decs. Either operand may be an int, or a dec of either width. */
#ifndef TV_EXPR_SCALAR_DEC_ARITHMETIC_H
#define TV_EXPR_SCALAR_DEC_ARITHMETIC_H

#include "expr/scalar.h"

/* + - and *, by the call's variant. The result is wide. */
TV_MUST_CHECK tv_kernel tv_combine_decs;
/* A product that is rounded to TV_FIXED_SCALE. */
TV_MUST_CHECK tv_kernel tv_multiply_fixed;
/* The quotient as a float, rounded once. */
TV_MUST_CHECK tv_kernel tv_divide_decs;
/* //, %, quotient and remainder, by the call's variant. */
TV_MUST_CHECK tv_kernel tv_divide_decs_wholly;

/* Binds a division of an int or dec by a literal power of ten as one that moves the point. Leaves any other
 * call alone, with *moves false. */
TV_MUST_CHECK tv_status tv_bind_point_move(struct tv_arena *arena, struct tv_bound *call, bool *moves,
                                           struct tv_error *err);

#endif
