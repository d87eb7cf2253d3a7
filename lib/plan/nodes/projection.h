/* What select, rename, relocate, mutate and window share. */
#ifndef TV_PLAN_NODES_PROJECTION_H
#define TV_PLAN_NODES_PROJECTION_H

#include "plan/nodes.h"

struct tv_traits tv_projection_traits(const struct tv_node *node);
/* Computes the results, within the groups of any keys. */
tv_status tv_projection_build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err);

/* Adds the results to the input's columns, or puts them in the place of their namesakes. */
TV_MUST_CHECK tv_status tv_mutate_bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err);
void tv_mutate_spell(struct tv_speller *speller, const struct tv_node *node);

#endif
