#include "base/room.h"

char *tv_room_fit(struct tv_room *room, size_t n_bytes, size_t n_kept)
{
    struct tv_buffer *const old = room->buffer;
    if (old && room->capacity >= n_bytes && old->shared.references == 1) return old->bytes;
    n_bytes += n_bytes / 32; /* the next request is often a little larger */
    /* Freed first where it can be, so that two large buffers are not held at once. */
    if (n_kept == 0) tv_room_release(room);
    struct tv_buffer *const fresh = tv_buffer_new(n_bytes);
    if (!fresh) return NULL;
    if (room->buffer) memcpy(fresh->bytes, room->buffer->bytes, n_kept);
    tv_room_release(room);
    *room = (struct tv_room){fresh, n_bytes};
    return fresh->bytes;
}

void tv_room_release(struct tv_room *room)
{
    if (room->buffer) tv_shared_release(&room->buffer->shared);
    *room = (struct tv_room){0};
}
