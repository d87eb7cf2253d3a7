/* What runs.c hands to the merge. A run is blocks of rows, and a block's fence is its first row's keys. */
#ifndef TV_EXEC_SPILL_MERGE_H
#define TV_EXEC_SPILL_MERGE_H

#include "exec/sort/order.h"
#include "exec/spill/spill.h"

#define TV_MAX_MERGED_RUNS 64
/* A thread merges about so many blocks of each run at once. */
#define TV_BLOCKS_PER_PIECE 4

/* The columns of a table of fences, after the keys. */
enum {
    TV_FENCE_RUN,
    TV_FENCE_POSITION,
    TV_FENCE_OFFSET,
    TV_FENCE_BYTES,
    TV_FENCE_FLAT_BYTES,
    TV_N_FENCE_FACTS
};

struct tv_merge_request {
    const struct tv_schema *schema;
    struct tv_sort_columns keys;
    struct tv_spool *spool;
    const struct tv_batch *fences; /* sorted by keys, if they have them, run and position */
    struct tv_sort_columns fence_keys;
    size_t piece_bytes; /* a piece that has this much, and a block for each run, takes no more */
    size_t first_run;
    size_t n_runs;
};

static inline uint64_t tv_fence_fact(const struct tv_merge_request *request, size_t which, size_t fence)
{
    return (uint64_t)request->fences->columns[request->keys.count + which]->i64[fence];
}

/* Reads a fence's block, with flat keys. */
TV_MUST_CHECK tv_status tv_merge_read_block(const struct tv_merge_request *request, size_t fence,
                                            struct tv_batch *out, struct tv_error *err);
/* Sorts a table that was filled run by run, and pushes its rows. */
TV_MUST_CHECK tv_status tv_merge_push_sorted(const struct tv_context *context, struct tv_table *table,
                                             struct tv_sort_columns keys, struct tv_receiver *next,
                                             struct tv_error *err);

/* For fences without keys. All that the request points to outlives the flow. */
TV_MUST_CHECK tv_status tv_flow_merge_in_turn(const struct tv_exec *exec,
                                              const struct tv_merge_request *request, struct tv_flow **out,
                                              struct tv_error *err);
/* The same for fences with keys. */
TV_MUST_CHECK tv_status tv_flow_merge(const struct tv_exec *exec, const struct tv_merge_request *request,
                                      struct tv_flow **out, struct tv_error *err);

#endif
