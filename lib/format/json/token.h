/* The values of JSON (RFC 8259). Each function takes the start of something and returns its end, or else NULL
 * with the fault set. The text ends in TV_JSON_END_BYTES zeros, where everything stops. */
#ifndef TV_FORMAT_JSON_TOKEN_H
#define TV_FORMAT_JSON_TOKEN_H

#include "base/error.h"
#include "base/lanes.h"

#define TV_JSON_END_BYTES 32
#define TV_JSON_MAX_DEPTH 128

struct tv_json_lexer {
    uint32_t line;  /* counting the text's first as 1 */
    bool has_space; /* some has been passed since this was cleared */
    const char *fault_at;
    const char *expected; /* there; NULL if the text nests too deeply */
};

static inline char *tv_json_expected(struct tv_json_lexer *lexer, const char *at, const char *what)
{
    lexer->fault_at = at;
    lexer->expected = what;
    return NULL;
}

static inline bool tv_json_is_space(char c)
{
    return (uint8_t)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

TV_INLINE char *tv_json_space(struct tv_json_lexer *lexer, char *at)
{
    for (; tv_json_is_space(*at); at++) {
        lexer->line += *at == '\n';
        lexer->has_space = true;
    }
    return at;
}

/* The number of bytes before the first quote, backslash or control character. */
TV_INLINE size_t tv_json_plain_run(const char *text)
{
    for (size_t n_bytes = 0;; n_bytes += sizeof(tv_lanes)) {
        const tv_lanes bytes = tv_lanes_load(text + n_bytes);
        /* Flipping one bit brings the quote next to the control characters. */
        const unsigned found = tv_lanes_bits(((bytes ^ 2) <= ' ') | (bytes == '\\'));
        if (TV_LIKELY(found)) return n_bytes + (unsigned)__builtin_ctz(found);
    }
}

TV_INLINE char *tv_json_digits(char *at)
{
    for (;; at += sizeof(tv_lanes)) {
        const unsigned others = ~tv_lanes_bits(tv_lanes_load(at) - '0' <= 9);
        if (TV_LIKELY((uint16_t)others)) return at + (unsigned)__builtin_ctz(others);
    }
}

/* Takes the place within a string where its plain run ended. */
char *tv_json_string_rest(struct tv_json_lexer *lexer, char *at, char **content_end);

/* Unless content_end is NULL, resolves escapes in place and sets it. The content starts after the quote. */
TV_INLINE char *tv_json_string(struct tv_json_lexer *lexer, char *at, char **content_end)
{
    at += 1 + tv_json_plain_run(at + 1);
    if (TV_UNLIKELY(*at != '"')) return tv_json_string_rest(lexer, at, content_end);
    if (content_end) *content_end = at;
    return at + 1;
}

/* Also takes NaN, Infinity and -Infinity, which Python writes. */
char *tv_json_any_number(struct tv_json_lexer *lexer, char *at);

/* The part before any exponent. It sets no fault. */
TV_INLINE char *tv_json_plain_number(char *at)
{
    char *const first = at + (*at == '-');
    char *const point = tv_json_digits(first);
    if (TV_UNLIKELY((point == first) | ((*first == '0') & (point > first + 1)))) return NULL;
    if (*point != '.') return point;
    char *const end = tv_json_digits(point + 1);
    return end > point + 1 ? end : NULL;
}

TV_INLINE char *tv_json_number(struct tv_json_lexer *lexer, char *at)
{
    char *const end = tv_json_plain_number(at);
    return TV_LIKELY(end && (*end | ' ') != 'e') ? end : tv_json_any_number(lexer, at);
}

/* Checks any value, and leaves it as it is. `depth` counts the arrays and objects around it. */
char *tv_json_skip(struct tv_json_lexer *lexer, char *at, unsigned depth);
/* The same for an array that has been checked before. */
char *tv_json_skip_checked(struct tv_json_lexer *lexer, char *at, unsigned depth);
/* Removes the white space from a checked value, and returns its new end. */
char *tv_json_compact(char *start, const char *end);

#endif
