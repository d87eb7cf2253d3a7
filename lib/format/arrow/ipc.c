/* Lists the messages of an IPC stream by walking it, and those of a file from its footer. */
#include "format/arrow/ipc.h"

#include "format/columnar/traits.h"

#include <stdlib.h>

#define TAIL_BYTES (sizeof(uint32_t) + IPC_MAGIC_BYTES)

struct opening {
    struct tv_arena *arena;
    struct tv_ipc *ipc;
    struct tv_ipc_message message;
    uint64_t n_rows;
};

/* The version has the same slot in a message and in a footer. */
static tv_status read_columns(struct opening *opening, struct tv_flat *in, size_t root, size_t schema,
                              struct tv_flat_list pairs, struct tv_error *err)
{
    struct tv_arrow_fields *fields = &opening->ipc->fields;
    const int64_t version = tv_flat_int(in, root, IPC_MESSAGE_VERSION, sizeof(int16_t), 0);
    TV_TRY(tv_ipc_read_schema(opening->arena, in, schema, version, opening->ipc, err));
    const size_t n_described = fields->n_columns + fields->n_items;
    for (size_t i = 0; i < TV_MIN(pairs.count, 2 * n_described); i++) {
        const size_t pair = tv_flat_table_at(in, pairs, i);
        const struct tv_flat_list key = tv_flat_list(in, pair, IPC_PAIR_KEY, 1);
        const struct tv_flat_list value = tv_flat_list(in, pair, IPC_PAIR_VALUE, 1);
        const struct tv_trait trait = {in->bytes + key.at, key.count, in->bytes + value.at, value.count};
        TV_TRY(tv_trait_apply(opening->arena, &trait, fields->columns, n_described, err));
    }
    return in->failed ? tv_fail_corrupt(err, "its metadata cannot be read") : TV_OK;
}

/* Lists the message just read. */
static tv_status add_entry(struct opening *opening, uint64_t offset, struct tv_error *err)
{
    struct tv_ipc *ipc = opening->ipc;
    struct tv_ipc_message *message = &opening->message;
    struct tv_flat *in = &message->flat;
    const bool is_dictionary = message->kind == IPC_DICTIONARY_BATCH;
    if (!is_dictionary && message->kind != IPC_RECORD_BATCH)
        return tv_fail_corrupt(err, "a message is not the batch that it should be");
    struct tv_ipc_entry entry = {
        .offset = offset,
        .n_rows = (uint64_t)tv_flat_int(in, message->batch, IPC_BATCH_ROWS, sizeof(int64_t), 0),
        .n_before = is_dictionary ? ipc->batches.count : opening->n_rows};
    if (is_dictionary) {
        entry.dictionary_id = tv_flat_int(in, message->header, IPC_DICTIONARY_ID, sizeof(int64_t), 0);
        entry.is_delta = tv_flat_int(in, message->header, IPC_DICTIONARY_IS_DELTA, 1, 0) != 0;
    }
    if (in->failed || entry.n_rows > TV_MAX_STORED_ROWS - opening->n_rows)
        return tv_fail_corrupt(err, "a batch claims an impossible number of rows");
    if (!is_dictionary) opening->n_rows += entry.n_rows;
    struct tv_ipc_entries *entries = is_dictionary ? &ipc->dictionaries : &ipc->batches;
    TV_NEED(tv_reserve(&entries->at, &entries->capacity, entries->count + 1, sizeof entry), err);
    entries->at[entries->count++] = entry;
    return TV_OK;
}

static bool promises_end_marker(struct tv_flat *in, struct tv_flat_list pairs)
{
    if (pairs.count == 0) return false;
    const struct tv_flat_list key =
        tv_flat_list(in, tv_flat_table_at(in, pairs, pairs.count - 1), IPC_PAIR_KEY, 1);
    return key.count == strlen(IPC_ENDS_WITH_MARKER_KEY) &&
           memcmp(in->bytes + key.at, IPC_ENDS_WITH_MARKER_KEY, key.count) == 0;
}

/* A writer may end a stream by its marker or by closing it. Ours says that it will do the first. */
static tv_status open_stream(struct opening *opening, struct tv_error *err)
{
    struct tv_input *input = opening->ipc->input;
    struct tv_ipc_message *message = &opening->message;
    TV_TRY(tv_ipc_read_message(input, 0, message, err));
    if (message->kind != IPC_SCHEMA) return tv_fail_corrupt(err, "it does not start with a schema");
    const struct tv_flat_list pairs = tv_flat_tables(&message->flat, message->root, IPC_MESSAGE_PAIRS);
    TV_TRY(read_columns(opening, &message->flat, message->root, message->header, pairs, err));
    const bool needs_marker = promises_end_marker(&message->flat, pairs);
    while (needs_marker || message->end < tv_input_size(input)) {
        const uint64_t offset = message->end;
        TV_TRY(tv_ipc_read_message(input, offset, message, err));
        if (message->kind == IPC_END) break;
        TV_TRY(add_entry(opening, offset, err));
    }
    if (message->end == tv_input_size(input)) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "there are bytes after the end of the Arrow stream");
}

/* Raises *end to the end of the last of them. */
static tv_status add_blocks(struct opening *opening, struct tv_flat *footer, int slot, int64_t kind,
                            uint64_t *end, struct tv_error *err)
{
    const struct tv_flat_list blocks =
        tv_flat_list(footer, tv_flat_root(footer), slot, sizeof(struct ipc_block));
    struct tv_ipc_message *message = &opening->message;
    for (size_t i = 0; i < blocks.count; i++) {
        struct ipc_block block;
        memcpy(&block, footer->bytes + blocks.at + i * sizeof block, sizeof block);
        const bool in_order = i == 0 || block.offset >= message->end;
        TV_TRY(tv_ipc_read_message(opening->ipc->input, block.offset, message, err));
        if (!in_order || message->kind != kind || message->end - message->body_offset != block.n_body_bytes)
            return tv_fail_corrupt(err, "its footer does not match its batches");
        TV_TRY(add_entry(opening, block.offset, err));
        *end = TV_MAX(*end, message->end);
    }
    return footer->failed ? tv_fail_corrupt(err, "its footer cannot be read") : TV_OK;
}

/* A damaged count in the footer must not pass for a shorter table. `end` is that of the listed messages. */
static tv_status check_all_listed(struct opening *opening, uint64_t end, uint64_t footer_offset,
                                  struct tv_error *err)
{
    struct tv_ipc_message *message = &opening->message;
    while (end < footer_offset) {
        uint32_t mark = 0;
        TV_TRY(tv_input_read_at(opening->ipc->input, end, &mark, sizeof mark, err));
        if (mark != IPC_CONTINUATION) break;
        TV_TRY(tv_ipc_read_message(opening->ipc->input, end, message, err));
        if (message->kind == IPC_RECORD_BATCH) return tv_fail_corrupt(err, "its footer leaves out a batch");
        end = message->end;
    }
    return TV_OK;
}

static tv_status open_file(struct opening *opening, struct tv_error *err)
{
    struct tv_input *input = opening->ipc->input;
    const uint64_t size = tv_input_size(input);
    char tail[TAIL_BYTES] = {0};
    if (size >= IPC_PADDED_MAGIC_BYTES + sizeof tail)
        TV_TRY(tv_input_read_at(input, size - sizeof tail, tail, sizeof tail, err));
    if (memcmp(tail + sizeof(uint32_t), IPC_MAGIC, IPC_MAGIC_BYTES) != 0)
        return tv_fail_cut(err, "it does not end with an Arrow footer");
    const size_t n_bytes = tv_load_u32(tail);
    if (n_bytes > size - IPC_PADDED_MAGIC_BYTES - sizeof tail)
        return tv_fail_corrupt(err, "its footer claims more bytes than the file has");
    const uint64_t footer_offset = size - sizeof tail - n_bytes;
    TV_AUTO_FREE char *bytes = tv_alloc(n_bytes, 1);
    TV_NEED(bytes, err);
    TV_TRY(tv_input_read_at(input, footer_offset, bytes, n_bytes, err));

    struct tv_flat footer = {bytes, n_bytes, false};
    const size_t root = tv_flat_root(&footer), schema = tv_flat_table(&footer, root, IPC_FOOTER_SCHEMA);
    TV_TRY(
        read_columns(opening, &footer, root, schema, tv_flat_tables(&footer, root, IPC_FOOTER_PAIRS), err));
    uint64_t end = IPC_PADDED_MAGIC_BYTES;
    TV_TRY(add_blocks(opening, &footer, IPC_FOOTER_DICTIONARIES, IPC_DICTIONARY_BATCH, &(uint64_t){0}, err));
    TV_TRY(add_blocks(opening, &footer, IPC_FOOTER_BATCHES, IPC_RECORD_BATCH, &end, err));
    return check_all_listed(opening, end, footer_offset, err);
}

static int compare_dictionaries(const void *left, const void *right)
{
    const struct tv_ipc_entry *a = left, *b = right;
    if (a->dictionary_id != b->dictionary_id) return a->dictionary_id < b->dictionary_id ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* In a file every batch uses the whole of each dictionary, so only a stream may replace one. */
static tv_status check_none_replaced(const struct tv_ipc_entries *dictionaries, struct tv_error *err)
{
    for (size_t i = 1; i < dictionaries->count; i++)
        if (!dictionaries->at[i].is_delta &&
            dictionaries->at[i].dictionary_id == dictionaries->at[i - 1].dictionary_id)
            return tv_fail_corrupt(err, "a dictionary is given twice");
    return TV_OK;
}

tv_status tv_ipc_open(struct tv_arena *arena, struct tv_input *input, struct tv_ipc *ipc,
                      struct tv_error *err)
{
    *ipc = (struct tv_ipc){.input = input};
    char head[IPC_MAGIC_BYTES] = {0};
    TV_TRY(tv_input_read_at(input, 0, head, TV_MIN(sizeof head, tv_input_size(input)), err));
    const bool is_file = memcmp(head, IPC_MAGIC, sizeof head) == 0;
    if (!is_file && tv_load_u32(head) != IPC_CONTINUATION)
        return tv_fail(err, TV_ERR_BAD_INPUT, "not an Arrow IPC file or stream");

    struct opening opening = {.arena = arena, .ipc = ipc};
    const tv_status status = is_file ? open_file(&opening, err) : open_stream(&opening, err);
    tv_bytes_release(&opening.message.storage);
    if (ipc->dictionaries.count > 1)
        qsort(ipc->dictionaries.at, ipc->dictionaries.count, sizeof *ipc->dictionaries.at,
              compare_dictionaries);
    return status == TV_OK && is_file ? check_none_replaced(&ipc->dictionaries, err) : status;
}

void tv_ipc_release(struct tv_ipc *ipc)
{
    tv_arrow_fields_release(&ipc->fields);
    tv_free(ipc->spans);
    tv_free(ipc->batches.at);
    tv_free(ipc->dictionaries.at);
}
