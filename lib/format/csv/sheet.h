/* A workbook's sheet is read as CSV, so that one set of rules finds its header, its end and its types. */
#ifndef TV_FORMAT_CSV_SHEET_H
#define TV_FORMAT_CSV_SHEET_H

#include "format/reader.h"

/* Starts the field of a cell that has no value. Its place follows, then =, and then its error unless it is a
 * formula that was never computed. This byte is not UTF-8, so the field is refused wherever it is needed. */
#define TV_CSV_ERROR_CELL "\xfe"

struct tv_csv_sheet {
    /* For each column, the last line whose cell is text that looks like a number or a bool; or 0. */
    const uint32_t *last_lookalikes;
};

/* As a tv_reader_opener. The sheet outlives the reader. */
TV_MUST_CHECK tv_status tv_csv_open_sheet(struct tv_context *context, struct tv_arena *arena,
                                          struct tv_input *input, const struct tv_read_options *options,
                                          const struct tv_csv_sheet *sheet, struct tv_reader **out,
                                          struct tv_error *err);
bool tv_reader_is_sheet(const struct tv_reader *reader);

/* Starts the error for a raw field, if it is such a cell. */
TV_MUST_CHECK tv_status tv_csv_check_cell(const char *name, const char *field, size_t n_bytes,
                                          struct tv_error *err);

#endif
