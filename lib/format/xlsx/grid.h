/* A sheet's cells, kept as fields of CSV. Only its end shows how wide the table is and which cells are
 * merged, so rows wait in a spool as they are, and are then given as the text that a spreadsheet would save.
 */
#ifndef TV_FORMAT_XLSX_GRID_H
#define TV_FORMAT_XLSX_GRID_H

#include "base/input.h"
#include "base/spool.h"
#include "format/xlsx/reference.h"

/* Set the first three members and zero the rest. */
struct tv_xlsx_grid {
    struct tv_xlsx_area range; /* cells outside it are left out */
    struct tv_spool *spool;
    uint64_t max_bytes; /* of its text. Shared strings, merged cells and gaps could swell that without end. */
    struct tv_xlsx_area used;  /* its last row is 0 while there is no cell */
    struct tv_xlsx_area table; /* the same, from the first row on that has several cells */
    uint64_t n_spooled_bytes;
    struct tv_bytes rows; /* not yet in the spool */
    size_t row_start;     /* of the last of those, while it is open */
    uint32_t row_number;  /* of that one, or 0 */
    uint32_t last_column;
    struct tv_bytes merges; /* of struct tv_xlsx_area */
};

void tv_xlsx_grid_release(struct tv_xlsx_grid *grid);

/* Cells come in order. Gives room for a field of up to n_bytes. */
TV_MUST_CHECK tv_status tv_xlsx_grid_begin_cell(struct tv_xlsx_grid *grid, struct tv_xlsx_place place,
                                                size_t n_bytes, char **out, struct tv_error *err);

static inline void tv_xlsx_grid_end_cell(struct tv_xlsx_grid *grid, const char *end)
{
    grid->rows.size = (size_t)(end - grid->rows.data);
}

TV_MUST_CHECK tv_status tv_xlsx_grid_end_row(struct tv_xlsx_grid *grid, struct tv_error *err);
/* The first cell of the area stands for those below it too. */
TV_MUST_CHECK bool tv_xlsx_grid_merge(struct tv_xlsx_grid *grid, struct tv_xlsx_area area);

/* The cells with the rows that their merges reach. Fails if the gaps alone would pass the limit. */
TV_MUST_CHECK tv_status tv_xlsx_grid_extent(const struct tv_xlsx_grid *grid, uint32_t least_last_row,
                                            struct tv_xlsx_area *out, struct tv_error *err);
/* Gives a line for each row from `area.first.row` on, with the fields of the area's columns; rows above the
 * cells are blank lines. So are rows with cells outside it. The grid outlives the producer. NULL without
 * memory. */
TV_MUST_CHECK struct tv_producer *tv_xlsx_grid_text(struct tv_xlsx_grid *grid, struct tv_xlsx_area area);

#endif
