/* Text as a terminal shows it. Widths are in character cells. */
#ifndef TV_RENDER_TERMINAL_DISPLAY_H
#define TV_RENDER_TERMINAL_DISPLAY_H

#include "base/bytes.h"
#include "base/output.h"

#define TV_ELLIPSIS "…"
#define TV_ANY_WIDTH SIZE_MAX

/* Escape sequences. */
#define TV_BOLD "\033[1m"
#define TV_FAINT "\033[2m"
#define TV_PLAIN "\033[0m"

struct tv_window {
    bool is_terminal;
    bool colour;
    size_t width; /* TV_ANY_WIDTH off a terminal, as is the height */
    size_t height;
};

struct tv_window tv_window_of(const struct tv_output *output);
/* Whether TERM says that the terminal takes no escape sequences. */
bool tv_terminal_is_dumb(void);

/* Appends text with escapes such as \n for whatever could move the cursor, reorder the line or not be seen.
 * Text wider than max_width, which is at least 1, ends in an ellipsis. Returns the width. */
size_t tv_display_add(struct tv_bytes *out, const char *text, size_t n_bytes, size_t max_width);
/* The width of the whole text, as tv_display_add would show it. */
size_t tv_display_width(const char *text, size_t n_bytes);

void tv_display_repeat(struct tv_bytes *out, const char *text, size_t count);
/* Appends the spaces that take a width of `used` up to `width`. */
void tv_display_pad(struct tv_bytes *out, size_t width, size_t used);
/* Appends a count with commas between its thousands. */
void tv_display_count(struct tv_bytes *out, uint64_t count);
/* Appends an escape sequence, if the window has colour. */
void tv_display_style(struct tv_bytes *out, const struct tv_window *window, const char *sequence);
/* Drops the spaces at the end of a line, and ends it. */
void tv_display_end_line(struct tv_bytes *out);

#endif
