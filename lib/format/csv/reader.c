/* Opens and starts a reader of delimited text, of lines or of a sheet. */
#include "format/csv/reader.h"

#include "format/csv/ending.h"
#include "format/csv/findings.h"
#include "format/csv/separator.h"
#include "format/csv/typing.h"
#include "format/lines/head.h"
#include "format/openers.h"

#define LINES '\n' /* in place of a separator: a layout cuts each line */

static tv_status publish_schema(struct tv_csv_reader *csv, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(csv->arena, csv->file.head.names, 0);
    TV_NEED(schema, err);
    for (size_t i = 0; i < csv->survey.columns.count; i++) {
        const size_t column = csv->survey.columns.at[i];
        struct tv_field field = csv->readings[column].field;
        field.name = schema->fields[column].name;
        field.origin = schema->fields[column].origin;
        schema->fields[column] = field;
    }
    csv->reader.schema = schema;
    return TV_OK;
}

static enum tv_csv_route choose_route(const struct tv_csv_reader *csv, const struct tv_read_hints *hints)
{
    const struct tv_csv_file *const file = &csv->file;
    if (file->is_listed) return TV_CSV_LISTED;
    return hints->may_guess && !csv->has_findings && tv_input_is_seekable(file->input) &&
                   !file->head.rows_span_lines && !file->options->rows.given
               ? TV_CSV_BLIND
               : TV_CSV_WALK;
}

static tv_status start(struct tv_reader *reader, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    struct tv_csv_reader *const csv = (struct tv_csv_reader *)reader;
    struct tv_csv_source *const source = &csv->source;
    tv_bytes_release(&source->cursor.rest);
    *source = (struct tv_csv_source){
        .source = {.class = &tv_csv_source_class},
        .hints = hints,
        .readings = csv->readings,
        .numbering = {.lock = PTHREAD_MUTEX_INITIALIZER, .advanced = PTHREAD_COND_INITIALIZER}};
    TV_TRY(tv_csv_choose_columns(csv, hints->wanted, err));
    TV_TRY(tv_csv_find_types(csv, hints, err));
    TV_TRY(publish_schema(csv, err));
    /* With the findings of other shares, no survey here has looked for the end. */
    if (hints->share ? hints->share->from < hints->share->to
                     : csv->has_findings && tv_input_is_seekable(csv->file.input))
        TV_TRY(tv_csv_reach_end(csv, err));
    if (hints->share) TV_TRY(tv_csv_narrow(&csv->file, hints->share, err));

    const struct tv_count taken = csv->taken;
    source->columns = csv->survey.columns;
    source->lexicons = csv->lexicons;
    source->cursor = (struct tv_csv_cursor){.file = &csv->file,
                                            .route = choose_route(csv, hints),
                                            .wanted = csv->survey.wanted,
                                            .max_rows = taken.given ? taken.value : UINT64_MAX,
                                            .keeps_text = taken.given};
    reader->guessed = source->may_be_wrong = source->guesses || source->cursor.route == TV_CSV_BLIND;
    tv_meter_strategy(hints->meter, source->guesses ? "types guessed" : "types surveyed");
    *out = &source->source;
    return TV_OK;
}

static void close_reader(struct tv_reader *reader)
{
    struct tv_csv_reader *const csv = (struct tv_csv_reader *)reader;
    tv_csv_typing_release(csv);
    tv_bytes_release(&csv->source.cursor.rest);
    tv_free(csv->file.extents);
    tv_spool_free(csv->file.kept);
}

static const struct tv_reader_class csv_class = {.start = start, .close = close_reader};

bool tv_reader_is_csv(const struct tv_reader *reader)
{
    return reader->class == &csv_class;
}

static tv_status parse_escape(const char *escape, struct tv_csv_dialect *dialect, struct tv_error *err)
{
    /* A quote escapes itself as it is. */
    if (!escape || (escape[0] == dialect->quote && !escape[1])) return TV_OK;
    dialect->escape = escape[0];
    if (escape[0] && !escape[1] && strchr("\\/!?^~`$#%*@", escape[0]) && escape[0] != dialect->separator)
        return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "%s cannot be an escape", tv_quote_text(escape).text);
    return tv_hint(err, "give one of \\ / ! ? ^ ~ ` $ # %% * @ that is not the separator");
}

static tv_status parse_dialect(const struct tv_read_options *options, struct tv_csv_dialect *dialect,
                               struct tv_error *err)
{
    dialect->is_ragged = options->ragged;
    dialect->comment = options->comment;
    if (options->header && options->no_header)
        return tv_fail(err, TV_ERR_USAGE, "--header and --no-header exclude each other");
    if (options->separator && dialect->separator != LINES)
        TV_TRY(tv_separator_parse(options->separator, &dialect->separator, err));
    if (options->comment && !options->comment[0])
        return tv_fail(err, TV_ERR_USAGE, "--comment needs a character");
    const char *const quote = options->quote ? options->quote : "\"";
    dialect->quote = strcmp(quote, "none") == 0 ? TV_CSV_NO_QUOTE : quote[0];
    if (strcmp(quote, "none") == 0 ||
        (quote[0] && !quote[1] && strchr("\"'`~^|$#%*", quote[0]) && quote[0] != dialect->separator))
        return parse_escape(options->escape, dialect, err);
    tv_fail(err, TV_ERR_USAGE, "%s cannot be a quote", tv_quote_text(quote).text);
    return tv_hint(err, "give --quote none, or one of \" ' ` ~ ^ | $ # %% * that is not the separator");
}

static tv_status open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                             const struct tv_read_options *options, char separator, struct tv_reader **out,
                             struct tv_error *err)
{
    struct tv_csv_reader *const csv = TV_NEW(arena, struct tv_csv_reader);
    TV_NEED(csv, err);
    csv->options = *options;
    /* Programs print no footers, and a live row cannot wait to show whether it is one. */
    csv->options.skip_footer.given |= separator == LINES || options->live;
    struct tv_csv_file *const file = &csv->file;
    *file = (struct tv_csv_file){.context = context,
                                 .input = input,
                                 .options = &csv->options,
                                 .scanner = tv_csv_scanners(context->settings.simd)};
    csv->arena = arena;
    csv->taken = options->rows;
    struct tv_csv_dialect dialect = {.separator = separator};
    TV_TRY(parse_dialect(options, &dialect, err));
    TV_TRY(tv_decimal_mark_parse(options->decimal_mark, &csv->decimal_mark, err));
    TV_TRY(separator == LINES ? tv_lines_read_head(context, arena, input, options, &file->head, err)
                              : tv_csv_read_head(context, arena, input, options, dialect, &file->head, err));
    file->table_start = file->head.data_offset;
    file->table_end = file->end = TV_CSV_NO_END;
    TV_TRY(tv_declare(arena, options, file->head.names, &csv->declarations, err));
    file->piece_bytes = tv_csv_piece_bytes(&context->settings, tv_csv_width(csv));

    csv->readings = tv_arena_array(arena, tv_csv_width(csv), sizeof *csv->readings);
    csv->is_settled = tv_arena_array(arena, tv_csv_width(csv), sizeof *csv->is_settled);
    TV_NEED(csv->readings && csv->is_settled, err);
    csv->reader = (struct tv_reader){
        .class = &csv_class,
        .schema = file->head.names,
        .history = {.n_inputs = 1, .inputs = &file->head.names->fields[0].origin},
        .is_text = true,
        .is_divisible = tv_input_is_seekable(input),
        .rewindable = tv_input_is_seekable(input) || options->rows.given || !tv_csv_may_never_end(options)};
    *out = &csv->reader;
    return TV_OK;
}

tv_status tv_csv_open_sheet(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                            const struct tv_read_options *options, const struct tv_csv_sheet *sheet,
                            struct tv_reader **out, struct tv_error *err)
{
    TV_TRY(open_reader(context, arena, input, options, ',', out, err));
    ((struct tv_csv_reader *)*out)->file.sheet = sheet;
    (*out)->is_divisible = false;
    return TV_OK;
}

bool tv_reader_is_sheet(const struct tv_reader *reader)
{
    return tv_reader_is_csv(reader) && ((const struct tv_csv_reader *)reader)->file.sheet;
}

tv_status tv_csv_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                             const struct tv_read_options *options, struct tv_reader **out,
                             struct tv_error *err)
{
    return open_reader(context, arena, input, options, 0, out, err);
}

tv_status tv_tsv_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                             const struct tv_read_options *options, struct tv_reader **out,
                             struct tv_error *err)
{
    return open_reader(context, arena, input, options, '\t', out, err);
}

tv_status tv_lines_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                               const struct tv_read_options *options, struct tv_reader **out,
                               struct tv_error *err)
{
    return open_reader(context, arena, input, options, LINES, out, err);
}

bool tv_reader_has_layout(const struct tv_reader *reader)
{
    return tv_reader_is_csv(reader) && ((const struct tv_csv_reader *)reader)->file.head.dialect.layout;
}
