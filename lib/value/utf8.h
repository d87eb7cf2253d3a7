/* Counting characters in well-formed UTF-8. */
#ifndef TV_VALUE_UTF8_H
#define TV_VALUE_UTF8_H

#include "base/lanes.h"

static inline bool tv_utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static inline size_t tv_utf8_length(const char *text, size_t n_bytes)
{
    size_t length = 0;
    for (size_t i = 0; i < n_bytes; i++)
        length += !tv_utf8_continues(text[i]);
    return length;
}

/* The same but faster, where 16 bytes after the text can be read. */
static inline size_t tv_utf8_length_padded(const char *text, size_t n_bytes)
{
    const tv_lanes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t n_continuing = 0;
    for (size_t at = 0; at < n_bytes;) {
        /* Few enough steps for the sum of eight lanes to fit a byte. */
        const size_t end = TV_MIN(n_bytes, at + 31 * sizeof places);
        tv_lanes counts = {0};
        for (; at < end; at += sizeof places)
            counts -= (tv_lanes)(((tv_lanes_load(text + at) & 0xc0) == 0x80) &
                                 (places < (uint8_t)TV_MIN(n_bytes - at, sizeof places)));
        uint64_t words[2];
        memcpy(words, &counts, sizeof words);
        n_continuing += (words[0] * 0x0101010101010101 >> 56) + (words[1] * 0x0101010101010101 >> 56);
    }
    return n_bytes - n_continuing;
}

/* The bytes that the first n_characters take, or all of them if there are fewer. */
static inline size_t tv_utf8_span(const char *text, size_t n_bytes, size_t n_characters)
{
    size_t i = 0;
    while (i < n_bytes && (tv_utf8_continues(text[i]) || n_characters-- > 0))
        i++;
    return i;
}

#endif
