/* The Parquet writer: a row group for each block, and the footer that lists them. */
#include "format/columnar/nested.h"
#include "format/columnar/traits.h"
#include "format/level_pruner.h"
#include "format/openers.h"
#include "format/parquet/encode.h"
#include "format/parquet/parquet.h"
#include "format/parquet/spec.h"
#include "format/parquet/thrift.h"

#define GROUP_ROWS ((size_t)1 << 17)
#define WRAPPER_NAME "list"

static const struct tv_compression compressions[] = {{"snappy", TV_CODEC_SNAPPY, PQ_SNAPPY},
                                                     {"zstd", TV_CODEC_ZSTD, PQ_ZSTD},
                                                     {"gzip", TV_CODEC_GZIP, PQ_GZIP},
                                                     {"lz4", TV_CODEC_LZ4_BLOCK, PQ_LZ4_RAW},
                                                     {"none", TV_CODEC_NONE, PQ_UNCOMPRESSED}};

struct leaf {
    const struct tv_field *field;
    size_t n_names; /* from the table down to it */
    const char **names;
    bool has_wide_values;
};

struct parquet_writer {
    struct tv_writer base;
    struct tv_write_request request;
    const struct tv_compression *compression;
    struct tv_nested nested;
    size_t n_leaves;
    struct leaf *leaves;
    uint64_t n_rows;
    size_t n_groups;
    struct tv_bytes groups; /* the items of the footer's list */
};

/* What `encode` puts before the pages. */
struct block {
    size_t n_rows;
    struct tv_pq_summary chunks[];
};

static size_t block_bytes(const struct parquet_writer *writer)
{
    return sizeof(struct block) + writer->n_leaves * sizeof(struct tv_pq_summary);
}

static bool is_optional(const struct tv_shape *node)
{
    return node->kind == TV_SHAPE_VALUE ? tv_outgoing_nullable(&node->field) : node->field.nullable;
}

/* A list's item stands in a repeated group. A map's entry is that group itself. */
static bool has_wrapper(const struct tv_shape *node)
{
    return node->kind == TV_SHAPE_LIST && !node->is_map;
}

static enum pq_type physical_type(enum tv_type_id id)
{
    static const enum pq_type types[] = {
        [TV_NULL] = PQ_INT32,   [TV_BOOL] = PQ_BOOLEAN, [TV_INT] = PQ_INT64,  [TV_DEC] = PQ_FIXED_BYTES,
        [TV_FLOAT] = PQ_DOUBLE, [TV_STR] = PQ_BYTES,    [TV_DATE] = PQ_INT32, [TV_TIME] = PQ_INT64,
        [TV_FACTOR] = PQ_BYTES, [TV_BYTES] = PQ_BYTES};
    return types[id];
}

/* One block on its way. */
struct encoding {
    const struct parquet_writer *writer;
    struct tv_bytes *scratch, *out;
    size_t n_chunks;
};

/* `around` is NULL for a column of the table that is neither list nor struct. */
static tv_status encode_node(struct encoding *job, const struct tv_shape *node, struct tv_array *array,
                             const struct tv_pq_levels *around, struct tv_pq_depth depth,
                             struct tv_error *err)
{
    TV_AUTO_LEVELS struct tv_pq_levels levels = {0};
    TV_NEED(!around || tv_pq_levels_copy(&levels, around), err);
    if (around && is_optional(node)) tv_pq_levels_enter_nullable(&levels, &depth, array);
    TV_NEED(node->kind != TV_SHAPE_LIST || tv_pq_levels_enter_list(&levels, &depth, array), err);
    TV_EACH_CHILD (child, node)
        TV_TRY(encode_node(job, child, array + (child - node), &levels, depth, err));
    if (node->kind != TV_SHAPE_VALUE) return TV_OK;
    struct tv_pq_summary summary;
    TV_TRY(tv_pq_encode_chunk(&(struct tv_pq_values){&node->field, array, around ? &levels : NULL, depth},
                              job->writer->compression->codec, job->scratch, job->out, &summary, err));
    ((struct block *)job->out->data)->chunks[job->n_chunks++] = summary;
    return TV_OK;
}

/* Only one member at a time has room for its nulls, so its columns leave the batch. */
static tv_status take_arrays(const struct tv_nested *nested, const struct tv_shape *member,
                             struct tv_batch *batch, struct tv_arrays *out, struct tv_error *err)
{
    const size_t *const columns = nested->columns + (member - nested->shape);
    for (size_t node = 0; node < member->n_nodes; node++) {
        if (columns[node] == TV_NO_COLUMN) continue;
        struct tv_vector **const column = &batch->columns[columns[node]];
        TV_TRY(tv_vector_unpack(column, err));
        TV_NEED(tv_vector_replace(column, tv_vector_flatten(*column)), err);
    }
    TV_TRY(tv_nested_arrays(nested, member, batch, out, err));
    for (size_t node = 0; node < member->n_nodes; node++)
        if (columns[node] != TV_NO_COLUMN) tv_vector_release(tv_vector_move(&batch->columns[columns[node]]));
    return TV_OK;
}

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    const struct parquet_writer *writer = (struct parquet_writer *)base;
    TV_NEED(tv_bytes_reserve(out, block_bytes(writer)), err);
    out->size = block_bytes(writer);
    ((struct block *)out->data)->n_rows = batch->n_rows;
    struct encoding job = {writer, local, out, 0};
    TV_EACH_CHILD (member, writer->nested.shape) {
        const bool is_flat = member->kind == TV_SHAPE_VALUE;
        TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
        TV_AUTO_LEVELS struct tv_pq_levels rows = {0};
        TV_NEED(is_flat || tv_pq_levels_start(&rows, batch->n_rows), err);
        TV_TRY(take_arrays(&writer->nested, member, batch, &arrays, err));
        TV_TRY(encode_node(&job, member, arrays.at, is_flat ? NULL : &rows, (struct tv_pq_depth){0}, err));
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

static void put_chunk(struct tv_bytes *out, const struct leaf *leaf, const struct tv_pq_summary *summary,
                      int codec, uint64_t offset)
{
    const struct tv_field *const field = leaf->field;
    static const char zigzag_encodings[] = {2 * PQ_PLAIN, 2 * PQ_RLE, 2 * PQ_RLE_DICTIONARY};
    const bool has_dictionary = summary->n_dictionary_bytes > 0;
    const size_t n_encodings = sizeof zigzag_encodings - !has_dictionary;
    struct tv_thrift_out chunk = {out, 0};
    tv_thrift_put_i64(&chunk, PQ_CHUNK_OFFSET, 0);
    struct tv_thrift_out meta = tv_thrift_put_struct(&chunk, PQ_CHUNK_META);
    tv_thrift_put_i32(&meta, PQ_META_TYPE, physical_type(field->type.id));
    tv_thrift_put_list(&meta, PQ_META_ENCODINGS, TV_THRIFT_I32, n_encodings);
    tv_bytes_add(out, zigzag_encodings, n_encodings);
    tv_thrift_put_list(&meta, PQ_META_PATH, TV_THRIFT_BINARY, leaf->n_names);
    for (size_t i = 0; i < leaf->n_names; i++) {
        tv_put_varint(out, strlen(leaf->names[i]));
        tv_bytes_add_text(out, leaf->names[i]);
    }
    tv_thrift_put_i32(&meta, PQ_META_CODEC, codec);
    tv_thrift_put_i64(&meta, PQ_META_VALUES, summary->n_entries);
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
    const struct block *block = (const struct block *)encoded->data;
    TV_TRY(begin(writer, err));
    uint64_t offset = tv_output_size(writer->request.output), n_plain_bytes = 0;
    struct tv_thrift_out group = {&writer->groups, 0};
    tv_thrift_put_list(&group, PQ_GROUP_CHUNKS, TV_THRIFT_STRUCT, writer->n_leaves);
    for (size_t c = 0; c < writer->n_leaves; c++) {
        put_chunk(&writer->groups, &writer->leaves[c], &block->chunks[c], writer->compression->number,
                  offset);
        offset += block->chunks[c].n_bytes;
        n_plain_bytes += block->chunks[c].n_plain_bytes;
        writer->leaves[c].has_wide_values |= block->chunks[c].has_wide_values;
    }
    tv_thrift_put_i64(&group, PQ_GROUP_PLAIN_BYTES, n_plain_bytes);
    tv_thrift_put_i64(&group, PQ_GROUP_ROWS, block->n_rows);
    tv_thrift_end(&group);
    TV_NEED(!writer->groups.failed, err);
    writer->n_groups++;
    writer->n_rows += block->n_rows;
    return tv_output_write(writer->request.output, encoded->data + block_bytes(writer),
                           encoded->size - block_bytes(writer), err);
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

static void put_value(struct tv_bytes *out, const struct tv_field *field, bool has_wide_values)
{
    struct tv_thrift_out element = {out, 0};
    tv_thrift_put_i32(&element, PQ_ELEMENT_TYPE, physical_type(field->type.id));
    if (field->type.id == TV_DEC) tv_thrift_put_i32(&element, PQ_ELEMENT_LENGTH, TV_PQ_DECIMAL_BYTES);
    tv_thrift_put_i32(&element, PQ_ELEMENT_REPETITION,
                      tv_outgoing_nullable(field) ? PQ_OPTIONAL : PQ_REQUIRED);
    tv_thrift_put_binary(&element, PQ_ELEMENT_NAME, field->name, strlen(field->name));
    /* The values decide a dec's precision, since its storage may depend on the plan. */
    const bool wide = has_wide_values || field->type.scale > TV_NARROW_DIGITS;
    put_annotation(&element, &field->type, wide ? TV_DEC_MAX_DIGITS : TV_NARROW_DIGITS);
    tv_thrift_end(&element);
}

static void put_group(struct tv_bytes *out, const char *name, int repetition, size_t n_children, int logical)
{
    struct tv_thrift_out element = {out, 0};
    tv_thrift_put_i32(&element, PQ_ELEMENT_REPETITION, repetition);
    tv_thrift_put_binary(&element, PQ_ELEMENT_NAME, name, strlen(name));
    tv_thrift_put_i32(&element, PQ_ELEMENT_CHILDREN, (int64_t)n_children);
    if (logical != PQ_LOGICAL_NONE) {
        tv_thrift_put_i32(&element, PQ_ELEMENT_CONVERTED,
                          logical == PQ_LOGICAL_MAP ? PQ_CONVERTED_MAP : PQ_CONVERTED_LIST);
        struct tv_thrift_out choice = tv_thrift_put_struct(&element, PQ_ELEMENT_LOGICAL);
        tv_thrift_put_empty_struct(&choice, logical);
        tv_thrift_end(&choice);
    }
    tv_thrift_end(&element);
}

static void put_schema(struct tv_thrift_out *file, const struct parquet_writer *writer)
{
    const struct tv_shape *const table = writer->nested.shape;
    size_t n_elements = table->n_nodes;
    for (size_t i = 0; i < table->n_nodes; i++)
        n_elements += has_wrapper(&table[i]);
    tv_thrift_put_list(file, PQ_FILE_SCHEMA, TV_THRIFT_STRUCT, n_elements);
    struct tv_thrift_out root = {file->bytes, 0};
    tv_thrift_put_binary(&root, PQ_ELEMENT_NAME, "schema", strlen("schema"));
    tv_thrift_put_i32(&root, PQ_ELEMENT_CHILDREN, (int64_t)tv_shape_count_children(table));
    tv_thrift_end(&root);
    const struct leaf *leaf = writer->leaves;
    for (const struct tv_shape *node = table + 1; node < table + table->n_nodes; node++) {
        const int repetition = node[-1].is_map ? PQ_REPEATED : is_optional(node) ? PQ_OPTIONAL : PQ_REQUIRED;
        const int logical = node->kind != TV_SHAPE_LIST ? PQ_LOGICAL_NONE
                            : node->is_map              ? PQ_LOGICAL_MAP
                                                        : PQ_LOGICAL_LIST;
        if (node->kind == TV_SHAPE_VALUE)
            put_value(file->bytes, &node->field, leaf++->has_wide_values);
        else
            put_group(file->bytes, node->field.name, repetition, tv_shape_count_children(node), logical);
        if (has_wrapper(node)) put_group(file->bytes, WRAPPER_NAME, PQ_REPEATED, 1, PQ_LOGICAL_NONE);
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
    const size_t n_columns = writer->n_leaves;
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
    TV_TRY(tv_traits_of(writer->request.arena, writer->nested.described, true, &traits, err));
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

/* `names` holds those of the groups around the node, and has room for any more. */
static tv_status list_leaves(struct parquet_writer *writer, const struct tv_shape *node, const char **names,
                             size_t n_names, struct tv_error *err)
{
    names[n_names++] = node->field.name;
    if (has_wrapper(node)) names[n_names++] = WRAPPER_NAME;
    if (node->kind == TV_SHAPE_STRUCT && node->n_nodes == 1)
        return tv_fail(err, TV_ERR_UNSUPPORTED,
                       "column %s holds a struct without members, which Parquet cannot",
                       tv_quote_text(names[0]).text);
    TV_EACH_CHILD (child, node)
        TV_TRY(list_leaves(writer, child, names, n_names, err));
    if (node->kind != TV_SHAPE_VALUE) return TV_OK;
    const size_t column = writer->nested.columns[node - writer->nested.shape];
    const bool *const is_wide = writer->request.has_wide_decimals;
    struct leaf *const leaf = &writer->leaves[writer->n_leaves++];
    /* Within a list, no one has seen the values of a table's other files. */
    *leaf = (struct leaf){
        &node->field, n_names,
        (const char **)tv_arena_copy(writer->request.arena, (const void *)names, n_names, sizeof *names),
        is_wide && (column == TV_NO_COLUMN || is_wide[column])};
    TV_NEED(leaf->names, err);
    return TV_OK;
}

static tv_status open_writer(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    struct parquet_writer *writer = TV_NEW(request->arena, struct parquet_writer);
    TV_NEED(writer, err);
    writer->base = (struct tv_writer){&writer_class, tv_sparse_blocks(request->schema, GROUP_ROWS)};
    writer->request = *request;
    TV_TRY(tv_nested_of(request->arena, request->schema, &writer->nested, err));
    TV_NEED(writer->leaves =
                tv_arena_array(request->arena, writer->nested.shape->n_nodes, sizeof *writer->leaves),
            err);
    const char *names[2 * (TV_MAX_NESTING + 1)];
    TV_EACH_CHILD (member, writer->nested.shape)
        TV_TRY(list_leaves(writer, member, names, 0, err));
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
