#include "expr/scalar/decimal.h"

#include "column/print.h"
#include "value/exact.h"
#include "value/parse.h"

bool tv_units_shift(tv_i128 units, int64_t shift, tv_i128 *out)
{
    *out = 0;
    if (shift > TV_DEC_MAX_DIGITS) return units == 0;
    if (shift >= 0) return tv_units_multiply(units, tv_power_of_ten((unsigned)shift), out);
    if (shift >= -TV_DEC_MAX_DIGITS) *out = tv_divide_nearest(units, tv_power_of_ten((unsigned)-shift));
    return true;
}

bool tv_units_to_fixed(tv_i128 units, int64_t scale, tv_i128 *out)
{
    enum { LEAST_ROUNDED = 100000000 }; /* nine digits */
    const int64_t shift = TV_FIXED_SCALE - scale;
    tv_i128 back = 0;
    return tv_units_shift(units, shift, out) && (shift >= 0 || tv_magnitude(*out) >= LEAST_ROUNDED ||
                                                 (tv_units_shift(*out, -shift, &back) && back == units));
}

/* Scaling in floats is off by far less than the margin here, so away from a tie it decides. */
static bool round_quickly(double value, int64_t scale, double *units, double *factor)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    if (scale < 0 || scale >= (int64_t)TV_COUNT(powers)) return false;
    *factor = powers[scale];
    const double scaled = value * *factor;
    if (!(fabs(scaled) < 0x1p40)) return false;
    *units = (double)(int64_t)(scaled + copysign(0.5, scaled));
    return fabs(scaled - *units) < 0.499;
}

static tv_i128 printed_digits(double value, int *exponent)
{
    uint64_t digits = 0;
    tv_float_shortest(value, &digits, exponent);
    return value < 0 ? -(tv_i128)digits : digits;
}

bool tv_float_to_units(double value, int64_t scale, tv_i128 *out)
{
    double units = 0, factor = 0;
    if (round_quickly(value, scale, &units, &factor)) {
        *out = (int64_t)units;
        return true;
    }
    if (!isfinite(value)) return false;
    int exponent = 0;
    const tv_i128 digits = printed_digits(value, &exponent);
    return tv_units_shift(digits, exponent + scale, out);
}

double tv_round_float(double value, int64_t n_decimals)
{
    double units = 0, factor = 0;
    if (round_quickly(value, n_decimals, &units, &factor)) return units / factor;
    if (!isfinite(value)) return tv_canonical(value);
    int exponent = 0;
    tv_i128 digits = printed_digits(value, &exponent);
    if (exponent + n_decimals >= 0) return value + 0.0;
    tv_units_shift(digits, exponent + n_decimals, &digits);

    char text[2 * TV_NUMBER_MAX_BYTES];
    char *end = tv_print_int(text, (int64_t)digits);
    *end++ = 'e';
    end = tv_print_int(end, -n_decimals);
    double rounded = 0;
    return tv_parse_float(text, (size_t)(end - text), &rounded) ? rounded : copysign(INFINITY, value);
}
