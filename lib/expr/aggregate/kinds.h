/* The kinds of aggregate, and what their implementations share. */
#ifndef TV_EXPR_AGGREGATE_KINDS_H
#define TV_EXPR_AGGREGATE_KINDS_H

#include "expr/aggregate.h"
#include "value/exact_sum.h"

/* Variants. The moments have theirs in moments.h. */
enum tv_extreme { TV_LEAST, TV_GREATEST, TV_ALL, TV_ANY, TV_LEAST_NAN_LAST };
enum tv_end { TV_FIRST, TV_LAST };
enum tv_nth { TV_NTH_VALUE, TV_NTH_ROW };
enum tv_quantile { TV_MEDIAN, TV_QUANTILE, TV_IQR, TV_QUANTILE_CONT, TV_QUANTILE_DISC };

extern const struct tv_aggregate_kind tv_count_rows_kind, tv_count_values_kind, tv_moments_kind,
    tv_paired_moments_kind, tv_extreme_kind, tv_end_kind, tv_quantile_kind, tv_distinct_kind, tv_flatten_kind,
    tv_list_kind, tv_arg_kind, tv_mode_kind, tv_nth_kind;

static inline bool tv_extreme_is_greatest(int extreme)
{
    return extreme == TV_GREATEST || extreme == TV_ANY;
}

/* The start of an aggregate that keeps a slot of fixed size for each group, zeroed at first. */
struct tv_slotted {
    struct tv_aggregate base;
    size_t slot_size;
};

/* An aggregate that chooses one of its values. */
struct tv_chooser {
    struct tv_slotted slotted;
    enum tv_storage storage;
    uint64_t flip;     /* all ones if the least, or the first, wins */
    uint64_t nan_word; /* what stands for NaN once flipped: the highest word if it wins */
};

extern const struct tv_aggregate_class tv_extreme_word_class;

/* The state of a slotted aggregate. */
struct tv_slots {
    const void *aggregate;
    char *at;
    size_t slot_size;
    size_t n_groups;
    size_t capacity;
    struct tv_sum_pool pool;
    struct tv_arena text;
};

void *tv_slots_create(const struct tv_aggregate *aggregate);
void tv_slots_destroy(void *state);
/* Leaves no groups. */
void tv_slots_release(struct tv_slots *slots);
bool tv_slots_grow(void *state, size_t n_groups);

/* A loop's own copy of what it needs, which stores into slots cannot alias. */
struct tv_slot_walk {
    char *at;
    size_t slot_size;
    const uint32_t *groups;
    size_t n_prefetching; /* so many leading rows fetch a later row's slot */
};

#define TV_SLOTS_AHEAD 64
#define TV_SLOTS_CACHED_BYTES ((size_t)256 << 10)

static inline struct tv_slot_walk tv_slots_walk(const struct tv_slots *slots, const uint32_t *groups,
                                                size_t n_rows)
{
    const bool prefetch =
        slots->n_groups * slots->slot_size > TV_SLOTS_CACHED_BYTES && n_rows > TV_SLOTS_AHEAD;
    return (struct tv_slot_walk){slots->at, slots->slot_size, groups, prefetch ? n_rows - TV_SLOTS_AHEAD : 0};
}

TV_INLINE void *tv_slot(const struct tv_slot_walk *walk, size_t row)
{
    if (row < walk->n_prefetching) {
        const char *const later = walk->at + walk->groups[row + TV_SLOTS_AHEAD] * walk->slot_size;
        __builtin_prefetch(later, 1);
        if (walk->slot_size > 80) __builtin_prefetch(later + 64, 1);
        if (walk->slot_size > 16) __builtin_prefetch(later + walk->slot_size - 1, 1);
    }
    return walk->at + walk->groups[row] * walk->slot_size;
}

/* The second word of a saved state that is one word. */
#define TV_SAVED_WORD_LENGTH ((uint64_t)sizeof(uint64_t) << 56)

/* Stores a saved state from a buffer of at least 16 bytes. */
static inline bool tv_saved_set(struct tv_vector *saved, size_t row, const char *bytes, size_t n_bytes)
{
    saved->str[row] = tv_str_view_padded(bytes, n_bytes);
    return n_bytes <= TV_STR_INLINE_BYTES || tv_str_own(&saved->str[row], &saved->heap);
}

tv_status tv_saved_damaged(const struct tv_aggregate *aggregate, struct tv_error *err);

/* A row of a flat vector. What follows a narrower value is never looked at. */
TV_INLINE union tv_cell tv_flat_cell(const struct tv_vector *vector, size_t row)
{
    union tv_cell cell;
    memcpy(&cell, vector->u8 + row * tv_storage_width(vector->storage), sizeof cell);
    return cell;
}

/* A value as bare bytes, for records and saved states. Reading one back borrows long text. */
static inline size_t tv_cell_bytes(enum tv_storage storage, const union tv_cell *cell)
{
    return storage == TV_STORE_STR ? tv_str_size(&cell->str) : tv_storage_width(storage);
}

static inline void tv_bytes_add_cell(struct tv_bytes *out, enum tv_storage storage, const union tv_cell *cell)
{
    tv_bytes_add(out, storage == TV_STORE_STR ? tv_str_data(&cell->str) : (const char *)cell,
                 tv_cell_bytes(storage, cell));
}

static inline union tv_cell tv_cell_from_bytes(enum tv_storage storage, const char *bytes, size_t n_bytes)
{
    union tv_cell cell = {.i128 = 0};
    if (storage == TV_STORE_STR)
        cell.str = tv_str_view(bytes, n_bytes);
    else
        memcpy(&cell, bytes, TV_MIN(n_bytes, sizeof cell));
    return cell;
}

#define TV_SIGN_BIT ((uint64_t)1 << 63)
#define TV_WIDE_SIGN_BIT ((tv_u128)1 << 127) /* flipped, it makes a wide dec its order word */

/* A word that orders as the value does, with -0.0 below 0.0 and every NaN as UINT64_MAX. */
TV_INLINE uint64_t tv_order_word(enum tv_storage storage, const void *values, size_t row)
{
    if (storage == TV_STORE_U8) return ((const uint8_t *)values)[row] ^ TV_SIGN_BIT;
    const uint64_t bits = ((const uint64_t *)values)[row];
    if (storage == TV_STORE_I64) return bits ^ TV_SIGN_BIT;
    if (bits << 1 > (uint64_t)0x7ff << 53) return UINT64_MAX;
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | TV_SIGN_BIT);
}

/* The bits of the int or the double that has this word. */
static inline uint64_t tv_order_word_bits(enum tv_storage storage, uint64_t word)
{
    if (storage != TV_STORE_F64) return word ^ TV_SIGN_BIT;
    if (word == UINT64_MAX) return (uint64_t)0xfff << 51;
    return word & TV_SIGN_BIT ? word ^ TV_SIGN_BIT : ~word;
}

static inline union tv_cell tv_cell_of_order_word(enum tv_storage storage, tv_u128 word)
{
    return (union tv_cell){.i128 = (tv_i128)(storage == TV_STORE_I128
                                                 ? word ^ TV_WIDE_SIGN_BIT
                                                 : tv_order_word_bits(storage, (uint64_t)word))};
}

#endif
