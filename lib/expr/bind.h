/* A row-local expression with its columns found, types checked and kernels chosen. */
#ifndef TV_EXPR_BIND_H
#define TV_EXPR_BIND_H

#include "base/context.h"
#include "column/batch.h"
#include "column/lookup.h"
#include "column/zone.h"
#include "expr/ast.h"

/* Lives in the arena, never changes, and serves all threads. */
struct tv_bound;

/* A column of type null fits any place, so binding to a schema of such columns checks names alone. */
TV_MUST_CHECK tv_status tv_bind(struct tv_context *context, struct tv_arena *arena,
                                const struct tv_expr *expr, const struct tv_schema *schema,
                                const struct tv_bound **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_bind_in(struct tv_context *context, struct tv_arena *arena,
                                   const struct tv_expr *expr, const struct tv_lookup *columns,
                                   const struct tv_bound **out, struct tv_error *err);
/* Also fails with predicate-not-bool. */
TV_MUST_CHECK tv_status tv_bind_predicate(struct tv_context *context, struct tv_arena *arena,
                                          const struct tv_expr *expr, const struct tv_schema *schema,
                                          const struct tv_bound **out, struct tv_error *err);

/* A bare column gives its own field. Anything else has the printed expression as its name and origin. */
const struct tv_field *tv_bound_field(const struct tv_bound *bound);
/* The column that the expression merely names, or TV_NO_COLUMN. */
size_t tv_bound_column(const struct tv_bound *bound);
/* Sets reads[i] for each column i that it reads. */
void tv_bound_mark_columns(const struct tv_bound *bound, bool *reads);
/* The same for those that must be loaded first, if they are deferred. */
void tv_bound_mark_loads(const struct tv_bound *bound, bool *loads);
/* Whether the value is the same in every row; if so, *cell is that value, or NULL for a null. */
bool tv_bound_constant(const struct tv_bound *bound, const union tv_cell **cell);
/* Whether some value of the types that it is bound to could make it fail. */
bool tv_bound_can_fail(const struct tv_bound *bound);
/* Lends the terms that && joins at the top of *predicate, or else that alone, and returns their number. */
size_t tv_bound_terms(const struct tv_bound *const *predicate, const struct tv_bound *const **terms);
/* Stores up to `capacity` tests that each row passing this predicate passes too, and returns their number. */
size_t tv_bound_zone_tests(const struct tv_bound *predicate, struct tv_zone_test *tests, size_t capacity);

/* One thread's caches for any number of expressions. A zeroed one is ready. */
struct tv_evaluator {
    struct tv_evaluator_state *state;
};

void tv_evaluator_release(struct tv_evaluator *evaluator);

/* Both take a batch in any form, and unpack in place the columns that they read. When a value is at fault,
 * err->row is its place among the selected rows, though an earlier row may fail in a later kernel. */

/* Gives batch->n_selected values, one for each selected row, in any form but packed. */
TV_MUST_CHECK tv_status tv_evaluate(const struct tv_bound *bound, struct tv_evaluator *evaluator,
                                    struct tv_batch *batch, struct tv_vector **out, struct tv_error *err);
/* Narrows the selection to the rows where the predicate is true; a failure leaves it as it was. If n_null is
 * not NULL, it receives the number of selected rows where the predicate is null. */
TV_MUST_CHECK tv_status tv_evaluate_filter(const struct tv_bound *predicate, struct tv_evaluator *evaluator,
                                           struct tv_batch *batch, size_t *n_null, struct tv_error *err);
/* Narrows it to the rows where the predicate is true or null, and sets is_null[row] for the latter. */
TV_MUST_CHECK tv_status tv_evaluate_not_false(const struct tv_bound *predicate,
                                              struct tv_evaluator *evaluator, struct tv_batch *batch,
                                              uint8_t *is_null, struct tv_error *err);
/* False only if the predicate is null in no row of this batch. */
bool tv_bound_may_be_null(const struct tv_bound *predicate, const struct tv_batch *batch);

#endif
