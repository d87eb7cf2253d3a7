/* The writer of a stream's frames, for a reader that is known. tv_stream_open_writer chooses how to use
 * it. */
#ifndef TV_FORMAT_STREAM_WRITER_H
#define TV_FORMAT_STREAM_WRITER_H

#include "format/stream/wire.h"
#include "format/writer.h"

/* It has no state for each thread, and leaves out the opening if the output has bytes already. */
tv_writer_opener tv_stream_open_frame_writer;

/* Decodes a copy of a frame that it has encoded. */
TV_MUST_CHECK tv_status tv_stream_decode_copy(const struct tv_schema *schema, const char *frame,
                                              struct tv_batch *out, struct tv_error *err);

#endif
