/* Arithmetic on counts of decimal units, for the kernels of ints, decs and times. */
#ifndef TV_EXPR_SCALAR_EXACT_H
#define TV_EXPR_SCALAR_EXACT_H

#include "expr/scalar.h"

static inline bool tv_fits_64(tv_i128 value)
{
    return value == (int64_t)value;
}

/* As tv_dec_fits, without the call for the usual values. */
static inline bool tv_units_fit(tv_i128 units)
{
    return TV_LIKELY(tv_fits_64(units)) || tv_dec_fits(units);
}

/* False if the product has more digits than a dec. */
static inline bool tv_units_multiply(tv_i128 a, tv_i128 b, tv_i128 *product)
{
    if (TV_LIKELY(tv_fits_64(a) && tv_fits_64(b))) {
        *product = (tv_i128)(int64_t)a * (int64_t)b; /* at most 2^126, which has 38 digits */
        return true;
    }
    return !__builtin_mul_overflow(a, b, product) && tv_dec_fits(*product);
}

struct tv_division {
    tv_i128 quotient;
    tv_i128 remainder;
};

/* Toward zero. Division in 128 bits is many times slower than in 64. */
static inline struct tv_division tv_divide(tv_i128 a, tv_i128 b)
{
    if (TV_LIKELY(tv_fits_64(a) && tv_fits_64(b) && b != -1))
        return (struct tv_division){(int64_t)a / (int64_t)b, (int64_t)a % (int64_t)b};
    return (struct tv_division){a / b, a % b};
}

/* The remainder has the sign of b. */
static inline struct tv_division tv_divide_down(tv_i128 a, tv_i128 b)
{
    const struct tv_division division = tv_divide(a, b);
    if (division.remainder == 0 || (division.remainder < 0) == (b < 0)) return division;
    return (struct tv_division){division.quotient - 1, division.remainder + b};
}

/* To the nearest, and half away from zero; b is positive. */
static inline tv_i128 tv_divide_nearest(tv_i128 a, tv_i128 b)
{
    const struct tv_division division = tv_divide(a, b);
    const tv_i128 rest = a < 0 ? -division.remainder : division.remainder;
    if (rest < b - rest) return division.quotient;
    return a < 0 ? division.quotient - 1 : division.quotient + 1;
}

/* Stores an int or a dec of either width; false if it does not fit. */
static inline bool tv_store_units(struct tv_vector *out, size_t row, tv_i128 units)
{
    if (out->storage == TV_STORE_I128) {
        out->i128[row] = units;
        return tv_units_fit(units);
    }
    out->i64[row] = (int64_t)units;
    return tv_fits_64(units);
}

/* The overflow error for a row, showing the first n_shown arguments. */
tv_status tv_call_overflow(const struct tv_call *call, size_t row, size_t n_shown, struct tv_error *err);
/* Binds a call whose result has the type of its first argument, a number. */
TV_MUST_CHECK tv_status tv_bind_same_number(const struct tv_binder *binder, struct tv_bound *call,
                                            struct tv_error *err);

#endif
