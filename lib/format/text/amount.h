/* Recognises amounts such as $5, 12% and (3.50), which stay text, so that a message can say how to read them.
 */
#ifndef TV_FORMAT_TEXT_AMOUNT_H
#define TV_FORMAT_TEXT_AMOUNT_H

#include "format/text/cells.h"

/* The hint for a number with a currency, percent or accountant's sign around it; NULL for other text. */
const char *tv_amount_hint(struct tv_text text);

#endif
