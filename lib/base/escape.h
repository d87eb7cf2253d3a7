/* Users' text as it is safe to show on a terminal. */
#ifndef TV_BASE_ESCAPE_H
#define TV_BASE_ESCAPE_H

#include "base/bytes.h"

#define TV_ESCAPE_BYTES 8

/* Whether a character could move the cursor, reorder the line or not be seen. */
bool tv_needs_escape(int32_t c);

/* Writes the first character as a C string: itself, or an escape such as \n, \x1b or \u202e. Returns the
 * number of bytes that it took. */
size_t tv_escape_first(const char *bytes, size_t n_bytes, char shown[static TV_ESCAPE_BYTES]);

/* Appends text with such escapes, but for its line feeds and tabs. */
void tv_escape_lines(struct tv_bytes *out, const char *bytes, size_t n_bytes);

#endif
