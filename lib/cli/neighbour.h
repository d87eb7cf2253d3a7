/* The writer's side of the talk between two tools in a pipe: names go down, and a demand comes back. */
#ifndef TV_CLI_NEIGHBOUR_H
#define TV_CLI_NEIGHBOUR_H

#include "plan/demand.h"

/* Begins a stream of this table in a pipe. *out asks for everything unless one of our tools reads it, and
 * answers in time. */
TV_MUST_CHECK tv_status tv_hear_demand(struct tv_plan *plan, struct tv_output *output,
                                       const struct tv_schema *table, struct tv_demand *out,
                                       struct tv_error *err);
/* Gives a flow of the demanded columns all those of the table again, the others without values. */
TV_MUST_CHECK tv_status tv_flow_pad(const struct tv_exec *exec, struct tv_flow **flow,
                                    const struct tv_schema *table, struct tv_error *err);

#endif
