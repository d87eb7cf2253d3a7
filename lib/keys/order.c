#include "keys/order.h"

#include "keys/mix.h"

#define SIGN ((uint64_t)1 << 63)
/* A chunk of text is seven bytes, and then how many were left, up to eight. */
#define TEXT_CHUNK_BYTES 7

static uint64_t text_word(const tv_str *text, size_t chunk)
{
    const size_t start = chunk * TEXT_CHUNK_BYTES;
    const size_t n_left = tv_str_size(text) - start;
    const uint64_t bytes = __builtin_bswap64(tv_load_u64(tv_str_data(text) + start));
    return (bytes & ~(UINT64_MAX >> 8 * TV_MIN(n_left, TEXT_CHUNK_BYTES))) |
           TV_MIN(n_left, TEXT_CHUNK_BYTES + 1);
}

TV_INLINE uint64_t word_of(const void *values, enum tv_storage storage, size_t chunk, size_t row)
{
    if (storage == TV_STORE_U8) return ((const uint8_t *)values)[row];
    if (storage == TV_STORE_I64) return ((const uint64_t *)values)[row] ^ SIGN;
    if (storage == TV_STORE_STR) return text_word((const tv_str *)values + row, chunk);
    if (storage == TV_STORE_F64) {
        const uint64_t bits = tv_float_key_bits(((const double *)values)[row]);
        return bits & SIGN ? ~bits : bits | SIGN;
    }
    /* Most wide values fit 64 bits, so the first chunk is the value held to that range. */
    const tv_i128 value = ((const tv_i128 *)values)[row];
    if (chunk == 0) return (uint64_t)(int64_t)TV_MAX(INT64_MIN, TV_MIN(value, INT64_MAX)) ^ SIGN;
    return chunk == 1 ? (uint64_t)(value >> 64) ^ SIGN : (uint64_t)value;
}

TV_INLINE void fill(const struct tv_sort_key *key, enum tv_storage storage, size_t chunk,
                    const uint64_t *items, size_t n_rows, uint64_t *words)
{
    const void *const values = key->vector->values;
    const uint64_t flip = key->descending ? UINT64_MAX : 0;
    for (size_t i = 0; i < n_rows; i++)
        words[i] = word_of(values, storage, chunk, items ? (uint32_t)items[i] : i) ^ flip;
}

TV_WIDE_LOOPS void tv_order_words(const struct tv_sort_key *key, size_t chunk, const uint64_t *items,
                                  size_t n_rows, uint64_t *words)
{
    switch (key->vector->storage) {
    case TV_STORE_NONE:
        memset(words, 0, n_rows * sizeof *words);
        break;
    case TV_STORE_U8:
        fill(key, TV_STORE_U8, chunk, items, n_rows, words);
        break;
    case TV_STORE_I64:
        fill(key, TV_STORE_I64, chunk, items, n_rows, words);
        break;
    case TV_STORE_I128:
        fill(key, TV_STORE_I128, chunk, items, n_rows, words);
        break;
    case TV_STORE_F64:
        fill(key, TV_STORE_F64, chunk, items, n_rows, words);
        break;
    case TV_STORE_STR:
        fill(key, TV_STORE_STR, chunk, items, n_rows, words);
        break;
    }
}

bool tv_order_has_more(const struct tv_sort_key *key, size_t chunk, size_t row)
{
    const struct tv_vector *const vector = key->vector;
    if (vector->storage == TV_STORE_STR)
        return tv_str_size(&vector->str[row]) > (chunk + 1) * TEXT_CHUNK_BYTES;
    return vector->storage == TV_STORE_I128 && chunk < 2 &&
           (vector->i128[row] <= INT64_MIN || vector->i128[row] >= INT64_MAX);
}

void tv_sort_prefixes(const struct tv_sort_key *key, size_t n_rows, uint64_t *prefixes)
{
    tv_order_words(key, 0, NULL, n_rows, prefixes);
    const struct tv_vector *const vector = key->vector;
    for (size_t i = 0; vector->valid && i < n_rows; i++)
        prefixes[i] |= tv_key_is_null(vector, i) ? UINT64_MAX : 0;
}

static int compare_values(const struct tv_vector *a_vector, size_t a, const struct tv_vector *b_vector,
                          size_t b)
{
    if (a_vector->storage == TV_STORE_STR) return tv_str_compare(&a_vector->str[a], &b_vector->str[b]);
    if (a_vector->storage == TV_STORE_I128)
        return (a_vector->i128[a] > b_vector->i128[b]) - (a_vector->i128[a] < b_vector->i128[b]);
    const uint64_t a_word = word_of(a_vector->values, a_vector->storage, 0, a);
    const uint64_t b_word = word_of(b_vector->values, a_vector->storage, 0, b);
    return (a_word > b_word) - (a_word < b_word);
}

int tv_sort_compare(const struct tv_sort_key *a_keys, size_t a, const struct tv_sort_key *b_keys, size_t b,
                    size_t n_keys)
{
    for (size_t k = 0; k < n_keys; k++) {
        const bool a_null = tv_key_is_null(a_keys[k].vector, a);
        const bool b_null = tv_key_is_null(b_keys[k].vector, b);
        if (a_null != b_null) return a_null - b_null;
        const int order = a_null ? 0 : compare_values(a_keys[k].vector, a, b_keys[k].vector, b);
        if (order != 0) return (order > 0) != a_keys[k].descending ? 1 : -1;
    }
    return 0;
}
