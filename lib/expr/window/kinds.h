/* The kinds of window, and what their implementations share. */
#ifndef TV_EXPR_WINDOW_KINDS_H
#define TV_EXPR_WINDOW_KINDS_H

#include "expr/window.h"

/* Variants. Running and rolling sums have those of aggregate/moments.h. */
enum tv_rank { TV_ROW_NUMBER, TV_MEAN_RANK, TV_MIN_RANK, TV_DENSE_RANK, TV_PERCENT_RANK, TV_NTILE, TV_DESC };
enum tv_carry {
    TV_LAG,
    TV_LEAD,
    TV_FILL_DOWN,
    TV_FILL_UP,
    TV_RUNNING_MIN,
    TV_RUNNING_MAX,
    TV_RUNNING_MIN_NAN_LAST
};

extern const struct tv_window_kind tv_rank_kind, tv_carry_kind, tv_running_sum_kind, tv_running_product_kind;

TV_INLINE void *tv_window_slot(const struct tv_window_state *state, const struct tv_window_rows *rows,
                               size_t row)
{
    return rows->groups ? state->slots + rows->groups[row] * state->window->slot_size : state->slots;
}

/* A value that a window remembers. */
struct tv_entry {
    union tv_cell cell;
    uint64_t row; /* in its group, for a window that needs it */
    bool valid;
};

/* Long text is borrowed. */
TV_INLINE struct tv_entry tv_entry_at(const struct tv_vector *vector, size_t row)
{
    struct tv_entry entry = {.valid = !vector->valid || vector->valid[row]};
    /* What follows a narrower value is padding or the next row, and is never looked at. */
    memcpy(&entry.cell, vector->u8 + row * tv_storage_width(vector->storage), sizeof entry.cell);
    return entry;
}

/* Gives an entry a copy of its long text, which tv_entry_release frees. On failure it has no text. */
TV_MUST_CHECK bool tv_entry_own(struct tv_entry *entry, enum tv_storage storage);
void tv_entry_release(struct tv_entry *entry, enum tv_storage storage);

/* A queue that is open at both ends. A zeroed one is empty. */
struct tv_ring {
    struct tv_entry *entries;
    size_t capacity; /* a power of two */
    size_t first;
    size_t count;
};

static inline struct tv_entry *tv_ring_at(const struct tv_ring *ring, size_t place)
{
    return &ring->entries[(ring->first + place) & (ring->capacity - 1)];
}

TV_MUST_CHECK bool tv_ring_grow(struct tv_ring *ring);

/* Returns the new last entry, or NULL without memory. */
TV_MUST_CHECK TV_INLINE struct tv_entry *tv_ring_push(struct tv_ring *ring, struct tv_entry entry)
{
    if (TV_UNLIKELY(ring->count == ring->capacity) && !tv_ring_grow(ring)) return NULL;
    struct tv_entry *const last = tv_ring_at(ring, ring->count++);
    /* Member by member, because a wide copy would wait for the narrow stores that made the entry. */
    last->cell = entry.cell;
    last->row = entry.row;
    last->valid = entry.valid;
    return last;
}

/* Removes the first entry, which stays readable until the next push. */
static inline struct tv_entry *tv_ring_shift(struct tv_ring *ring)
{
    struct tv_entry *const entry = tv_ring_at(ring, 0);
    ring->first++;
    ring->count--;
    return entry;
}

#endif
