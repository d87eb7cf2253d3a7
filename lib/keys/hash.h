/* Hashes of keys, equal for equal keys in any form, on every machine. */
#ifndef TV_KEYS_HASH_H
#define TV_KEYS_HASH_H

#include "column/vector.h"

/* For dividing rows among partitions; independent of the hash inside a key table. Each `round` gives another
 * hash, so that a partition can be divided again. */
TV_MUST_CHECK tv_status tv_hash_rows(struct tv_vector *const *keys, size_t n_keys, size_t n_rows,
                                     unsigned round, uint64_t *hashes, struct tv_error *err);

/* Lists the rows of each bucket together, in row order: those of bucket b are
 * rows[starts[b]] to rows[starts[b + 1] - 1]. `starts` has room for n_buckets + 1. */
void tv_rows_by_bucket(const uint32_t *buckets, size_t n_rows, size_t n_buckets, uint32_t *starts,
                       uint32_t *rows);

#endif
