#include "format/json/survey.h"

#include "base/parallel.h"
#include "column/objects.h"
#include "column/text_facts.h"
#include "format/csv/names.h"

#include <stdlib.h>

struct pass {
    struct tv_json_pass base;
    struct tv_context *context;
    struct tv_json_cutter *cutter;
    struct tv_json_survey *survey;
    struct tv_schema *listed;                  /* by --names, or NULL */
    const struct tv_declaration *declarations; /* by column, once the names are known */
    struct worker {
        struct tv_json_scanner scanner;
        size_t failed_piece; /* from 1 */
    } * workers;
};

static void admit(const struct tv_json_pass *base, struct tv_json_key *key)
{
    static const struct tv_declaration undeclared;
    const struct pass *const pass = (const struct pass *)base;
    const struct tv_json_key *const known =
        tv_json_keys_find(&pass->survey->keys, key->name, key->name_bytes);
    const bool has_column = known && known->column != TV_NO_COLUMN;
    key->facts.profile = tv_profile_for(has_column ? &pass->declarations[known->column] : &undeclared, 0);
    key->wanted = true;
    key->allowed_kinds = TV_JSON_ANY;
}

/* No piece knows its first line yet, so for now a place is the piece's number above a line in it. */
static void profile_values(struct tv_json_key *key, const uint32_t *row_lines, const char *text, size_t piece,
                           enum tv_simd_level simd)
{
    struct tv_json_facts *const facts = &key->facts;
    uint32_t lines[TV_MAX_CELLS];
    struct tv_cells cells;
    cells.text = text;
    cells.first_place = (uint64_t)piece << TV_PLACE_LINE_BITS;
    cells.lines = lines;
    facts->n_values += key->n_values;
    /* More arrays would tell it nothing but their number. */
    if (facts->kinds == TV_JSON_ARRAY && tv_profile_is_text(&facts->profile) &&
        tv_text_stats_is_varied_text(&facts->profile.stats)) {
        facts->profile.stats.n_values += key->n_values;
        return;
    }
    for (size_t first = 0; first < key->n_values; first += TV_MAX_CELLS) {
        cells.count = TV_MIN(TV_MAX_CELLS, key->n_values - first);
        for (size_t i = 0; i < cells.count; i++) {
            cells.spans[i] = key->values[first + i].span;
            lines[i] = row_lines[key->values[first + i].row];
        }
        tv_profile_add_cells(&facts->profile, &cells, simd);
    }
}

static tv_status survey_text(const struct pass *pass, size_t index, struct worker *worker, char *text,
                             struct tv_error *err)
{
    struct tv_json_piece *const piece = &pass->cutter->pieces[index];
    struct tv_json_scanner *const scanner = &worker->scanner;
    if (tv_json_scan(scanner, &pass->base, piece, text, err) != TV_OK) {
        worker->failed_piece = index + 1;
        return err->status;
    }
    piece->n_rows = scanner->n_rows;
    piece->is_checked = true;
    piece->is_uniform = scanner->n_rows_alike + 1 == scanner->n_rows;
    piece->n_line_feeds = scanner->lexer.line - 1;
    for (struct tv_json_key *key = scanner->filled; key; key = key->next_filled)
        profile_values(key, scanner->row_lines, text, index, pass->context->settings.simd);
    return TV_OK;
}

static tv_status survey_piece(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    const struct pass *const pass = argument;
    struct tv_buffer *text = NULL;
    tv_status status = tv_json_cutter_load(pass->cutter, &pass->cutter->pieces[index], &text, err);
    if (status == TV_OK) status = survey_text(pass, index, &pass->workers[worker], text->bytes, err);
    if (text) tv_shared_release(&text->shared);
    return status;
}

/* The error is that of the first piece that failed, so all before it have been counted. */
static tv_status locate_failure(const struct pass *pass, struct tv_error *err)
{
    const struct worker *first = NULL;
    for (size_t i = 0; i < pass->context->settings.n_threads; i++) {
        const struct worker *const worker = &pass->workers[i];
        if (worker->failed_piece && (!first || worker->failed_piece < first->failed_piece)) first = worker;
    }
    if (!first || err->status == TV_ERR_IO) return err->status;
    uint64_t line = first->scanner.lexer.line;
    for (size_t i = 0; i + 1 < first->failed_piece; i++)
        line += pass->cutter->pieces[i].n_line_feeds;
    return tv_json_locate(pass->cutter->input, line, err);
}

static bool merge_facts(struct tv_json_keys *keys, struct tv_json_facts *into,
                        const struct tv_json_facts *other)
{
    if (other->first_offset < into->first_offset) {
        into->first_offset = other->first_offset;
        into->path = other->path ? tv_arena_printf(&keys->arena, "%s", other->path) : NULL;
        if (other->path && !into->path) return false;
    }
    into->has_null |= other->has_null;
    into->n_values += other->n_values;
    into->kinds |= other->kinds;
    into->has_members |= other->has_members;
    return tv_json_tree_merge(&keys->items, &into->arrays, &other->arrays);
}

static tv_status merge_keys(struct tv_json_keys *into, const struct tv_json_keys *other, struct tv_error *err)
{
    for (size_t i = 0; i < other->count; i++) {
        const struct tv_json_key *const theirs = other->at[i];
        struct tv_json_key *ours = tv_json_keys_find(into, theirs->name, theirs->name_bytes);
        if (ours) {
            tv_profile_merge(&ours->facts.profile, &theirs->facts.profile);
        } else {
            if (into->count == TV_JSON_MAX_KEYS) return tv_json_fail_keys(err);
            TV_NEED(ours = tv_json_keys_add(into, theirs->name, theirs->name_bytes), err);
            ours->facts = (struct tv_json_facts){UINT64_MAX, .profile = theirs->facts.profile};
        }
        TV_NEED(merge_facts(into, &ours->facts, &theirs->facts), err);
        if (into->items.n_nodes > TV_JSON_MAX_KEYS) return tv_json_fail_keys(err);
    }
    return TV_OK;
}

static void place_to_line(uint64_t *place, const uint64_t *n_lines_before)
{
    if (*place) *place = n_lines_before[*place >> TV_PLACE_LINE_BITS] + TV_PLACE_LINE(*place);
}

static tv_status count_rows_and_lines(const struct tv_json_cutter *cutter, struct tv_json_survey *survey,
                                      struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *n_lines_before = tv_alloc_zeroed(cutter->n_pieces + 1, sizeof *n_lines_before);
    TV_NEED(n_lines_before, err);
    survey->n_rows = 0;
    for (size_t i = 0; i < cutter->n_pieces; i++) {
        n_lines_before[i + 1] = n_lines_before[i] + cutter->pieces[i].n_line_feeds;
        survey->n_rows += cutter->pieces[i].n_rows;
    }
    for (size_t i = 0; i < survey->keys.count; i++) {
        struct tv_json_facts *const facts = &survey->keys.at[i]->facts;
        facts->profile.has_null = facts->n_values < survey->n_rows;
        for (size_t kind = 0; kind < TV_N_WITNESSES; kind++)
            place_to_line(&facts->profile.witnesses[kind].place, n_lines_before);
    }
    return TV_OK;
}

static int by_first_offset(const void *a, const void *b)
{
    const uint64_t x = (*(struct tv_json_key *const *)a)->facts.first_offset;
    const uint64_t y = (*(struct tv_json_key *const *)b)->facts.first_offset;
    return (x > y) - (x < y);
}

/* A key's path, in which the objects that were null somewhere are nullable. NULL without memory. */
static const char *path_of(const struct tv_json_keys *keys, const struct tv_json_key *key,
                           struct tv_arena *arena)
{
    char *const path = tv_arena_printf(arena, "%s", key->facts.path);
    for (size_t i = 0; path && path[i]; i++) {
        const struct tv_json_key *const object =
            path[i] == TV_PATH_OBJECT ? tv_json_keys_find(keys, key->name, i) : NULL;
        if (object && object->facts.has_null) path[i] = TV_PATH_NULLABLE_OBJECT;
    }
    return path;
}

static tv_status add_column(struct tv_json_survey *survey, struct tv_json_key *key, struct tv_arena *arena,
                            struct tv_error *err)
{
    const char *const name = tv_arena_text(arena, key->name, key->name_bytes);
    TV_NEED(name, err);
    key->column = survey->schema->n_fields;
    struct tv_field *const field = tv_schema_add(survey->schema, &(struct tv_field){.name = name});
    if (key->facts.path) TV_NEED(field->path = path_of(&survey->keys, key, arena), err);
    return TV_OK;
}

static tv_status add_listed_columns(struct tv_json_survey *survey, const struct tv_schema *listed,
                                    struct tv_arena *arena, struct tv_error *err)
{
    TV_NEED(survey->schema = tv_schema_new(arena, listed->n_fields), err);
    for (size_t i = 0; i < listed->n_fields; i++) {
        const char *const name = listed->fields[i].name;
        struct tv_json_key *key = tv_json_keys_find(&survey->keys, name, strlen(name));
        if (!key) {
            TV_NEED(key = tv_json_keys_add(&survey->keys, name, strlen(name)), err);
            key->facts.profile = tv_profile_for(&(struct tv_declaration){0}, 0);
        }
        TV_TRY(add_column(survey, key, arena, err));
    }
    return TV_OK;
}

/* A key that only holds objects, or else null, is no column: its members are. */
static tv_status name_columns(struct tv_json_survey *survey, struct tv_arena *arena, struct tv_error *err)
{
    struct tv_json_keys *const keys = &survey->keys;
    survey->schema = tv_schema_new(arena, keys->count);
    TV_NEED(survey->schema, err);
    if (keys->count > 0) qsort((void *)keys->at, keys->count, sizeof(struct tv_json_key *), by_first_offset);
    for (size_t i = 0; i < keys->count; i++) {
        struct tv_json_key *const key = keys->at[i];
        if (!key->facts.has_members || key->facts.n_values > 0) TV_TRY(add_column(survey, key, arena, err));
    }
    return TV_OK;
}

static tv_status run_pass(struct pass *pass, struct tv_arena *arena, struct tv_error *err)
{
    const size_t n_workers = pass->context->settings.n_threads;
    TV_AUTO_FREE struct worker *workers = pass->workers = tv_alloc_zeroed(n_workers, sizeof *workers);
    TV_NEED(workers, err);
    tv_status status = tv_parallel_for(pass->context, pass->cutter->n_pieces, survey_piece, pass, err);
    if (status != TV_OK) locate_failure(pass, err);
    tv_json_keys_release(&pass->survey->keys);
    for (size_t i = 0; i < n_workers; i++) {
        if (status == TV_OK) status = merge_keys(&pass->survey->keys, &workers[i].scanner.keys, err);
        tv_json_scanner_release(&workers[i].scanner);
    }
    TV_TRY(status);
    TV_TRY(count_rows_and_lines(pass->cutter, pass->survey, err));
    return pass->listed ? add_listed_columns(pass->survey, pass->listed, arena, err)
                        : name_columns(pass->survey, arena, err);
}

/* A profile gives up on numbers at a value such as "007", unless it knows that numbers were asked for. */
static bool lacks_digits(const struct pass *pass)
{
    for (size_t i = 0; i < pass->survey->keys.count; i++) {
        const struct tv_json_key *const key = pass->survey->keys.at[i];
        if (key->column == TV_NO_COLUMN || tv_profile_allows_mark(&key->facts.profile, 0)) continue;
        const struct tv_declaration *const declared = &pass->declarations[key->column];
        if ((declared->id == TV_DEC || declared->id == TV_FLOAT) && !tv_declaration_is_complete(declared))
            return true;
    }
    return false;
}

unsigned tv_json_allowed_kinds(const struct tv_reading *reading)
{
    const enum tv_type_id type = tv_field_shown(&reading->field).type.id;
    if (reading->is_declared) return TV_JSON_ANY;
    if (type == TV_INT || type == TV_DEC || type == TV_FLOAT) return TV_JSON_NUMBER;
    if (type == TV_DATE || type == TV_TIME) return TV_JSON_STRING;
    return type == TV_BOOL ? TV_JSON_BOOL : TV_JSON_ANY;
}

tv_status tv_json_survey(struct tv_context *context, struct tv_arena *arena, struct tv_json_cutter *cutter,
                         const struct tv_read_options *options, bool is_partial, struct tv_json_survey *out,
                         struct tv_error *err)
{
    struct pass pass = {.base = {cutter->in_array, options->nulls, admit, true, context->settings.simd},
                        .context = context,
                        .cutter = cutter,
                        .survey = out};
    if (options->names && options->infer.given) {
        const struct tv_csv_naming naming = {
            .input = "", .option = options->names, .count = tv_csv_count_names(options->names)};
        TV_TRY(tv_csv_make_names(context, arena, &naming, &pass.listed, err));
    }
    TV_TRY(run_pass(&pass, arena, err));
    TV_TRY(tv_declare(arena, options, out->schema, &pass.declarations, err));
    out->declarations = pass.declarations;
    const size_t n_columns = out->schema->n_fields;
    if (lacks_digits(&pass)) TV_TRY(run_pass(&pass, arena, err));
    if (out->schema->n_fields != n_columns)
        return tv_fail(err, TV_ERR_IO, "\"%s\" changed while it was being read",
                       tv_input_name(cutter->input));

    const char *const input_name = tv_arena_printf(arena, "%s", tv_input_name(cutter->input));
    out->readings = tv_arena_array(arena, n_columns, sizeof *out->readings);
    out->lists = (const struct tv_shape **)tv_arena_array(arena, n_columns, sizeof *out->lists);
    TV_NEED(input_name && out->readings && out->lists, err);
    for (size_t i = 0; i < out->keys.count; i++) {
        struct tv_json_key *const key = out->keys.at[i];
        if (key->column == TV_NO_COLUMN) continue;
        const struct tv_evidence evidence = {.profile = &key->facts.profile,
                                             .declaration = &pass.declarations[key->column],
                                             .inputs = &input_name,
                                             .is_partial = is_partial,
                                             .json_kinds = key->facts.kinds};
        TV_NEED(tv_reading_decide(arena, &evidence, &out->readings[key->column]), err);
        if (out->readings[key->column].field.text.list)
            TV_NEED(tv_json_tree_shape(arena, &key->facts.arrays, &evidence, &out->lists[key->column]), err);
        else if (key->facts.kinds == 0)
            out->lists[key->column] = tv_list_of_nulls; /* beside the lists of other files */
        out->schema->fields[key->column].origin = input_name;
    }
    return TV_OK;
}
