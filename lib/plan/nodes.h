/* The nodes that verbs, SQL and rules share, each with its spec and the terms that it takes. All have one
 * input unless noted. */
#ifndef TV_PLAN_NODES_H
#define TV_PLAN_NODES_H

#include "dataset/dataset.h"
#include "exec/join/key_set.h"
#include "exec/pivot/pivot.h"
#include "plan/demand.h"
#include "plan/pieces.h"
#include "plan/plan.h"

/* What a scan shares with a top-k sort above it, and with the fetch above that. */
struct tv_scan_top {
    size_t key; /* the place of the sort's first key, if the scan skips by `bound`; else TV_NO_COLUMN */
    struct tv_top_bound bound;
    bool is_fetched_from;
    size_t first_input; /* of its origins, in this run */
};

/* No input. */
struct tv_scan_spec {
    struct tv_dataset *dataset;
    /* Every column of the dataset, once bound. Those that the node's schema lacks are not parsed. */
    const struct tv_schema *all;
    const struct tv_expr *tests;      /* or NULL: rows that fail them may be left out */
    const struct tv_expr *file_tests; /* or NULL: the same, for columns that are constant within each file */
    struct tv_count limit;
    struct tv_scan_top *top;     /* or NULL */
    struct tv_row_demand demand; /* for the writer of its pipe */
};
extern const struct tv_node_class tv_scan_node;
/* A NULL dataset means no memory. */
TV_MUST_CHECK tv_status tv_scan_new(struct tv_arena *arena, struct tv_dataset *dataset, size_t stage,
                                    const struct tv_node **out, struct tv_error *err);
/* That of a scan; NULL for any other node. */
struct tv_dataset *tv_node_dataset(const struct tv_node *node);
/* Whether every dataset below a node is regular files. */
bool tv_node_reads_files(const struct tv_node *node);
/* Whether a bound scan's reader can skip rows by this condition. */
TV_MUST_CHECK tv_status tv_scan_accepts(struct tv_plan *plan, const struct tv_node *scan,
                                        const struct tv_expr *condition, bool *out, struct tv_error *err);

/* Whether a condition could fail on a bound scan's rows, given what it knows of their types. */
TV_MUST_CHECK tv_status tv_scan_can_fail(struct tv_plan *plan, const struct tv_node *scan,
                                         const struct tv_expr *condition, bool *out, struct tv_error *err);
/* Starts the reader for these of its columns. The flow has the others too, as nulls. */
TV_MUST_CHECK tv_status tv_scan_start(const struct tv_exec *exec, const struct tv_scan_spec *spec,
                                      const struct tv_schema *columns, struct tv_read_hints *hints,
                                      struct tv_flow **out, struct tv_error *err);
/* A condition that this one implies and by which the scan can skip whole files, or NULL. */
TV_MUST_CHECK tv_status tv_scan_file_test(struct tv_arena *arena, const struct tv_node *scan,
                                          const struct tv_expr *condition, const struct tv_expr **out,
                                          struct tv_error *err);

/* Adds columns of the scan at the bottom of its input, which has few rows and keeps their origins. */
struct tv_fetch_spec {
    const struct tv_schema *columns;
};
extern const struct tv_node_class tv_fetch_node;

/* --null, --type and --schema on the table of an earlier stage. */
struct tv_retype_spec {
    struct tv_read_options options;
    const struct tv_schema *all;               /* the input's columns, once bound */
    const struct tv_declaration *declarations; /* for each of those */
};
extern const struct tv_node_class tv_retype_node;
/* Those of a node of either kind, else NULL. */
const struct tv_read_options *tv_node_read_options(const struct tv_node *node);

/* Keeps the rows that meet a row-local `condition`. The spec is COLS that must not be null, or NULL. */
extern const struct tv_node_class tv_filter_node;
/* The condition of a filter that is no more than that; NULL for any other node. */
const struct tv_expr *tv_plain_condition(const struct tv_node *node);

/* Projections. Once bound, each has in `results` only what it computes, and its schema says the rest. */

/* Gives exactly `results`, or with `keys` all but those. */
extern const struct tv_node_class tv_select_node;
/* Each of `results` is a new name for a column. A spec, unless it is NULL, computes names for the others. */
struct tv_rename_spec {
    const struct tv_expr *with; /* over a column `name` */
    const char *across;         /* COLS, or NULL for all */
    bool numbers_repeats;
};
extern const struct tv_node_class tv_rename_node;
/* Adds `results`, or puts them in the place of their namesakes. It is bound to a window node if it must
 * be. */
extern const struct tv_node_class tv_mutate_node;

/* It is bound to a select node, with the pieces of one column in its place. */
struct tv_separate_spec {
    const char *column;
    struct tv_strings into;
    struct tv_splitting splitting;
    bool keeps;
};
extern const struct tv_node_class tv_separate_node;

/* Each text is COLS. With neither `before` nor `after`, the columns go to the front. */
struct tv_relocate_spec {
    const char *columns;
    const char *before;
    const char *after;
};
extern const struct tv_node_class tv_relocate_node;

/* The only node but a group whose `results` or `condition` may hold aggregates and windows. They work within
 * the groups of `keys`. It adds its results as a mutate does, or keeps rows as a filter does, with that
 * spec. */
extern const struct tv_node_class tv_window_node;

/* A row for each group of `keys`, with `results`. */
struct tv_group_spec {
    enum tv_group_phase phase;
    bool is_sorted; /* the keys rise, so each group is sent when the next begins */
};
extern const struct tv_node_class tv_group_node;

#define TV_TOTALS_LABEL "Total"

/* The same, with a row of totals for each shorter run of first keys. Its keys are given as text. */
struct tv_totals_spec {
    struct tv_group_spec group;
    const char *label;
    const struct tv_field *labelled; /* once bound: the columns that show the keys */
};
extern const struct tv_node_class tv_totals_node;

/* By `order`. */
struct tv_sort_spec {
    uint64_t top;               /* of each group of `keys`; or TV_ALL_ROWS */
    struct tv_top_bound *bound; /* or NULL: that of the scan below it */
};
extern const struct tv_node_class tv_sort_node;
/* The same, but it also keeps the rows that tie with one of the top. */
extern const struct tv_node_class tv_ties_node;

/* tv-head and tv-slice, in each group of `keys`. With keys, nothing is skipped. */
struct tv_slice_spec {
    uint64_t n_skipped;
    uint64_t n_kept; /* or TV_ALL_ROWS */
};
extern const struct tv_node_class tv_slice_node;

/* Both work in each group of `keys`. The specs are a uint64_t count and a struct tv_draw. */
extern const struct tv_node_class tv_tail_node, tv_sample_node;

struct tv_longer_spec {
    const char *columns; /* COLS */
    const char *names_to;
    const char *values_to;
    const char *separator;     /* if not NULL, splits the one column, and the two names are NULL */
    bool uncounts;             /* likewise, but the one column says how often to repeat its row */
    struct tv_splitting names; /* if set, `names_to` is a list, with a name for each piece of a name */
    /* Once bound. */
    const struct tv_schema *made; /* the columns of names and values, or that of parts */
    struct tv_longer_request request;
};
extern const struct tv_node_class tv_longer_node;

/* Its one key is the list. Where a verb's list has no type before the run, its columns depend on the rows. */
struct tv_unnest_spec {
    const char *column; /* COLS, or NULL if the key is given */
    const char *name;   /* of the items, which then follow all columns of the input; or NULL */
    bool keeps_empty;
    bool keeps_structs;
    const struct tv_schema *made; /* once bound: the columns of the items */
};
extern const struct tv_node_class tv_unnest_node;

/* Every other column is an id, and the ids lead the result. Its columns depend on the rows. */
struct tv_wider_spec {
    const char *names_from; /* COLS */
    const char *values_from;
    const struct tv_function *aggregate; /* or NULL */
    const char *fill;                    /* or NULL, as are the next two */
    const char *prefix;
    const char *separator;
    bool sorts_names;
    size_t n_values; /* once bound */
};
extern const struct tv_node_class tv_wider_node;

/* Adds the combinations of `columns` that each group lacks. The groups' columns and those lead the result. */
struct tv_complete_spec {
    const char *by; /* COLS, or NULL */
    const char *columns;
    const char *step; /* by which the last column runs, or NULL */
    /* Once bound. */
    size_t n_by;
    const struct tv_schema *made;
};
extern const struct tv_node_class tv_complete_node;

extern const struct tv_node_class tv_describe_node;

/* No input. A row for each function of the expressions. */
extern const struct tv_node_class tv_functions_node;

/* Two inputs. A pair of rows matches if `keys` equal `right_keys` and the row-local `condition` holds. For an
 * as-of join the last pair of keys is the ordered one. Without suffixes, all columns are kept, left then
 * right. With them, a pair of bare keys appears once, in the left one's place, and names that clash are told
 * apart. */
struct tv_join_spec {
    enum tv_join_kind kind;
    struct tv_asof asof; /* for TV_JOIN_ASOF */
    bool natural;        /* the keys are the names that the sides share */
    bool match_nulls;
    bool unique_left;
    bool unique_right;
    bool patches; /* for tv_upsert_node: only nulls are replaced */
    const char *suffixes[2];
    const char *side_name;       /* or NULL */
    const struct tv_field *side; /* that column, once bound */
    /* Once bound: for each pair of keys, the column that shows both in their common type, or 0. */
    const tv_column_id *merged;
};
extern const struct tv_node_class tv_join_node;
/* A left or full join with that spec, which gives the left columns with the values of any right namesakes. */
extern const struct tv_node_class tv_upsert_node;

/* The spec of tv_note_keys_node is one of these for each of its `keys`, which are bare columns. That of a
 * tv_keep_keys_node, which has one key and is built later, points to one of them. */
struct tv_key_filter {
    const char *name;
    double share; /* a guess at how many of all keys it has */
    const struct tv_key_set *set;
};
extern const struct tv_node_class tv_note_keys_node, tv_keep_keys_node;

/* In which order the rows of several joined tables come. */
enum tv_join_order {
    TV_AS_WRITTEN,
    TV_TIED_FIRST, /* as written, but a table waits until an equality ties it to those before */
    TV_ANY_JOIN_ORDER,
};

#define TV_MAX_JOINED_TABLES 64

/* The inner join of its inputs on `condition`, which the optimizer turns into joins of two. */
struct tv_multi_join_spec {
    enum tv_join_order order;
    size_t n_tables; /* each input after these has exactly one row */
};
extern const struct tv_node_class tv_multi_join_node;

/* Optional, for a stack. */
struct tv_stack_spec {
    bool drops_null_objects; /* a column of type null is none beside the members of an object of its name */
};

/* Any number of inputs: one after another with columns matched by name, or of one length and side by side. */
extern const struct tv_node_class tv_stack_node, tv_beside_node;
/* A stack in which values beside text become text, as in UNION. */
extern const struct tv_node_class tv_text_stack_node;
/* For a `build`: stacks flows by the places of their columns, which get the ids and names of `labels`. An
 * error calls each flow a `noun`. */
TV_MUST_CHECK tv_status tv_flows_stack(const struct tv_exec *exec, struct tv_flow **flows, size_t n_flows,
                                       const struct tv_schema *labels, const char *noun, struct tv_flow **out,
                                       struct tv_error *err);

/* Two inputs, an old table and a new one, and `keys` for both. */
extern const struct tv_node_class tv_diff_node;

/* Passes its input on if each check would keep every row. A check has the terms and spec of a window node. */
struct tv_assert_spec {
    size_t n_checks;
    struct tv_check {
        struct tv_node filter;
        const char *complaint; /* followed by "in 2 of 9 rows" */
        bool shows_calls;      /* the values of its aggregates and windows */
    } * checks;
};
extern const struct tv_node_class tv_assert_node;

/* No input, no column, one row. */
extern const struct tv_node_class tv_one_row_node;

/* No input. Each row has a constant for each column. */
struct tv_values_spec {
    size_t n_rows;
    const struct tv_terms *rows;
};
extern const struct tv_node_class tv_values_node;

#define TV_MAX_SERIES_ROWS (INT64_C(1) << 40)

/* No input, and one column of ints. */
struct tv_series_spec {
    const char *name;
    int64_t start;
    int64_t step;
    uint64_t n_rows;
};
extern const struct tv_node_class tv_series_node;

/* Passes its rows on as if they were made of no others. */
extern const struct tv_node_class tv_untraced_node;

#define TV_MAX_ROUNDS 100000

/* What a recursive node and the leaves that read it share. */
struct tv_recursion {
    const char *name;
    const struct tv_schema *columns; /* for their names */
    struct tv_rounds *rounds;        /* during the run */
};

/* Two inputs with columns matched by place: the first rows, and a step that is run until it gives none. */
struct tv_recursive_spec {
    struct tv_recursion *recursion;
    uint64_t n_wanted; /* rows after which it may stop, or TV_ALL_ROWS */
};
extern const struct tv_node_class tv_recursive_node;

enum tv_which_rounds { TV_LAST_ROUND, TV_ALL_ROUNDS };

/* A leaf for the step, with rows that the recursion has so far. */
TV_MUST_CHECK tv_status tv_plan_rounds(struct tv_plan *plan, const struct tv_recursion *recursion,
                                       enum tv_which_rounds which, size_t stage, const struct tv_node **out,
                                       struct tv_error *err);

/* A subplan that is computed once for several uses. A `with` node has a `share` node for each such subplan
 * and then its body as inputs, and each use is a `replay` leaf. The specs of those two point to the same one
 * of these. */
struct tv_shared_plan {
    const struct tv_node *node;
    bool is_used;
    size_t number; /* for people */
    uint64_t estimate;
    struct tv_store *store;
};

/* A leaf for one more use, whose columns have ids that no other use has. */
TV_MUST_CHECK tv_status tv_plan_replay(struct tv_plan *plan, struct tv_shared_plan *shared, size_t stage,
                                       const struct tv_node **out, struct tv_error *err);
/* Completes a plan whose leaves replay these, each of which may replay those before it. One that has only one
 * use is put in the place of that. */
TV_MUST_CHECK tv_status tv_plan_share(struct tv_plan *plan, struct tv_shared_plan *const *shared,
                                      size_t count, const struct tv_node **root, struct tv_error *err);
/* The same table with a copy of each shared subplan at each use, which is past optimizing. *out is NULL if
 * that would read a pipe twice, or be too large. */
TV_MUST_CHECK tv_status tv_plan_unshare(struct tv_plan *plan, const struct tv_node *root,
                                        const struct tv_node **out, struct tv_error *err);

#define TV_MAX_NODES 4000 /* in the plan of a query */

#endif
