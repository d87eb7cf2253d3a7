#include "format/json/token.h"

#include <utf8proc.h>

#define UNICODE_ESCAPE_BYTES 6
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_BITS 10
#define BLOCK_BYTES 64

/* The value of an escape such as \u00e9, or -1. */
static int32_t code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
        const int letter = at[i] | ' ';
        if (at[i] >= '0' && at[i] <= '9')
            unit = unit * 16 + at[i] - '0';
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + letter - 'a' + 10;
        else
            return -1;
    }
    return unit;
}

static bool is_surrogate(int32_t unit, int32_t first)
{
    return unit >= first && unit < first + (1 << SURROGATE_BITS);
}

static char *take_escape(struct tv_json_lexer *lexer, char *at, int32_t *character)
{
    static const char meanings['u'] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    const uint8_t letter = (uint8_t)at[1];
    if (letter < sizeof meanings && meanings[letter]) {
        *character = (uint8_t)meanings[letter];
        return at + 2;
    }
    const int32_t unit = code_unit(at);
    if (unit < 0) return tv_json_expected(lexer, at, "an escape such as \\n, \\\\ or \\u00e9");
    *character = unit;
    if (!is_surrogate(unit, HIGH_SURROGATE) && !is_surrogate(unit, LOW_SURROGATE))
        return at + UNICODE_ESCAPE_BYTES;

    char *const second = at + UNICODE_ESCAPE_BYTES;
    const int32_t low = code_unit(second);
    if (!is_surrogate(unit, HIGH_SURROGATE) || !is_surrogate(low, LOW_SURROGATE))
        return tv_json_expected(lexer, at, "both halves of a surrogate pair");
    *character = 0x10000 + ((unit - HIGH_SURROGATE) << SURROGATE_BITS) + (low - LOW_SURROGATE);
    return second + UNICODE_ESCAPE_BYTES;
}

char *tv_json_string_rest(struct tv_json_lexer *lexer, char *at, char **content_end)
{
    char *out = at;
    while (*at == '\\') {
        int32_t character = 0;
        at = take_escape(lexer, at, &character);
        if (!at) return NULL;
        const size_t n_plain = tv_json_plain_run(at);
        if (content_end) { /* No character is longer than its escape. */
            out += utf8proc_encode_char(character, (uint8_t *)out);
            memmove(out, at, n_plain);
            out += n_plain;
        }
        at += n_plain;
    }
    if (*at != '"') return tv_json_expected(lexer, at, "a closing quote");
    if (content_end) *content_end = out;
    return at + 1;
}

static char *after_word(char *at, const char *word)
{
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

static char *take_digits(struct tv_json_lexer *lexer, char *at)
{
    char *const end = tv_json_digits(at);
    return end > at ? end : tv_json_expected(lexer, at, "a digit");
}

static char *take_number(struct tv_json_lexer *lexer, char *at, bool lowers_exponent)
{
    char *const first = at + (*at == '-');
    char *end = *first == 'I' ? after_word(first, "Infinity") : after_word(at, "NaN");
    if (end) return end;
    end = tv_json_digits(first);
    if (end == first) return tv_json_expected(lexer, at, "a value");
    if (*first == '0' && end > first + 1)
        return tv_json_expected(lexer, at, "a number without a leading zero");
    if (*end == '.') end = take_digits(lexer, end + 1);
    if (!end || (*end | ' ') != 'e') return end;
    if (lowers_exponent) *end = 'e';
    return take_digits(lexer, end + 1 + (end[1] == '+' || end[1] == '-'));
}

/* Types are settled as for any text, where 4E2 would be a label. */
char *tv_json_any_number(struct tv_json_lexer *lexer, char *at)
{
    return take_number(lexer, at, true);
}

/* true, false or null. */
static char *skip_word(struct tv_json_lexer *lexer, char *at)
{
    char *const end = *at == 'n'   ? after_word(at, "null")
                      : *at == 't' ? after_word(at, "true")
                                   : after_word(at, "false");
    return end ? end : tv_json_expected(lexer, at, "a value");
}

static char *skip_key(struct tv_json_lexer *lexer, char *at)
{
    if (*at != '"') return tv_json_expected(lexer, at, "a key in double quotes");
    at = tv_json_string(lexer, at, NULL);
    if (!at) return NULL;
    at = tv_json_space(lexer, at);
    return *at == ':' ? tv_json_space(lexer, at + 1) : tv_json_expected(lexer, at, "a colon");
}

static char *skip_container(struct tv_json_lexer *lexer, char *at, unsigned depth)
{
    if (depth == TV_JSON_MAX_DEPTH) return tv_json_expected(lexer, at, NULL);
    const bool is_object = *at == '{';
    const char closer = is_object ? '}' : ']';
    at = tv_json_space(lexer, at + 1);
    if (*at == closer) return at + 1;
    for (;; at = tv_json_space(lexer, at + 1)) {
        if (is_object) at = skip_key(lexer, at);
        if (at) at = tv_json_skip(lexer, at, depth + 1);
        if (!at) return NULL;
        at = tv_json_space(lexer, at);
        if (*at == closer) return at + 1;
        if (*at != ',') return tv_json_expected(lexer, at, is_object ? "a comma or }" : "a comma or ]");
    }
}

char *tv_json_skip(struct tv_json_lexer *lexer, char *at, unsigned depth)
{
    if (*at == '"') return tv_json_string(lexer, at, NULL);
    if (*at == '{' || *at == '[') return skip_container(lexer, at, depth);
    return *at >= 'a' ? skip_word(lexer, at) : take_number(lexer, at, false);
}

/* The bytes of a block that matter to the end of an array, a bit for each. */
struct marks {
    uint64_t quotes, brackets, spaces, others;
};

TV_INLINE struct marks find_marks(const char *block)
{
    struct marks marks = {0};
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(tv_lanes)) {
        const tv_lanes bytes = tv_lanes_load(block + i);
        marks.quotes |= (uint64_t)tv_lanes_bits(bytes == '"') << i;
        marks.brackets |= (uint64_t)tv_lanes_bits((bytes == '[') | (bytes == ']')) << i;
        marks.spaces |= (uint64_t)tv_lanes_bits(bytes == ' ') << i;
        marks.others |= (uint64_t)tv_lanes_bits((bytes < ' ') | (bytes == '\\')) << i;
    }
    return marks;
}

/* Counts the brackets outside strings. An escape, a line feed or the end leaves it to the full check. */
char *tv_json_skip_checked(struct tv_json_lexer *lexer, char *at, unsigned depth)
{
    size_t n_open = 0;
    uint64_t in_string = 0;
    for (char *block = at;; block += BLOCK_BYTES) {
        const struct marks marks = find_marks(block);
        in_string = marks.quotes ^ in_string >> 63;
        for (unsigned shift = 1; shift < BLOCK_BYTES; shift *= 2)
            in_string ^= in_string << shift;
        const uint64_t plain = ~in_string & (marks.others - 1) & ~marks.others;
        for (uint64_t bits = marks.brackets & plain; bits; bits &= bits - 1) {
            char *const bracket = block + __builtin_ctzll(bits);
            n_open += *bracket == '[' ? 1 : SIZE_MAX;
            if (n_open > 0) continue;
            lexer->has_space |= (marks.spaces & plain & (bits ^ (bits - 1))) != 0;
            return bracket + 1;
        }
        if (marks.others) return tv_json_skip(lexer, at, depth);
        lexer->has_space |= (marks.spaces & plain) != 0;
    }
}

char *tv_json_compact(char *start, const char *end)
{
    char *out = start;
    bool in_string = false;
    for (const char *at = start; at < end; at++) {
        if (TV_UNLIKELY(*at == '\\'))
            *out++ = *at++;
        else
            in_string ^= *at == '"';
        const char c = *out = *at;
        out += in_string | ((uint8_t)c > ' ');
    }
    return out;
}
