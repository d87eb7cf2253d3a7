/* Finds each row's frame, and tells the reducer which rows enter and leave it. */
#include "expr/frame/multiset.h"
#include "expr/frame/reducer.h"
#include "expr/scalar.h"
#include "value/period.h"

enum { START, END };

/* The rows around the current one, from a boundary to the next. */
struct extent {
    uint64_t start;
    uint64_t end;
    struct tv_cursor cursor;
};

/* Where an edge was last found. */
struct finger {
    uint64_t row;
    uint64_t peers; /* the number of that row's peers in the group, from 0 */
    struct tv_cursor cursor;
};

struct tv_frame_walk {
    const struct tv_framed *framed;
    struct tv_sorted_rows rows;
    struct tv_reducer *reducer;
    struct tv_multiset seen; /* for DISTINCT */
    struct tv_cursor current;
    struct extent group, run, peers;
    uint64_t n_peers_before;
    struct finger fingers[2];
    struct tv_cursor leaving[TV_N_PIECES], entering[TV_N_PIECES];
};

tv_status tv_cursor_turn_page(struct tv_cursor *cursor, uint64_t row, struct tv_error *err)
{
    const struct tv_sorted_rows *const rows = cursor->rows;
    TV_TRY(rows->load(rows->state, row, &cursor->page, err));
    struct tv_vector *const *const columns = cursor->page.columns;
    cursor->boundaries = columns[rows->boundaries]->u8;
    cursor->last_key = columns[rows->last_key];
    for (size_t i = 0; i < TV_AGGREGATE_MAX_INPUTS; i++)
        cursor->inputs[i] = columns[rows->inputs[i]];
    return TV_OK;
}

tv_status tv_cursor_give(const struct tv_cursor *cursor, struct tv_vector *out, size_t row,
                         struct tv_error *err)
{
    union tv_cell cell;
    TV_NEED(tv_vector_set(out, row, tv_vector_get(cursor->inputs[0], cursor->at, &cell) ? &cell : NULL), err);
    return TV_OK;
}

static void each_cursor(struct tv_frame_walk *walk, void (*visit)(struct tv_frame_walk *, struct tv_cursor *))
{
    struct tv_cursor *const cursors[] = {&walk->current,           &walk->group.cursor,
                                         &walk->run.cursor,        &walk->peers.cursor,
                                         &walk->fingers[0].cursor, &walk->fingers[1].cursor};
    for (size_t i = 0; i < TV_COUNT(cursors); i++)
        visit(walk, cursors[i]);
    for (size_t i = 0; i < TV_N_PIECES; i++) {
        visit(walk, &walk->leaving[i]);
        visit(walk, &walk->entering[i]);
        visit(walk, &walk->reducer->cursors[i]);
    }
}

static void open_cursor(struct tv_frame_walk *walk, struct tv_cursor *cursor)
{
    cursor->rows = &walk->rows;
}

static void close_cursor(struct tv_frame_walk *walk, struct tv_cursor *cursor)
{
    (void)walk;
    tv_batch_release(&cursor->page);
}

struct tv_frame_walk *tv_frame_walk_new(const struct tv_framed *framed, const struct tv_sorted_rows *rows,
                                        uint64_t first_row)
{
    struct tv_frame_walk *const walk = tv_alloc_zeroed(1, sizeof *walk);
    if (!walk || !(walk->reducer = tv_alloc_zeroed(1, framed->reducer->size))) {
        tv_free(walk);
        return NULL;
    }
    walk->framed = walk->reducer->framed = framed;
    walk->rows = *rows;
    walk->reducer->row = walk->group.end = walk->run.end = walk->peers.end = first_row;
    each_cursor(walk, open_cursor);
    return walk;
}

static void forget_rows(struct tv_frame_walk *walk)
{
    if (walk->framed->reducer->clear) walk->framed->reducer->clear(walk->reducer);
    if (walk->framed->distinct) tv_multiset_clear(&walk->seen);
    memset(walk->reducer->pieces, 0, sizeof walk->reducer->pieces);
}

void tv_frame_walk_free(struct tv_frame_walk *walk)
{
    if (!walk) return;
    forget_rows(walk);
    if (walk->framed->reducer->release) walk->framed->reducer->release(walk->reducer);
    tv_multiset_release(&walk->seen);
    each_cursor(walk, close_cursor);
    tv_free(walk->reducer);
    tv_free(walk);
}

/* Moves on to the extent that starts where this one ends. */
TV_INLINE tv_status next_extent(struct extent *extent, enum tv_boundary boundary, struct tv_error *err)
{
    struct tv_cursor *const cursor = &extent->cursor;
    extent->start = extent->end++;
    while (extent->end < cursor->rows->n_rows) {
        TV_TRY(tv_cursor_seek(cursor, extent->end, err));
        size_t at = cursor->at;
        while (at < cursor->page.n_rows && cursor->boundaries[at] < boundary)
            at++;
        extent->end += at - cursor->at;
        if (at < cursor->page.n_rows) break;
    }
    return TV_OK;
}

/* The first row of the peers with this number, or the end of the group. */
static tv_status find_peers(const struct tv_frame_walk *walk, struct finger *finger, tv_i128 number,
                            struct tv_error *err)
{
    while (finger->peers < number && finger->row < walk->group.end) {
        if (++finger->row == walk->group.end) break;
        TV_TRY(tv_cursor_seek(&finger->cursor, finger->row, err));
        finger->peers += finger->cursor.boundaries[finger->cursor.at] != TV_NO_BOUNDARY;
    }
    return TV_OK;
}

TV_INLINE tv_i128 exact_key(const struct tv_cursor *cursor)
{
    const struct tv_vector *const key = cursor->last_key;
    return key->storage == TV_STORE_I128 ? key->i128[cursor->at] : key->i64[cursor->at];
}

/* The value of the last key at an edge of the current row's frame. */
TV_INLINE union tv_cell find_target(const struct tv_frame_walk *walk, const struct tv_frame_edge *edge,
                                    int sign)
{
    const struct tv_cursor *const row = &walk->current;
    union tv_cell target;
    if (row->last_key->storage == TV_STORE_F64) {
        target.f64 = row->last_key->f64[row->at] + sign * edge->distance;
    } else if (edge->months != 0) {
        const struct tv_type *const type = &walk->framed->keys[walk->framed->n_keys - 1]->field.type;
        target.i128 = tv_period_add_months(type, (int64_t)exact_key(row), sign * edge->months);
    } else if (__builtin_add_overflow(exact_key(row), sign * edge->steps, &target.i128)) {
        target.i128 = (exact_key(row) < 0 ? -1 : 1) * tv_power_of_ten(TV_DEC_MAX_DIGITS);
    }
    return target;
}

/* Whether a row lies before the frame's START, or before its END. */
TV_INLINE bool is_before(const struct tv_cursor *row, const union tv_cell *target, int sign, int side)
{
    if (row->last_key->storage == TV_STORE_F64)
        return sign * tv_cell_compare(TV_STORE_F64, &(union tv_cell){.f64 = row->last_key->f64[row->at]},
                                      target) <
               side;
    const tv_i128 key = exact_key(row);
    return sign * ((key > target->i128) - (key < target->i128)) < side;
}

TV_INLINE tv_status find_distance(struct tv_frame_walk *walk, int side, struct tv_error *err)
{
    const struct tv_frame_edge *const edge = &walk->framed->edges[side];
    const int sign = walk->framed->descending[walk->framed->n_keys - 1] ? -1 : 1;
    const union tv_cell target = find_target(walk, edge, sign);
    struct finger *const finger = &walk->fingers[side];
    finger->row = TV_MAX(finger->row, walk->run.start);
    /* A month after 31 January at 1:00 is earlier than a month after 30 January at 23:00. */
    for (; edge->months != 0 && finger->row > walk->run.start; finger->row--) {
        TV_TRY(tv_cursor_seek(&finger->cursor, finger->row - 1, err));
        if (is_before(&finger->cursor, &target, sign, side)) break;
    }
    for (; finger->row < walk->run.end; finger->row++) {
        TV_TRY(tv_cursor_seek(&finger->cursor, finger->row, err));
        if (!is_before(&finger->cursor, &target, sign, side)) break;
    }
    return TV_OK;
}

TV_INLINE uint64_t clamp(tv_i128 row, uint64_t least, uint64_t most)
{
    return row < least ? least : row > most ? most : (uint64_t)row;
}

TV_INLINE tv_status find_edge(struct tv_frame_walk *walk, int side, uint64_t *out, struct tv_error *err)
{
    const struct tv_framed *const framed = walk->framed;
    const struct tv_frame_edge *const edge = &framed->edges[side];
    const struct tv_cursor *const row = &walk->current;
    if (edge->is_unbounded) {
        *out = side == START ? walk->group.start : walk->group.end;
    } else if (framed->unit == TV_FRAME_ROWS) {
        *out = clamp(walk->reducer->row + edge->steps + side, walk->group.start, walk->group.end);
    } else if ((edge->steps == 0 && edge->months == 0 && edge->distance == 0) ||
               (framed->measures && row->last_key->valid && !row->last_key->valid[row->at])) {
        *out = side == START ? walk->peers.start : walk->peers.end;
    } else {
        TV_TRY(framed->measures
                   ? find_distance(walk, side, err)
                   : find_peers(walk, &walk->fingers[side], walk->n_peers_before + edge->steps + side, err));
        *out = walk->fingers[side].row;
    }
    return TV_OK;
}

TV_INLINE tv_status find_frame(struct tv_frame_walk *walk, struct tv_piece_bounds *frame,
                               struct tv_error *err)
{
    const struct tv_framed *const framed = walk->framed;
    const uint64_t row = walk->reducer->row;
    if (row == walk->group.end) {
        TV_TRY(next_extent(&walk->group, TV_NEW_GROUP, err));
        forget_rows(walk);
        walk->n_peers_before = UINT64_MAX;
        for (int side = START; side <= END; side++) {
            walk->fingers[side].row = row;
            walk->fingers[side].peers = 0;
        }
    }
    if (row == walk->peers.end && (framed->unit != TV_FRAME_ROWS || framed->exclusion >= TV_EXCLUDE_GROUP)) {
        TV_TRY(next_extent(&walk->peers, TV_NEW_PEERS, err));
        walk->n_peers_before++;
    }
    if (framed->measures) {
        if (row == walk->run.end) TV_TRY(next_extent(&walk->run, TV_NEW_RUN, err));
        TV_TRY(tv_cursor_seek(&walk->current, row, err));
    }
    TV_TRY(find_edge(walk, START, &frame->start, err));
    return find_edge(walk, END, &frame->end, err);
}

static void cut_gap(const struct tv_frame_walk *walk, struct tv_piece_bounds pieces[TV_N_PIECES])
{
    const struct tv_piece_bounds frame = pieces[0];
    const uint64_t row = walk->reducer->row;
    const bool is_alone = walk->framed->exclusion == TV_EXCLUDE_CURRENT_ROW;
    const bool stays = walk->framed->exclusion == TV_EXCLUDE_TIES && frame.start <= row && row < frame.end;
    pieces[0].end = TV_MIN(frame.end, is_alone ? row : walk->peers.start);
    pieces[1] = (struct tv_piece_bounds){row, row + stays};
    pieces[2] =
        (struct tv_piece_bounds){TV_MAX(frame.start, is_alone ? row + 1 : walk->peers.end), frame.end};
}

TV_INLINE tv_status move_piece(struct tv_frame_walk *walk, size_t piece, struct tv_piece_bounds to,
                               struct tv_error *err)
{
    struct tv_reducer *const reducer = walk->reducer;
    const struct tv_reducer_class *const class = walk->framed->reducer;
    const struct tv_piece_bounds from = reducer->pieces[piece];
    const bool distinct = walk->framed->distinct;
    reducer->pieces[piece] = to;
    if (!class->add) return TV_OK;
    struct tv_cursor *const leaving = &walk->leaving[piece], *const entering = &walk->entering[piece];
    for (uint64_t row = from.start; row < TV_MIN(from.end, to.start); row++) {
        TV_TRY(tv_cursor_seek(leaving, row, err));
        if (!distinct || (tv_cursor_has(leaving, 0) && tv_multiset_remove(&walk->seen, leaving) == 0))
            class->remove(reducer, piece, leaving);
    }
    for (uint64_t row = TV_MAX(from.end, to.start); row < to.end; row++) {
        uint64_t count = 1;
        TV_TRY(tv_cursor_seek(entering, row, err));
        if (distinct && !tv_cursor_has(entering, 0)) continue;
        if (distinct) TV_TRY(tv_multiset_add(&walk->seen, walk->framed, entering, &count, err));
        if (count == 1) TV_TRY(class->add(reducer, piece, entering, err));
    }
    return TV_OK;
}

/* Gives a row the result of the one before it. */
static bool repeat_result(struct tv_vector *out, size_t row)
{
    const size_t width = tv_storage_width(out->storage);
    memcpy(out->u8 + row * width, out->u8 + (row - 1) * width, width);
    return !out->valid || out->valid[row - 1] || tv_vector_set_null(out, row);
}

TV_INLINE tv_status run_rows(struct tv_frame_walk *walk, size_t n_pieces, struct tv_vector *out, size_t first,
                             size_t end, struct tv_error *err)
{
    struct tv_reducer *const reducer = walk->reducer;
    const struct tv_reducer_class *const class = walk->framed->reducer;
    for (size_t i = first; i < end; i++) {
        struct tv_piece_bounds pieces[TV_N_PIECES];
        TV_TRY(find_frame(walk, &pieces[0], err));
        if (n_pieces > 1) cut_gap(walk, pieces);
        bool goes_back = false, is_same = i > first && reducer->row > walk->group.start && class->add;
        for (size_t p = 0; p < n_pieces; p++) {
            const struct tv_piece_bounds old = reducer->pieces[p];
            pieces[p].end = TV_MAX(pieces[p].start, pieces[p].end);
            goes_back |= pieces[p].start < old.start || pieces[p].end < old.end;
            is_same &= pieces[p].start == old.start && pieces[p].end == old.end;
        }
        if (goes_back) forget_rows(walk);
        for (size_t p = 0; !is_same && p < n_pieces; p++)
            TV_TRY(move_piece(walk, p, pieces[p], err));
        if (is_same) TV_NEED(repeat_result(out, i), err);
        const tv_status status = is_same ? TV_OK : class->result(reducer, out, i, err);
        reducer->row++;
        TV_TRY(status);
    }
    return TV_OK;
}

tv_status tv_frame_walk_run(struct tv_frame_walk *walk, struct tv_vector *out, size_t first, size_t end,
                            struct tv_error *err)
{
    return walk->framed->exclusion == TV_EXCLUDE_NONE ? run_rows(walk, 1, out, first, end, err)
                                                      : run_rows(walk, TV_N_PIECES, out, first, end, err);
}
