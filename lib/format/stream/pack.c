/* Choosing a column's encoding, and writing it. */
#include "column/bits.h"
#include "format/stream/chunk.h"

/* On its way down a pipe, more text than this is not searched for its bounds. */
#define CHEAP_BOUNDS_VALUES 2048

bool tv_pack_bits(const uint8_t *bytes, size_t n_rows, struct tv_bytes *out)
{
    char *const bits = tv_section_add(out, (n_rows + 7) / 8);
    if (bits) tv_bytes_to_bits(bytes, n_rows, bits);
    return bits != NULL;
}

static uint8_t width_for(uint64_t largest)
{
    if (largest <= UINT8_MAX) return largest > 0;
    if (largest <= UINT16_MAX) return 2;
    return largest <= UINT32_MAX ? 4 : 8;
}

TV_INLINE void narrow_loop(char *restrict to, const void *restrict from, size_t from_width, uint64_t base,
                           size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++) {
        const uint64_t offset =
            (from_width == 4 ? ((const uint32_t *)from)[i] : ((const uint64_t *)from)[i]) - base;
        if (width == 1)
            to[i] = (char)offset;
        else if (width == 2)
            ((uint16_t *)to)[i] = (uint16_t)offset;
        else
            ((uint32_t *)to)[i] = (uint32_t)offset;
    }
}

/* Appends values of 4 or 8 bytes, less the base, in 0, 1, 2 or 4. */
TV_INLINE bool add_narrow(const void *from, size_t from_width, uint64_t base, size_t n, size_t width,
                          struct tv_bytes *out)
{
    char *const to = tv_section_add(out, n * width);
    if (!to) return false;
    if (width == 1) narrow_loop(to, from, from_width, base, n, 1);
    if (width == 2) narrow_loop(to, from, from_width, base, n, 2);
    if (width == 4) narrow_loop(to, from, from_width, base, n, 4);
    return true;
}

static bool add_plain(const struct tv_vector *flat, size_t n_rows, struct tv_chunk *chunk,
                      struct tv_bytes *out)
{
    const size_t n_bytes = n_rows * tv_storage_width(flat->storage);
    char *const to = tv_section_add(out, n_bytes);
    if (to) memcpy(to, flat->values, n_bytes);
    chunk->encoding = TV_ENCODING_PLAIN;
    return to != NULL;
}

TV_WIDE_LOOPS static bool counts_up(const int64_t *values, size_t n_rows)
{
    if ((uint64_t)values[n_rows - 1] - (uint64_t)values[0] != n_rows - 1 || values[n_rows - 1] <= values[0])
        return false;
    uint64_t differences = 0;
    for (size_t i = 0; i < n_rows; i++)
        differences |= (uint64_t)values[i] - (uint64_t)values[0] - i;
    return differences == 0;
}

static void set_zone(struct tv_chunk *chunk, const struct tv_zone *zone, enum tv_storage storage)
{
    chunk->n_distinct = (uint32_t)zone->n_distinct;
    chunk->flags = (zone->has_bounds ? TV_CHUNK_BOUNDS : 0) | (zone->may_hold_nan ? TV_CHUNK_NAN : 0) |
                   (zone->sorted ? TV_CHUNK_SORTED : 0);
    if (!zone->has_bounds) return;
    memcpy(&chunk->min, &zone->min, tv_storage_width(storage));
    memcpy(&chunk->max, &zone->max, tv_storage_width(storage));
    if (storage != TV_STORE_STR) return;
    if (tv_str_is_long(&zone->min.str))
        chunk->min.str = tv_str_view(zone->min.str.pointer, TV_STR_INLINE_BYTES);
    if (tv_str_is_long(&zone->max.str)) {
        /* UTF-8 never holds this byte, so the cut text stays an upper bound. */
        chunk->max.str = tv_str_view(zone->max.str.pointer, TV_STR_INLINE_BYTES);
        chunk->max.str.bytes[TV_STR_INLINE_BYTES - 1] = (char)0xFF;
    }
}

static void measure(const struct tv_vector *vector, size_t n_rows, struct tv_chunk *chunk)
{
    struct tv_zone zone;
    tv_zone_measure(vector, n_rows, &zone);
    set_zone(chunk, &zone, vector->storage);
}

TV_WIDE_LOOPS static bool add_integers(const struct tv_vector *flat, size_t n_rows, struct tv_chunk *chunk,
                                       struct tv_bytes *out)
{
    measure(flat, n_rows, chunk);
    const uint64_t base = (uint64_t)chunk->min.i64;
    const uint8_t width = width_for((uint64_t)chunk->max.i64 - base);
    if (width == sizeof base) return add_plain(flat, n_rows, chunk, out);
    chunk->encoding = TV_ENCODING_OFFSETS;
    chunk->width = width;
    return add_narrow(flat->values, sizeof base, base, n_rows, width, out);
}

static bool add_even_text(const tv_str *values, size_t n, size_t length, struct tv_bytes *out)
{
    char *const to = tv_section_add(out, n * length);
    if (!to) return false;
    for (size_t i = 0; i < n; i++)
        memcpy(to + i * length, &values[i], sizeof *values);
    tv_section_end(to, n * length);
    return true;
}

static bool add_uneven_text(const tv_str *values, size_t n, struct tv_chunk *chunk, struct tv_bytes *out)
{
    TV_AUTO_FREE uint32_t *lengths = tv_alloc(n, sizeof *lengths);
    if (!lengths) return false;
    size_t n_bytes = 0;
    uint32_t length_bits = 1;
    for (size_t i = 0; i < n; i++) {
        lengths[i] = (uint32_t)tv_str_size(&values[i]);
        n_bytes += lengths[i];
        length_bits |= lengths[i];
    }
    chunk->length_width = width_for(length_bits);
    if (!add_narrow(lengths, sizeof *lengths, 0, n, chunk->length_width, out)) return false;
    char *const text = tv_section_add(out, n_bytes);
    if (!text) return false;
    char *to = text;
    for (size_t i = 0; i < n; i++) {
        if (lengths[i] <= TV_STR_INLINE_BYTES)
            memcpy(to, &values[i], sizeof *values);
        else
            memcpy(to, values[i].pointer, lengths[i]);
        to += lengths[i];
    }
    tv_section_end(text, n_bytes);
    return true;
}

TV_WIDE_LOOPS static bool add_text(const tv_str *values, size_t n, struct tv_chunk *chunk,
                                   struct tv_bytes *out)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < n; i++)
        differences |= values[i].words[1] ^ values[0].words[1];
    if (differences >> 56 != 0 || tv_str_is_long(&values[0])) return add_uneven_text(values, n, chunk, out);
    chunk->length = (uint32_t)tv_str_size(&values[0]);
    return add_even_text(values, n, chunk->length, out);
}

TV_WIDE_LOOPS static bool add_dictionary(const struct tv_vector *coded, size_t n_rows, bool thorough,
                                         struct tv_chunk *chunk, struct tv_bytes *out)
{
    const struct tv_vector *const entries = coded->dictionary;
    if (thorough || n_rows <= CHEAP_BOUNDS_VALUES) {
        measure(coded, n_rows, chunk);
    } else if (entries->n_rows <= CHEAP_BOUNDS_VALUES) {
        measure(entries, entries->n_rows, chunk);
        chunk->flags &= TV_CHUNK_BOUNDS;
    }
    chunk->encoding = TV_ENCODING_DICTIONARY;
    chunk->n_distinct = (uint32_t)entries->n_rows;
    chunk->width = width_for(entries->n_rows - 1);
    return add_narrow(coded->codes, sizeof *coded->codes, 0, n_rows, chunk->width, out) &&
           add_text(entries->str, entries->n_rows, chunk, out);
}

static bool add_flat_text(const struct tv_vector *flat, size_t n_rows, bool thorough, struct tv_chunk *chunk,
                          struct tv_bytes *out)
{
    TV_AUTO_VECTOR struct tv_vector *coded = NULL;
    if (!tv_find_dictionary(flat, n_rows, thorough, &coded)) return false;
    if (coded) return add_dictionary(coded, n_rows, thorough, chunk, out);
    if (thorough || n_rows <= CHEAP_BOUNDS_VALUES) measure(flat, n_rows, chunk);
    chunk->encoding = TV_ENCODING_TEXT;
    return add_text(flat->str, n_rows, chunk, out);
}

bool tv_pack_vector(struct tv_vector *vector, size_t n_rows, bool thorough, struct tv_chunk *chunk,
                    struct tv_bytes *out)
{
    *chunk = (struct tv_chunk){
        .n_nulls = (uint32_t)tv_vector_count_nulls(vector, n_rows), .min.i128 = 0, .max.i128 = 0};
    if (chunk->n_nulls == n_rows) return true;
    if (chunk->n_nulls > 0 && !tv_pack_bits(vector->valid, n_rows, out)) return false;
    if (vector->form == TV_DICTIONARY && vector->storage == TV_STORE_STR && !thorough &&
        vector->dictionary->n_rows <= n_rows / 2)
        return add_dictionary(vector, n_rows, thorough, chunk, out);

    TV_AUTO_VECTOR struct tv_vector *sized = tv_vector_slice(vector, 0, n_rows);
    TV_AUTO_VECTOR struct tv_vector *flat = sized ? tv_vector_flatten(sized) : NULL;
    if (!flat) return false;
    if (flat->storage == TV_STORE_I64) return add_integers(flat, n_rows, chunk, out);
    if (flat->storage == TV_STORE_STR) return add_flat_text(flat, n_rows, thorough, chunk, out);
    measure(flat, n_rows, chunk);
    if (flat->storage != TV_STORE_U8) return add_plain(flat, n_rows, chunk, out);
    chunk->encoding = TV_ENCODING_BITS;
    return tv_pack_bits(flat->u8, n_rows, out);
}

bool tv_pack_sequence(const struct tv_vector *vector, size_t n_rows, struct tv_chunk *chunk)
{
    if (vector->form != TV_FLAT || vector->valid || !counts_up(vector->i64, n_rows)) return false;
    const struct tv_zone zone = {.n_distinct = n_rows,
                                 .has_bounds = true,
                                 .sorted = true,
                                 .min.i64 = vector->i64[0],
                                 .max.i64 = vector->i64[n_rows - 1]};
    *chunk = (struct tv_chunk){.encoding = TV_ENCODING_SEQUENCE, .min.i128 = 0, .max.i128 = 0};
    set_zone(chunk, &zone, TV_STORE_I64);
    return true;
}
