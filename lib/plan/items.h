/* Lists of columns and named expressions, kept as written until there is a schema to hold them against. */
#ifndef TV_PLAN_ITEMS_H
#define TV_PLAN_ITEMS_H

#include "column/schema.h"
#include "exec/ops.h"
#include "expr/ast.h"

enum tv_item_kind {
    TV_ITEM_COLS,   /* `text` is COLS */
    TV_ITEM_EXPR,   /* `name` = `expr` */
    TV_ITEM_KEY,    /* `text` is COLS if that names columns, and else an expression */
    TV_ITEM_ACROSS, /* `name` = `text`, once for each column of `across`, which stands for {col} */
};

struct tv_item {
    enum tv_item_kind kind;
    const char *text;
    const char *name;
    const struct tv_expr *expr;
    const char *across;
    const struct tv_arguments *arguments; /* for text that is parsed late */
    bool descending;                      /* for a sort */
    bool is_key;                          /* it groups rows, so a constant is suspect */
};

struct tv_items {
    size_t count;
    const struct tv_item *at;
};

/* One column of a resolved list. A bare column is a TV_EXPR_COLUMN with the schema's own spelling. A name
 * that the schema lacks may be that of an earlier term. */
struct tv_term {
    const char *name;
    const struct tv_expr *expr;
    bool descending;
    size_t column;           /* of a bare column in the schema that it was resolved with, else TV_NO_COLUMN */
    size_t rank;             /* its place in the list as written */
    struct tv_columns reads; /* the ranks of the earlier terms that it names */
    bool is_read;            /* a later term names it */
    bool is_aggregated;      /* one does so inside an aggregate */
    bool is_written_key;     /* it is the expression of a TV_ITEM_KEY */
    bool is_named_by_user;   /* and no column of the schema has exactly that name */
};

struct tv_terms {
    size_t count;
    struct tv_term *at;
};

/* The text of --by: COLS, in which an item may be NAME=EXPR. NULL text gives no items. */
TV_MUST_CHECK tv_status tv_items_parse_keys(struct tv_arena *arena, const char *text,
                                            const struct tv_arguments *arguments, struct tv_items *out,
                                            struct tv_error *err);
/* The same for a list of columns to give, which may well be constant. */
TV_MUST_CHECK tv_status tv_items_parse_columns(struct tv_arena *arena, const char *text,
                                               const struct tv_arguments *arguments, struct tv_items *out,
                                               struct tv_error *err);
/* Operands that are each NAME=EXPR. `across` is the text of --across, or NULL. */
TV_MUST_CHECK tv_status tv_items_parse_assignments(struct tv_arena *arena, const char *const *texts,
                                                   size_t n_texts, const char *across,
                                                   const struct tv_arguments *arguments, struct tv_items *out,
                                                   struct tv_error *err);

TV_MUST_CHECK tv_status tv_items_resolve(struct tv_arena *arena, struct tv_items items,
                                         const struct tv_schema *schema, struct tv_terms *out,
                                         struct tv_error *err);
/* Every column as a term, with room for more. */
TV_MUST_CHECK tv_status tv_terms_of_schema(struct tv_arena *arena, const struct tv_schema *schema,
                                           size_t extra_capacity, struct tv_terms *out, struct tv_error *err);

/* Sets needed[c] for each column that the expression, or any of the terms or items, reads. */
void tv_terms_mark_columns(struct tv_terms terms, const struct tv_schema *schema, bool *needed);
void tv_expr_mark_columns(const struct tv_expr *expr, const struct tv_schema *schema, bool *needed);
TV_MUST_CHECK tv_status tv_items_mark_columns(struct tv_arena *arena, struct tv_items items,
                                              const struct tv_schema *schema, bool *needed,
                                              struct tv_error *err);

/* Finds a column for each term: a bare one where it is, and any other computed at the end of the flow, under
 * no name. Aggregates and windows work within the groups of `by`. */
TV_MUST_CHECK tv_status tv_terms_compute(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_terms terms, struct tv_columns by, struct tv_columns *out,
                                         struct tv_error *err);
/* The same without groups, for columns whose equal values make a group or a match. */
TV_MUST_CHECK tv_status tv_terms_compute_keys(const struct tv_exec *exec, struct tv_flow **flow,
                                              struct tv_terms terms, struct tv_columns *out,
                                              struct tv_error *err);
/* Resolves, then computes keys: the way to the columns of --by. */
TV_MUST_CHECK tv_status tv_items_compute(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_items items, struct tv_columns *out, struct tv_error *err);
/* Computes the terms, and makes them the flow's only columns, under their names. */
TV_MUST_CHECK tv_status tv_terms_project(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_terms terms, struct tv_columns by, struct tv_error *err);
/* Fails if a name that a user gave differs from that of another column of the result only in letter case. */
TV_MUST_CHECK tv_status tv_terms_check_case(struct tv_terms terms, const struct tv_schema *result,
                                            struct tv_error *err);
/* Makes the terms null that are neither wanted nor read by a wanted one, so that they are not computed.
 * `wanted` may be NULL for all. */
void tv_terms_prune(struct tv_terms terms, const bool *wanted);

#endif
