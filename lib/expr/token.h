/* Splits the text of an expression into tokens. */
#ifndef TV_EXPR_TOKEN_H
#define TV_EXPR_TOKEN_H

#include "base/arena.h"
#include "base/error.h"

enum tv_token_kind {
    TV_TOKEN_END,
    TV_TOKEN_WORD,
    TV_TOKEN_NUMBER,
    TV_TOKEN_TEXT,
    TV_TOKEN_QUOTED_NAME,
    TV_TOKEN_ARGUMENT,
    TV_TOKEN_SYMBOL,
};

struct tv_token {
    enum tv_token_kind kind;
    const char *start; /* with any quotes or @ */
    size_t n_bytes;
};

/* Replaces a token of `text` by the next. Begin with an empty one at the start of the text. */
TV_MUST_CHECK tv_status tv_token_next(const char *text, struct tv_token *token, struct tv_error *err);
bool tv_token_is(const struct tv_token *token, const char *spelling);
/* What the token says, without quotes or @. NULL without memory. */
TV_MUST_CHECK char *tv_token_content(struct tv_arena *arena, const struct tv_token *token);

/* The length of the number that the text starts with. */
size_t tv_number_span(const char *text);
/* The length up to and with the closing quote, or 0 if there is none. */
size_t tv_quoted_span(const char *text);

#endif
