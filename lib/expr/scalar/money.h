/* Numbers as reports and price lists write them. */
#ifndef TV_EXPR_SCALAR_MONEY_H
#define TV_EXPR_SCALAR_MONEY_H

#include "expr/scalar/text.h"

/* Writes the number in `text` in the form that tv_parse_float takes, or says false. It may have thousands
 * marks, a currency sign or %, and be negative by a minus at either end or by parentheses. */
bool tv_money_simplify(struct tv_span text, char decimal_mark, struct tv_bytes *out);

#endif
