#include "cluster/exchange.h"

#include "column/widen.h"
#include "exec/as_typed.h"
#include "format/text/amount.h"
#include "keys/partition.h"
#include "plan/compute.h"
#include "value/float_text.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Batches are made so long that each file's part of one is worth a frame. */
#define ROWS_PER_FILE 2048
#define SECONDS_PER_DAY 86400

struct exchange {
    struct tv_sink sink;
    const struct tv_schema *schema; /* with the keys that are computed, which are not written */
    size_t n_columns;
    struct tv_columns keys;
    bool by_position;
    size_t n_files;
    struct tv_writer **writers;
};

struct local {
    const struct exchange *exchange;
    char *of_writers;
};

/* Only the digits count, so that text hashes alike with either decimal mark. */
static uint64_t bits_of_number(double value)
{
    uint64_t digits = 0;
    int exponent = 0;
    if (isfinite(value)) tv_float_shortest(value, &digits, &exponent);
    return digits;
}

/* Text may meet text, or be read as the number that it meets. */
static uint64_t bits_of_text(const tv_str *text)
{
    double value = 0;
    unsigned n_decimals = 0;
    const struct tv_text bytes = {tv_str_data(text), tv_str_size(text)};
    if (tv_amount_read(bytes, '.', &value, &n_decimals) || tv_amount_read(bytes, ',', &value, &n_decimals))
        return bits_of_number(value);
    return XXH3_64bits(bytes.bytes, bytes.size);
}

/* The two sides of a join are written by jobs that know nothing of each other's types, so a value is hashed
 * in the widest type that it could meet. */
static uint64_t canonical(const struct tv_type *type, const union tv_cell *cell)
{
    switch (type->id) {
    case TV_BOOL:
        return cell->u8;
    case TV_INT:
        return bits_of_number((double)cell->i64);
    case TV_DEC:
        return bits_of_number(tv_dec_to_float(type->wide ? cell->i128 : cell->i64, type->scale));
    case TV_FLOAT:
        return bits_of_number(cell->f64);
    case TV_DATE:
        return (uint64_t)cell->i64 * SECONDS_PER_DAY;
    case TV_TIME:
        return (uint64_t)(cell->i64 / (int64_t)tv_power_of_ten(type->scale));
    case TV_FACTOR:
        return bits_of_text(&type->levels[cell->i64]);
    case TV_STR:
    case TV_BYTES:
        return bits_of_text(&cell->str);
    case TV_NULL:
        break;
    }
    return 0;
}

static uint32_t file_of_row(const struct exchange *exchange, const struct tv_batch *batch, size_t row)
{
    uint64_t hash = 0;
    for (size_t k = 0; k < exchange->keys.count; k++) {
        const size_t column = exchange->keys.at[k];
        union tv_cell cell;
        if (!tv_vector_get(batch->columns[column], row, &cell)) continue;
        if (exchange->by_position)
            return (uint32_t)TV_MIN((uint64_t)cell.i64 >> TV_POSITION_ROW_BITS, exchange->n_files - 1);
        const uint64_t value = canonical(&exchange->schema->fields[column].type, &cell);
        hash = XXH3_64bits_withSeed(&value, sizeof value, hash);
    }
    return (uint32_t)((hash >> 32) * exchange->n_files >> 32);
}

/* An output holds, for each file in turn, one of these and so many bytes of frames, which must stay
 * aligned. */
struct part_size {
    _Alignas(16) size_t n_bytes;
};

static tv_status encode_part(struct tv_writer *writer, void *local, const struct tv_batch *batch,
                             const struct tv_partitioning *by_file, size_t file, struct tv_bytes *output,
                             struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes encoded = {0};
    TV_AUTO_BATCH struct tv_batch part = {0};
    if (tv_partition_size(by_file, file) > 0) {
        TV_NEED(tv_partition_take(by_file, file, batch, &part), err);
        TV_TRY(writer->class->encode(writer, local, &part, &encoded, err));
    }
    tv_bytes_add(output, &(struct part_size){encoded.size}, sizeof(struct part_size));
    if (encoded.size > 0) tv_bytes_add(output, encoded.data, encoded.size);
    TV_NEED(!encoded.failed && !output->failed, err);
    return TV_OK;
}

static tv_status consume(struct tv_sink *sink, void *state, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    const struct exchange *const exchange = (const struct exchange *)sink;
    struct local *const local = state;
    const size_t local_size = exchange->writers[0]->class->local_size;
    if (!local->of_writers) *local = (struct local){exchange, tv_alloc_zeroed(exchange->n_files, local_size)};
    TV_AUTO_FREE uint32_t *files = tv_alloc(batch->n_rows, sizeof *files);
    TV_NEED(local->of_writers && files, err);
    for (size_t row = 0; row < batch->n_rows; row++)
        files[row] = file_of_row(exchange, batch, row);
    TV_AUTO_PARTITIONING struct tv_partitioning by_file = {0};
    TV_NEED(tv_partition_by_id(files, batch->n_rows, exchange->n_files, &by_file), err);

    const struct tv_batch written = {.n_rows = batch->n_rows,
                                     .n_selected = batch->n_rows,
                                     .n_columns = exchange->n_columns,
                                     .columns = batch->columns};
    for (size_t i = 0; i < exchange->n_files; i++)
        TV_TRY(encode_part(exchange->writers[i], local->of_writers + i * local_size, &written, &by_file, i,
                           &output->bytes, err));
    return TV_OK;
}

static tv_status deliver(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    const struct exchange *const exchange = (const struct exchange *)sink;
    char *at = output->bytes.data;
    for (size_t i = 0; i < exchange->n_files; i++) {
        struct tv_bytes encoded = {.data = at + sizeof(struct part_size),
                                   .size = ((const struct part_size *)at)->n_bytes};
        at = encoded.data + encoded.size;
        if (encoded.size > 0) TV_TRY(exchange->writers[i]->class->emit(exchange->writers[i], &encoded, err));
    }
    return TV_OK;
}

static void release_local(void *state)
{
    const struct local *const local = state;
    for (size_t i = 0; local->of_writers && i < local->exchange->n_files; i++) {
        const struct tv_writer_class *const class = local->exchange->writers[i]->class;
        if (class->release_local) class->release_local(local->of_writers + i * class->local_size);
    }
    tv_free(local->of_writers);
}

static void release_writer(void *object)
{
    struct tv_writer *const writer = object;
    if (writer->class->release) writer->class->release(writer);
}

tv_status tv_flow_exchange(const struct tv_exec *exec, struct tv_flow *flow, const struct tv_round *round,
                           const struct tv_write_request *request, struct tv_output *const *outputs,
                           size_t n_outputs, struct tv_error *err)
{
    static const struct tv_sink_class class = {.local_size = sizeof(struct local),
                                               .consume = consume,
                                               .deliver = deliver,
                                               .release_local = release_local};
    struct exchange exchange = {.sink = {&class},
                                .n_columns = flow->schema->n_fields,
                                .by_position = round->yield == TV_YIELDS_BY_POSITION,
                                .n_files = n_outputs,
                                .writers =
                                    tv_arena_array(exec->arena, n_outputs, sizeof(struct tv_writer *))};
    struct tv_write_request *const requests = tv_arena_array(exec->arena, n_outputs, sizeof *requests);
    TV_NEED(exchange.writers && requests, err);
    for (size_t i = 0; i < n_outputs; i++) {
        requests[i] = *request;
        requests[i].output = outputs[i];
        TV_TRY(tv_stream_open_writer(&requests[i], &exchange.writers[i], err));
        TV_NEED(tv_arena_defer(exec->arena, release_writer, exchange.writers[i]), err);
    }
    const size_t n_rows = TV_MIN(exec->context->settings.batch_rows, ROWS_PER_FILE) * n_outputs;
    TV_TRY(tv_terms_compute(exec, &flow, round->keys, (struct tv_columns){0}, &exchange.keys, err));
    TV_TRY(tv_flow_add_values(exec, &flow, TV_USE_VALUE, &exchange.keys, err));
    TV_TRY(tv_flow_rebatch(exec, &flow, TV_MIN(n_rows, TV_MAX_BATCH_ROWS), err));
    exchange.schema = flow->schema;
    TV_TRY(tv_flow_run(exec, flow, &exchange.sink, err));
    for (size_t i = 0; i < n_outputs; i++)
        TV_TRY(exchange.writers[i]->class->finish(exchange.writers[i], err));
    return TV_OK;
}
