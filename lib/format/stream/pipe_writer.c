/* Writing the stream into a pipe. What it may hold depends on who reads it, and that is known only once the
 * opening has been taken. So there is a writer for each kind of reader, and both run while the reader is
 * late. */
#include "format/level_pruner.h"
#include "format/openers.h"
#include "format/stream/stream.h"
#include "format/stream/writer.h"

struct version {
    struct tv_write_request request; /* its output is NULL unless the version may still be wanted */
    struct tv_writer *writer;
};

struct pipe_writer {
    struct tv_writer writer;
    const struct tv_write_request *request;
    struct version versions[TV_PEER_UNKNOWN];
    atomic_bool only_foreign;
};

tv_status tv_stream_greet(struct tv_output *output, int *backchannel, struct tv_error *err)
{
    return tv_output_greet(output, &tv_opening, backchannel, err);
}

static tv_status write_empty_frame(struct tv_output *output, enum tv_frame_kind kind, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes frame = {0};
    tv_frame_add(&frame, kind, "", 0);
    TV_NEED(!frame.failed, err);
    return tv_output_write(output, frame.data, frame.size, err);
}

tv_status tv_stream_write_guess(struct tv_output *output, struct tv_error *err)
{
    return write_empty_frame(output, TV_FRAME_GUESS, err);
}

tv_status tv_stream_write_restart(struct tv_output *output, struct tv_error *err)
{
    return write_empty_frame(output, TV_FRAME_RESTART, err);
}

static tv_status encode_for(struct tv_writer *writer, struct tv_batch *batch, struct tv_bytes *out,
                            struct tv_error *err)
{
    if (batch->n_selected == 0 && !(writer->class->accepts & TV_ACCEPTS_SELECTION)) return TV_OK;
    TV_TRY(tv_batch_conform(batch, writer->class->accepts, err));
    return writer->class->encode(writer, NULL, batch, out, err);
}

/* Until the reader proves foreign, a batch is encoded for one of ours, which loses nothing. A last byte says
 * which it was. */
static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    const struct pipe_writer *const pipe = (struct pipe_writer *)base;
    const enum tv_peer peer = pipe->only_foreign ? TV_PEER_FOREIGN : TV_PEER_OURS;
    TV_TRY(encode_for(pipe->versions[peer].writer, batch, out, err));
    if (out->size > 0) tv_bytes_add_char(out, (char)peer);
    return TV_OK;
}

static tv_status reencode(const struct pipe_writer *pipe, const struct tv_bytes *frames, struct tv_error *err)
{
    struct tv_writer *const writer = pipe->versions[TV_PEER_FOREIGN].writer;
    for (size_t at = 0; at < frames->size; at += tv_frame_bytes(frames->data + at)) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_AUTO_BYTES struct tv_bytes encoded = {0};
        TV_TRY(tv_stream_decode_copy(pipe->request->schema, frames->data + at, &batch, err));
        TV_TRY(encode_for(writer, &batch, &encoded, err));
        TV_NEED(!encoded.failed, err);
        TV_TRY(writer->class->emit(writer, &encoded, err));
    }
    return TV_OK;
}

/* With no frames, it finishes the version. */
static tv_status write_version(const struct pipe_writer *pipe, enum tv_peer peer, struct tv_bytes *frames,
                               enum tv_peer encoded_for, struct tv_error *err)
{
    struct tv_writer *const writer = pipe->versions[peer].writer;
    if (!frames) return writer->class->finish(writer, err);
    return encoded_for == peer ? writer->class->emit(writer, frames, err) : reencode(pipe, frames, err);
}

static tv_status write_versions(struct pipe_writer *pipe, struct tv_bytes *frames, enum tv_peer encoded_for,
                                struct tv_error *err)
{
    struct tv_output *const output = pipe->request->output;
    TV_TRY(tv_stream_greet(output, NULL, err));
    bool is_read = false;
    for (enum tv_peer peer = 0; peer < TV_PEER_UNKNOWN; peer++) {
        struct tv_write_request *const request = &pipe->versions[peer].request;
        request->output = tv_output_for_peer(output, peer);
        if (!request->output) continue;
        const tv_status status = write_version(pipe, peer, frames, encoded_for, err);
        if (status != TV_OUTPUT_CLOSED) TV_TRY(status);
        is_read |= status == TV_OK;
    }
    pipe->only_foreign = !pipe->versions[TV_PEER_OURS].request.output;
    return is_read ? TV_OK : tv_signal(err, TV_OUTPUT_CLOSED);
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    if (encoded->size == 0) return TV_OK;
    const enum tv_peer encoded_for = (enum tv_peer)encoded->data[--encoded->size];
    return write_versions((struct pipe_writer *)base, encoded, encoded_for, err);
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    return write_versions((struct pipe_writer *)base, NULL, TV_PEER_UNKNOWN, err);
}

static void release(struct tv_writer *base)
{
    const struct pipe_writer *const pipe = (struct pipe_writer *)base;
    for (size_t peer = 0; peer < TV_COUNT(pipe->versions); peer++)
        if (pipe->versions[peer].writer)
            pipe->versions[peer].writer->class->release(pipe->versions[peer].writer);
}

tv_status tv_stream_open_writer(const struct tv_write_request *request, struct tv_writer **out,
                                struct tv_error *err)
{
    static const struct tv_writer_class class = {
        .accepts = TV_ACCEPTS_ANY, .encode = encode, .emit = emit, .finish = finish, .release = release};
    tv_output_set_varying(request->output);
    if (request->trusted || !tv_output_can_greet(request->output))
        return tv_open_pruning_levels(tv_stream_open_frame_writer, request, out, err);

    struct pipe_writer *const pipe = TV_NEW(request->arena, struct pipe_writer);
    TV_NEED(pipe, err);
    pipe->writer.class = &class;
    pipe->request = request;
    for (enum tv_peer peer = 0; peer < TV_PEER_UNKNOWN; peer++) {
        struct version *const version = &pipe->versions[peer];
        version->request = *request;
        version->request.trusted = peer == TV_PEER_OURS;
        if (tv_open_pruning_levels(tv_stream_open_frame_writer, &version->request, &version->writer, err) ==
            TV_OK)
            continue;
        release(&pipe->writer);
        return err->status;
    }
    *out = &pipe->writer;
    return TV_OK;
}
