/* The partitioner: sorts a batch's rows into partitions, for groups, joins and the exchange between jobs. */
#ifndef TV_KEYS_PARTITION_H
#define TV_KEYS_PARTITION_H

#include "column/batch.h"

/* Partition p has rows[starts[p]] to rows[starts[p + 1] - 1], in row order. A zeroed one can be released. */
struct tv_partitioning {
    uint32_t *starts;
    uint32_t *rows;
};

/* Both say false without memory. Release `out` either way. */

/* Row i goes to partition ids[i]. */
TV_MUST_CHECK bool tv_partition_by_id(const uint32_t *ids, size_t n_rows, size_t n_partitions,
                                      struct tv_partitioning *out);
/* Equal keys of equal types go together, in any form but packed and on every machine. The hash is independent
 * of a key table's, and differs at each `depth`, so that a partition can be partitioned again. */
TV_MUST_CHECK bool tv_partition_by_hash(const struct tv_batch *batch, struct tv_columns keys, unsigned depth,
                                        uint32_t n_partitions, struct tv_partitioning *out);

void tv_partitioning_release(struct tv_partitioning *partitioning);
#define TV_AUTO_PARTITIONING __attribute__((cleanup(tv_partitioning_release)))

static inline size_t tv_partition_size(const struct tv_partitioning *partitioning, size_t partition)
{
    return partitioning->starts[partition + 1] - partitioning->starts[partition];
}

static inline const uint32_t *tv_partition_rows(const struct tv_partitioning *partitioning, size_t partition)
{
    return partitioning->rows + partitioning->starts[partition];
}

/* One partition's rows of an unpacked batch, as tv_batch_take gives them. */
static inline bool tv_partition_take(const struct tv_partitioning *partitioning, size_t partition,
                                     const struct tv_batch *batch, struct tv_batch *out)
{
    return tv_batch_take(batch, tv_partition_rows(partitioning, partition),
                         tv_partition_size(partitioning, partition), out);
}

#endif
