/* Text that lies in an input. */
#ifndef TV_FORMAT_TEXT_TEXT_H
#define TV_FORMAT_TEXT_TEXT_H

#include "base/compiler.h"

/* Bytes that belong to someone else. */
struct tv_text {
    const char *bytes;
    size_t size;
};

static inline struct tv_text tv_text_trim(struct tv_text text)
{
    while (text.size > 0 && (text.bytes[text.size - 1] == ' ' || text.bytes[text.size - 1] == '\t'))
        text.size--;
    while (text.size > 0 && (text.bytes[0] == ' ' || text.bytes[0] == '\t')) {
        text.bytes++;
        text.size--;
    }
    return text;
}

static inline bool tv_text_is(struct tv_text text, const char *word)
{
    return text.size == strlen(word) && memcmp(text.bytes, word, text.size) == 0;
}

#endif
