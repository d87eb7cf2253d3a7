#include "format/parquet/footer.h"

#include "format/columnar/traits.h"
#include "format/parquet/foreign.h"
#include "format/parquet/parquet.h"

#define TAIL_BYTES (sizeof(uint32_t) + PQ_MAGIC_BYTES)
#define ENCRYPTED_MAGIC "PARE"
#define ARROW_CREATOR "parquet-cpp"
#define USUAL_FOOTER_BYTES ((size_t)4096)
#define OLD_ARROW_CREATOR "parquet-cpp version"

static void read_statistics(struct tv_scan *in, struct tv_pq_chunk *chunk)
{
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_STATS_OLD_MAX)
            chunk->old_max = tv_thrift_binary(in, &field);
        else if (field.id == PQ_STATS_OLD_MIN)
            chunk->old_min = tv_thrift_binary(in, &field);
        else if (field.id == PQ_STATS_MAX)
            chunk->max = tv_thrift_binary(in, &field);
        else if (field.id == PQ_STATS_MIN)
            chunk->min = tv_thrift_binary(in, &field);
        else if (field.id == PQ_STATS_NULLS)
            chunk->n_nulls = (uint64_t)tv_thrift_int(in, &field);
        else if (field.id == PQ_STATS_DISTINCT)
            chunk->n_distinct = (uint64_t)tv_thrift_int(in, &field);
        else if (field.id == PQ_STATS_NANS)
            chunk->n_nans = (uint64_t)tv_thrift_int(in, &field);
        else
            tv_thrift_skip(in, &field);
    }
}

static void read_chunk_meta(struct tv_scan *in, struct tv_pq_chunk *chunk)
{
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_META_ENCODINGS) {
            for (size_t n = tv_thrift_list(in, &field); n > 0; n--)
                chunk->encodings |= (uint32_t)1 << (tv_scan_zigzag(in) & 31);
        } else if (field.id == PQ_META_CODEC) {
            chunk->codec = tv_thrift_size(in, &field);
        } else if (field.id == PQ_META_VALUES) {
            chunk->n_values = (uint64_t)tv_thrift_int(in, &field);
        } else if (field.id == PQ_META_BYTES) {
            chunk->n_bytes = tv_thrift_size(in, &field);
        } else if (field.id == PQ_META_PLAIN_BYTES) {
            chunk->n_plain_bytes = tv_thrift_size(in, &field);
        } else if (field.id == PQ_META_DATA_OFFSET || field.id == PQ_META_DICTIONARY_OFFSET) {
            /* The chunk starts at the lower of the two; writers give 0 for a page that they lack. */
            const uint64_t offset = (uint64_t)tv_thrift_int(in, &field);
            if (offset >= PQ_MAGIC_BYTES) chunk->offset = TV_MIN(chunk->offset, offset);
        } else if (field.id == PQ_META_BLOOM_OFFSET) {
            chunk->bloom_offset = (uint64_t)tv_thrift_int(in, &field);
        } else if (field.id == PQ_META_STATS) {
            read_statistics(in, chunk);
        } else {
            tv_thrift_skip(in, &field);
        }
    }
}

static void read_chunk(struct tv_scan *in, struct tv_pq_chunk *chunk)
{
    *chunk = (struct tv_pq_chunk){.offset = TV_PQ_UNKNOWN, .n_nulls = TV_PQ_UNKNOWN, .n_nans = TV_PQ_UNKNOWN};
    struct tv_thrift_field field = {0};
    while (tv_thrift_next(in, &field)) {
        if (field.id == PQ_CHUNK_CRYPTO) chunk->elsewhere = true;
        if (field.id == PQ_CHUNK_META)
            read_chunk_meta(in, chunk);
        else if (field.id == PQ_CHUNK_INDEX_OFFSET)
            chunk->index_offset = (uint64_t)tv_thrift_int(in, &field);
        else if (field.id == PQ_CHUNK_INDEX_BYTES)
            chunk->n_index_bytes = (uint32_t)tv_thrift_int(in, &field);
        else if (field.id == PQ_CHUNK_PATH)
            chunk->elsewhere |= tv_thrift_binary(in, &field).size > 0;
        else
            tv_thrift_skip(in, &field);
    }
    if (field.id < PQ_CHUNK_META) tv_scan_fail(in);
}

static tv_status read_group(struct tv_arena *arena, struct tv_scan *in, size_t n_leaves,
                            struct tv_pq_group *group, struct tv_error *err)
{
    group->n_rows = TV_PQ_UNKNOWN;
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_GROUP_ROWS) {
            group->n_rows = tv_thrift_size(in, &field);
        } else if (field.id != PQ_GROUP_CHUNKS) {
            tv_thrift_skip(in, &field);
        } else if (tv_thrift_list(in, &field) == n_leaves) {
            group->chunks = tv_arena_array(arena, n_leaves, sizeof *group->chunks);
            TV_NEED(group->chunks, err);
            for (size_t leaf = 0; leaf < n_leaves; leaf++)
                read_chunk(in, &group->chunks[leaf]);
        } else {
            tv_scan_fail(in);
        }
    }
    if (!group->chunks || group->n_rows > TV_MAX_STORED_ROWS) tv_scan_fail(in);
    return TV_OK;
}

static tv_status read_groups(struct tv_arena *arena, struct tv_scan *in, size_t n_groups,
                             struct tv_pq_file *file, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_pq_group *groups = NULL;
    size_t capacity = 0;
    TV_NEED(tv_reserve(&groups, &capacity, 1, sizeof *groups), err);
    uint64_t n_rows = 0;
    for (size_t g = 0; g < n_groups; g++) {
        TV_NEED(tv_reserve(&groups, &capacity, g + 1, sizeof *groups), err);
        groups[g] = (struct tv_pq_group){.n_before = n_rows};
        TV_TRY(read_group(arena, in, file->n_leaves, &groups[g], err));
        n_rows += groups[g].n_rows;
        if (in->failed || !file->columns || n_rows > TV_MAX_STORED_ROWS)
            return tv_fail_corrupt(err, "its list of row groups cannot be read");
    }
    file->groups = tv_arena_copy(arena, groups, n_groups, sizeof *groups);
    TV_NEED(file->groups, err);
    file->n_groups = n_groups;
    return TV_OK;
}

static void read_orders(struct tv_scan *in, size_t n_orders, struct tv_pq_file *file)
{
    for (size_t leaf = 0, column = 0; leaf < n_orders && !in->failed; leaf++) {
        struct tv_thrift_field order = {0};
        while (tv_thrift_next(in, &order))
            tv_thrift_skip(in, &order);
        if (column < file->n_columns && file->leaves[column].index == leaf)
            file->leaves[column++].ordered = order.id == PQ_TYPE_ORDER || order.id == PQ_IEEE_ORDER;
    }
}

/* Arrow's C++ library before 4.0 compared every byte of a decimal as signed, so its bounds leave out
 * values. */
static void distrust_decimal_bounds(struct tv_pq_file *file)
{
    for (size_t c = 0; c < file->n_columns; c++)
        if (file->columns[c].wire.kind == TV_WIRE_BIG_ENDIAN) file->leaves[c].ordered = false;
}

/* Other programs carry our entries over to files with other values, so these count only in our own. */
static tv_status apply_pairs(struct tv_arena *arena, struct tv_scan in, bool ours, struct tv_pq_file *file,
                             struct tv_error *err)
{
    for (size_t n = tv_thrift_list(&in, &(struct tv_thrift_field){.type = TV_THRIFT_LIST}); n > 0; n--) {
        struct tv_binary key = {0}, value = {0};
        for (struct tv_thrift_field field = {0}; tv_thrift_next(&in, &field);) {
            if (field.id == PQ_PAIR_KEY)
                key = tv_thrift_binary(&in, &field);
            else if (field.id == PQ_PAIR_VALUE)
                value = tv_thrift_binary(&in, &field);
            else
                tv_thrift_skip(&in, &field);
        }
        tv_pq_foreign_take(&file->foreign, key, value);
        const struct tv_trait trait = {key.at, key.size, value.at, value.size};
        if (ours) TV_TRY(tv_trait_apply(arena, &trait, file->columns, file->n_columns + file->n_items, err));
    }
    return TV_OK;
}

static tv_status read_metadata(struct tv_arena *arena, struct tv_scan *in, struct tv_pq_file *file,
                               struct tv_error *err)
{
    uint64_t n_rows = TV_PQ_UNKNOWN;
    struct tv_scan pairs = {in->end, in->end, false};
    struct tv_binary creator = {0};
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (field.id == PQ_FILE_PAIRS) pairs = *in;
        if (field.id == PQ_FILE_SCHEMA)
            TV_TRY(tv_pq_read_schema(arena, in, tv_thrift_list(in, &field), file, err));
        else if (field.id == PQ_FILE_ROWS)
            n_rows = tv_thrift_size(in, &field);
        else if (field.id == PQ_FILE_GROUPS)
            TV_TRY(read_groups(arena, in, tv_thrift_list(in, &field), file, err));
        else if (field.id == PQ_FILE_CREATOR)
            creator = tv_thrift_binary(in, &field);
        else if (field.id == PQ_FILE_ORDERS)
            read_orders(in, tv_thrift_list(in, &field), file);
        else
            tv_thrift_skip(in, &field);
    }
    if (in->failed || !file->columns) return tv_fail_corrupt(err, "its footer cannot be read");
    if (n_rows != tv_pq_count_rows(file))
        return tv_fail_corrupt(err, "its row groups do not add up to its number of rows");
    if (tv_binary_starts_with(creator, OLD_ARROW_CREATOR)) distrust_decimal_bounds(file);
    file->foreign.is_from_arrow = tv_binary_starts_with(creator, ARROW_CREATOR);
    return apply_pairs(arena, pairs, tv_binary_starts_with(creator, PQ_CREATOR), file, err);
}

/* Writers often declare 38 digits for any decimal. The statistics show where 64 bits will do. */
static tv_status narrow_decimal(struct tv_pq_file *file, size_t column, struct tv_error *err)
{
    struct tv_wire *wire = &file->columns[column].wire;
    if (wire->kind != TV_WIRE_BIG_ENDIAN || !wire->type.wide) return TV_OK;
    const tv_i128 limit = tv_power_of_ten(TV_NARROW_DIGITS);
    for (size_t g = 0; g < file->n_groups; g++) {
        struct tv_zone zone;
        TV_AUTO_VECTOR struct tv_vector *holder = NULL;
        TV_TRY(tv_pq_zone(file, g, column, &zone, &holder, err));
        if (zone.n_nulls == zone.n_rows) continue;
        if (!zone.has_bounds || zone.min.i128 <= -limit || zone.max.i128 >= limit) return TV_OK;
    }
    wire->type.wide = false;
    return TV_OK;
}

static tv_status check_head(struct tv_input *input, struct tv_error *err)
{
    struct tv_binary head;
    TV_TRY(tv_input_peek(input, PQ_MAGIC_BYTES, &head.at, &head.size, err));
    if (tv_binary_starts_with(head, ENCRYPTED_MAGIC))
        return tv_fail(err, TV_ERR_UNSUPPORTED, "encrypted Parquet cannot be read");
    if (tv_binary_starts_with(head, TV_PARQUET_MAGIC)) return TV_OK;
    return tv_fail(err, TV_ERR_BAD_INPUT, "not Parquet, which starts with " TV_PARQUET_MAGIC);
}

/* A small footer takes one read, which counts where there are thousands of files. */
static tv_status fetch_footer(struct tv_arena *arena, struct tv_pq_file *file, struct tv_binary *out,
                              struct tv_error *err)
{
    const uint64_t size = tv_input_size(file->input);
    char last[USUAL_FOOTER_BYTES];
    const size_t n_last = TV_MIN(sizeof last, size - PQ_MAGIC_BYTES);
    TV_TRY(tv_input_read_at(file->input, size - n_last, last, n_last, err));
    if (n_last < TAIL_BYTES || memcmp(last + n_last - PQ_MAGIC_BYTES, TV_PARQUET_MAGIC, PQ_MAGIC_BYTES) != 0)
        return tv_fail_cut(err, "it does not end with a Parquet footer");
    const size_t n_bytes = tv_load_u32(last + n_last - TAIL_BYTES);
    if (n_bytes > size - PQ_MAGIC_BYTES - TAIL_BYTES)
        return tv_fail_corrupt(err, "its footer claims more bytes than the file has");
    file->footer_offset = size - TAIL_BYTES - n_bytes;
    char *const bytes = tv_arena_bytes(arena, n_bytes);
    TV_NEED(bytes, err);
    *out = (struct tv_binary){bytes, n_bytes};
    if (n_bytes > n_last - TAIL_BYTES)
        return tv_input_read_at(file->input, file->footer_offset, bytes, n_bytes, err);
    memcpy(bytes, last + n_last - TAIL_BYTES - n_bytes, n_bytes);
    return TV_OK;
}

tv_status tv_pq_read_footer(struct tv_arena *arena, struct tv_input *input, struct tv_pq_file *file,
                            struct tv_error *err)
{
    *file = (struct tv_pq_file){.input = input};
    struct tv_binary footer = {0};
    TV_TRY(check_head(input, err));
    TV_TRY(fetch_footer(arena, file, &footer, err));
    TV_TRY(read_metadata(arena, &(struct tv_scan){footer.at, footer.at + footer.size, false}, file, err));
    for (size_t c = 0; c < file->n_columns; c++)
        TV_TRY(narrow_decimal(file, c, err));
    return TV_OK;
}

const char *tv_pq_codec_name(uint64_t codec)
{
    static const char *const names[PQ_N_CODECS] = {"none",   "snappy", "gzip", "lzo",
                                                   "brotli", "lz4",    "zstd", "lz4_raw"};
    return codec < PQ_N_CODECS ? names[codec] : "unknown";
}
