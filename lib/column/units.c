#include "column/units.h"

TV_WIDE_LOOPS uint64_t tv_units_bound(const int64_t *values, size_t n_values)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < n_values; i++)
        bits |= (uint64_t)values[i] ^ -((uint64_t)values[i] >> 63);
    return bits;
}

TV_WIDE_LOOPS bool tv_units_narrow(const tv_i128 *restrict values, size_t n_values, int64_t *restrict out)
{
    const uint64_t *const halves = (const uint64_t *)values;
    uint64_t misfits = 0;
    for (size_t i = 0; i < n_values; i++) {
        out[i] = (int64_t)halves[2 * i];
        misfits |= halves[2 * i + 1] + (halves[2 * i] >> 63);
    }
    return misfits == 0;
}

struct tv_vector *tv_vector_narrowed(struct tv_vector *vector, size_t n_rows)
{
    if (vector->storage != TV_STORE_I128 || n_rows == 0) return tv_vector_retain(vector);
    const size_t n_values = vector->form == TV_CONSTANT ? 1 : n_rows;
    TV_AUTO_VECTOR struct tv_vector *narrow = tv_vector_new_like(vector, TV_STORE_I64, n_values);
    if (!narrow) return NULL;
    if (!tv_units_narrow(vector->i128, n_values, narrow->i64)) return tv_vector_retain(vector);
    narrow->form = vector->form;
    narrow->n_rows = n_rows;
    return tv_vector_move(&narrow);
}
