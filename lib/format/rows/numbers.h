/* Numbers that fit a short cell, with their sign and point. */
#ifndef TV_FORMAT_ROWS_NUMBERS_H
#define TV_FORMAT_ROWS_NUMBERS_H

#include "value/str.h"

#define TV_SHORT_UNITS_LIMIT UINT64_C(10000000000000)
#define TV_SHORT_MAX_SCALE 7

/* Prints values * 10^-scale, less at most max_trimmed zeros at the end of each. Returns how many it did,
 * which are the first ones: it leaves a few at the end, and all if any is near the limit. */
size_t tv_short_numbers_avx2(const int64_t *values, size_t n_values, unsigned scale, unsigned max_trimmed,
                             tv_str *cells);

#endif
