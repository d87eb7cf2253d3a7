/* From vectors to Arrow's buffers. A dec has 38 digits, text has long offsets, and a factor is an ordered
 * dictionary with indices of 32 bits. */
#ifndef TV_FORMAT_ARROW_EXPORT_H
#define TV_FORMAT_ARROW_EXPORT_H

#include "base/bytes.h"
#include "column/arrays.h"
#include "format/columnar/outgoing.h"

#define TV_ARROW_ALIGNMENT 16
#define TV_ARROW_MAX_BUFFERS 3
#define TV_ARROW_BLOCK_ROWS ((size_t)1 << 16)
#define TV_ARROW_TIME_ZONE "UTC"

/* Where one array's buffers lie among the bytes. Without nulls, the first is empty. */
struct tv_arrow_extents {
    size_t n_rows;
    size_t n_nulls;
    size_t n_buffers;
    size_t offsets[TV_ARROW_MAX_BUFFERS];
    size_t sizes[TV_ARROW_MAX_BUFFERS];
};

size_t tv_arrow_n_buffers(enum tv_type_id id);
size_t tv_arrow_node_buffers(const struct tv_shape *node);

/* All append buffers, each padded to TV_ARROW_ALIGNMENT. The vector is flat, and may be replaced. */
TV_MUST_CHECK tv_status tv_arrow_export(const struct tv_field *field, struct tv_vector **vector,
                                        size_t n_rows, struct tv_bytes *out, struct tv_arrow_extents *extents,
                                        struct tv_error *err);
/* Of a list or struct, only its own. */
TV_MUST_CHECK tv_status tv_arrow_export_node(const struct tv_shape *node, struct tv_array *array,
                                             struct tv_bytes *out, struct tv_arrow_extents *extents,
                                             struct tv_error *err);
TV_MUST_CHECK tv_status tv_arrow_export_levels(const struct tv_type *type, struct tv_bytes *out,
                                               struct tv_arrow_extents *extents, struct tv_error *err);

#endif
