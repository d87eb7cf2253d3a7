/* What rules share. */
#ifndef TV_OPTIMIZE_RULE_H
#define TV_OPTIMIZE_RULE_H

#include "plan/bind.h"
#include "plan/nodes.h"

/* The rules at work on one plan. */
struct tv_optimizer {
    struct tv_plan *plan;
    struct tv_arena *arena;
    const char *rule; /* for the log */
    bool is_settled;  /* no rule can fire any more, so what blocks one now blocks it for good */
    size_t n_fired;
    struct tv_error *err;
};

/* Replaces *node by one with the same table, or leaves it. */
typedef tv_status tv_rule(struct tv_optimizer *optimizer, const struct tv_node **node);

tv_rule tv_order_joins, tv_find_join_keys, tv_push_semi_join, tv_range_into_own_join, tv_range_into_join,
    tv_drop_select, tv_drop_sort, tv_merge_sorts, tv_push_filter, tv_merge_filters, tv_top_k,
    tv_top_by_number, tv_filter_into_reader, tv_limit_into_reader, tv_top_into_reader, tv_demand_into_pipe,
    tv_limit_recursion;
/* These are given the root, once. */
tv_rule tv_add_key_filters, tv_prune_columns;

/* Both log the subject, then the text. NULL text means no memory. */
TV_MUST_CHECK tv_status tv_rule_fired(struct tv_optimizer *optimizer, const struct tv_node *subject,
                                      const char *text);
TV_MUST_CHECK tv_status tv_rule_blocked(struct tv_optimizer *optimizer, const struct tv_node *subject,
                                        const char *text);

#define TV_COLUMNS_UNKNOWN "the columns are not known before the run"

/* Puts a filter of these parts, if there are any, on top of *node. */
TV_MUST_CHECK tv_status tv_rule_filter(struct tv_optimizer *optimizer, struct tv_exprs parts, size_t stage,
                                       const struct tv_node **node);
/* Gives a scan below *root another spec. */
TV_MUST_CHECK tv_status tv_rule_change_scan(struct tv_optimizer *optimizer, const struct tv_node **root,
                                            const struct tv_node *scan, const struct tv_scan_spec *spec);
/* The first node from this one down that is not a plain filter. */
const struct tv_node *tv_below_filters(const struct tv_node *node);
/* An expression over a node's columns as one over those of an input; NULL if it reads any other. */
TV_MUST_CHECK tv_status tv_expr_below(struct tv_optimizer *optimizer, const struct tv_expr *expr,
                                      const struct tv_node *node, size_t input, const struct tv_expr **out);

#endif
