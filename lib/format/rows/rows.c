#include "format/rows/rows.h"

#include "base/lanes.h"
#include "format/rows/avx512.h"
#include "format/rows/cells.h"

/* A tile's cells take about half of a first-level cache. */
#define TILE_CELLS ((size_t)1280)
#define TILE_MIN_ROWS ((size_t)8)
/* Looking up more entries than this misses the cache, and costs more than printing them again. */
#define MAX_CACHED_ENTRIES ((size_t)1 << 17)
#define LONG_BLOCK_BYTES 32

struct rows_writer {
    struct tv_writer base;
    struct tv_dialect dialect;
    const struct tv_schema *schema;
    struct tv_output *output;
    const char *head;
    size_t tile_rows;
    tv_str null_cell, row_start, row_end;
    tv_str *leads;      /* or NULL */
    size_t frame_bytes; /* room for what a row holds besides its values */
    bool began;
    bool has_several_rows;
    bool owes_line_feed;
};

/* A dictionary's entries, printed once it has served as many rows as it has entries. */
struct printed_dictionary {
    uint64_t id;
    size_t n_rows_served;
    bool ready;
    tv_str *cells;
    size_t capacity;
    struct tv_pad pad;
};

struct rows_local {
    tv_str *cells; /* column after column, each with a spare cell */
    struct tv_pad pad;
    size_t n_dictionaries;
    struct printed_dictionary *dictionaries; /* by column */
};

/* Some of a batch's selected rows. */
struct tile {
    size_t first;
    size_t n_rows;
    const uint32_t *selection; /* of these rows; NULL if they are the run from `first` */
};

void tv_dialect_add_text(const struct tv_dialect *dialect, struct tv_bytes *out, const char *text)
{
    dialect->escape(dialect, out, TV_STR, text, strlen(text));
}

bool tv_dialect_set_null(struct tv_dialect *dialect, const struct tv_write_request *request)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    if (request->options->null_text) tv_dialect_add_text(dialect, &text, request->options->null_text);
    dialect->null_text = tv_bytes_keep(&text, request->arena);
    return dialect->null_text != NULL;
}

TV_INLINE void gather_width(void *out, const void *values, const uint32_t *at, size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)out + i * width, (const char *)values + at[i] * width, width);
}

/* Returns `out`. */
static const void *gather(void *out, const void *values, const uint32_t *at, size_t count, size_t width)
{
    if (width == sizeof(uint64_t))
        gather_width(out, values, at, count, sizeof(uint64_t));
    else if (width == sizeof(tv_str))
        gather_width(out, values, at, count, sizeof(tv_str));
    else if (width == sizeof(uint32_t))
        gather_width(out, values, at, count, sizeof(uint32_t));
    else
        gather_width(out, values, at, count, 1);
    return out;
}

/* The tile's items of an array with one for each row: in place, or else gathered into `space`. */
static const void *tile_items(const struct tile *tile, const void *items, size_t width, void *space)
{
    if (!tile->selection) return (const char *)items + tile->first * width;
    return gather(space, items, tile->selection, tile->n_rows, width);
}

static bool note_dictionary(const struct rows_writer *writer, const struct tv_field *field,
                            const struct tv_vector *dictionary, size_t n_rows,
                            struct printed_dictionary *printed)
{
    if (printed->id != dictionary->id) {
        printed->id = dictionary->id;
        printed->n_rows_served = 0;
        printed->ready = false;
    }
    printed->n_rows_served += n_rows;
    if (printed->ready || dictionary->n_rows > TV_MIN(printed->n_rows_served, MAX_CACHED_ENTRIES))
        return true;
    tv_pad_reset(&printed->pad);
    printed->ready =
        tv_reserve(&printed->cells, &printed->capacity, dictionary->n_rows + 1, sizeof *printed->cells) &&
        tv_cells_print(&writer->dialect, field, dictionary->values, dictionary->n_rows, &printed->pad,
                       printed->cells);
    return printed->ready;
}

static void fill(tv_str *cells, size_t n_cells, tv_str cell)
{
    for (size_t i = 0; i < n_cells; i++)
        cells[i] = cell;
}

/* Scattered nulls would defeat a branch for each row. */
static void put_nulls(tv_str *cells, const uint8_t *valid, size_t n_rows, tv_str null_cell)
{
    for (size_t first = 0; first < n_rows; first += sizeof(tv_lanes)) {
        const size_t count = TV_MIN(n_rows - first, sizeof(tv_lanes));
        for (unsigned nulls = tv_lanes_bits(tv_lanes_load(valid + first) == 0) & ((1U << count) - 1); nulls;
             nulls &= nulls - 1)
            cells[first + (unsigned)__builtin_ctz(nulls)] = null_cell;
    }
}

static bool print_column(const struct rows_writer *writer, struct rows_local *local, size_t column,
                         const struct tv_vector *vector, const struct tile *tile, tv_str *cells)
{
    const struct tv_field *const field = &writer->schema->fields[column];
    const size_t width = tv_storage_width(vector->storage);
    if (vector->form == TV_CONSTANT) {
        cells[0] = writer->null_cell;
        const bool is_null = vector->storage == TV_STORE_NONE || (vector->valid && !vector->valid[0]);
        if (!is_null && !tv_cells_print(&writer->dialect, field, vector->values, 1, &local->pad, cells))
            return false;
        fill(cells, tile->n_rows, cells[0]);
        return true;
    }

    union tv_cell space[TV_TILE_ROWS];
    const void *values = NULL;
    if (vector->form == TV_FLAT) {
        values = tile_items(tile, vector->values, width, space);
    } else {
        uint32_t code_room[TV_TILE_ROWS];
        const uint32_t *const codes = tile_items(tile, vector->codes, sizeof *codes, code_room);
        if (local->dictionaries[column].ready)
            gather(cells, local->dictionaries[column].cells, codes, tile->n_rows, sizeof *cells);
        else
            values = gather(space, vector->dictionary->values, codes, tile->n_rows, width);
    }
    if (values && !tv_cells_print(&writer->dialect, field, values, tile->n_rows, &local->pad, cells))
        return false;

    if (vector->valid)
        put_nulls(cells, tile_items(tile, vector->valid, 1, space), tile->n_rows, writer->null_cell);
    return true;
}

/* The output, while rows are put together. There is always room for the tile's cells to come, taken as short
 * ones, so only text over LONG_BLOCK_BYTES needs to ask for more. */
struct cursor {
    char *at;
    struct tv_bytes *out;
    size_t tile_bytes;
};

static char *put_large(struct tv_bytes *out, const char *at, const tv_str *cell, size_t tile_bytes)
{
    const size_t size = tv_str_size(cell);
    out->size = (size_t)(at - out->data);
    char *const space = tv_bytes_reserve(out, size + tile_bytes);
    return space ? mempcpy(space, cell->pointer, size) : NULL;
}

TV_INLINE bool put_cell(struct cursor *cursor, const tv_str *cell)
{
    const int8_t short_size = (int8_t)cell->bytes[TV_STR_INLINE_BYTES];
    if (TV_LIKELY(short_size >= 0)) {
        memcpy(cursor->at, cell, sizeof *cell);
        cursor->at += short_size;
    } else if (tv_str_size(cell) <= LONG_BLOCK_BYTES) {
        const size_t size = tv_str_size(cell);
        memcpy(cursor->at, cell->pointer, LONG_BLOCK_BYTES);
        cursor->at += size;
    } else {
        cursor->at = put_large(cursor->out, cursor->at, cell, cursor->tile_bytes);
        return cursor->at != NULL;
    }
    return true;
}

TV_INLINE bool put_separated_rows(const struct rows_writer *writer, const tv_str *cells, size_t n_rows,
                                  struct cursor *cursor)
{
    const size_t stride = writer->tile_rows + 1;
    const size_t n_cells = writer->schema->n_fields * stride;
    const char separator = writer->dialect.separator;
    size_t row = 0;
#if defined(__x86_64__)
    char *at = cursor->at;
    if (writer->dialect.has_avx512 && n_cells > 0)
        row = tv_join_cells_avx512(cells, stride, writer->schema->n_fields, n_rows, separator, &at);
    cursor->at = at;
#endif
    for (; row < n_rows && n_cells > 0; row++) {
        for (size_t i = row; i < n_cells; i += stride) {
            if (!put_cell(cursor, &cells[i])) return false;
            *cursor->at++ = separator;
        }
        cursor->at[-1] = '\n';
    }
    return true;
}

TV_INLINE bool put_framed_rows(const struct rows_writer *writer, const tv_str *cells, size_t n_rows,
                               struct cursor *cursor)
{
    const size_t stride = writer->tile_rows + 1;
    const size_t n_columns = writer->schema->n_fields;
    for (size_t row = 0; row < n_rows; row++) {
        if (!put_cell(cursor, &writer->row_start)) return false;
        for (size_t column = 0; column < n_columns; column++)
            if (!put_cell(cursor, &writer->leads[column]) || !put_cell(cursor, &cells[column * stride + row]))
                return false;
        if (!put_cell(cursor, &writer->row_end)) return false;
    }
    return true;
}

static bool put_rows(const struct rows_writer *writer, const tv_str *cells, size_t n_rows,
                     struct tv_bytes *out)
{
    const size_t row_bytes = writer->schema->n_fields * LONG_BLOCK_BYTES + writer->frame_bytes;
    struct cursor cursor = {tv_bytes_reserve(out, n_rows * row_bytes), out, n_rows * row_bytes};
    if (!cursor.at) return false;
    if (!(writer->leads ? put_framed_rows(writer, cells, n_rows, &cursor)
                        : put_separated_rows(writer, cells, n_rows, &cursor)))
        return false;
    out->size = (size_t)(cursor.at - out->data);
    return true;
}

static bool prepare(const struct rows_writer *writer, struct rows_local *local, const struct tv_batch *batch)
{
    const size_t n_columns = writer->schema->n_fields;
    if (!local->cells) local->cells = tv_alloc(n_columns * (writer->tile_rows + 1), sizeof *local->cells);
    if (!local->dictionaries) local->dictionaries = tv_alloc_zeroed(n_columns, sizeof *local->dictionaries);
    if (!local->cells || !local->dictionaries) return false;
    local->n_dictionaries = n_columns;
    for (size_t column = 0; column < n_columns; column++) {
        const struct tv_vector *const vector = batch->columns[column];
        if (vector->form == TV_DICTIONARY &&
            !note_dictionary(writer, &writer->schema->fields[column], vector->dictionary, batch->n_selected,
                             &local->dictionaries[column]))
            return false;
    }
    return true;
}

static tv_status rows_encode(struct tv_writer *base, void *local_state, struct tv_batch *batch,
                             struct tv_bytes *out, struct tv_error *err)
{
    const struct rows_writer *const writer = (const struct rows_writer *)base;
    struct rows_local *const local = local_state;
    TV_NEED(prepare(writer, local, batch), err);
    for (size_t first = 0; first < batch->n_selected; first += writer->tile_rows) {
        const struct tile tile = {first, TV_MIN(writer->tile_rows, batch->n_selected - first),
                                  batch->selection ? batch->selection + first : NULL};
        tv_pad_reset(&local->pad);
        for (size_t column = 0; column < writer->schema->n_fields; column++) {
            tv_str *const cells = local->cells + column * (writer->tile_rows + 1);
            TV_NEED(print_column(writer, local, column, batch->columns[column], &tile, cells), err);
        }
        TV_NEED(put_rows(writer, local->cells, tile.n_rows, out), err);
    }
    if (!writer->dialect.check_rows) return TV_OK;
    return writer->dialect.check_rows(writer->schema->n_fields, (struct tv_text){out->data, out->size}, err);
}

static tv_status write_head(struct rows_writer *writer, struct tv_error *err)
{
    writer->began = true;
    return tv_output_write(writer->output, writer->head, strlen(writer->head), err);
}

static tv_status rows_emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct rows_writer *const writer = (struct rows_writer *)base;
    if (encoded->size == 0) return TV_OK;
    const bool had_rows = writer->began;
    const size_t n_skipped = writer->began ? 0 : writer->dialect.n_joint_bytes;
    if (!writer->began) TV_TRY(write_head(writer, err));
    if (writer->owes_line_feed) TV_TRY(tv_output_write(writer->output, "\n", 1, err));
    writer->has_several_rows = had_rows || memchr(encoded->data, '\n', encoded->size - 1);
    writer->owes_line_feed = writer->dialect.ends_like_footer &&
                             writer->dialect.ends_like_footer(writer->dialect.separator,
                                                              (struct tv_text){encoded->data, encoded->size},
                                                              writer->owes_line_feed);
    return tv_output_write(writer->output, encoded->data + n_skipped,
                           encoded->size - n_skipped - writer->owes_line_feed, err);
}

static tv_status rows_finish(struct tv_writer *base, struct tv_error *err)
{
    struct rows_writer *const writer = (struct rows_writer *)base;
    const char *const tail = writer->dialect.tail;
    if (!writer->began) TV_TRY(write_head(writer, err));
    if (writer->owes_line_feed && !writer->has_several_rows)
        return tv_output_write(writer->output, "\n", 1, err);
    return tail ? tv_output_write(writer->output, tail, strlen(tail), err) : TV_OK;
}

static void rows_release_local(void *local_state)
{
    struct rows_local *const local = local_state;
    for (size_t i = 0; i < local->n_dictionaries; i++) {
        tv_free(local->dictionaries[i].cells);
        tv_pad_release(&local->dictionaries[i].pad);
    }
    tv_free(local->dictionaries);
    tv_free(local->cells);
    tv_pad_release(&local->pad);
}

static const struct tv_writer_class rows_class = {
    .accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED,
    .local_size = sizeof(struct rows_local),
    .encode = rows_encode,
    .emit = rows_emit,
    .finish = rows_finish,
    .release_local = rows_release_local,
};

/* The copy has the padding that a cell needs. */
static bool keep_cell(struct tv_arena *arena, const char *text, tv_str *cell)
{
    *cell = tv_str_view(text, strlen(text));
    return tv_str_own(cell, arena);
}

static bool keep_frame(struct rows_writer *writer, struct tv_arena *arena)
{
    const struct tv_dialect *const dialect = &writer->dialect;
    const size_t n_columns = writer->schema->n_fields;
    writer->frame_bytes = dialect->leads ? (n_columns + 2) * LONG_BLOCK_BYTES : n_columns;
    if (!dialect->leads) return true;
    writer->leads = tv_arena_array(arena, n_columns, sizeof *writer->leads);
    if (!writer->leads) return false;
    for (size_t column = 0; column < n_columns; column++)
        if (!keep_cell(arena, dialect->leads[column], &writer->leads[column])) return false;
    return keep_cell(arena, dialect->row_start, &writer->row_start) &&
           keep_cell(arena, dialect->row_end, &writer->row_end);
}

tv_status tv_rows_open_writer(const struct tv_write_request *request, const struct tv_dialect *dialect,
                              const struct tv_bytes *head, struct tv_writer **out, struct tv_error *err)
{
    struct rows_writer *const writer = TV_NEW(request->arena, struct rows_writer);
    TV_NEED(writer, err);
    const size_t tile_rows =
        TILE_CELLS / TV_MAX(request->schema->n_fields, 1) / TILE_MIN_ROWS * TILE_MIN_ROWS;
    *writer = (struct rows_writer){
        .base.class = &rows_class,
        .dialect = *dialect,
        .schema = request->schema,
        .output = request->output,
        .head = tv_bytes_keep(head, request->arena),
        .tile_rows = TV_MIN(TV_MAX(tile_rows, TILE_MIN_ROWS), TV_TILE_ROWS),
    };
    writer->dialect.simd = request->context->settings.simd;
#if defined(__x86_64__)
    writer->dialect.has_avx512 = writer->dialect.simd == TV_SIMD_AVX2 && tv_simd_has_avx512();
#endif
    TV_NEED(writer->head && keep_frame(writer, request->arena) &&
                keep_cell(request->arena, dialect->null_text, &writer->null_cell),
            err);
    *out = &writer->base;
    return TV_OK;
}
