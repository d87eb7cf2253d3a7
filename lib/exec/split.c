#include "exec/split.h"

#include "column/table.h"
#include "exec/collect.h"

/* The file being written. A zeroed part is none. */
struct part {
    struct tv_arena arena;
    struct tv_write_request request;
    struct tv_writer *writer;
    void *local;
    struct tv_table block; /* for a writer with blocks, the rows since the last one */
    uint64_t n_rows;
    struct tv_batch first_row;
};

struct splitter {
    struct tv_sink sink;
    struct tv_context *context;
    const struct tv_split_request *request;
    struct part part;
    struct tv_bytes encoded;
};

static void release_part(struct part *part)
{
    if (part->local && part->writer->class->release_local) part->writer->class->release_local(part->local);
    if (part->writer && part->writer->class->release) part->writer->class->release(part->writer);
    tv_free(part->local);
    tv_table_release(&part->block);
    tv_batch_release(&part->first_row);
    tv_arena_release(&part->arena);
    *part = (struct part){0};
}

static tv_status begin_part(struct splitter *splitter, const struct tv_batch *batch, size_t row,
                            struct tv_error *err)
{
    static const struct tv_write_options options;
    static const struct tv_history history;
    const struct tv_split_request *const request = splitter->request;
    struct part *const part = &splitter->part;
    part->request = (struct tv_write_request){.context = splitter->context,
                                              .arena = &part->arena,
                                              .schema = request->schema,
                                              .options = &options,
                                              .history = &history,
                                              .stored = true};
    TV_TRY(request->open_output(request->state, batch, row, &part->request.output, err));
    TV_TRY(request->open_writer(&part->request, &part->writer, err));
    TV_NEED(part->local = tv_alloc_zeroed(1, part->writer->class->local_size), err);
    TV_NEED(tv_table_init(&part->block, request->schema) && tv_batch_slice(batch, row, 1, &part->first_row),
            err);
    return TV_OK;
}

static tv_status write_batch(struct splitter *splitter, struct tv_batch *batch, struct tv_error *err)
{
    struct tv_writer *const writer = splitter->part.writer;
    splitter->encoded.size = 0;
    TV_TRY(tv_batch_conform(batch, writer->class->accepts, err));
    TV_TRY(writer->class->encode(writer, splitter->part.local, batch, &splitter->encoded, err));
    TV_NEED(!splitter->encoded.failed, err);
    return writer->class->emit(writer, &splitter->encoded, err);
}

static tv_status write_block(struct splitter *splitter, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch block = {0};
    TV_TRY(tv_table_finish(&splitter->part.block, &block, err));
    return write_batch(splitter, &block, err);
}

static tv_status end_part(struct splitter *splitter, struct tv_error *err)
{
    struct part *const part = &splitter->part;
    if (!part->writer) return TV_OK;
    if (part->block.n_rows > 0) TV_TRY(write_block(splitter, err));
    TV_TRY(part->writer->class->finish(part->writer, err));
    TV_TRY(tv_output_finish(part->request.output, err));
    release_part(part);
    return TV_OK;
}

static bool has_key_of_part(const struct splitter *splitter, const struct tv_batch *batch, size_t row)
{
    const struct tv_columns keys = splitter->request->keys;
    for (size_t i = 0; i < keys.count; i++) {
        const struct tv_vector *const column = batch->columns[keys.at[i]];
        union tv_cell here, first;
        const bool valid = tv_vector_get(column, row, &here);
        if (valid != tv_vector_get(splitter->part.first_row.columns[keys.at[i]], 0, &first)) return false;
        if (valid && tv_cell_compare(column->storage, &here, &first) != 0) return false;
    }
    return true;
}

/* How many rows from `first` on belong to the part. The rows are sorted, so halving finds the end. */
static size_t count_rows_of_part(const struct splitter *splitter, const struct tv_batch *batch, size_t first)
{
    if (!splitter->part.writer) return 0;
    size_t low = 0;
    size_t high = TV_MIN(batch->n_rows - first, splitter->request->rows_per_part - splitter->part.n_rows);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (has_key_of_part(splitter, batch, first + middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tv_status add_rows(struct splitter *splitter, const struct tv_batch *batch, size_t first,
                          size_t n_rows, struct tv_error *err)
{
    struct part *const part = &splitter->part;
    struct tv_batch shown = *batch;
    shown.n_columns = splitter->request->schema->n_fields;
    shown.origins = NULL;
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_NEED(tv_batch_slice(&shown, first, n_rows, &rows), err);
    part->n_rows += n_rows;
    if (part->writer->block_rows == 0) return write_batch(splitter, &rows, err);
    TV_TRY(tv_table_append(&part->block, &rows, err));
    return part->block.n_rows == part->writer->block_rows ? write_block(splitter, err) : TV_OK;
}

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct splitter *const splitter = (struct splitter *)sink;
    const struct part *const part = &splitter->part;
    for (size_t first = 0; first < output->batch.n_rows;) {
        size_t n_rows = count_rows_of_part(splitter, &output->batch, first);
        if (n_rows == 0) {
            TV_TRY(end_part(splitter, err));
            TV_TRY(begin_part(splitter, &output->batch, first, err));
            continue;
        }
        if (part->writer->block_rows > 0)
            n_rows = TV_MIN(n_rows, part->writer->block_rows - part->block.n_rows);
        TV_TRY(add_rows(splitter, &output->batch, first, n_rows, err));
        first += n_rows;
    }
    return TV_OK;
}

tv_status tv_flow_split(const struct tv_exec *exec, struct tv_flow *flow,
                        const struct tv_split_request *request, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_unchanged, .deliver = deliver};
    if (request->keys.count > 0) TV_TRY(tv_flow_sort_by(exec, &flow, request->keys, err));
    struct splitter splitter = {.sink = {&class}, .context = exec->context, .request = request};
    tv_status status = tv_flow_run(exec, flow, &splitter.sink, err);
    if (status == TV_OK) status = end_part(&splitter, err);
    release_part(&splitter.part);
    tv_bytes_release(&splitter.encoded);
    return status;
}
