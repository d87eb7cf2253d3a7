/* What the rest of the library needs of the stream beyond its reader and writer. See tv-stream(5). */
#ifndef TV_FORMAT_STREAM_STREAM_H
#define TV_FORMAT_STREAM_STREAM_H

#include "format/writer.h"

#define TV_STREAM_MAGIC "TidyView"

/* Ends a stream that has begun and then failed. Best effort. */
void tv_stream_write_abort(struct tv_output *output, const struct tv_error *failure);

/* Begins a stream in a pipe before its types are known, as tv_output_greet does with an offer. */
TV_MUST_CHECK tv_status tv_stream_greet(struct tv_output *output, int *backchannel, struct tv_error *err);
/* For a reader that can start again: says that the coming types are a guess, or takes back all since the
 * greeting. */
TV_MUST_CHECK tv_status tv_stream_write_guess(struct tv_output *output, struct tv_error *err);
TV_MUST_CHECK tv_status tv_stream_write_restart(struct tv_output *output, struct tv_error *err);

/* One batch on its own, for spill files. Encoding appends the selected rows and their origins. */
TV_MUST_CHECK tv_status tv_stream_encode_batch(const struct tv_schema *schema, struct tv_batch *batch,
                                               struct tv_bytes *out, struct tv_error *err);
/* The vectors may be packed, and keep the buffer. The schema outlives them. */
TV_MUST_CHECK tv_status tv_stream_decode_batch(const struct tv_schema *schema, struct tv_buffer *buffer,
                                               size_t n_bytes, struct tv_batch *out, struct tv_error *err);

/* How the stream carried, or would carry, a batch: for tv-audit. */
struct tv_stream_column {
    const char *encoding;
    size_t width; /* of an offset or a code */
    size_t n_bytes;
    struct tv_zone zone; /* a bound of long text is cut short, perhaps within a character */
};

const char *tv_stream_describe_selection(const struct tv_batch *batch); /* all, none, bitmap or list */
TV_MUST_CHECK tv_status tv_stream_describe_column(struct tv_batch *batch, size_t column,
                                                  struct tv_stream_column *out, struct tv_error *err);

#endif
