/* The first input's value in the row of a frame whose last input is least or greatest. Each piece has a queue
 * of the rows that no later one beats, so its front wins. */
#include "base/memory_manager.h"
#include "expr/aggregate/kinds.h"
#include "expr/frame/reducer.h"
#include "expr/scalar.h"
#include "expr/window/kinds.h"

enum { MIN_QUEUED_BYTES = 64 << 10 };

struct queue {
    struct tv_ring ring;
    size_t n_bytes;
    /* It lacks rows that are worse than its last, to save memory. They are read again once it is empty. */
    bool is_cut;
};

struct extreme {
    struct tv_reducer base;
    struct queue queues[TV_N_PIECES];
    size_t max_bytes;
    enum tv_storage storage;
};

/* A key of one word becomes an order word, of which the highest wins. */
TV_INLINE struct tv_entry key_at(const struct tv_framed *framed, const struct tv_cursor *row)
{
    const struct tv_vector *const key = row->inputs[framed->n_inputs - 1];
    struct tv_entry entry = {.row = row->row};
    if (tv_storage_width(key->storage) > sizeof(uint64_t)) {
        entry.cell.str = key->str[row->at];
        return entry;
    }
    uint64_t word = tv_order_word(key->storage, key->values, row->at);
    if (key->storage == TV_STORE_F64 && framed->n_inputs > 1 && key->f64[row->at] == 0) word = TV_SIGN_BIT;
    const bool nan_wins = framed->variant == TV_LEAST && key->storage == TV_STORE_F64 && word == UINT64_MAX;
    entry.cell.i64 = (int64_t)(tv_extreme_is_greatest(framed->variant) || nan_wins ? word : ~word);
    return entry;
}

TV_INLINE bool beats(const struct extreme *extreme, const struct tv_entry *later,
                     const struct tv_entry *earlier)
{
    if (tv_storage_width(extreme->storage) <= sizeof(uint64_t))
        return (uint64_t)later->cell.i64 > (uint64_t)earlier->cell.i64;
    const int order = tv_cell_compare(extreme->storage, &later->cell, &earlier->cell);
    return tv_extreme_is_greatest(extreme->base.framed->variant) ? order > 0 : order < 0;
}

TV_INLINE size_t entry_bytes(const struct extreme *extreme, const struct tv_entry *entry)
{
    return sizeof *entry + (extreme->storage == TV_STORE_STR ? tv_str_size(&entry->cell.str) : 0);
}

TV_INLINE void drop(const struct extreme *extreme, struct queue *queue, struct tv_entry *entry)
{
    queue->n_bytes -= entry_bytes(extreme, entry);
    if (extreme->storage == TV_STORE_STR) tv_entry_release(entry, TV_STORE_STR);
}

static void prepare(struct extreme *extreme)
{
    const struct tv_framed *const framed = extreme->base.framed;
    const size_t share =
        tv_memory_grant(framed->context, TV_MEMORY_QUEUE) / framed->context->settings.n_threads;
    const bool never_leave = framed->edges[0].is_unbounded && framed->exclusion == TV_EXCLUDE_NONE;
    extreme->max_bytes = never_leave ? 1 : TV_MAX(share / TV_N_PIECES, (size_t)MIN_QUEUED_BYTES);
    extreme->storage = tv_type_storage(&framed->inputs[framed->n_inputs - 1]->field.type);
}

static tv_status add(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row,
                     struct tv_error *err)
{
    struct extreme *const extreme = (struct extreme *)reducer;
    struct queue *const queue = &extreme->queues[piece];
    struct tv_ring *const ring = &queue->ring;
    if (!tv_cursor_has(row, 0) || !tv_cursor_has(row, reducer->framed->n_inputs - 1)) return TV_OK;
    if (TV_UNLIKELY(extreme->max_bytes == 0)) prepare(extreme);
    const struct tv_entry entry = key_at(reducer->framed, row);
    for (; ring->count > 0 && beats(extreme, &entry, tv_ring_at(ring, ring->count - 1));
         queue->is_cut = false)
        drop(extreme, queue, tv_ring_at(ring, --ring->count));
    queue->is_cut |= queue->n_bytes >= extreme->max_bytes;
    if (queue->is_cut) return TV_OK;
    struct tv_entry *const last = tv_ring_push(ring, entry);
    TV_NEED(last && (extreme->storage != TV_STORE_STR || tv_entry_own(last, TV_STORE_STR)), err);
    queue->n_bytes += entry_bytes(extreme, last);
    return TV_OK;
}

static void take_out(struct tv_reducer *reducer, size_t piece, const struct tv_cursor *row)
{
    struct extreme *const extreme = (struct extreme *)reducer;
    struct queue *const queue = &extreme->queues[piece];
    if (queue->ring.count > 0 && tv_ring_at(&queue->ring, 0)->row == row->row)
        drop(extreme, queue, tv_ring_shift(&queue->ring));
}

static tv_status refill(struct tv_reducer *reducer, size_t piece, struct tv_error *err)
{
    ((struct extreme *)reducer)->queues[piece].is_cut = false;
    for (uint64_t row = reducer->pieces[piece].start; row < reducer->pieces[piece].end; row++) {
        TV_TRY(tv_cursor_seek(&reducer->cursors[piece], row, err));
        TV_TRY(add(reducer, piece, &reducer->cursors[piece], err));
    }
    return TV_OK;
}

static tv_status give(struct tv_reducer *reducer, struct tv_vector *out, size_t row, struct tv_error *err)
{
    const struct extreme *const extreme = (const struct extreme *)reducer;
    const struct tv_entry *best = NULL;
    struct tv_cursor *cursor = NULL;
    for (size_t piece = 0; piece < TV_N_PIECES; piece++) {
        const struct queue *const queue = &extreme->queues[piece];
        if (queue->ring.count == 0 && queue->is_cut) TV_TRY(refill(reducer, piece, err));
        if (queue->ring.count == 0 || (best && !beats(extreme, tv_ring_at(&queue->ring, 0), best))) continue;
        best = tv_ring_at(&queue->ring, 0);
        cursor = &reducer->cursors[piece];
    }
    if (!best) {
        TV_NEED(tv_vector_set_null(out, row), err);
        return TV_OK;
    }
    TV_TRY(tv_cursor_seek(cursor, best->row, err));
    return tv_cursor_give(cursor, out, row, err);
}

static void clear(struct tv_reducer *reducer)
{
    struct extreme *const extreme = (struct extreme *)reducer;
    for (struct queue *queue = extreme->queues; queue < extreme->queues + TV_N_PIECES; queue++) {
        while (queue->ring.count > 0)
            drop(extreme, queue, tv_ring_shift(&queue->ring));
        queue->is_cut = false;
    }
}

static void release(struct tv_reducer *reducer)
{
    for (size_t piece = 0; piece < TV_N_PIECES; piece++)
        tv_free(((struct extreme *)reducer)->queues[piece].ring.entries);
}

const struct tv_reducer_class tv_extreme_reducer = {
    sizeof(struct extreme), 0, NULL, add, take_out, give, clear, release};
