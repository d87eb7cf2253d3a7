/* Decimal digits a word at a time, for loops that print whole columns. */
#ifndef TV_VALUE_DIGITS_H
#define TV_VALUE_DIGITS_H

#include "base/compiler.h"

/* Added to a word of digits, this makes them characters. */
#define TV_ZERO_CHARS UINT64_C(0x3030303030303030)
#define TV_1E8 UINT64_C(100000000)

/* The eight digits of a value below 10^8, one in each byte, the leading one first in memory. Each step
 * halves every lane at once, dividing by a multiplication that is exact over the lane's range. */
static inline uint64_t tv_eight_digits(uint32_t value)
{
    const uint64_t high = value / 10000;
    const uint64_t fours = high | (value - high * 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = (fours << 16) - hundreds * ((100 << 16) - 1);
    const uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return (twos << 8) - tens * ((10 << 8) - 1);
}

/* How many zeros lead a word of digits. The last digit never counts. */
static inline unsigned tv_leading_zero_digits(uint64_t digits)
{
    return (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
}

/* Writes the last n_digits, from 1 to 8, of a value below 10^8. It stores a whole word. */
static inline char *tv_put_padded(char *out, uint32_t value, unsigned n_digits)
{
    const uint64_t chars = (tv_eight_digits(value) + TV_ZERO_CHARS) >> (64 - 8 * n_digits);
    memcpy(out, &chars, sizeof chars);
    return out + n_digits;
}

/* Writes a value below 10^8 without leading zeros. It stores a whole word. */
static inline char *tv_put_small(char *out, uint32_t value)
{
    const uint64_t digits = tv_eight_digits(value);
    const unsigned n_zeros = tv_leading_zero_digits(digits);
    const uint64_t chars = (digits + TV_ZERO_CHARS) >> (8 * n_zeros);
    memcpy(out, &chars, sizeof chars);
    return out + 8 - n_zeros;
}

/* Needs room for 20 bytes. */
static inline char *tv_put_unsigned(char *out, uint64_t value)
{
    if (value < TV_1E8) return tv_put_small(out, (uint32_t)value);
    const uint64_t high = value / TV_1E8;
    if (high < TV_1E8) {
        out = tv_put_small(out, (uint32_t)high);
    } else {
        out = tv_put_small(out, (uint32_t)(high / TV_1E8));
        out = tv_put_padded(out, (uint32_t)(high % TV_1E8), 8);
    }
    return tv_put_padded(out, (uint32_t)(value % TV_1E8), 8);
}

static inline uint64_t tv_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

#endif
