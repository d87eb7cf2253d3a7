#include "format/parquet/pages.h"

#include <zlib.h>

#define USUAL_HEADER_BYTES ((size_t)256)
#define MAX_HEADER_BYTES ((size_t)16 << 20)
/* Early writers left the dictionary page's header out of a chunk's size. */
#define CHUNK_SLACK_BYTES 100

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
static tv_status read_header(struct tv_input *input, uint64_t offset, uint64_t end, enum tv_codec codec,
                             struct tv_bytes *scratch, struct tv_pq_page *page, struct tv_error *err)
{
    if (offset >= end) return tv_fail_corrupt(err, "the pages hold fewer rows than their row group");
    for (size_t n_tried = USUAL_HEADER_BYTES; n_tried <= MAX_HEADER_BYTES; n_tried *= 16) {
        const size_t n_bytes = TV_MIN(n_tried, end - offset);
        char *bytes = tv_bytes_reserve(scratch, n_bytes);
        TV_NEED(bytes, err);
        TV_TRY(tv_input_read_at(input, offset, bytes, n_bytes, err));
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
    static const enum tv_codec codecs[PQ_N_CODECS] = {[PQ_SNAPPY] = TV_CODEC_SNAPPY,
                                                      [PQ_GZIP] = TV_CODEC_GZIP,
                                                      [PQ_BROTLI] = TV_CODEC_BROTLI,
[PQ_LZ4] = TV_CODEC_LZ4_HADOOP,
                                                      [PQ_ZSTD] = TV_CODEC_ZSTD,
                                                      [PQ_LZ4_RAW] = TV_CODEC_LZ4_BLOCK};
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

    const uint64_t n_rows = file->groups[group].n_rows;
    const uint64_t end = TV_MIN(chunk->offset + chunk->n_bytes + CHUNK_SLACK_BYTES, file->footer_offset);
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    size_t capacity = 0;
    for (uint64_t offset = chunk->offset, n_before = 0; n_before < n_rows;) {
        struct tv_pq_page page = {0};
        TV_TRY(read_header(file->input, offset, end, codec, &scratch, &page, err));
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

static tv_status read_stored(struct tv_input *input, const struct tv_pq_page *page, char *bytes,
                             struct tv_error *err)
{
    TV_TRY(tv_input_read_at(input, page->offset, bytes, page->n_bytes, err));
    if (page->has_crc && crc32_z(0, (const Bytef *)bytes, page->n_bytes) != page->crc)
        return tv_fail_corrupt(err, "a page does not match its checksum");
    return TV_OK;
}

tv_status tv_pq_load_page(struct tv_input *input, const struct tv_pq_page *page, struct tv_bytes *scratch,
                          struct tv_recycled_buffer *recycled, struct tv_error *err)
{
    if (page->codec == TV_CODEC_NONE && page->n_bytes == page->n_plain_bytes) {
        TV_NEED(tv_recycled_reserve(recycled, page->n_bytes, 0), err);
        return read_stored(input, page, recycled->buffer->bytes, err);
    }
    char *stored = tv_bytes_reserve(scratch, page->n_bytes);
    TV_NEED(stored, err);
    TV_TRY(read_stored(input, page, stored, err));
    const size_t n_bare = page->n_repetition_bytes + page->n_level_bytes;
    const size_t n_in = page->n_bytes - n_bare, n_out = page->n_plain_bytes - n_bare;
    TV_TRY(tv_codec_check_size(page->codec, stored + n_bare, n_in, n_out, err));
    TV_NEED(tv_recycled_reserve(recycled, page->n_plain_bytes, 0), err);
    memcpy(recycled->buffer->bytes, stored, n_bare);
    return tv_codec_expand(page->codec, stored + n_bare, n_in, recycled->buffer->bytes + n_bare, n_out, err);
}
