/* Amounts such as $5, 12% and (3.50): a number with signs around it. */
#ifndef TV_FORMAT_TEXT_AMOUNT_H
#define TV_FORMAT_TEXT_AMOUNT_H

#include "format/text/cells.h"

struct tv_amount {
    struct tv_text digits; /* from the first to the last, which may or may not be a number */
    bool is_negative;
    int32_t unit; /* the character of its currency or its letters side by side, '%', or 0 */
};

/* False unless trimmed text has digits, and around them some such sign and nothing else. */
bool tv_amount_split(struct tv_text text, struct tv_amount *out);
/* Whether a comma before three digits is a thousands mark wherever this currency is used. */
bool tv_unit_groups_by_comma(int32_t unit);

/* Reads an amount or a plain number, as the nearest float. */
bool tv_amount_read(struct tv_text text, char decimal_mark, double *value, unsigned *n_decimals);
/* Says how to read an amount; NULL for other text. */
const char *tv_amount_hint(struct tv_text text);

#endif
