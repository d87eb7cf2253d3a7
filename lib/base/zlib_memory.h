/* Makes zlib take its memory from base/memory.h. */
#ifndef TV_BASE_ZLIB_MEMORY_H
#define TV_BASE_ZLIB_MEMORY_H

#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>

static inline void *tv_zlib_alloc(void *opaque, unsigned count, unsigned size)
{
    (void)opaque;
    return tv_alloc(count, size);
}

static inline void tv_zlib_free(void *opaque, void *block)
{
    (void)opaque;
    tv_free(block);
}

#define TV_ZLIB_STREAM ((z_stream){.zalloc = tv_zlib_alloc, .zfree = tv_zlib_free})

#endif
