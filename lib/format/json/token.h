/* The values of JSON (RFC 8259). Each function takes the start of something and returns its end, or else NULL
 * with the fault set. The text ends in TV_JSON_END_BYTES zeros, where everything stops. */
#ifndef TV_FORMAT_JSON_TOKEN_H
#define TV_FORMAT_JSON_TOKEN_H

#include "base/error.h"

#define TV_JSON_END_BYTES 32
#define TV_JSON_MAX_DEPTH 128
#define TV_JSON_EACH(byte) (UINT64_C(0x0101010101010101) * (byte))

struct tv_json_lexer {
    uint32_t line; /* counting the text's first as 1 */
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
    for (; tv_json_is_space(*at); at++)
        lexer->line += *at == '\n';
    return at;
}

/* The number of bytes before the first quote, backslash or control character. A byte below the bound borrows
 * from the next, which can mislead only after the first find. */
TV_INLINE size_t tv_json_plain_run(const char *text)
{
    for (size_t n_bytes = 0;; n_bytes += 8) {
        const uint64_t word = tv_load_u64(text + n_bytes);
        /* Flipping one bit brings the quote next to the control characters. */
        const uint64_t low = (word ^ TV_JSON_EACH(2)) - TV_JSON_EACH(0x21);
        const uint64_t backslash = (word ^ TV_JSON_EACH('\\')) - TV_JSON_EACH(1);
        const uint64_t found = (low | backslash) & ~word & TV_JSON_EACH(0x80);
        if (found) return n_bytes + (size_t)__builtin_ctzll(found) / 8;
    }
}

TV_INLINE char *tv_json_digits(char *at)
{
    for (;; at += 8) {
        const uint64_t values = tv_load_u64(at) ^ TV_JSON_EACH('0');
        const uint64_t others = (values | (values + TV_JSON_EACH(0x80 - 10))) & TV_JSON_EACH(0x80);
        if (others) return at + __builtin_ctzll(others) / 8;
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

TV_INLINE char *tv_json_number(struct tv_json_lexer *lexer, char *at)
{
    char *const first = at + (*at == '-');
    char *end = tv_json_digits(first);
    bool is_plain = end > first && (*first != '0' || end == first + 1);
    if (*end == '.') {
        end = tv_json_digits(end + 1);
        is_plain &= end[-1] != '.';
    }
    return TV_LIKELY(is_plain && (*end | ' ') != 'e') ? end : tv_json_any_number(lexer, at);
}

/* true, false or null. */
char *tv_json_word(struct tv_json_lexer *lexer, char *at);
/* Checks any value. `depth` counts the arrays and objects around it. */
char *tv_json_skip(struct tv_json_lexer *lexer, char *at, unsigned depth);
/* Removes the white space from a checked value, and returns its new end. */
char *tv_json_compact(char *start, const char *end);

#endif
