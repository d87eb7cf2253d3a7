/* A key's values as words that compare as the values do. A long value has several, called its chunks. */
#ifndef TV_KEYS_ORDER_H
#define TV_KEYS_ORDER_H

#include "keys/sort.h"

/* Gives a word for each row. The rows are the low halves of the sort's items or, without items, those from
 * 0. */
void tv_order_words(const struct tv_sort_key *key, size_t chunk, const uint64_t *items, size_t n_rows,
                    uint64_t *words);
/* Whether rows that agree with this one up to this chunk may still differ. */
bool tv_order_has_more(const struct tv_sort_key *key, size_t chunk, size_t row);

#endif
