/* Streaming gzip and zstd for output.c. The result depends on the content alone, not on how it arrives. */
#ifndef TV_BASE_COMPRESSOR_H
#define TV_BASE_COMPRESSOR_H

#include "base/bytes.h"
#include "base/context.h"

enum tv_compression { TV_UNCOMPRESSED, TV_GZIP, TV_ZSTD };

/* Set the first two members and zero the rest. */
struct tv_compressor {
    const struct tv_context *context;
    enum tv_compression kind;
    struct tv_bytes ready; /* compressed bytes, for the caller to take */
    struct tv_bytes waiting;
    uint64_t n_compressed;
    uint32_t crc;
    struct ZSTD_CCtx_s *zstd;
};

TV_MUST_CHECK tv_status tv_compressor_add(struct tv_compressor *compressor, const char *bytes, size_t n_bytes,
                                          struct tv_error *err);
TV_MUST_CHECK tv_status tv_compressor_finish(struct tv_compressor *compressor, struct tv_error *err);
/* Frees everything, and leaves the compressor ready for a new file. */
void tv_compressor_reset(struct tv_compressor *compressor);

#endif
