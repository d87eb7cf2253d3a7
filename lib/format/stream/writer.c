/* To one of our tools, batches go much as they come. For any other reader they are packed anew from the
 * selected rows. A stored stream has them in batches that are worth a read each, and ends with an index. */
#include "format/stream/writer.h"

#include "base/memory_manager.h"
#include "column/table.h"
#include "format/stream/batch_frame.h"
#include "format/stream/index.h"
#include "format/stream/records.h"
#include "format/stream/stream.h"

/* One of our tools gets hidden rows unless a batch has this many, and under a quarter of them are
 * selected. */
#define COMPACTED_FROM_ROWS 2048
/* Batches below both sizes are merged in a stored stream, until they reach either. */
#define MERGED_ROWS ((size_t)8192)
#define MERGED_BYTES ((size_t)1 << 20)

struct stream_writer {
    struct tv_writer writer;
    const struct tv_write_request *request;
    const struct tv_history *history;
    struct tv_history shown; /* as the schema frame gives it */
    bool only_selected;
    bool merges;
    size_t merged_rows;
    uint64_t offset; /* 0 until the schema is written */
    size_t n_files_listed;
    struct tv_end_head end;
    struct tv_index_builder index;
    struct tv_table merged;
    size_t merged_bytes;
};

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    const struct stream_writer *const writer = (struct stream_writer *)base;
    (void)local;
    const bool mostly_dead = batch->n_rows >= COMPACTED_FROM_ROWS && batch->n_selected < batch->n_rows / 4;
    const bool compact = writer->only_selected || (mostly_dead && !writer->request->options->keep_hidden);
    if ((compact ? batch->n_selected : batch->n_rows) == 0) return TV_OK;
    if (compact) TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, err));
    if (batch->n_rows <= TV_MAX_BATCH_ROWS)
        return tv_batch_frame_encode(batch, writer->only_selected, out, err);

    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
    for (size_t first = 0; first < batch->n_rows; first += TV_MAX_BATCH_ROWS) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_part(batch, first, TV_MIN(TV_MAX_BATCH_ROWS, batch->n_rows - first), &part), err);
        TV_TRY(tv_batch_frame_encode(&part, writer->only_selected, out, err));
    }
    return TV_OK;
}

static tv_status write_bytes(struct stream_writer *writer, struct tv_bytes *bytes, struct tv_error *err)
{
    TV_NEED(!bytes->failed, err);
    writer->offset += bytes->size;
    return tv_output_give(writer->request->output, bytes, err);
}

/* A later tool must not overwrite what the pipeline reads. */
static void add_files(struct stream_writer *writer, struct tv_bytes *out)
{
    const struct tv_write_request *const request = writer->request;
    if (tv_output_is_file(request->output) || !request->trusted) return;
    TV_AUTO_BYTES struct tv_bytes ids = {0};
    tv_file_ids_copy(&request->context->inputs, writer->n_files_listed, &ids);
    writer->n_files_listed += ids.size / sizeof(struct tv_file_id);
    out->failed |= ids.failed;
    tv_frame_add(out, TV_FRAME_FILES, ids.size > 0 ? ids.data : "", ids.size);
}

static tv_status begin(struct stream_writer *writer, struct tv_error *err)
{
    if (writer->offset > 0) return TV_OK;
    const struct tv_write_request *const request = writer->request;
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    writer->offset = tv_output_size(request->output);
    if (writer->offset == 0) tv_bytes_add(&bytes, &tv_opening, sizeof tv_opening);
    if (request->is_live && !request->stored) tv_frame_add(&bytes, TV_FRAME_LIVE, "", 0);
    tv_schema_frame_add(&bytes, request->schema, tv_write_may_keep_traces(request), &writer->shown);
    add_files(writer, &bytes);
    return write_bytes(writer, &bytes, err);
}

static tv_status write_batches(struct stream_writer *writer, struct tv_bytes *frames, struct tv_error *err)
{
    TV_TRY(begin(writer, err));
    for (size_t at = 0; at < frames->size; at += tv_frame_bytes(frames->data + at)) {
        const struct tv_frame_header *const header = (const struct tv_frame_header *)(frames->data + at);
        const struct tv_batch_head *const head = (const struct tv_batch_head *)(header + 1);
        tv_end_count(&writer->end, header, head);
        if (writer->request->stored) tv_index_add_batch(&writer->index, writer->offset + at, head);
    }
    return write_bytes(writer, frames, err);
}

static tv_status flush_merged(struct stream_writer *writer, struct tv_error *err)
{
    if (writer->merged.n_rows == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_AUTO_BYTES struct tv_bytes frame = {0};
    writer->merged_bytes = 0;
    TV_TRY(tv_table_finish(&writer->merged, &batch, err));
    TV_TRY(tv_batch_frame_encode(&batch, true, &frame, err));
    return write_batches(writer, &frame, err);
}

tv_status tv_stream_decode_copy(const struct tv_schema *schema, const char *frame, struct tv_batch *out,
                                struct tv_error *err)
{
    const size_t n_bytes = tv_frame_bytes(frame);
    struct tv_buffer *const buffer = tv_buffer_new(n_bytes);
    TV_NEED(buffer, err);
    memcpy(buffer->bytes, frame, n_bytes);
    const tv_status status = tv_stream_decode_batch(schema, buffer, n_bytes, out, err);
    tv_shared_release(&buffer->shared);
    return status;
}

static tv_status merge(struct stream_writer *writer, const struct tv_bytes *frame, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_TRY(tv_stream_decode_copy(writer->request->schema, frame->data, &batch, err));
    TV_TRY(tv_batch_conform(&batch, TV_ACCEPTS_ENCODED, err));
    return tv_table_append(&writer->merged, &batch, err);
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct stream_writer *const writer = (struct stream_writer *)base;
    if (encoded->size == 0) return TV_OK;
    if (!writer->merges) return write_batches(writer, encoded, err);

    const struct tv_frame_header *const header = (const struct tv_frame_header *)encoded->data;
    const size_t n_rows = ((const struct tv_batch_head *)(header + 1))->n_rows;
    const size_t max_rows = writer->merged_rows;
    const bool small = n_rows < max_rows / 2 && header->body_bytes < MERGED_BYTES / 2;
    if (!small || writer->merged.n_rows + n_rows > max_rows ||
        writer->merged_bytes + header->body_bytes > MERGED_BYTES)
        TV_TRY(flush_merged(writer, err));
    if (!small) return write_batches(writer, encoded, err);
    writer->merged_bytes += header->body_bytes;
    return merge(writer, encoded, err);
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    struct stream_writer *const writer = (struct stream_writer *)base;
    TV_TRY(flush_merged(writer, err));
    TV_TRY(begin(writer, err));
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    writer->end.after_batches = writer->offset;
    add_files(writer, &bytes);
    tv_counts_frame_add(&bytes, writer->history);
    if (writer->request->stored && writer->end.n_batches > 0) {
        writer->end.index_offset = writer->offset + bytes.size;
        tv_index_frame_add(&bytes, &writer->index);
    }
    tv_frame_add(&bytes, TV_FRAME_END, &writer->end, sizeof writer->end);
    return write_bytes(writer, &bytes, err);
}

static void release(struct tv_writer *base)
{
    struct stream_writer *const writer = (struct stream_writer *)base;
    tv_bytes_release(&writer->index.offsets);
    tv_table_release(&writer->merged);
}

tv_status tv_stream_open_frame_writer(const struct tv_write_request *request, struct tv_writer **out,
                                      struct tv_error *err)
{
    static const struct tv_writer_class class = {
        .accepts = TV_ACCEPTS_ANY, .encode = encode, .emit = emit, .finish = finish, .release = release};
    static const struct tv_history no_history = {0};
    struct stream_writer *const writer = TV_NEW(request->arena, struct stream_writer);
    TV_NEED(writer, err);
    const bool merges = request->stored && !request->options->keep_hidden;
    *writer = (struct stream_writer){.writer.class = &class,
                                     .request = request,
                                     .history = request->history ? request->history : &no_history,
                                     .only_selected = merges || !request->trusted,
                                     .merges = merges};
    writer->merged_rows =
        TV_MIN(MERGED_ROWS, tv_memory_batch_rows(request->context, request->schema->n_fields,
                                                 tv_schema_row_bytes(request->schema)));
    writer->shown = *writer->history;
    if (!request->trusted) TV_NEED(tv_history_hide_arguments(request->arena, &writer->shown), err);
    if (request->stored) TV_NEED(tv_index_init(&writer->index, request->arena, request->schema), err);
    if (merges) TV_NEED(tv_table_init(&writer->merged, request->schema), err);
    *out = &writer->writer;
    return TV_OK;
}

void tv_stream_write_abort(struct tv_output *output, const struct tv_error *failure)
{
    /* The message may quote a value, and the user has seen it. */
    const char *const tag = tv_status_tag(failure->status);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    tv_abort_frame_add(&bytes, failure->exit_status, tag ? tag : "failed input");
    /* A stream that gets no abort frame has no end frame either, which is an error too. */
    for (enum tv_peer peer = 0; !bytes.failed && peer < TV_PEER_UNKNOWN; peer++) {
        struct tv_output *const version = tv_output_for_peer(output, peer);
        struct tv_error ignored;
        if (version && tv_output_write(version, bytes.data, bytes.size, &ignored) != TV_OK) continue;
    }
}
