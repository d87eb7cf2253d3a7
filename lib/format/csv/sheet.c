#include "format/csv/sheet.h"

tv_status tv_csv_check_cell(const char *name, const char *field, size_t n_bytes, struct tv_error *err)
{
    const char *const equals =
        n_bytes > 0 && field[0] == TV_CSV_ERROR_CELL[0] ? memchr(field, '=', n_bytes) : NULL;
    if (!equals) return TV_OK;
    const int place_size = (int)(equals - field - 1), error_size = (int)(field + n_bytes - equals - 1);
    if (error_size == 0) {
        tv_fail(err, TV_ERR_BAD_INPUT, "%s, cell %.*s: the formula has no stored value", name, place_size,
                field + 1);
        return tv_hint(err, "open and save the workbook in a spreadsheet, which computes it, or leave the "
                            "cell out with --range");
    }
    tv_fail(err, TV_ERR_BAD_INPUT, "%s, cell %.*s: it holds the error %.*s", name, place_size, field + 1,
            error_size, equals + 1);
    return tv_hint(err, "--null '%.*s' reads that as null", error_size, equals + 1);
}
