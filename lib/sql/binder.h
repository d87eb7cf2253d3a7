/* What the parts of a query's binding share. An expression is translated to a tree over bound columns. A
 * subquery or a window stands in that tree as a pending column, which is added to the plan just before the
 * first step that reads it. */
#ifndef TV_SQL_BINDER_H
#define TV_SQL_BINDER_H

#include "base/list.h"
#include "plan/bind.h"
#include "sql/syntax.h"

struct tv_sql_table {
    const struct tv_node *node;
    bool is_one_row;
    bool at_most_one_row;
};

/* A SELECT or the left side of a join, as a subquery within it sees it. */
struct tv_sql_outer {
    struct tv_sql_block *block;
    /* Each has a value of that block which the subquery reads, and the column that stands for it there. No
     * node gives such a column: see sql/unnest.h. */
    struct tv_terms params;
};

/* A table that may be used more than once: an input, one of WITH, or a subquery. */
struct tv_sql_source {
    struct tv_shared_plan shared;
    const struct tv_sql_from *with; /* or NULL */
    struct tv_sql_outer *outer;     /* that it was bound in */
    struct tv_sql_table table;
    struct tv_terms params;             /* that it reads. With any, it is shared only once it is lifted. */
    struct tv_sql_source *lifted;       /* or NULL */
    struct tv_recursion *recursion;     /* if it is the last round of one */
    const struct tv_sql_domain *domain; /* that such a recursion is being lifted for */
};

struct tv_sql {
    struct tv_plan *plan;
    struct tv_arena *arena;
    struct tv_error *err;
    const char *text;
    size_t stage;
    size_t n_nodes;
    size_t n_translated;
    struct tv_sql_outer *outer; /* that the current SELECT stands in, or NULL */
    bool is_repeated;           /* what is being bound runs in each round of a recursion */
    struct {
        size_t count;
        struct tv_sql_source **at;
    } sources; /* the inputs first, and each after those that it uses */
};

/* A zeroed one is empty. */
struct tv_sql_name_set {
    struct tv_sql_name_entry *buckets[256];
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
    /* Of a window, as tv_sql_call_inputs lists them. Of a subquery, its arguments and its parameters' values.
     */
    struct tv_exprs inputs;
    struct tv_sql_source *source; /* of a subquery */
    struct tv_terms params;       /* likewise */
    /* Of a window, as forms: a value in each partition; then, unless NULL, one from it among rows that tie;
     * and another in each partition. */
    const struct tv_expr *steps[TV_SQL_WINDOW_STEPS];
    const char *form;                /* or else of a window over a frame, unless it is an aggregate */
    bool orders_itself;              /* it takes the keys of its order, and needs no sort */
    const struct tv_expr *regrouped; /* what stands for it once the rows are groups */
    const char *items_name;          /* of an unnest that is a whole column of the result, or NULL */
    size_t item_column;              /* which of its columns */
    bool provided;
};

/* Where a column is named in the query. */
struct tv_sql_mention {
    const struct tv_expr *leaf;
    const char *at;
};

struct tv_sql_alias {
    const struct tv_sql_item *item;
    const struct tv_expr *value;
    size_t n_parts; /* of the value */
};

/* One SELECT. */
struct tv_sql_block {
    struct tv_sql *sql;
    struct tv_sql_outer *outer;
    struct tv_sql_scope scope;
    struct {
        size_t count;
        struct tv_sql_alias *at;
    } aliases;                          /* that may be named */
    const struct tv_terms *having_keys; /* in HAVING, an alias hides any column but these */
    const char *bars_aggregates;        /* the place that may hold none, or NULL */
    const char *bars_windows;
    bool has_aggregate;
    const struct tv_sql_expr *unnest; /* the call in its select list, or NULL */
    struct {
        size_t count;
        struct tv_sql_pending **at;
    } pending;
    struct {
        size_t count;
        struct tv_sql_mention *at;
    } mentions;
};

struct tv_sql_factor {
    const struct tv_node *node;
    struct tv_terms params; /* of a lateral table, which reads those before it */
};

/* Tables under inner joins, and all the conditions on them. */
struct tv_sql_product {
    struct {
        size_t count;
        struct tv_sql_factor *at;
    } tables;
    struct tv_exprs conditions;
};

/* steps.c: each step replaces *node. */

/* Adds a caret to the error just started. Any hint that it has becomes the advice. */
tv_status tv_sql_point(const struct tv_sql *sql, const char *at);
/* As tv_plan_make. A node without `inputs` gets *out as its one input. */
TV_MUST_CHECK tv_status tv_sql_node(struct tv_sql *sql, struct tv_node node, size_t spec_size,
                                    const struct tv_node **out);
/* Appends a term that its node will give a column. A NULL name or value means no memory. */
TV_MUST_CHECK tv_status tv_sql_add_term(struct tv_sql *sql, struct tv_terms *terms, const char *name,
                                        const struct tv_expr *value);
/* Appends a term that computes *column or, if that is NULL, a new one, which it gives as a leaf. */
TV_MUST_CHECK tv_status tv_sql_define(struct tv_sql *sql, struct tv_terms *terms, const char *name,
                                      const struct tv_expr *value, const struct tv_expr **column);
/* Appends a term for each column of a node. */
TV_MUST_CHECK tv_status tv_sql_add_columns(struct tv_sql *sql, struct tv_terms *terms,
                                           const struct tv_node *node);
/* Appends the keys that give SQL's order by one value. */
TV_MUST_CHECK tv_status tv_sql_add_sort_key(struct tv_sql *sql, struct tv_terms *keys,
                                            const struct tv_expr *value, const struct tv_sql_key *order);
TV_MUST_CHECK tv_status tv_sql_filter(struct tv_sql *sql, struct tv_exprs conditions,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_select(struct tv_sql *sql, struct tv_terms columns,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_mutate(struct tv_sql *sql, struct tv_terms columns, struct tv_terms by,
                                      const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_group(struct tv_sql *sql, struct tv_terms keys, struct tv_terms results,
                                     const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_sort(struct tv_sql *sql, struct tv_terms keys, const struct tv_node **node);
/* `join` has the keys or the condition. */
TV_MUST_CHECK tv_status tv_sql_join(struct tv_sql *sql, enum tv_join_kind kind, struct tv_node join,
                                    const struct tv_node *right, const struct tv_node **node);
/* In each group of `by`; with any, nothing is skipped. */
TV_MUST_CHECK tv_status tv_sql_slice(struct tv_sql *sql, struct tv_slice_spec slice, struct tv_terms by,
                                     const struct tv_node **node);
/* Groups by all columns. */
TV_MUST_CHECK tv_status tv_sql_distinct(struct tv_sql *sql, const struct tv_node **node);
/* Gives the first columns the ids and names of these, and keeps the others. */
TV_MUST_CHECK tv_status tv_sql_relabel(struct tv_sql *sql, const struct tv_schema *labels,
                                       const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_one_row(struct tv_sql *sql, const struct tv_node **out);
TV_MUST_CHECK tv_status tv_sql_stack(struct tv_sql *sql, struct tv_nodes tables, const struct tv_node **out);
/* Gives the first columns these names. */
TV_MUST_CHECK tv_status tv_sql_rename(struct tv_sql *sql, struct tv_sql_names names,
                                      const struct tv_node **node);
/* Adds a column of row numbers, in the table or in each group. */
TV_MUST_CHECK tv_status tv_sql_number_rows(struct tv_sql *sql, const struct tv_node **node,
                                           const struct tv_expr **column);
TV_MUST_CHECK tv_status tv_sql_number_rows_by(struct tv_sql *sql, struct tv_terms by,
                                              const struct tv_node **node, const struct tv_expr **column);
/* A literal. NULL without memory. */
TV_MUST_CHECK const struct tv_expr *tv_sql_count(const struct tv_sql *sql, uint64_t count);
/* As tv_expr_fill. SQL's meanings are written as such forms, in the engine's own language. */
TV_MUST_CHECK tv_status tv_sql_fill(const struct tv_sql *sql, const char *form,
                                    const struct tv_expr *const *args, const struct tv_expr **out);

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

/* columns.c */

/* A column of the block's tables, an alias, or one of a query outside. */
TV_MUST_CHECK tv_status tv_sql_translate_column(struct tv_sql_block *block,
                                                const struct tv_sql_expr *reference,
                                                const struct tv_expr **out);
/* An aggregate of only outer columns belongs to their query. *out is NULL for any other call. */
TV_MUST_CHECK tv_status tv_sql_translate_outer_call(struct tv_sql_block *block,
                                                    const struct tv_sql_expr *call,
                                                    const struct tv_expr **out);
/* Whether it merely stands for a value of a query outside. */
bool tv_sql_is_param(const struct tv_sql_block *block, const struct tv_expr *tree);
/* As tv_terms_add_key, but a parameter cannot be passed on. */
TV_MUST_CHECK tv_status tv_sql_add_key(const struct tv_sql_block *block, struct tv_terms *terms,
                                       const char *name, const struct tv_expr *value);

/* rows.c */

/* An operator whose first argument is a TV_SQL_ROW. */
TV_MUST_CHECK tv_status tv_sql_compare_rows(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                                            const struct tv_expr **out);

/* functions.c */

bool tv_sql_is_aggregate(const char *name);
/* Whether its first argument is a unit of time. */
bool tv_sql_takes_unit(const char *name);
/* The traits of the engine's function that a call of this name ends in. */
TV_MUST_CHECK tv_status tv_sql_traits(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                      unsigned *out);
/* The function of a TV_SQL_CALL, without any OVER, on these arguments. */
TV_MUST_CHECK tv_status tv_sql_apply(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                     const struct tv_expr *const *args, const struct tv_expr **out);
/* A date or time plus a number of the interval's units. */
TV_MUST_CHECK tv_status tv_sql_shift(const struct tv_sql *sql, const struct tv_sql_expr *interval,
                                     const struct tv_expr *const args[2], const struct tv_expr **out);

/* aggregates.c */

/* Appends all that a call reads: its arguments, any window's partition and order, and then the rest. */
TV_MUST_CHECK tv_status tv_sql_call_inputs(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                           struct tv_sql_exprs *out);
bool tv_sql_sees_whole_partition(const struct tv_sql_over *over);
/* An aggregate with its FILTER, DISTINCT, ORDER BY and frame, on those inputs. Its `form` may be NULL. */
TV_MUST_CHECK tv_status tv_sql_apply_aggregate(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                               const char *form, const struct tv_expr *const *inputs,
                                               const struct tv_expr **out);

/* layouts.c */

/* strftime or strptime. */
TV_MUST_CHECK tv_status tv_sql_apply_layout(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                            const struct tv_expr *const *args, const struct tv_expr **out);

/* literals.c */

/* Where the function compares a column with numbers in quotes, lets those take the column's type. */
TV_MUST_CHECK tv_status tv_sql_type_literals(const struct tv_sql *sql, const char *function,
                                             struct tv_exprs args);

/* printf.c */

/* Whether it is a printf or format whose layout has to be cut into pieces. */
bool tv_sql_prints_several(const struct tv_sql_expr *call, const struct tv_expr *const *args);
TV_MUST_CHECK tv_status tv_sql_print_several(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                             const struct tv_expr *const *args, const struct tv_expr **out);

/* translate.c */

TV_MUST_CHECK tv_status tv_sql_translate(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                                         const struct tv_expr **out);
/* Appends to the trees. */
TV_MUST_CHECK tv_status tv_sql_translate_each(struct tv_sql_block *block, struct tv_sql_exprs exprs,
                                              struct tv_exprs *trees);
/* Refuses a slip such as 2024 * 2 as a whole column of the result, where a column is called 2024. */
TV_MUST_CHECK tv_status tv_sql_check_result(const struct tv_sql_block *block,
                                            const struct tv_sql_expr *syntax, const struct tv_expr *tree);

/* pending.c */

/* Keeps a copy, with a new column that is named after `name`. */
TV_MUST_CHECK tv_status tv_sql_postpone(struct tv_sql_block *block, struct tv_sql_pending pending,
                                        const char *name, const struct tv_expr **column);
/* The same for a column whose type is known. */
TV_MUST_CHECK tv_status tv_sql_postpone_typed(struct tv_sql_block *block, struct tv_sql_pending pending,
                                              const struct tv_field *field, const struct tv_expr **column);
/* NULL for any other tree. */
struct tv_sql_pending *tv_sql_pending_of(const struct tv_sql_block *block, const struct tv_expr *tree);
/* Adds the pending columns that the tree reads. */
TV_MUST_CHECK tv_status tv_sql_provide(struct tv_sql_block *block, const struct tv_expr *tree,
                                       const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_provide_terms(struct tv_sql_block *block, struct tv_terms terms,
                                             const struct tv_node **node);
/* Keeps the rows that pass all the conditions. */
TV_MUST_CHECK tv_status tv_sql_restrict(struct tv_sql_block *block, struct tv_exprs conditions,
                                        const struct tv_node **node);

/* subquery.c */

TV_MUST_CHECK tv_status tv_sql_translate_subquery(struct tv_sql_block *block,
                                                  const struct tv_sql_expr *syntax,
                                                  const struct tv_expr **out);
/* These two need its inputs provided. The second keeps the rows for which it is true, or `negated` false. */
TV_MUST_CHECK tv_status tv_sql_provide_subquery(struct tv_sql *sql, const struct tv_sql_pending *subquery,
                                                const struct tv_node **node);
TV_MUST_CHECK tv_status tv_sql_restrict_by_subquery(struct tv_sql *sql, struct tv_sql_pending *subquery,
                                                    bool negated, const struct tv_node **node);
/* Whether the tree reads a subquery that is not the same one row for all rows. */
bool tv_sql_needs_rows(const struct tv_sql_block *block, const struct tv_expr *tree);
/* Provides the other subqueries that it reads as tables of one row, for the caller to join. */
TV_MUST_CHECK tv_status tv_sql_list_scalars(struct tv_sql_block *block, const struct tv_expr *tree,
                                            struct tv_nodes *tables);

/* lists.c */

TV_MUST_CHECK tv_status tv_sql_bind_unnest(struct tv_sql *sql, const struct tv_sql_from *from,
                                           const struct tv_node **out);
bool tv_sql_is_unnest(const struct tv_sql_expr *syntax);
/* Appends a pending column for the items. With a `name`, structs give one for each member. */
TV_MUST_CHECK tv_status tv_sql_translate_unnest(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                                const char *name, struct tv_exprs *out);
/* Needs its input provided. Also provides the other columns of that call. */
TV_MUST_CHECK tv_status tv_sql_provide_unnest(struct tv_sql_block *block, const struct tv_sql_pending *first,
                                              const struct tv_node **node);

/* window.c */

bool tv_sql_needs_over(const char *name);
/* Refuses a FILTER, DISTINCT, ORDER BY or IGNORE NULLS that the function has no use for. */
TV_MUST_CHECK tv_status tv_sql_check_clauses(const struct tv_sql *sql, const struct tv_sql_expr *call);
/* Sets the steps for its syntax. */
TV_MUST_CHECK tv_status tv_sql_window_steps(const struct tv_sql *sql, struct tv_sql_pending *window);
/* Also provides the other windows that are alike. */
TV_MUST_CHECK tv_status tv_sql_provide_window(struct tv_sql_block *block, const struct tv_sql_pending *window,
                                              const struct tv_node **node);

/* from.c and joins.c */

/* Sets the block's scope. A NULL `from` is one row. */
TV_MUST_CHECK tv_status tv_sql_bind_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                                         struct tv_sql_product *out);
/* Makes its columns the block's scope. `alias` may be NULL. */
TV_MUST_CHECK tv_status tv_sql_add_table(struct tv_sql_block *block, const struct tv_node *table,
                                         const char *alias, struct tv_sql_product *product);
TV_MUST_CHECK tv_status tv_sql_join_inner(struct tv_sql_block *block, const struct tv_sql_product *product,
                                          enum tv_join_order order, const struct tv_node **out);
/* The product has two tables, and the conditions of ON. */
TV_MUST_CHECK tv_status tv_sql_join_outer(struct tv_sql_block *block, const struct tv_sql_product *product,
                                          const struct tv_sql_from *syntax, const struct tv_node **out);

/* grouping.c and grouping_sets.c */

/* Places among the keys. */
struct tv_sql_key_set {
    size_t count;
    size_t *at;
};

/* A call of grouping(). */
struct tv_sql_level {
    const struct tv_expr *column;
    struct tv_sql_key_set keys;
};

struct tv_sql_grouping {
    struct tv_sql_block *block;
    const char *at;   /* where to point for a column that has no mention */
    bool by_distinct; /* the keys are the columns of a SELECT DISTINCT */
    struct tv_terms keys;
    struct tv_terms results;
    struct {
        size_t count;
        struct tv_sql_key_set *at;
    } sets; /* with fewer than two, all keys count */
    struct {
        size_t count;
        struct tv_sql_level *at;
    } levels;
};

/* Adds it to the last of the sets too, if there is one. `name` is for people, or NULL. */
TV_MUST_CHECK tv_status tv_sql_add_group_key(struct tv_sql_grouping *grouping, const struct tv_expr *key,
                                             const char *name);
/* Turns a tree over rows into one over groups, and adds its aggregates to the results. */
TV_MUST_CHECK tv_status tv_sql_regroup(struct tv_sql_grouping *grouping, const char *name,
                                       const struct tv_expr **tree);
TV_MUST_CHECK tv_status tv_sql_apply_grouping(struct tv_sql_grouping *grouping, const struct tv_node **node);

TV_MUST_CHECK tv_status tv_sql_apply_sets(const struct tv_sql_grouping *grouping,
                                          const struct tv_node **node);
bool tv_sql_is_grouping(const struct tv_sql_expr *syntax);
/* A call of grouping() stays pending until it is regrouped. */
TV_MUST_CHECK tv_status tv_sql_translate_grouping(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                                  const struct tv_expr **out);

/* items.c */

/* Translates the select list, and gives the block its aliases. */
TV_MUST_CHECK tv_status tv_sql_translate_items(struct tv_sql_block *block, const struct tv_sql_select *select,
                                               struct tv_terms *out);

/* select.c and query.c */

/* `query` gives the order and the limits. */
TV_MUST_CHECK tv_status tv_sql_bind_select(struct tv_sql *sql, const struct tv_sql_select *select,
                                           const struct tv_sql_query *query, struct tv_sql_table *out);
/* The same for all columns of a table. */
TV_MUST_CHECK tv_status tv_sql_order_table(struct tv_sql *sql, const struct tv_sql_query *query,
                                           struct tv_sql_table *table);
TV_MUST_CHECK tv_status tv_sql_bind_query(struct tv_sql *sql, const struct tv_sql_query *query,
                                          struct tv_sql_table *out);

/* Unites the last part with the parts before it, round by round. */
TV_MUST_CHECK tv_status tv_sql_bind_recursion(struct tv_sql *sql, const struct tv_sql_from *with,
                                              const struct tv_node **out);
/* A part that is to have as many columns as the table before it. */
TV_MUST_CHECK tv_status tv_sql_bind_next_part(struct tv_sql *sql, const struct tv_sql_part *part, bool is_set,
                                              const struct tv_node *before, const struct tv_node **out);
/* A semi or anti join on all columns, in which nulls match. */
TV_MUST_CHECK tv_status tv_sql_match_rows(struct tv_sql *sql, enum tv_join_kind kind,
                                          const struct tv_node *right, const struct tv_node **node);

/* values.c and series.c */

TV_MUST_CHECK tv_status tv_sql_bind_values(struct tv_sql *sql, struct tv_sql_lists rows,
                                           struct tv_sql_table *out);
TV_MUST_CHECK tv_status tv_sql_bind_series(struct tv_sql *sql, const struct tv_sql_from *from,
                                           const struct tv_node **out);

/* tables.c */

/* Completes a plan with the sources from `first` on, which are then forgotten. */
TV_MUST_CHECK tv_status tv_sql_share(struct tv_sql *sql, size_t first, const struct tv_node **root);
/* Fails if it has more names than that for its columns. */
TV_MUST_CHECK tv_status tv_sql_check_names(const struct tv_sql *sql, const struct tv_sql_from *from,
                                           size_t n_columns);
/* Gives it the names that FROM or WITH has for its columns. */
TV_MUST_CHECK tv_status tv_sql_name_columns(struct tv_sql *sql, const struct tv_sql_from *from,
                                            const struct tv_node **table);
TV_MUST_CHECK tv_status tv_sql_add_source(struct tv_sql *sql, struct tv_sql_table table,
                                          struct tv_sql_source **out);
/* A node for one more use. */
TV_MUST_CHECK tv_status tv_sql_use(struct tv_sql *sql, struct tv_sql_source *source,
                                   const struct tv_node **out);
/* A table of FROM or of WITH, under any names that it gives the columns. */
TV_MUST_CHECK tv_status tv_sql_bind_table(struct tv_sql *sql, const struct tv_sql_from *from,
                                          const struct tv_node **out);

#endif
