/* What rewrite rules share. A rule acts only on classes of node that it knows, so others are barriers. */
#ifndef TV_OPTIMIZE_RULE_H
#define TV_OPTIMIZE_RULE_H

#include "plan/patterns.h"

/* One rule at work. */
struct tv_attempt {
    struct tv_rewrite *rewrite;
    struct tv_arena *arena;
    const char *rule;
    bool settled; /* no rule can fire any more, so what blocks one now blocks it for good */
    struct tv_error *err;
};

struct tv_rule {
    const char *name;
    /* Replaces *node by one with the same table, or leaves it. Rules are tried until none fires. */
    tv_status (*apply)(const struct tv_attempt *attempt, const struct tv_node **node);
};

extern const struct tv_rule tv_rule_drop_select, tv_rule_drop_sort, tv_rule_merge_sorts,
    tv_rule_filter_past_sort, tv_rule_filter_past_columns, tv_rule_filter_into_join,
    tv_rule_filter_into_reader, tv_rule_merge_filters, tv_rule_top_k, tv_rule_top_by_number;
/* This one is given the root, once. */
extern const struct tv_rule tv_rule_prune_columns;

/* Both log the subject, then the text. */
TV_MUST_CHECK tv_status tv_rule_fired(const struct tv_attempt *attempt, const struct tv_node *subject,
                                      const char *text);
TV_MUST_CHECK tv_status tv_rule_blocked(const struct tv_attempt *attempt, const struct tv_node *subject,
                                        const char *text);

#define TV_NAMES_UNKNOWN "the columns are not known before the run"

/* Puts a node with a copy of the spec on top of *node. */
TV_MUST_CHECK tv_status tv_rule_step(const struct tv_attempt *attempt, const struct tv_node_class *class,
                                     const void *spec, size_t spec_size, size_t stage,
                                     const struct tv_node **node);
/* Replaces *node by a copy with another input, unless it has that input already. */
TV_MUST_CHECK tv_status tv_rule_set_input(const struct tv_attempt *attempt, const struct tv_node **node,
                                          size_t which, const struct tv_node *input);
/* Replaces *node by a copy in which `old`, somewhere down its first inputs, is `with`. */
TV_MUST_CHECK tv_status tv_rule_graft(const struct tv_attempt *attempt, const struct tv_node **node,
                                      const struct tv_node *old, const struct tv_node *with);

/* Where the columns of a node's result come from. */
struct tv_passage {
    const struct tv_node *node;
    const struct tv_schema *output; /* NULL if the names are unknown */
    const char **sources; /* for each column, its name in the input if it passes unchanged, and else NULL */
};

/* With no sources yet. */
TV_MUST_CHECK tv_status tv_passage_init(const struct tv_attempt *attempt, const struct tv_node *node,
                                        struct tv_passage *out);
TV_MUST_CHECK tv_status tv_passage_of_projection(const struct tv_attempt *attempt, const struct tv_node *node,
                                                 struct tv_passage *out);
/* The expression in the input's names; NULL if it reads a column that has no source, or if one of the input's
 * columns would give a literal another meaning. */
TV_MUST_CHECK tv_status tv_passage_translate(const struct tv_attempt *attempt,
                                             const struct tv_passage *passage, const struct tv_expr *expr,
                                             const struct tv_expr **out);

/* What a plain filter would have to pass: the first node below it that is not one too. NULL for other nodes.
 */
const struct tv_node *tv_filter_target(const struct tv_node *filter);

/* A way for the parts of a condition into one input of the target. */
struct tv_route {
    size_t input;
    const struct tv_passage *passage; /* NULL if the columns stay as they are */
    const char *moved;                /* for the log */
};

/* Splits a plain filter at each && and sends every part that cannot fail along the first route that has its
 * columns. `no_route` is logged for a part that has none. */
TV_MUST_CHECK tv_status tv_filter_push(const struct tv_attempt *attempt, const struct tv_node **filter,
                                       const struct tv_route *routes, size_t n_routes, const char *no_route);

#endif
