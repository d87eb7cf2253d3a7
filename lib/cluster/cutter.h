/* What the two halves of the cutter share: cut.c chooses how each node is divided, and rounds.c makes
 * rounds. */
#ifndef TV_CLUSTER_CUTTER_H
#define TV_CLUSTER_CUTTER_H

#include "cluster/rounds.h"

/* The result of a node of the plan, whole or in shards. The shards, in order, are the table in order. */
struct tv_spread {
    const struct tv_node *original;
    const struct tv_node *node; /* gives this shard, or the whole */
    bool is_sharded;
    const struct tv_node *text; /* the node that reads a share of CSV, if `node` has one below it */
    struct tv_share *share;
};

struct tv_cutter {
    struct tv_rounds *rounds;
    struct tv_plan *plan;
    struct tv_arena *arena;
    struct tv_error *err;
};

/* Ends a round with the table. */
TV_MUST_CHECK tv_status tv_cutter_round(const struct tv_cutter *cutter, const struct tv_spread *table,
                                        enum tv_yield yield, struct tv_terms keys,
                                        const struct tv_round **out);
/* A node for all that so many jobs of a round wrote or, where they divided it, wrote for this shard. */
TV_MUST_CHECK tv_status tv_cutter_read(const struct tv_cutter *cutter, const struct tv_round *round,
                                       size_t first_job, size_t n_jobs, const struct tv_node **out);

/* The bytes of all the files below a node. */
uint64_t tv_node_input_bytes(const struct tv_node *node);

/* Merges inputs that are each sorted by its `order`. Ties go to the earlier input. */
extern const struct tv_node_class tv_merge_node;

#endif
