/* Keeps and numbers rows by their place in the table. */
#include "exec/ops.h"

struct slice {
    struct tv_op op;
    uint64_t n_to_skip;
    uint64_t n_to_keep;
};

static tv_status slice_rows(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                            struct tv_error *err)
{
    (void)local;
    struct slice *const slice = (struct slice *)op;
    const size_t n_skipped = TV_MIN(slice->n_to_skip, batch->n_selected);
    const size_t n_kept = TV_MIN(slice->n_to_keep, batch->n_selected - n_skipped);
    slice->n_to_skip -= n_skipped;
    slice->n_to_keep -= n_kept;
    if (n_kept < batch->n_selected) TV_NEED(tv_batch_narrow(batch, n_skipped, n_kept), err);
    if (n_kept > 0) TV_TRY(next->push(next, batch, err));
    return slice->n_to_keep == 0 ? tv_signal(err, TV_ENOUGH) : TV_OK;
}

tv_status tv_flow_slice(const struct tv_exec *exec, struct tv_flow **flow, uint64_t n_skipped,
                        uint64_t n_kept, struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ANY, .ordered = true, .process = slice_rows};
    if (n_skipped == 0 && n_kept == TV_ALL_ROWS) return TV_OK;
    struct slice *const slice = TV_NEW(exec->arena, struct slice);
    TV_NEED(slice, err);
    *slice = (struct slice){{&class}, n_skipped, n_kept};
    return tv_flow_step(exec, flow, &slice->op, (*flow)->schema, err);
}

struct numbering {
    struct tv_op op;
    int64_t last;
};

static tv_status number_rows(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                             struct tv_error *err)
{
    (void)local;
    struct numbering *const numbering = (struct numbering *)op;
    struct tv_vector *const numbers = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(tv_batch_add_column(batch, numbers), err);
    if (batch->selection) memset(numbers->i64, 0, batch->n_rows * sizeof *numbers->i64);
    const int64_t first = numbering->last + 1;
    for (size_t i = 0; i < batch->n_selected; i++)
        numbers->i64[tv_batch_row(batch, i)] = first + (int64_t)i;
    numbering->last += (int64_t)batch->n_selected;
    return next->push(next, batch, err);
}

const struct tv_schema *tv_schema_numbered(struct tv_arena *arena, const struct tv_schema *schema)
{
    struct tv_schema *const numbered = tv_schema_copy(arena, schema, 1);
    if (numbered) tv_schema_add(numbered, &(struct tv_field){.name = "", .type = {.id = TV_INT}});
    return numbered;
}

tv_status tv_flow_number(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ANY, .ordered = true, .process = number_rows};
    struct numbering *const numbering = TV_NEW(exec->arena, struct numbering);
    const struct tv_schema *const schema = tv_schema_numbered(exec->arena, (*flow)->schema);
    TV_NEED(numbering && schema, err);
    numbering->op.class = &class;
    return tv_flow_step(exec, flow, &numbering->op, schema, err);
}
