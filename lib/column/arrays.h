/* Nested values taken apart, with an array for each node of their shape, much as Arrow holds them. */
#ifndef TV_COLUMN_ARRAYS_H
#define TV_COLUMN_ARRAYS_H

#include "column/shape.h"
#include "column/vector.h"

/* The most items that the lists of one batch may have. */
#define TV_MAX_ITEMS ((size_t)1 << 28)

/* A struct's members have its rows, and are null where it is. A null list has no items. */
struct tv_array {
    size_t n_rows;
    struct tv_vector *values; /* of a value, or the JSON of a whole node; in any form but packed */
    uint8_t *valid;           /* of a list or struct, from tv_alloc; NULL if none is null */
    uint32_t *offsets; /* of a list, from tv_alloc: row i has the items from offsets[i] to offsets[i + 1] */
};

/* By node. A zeroed one is empty. */
struct tv_arrays {
    size_t count;
    struct tv_array *at;
};

/* What is wanted of a node. A list of these, by node, may be NULL for the parts of all. */
enum tv_part {
    TV_PART_NONE,  /* nor of any below it */
    TV_PART_APART, /* its array */
    TV_PART_WHOLE, /* its JSON */
};

static inline enum tv_part tv_part_at(const uint8_t *parts, size_t node)
{
    return parts ? parts[node] : TV_PART_APART;
}

/* Asks for a node as a column, which for a list or struct is its JSON, and for the nodes around it. */
void tv_parts_ask_column(const struct tv_shape *shape, uint8_t *parts, size_t node);

TV_MUST_CHECK bool tv_arrays_init(struct tv_arrays *arrays, size_t n_nodes);
void tv_array_release(struct tv_array *array);
void tv_arrays_release(struct tv_arrays *arrays);
#define TV_AUTO_ARRAYS __attribute__((cleanup(tv_arrays_release)))

/* The row of a list that holds this item. */
size_t tv_array_row_of_item(const struct tv_array *list, size_t item);
/* The row of the first node that holds this row of another. */
size_t tv_arrays_top_row(const struct tv_shape *shape, const struct tv_array *arrays, size_t node,
                         size_t row);

tv_status tv_fail_items(struct tv_error *err);

#endif
