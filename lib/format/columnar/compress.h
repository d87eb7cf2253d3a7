/* Compresses the blocks that format/columnar/codec.h expands. */
#ifndef TV_FORMAT_COLUMNAR_COMPRESS_H
#define TV_FORMAT_COLUMNAR_COMPRESS_H

#include "base/bytes.h"
#include "format/columnar/codec.h"

/* A value of --compression, and the number by which a format knows it. */
struct tv_compression {
    const char *name;
    enum tv_codec codec;
    int number;
};

/* Chooses among a format's. A NULL name gives the first. */
TV_MUST_CHECK tv_status tv_compression_named(const char *name, const char *format,
                                             const struct tv_compression *offered, size_t n_offered,
                                             const struct tv_compression **out, struct tv_error *err);

/* The most that so many bytes can become, or SIZE_MAX if the codec cannot take so many. */
size_t tv_codec_bound(enum tv_codec codec, size_t n_bytes);
/* `out` has room for that bound. False without memory. */
TV_MUST_CHECK bool tv_codec_compress(enum tv_codec codec, const char *bytes, size_t n_bytes, char *out,
                                     size_t *n_out);

#endif
