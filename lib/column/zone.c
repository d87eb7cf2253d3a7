#include "column/zone.h"

#include <math.h>

static void measure_integers(const int64_t *values, size_t n_rows, struct tv_zone *zone)
{
    size_t n_ascending = 1;
    while (n_ascending < n_rows && values[n_ascending - 1] <= values[n_ascending])
        n_ascending++;
    int64_t min[2] = {values[0], values[0]};
    int64_t max[2] = {values[n_ascending - 1], values[n_ascending - 1]};
    /* Two chains of comparisons run side by side; the second starts from the far end. */
    for (size_t i = 0; i < (n_rows - n_ascending + 1) / 2; i++) {
        const int64_t near = values[n_ascending + i];
        const int64_t far = values[n_rows - 1 - i];
        min[0] = TV_MIN(min[0], near);
        max[0] = TV_MAX(max[0], near);
        min[1] = TV_MIN(min[1], far);
        max[1] = TV_MAX(max[1], far);
    }
    zone->min.i64 = TV_MIN(min[0], min[1]);
    zone->max.i64 = TV_MAX(max[0], max[1]);
    zone->has_bounds = true;
    zone->sorted = n_ascending == n_rows;
}

TV_INLINE int compare(enum tv_storage storage, const union tv_cell *a, const union tv_cell *b)
{
    if (storage == TV_STORE_I64) return (a->i64 > b->i64) - (a->i64 < b->i64);
    if (storage == TV_STORE_F64) return (a->f64 > b->f64) - (a->f64 < b->f64);
    return tv_cell_compare(storage, a, b);
}

/* Bounds and order of the values where `counts`, if given, is not 0. */
TV_INLINE void measure_loop(const char *values, const uint8_t *counts, size_t n_rows, struct tv_zone *zone,
                            enum tv_storage storage)
{
    const size_t width = tv_storage_width(storage);
    struct tv_zone found = *zone;
    for (size_t i = 0; i < n_rows; i++) {
        if (counts && !counts[i]) continue;
        union tv_cell cell = {.i128 = 0};
        memcpy(&cell, values + i * width, width);
        if (storage == TV_STORE_F64 && isnan(cell.f64)) {
            found.may_hold_nan = true;
        } else if (!found.has_bounds) {
            found.min = found.max = cell;
            found.has_bounds = found.sorted = true;
        } else if (compare(storage, &cell, &found.max) >= 0) {
            found.max = cell;
        } else {
            found.sorted = false;
            if (compare(storage, &cell, &found.min) < 0) found.min = cell;
        }
    }
    *zone = found;
}

static void measure_flat(const struct tv_vector *vector, const uint8_t *counts, size_t n_rows,
                         struct tv_zone *zone)
{
    if (vector->storage == TV_STORE_I64 && !counts)
        measure_integers(vector->i64, n_rows, zone);
    else if (vector->storage == TV_STORE_I64)
        measure_loop(vector->values, counts, n_rows, zone, TV_STORE_I64);
    else if (vector->storage == TV_STORE_F64)
        measure_loop(vector->values, counts, n_rows, zone, TV_STORE_F64);
    else if (vector->storage == TV_STORE_STR)
        measure_loop(vector->values, counts, n_rows, zone, TV_STORE_STR);
    else
        measure_loop(vector->values, counts, n_rows, zone, vector->storage);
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

/* Without memory to mark the entries in use, the bounds are those of the whole dictionary: looser, but true.
 */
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

static size_t count_nulls(const struct tv_vector *vector, size_t n_rows)
{
    if (!vector->valid) return 0;
    if (vector->form == TV_CONSTANT) return vector->valid[0] ? 0 : n_rows;
    size_t n_valid = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_valid += vector->valid[i];
    return n_rows - n_valid;
}

void tv_zone_measure(const struct tv_vector *vector, size_t n_rows, struct tv_zone *zone)
{
    *zone = (struct tv_zone){.n_rows = n_rows, .n_nulls = count_nulls(vector, n_rows)};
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
