/* Windows in memory. The groups are numbered and partitioned by the low bits of their numbers. Threads
 * take a part each, gather its rows in the window's order, and scatter the results. */
#include "base/parallel.h"
#include "column/table.h"
#include "exec/collect.h"
#include "exec/window/halves.h"
#include "exec/window/window.h"
#include "keys/key_table.h"
#include "keys/sort.h"

enum {
    MAX_PART_BITS = 8,
    ROWS_PER_SORT = 1 << 16,
    GROUPS_PER_PART = 1 << 11,
    ROWS_PER_THREAD = 1 << 14,
    ROWS_AT_ONCE = 1 << 12,
    WORKING_BYTES_PER_ROW = 64, /* to sort a part, or for what its windows remember */
    WORKING_BYTES_PER_GROUP = 256,
};

/* The sink that keeps each row's group and the windows' inputs. Its batches have the inputs, then the
 * keys. */
struct window_input {
    struct tv_sink sink;
    const struct tv_context *context;
    size_t n_inputs;
    size_t n_rows;
    size_t n_bytes;
    struct tv_key_table *keys;
    uint32_t *groups;
    struct tv_table table;
    struct tv_batch inputs;
    size_t n_groups;
};

static void release_input(struct window_input *input)
{
    tv_key_table_free(input->keys);
    tv_free(input->groups);
    tv_table_release(&input->table);
    tv_batch_release(&input->inputs);
}

static bool fits(const struct window_input *input, uint64_t planned_bytes)
{
    return tv_memory_allows(input->context, TV_MEMORY_WORK, 2 * input->n_bytes, planned_bytes);
}

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct window_input *const input = (struct window_input *)sink;
    input->n_bytes += tv_batch_flat_bytes(&output->batch);
    if (!fits(input, 0)) return tv_signal(err, TV_ENOUGH);
    struct tv_batch inputs = output->batch;
    TV_TRY(tv_key_table_insert(input->keys, inputs.columns + input->n_inputs, inputs.n_rows,
                               input->groups + input->n_rows, err));
    input->n_rows += inputs.n_rows;
    inputs.n_columns = input->n_inputs;
    inputs.origins = NULL;
    return tv_table_append(&input->table, &inputs, err);
}

/* Lists the distinct input columns and then the keys, and gives each window's inputs as places in the
 * list. */
static size_t list_columns(const struct tv_window_job *job, struct tv_narrowing *read, size_t *places)
{
    for (size_t w = 0; w < job->n_windows; w++)
        for (size_t i = 0; i < job->windows[w].window->n_inputs; i++)
            places[TV_WINDOW_MAX_INPUTS * w + i] = tv_narrowing_place(read, job->windows[w].inputs[i]);
    for (size_t i = 0; i < job->by.count; i++)
        read->columns[read->count + i] = job->by.at[i];
    return read->count;
}

static size_t column_bytes(const struct tv_field *field)
{
    return tv_storage_width(tv_type_storage(&field->type)) + field->nullable;
}

/* Stops short of n_rows if memory runs short. */
static tv_status materialize(const struct tv_window_job *job, struct tv_flow *flow, uint64_t n_rows,
                             struct window_input *input, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_unchanged, .deliver = deliver};
    struct tv_schema inputs = *flow->schema;
    inputs.n_fields = input->n_inputs;
    size_t row_bytes = 3 * sizeof(uint32_t);
    for (size_t i = 0; i < inputs.n_fields; i++)
        row_bytes += column_bytes(&inputs.fields[i]);
    for (size_t i = 0; i < job->n_windows; i++)
        row_bytes += column_bytes(&job->windows[i].window->result);
    if (n_rows > TV_TABLE_MAX_ROWS || (n_rows > 0 && !fits(input, n_rows * row_bytes))) return TV_OK;

    TV_AUTO_FREE enum tv_storage *storages = tv_alloc(job->by.count, sizeof *storages);
    TV_NEED(storages, err);
    for (size_t i = 0; i < job->by.count; i++)
        storages[i] = tv_type_storage(&inputs.fields[inputs.n_fields + i].type);
    input->sink.class = &class;
    input->keys = tv_key_table_new(storages, job->by.count);
    input->groups = tv_alloc(n_rows, sizeof *input->groups);
    TV_NEED(input->keys && input->groups && tv_table_init(&input->table, &inputs), err);
    TV_TRY(tv_flow_run(job->exec, flow, &input->sink, err));
    input->n_groups = tv_key_table_size(input->keys);
    tv_key_table_free(input->keys);
    input->keys = NULL;
    return tv_table_finish(&input->table, &input->inputs, err);
}

struct pass {
    const struct tv_context *context;
    const struct window_input *input;
    struct tv_window_error *first_error;
    unsigned part_bits;
    size_t starts[((size_t)1 << MAX_PART_BITS) + 1];
    uint32_t *rows;   /* those of each part together, in table order */
    uint32_t *groups; /* of those rows, numbered within each part */

    const struct tv_window *window;
    const size_t *places;
    struct tv_vector *out;
    pthread_mutex_t text_lock; /* for keeping long text alive in `out` */
};

/* Small parts sort and remember within the cache, but gathering from many parts reads every line often. */
static unsigned choose_part_bits(const struct tv_window_job *job, size_t n_rows, size_t n_groups)
{
    size_t wanted = TV_MIN(job->exec->context->settings.n_threads, n_rows / ROWS_PER_THREAD);
    wanted = TV_MAX(wanted, n_groups / GROUPS_PER_PART);
    for (size_t i = 0; i < job->n_windows; i++) {
        if (job->windows[i].window->order == TV_VALUE_ORDER) wanted = TV_MAX(wanted, n_rows / ROWS_PER_SORT);
    }
    unsigned bits = 0;
    while (bits < MAX_PART_BITS && ((size_t)1 << bits) < TV_MIN(wanted, n_groups))
        bits++;
    return bits;
}

/* Returns the size of the largest part. */
static size_t partition_rows(struct pass *pass)
{
    const uint32_t *const groups = pass->input->groups;
    const size_t n_rows = pass->input->n_rows;
    const uint32_t mask = ((uint32_t)1 << pass->part_bits) - 1;
    size_t next[(size_t)1 << MAX_PART_BITS] = {0};
    size_t largest = 0;
    for (size_t i = 0; i < n_rows; i++)
        next[groups[i] & mask]++;
    for (size_t part = 0; part <= mask; part++) {
        largest = TV_MAX(largest, next[part]);
        pass->starts[part + 1] = pass->starts[part] + next[part];
        next[part] = pass->starts[part];
    }
    uint32_t *const rows = pass->rows;
    uint32_t *const part_groups = pass->groups;
    const unsigned part_bits = pass->part_bits;
    for (size_t i = 0; i < n_rows; i++) {
        const size_t place = next[groups[i] & mask]++;
        rows[place] = (uint32_t)i;
        part_groups[place] = groups[i] >> part_bits;
    }
    return largest;
}

static void release_rows(struct tv_window_rows *rows)
{
    for (size_t i = 0; i < TV_WINDOW_MAX_INPUTS; i++)
        tv_vector_release(rows->inputs[i]);
    tv_vector_release(rows->out);
}

static tv_status sort_rows(const struct pass *pass, struct tv_window_rows *taken, uint32_t *order,
                           struct tv_error *err)
{
    const struct tv_sort_key key = {taken->inputs[0], pass->window->descending};
    TV_TRY(tv_sort_rows(pass->context, &key, 1, taken->end, order, err));
    TV_NEED(tv_vector_replace(&taken->inputs[0], tv_vector_take(taken->inputs[0], order, taken->end)), err);
    return TV_OK;
}

static tv_status run_rows(struct pass *pass, struct tv_window_state *state, const uint32_t *rows,
                          const uint32_t *groups, size_t n_rows, struct tv_error *err)
{
    const struct tv_window *const window = pass->window;
    __attribute__((cleanup(release_rows))) struct tv_window_rows taken = {.end = n_rows};
    for (size_t i = 0; i < window->n_inputs; i++)
        TV_NEED(taken.inputs[i] = tv_vector_take(pass->input->inputs.columns[pass->places[i]], rows, n_rows),
                err);
    TV_AUTO_FREE uint32_t *order = NULL;
    if (window->order == TV_VALUE_ORDER) {
        TV_NEED(order = tv_alloc(n_rows, 2 * sizeof *order), err);
        TV_TRY(sort_rows(pass, &taken, order, err));
        for (size_t i = 0; i < n_rows; i++)
            order[n_rows + i] = groups[order[i]];
        groups = order + n_rows;
    }
    if (state->n_groups > 1) taken.groups = groups;
    TV_NEED(taken.out = tv_vector_new(pass->out->storage, n_rows), err);
    while (window->run(state, &taken, err) != TV_OK) {
        if (err->row == TV_NO_ROW) return err->status;
        tv_window_error_note(pass->first_error, rows[order ? order[err->row] : err->row], &taken, err);
    }
    /* Back in table order first, since a part is in the cache and the table is not. */
    if (order)
        TV_NEED(tv_vector_replace(&taken.out, tv_vector_scatter(taken.out, order, n_rows, n_rows)), err);
    return tv_window_scatter(pass->out, &pass->text_lock, taken.out, rows, err);
}

static tv_status run_part(void *argument, size_t part, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct pass *const pass = argument;
    const uint32_t *const rows = pass->rows + pass->starts[part];
    const uint32_t *const groups = pass->groups + pass->starts[part];
    const size_t n_rows = pass->starts[part + 1] - pass->starts[part];
    if (n_rows == 0) return TV_OK;
    __attribute__((cleanup(tv_window_state_release))) struct tv_window_state state = {0};
    const size_t n_groups = ((pass->input->n_groups - 1 - part) >> pass->part_bits) + 1;
    TV_NEED(tv_window_state_init(&state, pass->window, n_groups), err);
    if (pass->window->order == TV_VALUE_ORDER) return run_rows(pass, &state, rows, groups, n_rows, err);
    const bool backwards = pass->window->order == TV_REVERSE_ORDER;
    uint32_t reversed_rows[ROWS_AT_ONCE];
    uint32_t reversed_groups[ROWS_AT_ONCE];
    for (size_t n_done = 0; n_done < n_rows; n_done += ROWS_AT_ONCE) {
        const size_t n_now = TV_MIN(n_rows - n_done, (size_t)ROWS_AT_ONCE);
        for (size_t i = 0; backwards && i < n_now; i++) {
            reversed_rows[i] = rows[n_rows - 1 - n_done - i];
            reversed_groups[i] = groups[n_rows - 1 - n_done - i];
        }
        TV_TRY(run_rows(pass, &state, backwards ? reversed_rows : rows + n_done,
                        backwards ? reversed_groups : groups + n_done, n_now, err));
    }
    return TV_OK;
}

static tv_status compute(const struct tv_window_job *job, const struct window_input *input,
                         const size_t *places, struct tv_batch *out, struct tv_error *err)
{
    const size_t n_rows = input->n_rows;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, 2 * sizeof *rows);
    TV_NEED(rows, err);
    struct pass pass = {.context = input->context,
                        .input = input,
                        .first_error = job->first_error,
                        .part_bits = choose_part_bits(job, n_rows, input->n_groups),
                        .rows = rows,
                        .groups = rows + n_rows,
                        .text_lock = PTHREAD_MUTEX_INITIALIZER};
    const size_t n_threads = pass.context->settings.n_threads;
    const size_t n_busy_rows = partition_rows(&pass) * n_threads;
    const size_t n_busy_groups = (input->n_groups >> pass.part_bits) * n_threads;
    const uint64_t working_bytes = TV_MIN(n_rows, n_busy_rows) * WORKING_BYTES_PER_ROW +
                                   TV_MIN(input->n_groups, n_busy_groups) * WORKING_BYTES_PER_GROUP;
    if (n_rows > 0 && !fits(input, working_bytes)) return TV_OK;

    tv_meter_strategy(job->exec->meter, "windows in memory");
    TV_NEED(tv_batch_init(out, job->n_windows, n_rows), err);
    for (size_t i = 0; i < job->n_windows; i++) {
        pass.window = job->windows[i].window;
        pass.places = places + TV_WINDOW_MAX_INPUTS * i;
        pass.out = out->columns[i] = tv_vector_new(tv_type_storage(&pass.window->result.type), n_rows);
        TV_NEED(pass.out && tv_vector_validity(pass.out), err);
        TV_TRY(tv_parallel_for(pass.context, (size_t)1 << pass.part_bits, run_part, &pass, err));
    }
    return TV_OK;
}

tv_status tv_windows_in_memory(const struct tv_window_job *job, struct tv_store *store, struct tv_batch *out,
                               struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t n_places = TV_WINDOW_MAX_INPUTS * job->n_windows;
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    struct tv_narrowing read;
    size_t *const places = tv_arena_array(exec->arena, n_places, sizeof *places);
    TV_NEED(places && tv_narrowing_init(&read, exec->arena, flow->schema->n_fields + job->by.count), err);
    __attribute__((cleanup(release_input))) struct window_input input = {
        .context = exec->context, .n_inputs = list_columns(job, &read, places)};
    TV_TRY(tv_flow_pick(exec, &flow, (struct tv_columns){input.n_inputs + job->by.count, read.columns}, NULL,
                        err));
    TV_TRY(materialize(job, flow, tv_store_rows(store), &input, err));
    return input.n_rows == tv_store_rows(store) ? compute(job, &input, places, out, err) : TV_OK;
}
