/* The Parquet writer: a row group for each block, and the footer that lists them. */
#include "format/columnar/traits.h"
#include "format/level_pruner.h"
#include "format/openers.h"
#include "format/parquet/encode.h"
#include "format/parquet/parquet.h"
#include "format/parquet/spec.h"
#include "format/parquet/thrift.h"

#define GROUP_ROWS ((size_t)1 << 17)

static const struct tv_compression compressions[] = {{"snappy", TV_CODEC_SNAPPY, PQ_SNAPPY},
                                                     {"zstd", TV_CODEC_ZSTD, PQ_ZSTD},
                                                     {"gzip", TV_CODEC_GZIP, PQ_GZIP},
                                                     {"lz4", TV_CODEC_LZ4_BLOCK, PQ_LZ4_RAW},
                                                     {"none", TV_CODEC_NONE, PQ_UNCOMPRESSED}};

struct parquet_writer {
    struct tv_writer base;
    struct tv_write_request request;
    const struct tv_compression *compression;
    bool *has_wide_values; /* by column */
    uint64_t n_rows;
    size_t n_groups;
    struct tv_bytes groups; /* the items of the footer's list */
};

/* What `encode` puts before the pages. */
struct block {
    size_t n_rows;
    struct tv_pq_summary chunks[];
};

static size_t block_bytes(const struct tv_schema *schema)
{
    return sizeof(struct block) + schema->n_fields * sizeof(struct tv_pq_summary);
}

static enum pq_type physical_type(enum tv_type_id id)
{
    static const enum pq_type types[] = {
        [TV_NULL] = PQ_INT32,   [TV_BOOL] = PQ_BOOLEAN, [TV_INT] = PQ_INT64,  [TV_DEC] = PQ_FIXED_BYTES,
        [TV_FLOAT] = PQ_DOUBLE, [TV_STR] = PQ_BYTES,    [TV_DATE] = PQ_INT32, [TV_TIME] = PQ_INT64,
        [TV_FACTOR] = PQ_BYTES, [TV_BYTES] = PQ_BYTES};
    return types[id];
}

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    const struct parquet_writer *writer = (struct parquet_writer *)base;
    const struct tv_schema *schema = writer->request.schema;
    TV_NEED(tv_bytes_reserve(out, block_bytes(schema)), err);
    out->size = block_bytes(schema);
    ((struct block *)out->data)->n_rows = batch->n_rows;
    for (size_t c = 0; c < schema->n_fields; c++) {
        struct tv_pq_summary summary;
        /* Only one column at a time has room for its nulls. */
        TV_AUTO_VECTOR struct tv_vector *column = tv_vector_move(&batch->columns[c]);
        TV_TRY(tv_vector_unpack(&column, err));
        TV_NEED(tv_vector_replace(&column, tv_vector_flatten(column)), err);
        TV_TRY(tv_pq_encode_chunk(&schema->fields[c], writer->compression->codec, &column, batch->n_rows,
                                  local, out, &summary, err));
        ((struct block *)out->data)->chunks[c] = summary;
    }
    return TV_OK;
}

static void put_statistics(struct tv_thrift_out *meta, const struct tv_field *field,
                           const struct tv_pq_summary *summary)
{
    struct tv_thrift_out stats = tv_thrift_put_struct(meta, PQ_META_STATS);
    tv_thrift_put_i64(&stats, PQ_STATS_NULLS, summary->n_nulls);
    if (summary->has_bounds) {
        tv_thrift_put_binary(&stats, PQ_STATS_MAX, summary->max.bytes, summary->max.size);
        tv_thrift_put_binary(&stats, PQ_STATS_MIN, summary->min.bytes, summary->min.size);
    }
    if (field->type.id == TV_FLOAT) tv_thrift_put_i64(&stats, PQ_STATS_NANS, summary->n_nans);
    tv_thrift_end(&stats);
}

static void put_chunk(struct tv_bytes *out, const struct tv_field *field, const struct tv_pq_summary *summary,
                      int codec, size_t n_rows, uint64_t offset)
{
    static const char zigzag_encodings[] = {2 * PQ_PLAIN, 2 * PQ_RLE, 2 * PQ_RLE_DICTIONARY};
    const bool has_dictionary = summary->n_dictionary_bytes > 0;
    const size_t n_encodings = sizeof zigzag_encodings - !has_dictionary;
    struct tv_thrift_out chunk = {out, 0};
    tv_thrift_put_i64(&chunk, PQ_CHUNK_OFFSET, 0);
    struct tv_thrift_out meta = tv_thrift_put_struct(&chunk, PQ_CHUNK_META);
    tv_thrift_put_i32(&meta, PQ_META_TYPE, physical_type(field->type.id));
    tv_thrift_put_list(&meta, PQ_META_ENCODINGS, TV_THRIFT_I32, n_encodings);
    tv_bytes_add(out, zigzag_encodings, n_encodings);
    tv_thrift_put_list(&meta, PQ_META_PATH, TV_THRIFT_BINARY, 1);
    tv_put_varint(out, strlen(field->name));
    tv_bytes_add_text(out, field->name);
    tv_thrift_put_i32(&meta, PQ_META_CODEC, codec);
    tv_thrift_put_i64(&meta, PQ_META_VALUES, n_rows);
    tv_thrift_put_i64(&meta, PQ_META_PLAIN_BYTES, summary->n_plain_bytes);
    tv_thrift_put_i64(&meta, PQ_META_BYTES, summary->n_bytes);
    tv_thrift_put_i64(&meta, PQ_META_DATA_OFFSET, offset + summary->n_dictionary_bytes);
    if (has_dictionary) tv_thrift_put_i64(&meta, PQ_META_DICTIONARY_OFFSET, offset);
    put_statistics(&meta, field, summary);
    tv_thrift_end(&meta);
    tv_thrift_end(&chunk);
}

static tv_status begin(const struct parquet_writer *writer, struct tv_error *err)
{
    if (writer->n_groups > 0) return TV_OK;
    return tv_output_write(writer->request.output, TV_PARQUET_MAGIC, PQ_MAGIC_BYTES, err);
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct parquet_writer *writer = (struct parquet_writer *)base;
    const struct tv_schema *schema = writer->request.schema;
    const struct block *block = (const struct block *)encoded->data;
    TV_TRY(begin(writer, err));
    uint64_t offset = tv_output_size(writer->request.output), n_plain_bytes = 0;
    struct tv_thrift_out group = {&writer->groups, 0};
    tv_thrift_put_list(&group, PQ_GROUP_CHUNKS, TV_THRIFT_STRUCT, schema->n_fields);
    for (size_t c = 0; c < schema->n_fields; c++) {
        put_chunk(&writer->groups, &schema->fields[c], &block->chunks[c], writer->compression->number,
                  block->n_rows, offset);
        offset += block->chunks[c].n_bytes;
        n_plain_bytes += block->chunks[c].n_plain_bytes;
        writer->has_wide_values[c] |= block->chunks[c].has_wide_values;
    }
    tv_thrift_put_i64(&group, PQ_GROUP_PLAIN_BYTES, n_plain_bytes);
    tv_thrift_put_i64(&group, PQ_GROUP_ROWS, block->n_rows);
    tv_thrift_end(&group);
    TV_NEED(!writer->groups.failed, err);
    writer->n_groups++;
    writer->n_rows += block->n_rows;
    return tv_output_write(writer->request.output, encoded->data + block_bytes(schema),
                           encoded->size - block_bytes(schema), err);
}

/* Both forms of the annotation, the old one for old readers. */
static void put_annotation(struct tv_thrift_out *element, const struct tv_type *type, int precision)
{
    static const int logical_types[] = {
        [TV_NULL] = PQ_LOGICAL_NULL, [TV_DEC] = PQ_LOGICAL_DECIMAL,    [TV_STR] = PQ_LOGICAL_STRING,
        [TV_DATE] = PQ_LOGICAL_DATE, [TV_TIME] = PQ_LOGICAL_TIMESTAMP, [TV_FACTOR] = PQ_LOGICAL_STRING,
        [TV_BYTES] = PQ_LOGICAL_NONE};
    const int logical = logical_types[type->id], unit = tv_pq_time_scale(type) / 3;
    if (logical == PQ_LOGICAL_NONE) return;
    if (logical == PQ_LOGICAL_STRING) tv_thrift_put_i32(element, PQ_ELEMENT_CONVERTED, PQ_CONVERTED_UTF8);
    if (logical == PQ_LOGICAL_DATE) tv_thrift_put_i32(element, PQ_ELEMENT_CONVERTED, PQ_CONVERTED_DATE);
    if (logical == PQ_LOGICAL_TIMESTAMP && unit != PQ_NANOS)
        tv_thrift_put_i32(element, PQ_ELEMENT_CONVERTED,
                          unit == PQ_MILLIS ? PQ_CONVERTED_TIMESTAMP_MILLIS : PQ_CONVERTED_TIMESTAMP_MICROS);
    if (logical == PQ_LOGICAL_DECIMAL) {
        tv_thrift_put_i32(element, PQ_ELEMENT_CONVERTED, PQ_CONVERTED_DECIMAL);
        tv_thrift_put_i32(element, PQ_ELEMENT_SCALE, type->scale);
        tv_thrift_put_i32(element, PQ_ELEMENT_PRECISION, precision);
    }
    struct tv_thrift_out choice = tv_thrift_put_struct(element, PQ_ELEMENT_LOGICAL);
    struct tv_thrift_out parameters = tv_thrift_put_struct(&choice, logical);
    if (logical == PQ_LOGICAL_DECIMAL) {
        tv_thrift_put_i32(&parameters, PQ_DECIMAL_SCALE, type->scale);
        tv_thrift_put_i32(&parameters, PQ_DECIMAL_PRECISION, precision);
    } else if (logical == PQ_LOGICAL_TIMESTAMP) {
        tv_thrift_put_bool(&parameters, PQ_TIME_UTC, type->utc);
        struct tv_thrift_out units = tv_thrift_put_struct(&parameters, PQ_TIME_UNIT);
        tv_thrift_put_empty_struct(&units, unit);
        tv_thrift_end(&units);
    }
    tv_thrift_end(&parameters);
    tv_thrift_end(&choice);
}

static void put_schema(struct tv_thrift_out *file, const struct parquet_writer *writer)
{
    const struct tv_schema *schema = writer->request.schema;
    tv_thrift_put_list(file, PQ_FILE_SCHEMA, TV_THRIFT_STRUCT, schema->n_fields + 1);
    struct tv_thrift_out root = {file->bytes, 0};
    tv_thrift_put_binary(&root, PQ_ELEMENT_NAME, "schema", strlen("schema"));
    tv_thrift_put_i32(&root, PQ_ELEMENT_CHILDREN, (int64_t)schema->n_fields);
    tv_thrift_end(&root);
    for (size_t c = 0; c < schema->n_fields; c++) {
        const struct tv_field *field = &schema->fields[c];
        struct tv_thrift_out element = {file->bytes, 0};
        tv_thrift_put_i32(&element, PQ_ELEMENT_TYPE, physical_type(field->type.id));
        if (field->type.id == TV_DEC) tv_thrift_put_i32(&element, PQ_ELEMENT_LENGTH, TV_PQ_DECIMAL_BYTES);
        tv_thrift_put_i32(&element, PQ_ELEMENT_REPETITION,
                          tv_outgoing_nullable(field) ? PQ_OPTIONAL : PQ_REQUIRED);
        tv_thrift_put_binary(&element, PQ_ELEMENT_NAME, field->name, strlen(field->name));
        /* The values decide a dec's precision, since its storage may depend on the plan. */
        const bool wide = writer->has_wide_values[c] || field->type.scale > TV_NARROW_DIGITS;
        put_annotation(&element, &field->type, wide ? TV_DEC_MAX_DIGITS : TV_NARROW_DIGITS);
        tv_thrift_end(&element);
    }
}

static void put_traits(struct tv_thrift_out *file, const struct tv_traits *traits)
{
    if (traits->count > 0) tv_thrift_put_list(file, PQ_FILE_PAIRS, TV_THRIFT_STRUCT, traits->count);
    for (size_t i = 0; i < traits->count; i++) {
        struct tv_thrift_out pair = {file->bytes, 0};
        tv_thrift_put_binary(&pair, PQ_PAIR_KEY, traits->at[i].key, traits->at[i].n_key_bytes);
        tv_thrift_put_binary(&pair, PQ_PAIR_VALUE, traits->at[i].value, traits->at[i].n_value_bytes);
        tv_thrift_end(&pair);
    }
}

static void put_metadata(struct tv_bytes *out, const struct parquet_writer *writer,
                         const struct tv_traits *traits)
{
    static const char creator[] = PQ_CREATOR " version " TV_VERSION;
    const size_t n_columns = writer->request.schema->n_fields;
    struct tv_thrift_out file = {out, 0};
    tv_thrift_put_i32(&file, PQ_FILE_VERSION, 1);
    put_schema(&file, writer);
    tv_thrift_put_i64(&file, PQ_FILE_ROWS, writer->n_rows);
    tv_thrift_put_list(&file, PQ_FILE_GROUPS, TV_THRIFT_STRUCT, writer->n_groups);
    tv_bytes_add(out, writer->groups.data, writer->groups.size);
    put_traits(&file, traits);
    tv_thrift_put_binary(&file, PQ_FILE_CREATOR, creator, strlen(creator));
    tv_thrift_put_list(&file, PQ_FILE_ORDERS, TV_THRIFT_STRUCT, n_columns);
    for (size_t c = 0; c < n_columns; c++) {
        struct tv_thrift_out order = {out, 0};
        tv_thrift_put_empty_struct(&order, PQ_TYPE_ORDER);
        tv_thrift_end(&order);
    }
    tv_thrift_end(&file);
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    const struct parquet_writer *writer = (struct parquet_writer *)base;
    struct tv_traits traits;
    TV_TRY(tv_traits_of(writer->request.arena, writer->request.schema, true, &traits, err));
    TV_AUTO_BYTES struct tv_bytes footer = {0};
    put_metadata(&footer, writer, &traits);
    if (footer.size > INT32_MAX) return tv_fail(err, TV_ERR_CAPACITY, "the Parquet footer would pass 2 GiB");
    tv_bytes_add(&footer, &(uint32_t){(uint32_t)footer.size}, sizeof(uint32_t));
    tv_bytes_add_text(&footer, TV_PARQUET_MAGIC);
    TV_NEED(!footer.failed, err);
    TV_TRY(begin(writer, err));
    return tv_output_write(writer->request.output, footer.data, footer.size, err);
}

static void release_scratch(void *local)
{
    tv_bytes_release(local);
}

static void release(struct tv_writer *base)
{
    tv_bytes_release(&((struct parquet_writer *)base)->groups);
}

static const struct tv_writer_class writer_class = {.accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED,
                                                    .local_size = sizeof(struct tv_bytes),
                                                    .encode = encode,
                                                    .emit = emit,
                                                    .finish = finish,
                                                    .release_local = release_scratch,
                                                    .release = release};

static tv_status open_writer(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    struct parquet_writer *writer = TV_NEW(request->arena, struct parquet_writer);
    TV_NEED(writer, err);
    writer->base = (struct tv_writer){&writer_class, tv_sparse_blocks(request->schema, GROUP_ROWS)};
    writer->request = *request;
    writer->has_wide_values = tv_arena_array(request->arena, request->schema->n_fields, sizeof(bool));
    TV_NEED(writer->has_wide_values, err);
    if (request->has_wide_decimals)
        memcpy(writer->has_wide_values, request->has_wide_decimals, request->schema->n_fields * sizeof(bool));
    TV_TRY(tv_compression_named(request->options->compression, "Parquet", compressions,
                                TV_COUNT(compressions), &writer->compression, err));
    *out = &writer->base;
    return TV_OK;
}

tv_status tv_parquet_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                 struct tv_error *err)
{
    return tv_open_pruning_levels(open_writer, request, out, err);
}
