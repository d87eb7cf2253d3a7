#include "keys/partition.h"

#include "keys/mix.h"

#define CHUNK_ROWS 256

static void mix_key(const struct tv_vector *key, size_t first, size_t n_rows, uint64_t *hashes)
{
    tv_str words[CHUNK_ROWS];
    memset(words, 0, n_rows * sizeof *words);
    const struct tv_slot slot = {
        .storage = key->storage, .width = (uint8_t)tv_storage_width(key->storage), .as_key = true};
    const bool has_long =
        tv_slot_store(&slot, (struct tv_vector_range){key, first, n_rows}, words->bytes, sizeof *words);
    for (size_t i = 0; has_long && i < n_rows; i++)
        if (tv_str_is_long(&words[i])) words[i].words[0] = tv_hash_long_text(&words[i]);
    for (size_t i = 0; i < n_rows; i++)
        hashes[i] = tv_mix(hashes[i], words[i].words[0], words[i].words[1]);
}

bool tv_partition_by_hash(const struct tv_batch *batch, struct tv_columns keys, unsigned depth,
                          uint32_t n_partitions, struct tv_partitioning *out)
{
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_rows, sizeof *ids);
    if (!ids) return false;
    for (size_t first = 0; first < batch->n_rows; first += CHUNK_ROWS) {
        const size_t n = TV_MIN(CHUNK_ROWS, batch->n_rows - first);
        uint64_t hashes[CHUNK_ROWS];
        for (size_t i = 0; i < n; i++)
            hashes[i] = TV_MIX_SPREAD * (2 * (uint64_t)depth + 1);
        for (size_t k = 0; k < keys.count; k++)
            mix_key(batch->columns[keys.at[k]], first, n, hashes);
        for (size_t i = 0; i < n; i++)
            ids[first + i] = (uint32_t)((hashes[i] * TV_MIX_SEED >> 32) * n_partitions >> 32);
    }
    return tv_partition_by_id(ids, batch->n_rows, n_partitions, out);
}

bool tv_partition_by_id(const uint32_t *ids, size_t n_rows, size_t n_partitions, struct tv_partitioning *out)
{
    uint32_t *const starts = out->starts = tv_alloc_zeroed(n_partitions + 1, sizeof *starts);
    uint32_t *const rows = out->rows = tv_alloc(n_rows, sizeof *rows);
    if (!starts || !rows) return false;
    /* Each partition's cursor runs in the next one's place, and so ends as that one's start. */
    uint32_t *const cursors = starts + 1;
    for (size_t i = 0; i < n_rows; i++)
        cursors[ids[i]]++;
    uint32_t total = 0;
    for (size_t p = 0; p < n_partitions; p++) {
        const uint32_t count = cursors[p];
        cursors[p] = total;
        total += count;
    }
    for (size_t i = 0; i < n_rows; i++)
        rows[cursors[ids[i]]++] = (uint32_t)i;
    return true;
}

void tv_partitioning_release(struct tv_partitioning *partitioning)
{
    tv_free(partitioning->starts);
    tv_free(partitioning->rows);
}
