/* The pages of a column chunk: where they lie, and their bytes. */
#ifndef TV_FORMAT_PARQUET_PAGES_H
#define TV_FORMAT_PARQUET_PAGES_H

#include "base/recycled.h"
#include "format/columnar/codec.h"
#include "format/columnar/snappy.h"
#include "format/parquet/footer.h"

struct tv_pq_page {
    int64_t type;
    uint64_t offset;   /* of the bytes after the header */
    uint64_t n_before; /* rows of the group in earlier pages; within a list, entries */
    size_t n_values;
    size_t n_bytes;
    size_t n_plain_bytes;
    int64_t encoding;
    int64_t level_encoding;
    int64_t repetition_encoding;
    size_t n_repetition_bytes; /* version 2: these and the levels come first, and are never compressed */
    size_t n_level_bytes;
    enum tv_codec codec;
    bool is_ruled_out; /* by a test */
    bool has_crc;
    uint32_t crc;
};

static inline bool tv_pq_page_is_coded(const struct tv_pq_page *page)
{
    return page->encoding == PQ_RLE_DICTIONARY || page->encoding == PQ_PLAIN_DICTIONARY;
}

struct tv_pq_pages {
    size_t count;
    struct tv_pq_page *at;        /* from tv_alloc: the data pages that have rows */
    struct tv_pq_page dictionary; /* its offset is 0 if there is none */
    char *bytes;     /* from tv_alloc: all of a small chunk, which takes only one read; else NULL */
    uint64_t offset; /* of those */
};

void tv_pq_pages_release(struct tv_pq_pages *pages);

/* Reads the headers into zeroed `pages`. Release them even if this fails. */
TV_MUST_CHECK tv_status tv_pq_list_pages(const struct tv_pq_file *file, size_t group, size_t column,
                                         struct tv_pq_pages *pages, struct tv_error *err);
/* The page that holds this row of the group. */
size_t tv_pq_page_of_row(const struct tv_pq_pages *pages, uint64_t row);

/* The plain bytes of one page at a time. A zeroed one is empty. */
struct tv_pq_loaded_page {
    struct tv_recycled_buffer plain;
    const char *end; /* of those that can be read so far */
    bool is_partial; /* tv_pq_page_reveal can give more */
    struct tv_bytes stored;
    struct tv_snappy snappy;
};

/* Reads, checks and decompresses a page. A large one that `may_wait` is decompressed only as its bytes are
 * asked for, which keeps them in the cache, and saves the work for those that never are. */
TV_MUST_CHECK tv_status tv_pq_load_page(struct tv_input *input, const struct tv_pq_pages *pages,
                                        const struct tv_pq_page *page, bool may_wait, enum tv_simd_level simd,
                                        struct tv_bytes *scratch, struct tv_pq_loaded_page *out,
                                        struct tv_error *err);
/* Makes n_bytes from `at` on readable, or all that the page has. */
TV_MUST_CHECK tv_status tv_pq_page_reveal(struct tv_pq_loaded_page *page, const char *at, size_t n_bytes,
                                          struct tv_error *err);
void tv_pq_page_release(struct tv_pq_loaded_page *page);

#endif
