/* Gathers rows into one flat batch that owns its text. Not thread-safe. */
#ifndef TV_COLUMN_TABLE_H
#define TV_COLUMN_TABLE_H

#include "column/batch.h"

/* Rows are numbered in 32 bits, and one number is TV_NULL_ROW. */
#define TV_TABLE_MAX_ROWS ((size_t)UINT32_MAX - 1)

struct tv_table {
    size_t n_rows;
    size_t capacity;
    size_t n_columns;
    struct tv_table_column *columns; /* and one more, for origins */
};

/* Release the table even if this fails. */
TV_MUST_CHECK bool tv_table_init(struct tv_table *table, const struct tv_schema *schema);
void tv_table_release(struct tv_table *table);

/* Appends the selected rows of a batch whose vectors are unpacked. */
TV_MUST_CHECK tv_status tv_table_append(struct tv_table *table, const struct tv_batch *batch,
                                        struct tv_error *err);
/* Appends one row, the slow way, for reports: a cell for each column, NULL for a null. */
TV_MUST_CHECK tv_status tv_table_append_row(struct tv_table *table, const union tv_cell *const *cells,
                                            struct tv_error *err);
/* Moves the rows into `out`. The table is then empty and can be filled again. */
TV_MUST_CHECK tv_status tv_table_finish(struct tv_table *table, struct tv_batch *out, struct tv_error *err);

#endif
