/* The history that a run passes on: its inputs, the stages before it, and its own. */
#ifndef TV_PLAN_HISTORY_H
#define TV_PLAN_HISTORY_H

#include "plan/plan.h"

/* Lists the inputs of the plan's open datasets, from left to right, and the stages. */
TV_MUST_CHECK tv_status tv_history_begin(struct tv_plan *plan, struct tv_nodes nodes,
                                         struct tv_history *history, struct tv_error *err);
/* Has the history's counts filled in when the flow ends. */
TV_MUST_CHECK tv_status tv_history_count(struct tv_plan *plan, struct tv_nodes nodes,
                                         const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_history *history, struct tv_error *err);

#endif
