/* Counting characters in well-formed UTF-8. */
#ifndef TV_EXPR_UTF8_H
#define TV_EXPR_UTF8_H

#include "base/compiler.h"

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

/* The bytes that the first n_characters take, or all of them if there are fewer. */
static inline size_t tv_utf8_span(const char *text, size_t n_bytes, size_t n_characters)
{
    size_t i = 0;
    while (i < n_bytes && (tv_utf8_continues(text[i]) || n_characters-- > 0))
        i++;
    return i;
}

#endif
