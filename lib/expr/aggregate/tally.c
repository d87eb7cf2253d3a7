#include "expr/aggregate/tally.h"

enum {
    COUNT_UNIT = 1 << TV_TALLY_COUNT_BITS,
    MAX_SHIFT = 62 - TV_TALLY_COUNT_BITS, /* of a float's last bit above the unit */
    HEADROOM_BITS = 12,                   /* how much larger than the first floats later ones may be */
    EXPONENT_BIAS = 1075,
    LAST_FINITE = 0x7fe,
};

struct tv_tallies tv_tallies_for(enum tv_storage storage)
{
    const bool of_floats = storage == TV_STORE_F64;
    return (struct tv_tallies){.slots = {.slot_size = of_floats ? sizeof(tv_i128) : sizeof(int64_t)},
                               .of_floats = of_floats};
}

/* Keeps subnormal numbers, infinities and NaN out of range. */
static void choose_unit(struct tv_tallies *tallies, int biased_exponent)
{
    const int highest = TV_MIN(biased_exponent + HEADROOM_BITS, LAST_FINITE);
    tallies->exponent = TV_MAX(highest - MAX_SHIFT, 1) - EXPONENT_BIAS;
    tallies->has_unit = true;
}

static int biased_exponent_of(uint64_t bits)
{
    return (int)(bits >> 52 & 0x7ff);
}

static void choose_unit_for_rows(struct tv_tallies *tallies, const uint64_t *bits, size_t n_rows)
{
    int highest = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const int biased = biased_exponent_of(bits[i]);
        highest = TV_MAX(highest, biased <= LAST_FINITE ? biased : 0);
    }
    if (highest > 0) choose_unit(tallies, highest);
}

/* A null row holds zero, so only the count looks at validity. */
TV_INLINE size_t add_floats(struct tv_slot_walk walk, const uint64_t *values, const uint8_t *valid, size_t i,
                            size_t n_rows, int lowest)
{
    walk.slot_size = sizeof(tv_i128);
    for (; i < n_rows; i++) {
        tv_i128 *const tally = tv_slot(&walk, i);
        const uint64_t bits = values[i];
        const uint64_t unless_zero = -(uint64_t)(bits << 1 != 0);
        const uint64_t shift = (uint64_t)(biased_exponent_of(bits) - lowest) & unless_zero;
        if (TV_UNLIKELY(shift > MAX_SHIFT || (uint16_t)*tally == UINT16_MAX)) break;
        const int64_t mantissa = (int64_t)((bits << 11 | TV_SIGN_BIT) >> 11 & unless_zero);
        const int64_t weight = (((int64_t)bits >> 63) | 1) * ((int64_t)COUNT_UNIT << shift);
        tv_i128 total;
        if (TV_UNLIKELY(
                __builtin_add_overflow(*tally, (tv_i128)mantissa * weight | (valid ? valid[i] : 1), &total)))
            break;
        *tally = total;
    }
    return i;
}

TV_INLINE size_t add_wholes(struct tv_slot_walk walk, const struct tv_vector *input, enum tv_storage storage,
                            const uint8_t *valid, size_t i, size_t n_rows)
{
    const void *const values = input->values;
    walk.slot_size = sizeof(int64_t);
    for (; i < n_rows; i++) {
        int64_t *const tally = tv_slot(&walk, i);
        int64_t total = storage == TV_STORE_U8 ? ((const uint8_t *)values)[i] : ((const int64_t *)values)[i];
        if (TV_UNLIKELY((uint16_t)*tally == UINT16_MAX || __builtin_mul_overflow(total, COUNT_UNIT, &total) ||
                        __builtin_add_overflow(*tally, total | (valid ? valid[i] : 1), &total)))
            break;
        *tally = total;
    }
    return i;
}

/* The bits of all magnitudes, or nearly: that of a negative number is one less. */
TV_WIDE_LOOPS static uint64_t magnitude_bits(const int64_t *values, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)values[i] ^ -((uint64_t)values[i] >> 63);
    return bits;
}

TV_WIDE_LOOPS static uint16_t highest_count(const int64_t *tallies, size_t n_groups)
{
    int32_t highest = 0;
    for (size_t i = 0; i < n_groups; i++)
        highest = TV_MAX(highest, (uint16_t)tallies[i]);
    return (uint16_t)highest;
}

/* With few groups, it costs less to show beforehand that no row can overflow than to check each. Returns how
 * many rows it has added. */
static size_t add_safe_wholes(struct tv_tallies *tallies, const struct tv_aggregate_rows *rows)
{
    int64_t *const sums = (int64_t *)tallies->slots.at;
    const int64_t *const values = rows->inputs[0]->i64;
    const uint32_t *const groups = rows->groups;
    const size_t n_groups = tallies->slots.n_groups;
    if (n_groups > rows->n_rows / 4 || magnitude_bits(sums, n_groups) >> 62 ||
        magnitude_bits(values, rows->n_rows) >> (62 - 2 * TV_TALLY_COUNT_BITS))
        return 0;
    const size_t n_safe = TV_MIN(rows->n_rows, (size_t)(UINT16_MAX - highest_count(sums, n_groups)));
#pragma GCC unroll 4
    for (size_t i = 0; i < n_safe; i++)
        sums[groups[i]] += values[i] * COUNT_UNIT + 1;
    return n_safe;
}

size_t tv_tallies_add_rows(struct tv_tallies *tallies, const struct tv_aggregate_rows *rows, size_t first)
{
    const struct tv_vector *const input = rows->inputs[0];
    const uint8_t *const valid = input->valid;
    const size_t n_rows = rows->n_rows;
    const struct tv_slot_walk walk = tv_slots_walk(&tallies->slots, rows->groups, n_rows);
    if (input->storage == TV_STORE_U8) return add_wholes(walk, input, TV_STORE_U8, valid, first, n_rows);
    if (input->storage == TV_STORE_I64 && !valid && first == 0) first = add_safe_wholes(tallies, rows);
    if (input->storage == TV_STORE_I64)
        return valid ? add_wholes(walk, input, TV_STORE_I64, valid, first, n_rows)
                     : add_wholes(walk, input, TV_STORE_I64, NULL, first, n_rows);
    if (!tallies->has_unit && first == 0) choose_unit_for_rows(tallies, input->values, n_rows);
    /* Without a unit, these rows have no number in its range, and only zeros are added. */
    const int lowest = tallies->exponent + EXPONENT_BIAS;
    return valid ? add_floats(walk, input->values, valid, first, n_rows, lowest)
                 : add_floats(walk, input->values, NULL, first, n_rows, lowest);
}

bool tv_tallies_add_sum(struct tv_tallies *tallies, uint32_t group, uint64_t count, const struct tv_sum *sum)
{
    if (sum->wide || sum->special || count > UINT16_MAX) return false;
    tv_i128 units = sum->units;
    if (!tallies->of_floats && sum->exponent == 0 && units == (int64_t)units) {
        int64_t *const tally = (int64_t *)tallies->slots.at + group, total = 0;
        if ((uint16_t)*tally + count > UINT16_MAX ||
            __builtin_mul_overflow((int64_t)units, COUNT_UNIT, &total) ||
            __builtin_add_overflow(*tally, total | (int64_t)count, &total))
            return false;
        *tally = total;
        return true;
    }
    if (units != 0) {
        const int length = tv_bit_length(tv_magnitude(units));
        if (tallies->of_floats && !tallies->has_unit)
            choose_unit(tallies, sum->exponent + length - 53 + EXPONENT_BIAS);
        const int shift = sum->exponent - tallies->exponent;
        if (length + shift > 126 - TV_TALLY_COUNT_BITS || -shift >= length) return false;
        if (shift < 0 && (tv_u128)units << (128 + shift) != 0) return false;
        units = shift < 0 ? units >> -shift : units * ((tv_i128)1 << shift);
    }
    struct tv_sum held;
    count += tv_tallies_get(tallies, group, &held);
    tv_i128 total;
    if (count > UINT16_MAX || __builtin_mul_overflow(held.units + units, COUNT_UNIT, &total)) return false;
    if (tallies->of_floats)
        ((tv_i128 *)tallies->slots.at)[group] = total | count;
    else if (total == (int64_t)total)
        ((int64_t *)tallies->slots.at)[group] = (int64_t)(total | count);
    else
        return false;
    return true;
}
