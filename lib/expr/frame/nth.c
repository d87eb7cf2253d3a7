/* The value at a place in a frame. */
#include "expr/aggregate/kinds.h"
#include "expr/frame/reducer.h"

struct nth {
    struct tv_reducer base;
    struct finger {
        uint64_t count;    /* of the piece's rows that count */
        uint64_t row;      /* where the last search ended */
        uint64_t n_before; /* how many of them lie before that */
    } fingers[TV_N_PIECES];
};

static struct tv_place place_of(const struct tv_framed *framed)
{
    return framed->aggregate->place;
}

TV_INLINE bool counts(const struct tv_reducer *reducer, const struct tv_cursor *row)
{
    return place_of(reducer->framed).counts_nulls || tv_cursor_has(row, 0);
}

static tv_status add(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                     struct tv_error *err)
{
    (void)err;
    ((struct nth *)reducer)->fingers[piece].count += counts(reducer, row);
    return TV_OK;
}

static void take_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    struct finger *const finger = &((struct nth *)reducer)->fingers[piece];
    if (!counts(reducer, row)) return;
    finger->count--;
    finger->n_before -= row->row < finger->row;
}

/* Moves the piece's cursor to the row that counts after n_before others. */
static tv_status find(struct tv_reducer *reducer, size_t piece, uint64_t n_before, struct tv_error *err)
{
    struct finger *const finger = &((struct nth *)reducer)->fingers[piece];
    struct tv_cursor *const cursor = &reducer->cursors[piece];
    finger->row = TV_MAX(finger->row, reducer->pieces[piece].start);
    while (finger->n_before > n_before) {
        TV_TRY(tv_cursor_seek(cursor, --finger->row, err));
        finger->n_before -= counts(reducer, cursor);
    }
    for (;; finger->row++) {
        TV_TRY(tv_cursor_seek(cursor, finger->row, err));
        if (!counts(reducer, cursor)) continue;
        if (finger->n_before == n_before) return TV_OK;
        finger->n_before++;
    }
}

static tv_status give(struct tv_reducer *reducer, struct tv_vector *out, size_t row, struct tv_error *err)
{
    const struct finger *const fingers = ((const struct nth *)reducer)->fingers;
    uint64_t n_before =
        tv_place_index(place_of(reducer->framed), fingers[0].count + fingers[1].count + fingers[2].count);
    for (size_t piece = 0; piece < TV_N_PIECES; n_before -= fingers[piece++].count) {
        if (n_before >= fingers[piece].count) continue;
        TV_TRY(find(reducer, piece, n_before, err));
        return tv_cursor_give(&reducer->cursors[piece], out, row, err);
    }
    TV_NEED(tv_vector_set_null(out, row), err);
    return TV_OK;
}

static void clear(struct tv_reducer *reducer)
{
    memset(((struct nth *)reducer)->fingers, 0, sizeof((struct nth *)reducer)->fingers);
}

/* The first or last value in an order of its own is that of the least or greatest place in it. */
static void bind(struct tv_framed *framed)
{
    const struct tv_place place = place_of(framed);
    if (!framed->aggregate->has_order || place.counts_nulls || (place.n != 1 && place.n != -1)) return;
    framed->reducer = &tv_extreme_reducer;
    framed->variant = place.n > 0 ? TV_LEAST : TV_GREATEST;
}

const struct tv_reducer_class tv_nth_reducer = {sizeof(struct nth), 0,    bind,  add,
                                                take_out,           give, clear, NULL};

static tv_status give_if_first(struct tv_reducer *reducer, struct tv_vector *out, size_t row,
                               struct tv_error *err)
{
    if (reducer->row != reducer->pieces[0].start) {
        TV_NEED(tv_vector_set_null(out, row), err);
        return TV_OK;
    }
    TV_TRY(tv_cursor_seek(reducer->cursors, reducer->row, err));
    return tv_cursor_give(reducer->cursors, out, row, err);
}

const struct tv_reducer_class tv_first_peer_reducer = {sizeof(struct tv_reducer), .result = give_if_first};
