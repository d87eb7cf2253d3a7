/* Keeps batches as they are for as long as their rows come in sorted order, so that such input costs one
 * pass. */
#ifndef TV_EXEC_SORT_PRESORTED_H
#define TV_EXEC_SORT_PRESORTED_H

#include "exec/sort/order.h"
#include "exec/store.h"

struct tv_presorted {
    struct tv_sort_columns keys;
    struct tv_store *store;   /* NULL once a row has been out of order */
    struct tv_batch previous; /* with flat keys */
};

/* Keeps the batch, or else pushes all that were kept, and then this and every later one. */
TV_MUST_CHECK tv_status tv_presorted_take(struct tv_presorted *presorted, struct tv_batch *batch,
                                          struct tv_receiver *next, struct tv_error *err);
void tv_presorted_release(void *object);

#endif
