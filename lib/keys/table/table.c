/* Chooses an index for each batch of keys, and looks dictionaries up once for each entry. */
#include "keys/table/table.h"

#include "column/batch.h"

#define MAX_CODES ((size_t)1 << 22)
#define BYTE_CODES 256
#define UNSEEN UINT32_MAX
#define PENDING (UINT32_MAX - 1)

static bool is_one_integer(const struct tv_key_table *table)
{
    return table->entries.n_slots == 1 && table->entries.slots->storage == TV_STORE_I64;
}

struct tv_key_table *tv_key_table_new(const enum tv_storage *storages, size_t n_keys)
{
    struct tv_key_table *const table = tv_alloc_zeroed(1, sizeof *table);
    if (!table) return NULL;
    table->coded.dictionaries = tv_alloc_zeroed(n_keys, sizeof *table->coded.dictionaries);
    table->direct = (struct tv_direct_index){.least = INT64_MAX, .greatest = INT64_MIN};
    if (!tv_records_init(&table->entries, n_keys) || !table->coded.dictionaries) {
        tv_key_table_free(table);
        return NULL;
    }
    for (size_t k = 0; k < n_keys; k++)
        table->entries.slots[k] = (struct tv_slot){.storage = storages[k], .as_key = true};
    if (is_one_integer(table)) table->entries.slots->width = sizeof(int64_t);
    return table;
}

struct tv_key_table *tv_key_table_for(const struct tv_schema *schema, struct tv_columns keys)
{
    TV_AUTO_FREE enum tv_storage *storages = tv_alloc(keys.count, sizeof *storages);
    if (!storages) return NULL;
    for (size_t k = 0; k < keys.count; k++)
        storages[k] = tv_type_storage(&schema->fields[keys.at[k]].type);
    return tv_key_table_new(storages, keys.count);
}

void tv_key_table_free(struct tv_key_table *table)
{
    if (!table) return;
    tv_hashed_release(&table->hashed);
    tv_free(table->direct.ids);
    tv_free(table->coded.ids);
    tv_free(table->coded.dictionaries);
    tv_records_release(&table->entries);
    tv_free(table);
}

size_t tv_key_table_size(const struct tv_key_table *table)
{
    return table->entries.count;
}

/* The null vector has no flat form of the key's storage, so a constant stands in. */
static struct tv_vector *flat_integers(struct tv_vector *key, size_t n_rows)
{
    if (key->storage != TV_STORE_NONE) return tv_vector_flatten(key);
    TV_AUTO_VECTOR struct tv_vector *nulls = tv_vector_constant(TV_STORE_I64, NULL, n_rows);
    return nulls ? tv_vector_flatten(nulls) : NULL;
}

static tv_status insert_values(struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                               uint32_t *ids, struct tv_error *err)
{
    bool rewritten;
    TV_NEED(tv_records_fit(&table->entries, keys, n_rows, &rewritten), err);
    if (rewritten) tv_hashed_release(&table->hashed);
    if (!is_one_integer(table)) return tv_hashed_insert(table, keys, n_rows, ids, err);
    TV_AUTO_VECTOR struct tv_vector *key = flat_integers(keys[0], n_rows);
    TV_NEED(key && tv_direct_prepare(table, key, n_rows), err);
    return table->direct.ids ? tv_direct_insert(table, key, n_rows, ids, err)
                             : tv_hashed_insert(table, &key, n_rows, ids, err);
}

/* How many codes a key has besides that for null: its dictionary's, or beside other keys those of an integer
 * that fits a byte. 0 if it has none. */
static size_t count_own_codes(const struct tv_vector *key, size_t n_keys, size_t n_rows)
{
    if (key->form == TV_DICTIONARY) return key->dictionary->n_rows;
    if (key->form != TV_FLAT || key->storage != TV_STORE_I64 || n_keys == 1) return 0;
    const struct tv_slot byte = {.storage = TV_STORE_I64, .width = 1};
    return tv_slot_width_for(&byte, (struct tv_vector_range){key, 0, n_rows}) == 1 ? BYTE_CODES : 0;
}

/* The number of combinations of codes; 0 unless all keys have codes and few enough. */
static size_t count_codes(struct tv_vector *const *keys, size_t n_keys, size_t n_rows)
{
    size_t n_codes = 1;
    for (size_t k = 0; k < n_keys; k++) {
        const size_t n_own = count_own_codes(keys[k], n_keys, n_rows);
        n_codes *= n_own + 1;
        if (n_own == 0 || n_codes > MAX_CODES) return 0;
    }
    return n_codes;
}

TV_WIDE_LOOPS static void combine_codes(struct tv_vector *const *keys, size_t n_keys, size_t n_rows,
                                        uint32_t *restrict codes)
{
    memset(codes, 0, n_rows * sizeof *codes);
    for (size_t k = 0; k < n_keys; k++) {
        const bool coded = keys[k]->form == TV_DICTIONARY;
        const uint32_t null = coded ? (uint32_t)keys[k]->dictionary->n_rows : BYTE_CODES;
        const uint32_t *const own = keys[k]->codes;
        const int64_t *const values = keys[k]->i64;
        const uint8_t *const valid = keys[k]->valid;
        for (size_t i = 0; i < n_rows; i++) {
            const uint32_t code = coded ? own[i] : (uint32_t)values[i] % BYTE_CODES;
            codes[i] = codes[i] * (null + 1) + (valid && !valid[i] ? null : code);
        }
    }
}

TV_WIDE_LOOPS static bool are_all_seen(const uint32_t *ids, size_t n_ids)
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < n_ids; i++)
        greatest = TV_MAX(greatest, ids[i]);
    return greatest != UNSEEN;
}

/* Says whether every code had an id. */
static bool look_codes_up(const uint32_t *restrict known, const uint32_t *restrict codes, size_t n_rows,
                          uint32_t *restrict ids)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < n_rows; i++) {
        uint32_t id = known[codes[i]];
        __asm__("" : "+r"(id)); /* plain stores are faster than the vector that a compiler would build */
        ids[i] = id;
    }
    return are_all_seen(ids, n_rows);
}

/* Inserts the first row with each code that has no id yet. */
static tv_status insert_unseen(struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                               const uint32_t *codes, struct tv_error *err)
{
    uint32_t *const known = table->coded.ids;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, 2 * sizeof *rows);
    TV_NEED(rows, err);
    size_t n_unseen = 0;
    for (size_t i = 0; i < n_rows; i++) {
        if (TV_LIKELY(known[codes[i]] != UNSEEN)) continue;
        known[codes[i]] = PENDING;
        rows[n_unseen++] = (uint32_t)i;
    }
    TV_AUTO_BATCH struct tv_batch unseen = {0};
    TV_NEED(tv_batch_init(&unseen, table->entries.n_slots, n_unseen), err);
    for (size_t k = 0; k < table->entries.n_slots; k++)
        TV_NEED(unseen.columns[k] = tv_vector_take(keys[k], rows, n_unseen), err);
    uint32_t *const ids = rows + n_rows;
    TV_TRY(insert_values(table, unseen.columns, n_unseen, ids, err));
    for (size_t i = 0; i < n_unseen; i++)
        known[codes[rows[i]]] = ids[i];
    return TV_OK;
}

tv_status tv_key_table_insert(struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                              uint32_t *ids, struct tv_error *err)
{
    if (table->entries.n_slots == 0 || n_rows == 0) {
        table->entries.count |= n_rows > 0;
        memset(ids, 0, n_rows * sizeof *ids);
        return TV_OK;
    }
    const size_t n_codes = count_codes(keys, table->entries.n_slots, n_rows);
    if (n_codes == 0) return insert_values(table, keys, n_rows, ids, err);

    struct tv_code_index *const coded = &table->coded;
    bool same = true;
    for (size_t k = 0; k < table->entries.n_slots; k++) {
        const uint64_t id = keys[k]->form == TV_DICTIONARY ? keys[k]->dictionary->id : UINT64_MAX;
        same &= coded->dictionaries[k] == id;
        coded->dictionaries[k] = id;
    }
    if (!same) {
        tv_free(coded->ids);
        coded->ids = NULL;
    }
    /* Large dictionaries are worth an index only once they turn out to last. */
    if (!same && n_codes > n_rows / 2) return insert_values(table, keys, n_rows, ids, err);
    if (!coded->ids) {
        TV_NEED(coded->ids = tv_alloc(n_codes, sizeof *coded->ids), err);
        memset(coded->ids, 0xff, n_codes * sizeof *coded->ids);
    }
    const bool plain = table->entries.n_slots == 1 && !keys[0]->valid;
    TV_AUTO_FREE uint32_t *combined = plain ? NULL : tv_alloc(n_rows, sizeof *combined);
    TV_NEED(plain || combined, err);
    if (!plain) combine_codes(keys, table->entries.n_slots, n_rows, combined);
    const uint32_t *const codes = plain ? keys[0]->codes : combined;
    while (!look_codes_up(coded->ids, codes, n_rows, ids))
        TV_TRY(insert_unseen(table, keys, n_rows, codes, err));
    return TV_OK;
}

tv_status tv_key_table_find(const struct tv_key_table *table, struct tv_vector *const *keys, size_t n_rows,
                            uint32_t *ids, struct tv_error *err)
{
    if (table->entries.count == 0 || table->entries.n_slots == 0) {
        memset(ids, table->entries.count == 0 ? 0xff : 0, n_rows * sizeof *ids);
        return TV_OK;
    }
    const struct tv_vector *const key = keys[0];
    if (table->entries.n_slots == 1 && key->form == TV_DICTIONARY && !key->valid &&
        key->dictionary->n_rows <= n_rows / 2) {
        TV_AUTO_FREE uint32_t *of_code = tv_alloc(key->dictionary->n_rows, sizeof *of_code);
        TV_NEED(of_code, err);
        TV_TRY(tv_key_table_find(table, &key->dictionary, key->dictionary->n_rows, of_code, err));
        for (size_t i = 0; i < n_rows; i++)
            ids[i] = of_code[key->codes[i]];
        return TV_OK;
    }
    if (!table->direct.ids) return tv_hashed_find(table, keys, n_rows, ids, err);
    TV_AUTO_VECTOR struct tv_vector *flat = flat_integers(keys[0], n_rows);
    TV_NEED(flat, err);
    tv_direct_find(table, flat, n_rows, ids);
    return TV_OK;
}

struct tv_vector *tv_key_table_column(const struct tv_key_table *table, size_t key, const uint32_t *ids,
                                      size_t n_ids)
{
    TV_AUTO_VECTOR struct tv_vector *column = NULL;
    return tv_records_load(&table->entries, (struct tv_columns){1, &key}, ids, n_ids, &column)
               ? tv_vector_move(&column)
               : NULL;
}

bool tv_key_table_columns(const struct tv_key_table *table, const uint32_t *ids, size_t n_ids,
                          struct tv_vector **out)
{
    const size_t n_keys = table->entries.n_slots;
    TV_AUTO_FREE size_t *keys = tv_alloc(n_keys, sizeof *keys);
    for (size_t k = 0; keys && k < n_keys; k++)
        keys[k] = k;
    return keys && (n_keys == 0 ||
                    tv_records_load(&table->entries, (struct tv_columns){n_keys, keys}, ids, n_ids, out));
}

void tv_key_table_report(const struct tv_key_table *table, struct tv_meter *meter)
{
    const struct tv_hashed_index *const hashed = &table->hashed;
    if (table->coded.ids) tv_meter_strategy(meter, "dictionary codes");
    if (table->direct.ids) tv_meter_strategy(meter, "direct addressing");
    if (!hashed->slots) return;
    tv_meter_strategy(meter, "hashed keys");
    tv_meter_add(meter, TV_KEY_COLLISIONS, hashed->n_collisions);
    tv_meter_add(meter, TV_KEY_OVERFLOWS, hashed->overflow.n_nodes);
    uint64_t layout = 0;
    for (size_t i = 0; i < (size_t)1 << hashed->n_bits; i++)
        if (hashed->slots[i] != 0) layout += tv_mix(TV_MIX_SEED, hashed->slots[i], i);
    tv_meter_add(meter, TV_KEY_LAYOUT_HASH, layout);
}
