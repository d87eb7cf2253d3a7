#include "value/str.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define WIDE __attribute__((target("avx512f,avx512bw,avx512vbmi,bmi,bmi2")))
#define BLOCK_BYTES ((size_t)64)

/* For each first byte from 0xc0 on, the range of the second. It is empty for one that starts nothing. */
struct ranges {
    __m512i least;
    __m512i greatest;
};

WIDE static struct ranges second_bytes(void)
{
    uint8_t least[BLOCK_BYTES], greatest[BLOCK_BYTES];
    for (unsigned first = 0xc0; first <= UINT8_MAX; first++) {
        least[first - 0xc0] = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
        greatest[first - 0xc0] = first < 0xc2 || first > 0xf4 ? 0
                                 : first == 0xed              ? 0x9f
                                 : first == 0xf4              ? 0x8f
                                                              : 0xbf;
    }
    return (struct ranges){_mm512_loadu_si512(least), _mm512_loadu_si512(greatest)};
}

/* The block at an offset, with zeros past the end. */
WIDE TV_INLINE __m512i load(const char *bytes, size_t n_bytes, size_t at)
{
    const size_t n_left = TV_MIN(n_bytes - TV_MIN(n_bytes, at), BLOCK_BYTES);
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)n_left),
                                   (const void *)((uintptr_t)bytes + at));
}

/* A bit for each faulty byte. *owed has those of the block that must continue a character, and then those of
 * the next. */
WIDE TV_INLINE uint64_t check_block(const struct ranges *ranges, __m512i block, __m512i seconds,
                                    uint64_t *owed)
{
    const uint64_t of_2 = _mm512_cmpge_epu8_mask(block, _mm512_set1_epi8((char)0xc0));
    const uint64_t of_3 = _mm512_cmpge_epu8_mask(block, _mm512_set1_epi8((char)0xe0));
    const uint64_t of_4 = _mm512_cmpge_epu8_mask(block, _mm512_set1_epi8((char)0xf0));
    const uint64_t continuing = _mm512_cmplt_epi8_mask(block, _mm512_set1_epi8((char)0xc0));
    const uint64_t faults = continuing ^ (*owed | of_2 << 1 | of_3 << 2 | of_4 << 3);
    *owed = of_2 >> 63 | of_3 >> 62 | of_4 >> 61;
    return faults |
           _mm512_mask_cmplt_epu8_mask(of_2, seconds, _mm512_permutexvar_epi8(block, ranges->least)) |
           _mm512_mask_cmpgt_epu8_mask(of_2, seconds, _mm512_permutexvar_epi8(block, ranges->greatest));
}

/* Two blocks at a time, so that the length of usual text makes no branch. */
WIDE bool tv_str_all_utf8_avx512(const tv_str *texts, size_t n_texts)
{
    const struct ranges ranges = second_bytes();
    uint64_t faults = 0;
    for (size_t i = 0; i < n_texts; i++) {
        const char *const bytes = tv_str_data(&texts[i]);
        const size_t n_bytes = tv_str_size(&texts[i]);
        uint64_t owed = 0;
        for (size_t at = 0; at < n_bytes && !faults; at += 2 * BLOCK_BYTES) {
            const __m512i first = load(bytes, n_bytes, at), second = load(bytes, n_bytes, at + BLOCK_BYTES);
            if ((_mm512_movepi8_mask(_mm512_or_si512(first, second)) | owed) == 0) continue;
            faults |= check_block(&ranges, first, load(bytes, n_bytes, at + 1), &owed);
            faults |= check_block(&ranges, second, load(bytes, n_bytes, at + BLOCK_BYTES + 1), &owed);
        }
        faults |= owed;
    }
    return faults == 0;
}
#endif
