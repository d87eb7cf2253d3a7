/* The index of a stored stream: where each batch and its zone maps lie, and which columns rise through the
 * file. */
#ifndef TV_FORMAT_STREAM_INDEX_H
#define TV_FORMAT_STREAM_INDEX_H

#include "column/schema.h"
#include "format/stream/frames.h"

struct tv_index_builder {
    const struct tv_schema *schema;
    struct tv_bytes offsets;
    struct tv_index_column *columns;
};

/* Release `offsets` when done. */
TV_MUST_CHECK bool tv_index_init(struct tv_index_builder *index, struct tv_arena *arena,
                                 const struct tv_schema *schema);
void tv_index_add_batch(struct tv_index_builder *index, uint64_t offset, const struct tv_batch_head *head);
/* Appends the whole frame; see out->failed. */
void tv_index_frame_add(struct tv_bytes *out, const struct tv_index_builder *index);

/* Batches, by their numbers from 0 and by the offset of the first. */
struct tv_batch_range {
    uint64_t first;
    uint64_t end;
    uint64_t offset;
};

/* Searches the rising columns of a seekable stream that has an index, for the batches that may pass the
 * tests. */
TV_MUST_CHECK tv_status tv_index_search(struct tv_frames frames, const struct tv_end_head *end,
                                        const struct tv_schema *schema, const struct tv_zone_test *tests,
                                        size_t n_tests, struct tv_batch_range *out, struct tv_error *err);

#endif
