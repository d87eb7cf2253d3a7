/* The value of --sep, for the reader and the writer. */
#ifndef TV_FORMAT_CSV_SEPARATOR_H
#define TV_FORMAT_CSV_SEPARATOR_H

#include "base/error.h"

/* Takes one ASCII character that is no letter, digit, quote or line end, or else `tab` or `\t`. */
TV_MUST_CHECK tv_status tv_separator_parse(const char *text, char *separator, struct tv_error *err);

#endif
