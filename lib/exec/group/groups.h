/* Groups in memory: their keys, their aggregates' states, and the position of each one's first row. */
#ifndef TV_EXEC_GROUP_GROUPS_H
#define TV_EXEC_GROUP_GROUPS_H

#include "exec/ops.h"
#include "keys/key_table.h"

/* The two kinds of batch that can be added to groups. Either starts with the keys and ends with a column of
 * positions. */
enum tv_group_input {
    TV_GROUP_ROWS,   /* the aggregates' inputs; without the last column, the batch's own position counts */
    TV_GROUP_STATES, /* a saved state for each aggregate */
    TV_N_GROUP_INPUTS
};

struct tv_grouping {
    const struct tv_exec *exec;
    struct tv_columns keys; /* the first columns */
    size_t n_aggregates;
    const struct tv_group_aggregate *aggregates;
    const struct tv_schema *input_schemas[TV_N_GROUP_INPUTS];
    const struct tv_schema *results; /* keys, results and positions */
    bool ordered;
    bool holds_rows;
};

/* In place of its first position, for a group that has gone into one of another table. */
#define TV_MERGED_GROUP ((uint64_t)INT64_MAX)

/* A zeroed one is empty and ready. */
struct tv_groups {
    size_t count;
    size_t n_merged; /* of those */
    struct tv_key_table *keys;
    void **states;
    uint64_t *firsts;
    size_t capacity;
    size_t table_bytes; /* estimates: what grows with the groups, and what grows with their rows */
    size_t held_bytes;
};

void tv_groups_release(const struct tv_grouping *grouping, struct tv_groups *groups);

/* The batch is unpacked and has no selection. Rows without a column of positions come in table order. */
TV_MUST_CHECK tv_status tv_groups_add(const struct tv_grouping *grouping, struct tv_groups *groups,
                                      enum tv_group_input input, struct tv_batch *batch,
                                      struct tv_error *err);
/* Gives `receiver` all the groups as TV_GROUP_STATES, and releases them. */
TV_MUST_CHECK tv_status tv_groups_save(const struct tv_grouping *grouping, struct tv_groups *groups,
                                       struct tv_receiver *receiver, struct tv_error *err);
/* Call it after the last batch. With no keys there is then one group, even if there was no row. */
TV_MUST_CHECK tv_status tv_groups_seal(const struct tv_grouping *grouping, struct tv_groups *groups,
                                       struct tv_error *err);

#endif
