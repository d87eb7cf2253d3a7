/* Streaming compression. The result depends on the content alone, not on how it arrives. */
#ifndef TV_BASE_COMPRESSOR_H
#define TV_BASE_COMPRESSOR_H

#include "base/bytes.h"
#include "base/context.h"

enum tv_compression { TV_UNCOMPRESSED, TV_GZIP, TV_ZIP, TV_DEFLATE, TV_ZSTD, TV_XZ, TV_BZIP2 };

/* What an extension, given without its dot, stands for in any letter case. */
enum tv_compression tv_compression_of_extension(const char *extension, size_t n_bytes);

/* Set the first two members, or for TV_ZIP three, and zero the rest. */
struct tv_compressor {
    const struct tv_context *context;
    enum tv_compression kind;
    const char *member;    /* the name of the only one */
    struct tv_bytes ready; /* compressed bytes, for the caller to take */
    struct tv_bytes waiting;
    uint64_t n_compressed;
    uint64_t n_deflated;
    uint32_t crc; /* of what was deflated */
    struct ZSTD_CCtx_s *zstd;
    union tv_codec_stream *stream; /* of xz or bzip2 */
};

TV_MUST_CHECK tv_status tv_compressor_add(struct tv_compressor *compressor, const char *bytes, size_t n_bytes,
                                          struct tv_error *err);
TV_MUST_CHECK tv_status tv_compressor_finish(struct tv_compressor *compressor, struct tv_error *err);
/* Frees everything, and leaves the compressor ready for a new file. */
void tv_compressor_reset(struct tv_compressor *compressor);

#endif
