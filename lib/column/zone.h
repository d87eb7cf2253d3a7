/* Zone maps: what is known of a column in a batch or row group without reading it. */
#ifndef TV_COLUMN_ZONE_H
#define TV_COLUMN_ZONE_H

#include "column/vector.h"

enum tv_comparison { TV_EQ, TV_NE, TV_LT, TV_LE, TV_GT, TV_GE };

struct tv_zone {
    size_t n_rows;
    size_t n_nulls;    /* SIZE_MAX if unknown */
    size_t n_distinct; /* 0 if unknown */
    bool has_bounds;   /* every value but null and NaN lies between min and max */
    bool may_hold_nan;
    bool sorted; /* ascending, with no null or NaN */
    union tv_cell min;
    union tv_cell max;
};

/* `column comparison constant`, with the constant in the column's own type. */
struct tv_zone_test {
    size_t column;
    enum tv_comparison comparison;
    union tv_cell constant;
};

/* Measures an unpacked vector. Long text in the bounds is borrowed from it. */
void tv_zone_measure(const struct tv_vector *vector, size_t n_rows, struct tv_zone *zone);
/* Widens a zone to hold the rows of another too. A zeroed one holds none. The count of distinct values
 * becomes an estimate. */
void tv_zone_merge(struct tv_zone *zone, const struct tv_zone *other, enum tv_storage storage);
/* False only if the test is true for no row of the zone. */
bool tv_zone_may_pass(const struct tv_zone *zone, enum tv_storage storage, const struct tv_zone_test *test);

#endif
