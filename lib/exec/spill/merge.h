/* What runs.c hands to the merge. A run is blocks of rows, and a block's fence is its first row's keys. */
#ifndef TV_EXEC_SPILL_MERGE_H
#define TV_EXEC_SPILL_MERGE_H

#include "exec/sort/order.h"
#include "exec/spill/spill.h"

#define TV_MAX_MERGED_RUNS 64
/* A thread merges about so many blocks of each run at once. */
#define TV_BLOCKS_PER_PIECE 4

/* The columns of a table of fences, after the keys. */
enum { TV_FENCE_RUN, TV_FENCE_POSITION, TV_FENCE_OFFSET, TV_FENCE_BYTES, TV_N_FENCE_FACTS };

struct tv_merge_request {
    const struct tv_schema *schema;
    struct tv_sort_columns keys;
    struct tv_spool *spool;
    const struct tv_batch *fences; /* sorted by keys, run and position */
    struct tv_sort_columns fence_keys;
    size_t first_run;
    size_t n_runs;
};

/* All that the request points to outlives the flow. */
TV_MUST_CHECK tv_status tv_flow_merge(const struct tv_exec *exec, const struct tv_merge_request *request,
                                      struct tv_flow **out, struct tv_error *err);

#endif
