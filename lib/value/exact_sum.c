#include "value/exact_sum.h"

#include "base/memory.h"
#include "value/type.h"

#include <math.h>

enum {
    WIDE_PLACE = -TV_SUM_WIDE_LIMBS / 2, /* a full-width part is in two's complement, from this limb up */
    NARROW_BITS = 126,
    SPARE_LOW_BITS = 34, /* bits left under a first term for smaller ones */
    MIN_EXPONENT = -2 * 1074,
    MAX_EXPONENT = 2 * 1024 + 64,
};

/* The first byte of a saved sum. Up to 16, it counts the bytes of an odd mantissa after the exponent. */
enum { SAVED_ZERO = 0, SAVED_SPECIAL = 0x20, SAVED_POSITIVE = 0x40, SAVED_NEGATIVE = 0x41 };

void tv_sum_pool_release(struct tv_sum_pool *pool)
{
    tv_free(pool->parts);
    *pool = (struct tv_sum_pool){0};
}

static int trailing_zeros(tv_i128 value)
{
    return (uint64_t)value ? __builtin_ctzll((uint64_t)value) : 64 + __builtin_ctzll((uint64_t)(value >> 64));
}

/* The caller knows that no bit is lost. */
static tv_i128 shifted(tv_i128 value, int by)
{
    return by >= 0 ? (tv_i128)((tv_u128)value << by) : value >> -by;
}

static uint64_t *wide_part(struct tv_sum *sum, struct tv_sum_pool *pool)
{
    if (!sum->wide) {
        if (pool->n_parts == UINT32_MAX ||
            !tv_reserve(&pool->parts, &pool->capacity, pool->n_parts + 1, sizeof *pool->parts)) {
            pool->failed = true;
            return NULL;
        }
        memset(pool->parts[pool->n_parts], 0, sizeof *pool->parts);
        sum->wide = (uint32_t)++pool->n_parts;
    }
    return pool->parts[sum->wide - 1];
}

void tv_sum_add_exact(struct tv_sum *sum, struct tv_sum_pool *pool, const struct tv_exact *value)
{
    tv_i128 whole;
    if (sum->exponent == 0 && tv_exact_units(value, 0, &whole) &&
        !__builtin_add_overflow(sum->units, whole, &whole)) {
        sum->units = whole;
        return;
    }
    uint64_t *const limbs = wide_part(sum, pool);
    if (!limbs) return;
    const int first = value->place - WIDE_PLACE;
    tv_i128 carry = 0;
    for (int i = 0; first + i < TV_SUM_WIDE_LIMBS && (i < value->n_limbs || carry != 0); i++) {
        const tv_i128 limb = i < value->n_limbs ? value->limbs[i] : 0;
        carry += limbs[first + i] + (value->negative ? -limb : limb);
        limbs[first + i] = (uint64_t)carry;
        carry >>= 64;
    }
}

/* Moves the narrow part's unit so that it holds both itself and the term, if any unit does. */
static bool add_with_new_unit(struct tv_sum *sum, tv_i128 units, int exponent)
{
    int low = exponent;
    int high = exponent + tv_bit_length(tv_magnitude(units));
    if (sum->units != 0) {
        low = TV_MIN(low, sum->exponent + trailing_zeros(sum->units));
        high = TV_MAX(high, sum->exponent + tv_bit_length(tv_magnitude(sum->units)));
        if (high - low > NARROW_BITS) return false;
    }
    low -= TV_MIN(SPARE_LOW_BITS, TV_MAX(0, NARROW_BITS - (high - low)) / 2);
    sum->units = (sum->units ? shifted(sum->units, sum->exponent - low) : 0) + shifted(units, exponent - low);
    sum->exponent = (int16_t)low;
    return true;
}

void tv_sum_add(struct tv_sum *sum, struct tv_sum_pool *pool, tv_i128 units, int exponent)
{
    if (units == 0) return;
    const int shift = exponent - sum->exponent;
    tv_i128 total;
    if (shift >= 0 && shift < 63 && tv_bit_length(tv_magnitude(units)) + shift <= NARROW_BITS &&
        !__builtin_add_overflow(sum->units, shifted(units, shift), &total)) {
        sum->units = total;
        return;
    }
    if (add_with_new_unit(sum, units, exponent)) return;

    /* The narrow part follows the larger terms, and the wide one takes the other. */
    struct tv_exact displaced;
    if (shift < 0) {
        tv_exact_set(&displaced, units, exponent);
    } else {
        tv_exact_set(&displaced, sum->units, sum->exponent);
        sum->units = units;
        sum->exponent = (int16_t)exponent;
    }
    tv_sum_add_exact(sum, pool, &displaced);
}

void tv_sum_total(const struct tv_sum *sum, const struct tv_sum_pool *pool, struct tv_exact *total)
{
    tv_exact_set(total, sum->units, sum->exponent);
    if (!sum->wide) return;
    const uint64_t *const limbs = pool->parts[sum->wide - 1];
    struct tv_exact wide;
    wide.negative = limbs[TV_SUM_WIDE_LIMBS - 1] >> 63;
    wide.place = WIDE_PLACE;
    wide.n_limbs = TV_SUM_WIDE_LIMBS;
    bool carry = true;
    for (int i = 0; i < TV_SUM_WIDE_LIMBS; i++) {
        wide.limbs[i] = wide.negative ? ~limbs[i] + carry : limbs[i];
        carry = carry && limbs[i] == 0;
    }
    tv_exact_trim(&wide);
    tv_exact_add(total, &wide);
}

bool tv_sum_whole(const struct tv_sum *sum, const struct tv_sum_pool *pool, tv_i128 *value)
{
    if (!sum->wide && sum->exponent == 0) {
        *value = sum->units;
        return true;
    }
    struct tv_exact total;
    tv_sum_total(sum, pool, &total);
    return tv_exact_units(&total, 0, value);
}

double tv_sum_special_value(unsigned special)
{
    return special == TV_SUM_NAN ? NAN : special == TV_SUM_ABOVE ? INFINITY : -INFINITY;
}

double tv_sum_divide(const struct tv_sum *sum, const struct tv_sum_pool *pool, uint64_t count, unsigned scale)
{
    if (sum->special) return tv_sum_special_value(sum->special);
    uint64_t divisor = count;
    if (!sum->wide &&
        (scale == 0 ||
         (scale < 19 && !__builtin_mul_overflow(count, (uint64_t)tv_power_of_ten(scale), &divisor)))) {
        const int64_t exact_below = (int64_t)1 << 53;
        if (sum->exponent == 0 && sum->units < exact_below && sum->units > -exact_below &&
            divisor < (uint64_t)exact_below)
            return (double)(int64_t)sum->units / (double)(int64_t)divisor;
        return tv_round_quotient(sum->units, sum->exponent, divisor);
    }
    struct tv_exact total;
    struct tv_exact large_divisor;
    tv_sum_total(sum, pool, &total);
    tv_exact_set(&large_divisor, count, 0);
    tv_exact_times(&large_divisor, tv_power_of_ten(scale));
    return tv_exact_ratio(&total, &large_divisor);
}

static char *save_narrow(tv_i128 units, int exponent, char *out)
{
    if (units == 0) {
        *out = SAVED_ZERO;
        return out + 1;
    }
    const int n_zeros = trailing_zeros(units);
    const tv_i128 odd = units >> n_zeros;
    const int16_t odd_exponent = (int16_t)(exponent + n_zeros);
    const int n_bytes = tv_bit_length(tv_magnitude(odd)) / 8 + 1;
    *out = (char)n_bytes;
    memcpy(out + 1, &odd_exponent, sizeof odd_exponent);
    memcpy(out + 3, &odd, sizeof odd);
    return out + 3 + n_bytes;
}

char *tv_sum_save(const struct tv_sum *sum, const struct tv_sum_pool *pool, char *out)
{
    if (sum->special) {
        *out = (char)(SAVED_SPECIAL | sum->special);
        return out + 1;
    }
    if (!sum->wide) return save_narrow(sum->units, sum->exponent, out);
    struct tv_exact total;
    tv_sum_total(sum, pool, &total);
    const int exponent = total.n_limbs > 0 ? 64 * total.place + __builtin_ctzll(total.limbs[0]) : 0;
    tv_i128 units;
    if (tv_exact_units(&total, exponent, &units)) return save_narrow(units, exponent, out);
    const size_t n_bytes = (size_t)total.n_limbs * sizeof *total.limbs;
    out[0] = total.negative ? SAVED_NEGATIVE : SAVED_POSITIVE;
    out[1] = (char)(total.place - WIDE_PLACE);
    out[2] = (char)total.n_limbs;
    memcpy(out + 3, total.limbs, n_bytes);
    return out + 3 + n_bytes;
}

static const char *merge_wide(struct tv_sum *sum, struct tv_sum_pool *pool, const char *saved,
                              const char *end)
{
    const int first = (uint8_t)saved[1];
    struct tv_exact value;
    value.negative = saved[0] == SAVED_NEGATIVE;
    value.place = first + WIDE_PLACE;
    value.n_limbs = (uint8_t)saved[2];
    const size_t n_bytes = (size_t)value.n_limbs * sizeof *value.limbs;
    if (first + value.n_limbs > TV_SUM_WIDE_LIMBS || (size_t)(end - saved) < 3 + n_bytes) return NULL;
    memcpy(value.limbs, saved + 3, n_bytes);
    tv_exact_trim(&value);
    tv_sum_add_exact(sum, pool, &value);
    return saved + 3 + n_bytes;
}

const char *tv_sum_merge(struct tv_sum *sum, struct tv_sum_pool *pool, const char *saved, const char *end)
{
    if (saved >= end) return NULL;
    const int form = (uint8_t)*saved;
    if (form == SAVED_ZERO || (form & ~TV_SUM_NAN) == SAVED_SPECIAL) {
        sum->special |= form & TV_SUM_NAN;
        return saved + 1;
    }
    if (form == SAVED_POSITIVE || form == SAVED_NEGATIVE) return merge_wide(sum, pool, saved, end);
    if (form > 16 || end - saved < 3 + form) return NULL;
    int16_t exponent;
    tv_u128 bits;
    memcpy(&exponent, saved + 1, sizeof exponent);
    memcpy(&bits, saved + 3, sizeof bits);
    if (exponent < MIN_EXPONENT || exponent > MAX_EXPONENT) return NULL;
    const int n_unused = 128 - 8 * form;
    tv_sum_add(sum, pool, (tv_i128)(bits << n_unused) >> n_unused, exponent);
    return saved + 3 + form;
}
