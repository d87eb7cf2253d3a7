/* What rows take in memory, so that batches and blocks can be cut by bytes. */
#ifndef TV_COLUMN_SIZE_H
#define TV_COLUMN_SIZE_H

#include "column/batch.h"

/* What a flat row takes, apart from its long text. */
size_t tv_schema_row_bytes(const struct tv_schema *schema);
size_t tv_batch_row_bytes(const struct tv_batch *batch);

/* About what the selected rows take when they are flat, long text included. */
size_t tv_batch_flat_bytes(const struct tv_batch *batch);

/* Rows weigh this much, and the bytes of their long text. The form of their vectors makes no difference. */
struct tv_weights {
    size_t row;
    size_t value; /* for each that is not null */
};

/* Counts rows from `first` on, selected or not, and takes their weight from *budget, until that is 0 or the
 * batch ends. Packed vectors weigh nothing. */
size_t tv_batch_spend(const struct tv_batch *batch, size_t first, struct tv_weights weights, size_t *budget);

#endif
