/* What the rules for the conditions of joins share. */
#ifndef TV_OPTIMIZE_JOIN_KEYS_H
#define TV_OPTIMIZE_JOIN_KEYS_H

#include "optimize/rule.h"

/* As tv_expr_split. An equality of columns that every branch of an OR has is added too, since it can be a
 * key. */
TV_MUST_CHECK bool tv_join_condition_split(struct tv_arena *arena, const struct tv_expr *condition,
                                           struct tv_exprs *parts);
/* Adds a part to the keys of a join that is being made, if it is an equality of the two sides. */
TV_MUST_CHECK tv_status tv_join_take_key(struct tv_optimizer *optimizer, struct tv_node *join,
                                         const struct tv_expr *part, bool *out);
/* Whether a part may be an inequality that a join's index can use. The join decides that once it has the
 * types. */
bool tv_join_part_may_be_range(const struct tv_expr *part);

#endif
