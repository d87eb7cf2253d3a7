/* The results of sealed groups that share no key, in order of first occurrence. */
#ifndef TV_EXEC_GROUP_RESULTS_H
#define TV_EXEC_GROUP_RESULTS_H

#include "exec/group/groups.h"

#define TV_GROUP_PARTITIONS 32

struct tv_group_results {
    const struct tv_grouping *grouping;
    size_t n_parts;
    struct tv_groups parts[TV_GROUP_PARTITIONS];
    /* The groups of all parts are numbered one part after another. */
    uint32_t starts[TV_GROUP_PARTITIONS + 1];
    size_t n_merged; /* of those groups; the order leaves them out */
    uint32_t *order;
};

/* Takes over the groups. */
void tv_group_results_take(struct tv_group_results *results, struct tv_groups *groups);
/* Seals and orders the groups, after the last part. A NULL context uses one thread. */
TV_MUST_CHECK tv_status tv_group_results_order(struct tv_group_results *results,
                                               const struct tv_context *context, struct tv_error *err);

static inline size_t tv_group_results_count(const struct tv_group_results *results)
{
    return results->starts[results->n_parts] - results->n_merged;
}

static inline uint32_t tv_group_part(const struct tv_group_results *results, uint32_t group)
{
    uint32_t part = 0;
    for (uint32_t step = TV_GROUP_PARTITIONS / 2; step > 0; step /= 2)
        part += step & -(uint32_t)(results->starts[part + step] <= group);
    return part;
}

/* Of its first row. */
static inline uint64_t tv_group_position(const struct tv_group_results *results, uint32_t group)
{
    const uint32_t part = tv_group_part(results, group);
    return results->parts[part].firsts[group - results->starts[part]];
}

/* How many groups to fetch at once. */
size_t tv_group_results_step(const struct tv_group_results *results);

/* These two suit struct tv_ranges. A batch has keys, results and positions. A group whose result fails is
 * named in the error, with its place in the batch in err->row. */
tv_status tv_group_results_fetch(void *results, size_t first, size_t count, struct tv_batch *out,
                                 struct tv_error *err);
void tv_group_results_release(void *state);

#endif
