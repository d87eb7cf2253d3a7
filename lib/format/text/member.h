/* One text input among several that are typed together. */
#ifndef TV_FORMAT_TEXT_MEMBER_H
#define TV_FORMAT_TEXT_MEMBER_H

#include "format/reader.h"
#include "format/text/reading.h"

struct tv_text_member {
    struct tv_reader *reader;
    const bool *wanted;           /* for each of its columns */
    const size_t *position;       /* of each of its columns in the stack */
    const struct tv_share *share; /* or NULL */
};

#endif
