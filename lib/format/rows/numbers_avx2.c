/* Short numbers, four at a time. */
#include "format/rows/numbers.h"

#if defined(__x86_64__)
#include "value/digits.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

/* Read from an offset, this is the shuffle that moves text so many bytes towards its start. */
static const uint8_t rising[32] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* As tv_eight_digits, in each lane. */
AVX2 TV_INLINE __m256i eight_digits(__m256i values)
{
    const __m256i high = _mm256_srli_epi64(_mm256_mul_epu32(values, _mm256_set1_epi64x(0xd1b71759)), 45);
    const __m256i low = _mm256_sub_epi64(values, _mm256_mul_epu32(high, _mm256_set1_epi64x(10000)));
    const __m256i fours = _mm256_or_si256(high, _mm256_slli_epi64(low, 32));
    const __m256i hundreds = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
    const __m256i rests = _mm256_sub_epi16(fours, _mm256_madd_epi16(hundreds, _mm256_set1_epi32(100)));
    const __m256i twos = _mm256_or_si256(hundreds, _mm256_slli_epi32(rests, 16));
    const __m256i tens = _mm256_mulhi_epu16(twos, _mm256_set1_epi16(6554));
    return _mm256_sub_epi16(_mm256_slli_epi16(twos, 8),
                            _mm256_mullo_epi16(tens, _mm256_set1_epi16((10 << 8) - 1)));
}

/* Integers below 2^52 pass to and from a double through its low bits. The added half keeps the product's
 * rounding away from every whole number. */
AVX2 TV_INLINE __m256i divide_by_1e8(__m256i values)
{
    const __m256d bias = _mm256_set1_pd(0x1p52);
    const __m256d raised =
        _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(values), bias), _mm256_set1_pd(0x1p52 - 0.5));
    const __m256d quotients = _mm256_floor_pd(_mm256_mul_pd(raised, _mm256_set1_pd(1e-8)));
    return _mm256_castpd_si256(_mm256_xor_pd(_mm256_add_pd(quotients, bias), bias));
}

/* How 16 digits become text that ends with the 16th byte. */
struct layout {
    __m256i shuffle; /* makes room for the point */
    __m256i chars;   /* added afterwards */
    uint32_t shown;  /* bits of the last whole digit, and of the last decimal that is never trimmed */
};

AVX2 TV_INLINE struct layout layout_for(unsigned scale, unsigned max_trimmed)
{
    const __m256i places = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)rising));
    const __m256i point_place = _mm256_set1_epi8((char)(scale > 0 ? 15 - (int)scale : -1));
    const __m256i is_point = _mm256_cmpeq_epi8(places, point_place);
    const uint32_t last_whole = scale > 0 ? 1U << (14 - scale) : 1U << 15;
    return (struct layout){
        .shuffle = _mm256_or_si256(_mm256_sub_epi8(places, _mm256_cmpgt_epi8(point_place, places)), is_point),
        .chars = _mm256_blendv_epi8(_mm256_set1_epi8('0'), _mm256_set1_epi8('.'), is_point),
        .shown = last_whole | (max_trimmed < scale ? 1U << (15 - max_trimmed) : 0),
    };
}

AVX2 TV_INLINE void put_number(tv_str *cell, __m128i text, uint32_t shown, bool negative, bool trims)
{
    const unsigned start = _tzcnt_u32(shown) - negative;
    const unsigned end = trims ? 32 - (unsigned)__builtin_clz(shown) : 16;
    text = _mm_shuffle_epi8(text, _mm_loadu_si128((const __m128i *)(rising + start)));
    _mm_storeu_si128((__m128i *)cell, _mm_xor_si128(text, _mm_cvtsi32_si128(negative ? '0' ^ '-' : 0)));
    cell->bytes[TV_STR_INLINE_BYTES] = (char)(end - start);
}

/* Each half of `digits` is one number: the first of `values`, and the third. */
AVX2 TV_INLINE void put_two(const struct layout *layout, __m256i digits, const int64_t *values,
                            bool has_signs, bool trims, tv_str *cells)
{
    digits = _mm256_shuffle_epi8(digits, layout->shuffle);
    const uint32_t nonzero =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(digits, _mm256_setzero_si256()));
    const __m256i text = _mm256_add_epi8(digits, layout->chars);
    put_number(&cells[0], _mm256_castsi256_si128(text), (trims ? nonzero & 0xffff : nonzero) | layout->shown,
               has_signs && values[0] < 0, trims);
    put_number(&cells[2], _mm256_extracti128_si256(text, 1), nonzero >> 16 | layout->shown,
               has_signs && values[2] < 0, trims);
}

AVX2 TV_INLINE size_t put_fours(const int64_t *values, size_t n_values, const struct layout *layout,
                                bool has_signs, bool trims, tv_str *cells)
{
    size_t i = 0;
    for (; i + 4 <= n_values; i += 4) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(values + i));
        __m256i high = _mm256_setzero_si256();
        if (has_signs) {
            const __m256i signs = _mm256_cmpgt_epi64(high, low);
            low = _mm256_sub_epi64(_mm256_xor_si256(low, signs), signs);
        }
        if (_mm256_movemask_epi8(_mm256_cmpgt_epi64(low, _mm256_set1_epi64x(TV_1E8 - 1)))) {
            high = divide_by_1e8(low);
            low = _mm256_sub_epi64(low, _mm256_mul_epu32(high, _mm256_set1_epi64x(TV_1E8)));
            high = eight_digits(high);
        }
        low = eight_digits(low);
        put_two(layout, _mm256_unpacklo_epi64(high, low), values + i, has_signs, trims, cells + i);
        put_two(layout, _mm256_unpackhi_epi64(high, low), values + i + 1, has_signs, trims, cells + i + 1);
    }
    return i;
}

AVX2 size_t tv_short_numbers_avx2(const int64_t *values, size_t n_values, unsigned scale,
                                  unsigned max_trimmed, tv_str *cells)
{
    uint64_t signs = 0;
    uint64_t bits = 0;
    for (size_t i = 0; i < n_values; i++) {
        signs |= (uint64_t)values[i];
        bits |= tv_magnitude(values[i]);
    }
    if (bits >= TV_SHORT_UNITS_LIMIT) return 0;
    const struct layout layout = layout_for(scale, max_trimmed);
    if (signs >> 63) return put_fours(values, n_values, &layout, true, true, cells);
    if (max_trimmed > 0) return put_fours(values, n_values, &layout, false, true, cells);
    return put_fours(values, n_values, &layout, false, false, cells);
}
#endif
