/* The conversions that input.c can put between a file and its reader. */
#ifndef TV_BASE_DECODER_H
#define TV_BASE_DECODER_H

#include "base/arena.h"
#include "base/error.h"

#define TV_MAGIC_BYTES 10

struct tv_transfer {
    const char *in;
    size_t n_in;
    char *out;
    size_t n_out; /* room for at least one character, and under 4 GB */
};

/* Decoders live in an arena. Their messages do not name the file. */
struct tv_decoder {
    /* Advances both sides of the transfer, and moves neither only when it needs more input. The transfer
     * has no input only once the file has ended. */
    tv_status (*step)(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err);
    const char *unit; /* what an input can end in the middle of */
    bool inside_unit;
    const char *awaited; /* what must still come before the end, or NULL */
};

/* Whether these first bytes begin, or with more could begin, a compressed file or an archive. */
bool tv_decoder_may_be_compressed(const char *bytes, size_t n_bytes);
/* Sets `out` to NULL unless the bytes begin a compressed file. */
TV_MUST_CHECK tv_status tv_decoder_for_magic(struct tv_arena *arena, const char *bytes, size_t n_bytes,
                                             struct tv_decoder **out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_decoder_for_encoding(struct tv_arena *arena, const char *encoding,
                                                struct tv_decoder **out, struct tv_error *err);

#endif
