/* The conversions that happen unasked, where two types meet. */
#ifndef TV_COLUMN_WIDEN_H
#define TV_COLUMN_WIDEN_H

#include "column/schema.h"
#include "column/vector.h"

/* Converts n_rows unpacked values to a type that tv_type_unify gave for theirs. A value that does not fit,
 * or whose digits a float would not give back, is an overflow, with err->row set. */
TV_MUST_CHECK tv_status tv_vector_widen(struct tv_vector *vector, size_t n_rows, const struct tv_type *from,
                                        const struct tv_type *to, struct tv_vector **out,
                                        struct tv_error *err);

/* units * 10^-scale, correctly rounded. */
double tv_dec_to_float(tv_i128 units, unsigned scale);
/* The same for the first n_rows of a flat vector of ints or decs. */
TV_MUST_CHECK tv_status tv_units_to_floats(struct tv_vector *vector, size_t n_rows, unsigned scale,
                                           double *out, struct tv_error *err);

/* The double that prints as a 32-bit float does. Any other value stays as it is. */
double tv_single_as_printed(double value);

#endif
