#include "format/columnar/compress.h"

#include "base/zlib_memory.h"

#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define GZIP_WRAPPER_BYTES 18

tv_status tv_compression_named(const char *name, const char *format, const struct tv_compression *offered,
                               size_t n_offered, const struct tv_compression **out, struct tv_error *err)
{
    for (*out = offered; *out < offered + n_offered; ++*out)
        if (!name || strcmp((*out)->name, name) == 0) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes names = {0};
    for (size_t i = 0; i < n_offered; i++)
        tv_bytes_printf(&names, "%s%s", i == 0 ? "" : i + 1 < n_offered ? ", " : " or ", offered[i].name);
    TV_NEED(!names.failed, err);
    tv_fail(err, TV_ERR_USAGE, "%s cannot be written with the compression %s", format,
            tv_quote_text(name).text);
    return tv_hint(err, "give %.*s", (int)names.size, names.data);
}

size_t tv_codec_bound(enum tv_codec codec, size_t n_bytes)
{
    switch (codec) {
    case TV_CODEC_SNAPPY:
        return snappy_max_compressed_length(n_bytes);
    case TV_CODEC_GZIP:
        return compressBound(n_bytes) + GZIP_WRAPPER_BYTES;
    case TV_CODEC_ZSTD:
        return ZSTD_compressBound(n_bytes);
    case TV_CODEC_LZ4_BLOCK:
        return n_bytes > LZ4_MAX_INPUT_SIZE ? SIZE_MAX : (size_t)LZ4_compressBound((int)n_bytes);
    case TV_CODEC_LZ4_FRAME:
        return LZ4F_compressFrameBound(n_bytes, NULL);
    default:
        return n_bytes;
    }
}

static bool compress_gzip(const char *bytes, size_t n_bytes, char *out, size_t *n_out)
{
    z_stream stream = TV_ZLIB_STREAM;
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.next_in = (const Bytef *)bytes;
    stream.avail_in = (uInt)n_bytes;
    stream.next_out = (Bytef *)out;
    stream.avail_out = (uInt)*n_out;
    const int status = deflate(&stream, Z_FINISH);
    *n_out = stream.total_out;
    deflateEnd(&stream);
    return status == Z_STREAM_END;
}

bool tv_codec_compress(enum tv_codec codec, const char *bytes, size_t n_bytes, char *out, size_t *n_out)
{
    *n_out = tv_codec_bound(codec, n_bytes);
    switch (codec) {
    case TV_CODEC_SNAPPY:
        return snappy_compress(bytes, n_bytes, out, n_out) == SNAPPY_OK;
    case TV_CODEC_GZIP:
        return compress_gzip(bytes, n_bytes, out, n_out);
    case TV_CODEC_ZSTD:
        *n_out = ZSTD_compress(out, *n_out, bytes, n_bytes, ZSTD_CLEVEL_DEFAULT);
        return !ZSTD_isError(*n_out);
    case TV_CODEC_LZ4_BLOCK:
        *n_out = (size_t)LZ4_compress_default(bytes, out, (int)n_bytes, (int)*n_out);
        return *n_out > 0;
    case TV_CODEC_LZ4_FRAME:
        *n_out = LZ4F_compressFrame(out, *n_out, bytes, n_bytes, NULL);
        return !LZ4F_isError(*n_out);
    default:
        memcpy(out, bytes, n_bytes);
        return true;
    }
}
