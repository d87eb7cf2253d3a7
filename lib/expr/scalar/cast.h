/* What the functions that convert a value share. Each has a try_ form. */
#ifndef TV_EXPR_SCALAR_CAST_H
#define TV_EXPR_SCALAR_CAST_H

#include "expr/scalar.h"

/* The variant of such a function: what becomes of a value that does not fit. */
enum tv_misfit { TV_MISFIT_FAILS, TV_MISFIT_IS_NULL };
/* What dmy and its kin add to that. */
enum tv_part_order { TV_YMD = 0, TV_DMY = 2, TV_MDY = 4 };

/* Makes the row null, or fails with a `problem` such as "is not an int". */
TV_MUST_CHECK tv_status tv_call_misfit(const struct tv_call *call, size_t row, const char *problem,
                                       struct tv_error *err);

extern const struct tv_scalar_class tv_date_cast_class, tv_time_cast_class, tv_parse_date_class,
    tv_parse_time_class, tv_parse_number_class, tv_date_parts_class, tv_time_parts_class;

/* If the argument of this cast to float is a call of parse_number, makes the cast parse the text itself, so
 * that it takes any number of digits. Says whether it did. */
bool tv_parse_number_as_float(struct tv_bound *cast);

#endif
