/* Cutting JSON text into pieces of whole records, so that threads can read them apart. */
#ifndef TV_FORMAT_JSON_PIECES_H
#define TV_FORMAT_JSON_PIECES_H

#include "base/bytes.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/spool.h"

#define TV_JSON_MAX_RECORD_BYTES ((size_t)1 << 30)

/* Every piece but the first starts right after a record. */
struct tv_json_piece {
    uint64_t offset;
    size_t n_bytes;
    bool is_first;
    bool is_last;
    bool is_endless; /* it stops within a record that is over the limit */
    size_t n_rows;   /* in a listed piece, this and what follows are for the survey to set */
    size_t n_line_feeds;
    bool is_checked;
    bool is_uniform; /* all records but the last follow one pattern */
};

struct tv_json_cutter {
    struct tv_input *input;
    bool in_array; /* the records are an array's items, and not one after another */
    bool ended;
    struct tv_json_piece *pieces; /* those that can be loaded */
    size_t n_pieces;

    struct tv_json_finder *finder; /* of --records, or NULL */
    size_t capacity;
    struct tv_spool *spool;  /* their text, if the input cannot give it again */
    uint64_t first_offset;   /* after any byte order mark */
    uint64_t offset;         /* of the next piece */
    struct tv_bytes pending; /* read from there on */
};

/* Lists the pieces that hold the first max_records, or UINT64_MAX for all. `path` is that of --records, or
 * NULL. Release the cutter either way. */
TV_MUST_CHECK tv_status tv_json_cutter_open(struct tv_json_cutter *cutter, struct tv_context *context,
                                            struct tv_input *input, const char *path, uint64_t max_records,
                                            struct tv_error *err);
void tv_json_cutter_release(struct tv_json_cutter *cutter);

/* Both give text that the caller owns and may change, with room for TV_PADDING after it. */

/* A listed piece. Threads may call this at once. */
TV_MUST_CHECK tv_status tv_json_cutter_load(const struct tv_json_cutter *cutter,
                                            const struct tv_json_piece *piece, struct tv_buffer **text,
                                            struct tv_error *err);
/* While not `ended`: the records that have come since. */
TV_MUST_CHECK tv_status tv_json_cutter_next(struct tv_json_cutter *cutter, struct tv_json_piece *piece,
                                            struct tv_buffer **text, struct tv_error *err);

#endif
