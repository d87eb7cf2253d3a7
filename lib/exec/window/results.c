/* The way of results that were computed in memory back to their rows. */
#include "exec/window/window.h"

enum { ROWS_AHEAD = 32 };

TV_INLINE void place_values(char *out, const char *values, const uint32_t *rows, size_t n_rows, size_t width)
{
    for (size_t i = 0; i < n_rows; i++) {
        if (i + ROWS_AHEAD < n_rows) __builtin_prefetch(out + rows[i + ROWS_AHEAD] * width, 1);
        memcpy(out + rows[i] * width, values + i * width, width);
    }
}

tv_status tv_window_scatter(struct tv_vector *out, pthread_mutex_t *text_lock, struct tv_vector *results,
                            const uint32_t *rows, struct tv_error *err)
{
    const size_t width = tv_storage_width(out->storage);
    if (width == sizeof(int64_t))
        place_values(out->values, results->values, rows, results->n_rows, sizeof(int64_t));
    else
        place_values(out->values, results->values, rows, results->n_rows, width);
    for (size_t i = 0; results->valid && i < results->n_rows; i++)
        if (!results->valid[i]) out->valid[rows[i]] = 0;
    if (out->storage != TV_STORE_STR || !tv_str_any_long(results->str, results->n_rows)) return TV_OK;
    pthread_mutex_lock(text_lock);
    const bool kept = tv_vector_keep(out, &results->shared);
    pthread_mutex_unlock(text_lock);
    TV_NEED(kept, err);
    return TV_OK;
}

static tv_status attach_results(struct tv_op *op, void *local, struct tv_batch *batch,
                                struct tv_receiver *next, struct tv_error *err)
{
    (void)local;
    struct tv_attach *const attach = (struct tv_attach *)op;
    for (size_t i = 0; i < attach->results.n_columns; i++) {
        struct tv_vector *const results = attach->results.columns[i];
        TV_NEED(tv_batch_add_column(batch, tv_vector_slice(results, attach->n_done, batch->n_rows)), err);
    }
    const uint64_t n_good = attach->first_error.row - attach->n_done;
    attach->n_done += batch->n_rows;
    if (n_good >= batch->n_rows) return next->push(next, batch, err);
    *err = attach->first_error.error;
    err->row = n_good;
    return tv_fail_after_good_rows(attach->exec, batch, next, err);
}

static void release_attach(void *attach)
{
    tv_batch_release(&((struct tv_attach *)attach)->results);
}

struct tv_attach *tv_attach_new(const struct tv_exec *exec)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, .ordered = true, .process = attach_results};
    struct tv_attach *const attach = TV_NEW(exec->arena, struct tv_attach);
    if (!attach) return NULL;
    *attach = (struct tv_attach){
        {&class}, exec, .first_error = {.lock = PTHREAD_MUTEX_INITIALIZER, .row = UINT64_MAX}};
    return tv_arena_defer(exec->arena, release_attach, attach) ? attach : NULL;
}
