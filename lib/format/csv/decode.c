#include "format/csv/decode.h"

#include <inttypes.h>

struct local {
    struct tv_csv_piece piece;
    /* For each guessed column, the sample and this thread's rows; then the same as it was last checked. */
    struct tv_profile *profiles;
};

/* One batch in the making. */
struct job {
    const struct tv_csv_source *source;
    struct local *local;
    size_t first_row; /* in the piece */
    size_t n_good;    /* rows before the first that does not fit */
    struct tv_batch *batch;
    struct tv_coding *codings; /* for each wanted column, if the source has lexicons */
};

static tv_status doubt(const struct tv_csv_source *source, tv_status status, struct tv_error *err)
{
    const bool is_in_text = status == TV_ERR_BAD_INPUT || status == TV_ERR_CAPACITY;
    return source->may_be_wrong && is_in_text ? tv_signal(err, TV_WRONG_GUESS) : status;
}

static tv_status next_piece(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    struct tv_csv_source *const source = (struct tv_csv_source *)base;
    return doubt(source, tv_csv_next_piece(&source->cursor, &((struct local *)local)->piece, found, err),
                 err);
}

static bool has_long_text(const struct tv_cells *cells)
{
    uint32_t sizes = 0;
    for (size_t i = 0; i < cells->count; i++)
        sizes |= cells->spans[i].end - cells->spans[i].start;
    return sizes > TV_STR_INLINE_BYTES;
}

/* Converts the i-th wanted column, for the rows of the batch from `first` on that fit one run of cells. */
static tv_status convert_cells(const struct job *job, size_t i, size_t first, struct tv_error *err)
{
    const struct tv_csv_source *const source = job->source;
    const struct tv_csv_file *const file = source->cursor.file;
    const struct tv_csv_piece *const piece = &job->local->piece;
    const size_t column = source->columns.at[i];
    const struct tv_reading *const reading = &source->readings[column];
    struct tv_vector *const vector = job->batch->columns[column];
    const bool is_text = reading->field.type.id == TV_STR;

    struct tv_cells cells;
    cells.count = TV_MIN(job->n_good - first, TV_MAX_CELLS);
    cells.first_place = piece->extent.first_line;
    tv_csv_take_cells(&piece->rows, job->first_row + first, column, &file->options->nulls, &cells);
    if (reading->nulls_na) tv_csv_null_bare_na(&cells);
    const bool is_coded = vector->form == TV_DICTIONARY;
    if (is_text && !is_coded && !vector->owner && has_long_text(&cells)) {
        const struct tv_recycled_buffer *const recycled =
            piece->rows.is_rebuilt ? &piece->rows.rebuilt : &piece->buffer;
        TV_NEED(tv_vector_keep(vector, &recycled->buffer->shared), err);
    }
    struct tv_profile *const profile = source->guesses ? &job->local->profiles[i] : NULL;
    if (is_coded && profile && !tv_profile_is_done(profile))
        tv_profile_add_cells(profile, &cells, file->context->settings.simd);
    const tv_status status = is_coded ? tv_reading_code(reading, &cells, &job->codings[i], vector, first, err)
                                      : tv_reading_convert(reading, &cells, file->context->settings.simd,
                                                           profile, vector, first, err);
    if (status != TV_ERR_BAD_INPUT) return status;

    const char *const name = file->head.names->fields[column].name;
    return tv_error_prefix(err, "%s, line %" PRIu64 ", column %s: ", tv_input_name(file->input),
                           tv_cells_place(&cells, err->row - first), tv_quote_text(name).text);
}

/* After a misfit, later columns are converted only up to its row, so the last fault is the first in the
 * file. */
static tv_status convert_rows(struct job *job, struct tv_error *fault)
{
    for (size_t first = 0; first < job->n_good; first += TV_MAX_CELLS) {
        for (size_t i = 0; i < job->source->columns.count && first < job->n_good; i++) {
            const tv_status status = convert_cells(job, i, first, fault);
            if (status == TV_ERR_BAD_INPUT)
                job->n_good = fault->row;
            else
                TV_TRY(status);
        }
    }
    return TV_OK;
}

TV_WIDE_LOOPS static bool has_na(const tv_str *values, size_t n_values)
{
    const uint64_t na = 'N' | 'A' << 8;
    uint64_t found = 0;
    for (size_t i = 0; i < n_values; i++)
        found |= values[i].words[0] == na;
    return found;
}

/* What NA means in a text column is found out only for a column that has it. */
static bool has_unforeseen_na(const struct job *job)
{
    const struct tv_csv_source *const source = job->source;
    for (size_t i = 0; i < source->columns.count; i++) {
        const struct tv_vector *const vector = job->batch->columns[source->columns.at[i]];
        const struct tv_profile *const sample = source->guesses[i].profile;
        if (vector->storage != TV_STORE_STR || sample->has_na || sample->declared != TV_NULL) continue;
        const struct tv_vector *const values = vector->form == TV_DICTIONARY ? vector->dictionary : vector;
        const size_t n_known = values == vector ? 0 : source->lexicons[source->columns.at[i]].entries->n_rows;
        if (has_na(values->str + n_known, values->n_rows - n_known)) return true;
    }
    return false;
}

static tv_status check_guesses(const struct tv_csv_source *source, struct tv_profile *profiles,
                               struct tv_error *err)
{
    struct tv_profile *const checked = profiles + source->columns.count;
    for (size_t i = 0; i < source->columns.count; i++) {
        if (memcmp((const char *)&profiles[i], (const char *)&checked[i], sizeof *profiles) == 0) continue;
        memcpy(&checked[i], &profiles[i], sizeof *profiles);

        TV_AUTO_ARENA struct tv_arena scratch = {0};
        struct tv_evidence evidence = source->guesses[i];
        struct tv_reading reading;
        evidence.profile = &profiles[i];
        evidence.inputs = NULL;
        TV_NEED(tv_reading_decide(&scratch, &evidence, &reading), err);
        if (!tv_reading_equal(&reading, &source->readings[source->columns.at[i]]))
            return tv_signal(err, TV_WRONG_GUESS);
    }
    return TV_OK;
}

static bool make_vectors(const struct job *job)
{
    const struct tv_csv_source *const source = job->source;
    const struct tv_csv_piece *const piece = &job->local->piece;
    struct tv_batch *const batch = job->batch;
    if (!tv_batch_init(batch, piece->rows.n_columns, job->n_good)) return false;
    for (size_t column = 0; column < batch->n_columns; column++)
        if (!source->cursor.wanted[column])
            batch->columns[column] = tv_vector_new(TV_STORE_NONE, batch->n_rows);
    for (size_t i = 0; i < source->columns.count; i++) {
        const size_t column = source->columns.at[i];
        const enum tv_storage storage = tv_type_storage(&source->readings[column].field.type);
        const bool is_coded =
            storage == TV_STORE_STR && source->lexicons && tv_lexicon_pays(&source->lexicons[column]);
        if (is_coded)
            job->codings[i] = (struct tv_coding){&source->lexicons[column],
                                                 .simd = source->cursor.file->context->settings.simd};
        batch->columns[column] = is_coded ? tv_vector_coded(source->lexicons[column].entries, batch->n_rows)
                                          : tv_vector_new(storage, batch->n_rows);
        if (!batch->columns[column]) return false;
    }
    if (!source->hints->origins) return true;
    batch->origins = tv_origins_new(
        source->hints->first_input,
        source->cursor.file->n_rows_before + piece->extent.first_row + job->first_row + 1, batch->n_rows);
    return batch->origins != NULL;
}

static tv_status push_batch(struct job *job, struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_csv_source *const source = job->source;
    TV_AUTO_FREE struct tv_coding *codings = job->codings =
        tv_alloc_zeroed(source->lexicons ? source->columns.count : 0, sizeof *codings);
    TV_NEED(codings && make_vectors(job), err);
    const tv_status status = convert_rows(job, err);
    for (size_t i = 0; source->lexicons && i < source->columns.count; i++)
        tv_lexicon_release(&codings[i].extended);
    TV_TRY(status);
    if (job->n_good == job->batch->n_rows) {
        if (source->guesses && has_unforeseen_na(job)) return tv_signal(err, TV_WRONG_GUESS);
        if (source->guesses) TV_TRY(check_guesses(source, job->local->profiles, err));
        return next->push(next, job->batch, err);
    }
    if (source->may_be_wrong) return tv_signal(err, TV_WRONG_GUESS);

    const struct tv_error fault = *err;
    if (job->n_good > 0) {
        TV_AUTO_BATCH struct tv_batch good = {0};
        TV_NEED(tv_batch_slice(job->batch, 0, job->n_good, &good), err);
        TV_TRY(next->push(next, &good, err));
    }
    *err = fault;
    err->row = TV_NO_ROW;
    return fault.status;
}

static bool copy_guesses(const struct tv_csv_source *source, struct local *local)
{
    const size_t count = source->columns.count;
    local->profiles = tv_alloc(2 * count, sizeof *local->profiles);
    for (size_t i = 0; local->profiles && i < 2 * count; i++)
        memcpy(&local->profiles[i], source->guesses[i % count].profile, sizeof *local->profiles);
    return local->profiles != NULL;
}

static void report(const struct tv_csv_source *source, const struct tv_csv_rows *rows)
{
    const struct tv_csv_file *const file = source->cursor.file;
    struct tv_meter *const meter = source->hints->meter;
    tv_meter_add(meter, TV_BYTES_READ, rows->n_bytes);
    tv_meter_add(meter, TV_BATCHES_READ, 1);
    const bool has_layout = file->head.dialect.layout != NULL;
    if (!has_layout) tv_meter_strategy(meter, rows->is_rebuilt ? "csv scan: libcsv" : file->scanner->name);
    if (rows->was_cut && has_layout)
        tv_note(file->context, "%s has text that fits no column, and --ragged drops it",
                tv_input_name(file->input));
    else if (rows->was_cut)
        tv_note(file->context, "%s has rows of more than %zu fields, and --ragged drops the rest",
                tv_input_name(file->input), rows->n_columns);
}

/* It waits only for earlier pieces to be split, not converted. One that failed takes its turn too. */
static void number_piece(struct tv_csv_source *source, struct tv_csv_piece *piece, size_t n_rows)
{
    pthread_mutex_lock(&source->numbering.lock);
    while (source->numbering.n_pieces < piece->index)
        pthread_cond_wait(&source->numbering.advanced, &source->numbering.lock);
    piece->extent.first_row = source->numbering.n_rows;
    source->numbering.n_rows += n_rows;
    source->numbering.n_pieces++;
    pthread_cond_broadcast(&source->numbering.advanced);
    pthread_mutex_unlock(&source->numbering.lock);
}

static tv_status decode(struct tv_source *base, void *state, struct tv_receiver *next, struct tv_error *err)
{
    struct tv_csv_source *const source = (struct tv_csv_source *)base;
    struct local *const local = state;
    const tv_status status = tv_csv_load_piece(&source->cursor, &local->piece, err);
    if (source->cursor.route == TV_CSV_BLIND && source->hints->origins)
        number_piece(source, &local->piece, status == TV_OK ? local->piece.rows.n_rows : 0);
    TV_TRY(doubt(source, status, err));
    TV_NEED(!source->guesses || local->profiles || copy_guesses(source, local), err);
    report(source, &local->piece.rows);

    const size_t n_rows = local->piece.rows.n_rows,
                 batch_rows = source->cursor.file->context->settings.batch_rows;
    for (size_t first = 0; first < n_rows; first += batch_rows) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        struct job job = {source, local, first, TV_MIN(n_rows - first, batch_rows), &batch, NULL};
        TV_TRY(push_batch(&job, next, err));
    }
    return TV_OK;
}

static void release_local(void *state)
{
    struct local *const local = state;
    tv_csv_piece_release(&local->piece);
    tv_free(local->profiles);
}

const struct tv_source_class tv_csv_source_class = {.local_size = sizeof(struct local),
                                                    .next_piece = next_piece,
                                                    .decode = decode,
                                                    .release_local = release_local};
