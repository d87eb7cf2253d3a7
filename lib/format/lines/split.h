/* Lines as the rows that the reader of CSV works on. */
#ifndef TV_FORMAT_LINES_SPLIT_H
#define TV_FORMAT_LINES_SPLIT_H

#include "format/csv/rows.h"

/* As tv_csv_split, for a dialect that has a layout. */
TV_MUST_CHECK tv_status tv_lines_split(const struct tv_csv_text *text, struct tv_csv_rows *rows,
                                       struct tv_error *err);

#endif
