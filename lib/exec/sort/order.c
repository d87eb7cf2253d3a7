#include "exec/sort/order.h"

struct tv_sort_key *tv_batch_sort_keys(const struct tv_batch *batch, struct tv_sort_columns keys)
{
    struct tv_sort_key *const out = tv_alloc(keys.count, sizeof *out);
    for (size_t k = 0; out && k < keys.count; k++)
        out[k] = (struct tv_sort_key){batch->columns[keys.at[k].column], keys.at[k].descending};
    return out;
}

tv_status tv_batch_order(const struct tv_context *context, const struct tv_batch *batch,
                         struct tv_sort_columns keys, uint32_t **order, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_sort_key *vectors = tv_batch_sort_keys(batch, keys);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_rows, sizeof *rows);
    TV_NEED(vectors && rows, err);
    TV_TRY(tv_sort_rows(context, vectors, keys.count, batch->n_rows, rows, err));
    *order = rows;
    rows = NULL;
    return TV_OK;
}

tv_status tv_records_order(const struct tv_context *context, const struct tv_records *records,
                           struct tv_sort_columns keys, uint32_t **order, struct tv_error *err)
{
    TV_AUTO_FREE bool *wanted = tv_alloc_zeroed(records->n_slots, sizeof *wanted);
    TV_NEED(wanted, err);
    for (size_t k = 0; k < keys.count; k++)
        wanted[keys.at[k].column] = true;
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_NEED(tv_records_take(records, wanted, NULL, records->count, &batch), err);
    return tv_batch_order(context, &batch, keys, order, err);
}
