#include "format/csv/pieces.h"

#include "format/csv/ending.h"

#include <inttypes.h>

#define USUAL_PIECE_BYTES ((size_t)256 << 10)
#define LARGEST_PIECE_BYTES ((size_t)2 << 20)
#define BYTES_PER_BATCH_ROW 32
#define BYTES_PER_COLUMN 256 /* so that a wide file's vectors are not made for a row or two */
#define READ_AHEAD_BYTES ((size_t)1 << 10)
#define KEPT_IN_MEMORY_BYTES ((size_t)16 << 20)

size_t tv_csv_piece_bytes(const struct tv_settings *settings, size_t n_columns)
{
    const size_t by_rows = settings->batch_rows * BYTES_PER_BATCH_ROW;
    if (by_rows < USUAL_PIECE_BYTES) return by_rows;
    return TV_MAX(USUAL_PIECE_BYTES, TV_MIN(n_columns * BYTES_PER_COLUMN, LARGEST_PIECE_BYTES));
}

size_t tv_csv_count_blind_pieces(const struct tv_csv_file *file)
{
    const uint64_t n_bytes = file->end - file->head.data_offset;
    return (n_bytes + file->piece_bytes - 1) / file->piece_bytes;
}

void tv_csv_piece_release(struct tv_csv_piece *piece)
{
    tv_recycled_release(&piece->buffer);
    tv_csv_rows_release(&piece->rows);
}

static uint64_t stored_size(const struct tv_csv_file *file)
{
    if (tv_input_is_seekable(file->input)) return file->end;
    return TV_MIN(file->end, file->head.data_offset + (file->kept ? tv_spool_size(file->kept) : 0));
}

/* Appends to text->bytes what is stored of the n_bytes at `offset`. */
static tv_status read_stored(const struct tv_csv_file *file, uint64_t offset, size_t n_bytes,
                             struct tv_csv_text *text, struct tv_error *err)
{
    char *const space = text->bytes + text->size;
    n_bytes = TV_MIN(n_bytes, stored_size(file) - offset);
    text->size += n_bytes;
    if (tv_input_is_seekable(file->input)) return tv_input_read_at(file->input, offset, space, n_bytes, err);
    return tv_spool_read_at(file->kept, offset - file->head.data_offset, space, n_bytes, err);
}

/* The line feed goes into the padding if need be. */
static void end_input(struct tv_csv_text *text)
{
    text->ends_input = true;
    if (text->size > 0 && text->bytes[text->size - 1] != '\n') text->bytes[text->size++] = '\n';
}

static struct tv_csv_text text_of(const struct tv_csv_cursor *cursor, uint64_t first_line)
{
    const struct tv_csv_file *const file = cursor->file;
    return (struct tv_csv_text){.dialect = &file->head.dialect,
                                .name = tv_input_name(file->input),
                                .first_line = first_line,
                                .max_rows = UINT64_MAX,
                                .wanted = cursor->wanted};
}

static tv_status make_room(struct tv_csv_piece *piece, struct tv_csv_text *text, size_t n_more,
                           struct tv_error *err)
{
    if (text->size > TV_CSV_MAX_ROW_BYTES) {
        tv_fail(err, TV_ERR_CAPACITY, "%s, line %" PRIu64 ": a row is longer than %zu MiB", text->name,
                text->first_line, TV_CSV_MAX_ROW_BYTES >> 20);
        return tv_hint(err, "is a quote there never closed?");
    }
    text->bytes = tv_recycled_reserve(&piece->buffer, text->size + n_more + 1, text->size);
    TV_NEED(text->bytes, err);
    return TV_OK;
}

static tv_status check_encoding(const struct tv_csv_cursor *cursor, const struct tv_csv_text *text,
                                const struct tv_csv_rows *rows, struct tv_error *err)
{
    if (!cursor->wanted || !rows->has_high_bytes ||
        tv_utf8_valid_prefix(text->bytes, rows->n_bytes) == rows->n_bytes)
        return TV_OK;
    for (size_t row = 0; row < rows->n_rows; row++) {
        for (size_t column = 0; column < rows->n_columns; column++) {
            const struct tv_text field = tv_csv_raw_field(rows, row, column);
            if (!cursor->wanted[column] || tv_utf8_valid_prefix(field.bytes, field.size) == field.size)
                continue;
            if (cursor->file->sheet && tv_csv_check_cell(text->name, field.bytes, field.size, err) != TV_OK) {
                err->row = row;
                return err->status;
            }
            const char *const name = cursor->file->head.names->fields[column].name;
            tv_fail(err, TV_ERR_BAD_INPUT, "%s, line %" PRIu64 ", column %s: %s is not UTF-8", text->name,
                    text->first_line + tv_csv_row_line(rows, row), tv_quote_text(name).text,
                    tv_quote(field.bytes, field.size).text);
            err->row = row;
            return tv_hint(err, "name the encoding, as in --encoding windows-1252");
        }
    }
    return TV_OK;
}

/* As tv_csv_split, where a row that is not UTF-8 is malformed too. */
static tv_status split_checked(const struct tv_csv_cursor *cursor, struct tv_csv_text text,
                               struct tv_csv_rows *rows, struct tv_error *err)
{
    TV_TRY(tv_csv_split(&text, cursor->file->scanner, rows, err));
    const tv_status status = check_encoding(cursor, &text, rows, err);
    if (status == TV_OK || err->row == 0) return status;
    text.max_rows = err->row;
    return tv_csv_split(&text, cursor->file->scanner, rows, err);
}

static void measure(struct tv_csv_piece *piece)
{
    piece->extent.n_bytes = piece->rows.n_bytes;
    piece->extent.n_lines = piece->rows.n_lines;
    piece->extent.n_rows = piece->rows.n_rows;
}

static tv_status pass_head(struct tv_csv_file *file, struct tv_error *err)
{
    char discarded[READ_AHEAD_BYTES];
    for (uint64_t n_left = file->head.data_offset; n_left > 0 && !file->has_passed_head;) {
        const size_t n_wanted = TV_MIN(n_left, sizeof discarded);
        size_t n_read = 0;
        TV_TRY(tv_input_read(file->input, discarded, n_wanted, n_wanted, &n_read, err));
        n_left -= n_wanted;
    }
    file->has_passed_head = true;
    return TV_OK;
}

/* Waits for little while the row is short, since the rest of a live input may be long in coming. */
static tv_status read_once(struct tv_csv_cursor *cursor, size_t n_more, struct tv_csv_text *text,
                           struct tv_error *err)
{
    struct tv_csv_file *const file = cursor->file;
    char *const space = text->bytes + text->size;
    const size_t n_wanted = text->size > USUAL_PIECE_BYTES ? n_more : 1;
    size_t n_read = 0;
    TV_TRY(pass_head(file, err));
    TV_TRY(tv_input_read(file->input, space, n_wanted, n_more, &n_read, err));
    text->size += n_read;
    cursor->input_ended = n_read < n_wanted;
    if (!cursor->keeps_text) return TV_OK;
    if (!file->kept) file->kept = tv_spool_new(file->context, KEPT_IN_MEMORY_BYTES);
    TV_NEED(file->kept, err);
    return tv_spool_append(file->kept, space, n_read, NULL, err);
}

static tv_status read_more(struct tv_csv_cursor *cursor, struct tv_csv_piece *piece, struct tv_csv_text *text,
                           struct tv_error *err)
{
    const struct tv_csv_file *const file = cursor->file;
    const uint64_t offset = piece->extent.offset + text->size, end = stored_size(file);
    const bool is_stored = file->end != TV_CSV_NO_END;
    size_t n_more = 2 * text->size < file->piece_bytes ? file->piece_bytes - text->size : text->size;
    if (is_stored) n_more = TV_MIN(n_more, end - offset);
    TV_TRY(make_room(piece, text, n_more, err));
    if (!is_stored && offset >= end) return read_once(cursor, n_more, text, err);
    cursor->input_ended = is_stored && offset + n_more == end;
    return n_more > 0 ? read_stored(file, offset, n_more, text, err) : TV_OK;
}

/* Gives the size of the text that is not, and cannot yet turn out to be, below the table. */
static tv_status find_rows(const struct tv_csv_cursor *cursor, uint64_t offset, struct tv_csv_text *text,
                           size_t *n_bytes, struct tv_error *err)
{
    struct tv_text rows = {text->bytes, text->size};
    if (cursor->file->end == TV_CSV_NO_END)
        TV_TRY(tv_csv_hold_back_footer(cursor->file, offset, cursor->input_ended, cursor->keeps_text, &rows,
                                       err));
    if (cursor->input_ended) {
        text->size = rows.size;
        end_input(text);
    }
    *n_bytes = cursor->input_ended ? text->size : rows.size;
    return TV_OK;
}

static tv_status walk(struct tv_csv_cursor *cursor, struct tv_csv_piece *piece, bool *found,
                      struct tv_error *err)
{
    const struct tv_csv_head *const head = &cursor->file->head;
    if (cursor->n_rows == cursor->max_rows) return TV_OK;
    piece->extent = (struct tv_csv_extent){.offset = head->data_offset + cursor->n_bytes,
                                           .first_line = head->first_data_line + cursor->n_lines,
                                           .first_row = cursor->n_rows};
    struct tv_csv_text text = text_of(cursor, piece->extent.first_line);
    text.max_rows = cursor->max_rows - cursor->n_rows;
    TV_TRY(make_room(piece, &text, cursor->rest.size, err));
    text.size = cursor->rest.size;
    if (text.size > 0) memcpy(text.bytes, cursor->rest.data, text.size);

    for (bool has_enough = cursor->rest_has_rows;; has_enough = false) {
        if (!has_enough && !cursor->input_ended) TV_TRY(read_more(cursor, piece, &text, err));
        size_t n_bytes = 0;
        TV_TRY(find_rows(cursor, piece->extent.offset, &text, &n_bytes, err));
        if (cursor->input_ended && text.size == 0) return TV_OK;
        struct tv_csv_text rows = text;
        rows.size = n_bytes;
        TV_TRY(split_checked(cursor, rows, &piece->rows, err));
        if (piece->rows.n_bytes > 0) break;
    }

    measure(piece);
    cursor->n_bytes += piece->rows.n_bytes;
    cursor->n_lines += piece->rows.n_lines;
    cursor->n_rows += piece->rows.n_rows;
    cursor->rest_has_rows = piece->rows.stopped_early;
    cursor->rest.size = 0;
    if (cursor->n_rows < cursor->max_rows)
        tv_bytes_add(&cursor->rest, text.bytes + piece->rows.n_bytes, text.size - piece->rows.n_bytes);
    TV_NEED(!cursor->rest.failed, err);
    *found = true;
    return TV_OK;
}

tv_status tv_csv_next_piece(struct tv_csv_cursor *cursor, struct tv_csv_piece *piece, bool *found,
                            struct tv_error *err)
{
    const struct tv_csv_file *const file = cursor->file;
    piece->index = cursor->n_pieces;
    *found = false;
    if (cursor->route == TV_CSV_WALK)
        TV_TRY(walk(cursor, piece, found, err));
    else
        *found = piece->index <
                 (cursor->route == TV_CSV_BLIND ? tv_csv_count_blind_pieces(file) : file->n_extents);
    cursor->n_pieces += *found;
    return TV_OK;
}

/* Reads on from the byte at `offset` until the text ends with the first line feed at or after text[from]. */
static tv_status read_to_line_feed(const struct tv_csv_file *file, uint64_t offset, size_t from,
                                   struct tv_csv_piece *piece, struct tv_csv_text *text, struct tv_error *err)
{
    for (;;) {
        const char *const line_feed =
            from < text->size ? memchr(text->bytes + from, '\n', text->size - from) : NULL;
        if (line_feed) {
            text->size = (size_t)(line_feed + 1 - text->bytes);
            return TV_OK;
        }
        if (offset + text->size == stored_size(file)) {
            end_input(text);
            return TV_OK;
        }
        from = text->size;
        TV_TRY(make_room(piece, text, text->size, err));
        TV_TRY(read_stored(file, offset + text->size, text->size, text, err));
    }
}

/* A piece has the rows that start in its range, so it looks for line feeds from one byte before. */
static tv_status load_blind(const struct tv_csv_cursor *cursor, struct tv_csv_piece *piece,
                            struct tv_error *err)
{
    const struct tv_csv_file *const file = cursor->file;
    const bool looks_back = piece->index > 0;
    const uint64_t offset = file->head.data_offset + piece->index * file->piece_bytes - looks_back;
    const size_t last = file->piece_bytes - 1 + looks_back;
    struct tv_csv_text text = text_of(cursor, 1);
    TV_TRY(make_room(piece, &text, file->piece_bytes + READ_AHEAD_BYTES, err));
    TV_TRY(read_stored(file, offset, file->piece_bytes + READ_AHEAD_BYTES, &text, err));

    size_t start = 0;
    const char *const line_feed = looks_back ? memchr(text.bytes, '\n', TV_MIN(last, text.size)) : NULL;
    if (line_feed) start = (size_t)(line_feed + 1 - text.bytes);
    if (looks_back && !line_feed)
        text.size = 0;
    else
        TV_TRY(read_to_line_feed(file, offset, last, piece, &text, err));
    text.bytes += start;
    text.size -= start;

    TV_TRY(split_checked(cursor, text, &piece->rows, err));
    if (piece->rows.n_bytes < text.size) return tv_signal(err, TV_WRONG_GUESS);
    piece->extent = (struct tv_csv_extent){.offset = offset + start, .first_line = 1};
    measure(piece);
    return TV_OK;
}

static tv_status load_listed(const struct tv_csv_cursor *cursor, struct tv_csv_piece *piece,
                             struct tv_error *err)
{
    const struct tv_csv_file *const file = cursor->file;
    const struct tv_csv_extent *const extent = &file->extents[piece->index];
    struct tv_csv_text text = text_of(cursor, extent->first_line);
    piece->extent = *extent;
    TV_TRY(make_room(piece, &text, extent->n_bytes, err));
    TV_TRY(read_stored(file, extent->offset, extent->n_bytes, &text, err));
    end_input(&text);
    TV_TRY(tv_csv_split(&text, file->scanner, &piece->rows, err));
    if (piece->rows.n_rows == extent->n_rows) return TV_OK;
    return tv_fail(err, TV_ERR_IO, "%s changed while it was being read", text.name);
}

tv_status tv_csv_load_piece(const struct tv_csv_cursor *cursor, struct tv_csv_piece *piece,
                            struct tv_error *err)
{
    if (cursor->route == TV_CSV_WALK) return TV_OK;
    return cursor->route == TV_CSV_BLIND ? load_blind(cursor, piece, err) : load_listed(cursor, piece, err);
}

tv_status tv_csv_visit_rows(const struct tv_csv_file *file, uint64_t end, uint64_t max_rows,
                            bool (*visit)(void *state, const struct tv_csv_rows *rows), void *state,
                            struct tv_error *err)
{
    struct tv_csv_file whole = *file;
    whole.head.data_offset = file->table_start;
    whole.end = end;
    struct tv_csv_cursor cursor = {
        .file = &whole, .route = TV_CSV_WALK, .max_rows = max_rows, .keeps_text = true};
    struct tv_csv_piece piece = {0};
    tv_status status = TV_OK;
    for (bool found = true; status == TV_OK && found;) {
        status = tv_csv_next_piece(&cursor, &piece, &found, err);
        found = found && visit(state, &piece.rows);
    }
    tv_bytes_release(&cursor.rest);
    tv_csv_piece_release(&piece);
    return status;
}
