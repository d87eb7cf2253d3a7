/* The value of --sep, for the reader and the writer. */
#ifndef TV_FORMAT_CSV_SEPARATOR_H
#define TV_FORMAT_CSV_SEPARATOR_H

#include "base/error.h"

/* Takes one ASCII character that is no letter, digit, quote or line end, or else `tab` or `\t`. */
TV_MUST_CHECK tv_status tv_separator_parse(const char *text, char *separator, struct tv_error *err);
/* The value of --decimal. NULL leaves *out as it is. */
TV_MUST_CHECK tv_status tv_decimal_mark_parse(const char *mark, char *out, struct tv_error *err);

#endif
