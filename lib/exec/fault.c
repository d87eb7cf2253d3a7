#include "exec/fault.h"

#include <inttypes.h>

void tv_error_name_origin(const struct tv_exec *exec, struct tv_batch *batch, struct tv_error *err)
{
    struct tv_error ignored;
    union tv_cell origin;
    if (!exec->history || !batch->origins || tv_vector_unpack(&batch->origins, &ignored) != TV_OK) return;
    if (!tv_vector_get(batch->origins, tv_batch_row(batch, err->row), &origin)) return;
    const uint64_t input = (uint64_t)origin.i64 >> TV_ORIGIN_ROW_BITS;
    const uint64_t row = (uint64_t)origin.i64 - (input << TV_ORIGIN_ROW_BITS);
    if (input < exec->history->n_inputs && row > 0)
        tv_error_prefix(err, "row %" PRIu64 " of %s: ", row, exec->history->inputs[input]);
}

tv_status tv_change_and_push(const struct tv_exec *exec, tv_batch_change *change, struct tv_op *op,
                             void *local, struct tv_batch *batch, struct tv_receiver *next,
                             struct tv_error *err)
{
    if (TV_LIKELY(change(op, local, batch, err) == TV_OK)) return next->push(next, batch, err);

    /* Kernels run one after another, so a later one may fail at an earlier row. */
    struct tv_error first;
    do {
        if (err->row >= batch->n_selected) return err->status;
        tv_error_name_origin(exec, batch, err);
        first = *err;
        first.row = TV_NO_ROW;
        TV_NEED(tv_batch_narrow(batch, 0, err->row), err);
    } while (batch->n_selected > 0 && change(op, local, batch, err) != TV_OK);
    if (batch->n_selected > 0) TV_TRY(next->push(next, batch, err));
    *err = first;
    return first.status;
}

tv_status tv_load_and_push(struct tv_batch *batch, const bool *wanted, struct tv_receiver *next,
                           struct tv_error *err)
{
    if (batch->n_selected == 0) return TV_OK;
    if (TV_LIKELY(tv_batch_load(batch, wanted, err) == TV_OK)) return next->push(next, batch, err);
    if (err->row >= batch->n_selected) return err->status;
    struct tv_error first = *err;
    first.row = TV_NO_ROW;
    TV_NEED(tv_batch_narrow(batch, 0, err->row), err);
    TV_TRY(tv_load_and_push(batch, wanted, next, err));
    *err = first;
    return first.status;
}
