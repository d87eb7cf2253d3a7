/* Rows as short text, for messages and reports. */
#ifndef TV_COLUMN_SHOW_H
#define TV_COLUMN_SHOW_H

#include "base/bytes.h"
#include "column/batch.h"

/* Appends the first columns of an unpacked row, as `k="a", x=null`: any that are `relevant`, then the others,
 * for as long as the text stays within about max_bytes. */
void tv_show_row(struct tv_bytes *out, const struct tv_schema *schema, const bool *relevant,
                 const struct tv_batch *batch, size_t row, size_t max_bytes);

#endif
