/* The last rows of a table, or of each of its groups. */
#include "exec/lift.h"
#include "exec/ranges.h"

#include <inttypes.h>

/* Holds the latest batches, and drops one once enough rows have followed it. At the memory limit it passes
 * them on, to a store, so what it gives is some rows in order that end with the tail. */
struct queue {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    uint64_t n_kept;
    uint64_t n_held;
    struct tv_batch *batches;
    size_t first, end, capacity;
};

static void drop_oldest(struct queue *queue)
{
    queue->n_held -= queue->batches[queue->first].n_selected;
    tv_batch_release(&queue->batches[queue->first++]);
    if (queue->first < queue->end - queue->first) return;
    queue->end -= queue->first;
    memmove(queue->batches, queue->batches + queue->first, queue->end * sizeof *queue->batches);
    queue->first = 0;
}

static tv_status enqueue(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct queue *const queue = (struct queue *)op;
    TV_NEED(tv_reserve(&queue->batches, &queue->capacity, queue->end + 1, sizeof *batch), err);
    queue->n_held += batch->n_selected;
    queue->batches[queue->end++] = tv_batch_move(batch);
    while (queue->first < queue->end &&
           queue->n_held - queue->batches[queue->first].n_selected >= queue->n_kept)
        drop_oldest(queue);
    /* Two batches are no more than what is in flight anyway. */
    if (queue->end - queue->first <= 2 ||
        tv_memory_allows(queue->exec->context, TV_MEMORY_WORK, TV_UNKNOWN_BYTES, 0))
        return TV_OK;
    for (queue->n_held = 0; queue->first < queue->end; queue->first++) {
        TV_TRY(next->push(next, &queue->batches[queue->first], err));
        tv_batch_release(&queue->batches[queue->first]);
    }
    queue->first = queue->end = 0;
    return TV_OK;
}

static tv_status give_batch(void *state, size_t first, size_t n_items, struct tv_batch *out,
                            struct tv_error *err)
{
    (void)n_items, (void)err;
    struct queue *const queue = state;
    *out = tv_batch_move(&queue->batches[queue->first + first]);
    return TV_OK;
}

static tv_status give_held(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    struct queue *const queue = (struct queue *)op;
    const struct tv_ranges held = {queue->end - queue->first, 1, give_batch, NULL, queue};
    return tv_flow_from_ranges(queue->exec, &held, queue->schema, out, err);
}

static void release(struct tv_op *op)
{
    struct queue *const queue = (struct queue *)op;
    for (size_t i = queue->first; i < queue->end; i++)
        tv_batch_release(&queue->batches[i]);
    tv_free(queue->batches);
}

static tv_status tail_of_table(const struct tv_exec *exec, struct tv_flow **flow, uint64_t n_kept,
                               struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED,
                                             .ordered = true,
                                             .process = enqueue,
                                             .rest = give_held,
                                             .release = release};
    struct queue *const queue = TV_NEW(exec->arena, struct queue);
    TV_NEED(queue, err);
    *queue = (struct queue){.op = {&class}, .exec = exec, .schema = (*flow)->schema, .n_kept = n_kept};
    struct tv_store *store;
    TV_TRY(tv_flow_step(exec, flow, &queue->op, queue->schema, err));
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    const uint64_t n_rows = tv_store_rows(store);
    TV_TRY(tv_store_replay(exec, store, true, flow, err));
    return tv_flow_slice(exec, flow, n_rows - TV_MIN(n_rows, n_kept), TV_ALL_ROWS, err);
}

tv_status tv_flow_tail(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                       uint64_t n_kept, struct tv_error *err)
{
    if (by.count == 0) return tail_of_table(exec, flow, n_kept, err);
    const size_t n_columns = (*flow)->schema->n_fields;
    const char *const text =
        tv_arena_printf(exec->arena, "n() - row_number() < %" PRIu64, TV_MIN(n_kept, INT64_MAX));
    TV_NEED(text, err);
    const struct tv_expr *condition;
    TV_TRY(tv_expr_parse(exec->arena, text, NULL, &condition, err));
    TV_TRY(tv_flow_filter_by(exec, flow, by, condition, err));
    return tv_flow_trim(exec, flow, n_columns, err);
}
