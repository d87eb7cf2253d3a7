#include "base/compressor.h"

#include "base/parallel.h"
#include "base/zlib_memory.h"

#include <zstd.h>

/* The libraries are fed blocks of one size, because their output can depend on the size of each call. */
#define BLOCK_BYTES ((size_t)256 << 10)
#define MAX_BLOCKS_AT_ONCE 32
#define GZIP_LEVEL 4
#define GZIP_MEMORY_LEVEL 8
#define SYNC_MARK_BYTES 16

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

static tv_status compress_gzip(struct tv_compressor *compressor, size_t n_blocks, bool is_last,
                               struct tv_error *err)
{
    /* RFC 1952: the magic, deflate, no flags, no time, no extra flags, Unix. */
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    if (!compressor->n_compressed) tv_bytes_add(&compressor->ready, header, sizeof header);
    struct gzip_round round = {.plain = &compressor->waiting, .n_blocks = n_blocks, .is_last = is_last};
    const tv_status status = tv_parallel_for(compressor->context, n_blocks, deflate_block, &round, err);
    for (struct gzip_block *block = round.blocks; block < round.blocks + n_blocks; block++) {
        tv_bytes_add(&compressor->ready, block->packed.data, block->packed.size);
        compressor->crc = (uint32_t)crc32_combine(compressor->crc, block->crc, (z_off_t)block->n_plain);
        tv_bytes_release(&block->packed);
    }
    const uint32_t trailer[] = {compressor->crc,
                                (uint32_t)(compressor->n_compressed + compressor->waiting.size)};
    if (is_last) tv_bytes_add(&compressor->ready, trailer, sizeof trailer);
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

static tv_status compress_waiting(struct tv_compressor *compressor, bool is_last, struct tv_error *err)
{
    TV_NEED(tv_bytes_reserve(&compressor->waiting, 0), err);
    /* The last block is the first that is not full, even if it is empty. */
    const size_t n_blocks = compressor->waiting.size / BLOCK_BYTES + is_last;
    TV_TRY(compressor->kind == TV_GZIP ? compress_gzip(compressor, n_blocks, is_last, err)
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
    const size_t round_bytes = (compressor->kind == TV_GZIP ? n_parallel : 1) * BLOCK_BYTES;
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
    *compressor = (struct tv_compressor){.context = compressor->context, .kind = compressor->kind};
}
