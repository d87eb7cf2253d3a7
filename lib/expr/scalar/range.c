#include "expr/scalar/range.h"

static void init_ints(struct tv_range *range, enum tv_comparison comparison, int64_t constant)
{
    range->outside = comparison == TV_NE || comparison == TV_LT || comparison == TV_GT;
    range->low.i64 = comparison == TV_LE || comparison == TV_GT ? INT64_MIN : constant;
    range->high.i64 = comparison == TV_GE || comparison == TV_LT ? INT64_MAX : constant;
}

/* NaN lies outside every range, and passes only !=. So < and > move the bound instead. */
static void init_floats(struct tv_range *range, enum tv_comparison comparison, double constant)
{
    range->outside = comparison == TV_NE;
    if (comparison == TV_LT) constant = constant == -INFINITY ? NAN : nextafter(constant, -INFINITY);
    if (comparison == TV_GT) constant = constant == INFINITY ? NAN : nextafter(constant, INFINITY);
    range->low.f64 = comparison == TV_LT || comparison == TV_LE ? -INFINITY : constant;
    range->high.f64 = comparison == TV_GT || comparison == TV_GE ? INFINITY : constant;
}

bool tv_range_init(struct tv_range *range, enum tv_storage storage, enum tv_comparison comparison,
                   const union tv_cell *constant, enum tv_simd_level simd)
{
    *range = (struct tv_range){storage, comparison == TV_NE, *constant, *constant, simd};
    if (storage == TV_STORE_I64) init_ints(range, comparison, constant->i64);
    if (storage == TV_STORE_F64) init_floats(range, comparison, constant->f64);
    if (storage != TV_STORE_STR) return storage == TV_STORE_I64 || storage == TV_STORE_F64;
    return (comparison == TV_EQ || comparison == TV_NE) && !tv_str_is_long(&constant->str);
}

TV_INLINE bool passes(const struct tv_range *range, enum tv_storage storage, const void *values, size_t row)
{
    if (storage == TV_STORE_I64) {
        const uint64_t low = (uint64_t)range->low.i64;
        return (((const uint64_t *)values)[row] - low <= (uint64_t)range->high.i64 - low) != range->outside;
    }
    if (storage == TV_STORE_F64) {
        const double value = ((const double *)values)[row];
        return ((value >= range->low.f64) & (value <= range->high.f64)) != range->outside;
    }
    const uint64_t *const words = ((const tv_str *)values)[row].words;
    return (((words[0] ^ range->low.str.words[0]) | (words[1] ^ range->low.str.words[1])) == 0) !=
           range->outside;
}

TV_INLINE size_t select_from(struct tv_range range, enum tv_storage storage, const void *values,
                             struct tv_scope scope, size_t first, uint32_t *restrict kept)
{
    size_t n_kept = 0;
    for (size_t i = first; i < scope.n_rows; i++) {
        const uint32_t row = tv_scope_row(&scope, i);
        kept[n_kept] = row; /* always stored: a branch would mispredict on mixed data */
        n_kept += passes(&range, storage, values, row);
    }
    return n_kept;
}

static size_t drop_nulls(const uint8_t *valid, uint32_t *rows, size_t n_rows)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < n_rows; i++) {
        const uint32_t row = rows[i];
        rows[n_kept] = row;
        n_kept += valid[row];
    }
    return n_kept;
}

size_t tv_range_select(const struct tv_range *range, const struct tv_vector *column,
                       const struct tv_scope *scope, uint32_t *kept)
{
    size_t n_done = 0, n_kept = 0;
#if defined(__x86_64__)
    if (range->simd == TV_SIMD_AVX2 && !scope->rows) {
        n_done = scope->n_rows - scope->n_rows % 4;
        n_kept = tv_range_select_avx2(range, column->values, n_done, kept);
    }
#endif
    if (range->storage == TV_STORE_I64)
        n_kept += select_from(*range, TV_STORE_I64, column->values, *scope, n_done, kept + n_kept);
    else if (range->storage == TV_STORE_F64)
        n_kept += select_from(*range, TV_STORE_F64, column->values, *scope, n_done, kept + n_kept);
    else
        n_kept += select_from(*range, TV_STORE_STR, column->values, *scope, n_done, kept + n_kept);

    /* A null row holds zero, so it is among those kept only if zero passes. */
    const union tv_cell zero = {.i128 = 0};
    return column->valid && passes(range, range->storage, &zero, 0) ? drop_nulls(column->valid, kept, n_kept)
                                                                    : n_kept;
}
