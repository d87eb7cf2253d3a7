/* A term is one entry in a node's list of keys or results. As written, it may stand for several columns. Once
 * bound, it is one expression and the column that holds its value. */
#ifndef TV_PLAN_TERMS_H
#define TV_PLAN_TERMS_H

#include "expr/ast.h"

#define TV_ACROSS_PLACEHOLDER "{col}"

enum tv_term_kind {
    TV_TERM_EXPR,   /* `name` = `expr`; every bound term is of this kind */
    TV_TERM_COLS,   /* `text` is COLS */
    TV_TERM_KEY,    /* `text` is COLS if that names columns, and else `expr`, which is NULL if it does not
                     * parse */
    TV_TERM_ACROSS, /* `name` = `text`, once for each column of `across` */
};

struct tv_term {
    enum tv_term_kind kind;
    const char *name;
    const struct tv_expr *expr;
    const struct tv_field *column; /* once bound. A column that is only passed on keeps its id. */
    bool descending;

    /* As a user wrote it. */
    const char *text;
    const char *across;
    const struct tv_arguments *arguments;
    bool is_key; /* it groups or orders rows, so a constant is suspect */
};

struct tv_terms {
    size_t count;
    struct tv_term *at;
};

/* The text of --by: COLS, in which an entry may be NAME=EXPR. NULL text gives no terms. */
TV_MUST_CHECK tv_status tv_terms_parse_keys(struct tv_arena *arena, const char *text,
                                            const struct tv_arguments *arguments, struct tv_terms *out,
                                            struct tv_error *err);
/* The same for a list of columns to give, which may well be constant. */
TV_MUST_CHECK tv_status tv_terms_parse_columns(struct tv_arena *arena, const char *text,
                                               const struct tv_arguments *arguments, struct tv_terms *out,
                                               struct tv_error *err);
/* Operands that are each NAME=EXPR. `across` is the text of --across, or NULL. */
TV_MUST_CHECK tv_status tv_terms_parse_assignments(struct tv_arena *arena, const char *const *texts,
                                                   size_t n_texts, const char *across,
                                                   const struct tv_arguments *arguments, struct tv_terms *out,
                                                   struct tv_error *err);
/* A key to sort or join by. NULL text means no memory. */
TV_MUST_CHECK tv_status tv_term_parse_key(struct tv_arena *arena, const char *text,
                                          const struct tv_arguments *arguments, struct tv_term *out,
                                          struct tv_error *err);

/* Whether a bound term only passes a column on, perhaps under another name. */
static inline bool tv_term_passes(const struct tv_term *term)
{
    return term->column && tv_expr_id(term->expr) == term->column->id;
}

/* Terms that are not bound get the cautious answer. */
bool tv_terms_are_row_local(struct tv_terms terms);
bool tv_terms_can_fail(struct tv_terms terms);

/* Whether any of the terms from `first` on reads this column. */
bool tv_terms_read(struct tv_terms terms, size_t first, tv_column_id id);

#endif
