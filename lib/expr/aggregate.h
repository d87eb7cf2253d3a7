/* Aggregates: update, merge and final over many groups at once. No order of work changes a result. */
#ifndef TV_EXPR_AGGREGATE_H
#define TV_EXPR_AGGREGATE_H

#include "expr/group_call.h"

#define TV_AGGREGATE_MAX_INPUTS 3

struct tv_aggregate;

/* Some rows for an aggregate, and the group of each. */
struct tv_aggregate_rows {
    size_t n_rows;
    const uint32_t *groups;
    struct tv_vector *const *inputs; /* flat, or the null vector */
    const uint64_t *positions;       /* distinct, in table order; only for an aggregate that is `ordered` */
};

/* A `state` holds groups numbered from 0, and belongs to one thread at a time until it is sealed. */
struct tv_aggregate_class {
    void *(*create)(const struct tv_aggregate *aggregate); /* with no groups; NULL without memory */
    void (*destroy)(void *state);
    /* Makes sure of n_groups groups, the new ones empty, in amortised constant time for each. */
    bool (*grow)(void *state, size_t n_groups);
    tv_status (*update)(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err);
    /* The states of these groups as a flat column of type bytes. */
    tv_status (*save)(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err);
    /* Adds each saved state to its group. The bytes may come from a file, so they are checked. */
    tv_status (*merge)(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err);
    tv_status (*seal)(void *state, struct tv_error *err); /* optional; once, after the last update or merge */
    /* The results of these groups. Threads may call it at once, for different groups. Sets err->row. */
    tv_status (*final)(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err);
    /* Called as `final` is, this saves states for another process, in bytes that depend on the rows alone.
     * It is NULL where results can stand for states: aggregating them again, in order, merges them. */
    tv_status (*publish)(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                         struct tv_error *err);
};

/* Which value first, last or nth takes. */
struct tv_place {
    int64_t n; /* from 1, or from -1 at the end */
    bool counts_nulls;
};

/* How many of `count` values lie before that place; `count` or more if there is none. */
static inline uint64_t tv_place_index(struct tv_place place, uint64_t count)
{
    return place.n > 0 ? (uint64_t)place.n - 1 : count + (uint64_t)place.n;
}

/* The first member of each kind of aggregate. It lives in the arena and never changes. */
struct tv_aggregate {
    const struct tv_aggregate_class *class;
    struct tv_field result;
    size_t n_inputs; /* so many leading arguments vary by row; the others were constants */
    bool ordered;    /* it needs positions */
    bool holds_rows; /* a group's state grows with its rows */
    bool has_order;  /* its last input stands for the positions */
    struct tv_place place;
};

static inline const uint64_t *tv_aggregate_positions(const struct tv_aggregate *aggregate,
                                                     const struct tv_aggregate_rows *rows)
{
    return aggregate->has_order ? (const uint64_t *)rows->inputs[aggregate->n_inputs - 1]->i64
                                : rows->positions;
}

/* The implementation of an aggregate in the table of functions. */
struct tv_aggregate_kind {
    const struct tv_aggregate_class *class;
    size_t n_inputs;
    size_t size; /* of the struct that starts with a tv_aggregate */
    /* Checks the arguments, and sets the result's type and whatever is the kind's own. */
    tv_status (*bind)(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err);
    const struct tv_reducer_class *reducer; /* for a frame, or NULL */
    bool counts_distinct;                   /* that is to see each value once */
};

TV_MUST_CHECK tv_status tv_aggregate_bind(const struct tv_group_call *call, const struct tv_aggregate **out,
                                          struct tv_error *err);

/* For an aggregate whose class can publish. The first gives its states as results, and the second takes a
 * column of those as its input. Each state is stamped with the call's input types, which must agree. */
TV_MUST_CHECK tv_status tv_aggregate_bind_partial(const struct tv_group_call *call,
                                                  const struct tv_aggregate **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_aggregate_bind_merge(const struct tv_group_call *call,
                                                const struct tv_aggregate **out, struct tv_error *err);

#endif
