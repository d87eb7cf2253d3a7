/* Feeds libcsv a line at a time, and rebuilds its fields as rows of even width. */
#include "format/csv/rows.h"

#include <csv.h>
#include <inttypes.h>

#define STRICT_OPTIONS (CSV_STRICT | CSV_EMPTY_IS_NULL | CSV_REPALL_NL)
#define NO_QUOTES_HINT "--quote none reads quotes as text"
/* Short rows are filled with nulls, but only so many at a time. */
#define MAX_ADDED_FIELDS ((size_t)1 << 20)

struct splitter {
    const struct tv_csv_text *text;
    struct tv_csv_rows *rows;
    struct csv_parser parser;
    size_t at;       /* in the text */
    size_t n_lines;  /* before `at` */
    size_t n_ends;   /* in rows->ends */
    size_t n_added;  /* fields that the text did not have */
    bool has_failed; /* for memory */

    size_t width;    /* of this row so far */
    size_t n_filled; /* up to its last field that is not null */
    bool is_quoted;  /* the field that the next byte may end */
    bool line_has_quotes;
    bool row_ended;
};

static int is_padding(unsigned char c)
{
    return c == ' ';
}

static int is_nothing(unsigned char c)
{
    (void)c;
    return 0;
}

static void *reallocate(void *block, size_t n_bytes)
{
    return tv_realloc(block, n_bytes, 1);
}

/* Quotes go around fields that had them, or that start with one under another --quote. */
static void store_field(struct splitter *splitter, const char *bytes, size_t size)
{
    struct tv_csv_rows *const rows = splitter->rows;
    if (!tv_reserve(&rows->ends, &rows->ends_capacity, splitter->n_ends + 1, sizeof *rows->ends)) {
        splitter->has_failed = true;
        return;
    }
    char *out = rows->fields + (uint32_t)(rows->ends[splitter->n_ends - 1] + 1);
    if (bytes) {
        const bool needs_quotes = size == 0 || splitter->is_quoted || bytes[0] == '"';
        if (needs_quotes) *out++ = '"';
        out = mempcpy(out, bytes, size);
        if (needs_quotes) *out++ = '"';
    }
    *out = '\n';
    rows->ends[splitter->n_ends++] = (uint32_t)(out - rows->fields);
}

static void on_field(void *bytes, size_t size, void *argument)
{
    struct splitter *const splitter = argument;
    const size_t n_columns = splitter->text->dialect->n_columns;
    splitter->width++;
    if (bytes) splitter->n_filled = splitter->width;
    if (splitter->width <= (n_columns ? n_columns : TV_MAX_COLUMNS)) store_field(splitter, bytes, size);
}

static void on_row(int terminator, void *argument)
{
    (void)terminator;
    ((struct splitter *)argument)->row_ended = true;
}

static bool ends_field(const struct splitter *splitter, char c)
{
    return c == splitter->text->dialect->separator || c == '\r' || c == '\n';
}

/* Before any other byte the escape is text, as in C:\temp. */
static bool is_escape(const struct splitter *splitter, size_t at, size_t end)
{
    const struct tv_csv_dialect *const dialect = splitter->text->dialect;
    const char *const bytes = splitter->text->bytes;
    return dialect->escape && bytes[at] == dialect->escape && at + 1 < end &&
           (bytes[at + 1] == dialect->escape || bytes[at + 1] == dialect->quote ||
            ends_field(splitter, bytes[at + 1]));
}

/* libcsv knows no escapes, so it is given the escape itself as an ordinary byte, which is then replaced. */
static bool feed_escaped(struct splitter *splitter, size_t at)
{
    struct csv_parser *const parser = &splitter->parser;
    if (csv_parse(parser, splitter->text->bytes + at, 1, on_field, on_row, splitter) != 1) return false;
    parser->entry_buf[parser->entry_pos - 1] = (unsigned char)splitter->text->bytes[at + 1];
    return true;
}

/* libcsv shows whether a field is quoted only between calls, so near a quote each call ends before a field
 * does. */
static size_t feed(struct splitter *splitter, size_t at, size_t end)
{
    const char *const bytes = splitter->text->bytes;
    for (size_t stop = at; at == stop && at < end;) {
        if (is_escape(splitter, at, end)) {
            stop = at + 2;
            if (feed_escaped(splitter, at)) at = stop;
            continue;
        }
        stop = splitter->line_has_quotes || splitter->text->dialect->escape ? at + 1 : end;
        while (stop < end && !ends_field(splitter, bytes[stop]) && !is_escape(splitter, stop, end))
            stop++;
        splitter->is_quoted = splitter->parser.quoted;
        at += csv_parse(&splitter->parser, bytes + at, stop - at, on_field, on_row, splitter);
    }
    return at;
}

/* libcsv has refused the byte at *at. Gets past it if people do write that: spaces around a quoted field, or
 * a quote inside an unquoted one. */
static bool tolerate(struct splitter *splitter, size_t *at)
{
    const char *const bytes = splitter->text->bytes;
    if (splitter->parser.quoted) {
        while (bytes[*at] == ' ')
            ++*at;
        return ends_field(splitter, bytes[*at]);
    }
    size_t start = *at;
    while (start > splitter->at && bytes[start - 1] == ' ')
        start--;
    if (start == splitter->at || ends_field(splitter, bytes[start - 1]))
        return csv_fini(&splitter->parser, NULL, NULL, NULL) == 0; /* forgets the spaces */

    csv_set_opts(&splitter->parser, STRICT_OPTIONS & ~CSV_STRICT);
    *at = feed(splitter, *at, *at + 1);
    return csv_set_opts(&splitter->parser, STRICT_OPTIONS) == 0;
}

static uint64_t line_number(const struct splitter *splitter, size_t n_lines_before)
{
    return splitter->text->first_line + n_lines_before;
}

static tv_status fail_after_quote(const struct splitter *splitter, size_t at, size_t end,
                                  struct tv_error *err)
{
    const struct tv_csv_text *const text = splitter->text;
    size_t stop = at;
    while (stop < end && !ends_field(splitter, text->bytes[stop]))
        stop++;
    tv_fail(err, TV_ERR_BAD_INPUT, "%s, line %" PRIu64 ", field %zu: %s follows a closing quote", text->name,
            line_number(splitter, splitter->n_lines), splitter->width + 1,
            tv_quote(text->bytes + at, stop - at).text);
    if (splitter->n_lines == splitter->rows->n_lines)
        return tv_hint(err, "a quote inside a quoted field is written twice, as in \"3\"\" nail\", unless "
                            "--escape names a mark before it; " NO_QUOTES_HINT);
    return tv_hint(err, "the row starts on line %" PRIu64 ": is a quote there never closed? " NO_QUOTES_HINT,
                   line_number(splitter, splitter->rows->n_lines));
}

static tv_status feed_line(struct splitter *splitter, size_t size, struct tv_error *err)
{
    const char *const bytes = splitter->text->bytes;
    const size_t end = splitter->at + size;
    /* The LF of a CRLF is fed only inside quotes, where it is part of the value. */
    const size_t stop = end - (size > 1 && bytes[end - 2] == '\r');
    splitter->line_has_quotes =
        splitter->parser.quoted || memchr(bytes + splitter->at, splitter->text->dialect->quote, size);
    for (size_t at = feed(splitter, splitter->at, stop); at < stop; at = feed(splitter, at, stop)) {
        TV_NEED(csv_error(&splitter->parser) == CSV_EPARSE, err);
        if (!tolerate(splitter, &at)) return fail_after_quote(splitter, at, end, err);
    }
    TV_NEED((splitter->row_ended || feed(splitter, stop, end) == end) && !splitter->has_failed, err);
    return TV_OK;
}

static bool is_skipped(const struct tv_csv_dialect *dialect, const char *line, size_t size)
{
    const size_t comment_size = dialect->comment ? strlen(dialect->comment) : 0;
    if (comment_size > 0 && comment_size < size && memcmp(line, dialect->comment, comment_size) == 0)
        return true;
    size_t n_spaces = 0;
    while (line[n_spaces] != dialect->separator && (line[n_spaces] == ' ' || line[n_spaces] == '\t'))
        n_spaces++;
    return dialect->n_columns > 1 && (line[n_spaces] == '\r' || line[n_spaces] == '\n');
}

static tv_status fail_width(const struct splitter *splitter, struct tv_error *err)
{
    const struct tv_csv_text *const text = splitter->text;
    const struct tv_csv_rows *const rows = splitter->rows;
    const char *const line = text->bytes + rows->n_bytes;
    size_t size = 0;
    while (line[size] != '\r' && line[size] != '\n')
        size++;
    tv_fail(err, TV_ERR_BAD_INPUT, "%s, line %" PRIu64 ": %s has %zu field%s, not %zu", text->name,
            line_number(splitter, rows->n_lines), tv_quote(line, size).text, splitter->width,
            splitter->width == 1 ? "" : "s", text->dialect->n_columns);
    return tv_hint(err, "--ragged fills short rows and cuts long ones, --skip N passes over lines above the "
                        "header, --skip-footer N over rows below the table, and --sep names the separator");
}

static tv_status fail_swallowed(const struct splitter *splitter, struct tv_error *err)
{
    tv_fail(err, TV_ERR_BAD_INPUT,
            "%s, lines %" PRIu64 " to %" PRIu64 ": a quoted field spans lines that may each be a row",
            splitter->text->name, line_number(splitter, splitter->rows->n_lines),
            line_number(splitter, splitter->n_lines - 1));
    return tv_hint(err, NO_QUOTES_HINT ", and --quote '\"' reads those lines as one row");
}

static tv_status finish_row(struct splitter *splitter, struct tv_error *err)
{
    const struct tv_csv_dialect *const dialect = splitter->text->dialect;
    struct tv_csv_rows *const rows = splitter->rows;
    if (dialect->n_columns == 0) {
        if (splitter->width > TV_MAX_COLUMNS)
            return tv_fail(err, TV_ERR_CAPACITY, "%s has more than %zu columns", splitter->text->name,
                           TV_MAX_COLUMNS);
        rows->n_columns = splitter->width;
    }
    if (dialect->doubts_line_breaks && splitter->n_lines > rows->n_lines + 1 &&
        tv_csv_swallows_rows(dialect, splitter->text->bytes + rows->n_bytes, splitter->at - rows->n_bytes))
        return fail_swallowed(splitter, err);
    const bool is_bare = splitter->n_filled == 0;
    if (dialect->has_final_separator && splitter->width == rows->n_columns + 1 &&
        splitter->n_filled < splitter->width)
        splitter->width--;
    if (splitter->width != rows->n_columns && !dialect->is_ragged && !is_bare)
        return fail_width(splitter, err);
    for (size_t width = splitter->width; width < rows->n_columns; width++, splitter->n_added++)
        store_field(splitter, NULL, 0);

    TV_NEED(!splitter->has_failed &&
                tv_reserve(&rows->lines, &rows->lines_capacity, rows->n_rows + 1, sizeof *rows->lines),
            err);
    rows->was_cut |= splitter->n_filled > rows->n_columns;
    rows->lines[rows->n_rows++] = (uint32_t)rows->n_lines;
    splitter->width = splitter->n_filled = 0;
    return TV_OK;
}

static tv_status split_lines(struct splitter *splitter, size_t max_added, struct tv_error *err)
{
    const struct tv_csv_text *const text = splitter->text;
    struct tv_csv_rows *const rows = splitter->rows;
    while (rows->n_rows < text->max_rows && splitter->n_added <= max_added) {
        const char *const line = text->bytes + splitter->at;
        const size_t size = tv_csv_line_size(line, text->size - splitter->at);
        const bool is_in_row = splitter->at > rows->n_bytes;
        if (size == 0 && is_in_row && text->ends_input) {
            tv_fail(err, TV_ERR_BAD_INPUT, "%s, line %" PRIu64 ", field %zu: a quote is never closed",
                    text->name, line_number(splitter, rows->n_lines), splitter->width + 1);
            return tv_hint(err, "the file may have been cut short; " NO_QUOTES_HINT);
        }
        if (size == 0) {
            rows->stopped_early = false;
            break;
        }

        const bool is_fed = is_in_row || !is_skipped(text->dialect, line, size);
        splitter->row_ended = false;
        if (is_fed) TV_TRY(feed_line(splitter, size, err));
        splitter->at += size;
        splitter->n_lines++;
        if (is_fed && !splitter->row_ended) continue;
        if (is_fed) TV_TRY(finish_row(splitter, err));
        rows->n_bytes = splitter->at;
        rows->n_lines = splitter->n_lines;
    }
    return TV_OK;
}

tv_status tv_csv_split_irregular(const struct tv_csv_text *text, struct tv_csv_rows *rows,
                                 struct tv_error *err)
{
    const struct tv_csv_dialect *const dialect = text->dialect;
    const size_t max_added = TV_MIN(4 * text->size, MAX_ADDED_FIELDS);
    rows->n_rows = rows->n_bytes = rows->n_lines = 0;
    rows->n_columns = dialect->n_columns;
    rows->was_cut = rows->has_escapes = rows->has_returns = rows->has_padding = false;
    rows->is_rebuilt = rows->has_empties = rows->stopped_early = rows->has_quotes = rows->has_high_bytes =
        rows->has_lines = true;
    rows->fields = tv_recycled_reserve(
        &rows->rebuilt,
        (dialect->quote == '"' && !dialect->escape ? 1 : 2) * text->size + max_added + dialect->n_columns, 0);
    TV_NEED(rows->fields && tv_reserve(&rows->ends, &rows->ends_capacity, 1, sizeof *rows->ends), err);
    rows->ends[0] = UINT32_MAX;

    struct splitter splitter = {.text = text, .rows = rows, .n_ends = 1};
    struct csv_parser *const parser = &splitter.parser;
    csv_init(parser, STRICT_OPTIONS);
    csv_set_delim(parser, (unsigned char)dialect->separator);
    csv_set_quote(parser, (unsigned char)dialect->quote);
    csv_set_space_func(parser, dialect->is_padded ? is_padding : is_nothing);
    csv_set_realloc_func(parser, reallocate);
    csv_set_free_func(parser, tv_free);
    csv_set_blk_size(parser, text->size + 1); /* it grows only by this step */
    const tv_status status = split_lines(&splitter, max_added, err);
    csv_free(parser);
    return status == TV_ERR_BAD_INPUT && rows->n_bytes > 0 ? TV_OK : status;
}
