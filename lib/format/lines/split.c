#include "format/lines/split.h"

#include "base/lanes.h"
#include "format/lines/layout.h"

#include <inttypes.h>

/* Rare keys make rows that are far larger than their lines, so only so many fields are made at a time. */
#define MAX_FIELDS ((size_t)1 << 20)
#define MAX_REBUILT_BYTES ((size_t)1 << 31)
#define MARKS_PER_FIELD 3 /* two quotes and an end */

const char tv_empty_text[16];

TV_WIDE_LOOPS static bool is_ascii(const char *bytes, size_t n_bytes)
{
    uint8_t all = 0;
    for (size_t i = 0; i < n_bytes; i++)
        all |= (uint8_t)bytes[i];
    return all < 0x80;
}

bool tv_text_is_ascii(struct tv_text text)
{
    return is_ascii(text.bytes, text.size);
}

static tv_status make_room(struct tv_csv_rows *rows, size_t n_used, size_t n_more, struct tv_error *err)
{
    if (n_used + n_more > MAX_REBUILT_BYTES)
        return tv_fail(err, TV_ERR_CAPACITY, "its fields take more than %zu GiB", MAX_REBUILT_BYTES >> 30);
    TV_NEED(rows->fields = tv_recycled_reserve(&rows->rebuilt, 2 * n_used + n_more, n_used), err);
    return TV_OK;
}

/* Quotes go around the empty text, and around text that starts with one. */
TV_INLINE char *put_field(char *out, struct tv_text field, struct tv_csv_rows *rows)
{
    if (field.size == 0 ? field.bytes == tv_empty_text : field.bytes[0] == '"') {
        rows->has_quotes = true;
        *out++ = '"';
        out = mempcpy(out, field.bytes, field.size);
        *out++ = '"';
        return out;
    }
    for (size_t at = 0; at < field.size; at += sizeof(tv_lanes))
        memcpy(out + at, field.bytes + at, sizeof(tv_lanes));
    return out + field.size;
}

static tv_status add_row(const struct tv_text *fields, const bool *wanted, struct tv_csv_rows *rows,
                         struct tv_error *err)
{
    const size_t n_columns = rows->n_columns, n_ends = 1 + rows->n_rows * n_columns;
    if (n_ends + n_columns > rows->ends_capacity)
        TV_NEED(tv_reserve(&rows->ends, &rows->ends_capacity, n_ends + n_columns, sizeof *rows->ends), err);
    if (rows->n_rows == rows->lines_capacity)
        TV_NEED(tv_reserve(&rows->lines, &rows->lines_capacity, rows->n_rows + 1, sizeof *rows->lines), err);
    uint32_t *const ends = rows->ends + n_ends;
    size_t n_used = (uint32_t)(ends[-1] + 1);
    for (size_t i = 0; i < n_columns; i++) {
        const struct tv_text field = !wanted || wanted[i] ? fields[i] : (struct tv_text){0};
        if (TV_UNLIKELY(n_used + field.size + MARKS_PER_FIELD > rows->rebuilt.capacity))
            TV_TRY(make_room(rows, n_used, field.size + MARKS_PER_FIELD, err));
        char *const end = put_field(rows->fields + n_used, field, rows);
        *end = '\n';
        ends[i] = (uint32_t)(end - rows->fields);
        n_used = (size_t)ends[i] + 1;
    }
    rows->lines[rows->n_rows++] = (uint32_t)rows->n_lines;
    return TV_OK;
}

static tv_status split_lines(const struct tv_csv_text *text, struct tv_line_cut *cut,
                             struct tv_csv_rows *rows, struct tv_error *err)
{
    const struct tv_line_layout *const layout = text->dialect->layout;
    const uint64_t max_rows = TV_MIN(text->max_rows, 1 + MAX_FIELDS / layout->n_columns);
    for (;;) {
        const char *const start = text->bytes + rows->n_bytes;
        const char *const end = memchr(start, '\n', text->size - rows->n_bytes);
        rows->stopped_early = end != NULL;
        if (!end) return TV_OK;
        const struct tv_text line = tv_line_between(start, end);
        if (!tv_line_is_skipped(line, text->dialect->comment, layout->keeps_blank_lines)) {
            if (rows->n_rows == max_rows) return TV_OK;
            TV_TRY(layout->cut(layout, line, cut, err));
            TV_TRY(add_row(cut->fields, text->wanted, rows, err));
        }
        rows->n_bytes += (size_t)(end + 1 - start);
        rows->n_lines++;
    }
}

tv_status tv_lines_split(const struct tv_csv_text *text, struct tv_csv_rows *rows, struct tv_error *err)
{
    struct tv_line_cut cut = {.is_ascii = is_ascii(text->bytes, text->size)};
    rows->n_rows = rows->n_bytes = rows->n_lines = 0;
    rows->n_columns = text->dialect->n_columns;
    rows->has_quotes = rows->has_escapes = rows->has_returns = rows->has_padding = false;
    rows->is_rebuilt = rows->has_empties = rows->has_lines = true;
    rows->has_high_bytes = !cut.is_ascii;
    TV_TRY(make_room(rows, 0, text->size, err));
    TV_AUTO_FREE struct tv_text *fields = cut.fields = tv_alloc(rows->n_columns, sizeof *fields);
    TV_NEED(fields && tv_reserve(&rows->ends, &rows->ends_capacity, 1, sizeof *rows->ends), err);
    rows->ends[0] = UINT32_MAX;

    const tv_status status = split_lines(text, &cut, rows, err);
    tv_arena_release(&cut.arena);
    rows->was_cut = cut.lost_text;
    if (status != TV_ERR_BAD_INPUT && status != TV_ERR_CAPACITY) return status;
    if (rows->n_bytes > 0) return TV_OK;
    return tv_error_prefix(err, "%s, line %" PRIu64 ": ", text->name, text->first_line);
}
