#include "format/parquet/cursor.h"

#include "column/bits.h"
#include "format/parquet/transcode.h"

#define REVEALED_TEXT_BYTES ((size_t)32 << 10)
#define TEXTS_BETWEEN_GUESSES 128
#define SKIPPED_AT_ONCE ((size_t)1024)
/* Numbers stay coded only where each entry serves so many rows that work on the entries pays. */
#define LEAST_ROWS_PER_NUMBER 16

static const struct tv_stored *stored_of(const struct tv_pq_cursor *cursor)
{
    return &cursor->file->columns[cursor->column];
}

static tv_status fail_values(struct tv_error *err)
{
    return tv_fail_corrupt(err, "a page does not hold the values that its header counts");
}

/* The bytes after their length in 32 bits. */
static struct tv_scan take_counted(struct tv_scan *in)
{
    const char *length = tv_scan_take(in, sizeof(uint32_t));
    const char *bytes = length ? tv_scan_take(in, tv_load_u32(length)) : NULL;
    return bytes ? (struct tv_scan){bytes, in->at, false} : *in;
}

/* A text's place is known only once the size before it has been loaded. Guessing that the sizes stay the
 * same, as those of codes and ids do, lets the processor run ahead. Returns the number of texts decoded. */
static size_t decode_even_texts(struct tv_scan *in, size_t n, tv_str *restrict texts)
{
    const char *at = in->at;
    const size_t size = tv_load_u32(at), stride = sizeof(uint32_t) + size;
    if (size > TV_STR_INLINE_BYTES) return 0;
    const size_t most = TV_MIN(n, tv_scan_left(in) / stride);
    size_t i = 0;
    for (; i < most && tv_load_u32(at) == size; i++, at += stride)
        texts[i] = tv_str_view_padded(at + sizeof(uint32_t), size);
    in->at = at;
    return i;
}

/* Returns how many of the n there were. */
static size_t decode_texts(struct tv_scan *in, size_t n, tv_str *restrict texts, bool *borrows)
{
    size_t sizes = 0, i = 0;
    for (size_t stop = 0; i == stop && i < n;) {
        i += decode_even_texts(in, n - i, texts + i);
        const char *at = in->at, *const end = in->end;
        for (stop = TV_MIN(n, i + TEXTS_BETWEEN_GUESSES); i < stop; i++) {
            const size_t size = tv_load_u32(at);
            if (TV_UNLIKELY(size + sizeof(uint32_t) > (size_t)(end - at))) break;
            texts[i] = tv_str_view_padded(at + sizeof(uint32_t), size);
            at += sizeof(uint32_t) + size;
            sizes |= size;
        }
        in->at = at;
    }
    *borrows |= sizes > TV_STR_INLINE_BYTES;
    return i;
}

static tv_status reveal(struct tv_pq_cursor *cursor, size_t n_bytes, struct tv_error *err)
{
    if (!cursor->page.is_partial) return TV_OK;
    TV_TRY(tv_pq_page_reveal(&cursor->page, cursor->plain.at, n_bytes, err));
    cursor->plain.end = cursor->page.end;
    return TV_OK;
}

static tv_status read_texts(struct tv_pq_cursor *cursor, size_t n, tv_str *texts, bool *borrows,
                            struct tv_error *err)
{
    for (size_t done = 0; (done += decode_texts(&cursor->plain, n - done, texts + done, borrows)) < n;) {
        if (!cursor->page.is_partial) return fail_values(err);
        TV_TRY(reveal(cursor, tv_scan_left(&cursor->plain) + REVEALED_TEXT_BYTES, err));
    }
    return TV_OK;
}

static bool decode_counted_decimals(struct tv_wire wire, struct tv_scan *in, size_t n, char *values)
{
    const size_t width = tv_storage_width(tv_wire_storage(&wire));
    for (size_t i = 0; i < n; i++) {
        const struct tv_scan value = take_counted(in);
        if (in->failed) return false;
        wire.width = tv_scan_left(&value);
        tv_wire_decode(&wire, value.at, 1, values + i * width);
    }
    return true;
}

/* Fills n values of a flat vector, from `first` on. */
static tv_status decode_plain(struct tv_pq_cursor *cursor, size_t n, struct tv_vector *vector, size_t first,
                              struct tv_error *err)
{
    const struct tv_wire *const wire = &stored_of(cursor)->wire;
    void *values = (char *)vector->values + first * tv_storage_width(vector->storage);
    bool borrows = wire->kind == TV_WIRE_FIXED_TEXT;
    if (wire->kind == TV_WIRE_TEXT) {
        TV_TRY(read_texts(cursor, n, values, &borrows, err));
    } else if (wire->width == 0) {
        if (!decode_counted_decimals(*wire, &cursor->plain, n, values)) return fail_values(err);
    } else {
        TV_TRY(reveal(cursor, n * wire->width, err));
        const char *bytes = tv_scan_take(&cursor->plain, n * wire->width);
        if (!bytes) return fail_values(err);
        tv_wire_decode(wire, bytes, n, values);
    }
    TV_NEED(!borrows || tv_vector_keep(vector, cursor->owner), err);
    return TV_OK;
}

/* Leaves the whole page in `plain`, as far as it is decompressed. */
static tv_status load(struct tv_pq_cursor *cursor, const struct tv_pq_page *page, struct tv_error *err)
{
    const struct tv_wire *const wire = &stored_of(cursor)->wire;
    const bool may_wait = page->type != PQ_DICTIONARY_PAGE && page->encoding == PQ_PLAIN &&
                          wire->kind != TV_WIRE_BOOL && (wire->kind == TV_WIRE_TEXT || wire->width > 0);
    TV_TRY(tv_pq_load_page(cursor->file->input, &cursor->chunk->pages, page, may_wait, cursor->simd,
                           cursor->scratch, &cursor->page, err));
    tv_meter_add(cursor->meter, TV_BYTES_READ, page->n_bytes);
    cursor->plain = (struct tv_scan){cursor->page.plain.buffer->bytes, cursor->page.end, false};
    cursor->owner = &cursor->page.plain.buffer->shared;
    return TV_OK;
}

static tv_status decode_dictionary(struct tv_pq_cursor *cursor, struct tv_error *err)
{
    const struct tv_pq_page *page = &cursor->chunk->pages.dictionary;
    const struct tv_stored *stored = stored_of(cursor);
    const bool is_bool = stored->wire.kind == TV_WIRE_BOOL;
    if (page->offset == 0 || (page->encoding != PQ_PLAIN && page->encoding != PQ_PLAIN_DICTIONARY))
        return tv_fail_corrupt(err, "a page has codes but no dictionary");
    TV_TRY(load(cursor, page, err));
    if (page->n_values > tv_scan_left(&cursor->plain) * (is_bool ? 8 : 1)) return fail_values(err);

    TV_AUTO_VECTOR struct tv_vector *entries = NULL;
    if (page->n_values == 0) { /* the rows are all null, but their codes need an entry */
        entries = tv_vector_new(tv_type_storage(&stored->wire.type), 1);
        TV_NEED(entries, err);
        memset(entries->values, 0, tv_storage_width(entries->storage));
    } else {
        entries = tv_vector_new(tv_wire_storage(&stored->wire), page->n_values);
        TV_NEED(entries, err);
        if (is_bool)
            tv_bits_to_bytes(cursor->plain.at, 0, page->n_values, entries->u8);
        else
            TV_TRY(decode_plain(cursor, page->n_values, entries, 0, err));
        TV_TRY(tv_stored_finish_dictionary(stored, &entries, err));
    }
    cursor->chunk->dictionary = tv_vector_move(&entries);
    return TV_OK;
}

tv_status tv_pq_cursor_fetch_dictionary(struct tv_pq_cursor *cursor, struct tv_error *err)
{
    pthread_mutex_lock(cursor->chunk->lock);
    const tv_status status = cursor->chunk->dictionary ? TV_OK : decode_dictionary(cursor, err);
    cursor->dictionary = cursor->chunk->dictionary;
    pthread_mutex_unlock(cursor->chunk->lock);
    return status;
}

static struct tv_hybrid hybrid_of(const struct tv_pq_cursor *cursor, struct tv_scan in, unsigned width)
{
    return (struct tv_hybrid){.in = in, .width = width, .simd = cursor->simd};
}

/* In a page of version 1, levels follow their length. */
static tv_status take_levels(struct tv_pq_cursor *cursor, int64_t encoding, unsigned width,
                             struct tv_hybrid *out, struct tv_error *err)
{
    if (width == 0) return TV_OK;
    if (encoding != PQ_RLE)
        return tv_fail(err, TV_ERR_UNSUPPORTED, "nulls in the obsolete bit-packed encoding cannot be read");
    TV_TRY(reveal(cursor, sizeof(uint32_t), err));
    TV_TRY(reveal(cursor, sizeof(uint32_t) + tv_load_u32(cursor->plain.at), err));
    *out = hybrid_of(cursor, take_counted(&cursor->plain), width);
    return cursor->plain.failed ? fail_values(err) : TV_OK;
}

static tv_status open_levels(struct tv_pq_cursor *cursor, const struct tv_pq_page *page, struct tv_error *err)
{
    struct tv_scan *const in = &cursor->plain;
    const unsigned width = tv_bit_width(cursor->file->leaves[cursor->column].max_level);
    const unsigned repetition_width = tv_bit_width(cursor->file->leaves[cursor->column].max_repetition);
    if (page->type == PQ_DATA_PAGE_V2) {
        const char *levels = in->at + page->n_repetition_bytes;
        cursor->repetitions = hybrid_of(cursor, (struct tv_scan){in->at, levels, false}, repetition_width);
        in->at = levels + page->n_level_bytes;
        cursor->levels = hybrid_of(cursor, (struct tv_scan){levels, in->at, false}, width);
        return TV_OK;
    }
    TV_TRY(take_levels(cursor, page->repetition_encoding, repetition_width, &cursor->repetitions, err));
    return take_levels(cursor, page->level_encoding, width, &cursor->levels, err);
}

static tv_status transcode(struct tv_pq_cursor *cursor, const struct tv_pq_page *page, struct tv_error *err)
{
    struct tv_pq_encoded encoded = {page->encoding, cursor->file->leaves[cursor->column].type,
                                    stored_of(cursor)->wire.width, page->n_values, cursor->plain};
    struct tv_recycled_buffer *recycled = &cursor->transcoded;
    tv_recycled_release(recycled);
    TV_TRY(tv_pq_transcode(&encoded, &recycled->buffer, &recycled->capacity, err));
    cursor->plain =
        (struct tv_scan){recycled->buffer->bytes, recycled->buffer->bytes + recycled->capacity, false};
    cursor->owner = &recycled->buffer->shared;
    return TV_OK;
}

/* A page of nulls may have no bytes for its values, so a lack of them shows only when one is read. */
static tv_status open_values(struct tv_pq_cursor *cursor, const struct tv_pq_page *page, struct tv_error *err)
{
    struct tv_scan in = cursor->plain;
    const bool is_bool = stored_of(cursor)->wire.kind == TV_WIRE_BOOL;
    cursor->codes = hybrid_of(cursor, in, 1);
    if (tv_scan_left(&in) == 0) return TV_OK;
    if (tv_pq_page_is_coded(page)) {
        cursor->codes.width = (uint8_t)*cursor->codes.in.at++;
        return cursor->codes.width > TV_HYBRID_MAX_WIDTH ? fail_values(err) : TV_OK;
    }
    if (is_bool && page->encoding == PQ_RLE)
        cursor->codes.in = take_counted(&in);
    else if (page->encoding != PQ_PLAIN)
        return transcode(cursor, page, err);
    else if (is_bool)
        tv_hybrid_all_packed(&cursor->codes);
    return TV_OK;
}

static const struct tv_pq_page *current_page(const struct tv_pq_cursor *cursor)
{
    return &cursor->chunk->pages.at[cursor->next_page - (cursor->n_left > 0)];
}

static tv_status have_page(struct tv_pq_cursor *cursor, struct tv_error *err)
{
    if (cursor->n_left > 0) return TV_OK;
    const struct tv_pq_page *page = &cursor->chunk->pages.at[cursor->next_page++];
    if (tv_pq_page_is_coded(page) && !cursor->dictionary) TV_TRY(tv_pq_cursor_fetch_dictionary(cursor, err));
    TV_TRY(load(cursor, page, err));
    TV_TRY(open_levels(cursor, page, err));
    cursor->n_left = page->n_values;
    return open_values(cursor, page, err);
}

TV_WIDE_LOOPS static tv_status read_codes(struct tv_pq_cursor *cursor, size_t n, uint32_t *codes,
                                          struct tv_error *err)
{
    if (!tv_hybrid_read(&cursor->codes, n, codes)) return fail_values(err);
    const size_t n_entries = cursor->chunk->pages.dictionary.n_values;
    if (n_entries >> cursor->codes.width > 0) return TV_OK;
    const uint32_t last = (uint32_t)n_entries - 1;
    uint32_t signs = 0;
    for (size_t i = 0; i < n; i++)
        signs |= codes[i] | (last - codes[i]);
    return signs >> 31 ? tv_fail_corrupt(err, "a code lies outside its dictionary") : TV_OK;
}

/* Moves the first n_valid values to the rows that are valid, from the back, and zeroes the others. */
TV_INLINE void spread_as(char *values, size_t width, const uint8_t *restrict valid, size_t n, size_t n_valid)
{
    for (size_t row = n; row > n_valid;) {
        const uint64_t mask = -(uint64_t)valid[--row];
        n_valid -= valid[row];
        uint64_t words[2] = {0, 0};
        memcpy(words, values + n_valid * width, width);
        words[0] &= mask;
        words[1] &= mask;
        memcpy(values + row * width, words, width);
    }
}

static void spread(struct tv_vector *vector, size_t first, size_t n, size_t n_valid)
{
    const uint8_t *valid = vector->valid + first;
    if (vector->form == TV_DICTIONARY)
        spread_as((char *)(vector->codes + first), sizeof *vector->codes, valid, n, n_valid);
    else if (vector->storage == TV_STORE_U8)
        spread_as((char *)(vector->u8 + first), sizeof *vector->u8, valid, n, n_valid);
    else if (tv_storage_width(vector->storage) == sizeof(int64_t))
        spread_as((char *)(vector->i64 + first), sizeof *vector->i64, valid, n, n_valid);
    else
        spread_as((char *)(vector->str + first), sizeof *vector->str, valid, n, n_valid);
}

static tv_status read_values(struct tv_pq_cursor *cursor, struct tv_vector *vector, size_t first, size_t n,
                             struct tv_error *err)
{
    if (vector->form == TV_DICTIONARY) return read_codes(cursor, n, vector->codes + first, err);
    if (vector->storage != TV_STORE_U8) return decode_plain(cursor, n, vector, first, err);
    return tv_hybrid_read_flags(&cursor->codes, n, 1, vector->u8 + first) ? TV_OK : fail_values(err);
}

/* Fills n rows from `first` on, all from the loaded page. */
static tv_status read_rows(struct tv_pq_cursor *cursor, struct tv_vector *vector, size_t first, size_t n,
                           struct tv_error *err)
{
    const uint32_t max_level = cursor->file->leaves[cursor->column].max_level;
    size_t n_valid = n;
    if (max_level > 0 && !tv_hybrid_skip_repeats(&cursor->levels, n, max_level)) {
        TV_NEED(tv_vector_validity(vector), err);
        if (!tv_hybrid_read_flags(&cursor->levels, n, max_level, vector->valid + first))
            return fail_values(err);
        n_valid = tv_count_valid(vector->valid + first, n);
    }
    TV_TRY(read_values(cursor, vector, first, n_valid, err));
    if (n_valid < n) spread(vector, first, n, n_valid);
    cursor->n_left -= n;
    cursor->row += n;
    return TV_OK;
}

static bool stays_coded(const struct tv_pq_cursor *cursor)
{
    const struct tv_pq_pages *pages = &cursor->chunk->pages;
    const struct tv_pq_page *last = &pages->at[pages->count - 1];
    return cursor->dictionary->storage == TV_STORE_STR ||
           pages->dictionary.n_values * LEAST_ROWS_PER_NUMBER <= last->n_before + last->n_values;
}

static tv_status skip_values(struct tv_pq_cursor *cursor, size_t n, struct tv_error *err)
{
    const struct tv_wire *const wire = &stored_of(cursor)->wire;
    if (tv_pq_page_is_coded(current_page(cursor)) || wire->kind == TV_WIRE_BOOL)
        return tv_hybrid_skip(&cursor->codes, n) ? TV_OK : fail_values(err);
    tv_str texts[SKIPPED_AT_ONCE];
    if (wire->width == 0) return read_texts(cursor, n, texts, &(bool){false}, err);
    TV_TRY(reveal(cursor, n * wire->width, err));
    return tv_scan_take(&cursor->plain, n * wire->width) ? TV_OK : fail_values(err);
}

/* Passes over n rows, fewer than the loaded page has left. */
static tv_status skip_rows(struct tv_pq_cursor *cursor, size_t n, struct tv_error *err)
{
    const uint32_t max_level = cursor->file->leaves[cursor->column].max_level;
    for (size_t count = 0; n > 0; n -= count) {
        uint8_t valid[SKIPPED_AT_ONCE + TV_PADDING];
        size_t n_valid = count = TV_MIN(n, SKIPPED_AT_ONCE);
        if (max_level > 0 && !tv_hybrid_skip_repeats(&cursor->levels, count, max_level)) {
            if (!tv_hybrid_read_flags(&cursor->levels, count, max_level, valid)) return fail_values(err);
            n_valid = tv_count_valid(valid, count);
        }
        TV_TRY(skip_values(cursor, n_valid, err));
        cursor->n_left -= count;
        cursor->row += count;
    }
    return TV_OK;
}

tv_status tv_pq_chunk_list(struct tv_pq_open_chunk *chunk, const struct tv_pq_file *file, size_t column,
                           struct tv_error *err)
{
    tv_status status = TV_OK;
    pthread_mutex_lock(chunk->lock);
    if (chunk->pages.count == 0) status = tv_pq_list_pages(file, chunk->group, column, &chunk->pages, err);
    if (status != TV_OK) tv_pq_pages_release(&chunk->pages);
    pthread_mutex_unlock(chunk->lock);
    return status;
}

void tv_pq_chunk_release(struct tv_pq_open_chunk *chunk)
{
    tv_pq_pages_release(&chunk->pages);
    tv_vector_release(chunk->dictionary);
}

static tv_status have_list(struct tv_pq_cursor *cursor, struct tv_error *err)
{
    if (!cursor->is_listed) TV_TRY(tv_pq_chunk_list(cursor->chunk, cursor->file, cursor->column, err));
    cursor->is_listed = true;
    return TV_OK;
}

/* Leaves the row's page loaded. */
static tv_status seek(struct tv_pq_cursor *cursor, uint64_t row, struct tv_error *err)
{
    TV_TRY(have_list(cursor, err));
    if (row < cursor->row || row - cursor->row >= cursor->n_left) {
        cursor->n_left = 0;
        cursor->next_page = tv_pq_page_of_row(&cursor->chunk->pages, row);
        cursor->row = current_page(cursor)->n_before;
        TV_TRY(have_page(cursor, err));
    }
    return skip_rows(cursor, row - cursor->row, err);
}

/* How many of the next n_rows, which the chunk must have, can share a vector: all coded, or all not. */
static size_t reach(const struct tv_pq_cursor *cursor, size_t n_rows)
{
    const bool coded = tv_pq_page_is_coded(current_page(cursor));
    size_t n_alike = cursor->n_left;
    for (const struct tv_pq_page *page = &cursor->chunk->pages.at[cursor->next_page];
         n_alike < n_rows && tv_pq_page_is_coded(page) == coded; page++)
        n_alike += page->n_values;
    return TV_MIN(n_alike, n_rows);
}

static struct tv_vector *new_run(const struct tv_pq_cursor *cursor, size_t n_rows)
{
    return tv_pq_page_is_coded(current_page(cursor))
               ? tv_vector_coded(cursor->dictionary, n_rows)
               : tv_vector_new(tv_wire_storage(&stored_of(cursor)->wire), n_rows);
}

static tv_status finish_run(const struct tv_pq_cursor *cursor, struct tv_vector **run,
                            struct tv_misfit *misfit, struct tv_error *err)
{
    if ((*run)->form != TV_DICTIONARY) return tv_stored_finish(stored_of(cursor), run, misfit, err);
    TV_NEED(stays_coded(cursor) || tv_vector_replace(run, tv_vector_flatten(*run)), err);
    return TV_OK;
}

/* The next rows, within reach, as codes or as the wire's values. */
static tv_status read_run(struct tv_pq_cursor *cursor, size_t n_rows, struct tv_vector **out,
                          struct tv_error *err)
{
    TV_NEED(*out = new_run(cursor, n_rows), err);
    for (size_t done = 0; done < n_rows;) {
        TV_TRY(have_page(cursor, err));
        const size_t count = TV_MIN(n_rows - done, cursor->n_left);
        TV_TRY(read_rows(cursor, *out, done, count, err));
        done += count;
    }
    return TV_OK;
}

static size_t distance(struct tv_pq_rows rows, size_t i)
{
    return rows.at ? rows.at[i] : i;
}

static bool keep_rows(struct tv_vector **run, struct tv_pq_rows rows)
{
    TV_AUTO_FREE uint32_t *places = tv_alloc(rows.count, sizeof *places);
    for (size_t i = 0; places && i < rows.count; i++)
        places[i] = rows.at[i] - rows.at[0];
    return places && tv_vector_replace(run, tv_vector_take(*run, places, rows.count));
}

/* Reads as many of the rows as can share a vector. */
static tv_status read_some(struct tv_pq_cursor *cursor, struct tv_pq_rows rows, struct tv_vector **out,
                           struct tv_misfit *misfit, struct tv_error *err)
{
    const size_t start = distance(rows, 0);
    TV_TRY(seek(cursor, rows.first + start, err));
    const size_t n_alike = reach(cursor, distance(rows, rows.count - 1) - start + 1);
    while (distance(rows, rows.count - 1) - start >= n_alike)
        rows.count--;
    TV_TRY(read_run(cursor, distance(rows, rows.count - 1) - start + 1, out, err));
    if ((*out)->n_rows > rows.count) TV_NEED(keep_rows(out, rows), err);
    if ((*out)->valid && tv_count_valid((*out)->valid, rows.count) == rows.count)
        tv_vector_settle_nulls(*out);
    return finish_run(cursor, out, misfit, err);
}

/* For rows that lie on both sides of the place where a writer gave up its dictionary. */
static tv_status read_mixed(struct tv_pq_cursor *cursor, struct tv_pq_rows rows, struct tv_vector **out,
                            struct tv_misfit *misfit, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *part = tv_vector_move(out);
    TV_AUTO_FREE uint32_t *places = tv_alloc(rows.count, sizeof *places);
    TV_NEED(places && (*out = tv_vector_new(part->storage, rows.count)), err);
    for (uint32_t i = 0; i < rows.count; i++)
        places[i] = i;
    for (size_t done = 0;;) {
        TV_NEED(tv_vector_place(*out, part, places + done, part->n_rows), err);
        done += part->n_rows;
        if (done == rows.count) return TV_OK;
        tv_vector_release(tv_vector_move(&part));
        const struct tv_pq_rows rest = {rows.first + (rows.at ? 0 : done), rows.at ? rows.at + done : NULL,
                                        rows.count - done};
        struct tv_misfit own = {0};
        TV_TRY(read_some(cursor, rest, &part, &own, err));
        if (own.why) tv_misfit_note(misfit, own.column, done + own.row, own.why);
    }
}

tv_status tv_pq_cursor_read(struct tv_pq_cursor *cursor, struct tv_pq_rows rows, struct tv_vector **out,
                            struct tv_misfit *misfit, struct tv_error *err)
{
    tv_status status = read_some(cursor, rows, out, misfit, err);
    if (status == TV_OK && (*out)->n_rows < rows.count) status = read_mixed(cursor, rows, out, misfit, err);
    if (status != TV_OK) cursor->n_left = 0;
    return status;
}

tv_status tv_pq_cursor_is_cheap(struct tv_pq_cursor *cursor, uint64_t row, bool *out, struct tv_error *err)
{
    TV_TRY(have_list(cursor, err));
    const struct tv_pq_pages *const pages = &cursor->chunk->pages;
    *out = tv_type_storage(&stored_of(cursor)->wire.type) != TV_STORE_STR ||
           tv_pq_page_is_coded(&pages->at[tv_pq_page_of_row(pages, row)]);
    return TV_OK;
}

tv_status tv_pq_cursor_next_page(struct tv_pq_cursor *cursor, bool *found, struct tv_error *err)
{
    TV_TRY(have_list(cursor, err));
    *found = cursor->next_page < cursor->chunk->pages.count;
    return *found ? have_page(cursor, err) : TV_OK;
}

tv_status tv_pq_cursor_read_values(struct tv_pq_cursor *cursor, size_t n_values, struct tv_vector **out,
                                   struct tv_misfit *misfit, struct tv_error *err)
{
    TV_NEED(*out = new_run(cursor, n_values), err);
    TV_TRY(read_values(cursor, *out, 0, n_values, err));
    return finish_run(cursor, out, misfit, err);
}

void tv_pq_cursor_attach(struct tv_pq_cursor *cursor, struct tv_pq_open_chunk *chunk)
{
    cursor->chunk = chunk;
    cursor->is_listed = false;
    cursor->dictionary = NULL;
    cursor->n_left = cursor->next_page = 0;
}

void tv_pq_cursor_release(struct tv_pq_cursor *cursor)
{
    tv_pq_page_release(&cursor->page);
    tv_recycled_release(&cursor->transcoded);
}
