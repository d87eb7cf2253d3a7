#include "render/terminal/display.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#define EMOJI_PRESENTATION 0xfe0f

/* What a reader takes for one character. */
struct glyph {
    size_t n_bytes;
    size_t width;
    char escape[TV_ESCAPE_BYTES]; /* shown in its place, unless empty */
};

bool tv_terminal_is_dumb(void)
{
    const char *const kind = getenv("TERM");
    return kind && strcmp(kind, "dumb") == 0;
}

struct tv_window tv_window_of(const struct tv_output *output)
{
    struct tv_window window = {.width = TV_ANY_WIDTH, .height = TV_ANY_WIDTH};
    window.is_terminal = tv_output_terminal(output, &window.width, &window.height);
    const char *const no_colour = getenv("NO_COLOR");
    window.colour = window.is_terminal && !tv_terminal_is_dumb() && !(no_colour && *no_colour);
    return window;
}

static struct glyph escaped_glyph(const char *text, size_t n_bytes)
{
    struct glyph glyph;
    glyph.n_bytes = tv_escape_first(text, n_bytes, glyph.escape);
    glyph.width = strlen(glyph.escape);
    return glyph;
}

/* The length of the first character, or 0 if there is none or it is not UTF-8. */
static size_t decode(const char *text, size_t n_bytes, int32_t *c)
{
    const utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)n_bytes, c);
    return length > 0 ? (size_t)length : 0;
}

/* The width of a glyph once a further character has joined it. */
static size_t joined_width(size_t width, int32_t c)
{
    const utf8proc_property_t *const property = utf8proc_get_property(c);
    if (c == EMOJI_PRESENTATION || property->boundclass == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR) return 2;
    const bool is_consonant =
        property->category == UTF8PROC_CATEGORY_LO && property->boundclass == UTF8PROC_BOUNDCLASS_OTHER;
    return width + (is_consonant || property->category == UTF8PROC_CATEGORY_MC);
}

static struct glyph next_glyph(const char *text, size_t n_bytes)
{
    if (text[0] >= ' ' && text[0] <= '~' && (n_bytes == 1 || (uint8_t)text[1] < 0x80))
        return (struct glyph){.n_bytes = 1, .width = 1};
    int32_t c;
    struct glyph glyph = {.n_bytes = decode(text, n_bytes, &c)};
    if (glyph.n_bytes == 0 || tv_needs_escape(c)) return escaped_glyph(text, n_bytes);

    glyph.width = (size_t)utf8proc_charwidth(c);
    for (int32_t state = 0;;) {
        int32_t next;
        const size_t length = decode(text + glyph.n_bytes, n_bytes - glyph.n_bytes, &next);
        if (length == 0 || tv_needs_escape(next) || utf8proc_grapheme_break_stateful(c, next, &state))
            return glyph;
        glyph.width = joined_width(glyph.width, next);
        glyph.n_bytes += length;
        c = next;
    }
}

size_t tv_display_add(struct tv_bytes *out, const char *text, size_t n_bytes, size_t max_width)
{
    size_t width = 0;
    size_t cut_size = out->size; /* the longest start that leaves room for an ellipsis */
    size_t cut_width = 0;
    for (size_t at = 0; at < n_bytes;) {
        const struct glyph glyph = next_glyph(text + at, n_bytes - at);
        width += glyph.width;
        if (width > max_width) {
            out->size = cut_size;
            tv_bytes_add_text(out, TV_ELLIPSIS);
            return cut_width + 1;
        }
        if (glyph.escape[0])
            tv_bytes_add_text(out, glyph.escape);
        else
            tv_bytes_add(out, text + at, glyph.n_bytes);
        at += glyph.n_bytes;
        if (width < max_width) {
            cut_size = out->size;
            cut_width = width;
        }
    }
    return width;
}

size_t tv_display_width(const char *text, size_t n_bytes)
{
    size_t width = 0;
    for (size_t at = 0; at < n_bytes;) {
        const struct glyph glyph = next_glyph(text + at, n_bytes - at);
        width += glyph.width;
        at += glyph.n_bytes;
    }
    return width;
}

void tv_display_repeat(struct tv_bytes *out, const char *text, size_t count)
{
    const size_t n_bytes = strlen(text);
    for (size_t i = 0; i < count; i++)
        tv_bytes_add(out, text, n_bytes);
}

void tv_display_pad(struct tv_bytes *out, size_t width, size_t used)
{
    tv_display_repeat(out, " ", width > used ? width - used : 0);
}

void tv_display_count(struct tv_bytes *out, uint64_t count)
{
    char digits[24];
    const int n_digits = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < n_digits; i++) {
        if (i > 0 && (n_digits - i) % 3 == 0) tv_bytes_add_char(out, ',');
        tv_bytes_add_char(out, digits[i]);
    }
}

void tv_display_style(struct tv_bytes *out, const struct tv_window *window, const char *sequence)
{
    if (window->colour) tv_bytes_add_text(out, sequence);
}

void tv_display_end_line(struct tv_bytes *out)
{
    while (out->size > 0 && out->data[out->size - 1] == ' ')
        out->size--;
    tv_bytes_add_char(out, '\n');
}
