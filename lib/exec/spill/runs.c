#include "exec/spill/runs.h"

#include "column/table.h"
#include "exec/collect.h"
#include "exec/spill/merge.h"

/* A block may be small in rows or in bytes, but not in both. */
#define FEWEST_BLOCK_ROWS 64
#define LEAST_BLOCK_BYTES ((size_t)32 << 10)
#define LEAST_COLUMN_BYTES 128
#define LEAST_PIECE_BYTES ((size_t)2 << 20)

struct tv_runs {
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_sort_columns keys;
    struct tv_sort_columns fence_order;
    atomic_size_t n_runs;
    _Atomic uint64_t n_rows;
    struct tv_spool *spool;
    pthread_mutex_t lock;
    struct tv_table fences;
    size_t fence_text_bytes;
    bool lacks_keys; /* they outgrew memory, so the later fences have nulls */
    struct tv_batch sorted_fences;
};

static void release(void *object)
{
    struct tv_runs *const runs = object;
    tv_spool_free(runs->spool);
    runs->spool = NULL;
    tv_table_release(&runs->fences);
    tv_batch_release(&runs->sorted_fences);
}

tv_status tv_runs_new(const struct tv_exec *exec, const struct tv_schema *schema, struct tv_sort_columns keys,
                      struct tv_runs **out, struct tv_error *err)
{
    struct tv_runs *const runs = *out = TV_NEW(exec->arena, struct tv_runs);
    struct tv_schema *const fences = tv_schema_new(exec->arena, keys.count + TV_N_FENCE_FACTS);
    struct tv_sort_column *const order =
        tv_arena_array(exec->arena, keys.count + TV_N_FENCE_FACTS, sizeof *order);
    TV_NEED(runs && fences && order && tv_arena_defer(exec->arena, release, runs), err);
    for (size_t k = 0; k < keys.count + TV_N_FENCE_FACTS; k++) {
        static const struct tv_field fact = {.name = "", .type = {.id = TV_INT}};
        tv_schema_add(fences, k < keys.count ? &schema->fields[keys.at[k].column] : &fact);
        order[k] = (struct tv_sort_column){k, k < keys.count && keys.at[k].descending};
    }
    *runs = (struct tv_runs){.exec = exec,
                             .schema = schema,
                             .keys = keys,
                             .fence_order = {keys.count + TV_FENCE_OFFSET, order},
                             .spool = tv_spool_new(exec->context, 0),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    TV_NEED(runs->spool && tv_table_init(&runs->fences, fences), err);
    return TV_OK;
}

size_t tv_runs_start(struct tv_runs *runs)
{
    return runs->n_runs++;
}

static tv_status add_block(struct tv_runs *runs, size_t run, struct tv_batch *block, uint64_t position,
                           struct tv_error *err)
{
    const size_t n_keys = runs->keys.count;
    TV_AUTO_FREE union tv_cell *cells = tv_alloc(n_keys + TV_N_FENCE_FACTS, sizeof *cells);
    TV_AUTO_FREE const union tv_cell **fence = tv_alloc(n_keys + TV_N_FENCE_FACTS, sizeof(union tv_cell *));
    TV_NEED(cells && fence, err);
    struct tv_extent extent;
    TV_TRY(tv_spill_write(runs->exec, runs->spool, runs->schema, block, &extent, err));
    const uint64_t facts[TV_N_FENCE_FACTS] = {run, position, extent.offset, extent.n_bytes,
                                              tv_batch_flat_bytes(block)};
    size_t text_bytes = 0;
    for (size_t k = 0; k < n_keys; k++) {
        const struct tv_vector *const key = block->columns[runs->keys.at[k].column];
        fence[k] = tv_vector_get(key, 0, &cells[k]) ? &cells[k] : NULL;
        if (key->storage == TV_STORE_STR && tv_str_is_long(&cells[k].str))
            text_bytes += tv_str_size(&cells[k].str);
    }
    for (size_t i = 0; i < TV_N_FENCE_FACTS; i++) {
        cells[n_keys + i].i64 = (int64_t)facts[i];
        fence[n_keys + i] = &cells[n_keys + i];
    }
    pthread_mutex_lock(&runs->lock);
    runs->fence_text_bytes += text_bytes;
    runs->lacks_keys |= runs->fence_text_bytes > tv_memory_grant(runs->exec->context, TV_MEMORY_QUEUE);
    for (size_t k = 0; runs->lacks_keys && k < n_keys; k++)
        fence[k] = NULL;
    const tv_status status = tv_table_append_row(&runs->fences, fence, err);
    pthread_mutex_unlock(&runs->lock);
    return status;
}

static size_t thread_bytes(const struct tv_context *context)
{
    return tv_memory_grant(context, TV_MEMORY_WHOLE) / context->settings.n_threads;
}

tv_status tv_runs_add(struct tv_runs *runs, size_t run, const struct tv_batch *batch, struct tv_error *err)
{
    if (batch->n_rows == 0) return TV_OK;
    runs->n_rows += batch->n_rows;
    /* Every thread must have room for a piece of the widest merge, about twice over. */
    const size_t wanted_bytes =
        thread_bytes(runs->exec->context) / ((size_t)2 * TV_MAX_MERGED_RUNS * (TV_BLOCKS_PER_PIECE + 1));
    const size_t n_bytes = tv_batch_flat_bytes(batch);
    const size_t least_bytes = TV_MIN(n_bytes / batch->n_rows * FEWEST_BLOCK_ROWS,
                                      TV_MAX(LEAST_BLOCK_BYTES, batch->n_columns * LEAST_COLUMN_BYTES));
    const size_t block_bytes = n_bytes / (n_bytes / TV_MAX(wanted_bytes, least_bytes) + 1) + 1;
    const struct tv_weights weights = {.row = tv_batch_row_bytes(batch)};
    for (size_t first = 0; first < batch->n_rows;) {
        const size_t n_rows = tv_batch_spend(batch, first, weights, &(size_t){block_bytes});
        TV_AUTO_BATCH struct tv_batch block = {0};
        TV_NEED(tv_batch_slice(batch, first, n_rows, &block), err);
        TV_TRY(add_block(runs, run, &block, batch->position + first, err));
        first += n_rows;
    }
    return TV_OK;
}

uint64_t tv_runs_rows(const struct tv_runs *runs)
{
    return runs->n_rows;
}

struct run_sink {
    struct tv_sink sink;
    struct tv_runs *runs;
    size_t run;
};

static tv_status consume(struct tv_sink *base, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output;
    const struct run_sink *const sink = (const struct run_sink *)base;
    return tv_runs_add(sink->runs, sink->run, batch, err);
}

tv_status tv_runs_add_flow(struct tv_runs *runs, struct tv_flow *flow, struct tv_error *err)
{
    static const struct tv_sink_class class = {.accepts = TV_ACCEPTS_ENCODED, .consume = consume};
    return tv_flow_run(runs->exec, flow, &(struct run_sink){{&class}, runs, tv_runs_start(runs)}.sink, err);
}

static tv_status sort_fences(struct tv_runs *runs, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch fences = {0};
    TV_AUTO_FREE uint32_t *order = NULL;
    TV_TRY(tv_table_finish(&runs->fences, &fences, err));
    const size_t n_skipped = runs->lacks_keys ? runs->keys.count : 0;
    const struct tv_sort_columns by = {runs->fence_order.count - n_skipped, runs->fence_order.at + n_skipped};
    TV_TRY(tv_batch_order(runs->exec->context, &fences, by, &order, err));
    TV_NEED(tv_batch_take(&fences, order, fences.n_rows, &runs->sorted_fences), err);
    return TV_OK;
}

static tv_status start_merge(const struct tv_runs *runs, const struct tv_merge_request *request,
                             struct tv_flow **out, struct tv_error *err)
{
    return (runs->lacks_keys ? tv_flow_merge_in_turn : tv_flow_merge)(runs->exec, request, out, err);
}

/* How many runs can be merged at once, if a piece is to hold the largest block of each. */
static tv_status choose_fan_in(const struct tv_merge_request *request, size_t *out, struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *largest = tv_alloc_zeroed(request->n_runs, sizeof *largest);
    TV_NEED(largest, err);
    for (size_t fence = 0; fence < request->fences->n_rows; fence++) {
        uint64_t *const of_run = &largest[tv_fence_fact(request, TV_FENCE_RUN, fence)];
        *of_run = TV_MAX(*of_run, tv_fence_fact(request, TV_FENCE_FLAT_BYTES, fence));
    }
    uint64_t total = 1;
    for (size_t run = 0; run < request->n_runs; run++)
        total += largest[run];
    *out = TV_MIN(TV_MAX(request->piece_bytes / (total / TV_MAX(request->n_runs, 1) + 1), 2),
                  TV_MAX_MERGED_RUNS);
    return TV_OK;
}

/* Replaces the runs of the request, which are the last ones, by their merge. */
static tv_status merge_last(struct tv_runs *runs, const struct tv_merge_request *request,
                            struct tv_error *err)
{
    struct tv_batch *const fences = &runs->sorted_fences;
    const int64_t *const run_of = fences->columns[runs->keys.count + TV_FENCE_RUN]->i64;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(fences->n_rows, sizeof *rows);
    TV_NEED(rows, err);
    size_t n_kept = 0;
    for (uint32_t i = 0; i < fences->n_rows; i++)
        if ((size_t)run_of[i] < request->first_run) rows[n_kept++] = i;
    TV_AUTO_BATCH struct tv_batch kept = {0};
    TV_NEED(tv_batch_take(fences, rows, n_kept, &kept), err);
    TV_TRY(tv_table_append(&runs->fences, &kept, err));

    const uint64_t n_rows = runs->n_rows;
    runs->n_runs = request->first_run;
    struct tv_flow *merged;
    TV_TRY(start_merge(runs, request, &merged, err));
    TV_TRY(tv_runs_add_flow(runs, merged, err));
    runs->n_rows = n_rows;
    tv_batch_release(fences);
    return TV_OK;
}

tv_status tv_runs_merge(struct tv_runs *runs, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_exec *const exec = runs->exec;
    tv_meter_strategy(exec->meter, "merge of spilled runs");
    TV_TRY(sort_fences(runs, err));
    struct tv_merge_request request = {
        runs->schema,
        runs->keys,
        runs->spool,
        &runs->sorted_fences,
        {runs->keys.count, runs->fence_order.at},
        TV_MAX(thread_bytes(exec->context) / 3,
               TV_MAX(LEAST_PIECE_BYTES, runs->schema->n_fields * 5 * LEAST_COLUMN_BYTES)),
        0,
        runs->n_runs};
    size_t fan_in = 0;
    TV_TRY(choose_fan_in(&request, &fan_in, err));
    if (runs->n_runs <= fan_in) return start_merge(runs, &request, out, err);
    /* A few runs too many need not cost a second pass over all of them. */
    if (runs->n_runs < 2 * fan_in) {
        request.first_run = fan_in - 1;
        request.n_runs -= request.first_run;
        TV_TRY(merge_last(runs, &request, err));
        return tv_runs_merge(runs, out, err);
    }

    struct tv_runs *longer;
    TV_TRY(tv_runs_new(exec, runs->schema, runs->keys, &longer, err));
    for (; request.first_run < runs->n_runs; request.first_run += fan_in) {
        request.n_runs = TV_MIN(fan_in, runs->n_runs - request.first_run);
        struct tv_flow *merged;
        TV_TRY(start_merge(runs, &request, &merged, err));
        TV_TRY(tv_runs_add_flow(longer, merged, err));
    }
    release(runs);
    return tv_runs_merge(longer, out, err);
}
