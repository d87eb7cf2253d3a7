/* Windows: each goes once through a group's rows, in an order of its choice, with a state for the group. */
#ifndef TV_EXPR_WINDOW_H
#define TV_EXPR_WINDOW_H

#include "expr/group_call.h"
#include "value/exact_sum.h"

enum tv_window_order {
    TV_TABLE_ORDER,
    TV_REVERSE_ORDER,
    TV_VALUE_ORDER, /* by the first input; ties in table order, and nulls last */
};

/* What a window must know of rows that it has not yet seen. */
enum tv_window_lookahead {
    TV_LOOKAHEAD_NONE,
    TV_LOOKAHEAD_COUNT, /* how many values the group has */
    TV_LOOKAHEAD_TIES,  /* how many of them equal this row's */
};

#define TV_WINDOW_MAX_INPUTS 2

/* Rows `first` to `end` - 1 of some flat vectors, in the window's order. Groups may be interleaved. */
struct tv_window_rows {
    size_t first;
    size_t end;
    const uint32_t *groups; /* NULL if all rows are of group 0 */
    struct tv_vector *inputs[TV_WINDOW_MAX_INPUTS];
    const int64_t
        *lookahead_counts; /* for each row; may be NULL if these rows are all that their groups have */
    struct tv_vector *out;
};

struct tv_window_state {
    const struct tv_window *window;
    char *slots; /* one for each group, zeroed at first */
    size_t n_groups;
    struct tv_sum_pool pool;
};

/* The first member of each kind of window. It lives in the arena and never changes. */
struct tv_window {
    struct tv_field result;
    enum tv_window_order order;
    bool descending;
    enum tv_window_lookahead lookahead;
    size_t n_inputs; /* if the first is of type null, so is every result, and the window is not to be run */
    const struct tv_bound *inputs[TV_WINDOW_MAX_INPUTS];
    size_t slot_size;
    /* A failure sets err->row, and leaves the results before that row. It can go on after that row. */
    tv_status (*run)(struct tv_window_state *state, const struct tv_window_rows *rows, struct tv_error *err);
    void (*release_slot)(const struct tv_window *window, void *slot); /* optional */
};

/* The implementation of a window in the table of functions. */
struct tv_window_kind {
    size_t size; /* of the struct that starts with a tv_window */
    /* The window comes with any first argument as its input. NULL for the functions of expr/factor.h. */
    tv_status (*bind)(const struct tv_group_call *call, struct tv_window *window, struct tv_error *err);
    size_t ordering_arg; /* the argument, from 1, that may stand in desc(); or 0 */
};

TV_MUST_CHECK tv_status tv_window_bind(const struct tv_group_call *call, const struct tv_window **out,
                                       struct tv_error *err);

/* A zeroed state can be released. */
TV_MUST_CHECK bool tv_window_state_init(struct tv_window_state *state, const struct tv_window *window,
                                        size_t n_groups);
/* Makes sure of n_groups slots, in amortised constant time for each. */
TV_MUST_CHECK bool tv_window_state_grow(struct tv_window_state *state, size_t n_groups);
/* Forgets all rows. */
void tv_window_state_clear(struct tv_window_state *state);
void tv_window_state_release(struct tv_window_state *state);

#endif
