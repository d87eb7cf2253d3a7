/* A wide table being filled in memory. A batch of cells has the ids, the number of a column, and a value. */
#ifndef TV_EXEC_PIVOT_GRID_H
#define TV_EXEC_PIVOT_GRID_H

#include "exec/ops.h"
#include "keys/key_table.h"

struct tv_grid_shape {
    const struct tv_schema *cells;
    struct tv_columns ids;
    enum tv_storage storage;
    const union tv_cell *fill; /* NULL for null */
    size_t n_columns;          /* besides the ids; needed only once rows are fetched */
};

/* With its shape and the rest zero, a grid is empty and ready. */
struct tv_grid {
    const struct tv_grid_shape *shape;
    struct tv_key_table *ids;
    size_t n_rows;
    size_t key_bytes; /* an estimate, as is the next */
    size_t text_bytes;
    size_t n_bytes; /* in all, before the latest batch */
    struct tv_grid_column *columns;
    size_t n_columns;
    size_t capacity;
    struct tv_arena text;
};

/* Leaves a grid empty and ready. */
void tv_grid_release(void *opaque);

struct tv_grid_outcome {
    bool full;       /* the grid would outgrow memory, so no cell was set */
    size_t repeated; /* the first row whose cell was set already, or TV_NO_ROW */
};

/* The batch is unpacked and has no selection, and its numbers and values are flat. With a NULL context the
 * grid is never full. */
TV_MUST_CHECK tv_status tv_grid_add(struct tv_grid *grid, const struct tv_batch *cells,
                                    const struct tv_context *context, struct tv_grid_outcome *outcome,
                                    struct tv_error *err);
/* Some rows of a grid, as struct tv_ranges fetches them. */
tv_status tv_grid_fetch(void *opaque, size_t first, size_t n_rows, struct tv_batch *out,
                        struct tv_error *err);
/* The cells that are set in some rows, row by row. */
TV_MUST_CHECK tv_status tv_grid_cells(const struct tv_grid *grid, size_t first, size_t n_rows,
                                      struct tv_batch *out, struct tv_error *err);

#endif
