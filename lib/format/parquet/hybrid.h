/* Parquet's hybrid of run lengths and bit packing, for levels, dictionary codes and bools. */
#ifndef TV_FORMAT_PARQUET_HYBRID_H
#define TV_FORMAT_PARQUET_HYBRID_H

#include "base/context.h"
#include "format/parquet/thrift.h"

#define TV_HYBRID_MAX_WIDTH 32

/* Set the first three members. The bytes are followed by TV_PADDING. */
struct tv_hybrid {
    struct tv_scan in; /* fails when the values run out */
    unsigned width;
    enum tv_simd_level simd;
    size_t n_left;      /* in the current run */
    const char *packed; /* the run's bits, or NULL if it repeats `value` */
    size_t n_taken;     /* from `packed` */
    uint32_t value;
};

/* The bits that numbers up to this one need. */
static inline unsigned tv_bit_width(uint32_t greatest)
{
    return greatest == 0 ? 0 : 32 - (unsigned)__builtin_clz(greatest);
}

/* Makes all the remaining bytes one packed run, as plain bools are. */
void tv_hybrid_all_packed(struct tv_hybrid *hybrid);
/* False if there are fewer than n values. */
TV_MUST_CHECK bool tv_hybrid_read(struct tv_hybrid *hybrid, size_t n, uint32_t *values);
/* The same, with a byte for each value: whether it equals `wanted`. */
TV_MUST_CHECK bool tv_hybrid_read_flags(struct tv_hybrid *hybrid, size_t n, uint32_t wanted, uint8_t *flags);
TV_MUST_CHECK bool tv_hybrid_skip(struct tv_hybrid *hybrid, size_t n);
/* Consumes the next n values if they are all in one run of this value. */
bool tv_hybrid_skip_repeats(struct tv_hybrid *hybrid, size_t n, uint32_t value);

/* Appends values of a width from 1 up. */
void tv_hybrid_write(struct tv_bytes *out, const uint32_t *values, size_t n, unsigned width);

/* Unpacks groups of eight values of at most TV_UNPACK_AVX2_MAX_WIDTH bits. */
#define TV_UNPACK_AVX2_MAX_WIDTH 25
void tv_unpack_avx2(const char *packed, unsigned width, size_t n_groups, uint32_t *values);

#endif
