/* Walking through the frames of a pipe or a file. */
#ifndef TV_FORMAT_STREAM_FRAMES_H
#define TV_FORMAT_STREAM_FRAMES_H

#include "base/input.h"
#include "base/meter.h"
#include "format/stream/wire.h"

struct tv_frames {
    struct tv_input *input;
    bool seekable;
    bool may_restart;
    uint64_t offset; /* of the next frame; it may be set if the input is seekable */
    struct tv_meter *meter;
};

/* A zeroed one is ready, and can be read into again and again. */
struct tv_frame {
    struct tv_frame_header header;
    struct tv_bytes head; /* its checksum is good */
    uint64_t body_offset;
    struct tv_buffer *body; /* NULL if the input is seekable, where the body is left unread */
};

void tv_frame_release(struct tv_frame *frame);
#define TV_AUTO_FRAME __attribute__((cleanup(tv_frame_release)))

/* Reads the opening line and the version. */
TV_MUST_CHECK tv_status tv_frames_open(struct tv_frames *frames, struct tv_input *input,
                                       struct tv_error *err);
/* An abort frame, and an unknown one that may not be skipped, come back as errors. */
TV_MUST_CHECK tv_status tv_frames_next(struct tv_frames *frames, struct tv_frame *frame,
                                       struct tv_error *err);
/* Fails if any byte follows the last frame read. */
TV_MUST_CHECK tv_status tv_frames_expect_end(struct tv_frames *frames, struct tv_error *err);

#endif
