/* What the parts of the lowering share.
 *
 * Within one SELECT each column has an id: a name that no other column there has, and mostly its own. An
 * expression is translated to a tree over ids. A subquery or a window stands in that tree as a pending
 * column, which is added to the plan just before the first step that reads it. */
#ifndef TV_SQL_LOWER_H
#define TV_SQL_LOWER_H

#include "sql/list.h"
#include "sql/sql.h"
#include "sql/syntax.h"

#define TV_SQL_MAX_NODES 4000
#define TV_SQL_MAX_PARTS 200000 /* of expressions */

struct tv_sql_trees {
    size_t count;
    const struct tv_expr **at;
};

struct tv_sql_terms {
    size_t count;
    struct tv_item *at;
};

/* Until tv_sql_separate_uses, several nodes may have the same input. */
struct tv_sql_table {
    const struct tv_node *node;
    struct tv_sql_names names;
    uint64_t size; /* a guess that grows with the number of rows */
    bool is_one_row;
    bool at_most_one_row;
};

/* The tables of the WITH clauses in sight, latest first. */
struct tv_sql_with {
    const char *name;
    struct tv_sql_table table;
    const struct tv_sql_with *earlier;
};

struct tv_sql {
    const struct tv_sql_request *request;
    struct tv_arena *arena;
    struct tv_error *err;
    size_t n_nodes;
    size_t n_translated;
    const struct tv_sql_with *with;
    const struct tv_sql_block *outer; /* the SELECT that the current one stands in */
    struct {
        size_t count;
        const struct tv_node **at;
    } sources; /* each node that `open` gave, once */
};

/* A zeroed one is empty. */
struct tv_sql_name_set {
    struct tv_sql_name_entry *buckets[256];
    /* Its names may end up in commands, where a new one must differ from the others in more than letter case,
     * and a column would hide a constant such as true. */
    bool is_for_commands;
};

/* A column as the query sees it. */
struct tv_sql_column {
    const char *table; /* or NULL */
    const char *name;
    const struct tv_expr *value;
    bool needs_table; /* USING has put another in its place */
};

struct tv_sql_scope {
    size_t count;
    struct tv_sql_column *at;
};

enum { TV_SQL_WINDOW_STEPS = 3 };

struct tv_sql_pending {
    const struct tv_expr *column;
    const struct tv_sql_expr *syntax;
    struct tv_sql_trees inputs; /* the arguments, then a window's partition, then its order */
    struct tv_sql_table table;  /* of a subquery */
    /* Of a window, as forms: a value in each partition; then, unless NULL, one from it among rows that tie;
     * and another in each partition. */
    const struct tv_expr *steps[TV_SQL_WINDOW_STEPS];
    bool orders_itself;              /* its one step takes the key of its order, and needs no sort */
    const struct tv_expr *regrouped; /* what stands for it once the rows are groups */
    bool provided;
};

/* Where a column is named in the query. */
struct tv_sql_mention {
    const struct tv_expr *leaf;
    const char *at;
};

/* One SELECT. */
struct tv_sql_block {
    struct tv_sql *sql;
    const struct tv_sql_block *outer;
    struct tv_sql_name_set ids;
    struct tv_sql_scope scope;
    const struct tv_sql_select *aliases;    /* whose aliases may be named, or NULL */
    const struct tv_sql_terms *having_keys; /* in HAVING, an alias hides any column but these */
    const char *bars_aggregates;            /* the place that may hold none, or NULL */
    const char *bars_windows;
    bool has_aggregate;
    struct {
        size_t count;
        struct tv_sql_pending **at;
    } pending;
    struct {
        size_t count;
        struct tv_sql_mention *at;
    } mentions;
};

/* Tables under inner joins, and all the conditions on them. */
struct tv_sql_product {
    struct {
        size_t count;
        struct tv_sql_table *at; /* with ids for names */
    } tables;
    struct tv_sql_trees conditions;
};

enum tv_sql_join_order {
    TV_SQL_AS_WRITTEN,
    TV_SQL_TIED_FIRST, /* as written, but a table waits until an equality ties it to those before */
    TV_SQL_FASTEST,
};

/* steps.c: each step replaces *node. */

/* Adds a caret to the error just started. Any hint that it has becomes the advice. */
tv_status tv_sql_point(const struct tv_sql *sql, const char *at);
/* Copies `inputs`, and `spec` unless its size is given as 0. */
TV_MUST_CHECK tv_status tv_sql_node(struct tv_sql *sql, const struct tv_node_class *class, const void *spec,
                                    size_t spec_size, const struct tv_node *const *inputs, size_t n_inputs,
                                    const struct tv_node **out);
/* A NULL name or value means no memory. */
TV_MUST_CHECK tv_status tv_sql_add_term(struct tv_sql *sql, struct tv_sql_terms *terms, const char *name,
                                        const struct tv_expr *value);
TV_MUST_CHECK tv_status tv_sql_add_column(struct tv_sql *sql, struct tv_sql_terms *terms, const char *name);
/* Appends the keys that give SQL's order by one value. */
TV_MUST_CHECK tv_status tv_sql_add_sort_key(struct tv_sql *sql, struct tv_sql_terms *keys,
                                            const struct tv_expr *value, const struct tv_sql_key *order);
TV_MUST_CHECK tv_status tv_sql_filter(struct tv_sql *sql, const struct tv_expr *condition,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_select(struct tv_sql *sql, struct tv_sql_terms columns,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_mutate(struct tv_sql *sql, struct tv_sql_terms columns, struct tv_sql_terms by,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_group(struct tv_sql *sql, struct tv_sql_terms keys,
                                     struct tv_sql_terms results, const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_sort(struct tv_sql *sql, struct tv_sql_terms keys,
                                    const struct tv_node **node);
/* `keys` are the left ones and the right ones. They complete the spec. */
TV_MUST_CHECK tv_status tv_sql_join(struct tv_sql *sql, struct tv_join_spec spec,
                                    const struct tv_sql_terms keys[2], const struct tv_node *right,
                                    const struct tv_node **node);
/* Gives the first columns these names. */
TV_MUST_CHECK tv_status tv_sql_rename(struct tv_sql *sql, struct tv_sql_names names,
                                      struct tv_sql_table *table);
/* Adds a column of row numbers, under a new id. */
TV_MUST_CHECK tv_status tv_sql_number_rows(struct tv_sql_block *block, const struct tv_node **node,
                                           const char **id);

/* names.c */

/* Takes the name, or else the first free one of name_1, name_2 and so on. NULL without memory. */
TV_MUST_CHECK const char *tv_sql_claim(struct tv_arena *arena, struct tv_sql_name_set *set, const char *name);
/* Whether `table.*` has the column, or `*` if the table is NULL. */
bool tv_sql_is_of_table(const struct tv_sql_column *column, const char *table);
/* Finds the column that a TV_SQL_COLUMN names. *out is NULL if there is none. */
TV_MUST_CHECK tv_status tv_sql_find_column(const struct tv_sql *sql, struct tv_sql_scope scope,
                                           const struct tv_sql_expr *reference,
                                           const struct tv_sql_column **out);
tv_status tv_sql_fail_column(const struct tv_sql_block *block, struct tv_sql_scope scope,
                             const struct tv_sql_expr *reference);
/* The column's value, in a tree that remembers where it was named. */
TV_MUST_CHECK tv_status tv_sql_mention(struct tv_sql_block *block, const struct tv_sql_column *column,
                                       const char *at, const struct tv_expr **out);

/* forms.c. A form is an expression in which the columns a, b, c and so on stand for arguments. */

TV_MUST_CHECK tv_status tv_sql_form(const struct tv_sql *sql, const char *text, const struct tv_expr **out);
TV_MUST_CHECK tv_status tv_sql_substitute(const struct tv_sql *sql, const struct tv_expr *form,
                                          const struct tv_expr *const *args, const struct tv_expr **out);
/* Both of those. */
TV_MUST_CHECK tv_status tv_sql_fill(const struct tv_sql *sql, const char *text,
                                    const struct tv_expr *const *args, const struct tv_expr **out);

/* functions.c */

bool tv_sql_is_aggregate(const char *name);
/* Whether its first argument is a unit of time. */
bool tv_sql_takes_unit(const char *name);
/* The function of a TV_SQL_CALL, without any OVER, on these arguments. */
TV_MUST_CHECK tv_status tv_sql_apply(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                     const struct tv_expr *const *args, const struct tv_expr **out);
/* A date or time plus a number of the interval's units. */
TV_MUST_CHECK tv_status tv_sql_shift(const struct tv_sql *sql, const struct tv_sql_expr *interval,
                                     const struct tv_expr *const args[2], const struct tv_expr **out);

/* layouts.c */

/* strftime or strptime. */
TV_MUST_CHECK tv_status tv_sql_apply_layout(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                            const struct tv_expr *const *args, const struct tv_expr **out);

/* translate.c */

TV_MUST_CHECK tv_status tv_sql_translate(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                                         const struct tv_expr **out);
/* Refuses a slip such as 2024 * 2 as a whole column of the result, where a column is called 2024. */
TV_MUST_CHECK tv_status tv_sql_check_result(const struct tv_sql_block *block,
                                            const struct tv_sql_expr *syntax, const struct tv_expr *tree);

/* pending.c */

/* Keeps a copy, with a new column that is named after `name`. */
TV_MUST_CHECK tv_status tv_sql_postpone(struct tv_sql_block *block, struct tv_sql_pending pending,
                                        const char *name, const struct tv_expr **column);
/* NULL for any other tree. */
struct tv_sql_pending *tv_sql_pending_of(const struct tv_sql_block *block, const struct tv_expr *tree);
/* Adds the pending columns that the tree reads. */
TV_MUST_CHECK tv_status tv_sql_provide(struct tv_sql_block *block, const struct tv_expr *tree,
                                       const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_provide_terms(struct tv_sql_block *block, struct tv_sql_terms terms,
                                             const struct tv_node **node);
/* Keeps the rows that pass all the conditions. */
TV_MUST_CHECK tv_status tv_sql_restrict(struct tv_sql_block *block, struct tv_sql_trees conditions,
                                        const struct tv_node **node);

/* window.c */

bool tv_sql_needs_over(const char *name);
/* Sets the steps for its syntax. */
TV_MUST_CHECK tv_status tv_sql_window_steps(const struct tv_sql *sql, struct tv_sql_pending *window);
/* Also provides the other windows that are alike. */
TV_MUST_CHECK tv_status tv_sql_provide_window(struct tv_sql_block *block, const struct tv_sql_pending *window,
                                              const struct tv_node **node);

/* from.c and joins.c */

/* Sets the block's scope. A NULL `from` is one row. */
TV_MUST_CHECK tv_status tv_sql_lower_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                                          struct tv_sql_product *out);
/* Gives its columns ids, and makes them the block's scope. `alias` may be NULL. */
TV_MUST_CHECK tv_status tv_sql_add_table(struct tv_sql_block *block, struct tv_sql_table table,
                                         const char *alias, struct tv_sql_product *product);
/* A subquery or a table of WITH, under any names that it gives the columns. */
TV_MUST_CHECK tv_status tv_sql_lower_derived(struct tv_sql *sql, const struct tv_sql_from *from,
                                             struct tv_sql_table *out);
/* Appends the parts of a condition that AND joins. */
TV_MUST_CHECK tv_status tv_sql_add_conditions(const struct tv_sql *sql, const struct tv_expr *condition,
                                              struct tv_sql_trees *conditions);
TV_MUST_CHECK tv_status tv_sql_join_inner(struct tv_sql_block *block, const struct tv_sql_product *product,
                                          enum tv_sql_join_order order, struct tv_sql_table *out);
/* The product has two tables, and the conditions of ON. */
TV_MUST_CHECK tv_status tv_sql_join_outer(struct tv_sql_block *block, const struct tv_sql_product *product,
                                          enum tv_join_kind kind, struct tv_sql_table *out);

/* grouping.c */

struct tv_sql_grouping {
    struct tv_sql_block *block;
    const char *at;   /* where to point for a column that has no mention */
    bool by_distinct; /* the keys are the columns of a SELECT DISTINCT */
    struct tv_sql_terms keys;
    struct tv_sql_terms results;
};

/* `name` is the one to try for the key's id, or NULL. */
TV_MUST_CHECK tv_status tv_sql_add_group_key(struct tv_sql_grouping *grouping, const struct tv_expr *key,
                                             const char *name);
/* Turns a tree over rows into one over groups, and adds its aggregates to the results. */
TV_MUST_CHECK tv_status tv_sql_regroup(struct tv_sql_grouping *grouping, const char *name,
                                       const struct tv_expr **tree);
TV_MUST_CHECK tv_status tv_sql_apply_grouping(struct tv_sql_grouping *grouping, const struct tv_node **node);

/* select.c and query.c */

/* `query` gives the order and the limits. */
TV_MUST_CHECK tv_status tv_sql_lower_select(struct tv_sql *sql, const struct tv_sql_select *select,
                                            const struct tv_sql_query *query, struct tv_sql_table *out);
/* The same for all columns of a table. */
TV_MUST_CHECK tv_status tv_sql_order_table(struct tv_sql *sql, const struct tv_sql_query *query,
                                           struct tv_sql_table *table);
TV_MUST_CHECK tv_status tv_sql_lower_query(struct tv_sql *sql, const struct tv_sql_query *query,
                                           struct tv_sql_table *out);

/* nodes.c and sources.c */

/* No input, no spec, one row. */
extern const struct tv_node_class tv_sql_one_row_node;
/* Fails if its input has several rows. Its spec is the start of the subquery's text, as a struct tv_quoted.
 */
extern const struct tv_node_class tv_sql_single_node;

/* The first use of a table that can be read only once keeps it, and later ones replay it. Both specs are a
 * pointer to this. */
struct tv_sql_kept {
    const struct tv_schema *names;
    struct tv_store *store;
};
extern const struct tv_node_class tv_sql_keep_node, tv_sql_replay_node;

/* Opens a table that FROM names, other than one of WITH. */
TV_MUST_CHECK tv_status tv_sql_open(struct tv_sql *sql, const struct tv_sql_from *from,
                                    struct tv_sql_table *out);
/* Makes the plan a tree, in which each use of a table has a reader of its own. */
TV_MUST_CHECK tv_status tv_sql_separate_uses(struct tv_sql *sql, const struct tv_node **root);

#endif
