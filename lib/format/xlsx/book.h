/* What a workbook holds beside its cells, after ECMA-376: its sheets, formats and shared strings. */
#ifndef TV_FORMAT_XLSX_BOOK_H
#define TV_FORMAT_XLSX_BOOK_H

#include "format/xlsx/number.h"
#include "format/xlsx/xml.h"

/* How our own workbooks are known, and in those, a number that had to be written as text. */
#define TV_XLSX_APPLICATION "TidyView"
#define TV_XLSX_LONG_NUMBER_STYLE 2

struct tv_xlsx_sheet {
    const char *name;
    const struct tv_zip_entry *part;
    bool is_hidden;
};

/* Most of it lives in the arena. A zeroed one can be released. */
struct tv_xlsx_book {
    const struct tv_context *context;
    struct tv_arena *arena;
    struct tv_input *input;
    struct tv_zip zip;
    struct {
        size_t count;
        struct tv_xlsx_sheet *at; /* those with cells */
    } sheets;
    bool counts_from_1904;
    const struct tv_zip_entry *styles_part, *strings_part; /* or NULL */

    /* Once loaded. */
    bool is_ours; /* its numbers were written with just the digits that they have */
    struct {
        size_t count;
        struct tv_xlsx_format *at;
    } formats;               /* by style */
    struct tv_bytes strings; /* one after another, as tv_xlsx_add_field gives them */
    struct tv_bytes ends;    /* a size_t for each */
};

/* Whether the archive is an Office or OpenDocument file, and not a collection of tables. */
bool tv_zip_is_document(const struct tv_zip *zip);

/* Lists the sheets. Release the book even if this fails. */
TV_MUST_CHECK tv_status tv_xlsx_book_open(struct tv_xlsx_book *book, const struct tv_context *context,
                                          struct tv_arena *arena, struct tv_input *input,
                                          struct tv_error *err);
TV_MUST_CHECK tv_status tv_xlsx_book_load(struct tv_xlsx_book *book, struct tv_error *err);
void tv_xlsx_book_release(struct tv_xlsx_book *book);
#define TV_AUTO_BOOK __attribute__((cleanup(tv_xlsx_book_release)))

/* Appends text as a field of CSV, after a byte that says whether it looks like a number or a bool. */
void tv_xlsx_add_field(struct tv_bytes *out, struct tv_text text);

#endif
