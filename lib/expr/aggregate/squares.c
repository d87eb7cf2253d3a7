#include "expr/aggregate/squares.h"

#include "column/units.h"

#include <math.h>

enum {
    MAX_GROUPS = 1 << 16,
    LIMB_BITS = 50,     /* a float is two such limbs */
    HEADROOM_BITS = 10, /* how much larger than the first floats later ones may be */
    MAX_EXPONENT = 800, /* of a unit, so that scaling by it is exact */
};

#define FULL_LOAD ((uint64_t)1 << 63)
#define MAX_BATCH_LOAD (FULL_LOAD / 32) /* so that emptying is rare */
#define FLOAT_ROW_LOAD (FULL_LOAD >> (126 - 2 * LIMB_BITS))

/* Whole numbers have a count, and then the sums in the order of struct tv_moments. */
enum { SINGLE_LANES = 3, PAIRED_LANES = 6 };

struct float_slot {
    tv_i128 sum;
    tv_i128 low_low;
    tv_i128 high_low;
    tv_i128 high_high;
    uint64_t count;
};

static void drain_floats(const struct float_slot *slot, int exponent, struct tv_moments *moments,
                         struct tv_sum_pool *pool)
{
    moments->count += slot->count;
    tv_sum_add(&moments->sums[0], pool, slot->sum, exponent);
    /* The middle product is shared out, so that neither sum of squares needs its full-width part. */
    const tv_i128 middle_low = slot->high_low & (((tv_i128)1 << (LIMB_BITS - 1)) - 1);
    tv_sum_add(&moments->sums[1], pool, slot->low_low + (middle_low << (LIMB_BITS + 1)), 2 * exponent);
    tv_sum_add(&moments->sums[2], pool, slot->high_high + (slot->high_low >> (LIMB_BITS - 1)),
               2 * (exponent + LIMB_BITS));
}

void tv_squares_drain(struct tv_squares *squares, const struct tv_moments_shape *shape,
                      struct tv_slots *moments)
{
    const size_t n_sums = shape->statistic >= TV_COV && shape->statistic < TV_COR ? 3 : shape->n_sums;
    for (size_t group = 0; group < squares->slots.n_groups; group++) {
        struct tv_moments *const into = (struct tv_moments *)(moments->at + group * moments->slot_size);
        const void *const slot = squares->slots.at + group * squares->slots.slot_size;
        if (shape->storages[0] == TV_STORE_F64) {
            drain_floats(slot, squares->exponent, into, &moments->pool);
            continue;
        }
        const int64_t *const lanes = slot;
        into->count += (uint64_t)lanes[0];
        for (size_t k = 0; k < n_sums; k++)
            tv_sum_add_whole(&into->sums[k], &moments->pool, lanes[k + 1]);
    }
    tv_slots_release(&squares->slots);
    squares->load = 0;
}

static bool drain_if_full(struct tv_squares *squares, const struct tv_moments_shape *shape, uint64_t load,
                          size_t slot_size, struct tv_slots *moments)
{
    if (squares->load + load >= FULL_LOAD) tv_squares_drain(squares, shape, moments);
    squares->load += load;
    squares->slots.slot_size = slot_size;
    return tv_slots_grow(&squares->slots, moments->n_groups);
}

TV_INLINE void add_wholes(const struct tv_squares *squares, const struct tv_aggregate_rows *rows, bool paired,
                          bool has_nulls)
{
    const struct tv_vector x = *rows->inputs[0];
    const struct tv_vector y = *rows->inputs[paired];
    const size_t n_rows = rows->n_rows;
    struct tv_slot_walk walk = tv_slots_walk(&squares->slots, rows->groups, n_rows);
    walk.slot_size = (paired ? PAIRED_LANES : SINGLE_LANES) * sizeof(int64_t);
    for (size_t i = 0; i < n_rows; i++) {
        int64_t *const lanes = tv_slot(&walk, i);
        const int64_t present = has_nulls ? (x.valid ? x.valid[i] : 1) & (y.valid ? y.valid[i] : 1) : 1;
        const int64_t a = x.i64[i] & -present;
        const int64_t b = y.i64[i] & -present;
        lanes[0] += present;
        lanes[1] += a;
        lanes[2] += paired ? b : a * a;
        if (!paired) continue;
        lanes[3] += a * b;
        lanes[4] += a * a;
        lanes[5] += b * b;
    }
}

static bool take_wholes(struct tv_squares *squares, const struct tv_moments_shape *shape,
                        const struct tv_aggregate_rows *rows, struct tv_slots *moments)
{
    const bool paired = shape->statistic >= TV_COV;
    uint64_t bits = tv_units_bound(rows->inputs[0]->i64, rows->n_rows);
    if (paired) bits |= tv_units_bound(rows->inputs[1]->i64, rows->n_rows);
    const tv_u128 load = bits >> 32 ? FULL_LOAD : (tv_u128)(bits + 1) * (bits + 1) * rows->n_rows;
    const size_t slot_size = (paired ? PAIRED_LANES : SINGLE_LANES) * sizeof(int64_t);
    if (load > MAX_BATCH_LOAD || !drain_if_full(squares, shape, (uint64_t)load, slot_size, moments))
        return false;
    if (!paired)
        add_wholes(squares, rows, false, true);
    else if (rows->inputs[0]->valid || rows->inputs[1]->valid)
        add_wholes(squares, rows, true, true);
    else
        add_wholes(squares, rows, true, false);
    return true;
}

static bool choose_unit(struct tv_squares *squares, const double *values, size_t n_values)
{
    double largest = 0;
    for (size_t i = 0; i < n_values; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    if (!isnormal(largest)) return false;
    squares->exponent = ilogb(largest) + HEADROOM_BITS + 2 - 2 * LIMB_BITS;
    squares->has_unit = squares->exponent > -MAX_EXPONENT && squares->exponent < MAX_EXPONENT;
    return squares->has_unit;
}

static uint64_t bits_of(double value)
{
    return tv_load_u64(&value);
}

/* Says whether each value is exactly (high * 2^LIMB_BITS + low) units. Adding `rounder` leaves a number's
 * nearest integer in the last bits of the sum, which all CPUs can do for several numbers at once. */
static bool split(const double *restrict values, size_t n_values, int exponent, uint64_t *restrict highs,
                  uint64_t *restrict lows)
{
    const double rounder = 0x1.8p52;
    const double limb = (double)((uint64_t)1 << LIMB_BITS);
    const double high_unit = ldexp(1, exponent + LIMB_BITS);
    const double per_high_unit = 1 / high_unit;
    uint64_t misfits = 0;
    for (size_t i = 0; i < n_values; i++) {
        const double scaled = values[i] * per_high_unit;
        const double high = scaled + rounder;
        const double low = (scaled - (high - rounder)) * limb + rounder;
        const double joined = ((high - rounder) + (low - rounder) * (1 / limb)) * high_unit;
        highs[i] = bits_of(high) - bits_of(rounder);
        lows[i] = bits_of(low) - bits_of(rounder);
        misfits |= (bits_of(joined) ^ bits_of(values[i])) << 1;
        misfits |= (highs[i] + ((uint64_t)1 << (LIMB_BITS - 1))) >> LIMB_BITS;
    }
    return misfits == 0;
}

static bool take_floats(struct tv_squares *squares, const struct tv_moments_shape *shape,
                        const struct tv_aggregate_rows *rows, struct tv_slots *moments)
{
    const struct tv_vector *const input = rows->inputs[0];
    const size_t n_rows = rows->n_rows;
    if (n_rows > MAX_BATCH_LOAD / FLOAT_ROW_LOAD) return false;
    if (!squares->has_unit && !choose_unit(squares, input->f64, n_rows)) return false;
    TV_AUTO_FREE int64_t *highs = tv_alloc(n_rows, 2 * sizeof *highs);
    if (!highs) return false;
    int64_t *const lows = highs + n_rows;
    if (!split(input->f64, n_rows, squares->exponent, (uint64_t *)highs, (uint64_t *)lows) ||
        !drain_if_full(squares, shape, n_rows * FLOAT_ROW_LOAD, sizeof(struct float_slot), moments))
        return false;
    const uint8_t *const valid = input->valid;
    struct tv_slot_walk walk = tv_slots_walk(&squares->slots, rows->groups, n_rows);
    walk.slot_size = sizeof(struct float_slot);
    for (size_t i = 0; i < n_rows; i++) {
        struct float_slot *const slot = tv_slot(&walk, i);
        const int64_t high = highs[i];
        const int64_t low = lows[i];
        slot->count += valid ? valid[i] : 1;
        slot->sum += (tv_i128)high * ((int64_t)1 << LIMB_BITS) + low;
        slot->low_low += (tv_i128)low * low;
        slot->high_low += (tv_i128)high * low;
        slot->high_high += (tv_i128)high * high;
    }
    return true;
}

bool tv_squares_add(struct tv_squares *squares, const struct tv_moments_shape *shape,
                    const struct tv_aggregate_rows *rows, struct tv_slots *moments)
{
    if (shape->statistic < TV_VAR || moments->n_groups > MAX_GROUPS) return false;
    if (rows->inputs[0]->storage == TV_STORE_I64 &&
        rows->inputs[shape->statistic >= TV_COV]->storage == TV_STORE_I64)
        return take_wholes(squares, shape, rows, moments);
    /* How a float's square is shared between two sums would show in a published state. */
    return shape->storages[0] == TV_STORE_F64 && shape->statistic < TV_COV && !shape->published &&
           take_floats(squares, shape, rows, moments);
}
