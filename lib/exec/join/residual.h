/* The part of a join's condition that is not equal keys. The table names candidate pairs, and the
 * residual is tested on a batch of them at a time. */
#ifndef TV_EXEC_JOIN_RESIDUAL_H
#define TV_EXEC_JOIN_RESIDUAL_H

#include "exec/join/table.h"

/* Adds the predicate to a join that has its schemas. False without memory. */
TV_MUST_CHECK bool tv_join_add_residual(struct tv_join *join, const struct tv_bound *predicate,
                                        const struct tv_join_clauses *clauses);

/* Joins one left batch, whose `ids` are from tv_join_table_find. It may change them. */
TV_MUST_CHECK tv_status tv_residual_probe(const struct tv_join_table *table, struct tv_probe_request request,
                                          struct tv_evaluator *evaluator, struct tv_batch *left,
                                          uint32_t *ids, struct tv_receiver *next, struct tv_error *err);

/* A spilled join meets its pairs out of order. After this call, its probes note the first pair that fails, by
 * the row numbers in both sides' last columns, and go on. */
TV_MUST_CHECK bool tv_residual_defer_errors(struct tv_join *join);
/* If a pair has failed, ends the merged result just before it, with its error. The result has the right
 * rows' numbers in its last column, unless it has no right columns. */
TV_MUST_CHECK tv_status tv_flow_deferred_error(const struct tv_join *join, struct tv_flow **flow,
                                               struct tv_error *err);

#endif
