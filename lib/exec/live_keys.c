#include "exec/live_keys.h"

#include "exec/collect.h"

#define INDEX_BYTES 24

tv_status tv_live_keys_insert(struct tv_live_keys *keys, struct tv_batch *batch, uint32_t *ids,
                              struct tv_error *err)
{
    if (!tv_memory_allows(keys->exec->context, TV_MEMORY_HASH_TABLE, keys->held_bytes, 0)) {
        tv_fail(err, TV_ERR_CAPACITY, "the %zu keys of a live input have reached the memory limit",
                tv_key_table_size(keys->table));
        return tv_hint(err, "raise --memory, or leave out --live, so that they can go to disk");
    }
    if (!keys->table) TV_NEED(keys->table = tv_key_table_for(keys->schema, keys->columns), err);
    TV_AUTO_FREE struct tv_vector **vectors = tv_batch_unpack_columns(batch, keys->columns, err);
    if (!vectors) return err->status;
    const size_t n_known = tv_key_table_size(keys->table);
    TV_TRY(tv_key_table_insert(keys->table, vectors, batch->n_rows, ids, err));
    const size_t n_new = tv_key_table_size(keys->table) - n_known;
    const struct tv_batch rows = {
        .n_rows = batch->n_rows, .n_columns = keys->columns.count, .columns = vectors, .n_selected = n_new};
    keys->held_bytes += tv_batch_flat_bytes(&rows) + n_new * (INDEX_BYTES + keys->state_bytes);
    return TV_OK;
}
