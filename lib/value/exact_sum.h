/* Sums without rounding. A sum is a 128-bit count of one power of two, which serves while its terms lie
 * close, plus a full-width part that is made when they do not. A zeroed sum is zero. */
#ifndef TV_VALUE_EXACT_SUM_H
#define TV_VALUE_EXACT_SUM_H

#include "value/exact.h"

#define TV_SUM_WIDE_LIMBS 70
#define TV_SUM_MAX_SAVED_BYTES (3 + 8 * (TV_SUM_WIDE_LIMBS + 4))

enum tv_sum_special { TV_SUM_ABOVE = 1, TV_SUM_BELOW = 2, TV_SUM_NAN = TV_SUM_ABOVE | TV_SUM_BELOW };

double tv_sum_special_value(unsigned special);

/* Aligned to 8, so that a count and a sum fill half a cache line. */
struct __attribute__((packed, aligned(8))) tv_sum {
    tv_i128 units;
    int16_t exponent;
    uint16_t special; /* the infinities met; a NaN counts as both */
    uint32_t wide;    /* its full-width part in the pool, from 1 */
};

/* The full-width parts of many sums. A zeroed pool is ready. Add freely, then check `failed` once. */
struct tv_sum_pool {
    uint64_t (*parts)[TV_SUM_WIDE_LIMBS];
    size_t n_parts;
    size_t capacity;
    bool failed;
};

void tv_sum_pool_release(struct tv_sum_pool *pool);

/* A finite number as mantissa * 2^exponent. */
struct tv_binary {
    int64_t mantissa;
    int exponent;
};

/* Gives 0 for a finite value, and else its enum tv_sum_special and a term of zero. */
static inline unsigned tv_binary_of_float(double value, struct tv_binary *term)
{
    const uint64_t bits = tv_load_u64(&value);
    const int biased = (int)(bits >> 52 & 0x7ff);
    const int64_t fraction = (int64_t)(bits & (((uint64_t)1 << 52) - 1));
    if (TV_UNLIKELY(biased == 0 || biased == 0x7ff)) {
        *term = (struct tv_binary){biased ? 0 : value < 0 ? -fraction : fraction, -1074};
        return !biased ? 0 : fraction ? TV_SUM_NAN : value < 0 ? TV_SUM_BELOW : TV_SUM_ABOVE;
    }
    const int64_t sign = (int64_t)bits >> 63;
    *term = (struct tv_binary){((fraction | (int64_t)1 << 52) ^ sign) - sign, biased - 1075};
    return 0;
}

/* Adds units * 2^exponent, within the range of a product of two doubles. The inline forms are faster. */
void tv_sum_add(struct tv_sum *sum, struct tv_sum_pool *pool, tv_i128 units, int exponent);
void tv_sum_add_exact(struct tv_sum *sum, struct tv_sum_pool *pool, const struct tv_exact *value);

TV_INLINE void tv_sum_add_whole(struct tv_sum *sum, struct tv_sum_pool *pool, tv_i128 value)
{
    tv_i128 total;
    if (TV_LIKELY(sum->exponent == 0 && !__builtin_add_overflow(sum->units, value, &total)))
        sum->units = total;
    else
        tv_sum_add(sum, pool, value, 0);
}

TV_INLINE void tv_sum_add_term(struct tv_sum *sum, struct tv_sum_pool *pool, struct tv_binary term)
{
    const unsigned shift = (unsigned)(term.exponent - sum->exponent);
    tv_i128 total;
    if (TV_LIKELY(shift < 63 && !__builtin_add_overflow(
                                    sum->units, (tv_i128)term.mantissa * ((int64_t)1 << shift), &total)))
        sum->units = total;
    else if (term.mantissa != 0)
        tv_sum_add(sum, pool, term.mantissa, term.exponent);
}

/* The finite part. */
void tv_sum_total(const struct tv_sum *sum, const struct tv_sum_pool *pool, struct tv_exact *total);
/* Whether the sum is a whole number of fewer than 128 bits. */
bool tv_sum_whole(const struct tv_sum *sum, const struct tv_sum_pool *pool, tv_i128 *value);
/* sum / (count * 10^scale), rounded once. Zero has no sign, and neither has NaN. */
double tv_sum_divide(const struct tv_sum *sum, const struct tv_sum_pool *pool, uint64_t count,
                     unsigned scale);

/* Writes bytes that depend on the value alone, anywhere within TV_SUM_MAX_SAVED_BYTES; returns their end. */
char *tv_sum_save(const struct tv_sum *sum, const struct tv_sum_pool *pool, char *out);
/* Adds a saved sum and returns its end, or NULL if it is damaged. It may read 16 bytes past `end`. */
const char *tv_sum_merge(struct tv_sum *sum, struct tv_sum_pool *pool, const char *saved, const char *end);

#endif
