#include "exec/join/table.h"

#include "keys/mix.h"

#define HASH_TABLE_ROW_BYTES 32
/* So many rows of a key are tested faster than they are searched. */
#define FEW_ROWS 8
/* Up to this size right columns come out dictionary-coded, so later steps work once for each right row. */
#define MAX_DICTIONARY_ROWS ((size_t)1 << 16)

size_t tv_join_index_row_bytes(const struct tv_join *join)
{
    const struct tv_join_clauses *const clauses = join->residual.clauses;
    return HASH_TABLE_ROW_BYTES + (clauses ? tv_range_index_row_bytes(clauses) : 0) +
           join->residual.right_row_bytes + (join->asof ? TV_ASOF_ROW_BYTES : 0);
}

void tv_join_table_release(struct tv_join_table *table)
{
    tv_records_release(&table->rows);
    tv_batch_release(&table->dictionaries);
    tv_batch_release(&table->residual_columns);
    tv_key_table_free(table->keys);
    tv_partitioning_release(&table->by_key);
    tv_asof_index_release(&table->by_time);
    tv_range_index_free(table->by_range);
    tv_free(table->matched);
    *table = (struct tv_join_table){.join = table->join};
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

/* Where the residual can fail, the index decides which pairs are tested, so it must not depend on the rows.
 */
static bool needs_range_index(const struct tv_join_table *table, size_t n_keys)
{
    const struct tv_join_clauses *const clauses = table->join->residual.clauses;
    bool needs = clauses && clauses->can_fail && n_keys > 0;
    for (size_t id = 0; clauses && table->by_key.starts && id < n_keys; id++)
        needs |= tv_partition_size(&table->by_key, id) > FEW_ROWS;
    return needs;
}

static tv_status index_ranges(struct tv_join_table *table, uint32_t *ids, size_t n_keys, struct tv_error *err)
{
    const struct tv_join *const join = table->join;
    TV_AUTO_BATCH struct tv_batch view = {0};
    __attribute__((cleanup(tv_evaluator_release))) struct tv_evaluator evaluator = {0};
    tv_partitioning_release(&table->by_key);
    table->by_key = (struct tv_partitioning){0};
    tv_meter_strategy(join->exec->meter, "range index");
    TV_NEED(tv_clause_view_right(&table->residual_columns, join->residual.n_left, &view), err);
    return tv_range_index_new(join->exec->context, join->residual.clauses,
                              &(struct tv_clause_rows){TV_RIGHT, &evaluator, &view, .groups = ids}, n_keys,
                              &table->by_range, err);
}

tv_status tv_join_table_init(struct tv_join_table *table, const struct tv_join *join, struct tv_records *rows,
                             struct tv_error *err)
{
    *table = (struct tv_join_table){
        .join = join, .rows = tv_records_move(rows), .keys = tv_key_table_for(join->right, join->right_keys)};
    const size_t n_rows = table->rows.count;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    TV_NEED(ids && table->keys, err);
    table->row_bytes = tv_records_row_bytes(&table->rows);
    TV_TRY(insert_keys(table, ids, err));
    if (n_rows > 0 && n_rows <= MAX_DICTIONARY_ROWS)
        TV_NEED(tv_records_take(&table->rows, join->wanted_right, NULL, n_rows, &table->dictionaries), err);
    if (join->residual.predicate)
        TV_NEED(tv_records_take(&table->rows, join->residual.reads + join->residual.n_left, NULL, n_rows,
                                &table->residual_columns),
                err);
    if (join->exec->profile) tv_key_table_report(table->keys, join->exec->meter);

    const size_t n_keys = tv_key_table_size(table->keys);
    if (join->asof) {
        TV_NEED(tv_records_load(&table->rows, (struct tv_columns){1, &join->asof->right}, NULL, n_rows,
                                &table->by_time.values),
                err);
        return tv_asof_index_init(&table->by_time, join->exec->context, ids, n_keys, n_rows, err);
    }
    if (n_keys < n_rows) TV_NEED(tv_partition_by_id(ids, n_rows, n_keys, &table->by_key), err);
    return needs_range_index(table, n_keys) ? index_ranges(table, ids, n_keys, err) : TV_OK;
}

static void forget_nulls(const struct tv_vector *key, size_t n_rows, uint32_t *found)
{
    for (size_t i = 0; key->valid && i < n_rows; i++)
        found[i] |= -(uint32_t)tv_key_is_null(key, i);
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
    return join->asof ? tv_asof_find(&table->by_time, join->asof, left, found, err) : TV_OK;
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
