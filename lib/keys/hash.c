#include "keys/hash.h"

#include "keys/mix.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tv_hash_long_text(const tv_str *text)
{
    return XXH3_64bits(text->pointer, tv_str_size(text));
}

#define CHUNK_ROWS 256

static void mix_key(const struct tv_vector *key, size_t first, size_t n_rows, uint64_t *hashes)
{
    tv_str words[CHUNK_ROWS];
    memset(words, 0, n_rows * sizeof *words);
    const struct tv_slot slot = {
        .storage = key->storage, .width = (uint8_t)tv_storage_width(key->storage), .as_key = true};
    const bool has_long =
        tv_slot_store(&slot, (struct tv_stretch){key, first, n_rows}, words->bytes, sizeof *words);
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
