/* The places of a line's characters, as the program that aligned it counted them. */
#ifndef TV_FORMAT_LINES_PLACES_H
#define TV_FORMAT_LINES_PLACES_H

#include "format/lines/layout.h"

/* column(1) counts a terminal's cells, Go's tabwriter characters, and printf(3) bytes. */
enum tv_measure { TV_IN_CELLS, TV_IN_CHARACTERS, TV_IN_BYTES, TV_N_MEASURES };

struct tv_placed_line {
    struct tv_text text;
    size_t width;            /* as far as it was measured */
    const uint32_t *offsets; /* of the character at each place up to `width`; NULL where places are bytes */
};

/* Measures up to max_width places. `offsets` has room for one more. */
struct tv_placed_line tv_line_place(struct tv_text line, enum tv_measure measure, size_t max_width,
                                    uint32_t *offsets);

static inline size_t tv_place_offset(const struct tv_placed_line *line, size_t place)
{
    place = TV_MIN(place, line->width);
    return line->offsets ? line->offsets[place] : place;
}

/* Past the line's end, none is. */
static inline bool tv_place_is_filled(const struct tv_placed_line *line, size_t place)
{
    return place < line->width && line->text.bytes[tv_place_offset(line, place)] != ' ';
}

#endif
