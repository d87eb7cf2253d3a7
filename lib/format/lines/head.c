#include "format/lines/head.h"

#include "format/csv/names.h"
#include "format/lines/keys.h"
#include "format/lines/words.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ALIGNED_SAMPLE_ROWS 1000

struct finder {
    struct tv_context *context;
    struct tv_arena *arena;
    struct tv_input *input;
    const struct tv_read_options *options;
    struct tv_line_layout *layout;
    struct tv_arena scratch;
    uint64_t header_line; /* or 0 */

    struct position {
        size_t offset;
        uint64_t line;
    } next;
};

static bool is_spaced(const struct tv_read_options *options)
{
    return options->separator && strcmp(options->separator, "space") == 0;
}

static bool is_from(const struct tv_read_options *options, const char *format)
{
    return options->from && strcmp(options->from, format) == 0;
}

bool tv_options_name_layout(const struct tv_read_options *options)
{
    return options->pattern || options->widths || is_spaced(options);
}

/* Waits for no more than the line. It lasts until the next, and has no bytes at the end of the input. */
static tv_status peek_line(struct finder *finder, struct tv_text *line, struct tv_error *err)
{
    const size_t start = finder->next.offset;
    for (size_t n_seen = start;;) {
        const char *bytes = NULL;
        size_t n_bytes = 0;
        TV_TRY(tv_input_peek(finder->input, n_seen + 1, &bytes, &n_bytes, err));
        const char *const end =
            n_bytes > n_seen ? memchr(bytes + n_seen, '\n', n_bytes - n_seen) : bytes + n_bytes;
        if (end) {
            *line = n_bytes > start ? tv_line_between(bytes + start, end) : (struct tv_text){0};
            finder->next =
                (struct position){TV_MIN((size_t)(end + 1 - bytes), n_bytes), finder->next.line + 1};
            return TV_OK;
        }
        n_seen = n_bytes;
        if (n_seen - start > TV_CSV_MAX_ROW_BYTES)
            return tv_fail(err, TV_ERR_CAPACITY, "%s, line %" PRIu64 ": a row is longer than %zu MiB",
                           tv_input_name(finder->input), finder->next.line, TV_CSV_MAX_ROW_BYTES >> 20);
    }
}

static tv_status peek_row(struct finder *finder, struct tv_text *line, struct tv_error *err)
{
    do
        TV_TRY(peek_line(finder, line, err));
    while (line->bytes && tv_line_is_skipped(*line, finder->options->comment, false));
    return TV_OK;
}

/* The copy has the padding that a layout needs. */
static bool keep_line(struct finder *finder, struct tv_text *line)
{
    char *const copy = tv_arena_array(&finder->scratch, line->size + sizeof(tv_lanes), 1);
    if (copy) line->bytes = memcpy(copy, line->bytes, line->size);
    return copy != NULL;
}

static tv_status skip_lines(struct finder *finder, uint64_t count, struct tv_error *err)
{
    for (struct tv_text line = {"", 0}; count > 0 && line.bytes; count--)
        TV_TRY(peek_line(finder, &line, err));
    return TV_OK;
}

static tv_status skip_mark(struct finder *finder, struct tv_error *err)
{
    for (size_t i = 0; i < strlen(BYTE_ORDER_MARK); i++) {
        const char *bytes = NULL;
        size_t n_bytes = 0;
        TV_TRY(tv_input_peek(finder->input, i + 1, &bytes, &n_bytes, err));
        if (n_bytes <= i || bytes[i] != BYTE_ORDER_MARK[i]) return TV_OK;
    }
    finder->next.offset = strlen(BYTE_ORDER_MARK);
    return TV_OK;
}

static tv_status take_first_line(struct finder *finder, struct tv_text *line, struct tv_error *err)
{
    TV_TRY(peek_row(finder, line, err));
    if (!line->bytes)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s has no line to show its columns%s",
                       tv_input_name(finder->input),
                       finder->options->skip.value ? " after those of --skip" : "");
    TV_NEED(keep_line(finder, line), err);
    return TV_OK;
}

/* Gives no bytes where the options say that there is none. */
static tv_status take_header(struct finder *finder, bool is_usual, struct tv_text *header,
                             struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    *header = (struct tv_text){0};
    if (options->header || (is_usual && !options->no_header && !options->names)) {
        TV_TRY(take_first_line(finder, header, err));
        finder->header_line = finder->next.line - 1;
    }
    return skip_lines(finder, options->skip_after_header.value, err);
}

/* The layout's own names stay. */
static tv_status take_names_by_layout(struct finder *finder, struct tv_error *err)
{
    struct tv_line_layout *const layout = finder->layout;
    struct tv_text header;
    TV_TRY(take_header(finder, !layout->names, &header, err));
    if (!header.bytes || layout->names) return TV_OK;
    struct tv_line_cut cut = {.fields =
                                  tv_arena_array(&finder->scratch, layout->n_columns, sizeof *cut.fields)};
    TV_NEED(layout->names = cut.fields, err);
    layout->is_ragged = finder->options->ragged;
    if (layout->cut(layout, header, &cut, err) == TV_OK) return TV_OK;
    return tv_error_prefix(err, "%s, line %" PRIu64 ": ", tv_input_name(finder->input), finder->header_line);
}

/* How many rows may be waited for. There is no name without one. */
static uint64_t deciding_rows(const struct tv_read_options *options)
{
    return TV_MAX(1, TV_MIN(options->rows.given ? options->rows.value : UINT64_MAX,
                            options->infer.given ? options->infer.value : UINT64_MAX));
}

static tv_status find_aligned(struct finder *finder, struct tv_text header, struct tv_error *err)
{
    const size_t max_rows = TV_MIN(deciding_rows(finder->options), ALIGNED_SAMPLE_ROWS);
    struct tv_lines rows = {0, tv_arena_array(&finder->scratch, max_rows, sizeof *rows.at)};
    TV_NEED(rows.at, err);
    for (; rows.count < max_rows; rows.count++) {
        TV_TRY(peek_row(finder, &rows.at[rows.count], err));
        if (!rows.at[rows.count].bytes) break;
        TV_NEED(keep_line(finder, &rows.at[rows.count]), err);
    }
    /* Those of --skip-footer need not line up. */
    if (rows.count < max_rows) rows.count -= TV_MIN(rows.count, finder->options->skip_footer.value);
    return tv_aligned_layout(finder->arena, header, rows, &finder->layout, err);
}

static tv_status find_spaced(struct finder *finder, struct tv_error *err)
{
    const char *const names = finder->options->names;
    struct tv_text line;
    TV_TRY(take_header(finder, true, &line, err));
    if (names) return tv_words_layout(finder->arena, tv_csv_count_names(names), &finder->layout, err);
    const struct position first_row = finder->next;
    const bool has_header = line.bytes != NULL;
    if (!has_header) TV_TRY(take_first_line(finder, &line, err));
    const size_t n_words = tv_words_count(line);
    if (n_words > TV_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "%s has more than %zu columns", tv_input_name(finder->input),
                       TV_MAX_COLUMNS);
    TV_TRY(has_header ? find_aligned(finder, line, err)
                      : tv_words_layout(finder->arena, n_words, &finder->layout, err));
    finder->next = first_row;
    return TV_OK;
}

static tv_status find_keys(struct finder *finder, struct tv_logfmt_keys *keys, struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    if (options->names) {
        const size_t count = tv_csv_count_names(options->names);
        struct tv_schema *names = NULL;
        TV_TRY(tv_csv_make_names(
            finder->context, &finder->scratch,
            &(struct tv_csv_naming){.input = "", .option = options->names, .count = count}, &names, err));
        for (const struct tv_field *field = names->fields; field < names->fields + count; field++)
            TV_TRY(tv_logfmt_keys_add(
                keys, (struct tv_logfmt_key){.name = {field->name, strlen(field->name)}}, err));
        return TV_OK;
    }
    if (deciding_rows(options) == UINT64_MAX) {
        TV_TRY(tv_input_hold(finder->input, err));
        return tv_logfmt_keys_add_input(keys, finder->context, finder->input, finder->next.offset,
                                        options->comment, err);
    }
    const struct position first_row = finder->next;
    struct tv_text line = {"", 0};
    for (uint64_t n_left = deciding_rows(options); n_left > 0 && line.bytes; n_left--) {
        TV_TRY(peek_row(finder, &line, err));
        TV_TRY(tv_logfmt_keys_add_line(keys, line, 0, err));
    }
    finder->next = first_row;
    return TV_OK;
}

static tv_status find_logfmt(struct finder *finder, struct tv_error *err)
{
    struct tv_logfmt_keys *const keys = TV_NEW(finder->arena, struct tv_logfmt_keys);
    TV_NEED(keys && tv_arena_defer(finder->arena, tv_logfmt_keys_release, keys), err);
    TV_TRY(find_keys(finder, keys, err));
    return tv_logfmt_layout(finder->arena, keys, &finder->layout, err);
}

static tv_status cut_nothing(const struct tv_line_layout *layout, struct tv_text line,
                             struct tv_line_cut *cut, struct tv_error *err)
{
    (void)layout, (void)err;
    cut->fields[0] = line;
    return TV_OK;
}

static tv_status find_whole_lines(struct finder *finder, struct tv_error *err)
{
    static const struct tv_text name = {"line", sizeof "line" - 1};
    TV_NEED(finder->layout = TV_NEW(finder->arena, struct tv_line_layout), err);
    *finder->layout = (struct tv_line_layout){.cut = cut_nothing,
                                              .n_columns = 1,
                                              .names = finder->options->header ? NULL : &name,
                                              .keeps_blank_lines = true};
    return take_names_by_layout(finder, err);
}

static tv_status check_options(const struct tv_read_options *options, struct tv_error *err)
{
    const char *given[4];
    size_t count = 0;
    if (is_from(options, "logfmt")) given[count++] = "--from logfmt";
    if (options->pattern) given[count++] = "--pattern";
    if (options->widths) given[count++] = "--widths";
    if (options->separator) given[count++] = "--sep";
    if (count > 1) return tv_fail(err, TV_ERR_USAGE, "%s and %s exclude each other", given[0], given[1]);
    const char *unused = options->separator && !is_spaced(options) ? "--sep" : NULL;
    if (options->pattern || is_from(options, "logfmt"))
        unused = options->header                    ? "--header"
                 : options->skip_after_header.given ? "--skip-after-header"
                                                    : NULL;
    if (!unused) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "%s has no meaning with %s", unused,
                   count > 0 && !options->separator ? given[0] : "--from lines");
}

static tv_status find_layout(struct finder *finder, struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    if (options->pattern) return tv_pattern_layout(finder->arena, options->pattern, &finder->layout, err);
    if (options->separator) return find_spaced(finder, err);
    if (!options->widths)
        return is_from(options, "logfmt") ? find_logfmt(finder, err) : find_whole_lines(finder, err);
    TV_TRY(tv_widths_layout(finder->arena, options->widths, &finder->layout, err));
    return take_names_by_layout(finder, err);
}

static tv_status find_head(struct finder *finder, struct tv_csv_head *out, struct tv_error *err)
{
    const struct tv_read_options *const options = finder->options;
    TV_TRY(check_options(options, err));
    TV_TRY(skip_mark(finder, err));
    TV_TRY(skip_lines(finder, options->skip.value, err));
    TV_TRY(find_layout(finder, err));
    struct tv_line_layout *const layout = finder->layout;
    layout->is_ragged = options->ragged;
    *out = (struct tv_csv_head){.dialect = {.layout = layout,
                                            .separator = '\n',
                                            .quote = TV_CSV_NO_QUOTE,
                                            .comment = options->comment,
                                            .n_columns = layout->n_columns},
                                .data_offset = finder->next.offset,
                                .first_data_line = finder->next.line};
    const struct tv_csv_naming naming = {.input = tv_input_name(finder->input),
                                         .line = finder->header_line,
                                         .option = options->names,
                                         .count = layout->n_columns,
                                         .given = layout->names};
    const tv_status status = tv_csv_make_names(finder->context, finder->arena, &naming, &out->names, err);
    layout->names = NULL; /* they may lie in the scratch arena */
    return status;
}

tv_status tv_lines_read_head(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                             const struct tv_read_options *options, struct tv_csv_head *out,
                             struct tv_error *err)
{
    struct finder finder = {
        .context = context, .arena = arena, .input = input, .options = options, .next.line = 1};
    const tv_status status = find_head(&finder, out, err);
    tv_arena_release(&finder.scratch);
    return status;
}
