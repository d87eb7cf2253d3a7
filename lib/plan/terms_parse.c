/* Lists of columns and named expressions, from the words of a command. */
#include "plan/terms.h"

#include "column/cols.h"

/* The place of the = in NAME=EXPR, or 0 if the text has another form. */
static size_t assignment_at(const char *text)
{
    const size_t at = tv_cols_span(text, "=");
    if (at == 0 || text[at] != '=' || text[at + 1] == '=' || strchr("<>!", text[at - 1])) return 0;
    return at;
}

static tv_status parse_assignment(struct tv_arena *arena, const char *text, const char *across,
                                  const struct tv_arguments *arguments, struct tv_term *term,
                                  struct tv_error *err)
{
    const size_t at = assignment_at(text);
    if (at == 0) {
        tv_fail(err, TV_ERR_SYNTAX, "%s is not of the form NAME=EXPR", tv_quote_text(text).text);
        return tv_hint(err, "name the result and put it all in quotes, as in 'total=sum(x)'");
    }
    *term = (struct tv_term){.kind = TV_TERM_EXPR, .text = text + at + 1, .arguments = arguments};
    TV_NEED(term->name = tv_cols_unquote(arena, text, at), err);
    if (term->name[0] == '\0') return tv_fail(err, TV_ERR_SYNTAX, "%s has no name", tv_quote_text(text).text);
    if (!across || !strstr(text, TV_ACROSS_PLACEHOLDER))
        return tv_expr_parse(arena, term->text, arguments, &term->expr, err);
    term->kind = TV_TERM_ACROSS;
    term->across = across;
    return TV_OK;
}

tv_status tv_terms_parse_assignments(struct tv_arena *arena, const char *const *texts, size_t n_texts,
                                     const char *across, const struct tv_arguments *arguments,
                                     struct tv_terms *out, struct tv_error *err)
{
    struct tv_term *const terms = tv_arena_array(arena, n_texts, sizeof *terms);
    TV_NEED(terms, err);
    bool repeats = false;
    for (size_t i = 0; i < n_texts; i++) {
        TV_TRY(parse_assignment(arena, texts[i], across, arguments, &terms[i], err));
        repeats |= terms[i].kind == TV_TERM_ACROSS;
    }
    if (across && !repeats) {
        tv_fail(err, TV_ERR_USAGE, "--across is given, but no NAME=EXPR holds " TV_ACROSS_PLACEHOLDER);
        return tv_hint(err, "write, say, '{col}_mean=mean({col})'");
    }
    *out = (struct tv_terms){n_texts, terms};
    return TV_OK;
}

/* An exception works on the items before it, so those up to the next NAME=EXPR stay one term.
 * *is_plain remembers that they have none. */
static size_t span_of_term(const char *text, bool *is_plain)
{
    size_t length = tv_cols_span(text, ",");
    if (*is_plain || text[tv_cols_span(text, ",=")] == '=') {
        *is_plain &= text[tv_cols_span(text, ",=")] != '=';
        return length;
    }
    *is_plain = !tv_cols_has_exception(text);
    while (!*is_plain && text[length] == ',' &&
           text[length + 1 + tv_cols_span(text + length + 1, ",=")] != '=')
        length += 1 + tv_cols_span(text + length + 1, ",");
    return length;
}

static tv_status parse_list(struct tv_arena *arena, const char *text, bool of_keys,
                            const struct tv_arguments *arguments, struct tv_terms *out, struct tv_error *err)
{
    *out = (struct tv_terms){0};
    if (!text) return TV_OK;
    size_t capacity = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        capacity++;
    struct tv_term *const terms = tv_arena_array(arena, capacity, sizeof *terms);
    TV_NEED(terms, err);
    out->at = terms;
    for (bool more = true, is_plain = false; more; out->count++) {
        const size_t length = span_of_term(text, &is_plain);
        const char *const one = tv_arena_text(arena, text, length);
        TV_NEED(one, err);
        terms[out->count] = (struct tv_term){.kind = TV_TERM_COLS, .text = one};
        if (assignment_at(one))
            TV_TRY(parse_assignment(arena, one, NULL, arguments, &terms[out->count], err));
        terms[out->count].is_key = of_keys;
        more = text[length] == ',';
        text += length + more;
    }
    return TV_OK;
}

tv_status tv_terms_parse_keys(struct tv_arena *arena, const char *text, const struct tv_arguments *arguments,
                              struct tv_terms *out, struct tv_error *err)
{
    return parse_list(arena, text, true, arguments, out, err);
}

tv_status tv_terms_parse_columns(struct tv_arena *arena, const char *text,
                                 const struct tv_arguments *arguments, struct tv_terms *out,
                                 struct tv_error *err)
{
    return parse_list(arena, text, false, arguments, out, err);
}

tv_status tv_term_parse_key(struct tv_arena *arena, const char *text, const struct tv_arguments *arguments,
                            struct tv_term *out, struct tv_error *err)
{
    TV_NEED(text, err);
    *out = (struct tv_term){.kind = TV_TERM_KEY, .text = text, .arguments = arguments, .is_key = true};
    const tv_status status = tv_expr_parse(arena, text, arguments, &out->expr, err);
    if (status != TV_OK) out->expr = NULL; /* it may yet be COLS */
    return status == TV_ERR_MEMORY ? status : TV_OK;
}
