/* A row for each item of a list. */
#ifndef TV_EXEC_UNNEST_H
#define TV_EXEC_UNNEST_H

#include "column/shape.h"
#include "exec/flow.h"

/* The columns that hold the items of a list: one, or one for each member of a struct. */
struct tv_item_columns {
    const struct tv_shape *shape; /* of the list */
    struct tv_schema *schema;
    size_t *nodes; /* by column */
};

/* They are named after `name`. With `keeps_structs`, a struct stays one column of JSON. */
TV_MUST_CHECK tv_status tv_item_columns_of(struct tv_arena *arena, const struct tv_field *list,
                                           const char *name, bool keeps_structs, struct tv_item_columns *out,
                                           struct tv_error *err);

/* Replaces the last column by these columns of its items. With `keeps_empty`, a null or empty list gives a
 * row of nulls. */
TV_MUST_CHECK tv_status tv_flow_unnest(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_item_columns *items, bool keeps_empty,
                                       struct tv_error *err);

#endif
