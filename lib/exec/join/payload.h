/* Late materialization for a spilled join. Only the left columns that the probe reads are partitioned and
 * merged. The others, the payload, wait on disk in table order and are fetched by row number. */
#ifndef TV_EXEC_JOIN_PAYLOAD_H
#define TV_EXEC_JOIN_PAYLOAD_H

#include "exec/join/table.h"

struct tv_payload;

/* Leaves null columns in the flow in place of the payload. *out goes with the arena. */
TV_MUST_CHECK tv_status tv_flow_detach_payload(const struct tv_join *join, struct tv_flow **left,
                                               struct tv_payload **out, struct tv_error *err);
/* The flow has the left columns and then their row's number from 0, by which it is sorted, with nulls last.
 * `schema` describes the result. */
TV_MUST_CHECK tv_status tv_flow_attach_payload(struct tv_payload *payload, struct tv_flow **flow,
                                               const struct tv_schema *schema, struct tv_error *err);

#endif
