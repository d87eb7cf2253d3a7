/* A reducer is an aggregate's state for one frame, which rows enter and leave. */
#ifndef TV_EXPR_FRAME_REDUCER_H
#define TV_EXPR_FRAME_REDUCER_H

#include "expr/frame.h"

/* A place in the sorted rows. It holds the page that it is on. */
struct tv_cursor {
    const struct tv_sorted_rows *rows;
    uint64_t row;
    size_t at; /* the same row, within the page */
    struct tv_batch page;
    const uint8_t *boundaries;
    const struct tv_vector *last_key;
    const struct tv_vector *inputs[TV_AGGREGATE_MAX_INPUTS];
};

TV_MUST_CHECK tv_status tv_cursor_turn_page(struct tv_cursor *cursor, uint64_t row, struct tv_error *err);

TV_MUST_CHECK TV_INLINE tv_status tv_cursor_seek(struct tv_cursor *cursor, uint64_t row, struct tv_error *err)
{
    if (TV_UNLIKELY(row - cursor->page.position >= cursor->page.n_rows))
        TV_TRY(tv_cursor_turn_page(cursor, row, err));
    cursor->row = row;
    cursor->at = row - cursor->page.position;
    return TV_OK;
}

TV_INLINE bool tv_cursor_has(const struct tv_cursor *cursor, size_t input)
{
    const struct tv_vector *const vector = cursor->inputs[input];
    return vector->storage != TV_STORE_NONE && (!vector->valid || vector->valid[cursor->at]);
}

/* Sets a row of `out` to the first input's value at the cursor. */
TV_MUST_CHECK tv_status tv_cursor_give(const struct tv_cursor *cursor, struct tv_vector *out, size_t row,
                                       struct tv_error *err);

/* What an exclusion leaves of a frame: the rows before the gap, the row itself, and the rows after the gap.
 * Without one, the first piece is the frame. */
enum { TV_N_PIECES = 3 };

struct tv_piece_bounds {
    uint64_t start;
    uint64_t end;
};

/* The first member of each kind of reducer, whose other members are zeroed at first. */
struct tv_reducer {
    const struct tv_framed *framed;
    uint64_t row; /* whose frame it is */
    struct tv_piece_bounds pieces[TV_N_PIECES];
    struct tv_cursor cursors[TV_N_PIECES]; /* for its own use */
};

enum tv_reducer_trait {
    TV_REDUCER_IGNORES_ORDER = 1, /* so DISTINCT can keep repeats from it */
    TV_REDUCER_HOLDS_VALUES = 2,
    TV_REDUCER_SORTS = 4, /* it heeds an order that the aggregate is given */
};

struct tv_reducer_class {
    size_t size;
    unsigned traits;
    /* Optional. It may put another reducer in its place. */
    void (*bind)(struct tv_framed *framed);
    /* Optional, both or neither. A row enters a piece at its end, and leaves at its start. */
    tv_status (*add)(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                     struct tv_error *err);
    void (*remove)(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row);
    /* Sets a row of a flat vector. A bad result sets err->row. */
    tv_status (*result)(struct tv_reducer *reducer, struct tv_vector *out, size_t row, struct tv_error *err);
    void (*clear)(struct tv_reducer *reducer);   /* optional: forgets all rows */
    void (*release)(struct tv_reducer *reducer); /* optional: after a clear */
};

extern const struct tv_reducer_class tv_count_reducer, tv_moments_reducer, tv_extreme_reducer, tv_nth_reducer,
    tv_first_peer_reducer, tv_quantile_reducer, tv_mode_reducer, tv_flatten_reducer;

#endif
