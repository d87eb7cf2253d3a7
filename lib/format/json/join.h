/* From arrays to the JSON of their values. */
#ifndef TV_FORMAT_JSON_JOIN_H
#define TV_FORMAT_JSON_JOIN_H

#include "column/arrays.h"

/* The JSON of these rows (NULL for the first n_rows) of a node, as a flat vector. All below it have arrays.
 */
TV_MUST_CHECK tv_status tv_json_join(const struct tv_shape *shape, const struct tv_array *arrays,
                                     const uint32_t *rows, size_t n_rows, struct tv_vector **out,
                                     struct tv_error *err);

/* Fills zeroed arrays with what `parts` asks of such rows. The caller releases them either way. */
TV_MUST_CHECK tv_status tv_json_take(const struct tv_shape *shape, const uint8_t *parts,
                                     const struct tv_array *arrays, const uint32_t *rows, size_t n_rows,
                                     struct tv_array *out, struct tv_error *err);

/* Makes the text the value of a row, and empties it. */
TV_MUST_CHECK tv_status tv_json_store(struct tv_bytes *text, struct tv_vector *vector, size_t row,
                                      struct tv_error *err);

#endif
