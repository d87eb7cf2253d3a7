#include "base/text_set.h"

#include "base/list.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static size_t *slot_of(const struct tv_text_set *set, const char *text)
{
    for (uint64_t place = XXH3_64bits(text, strlen(text));; place++) {
        size_t *const slot = &set->slots[place & (set->n_slots - 1)];
        if (*slot == 0 || strcmp(set->at[*slot - 1], text) == 0) return slot;
    }
}

size_t tv_text_set_find(const struct tv_text_set *set, const char *text)
{
    return set->count > 0 ? *slot_of(set, text) - 1 : TV_NO_TEXT;
}

size_t tv_text_set_add(struct tv_arena *arena, struct tv_text_set *set, const char *text)
{
    if (!text) return TV_NO_TEXT;
    if (2 * set->count >= set->n_slots) {
        const size_t n_slots = TV_MAX(2 * set->n_slots, (size_t)16);
        size_t *const slots = tv_arena_array(arena, n_slots, sizeof *slots);
        if (!slots) return TV_NO_TEXT;
        set->slots = slots;
        set->n_slots = n_slots;
        for (size_t i = 0; i < set->count; i++)
            *slot_of(set, set->at[i]) = i + 1;
    }
    size_t *const slot = slot_of(set, text);
    if (*slot > 0) return *slot - 1;
    const char *const copy = tv_arena_text(arena, text, strlen(text));
    if (!copy || !TV_PUSH(arena, *set, copy)) return TV_NO_TEXT;
    *slot = set->count;
    return set->count - 1;
}
