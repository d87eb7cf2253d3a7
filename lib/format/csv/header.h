/* Which of a file's first rows is its header, if any. */
#ifndef TV_FORMAT_CSV_HEADER_H
#define TV_FORMAT_CSV_HEADER_H

#include "format/csv/outline.h"

/* The record that is the header: the first, unless that is shown to be part of a title. `rows` is scratch. */
TV_MUST_CHECK tv_status tv_csv_find_header(const struct tv_csv_text *text,
                                           const struct tv_csv_outline *outline, struct tv_csv_rows *rows,
                                           size_t *header, struct tv_error *err);
/* Why the rows have one field more than the header. */
enum tv_csv_surplus { TV_NO_SURPLUS, TV_FINAL_SEPARATOR, TV_ROW_NAMES };

/* Gives TV_NO_SURPLUS too if nothing shows why. */
TV_MUST_CHECK tv_status tv_csv_find_surplus(const struct tv_csv_text *text,
                                            const struct tv_csv_outline *outline, size_t header,
                                            struct tv_csv_rows *rows, enum tv_csv_surplus *out,
                                            struct tv_error *err);
/* Fails if that record is all numbers and dates, like those below it. */
TV_MUST_CHECK tv_status tv_csv_check_header(const struct tv_csv_text *text,
                                            const struct tv_csv_outline *outline, struct tv_csv_rows *rows,
                                            size_t header, struct tv_error *err);

#endif
