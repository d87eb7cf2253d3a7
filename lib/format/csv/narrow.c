/* Where a share of a file starts and ends. Neighbours find the same cut, as it depends on the text alone. */
#include "format/csv/pieces.h"

#define WINDOW_BYTES ((size_t)16 << 10)

static tv_status find_line_start(const struct tv_csv_file *file, uint64_t *offset, struct tv_error *err)
{
    const uint64_t size = tv_input_size(file->input);
    if (*offset <= file->head.data_offset) {
        *offset = file->head.data_offset;
        return TV_OK;
    }
    char bytes[WINDOW_BYTES];
    for (uint64_t at = *offset - 1; at < size; at += sizeof bytes) {
        const size_t n_bytes = TV_MIN(sizeof bytes, size - at);
        TV_TRY(tv_input_read_at(file->input, at, bytes, n_bytes, err));
        const char *const line_feed = memchr(bytes, '\n', n_bytes);
        if (!line_feed) continue;
        *offset = at + (size_t)(line_feed + 1 - bytes);
        return TV_OK;
    }
    *offset = size;
    return TV_OK;
}

/* A quote that follows ordinary text and ends a field closes it, so the quotes before that one tell. */
static bool seems_within_quotes(const char *bytes, size_t n_bytes, char separator)
{
    const char opening[] = {separator, '\n', '\r', '"', ' '};
    bool is_even = true;
    for (size_t i = 0; i + 1 < n_bytes; i++) {
        if (bytes[i] != '"') continue;
        if (i > 0 && !memchr(opening, bytes[i - 1], sizeof opening) && memchr(opening, bytes[i + 1], 3))
            return is_even;
        is_even = !is_even;
    }
    return false;
}

/* Only a good guess, since the text before it is not read. */
static tv_status find_row_start(const struct tv_csv_file *file, uint64_t *offset, struct tv_error *err)
{
    TV_TRY(find_line_start(file, offset, err));
    char bytes[WINDOW_BYTES];
    const size_t n_bytes = TV_MIN(sizeof bytes, tv_input_size(file->input) - *offset);
    TV_TRY(tv_input_read_at(file->input, *offset, bytes, n_bytes, err));
    if (*offset == file->head.data_offset ||
        !seems_within_quotes(bytes, n_bytes, file->head.dialect.separator))
        return TV_OK;
    bool is_within = true;
    size_t end = 0;
    for (; end < n_bytes && (is_within || bytes[end] != '\n'); end++)
        is_within ^= bytes[end] == '"';
    if (end < n_bytes) *offset += end + 1;
    return TV_OK;
}

tv_status tv_csv_narrow(struct tv_csv_file *file, const struct tv_share *share, struct tv_error *err)
{
    uint64_t from = share->from;
    uint64_t to = share->to;
    if (file->is_narrowed || from == to || to - from == *share->sizes) return TV_OK;
    TV_TRY(find_row_start(file, &from, err));
    TV_TRY(find_row_start(file, &to, err));
    if (from > to)
        return tv_fail(err, TV_ERR_BAD_INPUT, "cannot tell where to cut %s", tv_input_name(file->input));
    file->head.data_offset = TV_MIN(from, file->table_end);
    file->end = TV_MIN(to, file->table_end);
    file->is_narrowed = true;
    file->is_listed = false;
    return TV_OK;
}
