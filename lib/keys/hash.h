/* Hashes of keys, equal for equal keys in any form, on every machine. */
#ifndef TV_KEYS_HASH_H
#define TV_KEYS_HASH_H

#include "column/batch.h"

/* Gives each row of an unpacked batch a bucket, independently of the hash inside a key table. Each `round`
 * divides the rows in another way, so that a bucket can be divided again. */
void tv_hash_buckets(const struct tv_batch *batch, struct tv_columns keys, unsigned round, uint32_t n_buckets,
                     uint32_t *buckets);

/* Lists the rows of each bucket together, in row order: those of bucket b are
 * rows[starts[b]] to rows[starts[b + 1] - 1]. `starts` has room for n_buckets + 1. */
void tv_rows_by_bucket(const uint32_t *buckets, size_t n_rows, size_t n_buckets, uint32_t *starts,
                       uint32_t *rows);

#endif
