/* The keys of one side of a join, with which the other side drops rows early that can have no match. It knows
 * ints and dates, and may hold more keys than it was given. */
#ifndef TV_EXEC_JOIN_KEY_SET_H
#define TV_EXEC_JOIN_KEY_SET_H

#include "exec/ops.h"

struct tv_key_set;

/* Of one column of a stored table. *out goes with the arena, and is NULL if such a set would not pay. */
TV_MUST_CHECK tv_status tv_key_set_collect(const struct tv_exec *exec, struct tv_store *store, size_t column,
                                           const struct tv_key_set **out, struct tv_error *err);
/* Drops rows whose value in this column is neither null nor in the set. Takes a NULL set. */
TV_MUST_CHECK tv_status tv_flow_keep_keys(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                          const struct tv_key_set *set, struct tv_error *err);

#endif
