#include "base/arena.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

#define ALIGNMENT 16
#define FIRST_BLOCK_BYTES ((size_t)2 << 10)
/* Blocks double up to the first size, and then grow slowly until they get huge pages. */
#define LARGE_BLOCK_BYTES ((size_t)256 << 10)
#define LARGEST_BLOCK_BYTES ((size_t)8 << 20)

struct tv_arena_block {
    struct tv_arena_block *next;
    size_t n_bytes;
    _Alignas(ALIGNMENT) char bytes[];
};

struct tv_arena_cleanup {
    struct tv_arena_cleanup *next;
    void (*cleanup)(void *);
    void *object;
};

static char *take_from_new_block(struct tv_arena *arena, size_t n_bytes)
{
    if (n_bytes > SIZE_MAX / 2) return NULL;
    const size_t last = arena->blocks ? arena->blocks->n_bytes : FIRST_BLOCK_BYTES / 2;
    const size_t usual = last < LARGE_BLOCK_BYTES ? TV_MIN(2 * last, LARGE_BLOCK_BYTES)
                                                  : TV_MIN(last + last / 16, LARGEST_BLOCK_BYTES);
    /* A large request gets a block to itself, so the room left in the current one is not wasted. */
    const bool alone = arena->blocks && n_bytes > usual / 4;
    const size_t size = alone ? n_bytes : TV_MAX(n_bytes, usual);
    struct tv_arena_block *block = tv_alloc(1, sizeof *block + size);
    if (!block) return NULL;
    struct tv_arena_block **link = alone ? &arena->blocks->next : &arena->blocks;
    block->next = *link;
    block->n_bytes = size;
    *link = block;
    if (!alone) {
        arena->next = block->bytes + n_bytes;
        arena->n_free = size - n_bytes;
    }
    return block->bytes;
}

bool tv_arena_expect(struct tv_arena *arena, size_t n_bytes)
{
    if (arena->blocks) return true;
    char *const bytes = take_from_new_block(arena, n_bytes);
    if (!bytes) return false;
    arena->next = bytes;
    arena->n_free = arena->blocks->n_bytes;
    return true;
}

static inline char *take(struct tv_arena *arena, size_t n_bytes, size_t alignment)
{
    const size_t gap = -(uintptr_t)arena->next & (alignment - 1);
    if (!arena->next || gap > arena->n_free || n_bytes > arena->n_free - gap)
        return take_from_new_block(arena, n_bytes);
    char *taken = arena->next + gap;
    arena->next = taken + n_bytes;
    arena->n_free -= gap + n_bytes;
    return taken;
}

static void *take_array(struct tv_arena *arena, size_t count, size_t size)
{
    size_t n_bytes = 0;
    return __builtin_mul_overflow(count, size, &n_bytes) ? NULL : take(arena, n_bytes, ALIGNMENT);
}

void *tv_arena_array(struct tv_arena *arena, size_t count, size_t size)
{
    void *array = take_array(arena, count, size);
    return array ? memset(array, 0, count * size) : NULL;
}

char *tv_arena_bytes(struct tv_arena *arena, size_t n_bytes)
{
    return take(arena, n_bytes, 1);
}

void *tv_arena_copy(struct tv_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = take_array(arena, count, size);
    if (copy && count && size) memcpy(copy, items, count * size);
    return copy;
}

char *tv_arena_text(struct tv_arena *arena, const char *bytes, size_t n_bytes)
{
    char *text = take(arena, n_bytes + 1, 1);
    if (!text) return NULL;
    if (n_bytes) memcpy(text, bytes, n_bytes);
    text[n_bytes] = '\0';
    return text;
}

char *tv_arena_printf(struct tv_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : take(arena, (size_t)length + 1, 1);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

bool tv_arena_defer(struct tv_arena *arena, void (*cleanup)(void *), void *object)
{
    struct tv_arena_cleanup *entry = TV_NEW(arena, struct tv_arena_cleanup);
    if (!entry) {
        cleanup(object);
        return false;
    }
    *entry = (struct tv_arena_cleanup){arena->cleanups, cleanup, object};
    arena->cleanups = entry;
    return true;
}

void tv_arena_release(struct tv_arena *arena)
{
    for (const struct tv_arena_cleanup *entry = arena->cleanups; entry; entry = entry->next)
        entry->cleanup(entry->object);
    /* Emptied first, because an arena may live in one of its own blocks. */
    struct tv_arena_block *block = arena->blocks;
    *arena = (struct tv_arena){0};
    while (block) {
        struct tv_arena_block *next = block->next;
        tv_free(block);
        block = next;
    }
}
