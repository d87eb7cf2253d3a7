/* A spilled join meets a left row in several places, so its counts come from the merged result. */
#include "exec/join/spilled.h"

struct pair_count {
    struct tv_op op;
    struct tv_meter *meter;
    size_t left_number;
    size_t right_number;
    uint64_t n_unmatched;
    int64_t latest_left;
    uint64_t n_matches; /* of that row */
    uint64_t fan_out;
};

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct pair_count *const count = (struct pair_count *)op;
    const struct tv_vector *const left = batch->columns[count->left_number];
    const struct tv_vector *const right = batch->columns[count->right_number];
    for (size_t i = 0; i < batch->n_rows; i++) {
        if ((left->valid && !left->valid[i]) || (right->valid && !right->valid[i])) continue;
        const bool same = left->i64[i] == count->latest_left;
        count->latest_left = left->i64[i];
        count->n_unmatched -= !same;
        count->n_matches = same ? count->n_matches + 1 : 1;
        count->fan_out = TV_MAX(count->fan_out, count->n_matches);
    }
    return next->push(next, batch, err);
}

static tv_status report(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out, (void)err;
    const struct pair_count *const count = (const struct pair_count *)op;
    tv_meter_add(count->meter, TV_ROWS_LEFT_UNMATCHED, count->n_unmatched);
    tv_meter_raise(count->meter, TV_LARGEST_FAN_OUT, count->fan_out);
    return TV_OK;
}

tv_status tv_flow_count_pairs(const struct tv_exec *exec, struct tv_flow **flow, size_t left_number,
                              size_t right_number, uint64_t n_left_rows, struct tv_error *err)
{
    static const struct tv_op_class class = {.ordered = true, .process = process, .rest = report};
    if (!exec->meter) return TV_OK;
    struct pair_count *const count = TV_NEW(exec->arena, struct pair_count);
    TV_NEED(count, err);
    *count = (struct pair_count){{&class}, exec->meter, left_number, right_number, n_left_rows, -1, 0, 0};
    return tv_flow_step(exec, flow, &count->op, (*flow)->schema, err);
}
