/* Makes liblzma and libbz2 take their memory from base/memory.h. */
#ifndef TV_BASE_CODEC_MEMORY_H
#define TV_BASE_CODEC_MEMORY_H

#include "base/zlib_memory.h"

#include <bzlib.h>
#include <lzma.h>

static inline void *tv_lzma_alloc(void *opaque, size_t count, size_t size)
{
    (void)opaque;
    return tv_alloc(count, size);
}

static inline void *tv_bzip2_alloc(void *opaque, int count, int size)
{
    return tv_lzma_alloc(opaque, (size_t)count, (size_t)size);
}

static inline lzma_stream tv_lzma_stream(void)
{
    static const lzma_allocator allocator = {tv_lzma_alloc, tv_zlib_free, NULL};
    return (lzma_stream){.allocator = &allocator};
}

#define TV_BZIP2_STREAM ((bz_stream){.bzalloc = tv_bzip2_alloc, .bzfree = tv_zlib_free})

#endif
