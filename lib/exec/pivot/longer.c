#include "column/unify.h"
#include "exec/pivot/pivot.h"
#include "format/text/values.h"

struct longer {
    struct tv_op op;
    size_t n_kept;
    size_t rows_at_once;
    struct tv_vector *names;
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

static bool lengthen(const struct longer *longer, const struct tv_batch *wide, struct tv_batch *out)
{
    const size_t n_names = longer->names->n_rows;
    const size_t n_rows = wide->n_rows * n_names;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, sizeof *rows);
    TV_AUTO_VECTOR struct tv_vector *names = tv_vector_coded(longer->names, n_rows);
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(wide->columns[longer->n_kept]->storage, n_rows);
    if (!rows || !names || !values) return false;
    for (uint32_t name = 0; name < n_names; name++) {
        for (uint32_t row = 0; row < wide->n_rows; row++) {
            rows[row * n_names + name] = row;
            names->codes[row * n_names + name] = name;
        }
        if (values->storage == TV_STORE_NONE) continue;
        TV_AUTO_VECTOR struct tv_vector *column = tv_vector_flatten(wide->columns[longer->n_kept + name]);
        if (!column || !interleave(values, column, name, n_names)) return false;
    }
    struct tv_batch kept = *wide;
    kept.n_columns = longer->n_kept;
    return tv_batch_take(&kept, rows, n_rows, out) && tv_batch_add_column(out, tv_vector_move(&names)) &&
           tv_batch_add_column(out, tv_vector_move(&values));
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

static tv_status unify(const struct tv_field *fields, size_t n_fields, struct tv_field *out,
                       struct tv_error *err)
{
    const struct tv_field *typed = fields;
    for (const struct tv_field *field = fields; field < fields + n_fields; field++) {
        if (typed->type.id == TV_NULL) typed = field;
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
    tv_vector_release(names);
}

tv_status tv_flow_longer(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                         const char *names_to, const char *values_to, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = process};
    const struct tv_schema *const wide = (*flow)->schema;
    const size_t n_names = wide->n_fields - n_kept;
    struct tv_field value = {.name = values_to, .origin = wide->fields[n_kept].origin};
    TV_TRY(unify(wide->fields + n_kept, n_names, &value, err));

    struct tv_vector *const names = tv_vector_new(TV_STORE_STR, n_names);
    TV_NEED(names && tv_arena_defer(exec->arena, release_names, names), err);
    struct longer *const longer = TV_NEW(exec->arena, struct longer);
    struct tv_schema *const widened = tv_schema_copy(exec->arena, wide, 0);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, wide, 1);
    const size_t *const all = tv_first_columns(exec->arena, wide->n_fields, 0);
    TV_NEED(longer && widened && schema && all, err);
    for (size_t i = 0; i < n_names; i++) {
        struct tv_field *const field = &widened->fields[n_kept + i];
        TV_NEED(tv_vector_set_text(names, i, field->name, strlen(field->name)), err);
        *field = value;
    }
    schema->n_fields = n_kept;
    TV_TRY(describe_names(exec, names,
                          tv_schema_add(schema, &(struct tv_field){.name = names_to, .type = {.id = TV_STR}}),
                          err));
    tv_schema_add(schema, &value);
    *longer =
        (struct longer){{&class}, n_kept, TV_MAX(1, exec->context->settings.batch_rows / n_names), names};
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){wide->n_fields, all}, widened, err));
    return tv_flow_step(exec, flow, &longer->op, schema, err);
}
