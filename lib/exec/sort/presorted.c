#include "exec/sort/presorted.h"

void tv_presorted_release(void *object)
{
    struct tv_presorted *const presorted = object;
    tv_store_free(presorted->store);
    tv_batch_release(&presorted->previous);
    *presorted = (struct tv_presorted){0};
}

TV_WIDE_LOOPS static void count_steps(const uint64_t *prefixes, size_t n_rows, size_t *n_falls,
                                      size_t *n_ties)
{
    size_t falls = 0;
    size_t ties = 0;
    for (size_t i = 1; i < n_rows; i++) {
        falls += prefixes[i] < prefixes[i - 1];
        ties += prefixes[i] == prefixes[i - 1];
    }
    *n_falls = falls;
    *n_ties = ties;
}

static bool is_sorted(const struct tv_sort_key *keys, size_t n_keys, size_t n_rows, uint64_t *prefixes)
{
    size_t n_falls;
    size_t n_ties;
    tv_sort_prefixes(keys, n_rows, prefixes);
    count_steps(prefixes, n_rows, &n_falls, &n_ties);
    if (n_falls > 0) return false;
    if (n_ties == 0 ||
        (n_keys == 1 && !keys->vector->valid && tv_storage_width(keys->vector->storage) <= sizeof *prefixes))
        return true;
    for (size_t i = 1; i < n_rows; i++)
        if (prefixes[i] == prefixes[i - 1] && tv_sort_compare(keys, i - 1, keys, i, n_keys) > 0) return false;
    return true;
}

static tv_status check_order(struct tv_presorted *presorted, const struct tv_batch *batch, bool *in_order,
                             struct tv_error *err)
{
    const struct tv_sort_columns columns = presorted->keys;
    TV_AUTO_BATCH struct tv_batch earlier = tv_batch_move(&presorted->previous);
    struct tv_batch *const flat = &presorted->previous;
    TV_NEED(tv_batch_slice(batch, 0, batch->n_rows, flat), err);
    for (size_t k = 0; k < columns.count; k++) {
        struct tv_vector **const key = &flat->columns[columns.at[k].column];
        TV_NEED(tv_vector_replace(key, tv_vector_flatten(*key)), err);
    }
    TV_AUTO_FREE struct tv_sort_key *keys = tv_batch_sort_keys(flat, columns);
    TV_AUTO_FREE struct tv_sort_key *earlier_keys =
        tv_batch_sort_keys(earlier.n_rows > 0 ? &earlier : flat, columns);
    TV_AUTO_FREE uint64_t *prefixes = tv_alloc(batch->n_rows, sizeof *prefixes);
    TV_NEED(keys && earlier_keys && prefixes, err);
    *in_order = (earlier.n_rows == 0 ||
                 tv_sort_compare(earlier_keys, earlier.n_rows - 1, keys, 0, columns.count) <= 0) &&
                (columns.count == 0 || is_sorted(keys, columns.count, batch->n_rows, prefixes));
    return TV_OK;
}

tv_status tv_presorted_take(struct tv_presorted *presorted, struct tv_batch *batch, struct tv_receiver *next,
                            struct tv_error *err)
{
    if (!presorted->store) return next->push(next, batch, err);
    bool in_order;
    TV_TRY(check_order(presorted, batch, &in_order, err));
    if (in_order) return tv_store_add(presorted->store, batch, err);
    for (size_t i = 0; i < tv_store_batches(presorted->store); i++) {
        TV_AUTO_BATCH struct tv_batch kept = {0};
        TV_TRY(tv_store_take(presorted->store, i, &kept, err));
        TV_TRY(next->push(next, &kept, err));
    }
    tv_presorted_release(presorted);
    return next->push(next, batch, err);
}
