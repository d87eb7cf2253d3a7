#include "expr/token.h"

#include "expr/grammar.h"
#include "expr/slips.h"
#include "value/caret.h"

#define STRAIGHT_QUOTES "put text between straight quotes, as in \"West\""

/* What other languages and word processors have, where this one has something else. */
static const struct {
    const char *spelling;
    const char *advice;
} mistakes[] = {
    {"%in%", "write x in (1, 2)"},
    {"%/%", "write // to divide and round down"},
    {"%%", "write % for the remainder"},
    {"**", "write ^ for a power"},
    {"<>", "write != for \"is not equal to\""},
    {"=>", "write >="},
    {"=<", "write <="},
    {"=~", "write str_detect(x, \"pattern\")"},
    {"=", "write == to compare; a function takes its arguments by position, without names"},
    {"&", "write && or `and`"},
    {"|", "write || or `or`"},
    {"$", "name a column without $; pass a shell variable by --arg NAME=\"$VALUE\", and write @NAME"},
    {"~", "write case_when(condition, value, ..., default)"},
    {"\u201c", STRAIGHT_QUOTES},
    {"\u201d", STRAIGHT_QUOTES},
    {"\u2018", STRAIGHT_QUOTES},
    {"\u2019", STRAIGHT_QUOTES},
};

static const char *skip_space(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] != '\\' || (at[1] != '\n' && at[1] != '\r')) return at;
        at++;
    }
}

static size_t digit_span(const char *text)
{
    return strspn(text, "0123456789");
}

size_t tv_number_span(const char *text)
{
    size_t n_bytes = digit_span(text);
    if (text[n_bytes] == '.') n_bytes += 1 + digit_span(text + n_bytes + 1);
    if (text[n_bytes] != 'e' && text[n_bytes] != 'E') return n_bytes;
    const size_t exponent = n_bytes + 1 + (text[n_bytes + 1] == '+' || text[n_bytes + 1] == '-');
    return tv_is_digit(text[exponent]) ? exponent + digit_span(text + exponent) : n_bytes;
}

size_t tv_quoted_span(const char *text)
{
    for (const char *at = strchr(text + 1, *text); at; at = strchr(at + 2, *text))
        if (at[1] != *text) return (size_t)(at + 1 - text);
    return 0;
}

static tv_status fail_at(const char *text, const char *at, size_t n_bytes, const char *advice,
                         struct tv_error *err)
{
    tv_fail(err, TV_ERR_SYNTAX, "unexpected %s in the expression", tv_quote(at, n_bytes).text);
    return tv_hint_caret(err, advice, text, (size_t)(at - text));
}

static tv_status read_value(const char *text, struct tv_token *token, struct tv_error *err)
{
    const char *const at = token->start;
    if (strchr("\"'`", *at)) {
        token->kind = *at == '`' ? TV_TOKEN_QUOTED_NAME : TV_TOKEN_TEXT;
        token->n_bytes = tv_quoted_span(at);
        if (token->n_bytes) return TV_OK;
        tv_fail(err, TV_ERR_SYNTAX, "a %c is never closed", *at);
        return tv_hint_caret(err, "a doubled quote is the only escape", text, (size_t)(at - text));
    }
    const bool is_argument = *at == '@';
    const size_t n_word_bytes = tv_word_span(at + is_argument);
    if (n_word_bytes) {
        *token = (struct tv_token){is_argument ? TV_TOKEN_ARGUMENT : TV_TOKEN_WORD, at,
                                   is_argument + n_word_bytes};
        return TV_OK;
    }
    if (!tv_is_digit(*at) && *at != '.') return fail_at(text, at, 1, NULL, err);

    if (tv_bare_date_span(at) > 0) return tv_fail_bare_date(text, at, false, err);
    *token = (struct tv_token){TV_TOKEN_NUMBER, at, tv_number_span(at)};
    const size_t n_stuck = tv_word_span(at + token->n_bytes);
    if (n_stuck == 0) return TV_OK;
    return fail_at(text, at, token->n_bytes + n_stuck, "put a name that starts with a digit in backticks",
                   err);
}

tv_status tv_token_next(const char *text, struct tv_token *token, struct tv_error *err)
{
    const char *const at = skip_space(token->start + token->n_bytes);
    *token = (struct tv_token){TV_TOKEN_END, at, 0};
    if (!*at) return TV_OK;

    const bool is_pair = at[1] && !tv_word_span(at) && tv_infix_spelled(at, 2);
    for (size_t i = 0; !is_pair && i < TV_COUNT(mistakes); i++) {
        const size_t n_bytes = strlen(mistakes[i].spelling);
        if (strncmp(at, mistakes[i].spelling, n_bytes) == 0)
            return fail_at(text, at, n_bytes, mistakes[i].advice, err);
    }
    if (!is_pair && !strchr("(),!<>+-*/%^", *at)) return read_value(text, token, err);
    *token = (struct tv_token){TV_TOKEN_SYMBOL, at, is_pair ? 2 : 1};
    return TV_OK;
}

bool tv_token_is(const struct tv_token *token, const char *spelling)
{
    return token->n_bytes == strlen(spelling) && memcmp(token->start, spelling, token->n_bytes) == 0;
}

char *tv_token_content(struct tv_arena *arena, const struct tv_token *token)
{
    const bool is_quoted = token->kind == TV_TOKEN_TEXT || token->kind == TV_TOKEN_QUOTED_NAME;
    const size_t first = is_quoted || token->kind == TV_TOKEN_ARGUMENT;
    char *const content = tv_arena_bytes(arena, token->n_bytes + 1);
    if (!content) return NULL;
    size_t size = 0;
    for (size_t i = first; i < token->n_bytes - is_quoted; i++) {
        content[size++] = token->start[i];
        i += is_quoted && token->start[i] == token->start[0];
    }
    content[size] = '\0';
    return content;
}
