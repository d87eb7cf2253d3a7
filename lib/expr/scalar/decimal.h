/* Rounding in decimal: half away from zero, and of a float as it is printed. */
#ifndef TV_EXPR_SCALAR_DECIMAL_H
#define TV_EXPR_SCALAR_DECIMAL_H

#include "expr/scalar/exact.h"

/* Multiplies by 10^shift, which may be negative, and rounds. False if the result has more digits than a
 * dec. */
bool tv_units_shift(tv_i128 units, int64_t shift, tv_i128 *out);
/* Brings units * 10^-scale to TV_FIXED_SCALE. False if it is too large, or if rounding leaves it few
 * digits. */
bool tv_units_to_fixed(tv_i128 units, int64_t scale, tv_i128 *out);
/* The count of 10^-scale nearest to the value. False if there is none in a dec. */
bool tv_float_to_units(double value, int64_t scale, tv_i128 *out);
/* Infinite where rounding up passes the largest float. */
double tv_round_float(double value, int64_t n_decimals);

#endif
