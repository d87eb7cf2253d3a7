#include "format/csv/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define SCAN_TARGET __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))
#define ENDS_PER_STORE 16

SCAN_TARGET TV_INLINE uint64_t find(__m512i bytes, char byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

SCAN_TARGET TV_INLINE struct tv_csv_masks masks_of(const char *block, char separator, bool is_bare)
{
    const __m512i bytes = _mm512_loadu_si512(block);
    struct tv_csv_masks masks = {.separators = find(bytes, separator), .line_feeds = find(bytes, '\n')};
    /* As signed bytes, those that are not ASCII are below the quote too. */
    const uint64_t low = _mm512_cmple_epi8_mask(bytes, _mm512_set1_epi8('"'));
    if (!is_bare || _mm512_mask_cmpneq_epi8_mask(low, bytes, _mm512_set1_epi8(' ')) &
                        ~(masks.line_feeds | masks.separators)) {
        masks.quotes = find(bytes, '"');
        masks.returns = find(bytes, '\r');
        masks.has_high_bytes = _mm512_movepi8_mask(bytes) != 0;
    }
    return masks;
}

SCAN_TARGET TV_INLINE uint32_t *compress_ends(uint32_t *out, uint32_t base, uint64_t bits)
{
    const __m512i places =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    uint32_t *const stop = out + __builtin_popcountll(bits);
    /* The form that zeroes the other bytes waits for its old register on some CPUs. */
    __m512i found = _mm512_mask_compress_epi8(places, bits, places);
    for (;;) {
        _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(found)),
                                                  _mm512_set1_epi32((int)base)));
        out += ENDS_PER_STORE;
        if (out >= stop) return stop;
        found = _mm512_alignr_epi32(found, found, ENDS_PER_STORE / 4);
    }
}

#define SCAN_NAME tv_csv_scan_avx512
#define SCAN_PARITY(bits) TV_CARRYLESS_PARITY(bits)
#define SCAN_LIST compress_ends
#include "format/csv/scan_template.h"
#endif
