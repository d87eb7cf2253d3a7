#include "expr/aggregate/kinds.h"

void *tv_slots_create(const struct tv_aggregate *aggregate)
{
    struct tv_slots *const slots = tv_alloc_zeroed(1, sizeof *slots);
    if (!slots) return NULL;
    slots->aggregate = aggregate;
    slots->slot_size = ((const struct tv_slotted *)aggregate)->slot_size;
    return slots;
}

void tv_slots_destroy(void *state)
{
    struct tv_slots *const slots = state;
    if (!slots) return;
    tv_free(slots->at);
    tv_sum_pool_release(&slots->pool);
    tv_arena_release(&slots->text);
    tv_free(slots);
}

bool tv_slots_grow(void *state, size_t n_groups)
{
    struct tv_slots *const slots = state;
    if (n_groups <= slots->n_groups) return true;
    if (!tv_reserve(&slots->at, &slots->capacity, n_groups, slots->slot_size)) return false;
    memset(slots->at + slots->n_groups * slots->slot_size, 0,
           (n_groups - slots->n_groups) * slots->slot_size);
    slots->n_groups = n_groups;
    return true;
}
