/* Cuts a table into batches of one length, wherever its batches ended before. */
#include "column/table.h"
#include "exec/ranges.h"

struct rebatch {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    size_t n_rows;
    struct tv_table table;
};

static tv_status pass_on(struct rebatch *rebatch, struct tv_receiver *next, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch block = {0};
    TV_TRY(tv_table_finish(&rebatch->table, &block, err));
    return next->push(next, &block, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct rebatch *const rebatch = (struct rebatch *)op;
    for (size_t first = 0; first < batch->n_rows;) {
        const size_t n_rows = TV_MIN(batch->n_rows - first, rebatch->n_rows - rebatch->table.n_rows);
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, n_rows, &part), err);
        TV_TRY(tv_table_append(&rebatch->table, &part, err));
        if (rebatch->table.n_rows == rebatch->n_rows) TV_TRY(pass_on(rebatch, next, err));
        first += n_rows;
    }
    return TV_OK;
}

static tv_status give_last(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                           struct tv_error *err)
{
    (void)first, (void)n_rows;
    return tv_table_finish(&((struct rebatch *)state)->table, out, err);
}

static tv_status rest(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    struct rebatch *const rebatch = (struct rebatch *)op;
    const struct tv_ranges last = {rebatch->table.n_rows, rebatch->n_rows, give_last, NULL, rebatch};
    return tv_flow_from_ranges(rebatch->exec, &last, rebatch->schema, out, err);
}

static void release(struct tv_op *op)
{
    tv_table_release(&((struct rebatch *)op)->table);
}

tv_status tv_flow_rebatch(const struct tv_exec *exec, struct tv_flow **flow, size_t n_rows,
                          struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .ordered = true, .process = process, .rest = rest, .release = release};
    struct rebatch *const rebatch = TV_NEW(exec->arena, struct rebatch);
    TV_NEED(rebatch, err);
    *rebatch = (struct rebatch){.op = {&class}, .exec = exec, .schema = (*flow)->schema, .n_rows = n_rows};
    TV_TRY(tv_flow_step(exec, flow, &rebatch->op, rebatch->schema, err));
    TV_NEED(tv_table_init(&rebatch->table, rebatch->schema), err);
    return TV_OK;
}
