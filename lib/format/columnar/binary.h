/* Binary values as text. UTF-8 stays as it is, and any other byte is written as in \xFF. So is a backslash
 * that would look like the start of that, and so each text stands for one value. */
#ifndef TV_FORMAT_COLUMNAR_BINARY_H
#define TV_FORMAT_COLUMNAR_BINARY_H

#include "column/vector.h"

/* For the maker of a flat vector. */
TV_MUST_CHECK tv_status tv_binary_escape(struct tv_vector *vector, struct tv_error *err);
/* Replaces a flat vector by the bytes that it stands for. False without memory. */
TV_MUST_CHECK bool tv_binary_unescape(struct tv_vector **vector, size_t n_rows);

#endif
