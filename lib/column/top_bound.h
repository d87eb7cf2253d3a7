/* What a top-k sort has learnt so far, by which the reader below it can skip rows. */
#ifndef TV_COLUMN_TOP_BOUND_H
#define TV_COLUMN_TOP_BOUND_H

#include "base/compiler.h"

#include <stdatomic.h>

struct tv_top_bound {
    uint64_t n_rows;    /* that the sort keeps */
    bool descending;    /* its first key */
    bool sees_all_rows; /* no filter stands between the two */
    /* A row whose first key has a greater prefix, as keys/sort.h makes them, is not kept. */
    _Atomic uint64_t prefix;
};

static inline void tv_top_bound_lower(struct tv_top_bound *bound, uint64_t prefix)
{
    uint64_t old = bound->prefix;
    while (prefix < old && !atomic_compare_exchange_weak(&bound->prefix, &old, prefix)) {
    }
}

#endif
