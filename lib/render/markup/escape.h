/* Keeping text as text in HTML, SVG and Markdown. */
#ifndef TV_RENDER_MARKUP_ESCAPE_H
#define TV_RENDER_MARKUP_ESCAPE_H

#include "base/bytes.h"

/* Appends text that is safe as an element's content, and as an attribute in double quotes. Control
 * characters, but for tabs and line ends, become their pictures from U+2400 on, since markup cannot hold
 * them. */
void tv_markup_escape(struct tv_bytes *out, const char *text, size_t n_bytes);

#endif
