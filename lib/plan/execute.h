/* Running a plan: each node is built into a flow, from the scans up, and the last flow goes into a drain. */
#ifndef TV_PLAN_EXECUTE_H
#define TV_PLAN_EXECUTE_H

#include "plan/plan.h"

/* Where a plan's rows end. */
struct tv_drain {
    /* Runs the flow. The counts of the history are final once the flow has ended. The flow, its schema and
     * the history are in the arena of `exec`, which is released when the run returns. */
    tv_status (*run)(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                     const struct tv_history *history, struct tv_error *err);
    /* Optional: takes back all that `run` did. With it, text types can be guessed for any plan. */
    tv_status (*restart)(struct tv_drain *drain, struct tv_error *err);
    bool origins;          /* the rows' origins are wanted */
    bool ignores_nullable; /* as in struct tv_read_hints */
    bool keep_hidden;
    bool types_are_guessed; /* set before `run` */
};

/* Binds and optimizes a plan. The run calls it for a node whose inputs' columns depended on the rows. */
typedef tv_status tv_plan_preparer(struct tv_plan *plan, const struct tv_node *root,
                                   const struct tv_node **out, struct tv_error *err);

/* A plan whose readers are all rewindable can be run again, also from another root. */
TV_MUST_CHECK tv_status tv_plan_execute(struct tv_plan *plan, const struct tv_node *root,
                                        tv_plan_preparer *prepare, struct tv_drain *drain,
                                        struct tv_error *err);

#endif
