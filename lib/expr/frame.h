/* Functions over frames. They sort each group by keys of their own, and give each row the aggregate of a
 * range of rows around it. Both ends of that range move forward, so each row enters and leaves it once. */
#ifndef TV_EXPR_FRAME_H
#define TV_EXPR_FRAME_H

#include "column/batch.h"
#include "expr/aggregate.h"

enum tv_frame_unit { TV_FRAME_ROWS, TV_FRAME_RANGE, TV_FRAME_GROUPS };

enum tv_exclusion { TV_EXCLUDE_NONE, TV_EXCLUDE_CURRENT_ROW, TV_EXCLUDE_GROUP, TV_EXCLUDE_TIES };

extern const char *const tv_exclusion_names[TV_EXCLUDE_TIES + 1];

/* The arguments of over_rows and its kin. The keys follow, and any exclusion is last. */
enum { TV_OVER_AGGREGATE, TV_OVER_FROM, TV_OVER_TO, TV_OVER_KEYS };

/* How far along the order a frame starts or ends. A zeroed one is at the row, or at its peers. */
struct tv_frame_edge {
    bool is_unbounded;
    tv_i128 steps; /* rows, groups of peers, or units of an exact key */
    int64_t months;
    double distance; /* along a float key */
};

/* It lives in the arena and never changes. */
struct tv_framed {
    struct tv_field result;
    size_t n_keys;
    const struct tv_bound **keys;
    bool *descending;
    enum tv_frame_unit unit;
    struct tv_frame_edge edges[2];
    bool measures; /* an edge lies at a distance along the last key */
    enum tv_exclusion exclusion;

    size_t n_inputs;
    const struct tv_bound *inputs[TV_AGGREGATE_MAX_INPUTS];
    bool distinct; /* each value counts once in a frame */
    const struct tv_aggregate *aggregate;
    const struct tv_reducer_class *reducer;
    int variant;
    const struct tv_context *context;
};

bool tv_function_is_framed(const struct tv_function *function);
/* Whether its first argument is an aggregate, which it computes for each frame. */
bool tv_function_takes_aggregate(const struct tv_function *function);
/* Fails, by the name that was written, if such a function is given a form that is no single aggregate. */
TV_MUST_CHECK tv_status tv_frame_refuse_form(const struct tv_function *over, const struct tv_expr *aggregate,
                                             struct tv_error *err);
/* How many of the call's arguments, from *first on, are keys. Each may stand in desc(). */
size_t tv_framed_keys(const struct tv_expr *call, size_t *first);
const struct tv_expr *tv_framed_bare_key(const struct tv_expr *call, size_t arg);

/* Appends what has to be computed for each row before a call can be: the arguments of its aggregate, its
 * edges and its bare keys. tv_framed_bind takes these as `args`. */
TV_MUST_CHECK tv_status tv_framed_operands(struct tv_arena *arena, const struct tv_expr *call,
                                           struct tv_exprs *out, struct tv_error *err);
/* The same call with other operands. */
TV_MUST_CHECK tv_status tv_framed_with_operands(struct tv_arena *arena, const struct tv_expr *call,
                                                const struct tv_expr *const *operands,
                                                const struct tv_expr **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_framed_bind(const struct tv_group_call *call, const struct tv_framed **out,
                                       struct tv_error *err);
/* Of a call that takes an aggregate: the edge for the opposite question, namely in whose frames a row lies.
 * With months it may reach a few days too far. `edge` is 0 or 1. */
TV_MUST_CHECK tv_status tv_framed_mirror(struct tv_arena *arena, const struct tv_expr *call, size_t edge,
                                         const struct tv_expr **out, struct tv_error *err);
/* About how many bytes it may hold for each row of a frame. */
size_t tv_framed_row_bytes(const struct tv_framed *framed);

/* What starts at a sorted row. Each implies those before it. */
enum tv_boundary {
    TV_NO_BOUNDARY,
    TV_NEW_PEERS,
    TV_NEW_RUN, /* of rows that differ only in the last key, and have it all null or none */
    TV_NEW_GROUP,
};

/* Rows in the order of a function's groups and keys. */
struct tv_sorted_rows {
    /* Replaces `page` by a flat batch that holds this row, with the number of its first row as position.
     * Threads may call it at once. */
    tv_status (*load)(void *state, uint64_t row, struct tv_batch *page, struct tv_error *err);
    void *state;
    uint64_t n_rows;
    /* Columns of a page. */
    size_t boundaries; /* of enum tv_boundary, a byte each */
    size_t last_key;   /* if the function measures */
    size_t inputs[TV_AGGREGATE_MAX_INPUTS];
};

/* Computes a function for one row after another. */
struct tv_frame_walk;

/* A group starts at first_row. Returns NULL without memory. */
TV_MUST_CHECK struct tv_frame_walk *tv_frame_walk_new(const struct tv_framed *framed,
                                                      const struct tv_sorted_rows *rows, uint64_t first_row);
void tv_frame_walk_free(struct tv_frame_walk *walk); /* takes NULL */

/* Sets rows `first` to `end` - 1 of a flat vector to the next results. A bad result sets err->row, and the
 * walk can go on after that row. */
TV_MUST_CHECK tv_status tv_frame_walk_run(struct tv_frame_walk *walk, struct tv_vector *out, size_t first,
                                          size_t end, struct tv_error *err);

#endif
