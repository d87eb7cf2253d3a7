/* Memory that shares one lifetime. A zeroed arena is empty and ready. Not thread-safe. */
#ifndef TV_BASE_ARENA_H
#define TV_BASE_ARENA_H

#include "base/compiler.h"

struct tv_arena {
    struct tv_arena_block *blocks;
    char *next;
    size_t n_free;
    struct tv_arena_cleanup *cleanups;
};

/* Gives an arena that is still empty one block of this size, where it would grow to it by small ones. */
TV_MUST_CHECK bool tv_arena_expect(struct tv_arena *arena, size_t n_bytes);

/* All return NULL without memory. */
TV_MUST_CHECK void *tv_arena_array(struct tv_arena *arena, size_t count, size_t size); /* zeroed, aligned */
TV_MUST_CHECK char *tv_arena_bytes(struct tv_arena *arena, size_t n_bytes);            /* neither */
TV_MUST_CHECK void *tv_arena_copy(struct tv_arena *arena, const void *items, size_t count, size_t size);
TV_MUST_CHECK char *tv_arena_text(struct tv_arena *arena, const char *bytes, size_t n_bytes); /* adds a NUL */
TV_MUST_CHECK char *tv_arena_printf(struct tv_arena *arena, const char *format, ...) TV_PRINTF(2, 3);
#define TV_NEW(arena, type) ((type *)tv_arena_array(arena, 1, sizeof(type)))

/* Calls cleanup(object) at release, latest first. If that cannot be noted, calls it now and says false. */
TV_MUST_CHECK bool tv_arena_defer(struct tv_arena *arena, void (*cleanup)(void *), void *object);

void tv_arena_release(struct tv_arena *arena);
#define TV_AUTO_ARENA __attribute__((cleanup(tv_arena_release)))

#endif
