/* The core operators, over columns known by index. Each replaces *flow with its result. Arrays that they
 * are given live in the arena. Names in a flow's schema may repeat or be empty; only a plan checks them. */
#ifndef TV_EXEC_OPS_H
#define TV_EXEC_OPS_H

#include "column/block.h"
#include "exec/flow.h"
#include "expr/aggregate.h"
#include "format/writer.h"

/* The numbers 0 to count - 1, with room for more; NULL without memory. */
TV_MUST_CHECK size_t *tv_first_columns(struct tv_arena *arena, size_t count, size_t extra_capacity);
/* The schema with one more column, a nameless int; NULL without memory. */
TV_MUST_CHECK const struct tv_schema *tv_schema_numbered(struct tv_arena *arena,
                                                         const struct tv_schema *schema);

/* Streaming */

TV_MUST_CHECK tv_status tv_flow_filter(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_bound *predicate, struct tv_error *err);
/* The same, but a batch on which the predicate fails goes on whole. */
TV_MUST_CHECK tv_status tv_flow_try_filter(const struct tv_exec *exec, struct tv_flow **flow,
                                           const struct tv_bound *predicate, struct tv_error *err);
/* Adds a column at the end for each expression, with its field. */
TV_MUST_CHECK tv_status tv_flow_extend(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_bound *const *bounds, size_t n_bounds,
                                       struct tv_error *err);
/* These columns in this order; TV_NO_COLUMN gives nulls. `schema` describes the result, and the values are
 * widened to its types; if it is NULL, the fields stay as they are. */
TV_MUST_CHECK tv_status tv_flow_pick(const struct tv_exec *exec, struct tv_flow **flow,
                                     struct tv_columns columns, const struct tv_schema *schema,
                                     struct tv_error *err);
/* The opposite: column i goes to targets[i] of `schema`, unless that is TV_NO_COLUMN, and the rest are null.
 * The step takes no memory for those. */
TV_MUST_CHECK tv_status tv_flow_place(const struct tv_exec *exec, struct tv_flow **flow,
                                      const size_t *targets, const struct tv_schema *schema,
                                      struct tv_error *err);
/* Drops the columns after the first n_columns. */
TV_MUST_CHECK tv_status tv_flow_trim(const struct tv_exec *exec, struct tv_flow **flow, size_t n_columns,
                                     struct tv_error *err);
/* Skips rows, then keeps up to n_kept. */
TV_MUST_CHECK tv_status tv_flow_slice(const struct tv_exec *exec, struct tv_flow **flow, uint64_t n_skipped,
                                      uint64_t n_kept, struct tv_error *err);
/* Adds an int column at the end that numbers the rows from 1. */
TV_MUST_CHECK tv_status tv_flow_number(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_error *err);
/* Cuts the batches that take more than memory allows for one. */
TV_MUST_CHECK tv_status tv_flow_cut_large(const struct tv_exec *exec, struct tv_flow **flow,
                                          struct tv_error *err);
/* Makes every batch but the last a full block. */
TV_MUST_CHECK tv_status tv_flow_blocks(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_block_limit limit, struct tv_error *err);
/* Makes every batch but the last flat and n_rows long, or as large as memory allows. */
TV_MUST_CHECK tv_status tv_flow_rebatch(const struct tv_exec *exec, struct tv_flow **flow, size_t n_rows,
                                        struct tv_error *err);

/* Whole tables */

/* Runs the flow into one flat batch, or fails at the memory limit; `work` names the job for that error. */
TV_MUST_CHECK tv_status tv_flow_collect(const struct tv_exec *exec, struct tv_flow *flow, const char *work,
                                        struct tv_batch *out, struct tv_error *err);
/* Takes over a batch of any length that has no selection or packed vector. */
TV_MUST_CHECK tv_status tv_flow_from_batch(const struct tv_exec *exec, struct tv_batch *batch,
                                           const struct tv_schema *schema, struct tv_flow **out,
                                           struct tv_error *err);

/* The columns of one or more tables that have as many rows, with the origins of the first. */
TV_MUST_CHECK tv_status tv_flows_beside(const struct tv_exec *exec, struct tv_flow *const *flows,
                                        size_t n_flows, struct tv_flow **out, struct tv_error *err);

/* A materialized table, in memory up to the limit and beyond it on disk. It goes with the arena. */
struct tv_store;

TV_MUST_CHECK tv_status tv_flow_store(const struct tv_exec *exec, struct tv_flow *flow, struct tv_store **out,
                                      struct tv_error *err);
uint64_t tv_store_rows(const struct tv_store *store);
/* Gives the rows again, in order, any number of times. After a replay that is `last`, they are freed as they
 * go. */
TV_MUST_CHECK tv_status tv_store_replay(const struct tv_exec *exec, struct tv_store *store, bool last,
                                        struct tv_flow **out, struct tv_error *err);

/* Just before the stream's writer: lists that their reader holds as arrays are sent as those. */
TV_MUST_CHECK tv_status tv_flow_pack_lists(const struct tv_exec *exec, struct tv_flow **flow,
                                           struct tv_error *err);

/* Opens a writer and runs the flow into it. The caller commits the output. */
TV_MUST_CHECK tv_status tv_flow_write(const struct tv_exec *exec, struct tv_flow *flow,
                                      tv_writer_opener *open, const struct tv_write_request *request,
                                      struct tv_error *err);

/* Sorting, grouping and joining; all spill at the memory limit */

struct tv_sort_column {
    size_t column;
    bool descending;
};

#define TV_ALL_ROWS UINT64_MAX

struct tv_sort_request {
    size_t n_keys;
    const struct tv_sort_column *keys;
    uint64_t top;               /* keep only the first so many rows, or TV_ALL_ROWS */
    struct tv_columns by;       /* count `top` in each group; the rows still come in the order of the keys */
    struct tv_top_bound *bound; /* or NULL: lowered as the top rows are found */
    bool keeps_ties;            /* for tv_flow_top_filter: all rows that tie with the last one are wanted */
};

TV_MUST_CHECK tv_status tv_flow_sort(const struct tv_exec *exec, struct tv_flow **flow,
                                     const struct tv_sort_request *request, struct tv_error *err);

/* All rows, by these columns, ascending. */
TV_MUST_CHECK tv_status tv_flow_sort_by(const struct tv_exec *exec, struct tv_flow **flow,
                                        struct tv_columns columns, struct tv_error *err);

/* Adds an int column at the end that numbers the rows of each group from 1, and drops rows past n_kept. */
TV_MUST_CHECK tv_status tv_flow_number_by(const struct tv_exec *exec, struct tv_flow **flow,
                                          struct tv_columns by, uint64_t n_kept, struct tv_error *err);
/* Of each group, the first n_kept rows, in input order. */
TV_MUST_CHECK tv_status tv_flow_head_by(const struct tv_exec *exec, struct tv_flow **flow,
                                        struct tv_columns by, uint64_t n_kept, struct tv_error *err);

/* Of each group, or with no keys of the table, the last n_kept rows, in input order. */
TV_MUST_CHECK tv_status tv_flow_tail(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                                     uint64_t n_kept, struct tv_error *err);

#define TV_SAMPLE_PLACES 9
#define TV_SAMPLE_WHOLE UINT64_C(1000000000)

struct tv_draw {
    uint64_t size; /* rows, or for a fraction, parts of TV_SAMPLE_WHOLE */
    bool is_fraction;
    uint64_t seed;
    bool rest; /* keep the rows that are not drawn */
};

/* Draws rows from each group without replacement, and keeps their order. */
TV_MUST_CHECK tv_status tv_flow_sample(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_columns by, const struct tv_draw *draw,
                                       struct tv_error *err);

enum tv_group_phase {
    TV_GROUP_WHOLE,   /* rows in, results out */
    TV_GROUP_PARTIAL, /* rows in, saved states out */
    TV_GROUP_MERGE,   /* saved states in, results out; each aggregate's one input is its column of states */
};

struct tv_group_aggregate {
    const struct tv_aggregate *aggregate;
    const size_t *inputs; /* columns */
};

struct tv_group_request {
    struct tv_columns keys;
    size_t n_aggregates;
    const struct tv_group_aggregate *aggregates;
};

/* A row for each group in order of first occurrence: keys, then aggregates. With no keys, always one row. */
TV_MUST_CHECK tv_status tv_flow_group(const struct tv_exec *exec, struct tv_flow **flow,
                                      const struct tv_group_request *request, struct tv_error *err);

/* The same as a streaming step, for rows in the order of at least one key. A key that falls is an error. */
TV_MUST_CHECK tv_status tv_flow_group_sorted(const struct tv_exec *exec, struct tv_flow **flow,
                                             const struct tv_group_request *request, struct tv_error *err);

enum tv_join_kind {
    TV_JOIN_INNER,
    TV_JOIN_LEFT,
    TV_JOIN_RIGHT,
    TV_JOIN_FULL,
    TV_JOIN_SEMI,
    TV_JOIN_ANTI,
    TV_JOIN_ASOF, /* the last pair of keys is ordered, and a left row has at most one match */
};

enum tv_asof_direction {
    TV_ASOF_BACKWARD, /* left >= right: the greatest such right key, and of equal ones the last */
    TV_ASOF_FORWARD,  /* left <= right: the least, and of equal ones the first */
    TV_ASOF_NEAREST,  /* the closer of those two, or else the backward one */
};

struct tv_asof {
    enum tv_asof_direction direction;
    bool is_strict;     /* > or <: an equal key is no match. Not with TV_ASOF_NEAREST. */
    bool is_inner;      /* left rows without a match are dropped */
    const char *within; /* NULL, or the greatest distance as a decimal: days for dates, seconds for times */
};

struct tv_join_clauses;

struct tv_join_request {
    enum tv_join_kind kind;
    struct tv_columns left_keys; /* with none, every row matches every row */
    struct tv_columns right_keys;
    bool match_nulls;
    bool unique_left; /* a key that repeats on that side is an error */
    bool unique_right;
    const char *const *places; /* for that error, if not "on the left" and "on the right" */
    const bool *wanted_right;  /* NULL for all; the other right columns come as the null vector */
    /* NULL, or a predicate on all left and then all right columns, wanted or not, that a pair must pass too.
     * Not for an as-of join. The error is that of the first failing pair in the result's order; in a semi or
     * anti join, pairs after a row's first match raise none. */
    const struct tv_bound *residual;
    /* NULL, or what an index can judge of the residual. Pairs that they rule out raise no error, and in a
     * semi or anti join neither does any pair of a row that has a match. */
    const struct tv_join_clauses *clauses;
    struct tv_asof asof;
};

/* Gives all left columns, then all right ones unless the kind is semi or anti. The keys of each pair have
 * equal types. Rows keep their left origins. An unmatched right row has its keys in the left key columns. */
TV_MUST_CHECK tv_status tv_flow_join(const struct tv_exec *exec, struct tv_flow **left, struct tv_flow *right,
                                     const struct tv_join_request *request, struct tv_error *err);

#endif
