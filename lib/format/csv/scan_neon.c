#include "format/csv/scan.h"

#if defined(__aarch64__)
#include <arm_neon.h>

/* Each match keeps the bit for its place among eight bytes, and pairwise sums gather those bits. */
TV_INLINE uint64_t find(const uint8x16_t quarters[4], char byte)
{
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t found[4];
    for (size_t i = 0; i < 4; i++)
        found[i] = vandq_u8(vceqq_u8(quarters[i], vdupq_n_u8((uint8_t)byte)), places);
    const uint8x16_t fours = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

TV_INLINE struct tv_csv_masks masks_of(const char *block, char separator, bool is_bare)
{
    (void)is_bare;
    uint8x16_t quarters[4];
    for (size_t i = 0; i < 4; i++)
        quarters[i] = vld1q_u8((const uint8_t *)block + 16 * i);
    const uint8x16_t all = vorrq_u8(vorrq_u8(quarters[0], quarters[1]), vorrq_u8(quarters[2], quarters[3]));
    return (struct tv_csv_masks){.separators = find(quarters, separator),
                                 .line_feeds = find(quarters, '\n'),
                                 .quotes = find(quarters, '"'),
                                 .returns = find(quarters, '\r'),
                                 .has_high_bytes = vmaxvq_u8(all) >= 0x80};
}

#define SCAN_NAME tv_csv_scan_neon
#define SCAN_TARGET
#define SCAN_PARITY(bits) tv_running_parity(bits)
#define SCAN_LOWEST(bits) __builtin_ctzll((bits) | (uint64_t)1 << 63)
#include "format/csv/scan_template.h"
#endif
