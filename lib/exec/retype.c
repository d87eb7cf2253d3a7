#include "exec/retype.h"

#include "column/shape.h"
#include "column/text_facts.h"
#include "exec/fault.h"
#include "exec/lift.h"
#include "exec/visit.h"
#include "format/text/values.h"

/* A column that is printed, and read again. */
struct change {
    size_t column;
    struct tv_field printed; /* as the values are spelled for that */
    const struct tv_declaration *declaration;
    bool needs_profile;
    struct tv_profile profile;
    struct tv_reading reading;
};

struct retype {
    struct tv_op op;
    const struct tv_exec *exec;
    struct change *changes;
    size_t n_changes;
    uint64_t n_rows; /* that the profiles have seen */
};

static tv_status print_column(const struct change *change, struct tv_batch *batch, struct tv_vector **out,
                              struct tv_error *err)
{
    struct tv_vector *const values = batch->columns[change->column];
    TV_NEED(*out = tv_text_print(&change->printed, values, batch->n_rows), err);
    return TV_OK;
}

static tv_status add_to_profiles(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct retype *const retype = state;
    for (struct change *change = retype->changes; change < retype->changes + retype->n_changes; change++) {
        if (!change->needs_profile) continue;
        TV_AUTO_VECTOR struct tv_vector *text = NULL;
        TV_TRY(print_column(change, batch, &text, err));
        TV_TRY(tv_text_profile(&change->profile, text, batch->n_rows, retype->n_rows + 1,
                               retype->exec->context->settings.simd, err));
    }
    retype->n_rows += batch->n_rows;
    return TV_OK;
}

static tv_status read_again(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_error *err)
{
    (void)local;
    const struct retype *const retype = (const struct retype *)op;
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    TV_AUTO_BATCH struct tv_batch changed = {0};
    TV_NEED(tv_batch_init(&changed, retype->n_changes, batch->n_rows), err);
    for (size_t i = 0; i < retype->n_changes; i++) {
        const struct change *const change = &retype->changes[i];
        TV_AUTO_VECTOR struct tv_vector *text = NULL;
        TV_TRY(print_column(change, batch, &text, err));
        if (tv_text_read(&change->reading, text, batch->n_rows, retype->exec->context->settings.simd,
                         &changed.columns[i], err) != TV_OK)
            return tv_error_prefix(err, "column %s: ", tv_quote_text(change->printed.name).text);
    }
    for (size_t i = 0; i < retype->n_changes; i++)
        TV_NEED(tv_vector_replace(&batch->columns[retype->changes[i].column],
                                  tv_vector_move(&changed.columns[i])),
                err);
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    return tv_change_and_push(((const struct retype *)op)->exec, read_again, op, local, batch, next, err);
}

static bool is_as_declared(const struct tv_field *field, const struct tv_declaration *declared)
{
    if (field->type.id != declared->id ||
        (declared->never_null && field->nullable && declared->id != TV_FACTOR))
        return false;
    return !declared->has_scale || declared->scale == field->type.scale;
}

/* Says false for a column that stays as it is, apart from what it changes in the field. */
static bool plan_change(struct tv_field *field, const struct tv_declaration *declared, bool has_null_words,
                        struct change *out)
{
    const bool is_text = field->type.id == TV_STR || field->type.id == TV_FACTOR;
    *out = (struct change){.printed = *field, .declaration = declared};
    const bool knows_mark = !is_text || tv_field_has_values(field);
    out->profile =
        tv_profile_for(declared, knows_mark ? TV_DECIMAL_MARKS[field->text.has_decimal_comma] : (char)0);
    if (!declared->given) {
        /* Without the words, text that came close may be numbers or dates. */
        out->needs_profile = true;
        return has_null_words && tv_field_is_near_miss(field) && !tv_field_has_values(field);
    }
    if (is_as_declared(field, declared)) {
        if (declared->spelling.kept || declared->spelling.layout) field->spelling = declared->spelling;
        if (declared->layout) field->spelling.layout = declared->layout;
        field->text = (struct tv_text_facts){0};
        return false;
    }
    const bool is_moment = declared->id == TV_DATE || declared->id == TV_TIME;
    if (is_moment && (field->type.id == TV_DATE || field->type.id == TV_TIME))
        out->printed.spelling = (struct tv_spelling){.layout = declared->layout};
    out->needs_profile = !tv_declaration_is_complete(declared) || (is_text && is_moment && !declared->layout);
    return true;
}

static tv_status profile_all(struct retype *retype, struct tv_flow **flow, struct tv_error *err)
{
    struct tv_store *store = NULL;
    TV_TRY(tv_flow_visit(retype->exec, flow,
                         (struct tv_visit){add_to_profiles, retype, TV_ACCEPTS_ENCODED, .ordered = true},
                         err));
    TV_TRY(tv_flow_store(retype->exec, *flow, &store, err));
    return tv_store_replay(retype->exec, store, true, flow, err);
}

static tv_status decide(struct retype *retype, const atomic_bool *had_words, struct tv_schema *schema,
                        struct tv_error *err)
{
    size_t n_left = 0;
    for (struct change *change = retype->changes; change < retype->changes + retype->n_changes; change++) {
        if (!change->declaration->given && !had_words[change->column]) continue;
        struct tv_field *const field = &schema->fields[change->column];
        const struct tv_evidence evidence = {&change->profile, change->declaration,
                                             .is_partial = !change->needs_profile};
        TV_NEED(tv_reading_decide(retype->exec->arena, &evidence, &change->reading), err);
        struct tv_field *const read = &change->reading.field;
        if (change->printed.type.id == TV_FLOAT && read->type.id == TV_FLOAT && !read->spelling.kept)
            read->spelling = field->spelling;
        if (change->printed.text.has_decimal_comma) change->reading.decimal_mark = ',';
        change->reading.takes_amounts = change->printed.text.kind == TV_TEXT_OPEN;
        change->reading.allows_groups |= tv_field_has_values(&change->printed);
        read->name = field->name;
        read->origin = field->origin;
        *field = *read;
        retype->changes[n_left++] = *change;
    }
    retype->n_changes = n_left;
    return TV_OK;
}

static tv_status make_factor(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                             struct tv_error *err)
{
    const struct tv_schema *const input = (*flow)->schema;
    const struct tv_expr *const text = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, input->fields[column].name),
                                *call = NULL;
    TV_TRY(tv_expr_call(exec->arena, "factor", &text, 1, &call, err));
    TV_TRY(tv_flow_lift(exec, flow, (struct tv_columns){0}, &call, 1, err));
    struct tv_schema *const schema = tv_schema_copy(exec->arena, input, 0);
    size_t *const picked = tv_first_columns(exec->arena, input->n_fields, 0);
    TV_NEED(schema && picked, err);
    picked[column] = tv_schema_index((*flow)->schema, call->text);
    schema->fields[column].type = (*flow)->schema->fields[picked[column]].type;
    return tv_flow_pick(exec, flow, (struct tv_columns){input->n_fields, picked}, schema, err);
}

tv_status tv_flow_retype(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_retyping *request,
                         struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .process = process};
    const size_t n_columns = (*flow)->schema->n_fields;
    atomic_bool *const had_words = tv_arena_array(exec->arena, n_columns, sizeof *had_words);
    struct retype *const retype = TV_NEW(exec->arena, struct retype);
    TV_NEED(had_words && retype, err);
    *retype = (struct retype){
        {&class}, exec, .changes = tv_arena_array(exec->arena, n_columns, sizeof *retype->changes)};
    TV_TRY(tv_flow_null_words(exec, flow, request->nulls, had_words, err));
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(retype->changes && schema, err);

    bool needs_profiles = false;
    for (size_t i = 0; i < n_columns; i++) {
        struct change *const change = &retype->changes[retype->n_changes];
        const struct tv_field *const field = &schema->fields[i];
        if (request->declarations[i].is_list && field->type.id != TV_NULL && !tv_field_list(field))
            return tv_declare_fail_list(field->name, "the input", err);
        if (schema->fields[i].type.id == TV_NULL ||
            !plan_change(&schema->fields[i], &request->declarations[i], request->nulls.count > 0, change))
            continue;
        change->column = i;
        needs_profiles |= change->needs_profile;
        retype->n_changes++;
    }
    if (needs_profiles) TV_TRY(profile_all(retype, flow, err));
    TV_TRY(decide(retype, had_words, schema, err));
    const size_t *const all = tv_first_columns(exec->arena, n_columns, 0);
    TV_NEED(all, err);
    TV_TRY(retype->n_changes > 0
               ? tv_flow_step(exec, flow, &retype->op, schema, err)
               : tv_flow_pick(exec, flow, (struct tv_columns){n_columns, all}, schema, err));
    for (size_t i = 0; i < n_columns; i++)
        if (request->declarations[i].id == TV_FACTOR && schema->fields[i].type.id == TV_STR)
            TV_TRY(make_factor(exec, flow, i, err));
    return TV_OK;
}
