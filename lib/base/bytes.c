#include "base/bytes.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

char *tv_bytes_reserve(struct tv_bytes *bytes, size_t n_more)
{
    if (bytes->failed) return NULL;
    if (TV_UNLIKELY(!bytes->data || n_more > bytes->capacity - bytes->size)) {
        bytes->failed = n_more > SIZE_MAX / 2 || !tv_reserve((void *)&bytes->data, &bytes->capacity,
                                                             TV_MAX(bytes->size + n_more, 64), 1);
        if (bytes->failed) return NULL;
    }
    return bytes->data + bytes->size;
}

void tv_bytes_add(struct tv_bytes *bytes, const void *data, size_t n_bytes)
{
    char *space = tv_bytes_reserve(bytes, n_bytes);
    if (!space || !n_bytes) return;
    memcpy(space, data, n_bytes);
    bytes->size += n_bytes;
}

void tv_bytes_add_text(struct tv_bytes *bytes, const char *text)
{
    tv_bytes_add(bytes, text, strlen(text));
}

void tv_bytes_add_char(struct tv_bytes *bytes, char c)
{
    tv_bytes_add(bytes, &c, 1);
}

void tv_bytes_printf(struct tv_bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *space = tv_bytes_reserve(bytes, length < 0 ? SIZE_MAX : (size_t)length);
    if (!space) return;
    va_start(arguments, format);
    vsnprintf(space, (size_t)length + 1, format, arguments); /* the NUL may land in the padding */
    va_end(arguments);
    bytes->size += (size_t)length;
}

char *tv_bytes_keep(const struct tv_bytes *bytes, struct tv_arena *arena)
{
    return bytes->failed ? NULL : tv_arena_text(arena, bytes->data, bytes->size);
}

void tv_bytes_release(struct tv_bytes *bytes)
{
    tv_free(bytes->data);
    *bytes = (struct tv_bytes){0};
}
