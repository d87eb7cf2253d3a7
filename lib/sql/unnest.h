/* A subquery is first bound as the right side of a dependent join, in which parameters stand for values of
 * the left row. Unnesting turns those into plain joins, from the outermost in, so that no subquery runs once
 * for each row (Neumann and Kemper, "Unnesting Arbitrary Queries", 2015).
 *
 * Where only conditions read the parameters, they are pulled up to be those of the join. Otherwise the
 * subquery is lifted: computed at once for its domain, the different values that its parameters have. */
#ifndef TV_SQL_UNNEST_H
#define TV_SQL_UNNEST_H

#include "sql/binder.h"

struct tv_sql_dependence {
    enum tv_join_kind kind; /* inner, left, semi or anti */
    /* If not NULL, a semi join keeps all rows, and adds this column: whether a row matches. Its condition is
     * then equalities of a left and a right value, and the answer null where they leave it open, as for IN.
     */
    const struct tv_expr *mark;
};

/* Both stand only in plans that are not unnested yet. The first has its parameters as `keys`, and the second
 * is a leaf whose spec is a source that reads some. */
extern const struct tv_node_class tv_sql_dependent_node, tv_sql_correlated_node;

/* A correlated recursion is such a node too, with the inputs of a recursive node and this spec. */
struct tv_sql_recursion {
    struct tv_sql_source *last_round;
    bool keeps_all;
};
extern const struct tv_node_class tv_sql_recursion_node;

/* What a step does to its rows, as far as unnesting cares. Nothing is moved through one of another shape. */
enum tv_sql_shape {
    TV_SHAPE_OTHER,
    TV_SHAPE_ONE_ROW,
    TV_SHAPE_FILTER,
    TV_SHAPE_PRODUCT,
    TV_SHAPE_JOIN,
    TV_SHAPE_PROJECTION,
    TV_SHAPE_ITEMS, /* a row for each item of a list */
    TV_SHAPE_SORT,
    TV_SHAPE_WINDOW,
    TV_SHAPE_GROUP,
    TV_SHAPE_TOTAL, /* a group without keys, which always gives one row */
    TV_SHAPE_LIMIT,
    TV_SHAPE_OFFSET,
    TV_SHAPE_STACK,
    TV_SHAPE_DEPENDENT,
    TV_SHAPE_CORRELATED,
    TV_SHAPE_RECURSION,
};

enum tv_sql_shape tv_sql_shape_of(const struct tv_node *node);

/* params.c */

/* An inner one has no condition. */
TV_MUST_CHECK tv_status tv_sql_dependent_join(struct tv_sql *sql, struct tv_sql_dependence how,
                                              struct tv_terms params, const struct tv_expr *condition,
                                              const struct tv_node *right, const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_use_correlated(struct tv_sql *sql, struct tv_sql_source *source,
                                              const struct tv_node **out);

/* Whether any of the terms' columns is read by the tree, by the node's own expressions, or by a whole plan.
 */
bool tv_sql_expr_depends(const struct tv_expr *tree, struct tv_terms params);
bool tv_sql_step_depends(const struct tv_node *node, struct tv_terms params);
bool tv_sql_plan_depends(const struct tv_node *node, struct tv_terms params);
/* Appends the parameters in sight that the plan reads. */
TV_MUST_CHECK tv_status tv_sql_find_params(struct tv_sql *sql, const struct tv_node *node,
                                           struct tv_terms *out);

/* Puts each term's value in the place of its column: in a tree, which may be NULL, or in a node's own. */
TV_MUST_CHECK tv_status tv_sql_substitute(struct tv_sql *sql, struct tv_terms values,
                                          const struct tv_expr *tree, const struct tv_expr **out);
TV_MUST_CHECK tv_status tv_sql_substitute_step(struct tv_sql *sql, struct tv_terms values,
                                               struct tv_node *node);
/* Such terms, from each column of one schema to that in its place in the other. */
TV_MUST_CHECK tv_status tv_sql_pair_columns(struct tv_sql *sql, const struct tv_schema *from,
                                            const struct tv_schema *to, struct tv_terms *out);
/* The node on another first input, of which it passes on these columns too. */
TV_MUST_CHECK tv_status tv_sql_rebase(struct tv_sql *sql, struct tv_node node, const struct tv_node *input,
                                      const struct tv_schema *passed, const struct tv_node **out);

/* Conditions on pairs of rows, by what they read. */
struct tv_sql_ties {
    struct tv_exprs inner_keys; /* each equals the outer key in its place */
    struct tv_exprs outer_keys;
    struct tv_exprs of_inner;
    struct tv_exprs of_outer;
    struct tv_exprs of_both;
};

/* The outer columns are all but those of `inner`. */
TV_MUST_CHECK tv_status tv_sql_sort_ties(struct tv_sql *sql, struct tv_exprs conditions,
                                         const struct tv_schema *inner, struct tv_sql_ties *out);

/* Appends a key to group by for each inner key, and gives the conditions that are left on those groups. */
TV_MUST_CHECK tv_status tv_sql_group_ties(struct tv_sql *sql, const struct tv_sql_ties *ties,
                                          struct tv_terms *keys, struct tv_exprs *out);

/* pull_up.c */

/* A plan that reads no parameter, and conditions which leave of its rows those of the given plan. It may have
 * more columns. *out is NULL if there is no such plan that is cheap and as safe. */
TV_MUST_CHECK tv_status tv_sql_pull_up(struct tv_sql *sql, const struct tv_node *node, struct tv_terms params,
                                       const struct tv_node **out, struct tv_exprs *conditions);
/* Whether the node's expressions may see rows that its input would have dropped. */
bool tv_sql_takes_any_rows(const struct tv_node *node);

/* lift.c */

/* A table with a column for each parameter, and then one that numbers its rows. */
struct tv_sql_domain {
    struct tv_sql *sql;
    struct tv_terms params;
    struct tv_sql_source *source;
};

/* A table whose rows each belong to one row of a domain. */
struct tv_sql_lifted {
    const struct tv_node *node;
    const struct tv_expr *number; /* of that row */
    struct tv_terms values;       /* of the parameters; none if it does not carry them */
};

/* The domain of parameters whose values are read from outer->node, which gains its numbers. */
TV_MUST_CHECK tv_status tv_sql_make_domain(struct tv_sql *sql, struct tv_terms params,
                                           struct tv_sql_lifted *outer, struct tv_sql_domain *out);
TV_MUST_CHECK tv_status tv_sql_use_domain(const struct tv_sql_domain *domain, struct tv_sql_lifted *out);
/* For each row of the domain, the rows that the plan gives for it, in their order. */
TV_MUST_CHECK tv_status tv_sql_lift(const struct tv_sql_domain *domain, const struct tv_node *node,
                                    struct tv_sql_lifted *out);
/* Joins a group that has keys to the rows that may have one. Where it lacks one, its results are those of no
 * rows. */
TV_MUST_CHECK tv_status tv_sql_join_groups(struct tv_sql *sql, struct tv_terms keys, struct tv_terms results,
                                           const struct tv_node *rows, const struct tv_expr *condition,
                                           const struct tv_node **node);

/* recursion.c */

/* Makes the first rows the whole table. The sources from `n_outside` on are the step's own, and are computed
 * anew in each round. */
TV_MUST_CHECK tv_status tv_sql_recurse(struct tv_sql *sql, const struct tv_sql_recursion *spec,
                                       size_t n_outside, const struct tv_node *step,
                                       const struct tv_node **first);

/* unnest.c */

/* For a plan that reads no parameter but those of its own dependent joins. It keeps its schema. */
TV_MUST_CHECK tv_status tv_sql_unnest_exactly(struct tv_sql *sql, const struct tv_node **node);

#endif
