#include "format/lines/places.h"

#include <utf8proc.h>

struct tv_placed_line tv_line_place(struct tv_text line, enum tv_measure measure, size_t max_width,
                                    uint32_t *offsets)
{
    if (measure == TV_IN_BYTES) return (struct tv_placed_line){line, TV_MIN(line.size, max_width), NULL};
    size_t width = 0, at = 0;
    while (at < line.size && width < max_width) {
        int32_t character = (uint8_t)line.bytes[at];
        const utf8proc_ssize_t length =
            character < 0x80 ? 1
                             : utf8proc_iterate((const uint8_t *)line.bytes + at,
                                                (utf8proc_ssize_t)(line.size - at), &character);
        const int n_places = length > 1 && measure == TV_IN_CELLS ? utf8proc_charwidth(character) : 1;
        for (int i = 0; i < n_places && width < max_width; i++)
            offsets[width++] = (uint32_t)at;
        at += length > 0 ? (size_t)length : 1;
    }
    offsets[width] = (uint32_t)at;
    return (struct tv_placed_line){line, width, offsets};
}
