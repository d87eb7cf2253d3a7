#include "format/csv/scan.h"

const struct tv_csv_scanner *tv_csv_scanners(enum tv_simd_level simd)
{
    static const struct tv_csv_scanner scanners[] = {
#if defined(__x86_64__)
        {"csv scan: avx512", tv_csv_scan_avx512},
        {"csv scan: avx2", tv_csv_scan_avx2},
#elif defined(__aarch64__)
        {"csv scan: neon", tv_csv_scan_neon},
#endif
        {"csv scan: scalar", tv_csv_scan_scalar},
        {0}
    };
    if (simd == TV_SIMD_SCALAR) return &scanners[TV_COUNT(scanners) - 2];
#if defined(__x86_64__)
    if (!tv_simd_has_avx512()) return &scanners[1];
#endif
    return scanners;
}
