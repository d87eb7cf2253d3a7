#include "column/slot.h"

#define LENGTH_BYTE ((uint64_t)0xff << 56)

/* How a value becomes the bytes of its slot. */
enum packing { AS_IT_IS, SHORT_TEXT, KEY_FLOAT };

TV_INLINE uint64_t high_bits(const void *values, enum tv_storage storage, const uint32_t *codes,
                             size_t n_rows)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const size_t at = codes ? codes[i] : i;
        const uint64_t word = ((const uint64_t *)values)[storage == TV_STORE_STR ? 2 * at + 1 : at];
        bits |= storage == TV_STORE_STR ? word : word ^ word << 1;
    }
    return bits;
}

TV_WIDE_LOOPS static uint8_t measure(const struct tv_slot *slot, struct tv_vector_range range)
{
    const struct tv_vector *const vector = range.vector;
    const enum tv_storage storage = vector->storage;
    const uint8_t full = (uint8_t)tv_storage_width(storage);
    if (slot->width >= full) return slot->width;
    if (storage != TV_STORE_I64 && storage != TV_STORE_STR) return full;

    const struct tv_vector *const dictionary = vector->form == TV_DICTIONARY ? vector->dictionary : NULL;
    const char *const values =
        dictionary ? dictionary->values
                   : (const char *)vector->values + (vector->form == TV_FLAT ? range.first * full : 0);
    const uint32_t *const codes =
        dictionary && dictionary->n_rows > range.n_rows ? vector->codes + range.first : NULL;
    const size_t n_rows = vector->form == TV_CONSTANT ? 1
                          : dictionary && !codes      ? dictionary->n_rows
                                                      : range.n_rows;
    if (storage == TV_STORE_STR) {
        const uint64_t bits = codes ? high_bits(values, TV_STORE_STR, codes, n_rows)
                                    : high_bits(values, TV_STORE_STR, NULL, n_rows);
        return bits >> 56 < 8 ? 8 : 16;
    }
    const uint64_t bits = codes ? high_bits(values, TV_STORE_I64, codes, n_rows)
                                : high_bits(values, TV_STORE_I64, NULL, n_rows);
    const uint8_t width = bits >> 32 ? 8 : bits >> 16 ? 4 : bits >> 8 ? 2 : bits != 0;
    return TV_MAX(width, slot->width);
}

uint8_t tv_slot_width_for(const struct tv_slot *slot, struct tv_vector_range range)
{
    return measure(slot, range);
}

TV_INLINE bool store_loop(const char *from, const uint32_t *codes, size_t step, size_t n_rows, char *to,
                          size_t stride, size_t size, size_t width, enum packing packing)
{
    uint64_t flags = 0;
    for (size_t i = 0; i < n_rows; i++, to += stride) {
        const char *const value = from + (codes ? codes[i] * size : i * step);
        if (width == sizeof(tv_str)) flags |= tv_load_u64(value + 8);
        if (packing == AS_IT_IS) {
            memcpy(to, value, width);
            continue;
        }
        const uint64_t word = packing == SHORT_TEXT ? tv_load_u64(value) | tv_load_u64(value + 8)
                                                    : tv_float_key_bits(*(const double *)value);
        memcpy(to, &word, sizeof word);
    }
    return flags & TV_STR_LONG_FLAG;
}

TV_INLINE bool store_any_form(struct tv_vector_range range, char *to, size_t stride, size_t size,
                              size_t width, enum packing packing)
{
    const struct tv_vector *const vector = range.vector;
    if (vector->form == TV_DICTIONARY)
        return store_loop(vector->dictionary->values, vector->codes + range.first, 0, range.n_rows, to,
                          stride, size, width, packing);
    const size_t step = vector->form == TV_FLAT ? size : 0;
    return store_loop((const char *)vector->values + range.first * step, NULL, step, range.n_rows, to, stride,
                      size, width, packing);
}

static bool store_values(const struct tv_slot *slot, struct tv_vector_range range, char *to, size_t stride)
{
    const enum tv_storage storage = range.vector->storage;
    if (storage == TV_STORE_NONE || slot->width == 0) return false;
    if (storage == TV_STORE_U8) return store_any_form(range, to, stride, 1, 1, AS_IT_IS);
    if (slot->width == 1) return store_any_form(range, to, stride, 8, 1, AS_IT_IS);
    if (slot->width == 2) return store_any_form(range, to, stride, 8, 2, AS_IT_IS);
    if (slot->width == 4) return store_any_form(range, to, stride, 8, 4, AS_IT_IS);
    if (slot->width == 16)
        return store_any_form(range, to, stride, 16, 16, AS_IT_IS) && storage == TV_STORE_STR;
    if (storage == TV_STORE_STR) return store_any_form(range, to, stride, 16, 8, SHORT_TEXT);
    if (storage == TV_STORE_F64 && slot->as_key) return store_any_form(range, to, stride, 8, 8, KEY_FLOAT);
    return store_any_form(range, to, stride, 8, 8, AS_IT_IS);
}

bool tv_slot_store(const struct tv_slot *slot, struct tv_vector_range range, char *rows, size_t stride)
{
    const bool has_long = store_values(slot, range, rows + slot->offset, stride);
    const struct tv_vector *const vector = range.vector;
    if (!vector->valid) return has_long;
    const size_t step = vector->form != TV_CONSTANT;
    const uint8_t *const valid = vector->valid + range.first * step;
    for (size_t i = 0; slot->nullable && i < range.n_rows; i++)
        rows[i * stride + slot->null_offset] = (char)!valid[i * step];
    /* A null's code is that of some entry, where a flat null is zero already. */
    for (size_t i = 0; vector->form == TV_DICTIONARY && i < range.n_rows; i++)
        if (!valid[i]) memset(rows + i * stride + slot->offset, 0, slot->width);
    return has_long;
}

TV_INLINE void load_integers(const char *from, size_t stride, size_t n_rows, int64_t *to, size_t width)
{
    for (size_t i = 0; i < n_rows; i++, from += stride)
        to[i] = width == 1   ? *(const int8_t *)from
                : width == 2 ? *(const int16_t *)from
                : width == 4 ? *(const int32_t *)from
                             : *(const int64_t *)from;
}

void tv_slot_load(const struct tv_slot *slot, const char *rows, size_t stride, size_t n_rows, void *values,
                  uint8_t *valid)
{
    for (size_t i = 0; slot->nullable && i < n_rows; i++)
        valid[i] = !rows[i * stride + slot->null_offset];
    const char *const from = rows + slot->offset;
    tv_str *const texts = values;
    if (slot->width == 0) {
        memset(values, 0, n_rows * tv_storage_width(slot->storage));
    } else if (slot->storage == TV_STORE_U8) {
        for (size_t i = 0; i < n_rows; i++)
            ((char *)values)[i] = from[i * stride];
    } else if (slot->width == 16) {
        for (size_t i = 0; i < n_rows; i++)
            memcpy(texts + i, from + i * stride, sizeof *texts);
    } else if (slot->storage == TV_STORE_STR) {
        for (size_t i = 0; i < n_rows; i++) {
            const uint64_t word = tv_load_u64(from + i * stride);
            texts[i] = (tv_str){{word & ~LENGTH_BYTE, word & LENGTH_BYTE}};
        }
    } else if (slot->width == 1)
        load_integers(from, stride, n_rows, values, 1);
    else if (slot->width == 2)
        load_integers(from, stride, n_rows, values, 2);
    else if (slot->width == 4)
        load_integers(from, stride, n_rows, values, 4);
    else
        load_integers(from, stride, n_rows, values, 8);
}
