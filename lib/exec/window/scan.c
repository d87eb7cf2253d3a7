/* Windows as a streaming step, which holds the state of one group at a time. */
#include "exec/window/window.h"
#include "keys/sort.h"

struct scan {
    struct tv_op op;
    const struct tv_exec *exec;
    struct tv_window_error *first_error;
    struct tv_columns by;
    const struct tv_placed_window *windows;
    size_t n_windows;
    size_t lookahead_counts;
    size_t number;
    struct tv_window_state *states;
    struct tv_sort_key *keys;      /* of this batch */
    struct tv_sort_key *last_keys; /* of the batch before, whose vectors are retained */
    size_t last_row;
};

static tv_status make_flat(struct tv_batch *batch, size_t column, struct tv_vector **out,
                           struct tv_error *err)
{
    struct tv_vector **const slot = &batch->columns[column];
    TV_TRY(tv_vector_unpack(slot, err));
    TV_NEED(tv_vector_replace(slot, tv_vector_flatten(*slot)), err);
    *out = *slot;
    return TV_OK;
}

static tv_status find_inputs(struct scan *scan, const struct tv_placed_window *placed, struct tv_batch *batch,
                             struct tv_window_rows *rows, struct tv_error *err)
{
    struct tv_vector *vector;
    for (size_t i = 0; i < scan->by.count; i++) {
        TV_TRY(make_flat(batch, scan->by.at[i], &vector, err));
        scan->keys[i].vector = vector;
    }
    for (size_t i = 0; i < placed->window->n_inputs; i++)
        TV_TRY(make_flat(batch, placed->inputs[i], &rows->inputs[i], err));
    if (scan->lookahead_counts == TV_NO_COLUMN) return TV_OK;
    TV_TRY(make_flat(batch, scan->lookahead_counts, &vector, err));
    rows->lookahead_counts = vector->i64;
    return TV_OK;
}

static tv_status run_group(struct scan *scan, struct tv_window_state *state, struct tv_batch *batch,
                           struct tv_window_rows *rows, struct tv_error *err)
{
    while (state->window->run(state, rows, err) != TV_OK) {
        if (err->row == TV_NO_ROW || scan->number == TV_NO_COLUMN) return err->status;
        struct tv_vector *numbers;
        TV_TRY(make_flat(batch, scan->number, &numbers, err));
        tv_window_error_note(scan->first_error, (uint64_t)numbers->i64[err->row] - 1, rows, err);
    }
    return TV_OK;
}

static tv_status run_groups(struct scan *scan, struct tv_window_state *state, struct tv_batch *batch,
                            size_t n_rows, struct tv_window_rows *rows, struct tv_error *err)
{
    const size_t n_keys = scan->by.count;
    bool continues = n_keys == 0 || !scan->last_keys[0].vector ||
                     tv_sort_compare(scan->last_keys, scan->last_row, scan->keys, 0, n_keys) == 0;
    for (; rows->first < n_rows; rows->first = rows->end, continues = false) {
        rows->end = n_keys == 0 ? n_rows : rows->first + 1;
        while (rows->end < n_rows &&
               tv_sort_compare(scan->keys, rows->first, scan->keys, rows->end, n_keys) == 0)
            rows->end++;
        if (!continues) tv_window_state_clear(state);
        TV_TRY(run_group(scan, state, batch, rows, err));
    }
    return TV_OK;
}

static void forget_keys(struct scan *scan)
{
    for (size_t i = 0; i < scan->by.count; i++)
        tv_vector_release((struct tv_vector *)scan->last_keys[i].vector);
}

/* Computes the first n_rows. The results from a bad row on are zero. */
static tv_status add_results(struct scan *scan, size_t window, struct tv_batch *batch, size_t n_rows,
                             struct tv_error *err)
{
    const struct tv_placed_window *const placed = &scan->windows[window];
    struct tv_vector *const results =
        tv_vector_new(tv_type_storage(&placed->window->result.type), batch->n_rows);
    TV_NEED(tv_batch_add_column(batch, results), err);
    struct tv_window_rows rows = {.out = results};
    TV_TRY(find_inputs(scan, placed, batch, &rows, err));
    const tv_status status = run_groups(scan, &scan->states[window], batch, n_rows, &rows, err);
    const size_t n_good = status == TV_OK ? n_rows : TV_MIN(n_rows, err->row),
                 width = tv_storage_width(results->storage);
    memset(results->u8 + n_good * width, 0, (batch->n_rows - n_good) * width);
    return status;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct scan *const scan = (struct scan *)op;
    size_t n_good = batch->n_rows;
    for (size_t i = 0; i < scan->n_windows; i++) {
        struct tv_error failure;
        if (add_results(scan, i, batch, n_good, &failure) == TV_OK) continue;
        *err = failure;
        if (err->row == TV_NO_ROW) return err->status;
        n_good = err->row;
    }
    if (n_good < batch->n_rows) return tv_fail_after_good_rows(scan->exec, batch, next, err);
    forget_keys(scan);
    for (size_t i = 0; i < scan->by.count; i++)
        scan->last_keys[i].vector = tv_vector_retain(batch->columns[scan->by.at[i]]);
    scan->last_row = batch->n_rows - 1;
    return next->push(next, batch, err);
}

static void release(void *opaque)
{
    struct scan *const scan = opaque;
    forget_keys(scan);
    for (size_t i = 0; i < scan->n_windows; i++)
        tv_window_state_release(&scan->states[i]);
}

tv_status tv_flow_scan(const struct tv_window_job *job, struct tv_flow **flow, size_t lookahead_counts,
                       size_t number, struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const struct tv_columns by = job->by;
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, .ordered = true, .process = process};
    struct scan *const scan = TV_NEW(exec->arena, struct scan);
    struct tv_sort_key *const keys = tv_arena_array(exec->arena, 2 * by.count, sizeof *keys);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, job->n_windows);
    struct tv_window_state *const states = tv_arena_array(exec->arena, job->n_windows, sizeof *states);
    TV_NEED(scan && states && keys && schema, err);
    *scan = (struct scan){.op = {&class},
                          .exec = exec,
                          .first_error = job->first_error,
                          .by = by,
                          .number = number,
                          .windows = job->windows,
                          .states = states,
                          .lookahead_counts = lookahead_counts,
                          .keys = keys,
                          .last_keys = keys + by.count};
    TV_NEED(tv_arena_defer(exec->arena, release, scan), err);
    for (; scan->n_windows < job->n_windows; scan->n_windows++) {
        const struct tv_window *const window = job->windows[scan->n_windows].window;
        TV_NEED(tv_window_state_init(&states[scan->n_windows], window, 1), err);
        tv_schema_add(schema, &window->result);
    }
    return tv_flow_step(exec, flow, &scan->op, schema, err);
}
