/* Sorts in memory, or writes each memory's worth as a sorted run and merges those. */
#include "base/parallel.h"
#include "exec/collect.h"
#include "exec/ranges.h"
#include "exec/sort/presorted.h"
#include "exec/spill/runs.h"

#define SORT_ROW_BYTES 20
#define TOP_BUFFER_BYTES ((size_t)4 << 20)

struct sort {
    struct tv_materializer materializer;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_sort_columns keys;
    uint64_t n_kept; /* of all rows, and so of each run */
    struct tv_presorted *presorted;
    struct tv_runs *runs;
    bool spilled;
};

struct run_writer {
    struct tv_runs *runs;
    size_t run;
    const struct tv_records *rows;
    const uint32_t *order;
    size_t n_rows;
    size_t step;
};

static tv_status write_part(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct run_writer *const writer = argument;
    const size_t first = task * writer->step;
    TV_AUTO_BATCH struct tv_batch part = {0};
    TV_NEED(tv_records_take(writer->rows, NULL, writer->order + first,
                            TV_MIN(writer->step, writer->n_rows - first), &part),
            err);
    part.position = first;
    return tv_runs_add(writer->runs, writer->run, &part, err);
}

static tv_status write_run(struct sort *sort, struct tv_records *buffered, struct tv_error *err)
{
    const struct tv_context *const context = sort->exec->context;
    TV_AUTO_RECORDS struct tv_records rows = tv_records_move(buffered);
    TV_AUTO_FREE uint32_t *order = NULL;
    TV_TRY(tv_records_order(context, &rows, sort->keys, &order, err));
    sort->spilled = true;
    struct run_writer writer = {
        sort->runs, tv_runs_start(sort->runs),        &rows,
        order,      TV_MIN(rows.count, sort->n_kept), tv_records_batch_rows(context, &rows)};
    return tv_parallel_for(context, (writer.n_rows + writer.step - 1) / writer.step, write_part, &writer,
                           err);
}

static tv_status keep_top(const struct sort *sort, struct tv_records *rows, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *order = NULL;
    TV_AUTO_BATCH struct tv_batch top = {0};
    TV_TRY(tv_records_order(sort->exec->context, rows, sort->keys, &order, err));
    TV_NEED(tv_records_take(rows, NULL, order, sort->n_kept, &top), err);
    tv_records_release(rows);
    TV_NEED(tv_records_init_for(rows, sort->schema), err);
    return tv_records_append(rows, &top, err);
}

static tv_status overflow(struct tv_materializer *materializer, struct tv_records *rows, struct tv_error *err)
{
    struct sort *const sort = (struct sort *)materializer;
    if (sort->n_kept < rows->count / 2) return keep_top(sort, rows, err);
    if (materializer->max_bytes == 0) return write_run(sort, rows, err);
    /* The top rows need more memory than was allowed. */
    const bool may_grow = materializer->max_bytes < tv_memory_grant(sort->exec->context, TV_MEMORY_BUFFER);
    materializer->max_bytes = may_grow ? 2 * materializer->max_bytes : 0;
    return TV_OK;
}

static tv_status intercept(struct tv_materializer *materializer, struct tv_batch *batch,
                           struct tv_receiver *next, struct tv_error *err)
{
    return tv_presorted_take(((struct sort *)materializer)->presorted, batch, next, err);
}

static bool expect_presorted(struct sort *sort)
{
    struct tv_presorted *const presorted = sort->presorted = TV_NEW(sort->exec->arena, struct tv_presorted);
    if (!presorted || !tv_arena_defer(sort->exec->arena, tv_presorted_release, presorted)) return false;
    *presorted = (struct tv_presorted){.keys = sort->keys,
                                       .store = tv_store_new(sort->exec, sort->schema, TV_IN_MEMORY_FIRST)};
    sort->materializer.intercept = intercept;
    return presorted->store != NULL;
}

static tv_status sort_all(struct sort *sort, struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_exec *const exec = sort->exec;
    for (size_t k = 0; k < sort->keys.count; k++)
        sort->materializer.work_row_bytes +=
            tv_storage_width(tv_type_storage(&sort->schema->fields[sort->keys.at[k].column].type));
    TV_AUTO_RECORDS struct tv_records rows = {0};
    TV_TRY(tv_runs_new(exec, sort->schema, sort->keys, &sort->runs, err));
    if (sort->n_kept == TV_ALL_ROWS) TV_NEED(expect_presorted(sort), err);
    TV_TRY(tv_flow_materialize(exec, *flow, &sort->materializer, &rows, err));
    if (sort->presorted && sort->presorted->store) {
        tv_meter_strategy(exec->meter, "already sorted");
        return tv_store_replay(exec, sort->presorted->store, true, flow, err);
    }
    tv_meter_strategy(exec->meter, "radix sort");
    if (sort->spilled) {
        TV_TRY(write_run(sort, &rows, err));
        return tv_runs_merge(sort->runs, flow, err);
    }
    uint32_t *order = NULL;
    TV_TRY(tv_records_order(exec->context, &rows, sort->keys, &order, err));
    return tv_flow_from_records(exec, &rows, order, TV_MIN(rows.count, sort->n_kept), sort->schema, flow,
                                err);
}

tv_status tv_flow_sort(const struct tv_exec *exec, struct tv_flow **flow,
                       const struct tv_sort_request *request, struct tv_error *err)
{
    const bool grouped = request->by.count > 0 && request->top != TV_ALL_ROWS;
    struct sort sort = {.materializer = {.work_row_bytes = SORT_ROW_BYTES, .overflow = overflow},
                        .exec = exec,
                        .schema = (*flow)->schema,
                        .keys = {request->n_keys, request->keys},
                        .n_kept = grouped ? TV_ALL_ROWS : request->top};
    if (sort.n_kept != TV_ALL_ROWS) sort.materializer.max_bytes = TOP_BUFFER_BYTES;
    TV_TRY(tv_flow_top_filter(exec, flow, request, err));
    TV_TRY(sort_all(&sort, flow, err));
    if (grouped) return tv_flow_head_by(exec, flow, request->by, request->top, err);
    return sort.spilled ? tv_flow_slice(exec, flow, 0, request->top, err) : TV_OK;
}

tv_status tv_flow_sort_by(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns columns,
                          struct tv_error *err)
{
    struct tv_sort_column *const keys = tv_arena_array(exec->arena, columns.count, sizeof *keys);
    TV_NEED(keys, err);
    for (size_t k = 0; k < columns.count; k++)
        keys[k].column = columns.at[k];
    return tv_flow_sort(exec, flow,
                        &(struct tv_sort_request){.n_keys = columns.count, .keys = keys, .top = TV_ALL_ROWS},
                        err);
}
