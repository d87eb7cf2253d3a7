#include "exec/collect.h"

#include "column/table.h"

/* A wide table that spills a few rows at a time spends more on its vectors than it frees. */
#define WIDE_COLUMNS 1024
#define LEAST_COLUMN_BYTES 768

tv_status tv_consume_unchanged(struct tv_sink *sink, void *local, struct tv_batch *batch,
                               struct tv_sink_output *output, struct tv_error *err)
{
    (void)sink, (void)local, (void)err;
    output->batch = tv_batch_move(batch);
    return TV_OK;
}

struct appender {
    struct tv_receiver receiver;
    const struct tv_context *context;
    const struct tv_schema *schema;
    struct tv_materializer *materializer;
    struct tv_records *rows;
    size_t n_bytes; /* as flat columns */
    struct tv_reservation work;
};

static bool is_full(struct appender *appender)
{
    const struct tv_materializer *const materializer = appender->materializer;
    const size_t work_bytes = appender->rows->count * materializer->work_row_bytes;
    if (materializer->max_bytes > 0 && appender->n_bytes > materializer->max_bytes) return true;
    if (appender->rows->count > TV_TABLE_MAX_ROWS / 2) return true;
    if (appender->rows->n_slots > WIDE_COLUMNS &&
        appender->n_bytes < appender->rows->n_slots * LEAST_COLUMN_BYTES)
        return false;
    return !tv_reservation_resize(&appender->work, appender->context, TV_MEMORY_WORK, appender->n_bytes,
                                  work_bytes);
}

static tv_status append_part(struct appender *appender, const struct tv_batch *batch, size_t n_bytes,
                             struct tv_error *err)
{
    struct tv_records *const rows = appender->rows;
    appender->n_bytes += n_bytes;
    TV_TRY(tv_records_append(rows, batch, err));
    if (!is_full(appender)) return TV_OK;
    tv_reservation_release(&appender->work);
    const size_t row_bytes = appender->n_bytes / rows->count;
    TV_TRY(appender->materializer->overflow(appender->materializer, rows, err));
    appender->n_bytes = rows->count * row_bytes;
    TV_NEED(rows->slots || tv_records_init_for(rows, appender->schema), err);
    return TV_OK;
}

static tv_status append(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct appender *const appender = (struct appender *)receiver;
    const size_t most_bytes = tv_memory_batch_bytes(appender->context, batch->n_columns);
    const struct tv_weights weights = {.row = tv_batch_row_bytes(batch)};
    for (size_t first = 0; first < batch->n_rows;) {
        size_t budget = most_bytes;
        const size_t n_rows = tv_batch_spend(batch, first, weights, &budget);
        if (budget > 0 && first == 0) return append_part(appender, batch, most_bytes - budget, err);
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, n_rows, &part), err);
        TV_TRY(append_part(appender, &part, tv_batch_flat_bytes(&part), err));
        first += n_rows;
    }
    return TV_OK;
}

struct materializing_sink {
    struct tv_sink sink;
    struct appender appender;
};

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct appender *const appender = &((struct materializing_sink *)sink)->appender;
    struct tv_materializer *const materializer = appender->materializer;
    return materializer->intercept
               ? materializer->intercept(materializer, &output->batch, &appender->receiver, err)
               : append(&appender->receiver, &output->batch, err);
}

tv_status tv_flow_materialize(const struct tv_exec *exec, struct tv_flow *flow,
                              struct tv_materializer *materializer, struct tv_records *out,
                              struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_unchanged, .deliver = deliver};
    TV_NEED(tv_records_init_for(out, flow->schema), err);
    struct materializing_sink sink = {{&class},
                                      {{append}, exec->context, flow->schema, materializer, out, 0, {0}}};
    const tv_status status = tv_flow_run(exec, flow, &sink.sink, err);
    tv_reservation_release(&sink.appender.work);
    return status;
}

struct collector {
    struct tv_sink sink;
    const struct tv_context *context;
    const char *work;
    struct tv_table table;
    size_t n_bytes;
};

/* Below this, what is collected is no more than the batches in flight. */
#define ALWAYS_ALLOWED_BYTES ((size_t)1 << 20)

static tv_status collect(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct collector *const collector = (struct collector *)sink;
    collector->n_bytes += tv_batch_flat_bytes(&output->batch);
    if (collector->n_bytes >
        TV_MAX(ALWAYS_ALLOWED_BYTES, tv_memory_grant(collector->context, TV_MEMORY_WHOLE)))
        return tv_fail_limit(collector->context, collector->work, err);
    return tv_table_append(&collector->table, &output->batch, err);
}

tv_status tv_flow_collect(const struct tv_exec *exec, struct tv_flow *flow, const char *work,
                          struct tv_batch *out, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_unchanged, .deliver = collect};
    struct collector collector = {.sink = {&class}, .context = exec->context, .work = work};
    tv_status status = tv_table_init(&collector.table, flow->schema) ? TV_OK : tv_fail_memory(err);
    if (status == TV_OK) status = tv_flow_run(exec, flow, &collector.sink, err);
    if (status == TV_OK) status = tv_table_finish(&collector.table, out, err);
    tv_table_release(&collector.table);
    return status;
}
