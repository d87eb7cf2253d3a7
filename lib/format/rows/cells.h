/* Printing a column a tile at a time. One type's loop then runs without surprises for the processor, and what
 * it makes is still in the first-level cache when the rows are put together. */
#ifndef TV_FORMAT_ROWS_CELLS_H
#define TV_FORMAT_ROWS_CELLS_H

#include "format/rows/rows.h"

#define TV_TILE_ROWS ((size_t)256)

/* A cell is a value's finished text, as a tv_str that is only good for copying: junk may follow short text,
 * and text of any length may be long, with at least 32 bytes readable. Printing a cell may damage the next,
 * so an array of them has one to spare. */

/* Memory for the text of long cells. A zeroed pad is empty and ready. */
struct tv_pad {
    char *start, *next, *end;
    struct tv_arena arena;
    struct tv_bytes printed, escaped; /* for one value at a time */
    struct tv_known_moment *moments;  /* dates and times that were printed lately */
};

/* Forgets the text, and keeps the memory. */
static inline void tv_pad_reset(struct tv_pad *pad)
{
    pad->next = pad->start;
}

void tv_pad_release(struct tv_pad *pad);

/* Prints n_values of a field, stored side by side. Cells may borrow their text. False without memory. */
TV_MUST_CHECK bool tv_cells_print(const struct tv_dialect *dialect, const struct tv_field *field,
                                  const void *values, size_t n_values, struct tv_pad *pad, tv_str *cells);

#endif
