/* Points at a place in text that the user wrote. */
#ifndef TV_VALUE_CARET_H
#define TV_VALUE_CARET_H

#include "base/error.h"

/* Sets the hint of the error just started: the advice, if not NULL, then the text around `offset` with a
 * caret under that byte. Returns the error's status. */
tv_status tv_hint_caret(struct tv_error *err, const char *advice, const char *text, size_t offset);
/* The same, with any hint that the error has as the advice. */
tv_status tv_hint_point(struct tv_error *err, const char *text, size_t offset);

#endif
