#include "format/text/number.h"

#include "column/parse.h"

#define MAX_MARKED_BYTES 128 /* of a number that must be copied to lose its marks */
#define MAX_SPELLED_DIGITS 200
#define FLOAT_EXACT_DIGITS 15

void tv_digits_merge(struct tv_digits *into, const struct tv_digits *other)
{
    if (other->any) {
        if (!into->any || other->fewest_decimals < into->fewest_decimals)
            into->fewest_decimals = other->fewest_decimals;
        into->any = true;
        into->most_decimals = TV_MAX(into->most_decimals, other->most_decimals);
        into->padded_decimals = TV_MAX(into->padded_decimals, other->padded_decimals);
        into->most_whole = TV_MAX(into->most_whole, other->most_whole);
    }
    into->has_exponent |= other->has_exponent;
    into->has_word |= other->has_word;
    into->has_quantity |= other->has_quantity;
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

static enum tv_number_verdict check_long_integer(struct tv_text text, char decimal_mark,
                                                 struct tv_number *number)
{
    union tv_cell value;
    if (!tv_number_value(text, decimal_mark, number, &(struct tv_type){.id = TV_INT}, &value))
        return TV_TOO_MANY_DIGITS;
    number->float_changes = (tv_i128)(double)value.i64 != value.i64;
    return TV_SOUND_NUMBER;
}

enum tv_number_verdict tv_number_scan(struct tv_text text, char decimal_mark, struct tv_number *out)
{
    *out = (struct tv_number){0};
    if (text.size == 0) return TV_NOT_A_NUMBER;
    const char *const end = text.bytes + text.size;
    const char *const start = text.bytes + (text.bytes[0] == '-' || text.bytes[0] == '+');
    if (start<end && * start> '9') {
        out->digits.has_word = out->digits.has_quantity = true;
        return is_float_word((struct tv_text){start, (size_t)(end - start)}) ? TV_SOUND_NUMBER
                                                                             : TV_NOT_A_NUMBER;
    }

    struct whole_part whole;
    if (!scan_whole_part(start, end, decimal_mark, &whole)) return TV_NOT_A_NUMBER;
    const bool has_fraction = whole.end < end && *whole.end == decimal_mark;
    const char *const rest = has_fraction ? skip_digits(whole.end + 1, end) : whole.end;
    const size_t n_decimals = (size_t)(rest - whole.end) - has_fraction;
    if (whole.n_digits + n_decimals == 0 || (has_fraction && n_decimals == 0 && rest == end))
        return TV_NOT_A_NUMBER;
    if (rest < end && (whole.group_mark || !is_exponent(rest, end))) return TV_NOT_A_NUMBER;
    if ((whole.group_mark || (has_fraction && decimal_mark != '.')) && text.size > MAX_MARKED_BYTES)
        return TV_NOT_A_NUMBER;

    const uint8_t decimals = (uint8_t)TV_MIN(n_decimals, MAX_SPELLED_DIGITS);
    out->is_grouped = whole.group_mark != 0;
    out->has_mark = has_fraction || whole.group_mark == '.' || whole.group_mark == ',';
    out->digits = (struct tv_digits){.any = true,
                                     .fewest_decimals = decimals,
                                     .most_decimals = decimals,
                                     .padded_decimals = rest[-1] == '0' ? decimals : 0,
                                     .most_whole = (uint8_t)TV_MIN(whole.n_digits, MAX_SPELLED_DIGITS),
                                     .has_exponent = rest < end || n_decimals > MAX_SPELLED_DIGITS,
                                     .has_quantity = !whole.like_a_code || start != text.bytes};

    if (text.bytes[0] == '+') return TV_LEADING_PLUS;
    if (whole.n_digits > 1 && *start == '0') return TV_LEADING_ZERO;
    if (rest == end && !has_fraction)
        return whole.n_digits > FLOAT_EXACT_DIGITS ? check_long_integer(text, decimal_mark, out)
                                                   : TV_SOUND_NUMBER;
    if (rest < end && *rest == 'E' && !has_fraction && start == text.bytes && tv_is_digit(rest[1]))
        return TV_LIKE_A_LABEL;

    /* Only an exponent of three digits, or hundreds of digits, can leave the range of a float. */
    union tv_cell value;
    const bool is_extreme = (end - rest > 3 && tv_is_digit(end[-3])) || text.size > MAX_SPELLED_DIGITS;
    if (is_extreme && !tv_number_value(text, decimal_mark, out, &(struct tv_type){.id = TV_FLOAT}, &value))
        return TV_BEYOND_RANGE;
    return TV_SOUND_NUMBER;
}

static size_t drop_marks(struct tv_text text, char decimal_mark, char plain[MAX_MARKED_BYTES])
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

static bool parse_units(struct tv_text text, unsigned scale, tv_i128 *units)
{
    unsigned written = 0;
    if (!tv_parse_dec(text.bytes, text.size, units, &written)) return false;
    for (; written > scale && *units % 10 == 0; written--)
        *units /= 10;
    return written <= scale && !__builtin_mul_overflow(*units, tv_power_of_ten(scale - written), units) &&
           tv_dec_fits(*units);
}

bool tv_number_value(struct tv_text text, char decimal_mark, const struct tv_number *number,
                     const struct tv_type *type, union tv_cell *out)
{
    char plain[MAX_MARKED_BYTES];
    if (number->is_grouped || (number->has_mark && decimal_mark != '.'))
        text = (struct tv_text){plain, drop_marks(text, decimal_mark, plain)};
    if (type->id == TV_FLOAT) return tv_parse_float(text.bytes, text.size, &out->f64);
    if (type->id == TV_INT && tv_parse_int(text.bytes, text.size, &out->i64)) return true;

    tv_i128 units = 0;
    if (!parse_units(text, type->scale, &units)) return false;
    if (type->wide) {
        out->i128 = units;
        return true;
    }
    out->i64 = (int64_t)units;
    return out->i64 == units;
}
