/* What kernels for AVX-512 share. Call those only where tv_simd_has_avx512 holds. x86-64 only. */
#ifndef TV_BASE_AVX512_H
#define TV_BASE_AVX512_H

#include "base/compiler.h"

#include <immintrin.h>

#define TV_AVX512   \
    __attribute__(( \
        target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))

/* Masks of the first and the last byte of each quarter, which is a 128-bit lane. */
#define TV_FIRST_BYTES UINT64_C(0x0001000100010001)
#define TV_LAST_BYTES UINT64_C(0x8000800080008000)

TV_AVX512 TV_INLINE __m512i tv_each_word(int64_t word)
{
    return _mm512_set1_epi64(word);
}

TV_AVX512 TV_INLINE __m512i tv_each_byte(int byte)
{
    return _mm512_set1_epi8((char)byte);
}

/* 0 to 15 in each quarter. */
TV_AVX512 TV_INLINE __m512i tv_places_in_quarters(void)
{
    return _mm512_broadcast_i32x4(_mm_set_epi64x(0x0f0e0d0c0b0a0908, 0x0706050403020100));
}

TV_AVX512 TV_INLINE __m512i tv_load_quarters(const void *a, const void *b, const void *c, const void *d)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu2_m128i(b, a)), _mm256_loadu2_m128i(d, c),
                              1);
}

/* Fills each quarter with one byte of a word: of words 0 to 3 for half 0, or of words 4 to 7. */
TV_AVX512 TV_INLINE __m512i tv_spread_byte(__m512i words, unsigned half, unsigned byte)
{
    const int64_t each = 0x0101010101010101;
    const __m512i firsts =
        _mm512_set_epi64(24 * each, 24 * each, 16 * each, 16 * each, 8 * each, 8 * each, 0, 0);
    return _mm512_permutexvar_epi8(_mm512_add_epi8(firsts, tv_each_byte((int)(32 * half + byte))), words);
}

/* Fills each quarter with a word of `low` and then the same word of `high`, for such a half. */
TV_AVX512 TV_INLINE __m512i tv_pair_words(__m512i low, __m512i high, unsigned half)
{
    return _mm512_permutex2var_epi64(
        low, _mm512_add_epi64(_mm512_set_epi64(11, 3, 10, 2, 9, 1, 8, 0), tv_each_word(4 * (int64_t)half)),
        high);
}

#endif
