/* Frames between two sorts. The sorted rows are stored, and what the functions read of them is stored again
 * as pages, of which each cursor holds one. */
#include "exec/calls.h"
#include "exec/collect.h"
#include "exec/store.h"
#include "exec/visit.h"
#include "exec/window/frames.h"

enum { PAGE_ROWS = 512 };

struct pager {
    struct tv_sink sink;
    const struct tv_frame_job *job;
    struct tv_store *pages;
    uint64_t n_rows;
    struct tv_batch last;     /* the batch before */
    struct tv_sort_key *keys; /* of that, then of this one */
    struct tv_frame_walk **walks;
    size_t number; /* the column with the rows' numbers in the table */
};

static void release_pager(void *state)
{
    struct pager *const pager = state;
    for (size_t i = 0; i < pager->job->n_frames; i++)
        tv_frame_walk_free(pager->walks[i]);
    tv_batch_release(&pager->last);
    tv_store_free(pager->pages);
}

static tv_status add_page(struct pager *pager, const struct tv_batch *batch, size_t first,
                          struct tv_error *err)
{
    const struct tv_frame_job *const job = pager->job;
    const struct tv_sort_key *const keys = pager->keys + job->n_keys;
    const size_t n_rows = TV_MIN(batch->n_rows - first, (size_t)PAGE_ROWS);
    TV_AUTO_BATCH struct tv_batch page = {0};
    TV_NEED(tv_batch_init(&page, 1 + job->paged.count, n_rows) &&
                (page.columns[0] = tv_vector_new(TV_STORE_I64, n_rows)),
            err);
    for (size_t i = 0, row = first; i < n_rows; i++, row++)
        page.columns[0]->i64[i] =
            (row > 0 ? tv_frame_boundary(keys, row - 1, keys, row, job->n_by, job->n_keys)
             : pager->n_rows > 0
                 ? tv_frame_boundary(pager->keys, pager->last.n_rows - 1, keys, 0, job->n_by, job->n_keys)
                 : TV_NEW_GROUP);
    for (size_t i = 0; i < job->paged.count; i++)
        TV_NEED(page.columns[1 + i] = tv_vector_slice(batch->columns[job->paged.at[i]], first, n_rows), err);
    page.position = pager->n_rows;
    pager->n_rows += n_rows;
    return tv_store_add(pager->pages, &page, err);
}

static tv_status add_pages(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct pager *const pager = (struct pager *)sink;
    const struct tv_frame_job *const job = pager->job;
    if (output->batch.n_rows == 0) return TV_OK;
    for (size_t k = 0; k < job->n_keys; k++) {
        pager->keys[k] = pager->keys[job->n_keys + k];
        pager->keys[job->n_keys + k].vector = output->batch.columns[job->keys[k].column];
    }
    for (size_t first = 0; first < output->batch.n_rows; first += PAGE_ROWS)
        TV_TRY(add_page(pager, &output->batch, first, err));
    tv_batch_release(&pager->last);
    pager->last = tv_batch_move(&output->batch);
    return TV_OK;
}

static tv_status load_page(void *pages, uint64_t row, struct tv_batch *page, struct tv_error *err)
{
    TV_TRY(tv_store_find(pages, row, page, err));
    TV_TRY(tv_batch_conform(page, 0, err));
    /* A store would keep one bit of each byte. */
    struct tv_vector *const boundaries = tv_vector_new(TV_STORE_U8, page->n_rows);
    for (size_t i = 0; boundaries && i < page->n_rows; i++)
        boundaries->u8[i] = (uint8_t)page->columns[0]->i64[i];
    TV_NEED(tv_vector_replace(page->columns, boundaries), err);
    return TV_OK;
}

static tv_status add_results(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct pager *const pager = state;
    for (size_t i = 0; i < pager->job->n_frames; i++) {
        const enum tv_storage storage = tv_type_storage(&pager->job->frames[i].framed->result.type);
        TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(storage, batch->n_rows);
        TV_NEED(results, err);
        TV_TRY(tv_frame_compute(pager->job, pager->walks[i], results, NULL,
                                batch->columns[pager->number]->i64, err));
        TV_NEED(tv_batch_add_column(batch, tv_vector_move(&results)), err);
    }
    return TV_OK;
}

static tv_status store_pages(struct pager *pager, struct tv_store *sorted, struct tv_error *err)
{
    static const struct tv_sink_class class = {.consume = tv_consume_unchanged, .deliver = add_pages};
    const struct tv_frame_job *const job = pager->job;
    struct tv_schema *const schema = tv_schema_new(job->exec->arena, 1 + job->paged.count);
    struct tv_flow *flow;
    TV_NEED(schema, err);
    TV_TRY(tv_store_replay(job->exec, sorted, false, &flow, err));
    tv_schema_add(schema, &(struct tv_field){.name = "", .type.id = TV_INT});
    for (size_t i = 0; i < job->paged.count; i++)
        tv_schema_add(schema, &flow->schema->fields[job->paged.at[i]]);
    pager->sink.class = &class;
    TV_NEED(pager->pages = tv_store_new(job->exec, schema, TV_ON_DISK), err);
    TV_TRY(tv_flow_run(job->exec, flow, &pager->sink, err));
    for (size_t i = 0; i < job->n_frames; i++) {
        struct tv_sorted_rows rows = job->views[i];
        rows.load = load_page;
        rows.state = pager->pages;
        rows.n_rows = pager->n_rows;
        TV_NEED(pager->walks[i] = tv_frame_walk_new(job->frames[i].framed, &rows, 0), err);
    }
    return TV_OK;
}

tv_status tv_frames_between_sorts(const struct tv_frame_job *job, struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_exec *const exec = job->exec;
    const size_t number = (*flow)->schema->n_fields;
    struct pager *const pager = TV_NEW(exec->arena, struct pager);
    struct tv_sort_request *const request = TV_NEW(exec->arena, struct tv_sort_request);
    size_t *const results = tv_arena_array(exec->arena, job->n_frames, sizeof *results);
    TV_NEED(pager && request && results, err);
    *pager =
        (struct pager){.job = job,
                       .number = number,
                       .keys = tv_arena_array(exec->arena, 2 * job->n_keys, sizeof *pager->keys),
                       .walks = tv_arena_array(exec->arena, job->n_frames, sizeof(struct tv_frame_walk *))};
    TV_NEED(pager->keys && pager->walks && tv_arena_defer(exec->arena, release_pager, pager), err);
    *request = (struct tv_sort_request){.n_keys = job->n_keys, .keys = job->keys, .top = TV_ALL_ROWS};
    tv_meter_strategy(exec->meter, "frames between sorts");

    struct tv_store *sorted;
    TV_TRY(tv_flow_number(exec, flow, err));
    if (job->n_keys > 0) TV_TRY(tv_flow_sort(exec, flow, request, err));
    TV_TRY(tv_flow_store(exec, *flow, &sorted, err));
    TV_TRY(store_pages(pager, sorted, err));
    TV_TRY(tv_store_replay(exec, sorted, true, flow, err));
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, job->n_frames);
    TV_NEED(schema, err);
    for (size_t i = 0; i < job->n_frames; i++) {
        results[i] = schema->n_fields;
        tv_schema_add(schema, &job->frames[i].framed->result);
    }
    TV_TRY(tv_flow_visit(exec, flow, (struct tv_visit){add_results, pager, .ordered = true, .schema = schema},
                         err));
    if (job->n_keys > 0) TV_TRY(tv_flow_sort_by(exec, flow, (struct tv_columns){1, &pager->number}, err));
    return tv_flow_keep_then(exec, flow, number, (struct tv_columns){job->n_frames, results}, NULL, err);
}
