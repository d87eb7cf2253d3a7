/* A batch to and from its frame. */
#ifndef TV_FORMAT_STREAM_BATCH_FRAME_H
#define TV_FORMAT_STREAM_BATCH_FRAME_H

#include "column/batch.h"
#include "format/stream/chunk.h"

/* Appends the frame to `out`, whose size is aligned. Unless the frame is `thorough` (see tv_pack_vector),
 * columns that came from the wire go as they came. */
TV_MUST_CHECK tv_status tv_batch_frame_encode(struct tv_batch *batch, bool thorough, struct tv_bytes *out,
                                              struct tv_error *err);

/* Whether the head has the right size, and chunks that fill the body exactly. */
bool tv_batch_head_is_sound(const struct tv_frame_header *header, const struct tv_batch_head *head,
                            size_t n_columns);

/* Which chunks to decode: the selection, the origins if asked, and the columns whose type is not null. */
struct tv_batch_reading {
    const struct tv_schema *schema;
    const char *input_name;
    bool origins;
    bool only_wanted; /* the body holds the wanted chunks alone, one after another */
    struct tv_last_dictionary *last_dictionaries; /* for each column, or NULL */
};

bool tv_chunk_is_wanted(const struct tv_batch_reading *reading, size_t chunk);

/* From a sound head and a body within the buffer, gives a batch of packed vectors. Release it either way. */
TV_MUST_CHECK tv_status tv_batch_frame_decode(const struct tv_batch_reading *reading,
                                              const struct tv_batch_head *head, struct tv_buffer *buffer,
                                              const char *body, struct tv_batch *out, struct tv_error *err);

#endif
