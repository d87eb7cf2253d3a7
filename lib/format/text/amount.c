#include "format/text/amount.h"

#include "format/text/number.h"

#include <utf8proc.h>

enum { MINUS_SIGN = 0x2212 };

/* Whether the text is only signs and spaces. */
static bool is_signs(const char *at, const char *end)
{
    while (at < end) {
        utf8proc_int32_t c = 0;
        const utf8proc_ssize_t n_bytes = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &c);
        if (n_bytes < 1) return false;
        const bool is_sign = c == '-' || c == MINUS_SIGN || c == '(' || c == ')' || c == '%';
        const utf8proc_category_t category = utf8proc_category(c);
        if (!is_sign && category != UTF8PROC_CATEGORY_SC && category != UTF8PROC_CATEGORY_ZS) return false;
        at += n_bytes;
    }
    return true;
}

const char *tv_amount_hint(struct tv_text text)
{
    const char *const end = text.bytes + text.size;
    const char *first = text.bytes, *last = end;
    while (first < end && (*first < '0' || *first > '9'))
        first++;
    while (last > first && (last[-1] < '0' || last[-1] > '9'))
        last--;
    struct tv_number number;
    if (first == last || !is_signs(text.bytes, first) || !is_signs(last, end) ||
        tv_number_scan(text, '.', &number) != TV_NOT_A_NUMBER ||
        tv_number_scan(text, ',', &number) != TV_NOT_A_NUMBER)
        return NULL;
    const struct tv_text digits = {first, (size_t)(last - first)};
    if (tv_number_scan(digits, '.', &number) != TV_NOT_A_NUMBER)
        return "parse_number(COLUMN) reads such amounts, and dec(..., 2) around it makes them exact";
    if (tv_number_scan(digits, ',', &number) != TV_NOT_A_NUMBER)
        return "parse_number(COLUMN, \",\") reads such amounts, and dec(..., 2) around it makes them exact";
    return NULL;
}
