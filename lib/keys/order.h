/* A key's values as words that compare as the values do. A long value has several, called its chunks. */
#ifndef TV_KEYS_ORDER_H
#define TV_KEYS_ORDER_H

#include "keys/sort.h"

/* The word of each row that the low half of an item names, or with no items, of rows from 0. */
void tv_order_words(const struct tv_sort_key *key, size_t chunk, const uint64_t *items, size_t n_rows,
                    uint64_t *words);
/* Whether rows that agree with this one up to this chunk may still differ. */
bool tv_order_has_more(const struct tv_sort_key *key, size_t chunk, size_t row);

#endif
