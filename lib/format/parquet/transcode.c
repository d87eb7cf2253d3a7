#include "format/parquet/transcode.h"

#include <inttypes.h>

#define BLOCK_MULTIPLE 128
#define MINIBLOCK_MULTIPLE 32

static tv_status fail_deltas(struct tv_error *err)
{
    return tv_fail_corrupt(err, "a delta-encoded page cannot be decoded");
}

static tv_status new_page(uint64_t n_bytes, struct tv_buffer **out, struct tv_error *err)
{
    if (n_bytes > TV_PQ_MAX_PAGE_BYTES)
        return tv_fail(err, TV_ERR_CAPACITY, "a page expands to more than 2 GiB");
    *out = tv_buffer_new(n_bytes);
    TV_NEED(*out, err);
    return TV_OK;
}

static inline uint64_t unpack_delta(const char *packed, unsigned n_bits, size_t index)
{
    const size_t bit = index * n_bits;
    const uint64_t low = tv_load_u64(packed + bit / 8) >> bit % 8;
    const uint64_t high = (uint64_t)(uint8_t)packed[bit / 8 + 8] << 1 << (63 - bit % 8);
    return n_bits == 64 ? low | high : (low | high) & (((uint64_t)1 << n_bits) - 1);
}

/* Sums wrap around, as the writer's differences did. Each store is a whole word, of which `width` bytes
 * stay. */
static void add_blocks(struct tv_scan *in, size_t n_miniblocks, size_t miniblock_values, size_t width,
                       size_t n_values, char *out)
{
    uint64_t value = (uint64_t)tv_scan_zigzag(in);
    memcpy(out, &value, sizeof value);
    for (size_t done = 1; done < n_values && !in->failed;) {
        const uint64_t least = (uint64_t)tv_scan_zigzag(in);
        const char *bit_widths = tv_scan_take(in, n_miniblocks);
        for (size_t m = 0; bit_widths && m < n_miniblocks && done < n_values; m++) {
            const unsigned n_bits = (uint8_t)bit_widths[m];
            const size_t count = TV_MIN(miniblock_values, n_values - done);
            if (n_bits > 64 || (count * n_bits + 7) / 8 > tv_scan_left(in)) tv_scan_fail(in);
            if (in->failed) return;
            const char *packed = tv_scan_take(in, TV_MIN(miniblock_values / 8 * n_bits, tv_scan_left(in)));
            for (size_t i = 0; i < count; i++) {
                value += least + unpack_delta(packed, n_bits, i);
                memcpy(out + done++ * width, &value, sizeof value);
            }
        }
    }
}

static tv_status read_deltas(struct tv_pq_encoded *page, size_t width, struct tv_buffer **out,
                             size_t *n_values, struct tv_error *err)
{
    struct tv_scan *in = &page->in;
    const uint64_t block_values = tv_scan_varint(in), n_miniblocks = tv_scan_varint(in);
    *n_values = tv_scan_varint(in);
    if (in->failed || *n_values > page->max_values || block_values == 0 || block_values > INT32_MAX ||
        block_values % BLOCK_MULTIPLE != 0 || n_miniblocks == 0 || block_values % n_miniblocks != 0 ||
        block_values / n_miniblocks % MINIBLOCK_MULTIPLE != 0 || *n_values / block_values > tv_scan_left(in))
        return fail_deltas(err);
    TV_TRY(new_page(*n_values * width, out, err));
    add_blocks(in, n_miniblocks, block_values / n_miniblocks, width, *n_values, (*out)->bytes);
    return in->failed ? fail_deltas(err) : TV_OK;
}

/* Each value is a prefix of the one before, then a suffix. */
struct parts {
    struct tv_buffer *prefixes; /* NULL if all are empty */
    struct tv_buffer *suffixes;
    size_t count;
};

static uint32_t length_at(const struct tv_buffer *lengths, size_t i)
{
    return lengths ? tv_load_u32(lengths->bytes + i * sizeof(uint32_t)) : 0;
}

static tv_status join_parts(const struct tv_pq_encoded *page, const struct parts *parts,
                            struct tv_buffer **plain, size_t *n_bytes, struct tv_error *err)
{
    const size_t n_header = page->width > 0 ? 0 : sizeof(uint32_t);
    uint64_t n_suffix_bytes = 0, previous = 0;
    *n_bytes = 0;
    for (size_t i = 0; i < parts->count; i++) {
        if (length_at(parts->prefixes, i) > previous) return fail_deltas(err);
        n_suffix_bytes += length_at(parts->suffixes, i);
        previous = (uint64_t)length_at(parts->prefixes, i) + length_at(parts->suffixes, i);
        if (n_suffix_bytes > tv_scan_left(&page->in) || (page->width > 0 && previous != page->width))
            return fail_deltas(err);
        *n_bytes += n_header + previous;
    }
    TV_TRY(new_page(*n_bytes, plain, err));

    char *out = (*plain)->bytes;
    const char *before = out, *suffix = page->in.at;
    for (size_t i = 0; i < parts->count; i++) {
        const uint32_t n_prefix = length_at(parts->prefixes, i), n_suffix = length_at(parts->suffixes, i);
        const uint32_t size = n_prefix + n_suffix;
        memcpy(out, &size, n_header);
        out += n_header;
        memcpy(out, before, n_prefix);
        memcpy(out + n_prefix, suffix, n_suffix);
        before = out;
        out += size;
        suffix += n_suffix;
    }
    return TV_OK;
}

static tv_status read_parts(struct tv_pq_encoded *page, struct parts *parts, struct tv_error *err)
{
    size_t n_prefixes = 0;
    if (page->encoding == PQ_DELTA_BYTE_ARRAY)
        TV_TRY(read_deltas(page, sizeof(uint32_t), &parts->prefixes, &n_prefixes, err));
    TV_TRY(read_deltas(page, sizeof(uint32_t), &parts->suffixes, &parts->count, err));
    return parts->prefixes && n_prefixes != parts->count ? fail_deltas(err) : TV_OK;
}

static tv_status transcode_byte_arrays(struct tv_pq_encoded *page, struct tv_buffer **plain, size_t *n_bytes,
                                       struct tv_error *err)
{
    struct parts parts = {0};
    tv_status status = read_parts(page, &parts, err);
    if (status == TV_OK) status = join_parts(page, &parts, plain, n_bytes, err);
    if (parts.prefixes) tv_shared_release(&parts.prefixes->shared);
    if (parts.suffixes) tv_shared_release(&parts.suffixes->shared);
    return status;
}

TV_INLINE void interleave(const char *restrict streams, size_t n_values, size_t width, char *restrict out)
{
    for (size_t i = 0; i < n_values; i++)
        for (size_t k = 0; k < width; k++)
            out[i * width + k] = streams[k * n_values + i];
}

static tv_status join_streams(const struct tv_pq_encoded *page, struct tv_buffer **plain, size_t *n_bytes,
                              struct tv_error *err)
{
    *n_bytes = tv_scan_left(&page->in);
    const size_t n_values = *n_bytes / page->width;
    if (*n_bytes % page->width != 0 || n_values > page->max_values)
        return tv_fail_corrupt(err, "a page's byte streams have the wrong length");
    TV_TRY(new_page(*n_bytes, plain, err));
    if (page->width == sizeof(double))
        interleave(page->in.at, n_values, sizeof(double), (*plain)->bytes);
    else
        interleave(page->in.at, n_values, page->width, (*plain)->bytes);
    return TV_OK;
}

tv_status tv_pq_transcode(struct tv_pq_encoded *page, struct tv_buffer **plain, size_t *n_bytes,
                          struct tv_error *err)
{
    if (page->encoding == PQ_BYTE_STREAM_SPLIT && page->width > 0)
        return join_streams(page, plain, n_bytes, err);
    if ((page->encoding == PQ_DELTA_BYTE_ARRAY || page->encoding == PQ_DELTA_LENGTH_BYTE_ARRAY) &&
        (page->type == PQ_BYTES || page->type == PQ_FIXED_BYTES))
        return transcode_byte_arrays(page, plain, n_bytes, err);
    if (page->encoding != PQ_DELTA_BINARY_PACKED || (page->type != PQ_INT32 && page->type != PQ_INT64))
        return tv_fail(err, TV_ERR_UNSUPPORTED, "encoding number %" PRId64 " cannot be read for this type",
                       page->encoding);
    size_t n_values = 0;
    TV_TRY(read_deltas(page, page->width, plain, &n_values, err));
    *n_bytes = n_values * page->width;
    return TV_OK;
}
