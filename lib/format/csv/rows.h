/* Splits text into rows and fields: by the scanner where it is regular, else by libcsv. */
#ifndef TV_FORMAT_CSV_ROWS_H
#define TV_FORMAT_CSV_ROWS_H

#include "base/recycled.h"
#include "format/csv/scan.h"
#include "format/reader.h"
#include "format/text/cells.h"

#define TV_CSV_MAX_ROW_BYTES ((size_t)512 << 20)

#define TV_CSV_NO_QUOTE '\xff' /* which is no part of UTF-8 */

struct tv_csv_dialect {
    const struct tv_line_layout *layout; /* if not NULL, it cuts each line: see format/lines/layout.h */
    char separator;
    char quote;               /* TV_CSV_NO_QUOTE for none */
    char escape;              /* or 0 */
    bool has_final_separator; /* a row may end in one, which starts no field */
    bool doubts_line_breaks;  /* a quoted field must not span lines that would each be a row */
    bool is_padded;           /* spaces at either end of a field are no part of it */
    bool is_ragged;
    const char *comment; /* starts a line to skip; or NULL */
    size_t n_columns;    /* 0 takes one row of any width, or one blank line */
};

/* Text that starts where a row does. */
struct tv_csv_text {
    const struct tv_csv_dialect *dialect;
    const char *name; /* of the input */
    uint64_t first_line;
    uint64_t max_rows;
    char *bytes; /* in a block of base/memory.h */
    size_t size;
    bool ends_input;    /* then its last byte is a line feed */
    const bool *wanted; /* for each column, or NULL for all; the others may come as nulls */
};

/* A zeroed one is ready, and can be filled again and again. */
struct tv_csv_rows {
    size_t n_rows;
    size_t n_columns;
    size_t n_bytes; /* of the text, up to the end of these rows */
    size_t n_lines;
    bool is_rebuilt;    /* the fields lie in `rebuilt`, and not in the text */
    bool stopped_early; /* more whole rows may follow in the text */
    bool was_cut;       /* a ragged row lost fields */
    bool has_quotes, has_escapes, has_returns, has_padding, has_empties, has_high_bytes;

    char *fields;
    /* Field i lies between the offsets ends[i] and ends[i + 1], with its quotes if has_quotes. */
    uint32_t *ends;
    size_t ends_capacity;
    bool has_lines;  /* else each row is one line */
    uint32_t *lines; /* how many come before each row */
    size_t lines_capacity;
    struct tv_recycled_buffer rebuilt;
};

/* Takes the whole rows at the start of the text. It stops before a malformed row, and fails only if that
 * comes first. tv_csv_split_irregular gives the same fields for any text, but slowly. */
TV_MUST_CHECK tv_status tv_csv_split(const struct tv_csv_text *text, const struct tv_csv_scanner *scanner,
                                     struct tv_csv_rows *rows, struct tv_error *err);
TV_MUST_CHECK tv_status tv_csv_split_irregular(const struct tv_csv_text *text, struct tv_csv_rows *rows,
                                               struct tv_error *err);
void tv_csv_rows_release(struct tv_csv_rows *rows);

static inline size_t tv_csv_row_line(const struct tv_csv_rows *rows, size_t row)
{
    return rows->has_lines ? rows->lines[row] : row;
}

/* A field as it lies, with any quotes and padding. */
static inline struct tv_text tv_csv_raw_field(const struct tv_csv_rows *rows, size_t row, size_t column)
{
    const uint32_t *const ends = rows->ends + row * rows->n_columns + column;
    const uint32_t start = ends[0] + 1;
    return (struct tv_text){rows->fields + start, ends[1] - start};
}

/* Gives cells->count values of a column, with the words in `nulls` made null. cells->first_place comes in as
 * the place of the text's first line. Doubled quotes are undone in place, so take no field twice. */
void tv_csv_take_cells(const struct tv_csv_rows *rows, size_t first_row, size_t column,
                       const struct tv_strings *nulls, struct tv_cells *cells);

/* Whether a raw field has quotes around a word, which no writer needs. */
bool tv_csv_is_quoted_without_need(struct tv_text field);
/* Makes the cells null that are NA without quotes. */
void tv_csv_null_bare_na(struct tv_cells *cells);
/* False only if no field is NA. */
bool tv_csv_may_have_na(const struct tv_csv_rows *rows);

/* Whether the text of a row is several lines, each with the separators of a whole row. */
bool tv_csv_swallows_rows(const struct tv_csv_dialect *dialect, const char *row, size_t n_bytes);

/* Line ends are LF, CRLF and CR. */
size_t tv_csv_count_lines(const char *bytes, size_t n_bytes);
/* The size of the first line with its end, or 0 if that is not yet known. */
size_t tv_csv_line_size(const char *bytes, size_t n_bytes);

#endif
