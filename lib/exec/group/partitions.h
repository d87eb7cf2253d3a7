/* Groups divided by the hash of their keys. Threads feed them at once, and at the memory limit a partition
 * goes to disk. */
#ifndef TV_EXEC_GROUP_PARTITIONS_H
#define TV_EXEC_GROUP_PARTITIONS_H

#include "column/table.h"
#include "exec/group/results.h"
#include "exec/spill/runs.h"
#include "exec/store.h"

struct tv_partitions {
    const struct tv_grouping *grouping;
    unsigned round;
    size_t max_own_bytes; /* of one thread's table */
    atomic_bool used;
    atomic_bool spilled;
    struct tv_partition {
        pthread_mutex_t lock;
        struct tv_groups groups;
        /* Once it has spilled: */
        struct tv_store *stores[TV_N_GROUP_FOODS];
        struct tv_table waiting[TV_N_GROUP_FOODS];
        size_t waiting_bytes;
        bool broken; /* a feed failed half way, and its thread is ending the run */
    } at[TV_GROUP_PARTITIONS];
};

void tv_partitions_init(struct tv_partitions *partitions, const struct tv_grouping *grouping, unsigned round);
void tv_partitions_release(struct tv_partitions *partitions);

/* One thread's way in. It groups on its own while that is cheaper, and then hands all to the partitions. */
struct tv_feeder {
    struct tv_receiver of_states;
    struct tv_partitions *partitions;
    struct tv_groups own;
    uint64_t n_fed; /* rows, to its own groups */
    bool handed_over;
};

struct tv_feeder tv_feeder_for(struct tv_partitions *partitions);
TV_MUST_CHECK tv_status tv_feeder_feed(struct tv_feeder *feeder, enum tv_group_food food,
                                       struct tv_batch *batch, struct tv_error *err);
TV_MUST_CHECK tv_status tv_feeder_hand_over(struct tv_feeder *feeder, struct tv_error *err);

/* Writes the results of partitions that have spilled as runs in order of position, and empties them. */
TV_MUST_CHECK tv_status tv_partitions_write_runs(struct tv_partitions *partitions, struct tv_runs *runs,
                                                 struct tv_error *err);
/* Writes the rows that wait for the disk, after the last feeding. */
TV_MUST_CHECK tv_status tv_partition_flush(struct tv_partition *partition, struct tv_error *err);

#endif
