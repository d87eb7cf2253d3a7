#include "keys/hash.h"

#include "keys/mix.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tv_hash_long_text(const tv_str *text)
{
    return XXH3_64bits(text->pointer, tv_str_size(text));
}

TV_INLINE bool copy_words(const struct tv_vector *key, enum tv_storage storage, enum tv_form form,
                          size_t first, size_t n_rows, uint64_t *words, size_t stride)
{
    const void *const values = form == TV_DICTIONARY ? key->dictionary->values : key->values;
    const uint32_t *const codes = key->codes;
    uint64_t flags = 0;
    for (size_t i = first; i < first + n_rows; i++, words += stride) {
        const size_t at = form == TV_FLAT ? i : form == TV_DICTIONARY ? codes[i] : 0;
        if (storage == TV_STORE_U8)
            words[0] = ((const uint8_t *)values)[at];
        else if (storage == TV_STORE_F64)
            words[0] = tv_float_key_bits(((const double *)values)[at]);
        else if (storage == TV_STORE_I64)
            words[0] = ((const uint64_t *)values)[at];
        else
            memcpy(words, (const tv_str *)values + at, sizeof(tv_str));
        if (storage == TV_STORE_STR) flags |= ((const tv_str *)values)[at].words[1];
    }
    return flags & TV_STR_LONG_FLAG;
}

TV_INLINE bool copy_any_form(const struct tv_vector *key, enum tv_storage storage, size_t first,
                             size_t n_rows, uint64_t *words, size_t stride)
{
    if (key->form == TV_FLAT) return copy_words(key, storage, TV_FLAT, first, n_rows, words, stride);
    if (key->form == TV_CONSTANT) return copy_words(key, storage, TV_CONSTANT, first, n_rows, words, stride);
    return copy_words(key, storage, TV_DICTIONARY, first, n_rows, words, stride);
}

bool tv_key_words(const struct tv_vector *key, enum tv_storage storage, size_t first, size_t n_rows,
                  uint64_t *words, size_t stride)
{
    bool has_long = false;
    switch (key->storage) {
    case TV_STORE_NONE:
        break;
    case TV_STORE_U8:
        copy_any_form(key, TV_STORE_U8, first, n_rows, words, stride);
        break;
    case TV_STORE_I64:
        copy_any_form(key, TV_STORE_I64, first, n_rows, words, stride);
        break;
    case TV_STORE_F64:
        copy_any_form(key, TV_STORE_F64, first, n_rows, words, stride);
        break;
    case TV_STORE_I128:
        copy_any_form(key, TV_STORE_I128, first, n_rows, words, stride);
        break;
    case TV_STORE_STR:
        has_long = copy_any_form(key, TV_STORE_STR, first, n_rows, words, stride);
        break;
    }
    /* A null's code is that of some entry, where a flat null is zero already. */
    for (size_t i = 0; key->valid && key->form != TV_FLAT && i < n_rows; i++)
        if (tv_key_is_null(key, first + i))
            memset(words + i * stride, 0, tv_storage_words(storage) * sizeof *words);
    return has_long;
}

#define CHUNK_ROWS 256

static void mix_key(const struct tv_vector *key, size_t first, size_t n_rows, uint64_t *hashes)
{
    tv_str words[CHUNK_ROWS];
    if (tv_storage_words(key->storage) < 2) memset(words, 0, n_rows * sizeof *words);
    const bool has_long = tv_key_words(key, key->storage, first, n_rows, (uint64_t *)words, 2);
    for (size_t i = 0; has_long && i < n_rows; i++)
        if (tv_str_is_long(&words[i])) words[i].words[0] = tv_hash_long_text(&words[i]);
    for (size_t i = 0; i < n_rows; i++)
        hashes[i] = tv_mix(hashes[i], words[i].words[0], words[i].words[1]);
}

void tv_hash_buckets(const struct tv_batch *batch, struct tv_columns keys, unsigned round, uint32_t n_buckets,
                     uint32_t *buckets)
{
    for (size_t first = 0; first < batch->n_rows; first += CHUNK_ROWS) {
        const size_t n = TV_MIN(CHUNK_ROWS, batch->n_rows - first);
        uint64_t hashes[CHUNK_ROWS];
        for (size_t i = 0; i < n; i++)
            hashes[i] = TV_MIX_SPREAD * (2 * (uint64_t)round + 1);
        for (size_t k = 0; k < keys.count; k++)
            mix_key(batch->columns[keys.at[k]], first, n, hashes);
        for (size_t i = 0; i < n; i++)
            buckets[first + i] = (uint32_t)((hashes[i] * TV_MIX_SEED >> 32) * n_buckets >> 32);
    }
}

void tv_rows_by_bucket(const uint32_t *buckets, size_t n_rows, size_t n_buckets, uint32_t *starts,
                       uint32_t *rows)
{
    /* Each bucket's cursor runs in the next one's place, and so ends as that one's start. */
    memset(starts, 0, (n_buckets + 1) * sizeof *starts);
    uint32_t *const cursors = starts + 1;
    for (size_t i = 0; i < n_rows; i++)
        cursors[buckets[i]]++;
    uint32_t total = 0;
    for (size_t b = 0; b < n_buckets; b++) {
        const uint32_t count = cursors[b];
        cursors[b] = total;
        total += count;
    }
    for (size_t i = 0; i < n_rows; i++)
        rows[cursors[buckets[i]]++] = (uint32_t)i;
}
