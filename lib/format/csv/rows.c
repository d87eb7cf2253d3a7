#include "format/csv/rows.h"

#include "format/lines/split.h"

/* The list of ends grows by stretches, so that one huge field needs no huge list. */
#define STRETCH_BYTES ((size_t)16 << 10)

void tv_csv_rows_release(struct tv_csv_rows *rows)
{
    tv_free(rows->ends);
    tv_free(rows->lines);
    tv_recycled_release(&rows->rebuilt);
    *rows = (struct tv_csv_rows){0};
}

size_t tv_csv_count_lines(const char *bytes, size_t n_bytes)
{
    if (n_bytes == 0) return 0;
    unsigned count = bytes[n_bytes - 1] == '\n' || bytes[n_bytes - 1] == '\r';
    for (size_t i = 0; i + 1 < n_bytes; i++)
        count += (bytes[i] == '\n') | ((bytes[i] == '\r') & (bytes[i + 1] != '\n'));
    return count;
}

size_t tv_csv_line_size(const char *bytes, size_t n_bytes)
{
    for (size_t i = 0; i < n_bytes; i++) {
        if (bytes[i] == '\n') return i + 1;
        if (bytes[i] == '\r') return i + 1 == n_bytes ? 0 : i + 1 + (bytes[i + 1] == '\n');
    }
    return 0;
}

bool tv_csv_swallows_rows(const struct tv_csv_dialect *dialect, const char *row, size_t n_bytes)
{
    size_t n_lines = 0, n_separators = 0, start = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        n_separators += row[i] == dialect->separator;
        if (row[i] != '\n' && row[i] != '\r') continue;
        if (i > start && n_separators + 1 != dialect->n_columns) return false;
        n_lines += i > start;
        n_separators = 0;
        start = i + 1;
    }
    return n_lines > 1 && dialect->n_columns > 1;
}

/* Whether a line feed ends each of the rows from `first` on, at the right width. */
static bool ends_rows(const struct tv_csv_text *text, const struct tv_csv_scan *scan, const uint32_t *ends,
                      size_t first)
{
    const size_t n_columns = text->dialect->n_columns, n_rows = scan->n_rows;
    const char *const bytes = text->bytes;
    if (scan->n_ends < n_rows * n_columns) return false;
    unsigned wrong = 0;
#pragma GCC unroll 4
    for (size_t row = first + 1; row <= n_rows; row++)
        wrong |= (uint8_t)(bytes[ends[row * n_columns]] ^ '\n');
    return !wrong;
}

/* Each stretch is checked while it is in the nearest cache. Rows of another width make the text irregular. */
static bool scan_text(const struct tv_csv_text *text, const struct tv_csv_scanner *scanner,
                      struct tv_csv_scan *scan, struct tv_csv_rows *rows)
{
    size_t at = 0;
    do {
        const size_t n_bytes = TV_MIN(text->size - at, STRETCH_BYTES);
        if (!tv_reserve(&rows->ends, &rows->ends_capacity, 1 + scan->n_ends + n_bytes + TV_CSV_BLOCK_BYTES,
                        sizeof *rows->ends))
            return false;
        const size_t n_checked = scan->n_rows;
        scanner->scan(scan, text->bytes, at, at + n_bytes, rows->ends + 1);
        scan->is_irregular = scan->is_irregular || !ends_rows(text, scan, rows->ends, n_checked);
        at += n_bytes;
    } while (at < text->size && !scan->is_irregular && scan->n_rows < text->max_rows);
    rows->ends[0] = UINT32_MAX;
    return true;
}

static bool may_have_comments(const struct tv_csv_text *text, const struct tv_csv_scan *scan,
                              const uint32_t *ends)
{
    const char *const comment = text->dialect->comment;
    for (size_t row = 0; comment && row < scan->n_rows; row++)
        if (text->bytes[(uint32_t)(ends[row * text->dialect->n_columns] + 1)] == comment[0]) return true;
    return false;
}

static bool number_lines(struct tv_csv_rows *rows)
{
    if (!tv_reserve(&rows->lines, &rows->lines_capacity, rows->n_rows, sizeof *rows->lines)) return false;
    rows->n_lines = 0;
    for (size_t row = 0; row < rows->n_rows; row++) {
        const uint32_t start = rows->ends[row * rows->n_columns] + 1;
        rows->lines[row] = (uint32_t)rows->n_lines;
        rows->n_lines +=
            tv_csv_count_lines(rows->fields + start, rows->ends[(row + 1) * rows->n_columns] + 1 - start);
    }
    return true;
}

static bool has_swallowed_rows(const struct tv_csv_dialect *dialect, const struct tv_csv_rows *rows)
{
    for (size_t row = 0; row < rows->n_rows; row++) {
        const size_t next_line = row + 1 < rows->n_rows ? rows->lines[row + 1] : rows->n_lines;
        const uint32_t start = rows->ends[row * rows->n_columns] + 1;
        if (next_line > rows->lines[row] + 1 &&
            tv_csv_swallows_rows(dialect, rows->fields + start,
                                 rows->ends[(row + 1) * rows->n_columns] + 1 - start))
            return true;
    }
    return false;
}

tv_status tv_csv_split(const struct tv_csv_text *text, const struct tv_csv_scanner *scanner,
                       struct tv_csv_rows *rows, struct tv_error *err)
{
    const struct tv_csv_dialect *const dialect = text->dialect;
    if (dialect->layout) return tv_lines_split(text, rows, err);
    struct tv_csv_scan scan = {.separator = dialect->separator, .carry.ends = UINT64_MAX};
    TV_NEED(scan_text(text, scanner, &scan, rows), err);
    /* What looks like an open quote may be in a comment; if not, it needs a message. */
    const bool seems_open = scan.carry.inside >> 63 && (text->ends_input || dialect->comment);
    const bool has_other_quotes =
        dialect->quote != '"' && (scan.has_quotes || memchr(text->bytes, dialect->quote, text->size));
    const bool has_escapes = dialect->escape && memchr(text->bytes, dialect->escape, text->size);
    if (scan.is_irregular || seems_open || has_other_quotes || has_escapes ||
        may_have_comments(text, &scan, rows->ends))
        return tv_csv_split_irregular(text, rows, err);

    rows->n_rows = rows->n_lines = TV_MIN(scan.n_rows, text->max_rows);
    rows->n_columns = dialect->n_columns;
    rows->n_bytes = (uint32_t)(rows->ends[rows->n_rows * rows->n_columns] + 1);
    rows->is_rebuilt = rows->was_cut = false;
    rows->stopped_early = rows->n_rows == text->max_rows;
    rows->has_quotes = scan.has_quotes;
    rows->has_escapes = scan.has_escapes;
    rows->has_returns = scan.has_returns;
    rows->has_empties = scan.has_empties || dialect->is_padded;
    rows->has_padding = dialect->is_padded;
    rows->has_high_bytes = scan.has_high_bytes;
    rows->has_lines = scan.has_breaks;
    rows->fields = text->bytes;
    TV_NEED(!rows->has_lines || number_lines(rows), err);
    if (rows->has_lines && dialect->doubts_line_breaks && has_swallowed_rows(dialect, rows))
        return tv_csv_split_irregular(text, rows, err);
    return TV_OK;
}

typedef uint32_t two_offsets __attribute__((vector_size(sizeof(struct tv_span))));

TV_INLINE void take_spans(const struct tv_csv_rows *rows, const uint32_t *ends, struct tv_cells *cells,
                          bool has_returns, bool has_quotes)
{
    const char *const text = rows->fields;
    const size_t stride = rows->n_columns, count = cells->count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, ends += stride) {
        if (!has_returns && !has_quotes) {
            two_offsets bounds;
            memcpy(&bounds, ends, sizeof bounds);
            bounds += (two_offsets){1, 0};
            memcpy(&cells->spans[i], &bounds, sizeof bounds);
            continue;
        }
        struct tv_span span = {ends[0] + 1, ends[1]};
        if (has_returns) span.end -= text[span.end - (span.end > 0)] == '\r';
        if (has_quotes) {
            const bool is_quoted = text[span.start] == '"';
            span.start += is_quoted;
            span.end -= is_quoted;
        }
        cells->spans[i] = span;
    }
}

static void drop_padding(const char *text, struct tv_span *span)
{
    if (text[span->end] == '"') return;
    while (span->start < span->end && text[span->start] == ' ')
        span->start++;
    while (span->start < span->end && text[span->end - 1] == ' ')
        span->end--;
}

static void undo_escapes(char *text, struct tv_span *span)
{
    const char *const end = text + span->end;
    char *to = memchr(text + span->start, '"', span->end - span->start);
    if (!to) return;
    for (const char *from = to; from < end; from++) {
        from += *from == '"';
        *to++ = *from;
    }
    span->end = (uint32_t)(to - text);
}

static void blank_word(const char *word, const uint32_t *ends, size_t stride, struct tv_cells *cells)
{
    const size_t size = strlen(word), count = cells->count;
    const char initial = word[0];
    for (size_t i = 0; i < count; i++) {
        const struct tv_text text = tv_cells_text(cells, i);
        if (TV_LIKELY(text.bytes[0] != initial && (uint8_t)text.bytes[0] > ' ' && size > 0)) continue;
        if (text.size >= size && (tv_text_is(text, word) || tv_text_is(tv_text_trim(text), word)))
            cells->spans[i].start = cells->spans[i].end = ends[i * stride + 1];
    }
}

void tv_csv_take_cells(const struct tv_csv_rows *rows, size_t first_row, size_t column,
                       const struct tv_strings *nulls, struct tv_cells *cells)
{
    cells->text = rows->fields;
    cells->lines = rows->has_lines ? rows->lines + first_row : NULL;
    if (!rows->has_lines) cells->first_place += first_row;

    const uint32_t *const ends = rows->ends + first_row * rows->n_columns + column;
    if (rows->has_returns && column + 1 == rows->n_columns)
        take_spans(rows, ends, cells, true, true);
    else if (rows->has_quotes)
        take_spans(rows, ends, cells, false, true);
    else
        take_spans(rows, ends, cells, false, false);

    for (size_t i = 0; rows->has_padding && i < cells->count; i++)
        drop_padding(rows->fields, &cells->spans[i]);
    for (size_t i = 0; rows->has_escapes && i < cells->count; i++)
        undo_escapes(rows->fields, &cells->spans[i]);
    for (size_t i = 0; i < nulls->count; i++)
        blank_word(nulls->at[i], ends, rows->n_columns, cells);
}

bool tv_csv_is_quoted_without_need(struct tv_text field)
{
    if (field.size < 3 || field.bytes[0] != '"' || (field.bytes[1] | ' ') < 'a' ||
        (field.bytes[1] | ' ') > 'z')
        return false;
    const char *const last = memrchr(field.bytes, '"', field.size);
    for (const char *at = field.bytes + 1; at < last; at++)
        if (strchr(",;|\t\"\r\n=", *at)) return false;
    return last[-1] != ' ';
}

void tv_csv_null_bare_na(struct tv_cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (tv_cells_is_bare_na(cells, i)) cells->spans[i].start = cells->spans[i].end;
}

TV_WIDE_LOOPS static bool has_pair(const char *text, size_t n_bytes, char first, char second)
{
    uint8_t found = 0;
    for (size_t i = 1; i < n_bytes; i++)
        found |= (text[i - 1] == first) & (text[i] == second);
    return found;
}

bool tv_csv_may_have_na(const struct tv_csv_rows *rows)
{
    if (rows->n_rows == 0) return false;
    const size_t n_bytes = rows->ends[rows->n_rows * rows->n_columns];
    const char *const first = memchr(rows->fields, 'N', n_bytes);
    return first && has_pair(first, n_bytes - (size_t)(first - rows->fields), 'N', 'A');
}
