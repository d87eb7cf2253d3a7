/* One word of bash: where it ends, and its value if nothing in it expands. */
#include "base/bytes.h"
#include "shell/scanner.h"

#include <ctype.h>

struct value {
    struct tv_bytes bytes;
    bool expands; /* other than by wildcards */
    size_t n_wildcards;
};

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static bool at_process_substitution(const struct tv_scanner *scanner)
{
    return is_one_of(scanner->at[0], "<>") && scanner->at[1] == '(';
}

bool tv_scan_at_word(const struct tv_scanner *scanner)
{
    return *scanner->at && (!is_one_of(*scanner->at, " \t\n;&|()<>") || at_process_substitution(scanner));
}

static tv_status skip_with_escapes(struct tv_scanner *scanner, char quote)
{
    for (; *scanner->at != quote; scanner->at++) {
        if (*scanner->at == '\\') scanner->at++;
        if (!*scanner->at) return tv_scan_fail(scanner, "a quote is never closed");
    }
    scanner->at++;
    return TV_OK;
}

static tv_status scan_single_quotes(struct tv_scanner *scanner, struct value *value)
{
    const char *const end = strchr(scanner->at, '\'');
    if (!end) return tv_scan_fail(scanner, "a quote is never closed");
    tv_bytes_add(&value->bytes, scanner->at, (size_t)(end - scanner->at));
    scanner->at = end + 1;
    return TV_OK;
}

/* At a `$` or a backtick. */
static tv_status scan_expansion(struct tv_scanner *scanner, bool quoted, struct value *value)
{
    const char next = scanner->at[1];
    if (*scanner->at == '$' && !isalnum((unsigned char)next) && !is_one_of(next, "_({[@*#?-$!\\") &&
        (quoted || !is_one_of(next, "'\""))) {
        tv_bytes_add_char(&value->bytes, *scanner->at++);
        return TV_OK;
    }
    value->expands = true;
    struct tv_shell_pipeline *only;
    if (tv_scan_take(scanner, "`")) return skip_with_escapes(scanner, '`');
    if (tv_scan_take(scanner, "$'")) return skip_with_escapes(scanner, '\'');
    if (tv_scan_take(scanner, "${")) return tv_scan_brackets(scanner, '\0', '}');
    if (tv_scan_take(scanner, "$[")) return tv_scan_brackets(scanner, '[', ']');
    if (tv_scan_take(scanner, "$("))
        return *scanner->at == '(' ? tv_scan_brackets(scanner, '(', ')') : tv_scan_nested(scanner, &only);
    scanner->at += next == '$' ? 2 : 1;
    return TV_OK;
}

static tv_status scan_double_quotes(struct tv_scanner *scanner, struct value *value)
{
    while (!tv_scan_take(scanner, "\"")) {
        if (!*scanner->at) return tv_scan_fail(scanner, "a quote is never closed");
        if (tv_scan_take(scanner, "\\\n")) continue;
        if (is_one_of(*scanner->at, "$`")) {
            TV_TRY(scan_expansion(scanner, true, value));
            continue;
        }
        if (*scanner->at == '\\' && is_one_of(scanner->at[1], "$`\"\\")) scanner->at++;
        tv_bytes_add_char(&value->bytes, *scanner->at++);
    }
    return TV_OK;
}

/* One character, or one quoted or expanded part. */
static tv_status scan_part(struct tv_scanner *scanner, struct value *value)
{
    if (tv_scan_take(scanner, "\\\n")) return TV_OK;
    if (tv_scan_take(scanner, "'")) return scan_single_quotes(scanner, value);
    if (tv_scan_take(scanner, "\"")) return scan_double_quotes(scanner, value);
    if (is_one_of(*scanner->at, "$`")) return scan_expansion(scanner, false, value);
    if (*scanner->at == '\\' && scanner->at[1])
        scanner->at++;
    else if (is_one_of(*scanner->at, "*?["))
        value->n_wildcards++;
    else if (is_one_of(*scanner->at, "{~"))
        value->expands = true;
    tv_bytes_add_char(&value->bytes, *scanner->at++);
    return TV_OK;
}

static tv_status skip_to_closer(struct tv_scanner *scanner, char opener, char closer, struct value *ignored)
{
    for (size_t n_open = 1; n_open > 0;) {
        if (!*scanner->at) return tv_scan_fail(scanner, "a bracket is never closed");
        /* Whether this starts a comment depends on the kind of brackets. */
        if (*scanner->at == '#' && closer == ')' && isspace((unsigned char)scanner->at[-1]))
            return tv_scan_fail(scanner, "cannot follow a comment in brackets");
        n_open += *scanner->at == opener;
        n_open -= *scanner->at == closer;
        TV_TRY(scan_part(scanner, ignored));
    }
    return TV_OK;
}

tv_status tv_scan_brackets(struct tv_scanner *scanner, char opener, char closer)
{
    TV_TRY(tv_scan_descend(scanner));
    struct value ignored = {0};
    const tv_status status = skip_to_closer(scanner, opener, closer, &ignored);
    tv_bytes_release(&ignored.bytes);
    scanner->depth--;
    return status;
}

static tv_status scan_parts(struct tv_scanner *scanner, struct tv_shell_word *word, struct value *value)
{
    while (tv_scan_at_word(scanner)) {
        word->side = NULL;
        if (at_process_substitution(scanner)) {
            const bool whole = *scanner->at == '<' && tv_scan_offset(scanner) == word->span.start;
            scanner->at += 2;
            value->expands = true;
            TV_TRY(tv_scan_nested(scanner, &word->side));
            if (!whole) word->side = NULL;
        } else if (is_one_of(*scanner->at, "=?*+@!") && scanner->at[1] == '(') { /* an array or a pattern */
            scanner->at += 2;
            value->expands = true;
            TV_TRY(tv_scan_brackets(scanner, '(', ')'));
        } else {
            TV_TRY(scan_part(scanner, value));
        }
    }
    word->span.end = tv_scan_offset(scanner);
    word->has_wildcard = value->n_wildcards > 0;
    if (value->expands) return TV_OK;
    const char *const text = tv_bytes_keep(&value->bytes, scanner->arena);
    TV_NEED(text, scanner->err);
    size_t n_special = 0;
    for (const char *c = text; *c; c++)
        n_special += is_one_of(*c, "*?[\\");
    if (!word->has_wildcard)
        word->literal = text;
    else if (n_special == value->n_wildcards) /* none of them was quoted */
        word->pattern = text;
    return TV_OK;
}

tv_status tv_scan_word(struct tv_scanner *scanner, struct tv_shell_word **out)
{
    *out = TV_NEW(scanner->arena, struct tv_shell_word);
    TV_NEED(*out, scanner->err);
    if (!tv_scan_at_word(scanner)) return tv_scan_fail(scanner, "a word is missing");
    (*out)->span.start = tv_scan_offset(scanner);
    struct value value = {0};
    const tv_status status = scan_parts(scanner, *out, &value);
    tv_bytes_release(&value.bytes);
    return status;
}
