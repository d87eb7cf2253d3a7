/* A grace hash join, for a right side that does not fit in memory. Both sides' rows are numbered and
 * partitioned by the hash of their keys, each pair of partitions is joined, and the results are merged back
 * by their numbers. */
#ifndef TV_EXEC_JOIN_SPILLED_H
#define TV_EXEC_JOIN_SPILLED_H

#include "exec/collect.h"
#include "exec/join/table.h"
#include "exec/store.h"

#define TV_JOIN_PARTITIONS 32

/* Writes one side to disk, as a store for each partition. */
struct tv_join_partitioner {
    struct tv_materializer materializer;
    const struct tv_exec *exec;
    const struct tv_schema *schema; /* ending with the rows' numbers */
    struct tv_columns keys;
    unsigned depth;
    uint32_t n_partitions;
    uint64_t n_rows;
    struct tv_store *stores[TV_JOIN_PARTITIONS];
};

/* At depth 0, where it also numbers the rows. Its `overflow` takes the last rows too. */
struct tv_join_partitioner tv_join_partitioner_for(const struct tv_exec *exec,
                                                   const struct tv_schema *numbered, struct tv_columns keys);
void tv_join_partitioner_release(struct tv_join_partitioner *partitioner);
/* Partitions all of a flow. */
TV_MUST_CHECK tv_status tv_join_partitioner_run(struct tv_join_partitioner *partitioner, struct tv_flow *flow,
                                                struct tv_error *err);

/* `kind` is never as-of. */
TV_MUST_CHECK tv_status tv_join_spilled(const struct tv_join *join, enum tv_join_kind kind,
                                        struct tv_flow **left, struct tv_join_partitioner *right,
                                        struct tv_error *err);

/* Adds the unmatched left rows and the fan-out to the meter, from a result that has both sides' numbers. */
TV_MUST_CHECK tv_status tv_flow_count_pairs(const struct tv_exec *exec, struct tv_flow **flow,
                                            size_t left_number, size_t right_number, uint64_t n_left_rows,
                                            struct tv_error *err);

#endif
