/* Whole blocks of compressed bytes, whose size is known beforehand. */
#ifndef TV_FORMAT_COLUMNAR_CODEC_H
#define TV_FORMAT_COLUMNAR_CODEC_H

#include "base/error.h"

enum tv_codec {
    TV_CODEC_NONE,
    TV_CODEC_SNAPPY,
    TV_CODEC_GZIP,
    TV_CODEC_ZSTD,
    TV_CODEC_BROTLI,
    TV_CODEC_LZ4_BLOCK,
    TV_CODEC_LZ4_HADOOP,
    TV_CODEC_LZ4_FRAME,
};

/* Fails unless these bytes could expand to n_plain. Ask before allocating that much. */
TV_MUST_CHECK tv_status tv_codec_check_size(enum tv_codec codec, const char *bytes, size_t n_bytes,
                                            uint64_t n_plain, struct tv_error *err);
/* Gives exactly n_plain bytes, or fails. Both blocks are followed by TV_PADDING. */
TV_MUST_CHECK tv_status tv_codec_expand(enum tv_codec codec, const char *bytes, size_t n_bytes, char *plain,
                                        size_t n_plain, struct tv_error *err);

#endif
