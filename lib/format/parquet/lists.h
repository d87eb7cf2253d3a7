/* Reads a list column of one row group. A page does not say which rows it holds, so this goes from the top.
 */
#ifndef TV_FORMAT_PARQUET_LISTS_H
#define TV_FORMAT_PARQUET_LISTS_H

#include "format/parquet/cursor.h"

struct tv_pq_list;

/* `like` has the first members set, for the list's column. NULL without memory. */
TV_MUST_CHECK struct tv_pq_list *tv_pq_list_new(const struct tv_pq_cursor *like);
void tv_pq_list_free(struct tv_pq_list *list); /* takes NULL */

/* Both read nothing yet. */
void tv_pq_list_attach(struct tv_pq_list *list, size_t group);
void tv_pq_list_move(struct tv_pq_list *list, uint64_t first_row, size_t n_rows);

/* Lends the arrays of those rows until the next move. Only the values that `parts` needs are read. */
TV_MUST_CHECK tv_status tv_pq_list_read(struct tv_pq_list *list, const uint8_t *parts,
                                        const struct tv_array **out, struct tv_error *err);

#endif
