/* Text to trees, by precedence climbing. */
#include "base/memory.h"
#include "expr/grammar.h"
#include "expr/token.h"
#include "value/caret.h"
#include "value/str.h"

struct parser {
    struct tv_arena *arena;
    const char *text;
    const struct tv_arguments *arguments;
    struct tv_token token;
    size_t depth;
    struct tv_error *err;
    /* The operands of all open calls and chains, innermost last. */
    const struct tv_expr **stack;
    size_t n_stacked;
    size_t stack_capacity;
};

/* Each parse function pushes the tree that it has read. */
static tv_status parse_level(struct parser *p, enum tv_precedence level);

static tv_status advance(struct parser *p)
{
    return tv_token_next(p->text, &p->token, p->err);
}

static tv_status point_at(const struct parser *p, const char *at, const char *advice)
{
    return tv_hint_caret(p->err, advice, p->text, (size_t)(at - p->text));
}

static tv_status fail_expected(const struct parser *p, const char *wanted, const char *advice)
{
    if (p->token.kind == TV_TOKEN_END)
        tv_fail(p->err, TV_ERR_SYNTAX, "expected %s, but the expression ends", wanted);
    else
        tv_fail(p->err, TV_ERR_SYNTAX, "expected %s, but found %s", wanted,
                tv_quote(p->token.start, p->token.n_bytes).text);
    return point_at(p, p->token.start, advice);
}

static tv_status fail_after_value(const struct parser *p, const char *wanted)
{
    const char *advice = NULL;
    if (tv_token_is(&p->token, "AND") || tv_token_is(&p->token, "OR") || tv_token_is(&p->token, "IN"))
        advice = "write and, or, not and in with small letters";
    else if (tv_token_is(&p->token, "is") || tv_token_is(&p->token, "IS"))
        advice = "write is_null(x) to test for null";
    else if (p->token.kind == TV_TOKEN_WORD || p->token.kind == TV_TOKEN_NUMBER)
        advice = "put a name with spaces in backticks, and text in quotes";
    return fail_expected(p, wanted, advice);
}

static tv_status push(struct parser *p, const struct tv_expr *expr)
{
    TV_NEED(expr && tv_reserve((void *)&p->stack, &p->stack_capacity, p->n_stacked + 1, sizeof *p->stack),
            p->err);
    p->stack[p->n_stacked++] = expr;
    return TV_OK;
}

/* Replaces the last n_args trees by a call, which was written at `at`. */
static tv_status reduce(struct parser *p, const char *name, size_t n_args, const char *at)
{
    const struct tv_expr *call = NULL;
    p->n_stacked -= n_args;
    const tv_status status =
        tv_expr_call(p->arena, name, n_args ? p->stack + p->n_stacked : NULL, n_args, &call, p->err);
    if (status != TV_ERR_SYNTAX) return status == TV_OK ? push(p, call) : status;
    return tv_hint_point(p->err, p->text, (size_t)(at - p->text));
}

/* Reads from an opening parenthesis to the closing one. */
static tv_status parse_list(struct parser *p)
{
    TV_TRY(advance(p));
    if (tv_token_is(&p->token, ")")) return advance(p);
    for (;;) {
        TV_TRY(parse_level(p, TV_LEVEL_OR));
        if (tv_token_is(&p->token, ")")) return advance(p);
        if (!tv_token_is(&p->token, ",")) return fail_after_value(p, "\",\" or \")\"");
        TV_TRY(advance(p));
    }
}

static tv_status parse_call(struct parser *p, const char *name, const char *at)
{
    const size_t first = p->n_stacked;
    TV_TRY(parse_list(p));
    if (strcmp(name, "col") != 0) return reduce(p, name, p->n_stacked - first, at);
    if (p->n_stacked != first + 1 || p->stack[first]->kind != TV_EXPR_TEXT) {
        tv_fail(p->err, TV_ERR_SYNTAX, "col takes one name in quotes");
        return point_at(p, at, "write col(\"unit price\")");
    }
    p->n_stacked = first;
    return push(p, tv_expr_leaf(p->arena, TV_EXPR_COLUMN, p->stack[first]->text));
}

const char *tv_argument_value(const struct tv_arguments *arguments, const char *name)
{
    const size_t n_bytes = strlen(name);
    for (size_t i = arguments ? arguments->count : 0; i-- > 0;) {
        const char *const given = arguments->at[i];
        if (strncmp(given, name, n_bytes) == 0 && given[n_bytes] == '=') return given + n_bytes + 1;
    }
    return NULL;
}

tv_status tv_expr_argument(struct tv_arena *arena, const struct tv_arguments *arguments, const char *name,
                           const char *text, const char *at, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr leaf = {
        .kind = TV_EXPR_ARGUMENT, .text = name, .value = tv_argument_value(arguments, name), .depth = 1};
    if (!leaf.value) {
        tv_fail(err, TV_ERR_USAGE, "@%s has no value", name);
        return tv_hint_caret(err, "give it one by --arg NAME=VALUE; a column so named goes in backticks",
                             text, (size_t)(at - text));
    }
    TV_NEED(*out = tv_arena_copy(arena, &leaf, 1, sizeof leaf), err);
    return TV_OK;
}

static tv_status push_literal(struct parser *p, enum tv_expr_kind kind, const char *text, const char *written)
{
    const struct tv_expr leaf = {
        .kind = kind, .text = text, .written = p->arguments ? written : NULL, .depth = 1};
    return push(p, tv_arena_copy(p->arena, &leaf, 1, sizeof leaf));
}

static tv_status parse_atom(struct parser *p)
{
    const struct tv_token token = p->token;
    if (token.kind == TV_TOKEN_END || token.kind == TV_TOKEN_SYMBOL) return fail_expected(p, "a value", NULL);
    const char *const text = tv_token_content(p->arena, &token);
    TV_NEED(text, p->err);
    TV_TRY(advance(p));
    switch (token.kind) {
    case TV_TOKEN_NUMBER:
        return push_literal(p, TV_EXPR_NUMBER, text, text);
    case TV_TOKEN_TEXT:
        return push_literal(p, TV_EXPR_TEXT, text, text);
    case TV_TOKEN_ARGUMENT: {
        const struct tv_expr *argument = NULL;
        TV_TRY(tv_expr_argument(p->arena, p->arguments, text, p->text, token.start, &argument, p->err));
        return push(p, argument);
    }
    case TV_TOKEN_WORD: {
        if (tv_token_is(&p->token, "(")) return parse_call(p, text, token.start);
        const struct tv_keyword *const keyword = tv_keyword_spelled(token.start, token.n_bytes);
        if (keyword) return push_literal(p, keyword->kind, keyword->text, text);
        break;
    }
    default:
        break;
    }
    return push(p, tv_expr_leaf(p->arena, TV_EXPR_COLUMN, text));
}

static tv_status parse_operand(struct parser *p)
{
    const struct tv_token token = p->token;
    if (tv_token_is(&token, "(")) {
        TV_TRY(advance(p));
        TV_TRY(parse_level(p, TV_LEVEL_OR));
        return tv_token_is(&p->token, ")") ? advance(p) : fail_after_value(p, "\")\"");
    }
    const bool is_not = tv_token_is(&token, "!") || tv_token_is(&token, "not");
    if (!is_not && !tv_token_is(&token, "-") && !tv_token_is(&token, "+")) return parse_atom(p);
    TV_TRY(advance(p));
    TV_TRY(parse_level(p, is_not ? TV_LEVEL_NOT : TV_LEVEL_SIGN));
    return tv_token_is(&token, "+") ? TV_OK : reduce(p, is_not ? "!" : "neg", 1, token.start);
}

static const struct tv_infix *next_infix(const struct parser *p)
{
    return tv_infix_spelled(p->token.start, p->token.n_bytes);
}

static tv_status parse_membership(struct parser *p)
{
    const char *const at = p->token.start;
    const size_t first = p->n_stacked - 1;
    const bool negated = tv_token_is(&p->token, "not");
    if (negated) TV_TRY(advance(p));
    if (!tv_token_is(&p->token, "in")) return fail_expected(p, "\"in\"", NULL);
    TV_TRY(advance(p));
    if (!tv_token_is(&p->token, "(")) return fail_expected(p, "\"(\"", "write x in (1, 2)");
    TV_TRY(parse_list(p));
    TV_TRY(reduce(p, "in", p->n_stacked - first, at));
    return negated ? reduce(p, "!", 1, at) : TV_OK;
}

static tv_status parse_chain(struct parser *p, const struct tv_infix *infix)
{
    const size_t first = p->n_stacked - 1;
    for (const struct tv_infix *next = infix; next && next->level == infix->level; next = next_infix(p)) {
        TV_TRY(advance(p));
        TV_TRY(parse_level(p, infix->level + 1));
    }
    const struct tv_expr *chain = NULL;
    TV_TRY(tv_expr_chain(p->arena, infix->function, p->stack + first, p->n_stacked - first, &chain, p->err));
    p->n_stacked = first;
    return push(p, chain);
}

/* Reads an operator and its right side; the left side is on the stack. */
static tv_status parse_infix(struct parser *p, const struct tv_infix *infix)
{
    if (infix->level <= TV_LEVEL_AND) return parse_chain(p, infix);
    if (strcmp(infix->function, "in") == 0) return parse_membership(p);
    const char *const at = p->token.start;
    TV_TRY(advance(p));
    TV_TRY(parse_level(p, infix->level == TV_LEVEL_POWER ? TV_LEVEL_POWER : infix->level + 1));
    return reduce(p, infix->function, 2, at);
}

static tv_status parse_level(struct parser *p, enum tv_precedence level)
{
    /* A printed tree spends two levels here on each of its own: an operand, and parentheses. */
    if (++p->depth > (size_t)2 * TV_EXPR_MAX_DEPTH) return tv_expr_fail_depth(p->err);
    TV_TRY(parse_operand(p));
    bool compared = false;
    for (const struct tv_infix *infix = next_infix(p); infix && infix->level >= level;
         infix = next_infix(p)) {
        if (compared && infix->level == TV_LEVEL_COMPARE) {
            tv_fail(p->err, TV_ERR_SYNTAX, "comparisons do not chain");
            return point_at(p, p->token.start, "write a < x && x < b, or between(x, a, b)");
        }
        compared = infix->level == TV_LEVEL_COMPARE;
        TV_TRY(parse_infix(p, infix));
    }
    p->depth--;
    return TV_OK;
}

static tv_status parse_whole(struct parser *p, const struct tv_expr **out)
{
    const size_t n_bytes = strlen(p->text);
    if (tv_utf8_valid_prefix(p->text, n_bytes) != n_bytes)
        return tv_fail(p->err, TV_ERR_SYNTAX, "the expression is not UTF-8");
    TV_TRY(advance(p));
    TV_TRY(parse_level(p, TV_LEVEL_OR));
    if (p->token.kind != TV_TOKEN_END) return fail_after_value(p, "an operator");
    *out = p->stack[0];
    return TV_OK;
}

tv_status tv_expr_parse(struct tv_arena *arena, const char *text, const struct tv_arguments *arguments,
                        const struct tv_expr **out, struct tv_error *err)
{
    struct parser p = {.arena = arena, .text = text, .arguments = arguments, .token.start = text, .err = err};
    const tv_status status = parse_whole(&p, out);
    tv_free((void *)p.stack);
    return status;
}
