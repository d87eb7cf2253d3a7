/* Whether a row that is labelled as a total holds the sums of the rows above it. */
#ifndef TV_FORMAT_CSV_TOTALS_H
#define TV_FORMAT_CSV_TOTALS_H

#include "format/csv/footer.h"
#include "format/csv/pieces.h"

enum tv_total_verdict { TV_NO_TOTAL, TV_MAY_BE_TOTAL, TV_IS_TOTAL };

/* Reads all the rows before the file's end. */
TV_MUST_CHECK tv_status tv_csv_check_total(const struct tv_csv_file *file, const struct tv_csv_footer *footer,
                                           enum tv_total_verdict *out, struct tv_error *err);

#endif
