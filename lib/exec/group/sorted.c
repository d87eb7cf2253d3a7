/* Groups of rows that come in the order of their keys, as a streaming step. Only the last group stays open.
 */
#include "column/show.h"
#include "column/text_facts.h"
#include "exec/as_typed.h"
#include "keys/sort.h"

#include <inttypes.h>

#define SHOWN_KEY_BYTES 120

/* A batch starts with the keys as they are shown. */
struct sorted_groups {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *input;
    const struct tv_schema *results;
    struct tv_columns order; /* the keys as they are compared */
    size_t n_aggregates;
    const struct tv_group_aggregate *aggregates;

    void **states;        /* in which the open group is number 0 */
    struct tv_batch open; /* its first row */
    uint64_t n_rows;
};

struct row {
    const struct tv_batch *batch;
    size_t index;
};

static void forget_groups(struct tv_op *op)
{
    struct sorted_groups *const groups = (struct sorted_groups *)op;
    for (size_t a = 0; a < groups->n_aggregates; a++) {
        if (groups->states[a]) groups->aggregates[a].aggregate->class->destroy(groups->states[a]);
        groups->states[a] = NULL;
    }
    tv_batch_release(&groups->open);
    groups->open = (struct tv_batch){0};
}

static void show_keys(struct tv_bytes *out, const struct sorted_groups *groups, struct row row)
{
    const struct tv_schema keys = {groups->order.count, groups->input->fields, 0};
    tv_show_row(out, &keys, NULL, row.batch, row.index, SHOWN_KEY_BYTES);
}

static tv_status fail_fallen(const struct sorted_groups *groups, struct row before, struct row row,
                             struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    show_keys(&text, groups, row);
    tv_bytes_add_text(&text, " follows ");
    show_keys(&text, groups, before);
    TV_NEED(!text.failed, err);
    tv_fail(err, TV_ERR_BAD_INPUT, "--sorted needs rising keys, but in row %" PRIu64 " %.*s",
            groups->n_rows + row.index + 1, (int)text.size, text.data);
    return tv_hint(err, "leave out --sorted, or put tv-sort before it; nulls come last");
}

static tv_status starts_group(const struct sorted_groups *groups, struct row before, struct row row,
                              bool *out, struct tv_error *err)
{
    *out = false;
    for (size_t k = 0; k < groups->order.count && !*out; k++) {
        const size_t column = groups->order.at[k];
        const int order =
            tv_sort_compare(&(struct tv_sort_key){.vector = before.batch->columns[column]}, before.index,
                            &(struct tv_sort_key){.vector = row.batch->columns[column]}, row.index, 1);
        if (order > 0) return fail_fallen(groups, before, row, err);
        *out = order < 0;
        const struct tv_field *const key = &groups->input->fields[k];
        if (order == 0 && column != k && key->text.kind != TV_TEXT_VERBATIM)
            TV_TRY(tv_check_key_spellings(*key->name ? key->name : key->origin,
                                          &before.batch->columns[k]->str[before.index],
                                          &row.batch->columns[k]->str[row.index], err));
    }
    return TV_OK;
}

/* The groups of a batch's rows, up to any row that is out of order. */
struct runs {
    size_t n_rows;
    uint32_t *ids;
    size_t count;
    uint32_t *starts; /* the first row of each; for an open group, 0 */
};

static tv_status find_runs(const struct sorted_groups *groups, const struct tv_batch *batch,
                           struct runs *runs, struct tv_error *err)
{
    struct row head = groups->open.n_rows > 0 ? (struct row){&groups->open, 0} : (struct row){batch, 0};
    runs->starts[runs->count++] = 0;
    for (; runs->n_rows < batch->n_rows; runs->n_rows++) {
        const struct row row = {batch, runs->n_rows};
        bool is_new = false;
        TV_TRY(starts_group(groups, head, row, &is_new, err));
        if (is_new) {
            head = row;
            runs->starts[runs->count++] = (uint32_t)row.index;
        }
        runs->ids[row.index] = (uint32_t)runs->count - 1;
    }
    return TV_OK;
}

/* Adds the rows from `first` to `end`, whose groups are below n_groups. */
static tv_status update(struct sorted_groups *groups, const struct tv_batch *batch, size_t first, size_t end,
                        const uint32_t *ids, size_t n_groups, struct tv_error *err)
{
    if (first == end) return TV_OK;
    TV_AUTO_BATCH struct tv_batch part = {0};
    TV_AUTO_FREE uint64_t *positions = tv_alloc(end - first, sizeof *positions);
    TV_NEED(positions && tv_batch_slice(batch, first, end - first, &part), err);
    for (size_t i = 0; i < part.n_rows; i++)
        positions[i] = groups->n_rows + first + i;
    for (size_t a = 0; a < groups->n_aggregates; a++) {
        const struct tv_aggregate *const aggregate = groups->aggregates[a].aggregate;
        struct tv_vector *inputs[TV_AGGREGATE_MAX_INPUTS] = {0};
        for (size_t i = 0; i < aggregate->n_inputs; i++)
            inputs[i] = part.columns[groups->aggregates[a].inputs[i]];
        if (!groups->states[a]) groups->states[a] = aggregate->class->create(aggregate);
        TV_NEED(groups->states[a] && aggregate->class->grow(groups->states[a], n_groups), err);
        TV_TRY(aggregate->class->update(
            groups->states[a], &(struct tv_aggregate_rows){part.n_rows, ids + first, inputs, positions},
            err));
    }
    return TV_OK;
}

static tv_status seal(const struct sorted_groups *groups, struct tv_error *err)
{
    for (size_t a = 0; a < groups->n_aggregates; a++) {
        const struct tv_aggregate_class *const class = groups->aggregates[a].aggregate->class;
        if (class->seal) TV_TRY(class->seal(groups->states[a], err));
    }
    return TV_OK;
}

/* The results of `count` sealed groups from `first` on, which start in these rows of the batch. */
static tv_status finish(const struct sorted_groups *groups, const struct tv_batch *batch,
                        const uint32_t *starts, size_t first, size_t count, struct tv_batch *out,
                        struct tv_error *err)
{
    const size_t n_keys = groups->order.count;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(count, sizeof *ids);
    TV_NEED(ids && tv_batch_init(out, n_keys + groups->n_aggregates, count), err);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)(first + i);
    for (size_t k = 0; k < n_keys; k++)
        TV_NEED(out->columns[k] = tv_vector_take(batch->columns[k], starts + first, count), err);
    for (size_t a = 0; a < groups->n_aggregates; a++) {
        const struct tv_aggregate_class *const class = groups->aggregates[a].aggregate->class;
        if (class->final(groups->states[a], ids, count, &out->columns[n_keys + a], err) == TV_OK) continue;
        TV_AUTO_BYTES struct tv_bytes keys = {0};
        if (err->row != TV_NO_ROW) show_keys(&keys, groups, (struct row){out, err->row});
        return keys.size > 0 ? tv_error_prefix(err, "group %.*s: ", (int)keys.size, keys.data) : err->status;
    }
    return TV_OK;
}

/* Where a result fails, the groups before it still go on. */
static tv_status send(const struct sorted_groups *groups, const struct tv_batch *batch,
                      const uint32_t *starts, size_t first, size_t count, struct tv_receiver *next,
                      struct tv_error *err)
{
    if (count == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch results = {0};
    struct tv_error fault;
    if (finish(groups, batch, starts, first, count, &results, &fault) == TV_OK)
        return next->push(next, &results, err);
    if (fault.row != TV_NO_ROW) TV_TRY(send(groups, batch, starts, first, fault.row, next, err));
    *err = fault;
    err->row = TV_NO_ROW;
    return fault.status;
}

/* Sends all groups but the last. */
static tv_status close_groups(struct sorted_groups *groups, const struct tv_batch *batch,
                              const struct runs *runs, struct tv_receiver *next, struct tv_error *err)
{
    const size_t n_closed = runs->count - 1, n_earlier = groups->open.n_rows;
    TV_TRY(update(groups, batch, 0, runs->starts[n_closed], runs->ids, n_closed, err));
    TV_TRY(seal(groups, err));
    TV_TRY(send(groups, &groups->open, runs->starts, 0, n_earlier, next, err));
    TV_TRY(send(groups, batch, runs->starts, n_earlier, n_closed - n_earlier, next, err));
    forget_groups(&groups->op);
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct sorted_groups *const groups = (struct sorted_groups *)op;
    TV_AUTO_FREE uint32_t *room = tv_alloc(2 * batch->n_rows + 1, sizeof *room);
    TV_NEED(room, err);
    struct runs runs = {.ids = room, .starts = room + batch->n_rows};
    struct tv_error fault;
    const tv_status ordered = find_runs(groups, batch, &runs, &fault);
    if (runs.count > 1) TV_TRY(close_groups(groups, batch, &runs, next, err));
    if (ordered != TV_OK) return (*err = fault).status;

    const size_t start = runs.starts[runs.count - 1];
    memset(runs.ids + start, 0, (batch->n_rows - start) * sizeof *runs.ids);
    TV_TRY(update(groups, batch, start, batch->n_rows, runs.ids, 1, err));
    TV_NEED(groups->open.n_rows > 0 || tv_batch_slice(batch, start, 1, &groups->open), err);
    groups->n_rows += batch->n_rows;
    return TV_OK;
}

static tv_status send_last(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    const struct sorted_groups *const groups = (const struct sorted_groups *)op;
    if (groups->open.n_rows == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch results = {0};
    TV_TRY(seal(groups, err));
    TV_TRY(finish(groups, &groups->open, &(uint32_t){0}, 0, 1, &results, err));
    return tv_flow_from_batch(groups->exec, &results, groups->results, out, err);
}

/* Leaves the flow with the keys, and then the inputs of each aggregate. */
static tv_status pick_inputs(struct sorted_groups *groups, struct tv_flow **flow,
                             const struct tv_group_request *request, struct tv_error *err)
{
    struct tv_arena *const arena = groups->exec->arena;
    const size_t max_columns = request->keys.count + TV_AGGREGATE_MAX_INPUTS * request->n_aggregates;
    size_t *const picked = tv_arena_array(arena, max_columns, sizeof *picked);
    const size_t *const places = tv_first_columns(arena, max_columns, 0);
    struct tv_group_aggregate *const aggregates =
        tv_arena_copy(arena, request->aggregates, request->n_aggregates, sizeof *aggregates);
    TV_NEED(picked && places && aggregates, err);
    size_t count = request->keys.count;
    memcpy(picked, request->keys.at, count * sizeof *picked);
    for (size_t a = 0; a < request->n_aggregates; a++) {
        aggregates[a].inputs = places + count;
        for (size_t i = 0; i < aggregates[a].aggregate->n_inputs; i++)
            picked[count++] = request->aggregates[a].inputs[i];
    }
    groups->aggregates = aggregates;
    groups->order = (struct tv_columns){request->keys.count, places};
    return tv_flow_pick(groups->exec, flow, (struct tv_columns){count, picked}, NULL, err);
}

tv_status tv_flow_group_sorted(const struct tv_exec *exec, struct tv_flow **flow,
                               const struct tv_group_request *request, struct tv_error *err)
{
    static const struct tv_op_class class = {
        .ordered = true, .process = process, .rest = send_last, .release = forget_groups};
    struct sorted_groups *const groups = TV_NEW(exec->arena, struct sorted_groups);
    void **const states = tv_arena_array(exec->arena, request->n_aggregates, sizeof *states);
    TV_NEED(groups && states, err);
    *groups = (struct sorted_groups){
        .op = {&class}, .exec = exec, .n_aggregates = request->n_aggregates, .states = states};
    TV_TRY(pick_inputs(groups, flow, request, err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_ORDER, &groups->order, err));
    groups->input = (*flow)->schema;
    struct tv_schema *const results = tv_schema_copy(exec->arena, groups->input, request->n_aggregates);
    TV_NEED(groups->results = results, err);
    results->n_fields = request->keys.count;
    for (size_t a = 0; a < request->n_aggregates; a++)
        tv_schema_add(results, &request->aggregates[a].aggregate->result);
    return tv_flow_step(exec, flow, &groups->op, results, err);
}
