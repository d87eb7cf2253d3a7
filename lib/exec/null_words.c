#include "exec/retype.h"
#include "exec/visit.h"
#include "format/text/values.h"

#include <float.h>
#include <math.h>

/* The words as values of one column. */
struct sentinels {
    size_t count;
    union tv_cell *cells;
};

struct nulling {
    const struct tv_schema *schema;
    struct sentinels *sentinels;
    atomic_bool *found;
};

static bool is_sentinel(const struct tv_field *field, struct sentinels sentinels, union tv_cell cell)
{
    if (field->type.id == TV_STR) {
        const tv_str whole = cell.str;
        const struct tv_text text = tv_text_trim((struct tv_text){tv_str_data(&whole), tv_str_size(&whole)});
        cell.str = tv_str_view(text.bytes, text.size);
    }
    for (size_t i = 0; i < sentinels.count; i++)
        if (tv_cell_compare(tv_type_storage(&field->type), &cell, &sentinels.cells[i]) == 0) return true;
    return false;
}

static tv_status null_column(const struct nulling *nulling, size_t column, struct tv_batch *batch,
                             struct tv_error *err)
{
    TV_TRY(tv_vector_unpack(&batch->columns[column], err));
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_rows, sizeof *rows);
    TV_NEED(rows, err);
    bool any = false, any_selected = false;
    for (uint32_t row = 0; row < batch->n_rows; row++) {
        union tv_cell cell;
        const bool is_null = tv_vector_get(batch->columns[column], row, &cell) &&
                             is_sentinel(&nulling->schema->fields[column], nulling->sentinels[column], cell);
        rows[row] = is_null ? TV_NULL_ROW : row;
        any |= is_null;
    }
    for (size_t i = 0; i < batch->n_selected; i++)
        any_selected |= rows[tv_batch_row(batch, i)] == TV_NULL_ROW;
    if (any_selected) nulling->found[column] = true;
    if (!any) return TV_OK;
    TV_NEED(tv_vector_replace(&batch->columns[column],
                              tv_vector_take_or_null(batch->columns[column], rows, batch->n_rows)),
            err);
    return TV_OK;
}

/* The levels that were words are gone, so the later ones move down. */
static tv_status recode(struct sentinels gone, struct tv_vector **codes, size_t n_rows, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *old = tv_vector_flatten(*codes);
    TV_NEED(old && tv_vector_replace(codes, tv_vector_new_like(old, TV_STORE_I64, n_rows)), err);
    for (size_t row = 0; row < n_rows; row++) {
        (*codes)->i64[row] = old->i64[row];
        for (size_t i = 0; i < gone.count; i++)
            (*codes)->i64[row] -= gone.cells[i].i64 < old->i64[row];
    }
    return TV_OK;
}

static tv_status null_columns(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct nulling *const nulling = state;
    for (size_t column = 0; column < batch->n_columns; column++) {
        if (nulling->sentinels[column].count == 0) continue;
        TV_TRY(null_column(nulling, column, batch, err));
        if (nulling->schema->fields[column].type.id == TV_FACTOR)
            TV_TRY(recode(nulling->sentinels[column], &batch->columns[column], batch->n_rows, err));
    }
    return TV_OK;
}

/* Takes the levels that are among the words out of a factor, and makes their codes its sentinels. */
static bool drop_levels(struct tv_arena *arena, struct tv_strings words, struct tv_type *factor,
                        struct sentinels *out)
{
    tv_str *const levels = tv_arena_array(arena, factor->n_levels, sizeof *levels);
    for (size_t code = 0; levels && code < factor->n_levels; code++) {
        const struct tv_text level = {tv_str_data(&factor->levels[code]), tv_str_size(&factor->levels[code])};
        bool is_word = false;
        for (size_t i = 0; i < words.count; i++)
            is_word |= tv_text_is(level, words.at[i]);
        if (is_word)
            out->cells[out->count++].i64 = (int64_t)code;
        else
            levels[code - out->count] = factor->levels[code];
    }
    factor->levels = levels;
    factor->n_levels -= out->count;
    return levels != NULL;
}

/* Adds the value that a word is in this column, if any. */
static tv_status add_sentinel(const struct tv_exec *exec, const struct tv_field *field, const char *word,
                              struct sentinels *sentinels, struct tv_error *err)
{
    union tv_cell *const cell = &sentinels->cells[sentinels->count];
    cell->str = tv_str_view(word, strlen(word));
    TV_NEED(tv_str_own(&cell->str, exec->arena), err);
    const enum tv_type_id id = field->type.id;
    if (id == TV_STR || id == TV_FACTOR || id == TV_NULL || id == TV_BYTES) {
        sentinels->count += id == TV_STR;
        return TV_OK;
    }
    struct tv_reading reading = {.field = *field, .decimal_mark = '.', .is_declared = id != TV_BOOL};
    reading.field.nullable = true;
    const struct tv_text bytes = {word, strlen(word)};
    if (!tv_reading_takes(&reading, bytes) && id != TV_BOOL) reading.layout = field->spelling.layout;
    if (!tv_reading_takes(&reading, bytes)) return TV_OK;
    TV_AUTO_VECTOR struct tv_vector *typed = tv_vector_constant(TV_STORE_STR, cell, 1);
    TV_AUTO_VECTOR struct tv_vector *value = NULL;
    TV_NEED(typed, err);
    TV_TRY(tv_text_read(&reading, typed, 1, TV_SIMD_SCALAR, &value, err));
    if (!tv_vector_get(value, 0, cell)) return TV_OK;
    if (field->spelling.is_single && fabs(cell->f64) <= FLT_MAX) cell->f64 = (float)cell->f64;
    sentinels->count++;
    return TV_OK;
}

tv_status tv_flow_null_words(const struct tv_exec *exec, struct tv_flow **flow, struct tv_strings words,
                             atomic_bool *found, struct tv_error *err)
{
    if (words.count == 0) return TV_OK;
    struct nulling *const nulling = TV_NEW(exec->arena, struct nulling);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(nulling && schema, err);
    *nulling = (struct nulling){
        schema, tv_arena_array(exec->arena, schema->n_fields, sizeof *nulling->sentinels), found};
    TV_NEED(nulling->sentinels, err);
    for (size_t column = 0; column < schema->n_fields; column++) {
        struct sentinels *const sentinels = &nulling->sentinels[column];
        TV_NEED(sentinels->cells = tv_arena_array(exec->arena, words.count, sizeof *sentinels->cells), err);
        for (size_t i = 0; i < words.count; i++)
            TV_TRY(add_sentinel(exec, &schema->fields[column], words.at[i], sentinels, err));
        struct tv_type *const type = &schema->fields[column].type;
        TV_NEED(type->id != TV_FACTOR || drop_levels(exec->arena, words, type, sentinels), err);
        schema->fields[column].nullable |= sentinels->count > 0;
    }
    return tv_flow_visit(exec, flow,
                         (struct tv_visit){null_columns, nulling, TV_ACCEPTS_ANY, .schema = schema}, err);
}
