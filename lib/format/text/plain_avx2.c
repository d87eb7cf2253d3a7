#include "format/text/plain.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define PLAIN_NAME tv_plain_read_avx2
#define PLAIN_TARGET __attribute__((target("avx2,bmi,bmi2")))
#define N_LANES 4
#define WIDE(name) _mm256_##name

typedef __m256i lanes;
typedef __m256d reals;

PLAIN_TARGET TV_INLINE void load_pairs(const char *text, const struct tv_span *spans, lanes words[2])
{
    const lanes even =
        _mm256_loadu2_m128i((const void *)(text + spans[2].start), (const void *)(text + spans[0].start));
    const lanes odd =
        _mm256_loadu2_m128i((const void *)(text + spans[3].start), (const void *)(text + spans[1].start));
    words[0] = _mm256_unpacklo_epi64(even, odd);
    words[1] = _mm256_unpackhi_epi64(even, odd);
}

PLAIN_TARGET TV_INLINE lanes look_up(const int32_t table[8], lanes indexes)
{
    return _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)table), indexes) & UINT32_MAX;
}

PLAIN_TARGET TV_INLINE unsigned bits_of(lanes mask)
{
    return (unsigned)_mm256_movemask_pd((reals)mask);
}

#include "format/text/plain_template.h"
#endif
