/* Reads dates and bools quickly where they are written like an earlier one, and so tell a profile nothing
 * new. The others, and the first of each kind, are left to be read one by one. */
#ifndef TV_FORMAT_TEXT_ALIKE_H
#define TV_FORMAT_TEXT_ALIKE_H

#include "format/text/stamp.h"
#include "value/type.h"

/* `type` is a date or a time. With NULL for it and `values`, the cells are only checked. */
void tv_alike_read_stamps(const struct tv_cells *cells, enum tv_date_order order, const struct tv_type *type,
                          int64_t *values, struct tv_cell_set *left);
void tv_alike_read_bools(const struct tv_cells *cells, uint8_t *values, struct tv_cell_set *left);

#endif
