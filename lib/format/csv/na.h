/* Whether NA without quotes is a null in a text column, as R writes one, or a value such as Namibia's
 * code. */
#ifndef TV_FORMAT_CSV_NA_H
#define TV_FORMAT_CSV_NA_H

#include "format/csv/pieces.h"

/* `columns` has a flag for each column. It leaves set those in which the first max_rows rows of the whole
 * file show NA to be null. */
TV_MUST_CHECK tv_status tv_csv_find_null_na(const struct tv_csv_file *file, uint64_t max_rows, bool *columns,
                                            struct tv_error *err);

#endif
