#include "ops/sort/order.h"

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

tv_status tv_batch_sort(const struct tv_context *context, struct tv_batch *batch, struct tv_sort_columns keys,
                        uint64_t n_kept, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *order = NULL;
    TV_TRY(tv_batch_order(context, batch, keys, &order, err));
    TV_AUTO_BATCH struct tv_batch unsorted = tv_batch_move(batch);
    TV_NEED(tv_batch_take(&unsorted, order, TV_MIN(n_kept, unsorted.n_rows), batch), err);
    return TV_OK;
}
