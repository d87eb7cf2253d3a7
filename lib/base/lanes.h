/* Sixteen bytes at a time, in registers that every x86-64 and AArch64 processor has. */
#ifndef TV_BASE_LANES_H
#define TV_BASE_LANES_H

#include "base/compiler.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef uint8_t tv_lanes __attribute__((vector_size(16)));

TV_INLINE tv_lanes tv_lanes_load(const void *unaligned)
{
    tv_lanes lanes;
    memcpy(&lanes, unaligned, sizeof lanes);
    return lanes;
}

/* A bit for each lane in which a comparison holds, the first lane lowest. */
#define tv_lanes_bits(comparison) tv_lanes_top_bits((tv_lanes)(comparison))

TV_INLINE unsigned tv_lanes_top_bits(tv_lanes lanes)
{
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_epi8((__m128i)lanes);
#else
    /* The product moves the top bit of each byte into the last byte. */
    const uint64_t gather = UINT64_C(0x0002040810204081);
    uint64_t words[2];
    lanes &= 0x80;
    memcpy(words, &lanes, sizeof words);
    return (unsigned)(words[0] * gather >> 56 | words[1] * gather >> 56 << 8);
#endif
}

#endif
