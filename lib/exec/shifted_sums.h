/* Many sums of one column plus a constant each need only one pass: sum(x + c) is sum(x) + c * count(x). */
#ifndef TV_EXEC_SHIFTED_SUMS_H
#define TV_EXEC_SHIFTED_SUMS_H

#include "exec/lift.h"

/* Rewrites such results over `schema` in place. They keep their values, and fail for the same rows. */
TV_MUST_CHECK tv_status tv_share_shifted_sums(struct tv_arena *arena, const struct tv_schema *schema,
                                              struct tv_definition *results, size_t n_results,
                                              struct tv_error *err);

#endif
