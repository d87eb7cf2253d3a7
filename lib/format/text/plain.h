/* Reads many plain numbers at once: a minus sign, digits and a decimal mark, in at most 16 bytes. */
#ifndef TV_FORMAT_TEXT_PLAIN_H
#define TV_FORMAT_TEXT_PLAIN_H

#include "base/context.h"
#include "format/text/number.h"

struct tv_plain_request {
    char decimal_mark;    /* 0 to take whole numbers only */
    enum tv_type_id type; /* of the values: int, dec or float; null for none */
    unsigned scale;
    void *values; /* eight bytes for each cell; those of skipped cells become zero */
};

struct tv_plain_result {
    struct tv_digits digits; /* of the cells that were read */
    bool mark_is_decimal;    /* in one of them, the mark cannot be a thousands mark */
    uint64_t skipped[TV_MAX_CELLS / 64];
};

/* A cell that is anything else is skipped, and so is every cell where there is no kernel for the level. */
void tv_plain_read(enum tv_simd_level simd, const struct tv_cells *cells,
                   const struct tv_plain_request *request, struct tv_plain_result *out);

/* Removes the first skipped cell from a word of tv_plain_result.skipped, and returns its index. */
static inline size_t tv_plain_next_skipped(uint64_t *bits, size_t word)
{
    const size_t bit = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return word * 64 + bit;
}

#endif
