/* What the family of SQL's meanings borrows from the other families. */
#ifndef TV_EXPR_SCALAR_SQL_H
#define TV_EXPR_SCALAR_SQL_H

#include "expr/scalar.h"

/* Variants of tv_extreme_class. */
enum tv_row_extreme { TV_ROW_LEAST, TV_ROW_LEAST_NAN_LAST, TV_ROW_GREATEST };
/* Variants of tv_case_class. The simple ones map each character to one other. */
enum tv_letter_case { TV_LOWER, TV_UPPER, TV_SIMPLE_LOWER, TV_SIMPLE_UPPER };

extern const struct tv_scalar_class tv_extreme_class, tv_case_class, tv_pad_by_characters_class;

#endif
