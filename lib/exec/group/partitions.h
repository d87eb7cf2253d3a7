/* Groups partitioned by the hash of their keys. Threads add to them at once, and at the memory limit a
 * partition goes to disk. */
#ifndef TV_EXEC_GROUP_PARTITIONS_H
#define TV_EXEC_GROUP_PARTITIONS_H

#include "column/table.h"
#include "exec/group/results.h"
#include "exec/spill/runs.h"
#include "exec/store.h"

struct tv_partitions {
    const struct tv_grouping *grouping;
    unsigned depth;
    size_t max_own_bytes; /* of one thread's table */
    atomic_bool used;
    atomic_bool spilled;
    struct tv_partition {
        pthread_mutex_t lock;
        struct tv_groups groups;
        /* Once it has spilled: */
        struct tv_store *stores[TV_N_GROUP_INPUTS];
        struct tv_table waiting[TV_N_GROUP_INPUTS];
        size_t waiting_bytes;
        bool broken; /* adding a batch failed half way, and its thread is ending the run */
    } at[TV_GROUP_PARTITIONS];
};

void tv_partitions_init(struct tv_partitions *partitions, const struct tv_grouping *grouping, unsigned depth);
void tv_partitions_release(struct tv_partitions *partitions);

/* One thread's pre-aggregation. When that stops paying, it flushes its groups to the shared partitions, and
 * sends later rows straight there. */
struct tv_local_groups {
    struct tv_receiver of_states;
    struct tv_partitions *partitions;
    struct tv_groups own;
    uint64_t n_rows; /* added to its own groups */
    bool flushed;
};

struct tv_local_groups tv_local_groups_for(struct tv_partitions *partitions);
TV_MUST_CHECK tv_status tv_local_groups_add(struct tv_local_groups *local, enum tv_group_input input,
                                            struct tv_batch *batch, struct tv_error *err);
TV_MUST_CHECK tv_status tv_local_groups_flush(struct tv_local_groups *local, struct tv_error *err);

/* Writes the results of partitions that have spilled as runs in order of position, and empties them. */
TV_MUST_CHECK tv_status tv_partitions_write_runs(struct tv_partitions *partitions, struct tv_runs *runs,
                                                 struct tv_error *err);
/* Writes the rows that wait for the disk, after the last batch. */
TV_MUST_CHECK tv_status tv_partition_flush(struct tv_partition *partition, struct tv_error *err);

#endif
