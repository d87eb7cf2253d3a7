#include "expr/grammar.h"
#include "expr/slips.h"
#include "sql/parser.h"
#include "value/caret.h"
#include "value/parse.h"
#include "value/str.h"

#include <strings.h>

static const char *const reserved[] = {
    "ALL",  "AND",    "AS",        "ASC",   "BETWEEN", "CASE",  "CROSS", "DESC",   "DISTINCT",
    "ELSE", "END",    "EXCEPT",    "FALSE", "FROM",    "FULL",  "GROUP", "HAVING", "ILIKE",
    "IN",   "INNER",  "INTERSECT", "IS",    "JOIN",    "LEFT",  "LIKE",  "LIMIT",  "NOT",
    "NULL", "OFFSET", "ON",        "OR",    "ORDER",   "OUTER", "RIGHT", "SELECT", "THEN",
    "TRUE", "UNION",  "USING",     "WHEN",  "WHERE",   "WITH",
};

/* These may name a column or a table, but are no alias without AS. */
static const char *const clause_words[] = {"ASOF",    "FETCH",   "ISNULL", "NATURAL",
                                           "NOTNULL", "QUALIFY", "WINDOW"};

#define ONLY_SELECT "tv-sql runs one SELECT; write its result with -o FILE"
#define USE_REGEXP "write regexp_matches(x, 'pattern')"

/* Where the parser meets one of these and cannot go on, it is refused by name. None can be an alias without
 * AS, or else `a SEMI JOIN b` would be an inner join. */
static const struct refusal {
    const char *words;
    const char *advice;
} refusals[] = {
    {"ALTER", ONLY_SELECT},
    {"ANTI", "write ANTI JOIN, without LEFT or RIGHT"},
    {"AT TIME ZONE", "write with_tz(t, 'Europe/Oslo')"},
    {"BY NAME", "only UNION matches columns by name"},
    {"COLLATE", "text is ordered by bytes; lower(x) ignores case"},
    {"COPY", ONLY_SELECT},
    {"CREATE", ONLY_SELECT},
    {"DELETE", ONLY_SELECT},
    {"DESCRIBE", "use tv-describe"},
    {"DROP", ONLY_SELECT},
    {"EXCLUDE", NULL},
    {"EXPLAIN", "use --explain"},
    {"FOR", NULL},
    {"GLOB", USE_REGEXP},
    {"INSERT", ONLY_SELECT},
    {"INTO", ONLY_SELECT},
    {"MINUS", "write EXCEPT"},
    {"PERCENT", NULL},
    {"PIVOT", "use tv-wider"},
    {"POSITIONAL", "use tv-bind --beside"},
    {"REGEXP", USE_REGEXP},
    {"SEMI", "write SEMI JOIN, without LEFT or RIGHT"},
    {"SUMMARIZE", "use tv-describe"},
    {"TABLESAMPLE", "use tv-sample"},
    {"UNPIVOT", "use tv-longer"},
    {"UPDATE", ONLY_SELECT},
    {"USING SAMPLE", "use tv-sample"},
    {"WITH CUBE", NULL},
    {"WITH ROLLUP", NULL},
    {"WITH TIES", "write QUALIFY rank() OVER (ORDER BY ...) <= n"},
    {"~", USE_REGEXP},
    {"&", NULL},
    {"|", NULL},
    {"<<", NULL},
    {">>", NULL},
    {"->", NULL},
};

static tv_status fail_lexing(const struct tv_sql_parser *p, const char *at, const char *problem,
                             const char *advice)
{
    tv_fail(p->err, TV_ERR_SYNTAX, "%s", problem);
    return tv_hint_caret(p->err, advice, p->text, (size_t)(at - p->text));
}

static tv_status skip_space(const struct tv_sql_parser *p, const char **at)
{
    for (;;) {
        *at += strspn(*at, " \t\r\n");
        if (strncmp(*at, "\\\n", 2) == 0) {
            ++*at;
        } else if (strncmp(*at, "--", 2) == 0) {
            *at += strcspn(*at, "\n");
        } else if (strncmp(*at, "/*", 2) == 0) {
            const char *const end = strstr(*at + 2, "*/");
            if (!end) return fail_lexing(p, *at, "a comment is never closed", NULL);
            *at = end + 2;
        } else {
            return TV_OK;
        }
    }
}

/* Unlike a name in an expression, it ends at a dot. */
static size_t word_span(const char *text)
{
    const size_t n_bytes = tv_word_span(text);
    const char *const dot = memchr(text, '.', n_bytes);
    return dot ? (size_t)(dot - text) : n_bytes;
}

static tv_status read_token(const struct tv_sql_parser *p, const char *at, struct tv_token *token)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "||",
                                        "::", "//", "<<", ">>", "->", "**"};
    *token = (struct tv_token){TV_TOKEN_END, at, 0};
    if (!*at) return TV_OK;
    if (strchr("'\"`", *at)) {
        *token =
            (struct tv_token){*at == '\'' ? TV_TOKEN_TEXT : TV_TOKEN_QUOTED_NAME, at, tv_quoted_span(at)};
        if (token->n_bytes) return TV_OK;
        return fail_lexing(p, at, "a quote is never closed", "a doubled quote is the only escape");
    }
    if (tv_is_digit(at[*at == '.'])) {
        if (tv_bare_date_span(at) > 0) return tv_fail_bare_date(p->text, at, true, p->err);
        *token = (struct tv_token){TV_TOKEN_NUMBER, at, tv_number_span(at)};
        if (!tv_word_span(at + token->n_bytes)) return TV_OK;
        return fail_lexing(p, at, "a number runs into a name",
                           "put a name that starts with a digit in double quotes");
    }
    const bool is_argument = *at == '@';
    const size_t n_word_bytes = word_span(at + is_argument);
    *token =
        (struct tv_token){is_argument ? TV_TOKEN_ARGUMENT : TV_TOKEN_WORD, at, is_argument + n_word_bytes};
    if (n_word_bytes) return TV_OK;
    *token = (struct tv_token){TV_TOKEN_SYMBOL, at, 1};
    for (size_t i = 0; i < TV_COUNT(pairs); i++)
        if (strncmp(at, pairs[i], 2) == 0) token->n_bytes = 2;
    return TV_OK;
}

tv_status tv_sql_tokenise(struct tv_sql_parser *p)
{
    const size_t n_bytes = strlen(p->text);
    if (tv_utf8_valid_prefix(p->text, n_bytes) != n_bytes)
        return tv_fail(p->err, TV_ERR_SYNTAX, "the query is not UTF-8");
    struct {
        size_t count;
        struct tv_token *at;
    } tokens = {0};
    struct tv_token token = {.start = p->text};
    do {
        const char *at = token.start + token.n_bytes;
        TV_TRY(skip_space(p, &at));
        TV_TRY(read_token(p, at, &token));
        TV_NEED(TV_PUSH(p->arena, tokens, token), p->err);
    } while (token.kind != TV_TOKEN_END);
    p->next = tokens.at;
    return TV_OK;
}

/* The token after the words, or NULL if they are not there. */
static const struct tv_token *match(const struct tv_token *token, const char *words)
{
    for (; *words; token++) {
        const size_t n_bytes = strcspn(words, " ");
        if (token->n_bytes != n_bytes || strncasecmp(token->start, words, n_bytes) != 0) return NULL;
        words += n_bytes + (words[n_bytes] == ' ');
    }
    return token;
}

bool tv_sql_sees(const struct tv_sql_parser *p, const char *words)
{
    return match(p->next, words) != NULL;
}

bool tv_sql_takes(struct tv_sql_parser *p, const char *words)
{
    const struct tv_token *const after = match(p->next, words);
    if (after) p->next = after;
    return after != NULL;
}

tv_status tv_sql_expect(struct tv_sql_parser *p, const char *words)
{
    if (tv_sql_takes(p, words)) return TV_OK;
    return tv_sql_fail_expected(p, words[1] ? words : tv_quote(words, 1).text);
}

static bool sees_reserved(const struct tv_sql_parser *p)
{
    for (size_t i = 0; i < TV_COUNT(reserved); i++)
        if (tv_sql_sees(p, reserved[i])) return true;
    return false;
}

bool tv_sql_same_words(const struct tv_sql_query *a, const struct tv_sql_query *b)
{
    bool is_same = a->n_tokens == b->n_tokens;
    for (size_t i = 0; is_same && i < a->n_tokens; i++) {
        const struct tv_token *const x = &a->tokens[i], *const y = &b->tokens[i];
        const bool ignores_case = sees_reserved(&(struct tv_sql_parser){.next = x});
        is_same = x->n_bytes == y->n_bytes &&
                  (ignores_case ? strncasecmp : strncmp)(x->start, y->start, x->n_bytes) == 0;
    }
    return is_same;
}

static const struct refusal *refusal_seen(const struct tv_sql_parser *p)
{
    for (size_t i = 0; i < TV_COUNT(refusals); i++)
        if (tv_sql_sees(p, refusals[i].words)) return &refusals[i];
    return NULL;
}

bool tv_sql_sees_name(const struct tv_sql_parser *p)
{
    return p->next->kind == TV_TOKEN_QUOTED_NAME || (p->next->kind == TV_TOKEN_WORD && !sees_reserved(p));
}

bool tv_sql_sees_alias(const struct tv_sql_parser *p)
{
    for (size_t i = 0; i < TV_COUNT(clause_words); i++)
        if (tv_sql_sees(p, clause_words[i])) return false;
    return tv_sql_sees_name(p) && !refusal_seen(p);
}

/* `((SELECT 1) + 1)` and `((SELECT 1) UNION ...)` differ only after the inner parentheses. */
bool tv_sql_sees_query(const struct tv_sql_parser *p)
{
    static const char *const sequels[] = {")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET"};
    const struct tv_token *token = p->next;
    size_t n_open = 0;
    for (; match(token, "("); token++)
        n_open++;
    if (!match(token, "SELECT") && !match(token, "WITH") && !match(token, "FROM") &&
        !match(token, "VALUES ("))
        return false;
    for (size_t level = n_open; n_open > 1 && token->kind != TV_TOKEN_END; token++) {
        if (match(token, "(")) level++;
        if (!match(token, ")") || level-- > n_open) continue;
        n_open--;
        bool goes_on = false;
        for (size_t i = 0; i < TV_COUNT(sequels); i++)
            goes_on |= match(token + 1, sequels[i]) != NULL;
        if (!goes_on) return false;
    }
    return true;
}

tv_status tv_sql_take_name(struct tv_sql_parser *p, const char **name)
{
    if (p->next->kind != TV_TOKEN_WORD && p->next->kind != TV_TOKEN_QUOTED_NAME)
        return tv_sql_fail_expected(p, "a name");
    TV_NEED(*name = tv_token_content(p->arena, p->next), p->err);
    if (!**name) return fail_lexing(p, p->next->start, "a name is empty", "empty text is written ''");
    p->next++;
    return TV_OK;
}

tv_status tv_sql_take_count(struct tv_sql_parser *p, uint64_t *count)
{
    const char *text = p->next->kind == TV_TOKEN_TEXT ? "" : tv_token_content(p->arena, p->next);
    TV_NEED(text, p->err);
    if (p->next->kind == TV_TOKEN_ARGUMENT) text = tv_argument_value(p->arguments, text);
    int64_t value = 0;
    if (!text || !tv_parse_int(text, strlen(text), &value) || value < 0)
        return tv_sql_fail_expected(p, "a whole number");
    *count = (uint64_t)value;
    p->next++;
    return TV_OK;
}

static tv_status point_at_next(const struct tv_sql_parser *p, const char *advice)
{
    return tv_hint_caret(p->err, advice, p->text, (size_t)(p->next->start - p->text));
}

tv_status tv_sql_descend(struct tv_sql_parser *p)
{
    if (++p->depth <= TV_SQL_MAX_DEPTH) return TV_OK;
    tv_fail(p->err, TV_ERR_CAPACITY, "the query nests more than %d deep", TV_SQL_MAX_DEPTH);
    return point_at_next(p, "the limit is passed here");
}

tv_status tv_sql_fail_unsupported(const struct tv_sql_parser *p, const char *construct, const char *advice)
{
    tv_fail(p->err, TV_ERR_UNSUPPORTED, "%s is not supported", construct);
    return point_at_next(p, advice ? advice : "`man tv-sql` lists what is");
}

tv_status tv_sql_fail_expected(const struct tv_sql_parser *p, const char *wanted)
{
    const struct refusal *const refusal = refusal_seen(p);
    const struct tv_quoted found = tv_quote(p->next->start, p->next->n_bytes);
    if (refusal)
        return tv_sql_fail_unsupported(p, p->next->kind == TV_TOKEN_WORD ? refusal->words : found.text,
                                       refusal->advice);
    if (p->next->kind == TV_TOKEN_END)
        tv_fail(p->err, TV_ERR_SYNTAX, "expected %s, but the query ends", wanted);
    else
        tv_fail(p->err, TV_ERR_SYNTAX, "expected %s, but found %s", wanted, found.text);
    if (sees_reserved(p)) return point_at_next(p, "if that is a name, put it in double quotes");
    const bool is_parameter = p->next->kind == TV_TOKEN_SYMBOL && strchr("$?:", *p->next->start);
    return point_at_next(p, is_parameter ? "pass a value by --arg NAME=VALUE, and write @NAME" : NULL);
}
