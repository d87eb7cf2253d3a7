/* A growing byte string. A zeroed one is empty and ready. */
#ifndef TV_BASE_BYTES_H
#define TV_BASE_BYTES_H

#include "base/arena.h"

/* After an allocation fails, `failed` stays set and appends do nothing: append freely, then check once. */
struct tv_bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Room for n_more bytes (and TV_PADDING) at the end, or NULL. The caller adds what it writes to `size`. */
TV_MUST_CHECK char *tv_bytes_reserve(struct tv_bytes *bytes, size_t n_more);
void tv_bytes_add(struct tv_bytes *bytes, const void *data, size_t n_bytes);
void tv_bytes_add_text(struct tv_bytes *bytes, const char *text);
void tv_bytes_add_char(struct tv_bytes *bytes, char c);
void tv_bytes_printf(struct tv_bytes *bytes, const char *format, ...) TV_PRINTF(2, 3);
/* The content as a C string in the arena, or NULL if anything failed. */
TV_MUST_CHECK char *tv_bytes_keep(const struct tv_bytes *bytes, struct tv_arena *arena);

void tv_bytes_release(struct tv_bytes *bytes);
#define TV_AUTO_BYTES __attribute__((cleanup(tv_bytes_release)))

#endif
