#include "format/text/plain.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define PLAIN_NAME tv_plain_read_avx512
#define PLAIN_TARGET __attribute__((target("avx512f,avx512bw,avx512dq,bmi,bmi2")))
#define N_LANES 8
#define WIDE(name) _mm512_##name

typedef __m512i lanes;
typedef __m512d reals;

/* The first 16 bytes of every other cell. */
PLAIN_TARGET TV_INLINE lanes load_four(const char *text, const struct tv_span *spans)
{
    const __m256i lower =
        _mm256_loadu2_m128i((const void *)(text + spans[2].start), (const void *)(text + spans[0].start));
    const __m256i upper =
        _mm256_loadu2_m128i((const void *)(text + spans[6].start), (const void *)(text + spans[4].start));
    return _mm512_inserti64x4(_mm512_castsi256_si512(lower), upper, 1);
}

PLAIN_TARGET TV_INLINE void load_pairs(const char *text, const struct tv_span *spans, lanes words[2])
{
    const lanes even = load_four(text, spans), odd = load_four(text, spans + 1);
    words[0] = _mm512_unpacklo_epi64(even, odd);
    words[1] = _mm512_unpackhi_epi64(even, odd);
}

PLAIN_TARGET TV_INLINE lanes look_up(const int32_t table[8], lanes indexes)
{
    return _mm512_permutexvar_epi64(indexes, _mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)table)));
}

PLAIN_TARGET TV_INLINE unsigned bits_of(lanes mask)
{
    return _mm512_test_epi64_mask(mask, mask);
}

#include "format/text/plain_template.h"
#endif
