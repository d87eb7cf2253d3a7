/* Sorted rows are cut into blocks, each within one part. A wave of blocks is encoded in parallel, and then
 * its parts are written in parallel. */
#include "exec/split.h"

#include "base/parallel.h"
#include "exec/collect.h"
#include "exec/visit.h"
#include "format/columnar/outgoing.h"

#define MAX_OPEN_PARTS 16
#define WAVE_BYTES_PER_THREAD ((size_t)6 << 20)

/* What a writer encodes at once. */
struct block {
    struct part *part;
    struct tv_batch rows;
    struct tv_bytes encoded;
};

/* A file being written. A zeroed part is none. */
struct part {
    struct tv_arena arena;
    struct tv_write_request request;
    struct tv_writer *writer;
    uint64_t n_rows;
    struct tv_batch first_row;
    bool has_ended;
};

struct splitter {
    struct tv_sink sink;
    struct tv_context *context;
    const struct tv_split_request *request;
    const bool *has_wide_decimals;
    struct part parts[MAX_OPEN_PARTS]; /* a ring, in which the wave has n_parts from first_part on */
    size_t first_part;
    size_t n_parts;
    struct tv_block filling; /* of the last part, if its writer has blocks */
    struct block *blocks;    /* those that are full, in order */
    size_t n_blocks;
    size_t capacity;
    size_t n_bytes;
};

static struct part *part_at(struct splitter *splitter, size_t index)
{
    return &splitter->parts[(splitter->first_part + index) % MAX_OPEN_PARTS];
}

static void release_part(struct part *part)
{
    if (part->writer && part->writer->class->release) part->writer->class->release(part->writer);
    tv_batch_release(&part->first_row);
    tv_arena_release(&part->arena);
    *part = (struct part){0};
}

static void release_blocks(struct splitter *splitter)
{
    for (size_t i = 0; i < splitter->n_blocks; i++) {
        tv_batch_release(&splitter->blocks[i].rows);
        tv_bytes_release(&splitter->blocks[i].encoded);
    }
    splitter->n_blocks = splitter->n_bytes = 0;
}

static tv_status encode_block(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct block *const block = &((struct splitter *)argument)->blocks[index];
    struct tv_writer *const writer = block->part->writer;
    TV_AUTO_BATCH struct tv_batch batch = tv_batch_move(&block->rows);
    TV_TRY(tv_batch_conform(&batch, writer->class->accepts, err));
    TV_AUTO_FREE void *local = tv_alloc_zeroed(1, writer->class->local_size);
    TV_NEED(local, err);
    const tv_status status = writer->class->encode(writer, local, &batch, &block->encoded, err);
    if (writer->class->release_local) writer->class->release_local(local);
    TV_NEED(status != TV_OK || !block->encoded.failed, err);
    return status;
}

static tv_status write_part(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct splitter *const splitter = argument;
    struct part *const part = part_at(splitter, index);
    for (struct block *block = splitter->blocks; block < splitter->blocks + splitter->n_blocks; block++)
        if (block->part == part) TV_TRY(part->writer->class->emit(part->writer, &block->encoded, err));
    if (!part->has_ended) return TV_OK;
    TV_TRY(part->writer->class->finish(part->writer, err));
    return part->request.output ? tv_output_finish(part->request.output, err) : TV_OK;
}

static tv_status write_wave(struct splitter *splitter, struct tv_error *err)
{
    TV_TRY(tv_parallel_for(splitter->context, splitter->n_blocks, encode_block, splitter, err));
    TV_TRY(tv_parallel_for(splitter->context, splitter->n_parts, write_part, splitter, err));
    release_blocks(splitter);
    for (; splitter->n_parts > 0 && part_at(splitter, 0)->has_ended; splitter->n_parts--) {
        release_part(part_at(splitter, 0));
        splitter->first_part++;
    }
    return TV_OK;
}

/* Takes over rows of the last part. */
static tv_status add_block(struct splitter *splitter, struct tv_batch *rows, struct tv_error *err)
{
    TV_NEED(tv_reserve(&splitter->blocks, &splitter->capacity, splitter->n_blocks + 1, sizeof(struct block)),
            err);
    splitter->n_bytes += tv_batch_flat_bytes(rows);
    splitter->blocks[splitter->n_blocks++] =
        (struct block){.part = part_at(splitter, splitter->n_parts - 1), .rows = tv_batch_move(rows)};
    const size_t n_threads = splitter->context->settings.n_threads;
    const bool is_full =
        splitter->n_blocks >= n_threads && splitter->n_bytes >= n_threads * WAVE_BYTES_PER_THREAD;
    return is_full || !tv_memory_allows(splitter->context, TV_MEMORY_QUEUE, splitter->n_bytes, 0)
               ? write_wave(splitter, err)
               : TV_OK;
}

static tv_status end_block(struct splitter *splitter, struct tv_error *err)
{
    if (splitter->filling.n_rows == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_TRY(tv_block_finish(&splitter->filling, &rows, err));
    return add_block(splitter, &rows, err);
}

static tv_status end_part(struct splitter *splitter, struct tv_error *err)
{
    if (splitter->n_parts == 0) return TV_OK;
    part_at(splitter, splitter->n_parts - 1)->has_ended = true;
    TV_TRY(end_block(splitter, err));
    return splitter->n_parts == MAX_OPEN_PARTS ? write_wave(splitter, err) : TV_OK;
}

static tv_status begin_part(struct splitter *splitter, const struct tv_batch *batch, size_t row,
                            struct tv_error *err)
{
    static const struct tv_history history;
    const struct tv_split_request *const request = splitter->request;
    struct part *const part = part_at(splitter, splitter->n_parts++);
    part->request = (struct tv_write_request){.context = splitter->context,
                                              .arena = &part->arena,
                                              .schema = request->schema,
                                              .options = request->options,
                                              .history = &history,
                                              .has_wide_decimals = splitter->has_wide_decimals,
                                              .stored = true};
    TV_TRY(request->open_output(request->state, batch, row, &part->request.output, err));
    TV_TRY(request->open_writer(&part->request, &part->writer, err));
    if (part->writer->block.n_rows > 0 && !splitter->filling.schema)
        TV_NEED(tv_block_init(&splitter->filling, request->schema, part->writer->block), err);
    TV_NEED(tv_batch_slice(batch, row, 1, &part->first_row), err);
    return TV_OK;
}

static bool has_key_of(const struct part *part, struct tv_columns keys, const struct tv_batch *batch,
                       size_t row)
{
    for (size_t i = 0; i < keys.count; i++) {
        const struct tv_vector *const column = batch->columns[keys.at[i]];
        union tv_cell here, first;
        const bool valid = tv_vector_get(column, row, &here);
        if (valid != tv_vector_get(part->first_row.columns[keys.at[i]], 0, &first)) return false;
        if (valid && tv_cell_compare(column->storage, &here, &first) != 0) return false;
    }
    return true;
}

/* How many rows from `first` on belong to the part. The rows are sorted, so halving finds the end. */
static size_t count_rows_of(const struct part *part, const struct tv_split_request *request,
                            const struct tv_batch *batch, size_t first)
{
    size_t low = 0;
    size_t high = TV_MIN(batch->n_rows - first, request->rows_per_part - part->n_rows);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (has_key_of(part, request->keys, batch, first + middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tv_status add_rows(struct splitter *splitter, struct part *part, const struct tv_batch *batch,
                          size_t first, size_t n_rows, struct tv_error *err)
{
    struct tv_batch shown = *batch;
    shown.n_columns = splitter->request->schema->n_fields;
    shown.origins = NULL;
    TV_AUTO_BATCH struct tv_batch slice = {0};
    TV_NEED(tv_batch_slice(&shown, first, n_rows, &slice), err);
    part->n_rows += n_rows;
    if (part->writer->block.n_rows == 0) return add_block(splitter, &slice, err);
    for (size_t next = 0; next < n_rows;) {
        TV_TRY(tv_block_fill(&splitter->filling, &slice, &next, err));
        if (tv_block_is_full(&splitter->filling)) TV_TRY(end_block(splitter, err));
    }
    return TV_OK;
}

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct splitter *const splitter = (struct splitter *)sink;
    for (size_t first = 0; first < output->batch.n_rows;) {
        struct part *const part = splitter->n_parts > 0 ? part_at(splitter, splitter->n_parts - 1) : NULL;
        const size_t n_rows = part ? count_rows_of(part, splitter->request, &output->batch, first) : 0;
        if (n_rows == 0) {
            TV_TRY(end_part(splitter, err));
            TV_TRY(begin_part(splitter, &output->batch, first, err));
            continue;
        }
        TV_TRY(add_rows(splitter, part, &output->batch, first, n_rows, err));
        first += n_rows;
    }
    return TV_OK;
}

struct decimal_survey {
    const struct tv_schema *schema;
    atomic_bool *is_wide;
};

static tv_status survey_decimals(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct decimal_survey *const survey = state;
    for (size_t i = 0; i < survey->schema->n_fields; i++) {
        if (survey->schema->fields[i].type.id != TV_DEC || survey->is_wide[i]) continue;
        TV_TRY(tv_vector_unpack(&batch->columns[i], err));
        TV_AUTO_VECTOR struct tv_vector *values =
            batch->selection ? tv_vector_take(batch->columns[i], batch->selection, batch->n_selected)
                             : tv_vector_retain(batch->columns[i]);
        TV_NEED(values && tv_vector_replace(&values, tv_vector_flatten(values)), err);
        struct tv_zone zone;
        tv_zone_measure(values, batch->n_selected, &zone);
        if (tv_outgoing_is_wide(&zone, values->storage)) survey->is_wide[i] = true;
    }
    return TV_OK;
}

static bool has_decimals(const struct tv_schema *schema)
{
    for (size_t i = 0; i < schema->n_fields; i++)
        if (schema->fields[i].type.id == TV_DEC) return true;
    return false;
}

/* Sorts the flow if it has keys, and sees all its decs on the way if the parts must agree on their width. */
static tv_status arrange(const struct tv_exec *exec, struct tv_flow **flow, struct splitter *splitter,
                         struct tv_error *err)
{
    const struct tv_split_request *const request = splitter->request;
    if (!request->sizes_decimals || !has_decimals(request->schema))
        return request->keys.count > 0 ? tv_flow_sort_by(exec, flow, request->keys, err) : TV_OK;
    const size_t n_columns = request->schema->n_fields;
    struct decimal_survey survey = {request->schema,
                                    tv_arena_array(exec->arena, n_columns, sizeof(atomic_bool))};
    bool *const is_wide = tv_arena_array(exec->arena, n_columns, sizeof *is_wide);
    TV_NEED(survey.is_wide && is_wide, err);
    TV_TRY(tv_flow_visit(exec, flow, (struct tv_visit){survey_decimals, &survey, .accepts = TV_ACCEPTS_ANY},
                         err));
    struct tv_store *store = NULL;
    TV_TRY(request->keys.count > 0 ? tv_flow_sort_by(exec, flow, request->keys, err)
                                   : tv_flow_store(exec, *flow, &store, err));
    for (size_t i = 0; i < n_columns; i++)
        is_wide[i] = survey.is_wide[i];
    splitter->has_wide_decimals = is_wide;
    return store ? tv_store_replay(exec, store, true, flow, err) : TV_OK;
}

tv_status tv_flow_split(const struct tv_exec *exec, struct tv_flow *flow,
                        const struct tv_split_request *request, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .consume = tv_consume_unchanged, .deliver = deliver};
    struct splitter splitter = {.sink = {&class}, .context = exec->context, .request = request};
    TV_TRY(arrange(exec, &flow, &splitter, err));
    TV_TRY(tv_flow_cut_large(exec, &flow, err));
    tv_status status = tv_flow_run(exec, flow, &splitter.sink, err);
    if (status == TV_OK) status = end_part(&splitter, err);
    if (status == TV_OK) status = write_wave(&splitter, err);
    tv_block_release(&splitter.filling);
    release_blocks(&splitter);
    tv_free(splitter.blocks);
    for (size_t i = 0; i < MAX_OPEN_PARTS; i++)
        release_part(&splitter.parts[i]);
    return status;
}
