/* Which of a file's first rows is its header, if any. */
#ifndef TV_FORMAT_CSV_HEADER_H
#define TV_FORMAT_CSV_HEADER_H

#include "format/csv/outline.h"

/* The record that is the header: the first, unless that is shown to be part of a title. `rows` is scratch. */
TV_MUST_CHECK tv_status tv_csv_find_header(const struct tv_csv_text *text,
                                           const struct tv_csv_outline *outline, struct tv_csv_rows *rows,
                                           size_t *header, struct tv_error *err);
/* Fails if that record is all numbers and dates, like those below it. */
TV_MUST_CHECK tv_status tv_csv_check_header(const struct tv_csv_text *text,
                                            const struct tv_csv_outline *outline, struct tv_csv_rows *rows,
                                            size_t header, struct tv_error *err);

#endif
