/* The names that a rename node gives. */
#ifndef TV_PLAN_NODES_RENAME_H
#define TV_PLAN_NODES_RENAME_H

#include "plan/nodes.h"

/* Changes the names in a copy of the input's schema. */
TV_MUST_CHECK tv_status tv_rename_columns(struct tv_plan *plan, const struct tv_node *node,
                                          struct tv_schema *schema, struct tv_error *err);

#endif
