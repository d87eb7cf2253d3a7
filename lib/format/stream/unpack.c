/* A column's bytes to a vector. No length, code or value is trusted, even under a good checksum. */
#include "column/bits.h"
#include "format/stream/chunk.h"
#include "format/stream/lists.h"

#include <stdio.h>

enum outcome { UNPACKED, DAMAGED, NO_MEMORY };

struct unpacker {
    const struct tv_chunk *chunk;
    const struct tv_type *type;
    size_t n_rows;
    struct tv_shared *memory;
    const char *next;
    size_t n_left;
    struct tv_last_dictionary *last;
};

/* The next section, or NULL if the chunk is too short. */
static const char *take_section(struct unpacker *from, size_t n_bytes)
{
    if (n_bytes > from->n_left) return NULL;
    const char *const section = from->next;
    from->next += tv_aligned(n_bytes);
    from->n_left -= tv_aligned(n_bytes);
    return section;
}

static const char *take_narrow(struct unpacker *from, size_t n, size_t width)
{
    return width <= 2 || width == 4 ? take_section(from, n * width) : NULL;
}

TV_INLINE uint32_t narrow_at(const char *values, size_t i, size_t width)
{
    if (width == 1) return ((const uint8_t *)values)[i];
    if (width == 2) return ((const uint16_t *)values)[i];
    return width == 4 ? ((const uint32_t *)values)[i] : 0;
}

/* Writes base + offset in 4 or 8 bytes. */
TV_INLINE void widen_loop(void *restrict to, size_t to_width, const char *restrict from, uint64_t base,
                          size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++) {
        if (to_width == 4)
            ((uint32_t *)to)[i] = (uint32_t)base + narrow_at(from, i, width);
        else
            ((uint64_t *)to)[i] = base + narrow_at(from, i, width);
    }
}

TV_INLINE void widen(void *to, size_t to_width, const char *from, uint64_t base, size_t n, size_t width)
{
    if (width == 0) widen_loop(to, to_width, from, base, n, 0);
    if (width == 1) widen_loop(to, to_width, from, base, n, 1);
    if (width == 2) widen_loop(to, to_width, from, base, n, 2);
    if (width == 4) widen_loop(to, to_width, from, base, n, 4);
}

static enum outcome read_bits(struct unpacker *from, struct tv_vector **out)
{
    const char *const bits = take_section(from, (from->n_rows + 7) / 8);
    if (!bits) return DAMAGED;
    *out = tv_vector_new(TV_STORE_U8, from->n_rows);
    if (!*out) return NO_MEMORY;
    tv_bits_to_bytes(bits, 0, from->n_rows, (*out)->u8);
    return UNPACKED;
}

/* Values are used where they lie, unless null rows have to be zeroed. */
static enum outcome read_plain(struct unpacker *from, enum tv_storage storage, struct tv_vector **out)
{
    const size_t n_bytes = from->n_rows * tv_storage_width(storage);
    const char *const values = take_section(from, n_bytes);
    if (!values) return DAMAGED;
    const bool copied = from->chunk->n_nulls > 0;
    *out = copied ? tv_vector_new(storage, from->n_rows) : tv_vector_shell(storage, TV_FLAT, from->n_rows);
    if (!*out) return NO_MEMORY;
    if (copied)
        memcpy((*out)->values, values, n_bytes);
    else
        (*out)->values = (void *)values;
    return UNPACKED;
}

TV_WIDE_LOOPS static enum outcome read_integers(struct unpacker *from, struct tv_vector **out)
{
    const size_t n_rows = from->n_rows;
    const uint64_t base = (uint64_t)from->chunk->min.i64;
    const char *const offsets = take_narrow(from, n_rows, from->chunk->width);
    if (!offsets) return DAMAGED;
    *out = tv_vector_new(TV_STORE_I64, n_rows);
    if (!*out) return NO_MEMORY;
    uint64_t *const values = (*out)->values;
    if (from->chunk->encoding == TV_ENCODING_OFFSETS) {
        widen(values, sizeof *values, offsets, base, n_rows, from->chunk->width);
    } else {
        for (size_t i = 0; i < n_rows; i++)
            values[i] = base + i;
    }
    return UNPACKED;
}

TV_INLINE bool is_ascii(const char *text, size_t n_bytes)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < n_bytes; i++)
        bits |= (uint8_t)text[i];
    return bits < 0x80;
}

TV_INLINE bool is_utf8(const char *text, size_t n_bytes, const tv_str *values, size_t n)
{
    if (is_ascii(text, n_bytes)) return true;
    for (size_t i = 0; i < n; i++)
        if (((uint8_t)tv_str_data(&values[i])[0] & 0xC0) == 0x80) return false;
    return tv_utf8_valid_prefix(text, n_bytes) == n_bytes;
}

static const char *read_even_text(struct unpacker *from, tv_str *restrict values, size_t n, size_t *n_bytes)
{
    const size_t length = from->chunk->length;
    *n_bytes = n * length;
    const char *const text = length <= TV_STR_INLINE_BYTES ? take_section(from, *n_bytes) : NULL;
    if (!text) return NULL;
    typedef uint64_t pair __attribute__((vector_size(sizeof(tv_str))));
    const pair mask = {tv_str_masks[length][0], tv_str_masks[length][1]};
    const pair size = {0, (uint64_t)length << 56};
    for (size_t i = 0; i < n; i++) {
        pair value;
        memcpy(&value, text + i * length, sizeof value);
        value = (value & mask) | size;
        memcpy(&values[i], &value, sizeof value);
    }
    return text;
}

TV_INLINE const char *read_uneven_text(struct unpacker *from, tv_str *restrict values, size_t n,
                                       size_t *n_bytes, size_t width)
{
    const char *const lengths = take_section(from, n * width);
    if (!lengths) return NULL;
    size_t total = 0;
    uint32_t length_bits = 0;
    for (size_t i = 0; i < n; i++) {
        total += narrow_at(lengths, i, width);
        length_bits |= narrow_at(lengths, i, width);
    }
    const char *const text = length_bits <= TV_STR_MAX_BYTES ? take_section(from, total) : NULL;
    for (size_t i = 0, at = 0; text && i < n; at += narrow_at(lengths, i++, width))
        values[i] = tv_str_view_padded(text + at, narrow_at(lengths, i, width));
    *n_bytes = total;
    return text;
}

TV_WIDE_LOOPS static enum outcome read_text(struct unpacker *from, size_t n, struct tv_vector **out)
{
    *out = tv_vector_new(TV_STORE_STR, n);
    if (!*out || !tv_vector_keep(*out, from->memory)) return NO_MEMORY;
    tv_str *const values = (*out)->str;
    const size_t width = from->chunk->length_width;
    const char *text = NULL;
    size_t n_bytes = 0;
    if (width == 0) text = read_even_text(from, values, n, &n_bytes);
    if (width == 1) text = read_uneven_text(from, values, n, &n_bytes, 1);
    if (width == 2) text = read_uneven_text(from, values, n, &n_bytes, 2);
    if (width == 4) text = read_uneven_text(from, values, n, &n_bytes, 4);
    return text && (from->type->id == TV_BYTES || is_utf8(text, n_bytes, values, n)) ? UNPACKED : DAMAGED;
}

static bool repeats_last(const struct unpacker *from)
{
    const struct tv_last_dictionary *const last = from->last;
    return last->entries && last->chunk.n_distinct == from->chunk->n_distinct &&
           last->chunk.length == from->chunk->length &&
           last->chunk.length_width == from->chunk->length_width && last->n_bytes == from->n_left &&
           memcmp(last->bytes, from->next, from->n_left) == 0;
}

/* The entries are the rest of the chunk. */
static enum outcome read_entries(struct unpacker *from, struct tv_vector **out)
{
    struct tv_last_dictionary *const last = from->last;
    if (!last) return read_text(from, from->chunk->n_distinct, out);
    pthread_mutex_lock(&last->lock);
    if (repeats_last(from)) *out = tv_vector_retain(last->entries);
    pthread_mutex_unlock(&last->lock);
    if (*out) return take_section(from, from->n_left) ? UNPACKED : DAMAGED;

    const char *const bytes = from->next;
    const enum outcome outcome = read_text(from, from->chunk->n_distinct, out);
    if (outcome != UNPACKED) return outcome;
    pthread_mutex_lock(&last->lock);
    tv_vector_release(last->entries);
    last->entries = tv_vector_retain(*out);
    last->chunk = *from->chunk;
    last->bytes = bytes;
    last->n_bytes = (size_t)(from->next - bytes);
    pthread_mutex_unlock(&last->lock);
    return UNPACKED;
}

TV_WIDE_LOOPS static enum outcome read_dictionary(struct unpacker *from, struct tv_vector **out)
{
    const size_t n_rows = from->n_rows;
    const uint32_t n_entries = from->chunk->n_distinct;
    const char *const narrow = take_narrow(from, n_rows, from->chunk->width);
    if (!narrow || n_entries > n_rows) return DAMAGED;
    TV_AUTO_VECTOR struct tv_vector *entries = NULL;
    const enum outcome outcome = read_entries(from, &entries);
    if (outcome != UNPACKED) return outcome;
    *out = tv_vector_coded(entries, n_rows);
    if (!*out) return NO_MEMORY;
    uint32_t *const codes = (*out)->codes;
    widen(codes, sizeof *codes, narrow, 0, n_rows, from->chunk->width);
    uint32_t beyond = 0;
    for (size_t i = 0; i < n_rows; i++)
        beyond |= codes[i] >= n_entries;
    return beyond ? DAMAGED : UNPACKED;
}

static enum outcome read_values(struct unpacker *from, struct tv_vector **out)
{
    const enum tv_storage storage = tv_type_storage(from->type);
    switch (from->chunk->encoding) {
    case TV_ENCODING_BITS:
        return storage == TV_STORE_U8 ? read_bits(from, out) : DAMAGED;
    case TV_ENCODING_PLAIN:
        return storage != TV_STORE_U8 && storage != TV_STORE_STR ? read_plain(from, storage, out) : DAMAGED;
    case TV_ENCODING_OFFSETS:
    case TV_ENCODING_SEQUENCE:
        return storage == TV_STORE_I64 ? read_integers(from, out) : DAMAGED;
    case TV_ENCODING_TEXT:
        return storage == TV_STORE_STR ? read_text(from, from->n_rows, out) : DAMAGED;
    case TV_ENCODING_DICTIONARY:
        return storage == TV_STORE_STR ? read_dictionary(from, out) : DAMAGED;
    default:
        return DAMAGED;
    }
}

/* Null rows hold 0 by now, which lies in every type that has any value. */
TV_WIDE_LOOPS static bool fit_type(const struct tv_vector *vector, const struct tv_type *type)
{
    for (size_t i = 0; vector->storage == TV_STORE_I128 && i < vector->n_rows; i++)
        if (!tv_dec_fits(vector->i128[i])) return false;
    int64_t lowest = 0;
    int64_t highest = 0;
    tv_type_range(type, &lowest, &highest);
    if (lowest == INT64_MIN && highest == INT64_MAX) return true;
    const int64_t *const values = vector->i64;
    uint64_t outside = 0;
    for (size_t i = 0; i < vector->n_rows; i++)
        outside |= (values[i] < lowest) | (values[i] > highest);
    return !outside;
}

static enum outcome read_vector(struct unpacker *from, struct tv_vector **out)
{
    const size_t n_rows = from->n_rows;
    if (from->chunk->encoding == TV_ENCODING_NONE) {
        *out = tv_vector_constant(tv_type_storage(from->type), NULL, n_rows);
        return *out ? UNPACKED : NO_MEMORY;
    }
    const char *const validity = take_section(from, from->chunk->n_nulls > 0 ? (n_rows + 7) / 8 : 0);
    const enum outcome outcome = validity ? read_values(from, out) : DAMAGED;
    if (outcome != UNPACKED) return outcome;
    if (from->chunk->n_nulls > 0) {
        (*out)->valid = (uint8_t *)tv_arena_bytes(&(*out)->heap, tv_aligned(n_rows));
        if (!(*out)->valid) return NO_MEMORY;
        tv_bits_to_bytes(validity, 0, n_rows, (*out)->valid);
        tv_vector_settle_nulls(*out);
    }
    return from->n_left == 0 && fit_type(*out, from->type) ? UNPACKED : DAMAGED;
}

tv_status tv_fail_chunk(const struct tv_packed_detail *detail, struct tv_error *err)
{
    const char *const name = detail->field->name;
    char part[sizeof "column " + sizeof(struct tv_quoted)];
    snprintf(part, sizeof part, "column %s", tv_quote_text(name).text);
    return tv_fail_damaged(detail->input_name, part, err);
}

tv_status tv_verify_chunk(const struct tv_packed *packed, struct tv_error *err)
{
    const struct tv_packed_detail *const detail = packed->detail;
    return tv_checksum(packed->bytes, packed->n_bytes) == detail->chunk.checksum ? TV_OK
                                                                                 : tv_fail_chunk(detail, err);
}

tv_status tv_read_chunk(const struct tv_packed_detail *detail, const char *bytes, struct tv_vector **out,
                        struct tv_error *err)
{
    struct unpacker from = {&detail->chunk, &detail->field->type,  detail->n_rows,         detail->memory,
                            bytes,          detail->chunk.n_bytes, detail->last_dictionary};
    TV_AUTO_VECTOR struct tv_vector *vector = NULL;
    const enum outcome outcome = read_vector(&from, &vector);
    if (outcome == DAMAGED) return tv_fail_chunk(detail, err);
    TV_NEED(outcome == UNPACKED, err);
    *out = tv_vector_move(&vector);
    return TV_OK;
}

tv_status tv_unpack_chunk(const struct tv_packed *packed, struct tv_vector **out, struct tv_error *err)
{
    const struct tv_packed_detail *const detail = packed->detail;
    if (detail->chunk.encoding == TV_ENCODING_ARRAYS) return tv_unpack_arrays(packed, out, err);
    TV_TRY(tv_verify_chunk(packed, err));
    return tv_read_chunk(detail, packed->bytes, out, err);
}
