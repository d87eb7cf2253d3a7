/* Finds where fields end, 64 bytes at a time, in text whose quoting is regular. */
#ifndef TV_FORMAT_CSV_SCAN_H
#define TV_FORMAT_CSV_SCAN_H

#include "base/compiler.h"

#define TV_CSV_BLOCK_BYTES 64

/* Zero all but the separator to start at the beginning of a row. */
struct tv_csv_scan {
    char separator;

    size_t n_ends;
    size_t n_rows;     /* line feeds outside quotes */
    bool is_irregular; /* a quote or carriage return stands where RFC 4180 has none: nothing else holds */
    bool has_quotes;
    bool has_escapes; /* a doubled quote */
    bool has_breaks;  /* a line end inside quotes */
    bool has_returns;
    bool has_high_bytes; /* not ASCII */

    /* Of the byte before the next block, each 0 or 1. */
    struct tv_csv_carry {
        uint64_t in_quotes;
        uint64_t in_field; /* neither a field's end nor the start of the text */
        uint64_t closes;
        uint64_t is_return;
    } carry;
};

/* Scans text[from] to text[to - 1], appending to `ends` the offset of each separator and line feed outside
 * quotes. `ends` has room for one more for each byte, and TV_CSV_BLOCK_BYTES besides.
 * Only the last call may cover part of a block. */
typedef void tv_csv_scanner(struct tv_csv_scan *scan, const char *text, size_t from, size_t to,
                            uint32_t *ends);

tv_csv_scanner tv_csv_scan_scalar, tv_csv_scan_avx2, tv_csv_scan_neon;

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

#endif
