#include "exec/join/table.h"

#include "keys/mix.h"
#include "keys/sort.h"

/* So many binary searches advance together, so that their cache misses overlap. */
#define SEARCHES 32
/* Up to this size right columns come out dictionary-coded, so later steps work once for each right row. */
#define MAX_DICTIONARY_ROWS ((size_t)1 << 16)

void tv_join_table_release(struct tv_join_table *table)
{
    tv_records_release(&table->rows);
    tv_batch_release(&table->dictionaries);
    tv_batch_release(&table->residual_columns);
    tv_vector_release(table->times);
    tv_key_table_free(table->keys);
    tv_partitioning_release(&table->by_key);
    tv_free(table->asof_prefixes);
    tv_free(table->matched);
    *table = (struct tv_join_table){.join = table->join};
}

/* Nulls sort last, and their prefix is the greatest, so a search passes over them. */
static tv_status order_by_time(struct tv_join_table *table, const uint32_t *ids, struct tv_error *err)
{
    const size_t n_rows = table->rows.count;
    TV_NEED(tv_records_load(&table->rows, (struct tv_columns){1, &table->join->right_asof}, NULL, n_rows,
                            &table->times),
            err);
    struct tv_vector *const times = table->times;
    TV_AUTO_VECTOR struct tv_vector *keys = tv_vector_new(TV_STORE_I64, n_rows);
    TV_NEED(keys, err);
    for (size_t i = 0; i < n_rows; i++)
        keys->i64[i] = ids[i];
    const struct tv_sort_key order[] = {{keys, false}, {times, false}};
    TV_TRY(tv_sort_rows(table->join->exec->context, order, TV_COUNT(order), n_rows, table->by_key.rows, err));
    TV_NEED(tv_vector_replace(&keys, tv_vector_take(times, table->by_key.rows, n_rows)), err);
    TV_NEED(table->asof_prefixes = tv_alloc(n_rows, sizeof *table->asof_prefixes), err);
    tv_sort_prefixes(&(struct tv_sort_key){keys, false}, n_rows, table->asof_prefixes);
    return TV_OK;
}

static tv_status insert_keys(struct tv_join_table *table, uint32_t *ids, struct tv_error *err)
{
    const struct tv_columns columns = table->join->right_keys;
    const size_t n_rows = table->rows.count;
    TV_AUTO_BATCH struct tv_batch keys = {0};
    TV_NEED(tv_batch_init(&keys, columns.count, n_rows) &&
                tv_records_load(&table->rows, columns, NULL, n_rows, keys.columns),
            err);
    return tv_key_table_insert(table->keys, keys.columns, n_rows, ids, err);
}

tv_status tv_join_table_init(struct tv_join_table *table, const struct tv_join *join, struct tv_records *rows,
                             struct tv_error *err)
{
    *table = (struct tv_join_table){
        .join = join, .rows = tv_records_move(rows), .keys = tv_key_table_for(join->right, join->right_keys)};
    const size_t n_rows = table->rows.count;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    TV_NEED(ids && table->keys, err);
    TV_TRY(insert_keys(table, ids, err));
    if (n_rows > 0 && n_rows <= MAX_DICTIONARY_ROWS)
        TV_NEED(tv_records_take(&table->rows, join->wanted_right, NULL, n_rows, &table->dictionaries), err);
    if (join->residual.predicate)
        TV_NEED(tv_records_take(&table->rows, join->residual.reads + join->residual.n_left, NULL, n_rows,
                                &table->residual_columns),
                err);
    if (join->exec->profile) tv_key_table_report(table->keys, join->exec->meter);

    const size_t n_keys = tv_key_table_size(table->keys);
    if (n_keys == n_rows && join->right_asof == TV_NO_COLUMN) return TV_OK;
    TV_NEED(tv_partition_by_id(ids, n_rows, n_keys, &table->by_key), err);
    return join->right_asof == TV_NO_COLUMN ? TV_OK : order_by_time(table, ids, err);
}

struct searches {
    const struct tv_join_table *table;
    struct tv_sort_key left;
    struct tv_sort_key right;
    const uint64_t *prefixes;
    bool prefix_decides;
};

static inline bool is_at_or_before(const struct searches *searches, size_t place, size_t row)
{
    const uint64_t prefix = searches->table->asof_prefixes[place];
    if (TV_LIKELY(prefix != searches->prefixes[row] || (searches->prefix_decides && prefix != UINT64_MAX)))
        return prefix <= searches->prefixes[row];
    return tv_sort_compare(&searches->right, searches->table->by_key.rows[place], &searches->left, row, 1) <=
           0;
}

static void search(const struct searches *searches, size_t first, size_t n_rows, uint32_t *found)
{
    const struct tv_join_table *const table = searches->table;
    uint32_t places[SEARCHES];
    uint32_t lengths[SEARCHES];
    uint32_t longest = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const uint32_t id = found[first + i];
        places[i] = id == TV_NULL_ROW ? 0 : table->by_key.starts[id];
        lengths[i] = id == TV_NULL_ROW ? 0 : table->by_key.starts[id + 1] - places[i];
        longest = TV_MAX(longest, lengths[i]);
    }
    for (; longest > 1; longest -= longest / 2) {
        for (size_t i = 0; i < n_rows; i++) {
            const uint32_t half = lengths[i] / 2;
            places[i] += half & -(uint32_t)is_at_or_before(searches, places[i] + half, first + i);
            lengths[i] -= half;
        }
    }
    for (size_t i = 0; i < n_rows; i++)
        found[first + i] = lengths[i] > 0 && is_at_or_before(searches, places[i], first + i)
                               ? table->by_key.rows[places[i]]
                               : TV_NULL_ROW;
}

static void forget_nulls(const struct tv_vector *key, size_t n_rows, uint32_t *found)
{
    for (size_t i = 0; key->valid && i < n_rows; i++)
        found[i] |= -(uint32_t)tv_key_is_null(key, i);
}

static tv_status find_by_time(const struct tv_join_table *table, struct tv_batch *left, uint32_t *found,
                              struct tv_error *err)
{
    struct tv_vector **const column = &left->columns[table->join->left_asof];
    TV_TRY(tv_vector_unpack(column, err));
    TV_AUTO_VECTOR struct tv_vector *times = tv_vector_flatten(*column);
    TV_AUTO_FREE uint64_t *prefixes = tv_alloc(left->n_rows, sizeof *prefixes);
    TV_NEED(times && prefixes, err);
    const struct searches searches = {table,
                                      {times, false},
                                      {table->times, false},
                                      prefixes,
                                      tv_storage_width(times->storage) <= sizeof *prefixes};
    tv_sort_prefixes(&searches.left, left->n_rows, prefixes);
    forget_nulls(times, left->n_rows, found);
    for (size_t first = 0; first < left->n_rows; first += SEARCHES)
        search(&searches, first, TV_MIN(SEARCHES, left->n_rows - first), found);
    return TV_OK;
}

tv_status tv_join_table_find(const struct tv_join_table *table, struct tv_batch *left, uint32_t *found,
                             struct tv_error *err)
{
    const struct tv_join *const join = table->join;
    TV_AUTO_FREE struct tv_vector **keys = tv_batch_unpack_columns(left, join->left_keys, err);
    if (!keys) return err->status;
    TV_TRY(tv_key_table_find(table->keys, keys, left->n_rows, found, err));
    for (size_t k = 0; !join->match_nulls && k < join->left_keys.count; k++)
        forget_nulls(keys[k], left->n_rows, found);
    return join->left_asof == TV_NO_COLUMN ? TV_OK : find_by_time(table, left, found, err);
}

const struct tv_schema *tv_join_schema(const struct tv_join *join, enum tv_join_kind kind)
{
    if (tv_join_only_filters(kind)) return join->left;
    struct tv_schema *const schema = tv_schema_copy(join->exec->arena, join->left, join->right->n_fields);
    if (!schema) return NULL;
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].nullable |= tv_join_keeps_right(kind);
    for (size_t k = 0; tv_join_keeps_right(kind) && k < join->left_keys.count; k++) {
        const size_t key = join->left_keys.at[k];
        schema->fields[key].nullable =
            join->left->fields[key].nullable || join->right->fields[join->right_keys.at[k]].nullable;
    }
    for (size_t i = 0; i < join->right->n_fields; i++) {
        struct tv_field *const field = tv_schema_add(schema, &join->right->fields[i]);
        field->nullable |= tv_join_keeps_left(kind);
        if (join->wanted_right && !join->wanted_right[i])
            *field = (struct tv_field){.name = field->name, .nullable = true};
    }
    return schema;
}
