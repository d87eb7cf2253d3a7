/* The values of a frame's first input, each with its count: a balanced tree that also finds a value by its
 * rank, and the commonest one. A zeroed one is empty. */
#ifndef TV_EXPR_FRAME_MULTISET_H
#define TV_EXPR_FRAME_MULTISET_H

#include "expr/frame/reducer.h"

struct tv_multiset_node {
    union {
        tv_u128 word; /* as a quantile's record has it */
        tv_str text;
    };
    uint64_t count;
    uint64_t total;   /* of the counts in its subtree */
    uint64_t highest; /* of those counts */
    uint32_t children[2];
    int height;
};

struct tv_multiset {
    struct tv_multiset_node *nodes; /* the first stands for none */
    size_t n_nodes;
    size_t capacity;
    uint32_t root;
    uint32_t first_free;
    bool is_text;
};

/* The row is not null. Gives the value's new count, or fails at the memory limit. */
TV_MUST_CHECK tv_status tv_multiset_add(struct tv_multiset *set, const struct tv_framed *framed,
                                        const struct tv_cursor *row, uint64_t *count, struct tv_error *err);
/* The value is in the set. Returns its new count. */
uint64_t tv_multiset_remove(struct tv_multiset *set, const struct tv_cursor *row);
void tv_multiset_clear(struct tv_multiset *set);
void tv_multiset_release(struct tv_multiset *set);

static inline uint64_t tv_multiset_total(const struct tv_multiset *set)
{
    return set->root ? set->nodes[set->root].total : 0;
}

/* The value with this many before it, counting repeats. */
const struct tv_multiset_node *tv_multiset_at(const struct tv_multiset *set, uint64_t rank);
/* The least of the commonest values, of a set that is not empty. */
const struct tv_multiset_node *tv_multiset_commonest(const struct tv_multiset *set);

#endif
