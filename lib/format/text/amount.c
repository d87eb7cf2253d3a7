#include "format/text/amount.h"

#include "format/text/number.h"
#include "value/currency.h"

#include <math.h>
#include <utf8proc.h>

enum { MINUS_SIGN = 0x2212, POUND_SIGN = 0xa3, YEN_SIGN = 0xa5, RUPEE_SIGN = 0x20b9 };

struct signs {
    unsigned n_minuses, n_opening, n_closing, n_units;
    int32_t unit;
};

/* False unless the text is only signs and spaces. */
static bool count_signs(const char *at, const char *end, struct signs *signs)
{
    while (at < end) {
        const size_t n_letters = tv_is_letter(*at) ? tv_currency_size(at, (size_t)(end - at)) : 0;
        if (n_letters > 0) {
            signs->n_units++;
            signs->unit =
                at[0] << 16 | (uint8_t)at[1] << 8 | (n_letters > 2 && at[2] != '.' ? (uint8_t)at[2] : 0);
            at += n_letters;
            continue;
        }
        utf8proc_int32_t c = 0;
        const utf8proc_ssize_t n_bytes = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &c);
        if (n_bytes < 1) return false;
        at += n_bytes;
        if (c == '-' || c == MINUS_SIGN) {
            signs->n_minuses++;
        } else if (c == '(' || c == ')') {
            ++*(c == '(' ? &signs->n_opening : &signs->n_closing);
        } else if (c == '%' || utf8proc_category(c) == UTF8PROC_CATEGORY_SC) {
            signs->n_units++;
            signs->unit = c;
        } else if (utf8proc_category(c) != UTF8PROC_CATEGORY_ZS) {
            return false;
        }
    }
    return true;
}

/* A spreadsheet's accounting format shows zero as a dash beside the currency. */
static bool split_dash(struct tv_text text, struct tv_amount *out)
{
    struct signs signs = {0};
    if (!count_signs(text.bytes, text.bytes + text.size, &signs)) return false;
    *out = (struct tv_amount){{"0", 1}, false, signs.unit};
    return signs.n_minuses == 1 && signs.n_units == 1 && signs.unit != '%' &&
           signs.n_opening + signs.n_closing == 0;
}

bool tv_amount_split(struct tv_text text, struct tv_amount *out)
{
    enum { MAX_SIGN_BYTES = 12 };
    const char *const end = text.bytes + text.size;
    const char *first = text.bytes, *last = end;
    while (first < end && first < text.bytes + MAX_SIGN_BYTES && !tv_is_digit(*first) &&
           (*first != '.' || (first > text.bytes && tv_is_letter(first[-1]))))
        first++;
    if (first == end) return split_dash(text, out);
    while (last > first && last > end - TV_MIN(text.size, MAX_SIGN_BYTES) && !tv_is_digit(last[-1]))
        last--;
    const bool is_bare = last == end && first == text.bytes + (first > text.bytes && text.bytes[0] == '-');
    if (first == last || is_bare || !tv_is_digit(last[-1])) return false;

    struct signs signs = {0};
    if (!count_signs(text.bytes, first, &signs) || signs.n_closing > 0) return false;
    const unsigned n_opening = signs.n_opening;
    if (!count_signs(last, end, &signs) || signs.n_opening != n_opening || signs.n_closing != n_opening)
        return false;
    *out = (struct tv_amount){{first, (size_t)(last - first)}, signs.n_minuses + n_opening > 0, signs.unit};
    return signs.n_minuses + n_opening <= 1 && signs.n_units <= 1;
}

bool tv_unit_groups_by_comma(int32_t unit)
{
    return unit == '$' || unit == POUND_SIGN || unit == YEN_SIGN || unit == RUPEE_SIGN;
}

bool tv_amount_read(struct tv_text text, char decimal_mark, double *value, unsigned *n_decimals)
{
    struct tv_amount amount;
    text = tv_text_trim(text);
    if (!tv_amount_split(text, &amount)) amount = (struct tv_amount){.digits = text};
    struct tv_number number;
    union tv_cell cell;
    if (tv_number_scan(amount.digits, decimal_mark, &number) == TV_NOT_A_NUMBER ||
        !tv_number_value(amount.digits, decimal_mark, &number, &(struct tv_type){.id = TV_FLOAT}, &cell))
        return false;
    *value = amount.is_negative ? -cell.f64 : cell.f64;
    *n_decimals = TV_MIN(number.digits.most_decimals, TV_DEC_MAX_DIGITS);
    return isfinite(*value);
}

const char *tv_amount_hint(struct tv_text text)
{
    struct tv_amount amount;
    struct tv_number number;
    if (!tv_amount_split(text, &amount)) return NULL;
    if (tv_number_scan(amount.digits, '.', &number) != TV_NOT_A_NUMBER)
        return "parse_number(COLUMN) reads such amounts";
    if (tv_number_scan(amount.digits, ',', &number) != TV_NOT_A_NUMBER)
        return "parse_number(COLUMN, \",\") reads such amounts";
    return NULL;
}
