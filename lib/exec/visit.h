/* A streaming step from one function, for work that turns each batch into one batch. */
#ifndef TV_EXEC_VISIT_H
#define TV_EXEC_VISIT_H

#include "exec/flow.h"

struct tv_visit {
    /* May change or replace the batch, which then goes on. */
    tv_status (*visit)(void *state, struct tv_batch *batch, struct tv_error *err);
    void *state; /* outlives the flow */
    unsigned accepts;
    bool ordered;                   /* as in struct tv_op_class */
    const struct tv_schema *schema; /* of the result, or NULL if the columns stay as they are */
};

TV_MUST_CHECK tv_status tv_flow_visit(const struct tv_exec *exec, struct tv_flow **flow,
                                      struct tv_visit visit, struct tv_error *err);
/* Runs the flow for the sake of its steps, and keeps no row. */
TV_MUST_CHECK tv_status tv_flow_exhaust(const struct tv_exec *exec, struct tv_flow *flow,
                                        struct tv_error *err);

#endif
