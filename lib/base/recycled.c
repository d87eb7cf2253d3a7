#include "base/recycled.h"

char *tv_recycled_reserve(struct tv_recycled_buffer *recycled, size_t n_bytes, size_t n_kept)
{
    struct tv_buffer *const old = recycled->buffer;
    if (old && recycled->capacity >= n_bytes && old->shared.references == 1) return old->bytes;
    n_bytes += n_bytes / 32; /* the next request is often a little larger */
    /* Freed first where it can be, so that two large buffers are not held at once. */
    if (n_kept == 0) tv_recycled_release(recycled);
    struct tv_buffer *const fresh = tv_buffer_new(n_bytes);
    if (!fresh) return NULL;
    if (recycled->buffer) memcpy(fresh->bytes, recycled->buffer->bytes, n_kept);
    tv_recycled_release(recycled);
    *recycled = (struct tv_recycled_buffer){fresh, n_bytes};
    return fresh->bytes;
}

void tv_recycled_release(struct tv_recycled_buffer *recycled)
{
    if (recycled->buffer) tv_shared_release(&recycled->buffer->shared);
    *recycled = (struct tv_recycled_buffer){0};
}
