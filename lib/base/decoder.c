#include "base/decoder.h"

#include "base/codec_memory.h"

#include <errno.h>
#include <iconv.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MAX_XZ_BYTES ((uint64_t)300 << 20) /* xz -9 needs 65 MiB */
#define KEPT_EXTRA_BYTES 256

static void advance(struct tv_transfer *transfer, size_t n_taken, size_t n_given)
{
    transfer->in += n_taken;
    transfer->n_in -= n_taken;
    transfer->out += n_given;
    transfer->n_out -= n_given;
}

struct gzip {
    struct tv_decoder decoder;
    z_stream stream;
    gz_header header;
    uint8_t extra[KEPT_EXTRA_BYTES];
};

/* By its extra field, whose subfields each have two letters, a length and that many bytes. */
static bool is_bgzf_block(const gz_header *header)
{
    const size_t n_bytes = header->extra ? TV_MIN(header->extra_len, header->extra_max) : 0;
    for (size_t at = 0; at + 4 <= n_bytes; at += 4 + header->extra[at + 2] + 256U * header->extra[at + 3])
        if (memcmp(header->extra + at, "BC\2\0", 4) == 0) return true;
    return false;
}

static tv_status step_gzip(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err)
{
    struct gzip *gzip = (struct gzip *)decoder;
    z_stream *stream = &gzip->stream;
    if (!decoder->inside_unit) {
        /* Tape archivers pad with zeros after a member, and gzip itself ignores them. */
        while (transfer->n_in && !*transfer->in)
            advance(transfer, 1, 0);
        if (!transfer->n_in) return TV_OK;
        inflateReset(stream);
        gzip->header = (gz_header){.extra = gzip->extra, .extra_max = sizeof gzip->extra};
        inflateGetHeader(stream, &gzip->header);
    }
    stream->next_in = (const Bytef *)transfer->in;
    stream->avail_in = (uInt)transfer->n_in;
    stream->next_out = (Bytef *)transfer->out;
    stream->avail_out = (uInt)transfer->n_out;
    const int result = inflate(stream, Z_NO_FLUSH);
    advance(transfer, transfer->n_in - stream->avail_in, transfer->n_out - stream->avail_out);
    decoder->inside_unit = result != Z_STREAM_END;
    /* Each block of bgzip is a whole gzip member, so only the empty one at the end shows that none is
     * missing. */
    if (result == Z_STREAM_END && is_bgzf_block(&gzip->header))
        decoder->awaited = stream->total_out > 0 ? "the end marker of bgzip" : NULL;
    TV_NEED(result != Z_MEM_ERROR, err);
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "damaged gzip data: %s",
                   stream->msg ? stream->msg : zError(result));
}

static void end_gzip(void *stream)
{
    inflateEnd(stream);
}

static struct tv_decoder *new_gzip(struct tv_arena *arena)
{
    struct gzip *gzip = TV_NEW(arena, struct gzip);
    if (!gzip) return NULL;
    *gzip = (struct gzip){.decoder = {.step = step_gzip, .unit = "gzip data"}, .stream = TV_ZLIB_STREAM};
    if (inflateInit2(&gzip->stream, GZIP_WINDOW_BITS) != Z_OK) return NULL;
    return tv_arena_defer(arena, end_gzip, &gzip->stream) ? &gzip->decoder : NULL;
}

struct zstd {
    struct tv_decoder decoder;
    ZSTD_DCtx *stream;
};

static tv_status step_zstd(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err)
{
    if (!decoder->inside_unit && !transfer->n_in) return TV_OK;
    ZSTD_inBuffer in = {transfer->in, transfer->n_in, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->n_out, 0};
    const size_t result = ZSTD_decompressStream(((struct zstd *)decoder)->stream, &out, &in);
    advance(transfer, in.pos, out.pos);
    decoder->inside_unit = result != 0;
    if (!ZSTD_isError(result)) return TV_OK;
    TV_NEED(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation, err);
    if (ZSTD_getErrorCode(result) != ZSTD_error_frameParameter_windowTooLarge)
        return tv_fail(err, TV_ERR_BAD_INPUT, "damaged zstd data: %s", ZSTD_getErrorName(result));
    tv_fail(err, TV_ERR_CAPACITY, "the zstd window is larger than 128 MB");
    return tv_hint(err, "pipe the file through zstd -dc --long=31");
}

static void end_zstd(void *stream)
{
    ZSTD_freeDCtx(stream);
}

static struct tv_decoder *new_zstd(struct tv_arena *arena)
{
    struct zstd *zstd = TV_NEW(arena, struct zstd);
    if (!zstd) return NULL;
    *zstd = (struct zstd){{.step = step_zstd, .unit = "zstd data"}, ZSTD_createDCtx()};
    return zstd->stream && tv_arena_defer(arena, end_zstd, zstd->stream) ? &zstd->decoder : NULL;
}

struct xz {
    struct tv_decoder decoder;
    lzma_stream stream;
};

static tv_status step_xz(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err)
{
    lzma_stream *const stream = &((struct xz *)decoder)->stream;
    if (!decoder->inside_unit) return TV_OK;
    stream->next_in = (const uint8_t *)transfer->in;
    stream->avail_in = transfer->n_in;
    stream->next_out = (uint8_t *)transfer->out;
    stream->avail_out = transfer->n_out;
    const lzma_ret result = lzma_code(stream, transfer->n_in ? LZMA_RUN : LZMA_FINISH);
    advance(transfer, transfer->n_in - stream->avail_in, transfer->n_out - stream->avail_out);
    decoder->inside_unit = result != LZMA_STREAM_END;
    TV_NEED(result != LZMA_MEM_ERROR, err);
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR) return TV_OK;
    if (result != LZMA_MEMLIMIT_ERROR) return tv_fail(err, TV_ERR_BAD_INPUT, "damaged xz data");
    tv_fail(err, TV_ERR_CAPACITY, "the xz dictionary is larger than 256 MB");
    return tv_hint(err, "pipe the file through xz -dc");
}

static void end_xz(void *stream)
{
    lzma_end(stream);
}

static struct tv_decoder *new_xz(struct tv_arena *arena)
{
    struct xz *xz = TV_NEW(arena, struct xz);
    if (!xz) return NULL;
    *xz = (struct xz){{.step = step_xz, .unit = "xz data", .inside_unit = true}, tv_lzma_stream()};
    if (lzma_stream_decoder(&xz->stream, MAX_XZ_BYTES, LZMA_CONCATENATED) != LZMA_OK) return NULL;
    return tv_arena_defer(arena, end_xz, &xz->stream) ? &xz->decoder : NULL;
}

struct bzip2 {
    struct tv_decoder decoder;
    bz_stream stream;
};

/* Parallel compressors write one stream after another. */
static tv_status step_bzip2(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err)
{
    bz_stream *const stream = &((struct bzip2 *)decoder)->stream;
    if (!decoder->inside_unit && !transfer->n_in) return TV_OK;
    if (!decoder->inside_unit) TV_NEED(BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK, err);
    stream->next_in = (char *)transfer->in;
    stream->avail_in = (unsigned)transfer->n_in;
    stream->next_out = transfer->out;
    stream->avail_out = (unsigned)transfer->n_out;
    const int result = BZ2_bzDecompress(stream);
    advance(transfer, transfer->n_in - stream->avail_in, transfer->n_out - stream->avail_out);
    decoder->inside_unit = result != BZ_STREAM_END;
    if (result == BZ_STREAM_END) BZ2_bzDecompressEnd(stream);
    TV_NEED(result != BZ_MEM_ERROR, err);
    return result == BZ_OK || result == BZ_STREAM_END ? TV_OK
                                                      : tv_fail(err, TV_ERR_BAD_INPUT, "damaged bzip2 data");
}

static void end_bzip2(void *stream)
{
    BZ2_bzDecompressEnd(stream);
}

static struct tv_decoder *new_bzip2(struct tv_arena *arena)
{
    struct bzip2 *bzip2 = TV_NEW(arena, struct bzip2);
    if (!bzip2) return NULL;
    *bzip2 = (struct bzip2){{.step = step_bzip2, .unit = "bzip2 data"}, TV_BZIP2_STREAM};
    return tv_arena_defer(arena, end_bzip2, &bzip2->stream) ? &bzip2->decoder : NULL;
}

/* A ? stands for any byte. */
static const struct magic {
    const char *bytes;
    struct tv_decoder *(*create)(struct tv_arena *arena);
} magics[] = {
    {"\x1f\x8b", new_gzip},
    {"\x28\xb5\x2f\xfd", new_zstd},
    {"\x50\x2a\x4d\x18", new_zstd}, /* the skippable frame that pzstd puts first */
    {"\3757zXZ", new_xz},
    {"BZh?1AY&SY", new_bzip2},
    {"BZh?\x17rE8P\x90", new_bzip2}, /* of no bytes */
    {"PK\3\4", NULL},
};

static const struct magic *find_magic(const char *bytes, size_t n_bytes)
{
    for (const struct magic *magic = magics; magic < magics + TV_COUNT(magics); magic++) {
        size_t at = 0;
        while (at < n_bytes && magic->bytes[at] && (magic->bytes[at] == bytes[at] || magic->bytes[at] == '?'))
            at++;
        if (at == n_bytes || !magic->bytes[at]) return magic;
    }
    return NULL;
}

bool tv_decoder_may_be_compressed(const char *bytes, size_t n_bytes)
{
    return find_magic(bytes, n_bytes) != NULL;
}

tv_status tv_decoder_for_magic(struct tv_arena *arena, const char *bytes, size_t n_bytes,
                               struct tv_decoder **out, struct tv_error *err)
{
    const struct magic *magic = find_magic(bytes, n_bytes);
    *out = NULL;
    if (!magic || !magic->create || n_bytes < strlen(magic->bytes)) return TV_OK;
    *out = magic->create(arena);
    TV_NEED(*out, err);
    return TV_OK;
}

struct recoder {
    struct tv_decoder decoder;
    iconv_t converter;
    const char *encoding;
    size_t line;
};

static tv_status step_recoder(struct tv_decoder *decoder, struct tv_transfer *transfer, struct tv_error *err)
{
    struct recoder *recoder = (struct recoder *)decoder;
    const char *start = transfer->out;
    /* No input means the end, where a converter gives up a letter that it held back for a combining mark. */
    char **in = transfer->n_in ? (char **)&transfer->in : NULL;
    const bool illegal =
        iconv(recoder->converter, in, &transfer->n_in, &transfer->out, &transfer->n_out) == (size_t)-1 &&
        errno == EILSEQ;
    for (const char *at = start; at < transfer->out; at++)
        recoder->line += *at == '\n';
    if (!illegal) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT, "line %zu is not text in the encoding \"%s\"", recoder->line,
            recoder->encoding);
    return tv_hint(err, "check the name given to --encoding");
}

static void end_recoder(void *converter)
{
    iconv_close(converter);
}

tv_status tv_decoder_for_encoding(struct tv_arena *arena, const char *encoding, struct tv_decoder **out,
                                  struct tv_error *err)
{
    struct recoder *recoder = TV_NEW(arena, struct recoder);
    const char *name = tv_arena_text(arena, encoding, strlen(encoding));
    TV_NEED(recoder && name, err);
    /* To iconv an empty name means the locale's, and a suffix after a slash lets it drop characters. */
    const bool plain_name = *name && !strchr(name, '/');
    iconv_t converter = plain_name ? iconv_open("UTF-8", name) : NULL;
    if (!plain_name || (intptr_t)converter == -1) {
        tv_fail(err, TV_ERR_USAGE, "unknown encoding \"%s\"", name);
        return tv_hint(err, "common ones are latin1, windows-1252 and utf-16; iconv -l lists them all");
    }
    TV_NEED(tv_arena_defer(arena, end_recoder, converter), err);
    *recoder = (struct recoder){{.step = step_recoder, .unit = "a character"}, converter, name, 1};
    *out = &recoder->decoder;
    return TV_OK;
}
