#include "format/parquet/pages.h"

#include <zlib.h>

#define USUAL_HEADER_BYTES ((size_t)256)
#define MAX_HEADER_BYTES ((size_t)16 << 20)
/* Early writers left the dictionary page's header out of a chunk's size. */
#define CHUNK_SLACK_BYTES 100
#define SMALL_CHUNK_BYTES ((size_t)96 << 10)
#define LARGE_PAGE_BYTES ((size_t)256 << 10)

/* Lends bytes of a chunk, which are followed by TV_PADDING. */
static tv_status fetch(struct tv_input *input, const struct tv_pq_pages *pages, uint64_t offset,
                       size_t n_bytes, struct tv_bytes *scratch, const char **out, struct tv_error *err)
{
    if (pages->bytes) {
        *out = pages->bytes + (offset - pages->offset);
        return TV_OK;
    }
    char *const space = tv_bytes_reserve(scratch, n_bytes);
    TV_NEED(*out = space, err);
    return tv_input_read_at(input, offset, space, n_bytes, err);
}

/* The three kinds of page agree in their first field, and those of version 1 in their second. */
static void read_page_details(struct tv_scan *in, int kind, struct tv_pq_page *page)
{
    const bool v2 = kind == PQ_PAGE_V2;
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_V1_VALUES)
            page->n_values = (uint32_t)tv_thrift_size(in, &field);
        else if (field.id == (v2 ? PQ_V2_ENCODING : PQ_V1_ENCODING))
            page->encoding = tv_thrift_int(in, &field);
        else if (kind == PQ_PAGE_V1 && field.id == PQ_V1_LEVEL_ENCODING)
            page->level_encoding = tv_thrift_int(in, &field);
        else if (kind == PQ_PAGE_V1 && field.id == PQ_V1_REPETITION_ENCODING)
            page->repetition_encoding = tv_thrift_int(in, &field);
        else if (v2 && field.id == PQ_V2_LEVEL_BYTES)
            page->n_level_bytes = (uint32_t)tv_thrift_size(in, &field);
        else if (v2 && field.id == PQ_V2_REPETITION_BYTES)
            page->n_repetition_bytes = (uint32_t)tv_thrift_size(in, &field);
        else if (v2 && field.id == PQ_V2_COMPRESSED)
            page->codec = tv_thrift_int(in, &field) ? page->codec : TV_CODEC_NONE;
        else
            tv_thrift_skip(in, &field);
    }
}

static void parse_header(struct tv_scan *in, struct tv_pq_page *page)
{
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_PAGE_TYPE) {
            page->type = tv_thrift_int(in, &field);
        } else if (field.id == PQ_PAGE_PLAIN_BYTES) {
            page->n_plain_bytes = tv_thrift_size(in, &field);
        } else if (field.id == PQ_PAGE_BYTES) {
            page->n_bytes = tv_thrift_size(in, &field);
        } else if (field.id == PQ_PAGE_CRC) {
            page->has_crc = true;
            page->crc = (uint32_t)tv_thrift_int(in, &field);
        } else if (field.id == PQ_PAGE_V1 || field.id == PQ_PAGE_DICTIONARY || field.id == PQ_PAGE_V2) {
            read_page_details(in, field.id, page);
        } else {
            tv_thrift_skip(in, &field);
        }
    }
    if (page->type < 0 || TV_MAX(page->n_bytes, page->n_plain_bytes) > INT32_MAX ||
        page->n_repetition_bytes + page->n_level_bytes > TV_MIN(page->n_bytes, page->n_plain_bytes))
        tv_scan_fail(in);
}

/* A header does not state its length, and statistics can make it long. */
static tv_status read_header(struct tv_input *input, const struct tv_pq_pages *pages, uint64_t offset,
                             uint64_t end, enum tv_codec codec, struct tv_bytes *scratch,
                             struct tv_pq_page *page, struct tv_error *err)
{
    if (offset >= end) return tv_fail_corrupt(err, "the pages hold fewer rows than their row group");
    for (size_t n_tried = USUAL_HEADER_BYTES; n_tried <= MAX_HEADER_BYTES; n_tried *= 16) {
        const size_t n_bytes = TV_MIN(n_tried, end - offset);
        const char *bytes = NULL;
        TV_TRY(fetch(input, pages, offset, n_bytes, scratch, &bytes, err));
        struct tv_scan in = {bytes, bytes + n_bytes, false};
        *page = (struct tv_pq_page){.type = -1, .level_encoding = PQ_RLE, .codec = codec};
        parse_header(&in, page);
        page->offset = offset + (size_t)(in.at - bytes);
        if (!in.failed && page->n_bytes <= end - page->offset) return TV_OK;
        if (!in.failed || n_bytes < n_tried) break;
    }
    return tv_fail_corrupt(err, "a page's header cannot be read");
}

static tv_status find_codec(uint64_t number, enum tv_codec *codec, struct tv_error *err)
{
    static const enum tv_codec codecs[PQ_N_CODECS] = {
        [PQ_SNAPPY] = TV_CODEC_SNAPPY,  [PQ_GZIP] = TV_CODEC_GZIP, [PQ_BROTLI] = TV_CODEC_BROTLI,
        [PQ_LZ4] = TV_CODEC_LZ4_HADOOP, [PQ_ZSTD] = TV_CODEC_ZSTD, [PQ_LZ4_RAW] = TV_CODEC_LZ4_BLOCK};
    *codec = number < PQ_N_CODECS ? codecs[number] : TV_CODEC_NONE;
    if (*codec != TV_CODEC_NONE || number == PQ_UNCOMPRESSED) return TV_OK;
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s compression cannot be read", tv_pq_codec_name(number));
    return tv_hint(err, "write the file with snappy, gzip, zstd or lz4");
}

tv_status tv_pq_list_pages(const struct tv_pq_file *file, size_t group, size_t column,
                           struct tv_pq_pages *pages, struct tv_error *err)
{
    const struct tv_pq_chunk *chunk = tv_pq_chunk(file, group, column);
    if (chunk->elsewhere)
        return tv_fail(err, TV_ERR_UNSUPPORTED, "its data is encrypted, or in another file");
    if (chunk->offset > file->footer_offset) return tv_fail_corrupt(err, "the data would lie outside it");
    enum tv_codec codec;
    TV_TRY(find_codec(chunk->codec, &codec, err));

    const uint64_t n_rows =
        file->leaves[column].max_repetition > 0 ? chunk->n_values : file->groups[group].n_rows;
    const uint64_t end = TV_MIN(chunk->offset + chunk->n_bytes + CHUNK_SLACK_BYTES, file->footer_offset);
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    size_t capacity = 0;
    if (end >= chunk->offset && end - chunk->offset <= SMALL_CHUNK_BYTES) {
        pages->offset = chunk->offset;
        TV_NEED(pages->bytes = tv_alloc(end - chunk->offset, 1), err);
        TV_TRY(tv_input_read_at(file->input, chunk->offset, pages->bytes, end - chunk->offset, err));
    }
    for (uint64_t offset = chunk->offset, n_before = 0; n_before < n_rows;) {
        struct tv_pq_page page = {0};
        TV_TRY(read_header(file->input, pages, offset, end, codec, &scratch, &page, err));
        offset = page.offset + page.n_bytes;
        if (page.type == PQ_DICTIONARY_PAGE) {
            if (pages->dictionary.offset != 0) return tv_fail_corrupt(err, "there are two dictionaries");
            pages->dictionary = page;
        } else if ((page.type == PQ_DATA_PAGE || page.type == PQ_DATA_PAGE_V2) && page.n_values > 0) {
            if (page.n_values > n_rows - n_before)
                return tv_fail_corrupt(err, "the pages hold more rows than their row group");
            page.n_before = n_before;
            n_before += page.n_values;
            TV_NEED(tv_reserve(&pages->at, &capacity, pages->count + 1, sizeof page), err);
            pages->at[pages->count++] = page;
        }
    }
    return TV_OK;
}

size_t tv_pq_page_of_row(const struct tv_pq_pages *pages, uint64_t row)
{
    size_t low = 0, high = pages->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (pages->at[middle].n_before <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void tv_pq_pages_release(struct tv_pq_pages *pages)
{
    tv_free(pages->at);
    tv_free(pages->bytes);
    *pages = (struct tv_pq_pages){0};
}

static tv_status check_crc(const struct tv_pq_page *page, const char *bytes, struct tv_error *err)
{
    if (!page->has_crc || crc32_z(0, (const Bytef *)bytes, page->n_bytes) == page->crc) return TV_OK;
    return tv_fail_corrupt(err, "a page does not match its checksum");
}

static tv_status fail_snappy(struct tv_error *err)
{
    return tv_fail_corrupt(err, "a block cannot be decompressed");
}

/* The bytes just past the end stay as they are too, since other threads may read them as padding. */
tv_status tv_pq_page_reveal(struct tv_pq_loaded_page *page, const char *at, size_t n_bytes,
                            struct tv_error *err)
{
    struct tv_snappy *const snappy = &page->snappy;
    if (!page->is_partial || n_bytes <= (size_t)(page->end - at)) return TV_OK;
    if (!tv_snappy_advance(snappy, at + TV_MIN(n_bytes + TV_PADDING, (size_t)(snappy->out_end - at))))
        return fail_snappy(err);
    page->is_partial = snappy->out < snappy->out_end;
    page->end = snappy->out - (page->is_partial ? TV_PADDING : 0);
    return TV_OK;
}

tv_status tv_pq_load_page(struct tv_input *input, const struct tv_pq_pages *pages,
                          const struct tv_pq_page *page, bool may_wait, enum tv_simd_level simd,
                          struct tv_bytes *scratch, struct tv_pq_loaded_page *out, struct tv_error *err)
{
    out->is_partial = false;
    if (page->codec == TV_CODEC_NONE && page->n_bytes == page->n_plain_bytes && !pages->bytes) {
        char *const plain = tv_recycled_reserve(&out->plain, page->n_bytes, 0);
        TV_NEED(plain, err);
        out->end = plain + page->n_bytes;
        TV_TRY(tv_input_read_at(input, page->offset, plain, page->n_bytes, err));
        return check_crc(page, plain, err);
    }
    const bool waits = may_wait && page->codec == TV_CODEC_SNAPPY && page->n_plain_bytes >= LARGE_PAGE_BYTES;
    const char *stored = NULL;
    TV_TRY(fetch(input, pages, page->offset, page->n_bytes, waits ? &out->stored : scratch, &stored, err));
    TV_TRY(check_crc(page, stored, err));
    const size_t n_bare = page->n_repetition_bytes + page->n_level_bytes;
    const size_t n_in = page->n_bytes - n_bare, n_out = page->n_plain_bytes - n_bare;
    TV_TRY(tv_codec_check_size(page->codec, stored + n_bare, n_in, n_out, err));
    char *const plain = tv_recycled_reserve(&out->plain, page->n_plain_bytes, 0);
    TV_NEED(plain, err);
    memcpy(plain, stored, n_bare);
    out->end = plain + page->n_plain_bytes;
    if (page->codec != TV_CODEC_SNAPPY || n_out == 0)
        return tv_codec_expand(page->codec, stored + n_bare, n_in, plain + n_bare, n_out, err);
    if (!tv_snappy_start(&out->snappy, stored + n_bare, n_in, plain + n_bare, n_out, simd))
        return fail_snappy(err);
    out->is_partial = true;
    out->end = plain + n_bare;
    return tv_pq_page_reveal(out, out->end, waits ? sizeof(uint32_t) : n_out, err);
}

void tv_pq_page_release(struct tv_pq_loaded_page *page)
{
    tv_recycled_release(&page->plain);
    tv_bytes_release(&page->stored);
}
