/* A part of a text. */
#ifndef TV_VALUE_SPAN_H
#define TV_VALUE_SPAN_H

#include "value/str.h"

/* Some whole characters. As in any tv_str, 16 bytes can be read at each place in it. */
struct tv_span {
    const char *data;
    size_t size;
};

#endif
