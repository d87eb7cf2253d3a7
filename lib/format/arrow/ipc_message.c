/* One IPC message: its metadata, and the arrays in its body. */
#include "format/arrow/ipc.h"
#include "format/columnar/codec.h"

#include <inttypes.h>

#define NOT_COMPRESSED UINT64_MAX

static tv_status read_within(struct tv_input *input, uint64_t offset, size_t n_bytes,
                             struct tv_bytes *storage, struct tv_error *err)
{
    if (offset > tv_input_size(input) || n_bytes > tv_input_size(input) - offset)
        return tv_fail_cut(err, "it ends before the end of its Arrow stream");
    TV_NEED(tv_bytes_reserve(storage, n_bytes), err);
    return tv_input_read_at(input, offset, storage->data, n_bytes, err);
}

static tv_status read_word(struct tv_input *input, uint64_t *offset, struct tv_bytes *storage, uint32_t *word,
                           struct tv_error *err)
{
    TV_TRY(read_within(input, *offset, sizeof *word, storage, err));
    *word = tv_load_u32(storage->data);
    *offset += sizeof *word;
    return TV_OK;
}

tv_status tv_ipc_read_message(struct tv_input *input, uint64_t offset, struct tv_ipc_message *message,
                              struct tv_error *err)
{
    uint32_t n_bytes = 0;
    TV_TRY(read_word(input, &offset, &message->storage, &n_bytes, err));
    /* Early writers had no continuation mark. */
    if (n_bytes == IPC_CONTINUATION) TV_TRY(read_word(input, &offset, &message->storage, &n_bytes, err));
    message->kind = IPC_END;
    message->end = message->body_offset = offset + n_bytes;
    if (n_bytes == 0) return TV_OK;
    TV_TRY(read_within(input, offset, n_bytes, &message->storage, err));

    struct tv_flat *in = &message->flat;
    *in = (struct tv_flat){message->storage.data, n_bytes, false};
    message->root = tv_flat_root(in);
    message->kind = tv_flat_int(in, message->root, IPC_MESSAGE_KIND, 1, IPC_END);
    message->header = tv_flat_table(in, message->root, IPC_MESSAGE_HEADER);
    message->batch = message->kind == IPC_DICTIONARY_BATCH
                         ? tv_flat_table(in, message->header, IPC_DICTIONARY_DATA)
                         : message->header;
    const int64_t n_body_bytes = tv_flat_int(in, message->root, IPC_MESSAGE_BODY_BYTES, sizeof(int64_t), 0);
    const int64_t version = tv_flat_int(in, message->root, IPC_MESSAGE_VERSION, sizeof(int16_t), 0);
    if (in->failed || message->kind <= IPC_END || message->batch == 0 || n_body_bytes < 0)
        return tv_fail_corrupt(err, "a message cannot be read");
    if (version != IPC_V4 && version != IPC_V5)
        return tv_fail(err, TV_ERR_UNSUPPORTED,
                       "Arrow metadata of version %" PRId64 " cannot be read, only 4 and 5", version + 1);
    message->end += (uint64_t)n_body_bytes;
    return message->end > tv_input_size(input) ? tv_fail_cut(err, "it ends inside a batch") : TV_OK;
}

struct tv_ipc_body tv_ipc_body_of(struct tv_input *input, struct tv_ipc_message *message,
                                  struct tv_meter *meter)
{
    struct tv_flat *in = &message->flat;
    return (struct tv_ipc_body){
        .input = input,
        .message = message,
        .meter = meter,
        .field_nodes = tv_flat_list(in, message->batch, IPC_BATCH_NODES, sizeof(struct ipc_field_node)),
        .buffers = tv_flat_list(in, message->batch, IPC_BATCH_BUFFERS, sizeof(struct ipc_buffer)),
        .variadic_counts = tv_flat_list(in, message->batch, IPC_BATCH_VARIADIC_COUNTS, sizeof(uint64_t)),
        .n_unread_bytes = message->end - message->body_offset};
}

/* The next items of a list, or NULL if it has too few. */
static const char *take(const struct tv_ipc_body *body, struct tv_flat_list *list, uint64_t count,
                        size_t item_bytes)
{
    if (count > list->count) return NULL;
    const char *items = body->message->flat.bytes + list->at;
    list->at += count * item_bytes;
    list->count -= count;
    return items;
}

/* The memory of one array. */
struct holder {
    struct tv_shared shared;
    struct tv_arena arena;
};

static void destroy_holder(struct tv_shared *shared)
{
    tv_arena_release(&((struct holder *)shared)->arena);
    tv_free(shared);
}

/* A compressed buffer starts with its plain size. */
static tv_status expand(int64_t codec_number, const char *stored, size_t n_stored, struct tv_arena *arena,
                        struct tv_arrow_buffer *out, struct tv_error *err)
{
    if (n_stored < sizeof(uint64_t)) return tv_fail_corrupt(err, "a compressed buffer cannot be read");
    const char *bytes = stored + sizeof(uint64_t);
    const size_t n_bytes = n_stored - sizeof(uint64_t);
    const bool compressed = tv_load_u64(stored) != NOT_COMPRESSED;
    const uint64_t n_plain = compressed ? tv_load_u64(stored) : n_bytes;
    const enum tv_codec codec = !compressed                ? TV_CODEC_NONE
                                : codec_number == IPC_ZSTD ? TV_CODEC_ZSTD
                                                           : TV_CODEC_LZ4_FRAME;
    TV_TRY(tv_codec_check_size(codec, bytes, n_bytes, n_plain, err));
    char *plain = tv_arena_bytes(arena, n_plain);
    TV_NEED(plain, err);
    *out = (struct tv_arrow_buffer){plain, n_plain};
    return tv_codec_expand(codec, bytes, n_bytes, plain, n_plain, err);
}

static tv_status read_buffer(struct tv_ipc_body *body, const char *description, struct tv_arena *arena,
                             struct tv_arrow_buffer *out, struct tv_error *err)
{
    struct tv_ipc_message *message = body->message;
    struct ipc_buffer buffer;
    memcpy(&buffer, description, sizeof buffer);
    if (buffer.size == 0) return TV_OK;
    if (buffer.size > body->n_unread_bytes ||
        buffer.offset > message->end - message->body_offset - buffer.size)
        return tv_fail_corrupt(err, "a buffer lies outside its batch");
    body->n_unread_bytes -= buffer.size;
    tv_meter_add(body->meter, TV_BYTES_READ, buffer.size);

    const size_t compression = tv_flat_table(&message->flat, message->batch, IPC_BATCH_COMPRESSION);
    const int64_t codec = tv_flat_int(&message->flat, compression, IPC_COMPRESSION_CODEC, 1, IPC_LZ4_FRAME);
    const int64_t method =
        tv_flat_int(&message->flat, compression, IPC_COMPRESSION_METHOD, 1, IPC_EACH_BUFFER);
    if (message->flat.failed) return tv_fail_corrupt(err, "a message cannot be read");
    if ((codec != IPC_LZ4_FRAME && codec != IPC_ZSTD) || method != IPC_EACH_BUFFER)
        return tv_fail(err, TV_ERR_UNSUPPORTED, "its kind of compression is unknown");
    TV_AUTO_ARENA struct tv_arena passing = {0};
    char *bytes = tv_arena_bytes(compression ? &passing : arena, buffer.size);
    TV_NEED(bytes, err);
    TV_TRY(tv_input_read_at(body->input, message->body_offset + buffer.offset, bytes, buffer.size, err));
    if (compression) return expand(codec, bytes, buffer.size, arena, out, err);
    *out = (struct tv_arrow_buffer){bytes, buffer.size};
    return TV_OK;
}

static tv_status read_buffers(struct tv_ipc_body *body, const char *descriptions,
                              struct tv_arrow_array *array, struct tv_error *err)
{
    struct holder *holder = tv_alloc_zeroed(1, sizeof *holder);
    TV_NEED(holder, err);
    tv_shared_init(&holder->shared, destroy_holder);
    array->owner = &holder->shared;
    struct tv_arrow_buffer *buffers = tv_arena_array(&holder->arena, array->n_buffers, sizeof *buffers);
    TV_NEED(buffers, err);
    array->buffers = buffers;
    for (size_t i = array->has_nulls ? 0 : 1; i < array->n_buffers; i++)
        TV_TRY(read_buffer(body, descriptions + i * sizeof(struct ipc_buffer), &holder->arena, &buffers[i],
                           err));
    return TV_OK;
}

tv_status tv_ipc_next_array(struct tv_ipc_body *body, const struct tv_ipc_span *span, uint64_t n_rows,
                            struct tv_arrow_array *array, struct tv_error *err)
{
    const char *field_nodes =
        take(body, &body->field_nodes, span->n_field_nodes, sizeof(struct ipc_field_node));
    const char *counts = take(body, &body->variadic_counts, span->n_variadic, sizeof(uint64_t));
    uint64_t n_buffers = span->n_buffers;
    for (size_t i = 0; counts && i < span->n_variadic; i++)
        n_buffers += TV_MIN(tv_load_u64(counts + i * sizeof(uint64_t)), UINT32_MAX);
    const char *buffers = take(body, &body->buffers, n_buffers, sizeof(struct ipc_buffer));
    if (!field_nodes || !counts || !buffers) return tv_fail_corrupt(err, "a batch lacks some of its arrays");

    struct ipc_field_node node;
    memcpy(&node, field_nodes, sizeof node);
    if (n_rows != TV_IPC_ANY_ROWS && node.n_rows != n_rows)
        return tv_fail_corrupt(err, "an array is not as long as its batch");
    if (!array) return TV_OK;
    array->n_rows = node.n_rows;
    array->has_nulls = node.n_nulls != 0;
    array->n_buffers = n_buffers;
    return read_buffers(body, buffers, array, err);
}
