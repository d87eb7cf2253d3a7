/* Expressions: immutable trees in an arena. The parser's leaves name columns. Binding gives each its field,
 * with an id and a type, and the name then serves only for messages. */
#ifndef TV_EXPR_AST_H
#define TV_EXPR_AST_H

#include "base/bytes.h"
#include "column/schema.h"

#define TV_EXPR_MAX_DEPTH 500
#define TV_EXPR_MAX_PARTS 200000

enum tv_expr_kind {
    TV_EXPR_COLUMN,   /* `text` is the name */
    TV_EXPR_NUMBER,   /* `text` is the literal as written, which may be pi, Inf or NaN */
    TV_EXPR_TEXT,     /* `text` is the value */
    TV_EXPR_BOOL,     /* `text` is "true" or "false" */
    TV_EXPR_NULL,     /* `text` is "null" */
    TV_EXPR_ARGUMENT, /* `text` is the name after the @, and `value` what --arg gave */
    TV_EXPR_CALL, /* also the operators, under names such as "+", "&&", "!" and "in"; "neg" is unary minus */
};

struct tv_expr {
    enum tv_expr_kind kind;
    const char *text;
    const char *value;
    const char *written; /* a literal as a user spelled it, for expr/resolve.h; NULL for any other */
    const struct tv_field *column; /* once a column is bound */
    const struct tv_function *function;
    const struct tv_function *form; /* the function that was called, if it has just become this, its form */
    size_t n_args;
    const struct tv_expr *const *args;
    size_t depth; /* 1 for a leaf */
};

struct tv_exprs {
    size_t count;
    const struct tv_expr **at;
};

/* The values of --arg, each as NAME=VALUE. */
struct tv_arguments {
    size_t count;
    const char *const *at;
};

/* The last value given for a name, or NULL. */
const char *tv_argument_value(const struct tv_arguments *arguments, const char *name);
/* The leaf for an @name that stands at `at` in `text`. */
TV_MUST_CHECK tv_status tv_expr_argument(struct tv_arena *arena, const struct tv_arguments *arguments,
                                         const char *name, const char *text, const char *at,
                                         const struct tv_expr **out, struct tv_error *err);

/* `arguments` is NULL for text that no user wrote. A syntax error shows the text with a caret in its hint. */
TV_MUST_CHECK tv_status tv_expr_parse(struct tv_arena *arena, const char *text,
                                      const struct tv_arguments *arguments, const struct tv_expr **out,
                                      struct tv_error *err);
/* Appends text that parses to an equal tree. */
void tv_expr_print(struct tv_bytes *out, const struct tv_expr *expr);
/* The printed expression, cut to fit a message: tv_expr_brief(expr).text */
struct tv_quoted tv_expr_brief(const struct tv_expr *expr);

/* Any kind but a call or an argument. The text is borrowed. NULL without memory. */
TV_MUST_CHECK const struct tv_expr *tv_expr_leaf(struct tv_arena *arena, enum tv_expr_kind kind,
                                                 const char *text);
/* A bound leaf. The field is borrowed. NULL without memory, also for a NULL field. */
TV_MUST_CHECK const struct tv_expr *tv_expr_column(struct tv_arena *arena, const struct tv_field *column);
/* Copies `args`. Checks the name, the number of arguments and the depth; a NULL argument means no memory. */
TV_MUST_CHECK tv_status tv_expr_call(struct tv_arena *arena, const char *name,
                                     const struct tv_expr *const *args, size_t n_args,
                                     const struct tv_expr **out, struct tv_error *err);

/* Joins one or more terms by "&&" or "||". A long chain becomes a balanced tree, so it may have any
 * length. */
TV_MUST_CHECK tv_status tv_expr_chain(struct tv_arena *arena, const char *name,
                                      const struct tv_expr *const *terms, size_t n_terms,
                                      const struct tv_expr **out, struct tv_error *err);

/* Appends the parts of a condition that && joins. A NULL condition has none. False without memory. */
TV_MUST_CHECK bool tv_expr_split(struct tv_arena *arena, const struct tv_expr *condition,
                                 struct tv_exprs *parts);
/* The reverse: NULL if there are no parts. */
TV_MUST_CHECK tv_status tv_expr_all_of(struct tv_arena *arena, struct tv_exprs parts,
                                       const struct tv_expr **out, struct tv_error *err);

/* A form is an expression whose columns a, b, c and so on stand for arguments. This puts them in. */
TV_MUST_CHECK tv_status tv_expr_substitute(struct tv_arena *arena, const struct tv_expr *form,
                                           const struct tv_expr *const *args, const struct tv_expr **out,
                                           struct tv_error *err);
/* The same from the text of a form. */
TV_MUST_CHECK tv_status tv_expr_fill(struct tv_arena *arena, const char *form,
                                     const struct tv_expr *const *args, const struct tv_expr **out,
                                     struct tv_error *err);

/* The error for nesting beyond TV_EXPR_MAX_DEPTH. */
tv_status tv_expr_fail_depth(struct tv_error *err);

bool tv_expr_is_call(const struct tv_expr *expr, const char *name);
/* The id of the column that it merely is, or else 0. */
tv_column_id tv_expr_id(const struct tv_expr *expr);
/* Whether it reads this column, or any of these. */
bool tv_expr_reads(const struct tv_expr *expr, tv_column_id id);
bool tv_expr_reads_any(const struct tv_expr *expr, const struct tv_schema *columns);
/* Whether it reads no column but these. */
bool tv_expr_reads_only(const struct tv_expr *expr, const struct tv_schema *columns);
bool tv_expr_equal(const struct tv_expr *a, const struct tv_expr *b);
/* Whether a row's value depends on that row alone: there is no aggregate or window anywhere. */
bool tv_expr_is_row_local(const struct tv_expr *expr);
/* Whether it is a leaf other than a column, such as an @argument. */
bool tv_expr_is_literal(const struct tv_expr *expr);
/* Whether it reads no column and has no aggregate or window. */
bool tv_expr_is_constant(const struct tv_expr *expr);
/* Whether some value of some type could make it fail. Mistakes that binding finds do not count. */
bool tv_expr_can_fail(const struct tv_expr *expr);

/* Whether none of its aggregates and windows depends on the order of the rows. */
bool tv_expr_ignores_order(const struct tv_expr *expr);

/* Calls `visit` for every node, parents first. */
void tv_expr_walk(const struct tv_expr *expr, void (*visit)(void *state, const struct tv_expr *node),
                  void *state);

/* Sets *replacement to stand for `node` and all below it, or leaves it NULL to have the arguments visited. */
typedef tv_status tv_expr_replacer(void *state, const struct tv_expr *node,
                                   const struct tv_expr **replacement, struct tv_error *err);
/* A tree with those replacements, parents first. It shares what did not change. */
TV_MUST_CHECK tv_status tv_expr_rewrite(struct tv_arena *arena, const struct tv_expr *expr,
                                        tv_expr_replacer *replace, void *state, const struct tv_expr **out,
                                        struct tv_error *err);

#endif
