#include "base/compressor.h"

#include "base/codec_memory.h"
#include "base/parallel.h"
#include "base/zip_records.h"

#include <strings.h>
#include <zstd.h>

/* The libraries are fed blocks of one size, because their output can depend on the size of each call. */
#define BLOCK_BYTES ((size_t)256 << 10)
#define MAX_BLOCKS_AT_ONCE 32
#define GZIP_LEVEL 4
#define GZIP_MEMORY_LEVEL 8
#define SYNC_MARK_BYTES 16
#define XZ_PRESET 1 /* the usual 6 needs 94 MiB */
#define BZIP2_LEVEL 9

union tv_codec_stream {
    lzma_stream xz;
    bz_stream bzip2;
};

enum tv_compression tv_compression_of_extension(const char *extension, size_t n_bytes)
{
    static const char *const names[] = {
        [TV_GZIP] = "gz", [TV_ZIP] = "zip", [TV_ZSTD] = "zst", [TV_XZ] = "xz", [TV_BZIP2] = "bz2"};
    for (size_t i = 0; i < TV_COUNT(names); i++)
        if (names[i] && strlen(names[i]) == n_bytes && strncasecmp(names[i], extension, n_bytes) == 0)
            return (enum tv_compression)i;
    return TV_UNCOMPRESSED;
}

static bool deflates(enum tv_compression kind)
{
    return kind == TV_GZIP || kind == TV_ZIP || kind == TV_DEFLATE;
}

struct gzip_round {
    const struct tv_bytes *plain;
    size_t n_blocks;
    bool is_last;
    struct gzip_block {
        struct tv_bytes packed;
        size_t n_plain;
        uLong crc;
    } blocks[MAX_BLOCKS_AT_ONCE];
};

/* Blocks that each end on a byte boundary can be deflated apart, and joined into one gzip member. */
static tv_status deflate_block(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct gzip_round *round = argument;
    struct gzip_block *block = &round->blocks[task];
    const Bytef *plain = (const Bytef *)round->plain->data + task * BLOCK_BYTES;
    block->n_plain = TV_MIN(BLOCK_BYTES, round->plain->size - task * BLOCK_BYTES);
    block->crc = crc32(0, plain, (uInt)block->n_plain);

    z_stream stream = TV_ZLIB_STREAM;
    stream.next_in = plain;
    stream.avail_in = (uInt)block->n_plain;
    stream.avail_out = (uInt)(compressBound(block->n_plain) + SYNC_MARK_BYTES);
    stream.next_out = (Bytef *)tv_bytes_reserve(&block->packed, stream.avail_out);
    TV_NEED(stream.next_out, err);
    TV_NEED(deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, -MAX_WBITS, GZIP_MEMORY_LEVEL,
                         Z_DEFAULT_STRATEGY) == Z_OK,
            err);
    deflate(&stream, round->is_last && task + 1 == round->n_blocks ? Z_FINISH : Z_SYNC_FLUSH);
    block->packed.size = stream.total_out;
    deflateEnd(&stream);
    return TV_OK;
}

static void end_zip(struct tv_compressor *compressor)
{
    struct tv_bytes *const out = &compressor->ready;
    struct tv_zip_entry entry = {.name = compressor->member};
    TV_AUTO_BYTES struct tv_bytes header = {0};
    tv_zip_add_header(&header, &entry, true);
    out->failed |= header.failed;
    entry.n_packed_bytes = compressor->n_deflated;
    entry.n_bytes = compressor->n_compressed + compressor->waiting.size;
    entry.crc = compressor->crc;
    const size_t start = out->size;
    tv_zip_add_descriptor(out, &entry);
    tv_zip_add_directory(out, &(struct tv_zip){1, &entry}, true,
                         header.size + entry.n_packed_bytes + out->size - start);
}

static tv_status compress_deflate(struct tv_compressor *compressor, size_t n_blocks, bool is_last,
                                  struct tv_error *err)
{
    /* RFC 1952: the magic, deflate, no flags, no time, no extra flags, Unix. */
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    if (!compressor->n_compressed && compressor->kind == TV_GZIP)
        tv_bytes_add(&compressor->ready, header, sizeof header);
    if (!compressor->n_compressed && compressor->kind == TV_ZIP)
        tv_zip_add_header(&compressor->ready, &(struct tv_zip_entry){.name = compressor->member}, true);
    struct gzip_round round = {.plain = &compressor->waiting, .n_blocks = n_blocks, .is_last = is_last};
    const tv_status status = tv_parallel_for(compressor->context, n_blocks, deflate_block, &round, err);
    for (struct gzip_block *block = round.blocks; block < round.blocks + n_blocks; block++) {
        tv_bytes_add(&compressor->ready, block->packed.data, block->packed.size);
        compressor->crc = (uint32_t)crc32_combine(compressor->crc, block->crc, (z_off_t)block->n_plain);
        compressor->n_deflated += block->packed.size;
        tv_bytes_release(&block->packed);
    }
    const uint32_t trailer[] = {compressor->crc,
                                (uint32_t)(compressor->n_compressed + compressor->waiting.size)};
    if (is_last && compressor->kind == TV_GZIP) tv_bytes_add(&compressor->ready, trailer, sizeof trailer);
    if (is_last && compressor->kind == TV_ZIP) end_zip(compressor);
    return status;
}

static tv_status compress_zstd(struct tv_compressor *compressor, bool is_last, struct tv_error *err)
{
    if (!compressor->zstd) {
        compressor->zstd = ZSTD_createCCtx();
        TV_NEED(compressor->zstd, err);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    }
    ZSTD_inBuffer in = {compressor->waiting.data, compressor->waiting.size, 0};
    for (;;) {
        ZSTD_outBuffer out = {tv_bytes_reserve(&compressor->ready, ZSTD_CStreamOutSize()),
                              ZSTD_CStreamOutSize(), 0};
        TV_NEED(out.dst, err);
        const size_t n_unflushed =
            ZSTD_compressStream2(compressor->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
        TV_NEED(!ZSTD_isError(n_unflushed), err);
        compressor->ready.size += out.pos;
        if (is_last ? n_unflushed == 0 : in.pos == in.size) return TV_OK;
    }
}

static tv_status compress_xz(struct tv_compressor *compressor, bool is_last, struct tv_error *err)
{
    if (!compressor->stream) {
        TV_NEED(compressor->stream = tv_alloc(1, sizeof *compressor->stream), err);
        compressor->stream->xz = tv_lzma_stream();
        TV_NEED(lzma_easy_encoder(&compressor->stream->xz, XZ_PRESET, LZMA_CHECK_CRC64) == LZMA_OK, err);
    }
    lzma_stream *const stream = &compressor->stream->xz;
    stream->next_in = (const uint8_t *)compressor->waiting.data;
    stream->avail_in = compressor->waiting.size;
    for (lzma_ret result = LZMA_OK; is_last ? result != LZMA_STREAM_END : stream->avail_in > 0;) {
        TV_NEED(stream->next_out = (uint8_t *)tv_bytes_reserve(&compressor->ready, BLOCK_BYTES), err);
        stream->avail_out = BLOCK_BYTES;
        result = lzma_code(stream, is_last ? LZMA_FINISH : LZMA_RUN);
        TV_NEED(result == LZMA_OK || result == LZMA_STREAM_END, err);
        compressor->ready.size += BLOCK_BYTES - stream->avail_out;
    }
    return TV_OK;
}

static tv_status compress_bzip2(struct tv_compressor *compressor, bool is_last, struct tv_error *err)
{
    if (!compressor->stream) {
        TV_NEED(compressor->stream = tv_alloc(1, sizeof *compressor->stream), err);
        compressor->stream->bzip2 = TV_BZIP2_STREAM;
        TV_NEED(BZ2_bzCompressInit(&compressor->stream->bzip2, BZIP2_LEVEL, 0, 0) == BZ_OK, err);
    }
    bz_stream *const stream = &compressor->stream->bzip2;
    stream->next_in = compressor->waiting.data;
    stream->avail_in = (unsigned)compressor->waiting.size;
    for (int result = BZ_OK; is_last ? result != BZ_STREAM_END : stream->avail_in > 0;) {
        TV_NEED(stream->next_out = tv_bytes_reserve(&compressor->ready, BLOCK_BYTES), err);
        stream->avail_out = BLOCK_BYTES;
        TV_NEED((result = BZ2_bzCompress(stream, is_last ? BZ_FINISH : BZ_RUN)) >= BZ_OK, err);
        compressor->ready.size += BLOCK_BYTES - stream->avail_out;
    }
    return TV_OK;
}

static tv_status compress_waiting(struct tv_compressor *compressor, bool is_last, struct tv_error *err)
{
    TV_NEED(tv_bytes_reserve(&compressor->waiting, 0), err);
    /* The last block is the first that is not full, even if it is empty. */
    const size_t n_blocks = compressor->waiting.size / BLOCK_BYTES + is_last;
    TV_TRY(deflates(compressor->kind)     ? compress_deflate(compressor, n_blocks, is_last, err)
           : compressor->kind == TV_XZ    ? compress_xz(compressor, is_last, err)
           : compressor->kind == TV_BZIP2 ? compress_bzip2(compressor, is_last, err)
                                          : compress_zstd(compressor, is_last, err));
    TV_NEED(!compressor->ready.failed, err);
    compressor->n_compressed += compressor->waiting.size;
    compressor->waiting.size = 0;
    return TV_OK;
}

tv_status tv_compressor_add(struct tv_compressor *compressor, const char *bytes, size_t n_bytes,
                            struct tv_error *err)
{
    const size_t n_parallel = TV_MIN(2 * compressor->context->settings.n_threads, MAX_BLOCKS_AT_ONCE);
    const size_t round_bytes = (deflates(compressor->kind) ? n_parallel : 1) * BLOCK_BYTES;
    for (size_t at = 0; at < n_bytes;) {
        const size_t n_taken = TV_MIN(n_bytes - at, round_bytes - compressor->waiting.size);
        tv_bytes_add(&compressor->waiting, bytes + at, n_taken);
        TV_NEED(!compressor->waiting.failed, err);
        at += n_taken;
        if (compressor->waiting.size == round_bytes) TV_TRY(compress_waiting(compressor, false, err));
    }
    return TV_OK;
}

tv_status tv_compressor_finish(struct tv_compressor *compressor, struct tv_error *err)
{
    return compress_waiting(compressor, true, err);
}

void tv_compressor_reset(struct tv_compressor *compressor)
{
    tv_bytes_release(&compressor->ready);
    tv_bytes_release(&compressor->waiting);
    ZSTD_freeCCtx(compressor->zstd);
    if (compressor->stream && compressor->kind == TV_XZ) lzma_end(&compressor->stream->xz);
    if (compressor->stream && compressor->kind == TV_BZIP2) BZ2_bzCompressEnd(&compressor->stream->bzip2);
    tv_free(compressor->stream);
    *compressor = (struct tv_compressor){compressor->context, compressor->kind, .member = compressor->member};
}
