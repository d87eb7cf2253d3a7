#include "expr/scalar/real.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* sleef.h declares these only where the whole file is compiled for AVX. */
AVX2 __m256d Sleef_cinz_expd4_u10avx(__m256d), Sleef_cinz_logd4_u10avx(__m256d),
    Sleef_cinz_log2d4_u10avx(__m256d), Sleef_cinz_log10d4_u10avx(__m256d), Sleef_cinz_sind4_u10avx(__m256d),
    Sleef_cinz_cosd4_u10avx(__m256d), Sleef_cinz_tand4_u10avx(__m256d), Sleef_cinz_asind4_u10avx(__m256d),
    Sleef_cinz_acosd4_u10avx(__m256d), Sleef_cinz_atand4_u10avx(__m256d),
    Sleef_cinz_atan2d4_u10avx(__m256d, __m256d), Sleef_cinz_powd4_u10avx(__m256d, __m256d);

TV_INLINE AVX2 __m256d real(enum tv_real_function function, __m256d x, __m256d y)
{
    switch (function) {
    case TV_EXP:
        return Sleef_cinz_expd4_u10avx(x);
    case TV_LOG:
        return Sleef_cinz_logd4_u10avx(x);
    case TV_LOG2:
        return Sleef_cinz_log2d4_u10avx(x);
    case TV_LOG10:
        return Sleef_cinz_log10d4_u10avx(x);
    case TV_SIN:
        return Sleef_cinz_sind4_u10avx(x);
    case TV_COS:
        return Sleef_cinz_cosd4_u10avx(x);
    case TV_TAN:
        return Sleef_cinz_tand4_u10avx(x);
    case TV_ASIN:
        return Sleef_cinz_asind4_u10avx(x);
    case TV_ACOS:
        return Sleef_cinz_acosd4_u10avx(x);
    case TV_ATAN:
        return Sleef_cinz_atand4_u10avx(x);
    case TV_ATAN2:
        return Sleef_cinz_atan2d4_u10avx(x, y);
    case TV_POWER:
        return Sleef_cinz_powd4_u10avx(x, y);
    default:
        return _mm256_sqrt_pd(x);
    }
}

AVX2 void tv_real_avx2(enum tv_real_function function, const double *x, double y, size_t n_rows, double *out)
{
    for (size_t i = 0; i < n_rows; i += 4) {
        const __m256d values = real(function, _mm256_loadu_pd(x + i), _mm256_set1_pd(y));
        const __m256d is_nan = _mm256_cmp_pd(values, values, _CMP_UNORD_Q);
        _mm256_storeu_pd(out + i, _mm256_blendv_pd(values, _mm256_set1_pd(NAN), is_nan));
    }
}
#endif
