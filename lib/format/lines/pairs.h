/* The key=value pairs of a line of logfmt. 16 bytes after the line can be read. */
#ifndef TV_FORMAT_LINES_PAIRS_H
#define TV_FORMAT_LINES_PAIRS_H

#include "format/lines/layout.h"

struct tv_pair {
    struct tv_text key;
    struct tv_text value; /* without its quotes */
    bool is_flag;         /* it has no = */
    bool is_quoted;
    bool has_escapes;
};

/* Takes the first pair off a line that starts with no blank, and the blanks after it. */
TV_MUST_CHECK tv_status tv_pair_take(struct tv_text *line, struct tv_pair *out, struct tv_error *err);
/* Undoes the escapes of Go and of JSON. The value never grows. */
TV_MUST_CHECK tv_status tv_pair_unescape(struct tv_text value, char *out, size_t *size, struct tv_error *err);

#endif
