/* For the `build` of a node: from its bound terms to columns of a flow. */
#ifndef TV_PLAN_COMPUTE_H
#define TV_PLAN_COMPUTE_H

#include "plan/node.h"

/* Finds a column for each term: one that is passed on where it is, and any other computed at the end of the
 * flow, under its id. Aggregates and windows work within the groups of `by`. */
TV_MUST_CHECK tv_status tv_terms_compute(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_terms terms, struct tv_columns by, struct tv_columns *out,
                                         struct tv_error *err);
/* The same without groups, for columns whose equal values make a group or a match. */
TV_MUST_CHECK tv_status tv_terms_compute_keys(const struct tv_exec *exec, struct tv_flow **flow,
                                              struct tv_terms keys, struct tv_columns *out,
                                              struct tv_error *err);
/* `typed` also gets where each key lay before exec/as_typed.h gave it a column with one spelling. */
TV_MUST_CHECK tv_status tv_terms_compute_typed_keys(const struct tv_exec *exec, struct tv_flow **flow,
                                                    struct tv_terms keys, struct tv_columns *typed,
                                                    struct tv_columns *out, struct tv_error *err);
/* The same for keys to sort by, which go into the request. */
TV_MUST_CHECK tv_status tv_terms_compute_order(const struct tv_exec *exec, struct tv_flow **flow,
                                               struct tv_terms order, struct tv_sort_request *request,
                                               struct tv_error *err);

/* Gives the flow's columns from `first` on the ids and names of these, in order. */
TV_MUST_CHECK tv_status tv_flow_label(const struct tv_exec *exec, struct tv_flow **flow, size_t first,
                                      const struct tv_schema *labels, struct tv_error *err);
/* Leaves exactly the columns with these ids, in this order and under these names. */
TV_MUST_CHECK tv_status tv_flow_select(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_schema *wanted, struct tv_error *err);

#endif
