/* From the JSON of lists to their arrays. */
#ifndef TV_FORMAT_JSON_SPLIT_H
#define TV_FORMAT_JSON_SPLIT_H

#include "column/arrays.h"

/* Takes these rows (NULL for the first n_rows) of a vector in any form, even deferred, and fills those of the
 * zeroed arrays that `parts` asks for. A value that is not of the shape is bad-input, with its place among
 * the rows in err->row. The caller releases the arrays either way. */
TV_MUST_CHECK tv_status tv_json_split(const struct tv_shape *shape, const uint8_t *parts,
                                      struct tv_vector *lists, const uint32_t *rows, size_t n_rows,
                                      struct tv_array *arrays, struct tv_error *err);

#endif
