/* Stable sorting of rows by columns. Nulls come last in both directions, and NaN after infinity. */
#ifndef TV_KEYS_SORT_H
#define TV_KEYS_SORT_H

#include "base/context.h"
#include "column/vector.h"

struct tv_sort_key {
    const struct tv_vector *vector; /* flat */
    bool descending;
};

/* Fills `order` with the rows 0 to n_rows - 1 in sorted order. Large inputs use all threads,
 * unless the context is NULL. */
TV_MUST_CHECK tv_status tv_sort_rows(const struct tv_context *context, const struct tv_sort_key *keys,
                                     size_t n_keys, size_t n_rows, uint32_t *order, struct tv_error *err);

/* Compares row a under one set of keys with row b under another of the same storages and directions. */
int tv_sort_compare(const struct tv_sort_key *a_keys, size_t a, const struct tv_sort_key *b_keys, size_t b,
                    size_t n_keys);

/* A word for each row that never contradicts the key's order: rows with unequal words compare as those do. */
void tv_sort_prefixes(const struct tv_sort_key *key, size_t n_rows, uint64_t *prefixes);

#endif
