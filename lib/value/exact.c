#include "value/exact.h"

#include <math.h>

void tv_exact_trim(struct tv_exact *x)
{
    while (x->n_limbs > 0 && x->limbs[x->n_limbs - 1] == 0)
        x->n_limbs--;
    int n_zeros = 0;
    while (n_zeros < x->n_limbs && x->limbs[n_zeros] == 0)
        n_zeros++;
    x->n_limbs -= n_zeros;
    x->place = x->n_limbs > 0 ? x->place + n_zeros : 0;
    x->negative = x->negative && x->n_limbs > 0;
    for (int i = 0; n_zeros > 0 && i < x->n_limbs; i++)
        x->limbs[i] = x->limbs[i + n_zeros];
}

void tv_exact_set(struct tv_exact *x, tv_i128 units, int exponent)
{
    const tv_u128 magnitude = tv_magnitude(units);
    const unsigned shift = (unsigned)exponent % 64;
    x->negative = units < 0;
    x->place = (exponent - (int)shift) / 64;
    x->n_limbs = 3;
    x->limbs[0] = (uint64_t)magnitude << shift;
    x->limbs[1] = (uint64_t)(magnitude >> (64 - shift));
    x->limbs[2] = (uint64_t)(magnitude >> 64 >> (64 - shift));
    tv_exact_trim(x);
}

static uint64_t limb_at(const struct tv_exact *x, int place)
{
    const int i = place - x->place;
    return i >= 0 && i < x->n_limbs ? x->limbs[i] : 0;
}

static void store(struct tv_exact *x, const uint64_t *limbs, int n_limbs, int place, bool negative)
{
    memcpy(x->limbs, limbs, (size_t)n_limbs * sizeof *limbs);
    x->n_limbs = n_limbs;
    x->place = place;
    x->negative = negative;
    tv_exact_trim(x);
}

static void add_signed(struct tv_exact *x, const struct tv_exact *y, bool y_negative)
{
    const int low = TV_MIN(x->place, y->place);
    const int n_limbs = TV_MAX(x->place + x->n_limbs, y->place + y->n_limbs) - low + 1;
    const bool opposed = x->negative != y_negative;
    uint64_t limbs[TV_EXACT_LIMBS];
    tv_i128 carry = 0;
    for (int i = 0; i < n_limbs; i++) {
        const tv_i128 other = limb_at(y, low + i);
        carry += limb_at(x, low + i) + (opposed ? -other : other);
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
    const bool crossed_zero = carry < 0;
    carry = 0;
    for (int i = 0; crossed_zero && i < n_limbs; i++) {
        carry -= limbs[i];
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
    store(x, limbs, n_limbs, low, x->negative != crossed_zero);
}

void tv_exact_add(struct tv_exact *x, const struct tv_exact *y)
{
    add_signed(x, y, y->negative);
}

void tv_exact_subtract(struct tv_exact *x, const struct tv_exact *y)
{
    add_signed(x, y, !y->negative);
}

void tv_exact_multiply(struct tv_exact *x, const struct tv_exact *y)
{
    uint64_t limbs[TV_EXACT_LIMBS];
    memset(limbs, 0, (size_t)y->n_limbs * sizeof *limbs);
    for (int i = 0; i < x->n_limbs; i++) {
        tv_u128 carry = 0;
        for (int j = 0; j < y->n_limbs; j++) {
            carry += (tv_u128)x->limbs[i] * y->limbs[j] + limbs[i + j];
            limbs[i + j] = (uint64_t)carry;
            carry >>= 64;
        }
        limbs[i + y->n_limbs] = (uint64_t)carry;
    }
    store(x, limbs, x->n_limbs + y->n_limbs, x->place + y->place, x->negative != y->negative);
}

void tv_exact_times(struct tv_exact *x, tv_i128 factor)
{
    if (factor == 1) return;
    struct tv_exact y;
    tv_exact_set(&y, factor, 0);
    tv_exact_multiply(x, &y);
}

/* The exponent of the lowest power of two above a number that is not zero. */
static int top_exponent(const struct tv_exact *x)
{
    return 64 * (x->place + x->n_limbs) - __builtin_clzll(x->limbs[x->n_limbs - 1]);
}

static int bottom_exponent(const struct tv_exact *x)
{
    return 64 * x->place + __builtin_ctzll(x->limbs[0]);
}

/* The 64 bits from that of 2^exponent upwards. */
static uint64_t bits_at(const struct tv_exact *x, int exponent)
{
    const unsigned shift = (unsigned)exponent % 64;
    const int place = (exponent - (int)shift) / 64;
    return (uint64_t)(((tv_u128)limb_at(x, place + 1) << 64 | limb_at(x, place)) >> shift);
}

bool tv_exact_units(const struct tv_exact *x, int exponent, tv_i128 *units)
{
    if (x->n_limbs > 0 && (bottom_exponent(x) < exponent || top_exponent(x) > exponent + 127)) return false;
    const tv_i128 magnitude = (tv_i128)((tv_u128)bits_at(x, exponent + 64) << 64 | bits_at(x, exponent));
    *units = x->negative ? -magnitude : magnitude;
    return true;
}

/* magnitude * 2^exponent; `inexact` says that it lies a little above, and needs a magnitude of 55 bits. */
static double round_binary(tv_u128 magnitude, int exponent, bool inexact)
{
    if (magnitude == 0) return 0;
    const int length = tv_bit_length(magnitude);
    const tv_u128 aligned = magnitude << (128 - length);
    const int top = exponent + length;
    if (top > 1024) return INFINITY;
    if (top < -1074) return 0;
    const int n_kept = TV_MIN(53, top + 1074); /* subnormal numbers have fewer bits */
    const uint64_t high = (uint64_t)(aligned >> 64);
    const uint64_t kept = high >> 1 >> (63 - n_kept);
    const uint64_t dropped = high << n_kept | (inexact | ((uint64_t)aligned != 0));
    const uint64_t half = (uint64_t)1 << 63;
    /* The leading bit, and any carry out of the rounding, add themselves to the exponent field. */
    const uint64_t bits = ((uint64_t)(top - n_kept + 1074) << 52) + kept + (dropped > half - (kept & 1));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double tv_round_quotient(tv_i128 units, int exponent, uint64_t divisor)
{
    tv_u128 magnitude = tv_magnitude(units);
    bool inexact = false;
    if (divisor > 1 && magnitude != 0) {
        /* A quotient of just under 64 bits is enough to round, and takes one machine division. */
        const int shift = TV_MAX(0, 62 + tv_bit_length(divisor) - tv_bit_length(magnitude));
        const tv_u128 dividend = magnitude << shift;
        magnitude = dividend / divisor;
        inexact = magnitude * divisor != dividend;
        exponent -= shift;
    }
    const double value = round_binary(magnitude, exponent, inexact);
    return units < 0 ? -value : value;
}

/* One step of long division: takes from rest[0..n] the largest multiple of the divisor that it holds. */
static uint64_t divide_step(uint64_t *rest, const uint64_t *divisor, int n)
{
    /* The divisor's top bit is set, so this is at most two too large. */
    const tv_u128 estimate = ((tv_u128)rest[n] << 64 | rest[n - 1]) / divisor[n - 1];
    uint64_t digit = estimate > UINT64_MAX ? UINT64_MAX : (uint64_t)estimate;
    tv_u128 borrow = 0;
    for (int i = 0; i < n; i++) {
        borrow += (tv_u128)digit * divisor[i];
        const uint64_t taken = (uint64_t)borrow;
        borrow = (borrow >> 64) + (rest[i] < taken);
        rest[i] -= taken;
    }
    for (tv_i128 top = (tv_i128)rest[n] - (tv_i128)borrow; top < 0; digit--) {
        tv_u128 carry = 0;
        for (int i = 0; i < n; i++) {
            carry += (tv_u128)rest[i] + divisor[i];
            rest[i] = (uint64_t)carry;
            carry >>= 64;
        }
        top += (tv_i128)carry;
    }
    return digit;
}

struct quotient {
    tv_u128 units; /* rounded down, of 118 to 120 bits */
    int exponent;  /* even, for the sake of square roots */
    bool inexact;
};

static struct quotient divide(const struct tv_exact *dividend, const struct tv_exact *divisor)
{
    const int n = divisor->n_limbs;
    const int divisor_low = top_exponent(divisor) - 64 * n;
    struct quotient quotient = {.exponent = top_exponent(dividend) - top_exponent(divisor) - 118};
    quotient.exponent -= quotient.exponent % 2 != 0;
    const int dividend_low = divisor_low + quotient.exponent;

    uint64_t aligned[TV_EXACT_LIMBS];
    uint64_t rest[TV_EXACT_LIMBS];
    for (int i = 0; i < n; i++)
        aligned[i] = bits_at(divisor, divisor_low + 64 * i);
    for (int i = 0; i < n + 2; i++)
        rest[i] = bits_at(dividend, dividend_low + 64 * i);
    quotient.units = (tv_u128)divide_step(rest + 1, aligned, n) << 64;
    quotient.units |= divide_step(rest, aligned, n);
    quotient.inexact = bottom_exponent(dividend) < dividend_low;
    for (int i = 0; i < n; i++)
        quotient.inexact |= rest[i] != 0;
    return quotient;
}

double tv_exact_ratio(const struct tv_exact *dividend, const struct tv_exact *divisor)
{
    if (dividend->n_limbs == 0) return 0;
    const struct quotient quotient = divide(dividend, divisor);
    const double magnitude = round_binary(quotient.units, quotient.exponent, quotient.inexact);
    return dividend->negative ? -magnitude : magnitude;
}

double tv_exact_root(const struct tv_exact *dividend, const struct tv_exact *divisor)
{
    if (dividend->n_limbs == 0) return 0;
    const struct quotient square = divide(dividend, divisor);
    /* From 53 good bits, one step of Newton's method lands on the whole root or just above it. */
    uint64_t root = (uint64_t)sqrt((double)square.units);
    root = (root + (uint64_t)(square.units / root)) / 2;
    root -= (tv_u128)root * root > square.units;
    return round_binary(root, square.exponent / 2, square.inexact || (tv_u128)root * root != square.units);
}
