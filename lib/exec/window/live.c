/* A window that only looks back, within the groups of a live flow: a streaming step with a state for each. */
#include "exec/live_keys.h"
#include "exec/window/window.h"

struct live_window {
    struct tv_op op;
    struct tv_placed_window placed;
    struct tv_live_keys keys;
    struct tv_window_state state;
};

static void release(struct tv_op *op)
{
    struct live_window *const live = (struct live_window *)op;
    tv_key_table_free(live->keys.table);
    tv_window_state_release(&live->state);
}

static tv_status fail_at_row(const struct tv_exec *exec, struct tv_batch *batch, struct tv_vector *results,
                             struct tv_receiver *next, struct tv_error *err)
{
    if (err->row == TV_NO_ROW) return err->status;
    const size_t width = tv_storage_width(results->storage);
    memset(results->u8 + err->row * width, 0, (batch->n_rows - err->row) * width);
    TV_NEED(tv_batch_add_column(batch, tv_vector_retain(results)), err);
    return tv_fail_after_good_rows(exec, batch, next, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct live_window *const live = (struct live_window *)op;
    const struct tv_window *const window = live->placed.window;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_rows, sizeof *ids);
    TV_AUTO_VECTOR struct tv_vector *results =
        tv_vector_new(tv_type_storage(&window->result.type), batch->n_rows);
    TV_NEED(ids && results, err);
    TV_TRY(tv_live_keys_insert(&live->keys, batch, ids, err));
    TV_NEED(tv_window_state_grow(&live->state, tv_key_table_size(live->keys.table)), err);
    struct tv_window_rows rows = {.end = batch->n_rows, .groups = ids, .out = results};
    for (size_t i = 0; i < window->n_inputs; i++)
        rows.inputs[i] = batch->columns[live->placed.inputs[i]];
    if (window->run(&live->state, &rows, err) != TV_OK)
        return fail_at_row(live->keys.exec, batch, results, next, err);
    TV_NEED(tv_batch_add_column(batch, tv_vector_move(&results)), err);
    return next->push(next, batch, err);
}

tv_status tv_flow_scan_live(const struct tv_window_job *job, struct tv_flow **flow,
                            struct tv_placed_window placed, struct tv_error *err)
{
    static const struct tv_op_class class = {.ordered = true, .process = process, .release = release};
    const struct tv_exec *const exec = job->exec;
    struct live_window *const live = TV_NEW(exec->arena, struct live_window);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 1);
    TV_NEED(live && schema, err);
    *live = (struct live_window){
        .op = {&class},
        .placed = placed,
        .keys = {exec, (*flow)->schema, job->by, .state_bytes = placed.window->slot_size},
        .state.window = placed.window};
    tv_schema_add(schema, &placed.window->result);
    return tv_flow_step(exec, flow, &live->op, schema, err);
}
