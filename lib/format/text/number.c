#include "format/text/number.h"

#include "column/print.h"
#include "column/widen.h"
#include "value/parse.h"

#define MAX_SPELLED_DIGITS 200
#define FLOAT_EXACT_DIGITS 15
#define FLOAT_MOST_DIGITS 17
#define FLOAT_EXACT_INTS ((int64_t)1 << 53)

void tv_digits_merge(struct tv_digits *into, const struct tv_digits *other)
{
    into->signs |= other->signs;
    if (!other->any) return;
    if (!into->any || other->fewest_decimals < into->fewest_decimals)
        into->fewest_decimals = other->fewest_decimals;
    if (!into->any || other->fewest_whole < into->fewest_whole) into->fewest_whole = other->fewest_whole;
    into->any = true;
    into->most_decimals = TV_MAX(into->most_decimals, other->most_decimals);
    into->padded_decimals = TV_MAX(into->padded_decimals, other->padded_decimals);
    into->most_whole = TV_MAX(into->most_whole, other->most_whole);
}

static bool prints_as(double value, uint64_t units, int exponent)
{
    for (; units > 0 && units % 10 == 0; units /= 10)
        exponent++;
    uint64_t shortest = 0;
    int own_exponent = 0;
    tv_float_shortest(value, &shortest, &own_exponent);
    return shortest == units && own_exponent == exponent;
}

bool tv_float_gives_back(uint64_t units, unsigned n_decimals)
{
    return prints_as(tv_dec_to_float(units, n_decimals), units, -(int)n_decimals);
}

static const char *skip_digits(const char *at, const char *end)
{
    for (; end - at >= 8; at += 8) {
        const uint64_t values = tv_load_u64(at) ^ 0x3030303030303030;
        const uint64_t others = (values | (values + 0x7676767676767676)) & 0x8080808080808080;
        if (others) return at + __builtin_ctzll(others) / 8;
    }
    while (at < end && tv_is_digit(*at))
        at++;
    return at;
}

/* The size of the thousands mark at `at`, or 0. */
static size_t group_mark_size(const char *at, const char *end, char decimal_mark)
{
    static const char *const long_marks[] = {"\u00a0", "\u202f", "\u2009", "\u2019"};
    if (at == end || *at == decimal_mark) return 0;
    if (*at == ',' || *at == '.' || *at == '\'' || *at == ' ') return 1;
    for (size_t i = 0; i < TV_COUNT(long_marks); i++) {
        const size_t size = strlen(long_marks[i]);
        if ((size_t)(end - at) >= size && memcmp(at, long_marks[i], size) == 0) return size;
    }
    return 0;
}

struct whole_part {
    const char *end;
    size_t n_digits;
    char group_mark; /* its first byte, or 0 */
    bool like_a_code;
    bool proves_marks;
};

/* Groups have three digits, or two before the last as in India. */
static bool scan_whole_part(const char *start, const char *end, char decimal_mark, struct whole_part *out)
{
    const char *at = skip_digits(start, end);
    const char *const mark = at;
    const size_t n_leading = (size_t)(at - start), mark_size = group_mark_size(at, end, decimal_mark);
    *out = (struct whole_part){.end = at, .n_digits = n_leading};
    if (mark_size == 0) return true;
    if (n_leading == 0 || n_leading > 3 || *start == '0') return false;

    size_t n_groups = 1, width = 0;
    bool all_octets = n_leading < 3 || memcmp(start, "255", 3) <= 0;
    for (; (size_t)(end - at) > mark_size && memcmp(at, mark, mark_size) == 0; n_groups++) {
        const char *const group = at + mark_size;
        const bool may_be_short = *mark == ',' && n_leading < 3 && width != 3;
        at = skip_digits(group, end);
        width = (size_t)(at - group);
        if (width != 3 && !(width == 2 && may_be_short)) return false;
        all_octets = all_octets && memcmp(group, "255", width) <= 0;
        out->n_digits += width;
    }
    out->end = at;
    out->group_mark = *mark;
    out->like_a_code = at == end && ((*mark == ' ' && n_leading == 3 && n_groups >= 3) ||
                                     (*mark == '.' && n_groups == 4 && all_octets));
    /* A list or a code has even groups with commas or points between them, or any with plain spaces. */
    out->proves_marks = mark_size > 1 || *mark == '\'' ||
                        (*mark != ' ' && n_groups > 2 && n_leading < 3 && !out->like_a_code);
    return width == 3;
}

static bool is_float_word(struct tv_text text)
{
    static const char *const words[] = {"NaN", "nan", "NAN", "Inf", "inf", "INF", "Infinity", "infinity"};
    for (size_t i = 0; i < TV_COUNT(words); i++)
        if (tv_text_is(text, words[i])) return true;
    return false;
}

static bool is_exponent(const char *at, const char *end)
{
    if (*at != 'e' && *at != 'E') return false;
    at++;
    if (at < end && (*at == '+' || *at == '-')) at++;
    return at < end && skip_digits(at, end) == end;
}

static bool float_of(struct tv_text text, char decimal_mark, const struct tv_number *number, double *value)
{
    union tv_cell cell = {.f64 = 0};
    const bool fits = tv_number_value(text, decimal_mark, number, &(struct tv_type){.id = TV_FLOAT}, &cell);
    *value = cell.f64;
    return fits;
}

static enum tv_number_verdict check_long_integer(struct tv_text text, char decimal_mark,
                                                 struct tv_number *number)
{
    union tv_cell value;
    if (!tv_number_value(text, decimal_mark, number, &(struct tv_type){.id = TV_INT}, &value))
        return TV_TOO_MANY_DIGITS;
    number->float_changes = (tv_i128)(double)value.i64 != value.i64;
    if (value.i64 > FLOAT_EXACT_INTS || value.i64 < -FLOAT_EXACT_INTS)
        number->digits.signs |= TV_HAS_EXTRA_DIGITS;
    return TV_SOUND_NUMBER;
}

static enum tv_number_verdict check_long_decimal(struct tv_text text, char decimal_mark, size_t n_decimals,
                                                 struct tv_number *number)
{
    double value = 0;
    if (!float_of(text, decimal_mark, number, &value)) return TV_BEYOND_RANGE;
    size_t size = text.size, n_digits = 0;
    for (; n_decimals > 0 && text.bytes[size - 1] == '0'; n_decimals--)
        size--;
    uint64_t units = 0;
    for (size_t i = 0; i < size && n_digits <= FLOAT_MOST_DIGITS; i++) {
        if (!tv_is_digit(text.bytes[i])) continue;
        units = units * 10 + (uint64_t)(text.bytes[i] - '0');
        n_digits += units > 0;
    }
    number->float_changes = n_digits > FLOAT_MOST_DIGITS;
    if (number->float_changes || (units > 0 && !prints_as(value, units, -(int)n_decimals)))
        number->digits.signs |= TV_HAS_EXTRA_DIGITS;
    return TV_SOUND_NUMBER;
}

static enum tv_number_verdict check_exponent(struct tv_text text, char decimal_mark, struct tv_number *number)
{
    double value = 0;
    if (!float_of(text, decimal_mark, number, &value)) return TV_NOT_A_NUMBER;
    char printed[TV_NUMBER_MAX_BYTES];
    const size_t size = (size_t)(tv_print_float(printed, value, NULL) - printed);
    char *const point = memchr(printed, '.', size);
    if (point) *point = decimal_mark;
    if (size != text.size || memcmp(printed, text.bytes, size) != 0) number->digits.signs |= TV_HAS_ODD_FORM;
    return TV_SOUND_NUMBER;
}

static enum tv_number_verdict scan_word(struct tv_text text, struct tv_text word, struct tv_number *out)
{
    const bool is_usual = tv_text_is(text, "NaN") || tv_text_is(text, "Inf") || tv_text_is(text, "-Inf");
    out->digits.signs = TV_HAS_WORD | TV_HAS_QUANTITY | (is_usual ? 0 : TV_HAS_ODD_FORM);
    return is_float_word(word) ? TV_SOUND_NUMBER : TV_NOT_A_NUMBER;
}

/* For the digits from `start` to `end`, which have no exponent. */
static uint16_t signs_of(const char *start, const char *end, const struct whole_part *whole, bool is_negative)
{
    const char *nonzero = start;
    while (nonzero < end && (*nonzero == '0' || !tv_is_digit(*nonzero)))
        nonzero++;
    unsigned signs = whole->group_mark ? TV_HAS_GROUPS : 0;
    if (whole->proves_marks || (whole->group_mark && whole->end < end)) signs |= TV_HAS_PROOF;
    if (nonzero - start >= (ptrdiff_t)strlen("0.0000")) signs |= TV_HAS_TINY;
    if (whole->n_digits == 0 || (is_negative && nonzero == end)) signs |= TV_HAS_ODD_FORM;
    return (uint16_t)signs;
}

enum tv_number_verdict tv_number_scan(struct tv_text text, char decimal_mark, struct tv_number *out)
{
    *out = (struct tv_number){0};
    if (text.size == 0) return TV_NOT_A_NUMBER;
    const bool is_negative = text.bytes[0] == '-';
    const char *const end = text.bytes + text.size;
    const char *const start = text.bytes + (is_negative || text.bytes[0] == '+');
    if (start != end && *start > '9')
        return scan_word(text, (struct tv_text){start, (size_t)(end - start)}, out);

    struct whole_part whole;
    if (!scan_whole_part(start, end, decimal_mark, &whole)) return TV_NOT_A_NUMBER;
    const bool has_fraction = whole.end < end && *whole.end == decimal_mark;
    const char *const rest = has_fraction ? skip_digits(whole.end + 1, end) : whole.end;
    const size_t n_decimals = (size_t)(rest - whole.end) - has_fraction;
    const bool ends_in_mark = has_fraction && n_decimals == 0 && rest == end;
    if (whole.n_digits + n_decimals == 0 || (ends_in_mark && (decimal_mark != '.' || whole.group_mark)))
        return TV_NOT_A_NUMBER;
    if (rest < end && (whole.group_mark || !is_exponent(rest, end))) return TV_NOT_A_NUMBER;
    if ((whole.group_mark || (has_fraction && decimal_mark != '.')) && text.size > TV_MAX_MARKED_BYTES)
        return TV_NOT_A_NUMBER;

    const uint8_t decimals = (uint8_t)TV_MIN(n_decimals, MAX_SPELLED_DIGITS);
    const uint8_t n_whole = (uint8_t)TV_MIN(whole.n_digits, MAX_SPELLED_DIGITS);
    out->has_mark = has_fraction || whole.group_mark == '.' || whole.group_mark == ',';
    out->n_whole_bytes = (uint8_t)TV_MIN(whole.end - text.bytes, UINT8_MAX);
    if (rest < end) {
        const bool is_label = !has_fraction && start == text.bytes && tv_is_digit(rest[1]);
        out->digits.signs = TV_HAS_EXPONENT | (is_label ? TV_HAS_LABEL : TV_HAS_SCIENCE);
    } else {
        out->digits = (struct tv_digits){true,
                                         decimals,
                                         decimals,
                                         rest[-1] == '0' ? decimals : 0,
                                         n_whole,
                                         n_whole,
                                         signs_of(start, end, &whole, is_negative)};
    }
    if (is_negative) out->digits.signs |= TV_HAS_MINUS;
    if (n_decimals > MAX_SPELLED_DIGITS || ends_in_mark) out->digits.signs |= TV_HAS_ODD_FORM;
    if (!whole.like_a_code || start != text.bytes) out->digits.signs |= TV_HAS_QUANTITY;

    if (text.bytes[0] == '+') return TV_LEADING_PLUS;
    if (whole.n_digits > 1 && *start == '0') return TV_LEADING_ZERO;
    if (rest < end) return check_exponent(text, decimal_mark, out);
    if (whole.n_digits + n_decimals <= FLOAT_EXACT_DIGITS) return TV_SOUND_NUMBER;
    return has_fraction && !ends_in_mark ? check_long_decimal(text, decimal_mark, n_decimals, out)
                                         : check_long_integer(text, decimal_mark, out);
}

size_t tv_number_drop_marks(struct tv_text text, char decimal_mark, char *plain)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char c = text.bytes[i];
        if (c == decimal_mark)
            plain[size++] = '.';
        else if (tv_is_digit(c) || c == '-' || c == '+' || c == 'e' || c == 'E')
            plain[size++] = c;
    }
    return size;
}

static bool parse_units(struct tv_text text, unsigned scale, bool takes_exponent, tv_i128 *units)
{
    size_t size = 0;
    while (size < text.size && (text.bytes[size] | ' ') != 'e')
        size++;
    int64_t exponent = 0;
    unsigned written = 0;
    if (!tv_parse_dec(text.bytes, size, units, &written) ||
        (size < text.size &&
         (!takes_exponent || !tv_parse_int(text.bytes + size + 1, text.size - size - 1, &exponent))) ||
        exponent < -2 * TV_DEC_MAX_DIGITS || exponent > TV_DEC_MAX_DIGITS)
        return false;
    int64_t shift = exponent + scale - written;
    for (; shift < 0 && *units % 10 == 0; shift++)
        *units /= 10;
    return shift >= 0 && shift <= TV_DEC_MAX_DIGITS &&
           !__builtin_mul_overflow(*units, tv_power_of_ten((unsigned)shift), units) && tv_dec_fits(*units);
}

bool tv_number_value(struct tv_text text, char decimal_mark, const struct tv_number *number,
                     const struct tv_type *type, union tv_cell *out)
{
    char plain[TV_MAX_MARKED_BYTES];
    if (tv_number_has_marks(number, decimal_mark))
        text = (struct tv_text){plain, tv_number_drop_marks(text, decimal_mark, plain)};
    if (type->id == TV_FLOAT && (number->digits.signs & TV_HAS_EXPONENT)) {
        /* Past the range, as a p-value of 5e-1029 is, the nearest float is 0 or infinite. */
        const char *const end = text.bytes + text.size;
        return tv_float_scan(text.bytes + (text.bytes[0] == '+'), end, &out->f64) == end;
    }
    if (type->id == TV_FLOAT) return tv_parse_float(text.bytes, text.size, &out->f64);
    if (type->id == TV_INT && tv_parse_int(text.bytes, text.size, &out->i64)) return true;

    tv_i128 units = 0;
    if (!parse_units(text, type->scale, type->id == TV_DEC && (number->digits.signs & TV_HAS_SCIENCE),
                     &units))
        return false;
    if (type->wide) {
        out->i128 = units;
        return true;
    }
    out->i64 = (int64_t)units;
    return out->i64 == units;
}
