/* Finds where fields end, 64 bytes at a time, in text whose quoting is regular. */
#ifndef TV_FORMAT_CSV_SCAN_H
#define TV_FORMAT_CSV_SCAN_H

#include "base/context.h"

#define TV_CSV_BLOCK_BYTES 64

/* To start at the beginning of a row, give the separator, set every bit of carry.ends, and zero the rest. */
struct tv_csv_scan {
    char separator;

    size_t n_ends;
    size_t n_rows;     /* line feeds outside quotes */
    bool is_irregular; /* a quote or carriage return stands where RFC 4180 has none: nothing else holds */
    bool has_quotes;
    bool has_escapes; /* a doubled quote */
    bool has_breaks;  /* a line end inside quotes */
    bool has_returns;
    bool has_empties;    /* a field of no bytes */
    bool has_high_bytes; /* not ASCII */

    /* Masks of the block before the next. */
    struct tv_csv_carry {
        uint64_t ends;
        uint64_t quotes;
        uint64_t returns;
        uint64_t inside; /* quotes */
    } carry;
};

/* Scans text[from] to text[to - 1], appending to `ends` the offset of each separator and line feed outside
 * quotes. `ends` has room for one more for each byte, and TV_CSV_BLOCK_BYTES besides.
 * Only the last call may cover part of a block. */
typedef void tv_csv_scan_kernel(struct tv_csv_scan *scan, const char *text, size_t from, size_t to,
                                uint32_t *ends);

tv_csv_scan_kernel tv_csv_scan_scalar, tv_csv_scan_avx2, tv_csv_scan_avx512, tv_csv_scan_neon;

struct tv_csv_scanner {
    const char *name;
    tv_csv_scan_kernel *scan;
};

/* Those that the level and this CPU allow, the fastest first, and then a zeroed one. */
const struct tv_csv_scanner *tv_csv_scanners(enum tv_simd_level simd);

/* A bit for each byte of a block, the first byte lowest. */
struct tv_csv_masks {
    uint64_t separators;
    uint64_t line_feeds;
    uint64_t quotes;
    uint64_t returns;
    bool has_high_bytes;
};

/* Sets each bit that has an odd number of set bits at or below it. */
static inline uint64_t tv_running_parity(uint64_t bits)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* The same with PCLMUL: multiplying by all ones without carries adds each bit to every higher one. */
#define TV_CARRYLESS_PARITY(bits) \
    ((uint64_t)_mm_cvtsi128_si64( \
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)(bits)), _mm_set1_epi8(-1), 0)))

#endif
