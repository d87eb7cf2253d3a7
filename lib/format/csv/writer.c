/* CSV and TSV out: RFC 4180 with line feeds, quoting just what would not read back without it. */
#include "format/csv/footer.h"
#include "format/csv/separator.h"
#include "format/openers.h"
#include "format/rows/rows.h"
#include "format/text/profile.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A spreadsheet takes a cell that starts with one of these for a formula. */
#define FORMULA_STARTS "=+-@\t\r"
#define NUMBER_BYTES "0123456789.+-e"

static bool needs_quotes(const struct tv_dialect *dialect, const char *text, size_t n_bytes)
{
    if (n_bytes == 0) return true;
    if (text[0] == ' ' || text[0] == '\t' || text[n_bytes - 1] == ' ' || text[n_bytes - 1] == '\t')
        return true;
    if (n_bytes == strlen(dialect->null_text) && memcmp(text, dialect->null_text, n_bytes) == 0) return true;
    for (size_t i = 0; i < n_bytes; i++)
        if (text[i] == dialect->separator || text[i] == '"' || text[i] == '\n' || text[i] == '\r')
            return true;
    return false;
}

static void add_quoted(struct tv_bytes *out, const char *opening, const char *text, size_t n_bytes)
{
    const char *const end = text + n_bytes;
    tv_bytes_add_text(out, opening);
    for (const char *quote; (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1) {
        tv_bytes_add(out, text, (size_t)(quote - text) + 1);
        tv_bytes_add_char(out, '"');
    }
    tv_bytes_add(out, text, (size_t)(end - text));
    tv_bytes_add_char(out, '"');
}

static void escape(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                   const char *text, size_t n_bytes)
{
    (void)type;
    if (needs_quotes(dialect, text, n_bytes))
        add_quoted(out, "\"", text, n_bytes);
    else
        tv_bytes_add(out, text, n_bytes);
}

/* With one column, no comma shows that these are no separators. */
static void escape_alone(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                         const char *text, size_t n_bytes)
{
    if (memchr(text, ';', n_bytes) || memchr(text, '|', n_bytes) || memchr(text, '\t', n_bytes))
        add_quoted(out, "\"", text, n_bytes);
    else
        escape(dialect, out, type, text, n_bytes);
}

/* `dialect` has the escape for other values in `inner_escape`. */
static void escape_with_comma(const struct tv_dialect *dialect, struct tv_bytes *out, enum tv_type_id type,
                              const char *text, size_t n_bytes)
{
    const char *const point =
        type == TV_DEC || type == TV_FLOAT || type == TV_INT ? memchr(text, '.', n_bytes) : NULL;
    if (!point) {
        dialect->inner_escape(dialect, out, type, text, n_bytes);
        return;
    }
    TV_AUTO_BYTES struct tv_bytes number = {0};
    tv_bytes_add(&number, text, n_bytes);
    out->failed |= number.failed;
    if (number.failed) return;
    number.data[point - text] = ',';
    escape(dialect, out, type, number.data, n_bytes);
}

static bool looks_like_formula(const char *text, size_t n_bytes)
{
    while (n_bytes > 0 && *text == ' ') { /* Some spreadsheets trim a cell as they import it. */
        text++;
        n_bytes--;
    }
    return n_bytes > 0 && memchr(FORMULA_STARTS, *text, strlen(FORMULA_STARTS));
}

static void escape_for_spreadsheet(const struct tv_dialect *dialect, struct tv_bytes *out,
                                   enum tv_type_id type, const char *text, size_t n_bytes)
{
    const bool is_text = type == TV_STR || type == TV_FACTOR;
    const bool defused = is_text && looks_like_formula(text, n_bytes);
    /* A spreadsheet splits at the separator of its locale, and what follows would start a cell. */
    const bool splits =
        is_text && (memchr(text, ';', n_bytes) || memchr(text, ',', n_bytes) || memchr(text, '\t', n_bytes));
    if (!defused && !splits) {
        escape(dialect, out, type, text, n_bytes);
    } else if (splits || needs_quotes(dialect, text, n_bytes)) {
        add_quoted(out, defused ? "\"'" : "\"", text, n_bytes);
    } else {
        tv_bytes_add_char(out, '\'');
        tv_bytes_add(out, text, n_bytes);
    }
}

/* A reader settles the separator by the header, and the format by the first bytes. */
static bool misleads_reader(const char *name)
{
    static const char *const starts[] = {BYTE_ORDER_MARK, "sep=", "##", "[[",    "[]",  "[{", "{}",
                                         "{\\",           "<?",   "<!", "<html", "%PDF"};
    for (size_t i = 0; i < TV_COUNT(starts); i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0) return true;
    return strpbrk(name, ",;|\t");
}

/* Names that are all numbers or dates would be taken for a row. */
static bool looks_like_row(const struct tv_schema *schema)
{
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        if (tv_text_likeness((struct tv_text){name, strlen(name)}) == TV_LIKE_TEXT) return false;
    }
    return true;
}

static void add_header(struct tv_bytes *head, const struct tv_dialect *dialect,
                       const struct tv_write_request *request)
{
    const bool quotes_all = looks_like_row(request->schema);
    for (size_t i = 0; i < request->schema->n_fields; i++) {
        const char *const name = request->schema->fields[i].name;
        const bool defused = request->options->spreadsheet && looks_like_formula(name, strlen(name));
        if (quotes_all || misleads_reader(name))
            add_quoted(head, defused ? "\"'" : "\"", name, strlen(name));
        else
            tv_dialect_add_text(dialect, head, name);
        if (i + 1 < request->schema->n_fields) tv_bytes_add_char(head, dialect->separator);
    }
    tv_bytes_add_char(head, '\n');
}

/* No quoting tells a reader of TSV that such lines are one row. */
static tv_status check_line_breaks(size_t n_columns, struct tv_text rows, struct tv_error *err)
{
    if (rows.size == 0 || !memchr(rows.bytes, '"', rows.size)) return TV_OK;
    const struct tv_csv_dialect read = {.separator = '\t', .n_columns = n_columns};
    for (const char *row = rows.bytes, *end = row; row < rows.bytes + rows.size; row = end) {
        for (bool is_quoted = false; is_quoted || *end != '\n'; end++)
            is_quoted ^= *end == '"';
        const size_t size = (size_t)(++end - row);
        if (!tv_csv_swallows_rows(&read, row, size)) continue;
        tv_fail(err, TV_ERR_BAD_INPUT,
                "the row %s has tabs and line breaks that would read back as several rows of TSV",
                tv_quote(row, size - 1).text);
        return tv_hint(err, "write CSV, or take them out with str_replace_all()");
    }
    return TV_OK;
}

static tv_status open_writer(const struct tv_write_request *request, char separator, struct tv_writer **out,
                             struct tv_error *err)
{
    const struct tv_write_options *const options = request->options;
    if (options->separator) TV_TRY(tv_separator_parse(options->separator, &separator, err));
    const char *const null_text = options->null_text ? options->null_text : "";
    if (strpbrk(null_text, "\"\r\n") || strchr(null_text, separator))
        return tv_fail(err, TV_ERR_USAGE, "--null %s holds the separator, a quote or a line end",
                       tv_quote_text(null_text).text);

    const bool null_is_numeric = null_text[0] && null_text[strspn(null_text, NUMBER_BYTES)] == '\0';
    struct tv_dialect dialect = {
        .escape = options->spreadsheet ? escape_for_spreadsheet : escape,
        .screens = !options->spreadsheet,
        .special = {separator, '"'},
        .edge = {[0] = true, [' '] = true},
        .plain_numbers = !null_is_numeric && !strchr(NUMBER_BYTES, separator),
        .null_text = null_text,
        .separator = separator,
    };
    dialect.edge[(uint8_t)null_text[0]] = true;
    if (request->schema->n_fields == 1 && separator == ',' && !options->spreadsheet) {
        dialect.escape = escape_alone;
        memcpy(dialect.special + 2, ";|", 2);
    }
    char decimal_mark = '.';
    TV_TRY(tv_decimal_mark_parse(options->decimal_mark, &decimal_mark, err));
    if (decimal_mark == ',') {
        dialect.inner_escape = dialect.escape;
        dialect.escape = escape_with_comma;
        dialect.plain_numbers = dialect.screens = false;
    }
    if (separator == '\t') dialect.check_rows = check_line_breaks;
    if (request->schema->n_fields > 1 && !options->no_header)
        dialect.ends_like_footer = tv_csv_ends_like_footer;

    TV_AUTO_BYTES struct tv_bytes head = {0};
    if (options->spreadsheet) tv_bytes_add_text(&head, BYTE_ORDER_MARK);
    if (!options->no_header) add_header(&head, &dialect, request);
    return tv_rows_open_writer(request, &dialect, &head, out, err);
}

tv_status tv_csv_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    return open_writer(request, ',', out, err);
}

tv_status tv_tsv_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    return open_writer(request, '\t', out, err);
}
