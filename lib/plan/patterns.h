/* Shapes in a plan that rules, printers and cluster jobs all look for. */
#ifndef TV_PLAN_PATTERNS_H
#define TV_PLAN_PATTERNS_H

#include "plan/rewrite.h"

/* The condition of a filter that looks at one row at a time and does nothing else; NULL for any other node.
 */
const struct tv_expr *tv_plain_condition(const struct tv_node *node);

/* Whether a node is a select, a rename or a mutate. */
bool tv_node_is_projection(const struct tv_node *node);

/* Whether the items, held against the columns of `input`, surely have no aggregate or window. */
TV_MUST_CHECK tv_status tv_items_are_row_local(const struct tv_rewrite *rewrite, const struct tv_node *input,
                                               struct tv_items items, bool *out, struct tv_error *err);
/* Whether a node is a filter or a projection that gives the same for any part of its input. */
TV_MUST_CHECK tv_status tv_node_is_row_local(const struct tv_rewrite *rewrite, const struct tv_node *node,
                                             bool *out, struct tv_error *err);

/* Resolved terms as items again: those that are `kept`, or all if that is NULL. */
TV_MUST_CHECK tv_status tv_items_of_terms(struct tv_arena *arena, struct tv_terms terms, const bool *kept,
                                          struct tv_items *out, struct tv_error *err);
/* The pairs of a join's keys, also for a natural one. */
TV_MUST_CHECK tv_status tv_join_terms(struct tv_arena *arena, const struct tv_join_spec *join,
                                      const struct tv_schema *const names[2], struct tv_terms out[2],
                                      struct tv_error *err);

/* The nodes that one tv-read without --columns stands for. */
struct tv_scan {
    const struct tv_node *read;
    const struct tv_expr *where; /* or NULL */
};

/* False if the node is more than that. */
bool tv_node_as_scan(const struct tv_node *node, struct tv_scan *out);

#endif
