/* What the parser and the printer must agree on. */
#ifndef TV_EXPR_GRAMMAR_H
#define TV_EXPR_GRAMMAR_H

#include "expr/ast.h"

/* Loosest first, as in R. */
enum tv_precedence {
    TV_LEVEL_OR,
    TV_LEVEL_AND,
    TV_LEVEL_NOT,
    TV_LEVEL_COMPARE,
    TV_LEVEL_SUM,
    TV_LEVEL_PRODUCT,
    TV_LEVEL_MODULO,
    TV_LEVEL_SIGN,
    TV_LEVEL_POWER,
    TV_LEVEL_ATOM,
};

struct tv_infix {
    const char *spelling;
    const char *function;
    enum tv_precedence level;
};

/* A word that is a value. */
struct tv_keyword {
    const char *spelling;
    const char *text;
    enum tv_expr_kind kind;
};

/* Each finds what is spelled exactly so, or gives NULL. */
const struct tv_infix *tv_infix_spelled(const char *text, size_t n_bytes);
const struct tv_keyword *tv_keyword_spelled(const char *text, size_t n_bytes);

static inline bool tv_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The length of the bare name or keyword that the text starts with, or 0. */
size_t tv_word_span(const char *text);

#endif
