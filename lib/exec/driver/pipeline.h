/* Runs one source through a chain of steps into a sink, on all threads. */
#ifndef TV_EXEC_DRIVER_PIPELINE_H
#define TV_EXEC_DRIVER_PIPELINE_H

#include "exec/flow.h"

/* A step, or with no `next` the sink. It outlasts the pipelines that feed it, one after another. */
struct tv_link {
    const struct tv_exec *exec;
    struct tv_op *op;
    struct tv_sink *sink;
    struct tv_link *next;
    void **locals;  /* for each thread, NULL until it has had a batch */
    bool satisfied; /* it gave TV_ENOUGH */
};

/* *n_pieces numbers the pieces across all the pipelines of one run. */
TV_MUST_CHECK tv_status tv_pipeline_run(const struct tv_flow *source, struct tv_link *chain,
                                        uint64_t *n_pieces, struct tv_error *err);

#endif
