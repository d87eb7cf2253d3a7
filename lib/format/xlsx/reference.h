/* The places of cells, as in B3. Rows and columns count from 1. */
#ifndef TV_FORMAT_XLSX_REFERENCE_H
#define TV_FORMAT_XLSX_REFERENCE_H

#include "format/text/cells.h"

#define TV_XLSX_MAX_ROWS 1048576U
#define TV_XLSX_MAX_COLUMNS 16384U
#define TV_XLSX_COLUMN_BYTES 4

struct tv_xlsx_place {
    uint32_t row;
    uint32_t column;
};

struct tv_xlsx_area {
    struct tv_xlsx_place first;
    struct tv_xlsx_place last;
};

/* Takes letters, digits or both, and leaves 0 for what is missing. False past Excel's limits. */
bool tv_xlsx_parse_place(struct tv_text text, struct tv_xlsx_place *out);
/* Takes B3:D9, B:D, 3:9, B3:D or B3. What is missing is the edge of the sheet, also all of the second corner.
 */
bool tv_xlsx_parse_area(const char *text, struct tv_xlsx_area *out);

/* Writes its letters and a NUL, and returns `out`. */
const char *tv_xlsx_column_name(uint32_t column, char out[TV_XLSX_COLUMN_BYTES]);

#endif
