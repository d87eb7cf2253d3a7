/* Reads many plain numbers at once: a minus sign, digits that fit 64 bits, and a decimal mark. */
#ifndef TV_FORMAT_TEXT_PLAIN_H
#define TV_FORMAT_TEXT_PLAIN_H

#include "base/context.h"
#include "format/text/number.h"

#define TV_UNITS_OF_18_DIGITS INT64_C(100000000000000000)

struct tv_plain_request {
    char decimal_mark;    /* 0 to take whole numbers only */
    enum tv_type_id type; /* of the values: int, dec or float; null for none */
    unsigned scale;
    bool checks_digits;       /* leave the numbers that a float would not give back as they were written */
    bool allows_extra_digits; /* but take decimals of up to 17 digits, as printf gives for a float */
    void *values;             /* eight bytes for each cell */
};

struct tv_plain_result {
    struct tv_digits digits; /* of the cells that were read */
    bool mark_is_decimal;    /* in one of them, the mark cannot be a thousands mark */
    struct tv_cell_set left; /* the cells that are anything else */
};

void tv_plain_read(enum tv_simd_level simd, const struct tv_cells *cells,
                   const struct tv_plain_request *request, struct tv_plain_result *out);

/* Its first step, which removes most of the numbers from out->left. */
typedef void tv_plain_kernel(const struct tv_cells *cells, const struct tv_plain_request *request,
                             struct tv_plain_result *out);
tv_plain_kernel tv_plain_read_avx2, tv_plain_read_avx512;
/* A faster first step, which says false and changes only the values unless the numbers are all alike. */
bool tv_uniform_read_avx512(const struct tv_cells *cells, const struct tv_plain_request *request,
                            struct tv_plain_result *out);

#endif
