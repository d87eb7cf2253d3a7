/* Printing with AVX-512. Each function does the first items, for as long as it can, and returns how many. */
#ifndef TV_FORMAT_ROWS_AVX512_H
#define TV_FORMAT_ROWS_AVX512_H

#include "format/rows/rows.h"

/* As tv_short_numbers_avx2. */
size_t tv_short_numbers_avx512(const int64_t *values, size_t n_values, unsigned scale, unsigned max_trimmed,
                               tv_str *cells);

#define TV_PLAIN_FLOAT_BYTES 32
#define TV_PLAIN_FLOAT_MAX_PADDING 8
/* Prints up to 64 floats without exponents, and with at least min_decimals, into TV_PLAIN_FLOAT_BYTES each of
 * `text`. It returns a bit for each that it has done, which are most of those from 0.0001 to 1e15. */
uint64_t tv_plain_floats_avx512(const double *values, size_t n_values, unsigned min_decimals, char *text,
                                tv_str *cells);

/* Copies short text that the dialect's screen lets pass. */
size_t tv_screen_texts_avx512(const struct tv_dialect *dialect, const tv_str *values, size_t n_values,
                              tv_str *cells);

/* Appends rows of short cells at *at. A column's cells lie `stride` after those of the one before. */
size_t tv_join_cells_avx512(const tv_str *cells, size_t stride, size_t n_columns, size_t n_rows,
                            char separator, char **at);

#endif
