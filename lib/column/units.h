/* The values of ints and decs: counts of decimal units, which mostly need far fewer bits than they have. */
#ifndef TV_COLUMN_UNITS_H
#define TV_COLUMN_UNITS_H

#include "column/vector.h"

/* Magnitudes below this are exact as floats, and tv_small_float converts them. */
#define TV_SMALL_UNITS ((uint64_t)1 << 51)

/* Unlike a cast, this is vectorised on every CPU: the units go into the last bits of a large float. */
TV_INLINE double tv_small_float(int64_t units)
{
    const double large = 0x1.8p52;
    const uint64_t bits = tv_load_u64(&large) + (uint64_t)units;
    double sum;
    memcpy(&sum, &bits, sizeof sum);
    return sum - large;
}

/* No value's magnitude is more than one above this. */
uint64_t tv_units_bound(const int64_t *values, size_t n_values);

/* Copies the values, and says whether all of them fit. */
bool tv_units_narrow(const tv_i128 *restrict values, size_t n_values, int64_t *restrict out);

/* The first n_rows of a flat or constant vector: in 64 bits if they are stored in 128 and all fit, and else
 * the vector itself. NULL without memory. */
TV_MUST_CHECK struct tv_vector *tv_vector_narrowed(struct tv_vector *vector, size_t n_rows);

#endif
