#include "format/csv/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define SCAN_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))

SCAN_TARGET TV_INLINE uint64_t top_bits(__m256i first, __m256i second)
{
    return (uint32_t)_mm256_movemask_epi8(first) | (uint64_t)(uint32_t)_mm256_movemask_epi8(second) << 32;
}

SCAN_TARGET TV_INLINE uint64_t find(__m256i first, __m256i second, char byte)
{
    const __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(first, wanted), _mm256_cmpeq_epi8(second, wanted));
}

/* The top bit of each byte that is a quote, a carriage return or not ASCII. */
SCAN_TARGET TV_INLINE __m256i unusual(__m256i bytes)
{
    return bytes | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')) |
           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r'));
}

SCAN_TARGET TV_INLINE struct tv_csv_masks masks_of(const char *block, char separator, bool is_bare)
{
    const __m256i first = _mm256_loadu_si256((const void *)block);
    const __m256i second = _mm256_loadu_si256((const void *)(block + 32));
    struct tv_csv_masks masks = {.separators = find(first, second, separator),
                                 .line_feeds = find(first, second, '\n')};
    if (!is_bare || _mm256_movemask_epi8(unusual(first) | unusual(second))) {
        masks.quotes = find(first, second, '"');
        masks.returns = find(first, second, '\r');
        masks.has_high_bytes = _mm256_movemask_epi8(first | second) != 0;
    }
    return masks;
}

#define SCAN_NAME tv_csv_scan_avx2
#define SCAN_PARITY(bits) TV_CARRYLESS_PARITY(bits)
#define SCAN_LOWEST(bits) _tzcnt_u64(bits)
#include "format/csv/scan_template.h"
#endif
