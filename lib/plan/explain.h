/* Plans as text for people. */
#ifndef TV_PLAN_EXPLAIN_H
#define TV_PLAN_EXPLAIN_H

#include "plan/plan.h"

/* Appends the plan before and after it was optimized, then the rules' events. */
void tv_plan_explain(struct tv_bytes *out, const struct tv_node *before, const struct tv_node *after,
                     const struct tv_rule_log *log);

/* Appends one node without its inputs, as `sort x:desc, top 2`. */
void tv_node_describe(struct tv_bytes *out, const struct tv_node *node);

/* For the `describe` of a class. Each appends nothing if there is nothing to show, and else `opening`
 * first. */
void tv_describe_terms(struct tv_bytes *out, const char *opening, struct tv_terms terms);
void tv_describe_keys(struct tv_bytes *out, const char *opening, struct tv_terms keys); /* without names */
void tv_describe_condition(struct tv_bytes *out, const char *opening, const struct tv_expr *condition);

#endif
