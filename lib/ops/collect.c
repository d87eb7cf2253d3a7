#include "ops/collect.h"

#include "column/table.h"

tv_status tv_consume_as_parcel(struct tv_sink *sink, void *local, struct tv_batch *batch,
                               struct tv_parcel *parcel, struct tv_error *err)
{
    (void)sink, (void)local, (void)err;
    parcel->batch = tv_batch_move(batch);
    return TV_OK;
}

/* From a sample of the rows. */
static size_t mean_long_text_bytes(const struct tv_vector *vector, size_t n_rows)
{
    const size_t n_samples = TV_MIN(n_rows, 16);
    size_t total = 0;
    for (size_t i = 0; i < n_samples; i++) {
        union tv_cell cell;
        if (tv_vector_get(vector, i * n_rows / n_samples, &cell) && tv_str_is_long(&cell.str))
            total += tv_str_size(&cell.str);
    }
    return n_samples > 0 ? total / n_samples : 0;
}

size_t tv_batch_flat_bytes(const struct tv_batch *batch)
{
    size_t row_bytes = batch->origins ? sizeof(int64_t) : 1;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct tv_vector *const column = batch->columns[i];
        row_bytes += tv_storage_width(column->storage);
        if (column->storage == TV_STORE_STR) row_bytes += mean_long_text_bytes(column, batch->n_rows);
    }
    return row_bytes * batch->n_selected;
}

bool tv_should_spill(const struct tv_context *context, size_t held_bytes)
{
    return held_bytes > context->settings.memory_limit_bytes / 8 && tv_over_limit(context);
}

struct gatherer {
    struct tv_sink sink;
    const struct tv_context *context;
    struct tv_gathering *gathering;
    struct tv_table table;
    size_t n_bytes;
};

static bool is_full(const struct gatherer *gatherer)
{
    const struct tv_gathering *const gathering = gatherer->gathering;
    const size_t limit = gatherer->context->settings.memory_limit_bytes;
    const size_t work_bytes = gatherer->table.n_rows * gathering->work_row_bytes;
    if (gathering->max_bytes > 0 && gatherer->n_bytes > gathering->max_bytes) return true;
    if (gatherer->table.n_rows > TV_TABLE_MAX_ROWS / 2) return true;
    return gatherer->n_bytes + work_bytes > limit / 8 && tv_memory_used() + work_bytes > limit;
}

static tv_status append(struct gatherer *gatherer, const struct tv_batch *batch, struct tv_error *err)
{
    gatherer->n_bytes += tv_batch_flat_bytes(batch);
    return tv_table_append(&gatherer->table, batch, err);
}

static tv_status gather(struct tv_sink *sink, struct tv_parcel *parcel, struct tv_error *err)
{
    struct gatherer *const gatherer = (struct gatherer *)sink;
    TV_TRY(append(gatherer, &parcel->batch, err));
    if (!is_full(gatherer)) return TV_OK;
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_TRY(tv_table_finish(&gatherer->table, &rows, err));
    gatherer->n_bytes = 0;
    TV_TRY(gatherer->gathering->overflow(gatherer->gathering, &rows, err));
    return append(gatherer, &rows, err);
}

static tv_status run_gatherer(const struct tv_exec *exec, struct tv_flow *flow, struct gatherer *gatherer,
                              struct tv_batch *out, struct tv_error *err)
{
    tv_status status = tv_table_init(&gatherer->table, flow->schema) ? TV_OK : tv_fail_memory(err);
    if (status == TV_OK) status = tv_flow_run(exec, flow, &gatherer->sink, err);
    if (status == TV_OK) status = tv_table_finish(&gatherer->table, out, err);
    tv_table_release(&gatherer->table);
    return status;
}

tv_status tv_flow_gather(const struct tv_exec *exec, struct tv_flow *flow, struct tv_gathering *gathering,
                         struct tv_batch *out, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_as_parcel, .deliver = gather};
    struct gatherer gatherer = {.sink = {&class}, .context = exec->context, .gathering = gathering};
    return run_gatherer(exec, flow, &gatherer, out, err);
}

struct collector {
    struct gatherer gatherer;
    const char *work;
};

/* Below this, what is collected is no more than the batches in flight. */
#define ALWAYS_ALLOWED_BYTES ((size_t)1 << 20)

static tv_status collect(struct tv_sink *sink, struct tv_parcel *parcel, struct tv_error *err)
{
    struct gatherer *const gatherer = (struct gatherer *)sink;
    if (gatherer->n_bytes > TV_MAX(ALWAYS_ALLOWED_BYTES, gatherer->context->settings.memory_limit_bytes))
        return tv_fail_limit(gatherer->context, ((const struct collector *)sink)->work, err);
    return append(gatherer, &parcel->batch, err);
}

tv_status tv_flow_collect(const struct tv_exec *exec, struct tv_flow *flow, const char *work,
                          struct tv_batch *out, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_as_parcel, .deliver = collect};
    struct collector collector = {{.sink = {&class}, .context = exec->context}, work};
    return run_gatherer(exec, flow, &collector.gatherer, out, err);
}
