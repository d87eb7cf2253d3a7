/* The index for any keys: linear probing, a chunk of rows at a time so that cache misses overlap. */
#include "keys/table/table.h"

#define MAX_PROBES 48
#define LEAST_KEYS_FOR_RUNS 4096
#define RUN_SAMPLE_ROWS 16
#define CHUNK_ROWS 256
#define CHUNK_WORDS 4096
#define FEWEST_BITS 10
/* An index of up to so many bits stays in the cache, where an empty slot costs less than a second probe. */
#define CACHED_BITS 15
/* From so many on, fresh memory costs more than longer probes. */
#define LARGE_BITS 19

TV_INLINE uint32_t tag_of(const uint64_t *row, size_t n_words)
{
    uint64_t hash = TV_MIX_SEED;
    for (size_t w = 0; w < n_words; w += 2)
        hash = tv_mix(hash, row[w], w + 1 < n_words ? row[w + 1] : 0);
    return (uint32_t)(hash * TV_MIX_SPREAD >> 32) | 1;
}

/* The long text in one slot of an entry, or NULL. */
static tv_str *long_text_in(const struct tv_slot *slot, uint64_t *entry)
{
    tv_str *const text = (tv_str *)((char *)entry + slot->offset);
    return slot->storage == TV_STORE_STR && slot->width == sizeof *text && tv_str_is_long(text) ? text : NULL;
}

static bool own_text(struct tv_records *entries, uint64_t *entry)
{
    for (size_t k = 0; k < entries->n_slots; k++) {
        tv_str *const text = long_text_in(&entries->slots[k], entry);
        if (text && !tv_str_own(text, &entries->text->heap)) return false;
    }
    return true;
}

/* Long text counts by its content, where short text counts by its words. */
static uint32_t tag_with_long_text(const struct tv_key_table *table, const uint64_t *row, uint64_t *scratch)
{
    memcpy(scratch, row, table->entries.stride);
    for (size_t k = 0; k < table->entries.n_slots; k++) {
        tv_str *const text = long_text_in(&table->entries.slots[k], scratch);
        if (text) text->words[0] = tv_hash_long_text(text);
    }
    return tag_of(scratch, table->entries.stride / sizeof *row);
}

TV_INLINE bool same_words(const uint64_t *a, const uint64_t *b, size_t n_words)
{
    uint64_t difference = 0;
    for (size_t w = 0; w < n_words; w++)
        difference |= a[w] ^ b[w];
    return difference == 0;
}

static uint64_t *home_of(const struct tv_hashed_index *index, uint32_t tag)
{
    return index->slots + (tag >> (32 - index->n_bits));
}

static bool place(struct tv_key_table *table, uint32_t tag, uint32_t id)
{
    uint64_t *const home = home_of(&table->hashed, tag);
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        if (home[probe] != 0) continue;
        home[probe] = (uint64_t)tag << 32 | id;
        return true;
    }
    return tv_overflow_insert(table, id);
}

void tv_hashed_release(struct tv_hashed_index *index)
{
    tv_free(index->slots);
    tv_free(index->overflow.nodes);
    *index = (struct tv_hashed_index){.n_collisions = index->n_collisions};
}

static size_t capacity_of(unsigned n_bits)
{
    const size_t n_slots = (size_t)1 << n_bits;
    return n_bits < CACHED_BITS ? n_slots / 8 : n_bits < LARGE_BITS ? n_slots / 2 : n_slots / 3 * 2;
}

static bool grow_index(struct tv_key_table *table, size_t n_entries, uint64_t *scratch)
{
    unsigned n_bits = TV_MAX(table->hashed.n_bits, FEWEST_BITS);
    while (n_bits < 32 && n_entries > capacity_of(n_bits))
        n_bits++;
    if (n_bits == table->hashed.n_bits) return true;

    struct tv_hashed_index old = table->hashed;
    table->hashed = (struct tv_hashed_index){
        .slots = tv_alloc_zeroed(((size_t)1 << n_bits) + MAX_PROBES, sizeof(uint64_t)),
        .n_bits = n_bits,
        .n_collisions = old.n_collisions};
    bool placed = table->hashed.slots != NULL;
    /* Slots lie in the order of their tags, so this writes the new ones nearly in sequence. */
    for (size_t i = 0; placed && old.slots && i < ((size_t)1 << old.n_bits) + MAX_PROBES; i++)
        if (old.slots[i] != 0) placed = place(table, (uint32_t)(old.slots[i] >> 32), (uint32_t)old.slots[i]);
    for (size_t i = 0; placed && i < (old.slots ? old.overflow.n_nodes : table->entries.count); i++) {
        const uint32_t id = old.slots ? old.overflow.nodes[i + 1].id : (uint32_t)i;
        placed = place(table, tag_with_long_text(table, tv_key_entry(table, id), scratch), id);
    }
    tv_hashed_release(&old);
    return placed;
}

/* Gives the row's id, or TV_NULL_ROW and in *vacant the slot for it, if there is one. */
TV_INLINE uint32_t search(const struct tv_key_table *table, const uint64_t *row, uint32_t tag, size_t n_words,
                          uint64_t **vacant)
{
    uint64_t *const home = home_of(&table->hashed, tag);
    for (uint64_t *slot = home; slot < home + MAX_PROBES; slot++) {
        if (TV_LIKELY(*slot >> 32 == tag)) {
            const uint64_t *const entry = (const uint64_t *)table->entries.bytes + (uint32_t)*slot * n_words;
            if (TV_LIKELY(same_words(entry, row, n_words))) return (uint32_t)*slot;
            if (table->entries.has_long_text && tv_entry_compare(table, entry, row) == 0)
                return (uint32_t)*slot;
        } else if (*slot == 0) {
            *vacant = slot;
            return TV_NULL_ROW;
        }
    }
    *vacant = NULL;
    return tv_overflow_find(table, row);
}

struct chunk {
    const uint64_t *rows;
    size_t n_rows;
    bool has_long_text;
    uint64_t *scratch;
    uint32_t *ids;
};

/* Settles the rows whose key is in its first or second slot, and lists the others. It takes no branch that
 * depends on a row, so the cache misses of many rows overlap. */
TV_INLINE size_t guess_ids(const struct tv_key_table *table, const struct chunk *chunk, const uint32_t *tags,
                           uint16_t *unsettled, size_t n_words)
{
    const struct tv_hashed_index index = table->hashed;
    const uint64_t *const entries = (const uint64_t *)table->entries.bytes;
    const uint64_t *const rows = chunk->rows;
    uint32_t *const ids = chunk->ids;
    const size_t n_rows = chunk->n_rows;
    for (size_t i = 0; i < n_rows; i++) {
        const uint64_t *const home = home_of(&index, tags[i]);
        const uint64_t slot = home[home[0] >> 32 != tags[i]];
        ids[i] = (uint32_t)slot & -(uint32_t)(slot >> 32 == tags[i]);
        __builtin_prefetch(entries + ids[i] * n_words);
        if (n_words > 2) __builtin_prefetch(entries + ids[i] * n_words + n_words - 1);
    }
    const bool empty = table->entries.count == 0;
    const bool has_long_text = chunk->has_long_text;
    size_t n_unsettled = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const uint64_t *const entry = entries + ids[i] * n_words;
        if (has_long_text && !empty) tv_str_prefetch((const tv_str *)entry);
        unsettled[n_unsettled] = (uint16_t)i;
        n_unsettled += empty || !same_words(entry, rows + i * n_words, n_words);
    }
    return n_unsettled;
}

/* Adds new keys to `growing`, which is the table or NULL, and has room for them. */
TV_INLINE bool look_up(const struct tv_key_table *table, struct tv_key_table *growing,
                       const struct chunk *chunk, size_t n_words)
{
    uint32_t tags[CHUNK_ROWS];
    const size_t n_rows = chunk->n_rows;
    const uint64_t *const rows = chunk->rows;
    uint32_t *const ids = chunk->ids;
    const struct tv_hashed_index index = table->hashed;
    const bool has_long_text = chunk->has_long_text;
    for (size_t i = 0; i < n_rows; i++) {
        tags[i] = TV_UNLIKELY(has_long_text) ? tag_with_long_text(table, rows + i * n_words, chunk->scratch)
                                             : tag_of(rows + i * n_words, n_words);
        __builtin_prefetch(home_of(&index, tags[i]));
    }
    uint16_t unsettled[CHUNK_ROWS];
    const size_t n_unsettled = guess_ids(table, chunk, tags, unsettled, n_words);
    for (size_t at = 0; at < n_unsettled; at++) {
        const size_t i = unsettled[at];
        const uint64_t *const row = rows + i * n_words;
        uint64_t *vacant = NULL;
        uint32_t id = search(table, row, tags[i], n_words, &vacant);
        if (id == TV_NULL_ROW && growing) {
            id = (uint32_t)growing->entries.count++;
            uint64_t *const entry = (uint64_t *)growing->entries.bytes + id * n_words;
            for (size_t w = 0; w < n_words; w++)
                entry[w] = row[w];
            if (chunk->has_long_text && !own_text(&growing->entries, entry)) return false;
            growing->hashed.n_collisions += vacant != home_of(&table->hashed, tags[i]);
            if (vacant)
                *vacant = (uint64_t)tags[i] << 32 | id;
            else if (!tv_overflow_insert(growing, id))
                return false;
        }
        ids[i] = id;
    }
    return true;
}

static bool look_up_chunk(const struct tv_key_table *table, struct tv_key_table *growing,
                          const struct chunk *chunk)
{
    const size_t n_words = table->entries.stride / sizeof(uint64_t);
    if (n_words == 1) return look_up(table, growing, chunk, 1);
    if (n_words == 2) return look_up(table, growing, chunk, 2);
    if (n_words == 3) return look_up(table, growing, chunk, 3);
    if (n_words == 4) return look_up(table, growing, chunk, 4);
    if (n_words == 5) return look_up(table, growing, chunk, 5);
    return look_up(table, growing, chunk, n_words);
}

/* Rows that are sorted or clustered by their key repeat it at once. Their search would miss the cache side by
 * side, and for a new key be done twice, so in a large table only the first of a run is looked up. */
static bool has_runs(const struct tv_key_table *table, const struct chunk *chunk, size_t n_words)
{
    if (table->entries.count < LEAST_KEYS_FOR_RUNS || chunk->n_rows <= RUN_SAMPLE_ROWS) return false;
    size_t n_repeats = 0;
    for (size_t i = 0; i < RUN_SAMPLE_ROWS; i++)
        n_repeats += same_words(chunk->rows + i * n_words, chunk->rows + (i + 1) * n_words, n_words);
    return n_repeats >= RUN_SAMPLE_ROWS / 2;
}

/* Moves the first row of each run to the front, and gives each row its run. Returns the number of runs. */
TV_INLINE size_t fold_runs(uint64_t *rows, size_t n_rows, size_t n_words, uint16_t *runs)
{
    size_t last = runs[0] = 0;
    for (size_t i = 1; i < n_rows; i++) {
        last += !same_words(rows + i * n_words, rows + (i - 1) * n_words, n_words);
        runs[i] = (uint16_t)last;
    }
    for (size_t i = 1; i < n_rows; i++)
        for (size_t w = 0; w < n_words; w++)
            rows[runs[i] * n_words + w] = rows[i * n_words + w];
    return last + 1;
}

static bool look_up_runs(const struct tv_key_table *table, struct tv_key_table *growing, struct chunk chunk,
                         uint64_t *rows, size_t n_words)
{
    uint16_t runs[CHUNK_ROWS];
    uint32_t ids_of_runs[CHUNK_ROWS], *const ids = chunk.ids;
    const size_t n_rows = chunk.n_rows;
    chunk.ids = ids_of_runs;
    chunk.n_rows = n_words == 1 ? fold_runs(rows, n_rows, 1, runs) : fold_runs(rows, n_rows, n_words, runs);
    if (!look_up_chunk(table, growing, &chunk)) return false;
    for (size_t i = 0; i < n_rows; i++)
        ids[i] = ids_of_runs[runs[i]];
    return true;
}

static tv_status look_up_rows(const struct tv_key_table *table, struct tv_key_table *growing,
                              struct tv_vector *const *keys, size_t n_rows, uint32_t *ids,
                              struct tv_error *err)
{
    const size_t n_words = table->entries.stride / sizeof(uint64_t);
    const size_t chunk_rows = TV_MAX(1, TV_MIN(TV_MIN(CHUNK_ROWS, n_rows), CHUNK_WORDS / n_words));
    TV_AUTO_FREE uint64_t *rows = tv_alloc(chunk_rows + 1, n_words * sizeof *rows);
    TV_NEED(rows, err);
    struct chunk chunk = {.rows = rows, .scratch = rows + chunk_rows * n_words};
    for (size_t first = 0; first < n_rows; first += chunk_rows) {
        chunk.n_rows = TV_MIN(chunk_rows, n_rows - first);
        chunk.ids = ids + first;
        chunk.has_long_text = tv_records_lay_out(&table->entries, keys, first, chunk.n_rows, (char *)rows);
        if (growing) {
            growing->entries.has_long_text |= chunk.has_long_text;
            TV_TRY(tv_records_reserve(&growing->entries, chunk.n_rows, err));
            TV_NEED(grow_index(growing, table->entries.count + chunk.n_rows, chunk.scratch), err);
        }
        TV_NEED(has_runs(table, &chunk, n_words) ? look_up_runs(table, growing, chunk, rows, n_words)
                                                 : look_up_chunk(table, growing, &chunk),
                err);
    }
    return TV_OK;
}

tv_status tv_hashed_insert(struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                           uint32_t *ids, struct tv_error *err)
{
    return look_up_rows(table, table, keys, n_rows, ids, err);
}

tv_status tv_hashed_find(const struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                         uint32_t *ids, struct tv_error *err)
{
    TV_TRY(look_up_rows(table, NULL, keys, n_rows, ids, err));
    /* A value that its slot cannot hold was cut, and may have been taken for another. */
    for (size_t k = 0; k < table->entries.n_slots; k++) {
        const struct tv_slot *const slot = &table->entries.slots[k];
        const bool all_fit =
            tv_slot_width_for(slot, (struct tv_vector_range){keys[k], 0, n_rows}) == slot->width;
        for (size_t i = 0; !all_fit && i < n_rows; i++)
            if (ids[i] != TV_NULL_ROW && !tv_key_is_null(keys[k], i) &&
                tv_slot_width_for(slot, (struct tv_vector_range){keys[k], i, 1}) > slot->width)
                ids[i] = TV_NULL_ROW;
        for (size_t i = 0; !slot->nullable && slot->storage != TV_STORE_NONE && keys[k]->valid && i < n_rows;
             i++)
            ids[i] |= -(uint32_t)tv_key_is_null(keys[k], i);
    }
    return TV_OK;
}
