#include "format/csv/header.h"

#include "format/text/profile.h"

#include <inttypes.h>

/* Whether the record is all words, and in some column only numbers or dates follow it, but none come
 * before. */
static tv_status types_show_header(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                                   size_t header, struct tv_csv_rows *rows, bool *shown, struct tv_error *err)
{
    enum { TYPED_BELOW = 1, RULED_OUT = 2 };
    const struct tv_csv_record *const candidate = &outline->records[header];
    *shown = false;
    if (candidate->n_words < candidate->n_filled || candidate->n_filled + 1 < candidate->width) return TV_OK;
    TV_AUTO_FREE uint8_t *signs = tv_alloc_zeroed(candidate->width, 1);
    TV_NEED(signs, err);

    for (size_t i = 0; i < outline->n_records; i++) {
        const struct tv_csv_record *const record = &outline->records[i];
        if (record->width != candidate->width || (i < header && record->n_filled < record->width)) continue;
        TV_TRY(tv_csv_split_record(text, record, rows, err));
        for (size_t column = 0; column < record->width; column++) {
            const enum tv_likeness likeness = tv_text_likeness(tv_csv_record_field(rows, column));
            const bool is_typed = likeness >= TV_LIKE_NUMBER;
            if (i > header && is_typed) signs[column] |= TYPED_BELOW;
            if (i < header ? is_typed : (likeness == TV_LIKE_TEXT) != (i == header))
                signs[column] |= RULED_OUT;
        }
    }
    *shown = memchr(signs, TYPED_BELOW, candidate->width) != NULL;
    return TV_OK;
}

/* A spreadsheet pads a title with separators, to the width of the table. */
static bool could_be_title(const struct tv_csv_record *record, size_t usual_width)
{
    return record->width != usual_width || (record->ends_empty && 2 * record->n_filled <= record->width);
}

/* "Stock report, March" fills one field, unless the header has such spaces too. */
static bool are_sparser(const struct tv_csv_record *records, size_t header)
{
    for (size_t i = 0; i < header; i++)
        if (records[i].n_filled - (records[header].n_spaced ? 0 : records[i].n_spaced) >=
            records[header].n_filled)
            return false;
    return true;
}

/* Whether the lines above the header could be a header and its rows. */
static bool could_be_table(const struct tv_csv_record *records, size_t header)
{
    const bool is_key_and_value =
        records[0].starts_with_key || (records[0].ends_empty && records[0].n_filled == 2);
    if (header < 2 || is_key_and_value ||
        records[0].n_words - TV_MIN(records[0].n_spaced, records[0].n_words) < 2 ||
        records[0].n_words < records[0].n_filled || records[1].n_filled == 0)
        return false;
    for (size_t i = 1; i < header; i++)
        if (records[i].n_filled > 0 && records[i].width != records[0].width) return false;
    return true;
}

static uint64_t line_of(const struct tv_csv_text *text, const struct tv_csv_record *record)
{
    return text->first_line + tv_csv_count_lines(text->bytes, record->offset);
}

static tv_status fail_two_headers(const struct tv_csv_text *text, const struct tv_csv_record *first,
                                  const struct tv_csv_record *second, struct tv_error *err)
{
    tv_fail(err, TV_ERR_BAD_INPUT,
            "%s, line %" PRIu64 ": this may be the header, or a title above line %" PRIu64, text->name,
            line_of(text, first), line_of(text, second));
    return tv_hint(err,
                   "--skip %" PRIu64 " passes over a title, and --skip 0 takes the first line as the header",
                   line_of(text, second) - 1);
}

/* A title can have the table's width by chance, as "Stock report, March" has. It takes both signs to show
 * it. */
static tv_status find_header_after_blank(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                                         struct tv_csv_rows *rows, size_t *header, struct tv_error *err)
{
    const struct tv_csv_record *const records = outline->records;
    for (size_t next = 1; next < outline->n_records && *header == 0; next++) {
        if (records[next - 1].n_filled > 0 || records[next].width != outline->usual_width ||
            !are_sparser(records, next))
            continue;
        bool shown = false;
        TV_TRY(types_show_header(text, outline, next, rows, &shown, err));
        if (shown) *header = next;
    }
    return TV_OK;
}

/* Where nothing else shows it. One name above "Doe, Jane" is none, nor one above R's row names and values. */
static bool reads_as_title(const struct tv_csv_record *records, size_t header)
{
    const struct tv_csv_record *const first = &records[0], *const names = &records[header];
    if (names->n_words < names->n_filled || names->n_filled + names->ends_empty < names->width ||
        names->n_spaced)
        return false;
    if (first->starts_with_key ||
        (first->ends_empty && !first->starts_empty && first->n_filled == 2 && header > 1))
        return true;
    return first->n_filled - first->n_spaced == 1 && !first->starts_empty &&
           (first->starts_with_phrase || names->n_filled > 2);
}

static tv_status find_header(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                             struct tv_csv_rows *rows, size_t *header, struct tv_error *err)
{
    const struct tv_csv_record *const records = outline->records;
    const size_t width = outline->usual_width;
    *header = 0;
    if (width < 2) return TV_OK;
    size_t next = 0;
    while (next < outline->n_records && could_be_title(&records[next], width))
        next++;
    TV_TRY(find_header_after_blank(text, outline, rows, header, err));
    if (*header > 0 || next == 0 || next == outline->n_records || records[next].n_words == 0 ||
        !are_sparser(records, next))
        return TV_OK;

    bool shown = records[next - 1].n_filled == 0;
    if (!shown && records[0].width <= width && !(text->dialect->is_ragged && records[0].n_filled > 1)) {
        TV_TRY(types_show_header(text, outline, next, rows, &shown, err));
        shown |= !text->dialect->is_ragged && next + 1 < outline->n_records && reads_as_title(records, next);
    }
    if (shown) *header = next;
    if (shown || records[0].width != width || records[0].n_filled > 1 || width < 3 ||
        records[next].n_words < width)
        return TV_OK;
    return fail_two_headers(text, &records[0], &records[next], err);
}

tv_status tv_csv_find_header(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                             struct tv_csv_rows *rows, size_t *header, struct tv_error *err)
{
    TV_TRY(find_header(text, outline, rows, header, err));
    if (!could_be_table(outline->records, *header)) return TV_OK;
    return fail_two_headers(text, &outline->records[0], &outline->records[*header], err);
}

/* R's row names are never empty, and never repeat. */
static tv_status have_row_names(const struct tv_csv_text *text, const struct tv_csv_record *first,
                                const struct tv_csv_record *end, struct tv_csv_rows *rows, bool *out,
                                struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const char *names[TV_CSV_HEAD_LINES];
    size_t n_names = 0;
    for (const struct tv_csv_record *record = first; *out && record < end; record++) {
        if (record->width == 0) continue;
        TV_TRY(tv_csv_split_record(text, record, rows, err));
        const struct tv_text name = tv_csv_record_field(rows, 0);
        TV_NEED(names[n_names] = tv_arena_text(&arena, name.bytes, name.size), err);
        *out = name.size > 0;
        for (size_t i = 0; i < n_names; i++)
            *out &= strcmp(names[i], names[n_names]) != 0;
        n_names++;
    }
    return TV_OK;
}

tv_status tv_csv_find_surplus(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                              size_t header, struct tv_csv_rows *rows, enum tv_csv_surplus *out,
                              struct tv_error *err)
{
    const struct tv_csv_record *const names = &outline->records[header], *const end = outline->records +
                                                                                      outline->n_records;
    size_t n_longer = 0, n_ending_empty = 0, n_others = 0;
    for (const struct tv_csv_record *record = names + 1; record < end; record++) {
        const bool is_longer = record->width == names->width + 1;
        n_longer += is_longer;
        n_ending_empty += is_longer && record->ends_empty;
        n_others += !is_longer && record->width > 0;
    }
    *out = TV_NO_SURPLUS;
    if (n_longer <= n_others || text->dialect->is_ragged || names->n_filled < names->width) return TV_OK;
    if (n_ending_empty == n_longer && names[1].width == names->width + 1) *out = TV_FINAL_SEPARATOR;
    /* A comma or a space may as well be part of a value, and one name a title. Quotes show that R wrote it.
     */
    bool has_row_names =
        *out == TV_NO_SURPLUS && n_others == 0 &&
        (names->n_quoted == names->width || (names->width > 1 && text->dialect->separator == '\t'));
    TV_TRY(have_row_names(text, names + 1, end, rows, &has_row_names, err));
    if (has_row_names) *out = TV_ROW_NAMES;
    return TV_OK;
}

/* Whether each field of the record is a null, or like the same field of the header. */
static bool is_like(const struct tv_csv_rows *rows, const uint8_t *likenesses)
{
    for (size_t column = 0; column < rows->n_columns; column++) {
        const enum tv_likeness likeness = tv_text_likeness(tv_csv_record_field(rows, column));
        if (likeness != TV_LIKE_NULL && likenesses[column] != TV_LIKE_NULL && likeness != likenesses[column])
            return false;
    }
    return true;
}

tv_status tv_csv_check_header(const struct tv_csv_text *text, const struct tv_csv_outline *outline,
                              struct tv_csv_rows *rows, size_t header, struct tv_error *err)
{
    const struct tv_csv_record *const first = &outline->records[header], *const end = outline->records +
                                                                                      outline->n_records;
    /* A table with numbered columns has no name above its row names. */
    if (first->n_words > 0 || first->n_typed == 0 ||
        (first->starts_empty && first->n_typed + 1 == first->width))
        return TV_OK;
    TV_AUTO_FREE uint8_t *likenesses = tv_alloc(first->width, 1);
    TV_NEED(likenesses, err);
    TV_TRY(tv_csv_split_record(text, first, rows, err));
    for (size_t column = 0; column < first->width; column++)
        likenesses[column] = (uint8_t)tv_text_likeness(tv_csv_record_field(rows, column));

    size_t n_alike = 0, n_unlike = 0;
    for (const struct tv_csv_record *record = first + 1; record < end; record++) {
        if (record->width != first->width || record->n_filled == 0) continue;
        if (first->n_quoted == first->width && record->n_quoted < record->n_filled) return TV_OK;
        TV_TRY(tv_csv_split_record(text, record, rows, err));
        ++*(is_like(rows, likenesses) ? &n_alike : &n_unlike);
    }
    if (n_alike <= n_unlike) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT,
            "%s, line %" PRIu64
            ": the header is all values, such as numbers or dates, like the rows below it",
            text->name, line_of(text, first));
    return tv_hint(err, "--no-header reads that line as a row, and --header as the names");
}
