#include "format/parquet/hybrid.h"

#if defined(__x86_64__)
#include <immintrin.h>

/* Each lane takes four values. A shuffle brings each the four bytes that hold it, and a shift aligns it. */
__attribute__((target("avx2"))) void tv_unpack_avx2(const char *packed, unsigned width, size_t n_groups,
                                                    uint32_t *values)
{
    const int upper = (int)width / 2; /* the byte in which the fifth value starts */
    const __m256i bits =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    const __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    const __m256i first_bytes = _mm256_sub_epi32(_mm256_srli_epi32(bits, 3),
                                                 _mm256_setr_epi32(0, 0, 0, 0, upper, upper, upper, upper));
    const __m256i shuffle = _mm256_add_epi32(_mm256_mullo_epi32(first_bytes, _mm256_set1_epi32(0x01010101)),
                                             _mm256_set1_epi32(0x03020100));
    const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t group = 0; group < n_groups; group++, packed += width, values += 8) {
        const __m256i bytes =
            _mm256_loadu2_m128i((const __m128i_u *)(packed + upper), (const __m128i_u *)packed);
        const __m256i words = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((__m256i_u *)values, _mm256_and_si256(words, mask));
    }
}
#endif
