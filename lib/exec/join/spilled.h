/* A join whose right side does not fit in memory. Both sides' rows are numbered and divided by the hash of
 * their keys, each pair of partitions is joined, and the results are merged back by their numbers. */
#ifndef TV_EXEC_JOIN_SPILLED_H
#define TV_EXEC_JOIN_SPILLED_H

#include "exec/collect.h"
#include "exec/join/lookup.h"
#include "exec/store.h"

#define TV_JOIN_PARTITIONS 32

/* One side on its way to disk. */
struct tv_divider {
    struct tv_gathering gathering;
    const struct tv_exec *exec;
    const struct tv_schema *schema; /* ending with the rows' numbers */
    struct tv_columns keys;
    unsigned round;
    uint32_t n_partitions;
    uint64_t n_rows;
    struct tv_store *stores[TV_JOIN_PARTITIONS];
};

/* For round 0, which adds the numbers. Its `overflow` takes the last rows too. */
struct tv_divider tv_divider_for(const struct tv_exec *exec, const struct tv_schema *numbered,
                                 struct tv_columns keys);
void tv_divider_release(struct tv_divider *divider);
/* Divides all of a flow. */
TV_MUST_CHECK tv_status tv_divider_run(struct tv_divider *divider, struct tv_flow *flow,
                                       struct tv_error *err);

/* `kind` is never as-of. */
TV_MUST_CHECK tv_status tv_join_spilled(const struct tv_join *join, enum tv_join_kind kind,
                                        struct tv_flow **left, struct tv_divider *right,
                                        struct tv_error *err);

/* Adds the unmatched left rows and the fan-out to the meter, from a result that has both sides' numbers. */
TV_MUST_CHECK tv_status tv_flow_count_pairs(const struct tv_exec *exec, struct tv_flow **flow,
                                            size_t left_number, size_t right_number, uint64_t n_left_rows,
                                            struct tv_error *err);

#endif
