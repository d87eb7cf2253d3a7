/* Cuts a table into blocks, wherever its batches ended before. */
#include "exec/ranges.h"

struct rebatch {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_block block;
};

static tv_status pass_on(struct rebatch *rebatch, struct tv_receiver *next, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch block = {0};
    TV_TRY(tv_block_finish(&rebatch->block, &block, err));
    return next->push(next, &block, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct rebatch *const rebatch = (struct rebatch *)op;
    for (size_t first = 0; first < batch->n_rows;) {
        TV_TRY(tv_block_fill(&rebatch->block, batch, &first, err));
        if (tv_block_is_full(&rebatch->block)) TV_TRY(pass_on(rebatch, next, err));
    }
    return TV_OK;
}

static tv_status give_last(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                           struct tv_error *err)
{
    (void)first, (void)n_rows;
    return tv_block_finish(&((struct rebatch *)state)->block, out, err);
}

static tv_status rest(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    struct rebatch *const rebatch = (struct rebatch *)op;
    const struct tv_ranges last = {rebatch->block.n_rows, rebatch->block.limit.n_rows, give_last, NULL,
                                   rebatch};
    return tv_flow_from_ranges(rebatch->exec, &last, rebatch->schema, out, err);
}

static void release(struct tv_op *op)
{
    tv_block_release(&((struct rebatch *)op)->block);
}

tv_status tv_flow_blocks(const struct tv_exec *exec, struct tv_flow **flow, struct tv_block_limit limit,
                         struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .ordered = true, .process = process, .rest = rest, .release = release};
    struct rebatch *const rebatch = TV_NEW(exec->arena, struct rebatch);
    TV_NEED(rebatch, err);
    *rebatch = (struct rebatch){.op = {&class}, .exec = exec, .schema = (*flow)->schema};
    TV_TRY(tv_flow_step(exec, flow, &rebatch->op, rebatch->schema, err));
    TV_NEED(tv_block_init(&rebatch->block, rebatch->schema, limit), err);
    return TV_OK;
}

tv_status tv_flow_rebatch(const struct tv_exec *exec, struct tv_flow **flow, size_t n_rows,
                          struct tv_error *err)
{
    const struct tv_schema *const schema = (*flow)->schema;
    const struct tv_block_limit limit = {
        n_rows, tv_memory_batch_bytes(exec->context, schema->n_fields), {.row = tv_schema_row_bytes(schema)}};
    return tv_flow_blocks(exec, flow, limit, err);
}
