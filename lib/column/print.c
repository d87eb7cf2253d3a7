#include "column/print.h"

#include "column/digits.h"
#include "column/layout.h"

#include <math.h>

/* Where the default spelling of a float has no exponent, by the number of digits before its point. */
#define PLAIN_MIN_POINT (-3)
#define PLAIN_MAX_POINT 16
/* Digits move in blocks of this size, which is faster than moving just those that count. */
#define FLOAT_BLOCK_BYTES 24

static char *put_sign(char *out, bool negative)
{
    *out = '-';
    return out + negative;
}

static char *put_zeros(char *out, size_t count)
{
    memset(out, '0', count);
    return out + count;
}

char *tv_print_int(char *out, int64_t value)
{
    return tv_put_unsigned(put_sign(out, value < 0), tv_magnitude(value));
}

static char *put_wide(char *out, tv_u128 value)
{
    uint32_t eights[3];
    size_t n_eights = 0;
    for (; value > UINT64_MAX; value /= TV_1E8)
        eights[n_eights++] = (uint32_t)(value % TV_1E8);
    out = tv_put_unsigned(out, (uint64_t)value);
    while (n_eights > 0)
        out = tv_put_padded(out, eights[--n_eights], 8);
    return out;
}

/* Writes digits * 10^-n_decimals with all those decimals. */
static char *put_scaled(char *out, const char *digits, size_t n_digits, size_t n_decimals)
{
    const size_t n_whole = n_digits > n_decimals ? n_digits - n_decimals : 0;
    out = n_whole > 0 ? mempcpy(out, digits, n_whole) : put_zeros(out, 1);
    if (n_decimals == 0) return out;
    *out++ = '.';
    out = put_zeros(out, n_decimals - (n_digits - n_whole));
    return mempcpy(out, digits + n_whole, n_digits - n_whole);
}

/* Drops or adds zeros at the end of a number that has n_decimals. */
static char *fit_decimals(char *end, size_t n_decimals, size_t min_decimals)
{
    if (n_decimals < min_decimals) {
        if (n_decimals == 0) *end++ = '.';
        return put_zeros(end, min_decimals - n_decimals);
    }
    for (; n_decimals > min_decimals && end[-1] == '0'; n_decimals--)
        end--;
    return end - (end[-1] == '.');
}

char *tv_print_dec(char *out, tv_i128 units, unsigned scale, const struct tv_spelling *spelling)
{
    char digits[48];
    const char *const end = put_wide(digits, units < 0 ? 0 - (tv_u128)units : (tv_u128)units);
    out = put_scaled(put_sign(out, units < 0), digits, (size_t)(end - digits), scale);
    return spelling && spelling->kept ? fit_decimals(out, scale, spelling->min_decimals) : out;
}

static char *put_scientific(char *out, const char *digits, int n_digits, int exponent)
{
    out[0] = digits[0];
    out[1] = '.';
    memcpy(out + 2, digits + 1, FLOAT_BLOCK_BYTES);
    out += n_digits + (n_digits > 1);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    const uint32_t magnitude = (uint32_t)tv_magnitude(exponent);
    return tv_put_padded(out, magnitude, magnitude < 100 ? 2 : 3);
}

/* Writes digits * 10^exponent without an exponent. */
static char *put_plain(char *out, const char *digits, int n_digits, int exponent)
{
    const int point = n_digits + exponent;
    if (point <= 0) {
        out = mempcpy(out, "0.000000", 8);
        out = point >= -6 ? out - 6 - point : put_zeros(out, (size_t)(-6 - point));
        memcpy(out, digits, FLOAT_BLOCK_BYTES);
        return out + n_digits;
    }
    memcpy(out, digits, FLOAT_BLOCK_BYTES);
    if (exponent >= 0) return put_zeros(out + n_digits, (size_t)exponent);
    out[point] = '.';
    memcpy(out + point + 1, digits + point, FLOAT_BLOCK_BYTES);
    return out + n_digits + 1;
}

char *tv_print_float(char *out, double value, const struct tv_spelling *spelling)
{
    if (TV_UNLIKELY(isnan(value))) return mempcpy(out, "NaN", 3);
    out = put_sign(out, signbit(value) != 0);
    if (TV_UNLIKELY(isinf(value))) return mempcpy(out, "Inf", 3);

    uint64_t significand;
    int exponent;
    tv_float_shortest(value, &significand, &exponent);
    char digits[2 * FLOAT_BLOCK_BYTES] = {0};
    const int n_digits = (int)(tv_put_unsigned(digits, significand) - digits);
    const int point = n_digits + exponent;
    const bool kept = spelling && spelling->kept;
    if (!kept && (point < PLAIN_MIN_POINT || point > PLAIN_MAX_POINT))
        return put_scientific(out, digits, n_digits, point - 1);

    out = put_plain(out, digits, n_digits, exponent);
    const size_t n_decimals = exponent < 0 ? (size_t)-exponent : 0;
    const size_t min_decimals = kept ? spelling->min_decimals : 1;
    return n_decimals < min_decimals ? fit_decimals(out, n_decimals, min_decimals) : out;
}

static const char *bool_word(const char *word_for_true, bool value)
{
    if (!word_for_true) word_for_true = "true";
    if (value) return word_for_true;
    if (word_for_true[0] != 'T') return "false";
    return word_for_true[1] == 'R' ? "FALSE" : "False";
}

static void print_number(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell)
{
    char *const start = tv_bytes_room(out, TV_NUMBER_MAX_BYTES);
    if (!start) return;
    const struct tv_type *const type = &field->type;
    const char *end;
    if (type->id == TV_INT)
        end = tv_print_int(start, cell->i64);
    else if (type->id == TV_FLOAT)
        end = tv_print_float(start, cell->f64, &field->spelling);
    else
        end = tv_print_dec(start, type->wide ? cell->i128 : cell->i64, type->scale, &field->spelling);
    out->size += (size_t)(end - start);
}

static void print_moment(struct tv_bytes *out, const struct tv_field *field, int64_t value)
{
    const struct tv_spelling *const spelling = &field->spelling;
    if (field->type.id == TV_DATE) {
        const struct tv_moment midnight = {.seconds = value * TV_SECONDS_PER_DAY};
        tv_layout_print(out, spelling->layout ? spelling->layout : "%F", midnight, 0, 0);
        return;
    }
    const char *const iso = field->type.utc ? "%FT%T%f%Z" : "%FT%T%f";
    tv_layout_print(out, spelling->layout ? spelling->layout : iso,
                    tv_moment_from_units(value, field->type.scale), spelling->offset_minutes,
                    spelling->min_decimals);
}

static void print_text(struct tv_bytes *out, const tv_str *text)
{
    tv_bytes_add(out, tv_str_data(text), tv_str_size(text));
}

void tv_print_cell(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell)
{
    switch (field->type.id) {
    case TV_NULL:
        break;
    case TV_BOOL:
        tv_bytes_add_text(out, bool_word(field->spelling.layout, cell->u8));
        break;
    case TV_INT:
    case TV_DEC:
    case TV_FLOAT:
        print_number(out, field, cell);
        break;
    case TV_DATE:
    case TV_TIME:
        print_moment(out, field, cell->i64);
        break;
    case TV_FACTOR:
        print_text(out, &field->type.levels[cell->i64]);
        break;
    case TV_STR:
    case TV_BYTES:
        print_text(out, &cell->str);
        break;
    }
}
