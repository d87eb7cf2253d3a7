#include "format/stream/wire.h"

#include "format/stream/stream.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define OPENING_LINE TV_STREAM_MAGIC " stream. To see it as text, add | tv-write        \n"
_Static_assert(sizeof OPENING_LINE == sizeof tv_opening.line, "the line and its NUL fill their room");

const struct tv_opening tv_opening = {OPENING_LINE, TV_STREAM_VERSION};

uint64_t tv_checksum(const void *bytes, size_t n_bytes)
{
    return XXH3_64bits(bytes, n_bytes);
}

char *tv_section_add(struct tv_bytes *out, size_t n_bytes)
{
    char *const section = tv_bytes_reserve(out, tv_aligned(n_bytes));
    if (!section) return NULL;
    out->size += tv_aligned(n_bytes);
    tv_section_end(section, n_bytes);
    return section;
}

void tv_section_end(char *section, size_t n_bytes)
{
    memset(section + n_bytes, 0, tv_aligned(n_bytes) - n_bytes);
}

void tv_frame_add(struct tv_bytes *out, enum tv_frame_kind kind, const void *head, size_t head_bytes)
{
    char *const frame = tv_section_add(out, sizeof(struct tv_frame_header) + head_bytes);
    if (!frame) return;
    memcpy(frame + sizeof(struct tv_frame_header), head, head_bytes);
    tv_frame_seal(frame, kind, tv_aligned(head_bytes), 0);
}

static uint64_t header_checksum(const struct tv_frame_header *header)
{
    return tv_checksum(header, offsetof(struct tv_frame_header, checksum));
}

void tv_frame_seal(char *frame, enum tv_frame_kind kind, size_t head_bytes, size_t body_bytes)
{
    struct tv_frame_header header = {.kind = kind,
                                     .head_bytes = (uint32_t)head_bytes,
                                     .body_bytes = body_bytes,
                                     .head_checksum = tv_checksum(frame + sizeof header, head_bytes)};
    header.checksum = header_checksum(&header);
    memcpy(frame, &header, sizeof header);
}

bool tv_frame_header_is_intact(const struct tv_frame_header *header)
{
    return header->checksum == header_checksum(header) && header->head_bytes % TV_WIRE_ALIGNMENT == 0 &&
           header->body_bytes % TV_WIRE_ALIGNMENT == 0;
}

void tv_end_count(struct tv_end_head *end, const struct tv_frame_header *header,
                  const struct tv_batch_head *head)
{
    end->order_check += ++end->n_batches * header->checksum;
    end->n_rows += head->n_rows;
    end->n_selected += head->n_selected;
}

struct tv_zone tv_chunk_zone(const struct tv_chunk *chunk, enum tv_storage storage, size_t n_rows)
{
    struct tv_zone zone = {.n_rows = n_rows,
                           .n_nulls = chunk->n_nulls,
                           .n_distinct = chunk->n_distinct,
                           .has_bounds = chunk->flags & TV_CHUNK_BOUNDS,
                           .may_hold_nan = chunk->flags & TV_CHUNK_NAN,
                           .sorted = chunk->flags & TV_CHUNK_SORTED};
    /* A bound's last byte is its length, and a greater one would make it a pointer. */
    if (storage == TV_STORE_STR &&
        TV_MAX(chunk->min.str.words[1], chunk->max.str.words[1]) >> 56 > TV_STR_INLINE_BYTES)
        zone.has_bounds = false;
    if (zone.has_bounds) {
        zone.min = chunk->min;
        zone.max = chunk->max;
    }
    return zone;
}

tv_status tv_fail_damaged(const char *name, const char *part, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "%s: the stream is damaged in %s", name, part);
}
