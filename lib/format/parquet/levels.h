/* Parquet stores the lists and structs around a value as two levels beside it: how many of them are there,
 * and which list goes on. An entry is a value, or the place where a null or an empty list leaves none. */
#ifndef TV_FORMAT_PARQUET_LEVELS_H
#define TV_FORMAT_PARQUET_LEVELS_H

#include "column/arrays.h"

/* What the levels are at one node of a shape. */
struct tv_pq_depth {
    uint8_t repetition; /* the number of lists around it */
    uint8_t present;    /* an entry with this definition level has a row in the node */
    uint8_t defined;    /* and with this one, a row that is not null */
};

/* A zeroed one is empty. */
struct tv_pq_levels {
    size_t count;
    uint8_t *repetitions; /* both from tv_alloc */
    uint8_t *definitions;
};

void tv_pq_levels_release(struct tv_pq_levels *levels);
#define TV_AUTO_LEVELS __attribute__((cleanup(tv_pq_levels_release)))

size_t tv_pq_count_defined(const uint8_t *definitions, size_t count, uint8_t level);

/* Reading. All say false without memory. */

/* Sets the rows, nulls and offsets of a list or struct from the levels of a value below it. */
TV_MUST_CHECK bool tv_pq_levels_to_array(const struct tv_pq_levels *levels, const struct tv_shape *shape,
                                         const struct tv_pq_depth *depths, struct tv_array *out);
/* Puts the nulls among an array's values, which come without them. */
TV_MUST_CHECK bool tv_pq_levels_add_nulls(const struct tv_pq_levels *levels, struct tv_pq_depth depth,
                                          struct tv_array *array);

/* Writing. Each step changes the levels, and the depth at which they are. */

/* An entry for each row of a table. */
TV_MUST_CHECK bool tv_pq_levels_start(struct tv_pq_levels *levels, size_t n_rows);
TV_MUST_CHECK bool tv_pq_levels_copy(struct tv_pq_levels *to, const struct tv_pq_levels *from);
void tv_pq_levels_enter_nullable(struct tv_pq_levels *levels, struct tv_pq_depth *depth,
                                 const struct tv_array *array);
TV_MUST_CHECK bool tv_pq_levels_enter_list(struct tv_pq_levels *levels, struct tv_pq_depth *depth,
                                           const struct tv_array *list);

#endif
