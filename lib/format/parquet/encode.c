#include "format/parquet/encode.h"

#include "column/bits.h"
#include "format/parquet/hybrid.h"
#include "format/parquet/transcode.h"

#include <math.h>
#include <zlib.h>

#define PAGE_ROWS ((size_t)1 << 14)
#define PAGE_TEXT_BYTES ((size_t)1 << 20)
#define MAX_ENTRIES ((size_t)1 << 15)
#define MAX_DICTIONARY_TEXT_BYTES ((size_t)1 << 24)
#define ROWS_CODED_AT_ONCE ((size_t)4096)

struct chunk {
    const struct tv_field *field;
    enum tv_codec codec;
    const struct tv_pq_levels *nested; /* or NULL. With these, a row here is one of their entries. */
    struct tv_pq_depth depth;
    size_t n_rows;
    const uint8_t *valid;      /* NULL if no row is null, or all are */
    struct tv_vector *values;  /* of the rows that are not null; NULL if there are none */
    struct tv_vector *entries; /* NULL without a dictionary */
    uint32_t *codes;           /* for each of the values */
    uint32_t *levels;          /* room for a page's */
    struct tv_bytes *page;
    struct tv_bytes *out;
    struct tv_pq_summary *summary;
};

static bool is_valid(const struct chunk *chunk, size_t row)
{
    if (chunk->nested) return chunk->nested->definitions[row] == chunk->depth.defined && chunk->values;
    return chunk->valid ? chunk->valid[row] : chunk->values != NULL;
}

/* Leaves out the nulls, and gives a factor's values as their text. */
static tv_status gather_values(struct chunk *chunk, struct tv_vector *vector, struct tv_error *err)
{
    const struct tv_type *type = &chunk->field->type;
    const size_t n_valid = chunk->n_rows - tv_vector_count_nulls(vector, chunk->n_rows);
    chunk->summary->n_nulls = chunk->n_rows - n_valid;
    if (n_valid == 0) return TV_OK;
    if (n_valid == chunk->n_rows) {
        chunk->values = tv_vector_slice(vector, 0, n_valid);
    } else {
        chunk->valid = vector->valid;
        TV_AUTO_FREE uint32_t *rows = tv_alloc(n_valid + 1, sizeof *rows);
        TV_NEED(rows, err);
        for (size_t row = 0, n = 0; row < chunk->n_rows; n += vector->valid[row++])
            rows[n] = (uint32_t)row;
        chunk->values = tv_vector_take(vector, rows, n_valid);
    }
    TV_NEED(chunk->values, err);
    if (type->id != TV_FACTOR) return TV_OK;
    struct tv_vector *texts = tv_vector_new(TV_STORE_STR, n_valid);
    for (size_t i = 0; texts && i < n_valid; i++)
        texts->str[i] = type->levels[chunk->values->i64[i]];
    TV_NEED(tv_vector_replace(&chunk->values, texts), err);
    return TV_OK;
}

/* Leaves *n_entries 0 if there are too many distinct values. */
static tv_status assign_codes(struct chunk *chunk, struct tv_key_table *table, enum tv_storage storage,
                              size_t *n_entries, struct tv_error *err)
{
    const size_t n_values = chunk->values->n_rows, most = TV_MIN(MAX_ENTRIES, n_values / 2);
    for (size_t done = 0; done < n_values; done += ROWS_CODED_AT_ONCE) {
        const size_t count = TV_MIN(ROWS_CODED_AT_ONCE, n_values - done);
        TV_AUTO_VECTOR struct tv_vector *part = tv_vector_shell(storage, TV_FLAT, count);
        TV_NEED(part, err);
        part->values = (char *)chunk->values->values + done * tv_storage_width(storage);
        TV_TRY(tv_key_table_insert(table, &part, count, chunk->codes + done, err));
        if (tv_key_table_size(table) > most) return TV_OK;
    }
    *n_entries = tv_key_table_size(table);
    return TV_OK;
}

static size_t text_bytes(const struct tv_vector *vector)
{
    size_t n_bytes = 0;
    for (size_t i = 0; vector->storage == TV_STORE_STR && i < vector->n_rows; i++)
        n_bytes += tv_str_size(&vector->str[i]);
    return n_bytes;
}

static tv_status try_dictionary(struct chunk *chunk, struct tv_error *err)
{
    if (!chunk->values || chunk->values->storage == TV_STORE_U8) return TV_OK;
    /* Floats go by their bits, which keeps -0.0 apart from 0.0. */
    const enum tv_storage storage =
        chunk->values->storage == TV_STORE_F64 ? TV_STORE_I64 : chunk->values->storage;
    chunk->codes = tv_alloc(chunk->values->n_rows, sizeof *chunk->codes);
    TV_NEED(chunk->codes, err);
    struct tv_key_table *table = tv_key_table_new(&storage, 1);
    TV_NEED(table, err);
    size_t n_entries = 0;
    const tv_status status = assign_codes(chunk, table, storage, &n_entries, err);
    tv_key_table_free(table);
    if (status != TV_OK || n_entries == 0) return status;

    TV_AUTO_FREE uint32_t *first_rows = tv_alloc(n_entries, sizeof *first_rows);
    TV_NEED(first_rows, err);
    for (uint32_t row = 0, n_seen = 0; n_seen < n_entries; row++)
        if (chunk->codes[row] == n_seen) first_rows[n_seen++] = row;
    TV_AUTO_VECTOR struct tv_vector *entries = tv_vector_take(chunk->values, first_rows, n_entries);
    TV_NEED(entries, err);
    if (text_bytes(entries) <= MAX_DICTIONARY_TEXT_BYTES) chunk->entries = tv_vector_move(&entries);
    return TV_OK;
}

static void add_texts(struct tv_bytes *out, const tv_str *texts, size_t n)
{
    size_t n_bytes = 0;
    for (size_t i = 0; i < n; i++)
        n_bytes += sizeof(uint32_t) + tv_str_size(&texts[i]);
    char *at = tv_bytes_reserve(out, n_bytes);
    if (!at) return;
    out->size += n_bytes;
    for (size_t i = 0; i < n; i++) {
        const uint32_t size = (uint32_t)tv_str_size(&texts[i]);
        memcpy(at, &size, sizeof size);
        if (tv_str_is_long(&texts[i]))
            memcpy(at + sizeof size, texts[i].pointer, size);
        else
            memcpy(at + sizeof size, texts[i].bytes, sizeof texts[i].bytes);
        at += sizeof size + size;
    }
}

static void store_decimal(char *out, tv_i128 units)
{
    const uint64_t words[2] = {__builtin_bswap64((uint64_t)((tv_u128)units >> 64)),
                               __builtin_bswap64((uint64_t)units)};
    memcpy(out, words, sizeof words);
}

/* Stores values of any type but text, in room for TV_PQ_DECIMAL_BYTES each. Returns their size. */
static size_t store_plain(char *out, const struct tv_type *type, const void *values, size_t n)
{
    const int64_t *numbers = values;
    switch (type->id) {
    case TV_BOOL:
        tv_bytes_to_bits(values, n, out);
        return (n + 7) / 8;
    case TV_DATE:
        for (size_t i = 0; i < n; i++)
            memcpy(out + i * sizeof(int32_t), &(int32_t){(int32_t)numbers[i]}, sizeof(int32_t));
        return n * sizeof(int32_t);
    case TV_DEC:
        for (size_t i = 0; i < n; i++)
            store_decimal(out + i * TV_PQ_DECIMAL_BYTES,
                          type->wide ? ((const tv_i128 *)values)[i] : numbers[i]);
        return n * TV_PQ_DECIMAL_BYTES;
    default:
        memcpy(out, values, n * sizeof *numbers);
        return n * sizeof *numbers;
    }
}

static void add_plain(const struct chunk *chunk, const struct tv_vector *vector, size_t first, size_t n)
{
    const void *values = (const char *)vector->values + first * tv_storage_width(vector->storage);
    if (vector->storage == TV_STORE_STR) {
        add_texts(chunk->page, values, n);
        return;
    }
    char *space = tv_bytes_reserve(chunk->page, n * TV_PQ_DECIMAL_BYTES);
    if (space) chunk->page->size += store_plain(space, &chunk->field->type, values, n);
}

static bool set_bound(struct tv_pq_bound *bound, const struct chunk *chunk, const union tv_cell *cell)
{
    if (chunk->values->storage != TV_STORE_STR) {
        bound->size = store_plain(bound->bytes, &chunk->field->type, cell, 1);
        return true;
    }
    bound->size = tv_str_size(&cell->str);
    if (bound->size > sizeof bound->bytes) return false;
    memcpy(bound->bytes, tv_str_data(&cell->str), bound->size);
    return true;
}

static void measure(const struct chunk *chunk)
{
    if (!chunk->values) return;
    const struct tv_type *type = &chunk->field->type;
    const struct tv_vector *measured = chunk->entries ? chunk->entries : chunk->values;
    struct tv_pq_summary *summary = chunk->summary;
    struct tv_zone zone;
    tv_zone_measure(measured, measured->n_rows, &zone);
    if (type->id == TV_FLOAT) {
        for (size_t i = 0; zone.may_hold_nan && i < chunk->values->n_rows; i++)
            summary->n_nans += isnan(chunk->values->f64[i]) != 0;
        if (zone.min.f64 == 0) zone.min.f64 = -0.0;
        if (zone.max.f64 == 0) zone.max.f64 = 0.0;
    } else if (type->id == TV_DEC) {
        summary->has_wide_values = tv_outgoing_is_wide(&zone, measured->storage);
    }
    /* Some readers sort NaN last and yet trust the maximum, so a chunk with one gets no bounds. */
    summary->has_bounds = zone.has_bounds && summary->n_nans == 0 &&
                          set_bound(&summary->min, chunk, &zone.min) &&
                          set_bound(&summary->max, chunk, &zone.max);
}

/* Compresses the page, and appends it after its header. */
static tv_status flush_page(const struct chunk *chunk, int type, size_t n_values, int encoding,
                            struct tv_error *err)
{
    struct tv_bytes *page = chunk->page;
    size_t n_bytes = tv_codec_bound(chunk->codec, page->size);
    if (n_bytes > TV_PQ_MAX_PAGE_BYTES)
        return tv_fail(err, TV_ERR_CAPACITY, "a value of column %s is too long for a Parquet page",
                       tv_quote_text(chunk->field->name).text);
    char *compressed = tv_bytes_reserve(page, n_bytes);
    TV_NEED(compressed && tv_codec_compress(chunk->codec, page->data, page->size, compressed, &n_bytes), err);

    const size_t start = chunk->out->size;
    struct tv_thrift_out header = {chunk->out, 0};
    tv_thrift_put_i32(&header, PQ_PAGE_TYPE, type);
    tv_thrift_put_i32(&header, PQ_PAGE_PLAIN_BYTES, (int64_t)page->size);
    tv_thrift_put_i32(&header, PQ_PAGE_BYTES, (int64_t)n_bytes);
    tv_thrift_put_i32(&header, PQ_PAGE_CRC, (int32_t)crc32_z(0, (const Bytef *)compressed, n_bytes));
    struct tv_thrift_out details =
        tv_thrift_put_struct(&header, type == PQ_DATA_PAGE ? PQ_PAGE_V1 : PQ_PAGE_DICTIONARY);
    tv_thrift_put_i32(&details, PQ_V1_VALUES, (int64_t)n_values);
    tv_thrift_put_i32(&details, PQ_V1_ENCODING, encoding);
    if (type == PQ_DATA_PAGE) {
        tv_thrift_put_i32(&details, PQ_V1_LEVEL_ENCODING, PQ_RLE);
        tv_thrift_put_i32(&details, PQ_V1_REPETITION_ENCODING, PQ_RLE);
    }
    tv_thrift_end(&details);
    tv_thrift_end(&header);
    chunk->summary->n_plain_bytes += chunk->out->size - start + page->size;
    tv_bytes_add(chunk->out, compressed, n_bytes);
    TV_NEED(!chunk->out->failed, err);
    chunk->summary->n_bytes += chunk->out->size - start;
    page->size = 0;
    return TV_OK;
}

/* The rows of the page that starts here. A long text ends a page, unless it is the first. */
static size_t page_rows(const struct chunk *chunk, size_t first_row, size_t first_value)
{
    const size_t most = TV_MIN(PAGE_ROWS, chunk->n_rows - first_row);
    if (!chunk->values || chunk->entries || chunk->values->storage != TV_STORE_STR) return most;
    size_t n_bytes = 0;
    for (size_t n = 0, value = first_value; n < most; n++) {
        if (is_valid(chunk, first_row + n)) n_bytes += tv_str_size(&chunk->values->str[value++]);
        if (n_bytes > PAGE_TEXT_BYTES) return TV_MAX(n, 1);
    }
    return most;
}

/* Appends the chunk's `levels` after their size. */
static void put_levels(const struct chunk *chunk, size_t count, unsigned width)
{
    const size_t start = chunk->page->size;
    uint32_t n_bytes = 0;
    tv_bytes_add(chunk->page, &n_bytes, sizeof n_bytes);
    tv_hybrid_write(chunk->page, chunk->levels, count, width);
    n_bytes = (uint32_t)(chunk->page->size - start - sizeof n_bytes);
    if (!chunk->page->failed) memcpy(chunk->page->data + start, &n_bytes, sizeof n_bytes);
}

static void put_nested_levels(const struct chunk *chunk, const uint8_t *levels, size_t count,
                              uint8_t greatest)
{
    if (greatest == 0) return;
    uint32_t *restrict const wide = chunk->levels;
    for (size_t i = 0; i < count; i++)
        wide[i] = levels[i];
    put_levels(chunk, count, tv_bit_width(greatest));
}

/* Returns the number of values among the rows. */
static size_t add_levels(const struct chunk *chunk, size_t first_row, size_t n_rows)
{
    const struct tv_pq_levels *const nested = chunk->nested;
    if (nested) {
        put_nested_levels(chunk, nested->repetitions + first_row, n_rows, chunk->depth.repetition);
        put_nested_levels(chunk, nested->definitions + first_row, n_rows, chunk->depth.defined);
        return tv_pq_count_defined(nested->definitions + first_row, n_rows, chunk->depth.defined);
    }
    if (!tv_outgoing_nullable(chunk->field)) return n_rows;
    size_t n_values = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_values += chunk->levels[i] = is_valid(chunk, first_row + i);
    put_levels(chunk, n_rows, 1);
    return n_values;
}

static tv_status write_pages(struct chunk *chunk, struct tv_error *err)
{
    size_t capacity = 0;
    if (chunk->entries) {
        add_plain(chunk, chunk->entries, 0, chunk->entries->n_rows);
        TV_TRY(flush_page(chunk, PQ_DICTIONARY_PAGE, chunk->entries->n_rows, PQ_PLAIN, err));
        chunk->summary->n_dictionary_bytes = chunk->summary->n_bytes;
    }
    for (size_t row = 0, value = 0; row < chunk->n_rows;) {
        size_t n_rows = page_rows(chunk, row, value);
        /* A page ends with a row of the table. */
        while (chunk->nested && row + n_rows < chunk->n_rows && chunk->nested->repetitions[row + n_rows] > 0)
            n_rows++;
        TV_NEED(tv_reserve(&chunk->levels, &capacity, n_rows, sizeof *chunk->levels), err);
        const size_t n_values = add_levels(chunk, row, n_rows);
        if (chunk->entries) {
            const unsigned width = tv_bit_width((uint32_t)(chunk->entries->n_rows - 1) | 1);
            tv_bytes_add_char(chunk->page, (char)width);
            tv_hybrid_write(chunk->page, chunk->codes + value, n_values, width);
        } else if (n_values > 0) {
            add_plain(chunk, chunk->values, value, n_values);
        }
        TV_TRY(flush_page(chunk, PQ_DATA_PAGE, n_rows, chunk->entries ? PQ_RLE_DICTIONARY : PQ_PLAIN, err));
        row += n_rows;
        value += n_values;
    }
    return TV_OK;
}

static void release_chunk(struct chunk *chunk)
{
    tv_vector_release(chunk->values);
    tv_vector_release(chunk->entries);
    tv_free(chunk->codes);
    tv_free(chunk->levels);
}

tv_status tv_pq_encode_chunk(const struct tv_pq_values *values, enum tv_codec codec, struct tv_bytes *scratch,
                             struct tv_bytes *out, struct tv_pq_summary *summary, struct tv_error *err)
{
    const struct tv_field *const field = values->field;
    struct tv_vector **const vector = &values->array->values;
    const size_t n_rows = values->array->n_rows;
    *summary = (struct tv_pq_summary){.n_entries = values->levels ? values->levels->count : n_rows};
    __attribute__((cleanup(release_chunk))) struct chunk chunk = {.field = field,
                                                                  .codec = codec,
                                                                  .nested = values->levels,
                                                                  .depth = values->depth,
                                                                  .n_rows = n_rows,
                                                                  .page = scratch,
                                                                  .out = out,
                                                                  .summary = summary};
    TV_TRY(tv_outgoing_values(field, tv_pq_time_scale(&field->type), vector, n_rows, err));
    TV_TRY(gather_values(&chunk, *vector, err));
    summary->n_nulls += summary->n_entries - n_rows;
    chunk.n_rows = summary->n_entries;
    TV_TRY(try_dictionary(&chunk, err));
    measure(&chunk);
    return write_pages(&chunk, err);
}
