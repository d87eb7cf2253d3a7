#include "format/csv/head.h"

#include "format/csv/header.h"
#include "format/csv/names.h"

#include <inttypes.h>

#define HEAD_BYTES ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct finder {
    struct tv_context *context;
    struct tv_input *input;
    const struct tv_read_options *options;
    struct tv_csv_dialect dialect;
    bool separator_is_known;
    bool has_header;
    enum tv_csv_surplus surplus;

    /* What has been peeked at, and how much of that is passed over. */
    const char *bytes;
    size_t n_bytes;
    bool is_all;
    size_t offset;
    uint64_t line;

    struct tv_bytes copy; /* of some lines from `offset` on */
    struct tv_csv_text text;
    struct tv_csv_rows rows;
    struct tv_csv_outline outline;
};

static tv_status peek_more(struct finder *finder, struct tv_error *err)
{
    const size_t n_wanted = finder->n_bytes + 1 + (finder->n_bytes > HEAD_BYTES ? finder->n_bytes / 2 : 0);
    TV_TRY(tv_input_peek(finder->input, n_wanted, &finder->bytes, &finder->n_bytes, err));
    finder->is_all = finder->n_bytes < n_wanted;
    return TV_OK;
}

/* Moves *at over up to n_lines lines, but no further than `limit`. */
static tv_status pass_lines(struct finder *finder, uint64_t n_lines, size_t limit, size_t *at,
                            struct tv_error *err)
{
    while (n_lines > 0 && *at < limit) {
        const size_t n_there = TV_MIN(finder->n_bytes, limit);
        const size_t size = *at < n_there ? tv_csv_line_size(finder->bytes + *at, n_there - *at) : 0;
        if (size > 0) {
            *at += size;
            n_lines--;
        } else if (finder->is_all || n_there == limit) {
            *at = n_there;
            break;
        } else {
            TV_TRY(peek_more(finder, err));
        }
    }
    return TV_OK;
}

static tv_status skip_lines(struct finder *finder, uint64_t n_lines, struct tv_error *err)
{
    finder->line += n_lines;
    return pass_lines(finder, n_lines, SIZE_MAX, &finder->offset, err);
}

/* Passes a byte order mark, Excel's sep= line and the lines of --skip. */
static tv_status skip_preamble(struct finder *finder, struct tv_error *err)
{
    size_t end = 0;
    TV_TRY(pass_lines(finder, 1, HEAD_BYTES, &end, err));
    const size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (end >= mark_size && memcmp(finder->bytes, BYTE_ORDER_MARK, mark_size) == 0)
        finder->offset = mark_size;

    struct tv_text line = {finder->bytes + finder->offset, end - finder->offset};
    while (line.size > 0 && (line.bytes[line.size - 1] == '\n' || line.bytes[line.size - 1] == '\r'))
        line.size--;
    if (line.size == strlen("\"sep=;\"") && line.bytes[0] == '"')
        line = (struct tv_text){line.bytes + 1, line.size - 2};
    const bool names_separator = line.size == strlen("sep=;") && strncasecmp(line.bytes, "sep=", 4) == 0 &&
                                 line.bytes[4] != '\0' && strchr(",;\t|:^~ ", line.bytes[4]);
    if (names_separator && !finder->options->separator) {
        finder->dialect.separator = line.bytes[4];
        finder->separator_is_known = true;
    }
    return skip_lines(finder, TV_MAX(finder->options->skip.value, (uint64_t)names_separator), err);
}

/* Passes the lines that start with ##, as in VCF and GFF, if there are several. One may be a title or a
 * header. */
static tv_status skip_metadata(struct finder *finder, struct tv_error *err)
{
    size_t start = finder->offset;
    uint64_t n_lines = 0;
    for (size_t end = start;; start = end, n_lines++) {
        TV_TRY(pass_lines(finder, 1, start + HEAD_BYTES, &end, err));
        if (end - start < 2 || memcmp(finder->bytes + start, "##", 2) != 0 || end - start == HEAD_BYTES)
            break;
    }
    if (n_lines < 2) return TV_OK;
    tv_note(finder->context, "%s: the %" PRIu64 " lines that start with ## are skipped; --skip 0 keeps them",
            tv_input_name(finder->input), n_lines);
    return skip_lines(finder, n_lines, err);
}

/* Whether the outline, made with commas, is that of one name above numbers such as 2,50. */
static bool commas_are_in_numbers(const struct finder *finder)
{
    const struct tv_read_options *const options = finder->options;
    const struct tv_csv_outline *const outline = &finder->outline;
    if (finder->separator_is_known || finder->dialect.separator != ',' || !finder->has_header ||
        options->ragged || outline->n_records == 0 || outline->records[0].width != 1)
        return false;
    size_t n_split = 0;
    for (const struct tv_csv_record *record = outline->records;
         record < outline->records + outline->n_records; record++) {
        if (record->width < 2) continue;
        const char *const line = finder->text.bytes + record->offset;
        if (tv_text_likeness((struct tv_text){line, strcspn(line, "\r\n")}) != TV_LIKE_NUMBER) return false;
        n_split++;
    }
    return options->decimal_mark ? n_split > 0 : n_split > 1 && 2 * n_split >= outline->n_records;
}

static tv_status outline_lines(struct finder *finder, uint64_t n_lines, size_t max_bytes,
                               struct tv_error *err)
{
    size_t end = finder->offset;
    TV_TRY(pass_lines(finder, n_lines, finder->offset + max_bytes, &end, err));
    const bool ends_input = finder->is_all && end == finder->n_bytes;
    struct tv_bytes *const copy = &finder->copy;
    copy->size = 0;
    tv_bytes_add(copy, finder->bytes + finder->offset, end - finder->offset);
    TV_NEED(tv_bytes_reserve(copy, 1), err);
    if (ends_input && copy->size > 0 && copy->data[copy->size - 1] != '\n') copy->data[copy->size++] = '\n';

    finder->text = (struct tv_csv_text){.dialect = &finder->dialect,
                                        .name = tv_input_name(finder->input),
                                        .first_line = finder->line,
                                        .bytes = copy->data,
                                        .size = copy->size,
                                        .ends_input = ends_input};
    if (!finder->separator_is_known)
        TV_TRY(tv_csv_find_separator(&finder->text, &finder->dialect.separator, &finder->rows, err));
    TV_TRY(tv_csv_outline(&finder->text, &finder->rows, &finder->outline, err));
    if (!commas_are_in_numbers(finder)) return TV_OK;
    if (!finder->options->decimal_mark)
        tv_note(finder->context, "%s has one name, so its commas are read as part of the numbers",
                finder->text.name);
    finder->dialect.separator = '\t';
    return tv_csv_outline(&finder->text, &finder->rows, &finder->outline, err);
}

/* Whether these few lines leave no room for a title. */
static bool starts_plainly(const struct tv_csv_outline *outline)
{
    const struct tv_csv_record *const records = outline->records;
    return outline->n_records > 1 && outline->n_usual == outline->n_records &&
           records[0].n_filled == records[0].width && (records[0].width > 1 || records[1].n_words == 0);
}

/* Waits for the header and one row, line by line, so that what is found does not depend on what has come. */
static tv_status outline_live_head(struct finder *finder, struct tv_error *err)
{
    for (uint64_t n_lines = 1 + finder->has_header; n_lines <= TV_CSV_HEAD_LINES; n_lines++) {
        TV_TRY(outline_lines(finder, n_lines, HEAD_BYTES, err));
        size_t n_rows = 0;
        for (size_t i = 0; i < finder->outline.n_records; i++)
            n_rows += finder->outline.records[i].width > 0;
        if (n_rows > finder->has_header || finder->text.ends_input) break;
    }
    return TV_OK;
}

/* An input that may never end must not be kept waiting for more lines than its reader needs. */
static tv_status outline_head(struct finder *finder, struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    if (options->live) {
        TV_TRY(outline_live_head(finder, err));
        if (finder->outline.n_records > 0) return TV_OK;
    } else if (options->rows.given || options->infer.given || options->schema_path) {
        const uint64_t n_rows = options->rows.given ? options->rows.value : options->infer.value;
        TV_TRY(outline_lines(finder, 1 + TV_MAX(TV_MIN(n_rows, TV_CSV_HEAD_LINES), 1), HEAD_BYTES, err));
        if (starts_plainly(&finder->outline)) return TV_OK;
    }
    for (size_t factor = 1; factor * HEAD_BYTES <= TV_CSV_MAX_ROW_BYTES; factor *= 2) {
        TV_TRY(outline_lines(finder, factor * TV_CSV_HEAD_LINES, factor * HEAD_BYTES, err));
        if (finder->outline.n_records > 0 || finder->text.ends_input) break;
    }
    if (finder->outline.n_records > 0) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s has no header%s", finder->text.name,
                   options->skip.value ? " after the lines of --skip" : "");
}

static tv_status take_names(struct finder *finder, struct tv_arena *arena, struct tv_csv_head *out,
                            struct tv_error *err)
{
    const size_t count = out->dialect.n_columns, n_unnamed = finder->surplus == TV_ROW_NAMES;
    const bool is_named = finder->has_header && !finder->options->names;
    TV_AUTO_FREE struct tv_text *given = tv_alloc_zeroed(count, sizeof *given);
    TV_NEED(given, err);
    for (size_t i = n_unnamed; is_named && i < count; i++)
        given[i] = tv_csv_record_field(&finder->rows, i - n_unnamed);
    const struct tv_csv_naming naming = {.input = finder->text.name,
                                         .line = finder->line,
                                         .option = finder->options->names,
                                         .count = count,
                                         .given = is_named ? given : NULL,
                                         .has_row_names = n_unnamed > 0};
    return tv_csv_make_names(finder->context, arena, &naming, &out->names, err);
}

/* Whether a space follows every separator outside quotes. */
static bool is_padded(const char *line, size_t size, char separator)
{
    bool in_quotes = false, any = false;
    for (size_t i = 0; separator != ' ' && i + 1 < size; i++) {
        in_quotes ^= line[i] == '"';
        if (in_quotes || line[i] != separator) continue;
        if (line[i + 1] != ' ') return false;
        any = true;
    }
    return any;
}

static enum tv_point_doubt doubt_of(const struct finder *finder)
{
    if (finder->outline.has_decimal_point) return TV_POINT_IS_SHOWN;
    if (finder->outline.has_decimal_comma) return TV_POINT_DOUBTFUL;
    return finder->dialect.separator == ';' ? TV_POINT_DOUBTFUL_BESIDE_INTS : TV_POINT_IS_DECIMAL;
}

static void pass_bytes(struct finder *finder, const char *bytes, size_t n_bytes)
{
    finder->line += tv_csv_count_lines(bytes, n_bytes);
    finder->offset = TV_MIN(finder->offset + n_bytes, finder->n_bytes); /* the last line feed may be ours */
}

/* Below one name that no sign shows to be a title, a guessed separator is part of the values, as in a;b.
 * Several words above even rows may well be a title, so those are left to be refused. */
static tv_status keep_lone_column(struct finder *finder, struct tv_error *err)
{
    const struct tv_csv_outline *const outline = &finder->outline;
    const struct tv_csv_record *const first = &outline->records[0];
    if (finder->separator_is_known || finder->dialect.separator == ',' || finder->options->ragged ||
        first->width != 1 || outline->usual_width < 2)
        return TV_OK;
    const bool is_even = outline->n_usual + 1 == outline->n_records;
    if (is_even && memchr(finder->text.bytes + first->offset, ' ', first->n_bytes)) return TV_OK;
    if (is_even)
        tv_note(finder->context, "%s has one name, so it is read as one column; --skip 1 passes over a title",
                finder->text.name);
    finder->dialect.separator = ',';
    return tv_csv_outline(&finder->text, &finder->rows, &finder->outline, err);
}

/* Whether the first line is one word in small letters, as no title is, above a separator that was guessed. */
static bool is_lone_name(const struct finder *finder)
{
    const struct tv_csv_record *const first = &finder->outline.records[0];
    const char *const line = finder->text.bytes + first->offset;
    return !finder->separator_is_known && finder->dialect.separator != ',' && first->width == 1 &&
           *line >= 'a' && *line <= 'z' && !memchr(line, ' ', first->n_bytes);
}

static tv_status find_head(struct finder *finder, struct tv_arena *arena, struct tv_csv_head *out,
                           struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    const struct tv_csv_outline *const outline = &finder->outline;
    TV_TRY(skip_preamble(finder, err));
    if (!options->skip.given && !options->comment) TV_TRY(skip_metadata(finder, err));
    TV_TRY(outline_head(finder, err));
    size_t header = 0;
    if (finder->has_header && !options->skip.given)
        TV_TRY(tv_csv_find_header(&finder->text, outline, &finder->rows, &header, err));
    if (header == 1 && is_lone_name(finder)) header = 0;
    if (finder->has_header)
        TV_TRY(tv_csv_find_surplus(&finder->text, outline, header, &finder->rows, &finder->surplus, err));
    if (header == 0 && finder->has_header && !finder->surplus) TV_TRY(keep_lone_column(finder, err));
    if (finder->has_header && !options->header && !options->skip.given)
        TV_TRY(tv_csv_check_header(&finder->text, outline, &finder->rows, header, err));

    const struct tv_csv_record *const record = &outline->records[header];
    const char *const line = finder->text.bytes + record->offset;
    const bool starts_with_nulls = !finder->has_header && record->width == 1;
    if (!starts_with_nulls) pass_bytes(finder, finder->text.bytes, record->offset);
    if (header > 0)
        tv_note(finder->context, "%s: the header is on line %" PRIu64 ", and the title above it is skipped",
                finder->text.name, finder->line);
    *out = (struct tv_csv_head){
        .dialect = finder->dialect, .doubt = doubt_of(finder), .rows_span_lines = outline->spans_lines};
    out->has_returns =
        memchr(line + record->n_bytes - TV_MIN(record->n_bytes, 2), '\r', TV_MIN(record->n_bytes, 2));
    const bool has_spare_field =
        options->names && record->ends_empty && record->width == tv_csv_count_names(options->names) + 1;
    out->dialect.has_final_separator = finder->surplus == TV_FINAL_SEPARATOR || has_spare_field;
    out->dialect.n_columns = record->width + (finder->surplus == TV_ROW_NAMES) - has_spare_field;
    out->dialect.doubts_line_breaks = finder->dialect.separator == '\t' && !options->quote;
    out->dialect.is_padded = is_padded(line, record->n_bytes, finder->dialect.separator);
    TV_TRY(tv_csv_split_record(&finder->text, record, &finder->rows, err));
    TV_TRY(take_names(finder, arena, out, err));
    for (size_t column = 0; column < record->width; column++)
        out->quotes_without_need |= tv_csv_is_quoted_without_need(tv_csv_raw_field(&finder->rows, 0, column));

    if (finder->has_header) pass_bytes(finder, line, record->n_bytes);
    TV_TRY(skip_lines(finder, options->skip_after_header.value, err));
    out->data_offset = finder->offset;
    out->first_data_line = finder->line;
    return TV_OK;
}

tv_status tv_csv_read_head(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                           const struct tv_read_options *options, struct tv_csv_dialect dialect,
                           struct tv_csv_head *out, struct tv_error *err)
{
    struct finder finder = {.context = context,
                            .input = input,
                            .options = options,
                            .dialect = dialect,
                            .separator_is_known = dialect.separator != 0,
                            .has_header = options->header || !(options->no_header || options->names),
                            .line = 1};
    const tv_status status = find_head(&finder, arena, out, err);
    tv_bytes_release(&finder.copy);
    tv_csv_rows_release(&finder.rows);
    return status;
}
