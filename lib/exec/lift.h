/* Expressions in which aggregates and windows nest, lowered to operators. */
#ifndef TV_EXEC_LIFT_H
#define TV_EXEC_LIFT_H

#include "exec/ops.h"

/* Computes the aggregates and windows in each expression within the groups of `by`, as new columns at the end
 * of the flow, whose rows keep their order. Replaces each expression by a row-local one over the longer flow.
 * Does nothing if all are row-local. */
TV_MUST_CHECK tv_status tv_flow_lift(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                                     const struct tv_expr **exprs, size_t n_exprs, struct tv_error *err);

/* An expression, and the id by which those after it in its list read its value, or 0. */
struct tv_definition {
    const struct tv_expr *expr;
    tv_column_id id;
};

/* Computes each once, as a column without a name at the end of the flow, and lists those columns. Aggregates
 * and windows work within the groups of `by`. */
TV_MUST_CHECK tv_status tv_flow_define(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_columns by, const struct tv_definition *definitions,
                                       size_t n_definitions, const size_t **columns, struct tv_error *err);

/* Keeps the rows that meet a condition, whose aggregates and windows work within the groups of `by` and add
 * their columns. */
TV_MUST_CHECK tv_status tv_flow_filter_by(const struct tv_exec *exec, struct tv_flow **flow,
                                          struct tv_columns by, const struct tv_expr *condition,
                                          struct tv_error *err);

/* A row for each group: the keys, then the value of each expression. Outside an aggregate, an expression may
 * name only keys and earlier results. The partial phase gives the keys and then saved states, with all that
 * the merge needs. */
TV_MUST_CHECK tv_status tv_flow_summarise(const struct tv_exec *exec, struct tv_flow **flow,
                                          struct tv_columns keys, const struct tv_definition *results,
                                          size_t n_results, enum tv_group_phase phase, struct tv_error *err);
/* The whole phase, for rows in the order of their keys. `values` are the keys with verbatim text read. */
TV_MUST_CHECK tv_status tv_flow_summarise_sorted(const struct tv_exec *exec, struct tv_flow **flow,
                                                 struct tv_columns keys, struct tv_columns values,
                                                 const struct tv_definition *results, size_t n_results,
                                                 struct tv_error *err);

#endif
