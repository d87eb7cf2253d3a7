#include "format/parquet/skip.h"

#include "keys/sort.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define BLOOM_HEADER_BYTES ((size_t)64)
#define BLOOM_BLOCK_WORDS 8

static bool lies_before_footer(const struct tv_pq_file *file, uint64_t offset, uint64_t n_bytes)
{
    return offset >= PQ_MAGIC_BYTES && offset <= file->footer_offset &&
           n_bytes <= file->footer_offset - offset;
}

/* The hash of a value's plain encoding. False where a value has not exactly one, or it is not worked out. */
static bool hash_constant(const struct tv_pq_file *file, const struct tv_zone_test *test, uint64_t *hash)
{
    const struct tv_wire *const wire = &file->columns[test->column].wire;
    if (file->columns[test->column].calendar != TV_GREGORIAN || wire->is_binary) return false;
    if (wire->kind == TV_WIRE_TEXT && wire->type.id == TV_STR) {
        *hash = XXH64(tv_str_data(&test->constant.str), tv_str_size(&test->constant.str), 0);
        return true;
    }
    if ((wire->kind != TV_WIRE_SIGNED && wire->kind != TV_WIRE_UNSIGNED) ||
        tv_type_storage(&wire->type) != TV_STORE_I64 || wire->width > sizeof(int64_t) ||
        (wire->type.id == TV_TIME && wire->scale != wire->type.scale))
        return false;
    *hash = XXH64(&test->constant.i64, wire->width, 0);
    return true;
}

/* The size of the bits that follow, or 0 unless they are split blocks of xxHash without compression. */
static uint64_t read_bloom_header(struct tv_scan *in)
{
    uint64_t n_bytes = 0;
    unsigned n_known = 0;
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_BLOOM_BYTES) {
            n_bytes = tv_thrift_size(in, &field);
        } else if (field.id <= PQ_BLOOM_COMPRESSION && field.type == TV_THRIFT_STRUCT) {
            for (struct tv_thrift_field choice = {0}; tv_thrift_next(in, &choice);
                 tv_thrift_skip(in, &choice))
                n_known += choice.id == 1;
        } else {
            tv_thrift_skip(in, &field);
        }
    }
    return in->failed || n_known != PQ_BLOOM_COMPRESSION - PQ_BLOOM_BYTES ? 0 : n_bytes;
}

static tv_status ask_bloom_filter(const struct tv_pq_file *file, size_t group,
                                  const struct tv_zone_test *test, bool *may_hold, struct tv_error *err)
{
    static const uint32_t salts[BLOOM_BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                                      0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    uint64_t offset = tv_pq_chunk(file, group, test->column)->bloom_offset, hash = 0;
    if (!lies_before_footer(file, offset, 1) || !hash_constant(file, test, &hash)) return TV_OK;
    char header[BLOOM_HEADER_BYTES];
    const size_t n_read = TV_MIN(sizeof header, file->footer_offset - offset);
    TV_TRY(tv_input_read_at(file->input, offset, header, n_read, err));
    struct tv_scan in = {header, header + n_read, false};
    uint32_t block[BLOOM_BLOCK_WORDS];
    const uint64_t n_bytes = read_bloom_header(&in);
    offset += (size_t)(in.at - header);
    if (n_bytes == 0 || n_bytes % sizeof block != 0 || n_bytes > INT32_MAX ||
        !lies_before_footer(file, offset, n_bytes))
        return TV_OK;
    offset += ((hash >> 32) * (n_bytes / sizeof block) >> 32) * sizeof block;
    TV_TRY(tv_input_read_at(file->input, offset, block, sizeof block, err));
    for (size_t i = 0; i < BLOOM_BLOCK_WORDS; i++)
        *may_hold &= block[i] >> ((uint32_t)hash * salts[i] >> 27) & 1;
    return TV_OK;
}

static tv_status may_pass(const struct tv_pq_file *file, const struct tv_pq_chunk *statistics,
                          uint64_t n_rows, const struct tv_zone_test *test, bool *out, struct tv_error *err)
{
    struct tv_zone zone;
    TV_AUTO_VECTOR struct tv_vector *holder = NULL;
    TV_TRY(tv_pq_zone_of(file, test->column, statistics, n_rows, &zone, &holder, err));
    *out = tv_zone_may_pass(&zone, tv_type_storage(&file->columns[test->column].wire.type), test);
    return TV_OK;
}

tv_status tv_pq_group_may_pass(const struct tv_pq_file *file, size_t group, const struct tv_read_hints *hints,
                               bool *out, struct tv_error *err)
{
    const uint64_t n_rows = file->groups[group].n_rows;
    *out = n_rows > 0;
    for (size_t i = 0; i < hints->n_tests && *out; i++)
        TV_TRY(may_pass(file, tv_pq_chunk(file, group, hints->tests[i].column), n_rows, &hints->tests[i], out,
                        err));
    for (size_t i = 0; i < hints->n_tests && *out; i++) {
        if (hints->tests[i].comparison != TV_EQ) continue;
        TV_TRY(ask_bloom_filter(file, group, &hints->tests[i], out, err));
        if (!*out) tv_meter_strategy(hints->meter, "Bloom filters");
    }
    return TV_OK;
}

/* The sort prefixes of a group's first and last value, and how many values it surely has. */
struct extremes {
    uint64_t best;
    uint64_t worst;
    uint64_t n_values;
};

static tv_status find_extremes(const struct tv_pq_file *file, size_t group, size_t column, bool descending,
                               struct extremes *out, struct tv_error *err)
{
    struct tv_zone zone;
    TV_AUTO_VECTOR struct tv_vector *bounds = NULL;
    TV_TRY(tv_pq_zone(file, group, column, &zone, &bounds, err));
    *out = (struct extremes){zone.n_nulls == zone.n_rows ? UINT64_MAX : 0, UINT64_MAX, 0};
    if (!zone.has_bounds) return TV_OK;
    uint64_t prefixes[2];
    tv_sort_prefixes(&(struct tv_sort_key){bounds, descending}, 2, prefixes);
    /* NaN sorts as the greatest value, and is not among the bounds. */
    if (!(zone.may_hold_nan && descending)) out->best = prefixes[descending];
    if (!(zone.may_hold_nan && !descending)) out->worst = prefixes[!descending];
    out->n_values = zone.n_rows - TV_MIN(zone.n_nulls, zone.n_rows);
    return TV_OK;
}

tv_status tv_pq_group_may_lead(const struct tv_pq_file *file, size_t group, size_t column,
                               const struct tv_top_bound *bound, bool *out, struct tv_error *err)
{
    struct extremes extremes;
    TV_TRY(find_extremes(file, group, column, bound->descending, &extremes, err));
    *out = extremes.best <= bound->prefix;
    return TV_OK;
}

tv_status tv_pq_lower_bound(const struct tv_pq_file *file, size_t column, struct tv_top_bound *bound,
                            struct tv_error *err)
{
    for (size_t group = 0; bound->sees_all_rows && group < file->n_groups; group++) {
        struct extremes extremes;
        TV_TRY(find_extremes(file, group, column, bound->descending, &extremes, err));
        if (extremes.n_values >= bound->n_rows) tv_top_bound_lower(bound, extremes.worst);
    }
    return TV_OK;
}

/* The lists of a ColumnIndex, each at its first item. */
struct page_index {
    struct tv_scan are_null, mins, maxes;
};

/* False unless each list has an item for each page. */
static bool open_index(struct tv_scan in, size_t n_pages, struct page_index *out)
{
    struct tv_scan *const lists[] = {
        [PQ_INDEX_NULL_PAGES] = &out->are_null, [PQ_INDEX_MINS] = &out->mins, [PQ_INDEX_MAXES] = &out->maxes};
    size_t n_found = 0;
    for (struct tv_thrift_field field = {0}; tv_thrift_next(&in, &field); tv_thrift_skip(&in, &field)) {
        if (field.id != (int)n_found + PQ_INDEX_NULL_PAGES || field.id > PQ_INDEX_MAXES) continue;
        *lists[field.id] = in;
        n_found += tv_thrift_list(lists[field.id], &field) == n_pages;
    }
    return !in.failed && n_found == PQ_INDEX_MAXES;
}

tv_status tv_pq_rule_out_pages(const struct tv_pq_file *file, size_t group, const struct tv_zone_test *test,
                               struct tv_pq_pages *pages, struct tv_error *err)
{
    const struct tv_pq_chunk *const chunk = tv_pq_chunk(file, group, test->column);
    if (pages->count < 2 || !lies_before_footer(file, chunk->index_offset, chunk->n_index_bytes))
        return TV_OK;
    TV_AUTO_FREE char *bytes = tv_alloc(chunk->n_index_bytes, 1);
    TV_NEED(bytes, err);
    TV_TRY(tv_input_read_at(file->input, chunk->index_offset, bytes, chunk->n_index_bytes, err));
    struct page_index index;
    if (!open_index((struct tv_scan){bytes, bytes + chunk->n_index_bytes, false}, pages->count, &index))
        return TV_OK;
    const struct tv_thrift_field item = {.type = TV_THRIFT_BINARY};
    for (struct tv_pq_page *page = pages->at; page < pages->at + pages->count; page++) {
        const char *const is_null = tv_scan_take(&index.are_null, 1);
        struct tv_pq_chunk statistics = {.n_nulls = TV_PQ_UNKNOWN, .n_nans = chunk->n_nans};
        statistics.min = tv_thrift_binary(&index.mins, &item);
        statistics.max = tv_thrift_binary(&index.maxes, &item);
        if (!is_null || index.mins.failed || index.maxes.failed) break;
        /* Some writers call a page null where they merely have no bounds for it, so it is read. */
        if (*is_null == TV_THRIFT_TRUE) continue;
        bool passes = true;
        TV_TRY(may_pass(file, &statistics, page->n_values, test, &passes, err));
        page->is_ruled_out |= !passes;
    }
    return TV_OK;
}
