/* A table as Parquet and Arrow write it: one struct, with its objects put together and its lists taken apart.
 */
#ifndef TV_FORMAT_COLUMNAR_NESTED_H
#define TV_FORMAT_COLUMNAR_NESTED_H

#include "column/batch.h"
#include "column/objects.h"

struct tv_nested {
    const struct tv_schema *schema;
    const struct tv_shape *shape;  /* binary values have type bytes */
    size_t *columns;               /* by node; TV_NO_COLUMN for an object, and within a list */
    const struct tv_shape **lists; /* by column: how it is taken apart, or NULL */
    /* The columns in the file's order, and then the values within lists. A reader numbers them so too. */
    struct tv_schema *described;
};

TV_MUST_CHECK tv_status tv_nested_of(struct tv_arena *arena, const struct tv_schema *schema,
                                     struct tv_nested *out, struct tv_error *err);
/* The arrays of one member of the table, from its node on, for a flat batch. Release them either way. */
TV_MUST_CHECK tv_status tv_nested_arrays(const struct tv_nested *nested, const struct tv_shape *member,
                                         const struct tv_batch *batch, struct tv_arrays *out,
                                         struct tv_error *err);

#endif
