#include "value/parse.h"

#include "value/float_text.h"

#include <math.h>

/* Steps over a sign, and says whether it was a minus. */
static bool take_sign(const char **text, const char *end)
{
    if (*text == end || (**text != '-' && **text != '+')) return false;
    return *(*text)++ == '-';
}

static unsigned digit_of(char c)
{
    return (unsigned)(unsigned char)c - '0';
}

bool tv_parse_int(const char *text, size_t n_bytes, int64_t *value)
{
    const char *const end = text + n_bytes;
    const bool negative = take_sign(&text, end);
    if (text == end) return false;
    uint64_t magnitude = 0;
    for (; text < end; text++) {
        if (digit_of(*text) > 9 || magnitude > INT64_MAX / 10) return false;
        magnitude = magnitude * 10 + digit_of(*text);
    }
    if (magnitude > (uint64_t)INT64_MAX + negative) return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

bool tv_parse_dec(const char *text, size_t n_bytes, tv_i128 *units, unsigned *scale)
{
    const char *const end = text + n_bytes;
    const bool negative = take_sign(&text, end);
    const char *point = NULL;
    tv_i128 magnitude = 0;
    unsigned n_significant = 0;
    for (const char *at = text; at < end; at++) {
        if (*at == '.' && !point) {
            point = at;
            continue;
        }
        n_significant += magnitude != 0 || *at != '0';
        if (digit_of(*at) > 9 || n_significant > TV_DEC_MAX_DIGITS) return false;
        magnitude = magnitude * 10 + digit_of(*at);
    }
    const ptrdiff_t n_decimals = point ? end - point - 1 : 0;
    if (end - text == (point != NULL) || n_decimals > TV_DEC_MAX_DIGITS) return false;
    *units = negative ? -magnitude : magnitude;
    *scale = (unsigned)n_decimals;
    return true;
}

/* Whether a well-formed float has a digit other than 0 before its exponent. NaN and Inf have none. */
static bool has_nonzero_digit(const char *text, const char *end)
{
    for (; text < end && *text != 'e' && *text != 'E'; text++)
        if (*text >= '1' && *text <= '9') return true;
    return false;
}

bool tv_parse_float(const char *text, size_t n_bytes, double *value)
{
    const char *const end = text + n_bytes;
    const bool negative = take_sign(&text, end);
    /* The library would also take a second sign, and C's nan(...). */
    if (text == end || *text == '-' || *text == '+' || end[-1] == ')') return false;
    double magnitude;
    if (tv_float_scan(text, end, &magnitude) != end) return false;
    if ((magnitude == 0 || isinf(magnitude)) && has_nonzero_digit(text, end)) return false;
    *value = negative && !isnan(magnitude) ? -magnitude : magnitude;
    return true;
}

bool tv_parse_bool(const char *text, size_t n_bytes, bool *value)
{
    static const char *const words[2][3] = {{"false", "FALSE", "False"}, {"true", "TRUE", "True"}};
    if (n_bytes != 4 && n_bytes != 5) return false;
    const bool truth = n_bytes == 4;
    for (size_t i = 0; i < TV_COUNT(words[0]); i++) {
        if (memcmp(text, words[truth][i], n_bytes) != 0) continue;
        *value = truth;
        return true;
    }
    return false;
}
