/* One process's part of an input that several read. The parts, in order, are the input's rows in order. */
#ifndef TV_FORMAT_SHARE_H
#define TV_FORMAT_SHARE_H

#include "base/bytes.h"

/* How the shares of CSV come by the types that the whole input decides. */
enum tv_share_typing {
    /* All guess alike from the input's first rows. The types are right if no share gives TV_WRONG_GUESS. */
    TV_SHARE_GUESS,
    TV_SHARE_SURVEY,  /* a start only appends to `findings`, and gives TV_ENOUGH */
    TV_SHARE_SETTLED, /* `findings` holds those of all shares, in order */
};

/* A range of bytes in the files, as if they lay end to end. CSV is cut at the next line, and Parquet at a row
 * group. Any other file goes to the share that has its first byte. A cut within a quoted field makes the
 * share before it fail. */
struct tv_share {
    uint64_t from;
    uint64_t to;
    const uint64_t *sizes; /* of the files */
    bool keeps_text_whole; /* CSV is not cut */
    enum tv_share_typing typing;
    struct tv_bytes *findings;
};

#endif
