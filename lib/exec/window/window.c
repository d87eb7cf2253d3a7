#include "exec/window/window.h"

#include "exec/calls.h"
#include "exec/window/halves.h"

/* Adds a column with the window's lookahead: the count of its input in each group, or in each run of ties. */
static tv_status add_lookahead_counts(const struct tv_window_job *job, struct tv_flow **flow,
                                      struct tv_placed_window placed, struct tv_error *err)
{
    struct tv_arena *const arena = job->exec->arena;
    size_t *const keys = tv_arena_array(arena, job->by.count + 1, sizeof *keys);
    struct tv_group_aggregate *const count = TV_NEW(arena, struct tv_group_aggregate);
    struct tv_group_request *const request = TV_NEW(arena, struct tv_group_request);
    TV_NEED(keys && count && request, err);
    size_t n_keys = 0;
    for (; n_keys < job->by.count; n_keys++)
        keys[n_keys] = job->by.at[n_keys];
    if (placed.window->lookahead == TV_LOOKAHEAD_TIES) keys[n_keys++] = placed.inputs[0];
    const struct tv_bound *counted = placed.window->inputs[0];
    struct tv_group_call call = {.context = job->exec->context, .arena = arena, .args = &counted, .name = ""};
    const struct tv_expr *const input = tv_expr_leaf(arena, TV_EXPR_COLUMN, "");
    TV_TRY(tv_expr_call(arena, "count", &input, 1, &call.expr, err));
    TV_TRY(tv_aggregate_bind(&call, &count->aggregate, err));
    count->inputs = placed.inputs;
    *request = (struct tv_group_request){.keys = {n_keys, keys}, .n_aggregates = 1, .aggregates = count};
    return tv_flow_spread(job->exec, flow, request, err);
}

/* Sorts by the keys, then into the window's order, if there is a window, and last by the rows' numbers. */
static tv_status sort_for(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                          const struct tv_placed_window *placed, size_t number, struct tv_error *err)
{
    struct tv_sort_column *const keys = tv_arena_array(exec->arena, by.count + 2, sizeof *keys);
    struct tv_sort_request *const request = TV_NEW(exec->arena, struct tv_sort_request);
    TV_NEED(keys && request, err);
    const enum tv_window_order order = placed ? placed->window->order : TV_TABLE_ORDER;
    size_t n_keys = 0;
    for (; n_keys < by.count; n_keys++)
        keys[n_keys].column = by.at[n_keys];
    if (order == TV_VALUE_ORDER)
        keys[n_keys++] = (struct tv_sort_column){placed->inputs[0], placed->window->descending};
    keys[n_keys++] = (struct tv_sort_column){number, order == TV_REVERSE_ORDER};
    *request = (struct tv_sort_request){.n_keys = n_keys, .keys = keys, .top = TV_ALL_ROWS};
    return tv_flow_sort(exec, flow, request, err);
}

static bool same_order(const struct tv_placed_window *a, const struct tv_placed_window *b)
{
    return a->window->order == b->window->order && a->window->descending == b->window->descending &&
           (a->window->order != TV_VALUE_ORDER || a->inputs[0] == b->inputs[0]);
}

/* So many of the job's windows from `first` on can be computed by one step. */
static size_t count_together(const struct tv_window_job *job, size_t first)
{
    const struct tv_placed_window *const windows = job->windows + first;
    size_t count = 1;
    while (first + count < job->n_windows && !windows->window->lookahead &&
           !windows[count].window->lookahead && same_order(windows, windows + count))
        count++;
    return count;
}

static tv_status compute_by_sorting(const struct tv_window_job *job, struct tv_flow **flow,
                                    struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t number = (*flow)->schema->n_fields;
    TV_AUTO_FREE size_t *results = tv_alloc(job->n_windows, sizeof *results);
    TV_NEED(results, err);
    tv_meter_strategy(exec->meter, "windows between sorts");
    TV_TRY(tv_flow_number(exec, flow, err));
    struct tv_window_job together = *job;
    for (size_t i = 0; i < job->n_windows; i += together.n_windows) {
        const struct tv_placed_window *const placed = together.windows = &job->windows[i];
        together.n_windows = count_together(job, i);
        const size_t lookahead_counts = placed->window->lookahead ? (*flow)->schema->n_fields : TV_NO_COLUMN;
        if (placed->window->lookahead) TV_TRY(add_lookahead_counts(job, flow, *placed, err));
        if (i == 0 || !same_order(placed, placed - 1))
            TV_TRY(sort_for(exec, flow, job->by, placed, number, err));
        for (size_t k = 0; k < together.n_windows; k++)
            results[i + k] = (*flow)->schema->n_fields + k;
        TV_TRY(tv_flow_scan(&together, flow, lookahead_counts, number, err));
    }
    TV_TRY(sort_for(exec, flow, (struct tv_columns){0}, NULL, number, err));
    return tv_flow_keep_then(exec, flow, number, (struct tv_columns){job->n_windows, results}, NULL, err);
}

static tv_half_computer compute_half;

/* Leaves results that fit in memory with `attach`, and adds the others to the flow. */
static tv_status compute(const struct tv_window_job *job, struct tv_flow **flow, struct tv_attach *attach,
                         struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, job->n_windows);
    TV_NEED(attach && schema, err);
    for (size_t i = 0; i < job->n_windows; i++)
        tv_schema_add(schema, &job->windows[i].window->result);
    size_t n_steps = 0;
    for (size_t i = 0; i < job->n_windows; i += count_together(job, i))
        n_steps++;
    struct tv_store *store;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    TV_TRY(tv_windows_in_memory(job, store, &attach->results, err));
    if (attach->results.n_columns == 0 && n_steps > TV_MOST_UNDIVIDED_WINDOWS) {
        TV_TRY(tv_flow_in_halves(exec, store, compute_half, job, job->n_windows, flow, err));
    } else {
        TV_TRY(tv_store_replay(exec, store, true, flow, err));
        if (attach->results.n_columns == 0) TV_TRY(compute_by_sorting(job, flow, err));
    }
    return tv_flow_step(exec, flow, &attach->op, schema, err);
}

/* A bad row is noted for the whole job, and fails only there. */
static tv_status compute_half(const struct tv_exec *exec, const void *whole, size_t first, size_t count,
                              struct tv_flow **flow, struct tv_error *err)
{
    struct tv_window_job job = *(const struct tv_window_job *)whole;
    struct tv_placed_window *const windows =
        tv_arena_copy(exec->arena, job.windows + first, count, sizeof *windows);
    struct tv_narrowing read;
    TV_NEED(windows && tv_narrowing_init(&read, exec->arena, (*flow)->schema->n_fields), err);
    TV_NEED(job.by.at = tv_narrowing_places(&read, exec->arena, job.by.at, job.by.count), err);
    for (struct tv_placed_window *placed = windows; placed < windows + count; placed++)
        TV_NEED(placed->inputs =
                    tv_narrowing_places(&read, exec->arena, placed->inputs, placed->window->n_inputs),
                err);
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){read.count, read.columns}, NULL, err));
    job.exec = exec;
    job.windows = windows;
    job.n_windows = count;
    return compute(&job, flow, tv_attach_new(exec), err);
}

tv_status tv_flow_windows(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                          struct tv_placed_window *windows, size_t n_windows, struct tv_error *err)
{
    struct tv_placed_window *const streaming = tv_arena_array(exec->arena, n_windows, sizeof *streaming);
    TV_NEED(streaming, err);
    struct tv_window_job job = {.exec = exec, .by = by, .windows = windows},
                         passing = {.exec = exec, .by = by, .windows = streaming};
    for (size_t i = 0; i < n_windows; i++) {
        if (by.count == 0 && windows[i].window->order == TV_TABLE_ORDER)
            streaming[passing.n_windows++] = windows[i];
        else if (windows[i].window->order == TV_TABLE_ORDER && tv_flow_is_live(*flow))
            TV_TRY(tv_flow_scan_live(&job, flow, windows[i], err));
        else
            windows[job.n_windows++] = windows[i];
    }
    if (passing.n_windows > 0) TV_TRY(tv_flow_scan(&passing, flow, TV_NO_COLUMN, TV_NO_COLUMN, err));
    if (job.n_windows == 0) return TV_OK;
    struct tv_attach *const attach = tv_attach_new(exec);
    TV_NEED(attach, err);
    job.first_error = &attach->first_error;
    return compute(&job, flow, attach, err);
}
