/* Words between spaces and tabs. 16 bytes after a line can be read. */
#ifndef TV_FORMAT_LINES_WORDS_H
#define TV_FORMAT_LINES_WORDS_H

#include "base/lanes.h"
#include "format/lines/layout.h"

/* The first place from `at` on that is blank, or is not; else `end`. */
TV_INLINE const char *tv_find_blank(const char *at, const char *end, bool is_blank)
{
    for (; at < end; at += sizeof(tv_lanes)) {
        const tv_lanes bytes = tv_lanes_load(at);
        const unsigned found = tv_lanes_bits((bytes == ' ') | (bytes == '\t')) ^ (is_blank ? 0 : 0xffff);
        if (found) return TV_MIN(at + __builtin_ctz(found), end);
    }
    return end;
}

size_t tv_words_count(struct tv_text line);
/* Fills the fields, the last with all that remains, and says for how many there was a word. */
size_t tv_words_cut(struct tv_text line, size_t n_fields, struct tv_text *fields);
/* The error for a line with fewer words than columns. */
tv_status tv_words_fail_short(struct tv_text line, size_t n_columns, struct tv_error *err);

#endif
