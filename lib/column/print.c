#include "column/print.h"

#include "value/digits.h"
#include "value/layout.h"

#include <float.h>
#include <math.h>

/* Where the default spelling of a float has no exponent, by the number of digits before its point. */
#define PLAIN_MIN_POINT (-3)
#define PLAIN_MAX_POINT 16
#define FLOAT_DIGITS 17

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

/* A float's shortest digits, filled up with zeros to 17. They stay in registers: reading back a buffer that
 * was just written in pieces would stall. */
struct figures {
    char first;
    tv_u128 others; /* characters, as in memory */
    int count;      /* without the zeros at the end */
    int point;      /* how many come before it */
};

TV_INLINE struct figures figures_of(struct tv_decimal decimal)
{
    uint64_t digits = decimal.digits;
    int point = decimal.exponent + FLOAT_DIGITS;
    if (TV_UNLIKELY(digits == 0)) point = 1;
    for (; TV_UNLIKELY(digits < TV_1E8 * TV_1E8 / 100) && digits > 0; point--)
        digits *= 10;
    /* Most floats have 15, 16 or 17 digits here, and no branch could tell which. */
    static const uint8_t factors[] = {1, 10, 100};
    const int n_missing = (digits - 1 < TV_1E8 * TV_1E8 - 1) + (digits - 1 < TV_1E8 * TV_1E8 / 10 - 1);
    digits *= factors[n_missing];

    const uint32_t upper = (uint32_t)(digits / TV_1E8);
    const uint64_t middle = tv_eight_digits(upper % (uint32_t)TV_1E8);
    const uint64_t last = tv_eight_digits((uint32_t)(digits % TV_1E8));
    const int n_middle = (64 + 7 - __builtin_clzll(middle | 1)) / 8 - (middle == 0);
    const int n_last = (64 + 7 - __builtin_clzll(last | 1)) / 8;
    return (struct figures){.first = (char)('0' + upper / (uint32_t)TV_1E8),
                            .others = (tv_u128)(last + TV_ZERO_CHARS) << 64 | (middle + TV_ZERO_CHARS),
                            .count = 1 + n_middle + (-(last != 0) & (8 + n_last - n_middle)),
                            .point = point - n_missing};
}

TV_INLINE void put_chars(char *out, tv_u128 chars)
{
    const uint64_t halves[] = {(uint64_t)chars, (uint64_t)(chars >> 64)};
    memcpy(out, &halves[0], sizeof *halves);
    memcpy(out + sizeof *halves, &halves[1], sizeof *halves);
}

TV_INLINE char *put_scientific(char *out, struct figures figures)
{
    out[0] = figures.first;
    out[1] = '.';
    put_chars(out + 2, figures.others);
    out += figures.count + (figures.count > 1);
    *out++ = 'e';
    *out++ = figures.point < 1 ? '-' : '+';
    const uint32_t magnitude = (uint32_t)tv_magnitude(figures.point - 1);
    return tv_put_padded(out, magnitude, magnitude < 100 ? 2 : 3);
}

/* With at least one decimal, for a point within the plain range. The digits are written once from their
 * start, and once more from the point on. */
TV_INLINE char *put_plain(char *out, struct figures figures)
{
    const int n_whole = TV_MAX(figures.point, 1);
    const int n_zeros = n_whole - figures.point;
    memset(out, '0', 8);
    out[n_zeros + (n_zeros > 0)] = figures.first;
    put_chars(out + n_zeros + (n_zeros > 0) + 1, figures.others);
    put_chars(out + n_zeros + n_whole + 1, figures.others >> 8 * (n_whole - 1));
    out[n_whole] = '.';
    return out + TV_MAX(n_zeros + figures.count, n_whole + 1) + 1;
}

/* Beyond that range, for a column that was written without exponents. */
static char *put_long_plain(char *out, struct figures figures, size_t min_decimals)
{
    char digits[FLOAT_DIGITS] = {figures.first};
    put_chars(digits + 1, figures.others);
    const int exponent = figures.point - figures.count;
    const size_t n_decimals = (size_t)TV_MAX(-exponent, 0);
    out = put_zeros(put_scaled(out, digits, (size_t)figures.count, n_decimals), (size_t)TV_MAX(exponent, 0));
    return fit_decimals(out, n_decimals, min_decimals);
}

char *tv_print_decimal(char *out, struct tv_decimal decimal, const struct tv_spelling *spelling)
{
    const struct figures figures = figures_of(decimal);
    const bool kept = spelling && spelling->kept;
    out = put_sign(out, decimal.negative);
    if (TV_UNLIKELY(figures.point < PLAIN_MIN_POINT || figures.point > PLAIN_MAX_POINT))
        return kept && !spelling->has_exponents ? put_long_plain(out, figures, spelling->min_decimals)
                                                : put_scientific(out, figures);
    out = put_plain(out, figures);
    return kept ? fit_decimals(out, (size_t)TV_MAX(figures.count - figures.point, 1), spelling->min_decimals)
                : out;
}

char *tv_print_float(char *out, double value, const struct tv_spelling *spelling)
{
    if (isnan(value)) return mempcpy(out, "NaN", 3);
    if (isinf(value)) return mempcpy(put_sign(out, value < 0), "Inf", 3);
    struct tv_decimal decimal;
    if (spelling && spelling->is_single && fabs(value) <= FLT_MAX && (double)(float)value == value)
        decimal = tv_single_shortest((float)value);
    else
        tv_floats_shortest(&value, 1, &decimal);
    return tv_print_decimal(out, decimal, spelling);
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
    char *const start = tv_bytes_reserve(out, TV_NUMBER_MAX_BYTES);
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
