/* The stream's fixed layouts, as tv-stream(5) gives them. */
#ifndef TV_FORMAT_STREAM_WIRE_H
#define TV_FORMAT_STREAM_WIRE_H

#include "base/bytes.h"
#include "base/handshake.h"
#include "column/zone.h"

#define TV_STREAM_VERSION 1
#define TV_WIRE_ALIGNMENT 16

struct tv_opening {
    char line[60];
    uint32_t version;
};
extern const struct tv_opening tv_opening;

/* A frame is a header, a head and a body. One whose kind begins in lower case may be skipped. */
#define TV_FRAME_KIND(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
enum tv_frame_kind {
    TV_FRAME_SCHEMA = TV_FRAME_KIND('S', 'C', 'H', 'M'),
    TV_FRAME_LIVE = TV_FRAME_KIND('L', 'I', 'V', 'E'),
    TV_FRAME_FILES = TV_FRAME_KIND('f', 'i', 'l', 'e'),
    TV_FRAME_BATCH = TV_FRAME_KIND('R', 'O', 'W', 'S'),
    TV_FRAME_COUNTS = TV_FRAME_KIND('c', 'n', 't', 's'),
    TV_FRAME_INDEX = TV_FRAME_KIND('i', 'n', 'd', 'x'),
    TV_FRAME_END = TV_FRAME_KIND('D', 'O', 'N', 'E'),
    /* Only for a reader that has said that it can start again. */
    TV_FRAME_GUESS = TV_FRAME_KIND('G', 'U', 'E', 'S'),
    TV_FRAME_RESTART = TV_FRAME_KIND('R', 'E', 'D', 'O'),
    TV_FRAME_ABORT = TV_FRAME_KIND('F', 'A', 'I', 'L'),
};

struct tv_frame_header {
    uint32_t kind;
    uint32_t head_bytes;
    uint64_t body_bytes;
    uint64_t head_checksum;
    uint64_t checksum; /* of the members above */
};

enum tv_encoding {
    TV_ENCODING_NONE,
    TV_ENCODING_BITS,
    TV_ENCODING_PLAIN,
    TV_ENCODING_OFFSETS,
    TV_ENCODING_SEQUENCE,
    TV_ENCODING_TEXT,
    TV_ENCODING_DICTIONARY,
    TV_ENCODING_LIST,
    TV_ENCODING_ARRAYS,
    TV_N_ENCODINGS
};

enum tv_chunk_flags { TV_CHUNK_BOUNDS = 1, TV_CHUNK_NAN = 2, TV_CHUNK_SORTED = 4 };

/* Describes one column's bytes in one batch. */
struct tv_chunk {
    uint8_t encoding;
    uint8_t width;        /* of an offset or a code */
    uint8_t length_width; /* of a text's length; 0 if all have `length` */
    uint8_t flags;
    uint32_t n_nulls;
    uint32_t n_distinct; /* of a dictionary, its entries */
    uint32_t length;
    uint64_t n_bytes;
    uint64_t checksum;
    union tv_cell min;
    union tv_cell max;
};

/* The chunks are those of the columns, then of the origins and the selection. */
#define TV_EXTRA_CHUNKS 2
struct tv_batch_head {
    uint64_t n_rows;
    uint64_t n_selected;
    struct tv_chunk chunks[];
};

struct tv_end_head {
    uint64_t n_batches;
    uint64_t order_check;
    uint64_t after_batches; /* the offset of the first frame after the last batch */
    uint64_t index_offset;  /* or 0 */
    uint64_t n_rows;
    uint64_t n_selected;
};

_Static_assert(sizeof(struct tv_opening) == 64 && sizeof(struct tv_frame_header) == 32 &&
                   sizeof(struct tv_chunk) == 64 && sizeof(struct tv_batch_head) == 16,
               "the structs are the wire layout");

_Static_assert(sizeof(struct tv_opening) == TV_GREETING_BYTES, "the opening is the handshake's greeting");

/* The size of an aligned frame, from its header. */
static inline size_t tv_frame_bytes(const char *frame)
{
    const struct tv_frame_header *const header = (const struct tv_frame_header *)frame;
    return sizeof *header + header->head_bytes + header->body_bytes;
}

static inline size_t tv_aligned(size_t n_bytes)
{
    return (n_bytes + TV_WIRE_ALIGNMENT - 1) & ~(size_t)(TV_WIRE_ALIGNMENT - 1);
}

static inline size_t tv_batch_head_bytes(size_t n_columns)
{
    return sizeof(struct tv_batch_head) + (n_columns + TV_EXTRA_CHUNKS) * sizeof(struct tv_chunk);
}

uint64_t tv_checksum(const void *bytes, size_t n_bytes);

/* Appends room for n_bytes and zeros up to the alignment, or returns NULL. Whole words may be stored past the
 * room's end, after which tv_section_end puts the zeros back. */
TV_MUST_CHECK char *tv_section_add(struct tv_bytes *out, size_t n_bytes);
void tv_section_end(char *section, size_t n_bytes);

/* Appends a frame that has a head alone. */
void tv_frame_add(struct tv_bytes *out, enum tv_frame_kind kind, const void *head, size_t head_bytes);
/* Fills in the header before a head and a body that are in place. */
void tv_frame_seal(char *frame, enum tv_frame_kind kind, size_t head_bytes, size_t body_bytes);
bool tv_frame_header_is_intact(const struct tv_frame_header *header);

/* Counts a batch frame into what the end frame must say. */
void tv_end_count(struct tv_end_head *end, const struct tv_frame_header *header,
                  const struct tv_batch_head *head);

struct tv_zone tv_chunk_zone(const struct tv_chunk *chunk, enum tv_storage storage, size_t n_rows);

/* `name` is the input's, and `part` says what is wrong, as "a frame's header". */
tv_status tv_fail_damaged(const char *name, const char *part, struct tv_error *err);

#endif
