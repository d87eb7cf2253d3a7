#include "format/lines/pairs.h"

#include "format/lines/words.h"
#include "value/str.h"

#include <utf8proc.h>

#define OTHER_LINES_HINT "--pattern reads lines that are not only key=value pairs"

TV_INLINE const char *find_key_end(const char *at, const char *end)
{
    for (; at < end; at += sizeof(tv_lanes)) {
        const tv_lanes bytes = tv_lanes_load(at);
        const unsigned found = tv_lanes_bits((bytes <= ' ') | (bytes == '=') | (bytes == '"'));
        if (found) return TV_MIN(at + __builtin_ctz(found), end);
    }
    return end;
}

/* `end` if there is none. */
static const char *find_closing_quote(const char *at, const char *end, bool *has_escapes)
{
    while (at < end) {
        const tv_lanes bytes = tv_lanes_load(at);
        const unsigned found = tv_lanes_bits((bytes == '"') | (bytes == '\\'));
        at += found ? (size_t)__builtin_ctz(found) : sizeof bytes;
        if (!found) continue;
        if (at >= end || *at == '"') break;
        *has_escapes = true;
        at += 2;
    }
    return TV_MIN(at, end);
}

/* A time or a [tag] before the pairs must not become a column. */
static bool is_name(struct tv_text word)
{
    for (size_t i = 0; i < word.size; i++) {
        const char c = word.bytes[i];
        const bool is_letter = ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_';
        if (!is_letter && (i == 0 || !((c >= '0' && c <= '9') || c == '.' || c == '-'))) return false;
    }
    return true;
}

static tv_status fail_pair(const char *start, const char *end, const char *fault, struct tv_error *err)
{
    tv_fail(err, TV_ERR_BAD_INPUT, "%s %s", tv_quote(start, (size_t)(end - start)).text, fault);
    return tv_hint(err, OTHER_LINES_HINT);
}

tv_status tv_pair_take(struct tv_text *line, struct tv_pair *out, struct tv_error *err)
{
    const char *const start = line->bytes, *const end = start + line->size;
    const char *at = find_key_end(start, end);
    *out = (struct tv_pair){.key = {start, (size_t)(at - start)}, .is_flag = at == end || tv_is_blank(*at)};
    if (at == start || (out->is_flag ? !is_name(out->key) : *at != '='))
        return fail_pair(start, tv_find_blank(at, end, true), "is not key=value", err);
    if (!out->is_flag) {
        out->is_quoted = ++at < end && *at == '"';
        out->value.bytes = at += out->is_quoted;
        at = out->is_quoted ? find_closing_quote(at, end, &out->has_escapes) : tv_find_blank(at, end, true);
        out->value.size = (size_t)(at - out->value.bytes);
    }
    if (out->is_quoted && at == end) return fail_pair(start, end, "has a quote that is never closed", err);
    at += out->is_quoted;
    if (at < end && !tv_is_blank(*at))
        return fail_pair(start, tv_find_blank(at, end, true), "goes on after its closing quote", err);
    while (at < end && tv_is_blank(*at))
        at++;
    *line = (struct tv_text){at, (size_t)(end - at)};
    return TV_OK;
}

/* The number after a backslash and a letter, or -1. */
static int64_t read_hex(const char *escape, const char *end, size_t n_digits)
{
    if ((size_t)(end - escape) < 2 + n_digits) return -1;
    int64_t number = 0;
    for (const char *at = escape + 2; at < escape + 2 + n_digits; at++) {
        const char small = (char)(*at | ' ');
        if (!(*at >= '0' && *at <= '9') && !(small >= 'a' && small <= 'f')) return -1;
        number = 16 * number + (*at <= '9' ? *at - '0' : small - 'a' + 10);
    }
    return number;
}

/* Gives the length of \xHH, \uHHHH, a surrogate pair or \UHHHHHHHH, or 0 if it is none of them. */
static size_t put_numbered(const char *escape, const char *end, char **out)
{
    const size_t n_digits = escape[1] == 'x' ? 2 : escape[1] == 'u' ? 4 : escape[1] == 'U' ? 8 : 0;
    size_t length = 2 + n_digits;
    int64_t number = n_digits ? read_hex(escape, end, n_digits) : -1;
    if (number >= 0xd800 && number < 0xdc00) {
        const char *const second = escape + length;
        const int64_t low = read_hex(second, end, 4);
        if (low < 0xdc00 || low > 0xdfff || memcmp(second, "\\u", 2) != 0) return 0;
        number = 0x10000 + ((number - 0xd800) << 10) + (low - 0xdc00);
        length += 6;
    }
    if (number < 0 || number > INT32_MAX || !utf8proc_codepoint_valid((int32_t)number)) return 0;
    if (n_digits == 2)
        *(*out)++ = (char)number;
    else
        *out += utf8proc_encode_char((int32_t)number, (uint8_t *)*out);
    return length;
}

/* Before anything else a backslash is text, as in "C:\Users". */
tv_status tv_pair_unescape(struct tv_text value, char *out, size_t *size, struct tv_error *err)
{
    static const char letters[] = "\"\\/abfnrtv", meanings[] = "\"\\/\a\b\f\n\r\t\v";
    const char *const end = value.bytes + value.size;
    char *to = out;
    for (const char *at = value.bytes; at < end;) {
        const bool is_escape = *at == '\\' && at + 1 < end;
        const char *const letter = is_escape ? memchr(letters, at[1], strlen(letters)) : NULL;
        const size_t length = letter ? 2 : is_escape ? put_numbered(at, end, &to) : 0;
        if (letter) *to++ = meanings[letter - letters];
        if (length == 0) *to++ = *at;
        at += TV_MAX(length, 1);
    }
    *size = (size_t)(to - out);
    if (tv_utf8_valid_prefix(out, *size) == *size) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not UTF-8", tv_quote(value.bytes, value.size).text);
}
