/* The index for one integer key whose values lie close together: an array by value. */
#include "keys/table/table.h"

#define CHUNK_ROWS 4096
#define CACHED_SPAN ((size_t)1 << 16)
#define PREFETCH_DISTANCE 24

TV_WIDE_LOOPS static void measure(struct tv_direct_index *index, const struct tv_vector *key, size_t n_rows)
{
    int64_t least = index->least;
    int64_t greatest = index->greatest;
    for (size_t i = 0; i < n_rows; i++) {
        const bool counts = !key->valid || key->valid[i];
        least = TV_MIN(least, counts ? key->i64[i] : INT64_MAX);
        greatest = TV_MAX(greatest, counts ? key->i64[i] : INT64_MIN);
    }
    index->least = least;
    index->greatest = greatest;
}

static uint64_t offset_of(const struct tv_direct_index *index, int64_t value)
{
    return (uint64_t)value - (uint64_t)index->base;
}

/* Whether the index covers every row. It takes no branch for a row, so the compiler can vectorise it. */
TV_WIDE_LOOPS static bool covers(const struct tv_direct_index *index, const struct tv_vector *key,
                                 size_t n_rows)
{
    const uint64_t last = index->span - 1;
    uint64_t signs = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const uint64_t offset = offset_of(index, key->i64[i]);
        signs |= (offset | (last - offset)) & (key->valid ? -(uint64_t)key->valid[i] : UINT64_MAX);
    }
    return signs >> 63 == 0;
}

bool tv_direct_prepare(struct tv_key_table *table, const struct tv_vector *key, size_t n_rows)
{
    struct tv_direct_index *const index = &table->direct;
    if (index->ids && covers(index, key, n_rows)) return true;
    /* The rows that the index covered were not measured. */
    for (size_t id = 0; index->ids && id < table->entries.count; id++) {
        if (id + 1 == index->null_id) continue;
        index->least = TV_MIN(index->least, (int64_t)*tv_key_entry(table, id));
        index->greatest = TV_MAX(index->greatest, (int64_t)*tv_key_entry(table, id));
    }
    measure(index, key, n_rows);
    const uint64_t range =
        index->least <= index->greatest ? (uint64_t)index->greatest - (uint64_t)index->least : 0;
    const size_t n_keys = table->entries.count + n_rows;
    const bool dense = range < TV_MAX(4 * n_keys, TV_MIN(64 * n_keys, (size_t)1 << 20));
    if (index->ids && !dense) index->given_up_at = table->entries.count;
    const bool had_index = index->ids != NULL;
    tv_free(index->ids);
    index->ids = NULL;
    /* Each return to this index waits for the table to double, which bounds the work of switching. */
    if (!dense || (!had_index && table->entries.count < 2 * index->given_up_at)) return true;

    /* The margins let keys that rise or fall extend it only now and then. */
    const size_t margin = (had_index ? range / 2 : range / 64) + 16;
    index->base = (int64_t)((uint64_t)index->least - margin);
    index->span = range + 1 + 2 * margin;
    index->ids = tv_alloc_zeroed(index->span, sizeof *index->ids);
    if (!index->ids) return false;
    tv_hashed_release(&table->hashed);
    for (uint32_t id = 0; id < table->entries.count; id++) {
        const uint64_t *const entry = tv_key_entry(table, id);
        *(table->entries.slots->nullable && entry[1] ? &index->null_id
                                                     : &index->ids[offset_of(index, (int64_t)*entry)]) =
            id + 1;
    }
    return true;
}

TV_INLINE void insert_chunk(struct tv_key_table *table, const int64_t *values, const uint8_t *valid,
                            size_t n_rows, uint32_t *ids)
{
    const struct tv_direct_index index = table->direct;
    for (size_t i = 0; i < n_rows; i++) {
        if (index.span > CACHED_SPAN && i + PREFETCH_DISTANCE < n_rows)
            __builtin_prefetch(index.ids +
                               TV_MIN(offset_of(&index, values[i + PREFETCH_DISTANCE]), index.span));
        const bool null = valid && !valid[i];
        uint32_t *const slot = null ? &table->direct.null_id : &index.ids[offset_of(&index, values[i])];
        if (TV_UNLIKELY(*slot == 0)) {
            uint64_t *const entry = tv_key_entry(table, table->entries.count++);
            entry[0] = (uint64_t)values[i];
            if (table->entries.slots->nullable) entry[1] = null;
            *slot = (uint32_t)table->entries.count;
        }
        ids[i] = *slot - 1;
    }
}

/* Says false if some key is new. */
static bool find_all(const struct tv_direct_index *index, const int64_t *values, size_t n_rows, uint32_t *ids)
{
    const uint32_t *const known = index->ids;
    const uint64_t base = (uint64_t)index->base;
    uint32_t all = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < n_rows; i++) {
        uint32_t id = known[(uint64_t)values[i] - base] - 1;
        __asm__("" : "+r"(id)); /* plain stores are faster than the vector that a compiler would build */
        all |= ids[i] = id;
    }
    return all >> 31 == 0;
}

tv_status tv_direct_insert(struct tv_key_table *table, const struct tv_vector *key, size_t n_rows,
                           uint32_t *ids, struct tv_error *err)
{
    for (size_t first = 0; first < n_rows; first += CHUNK_ROWS) {
        const size_t n = TV_MIN(CHUNK_ROWS, n_rows - first);
        if (!key->valid && table->direct.span <= CACHED_SPAN && table->direct.had_no_news &&
            find_all(&table->direct, key->i64 + first, n, ids + first))
            continue;
        const size_t n_known = table->entries.count;
        TV_TRY(tv_records_reserve(&table->entries, n, err));
        if (key->valid)
            insert_chunk(table, key->i64 + first, key->valid + first, n, ids + first);
        else
            insert_chunk(table, key->i64 + first, NULL, n, ids + first);
        table->direct.had_no_news = table->entries.count == n_known;
    }
    return TV_OK;
}

void tv_direct_find(const struct tv_key_table *table, const struct tv_vector *key, size_t n_rows,
                    uint32_t *ids)
{
    const struct tv_direct_index index = table->direct;
    const int64_t *const values = key->i64;
    for (size_t i = 0; i < n_rows; i++) {
        if (index.span > CACHED_SPAN && i + PREFETCH_DISTANCE < n_rows)
            __builtin_prefetch(index.ids +
                               TV_MIN(offset_of(&index, values[i + PREFETCH_DISTANCE]), index.span));
        const uint64_t offset = offset_of(&index, values[i]);
        const bool inside = offset < index.span;
        ids[i] = (index.ids[inside ? offset : 0] & -(uint32_t)inside) - 1;
    }
    for (size_t i = 0; key->valid && i < n_rows; i++)
        ids[i] = key->valid[i] ? ids[i] : index.null_id - 1;
}
