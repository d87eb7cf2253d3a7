/* A counted buffer that is used again unless a vector still points into it. A zeroed one is empty. */
#ifndef TV_BASE_RECYCLED_H
#define TV_BASE_RECYCLED_H

#include "base/memory.h"

struct tv_recycled_buffer {
    struct tv_buffer *buffer;
    size_t capacity;
};

/* Makes room for n_bytes, keeping the first n_kept. NULL without memory. */
TV_MUST_CHECK char *tv_recycled_reserve(struct tv_recycled_buffer *recycled, size_t n_bytes, size_t n_kept);
void tv_recycled_release(struct tv_recycled_buffer *recycled);

#endif
