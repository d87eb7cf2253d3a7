/* Binding: from names to columns with ids and types. It is the only step before the run that opens files. */
#ifndef TV_PLAN_BIND_H
#define TV_PLAN_BIND_H

#include "plan/plan.h"

/* Binds every node whose inputs' columns are known, and leaves those that are bound already. */
TV_MUST_CHECK tv_status tv_plan_bind(struct tv_plan *plan, const struct tv_node *root,
                                     const struct tv_node **out, struct tv_error *err);

/* For a node that code makes from bound inputs and terms. Its `bind` finds it marked as bound already, and
 * takes its names for mere labels, which may repeat. The spec is copied as by tv_node_new. */
TV_MUST_CHECK tv_status tv_plan_make(struct tv_plan *plan, struct tv_node node, size_t spec_size,
                                     const struct tv_node **out, struct tv_error *err);

/* A copy of the field under a new id. NULL without memory, also for a NULL name. */
TV_MUST_CHECK const struct tv_field *tv_plan_column(struct tv_plan *plan, struct tv_field field);
/* The same for all of a schema. */
TV_MUST_CHECK struct tv_schema *tv_plan_columns(struct tv_plan *plan, const struct tv_schema *schema);

/* Appends a term that computes a new column from a bound expression. A NULL name or value means no memory. */
TV_MUST_CHECK tv_status tv_terms_add_result(struct tv_plan *plan, struct tv_terms *terms, const char *name,
                                            const struct tv_expr *value, struct tv_error *err);
/* The same, but a bare column is passed on. */
TV_MUST_CHECK tv_status tv_terms_add_key(struct tv_plan *plan, struct tv_terms *terms, const char *name,
                                         const struct tv_expr *value, struct tv_error *err);

/* The type of a bound expression: null where the rows must tell, or where the run will find a mismatch. */
TV_MUST_CHECK tv_status tv_plan_type(struct tv_plan *plan, const struct tv_expr *expr, struct tv_field *out,
                                     struct tv_error *err);

/* The rest is for the `bind` of a class. Terms and conditions that are bound stay as they are. */

enum tv_bind_options {
    TV_BIND_AS_RESULTS = 1,         /* even a bare column gives a new one */
    TV_BIND_OUTSIDE_AGGREGATES = 2, /* the names within aggregates are of a table that is not at hand */
};

/* Binds a list to the columns of `input`. A name that those lack may be that of one of `earlier`, or of a
 * term before it in the list. */
TV_MUST_CHECK tv_status tv_bind_terms(struct tv_plan *plan, struct tv_terms *terms,
                                      const struct tv_schema *input, struct tv_terms earlier,
                                      unsigned options, struct tv_error *err);
TV_MUST_CHECK tv_status tv_bind_keys(struct tv_plan *plan, struct tv_terms *keys,
                                     const struct tv_schema *input, struct tv_error *err);
/* Binds a condition, which may be NULL, and adds to it that no column of the COLS `complete` is null. */
TV_MUST_CHECK tv_status tv_bind_condition(struct tv_plan *plan, const struct tv_expr **condition,
                                          const char *complete, const struct tv_schema *input,
                                          struct tv_error *err);
/* The whole `bind` of a node that has `keys`, and gives the columns of its input. */
TV_MUST_CHECK tv_status tv_bind_same_columns(struct tv_plan *plan, struct tv_node *node,
                                             struct tv_error *err);

/* Appends the terms' columns. A column that is passed on twice is a new one the second time. */
TV_MUST_CHECK tv_status tv_bind_outputs(struct tv_plan *plan, struct tv_terms *terms,
                                        struct tv_schema *schema, struct tv_error *err);
/* Fails if a user's names repeat, or if one of `results` or `keys` differs from another only in letter
 * case. */
TV_MUST_CHECK tv_status tv_bind_check_names(const struct tv_node *node, struct tv_error *err);

#endif
