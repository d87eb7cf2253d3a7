/* A decoder of Snappy's block format, in place of snappy_uncompress. Pages of numbers are millions of tiny
 * literals and copies in turn, and libsnappy 1.1.9 calls memmove for each: with it, a filter over a Parquet
 * file takes 30 to 50% more CPU time in all. The library still compresses, and judges this in the tests. */
#ifndef TV_FORMAT_COLUMNAR_SNAPPY_H
#define TV_FORMAT_COLUMNAR_SNAPPY_H

#include "base/context.h"

#define TV_SNAPPY_MAX_TAGGED_LITERAL 60

/* The plain size that a block states, and in *n_header the bytes that state it; UINT64_MAX if it has none. */
uint64_t tv_snappy_size(const char *bytes, size_t n_bytes, size_t *n_header);

/* A block being decoded. Both its bytes and the room for the plain ones are followed by TV_PADDING. */
struct tv_snappy {
    const char *in;
    const char *in_end;
    char *plain;
    char *out; /* the end of what is decoded so far */
    char *out_end;
    bool uses_avx512;
};

/* False unless the block states exactly n_plain bytes. */
TV_MUST_CHECK bool tv_snappy_start(struct tv_snappy *snappy, const char *bytes, size_t n_bytes, char *plain,
                                   size_t n_plain, enum tv_simd_level simd);
/* Decodes at least up to `until`, which is not past the end. False if the block is damaged. */
TV_MUST_CHECK bool tv_snappy_advance(struct tv_snappy *snappy, const char *until);
/* Both at once, for the whole block. */
TV_MUST_CHECK bool tv_snappy_expand(const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                                    enum tv_simd_level simd);

/* Stops early near the ends, and at an element that is unusual or damaged. */
void tv_snappy_advance_avx512(struct tv_snappy *snappy, const char *until);
/* Likewise, and at any element that does not help to make one 64-bit value. */
void tv_snappy_advance_words_avx512(struct tv_snappy *snappy, const char *until);

#endif
