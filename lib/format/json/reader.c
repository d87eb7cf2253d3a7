/* JSON and NDJSON in. A name can first appear in the last record, so opening surveys the whole input. */
#include "format/json/reader.h"

#include "base/memory_manager.h"
#include "format/json/survey.h"
#include "format/openers.h"
#include "format/text/joint.h"

struct json_reader;

/* The rows of one start. */
struct json_source {
    struct tv_source base;
    struct json_reader *reader;
    const struct tv_read_hints *hints;
    size_t batch_rows;
    size_t n_listed_taken;
    uint64_t n_rows_before; /* the next piece */
    uint64_t n_lines_before;
};

struct decoding_pass {
    struct tv_json_pass base;
    const struct json_source *source;
};

struct json_reader {
    struct tv_reader base;
    struct tv_context *context;
    struct tv_arena *arena;
    struct tv_json_cutter cutter;
    struct tv_json_survey survey;
    bool is_partial; /* rows follow those that were surveyed */
    bool is_ragged;  /* keys without a column are dropped */
    struct decoding_pass pass;
    struct json_source source;
};

struct json_local {
    struct tv_json_piece piece;
    struct tv_buffer *text;
    uint64_t n_rows_before;
    uint64_t n_lines_before;
    struct tv_json_scanner scanner;
};

/* Some rows of a piece. */
struct run {
    size_t first;
    size_t n_rows;
};

static bool is_wanted(const struct json_source *source, size_t column)
{
    return !source->hints->wanted || source->hints->wanted[column];
}

static const struct tv_shape *list_of(const struct tv_json_survey *survey, size_t column)
{
    return survey->readings[column].field.text.list ? survey->lists[column] : NULL;
}

static void admit(const struct tv_json_pass *pass, struct tv_json_key *key)
{
    const struct json_source *const source = ((const struct decoding_pass *)pass)->source;
    const struct tv_json_key *const known =
        tv_json_keys_find(&source->reader->survey.keys, key->name, key->name_bytes);

    /* A value with no column to go to is allowed no kind, and so is an error. */
    key->column = known ? known->column : TV_NO_COLUMN;
    key->wanted = key->column == TV_NO_COLUMN ? !source->reader->is_ragged : is_wanted(source, key->column);
    if (key->column == TV_NO_COLUMN && !key->wanted && !(known && known->facts.has_members))
        tv_note(source->reader->context, "%s has keys that are no columns, and --ragged drops them",
                tv_input_name(source->reader->cutter.input));
    const struct tv_json_survey *const survey = &source->reader->survey;
    key->allowed_kinds = key->column == TV_NO_COLUMN ? 0
                         : list_of(survey, key->column)
                             ? TV_JSON_ARRAY
                             : tv_json_allowed_kinds(&survey->readings[key->column]);
}

static void drop_text(struct json_local *local)
{
    if (local->text) tv_shared_release(&local->text->shared);
    local->text = NULL;
}

static tv_status json_next_piece(struct tv_source *base, void *local_state, bool *found, struct tv_error *err)
{
    struct json_source *const source = (struct json_source *)base;
    struct json_local *const local = local_state;
    struct tv_json_cutter *const cutter = &source->reader->cutter;
    drop_text(local);
    if (source->n_listed_taken < cutter->n_pieces) {
        local->piece = cutter->pieces[source->n_listed_taken++];
    } else if (source->reader->is_partial && !cutter->ended) {
        TV_TRY(tv_json_cutter_next(cutter, &local->piece, &local->text, err));
    } else {
        return TV_OK;
    }
    local->n_rows_before = source->n_rows_before;
    local->n_lines_before = source->n_lines_before;
    source->n_rows_before += local->piece.n_rows;
    source->n_lines_before += local->piece.n_line_feeds;
    *found = true;
    return TV_OK;
}

/* The first of a key's values that is in this row or a later one. */
static const struct tv_json_value *value_from(const struct tv_json_key *key, size_t row)
{
    size_t low = 0;
    for (size_t high = key->n_values; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (key->values[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return key->values + low;
}

static tv_status convert_values(const struct json_source *source, const struct json_local *local,
                                const struct tv_json_key *key, struct run run, struct tv_vector *vector,
                                struct tv_error *err)
{
    const struct json_reader *const reader = source->reader;
    const struct tv_json_value *value = value_from(key, run.first);
    const struct tv_json_value *const end = key->values + key->n_values;
    const struct tv_span null = {(uint32_t)local->piece.n_bytes, (uint32_t)local->piece.n_bytes};
    struct tv_cells cells = {.text = local->text->bytes};
    for (size_t done = 0; done < run.n_rows; done += cells.count) {
        cells.count = TV_MIN(TV_MAX_CELLS, run.n_rows - done);
        for (size_t i = 0; i < cells.count; i++)
            cells.spans[i] = value < end && value->row == run.first + done + i ? (value++)->span : null;
        TV_TRY(tv_reading_convert(&reader->survey.readings[key->column], &cells,
                                  reader->context->settings.simd, NULL, vector, done, err));
    }
    return TV_OK;
}

/* Adds the place to the error for row err->row of a run.  */
static tv_status locate_misfit(const struct json_reader *reader, const struct json_local *local,
                               size_t column, struct run run, struct tv_error *err)
{
    if (err->status != TV_ERR_BAD_INPUT) return err->status;
    const char *const name = reader->survey.schema->fields[column].name;
    const size_t row = run.first + err->row;
    tv_error_prefix(err, "column %s: ", tv_quote_text(name).text);
    return tv_json_locate(reader->cutter.input, local->n_lines_before + local->scanner.row_lines[row], err);
}

static tv_status fill_columns(const struct json_source *source, const struct json_local *local,
                              struct run run, struct tv_batch *batch, struct tv_error *err)
{
    const struct json_reader *const reader = source->reader;
    const struct tv_field *const fields = reader->base.schema->fields;
    for (const struct tv_json_key *key = local->scanner.filled; key; key = key->next_filled) {
        const struct tv_json_value *const first = value_from(key, run.first);
        if (first == key->values + key->n_values || first->row >= run.first + run.n_rows) continue;
        struct tv_vector *const vector = batch->columns[key->column] =
            tv_vector_new(tv_type_storage(&fields[key->column].type), run.n_rows);
        TV_NEED(vector && (vector->storage != TV_STORE_STR || tv_vector_keep(vector, &local->text->shared)),
                err);
        if (convert_values(source, local, key, run, vector, err) != TV_OK)
            return locate_misfit(reader, local, key->column, run, err);
    }
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    for (size_t column = 0; column < batch->n_columns; column++) {
        if (batch->columns[column]) continue;
        if (!fields[column].nullable) {
            tv_reading_fail(&reader->survey.readings[column], NULL, err);
            err->row = 0;
            return locate_misfit(reader, local, column, run, err);
        }
        batch->columns[column] = tv_nulls_get(&nulls, tv_type_storage(&fields[column].type), run.n_rows);
        TV_NEED(batch->columns[column], err);
    }
    return TV_OK;
}

/* At a misfit, tries again with the rows before it, among which another column may have an earlier one. */
static tv_status push_run(const struct json_source *source, const struct json_local *local, struct run run,
                          struct tv_receiver *next, struct tv_error *err)
{
    tv_status misfit = TV_OK;
    for (; run.n_rows > 0; run.n_rows = err->row) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_NEED(tv_batch_init(&batch, source->reader->base.schema->n_fields, run.n_rows), err);
        const tv_status status = fill_columns(source, local, run, &batch, err);
        if (status == TV_ERR_BAD_INPUT) {
            misfit = status;
            continue;
        }
        TV_TRY(status);
        if (source->hints->origins) {
            batch.origins =
                tv_origins_new(source->hints->first_input, local->n_rows_before + run.first + 1, run.n_rows);
            TV_NEED(batch.origins, err);
        }
        tv_meter_add(source->hints->meter, TV_BATCHES_READ, 1);
        struct tv_error later;
        const tv_status pushed = next->push(next, &batch, &later);
        if (pushed == TV_OK) break;
        *err = later;
        return pushed;
    }
    return misfit;
}

static tv_status json_decode(struct tv_source *base, void *local_state, struct tv_receiver *next,
                             struct tv_error *err)
{
    const struct json_source *const source = (const struct json_source *)base;
    const struct json_reader *const reader = source->reader;
    struct json_local *const local = local_state;
    struct tv_json_scanner *const scanner = &local->scanner;
    if (!local->text) TV_TRY(tv_json_cutter_load(&reader->cutter, &local->piece, &local->text, err));
    tv_meter_add(source->hints->meter, TV_BYTES_READ, local->piece.n_bytes);

    struct tv_error fault;
    const tv_status scanned =
        tv_json_scan(scanner, &reader->pass.base, &local->piece, local->text->bytes, &fault);
    for (size_t first = 0; first < scanner->n_rows; first += source->batch_rows)
        TV_TRY(push_run(source, local,
                        (struct run){first, TV_MIN(source->batch_rows, scanner->n_rows - first)}, next, err));
    if (scanned == TV_OK) return TV_OK;
    *err = fault;
    return tv_json_locate(reader->cutter.input, local->n_lines_before + scanner->lexer.line, err);
}

static void json_release_local(void *local_state)
{
    struct json_local *const local = local_state;
    drop_text(local);
    tv_json_scanner_release(&local->scanner);
}

static const struct tv_source_class source_class = {
    .local_size = sizeof(struct json_local),
    .next_piece = json_next_piece,
    .decode = json_decode,
    .release_local = json_release_local,
};

static tv_status json_start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                            struct tv_error *err)
{
    struct json_reader *const reader = (struct json_reader *)base;
    struct tv_schema *const schema = tv_schema_copy(reader->arena, reader->survey.schema, 0);
    TV_NEED(schema, err);
    reader->source = (struct json_source){.base.class = &source_class, .reader = reader, .hints = hints};
    size_t n_wanted = 0;
    for (size_t i = 0; i < schema->n_fields; i++) {
        struct tv_field *const field = &schema->fields[i];
        struct tv_field typed = {.nullable = true};
        if (is_wanted(&reader->source, i)) {
            typed = reader->survey.readings[i].field;
            n_wanted++;
        }
        typed.name = field->name;
        typed.origin = field->origin;
        typed.path = field->path;
        if (typed.text.list) typed.text.list = list_of(&reader->survey, i);
        *field = typed;
    }
    /* Rare keys make a table that is far larger than its text. */
    reader->source.batch_rows = tv_memory_batch_rows(reader->context, n_wanted, n_wanted * sizeof(int64_t));
    tv_meter_strategy(hints->meter, reader->cutter.in_array ? "json array" : "json lines");
    base->schema = schema;
    *out = &reader->source.base;
    return TV_OK;
}

static void json_close(struct tv_reader *base)
{
    struct json_reader *const reader = (struct json_reader *)base;
    tv_json_keys_release(&reader->survey.keys);
    tv_json_cutter_release(&reader->cutter);
}

static const struct tv_reader_class reader_class = {.start = json_start, .close = json_close};

bool tv_reader_is_json(const struct tv_reader *reader)
{
    return reader->class == &reader_class;
}

struct tv_reading *tv_json_readings(struct tv_reader *reader)
{
    return ((struct json_reader *)reader)->survey.readings;
}

/* Places name the input by its number in the stack. */
static void move_places(struct tv_profile *profile, uint64_t input)
{
    for (struct tv_witness *witness = profile->witnesses; witness < profile->witnesses + TV_N_WITNESSES;
         witness++)
        if (witness->place) witness->place = input << TV_PLACE_LINE_BITS | TV_PLACE_LINE(witness->place);
}

tv_status tv_json_type_together(const struct tv_text_member *members, size_t n_members, size_t n_positions,
                                struct tv_error *err)
{
    TV_AUTO_JOINT struct tv_joint_columns joint = {0};
    TV_AUTO_FREE const char **inputs = tv_alloc(n_members, sizeof *inputs);
    TV_NEED(inputs, err);
    for (size_t input = 0; input < n_members; input++) {
        const struct json_reader *const reader = (const struct json_reader *)members[input].reader;
        const struct tv_json_survey *const survey = &reader->survey;
        inputs[input] = reader->base.history.inputs[0];
        for (size_t i = 0; i < survey->keys.count; i++) {
            struct tv_json_key *const key = survey->keys.at[i];
            if (key->column == TV_NO_COLUMN || !members[input].wanted[key->column]) continue;
            move_places(&key->facts.profile, input);
            const struct tv_evidence evidence = {.profile = &key->facts.profile,
                                                 .declaration = &survey->declarations[key->column],
                                                 .inputs = inputs,
                                                 .is_partial = reader->is_partial,
                                                 .json_kinds = key->facts.kinds};
            TV_NEED(tv_joint_add(&joint, members[input].position[key->column], &evidence,
                                 &survey->readings[key->column]),
                    err);
        }
    }
    TV_NEED(tv_joint_decide(&joint, ((struct json_reader *)members->reader)->arena, n_positions), err);
    return TV_OK;
}

static tv_status survey_input(struct json_reader *reader, struct tv_input *input,
                              const struct tv_read_options *options, struct tv_error *err)
{
    const uint64_t n_inferred = options->infer.given ? options->infer.value : UINT64_MAX;
    const uint64_t n_taken = options->rows.given ? options->rows.value : UINT64_MAX;
    /* Without a record there would be no names. */
    TV_TRY(tv_json_cutter_open(&reader->cutter, reader->context, input, options->records,
                               TV_MAX(TV_MIN(n_inferred, n_taken), 1), err));
    reader->is_partial = n_inferred < n_taken && !reader->cutter.ended;
    reader->is_ragged = options->ragged && options->infer.given;
    TV_TRY(tv_json_survey(reader->context, reader->arena, &reader->cutter, options, reader->is_partial,
                          &reader->survey, err));

    struct tv_schema *const names = tv_schema_copy(reader->arena, reader->survey.schema, 0);
    const char **const inputs = TV_NEW(reader->arena, const char *);
    bool *const is_all_null = tv_arena_array(reader->arena, reader->survey.schema->n_fields, sizeof(bool));
    TV_NEED(names && inputs && is_all_null, err);
    for (size_t i = 0; !reader->is_partial && !options->names && i < reader->survey.keys.count; i++) {
        const struct tv_json_key *const key = reader->survey.keys.at[i];
        if (key->column != TV_NO_COLUMN) is_all_null[key->column] = key->facts.n_values == 0;
    }
    for (size_t i = 0; i < names->n_fields; i++) {
        const struct tv_shape *const list = list_of(&reader->survey, i);
        names->fields[i] = (struct tv_field){names->fields[i].name,
                                             {.id = list ? TV_STR : TV_NULL},
                                             .nullable = true,
                                             .text.list = list,
                                             .path = names->fields[i].path};
    }
    inputs[0] = tv_input_name(input);
    reader->base.schema = names;
    reader->base.is_all_null = is_all_null;
    reader->base.history = (struct tv_history){.n_inputs = 1, .inputs = inputs};
    reader->base.rewindable = !reader->is_partial;
    reader->pass =
        (struct decoding_pass){{reader->cutter.in_array, options->nulls, .admit = admit}, &reader->source};
    return TV_OK;
}

tv_status tv_json_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                              const struct tv_read_options *options, struct tv_reader **out,
                              struct tv_error *err)
{
    struct json_reader *const reader = TV_NEW(arena, struct json_reader);
    TV_NEED(reader, err);
    *reader = (struct json_reader){.base = {.class = &reader_class, .is_text = true, .resists_sharing = true},
                                   .context = context,
                                   .arena = arena};
    const tv_status status = survey_input(reader, input, options, err);
    if (status == TV_OK)
        *out = &reader->base;
    else
        json_close(&reader->base);
    return status;
}
