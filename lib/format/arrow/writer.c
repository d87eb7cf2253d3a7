/* The Arrow IPC writers. A file is a stream between a magic word and a footer. */
#include "format/arrow/export.h"
#include "format/arrow/flat.h"
#include "format/arrow/spec.h"
#include "format/columnar/compress.h"
#include "format/columnar/nested.h"
#include "format/columnar/traits.h"
#include "format/level_pruner.h"
#include "format/openers.h"

static const struct tv_compression compressions[] = {{"none", TV_CODEC_NONE, 0},
                                                     {"zstd", TV_CODEC_ZSTD, IPC_ZSTD},
                                                     {"lz4", TV_CODEC_LZ4_FRAME, IPC_LZ4_FRAME}};

struct arrow_writer {
    struct tv_writer base;
    struct tv_write_request request;
    const struct tv_compression *compression; /* of the record batches */
    struct tv_nested nested;
    bool is_file;
    bool begun;
    struct tv_traits traits;
    struct tv_bytes dictionary_blocks; /* each a struct ipc_block */
    struct tv_bytes batch_blocks;
};

static size_t add_member(struct tv_bytes *out, size_t table, int slot, size_t n_slots)
{
    return tv_flat_add_table(out, tv_flat_slot(out, table, slot), n_slots);
}

static size_t add_tables(struct tv_bytes *out, size_t table, int slot, size_t count)
{
    return tv_flat_add_list(out, tv_flat_slot(out, table, slot), count, TV_FLAT_LINK_BYTES);
}

static void set_integer(struct tv_bytes *out, size_t type, unsigned n_bits)
{
    tv_flat_set(out, type, IPC_INT_BITS, n_bits);
    tv_flat_set(out, type, IPC_INT_SIGNED, true);
}

static void add_type(struct tv_bytes *out, size_t field, const struct tv_type *type)
{
    static const uint8_t kinds[] = {
        [TV_NULL] = IPC_NULL,         [TV_BOOL] = IPC_BOOL,      [TV_INT] = IPC_INT,
        [TV_DEC] = IPC_DECIMAL,       [TV_FLOAT] = IPC_FLOAT,    [TV_STR] = IPC_LARGE_UTF8,
        [TV_DATE] = IPC_DATE,         [TV_TIME] = IPC_TIMESTAMP, [TV_FACTOR] = IPC_LARGE_UTF8,
        [TV_BYTES] = IPC_LARGE_BINARY};
    tv_flat_set(out, field, IPC_FIELD_KIND, kinds[type->id]);
    const size_t table = add_member(out, field, IPC_FIELD_TYPE, 2);
    if (type->id == TV_INT) {
        set_integer(out, table, 64);
    } else if (type->id == TV_FLOAT) {
        tv_flat_set(out, table, IPC_TYPE_PARAMETER, IPC_DOUBLE);
    } else if (type->id == TV_DATE) {
        tv_flat_set(out, table, IPC_TYPE_PARAMETER, IPC_DAYS);
    } else if (type->id == TV_DEC) {
        tv_flat_set(out, table, IPC_DECIMAL_PRECISION, TV_DEC_MAX_DIGITS);
        tv_flat_set(out, table, IPC_DECIMAL_SCALE, type->scale);
    } else if (type->id == TV_TIME) {
        tv_flat_set(out, table, IPC_TYPE_PARAMETER, tv_time_unit_scale(type->scale) / 3);
        if (type->utc)
            tv_flat_add_string(out, tv_flat_slot(out, table, IPC_TIMESTAMP_ZONE), TV_ARROW_TIME_ZONE,
                               strlen(TV_ARROW_TIME_ZONE));
    }
}

/* Adds the children of a node to a table. A factor's dictionary has the number of its column. */
static void add_fields(struct tv_bytes *out, size_t table, int slot, const struct tv_nested *nested,
                       const struct tv_shape *parent)
{
    size_t link = add_tables(out, table, slot, tv_shape_count_children(parent));
    TV_EACH_CHILD (node, parent) {
        const struct tv_field *column = &node->field;
        const size_t field = tv_flat_add_table(out, link, IPC_FIELD_CHILDREN + 1);
        link += TV_FLAT_LINK_BYTES;
        tv_flat_add_string(out, tv_flat_slot(out, field, IPC_FIELD_NAME), column->name, strlen(column->name));
        if (node->kind == TV_SHAPE_VALUE) {
            tv_flat_set(out, field, IPC_FIELD_NULLABLE, tv_outgoing_nullable(column));
            add_type(out, field, &column->type);
        } else {
            tv_flat_set(out, field, IPC_FIELD_NULLABLE, column->nullable);
            tv_flat_set(out, field, IPC_FIELD_KIND,
                        node->kind == TV_SHAPE_STRUCT ? IPC_STRUCT
                        : node->is_map                ? IPC_MAP
                                                      : IPC_LIST);
            add_member(out, field, IPC_FIELD_TYPE, 1);
        }
        add_fields(out, field, IPC_FIELD_CHILDREN, nested, node);
        if (column->type.id != TV_FACTOR) continue;
        const size_t coding = add_member(out, field, IPC_FIELD_CODING, IPC_CODING_ORDERED + 1);
        tv_flat_set(out, coding, IPC_CODING_ID, nested->columns[node - nested->shape]);
        tv_flat_set(out, coding, IPC_CODING_ORDERED, true);
        set_integer(out, add_member(out, coding, IPC_CODING_INDEX_TYPE, IPC_INT_SIGNED + 1), 32);
    }
}

static void add_schema(struct tv_bytes *out, size_t parent, int slot, const struct tv_nested *nested)
{
    add_fields(out, add_member(out, parent, slot, IPC_SCHEMA_FIELDS + 1), IPC_SCHEMA_FIELDS, nested,
               nested->shape);
}

/* These go beside the schema and not in it, from where programs would carry them over to other values. */
static void add_traits(struct tv_bytes *out, size_t table, int slot, const struct tv_traits *traits)
{
    if (traits->count == 0) return;
    const size_t links = add_tables(out, table, slot, traits->count);
    for (size_t i = 0; i < traits->count; i++) {
        const struct tv_trait *trait = &traits->at[i];
        const size_t pair = tv_flat_add_table(out, links + i * TV_FLAT_LINK_BYTES, IPC_PAIR_VALUE + 1);
        tv_flat_add_string(out, tv_flat_slot(out, pair, IPC_PAIR_KEY), trait->key, trait->n_key_bytes);
        tv_flat_add_string(out, tv_flat_slot(out, pair, IPC_PAIR_VALUE), trait->value, trait->n_value_bytes);
    }
}

/* A message being written. Its metadata has a known size, so it goes first and is filled in afterwards. */
struct message {
    struct tv_bytes *out;
    size_t start;
    size_t root;
    size_t body;
    size_t next_field_node;
    size_t next_buffer;
};

static void add_prefix(struct tv_bytes *out)
{
    tv_bytes_add(out, (uint32_t[]){IPC_CONTINUATION, 0}, IPC_PREFIX_BYTES);
}

static struct message start_message(struct tv_bytes *out, unsigned kind)
{
    struct message message = {.out = out, .start = out->size};
    add_prefix(out);
    message.root = tv_flat_add_root(out, IPC_MESSAGE_PAIRS + 1);
    tv_flat_set(out, message.root, IPC_MESSAGE_VERSION, IPC_V5);
    tv_flat_set(out, message.root, IPC_MESSAGE_KIND, kind);
    return message;
}

static void start_body(struct message *message)
{
    tv_flat_pad(message->out, TV_ARROW_ALIGNMENT, 0);
    message->body = message->out->size;
    tv_flat_store(message->out, message->start + sizeof(uint32_t),
                  message->body - message->start - IPC_PREFIX_BYTES, sizeof(uint32_t));
}

static void start_batch(struct message *message, size_t parent, int slot, size_t n_rows, size_t n_arrays,
                        size_t n_buffers, const struct tv_compression *compression)
{
    struct tv_bytes *out = message->out;
    const bool is_compressed = compression->codec != TV_CODEC_NONE;
    const size_t batch =
        add_member(out, parent, slot, (is_compressed ? IPC_BATCH_COMPRESSION : IPC_BATCH_BUFFERS) + 1);
    if (is_compressed)
        tv_flat_set(out, add_member(out, batch, IPC_BATCH_COMPRESSION, IPC_COMPRESSION_CODEC + 1),
                    IPC_COMPRESSION_CODEC, (uint64_t)compression->number);
    tv_flat_set(out, batch, IPC_BATCH_ROWS, n_rows);
    message->next_field_node = tv_flat_add_list(out, tv_flat_slot(out, batch, IPC_BATCH_NODES), n_arrays,
                                                sizeof(struct ipc_field_node));
    message->next_buffer = tv_flat_add_list(out, tv_flat_slot(out, batch, IPC_BATCH_BUFFERS), n_buffers,
                                            sizeof(struct ipc_buffer));
    start_body(message);
}

static void store_pair(struct tv_bytes *out, size_t *at, uint64_t first, uint64_t second)
{
    tv_flat_store(out, *at, first, sizeof first);
    tv_flat_store(out, *at + sizeof first, second, sizeof second);
    *at += sizeof first + sizeof second;
}

static void list_array(struct message *message, const struct tv_arrow_extents *array)
{
    struct tv_bytes *out = message->out;
    store_pair(out, &message->next_field_node, array->n_rows, array->n_nulls);
    for (size_t i = 0; i < array->n_buffers; i++)
        store_pair(out, &message->next_buffer, array->offsets[i] - message->body, array->sizes[i]);
    tv_flat_set(out, message->root, IPC_MESSAGE_BODY_BYTES, out->size - message->body);
}

static void list_block(struct tv_bytes *blocks, uint64_t offset, const char *message, size_t n_bytes)
{
    const size_t n_metadata_bytes = IPC_PREFIX_BYTES + tv_load_u32(message + sizeof(uint32_t));
    const struct ipc_block block = {offset, n_metadata_bytes, n_bytes - n_metadata_bytes};
    tv_bytes_add(blocks, &block, sizeof block);
}

static tv_status add_levels(struct arrow_writer *writer, size_t column, struct tv_bytes *out,
                            struct tv_error *err)
{
    const struct tv_type *type = &writer->request.schema->fields[column].type;
    struct message message = start_message(out, IPC_DICTIONARY_BATCH);
    const size_t header = add_member(out, message.root, IPC_MESSAGE_HEADER, IPC_DICTIONARY_DATA + 1);
    tv_flat_set(out, header, IPC_DICTIONARY_ID, column);
    start_batch(&message, header, IPC_DICTIONARY_DATA, type->n_levels, 1, tv_arrow_n_buffers(TV_STR),
                compressions);
    struct tv_arrow_extents array;
    TV_TRY(tv_arrow_export_levels(type, out, &array, err));
    list_array(&message, &array);
    list_block(&writer->dictionary_blocks, message.start, out->data + message.start,
               out->size - message.start);
    return TV_OK;
}

static tv_status write_bytes(const struct arrow_writer *writer, const struct tv_bytes *bytes,
                             struct tv_error *err)
{
    TV_NEED(!bytes->failed && !writer->dictionary_blocks.failed && !writer->batch_blocks.failed, err);
    return tv_output_write(writer->request.output, bytes->data, bytes->size, err);
}

static tv_status begin(struct arrow_writer *writer, struct tv_error *err)
{
    if (writer->begun) return TV_OK;
    writer->begun = true;
    const struct tv_schema *schema = writer->request.schema;
    TV_AUTO_BYTES struct tv_bytes out = {0};
    if (writer->is_file) tv_bytes_add(&out, IPC_MAGIC "\0", IPC_PADDED_MAGIC_BYTES);
    struct message message = start_message(&out, IPC_SCHEMA);
    add_schema(&out, message.root, IPC_MESSAGE_HEADER, &writer->nested);
    add_traits(&out, message.root, IPC_MESSAGE_PAIRS, &writer->traits);
    start_body(&message);
    for (size_t c = 0; c < schema->n_fields; c++)
        if (schema->fields[c].type.id == TV_FACTOR) TV_TRY(add_levels(writer, c, &out, err));
    return write_bytes(writer, &out, err);
}

/* Moves an array's buffers from `plain` to `out`, each after its plain size. An empty one stays empty. */
static bool compress_array(enum tv_codec codec, const struct tv_bytes *plain, struct tv_arrow_extents *array,
                           struct tv_bytes *out)
{
    for (size_t i = 0; i < array->n_buffers; i++) {
        const size_t start = out->size;
        const uint64_t n_plain = array->sizes[i];
        if (n_plain > 0) {
            tv_bytes_add(out, &n_plain, sizeof n_plain);
            size_t n_bytes = 0;
            char *const space = tv_bytes_reserve(out, tv_codec_bound(codec, n_plain));
            if (!space ||
                !tv_codec_compress(codec, plain->data + array->offsets[i], n_plain, space, &n_bytes))
                return false;
            out->size += n_bytes;
        }
        array->offsets[i] = start;
        array->sizes[i] = out->size - start;
        tv_flat_pad(out, TV_ARROW_ALIGNMENT, 0);
    }
    return true;
}

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    const struct arrow_writer *writer = (struct arrow_writer *)base;
    const struct tv_shape *const table = writer->nested.shape;
    const enum tv_codec codec = writer->compression->codec;
    TV_AUTO_BYTES struct tv_bytes plain = {0};
    size_t n_buffers = 0;
    for (size_t node = 1; node < table->n_nodes; node++)
        n_buffers += tv_arrow_node_buffers(&table[node]);
    struct message message = start_message(out, IPC_RECORD_BATCH);
    start_batch(&message, message.root, IPC_MESSAGE_HEADER, batch->n_rows, table->n_nodes - 1, n_buffers,
                writer->compression);
    TV_EACH_CHILD (member, table) {
        TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
        TV_TRY(tv_nested_arrays(&writer->nested, member, batch, &arrays, err));
        for (size_t node = 0; node < member->n_nodes; node++) {
            struct tv_arrow_extents array;
            plain.size = 0;
            TV_TRY(tv_arrow_export_node(&member[node], &arrays.at[node],
                                        codec == TV_CODEC_NONE ? out : &plain, &array, err));
            TV_NEED(codec == TV_CODEC_NONE || (!plain.failed && compress_array(codec, &plain, &array, out)),
                    err);
            list_array(&message, &array);
        }
    }
    TV_NEED(!out->failed, err);
    return TV_OK;
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct arrow_writer *writer = (struct arrow_writer *)base;
    TV_TRY(begin(writer, err));
    if (writer->is_file)
        list_block(&writer->batch_blocks, tv_output_size(writer->request.output), encoded->data,
                   encoded->size);
    return write_bytes(writer, encoded, err);
}

static void add_blocks(struct tv_bytes *out, size_t footer, int slot, const struct tv_bytes *blocks)
{
    tv_flat_add_list(out, tv_flat_slot(out, footer, slot), blocks->size / sizeof(struct ipc_block), 0);
    tv_bytes_add(out, blocks->data, blocks->size);
}

static void add_footer(struct tv_bytes *out, const struct arrow_writer *writer)
{
    const size_t start = out->size, footer = tv_flat_add_root(out, IPC_FOOTER_PAIRS + 1);
    tv_flat_set(out, footer, IPC_FOOTER_VERSION, IPC_V5);
    add_schema(out, footer, IPC_FOOTER_SCHEMA, &writer->nested);
    add_traits(out, footer, IPC_FOOTER_PAIRS, &writer->traits);
    add_blocks(out, footer, IPC_FOOTER_DICTIONARIES, &writer->dictionary_blocks);
    add_blocks(out, footer, IPC_FOOTER_BATCHES, &writer->batch_blocks);
    tv_bytes_add(out, &(uint32_t){(uint32_t)(out->size - start)}, sizeof(uint32_t));
    tv_bytes_add_text(out, IPC_MAGIC);
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    struct arrow_writer *writer = (struct arrow_writer *)base;
    TV_TRY(begin(writer, err));
    TV_AUTO_BYTES struct tv_bytes out = {0};
    add_prefix(&out); /* with a size of 0, which ends the stream */
    if (writer->is_file) add_footer(&out, writer);
    return write_bytes(writer, &out, err);
}

static void release(struct tv_writer *base)
{
    struct arrow_writer *writer = (struct arrow_writer *)base;
    tv_bytes_release(&writer->dictionary_blocks);
    tv_bytes_release(&writer->batch_blocks);
}

static const struct tv_writer_class writer_class = {
    .encode = encode, .emit = emit, .finish = finish, .release = release};

static bool promise_end_marker(struct tv_arena *arena, struct tv_traits *traits)
{
    struct tv_trait *const longer = tv_arena_array(arena, traits->count + 1, sizeof *longer);
    if (!longer) return false;
    for (size_t i = 0; i < traits->count; i++)
        longer[i] = traits->at[i];
    longer[traits->count] =
        (struct tv_trait){IPC_ENDS_WITH_MARKER_KEY, strlen(IPC_ENDS_WITH_MARKER_KEY), "", 0};
    *traits = (struct tv_traits){traits->count + 1, longer};
    return true;
}

static tv_status open_writer(const struct tv_write_request *request, bool is_file, struct tv_writer **out,
                             struct tv_error *err)
{
    struct arrow_writer *writer = TV_NEW(request->arena, struct arrow_writer);
    TV_NEED(writer, err);
    writer->base = (struct tv_writer){&writer_class, tv_flat_blocks(request->schema, TV_ARROW_BLOCK_ROWS)};
    writer->request = *request;
    writer->is_file = is_file;
    TV_TRY(tv_nested_of(request->arena, request->schema, &writer->nested, err));
    TV_TRY(tv_traits_of(request->arena, writer->nested.described, false, &writer->traits, err));
    TV_NEED(is_file || promise_end_marker(request->arena, &writer->traits), err);
    TV_TRY(tv_compression_named(request->options->compression, "Arrow", compressions, TV_COUNT(compressions),
                                &writer->compression, err));
    *out = &writer->base;
    return TV_OK;
}

static tv_status open_file_writer(const struct tv_write_request *request, struct tv_writer **out,
                                  struct tv_error *err)
{
    return open_writer(request, true, out, err);
}

static tv_status open_stream_writer(const struct tv_write_request *request, struct tv_writer **out,
                                    struct tv_error *err)
{
    return open_writer(request, false, out, err);
}

tv_status tv_arrow_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                               struct tv_error *err)
{
    return tv_open_pruning_levels(open_file_writer, request, out, err);
}

tv_status tv_arrow_stream_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                      struct tv_error *err)
{
    return tv_open_pruning_levels(open_stream_writer, request, out, err);
}
