/* Only the keys of a spilled join's left side need to be divided and merged again. Its other columns wait on
 * disk in table order, and are put back by their rows' numbers. */
#ifndef TV_EXEC_JOIN_ASIDE_H
#define TV_EXEC_JOIN_ASIDE_H

#include "exec/join/lookup.h"

struct tv_aside;

/* Leaves the keys in the flow, with null columns in place of the others. *out goes with the arena. */
TV_MUST_CHECK tv_status tv_flow_set_aside(const struct tv_join *join, struct tv_flow **left,
                                          struct tv_aside **out, struct tv_error *err);
/* The flow has the left columns and then their row's number from 0, by which it is sorted, with nulls last.
 * `schema` describes the result. */
TV_MUST_CHECK tv_status tv_flow_put_back(struct tv_aside *aside, struct tv_flow **flow,
                                         const struct tv_schema *schema, struct tv_error *err);

#endif
