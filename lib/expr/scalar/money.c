#include "expr/scalar/money.h"

#include "expr/grammar.h"
#include "value/currency.h"

#include <utf8proc.h>

enum { END = -1, NO_BREAK_SPACE = 0xa0, APOSTROPHE = 0x2019, NARROW_SPACE = 0x202f, MINUS_SIGN = 0x2212 };

struct reading {
    struct tv_span rest;
    unsigned n_signs;
    unsigned n_units; /* currency and percent signs */
    bool negative;
    bool in_parentheses;
};

static int32_t peek(const struct reading *reading)
{
    size_t n_bytes = 0;
    return reading->rest.size > 0 ? tv_span_first(reading->rest, &n_bytes) : END;
}

static void advance(struct reading *reading)
{
    size_t n_bytes = 0;
    tv_span_first(reading->rest, &n_bytes);
    reading->rest = (struct tv_span){reading->rest.data + n_bytes, reading->rest.size - n_bytes};
}

/* Reads the signs that may stand before or after the digits. */
static void read_signs(struct reading *reading, bool before)
{
    for (size_t size = 0;;
         reading->rest = (struct tv_span){reading->rest.data + size, reading->rest.size - size}) {
        reading->rest = tv_span_trim(reading->rest);
        if (reading->rest.size == 0) return;
        const int32_t c = tv_span_first(reading->rest, &size);
        const size_t n_letters = c >= 'A' ? tv_currency_size(reading->rest.data, reading->rest.size) : 0;
        if (c == '-' || c == MINUS_SIGN || (before && (c == '+' || c == '('))) {
            reading->n_signs++;
            reading->negative = c != '+';
            reading->in_parentheses |= c == '(';
        } else if (!before && c == ')' && reading->in_parentheses) {
            reading->in_parentheses = false;
        } else if (n_letters > 0 || (!before && c == '%') || utf8proc_category(c) == UTF8PROC_CATEGORY_SC) {
            reading->n_units++;
            size = TV_MAX(size, n_letters);
        } else {
            return;
        }
    }
}

static size_t copy_digits(struct reading *reading, struct tv_bytes *out)
{
    size_t n_digits = 0;
    for (; reading->rest.size > 0 && tv_is_digit(reading->rest.data[0]); advance(reading), n_digits++)
        tv_bytes_add_char(out, reading->rest.data[0]);
    return n_digits;
}

static bool at_thousands_mark(const struct reading *reading, char decimal_mark)
{
    const int32_t c = peek(reading);
    const bool is_mark = c == ',' || c == '.' || c == ' ' || c == '\'' || c == APOSTROPHE ||
                         c == NO_BREAK_SPACE || c == NARROW_SPACE;
    if (!is_mark || c == decimal_mark) return false;
    struct reading after = *reading;
    advance(&after);
    return after.rest.size > 0 && tv_is_digit(after.rest.data[0]);
}

/* The last group has three digits, and those before it three or, as in India, two. */
static bool copy_whole_part(struct reading *reading, char decimal_mark, struct tv_bytes *out)
{
    const bool starts_with_zero = peek(reading) == '0';
    size_t n_digits = copy_digits(reading, out);
    if (!at_thousands_mark(reading, decimal_mark)) return true;
    const int32_t mark = peek(reading);
    for (size_t fewest = 1; at_thousands_mark(reading, decimal_mark); fewest = 2) {
        if (peek(reading) != mark || n_digits < fewest || n_digits > 3) return false;
        advance(reading);
        n_digits = copy_digits(reading, out);
    }
    return n_digits == 3 && !starts_with_zero;
}

bool tv_money_simplify(struct tv_span text, char decimal_mark, struct tv_bytes *out)
{
    struct reading reading = {.rest = text};
    read_signs(&reading, true);
    const size_t sign_at = out->size;
    tv_bytes_add_char(out, '+');
    /* A spreadsheet's accounting format shows zero as a dash beside the currency sign. */
    if (reading.rest.size == 0 && reading.negative && !reading.in_parentheses && reading.n_signs == 1 &&
        reading.n_units == 1) {
        tv_bytes_add_char(out, '0');
        return true;
    }
    if (!copy_whole_part(&reading, decimal_mark, out)) return false;
    if (peek(&reading) == decimal_mark) {
        advance(&reading);
        tv_bytes_add_char(out, '.');
        copy_digits(&reading, out);
    }
    if ((peek(&reading) | ' ') == 'e' && !tv_currency_size(reading.rest.data, reading.rest.size)) {
        do {
            tv_bytes_add_char(out, reading.rest.data[0]);
            advance(&reading);
        } while (peek(&reading) == '+' || peek(&reading) == '-');
        copy_digits(&reading, out);
    }
    read_signs(&reading, false);
    if (reading.negative && !out->failed) out->data[sign_at] = '-';
    return reading.rest.size == 0 && reading.n_signs <= 1 && reading.n_units <= 1 && !reading.in_parentheses;
}
