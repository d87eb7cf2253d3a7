#include "expr/scalar/range.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

/* The places of the bits that are set in each mask of four. */
static const _Alignas(16) uint32_t set_bits[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};

/* All ones in each of four lanes whose value lies outside the range. */
TV_INLINE AVX2 __m256i find_outside(const struct tv_range *range, enum tv_storage storage, const void *values,
                                    size_t row)
{
    if (storage == TV_STORE_I64) {
        const __m256i four = _mm256_loadu_si256((const __m256i *)((const int64_t *)values + row));
        return _mm256_or_si256(_mm256_cmpgt_epi64(_mm256_set1_epi64x(range->low.i64), four),
                               _mm256_cmpgt_epi64(four, _mm256_set1_epi64x(range->high.i64)));
    }
    if (storage == TV_STORE_F64) {
        const __m256d four = _mm256_loadu_pd((const double *)values + row);
        return _mm256_castpd_si256(
            _mm256_or_pd(_mm256_cmp_pd(four, _mm256_set1_pd(range->low.f64), _CMP_NGE_UQ),
                         _mm256_cmp_pd(four, _mm256_set1_pd(range->high.f64), _CMP_NLE_UQ)));
    }
    const __m256i *const pairs = (const __m256i *)((const tv_str *)values + row);
    const __m256i wanted = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)&range->low));
    const __m256i front = _mm256_cmpeq_epi64(_mm256_loadu_si256(pairs), wanted);
    const __m256i back = _mm256_cmpeq_epi64(_mm256_loadu_si256(pairs + 1), wanted);
    /* Unpacking leaves the rows in the order 0, 2, 1, 3. */
    const __m256i equal =
        _mm256_and_si256(_mm256_unpacklo_epi64(front, back), _mm256_unpackhi_epi64(front, back));
    return _mm256_xor_si256(_mm256_permute4x64_epi64(equal, _MM_SHUFFLE(3, 1, 2, 0)), _mm256_set1_epi64x(-1));
}

TV_INLINE AVX2 size_t select_fours(struct tv_range range, enum tv_storage storage, const void *values,
                                   size_t n_rows, uint32_t *restrict kept)
{
    const unsigned flip = range.outside ? 0 : 0xf;
    __m128i first = _mm_setzero_si128();
    size_t n_kept = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < n_rows; row += 4) {
        const __m256i outside = find_outside(&range, storage, values, row);
        const unsigned mask = (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(outside)) ^ flip;
        _mm_storeu_si128((__m128i *)(kept + n_kept),
                         _mm_add_epi32(first, _mm_load_si128((const __m128i *)set_bits[mask])));
        n_kept += (size_t)__builtin_popcount(mask);
        first = _mm_add_epi32(first, _mm_set1_epi32(4));
    }
    return n_kept;
}

AVX2 size_t tv_range_select_avx2(const struct tv_range *range, const void *values, size_t n_rows,
                                 uint32_t *kept)
{
    if (range->storage == TV_STORE_I64) return select_fours(*range, TV_STORE_I64, values, n_rows, kept);
    if (range->storage == TV_STORE_F64) return select_fours(*range, TV_STORE_F64, values, n_rows, kept);
    return select_fours(*range, TV_STORE_STR, values, n_rows, kept);
}
#endif
