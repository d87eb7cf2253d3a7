/* Which rows and columns a longer node makes of the names of its columns. */
#ifndef TV_PLAN_NODES_LONGER_NAMES_H
#define TV_PLAN_NODES_LONGER_NAMES_H

#include "plan/nodes.h"

/* Sets the spec's request for these bound columns, and gives the new ones, which have no ids yet. */
TV_MUST_CHECK tv_status tv_longer_lay_out(struct tv_plan *plan, struct tv_terms columns,
                                          struct tv_longer_spec *spec, const struct tv_schema **made,
                                          struct tv_error *err);

#endif
