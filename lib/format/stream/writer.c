/* Writing the stream. Down a pipe, batches go much as they come. A stream for keeping holds only the selected
 * rows, in batches that are worth a read each, and ends with an index. */
#include "column/table.h"
#include "format/formats.h"
#include "format/stream/batch_frame.h"
#include "format/stream/index.h"
#include "format/stream/records.h"
#include "format/stream/stream.h"

/* A pipe carries hidden rows unless a batch has this many, and under a quarter of them are selected. */
#define COMPACTED_FROM_ROWS 2048
/* Batches below both sizes are merged for keeping, until they reach either. */
#define MERGED_ROWS ((size_t)8192)
#define MERGED_BYTES ((size_t)1 << 20)

struct stream_writer {
    struct tv_writer writer;
    const struct tv_write_request *request;
    const struct tv_history *history;
    bool for_keeping; /* stored, and without hidden rows */
    uint64_t offset;  /* 0 until the opening is written */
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
    const bool compact = writer->for_keeping || (mostly_dead && !writer->request->options->keep_hidden);
    if ((compact ? batch->n_selected : batch->n_rows) == 0) return TV_OK;
    if (compact) TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, err));
    if (batch->n_rows <= TV_MAX_BATCH_ROWS)
        return tv_batch_frame_encode(batch, writer->for_keeping, out, err);

    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
    for (size_t first = 0; first < batch->n_rows; first += TV_MAX_BATCH_ROWS) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_part(batch, first, TV_MIN(TV_MAX_BATCH_ROWS, batch->n_rows - first), &part), err);
        TV_TRY(tv_batch_frame_encode(&part, writer->for_keeping, out, err));
    }
    return TV_OK;
}

static tv_status write_bytes(struct stream_writer *writer, const struct tv_bytes *bytes, struct tv_error *err)
{
    TV_NEED(!bytes->failed, err);
    writer->offset += bytes->size;
    return tv_output_write(writer->request->output, bytes->data, bytes->size, err);
}

static bool only_converts(const struct tv_history *history)
{
    for (size_t i = 0; i < history->n_stages; i++) {
        const char *const command = history->stages[i].command;
        if (strstr(command, "--where") ||
            (strstr(command, "tv-read") != command && strstr(command, "tv-write") != command))
            return false;
    }
    return true;
}

/* Why a column is text quotes an input value, whose row may since have been filtered out. */
static const struct tv_schema *without_quoted_values(struct tv_arena *arena, const struct tv_schema *schema)
{
    struct tv_schema *const copy = tv_schema_copy(arena, schema, 0);
    for (size_t i = 0; copy && i < copy->n_fields; i++)
        if (copy->fields[i].text_cause)
            copy->fields[i].text_cause = "its values as first read settled no other type";
    return copy;
}

static tv_status begin(struct stream_writer *writer, struct tv_error *err)
{
    if (writer->offset > 0) return TV_OK;
    const struct tv_schema *schema = writer->request->schema;
    if (writer->for_keeping && !only_converts(writer->history))
        schema = without_quoted_values(writer->request->arena, schema);
    TV_NEED(schema, err);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    tv_bytes_add(&bytes, &tv_opening, sizeof tv_opening);
    tv_schema_frame_add(&bytes, schema, writer->history);
    return write_bytes(writer, &bytes, err);
}

static tv_status write_batches(struct stream_writer *writer, const struct tv_bytes *frames,
                               struct tv_error *err)
{
    TV_TRY(begin(writer, err));
    for (size_t at = 0; at < frames->size;) {
        const struct tv_frame_header *const header = (const struct tv_frame_header *)(frames->data + at);
        const struct tv_batch_head *const head = (const struct tv_batch_head *)(header + 1);
        tv_end_count(&writer->end, header, head);
        if (writer->request->stored) tv_index_add_batch(&writer->index, writer->offset + at, head);
        at += sizeof *header + header->head_bytes + header->body_bytes;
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

static tv_status merge(struct stream_writer *writer, const struct tv_bytes *frame, struct tv_error *err)
{
    struct tv_buffer *const buffer = tv_buffer_new(frame->size);
    TV_NEED(buffer, err);
    memcpy(buffer->bytes, frame->data, frame->size);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    const tv_status status =
        tv_stream_decode_batch(writer->request->schema, buffer, frame->size, &batch, err);
    tv_shared_release(&buffer->shared);
    TV_TRY(status);
    TV_TRY(tv_batch_conform(&batch, TV_ACCEPTS_ENCODED, err));
    return tv_table_append(&writer->merged, &batch, err);
}

static tv_status emit(struct tv_writer *base, const struct tv_bytes *encoded, struct tv_error *err)
{
    struct stream_writer *const writer = (struct stream_writer *)base;
    if (encoded->size == 0) return TV_OK;
    if (!writer->for_keeping) return write_batches(writer, encoded, err);

    const struct tv_frame_header *const header = (const struct tv_frame_header *)encoded->data;
    const size_t n_rows = ((const struct tv_batch_head *)(header + 1))->n_rows;
    const size_t max_rows = TV_MIN(MERGED_ROWS, writer->request->context->settings.batch_rows);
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

tv_status tv_stream_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                struct tv_error *err)
{
    static const struct tv_writer_class class = {
        .accepts = TV_ACCEPTS_ANY, .encode = encode, .emit = emit, .finish = finish, .release = release};
    static const struct tv_history no_history = {0};
    struct stream_writer *const writer = TV_NEW(request->arena, struct stream_writer);
    TV_NEED(writer, err);
    *writer = (struct stream_writer){.writer.class = &class,
                                     .request = request,
                                     .history = request->history ? request->history : &no_history,
                                     .for_keeping = request->stored && !request->options->keep_hidden};
    if (request->stored) TV_NEED(tv_index_init(&writer->index, request->arena, request->schema), err);
    if (writer->for_keeping) TV_NEED(tv_table_init(&writer->merged, request->schema), err);
    *out = &writer->writer;
    return TV_OK;
}

void tv_stream_write_abort(struct tv_output *output, int exit_status, const char *message)
{
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    if (tv_output_size(output) == 0) tv_bytes_add(&bytes, &tv_opening, sizeof tv_opening);
    tv_abort_frame_add(&bytes, exit_status, message);
    /* A stream that gets no abort frame has no end frame either, which is an error too. */
    struct tv_error ignored;
    if (bytes.failed || tv_output_write(output, bytes.data, bytes.size, &ignored) != TV_OK) return;
}
