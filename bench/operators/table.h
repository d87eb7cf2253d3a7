/* Tables in memory, as the leaves of a plan. */
#ifndef TV_BENCH_TABLE_H
#define TV_BENCH_TABLE_H

#include "plan/node.h"

/* Row i has id i, value i / 1000, category i mod n_categories and region i mod 4, both as text. */
struct shape {
    size_t n_rows;
    size_t n_categories;
    size_t n_columns; /* at least 3, which leaves out the region; those past 4 repeat the value */
    bool shuffled;
    bool plain; /* text is not dictionary-coded */
};

/* The node lives in the arena. NULL without memory. */
const struct tv_node *table_node(struct tv_arena *arena, const struct shape *shape, size_t batch_rows);

#endif
