#include "column/widen.h"

#include "column/print.h"
#include "column/units.h"
#include "value/calendar.h"
#include "value/exact.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_WORD_SCALE 27
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)
#define SURE_DIGITS_LIMIT UINT64_C(1000000000000000) /* a float gives back any 15 digits */

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static int leading_zeros(tv_u128 value)
{
    const uint64_t high = (uint64_t)(value >> 64);
    return high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)value);
}

/* As below, in one division, where the units and 5^scale each fit a word. */
static double word_to_float(uint64_t units, unsigned scale)
{
    const uint64_t divisor = (uint64_t)(tv_power_of_ten(scale) >> scale);
    const int up = __builtin_clzll(units), down = __builtin_clzll(divisor);
    const tv_u128 dividend = (tv_u128)(units << up) << 62;
    const uint64_t quotient = (uint64_t)(dividend / (divisor << down));
    const bool is_inexact = quotient * (divisor << down) != (uint64_t)dividend;
    const uint64_t bits = (uint64_t)(1023 - 62 - up + down - (int)scale) << 52;
    double power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return (double)(int64_t)(quotient | is_inexact) * power_of_two;
}

double tv_dec_to_float(tv_i128 units, unsigned scale)
{
    if (units >= -EXACT_IN_DOUBLE && units <= EXACT_IN_DOUBLE && scale < TV_COUNT(powers))
        return (double)(int64_t)units / powers[scale];
    if (units == 0) return 0;
    const tv_u128 magnitude = units < 0 ? -(tv_u128)units : (tv_u128)units;
    if (magnitude >> 64 == 0 && scale <= MAX_WORD_SCALE) {
        const double value = word_to_float((uint64_t)magnitude, scale);
        return units < 0 ? -value : value;
    }

    /* Divides by 5^scale to well over 53 bits. A remainder sets the lowest bit, so the one rounding is
     * right. */
    const tv_u128 divisor = (tv_u128)tv_power_of_ten(scale) >> scale;
    int shift = leading_zeros(magnitude);
    tv_u128 quotient = (magnitude << shift) / divisor;
    tv_u128 remainder = (magnitude << shift) % divisor;
    if (quotient >> 64 == 0) {
        quotient = quotient << 32 | (remainder << 32) / divisor;
        remainder = (remainder << 32) % divisor;
        shift += 32;
    }
    const double value = ldexp((double)(quotient | (remainder != 0)), -shift - (int)scale);
    return units < 0 ? -value : value;
}

double tv_single_as_printed(double value)
{
    if (!(fabs(value) <= FLT_MAX) || (double)(float)value != value) return value;
    const struct tv_decimal decimal = tv_single_shortest((float)value);
    const size_t n_places = (size_t)abs(decimal.exponent);
    if (n_places < TV_COUNT(powers)) {
        const double digits = (double)decimal.digits;
        return copysign(decimal.exponent < 0 ? digits / powers[n_places] : digits * powers[n_places], value);
    }
    char text[TV_NUMBER_MAX_BYTES];
    tv_float_scan(text, tv_print_decimal(text, decimal, NULL), &value);
    return value;
}

static tv_i128 units_at(const struct tv_vector *vector, size_t row)
{
    return vector->storage == TV_STORE_I128 ? vector->i128[row] : vector->i64[row];
}

TV_WIDE_LOOPS static void small_to_floats(const int64_t *restrict units, size_t n, unsigned scale,
                                          double *restrict out)
{
    const double one = powers[scale];
    for (size_t i = 0; i < n; i++)
        out[i] = scale == 0 ? tv_small_float(units[i]) : tv_small_float(units[i]) / one;
}

/* Whether the float that is nearest to a dec prints with the same digits. */
static bool gives_back(double value, tv_i128 units, unsigned scale)
{
    if (tv_magnitude(units) < SURE_DIGITS_LIMIT) return true;
    uint64_t digits = 0;
    int exponent = 0;
    tv_float_shortest(value, &digits, &exponent);
    const int n_zeros = exponent + (int)scale;
    return n_zeros >= 0 && n_zeros <= TV_DEC_MAX_DIGITS &&
           digits * (tv_u128)tv_power_of_ten((unsigned)n_zeros) == tv_magnitude(units);
}

/* With `checks`, returns the first row whose value changes. Otherwise, and if there is none, returns n. */
static size_t to_floats(const struct tv_vector *in, size_t n, unsigned scale, bool checks, double *out)
{
    if (in->storage == TV_STORE_I64 && scale < TV_COUNT(powers) &&
        tv_units_bound(in->i64, n) < SURE_DIGITS_LIMIT) {
        small_to_floats(in->i64, n, scale, out);
        return n;
    }
    for (size_t i = 0; i < n; i++) {
        out[i] = tv_dec_to_float(units_at(in, i), scale);
        if (checks && !gives_back(out[i], units_at(in, i), scale)) return i;
    }
    return n;
}

tv_status tv_units_to_floats(struct tv_vector *vector, size_t n_rows, unsigned scale, double *out,
                             struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *in = tv_vector_narrowed(vector, n_rows);
    TV_NEED(in, err);
    to_floats(in, n_rows, scale, false, out);
    return TV_OK;
}

static void to_labels(const struct tv_vector *in, size_t n, const struct tv_type *from, tv_str *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = in->valid && !in->valid[i] ? (tv_str){{0, 0}} : from->levels[in->i64[i]];
}

/* Multiplies up to the new scale, and returns the first row that does not fit, or n. */
static size_t rescale(const struct tv_vector *in, size_t n, const struct tv_type *from,
                      const struct tv_type *to, struct tv_vector *out)
{
    const tv_i128 factor =
        tv_power_of_ten(to->scale - from->scale) * (from->id == TV_DATE ? TV_SECONDS_PER_DAY : 1);
    const bool wide = out->storage == TV_STORE_I128;
    if (wide && in->storage == TV_STORE_I64 && factor <= INT64_MAX) {
        for (size_t i = 0; i < n; i++)
            out->i128[i] = (tv_i128)in->i64[i] * (int64_t)factor;
        return n;
    }
    const tv_i128 highest = (wide ? tv_power_of_ten(TV_DEC_MAX_DIGITS) - 1 : INT64_MAX) / factor;
    const tv_i128 lowest = wide ? -highest : INT64_MIN / factor;
    for (size_t i = 0; i < n; i++) {
        const tv_i128 units = units_at(in, i);
        if (units < lowest || units > highest) return i;
        if (wide)
            out->i128[i] = units * factor;
        else
            out->i64[i] = (int64_t)(units * factor);
    }
    return n;
}

static tv_status fail_misfit(const struct tv_vector *in, const struct tv_type *from, const struct tv_type *to,
                             size_t row, struct tv_error *err)
{
    if (to->id == TV_FLOAT) {
        char text[TV_NUMBER_MAX_BYTES];
        const char *const end = tv_print_dec(text, units_at(in, row), from->scale, NULL);
        tv_fail(err, TV_ERR_OVERFLOW, "%.*s would lose digits as a float, beside the floats that it meets",
                (int)(end - text), text);
        tv_hint(err, "float(x) rounds it; dec(x, scale) or --type NAME=dec makes the floats exact instead");
    } else {
        tv_fail(err, TV_ERR_OVERFLOW, "a value of type %s does not fit a %s with %d decimals",
                tv_type_name(from->id), tv_type_name(to->id), to->scale);
    }
    err->row = row;
    return TV_ERR_OVERFLOW;
}

tv_status tv_vector_widen(struct tv_vector *vector, size_t n_rows, const struct tv_type *from,
                          const struct tv_type *to, struct tv_vector **out, struct tv_error *err)
{
    const enum tv_storage storage = tv_type_storage(to);
    if (vector->storage == TV_STORE_NONE || tv_type_equal(from, to)) {
        *out = vector->storage == TV_STORE_NONE ? tv_vector_constant(storage, NULL, n_rows)
                                                : tv_vector_retain(vector);
        TV_NEED(*out, err);
        return TV_OK;
    }
    /* A dictionary is flattened first, because an entry that no row uses must raise no error. */
    const bool constant = vector->form == TV_CONSTANT && n_rows > 0;
    const size_t n = constant ? 1 : n_rows;
    TV_AUTO_VECTOR struct tv_vector *in = constant ? tv_vector_retain(vector) : tv_vector_flatten(vector);
    TV_NEED(in && (to->id != TV_FLOAT || tv_vector_replace(&in, tv_vector_narrowed(in, n))), err);
    TV_AUTO_VECTOR struct tv_vector *wider = tv_vector_new_like(in, storage, n);
    TV_NEED(wider, err);
    if (to->id == TV_STR) {
        to_labels(in, n, from, wider->str);
    } else {
        const size_t misfit = to->id == TV_FLOAT ? to_floats(in, n, from->scale, true, wider->f64)
                                                 : rescale(in, n, from, to, wider);
        if (misfit < n) return fail_misfit(in, from, to, misfit, err);
    }
    wider->form = constant ? TV_CONSTANT : TV_FLAT;
    wider->n_rows = n_rows;
    *out = tv_vector_move(&wider);
    return TV_OK;
}
