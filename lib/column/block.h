/* Gathers rows into blocks whose ends depend on the values alone, and not on the batches that brought them.
 * Not thread-safe. */
#ifndef TV_COLUMN_BLOCK_H
#define TV_COLUMN_BLOCK_H

#include "column/size.h"
#include "column/table.h"

/* A block ends with the row that reaches either number. */
struct tv_block_limit {
    size_t n_rows;
    size_t n_bytes; /* by the weights */
    /* Where values have a weight, nulls take no memory: a column that has some comes out constant, or packed
     * for one thread to unpack, and there are no origins. Else every column is flat. */
    struct tv_weights weights;
};

/* A zeroed one can be released. */
struct tv_block {
    const struct tv_schema *schema;
    struct tv_block_limit limit;
    size_t n_rows;
    size_t n_bytes;
    struct tv_table table;
    struct tv_sparse_column *sparse; /* in place of the table */
};

/* Release the block even if this fails. */
TV_MUST_CHECK bool tv_block_init(struct tv_block *block, const struct tv_schema *schema,
                                 struct tv_block_limit limit);
void tv_block_release(struct tv_block *block);

static inline bool tv_block_is_full(const struct tv_block *block)
{
    return block->n_rows == block->limit.n_rows || block->n_bytes == block->limit.n_bytes;
}

/* Adds rows from *next on, until the block is full or the batch ends, and moves *next past them. The batch is
 * unpacked and has no selection. */
TV_MUST_CHECK tv_status tv_block_fill(struct tv_block *block, const struct tv_batch *batch, size_t *next,
                                      struct tv_error *err);
/* Moves the rows into `out`. The block is then empty and can be filled again. */
TV_MUST_CHECK tv_status tv_block_finish(struct tv_block *block, struct tv_batch *out, struct tv_error *err);

#endif
