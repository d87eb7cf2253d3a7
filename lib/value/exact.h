/* Binary numbers of any precision that sums of products of doubles can need, and their rounding to
 * doubles. */
#ifndef TV_VALUE_EXACT_H
#define TV_VALUE_EXACT_H

#include "base/compiler.h"

/* Room for a product of four full-width sums, which the square of a correlation is. */
#define TV_EXACT_LIMBS 304

/* The limbs, lowest first, count units of 2^(64 * place). Neither end limb is zero, so zero has none. */
struct tv_exact {
    bool negative;
    int place;
    int n_limbs;
    uint64_t limbs[TV_EXACT_LIMBS];
};

static inline tv_u128 tv_magnitude(tv_i128 value)
{
    return value < 0 ? -(tv_u128)value : (tv_u128)value;
}

static inline int tv_bit_length(tv_u128 value)
{
    if (value >> 64) return 128 - __builtin_clzll((uint64_t)(value >> 64));
    return value ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

/* Sets x to units * 2^exponent. */
void tv_exact_set(struct tv_exact *x, tv_i128 units, int exponent);
/* Drops zero limbs from both ends of a number whose limbs were set by hand. */
void tv_exact_trim(struct tv_exact *x);

/* Each changes x, and `y` may be x itself. */
void tv_exact_add(struct tv_exact *x, const struct tv_exact *y);
void tv_exact_subtract(struct tv_exact *x, const struct tv_exact *y);
void tv_exact_multiply(struct tv_exact *x, const struct tv_exact *y);
void tv_exact_times(struct tv_exact *x, tv_i128 factor);

/* Whether x is a whole multiple of 2^exponent, with fewer than 2^127 such units. */
bool tv_exact_units(const struct tv_exact *x, int exponent, tv_i128 *units);

/* These round once, to nearest with ties to even. A divisor is positive. */

/* units * 2^exponent / divisor */
double tv_round_quotient(tv_i128 units, int exponent, uint64_t divisor);
double tv_exact_ratio(const struct tv_exact *dividend, const struct tv_exact *divisor);
/* The square root of the ratio's magnitude. */
double tv_exact_root(const struct tv_exact *dividend, const struct tv_exact *divisor);

#endif
