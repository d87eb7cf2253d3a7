/* The Parquet reader: chooses row groups, and cuts them into pieces for the threads. */
#include "format/openers.h"
#include "format/parquet/cursor.h"

#define LEAST_PIECE_ROWS ((uint64_t)1 << 16)
/* A page that a cut divides is decoded twice. A piece must have this many times the bytes of such pages. */
#define LEAST_BYTES_PER_WASTED 8

/* A row group whose pages are listed. The pieces cut from it share it. */
struct open_group {
    struct tv_shared shared;
    pthread_mutex_t lock;
    size_t index;
    size_t n_chunks;
    struct tv_pq_open_chunk chunks[]; /* for the columns that are read */
};

struct parquet_source {
    struct tv_source base;
    const struct tv_settings *settings;
    const struct tv_pq_file *file;
    const struct tv_read_hints *hints;
    size_t n_read;
    size_t *read; /* the columns to read */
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

struct piece {
    struct open_group *group;
    uint64_t first_row;
    uint64_t end_row;
    size_t n_cursors;
    struct tv_pq_cursor *cursors; /* kept from piece to piece, for their buffers */
    struct tv_bytes scratch;
};

static void destroy_group(struct tv_shared *shared)
{
    struct open_group *group = (struct open_group *)shared;
    for (size_t i = 0; i < group->n_chunks; i++) {
        tv_free(group->chunks[i].pages.at);
        tv_vector_release(group->chunks[i].dictionary);
    }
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

static tv_status may_pass(const struct parquet_source *source, size_t group, bool *passes,
                          struct tv_error *err)
{
    *passes = source->file->groups[group].n_rows > 0;
    for (size_t i = 0; i < source->hints->n_tests && *passes; i++) {
        const struct tv_zone_test *test = &source->hints->tests[i];
        struct tv_zone zone;
        TV_AUTO_VECTOR struct tv_vector *holder = NULL;
        TV_TRY(tv_pq_zone(source->file, group, test->column, &zone, &holder, err));
        *passes =
            tv_zone_may_pass(&zone, tv_type_storage(&source->file->columns[test->column].wire.type), test);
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
    for (size_t i = 0; i < group->n_chunks; i++) {
        group->chunks[i].lock = &group->lock;
        const tv_status status =
            tv_pq_list_pages(source->file, index, source->read[i], &group->chunks[i].pages, err);
        if (status == TV_OK) continue;
        drop_group(&source->group);
        return in_chunk(status, source->file, index, source->read[i], err);
    }
    return TV_OK;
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

static uint64_t choose_cut(const struct open_group *group, uint64_t first_row, uint64_t n_rows)
{
    uint64_t cut = first_row + LEAST_PIECE_ROWS, better = n_rows;
    while (cut + LEAST_PIECE_ROWS / 2 <= n_rows) {
        if (is_cheap_cut(group, first_row, cut, &better)) return cut;
        cut = better;
    }
    return n_rows;
}

static tv_status next_piece(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    struct parquet_source *source = (struct parquet_source *)base;
    struct piece *piece = local;
    drop_group(&piece->group);
    while (!source->group) {
        if (source->next_group == source->end_group) return TV_OK;
        const size_t index = source->next_group++;
        bool passes = false;
        TV_TRY(may_pass(source, index, &passes, err));
        tv_meter_add(source->hints->meter, passes ? TV_BATCHES_READ : TV_BATCHES_SKIPPED, 1);
        if (!passes) tv_meter_add(source->hints->meter, TV_ROWS_SKIPPED, source->file->groups[index].n_rows);
        if (passes) TV_TRY(open_group(source, index, err));
    }
    const uint64_t n_rows = source->file->groups[source->group->index].n_rows;
    piece->group = source->group;
    tv_shared_retain(&piece->group->shared);
    piece->first_row = source->next_row;
    piece->end_row = source->next_row = choose_cut(piece->group, piece->first_row, n_rows);
    if (piece->end_row == n_rows) drop_group(&source->group);
    *found = true;
    return TV_OK;
}

static tv_status seek_cursors(const struct parquet_source *source, struct piece *piece, struct tv_error *err)
{
    if (!piece->cursors) {
        piece->cursors = tv_alloc(source->n_read, sizeof *piece->cursors);
        TV_NEED(piece->cursors, err);
        piece->n_cursors = source->n_read;
        for (size_t i = 0; i < piece->n_cursors; i++)
            piece->cursors[i] = (struct tv_pq_cursor){.file = source->file,
                                                      .column = source->read[i],
                                                      .simd = source->settings->simd,
                                                      .meter = source->hints->meter,
                                                      .scratch = &piece->scratch};
    }
    for (size_t i = 0; i < piece->n_cursors; i++)
        TV_TRY(
            in_chunk(tv_pq_cursor_seek(&piece->cursors[i], &piece->group->chunks[i], piece->first_row, err),
                     source->file, piece->group->index, source->read[i], err));
    return TV_OK;
}

static tv_status decode(struct tv_source *base, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct parquet_source *source = (struct parquet_source *)base;
    const struct tv_pq_file *file = source->file;
    struct piece *piece = local;
    const size_t group = piece->group->index;
    TV_TRY(seek_cursors(source, piece, err));
    for (uint64_t row = piece->first_row; row < piece->end_row;) {
        size_t n_rows = TV_MIN(piece->end_row - row, source->settings->batch_rows);
        for (size_t i = 0; i < piece->n_cursors; i++)
            n_rows = tv_pq_cursor_reach(&piece->cursors[i], n_rows);
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_NEED(tv_batch_init(&batch, file->n_columns, n_rows), err);
        struct tv_misfit misfit = {0};
        for (size_t i = 0; i < piece->n_cursors; i++) {
            const size_t column = source->read[i];
            TV_TRY(
                in_chunk(tv_pq_cursor_read(&piece->cursors[i], n_rows, &batch.columns[column], &misfit, err),
                         file, group, column, err));
        }
        TV_TRY(tv_stored_push(&batch, file->groups[group].n_before + row, &misfit, tv_input_name(file->input),
                              source->hints, next, err));
        row += n_rows;
    }
    return TV_OK;
}

static void release_piece(void *local)
{
    struct piece *piece = local;
    for (size_t i = 0; i < piece->n_cursors; i++)
        tv_pq_cursor_release(&piece->cursors[i]);
    tv_free(piece->cursors);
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
    for (size_t c = 0; c < file->n_columns; c++)
        if (base->schema->fields[c].type.id != TV_NULL) source->read[source->n_read++] = c;
    source->base.is_large = file->n_groups > 1 && file->groups[0].n_rows >= LEAST_PIECE_ROWS;
    *out = &source->base;
    return TV_OK;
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
    TV_TRY(tv_in_input(tv_stored_reader_init(arena, file->columns, file->n_columns, name, &reader->base, err),
                       name, err));
    reader->base.class = &reader_class;
    reader->base.rewindable = reader->base.has_zones = true;
    reader->base.n_rows = (struct tv_count){true, tv_pq_count_rows(file)};
    reader->base.is_divisible = is_divisible;
    reader->arena = arena;
    reader->source = (struct parquet_source){.base.class = &source_class,
                                             .settings = &context->settings,
                                             .file = file,
                                             .read = tv_arena_array(arena, file->n_columns, sizeof(size_t))};
    TV_NEED(reader->source.read, err);
    *out = &reader->base;
    return TV_OK;
}
