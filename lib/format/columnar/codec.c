#include "format/columnar/codec.h"

#include "base/zlib_memory.h"
#include "format/columnar/snappy.h"
#include "format/columnar/stored.h"

#include <brotli/decode.h>
#include <lz4.h>
#include <lz4frame.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The most that one byte can stand for. */
static const uint64_t greatest_ratios[] = {
    [TV_CODEC_NONE] = 1,        [TV_CODEC_SNAPPY] = 22,     [TV_CODEC_GZIP] = 1032,
    [TV_CODEC_ZSTD] = 32768,    [TV_CODEC_LZ4_BLOCK] = 255, [TV_CODEC_LZ4_HADOOP] = 255,
    [TV_CODEC_LZ4_FRAME] = 255, [TV_CODEC_BROTLI] = 1 << 22};

static bool could_expand(enum tv_codec codec, const char *bytes, size_t n_bytes, uint64_t n_plain)
{
    if (n_plain > n_bytes * greatest_ratios[codec]) return false;
    if (n_plain == 0) return true;
    if (codec == TV_CODEC_SNAPPY) return tv_snappy_size(bytes, n_bytes, &(size_t){0}) == n_plain;
    if (codec != TV_CODEC_ZSTD || ZSTD_findFrameCompressedSize(bytes, n_bytes) < n_bytes) return true;
    const unsigned long long n_content = ZSTD_getFrameContentSize(bytes, n_bytes);
    return n_content == n_plain || n_content == ZSTD_CONTENTSIZE_UNKNOWN;
}

tv_status tv_codec_check_size(enum tv_codec codec, const char *bytes, size_t n_bytes, uint64_t n_plain,
                              struct tv_error *err)
{
    if (could_expand(codec, bytes, n_bytes, n_plain)) return TV_OK;
    return tv_fail_corrupt(err, "a block claims a size that its bytes cannot have");
}

static tv_status expanded(bool fully, struct tv_error *err)
{
    return fully ? TV_OK : tv_fail_corrupt(err, "a block cannot be decompressed");
}

/* Takes several members in a row, and a zlib header as well as gzip's. */
static tv_status expand_gzip(const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                             struct tv_error *err)
{
    z_stream stream = TV_ZLIB_STREAM;
    stream.next_in = (const Bytef *)bytes;
    stream.avail_in = (uInt)n_bytes;
    stream.next_out = (Bytef *)plain;
    stream.avail_out = (uInt)n_plain;
    TV_NEED(inflateInit2(&stream, MAX_WBITS + 32) == Z_OK, err);
    int status = inflate(&stream, Z_FINISH);
    while (status == Z_STREAM_END && stream.avail_out > 0 && inflateReset(&stream) == Z_OK)
        status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    TV_NEED(status != Z_MEM_ERROR, err);
    return expanded(status == Z_STREAM_END && stream.avail_out == 0, err);
}

static bool expand_lz4_block(const char *bytes, size_t n_bytes, char *plain, size_t n_plain)
{
    return LZ4_decompress_safe(bytes, plain, (int)n_bytes, (int)n_plain) == (int)n_plain;
}

static bool take_hadoop_size(const char **at, const char *end, size_t *size)
{
    if ((size_t)(end - *at) < sizeof(uint32_t)) return false;
    *size = __builtin_bswap32(tv_load_u32(*at));
    *at += sizeof(uint32_t);
    return true;
}

/* Each frame is its plain size, then as many blocks as fill that, each after its compressed size. */
static bool expand_lz4_hadoop(const char *bytes, size_t n_bytes, char *plain, size_t n_plain)
{
    const char *const end = bytes + n_bytes;
    while (bytes < end) {
        size_t n_left = 0, n_in = 0;
        if (!take_hadoop_size(&bytes, end, &n_left) || n_left > n_plain) return false;
        n_plain -= n_left;
        do {
            if (!take_hadoop_size(&bytes, end, &n_in) || n_in > (size_t)(end - bytes)) return false;
            const int n_out = LZ4_decompress_safe(bytes, plain, (int)n_in, (int)n_left);
            if (n_out < 0) return false;
            bytes += n_in;
            plain += n_out;
            n_left -= (size_t)n_out;
        } while (n_left > 0);
    }
    return n_plain == 0;
}

static tv_status expand_lz4_frame(const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                                  struct tv_error *err)
{
    LZ4F_dctx *context = NULL;
    TV_NEED(!LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)), err);
    size_t n_out = n_plain;
    const size_t n_missing = LZ4F_decompress(context, plain, &n_out, bytes, &n_bytes, NULL);
    LZ4F_freeDecompressionContext(context);
    return expanded(n_missing == 0 && n_out == n_plain, err);
}

static tv_status expand_zstd(const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                             struct tv_error *err)
{
    const size_t n_out = ZSTD_decompress(plain, n_plain, bytes, n_bytes);
    TV_NEED(ZSTD_getErrorCode(n_out) != ZSTD_error_memory_allocation, err);
    return expanded(n_out == n_plain, err);
}

static void *brotli_alloc(void *has_failed, size_t n_bytes)
{
    void *const block = tv_alloc(n_bytes, 1);
    *(bool *)has_failed |= !block;
    return block;
}

static void brotli_free(void *has_failed, void *block)
{
    (void)has_failed;
    tv_free(block);
}

static tv_status expand_brotli(const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                               struct tv_error *err)
{
    bool lacks_memory = false;
    BrotliDecoderState *const state = BrotliDecoderCreateInstance(brotli_alloc, brotli_free, &lacks_memory);
    TV_NEED(state, err);
    const uint8_t *in = (const uint8_t *)bytes;
    uint8_t *out = (uint8_t *)plain;
    const BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state, &n_bytes, &in, &n_plain, &out, NULL);
    BrotliDecoderDestroyInstance(state);
    TV_NEED(!lacks_memory, err);
    return expanded(result == BROTLI_DECODER_RESULT_SUCCESS && n_plain == 0, err);
}

tv_status tv_codec_expand(enum tv_codec codec, const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                          struct tv_error *err)
{
    if (n_plain == 0) return TV_OK;
    switch (codec) {
    case TV_CODEC_SNAPPY:
        return expanded(tv_snappy_expand(bytes, n_bytes, plain, n_plain, TV_SIMD_SCALAR), err);
    case TV_CODEC_GZIP:
        return expand_gzip(bytes, n_bytes, plain, n_plain, err);
    case TV_CODEC_ZSTD:
        return expand_zstd(bytes, n_bytes, plain, n_plain, err);
    case TV_CODEC_BROTLI:
        return expand_brotli(bytes, n_bytes, plain, n_plain, err);
    case TV_CODEC_LZ4_BLOCK:
        return expanded(expand_lz4_block(bytes, n_bytes, plain, n_plain), err);
    case TV_CODEC_LZ4_HADOOP: /* some writers gave this name to a bare block */
        return expanded(expand_lz4_hadoop(bytes, n_bytes, plain, n_plain) ||
                            expand_lz4_block(bytes, n_bytes, plain, n_plain),
                        err);
    case TV_CODEC_LZ4_FRAME:
        return expand_lz4_frame(bytes, n_bytes, plain, n_plain, err);
    default:
        memcpy(plain, bytes, TV_MIN(n_bytes, n_plain));
        return expanded(n_bytes == n_plain, err);
    }
}
