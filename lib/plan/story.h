/* The history that a run passes on: its inputs, the stages before it, and its own. */
#ifndef TV_PLAN_STORY_H
#define TV_PLAN_STORY_H

#include "plan/run.h"

/* Lists the inputs of the plan's readers, from left to right, and the stages. */
TV_MUST_CHECK tv_status tv_story_begin(struct tv_plan *plan, const struct tv_node *root,
                                       struct tv_history *history, struct tv_error *err);
/* Has the history's counts filled in when the flow ends. */
TV_MUST_CHECK tv_status tv_story_count(struct tv_plan *plan, const struct tv_node *root,
                                       const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_history *history, struct tv_error *err);

#endif
