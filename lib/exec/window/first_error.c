#include "exec/fault.h"

#include "exec/window/window.h"

void tv_window_error_note(struct tv_window_error *first_error, uint64_t row, struct tv_window_rows *rows,
                          const struct tv_error *err)
{
    const size_t width = tv_storage_width(rows->out->storage);
    memset(rows->out->u8 + err->row * width, 0, width);
    rows->first = err->row + 1;
    pthread_mutex_lock(&first_error->lock);
    if (row < first_error->row) first_error->error = *err;
    first_error->row = TV_MIN(first_error->row, row);
    pthread_mutex_unlock(&first_error->lock);
}

tv_status tv_fail_after_good_rows(const struct tv_exec *exec, struct tv_batch *batch,
                                  struct tv_receiver *next, struct tv_error *err)
{
    tv_error_name_origin(exec, batch, err);
    const struct tv_error first_error = *err;
    TV_NEED(tv_batch_narrow(batch, 0, first_error.row), err);
    TV_TRY(next->push(next, batch, err));
    *err = first_error;
    err->row = TV_NO_ROW;
    return first_error.status;
}
