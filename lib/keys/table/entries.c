/* The keys themselves, as rows of words in order of insertion. */
#include "keys/table/table.h"

tv_status tv_entries_reserve(struct tv_key_table *table, size_t n_more, struct tv_error *err)
{
    if (table->size + n_more >= TV_NULL_ROW - 1)
        return tv_fail(err, TV_ERR_CAPACITY, "more than 4,294,967,293 distinct keys in memory at once");
    TV_NEED(tv_reserve(&table->entries, &table->capacity_words, (table->size + n_more) * table->n_words + 1,
                       sizeof(uint64_t)),
            err);
    return TV_OK;
}

bool tv_entries_allow_nulls(struct tv_key_table *table)
{
    const size_t n_old = table->n_value_words;
    const size_t n_new = n_old + (table->n_keys + 63) / 64;
    if (table->n_words == n_new) return true;
    if (!tv_reserve(&table->entries, &table->capacity_words, table->size * n_new + 1, sizeof(uint64_t)))
        return false;
    for (size_t id = table->size; id-- > 0;) {
        memmove(table->entries + id * n_new, table->entries + id * n_old, n_old * sizeof(uint64_t));
        memset(table->entries + id * n_new + n_old, 0, (n_new - n_old) * sizeof(uint64_t));
    }
    table->n_words = n_new;
    return true;
}

bool tv_entries_pack(const struct tv_key_table *table, struct tv_vector *const *keys, size_t first,
                     size_t n_rows, uint64_t *rows)
{
    const size_t stride = table->n_words;
    bool has_long = false;
    for (size_t k = 0; k < table->n_keys; k++)
        has_long |=
            tv_key_words(keys[k], table->storages[k], first, n_rows, rows + table->offsets[k], stride);
    for (size_t k = 0; stride > table->n_value_words && k < table->n_keys; k++) {
        uint64_t *const mask = rows + table->n_value_words + k / 64;
        for (size_t i = 0; k % 64 == 0 && i < n_rows; i++)
            mask[i * stride] = 0;
        for (size_t i = 0; keys[k]->valid && i < n_rows; i++)
            mask[i * stride] |= (uint64_t)tv_key_is_null(keys[k], first + i) << k % 64;
    }
    return has_long;
}

bool tv_entry_own_text(struct tv_key_table *table, uint64_t *entry)
{
    for (size_t k = 0; k < table->n_keys; k++)
        if (table->storages[k] == TV_STORE_STR &&
            !tv_str_own((tv_str *)(entry + table->offsets[k]), &table->arena))
            return false;
    return true;
}

int tv_entry_compare(const struct tv_key_table *table, const uint64_t *a, const uint64_t *b)
{
    for (size_t k = 0; k < table->n_keys; k++) {
        const size_t at = table->offsets[k];
        const int order = table->storages[k] == TV_STORE_STR
                              ? tv_str_compare((const tv_str *)(a + at), (const tv_str *)(b + at))
                              : memcmp(a + at, b + at, tv_storage_words(table->storages[k]) * sizeof *a);
        if (order != 0) return order;
    }
    return memcmp(a + table->n_value_words, b + table->n_value_words,
                  (table->n_words - table->n_value_words) * sizeof *a);
}

static bool is_null(const struct tv_key_table *table, size_t key, uint32_t id)
{
    return table->n_words > table->n_value_words &&
           (tv_key_entry(table, id)[table->n_value_words + key / 64] >> key % 64 & 1);
}

TV_INLINE bool copy_column(const struct tv_key_table *const *tables, const uint8_t *table_of, size_t key,
                           const uint32_t *ids, struct tv_vector *column, size_t width)
{
    const size_t offset = tables[0]->offsets[key];
    char *const values = column->values;
    const size_t n_rows = column->n_rows;
    bool unusual = false;
    for (size_t i = 0; i < n_rows; i++) {
        const struct tv_key_table *const table = tables[table_of ? table_of[i] : 0];
        memcpy(values + i * width, tv_key_entry(table, ids[i]) + offset, width);
        unusual |= table->has_long_text | (table->n_words > table->n_value_words);
    }
    return unusual;
}

struct tv_vector *tv_key_tables_column(const struct tv_key_table *const *tables, const uint8_t *table_of,
                                       size_t key, const uint32_t *ids, size_t n_ids)
{
    const enum tv_storage storage = tables[0]->storages[key];
    TV_AUTO_VECTOR struct tv_vector *column = tv_vector_new(storage, n_ids);
    if (!column || storage == TV_STORE_NONE) return tv_vector_move(&column);
    const size_t width = tv_storage_width(storage);
    const bool unusual = width == 1   ? copy_column(tables, table_of, key, ids, column, 1)
                         : width == 8 ? copy_column(tables, table_of, key, ids, column, 8)
                                      : copy_column(tables, table_of, key, ids, column, 16);
    for (size_t i = 0; unusual && i < n_ids; i++) {
        if (storage == TV_STORE_STR && !tv_str_own(&column->str[i], &column->heap)) return NULL;
        if (is_null(tables[table_of ? table_of[i] : 0], key, ids[i]) && !tv_vector_set_null(column, i))
            return NULL;
    }
    return tv_vector_move(&column);
}

struct tv_vector *tv_key_table_column(const struct tv_key_table *table, size_t key, const uint32_t *ids,
                                      size_t n_ids)
{
    return tv_key_tables_column(&table, NULL, key, ids, n_ids);
}
