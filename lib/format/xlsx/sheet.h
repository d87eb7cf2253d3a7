/* Reads the XML of a sheet into a grid. */
#ifndef TV_FORMAT_XLSX_SHEET_H
#define TV_FORMAT_XLSX_SHEET_H

#include "format/reader.h"
#include "format/xlsx/book.h"
#include "format/xlsx/grid.h"

struct tv_xlsx_cells {
    struct tv_xlsx_grid grid;
    char decimal_mark;
    struct tv_strings nulls; /* errors that are among them are null */

    uint32_t last_row; /* that the sheet has, with or without cells */
    /* By column: the last row whose cell is text that looks like a number or a bool. */
    uint32_t last_lookalikes[TV_XLSX_MAX_COLUMNS + 1];
};

TV_MUST_CHECK tv_status tv_xlsx_read_sheet(const struct tv_xlsx_book *book, const struct tv_xlsx_sheet *sheet,
                                           struct tv_xlsx_cells *cells, struct tv_error *err);
/* Whether it has no value, as the spare sheets of a new workbook. A large one is taken to have some. */
TV_MUST_CHECK tv_status tv_xlsx_sheet_is_blank(const struct tv_xlsx_book *book,
                                               const struct tv_xlsx_sheet *sheet, bool *out,
                                               struct tv_error *err);

#endif
