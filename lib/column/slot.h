/* One column's field in the row layout of column/records.h, as narrow as its values allow. */
#ifndef TV_COLUMN_SLOT_H
#define TV_COLUMN_SLOT_H

#include "column/vector.h"

/* An integer takes 1, 2, 4 or 8 bytes, and text of up to 7 bytes takes 8. Zeros alone take none. A null holds
 * zeros, and a 1 in a byte of its own. */
struct tv_slot {
    enum tv_storage storage;
    uint8_t width;
    bool nullable;
    bool as_key; /* equal floats get equal bits */
    size_t offset;
    size_t null_offset;
};

/* Some rows of an unpacked vector, of the slot's storage or the null vector. */
struct tv_vector_range {
    const struct tv_vector *vector;
    size_t first;
    size_t n_rows;
};

/* The width that these values need, or the slot's own if that is more. */
uint8_t tv_slot_width_for(const struct tv_slot *slot, struct tv_vector_range range);

/* Writes values, `stride` bytes apart, and says whether any is long text, which stays borrowed. What does not
 * fit is cut. */
bool tv_slot_store(const struct tv_slot *slot, struct tv_vector_range range, char *rows, size_t stride);
/* The opposite. `valid` is written only for a nullable slot. */
void tv_slot_load(const struct tv_slot *slot, const char *rows, size_t stride, size_t n_rows, void *values,
                  uint8_t *valid);

/* One pattern for both zeros, and one for every NaN. */
static inline uint64_t tv_float_key_bits(double value)
{
    const double unsigned_zero = value + 0.0;
    return value != value ? UINT64_C(0x7ff8000000000000) : tv_load_u64(&unsigned_zero);
}

#endif
