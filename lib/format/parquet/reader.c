/* The Parquet reader: chooses row groups, and cuts them into pieces for the threads. */
#include "base/memory_manager.h"
#include "format/json/join.h"
#include "format/openers.h"
#include "format/parquet/cursor.h"
#include "format/parquet/foreign.h"
#include "format/parquet/lists.h"
#include "format/parquet/skip.h"

#define LEAST_PIECE_ROWS ((uint64_t)1 << 16)
/* A group of up to so many rows is cut only if there are too few of them for the threads. */
#define MOST_WHOLE_ROWS ((uint64_t)1 << 17)
/* A page that a cut divides is decoded twice. A piece must have this many times the bytes of such pages. */
#define LEAST_BYTES_PER_WASTED 8

/* A row group that is being read. The pieces cut from it share it. */
struct open_group {
    struct tv_shared shared;
    pthread_mutex_t lock;
    size_t index;
    bool skips_pages;
    size_t n_chunks;
    struct tv_pq_open_chunk chunks[]; /* for the columns that are read */
};

struct parquet_source {
    struct tv_source base;
    const struct tv_context *context;
    const struct tv_pq_file *file;
    const struct tv_read_hints *hints;
    size_t n_read;
    size_t *read;     /* the columns to read */
    bool reads_lists; /* so that no group can be cut */
    size_t next_group;
    size_t end_group;
    struct open_group *group; /* while it has rows to give */
    uint64_t next_row;
};

struct parquet_reader {
    struct tv_reader base;
    struct tv_arena *arena;
    struct tv_pq_file file;
    struct parquet_source source;
};

/* One column of a piece. */
struct column {
    struct tv_pq_cursor cursor;
    struct tv_pq_list *list; /* or NULL; it reads in place of the cursor */
    uint64_t first_row;      /* of the batch that is being pushed */
};

struct piece {
    struct open_group *group;
    uint64_t first_row;
    uint64_t end_row;
    size_t n_columns;
    struct column *columns; /* kept from piece to piece, for their buffers */
    struct tv_bytes scratch;
};

static void destroy_group(struct tv_shared *shared)
{
    struct open_group *group = (struct open_group *)shared;
    for (size_t i = 0; i < group->n_chunks; i++)
        tv_pq_chunk_release(&group->chunks[i]);
    pthread_mutex_destroy(&group->lock);
    tv_free(group);
}

static void drop_group(struct open_group **group)
{
    if (*group) tv_shared_release(&(*group)->shared);
    *group = NULL;
}

static tv_status in_chunk(tv_status status, const struct tv_pq_file *file, size_t group, size_t column,
                          struct tv_error *err)
{
    return tv_in_column(status, tv_input_name(file->input), "row group", group, &file->columns[column], err);
}

/* The place among the hints' rows of the first that is not before this row of the file, from 0. */
static size_t find_only_row(const struct tv_read_hints *hints, uint64_t row)
{
    const int64_t origin = (int64_t)((uint64_t)hints->first_input << TV_ORIGIN_ROW_BITS) + (int64_t)row + 1;
    size_t low = 0, high = hints->n_only_rows;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (hints->only_rows[middle] < origin)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tv_status is_needed(const struct parquet_source *source, size_t index, bool *out, struct tv_error *err)
{
    const struct tv_read_hints *hints = source->hints;
    const struct tv_pq_group *group = &source->file->groups[index];
    if (hints->only_rows) {
        *out = find_only_row(hints, group->n_before) < find_only_row(hints, group->n_before + group->n_rows);
        return TV_OK;
    }
    TV_TRY(tv_pq_group_may_pass(source->file, index, hints, out, err));
    if (!*out) tv_meter_add(hints->meter, TV_ROWS_SKIPPED, group->n_rows);
    if (!*out || !hints->top) return TV_OK;
    return tv_pq_group_may_lead(source->file, index, hints->top_key, hints->top, out, err);
}

static tv_status list_pages(const struct parquet_source *source, size_t chunk, struct tv_error *err)
{
    return in_chunk(tv_pq_chunk_list(&source->group->chunks[chunk], source->file, source->read[chunk], err),
                    source->file, source->group->index, source->read[chunk], err);
}

static tv_status rule_out_pages(const struct parquet_source *source, struct tv_error *err)
{
    struct open_group *group = source->group;
    for (size_t k = 0; k < source->hints->n_tests; k++) {
        const struct tv_zone_test *test = &source->hints->tests[k];
        if (tv_pq_chunk(source->file, group->index, test->column)->index_offset == 0 ||
            source->file->columns[test->column].list)
            continue;
        for (size_t i = 0; i < source->n_read; i++) {
            if (source->read[i] != test->column) continue;
            TV_TRY(list_pages(source, i, err));
            TV_TRY(tv_pq_rule_out_pages(source->file, group->index, test, &group->chunks[i].pages, err));
            group->chunks[i].is_tested = group->skips_pages = true;
        }
    }
    return TV_OK;
}

static tv_status open_group(struct parquet_source *source, size_t index, struct tv_error *err)
{
    struct open_group *group = tv_alloc_zeroed(1, sizeof *group + source->n_read * sizeof *group->chunks);
    TV_NEED(group, err);
    tv_shared_init(&group->shared, destroy_group);
    pthread_mutex_init(&group->lock, NULL);
    group->index = index;
    group->n_chunks = source->n_read;
    source->group = group;
    source->next_row = 0;
    for (size_t i = 0; i < group->n_chunks; i++)
        group->chunks[i] = (struct tv_pq_open_chunk){.group = index, .lock = &group->lock};
    return rule_out_pages(source, err);
}

/* Whether a piece from first_row to the cut is worth its waste. If not, *better is where the largest divided
 * page ends. */
static bool is_cheap_cut(const struct open_group *group, uint64_t first_row, uint64_t cut, uint64_t *better)
{
    uint64_t n_bytes = 0, n_wasted = 0, largest = 0;
    for (size_t i = 0; i < group->n_chunks; i++) {
        const struct tv_pq_pages *pages = &group->chunks[i].pages;
        const struct tv_pq_page *first = &pages->at[tv_pq_page_of_row(pages, first_row)];
        const struct tv_pq_page *divided = &pages->at[tv_pq_page_of_row(pages, cut)];
        n_bytes += divided->offset - first->offset;
        if (divided->n_before == cut) continue;
        n_wasted += divided->n_bytes;
        if (divided->n_bytes < largest) continue;
        largest = divided->n_bytes;
        *better = divided->n_before + divided->n_values;
    }
    return n_wasted * LEAST_BYTES_PER_WASTED <= n_bytes;
}

/* Only a group that may be cut has all its pages listed here, where threads wait for one another. */
static tv_status choose_cut(const struct parquet_source *source, uint64_t *out, struct tv_error *err)
{
    const uint64_t n_rows = *out = source->file->groups[source->group->index].n_rows;
    uint64_t cut = source->next_row + LEAST_PIECE_ROWS, better = n_rows;
    if (cut + LEAST_PIECE_ROWS / 2 > n_rows || source->hints->only_rows || source->reads_lists ||
        (n_rows <= MOST_WHOLE_ROWS &&
         source->end_group - source->next_group >= source->context->settings.n_threads))
        return TV_OK;
    for (size_t i = 0; source->next_row == 0 && i < source->n_read; i++)
        TV_TRY(list_pages(source, i, err));
    while (cut + LEAST_PIECE_ROWS / 2 <= n_rows &&
           !is_cheap_cut(source->group, source->next_row, cut, &better))
        cut = better;
    if (cut + LEAST_PIECE_ROWS / 2 <= n_rows) *out = cut;
    return TV_OK;
}

static tv_status next_piece(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    struct parquet_source *source = (struct parquet_source *)base;
    struct piece *piece = local;
    drop_group(&piece->group);
    while (!source->group) {
        if (source->next_group == source->end_group) return TV_OK;
        const size_t index = source->next_group++;
        bool is_read = false;
        TV_TRY(is_needed(source, index, &is_read, err));
        tv_meter_add(source->hints->meter, is_read ? TV_BATCHES_READ : TV_BATCHES_SKIPPED, 1);
        if (is_read) TV_TRY(open_group(source, index, err));
    }
    TV_TRY(choose_cut(source, &piece->end_row, err));
    piece->group = source->group;
    tv_shared_retain(&piece->group->shared);
    piece->first_row = source->next_row;
    source->next_row = piece->end_row;
    if (piece->end_row == source->file->groups[piece->group->index].n_rows) drop_group(&source->group);
    *found = true;
    return TV_OK;
}

static tv_status attach_cursors(const struct parquet_source *source, struct piece *piece,
                                struct tv_error *err)
{
    if (!piece->columns) {
        piece->columns = tv_alloc_zeroed(source->n_read, sizeof *piece->columns);
        TV_NEED(piece->columns, err);
        piece->n_columns = source->n_read;
        for (size_t i = 0; i < piece->n_columns; i++)
            piece->columns[i].cursor = (struct tv_pq_cursor){.file = source->file,
                                                             .column = source->read[i],
                                                             .simd = source->context->settings.simd,
                                                             .meter = source->hints->meter,
                                                             .scratch = &piece->scratch};
    }
    for (size_t i = 0; i < piece->n_columns; i++) {
        struct column *const column = &piece->columns[i];
        tv_pq_cursor_attach(&column->cursor, &piece->group->chunks[i]);
        if (!source->file->columns[source->read[i]].list) continue;
        TV_NEED(column->list || (column->list = tv_pq_list_new(&column->cursor)), err);
        tv_pq_list_attach(column->list, piece->group->index);
    }
    return TV_OK;
}

static tv_status read_column(struct column *column, const uint32_t *rows, size_t n_rows,
                             struct tv_vector **out, struct tv_misfit *misfit, struct tv_error *err)
{
    struct tv_pq_cursor *cursor = &column->cursor;
    if (column->list) {
        const struct tv_array *arrays = NULL;
        TV_TRY(tv_pq_list_read(column->list, NULL, &arrays, err));
        return tv_json_join(cursor->file->columns[cursor->column].list, arrays, rows, n_rows, out, err);
    }
    return in_chunk(
        tv_pq_cursor_read(cursor, (struct tv_pq_rows){column->first_row, rows, n_rows}, out, misfit, err),
        cursor->file, cursor->chunk->group, cursor->column, err);
}

static tv_status load_deferred(const struct tv_vector *deferred, const uint32_t *rows, size_t n_rows,
                               bool keeps_places, struct tv_vector **out, struct tv_error *err)
{
    struct column *column = (struct column *)deferred->packed.detail;
    const struct tv_pq_file *file = column->cursor.file;
    const size_t group = column->cursor.chunk->group;
    struct tv_misfit misfit = {0};
    bool reads_all = false;
    if (rows && keeps_places && !column->list)
        TV_TRY(in_chunk(tv_pq_cursor_is_cheap(&column->cursor, column->first_row, &reads_all, err), file,
                        group, column->cursor.column, err));
    if (reads_all) {
        TV_TRY(read_column(column, NULL, deferred->n_rows, out, &misfit, err));
        if (!misfit.why) return TV_OK;
        /* It may be in a row that does not count. */
        tv_vector_release(tv_vector_move(out));
        misfit = (struct tv_misfit){0};
    }
    TV_TRY(read_column(column, rows, n_rows, out, &misfit, err));
    if (misfit.why) {
        const uint64_t first = file->groups[group].n_before + column->first_row + 1;
        tv_misfit_fail(&misfit, tv_input_name(file->input), first + (rows ? rows[misfit.row] : misfit.row),
                       err);
        err->row = misfit.row;
        return err->status;
    }
    if (rows && keeps_places)
        TV_NEED(tv_vector_replace(out, tv_vector_scatter(*out, rows, n_rows, deferred->n_rows)), err);
    return TV_OK;
}

static tv_status lend_arrays(const struct tv_vector *deferred, const struct tv_shape *shape,
                             const uint8_t *parts, struct tv_arrays *room, const struct tv_array **out,
                             struct tv_error *err)
{
    (void)room;
    const struct column *const column = deferred->packed.detail;
    if (!column->list || !tv_shape_equal(shape, column->cursor.file->columns[column->cursor.column].list))
        return TV_OK;
    return tv_pq_list_read(column->list, parts, out, err);
}

static bool select_only_rows(const struct tv_read_hints *hints, uint64_t n_before, struct tv_batch *batch)
{
    const size_t first = find_only_row(hints, n_before);
    const size_t count = find_only_row(hints, n_before + batch->n_rows) - first;
    uint32_t *const rows = tv_alloc(count, sizeof *rows);
    if (!rows) return false;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(((uint64_t)hints->only_rows[first + i] & TV_MAX_STORED_ROWS) - 1 - n_before);
    tv_batch_select(batch, rows, count);
    return true;
}

static tv_status push_rows(const struct parquet_source *source, struct piece *piece, uint64_t row,
                           size_t n_rows, struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_pq_file *file = source->file;
    const uint64_t n_before = file->groups[piece->group->index].n_before + row;
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_NEED(tv_batch_init(&batch, file->n_columns, n_rows), err);
    TV_NEED(!source->hints->only_rows || select_only_rows(source->hints, n_before, &batch), err);
    if (batch.n_selected == 0) return TV_OK;
    struct tv_misfit misfit = {0};
    for (size_t i = 0; i < piece->n_columns; i++) {
        struct tv_vector **vector = &batch.columns[source->read[i]];
        piece->columns[i].first_row = row;
        if (piece->columns[i].list) tv_pq_list_move(piece->columns[i].list, row, n_rows);
        if (!source->hints->defers) {
            TV_TRY(read_column(&piece->columns[i], NULL, n_rows, vector, &misfit, err));
            continue;
        }
        *vector =
            tv_vector_shell(tv_type_storage(&file->columns[source->read[i]].wire.type), TV_PACKED, n_rows);
        TV_NEED(*vector, err);
        (*vector)->packed = (struct tv_packed){
            .detail = &piece->columns[i], .load = load_deferred, .lend_arrays = lend_arrays};
    }
    return tv_stored_push(&batch, n_before, &misfit, tv_input_name(file->input), source->hints, next, err);
}

/* Whether a page that holds this row is ruled out. Lowers *end to where that may change. */
static bool is_ruled_out(const struct open_group *group, uint64_t row, uint64_t *end)
{
    bool is_out = false;
    for (const struct tv_pq_open_chunk *chunk = group->chunks; chunk < group->chunks + group->n_chunks;
         chunk++) {
        if (!chunk->is_tested) continue;
        const struct tv_pq_page *page = &chunk->pages.at[tv_pq_page_of_row(&chunk->pages, row)];
        is_out |= page->is_ruled_out;
        while (page->n_before + page->n_values < *end && page[1].is_ruled_out == page->is_ruled_out)
            page++;
        *end = TV_MIN(*end, page->n_before + page->n_values);
    }
    return is_out;
}

/* A batch keeps the pages that its text lies in. */
static size_t batch_rows(const struct parquet_source *source, size_t group)
{
    const struct tv_pq_file *file = source->file;
    size_t row_bytes = 0;
    for (size_t i = 0; i < source->n_read; i++) {
        const enum tv_storage storage = tv_type_storage(&file->columns[source->read[i]].wire.type);
        const uint64_t n_plain = tv_pq_chunk(file, group, source->read[i])->n_plain_bytes;
        row_bytes += tv_storage_width(storage);
        if (storage == TV_STORE_STR)
            row_bytes += TV_MIN(n_plain / TV_MAX(file->groups[group].n_rows, 1), TV_STR_MAX_BYTES);
    }
    return tv_memory_batch_rows(source->context, source->n_read, row_bytes);
}

static tv_status decode(struct tv_source *base, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct parquet_source *source = (struct parquet_source *)base;
    struct piece *piece = local;
    TV_TRY(attach_cursors(source, piece, err));
    const size_t step = batch_rows(source, piece->group->index);
    for (uint64_t row = piece->first_row, end = 0; row < piece->end_row; row = end) {
        end = TV_MIN(piece->end_row, row + step);
        if (piece->group->skips_pages && is_ruled_out(piece->group, row, &end)) {
            tv_meter_add(source->hints->meter, TV_ROWS_SKIPPED, end - row);
            tv_meter_strategy(source->hints->meter, "page indexes");
        } else {
            TV_TRY(push_rows(source, piece, row, end - row, next, err));
        }
    }
    return TV_OK;
}

static void release_piece(void *local)
{
    struct piece *piece = local;
    for (size_t i = 0; i < piece->n_columns; i++) {
        tv_pq_cursor_release(&piece->columns[i].cursor);
        tv_pq_list_free(piece->columns[i].list);
    }
    tv_free(piece->columns);
    tv_bytes_release(&piece->scratch);
    drop_group(&piece->group);
}

static const struct tv_source_class source_class = {.local_size = sizeof(struct piece),
                                                    .next_piece = next_piece,
                                                    .decode = decode,
                                                    .release_local = release_piece};

static tv_status start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    struct parquet_reader *reader = (struct parquet_reader *)base;
    struct parquet_source *source = &reader->source;
    const struct tv_pq_file *file = &reader->file;
    TV_TRY(tv_stored_start(reader->arena, file->columns, file->n_columns, hints, base, err));
    drop_group(&source->group);
    source->hints = hints;
    source->next_group = source->n_read = 0;
    source->end_group = file->n_groups;
    if (hints->share) { /* the groups are taken to be of one size */
        source->next_group = (size_t)((tv_i128)hints->share->from * file->n_groups / *hints->share->sizes);
        source->end_group = (size_t)((tv_i128)hints->share->to * file->n_groups / *hints->share->sizes);
    }
    source->reads_lists = false;
    for (size_t c = 0; c < file->n_columns; c++) {
        if (base->schema->fields[c].type.id != TV_NULL) source->read[source->n_read++] = c;
        source->reads_lists |= tv_field_list(&base->schema->fields[c]) != NULL;
    }
    source->base.is_large = file->n_groups > 1 && file->groups[0].n_rows >= LEAST_PIECE_ROWS;
    *out = &source->base;
    return hints->top ? tv_pq_lower_bound(file, hints->top_key, hints->top, err) : TV_OK;
}

static void close_reader(struct tv_reader *base)
{
    drop_group(&((struct parquet_reader *)base)->source.group);
}

static tv_status measure(const struct tv_reader *base, size_t column, struct tv_arena *arena,
                         struct tv_zone *out, struct tv_error *err)
{
    return tv_pq_measure(&((const struct parquet_reader *)base)->file, column, arena, out, err);
}

static const struct tv_reader_class reader_class = {
    .start = start, .close = close_reader, .measure = measure};

tv_status tv_parquet_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                                 const struct tv_read_options *options, struct tv_reader **out,
                                 struct tv_error *err)
{
    (void)options;
    struct parquet_reader *reader = TV_NEW(arena, struct parquet_reader);
    TV_NEED(reader, err);
    struct tv_pq_file *file = &reader->file;
    const char *name = tv_input_name(input);
    const bool is_divisible = tv_input_is_seekable(input);
    TV_TRY(tv_input_hold(input, err));
    TV_TRY(tv_in_input(tv_pq_read_footer(arena, input, file, err), name, err));
    TV_TRY(tv_in_input(tv_pq_foreign_apply(context, arena, file, err), name, err));
    TV_TRY(tv_in_input(tv_stored_reader_init(arena, file->columns, file->n_columns, name, &reader->base, err),
                       name, err));
    reader->base.class = &reader_class;
    reader->base.rewindable = reader->base.has_zones = reader->base.fetches_rows = true;
    reader->base.n_rows = (struct tv_count){true, tv_pq_count_rows(file)};
    reader->base.is_divisible = is_divisible;
    for (size_t c = 0; c < file->n_columns + file->n_items; c++)
        file->columns[c].simd = context->settings.simd;
    reader->arena = arena;
    reader->source = (struct parquet_source){.base.class = &source_class,
                                             .context = context,
                                             .file = file,
                                             .read = tv_arena_array(arena, file->n_columns, sizeof(size_t))};
    TV_NEED(reader->source.read, err);
    *out = &reader->base;
    return TV_OK;
}
