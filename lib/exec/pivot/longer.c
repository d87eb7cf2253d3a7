#include "column/shape.h"
#include "column/unify.h"
#include "exec/pivot/pivot.h"
#include "format/text/values.h"

struct longer {
    struct tv_op op;
    size_t n_kept;
    size_t rows_at_once;
    size_t n_values;
    struct tv_batch names; /* a row for each that an input row gives */
};

TV_INLINE void interleave_values(char *restrict to, const char *restrict from, size_t n_rows, size_t stride,
                                 size_t width)
{
    for (size_t i = 0; i < n_rows; i++)
        memcpy(to + i * stride * width, from + i * width, width);
}

/* Makes the flat `column` every stride-th row of `out`, from row `first`. */
static bool interleave(struct tv_vector *out, struct tv_vector *column, size_t first, size_t stride)
{
    const size_t width = tv_storage_width(out->storage);
    char *const to = (char *)out->values + first * width;
    if (width == sizeof(int64_t))
        interleave_values(to, column->values, column->n_rows, stride, sizeof(int64_t));
    else if (width == sizeof(tv_str))
        interleave_values(to, column->values, column->n_rows, stride, sizeof(tv_str));
    else
        interleave_values(to, column->values, column->n_rows, stride, 1);
    if (column->valid) {
        if (!tv_vector_validity(out)) return false;
        interleave_values((char *)out->valid + first, (const char *)column->valid, column->n_rows, stride, 1);
    }
    return out->storage != TV_STORE_STR || !tv_str_any_long(column->str, column->n_rows) ||
           tv_vector_keep(out, &column->shared);
}

static struct tv_vector *gather_values(struct tv_vector *const *columns, size_t n_columns, size_t n_rows)
{
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(columns[0]->storage, n_rows * n_columns);
    for (size_t i = 0; values && values->storage != TV_STORE_NONE && i < n_columns; i++) {
        TV_AUTO_VECTOR struct tv_vector *column = tv_vector_flatten(columns[i]);
        if (!column || !interleave(values, column, i, n_columns)) return NULL;
    }
    return tv_vector_move(&values);
}

static struct tv_vector *repeat_names(struct tv_vector *names, size_t n_rows)
{
    const size_t n_names = names->n_rows;
    struct tv_vector *const coded = tv_vector_coded(names, n_rows * n_names);
    for (uint32_t name = 0; coded && name < n_names; name++)
        for (size_t row = 0; row < n_rows; row++)
            coded->codes[row * n_names + name] = name;
    return coded;
}

static bool lengthen(const struct longer *longer, const struct tv_batch *wide, struct tv_batch *out)
{
    const size_t n_names = longer->names.n_rows, n_rows = wide->n_rows * n_names;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, sizeof *rows);
    for (size_t name = 0; rows && name < n_names; name++)
        for (uint32_t row = 0; row < wide->n_rows; row++)
            rows[row * n_names + name] = row;
    struct tv_batch kept = *wide;
    kept.n_columns = longer->n_kept;
    bool ok = rows && tv_batch_take(&kept, rows, n_rows, out);
    for (size_t i = 0; ok && i < longer->names.n_columns; i++)
        ok = tv_batch_add_column(out, repeat_names(longer->names.columns[i], wide->n_rows));
    for (size_t i = 0; ok && i < longer->n_values; i++)
        ok = tv_batch_add_column(
            out, gather_values(wide->columns + longer->n_kept + i * n_names, n_names, wide->n_rows));
    return ok;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct longer *const longer = (const struct longer *)op;
    for (size_t first = 0; first < batch->n_rows; first += longer->rows_at_once) {
        TV_AUTO_BATCH struct tv_batch wide = {0};
        TV_AUTO_BATCH struct tv_batch out = {0};
        TV_NEED(tv_batch_slice(batch, first, TV_MIN(longer->rows_at_once, batch->n_rows - first), &wide) &&
                    lengthen(longer, &wide, &out),
                err);
        TV_TRY(next->push(next, &out, err));
    }
    return TV_OK;
}

static tv_status unify(struct tv_arena *arena, const struct tv_field *fields, struct tv_columns sources,
                       struct tv_field *out, struct tv_error *err)
{
    const struct tv_field *typed = NULL;
    for (size_t i = 0; i < sources.count; i++) {
        out->nullable |= sources.at[i] == TV_NO_COLUMN;
        if (sources.at[i] == TV_NO_COLUMN) continue;
        const struct tv_field *const field = &fields[sources.at[i]];
        if (!typed) out->origin = field->origin;
        if (!typed || typed->type.id == TV_NULL) typed = field;
        TV_NEED(tv_field_cover_list(arena, out, field), err);
        if (tv_field_stack(out, field)) continue;
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is %s and %s is %s, so they cannot share a column",
                tv_quote_text(typed->name).text, tv_type_name(typed->type.id),
                tv_quote_text(field->name).text, tv_type_name(field->type.id));
        tv_hint(err, "to make them all text, first run tv-mutate --across COLS '{col}=str({col})'");
        return tv_field_explain_text(field->type.id == TV_STR ? field : typed, err);
    }
    return TV_OK;
}

/* Names that bytes would put out of order are numbers where a use needs them, or else have no order. */
static tv_status describe_names(const struct tv_exec *exec, struct tv_vector *names, struct tv_field *out,
                                struct tv_error *err)
{
    struct tv_profile profile = {0};
    TV_TRY(tv_text_profile(&profile, names, names->n_rows, 1, exec->context->settings.simd, err));
    if (!tv_text_stats_misleads(&profile.stats)) return TV_OK;
    const struct tv_evidence evidence = {&profile, &(struct tv_declaration){0}, .json_kinds = TV_JSON_STRING};
    struct tv_reading reading;
    TV_NEED(tv_reading_decide(exec->arena, &evidence, &reading), err);
    if (tv_field_has_values(&reading.field) && !tv_field_is_verbatim(&reading.field) &&
        !profile.has_null_word) {
        out->text = reading.field.text;
        out->spelling = reading.field.spelling;
    } else {
        out->text = (struct tv_text_facts){
            .kind = TV_TEXT_UNORDERED,
            .cause = "it holds the names of columns, which are mostly numbers or dates",
            .hint = "convert it by parse_number() or parse_date()"};
    }
    return TV_OK;
}

static void release_names(void *names)
{
    tv_batch_release(names);
}

static tv_status add_names(const struct tv_exec *exec, const struct tv_longer_request *request,
                           struct tv_batch *names, struct tv_schema *schema, struct tv_error *err)
{
    TV_NEED(tv_arena_defer(exec->arena, release_names, names) &&
                tv_batch_init(names, request->n_names, request->n_rows),
            err);
    for (size_t c = 0; c < request->n_names; c++) {
        const char *const *const texts = request->names + c * request->n_rows;
        TV_NEED(names->columns[c] = tv_vector_new(TV_STORE_STR, request->n_rows), err);
        for (size_t i = 0; i < request->n_rows; i++)
            TV_NEED(tv_vector_set_text(names->columns[c], i, texts[i], strlen(texts[i])), err);
        TV_TRY(describe_names(exec, names->columns[c],
                              tv_schema_add(schema, &(struct tv_field){"", .type.id = TV_STR}), err));
    }
    return TV_OK;
}

tv_status tv_flow_longer(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                         const struct tv_longer_request *request, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = process};
    const struct tv_schema *const wide = (*flow)->schema, kept = {n_kept, wide->fields, n_kept};
    const size_t n_rows = request->n_rows, n_cells = request->n_values * n_rows;
    struct longer *const longer = TV_NEW(exec->arena, struct longer);
    struct tv_schema *const widened = tv_schema_copy(exec->arena, &kept, n_cells);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, &kept, request->n_names + request->n_values);
    size_t *const picked = tv_first_columns(exec->arena, n_kept, n_cells);
    TV_NEED(longer && widened && schema && picked, err);
    *longer = (struct longer){{&class},
                              n_kept,
                              TV_MAX(1, exec->context->settings.batch_rows / n_rows),
                              .n_values = request->n_values};
    TV_TRY(add_names(exec, request, &longer->names, schema, err));
    for (const size_t *sources = request->sources; sources < request->sources + n_cells; sources += n_rows) {
        struct tv_field *const value = tv_schema_add(schema, &(struct tv_field){.name = ""});
        TV_TRY(unify(exec->arena, wide->fields + n_kept, (struct tv_columns){n_rows, sources}, value, err));
        for (size_t i = 0; i < n_rows; i++) {
            picked[widened->n_fields] = sources[i] == TV_NO_COLUMN ? TV_NO_COLUMN : n_kept + sources[i];
            tv_schema_add(widened, value);
        }
    }
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){widened->n_fields, picked}, widened, err));
    return tv_flow_step(exec, flow, &longer->op, schema, err);
}
