#include "exec/fault.h"

#include "exec/window/window.h"

void tv_window_fault_note(struct tv_window_fault *fault, uint64_t row, struct tv_window_rows *rows,
                          const struct tv_error *err)
{
    const size_t width = tv_storage_width(rows->out->storage);
    memset(rows->out->u8 + err->row * width, 0, width);
    rows->first = err->row + 1;
    pthread_mutex_lock(&fault->lock);
    if (row < fault->row) fault->error = *err;
    fault->row = TV_MIN(fault->row, row);
    pthread_mutex_unlock(&fault->lock);
}

tv_status tv_fail_after_good_rows(const struct tv_exec *exec, struct tv_batch *batch,
                                  struct tv_receiver *next, struct tv_error *err)
{
    tv_error_name_origin(exec, batch, err);
    const struct tv_error fault = *err;
    TV_NEED(tv_batch_narrow(batch, 0, fault.row), err);
    TV_TRY(next->push(next, batch, err));
    *err = fault;
    err->row = TV_NO_ROW;
    return fault.status;
}
