#include "column/zone.h"

#include <math.h>

#define FLOAT_BLOCK_ROWS 64

/* Each measures the values where `counts`, if given, is not 0; there is at least one. */

TV_INLINE void measure_integers(const int64_t *values, const uint8_t *counts, size_t n_rows,
                                struct tv_zone *zone)
{
    size_t row = 0;
    while (counts ? !counts[row] : row + 1 < n_rows && values[row] <= values[row + 1])
        row++;
    zone->sorted = !counts && row + 1 == n_rows;
    const int64_t known = values[row];
    int64_t min = counts ? known : values[0];
    int64_t max = known;
    for (; row < n_rows; row++) {
        const int64_t value =
            counts ? values[row] ^ ((values[row] ^ known) & (counts[row] - 1)) : values[row];
        min = TV_MIN(min, value);
        max = TV_MAX(max, value);
    }
    zone->min.i64 = min;
    zone->max.i64 = max;
    zone->has_bounds = true;
}

TV_INLINE void measure_floats(const double *values, const uint8_t *counts, size_t n_rows,
                              struct tv_zone *zone)
{
    size_t n_ascending = 1;
    while (n_ascending < n_rows && values[n_ascending - 1] <= values[n_ascending])
        n_ascending++;
    double min = INFINITY;
    double max = -INFINITY;
    for (size_t first = 0; first < n_rows; first += FLOAT_BLOCK_ROWS) {
        const size_t end = TV_MIN(first + FLOAT_BLOCK_ROWS, n_rows);
        /* After the first few blocks, nearly every one lies within the bounds. */
        uint64_t n_inside = 0;
        for (size_t row = first; row < end; row++)
            n_inside += ((values[row] >= min) & (values[row] <= max)) | (counts && !counts[row]);
        for (size_t row = first; n_inside < end - first && row < end; row++) {
            if (counts && !counts[row]) continue;
            zone->may_hold_nan |= isnan(values[row]) != 0;
            min = TV_MIN(values[row], min);
            max = TV_MAX(values[row], max);
        }
    }
    zone->min.f64 = min;
    zone->max.f64 = max;
    zone->has_bounds = min <= max;
    zone->sorted = n_ascending == n_rows;
}

static void measure_cells(const struct tv_vector *vector, const uint8_t *counts, size_t n_rows,
                          struct tv_zone *zone)
{
    for (size_t row = 0; row < n_rows; row++) {
        if (counts && !counts[row]) continue;
        union tv_cell cell;
        tv_vector_get(vector, row, &cell);
        if (!zone->has_bounds) {
            zone->min = zone->max = cell;
            zone->has_bounds = zone->sorted = true;
        } else if (tv_cell_compare(vector->storage, &cell, &zone->max) >= 0) {
            zone->max = cell;
        } else {
            zone->sorted = false;
            if (tv_cell_compare(vector->storage, &cell, &zone->min) < 0) zone->min = cell;
        }
    }
}

/* Short text, with its length last, sorts as a big-endian number. */
static void measure_short_text(const tv_str *values, const uint8_t *counts, size_t n_rows,
                               struct tv_zone *zone)
{
    tv_u128 min = ~(tv_u128)0;
    tv_u128 max = 0;
    zone->sorted = zone->has_bounds = true;
    for (size_t row = 0; row < n_rows; row++) {
        if (counts && !counts[row]) continue;
        const tv_u128 key =
            (tv_u128)__builtin_bswap64(values[row].words[0]) << 64 | __builtin_bswap64(values[row].words[1]);
        if (key < min) {
            min = key;
            zone->min.str = values[row];
        }
        if (key < max) {
            zone->sorted = false;
        } else {
            max = key;
            zone->max.str = values[row];
        }
    }
}

TV_INLINE void measure_bools(const uint8_t *values, const uint8_t *counts, size_t n_rows,
                             struct tv_zone *zone)
{
    uint8_t min = 1;
    uint8_t max = 0;
    uint8_t falls = 0;
    for (size_t row = 0; row < n_rows; row++) {
        min &= values[row] | (counts ? !counts[row] : 0);
        max |= values[row] & (counts ? counts[row] : 1);
    }
    for (size_t row = 1; row < n_rows; row++)
        falls |= values[row - 1] > values[row];
    zone->min.u8 = min;
    zone->max.u8 = max;
    zone->has_bounds = true;
    zone->sorted = !falls;
}

TV_WIDE_LOOPS static void measure_flat(const struct tv_vector *vector, const uint8_t *counts, size_t n_rows,
                                       struct tv_zone *zone)
{
    if (vector->storage == TV_STORE_I64 && !counts)
        measure_integers(vector->i64, NULL, n_rows, zone);
    else if (vector->storage == TV_STORE_I64)
        measure_integers(vector->i64, counts, n_rows, zone);
    else if (vector->storage == TV_STORE_F64 && !counts)
        measure_floats(vector->f64, NULL, n_rows, zone);
    else if (vector->storage == TV_STORE_F64)
        measure_floats(vector->f64, counts, n_rows, zone);
    else if (vector->storage == TV_STORE_U8)
        measure_bools(vector->u8, counts, n_rows, zone);
    else if (vector->storage == TV_STORE_STR && !tv_str_any_long(vector->str, n_rows))
        measure_short_text(vector->str, counts, n_rows, zone);
    else
        measure_cells(vector, counts, n_rows, zone);
}

static bool codes_ascend(const struct tv_vector *vector, size_t n_rows)
{
    for (size_t i = 1; i < n_rows; i++) {
        if (vector->codes[i - 1] == vector->codes[i]) continue;
        union tv_cell before;
        union tv_cell cell;
        tv_vector_get(vector, i - 1, &before);
        tv_vector_get(vector, i, &cell);
        if (tv_cell_compare(vector->storage, &before, &cell) > 0) return false;
    }
    return true;
}

/* Without memory to mark the entries in use, the bounds are those of the whole dictionary: looser, but
 * true. */
static void measure_coded(const struct tv_vector *vector, size_t n_rows, struct tv_zone *zone)
{
    const struct tv_vector *const dictionary = vector->dictionary;
    TV_AUTO_FREE uint8_t *used = tv_alloc_zeroed(dictionary->n_rows, 1);
    if (used) {
        const uint32_t *const codes = vector->codes;
        const uint8_t *const valid = vector->valid;
        for (size_t i = 0; i < n_rows; i++)
            if (!valid || valid[i]) used[codes[i]] = 1;
        size_t n_used = 0;
        for (size_t i = 0; i < dictionary->n_rows; i++)
            n_used += used[i];
        zone->n_distinct = n_used;
    }
    measure_flat(dictionary, used, dictionary->n_rows, zone);
    zone->sorted = zone->n_nulls == 0 && codes_ascend(vector, n_rows);
}

void tv_zone_measure(const struct tv_vector *vector, size_t n_rows, struct tv_zone *zone)
{
    *zone = (struct tv_zone){.n_rows = n_rows, .n_nulls = tv_vector_count_nulls(vector, n_rows)};
    if (zone->n_nulls == n_rows) return;
    if (vector->form == TV_DICTIONARY)
        measure_coded(vector, n_rows, zone);
    else
        measure_flat(vector, zone->n_nulls > 0 ? vector->valid : NULL,
                     vector->form == TV_CONSTANT ? 1 : n_rows, zone);
    zone->sorted &= zone->n_nulls == 0 && !zone->may_hold_nan;
    if (zone->has_bounds && !zone->may_hold_nan &&
        tv_cell_compare(vector->storage, &zone->min, &zone->max) == 0)
        zone->n_distinct = 1;
}

/* Parts whose ranges lie apart share no value, and others are taken to share as many as they can. */
void tv_zone_merge(struct tv_zone *zone, const struct tv_zone *other, enum tv_storage storage)
{
    const struct tv_zone old = *zone;
    if (old.n_nulls == old.n_rows) {
        *zone = *other;
    } else if (other->n_nulls != other->n_rows) {
        zone->has_bounds &= other->has_bounds;
        zone->may_hold_nan |= other->may_hold_nan;
        const bool are_apart = zone->has_bounds && (tv_cell_compare(storage, &other->min, &old.max) > 0 ||
                                                    tv_cell_compare(storage, &other->max, &old.min) < 0);
        if (zone->has_bounds && tv_cell_compare(storage, &other->min, &old.min) < 0) zone->min = other->min;
        if (zone->has_bounds && tv_cell_compare(storage, &other->max, &old.max) > 0) zone->max = other->max;
        zone->n_distinct = old.n_distinct == 0 || other->n_distinct == 0 ? 0
                           : are_apart                                   ? old.n_distinct + other->n_distinct
                                       : TV_MAX(old.n_distinct, other->n_distinct);
    }
    zone->n_rows = old.n_rows + other->n_rows;
    zone->n_nulls = TV_MAX(old.n_nulls, other->n_nulls) == SIZE_MAX ? SIZE_MAX : old.n_nulls + other->n_nulls;
    zone->sorted = false;
}

bool tv_zone_may_pass(const struct tv_zone *zone, enum tv_storage storage, const struct tv_zone_test *test)
{
    if (zone->n_nulls == zone->n_rows) return false;
    if (storage == TV_STORE_F64 && isnan(test->constant.f64)) return test->comparison == TV_NE;
    if (!zone->has_bounds) return true;
    const int min = tv_cell_compare(storage, &zone->min, &test->constant);
    const int max = tv_cell_compare(storage, &zone->max, &test->constant);
    switch (test->comparison) {
    case TV_EQ:
        return min <= 0 && max >= 0;
    case TV_NE:
        return min != 0 || max != 0 || zone->may_hold_nan;
    case TV_LT:
        return min < 0;
    case TV_LE:
        return min <= 0;
    case TV_GT:
        return max > 0;
    default:
        return max >= 0;
    }
}
