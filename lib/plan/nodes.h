/* The nodes that verbs, SQL and rewrite rules share, each with its spec. All have one input unless noted. */
#ifndef TV_PLAN_NODES_H
#define TV_PLAN_NODES_H

#include "exec/ops.h"
#include "plan/items.h"
#include "plan/node.h"

/* No input. Its reader is opened once for each spec, so a rewritten plan keeps the same spec. */
struct tv_read_spec {
    struct tv_strings paths;
    struct tv_read_options options;
    struct tv_reader *reader; /* if not NULL, an open reader that stands in for the paths */
};
extern const struct tv_node_class tv_read_node;

/* --null, --type and --schema on the table of an earlier stage. The spec is a struct tv_read_options. */
extern const struct tv_node_class tv_retype_node;
/* Those of a node of either kind, else NULL. */
const struct tv_read_options *tv_node_read_options(const struct tv_node *node);

struct tv_filter_spec {
    const struct tv_expr *predicate; /* may be NULL */
    const char *complete;            /* COLS that must not be null, or NULL */
    struct tv_items by;
};
extern const struct tv_node_class tv_filter_node;
/* The predicate, resolved, together with the tests of `complete`. */
TV_MUST_CHECK tv_status tv_filter_predicate(struct tv_arena *arena, const struct tv_filter_spec *spec,
                                            const struct tv_schema *schema, const struct tv_expr **out,
                                            struct tv_error *err);

/* Exactly these columns, which may be renamed or computed; with `drop`, all but these. */
struct tv_select_spec {
    struct tv_items columns;
    bool drop;
};
extern const struct tv_node_class tv_select_node;

struct tv_rename_spec {
    size_t count;
    const char *const *new_names;
    const char *const *old_names;
    bool is_by_user; /* and not by SQL or a rule */
};
extern const struct tv_node_class tv_rename_node;

/* Each text is COLS. With neither `before` nor `after`, the columns go to the front. */
struct tv_relocate_spec {
    const char *columns;
    const char *before;
    const char *after;
};
extern const struct tv_node_class tv_relocate_node;

struct tv_mutate_spec {
    struct tv_items columns;
    struct tv_items by;
};
extern const struct tv_node_class tv_mutate_node;
/* Every output column of a select, rename or mutate, as a term over its input. */
TV_MUST_CHECK tv_status tv_projection_terms(struct tv_arena *arena, const struct tv_node *node,
                                            const struct tv_schema *input, struct tv_terms *out,
                                            struct tv_error *err);

struct tv_group_spec {
    struct tv_items keys;
    struct tv_items results;
    enum tv_group_phase phase;
};
extern const struct tv_node_class tv_group_node;

struct tv_sort_spec {
    struct tv_items keys;
    uint64_t top;       /* or TV_ALL_ROWS */
    struct tv_items by; /* `top` counts in each group */
};
extern const struct tv_node_class tv_sort_node;
/* Gives the request its keys. Those that are not bare columns are computed at the end of the flow. */
TV_MUST_CHECK tv_status tv_sort_keys_compute(const struct tv_exec *exec, struct tv_flow **flow,
                                             struct tv_items items, struct tv_sort_request *request,
                                             struct tv_error *err);

/* tv-head and tv-slice. With `by`, nothing is skipped. */
struct tv_slice_spec {
    uint64_t n_skipped;
    uint64_t n_kept; /* or TV_ALL_ROWS */
    struct tv_items by;
};
extern const struct tv_node_class tv_slice_node;

struct tv_tail_spec {
    uint64_t n_kept;
    struct tv_items by;
};
extern const struct tv_node_class tv_tail_node;

struct tv_sample_spec {
    struct tv_draw draw;
    struct tv_items by;
};
extern const struct tv_node_class tv_sample_node;

/* Rows keep their origins. */
struct tv_longer_spec {
    const char *columns; /* COLS */
    const char *names_to;
    const char *values_to;
    const char *separator; /* if not NULL, splits the one column, and the two names are NULL */
};
extern const struct tv_node_class tv_longer_node;

/* Every other column is an id, and the ids lead the result. */
struct tv_wider_spec {
    const char *names_from; /* COLS */
    const char *values_from;
    const struct tv_function *aggregate; /* or NULL */
    const char *fill;                    /* or NULL */
};
extern const struct tv_node_class tv_wider_node;
/* The input's ids, then its columns of names, and last that of values. */
TV_MUST_CHECK tv_status tv_wider_columns(struct tv_arena *arena, const struct tv_wider_spec *spec,
                                         const struct tv_schema *input, struct tv_columns *out, size_t *n_ids,
                                         struct tv_error *err);

/* No spec. */
extern const struct tv_node_class tv_describe_node;

/* Two inputs. Keys pair up in order, and for an as-of join the last pair is the ordered one. A pair of bare
 * columns appears once, in the left one's place and name; other columns are all kept, left then right. */
struct tv_join_spec {
    enum tv_join_kind kind;
    struct tv_items left_keys;
    struct tv_items right_keys;
    bool natural;   /* the keys are the names that the sides share; without keys and this, a cross join */
    bool keep_keys; /* no pair appears once */
    bool match_nulls;
    bool unique_left;
    bool unique_right;
    const char *left_suffix; /* for names that clash */
    const char *right_suffix;
    const char *side_column; /* or NULL */
};
extern const struct tv_node_class tv_join_node;

/* Any number of inputs, one after another, with columns matched by name. No spec. */
extern const struct tv_node_class tv_stack_node;
/* Any number of inputs of one length, side by side. No spec. */
extern const struct tv_node_class tv_beside_node;

#endif
