#include "expr/window/kinds.h"

bool tv_window_state_init(struct tv_window_state *state, const struct tv_window *window, size_t n_groups)
{
    *state =
        (struct tv_window_state){.window = window, .slots = tv_alloc_zeroed(n_groups, window->slot_size)};
    state->n_groups = state->slots ? n_groups : 0;
    return state->slots != NULL;
}

bool tv_window_state_grow(struct tv_window_state *state, size_t n_groups)
{
    if (n_groups <= state->n_groups) return true;
    const size_t count = TV_MAX(n_groups, 2 * state->n_groups), size = state->window->slot_size;
    char *const slots = tv_realloc(state->slots, count, size);
    if (!slots) return false;
    memset(slots + state->n_groups * size, 0, (count - state->n_groups) * size);
    state->slots = slots;
    state->n_groups = count;
    return true;
}

static void release_slots(struct tv_window_state *state)
{
    for (size_t i = 0; i < state->n_groups && state->window->release_slot; i++)
        state->window->release_slot(state->window, state->slots + i * state->window->slot_size);
}

void tv_window_state_clear(struct tv_window_state *state)
{
    release_slots(state);
    memset(state->slots, 0, state->n_groups * state->window->slot_size);
    state->pool.n_parts = 0;
}

void tv_window_state_release(struct tv_window_state *state)
{
    release_slots(state);
    tv_free(state->slots);
    tv_sum_pool_release(&state->pool);
    *state = (struct tv_window_state){0};
}

bool tv_entry_own(struct tv_entry *entry, enum tv_storage storage)
{
    tv_str *const text = &entry->cell.str;
    if (storage != TV_STORE_STR || !tv_str_is_long(text)) return true;
    char *const copy = tv_alloc(tv_str_size(text), 1);
    if (copy)
        text->pointer = memcpy(copy, text->pointer, tv_str_size(text));
    else
        *text = (tv_str){{0, 0}};
    return copy != NULL;
}

void tv_entry_release(struct tv_entry *entry, enum tv_storage storage)
{
    if (storage == TV_STORE_STR && tv_str_is_long(&entry->cell.str)) tv_free((char *)entry->cell.str.pointer);
}

bool tv_ring_grow(struct tv_ring *ring)
{
    const size_t capacity = ring->capacity ? 2 * ring->capacity : 2;
    struct tv_entry *const entries = tv_alloc(capacity, sizeof *entries);
    if (!entries) return false;
    for (size_t i = 0; i < ring->count; i++)
        entries[i] = *tv_ring_at(ring, i);
    tv_free(ring->entries);
    *ring = (struct tv_ring){entries, capacity, 0, ring->count};
    return true;
}
