/* For sinks that do their work in `deliver`, on batches in table order. */
#ifndef TV_EXEC_COLLECT_H
#define TV_EXEC_COLLECT_H

#include "column/records.h"
#include "column/size.h"
#include "exec/ops.h"

/* A `consume` that makes the batch the output. */
tv_status tv_consume_unchanged(struct tv_sink *sink, void *local, struct tv_batch *batch,
                               struct tv_sink_output *output, struct tv_error *err);

/* Copies a flow's rows, in order, into records, and calls `overflow` whenever memory is full. */
struct tv_materializer {
    size_t work_row_bytes; /* what working on the rows will take besides, for each */
    size_t max_bytes;      /* overflow past this too, unless it is 0 */
    /* Optional: sees each batch in order, and pushes those that are to be copied. */
    tv_status (*intercept)(struct tv_materializer *materializer, struct tv_batch *batch,
                           struct tv_receiver *next, struct tv_error *err);
    /* Called by one thread at a time. It may take the rows, or replace them; those that it leaves stay. */
    tv_status (*overflow)(struct tv_materializer *materializer, struct tv_records *rows,
                          struct tv_error *err);
};

/* `out` gets the rows that are left at the end. Release it even if this fails. */
TV_MUST_CHECK tv_status tv_flow_materialize(const struct tv_exec *exec, struct tv_flow *flow,
                                            struct tv_materializer *materializer, struct tv_records *out,
                                            struct tv_error *err);

#endif
