/* Finds where a file's table ends, and says what is skipped below it. */
#ifndef TV_FORMAT_CSV_ENDING_H
#define TV_FORMAT_CSV_ENDING_H

#include "format/csv/pieces.h"

/* Sets the end of a seekable file, once. */
TV_MUST_CHECK tv_status tv_csv_find_end(struct tv_csv_file *file, struct tv_error *err);

/* For an input that can be read only once, whose latest text starts at `offset`: shortens the text to what is
 * surely rows. `has_kept_all` says that the text before it can be read again. */
TV_MUST_CHECK tv_status tv_csv_hold_back_footer(struct tv_csv_file *file, uint64_t offset, bool has_ended,
                                                bool has_kept_all, struct tv_text *text,
                                                struct tv_error *err);

#endif
