/* Comparisons of a flat column with a constant, straight to a list of rows. */
#ifndef TV_EXPR_SCALAR_RANGE_H
#define TV_EXPR_SCALAR_RANGE_H

#include "expr/scalar.h"

/* Any comparison with a constant is a test for lying within some closed range, or outside it. */
struct tv_range {
    enum tv_storage storage; /* I64, F64, or STR for equality with short text */
    bool outside;
    union tv_cell low;
    union tv_cell high;
    enum tv_simd_level simd;
};

/* False if the comparison is not of a kind that a range can test. */
bool tv_range_init(struct tv_range *range, enum tv_storage storage, enum tv_comparison comparison,
                   const union tv_cell *constant, enum tv_simd_level simd);
/* Lists the rows in scope that pass and are not null, and returns their number. */
size_t tv_range_select(const struct tv_range *range, const struct tv_vector *column,
                       const struct tv_scope *scope, uint32_t *kept);

#if defined(__x86_64__)
/* For the first n_rows values, a multiple of four, without regard to nulls. */
size_t tv_range_select_avx2(const struct tv_range *range, const void *values, size_t n_rows, uint32_t *kept);
#endif

#endif
