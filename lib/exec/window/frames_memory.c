/* Frames in memory. The sorted rows are one page, which threads share out where groups start. */
#include "base/memory_manager.h"
#include "base/parallel.h"
#include "column/table.h"
#include "exec/store.h"
#include "exec/window/frames.h"
#include "keys/key_table.h"

enum { ROWS_AT_ONCE = 1 << 12, ROWS_PER_TASK = 1 << 16, SORT_BYTES_PER_ROW = 48 };

struct pass {
    const struct tv_frame_job *job;
    size_t n_rows;
    size_t n_tasks;
    uint32_t *order;
    struct tv_batch input; /* the keys, then the paged columns */
    struct tv_batch keys;  /* the same keys, but the groups' number for theirs */
    struct tv_sort_key *sort_keys;
    struct tv_batch page;
    struct tv_batch *out;
    pthread_mutex_t text_lock;
};

static void release_pass(struct pass *pass)
{
    tv_free(pass->order);
    tv_free(pass->sort_keys);
    tv_batch_release(&pass->input);
    tv_batch_release(&pass->keys);
    tv_batch_release(&pass->page);
}

static size_t field_bytes(const struct tv_field *field)
{
    return tv_storage_width(tv_type_storage(&field->type)) + 1;
}

/* Each column is there up to three times: growing, and then before and after the sort. */
static bool fits(const struct tv_frame_job *job, const struct tv_store *store, const struct tv_schema *input)
{
    size_t row_bytes = SORT_BYTES_PER_ROW, n_texts = 0;
    for (size_t i = 0; i < input->n_fields; i++) {
        row_bytes += 3 * field_bytes(&input->fields[i]);
        n_texts += input->fields[i].type.id == TV_STR;
    }
    for (size_t i = 0; i < job->n_frames; i++) {
        row_bytes += field_bytes(&job->frames[i].framed->result) + tv_framed_row_bytes(job->frames[i].framed);
        n_texts += job->frames[i].framed->result.type.id == TV_STR;
    }
    const uint64_t n_rows = tv_store_rows(store);
    return n_rows == 0 || (n_rows <= TV_TABLE_MAX_ROWS &&
                           tv_memory_allows(job->exec->context, TV_MEMORY_WORK, 0,
                                            n_rows * row_bytes + n_texts * tv_store_bytes(store)));
}

static tv_status number_groups(const struct pass *pass, const struct tv_schema *input, struct tv_vector *out,
                               struct tv_error *err)
{
    const size_t n_by = pass->job->n_by;
    const size_t *const columns = tv_first_columns(pass->job->exec->arena, n_by, 0);
    struct tv_key_table *const table =
        columns ? tv_key_table_for(input, (struct tv_columns){n_by, columns}) : NULL;
    TV_NEED(table, err);
    const tv_status status = tv_key_table_insert(table, pass->input.columns, pass->n_rows, pass->order, err);
    tv_key_table_free(table);
    for (size_t i = 0; status == TV_OK && i < pass->n_rows; i++)
        out->i64[i] = pass->order[i];
    return status;
}

static tv_status sort_rows(struct pass *pass, const struct tv_schema *input, struct tv_error *err)
{
    const struct tv_frame_job *const job = pass->job;
    const size_t n_by = job->n_by > 0, n_keys = n_by + job->n_keys - job->n_by;
    pass->order = tv_alloc(pass->n_rows, sizeof *pass->order);
    pass->sort_keys = tv_alloc_zeroed(n_keys, sizeof *pass->sort_keys);
    TV_NEED(pass->order && pass->sort_keys && tv_batch_init(&pass->keys, n_keys, pass->n_rows), err);
    if (n_by > 0) {
        TV_NEED(pass->sort_keys[0].vector = pass->keys.columns[0] = tv_vector_new(TV_STORE_I64, pass->n_rows),
                err);
        TV_TRY(number_groups(pass, input, pass->keys.columns[0], err));
    }
    for (size_t k = n_by, given = job->n_by; k < n_keys; k++, given++) {
        pass->keys.columns[k] = tv_vector_retain(pass->input.columns[given]);
        pass->sort_keys[k] = (struct tv_sort_key){pass->keys.columns[k], job->keys[given].descending};
    }
    for (size_t i = 0; n_keys == 0 && i < pass->n_rows; i++)
        pass->order[i] = (uint32_t)i;
    return n_keys == 0
               ? TV_OK
               : tv_sort_rows(job->exec->context, pass->sort_keys, n_keys, pass->n_rows, pass->order, err);
}

/* The first column of the page is the boundaries. */
static tv_status gather_column(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct pass *const pass = argument;
    const size_t n_keys = pass->keys.n_columns;
    struct tv_vector **const to =
        task < n_keys ? &pass->keys.columns[task] : &pass->page.columns[1 + task - n_keys];
    struct tv_vector *const from =
        task < n_keys ? *to : pass->input.columns[pass->job->n_keys + task - n_keys];
    TV_NEED(tv_vector_replace(to, tv_vector_take(from, pass->order, pass->n_rows)), err);
    if (task < n_keys) pass->sort_keys[task].vector = *to;
    return TV_OK;
}

static tv_status find_boundaries(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker, (void)err;
    const struct pass *const pass = argument;
    const struct tv_sort_key *const keys = pass->sort_keys;
    uint8_t *const boundaries = pass->page.columns[0]->u8;
    for (size_t i = task * ROWS_PER_TASK; i < TV_MIN((task + 1) * ROWS_PER_TASK, pass->n_rows); i++)
        boundaries[i] = (uint8_t)(i == 0 ? TV_NEW_GROUP
                                         : tv_frame_boundary(keys, i - 1, keys, i, pass->job->n_by > 0,
                                                             pass->keys.n_columns));
    return TV_OK;
}

static tv_status lend_page(void *state, uint64_t row, struct tv_batch *page, struct tv_error *err)
{
    (void)row;
    const struct tv_batch *const all = state;
    TV_NEED(tv_batch_init(page, all->n_columns, all->n_rows), err);
    for (size_t i = 0; i < all->n_columns; i++)
        page->columns[i] = tv_vector_retain(all->columns[i]);
    return TV_OK;
}

/* The first row from `first` on, and before `end`, where a group starts; or else `end`. */
static size_t next_group(const struct pass *pass, size_t first, size_t end)
{
    const uint8_t *const boundaries = pass->page.columns[0]->u8;
    const uint8_t *const found = memchr(boundaries + first, TV_NEW_GROUP, end - first);
    return found ? (size_t)(found - boundaries) : end;
}

static void free_walk(struct tv_frame_walk **walk)
{
    tv_frame_walk_free(*walk);
}

/* Computes one function for the groups that start in one stretch of rows. */
static tv_status walk_groups(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct pass *const pass = argument;
    const size_t function = task / pass->n_tasks, stretch = task % pass->n_tasks;
    const size_t stretch_end = TV_MIN((stretch + 1) * ROWS_PER_TASK, pass->n_rows);
    const size_t first = next_group(pass, stretch * ROWS_PER_TASK, stretch_end);
    struct tv_vector *const out = pass->out->columns[function];
    if (first == stretch_end || out->storage == TV_STORE_NONE) return TV_OK;
    const size_t end = next_group(pass, stretch_end, pass->n_rows);
    struct tv_sorted_rows rows = pass->job->views[function];
    rows.load = lend_page;
    rows.state = &pass->page;
    rows.n_rows = pass->n_rows;
    __attribute__((cleanup(free_walk))) struct tv_frame_walk *walk =
        tv_frame_walk_new(pass->job->frames[function].framed, &rows, first);
    TV_NEED(walk, err);
    for (size_t row = first; row < end; row += ROWS_AT_ONCE) {
        TV_AUTO_VECTOR struct tv_vector *results =
            tv_vector_new(out->storage, TV_MIN(end - row, (size_t)ROWS_AT_ONCE));
        TV_NEED(results, err);
        TV_TRY(tv_frame_compute(pass->job, walk, results, pass->order + row, NULL, err));
        TV_TRY(tv_window_scatter(out, &pass->text_lock, results, pass->order + row, err));
    }
    return TV_OK;
}

static tv_status compute(struct pass *pass, const struct tv_schema *input, struct tv_error *err)
{
    const struct tv_frame_job *const job = pass->job;
    const struct tv_context *const context = job->exec->context;
    TV_TRY(sort_rows(pass, input, err));
    TV_NEED(tv_batch_init(&pass->page, 1 + job->paged.count, pass->n_rows), err);
    TV_NEED(pass->page.columns[0] = tv_vector_new(TV_STORE_U8, pass->n_rows), err);
    TV_TRY(tv_parallel_for(context, pass->keys.n_columns + job->paged.count, gather_column, pass, err));
    TV_TRY(tv_parallel_for(context, pass->n_tasks, find_boundaries, pass, err));
    tv_batch_release(&pass->input);
    tv_batch_release(&pass->keys);
    TV_NEED(tv_batch_init(pass->out, job->n_frames, pass->n_rows), err);
    for (size_t i = 0; i < job->n_frames; i++) {
        struct tv_vector *const out = pass->out->columns[i] =
            tv_vector_new(tv_type_storage(&job->frames[i].framed->result.type), pass->n_rows);
        TV_NEED(out && (out->storage == TV_STORE_NONE || tv_vector_validity(out)), err);
    }
    return tv_parallel_for(context, job->n_frames * pass->n_tasks, walk_groups, pass, err);
}

tv_status tv_frames_in_memory(const struct tv_frame_job *job, struct tv_store *store, struct tv_batch *out,
                              struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t n_columns = job->n_keys + job->paged.count, n_rows = tv_store_rows(store);
    size_t *const columns = tv_arena_array(exec->arena, n_columns, sizeof *columns);
    TV_NEED(columns, err);
    for (size_t i = 0; i < n_columns; i++)
        columns[i] = i < job->n_keys ? job->keys[i].column : job->paged.at[i - job->n_keys];
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(exec, store, false, &flow, err));
    TV_TRY(tv_flow_pick(exec, &flow, (struct tv_columns){n_columns, columns}, NULL, err));
    if (!fits(job, store, flow->schema)) return TV_OK;
    tv_meter_strategy(exec->meter, "frames in memory");
    __attribute__((cleanup(release_pass))) struct pass pass = {
        job, n_rows, (n_rows + ROWS_PER_TASK - 1) / ROWS_PER_TASK, .out = out,
        .text_lock = PTHREAD_MUTEX_INITIALIZER};
    TV_TRY(tv_flow_collect(exec, flow, "a window", &pass.input, err));
    return compute(&pass, flow->schema, err);
}
