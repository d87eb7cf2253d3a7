#include "format/columnar/binary.h"

#include "base/bytes.h"

#define ESCAPE_BYTES 4
#define MAX_CHARACTER_BYTES 4

static const char digits[16] = "0123456789ABCDEF";

/* The byte that an escape stands for, or -1. */
static int escape_at(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES || at[0] != '\\' || at[1] != 'x') return -1;
    const char *const high = memchr(digits, at[2], sizeof digits), *const low =
                                                                       memchr(digits, at[3], sizeof digits);
    return high && low ? (int)((high - digits) << 4 | (low - digits)) : -1;
}

static void add_escaped(struct tv_bytes *out, const char *at, const char *end)
{
    while (at < end) {
        const uint8_t byte = (uint8_t)*at;
        const size_t length = byte < 0xc0 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : MAX_CHARACTER_BYTES;
        if (length <= (size_t)(end - at) && tv_utf8_valid_prefix(at, length) == length &&
            escape_at(at, end) < 0) {
            tv_bytes_add(out, at, length);
            at += length;
        } else {
            tv_bytes_add(out, (char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15]}, ESCAPE_BYTES);
            at++;
        }
    }
}

tv_status tv_binary_escape(struct tv_vector *vector, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t row = 0; row < vector->n_rows; row++) {
        const char *const bytes = tv_str_data(&vector->str[row]);
        const size_t size = tv_str_size(&vector->str[row]);
        if (!memchr(bytes, '\\', size) && tv_utf8_valid_prefix(bytes, size) == size) continue;
        text.size = 0;
        add_escaped(&text, bytes, bytes + size);
        if (text.size > TV_STR_MAX_BYTES)
            return tv_fail(err, TV_ERR_CAPACITY, "a binary value takes over 2 GiB as text");
        TV_NEED(!text.failed && tv_vector_set_text(vector, row, text.data, text.size), err);
    }
    return TV_OK;
}

bool tv_binary_unescape(struct tv_vector **vector, size_t n_rows)
{
    const struct tv_vector *const texts = *vector;
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new_like(texts, TV_STORE_STR, n_rows);
    for (size_t row = 0; values && row < n_rows; row++) {
        if (texts->valid && !texts->valid[row]) {
            values->str[row] = texts->str[row];
            continue;
        }
        const char *at = tv_str_data(&texts->str[row]), *const end = at + tv_str_size(&texts->str[row]);
        char *const start = tv_bytes_reserve(&bytes, (size_t)(end - at)), *out = start;
        if (!start) return false;
        while (at < end) {
            const int byte = escape_at(at, end);
            *out++ = byte < 0 ? *at : (char)byte;
            at += byte < 0 ? 1 : ESCAPE_BYTES;
        }
        if (!tv_vector_set_text(values, row, start, (size_t)(out - start))) return false;
    }
    return tv_vector_replace(vector, tv_vector_move(&values));
}
