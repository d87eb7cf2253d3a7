/* Lists that grow in an arena. A list is any struct with `count` and `at`, and a zeroed one is empty. */
#ifndef TV_BASE_LIST_H
#define TV_BASE_LIST_H

#include "base/arena.h"

/* A list's capacity is the next power of two, so it needs no member of its own. */
TV_MUST_CHECK static inline bool tv_list_reserve(struct tv_arena *arena, void *at, size_t count, size_t size)
{
    if (count & (count - 1)) return true;
    void *const longer = tv_arena_array(arena, count ? 2 * count : 1, size);
    if (longer && count) memcpy(longer, *(void **)at, count * size);
    if (longer) *(void **)at = longer;
    return longer != NULL;
}

/* Appends an item. False without memory. */
#define TV_PUSH(arena, list, ...)                                                                \
    (tv_list_reserve(arena, (void *)&(list).at, (list).count, sizeof(__typeof__(*(list).at))) && \
     ((list).at[(list).count] = (__VA_ARGS__), ++(list).count))

/* Just past the last item. An empty list may have a null pointer, to which C does not let even 0 be added. */
#define TV_END(list) ((list).count ? (list).at + (list).count : (list).at)

#endif
