#include "value/regex/syntax.h"

#define WORD "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{200c}\\x{200d}"
#define NOT_WORD "\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\p{No}\\p{S}\\p{Z}\\p{C}"
#define ASCII_WORD "0-9A-Z_a-z"
#define UP_TO_LAST "-\\x{10ffff}"
#define BOUNDARY(word) "(?:(?<=[" word "])(?![" word "])|(?<![" word "])(?=[" word "]))"
#define NO_BOUNDARY(word) "(?:(?<=[" word "])(?=[" word "])|(?<![" word "])(?![" word "]))"

/* What a piece becomes outside brackets and within them; NULL where it stays. */
struct rewriting {
    const char *piece;
    const char *outside;
    const char *inside;
};

static const struct rewriting icu[] = {
    {"\\w", "[" WORD "]", WORD},
    {"\\W", "[^" WORD "]", NOT_WORD},
    {"\\b", BOUNDARY(WORD), NULL},
    {"\\B", NO_BOUNDARY(WORD), NULL},
    {".", "[^\\n\\r]", NULL},
    {"$", "(?=\\r?\\n?\\z)", NULL},
    {"[:word:]", NULL, WORD},
    {"[:alpha:]", NULL, "\\p{Alphabetic}"},
    {"[:alnum:]", NULL, "\\p{Alphabetic}\\p{Nd}"},
    {0},
};

static const struct rewriting re2[] = {
    {"\\w", "[" ASCII_WORD "]", ASCII_WORD},
    {"\\W", "[^" ASCII_WORD "]", "\\x00-/:-@\\[-\\^`{" UP_TO_LAST},
    {"\\d", "[0-9]", "0-9"},
    {"\\D", "[^0-9]", "\\x00-/:" UP_TO_LAST},
    {"\\s", "[\\t\\n\\f\\r ]", "\\t\\n\\f\\r "},
    {"\\S", "[^\\t\\n\\f\\r ]", "\\x00-\\x08\\x0b\\x0e-\\x1f!" UP_TO_LAST},
    {"\\b", BOUNDARY(ASCII_WORD), NULL},
    {"\\B", NO_BOUNDARY(ASCII_WORD), NULL},
    {"\\v", "\\x0b", "\\x0b"},
    {"$", "\\z", NULL},
    {"[:word:]", NULL, ASCII_WORD},
    {"[:alpha:]", NULL, "A-Za-z"},
    {"[:alnum:]", NULL, "0-9A-Za-z"},
    {"[:digit:]", NULL, "0-9"},
    {"[:lower:]", NULL, "a-z"},
    {"[:upper:]", NULL, "A-Z"},
    {"[:space:]", NULL, "\\t-\\r "},
    {"[:punct:]", NULL, "!-/:-@\\[-`{-~"},
    {"[:graph:]", NULL, "!-~"},
    {"[:print:]", NULL, " -~"},
    {0},
};

/* A walk over a pattern by pieces: an escape, a run between \Q and \E, a named class, or a byte. */
struct walk {
    struct tv_span rest;
    struct tv_span piece;
    bool in_brackets; /* of the piece */
};

static bool starts_with(struct tv_span text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(char c, const char *signs)
{
    return c != '\0' && strchr(signs, c);
}

static size_t span_through(struct tv_span text, const char *end)
{
    const char *const found = memmem(text.data + 2, text.size - 2, end, strlen(end));
    return found ? (size_t)(found - text.data) + strlen(end) : text.size;
}

static bool next_piece(struct walk *walk)
{
    const struct tv_span rest = walk->rest;
    if (rest.size == 0) return false;
    size_t size = 1;
    if (starts_with(rest, "\\Q")) {
        size = span_through(rest, "\\E");
    } else if (rest.data[0] == '\\') {
        size = TV_MIN(rest.size, 2);
    } else if (walk->in_brackets && starts_with(rest, "[:")) {
        const size_t n_named = span_through(rest, ":]");
        if (memchr(rest.data, ']', n_named) == rest.data + n_named - 1 && rest.data[n_named - 2] == ':')
            size = n_named;
    } else if (!walk->in_brackets && rest.data[0] == '[') {
        size += starts_with(rest, "[^");
        size += size < rest.size && rest.data[size] == ']'; /* it stands for itself there */
        walk->in_brackets = true;
    } else if (rest.data[0] == ']') {
        walk->in_brackets = false;
    }
    walk->piece = (struct tv_span){rest.data, size};
    walk->rest = (struct tv_span){rest.data + size, rest.size - size};
    return true;
}

static bool is_piece(const struct walk *walk, const char *text)
{
    return walk->piece.size == strlen(text) && starts_with(walk->piece, text);
}

/* Whether the piece opens options, as in (?im), of which one is the letter. */
static bool sets_option(const struct walk *walk, char letter)
{
    if (walk->in_brackets || !is_piece(walk, "(") || !starts_with(walk->rest, "?")) return false;
    for (size_t i = 1; i < walk->rest.size && is_one_of(walk->rest.data[i], "imsxU"); i++)
        if (walk->rest.data[i] == letter) return true;
    return false;
}

unsigned tv_regex_translate(struct tv_bytes *out, struct tv_span pattern, enum tv_regex_dialect dialect)
{
    unsigned differences = 0;
    bool has_lines = false, dot_takes_all = false, follows_class = false;
    for (struct walk walk = {.rest = pattern}; next_piece(&walk);) {
        has_lines |= sets_option(&walk, 'm');
        dot_takes_all |= sets_option(&walk, 's');
        const struct rewriting *rewriting = dialect == TV_REGEX_ICU ? icu : re2;
        while (rewriting->piece && !is_piece(&walk, rewriting->piece))
            rewriting++;
        const char *const text = walk.in_brackets ? rewriting->inside : rewriting->outside;
        const bool rewrites =
            text && !(has_lines && is_piece(&walk, "$")) && !(dot_takes_all && is_piece(&walk, "."));
        /* After a class, a hyphen makes no range. */
        if (follows_class && is_piece(&walk, "-")) tv_bytes_add_char(out, '\\');
        tv_bytes_add(out, rewrites ? text : walk.piece.data, rewrites ? strlen(text) : walk.piece.size);
        if (rewrites) differences |= walk.piece.size == 1 ? TV_REGEX_LINE_ENDS : TV_REGEX_CLASSES;
        follows_class = rewrites && walk.in_brackets;
    }
    return differences;
}

const char *tv_regex_find_set_operation(struct tv_span pattern)
{
    for (struct walk walk = {.rest = pattern}; next_piece(&walk);)
        if (walk.in_brackets && (starts_with(walk.rest, "&&[") || starts_with(walk.rest, "&&\\")))
            return walk.rest.data;
    return NULL;
}

/* For what follows an opening parenthesis: a group, a lookbehind, or options that leave the syntax alone. */
static bool opens_plainly(struct tv_span rest)
{
    if (!starts_with(rest, "?")) return !starts_with(rest, "*");
    if (starts_with(rest, "?<") || starts_with(rest, "?P<")) return true;
    size_t at = 1;
    while (at < rest.size && is_one_of(rest.data[at], "ims-"))
        at++;
    return at < rest.size && (rest.data[at] == ':' || rest.data[at] == ')');
}

enum tv_backtracking tv_regex_backtracking(struct tv_span pattern)
{
    bool jumps = false;
    for (struct walk walk = {.rest = pattern}; next_piece(&walk);) {
        if (walk.in_brackets) continue;
        const char first = walk.piece.data[0];
        const struct tv_span rest = walk.rest;
        const bool is_reference =
            first == '\\' && walk.piece.size > 1 && is_one_of(walk.piece.data[1], "123456789gkKQRX");
        const bool is_special_group =
            first == '('
                ? !opens_plainly(rest)
                : first == ')' && (starts_with(rest, "{") ||
                                   (rest.size > 1 && is_one_of(rest.data[0], "*+?") && rest.data[1] == '+'));
        if (is_reference || is_special_group) return TV_BACKTRACKS_BY_CONTEXT;
        jumps |= is_one_of(first, "*+?") && starts_with(rest, "+");
        if (first != '{') continue;
        size_t n_digits = 0, end = 0;
        while (n_digits < rest.size && rest.data[n_digits] >= '0' && rest.data[n_digits] <= '9')
            n_digits++;
        while (end < rest.size && is_one_of(rest.data[end], "0123456789,"))
            end++;
        jumps |= n_digits > 2 || starts_with((struct tv_span){rest.data + end, rest.size - end}, "}+");
    }
    return jumps ? TV_BACKTRACKS_IN_JUMPS : TV_BACKTRACKS_PLAINLY;
}
