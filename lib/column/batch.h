/* Some rows of a table. A batch has one owner, who may change it; its vectors are shared. */
#ifndef TV_COLUMN_BATCH_H
#define TV_COLUMN_BATCH_H

#include "column/schema.h"
#include "column/vector.h"

/* An origin is the number of an input, from 0, above the row in that input, from 1; 0 is none. */
#define TV_ORIGIN_ROW_BITS 40

/* A zeroed batch is empty and can be released. */
struct tv_batch {
    size_t n_rows; /* carried, whether selected or not */
    size_t n_columns;
    struct tv_vector **columns;
    struct tv_vector *origins; /* I64, in any form; NULL where rows have none or no one will look */
    uint32_t *selection;       /* the selected rows, ascending, from tv_alloc; NULL selects all */
    size_t n_selected;         /* n_rows if all are */
    /* Set by the driver. Row i is at position + i. Positions rise in table order, with gaps. */
    uint64_t position;
};

/* What a receiver of batches can deal with. With none of these, it gets flat vectors and no selection. */
enum tv_accepts {
    TV_ACCEPTS_SELECTION = 1,
    TV_ACCEPTS_ENCODED = 2, /* constant and dictionary vectors */
    TV_ACCEPTS_PACKED = 4,
    TV_ACCEPTS_ANY = 7,
};

/* All rows selected, and every column NULL until the caller sets it. */
TV_MUST_CHECK bool tv_batch_init(struct tv_batch *batch, size_t n_columns, size_t n_rows);
void tv_batch_release(struct tv_batch *batch);
#define TV_AUTO_BATCH __attribute__((cleanup(tv_batch_release)))
/* Empties a batch and returns what it held. */
struct tv_batch tv_batch_move(struct tv_batch *from);

/* The i-th selected row. */
static inline size_t tv_batch_row(const struct tv_batch *batch, size_t i)
{
    return batch->selection ? batch->selection[i] : i;
}

/* Replaces the selection, and takes ownership of `rows`. */
void tv_batch_select(struct tv_batch *batch, uint32_t *rows, size_t n_rows);
/* Narrows the selection to n_kept of the selected rows, after the first n_skipped. */
TV_MUST_CHECK bool tv_batch_narrow(struct tv_batch *batch, size_t n_skipped, size_t n_kept);

/* Unpacks, compacts and flattens in place, as far as `accepts` (of enum tv_accepts) requires. */
TV_MUST_CHECK tv_status tv_batch_conform(struct tv_batch *batch, unsigned accepts, struct tv_error *err);

bool tv_batch_has_deferred(const struct tv_batch *batch);
/* Decodes the selected rows, of which there are some, of the deferred columns that are `wanted`. If that is
 * NULL it does so for all, and drops the other rows. After a failure it can be called again, and a bad row is
 * in err->row, as a place among the selected rows. */
TV_MUST_CHECK tv_status tv_batch_load(struct tv_batch *batch, const bool *wanted, struct tv_error *err);

/* Unpacks these columns in place and lends them in a list from tv_alloc. On failure it gives NULL. */
TV_MUST_CHECK struct tv_vector **tv_batch_unpack_columns(struct tv_batch *batch, struct tv_columns columns,
                                                         struct tv_error *err);

/* These ignore the selection, carry origins along, and need unpacked vectors. Release `out` either way. */
TV_MUST_CHECK bool tv_batch_take(const struct tv_batch *batch, const uint32_t *rows, size_t n_rows,
                                 struct tv_batch *out);
TV_MUST_CHECK bool tv_batch_slice(const struct tv_batch *batch, size_t first, size_t n_rows,
                                  struct tv_batch *out);
/* As tv_batch_slice, but the rows stay selected or not, as they were. */
TV_MUST_CHECK bool tv_batch_part(const struct tv_batch *batch, size_t first, size_t n_rows,
                                 struct tv_batch *out);
/* Adds a column at the end, taking the caller's reference even on failure. A NULL vector says false. */
TV_MUST_CHECK bool tv_batch_add_column(struct tv_batch *batch, struct tv_vector *vector);

/* Origins for n_rows rows of one input, the first being row first_row. */
TV_MUST_CHECK struct tv_vector *tv_origins_new(size_t input, uint64_t first_row, size_t n_rows);

#endif
