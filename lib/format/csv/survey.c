#include "format/csv/survey.h"

#include "base/parallel.h"

/* A blind piece does not know its line, so until all are counted a place is a piece and a line in it. */
#define BLIND_PLACE ((uint64_t)1 << 63)
#define BLIND_LINE_BITS 31

#define N_PROBES 16
#define PROBE_ROWS 16
#define MIN_PROBE_BYTES ((size_t)2 << 10)
#define PROBE_BYTES_PER_COLUMN 128

struct worker {
    struct tv_csv_piece piece;
    struct tv_profile *profiles;
};

struct pass {
    struct tv_csv_survey *survey;
    struct tv_csv_cursor cursor;
    pthread_mutex_t cursor_lock;
    bool has_failed;
    bool is_sample;
    struct worker *workers;
};

static bool profile_piece(const struct pass *pass, const struct tv_csv_piece *piece, uint64_t first_place,
                          struct tv_profile *profiles)
{
    const struct tv_csv_survey *const survey = pass->survey;
    const struct tv_csv_file *const file = survey->file;
    const bool may_have_nulls = piece->rows.has_empties || file->options->nulls.count > 0;
    bool needs_na = false;
    for (size_t i = 0; i < survey->columns.count; i++)
        needs_na |= profiles[i].is_prose && !profiles[i].has_na;
    const bool may_have_na = needs_na && tv_csv_may_have_na(&piece->rows);
    struct tv_cells cells;
    for (size_t first = 0; first < piece->rows.n_rows; first += TV_MAX_CELLS) {
        cells.count = TV_MIN(piece->rows.n_rows - first, TV_MAX_CELLS);
        for (size_t i = 0; i < survey->columns.count; i++) {
            if (!pass->is_sample && tv_profile_is_done(&profiles[i]) &&
                (profiles[i].has_null || !may_have_nulls) && (profiles[i].has_na || !may_have_na))
                continue;
            cells.first_place = first_place;
            tv_csv_take_cells(&piece->rows, first, survey->columns.at[i], &file->options->nulls, &cells);
            tv_profile_add_cells(&profiles[i], &cells, file->context->settings.simd);
            if (pass->is_sample && survey->lexicons && tv_profile_is_text(&profiles[i]) &&
                !tv_lexicon_learn(&survey->lexicons[survey->columns.at[i]], &cells))
                return false;
        }
    }
    return true;
}

/* A worker starts from the sample's profiles, which already rule out most readings. */
static bool hire(const struct pass *pass, struct worker *worker)
{
    const struct tv_csv_survey *const survey = pass->survey;
    if (worker->profiles) return true;
    worker->profiles = tv_alloc(survey->columns.count, sizeof *worker->profiles);
    if (worker->profiles)
        memcpy(worker->profiles, survey->profiles, survey->columns.count * sizeof *worker->profiles);
    return worker->profiles != NULL;
}

static tv_status survey_blind_piece(void *argument, size_t index, size_t thread, struct tv_error *err)
{
    struct pass *const pass = argument;
    struct worker *const worker = &pass->workers[thread];
    TV_NEED(hire(pass, worker), err);
    worker->piece.index = index;
    TV_TRY(tv_csv_load_piece(&pass->cursor, &worker->piece, err));
    pass->survey->file->extents[index] = worker->piece.extent;
    TV_NEED(profile_piece(pass, &worker->piece, BLIND_PLACE | (uint64_t)index << BLIND_LINE_BITS,
                          worker->profiles),
            err);
    return TV_OK;
}

static uint64_t place_of(const struct tv_csv_survey *survey, const struct tv_csv_extent *extent)
{
    return (uint64_t)survey->input << TV_PLACE_LINE_BITS | extent->first_line;
}

static void settle_places(const struct tv_csv_survey *survey, struct tv_profile *profile)
{
    for (size_t kind = 0; kind < TV_N_WITNESSES; kind++) {
        uint64_t *const place = &profile->witnesses[kind].place;
        if (!(*place & BLIND_PLACE)) continue;
        const struct tv_csv_extent *const extent =
            &survey->file->extents[(*place ^ BLIND_PLACE) >> BLIND_LINE_BITS];
        *place = place_of(survey, extent) + *place % ((uint64_t)1 << BLIND_LINE_BITS);
    }
}

static tv_status survey_blind(struct pass *pass, struct tv_error *err)
{
    struct tv_csv_file *const file = pass->survey->file;
    const size_t n_pieces = tv_csv_count_blind_pieces(file);
    TV_NEED(tv_reserve(&file->extents, &file->extents_capacity, n_pieces, sizeof *file->extents), err);
    TV_TRY(tv_parallel_for(file->context, n_pieces, survey_blind_piece, pass, err));
    file->n_extents = n_pieces;
    for (size_t i = 0; i < n_pieces; i++) {
        struct tv_csv_extent *const extent = &file->extents[i];
        extent->first_line = file->head.first_data_line + pass->cursor.n_lines;
        extent->first_row = pass->cursor.n_rows;
        pass->cursor.n_lines += extent->n_lines;
        pass->cursor.n_rows += extent->n_rows;
    }
    return TV_OK;
}

static tv_status take_piece(struct pass *pass, struct tv_csv_piece *piece, bool *found, struct tv_error *err)
{
    struct tv_csv_file *const file = pass->survey->file;
    TV_TRY(tv_csv_next_piece(&pass->cursor, piece, found, err));
    if (!*found) return TV_OK;
    TV_NEED(tv_reserve(&file->extents, &file->extents_capacity, file->n_extents + 1, sizeof *file->extents),
            err);
    file->extents[file->n_extents++] = piece->extent;
    return TV_OK;
}

/* Every fault in the text shows under the lock, so the first to show is the first in the file. */
static tv_status survey_walking(void *argument, size_t task, size_t thread, struct tv_error *err)
{
    (void)task;
    struct pass *const pass = argument;
    struct worker *const worker = &pass->workers[thread];
    for (;;) {
        bool found = false;
        pthread_mutex_lock(&pass->cursor_lock);
        const tv_status status = pass->has_failed ? TV_OK : take_piece(pass, &worker->piece, &found, err);
        pass->has_failed |= status != TV_OK;
        pthread_mutex_unlock(&pass->cursor_lock);
        if (status != TV_OK || !found) return status;
        TV_NEED(pass->is_sample || hire(pass, worker), err);
        TV_NEED(profile_piece(pass, &worker->piece, place_of(pass->survey, &worker->piece.extent),
                              pass->is_sample ? pass->survey->profiles : worker->profiles),
                err);
    }
}

static tv_status run_pass(struct tv_csv_survey *survey, enum tv_csv_route route, uint64_t max_rows,
                          bool is_sample, struct tv_error *err)
{
    struct tv_csv_file *const file = survey->file;
    const size_t n_workers = is_sample ? 1 : file->context->settings.n_threads;
    TV_AUTO_FREE struct worker *workers = tv_alloc_zeroed(n_workers, sizeof *workers);
    TV_NEED(workers, err);
    struct pass pass = {.survey = survey,
                        .cursor = {.file = file,
                                   .route = route,
                                   .wanted = survey->wanted,
                                   .max_rows = max_rows,
                                   .keeps_text = true},
                        .cursor_lock = PTHREAD_MUTEX_INITIALIZER,
                        .is_sample = is_sample,
                        .workers = workers};
    file->n_extents = 0;
    const tv_status status = route == TV_CSV_BLIND
                                 ? survey_blind(&pass, err)
                                 : tv_parallel_for(file->context, n_workers, survey_walking, &pass, err);
    survey->n_rows = pass.cursor.n_rows;

    for (struct worker *worker = workers; worker < workers + n_workers; worker++) {
        for (size_t i = 0; status == TV_OK && worker->profiles && i < survey->columns.count; i++) {
            settle_places(survey, &worker->profiles[i]);
            tv_profile_merge(&survey->profiles[i], &worker->profiles[i]);
        }
        tv_free(worker->profiles);
        tv_csv_piece_release(&worker->piece);
    }
    tv_bytes_release(&pass.cursor.rest);
    pthread_mutex_destroy(&pass.cursor_lock);
    return status;
}

tv_status tv_csv_sample(struct tv_csv_survey *survey, uint64_t max_rows, struct tv_error *err)
{
    return run_pass(survey, TV_CSV_WALK, max_rows, true, err);
}

static void try_prose(struct tv_csv_survey *survey, const struct tv_csv_rows *rows)
{
    struct tv_cells cells = {.count = rows->n_rows};
    for (size_t i = 0; i < survey->columns.count; i++) {
        if (!survey->profiles[i].is_prose) continue;
        struct tv_text_stats stats = survey->profiles[i].stats;
        tv_text_stats_restart(&stats, 0);
        tv_csv_take_cells(rows, 0, survey->columns.at[i], &survey->file->options->nulls, &cells);
        for (size_t row = 0; row < cells.count; row++) {
            const struct tv_text text = tv_text_trim(tv_cells_text(&cells, row));
            if (!tv_text_is_null_word(text)) tv_text_stats_add(&stats, text);
        }
        if (!tv_text_stats_is_mostly_values(&stats)) continue;
        survey->profiles[i].is_prose = false;
        survey->file->is_listed = false; /* so a survey follows even if the sample was all of it */
    }
}

tv_status tv_csv_probe(struct tv_csv_survey *survey, struct tv_error *err)
{
    const struct tv_csv_file *const file = survey->file;
    bool has_prose = false;
    for (size_t i = 0; i < survey->columns.count; i++)
        has_prose |= survey->profiles[i].is_prose;
    if (!has_prose) return TV_OK;
    const uint64_t n_bytes = file->table_end - file->table_start;
    const size_t size =
        TV_MIN(n_bytes, MIN_PROBE_BYTES + PROBE_BYTES_PER_COLUMN * file->head.dialect.n_columns);
    TV_AUTO_FREE char *bytes = tv_alloc(size, 1);
    TV_NEED(bytes, err);
    struct tv_csv_rows rows = {0};
    tv_status status = TV_OK;
    for (size_t probe = 1; probe <= N_PROBES && status == TV_OK; probe++) {
        status = tv_input_read_at(file->input, file->table_start + (n_bytes - size) / N_PROBES * probe, bytes,
                                  size, err);
        if (status != TV_OK) break;
        const size_t n_cut = tv_csv_line_size(bytes, size);
        const struct tv_csv_text text = {.dialect = &file->head.dialect,
                                         .name = "",
                                         .first_line = 1,
                                         .max_rows = PROBE_ROWS,
                                         .bytes = bytes + n_cut,
                                         .size = size - n_cut};
        status = tv_csv_split(&text, file->scanner, &rows, err);
        if (status == TV_OK) try_prose(survey, &rows);
        if (status == TV_ERR_BAD_INPUT) status = TV_OK; /* it may have begun within quotes */
    }
    tv_csv_rows_release(&rows);
    return status;
}

tv_status tv_csv_survey(struct tv_csv_survey *survey, uint64_t max_rows, struct tv_error *err)
{
    /* The sample's rows are counted again. */
    for (size_t i = 0; i < survey->columns.count; i++)
        tv_text_stats_restart(&survey->profiles[i].stats, 0);
    if (max_rows == UINT64_MAX && !survey->file->head.rows_span_lines) {
        /* Only a walk can tell a fault from a row that spans two pieces, and name its line. */
        const tv_status status = run_pass(survey, TV_CSV_BLIND, max_rows, false, err);
        if (status != TV_WRONG_GUESS && status != TV_ERR_BAD_INPUT && status != TV_ERR_CAPACITY)
            return status;
    }
    return run_pass(survey, TV_CSV_WALK, max_rows, false, err);
}
