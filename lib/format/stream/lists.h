/* A column of lists as the arrays of its nodes, which spares a pipe the making and reading of JSON. */
#ifndef TV_FORMAT_STREAM_LISTS_H
#define TV_FORMAT_STREAM_LISTS_H

#include "column/arrays.h"

/* Gives a packed vector that the stream's writer sends as it is, or NULL if the lists have too many items.
 * The field outlives it. */
TV_MUST_CHECK tv_status tv_pack_arrays(const struct tv_field *field, const struct tv_array *arrays,
                                       struct tv_vector **out, struct tv_error *err);

/* For a chunk of that encoding, as in struct tv_packed. */
TV_MUST_CHECK tv_status tv_unpack_arrays(const struct tv_packed *packed, struct tv_vector **out,
                                         struct tv_error *err);
TV_MUST_CHECK tv_status tv_lend_chunk_arrays(const struct tv_vector *lists, const struct tv_shape *shape,
                                             const uint8_t *parts, struct tv_arrays *room,
                                             const struct tv_array **out, struct tv_error *err);

#endif
