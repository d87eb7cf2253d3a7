/* A group's sum and count in one number: the sum above TV_TALLY_COUNT_BITS of count. That is a word for whole
 * numbers and two for floats, which all count one power of two. Tallies are a half or a quarter the size of
 * exact sums, and take one addition for a row. What does not fit is left to the caller. */
#ifndef TV_EXPR_AGGREGATE_TALLY_H
#define TV_EXPR_AGGREGATE_TALLY_H

#include "expr/aggregate/kinds.h"

#define TV_TALLY_COUNT_BITS 16

struct tv_tallies {
    struct tv_slots slots;
    bool of_floats;
    bool has_unit;
    int exponent; /* of the unit */
};

/* The caller grows their slots, and releases them. */
struct tv_tallies tv_tallies_for(enum tv_storage storage);

/* Adds the rows from `first` on, up to the first that does not fit. Returns that row, or their number. */
size_t tv_tallies_add_rows(struct tv_tallies *tallies, const struct tv_aggregate_rows *rows, size_t first);
/* Says false, and changes no tally, if it does not fit. */
bool tv_tallies_add_sum(struct tv_tallies *tallies, uint32_t group, uint64_t count, const struct tv_sum *sum);

/* Gives the count. */
static inline uint64_t tv_tallies_get(const struct tv_tallies *tallies, uint32_t group, struct tv_sum *sum)
{
    const tv_i128 tally = tallies->of_floats ? ((const tv_i128 *)tallies->slots.at)[group]
                                             : ((const int64_t *)tallies->slots.at)[group];
    *sum = (struct tv_sum){.units = tally >> TV_TALLY_COUNT_BITS, .exponent = (int16_t)tallies->exponent};
    return (uint16_t)tally;
}

static inline void tv_tallies_clear(struct tv_tallies *tallies, uint32_t group)
{
    memset(tallies->slots.at + group * tallies->slots.slot_size, 0, tallies->slots.slot_size);
}

#endif
