/* Formats in which each line is a row: what other programs print. A layout only cuts a line into fields.
 * The reader of CSV does the rest, so that pieces, types, stacking and shares exist once. */
#ifndef TV_FORMAT_LINES_LAYOUT_H
#define TV_FORMAT_LINES_LAYOUT_H

#include "base/arena.h"
#include "base/error.h"
#include "format/text/text.h"

/* One thread's room for cutting the lines of a piece. A zeroed one is ready once it has `fields`. */
struct tv_line_cut {
    /* For each column. One of no bytes is null, unless it points at tv_empty_text. They last until the next
     * line, and 16 bytes after each can be read. */
    struct tv_text *fields;
    bool is_ascii;  /* all these lines are */
    bool lost_text; /* a ragged line had more than the columns take */
    struct tv_arena arena;
    void *state; /* the layout's own */
};

extern const char tv_empty_text[16];

/* The first member of each kind. It lives in the arena, and serves all threads. */
struct tv_line_layout {
    /* The line has no line end, and 16 bytes after it can be read. An error does not name its place. */
    tv_status (*cut)(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                     struct tv_error *err);
    size_t n_columns;
    const struct tv_text *names; /* NULL if it knows none */
    bool is_ragged;
    bool keeps_blank_lines;
};

bool tv_text_is_ascii(struct tv_text text);

static inline bool tv_is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

/* The line from `start` to its line feed at `end`, without a carriage return before that. */
static inline struct tv_text tv_line_between(const char *start, const char *end)
{
    return (struct tv_text){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

/* Whether a line is a comment, or is blank where that makes no row. `comment` may be NULL. */
static inline bool tv_line_is_skipped(struct tv_text line, const char *comment, bool keeps_blank_lines)
{
    if (comment && line.size >= strlen(comment) && memcmp(line.bytes, comment, strlen(comment)) == 0)
        return true;
    return !keeps_blank_lines && (line.size == 0 || (tv_is_blank(*line.bytes) && !tv_text_trim(line).size));
}

struct tv_lines {
    size_t count;
    struct tv_text *at;
};

/* Each of these makes a layout in the arena. */

/* A column for each named group. */
TV_MUST_CHECK tv_status tv_pattern_layout(struct tv_arena *arena, const char *pattern,
                                          struct tv_line_layout **out, struct tv_error *err);
/* Takes the text of --widths. */
TV_MUST_CHECK tv_status tv_widths_layout(struct tv_arena *arena, const char *widths,
                                         struct tv_line_layout **out, struct tv_error *err);
/* Words between blanks, of which the last column takes all that remain. */
TV_MUST_CHECK tv_status tv_words_layout(struct tv_arena *arena, size_t n_columns, struct tv_line_layout **out,
                                        struct tv_error *err);
/* The same below a header, unless the first rows show that values are to be found by their places. The names
 * point into the header. */
TV_MUST_CHECK tv_status tv_aligned_layout(struct tv_arena *arena, struct tv_text header, struct tv_lines rows,
                                          struct tv_line_layout **out, struct tv_error *err);

#endif
