#include "format/stream/frames.h"

#include "format/stream/records.h"
#include "format/stream/stream.h"

#include <inttypes.h>

/* Beyond this, memory for a frame from a pipe grows only as its bytes really come. */
#define TRUSTED_BYTES ((size_t)32 << 20)

void tv_frame_release(struct tv_frame *frame)
{
    tv_bytes_release(&frame->head);
    if (frame->body) tv_shared_release(&frame->body->shared);
    *frame = (struct tv_frame){0};
}

static tv_status fail_cut(const struct tv_frames *frames, uint64_t size, struct tv_error *err)
{
    tv_fail(err, TV_ERR_TRUNCATED, "%s: the stream is cut short after %" PRIu64 " bytes",
            tv_input_name(frames->input), size);
    return tv_hint(err, "the program that wrote it was stopped, or the file was not copied whole");
}

static tv_status check_remaining(const struct tv_frames *frames, uint64_t n_bytes, struct tv_error *err)
{
    if (!frames->seekable) return TV_OK;
    const uint64_t size = tv_input_size(frames->input);
    return frames->offset <= size && n_bytes <= size - frames->offset ? TV_OK : fail_cut(frames, size, err);
}

static tv_status read_exactly(struct tv_frames *frames, void *to, size_t n_bytes, struct tv_error *err)
{
    size_t n_read = n_bytes;
    TV_TRY(check_remaining(frames, n_bytes, err));
    if (frames->seekable)
        TV_TRY(tv_input_read_at(frames->input, frames->offset, to, n_bytes, err));
    else if (n_bytes > 0)
        TV_TRY(tv_input_read(frames->input, to, n_bytes, n_bytes, &n_read, err));
    frames->offset += n_read;
    tv_meter_add(frames->meter, TV_BYTES_READ, n_read);
    return n_read == n_bytes ? TV_OK : fail_cut(frames, frames->offset, err);
}

tv_status tv_frames_open(struct tv_frames *frames, struct tv_input *input, struct tv_error *err)
{
    *frames = (struct tv_frames){.input = input, .seekable = tv_input_is_seekable(input)};
    const char *const name = tv_input_name(input);
    const size_t magic_bytes = strlen(TV_STREAM_MAGIC);
    struct tv_opening opening;
    TV_TRY(read_exactly(frames, &opening, magic_bytes, err));
    if (memcmp(&opening, TV_STREAM_MAGIC, magic_bytes) != 0)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a TidyView stream", name);
    TV_TRY(read_exactly(frames, (char *)&opening + magic_bytes, sizeof opening - magic_bytes, err));
    if (memcmp(opening.line, tv_opening.line, sizeof opening.line) != 0)
        return tv_fail_damaged(name, "its opening line", err);
    if (opening.version == TV_STREAM_VERSION) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED,
                   "%s is a stream of version %" PRIu32 ", and this release reads version %d", name,
                   opening.version, TV_STREAM_VERSION);
}

static size_t next_capacity(size_t n_read, uint64_t n_bytes)
{
    return TV_MIN(n_bytes, TV_MAX(2 * n_read, TRUSTED_BYTES));
}

static tv_status read_head(struct tv_frames *frames, struct tv_frame *frame, struct tv_error *err)
{
    struct tv_bytes *const head = &frame->head;
    head->size = 0;
    do {
        const size_t n_more = next_capacity(head->size, frame->header.head_bytes) - head->size;
        char *const space = tv_bytes_reserve(head, n_more);
        TV_NEED(space, err);
        TV_TRY(read_exactly(frames, space, n_more, err));
        head->size += n_more;
    } while (head->size < frame->header.head_bytes);
    if (tv_checksum(head->data, head->size) == frame->header.head_checksum) return TV_OK;
    return tv_fail_damaged(tv_input_name(frames->input), "the head of a frame", err);
}

static tv_status read_body(struct tv_frames *frames, struct tv_frame *frame, struct tv_error *err)
{
    const uint64_t n_bytes = frame->header.body_bytes;
    frame->body_offset = frames->offset;
    if (frames->seekable) {
        TV_TRY(check_remaining(frames, n_bytes, err));
        frames->offset += n_bytes;
        return TV_OK;
    }
    size_t n_read = 0;
    do {
        const size_t capacity = next_capacity(n_read, n_bytes);
        struct tv_buffer *const buffer = tv_buffer_new(capacity);
        TV_NEED(buffer, err);
        if (frame->body) {
            memcpy(buffer->bytes, frame->body->bytes, n_read);
            tv_shared_release(&frame->body->shared);
        }
        frame->body = buffer;
        TV_TRY(read_exactly(frames, buffer->bytes + n_read, capacity - n_read, err));
        n_read = capacity;
    } while (n_read < n_bytes);
    return TV_OK;
}

tv_status tv_frames_next(struct tv_frames *frames, struct tv_frame *frame, struct tv_error *err)
{
    const char *const name = tv_input_name(frames->input);
    TV_TRY(read_exactly(frames, &frame->header, sizeof frame->header, err));
    if (!tv_frame_header_is_intact(&frame->header))
        return tv_fail_damaged(name, "the header of a frame", err);
    TV_TRY(read_head(frames, frame, err));
    TV_TRY(read_body(frames, frame, err));

    const uint32_t kind = frame->header.kind;
    const bool optional = (kind & 0xFF) >= 'a' && (kind & 0xFF) <= 'z';
    if (kind == TV_FRAME_ABORT)
        return tv_abort_frame_read(&frame->head, name, tv_input_is_live(frames->input), err);
    if (kind == TV_FRAME_END && frame->head.size != sizeof(struct tv_end_head))
        return tv_fail_damaged(name, "its end frame", err);
    if (optional || kind == TV_FRAME_LIVE || kind == TV_FRAME_SCHEMA || kind == TV_FRAME_BATCH ||
        kind == TV_FRAME_END)
        return TV_OK;
    if (frames->may_restart && (kind == TV_FRAME_GUESS || kind == TV_FRAME_RESTART)) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED,
                   "%s: the stream has a frame of a kind that this release does not know", name);
}

tv_status tv_frames_expect_end(struct tv_frames *frames, struct tv_error *err)
{
    char byte = 0;
    size_t n_more = 0;
    if (frames->seekable)
        n_more = tv_input_size(frames->input) - frames->offset;
    else
        TV_TRY(tv_input_read(frames->input, &byte, 1, 1, &n_more, err));
    if (n_more == 0) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT, "%s: bytes follow the end of the stream", tv_input_name(frames->input));
    return tv_hint(err, "to stack streams, name them all to tv-read, or use tv-bind");
}
