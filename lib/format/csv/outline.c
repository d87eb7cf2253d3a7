#include "format/csv/outline.h"

#include "format/text/profile.h"

tv_status tv_csv_split_record(const struct tv_csv_text *text, const struct tv_csv_record *record,
                              struct tv_csv_rows *rows, struct tv_error *err)
{
    struct tv_csv_text rest = *text;
    rest.bytes += record->offset;
    rest.size -= record->offset;
    rest.max_rows = 1;
    return tv_csv_split_irregular(&rest, rows, err);
}

struct tv_text tv_csv_record_field(const struct tv_csv_rows *rows, size_t column)
{
    struct tv_text text = tv_csv_raw_field(rows, 0, column);
    if (text.size > 0 && text.bytes[0] == '"') text = (struct tv_text){text.bytes + 1, text.size - 2};
    return tv_text_trim(text);
}

static void describe_fields(const struct tv_csv_rows *rows, struct tv_csv_record *record,
                            struct tv_csv_outline *outline)
{
    for (size_t column = 0; column < rows->n_columns; column++) {
        const struct tv_text field = tv_csv_record_field(rows, column);
        const enum tv_likeness likeness = tv_text_likeness(field);
        record->n_filled += field.size > 0;
        record->n_words += likeness == TV_LIKE_TEXT;
        record->n_typed += likeness >= TV_LIKE_NUMBER;
        const struct tv_text raw = tv_csv_raw_field(rows, 0, column);
        record->n_quoted += field.size > 0 && raw.bytes[0] == '"';
        record->n_spaced += field.size > 0 && column > 0 && raw.bytes[0] == ' ';
        record->ends_empty = field.size == 0;
        if (column == 0) record->starts_empty = field.size == 0;
        if (column == 0) record->starts_with_key = field.size > 0 && field.bytes[field.size - 1] == ':';
        if (column == 0) record->starts_with_phrase = memchr(field.bytes, ' ', field.size) != NULL;
        if (likeness != TV_LIKE_NUMBER) continue;
        struct tv_number number;
        outline->has_decimal_point |= tv_number_scan(field, ',', &number) == TV_NOT_A_NUMBER;
        outline->has_decimal_comma |= tv_number_scan(field, '.', &number) == TV_NOT_A_NUMBER;
    }
    record->width =
        rows->n_columns == 1 && tv_text_trim(tv_csv_raw_field(rows, 0, 0)).size == 0 ? 0 : rows->n_columns;
}

/* A short table can have no more rows than its title has lines. */
static void prefer_table_below_title(struct tv_csv_outline *outline)
{
    const struct tv_csv_record *const records = outline->records;
    size_t first = 0, count = 0;
    for (size_t i = 0; i < outline->n_records; i++) {
        if (records[i].width > records[first].width) {
            first = i;
            count = 0;
        }
        if (records[i].width != 0 && records[i].width != records[first].width) count = 0;
        count += records[i].width == records[first].width && (count > 0 || i == first);
    }
    if (count < 2 || first == 0 ||
        records[first].n_words + records[first].ends_empty < records[first].width ||
        (outline->usual_width > 1 && records[first - 1].n_filled > 0))
        return;
    outline->n_usual = count;
    outline->usual_width = records[first].width;
}

static void find_usual_width(struct tv_csv_outline *outline)
{
    const struct tv_csv_record *const records = outline->records;
    for (size_t i = 0; i < outline->n_records; i++) {
        size_t count = 0;
        for (size_t j = i; j < outline->n_records; j++)
            count += records[j].width == records[i].width;
        if (records[i].width == 0 || count <= outline->n_usual) continue;
        outline->n_usual = count;
        outline->usual_width = records[i].width;
    }
    prefer_table_below_title(outline);
}

tv_status tv_csv_outline(const struct tv_csv_text *text, struct tv_csv_rows *rows, struct tv_csv_outline *out,
                         struct tv_error *err)
{
    *out = (struct tv_csv_outline){0};
    struct tv_csv_text numbered = *text;
    for (size_t offset = 0; out->n_records < TV_CSV_HEAD_LINES; offset += rows->n_bytes) {
        struct tv_csv_record record = {.offset = offset};
        const tv_status status = tv_csv_split_record(&numbered, &record, rows, err);
        if (status == TV_ERR_BAD_INPUT && out->n_records > 0) break;
        TV_TRY(status);
        if (rows->n_bytes == 0) break;
        numbered.first_line += rows->n_lines;
        if (rows->n_rows == 0) continue;

        record.n_bytes = rows->n_bytes;
        describe_fields(rows, &record, out);
        out->spans_lines |=
            rows->n_lines > rows->lines[0] + 1 || text->bytes[offset + rows->n_bytes - 1] == '\r';
        if (out->n_records > 0 || record.width > 0) out->records[out->n_records++] = record;
    }
    find_usual_width(out);
    return TV_OK;
}

/* How many rows speak for the separator: those of the commonest width that it splits. */
static size_t score(const struct tv_csv_outline *outline)
{
    if (outline->n_records == 0) return 0;
    const struct tv_csv_record *const first = &outline->records[0];
    if (outline->usual_width < 2) return first->width > 1;
    /* Below a header of one name, the rows may be one column that holds this character. */
    return first->width > 1 || outline->n_usual > 1
               ? outline->n_usual + (first->width == outline->usual_width)
               : 0;
}

tv_status tv_csv_find_separator(const struct tv_csv_text *text, char *separator, struct tv_csv_rows *rows,
                                struct tv_error *err)
{
    /* In a tie the earlier wins, being the less likely to stand inside a value. */
    static const char candidates[] = {'\t', ';', ',', '|'};
    size_t n_present = 0, best_score = 0;
    char best = ',';
    for (size_t i = 0; i < sizeof candidates; i++)
        n_present += candidates[i] != ',' && memchr(text->bytes, candidates[i], text->size);
    for (size_t i = 0; n_present > 0 && i < sizeof candidates; i++) {
        if (!memchr(text->bytes, candidates[i], text->size)) continue;
        struct tv_csv_outline outline;
        *separator = candidates[i];
        const tv_status status = tv_csv_outline(text, rows, &outline, err);
        if (status == TV_ERR_BAD_INPUT) continue;
        TV_TRY(status);
        if (score(&outline) <= best_score) continue;
        best_score = score(&outline);
        best = candidates[i];
    }
    *separator = best;
    return TV_OK;
}
