#include "expr/aggregate/kinds.h"

void *tv_slots_create(const struct tv_aggregate *aggregate)
{
    struct tv_slots *const slots = tv_alloc_zeroed(1, sizeof *slots);
    if (!slots) return NULL;
    slots->aggregate = aggregate;
    slots->slot_size = ((const struct tv_slotted *)aggregate)->slot_size;
    return slots;
}

void tv_slots_release(struct tv_slots *slots)
{
    tv_free(slots->at);
    tv_sum_pool_release(&slots->pool);
    tv_arena_release(&slots->text);
    *slots = (struct tv_slots){.aggregate = slots->aggregate, .slot_size = slots->slot_size};
}

void tv_slots_destroy(void *state)
{
    if (state) tv_slots_release(state);
    tv_free(state);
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
