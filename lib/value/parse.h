/* Text to values, for casts and literals. Each function takes the whole text or says false. */
#ifndef TV_VALUE_PARSE_H
#define TV_VALUE_PARSE_H

#include "value/type.h"

/* An optional sign, then digits. */
bool tv_parse_int(const char *text, size_t n_bytes, int64_t *value);
/* An optional sign, then digits with an optional point. The scale is the number of decimals written. */
bool tv_parse_dec(const char *text, size_t n_bytes, tv_i128 *units, unsigned *scale);
/* Also exponents, NaN, Inf and Infinity in any case; correctly rounded. False where a finite, non-zero
 * number would become infinite or zero. */
bool tv_parse_float(const char *text, size_t n_bytes, double *value);
/* true or false, in lower, upper or title case. */
bool tv_parse_bool(const char *text, size_t n_bytes, bool *value);

#endif
