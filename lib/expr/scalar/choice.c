/* Functions that see nulls, or that choose among values. A row reaches only the branch that it takes. */
#include "column/layout_fit.h"
#include "column/text_facts.h"
#include "expr/scalar.h"
#include "format/text/values.h"

/* The rows that have no value yet, by their places in the scope. */
struct choosing {
    const struct tv_scope *scope;
    struct tv_vector *out;
    uint32_t *open;
    size_t n_open;
    uint32_t *taken; /* room for as many more */
};

TV_INLINE void copy_values(void *out, const void *values, size_t step, const uint32_t *places,
                           size_t n_places, size_t width)
{
    for (size_t i = 0; i < n_places; i++)
        memcpy((char *)out + places[i] * width, (const char *)values + i * step * width, width);
}

/* Evaluates a branch on these places and stores its values there. */
static tv_status fill(const struct choosing *choosing, const struct tv_bound *branch, const uint32_t *places,
                      size_t n_places, struct tv_error *err)
{
    struct tv_vector *const out = choosing->out;
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_scope_evaluate_at(branch, choosing->scope, places, n_places, &values, err));
    const size_t width = tv_storage_width(out->storage), step = tv_step(values);
    if (width == sizeof(uint8_t))
        copy_values(out->values, values->values, step, places, n_places, sizeof(uint8_t));
    else if (width == sizeof(int64_t))
        copy_values(out->values, values->values, step, places, n_places, sizeof(int64_t));
    else
        copy_values(out->values, values->values, step, places, n_places, sizeof(tv_str));
    if (out->storage == TV_STORE_STR) TV_NEED(tv_vector_keep(out, &values->shared), err);

    static const uint8_t present = 1;
    if (values->valid) TV_NEED(tv_vector_validity(out), err);
    if (out->valid)
        copy_values(out->valid, values->valid ? values->valid : &present, values->valid ? step : 0, places,
                    n_places, 1);
    return TV_OK;
}

static tv_status choose_coalesce(const struct tv_bound *bound, struct choosing *choosing,
                                 struct tv_error *err)
{
    for (size_t arg = 0; arg < bound->n_args && choosing->n_open > 0; arg++) {
        TV_TRY(fill(choosing, bound->args[arg], choosing->open, choosing->n_open, err));
        const uint8_t *const valid = choosing->out->valid;
        uint32_t *const open = choosing->open;
        size_t n_open = 0;
        for (size_t i = 0, n_were_open = choosing->n_open; valid && i < n_were_open; i++) {
            const uint32_t place = open[i];
            open[n_open] = place;
            n_open += !valid[place];
        }
        choosing->n_open = n_open;
    }
    return TV_OK;
}

/* Moves the open rows for which `marks` holds to `taken`, and returns their number. */
static size_t take_marked(struct choosing *choosing, const uint8_t *marks, size_t step, uint8_t mark)
{
    uint32_t *const open = choosing->open, *const taken = choosing->taken;
    const size_t n_were_open = choosing->n_open;
    size_t n_taken = 0;
    for (size_t i = 0; i < n_were_open; i++) {
        const uint32_t place = open[i];
        open[i - n_taken] = taken[n_taken] = place;
        n_taken += marks[i * step] == mark;
    }
    choosing->n_open -= n_taken;
    return n_taken;
}

/* The arguments are conditions and their values in turn, and then the value for the rest. */
static tv_status choose_case(const struct tv_bound *bound, struct choosing *choosing, struct tv_error *err)
{
    for (size_t arg = 0; arg + 1 < bound->n_args && choosing->n_open > 0; arg += 2) {
        TV_AUTO_VECTOR struct tv_vector *truths = NULL;
        TV_TRY(tv_scope_evaluate_at(bound->args[arg], choosing->scope, choosing->open, choosing->n_open,
                                    &truths, err));
        const size_t n_taken = take_marked(choosing, truths->u8, tv_step(truths), 1);
        TV_TRY(fill(choosing, bound->args[arg + 1], choosing->taken, n_taken, err));
    }
    return fill(choosing, bound->args[bound->n_args - 1], choosing->open, choosing->n_open, err);
}

/* The arguments are the condition, and the values for true, false and null. */
static tv_status choose_if(const struct tv_bound *bound, struct choosing *choosing, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *truths = NULL;
    TV_TRY(tv_scope_evaluate_plain(bound->args[0], choosing->scope, &truths, err));
    const size_t step = tv_step(truths);
    size_t n_taken = take_marked(choosing, truths->u8, step, 1);
    TV_TRY(fill(choosing, bound->args[1], choosing->taken, n_taken, err));
    if (truths->valid) {
        TV_AUTO_FREE uint8_t *known = tv_alloc(choosing->n_open, 1);
        TV_NEED(known, err);
        for (size_t i = 0; i < choosing->n_open; i++)
            known[i] = truths->valid[choosing->open[i] * step];
        n_taken = take_marked(choosing, known, 1, 0);
        TV_TRY(fill(choosing, bound->args[3], choosing->taken, n_taken, err));
    }
    return fill(choosing, bound->args[2], choosing->open, choosing->n_open, err);
}

enum chooser { COALESCE, CASE_WHEN, IF_ELSE };

static tv_status evaluate_choice(const struct tv_bound *bound, const struct tv_scope *scope,
                                 struct tv_vector **out, struct tv_error *err)
{
    const size_t n_rows = scope->n_rows;
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(tv_type_storage(&bound->field.type), n_rows);
    TV_AUTO_FREE uint32_t *places = tv_alloc(2 * n_rows, sizeof *places);
    TV_NEED(values && places, err);
    for (size_t i = 0; i < n_rows; i++)
        places[i] = (uint32_t)i;
    struct choosing choosing = {scope, values, places, n_rows, places + n_rows};
    if (bound->variant == COALESCE) TV_TRY(choose_coalesce(bound, &choosing, err));
    if (bound->variant == CASE_WHEN) TV_TRY(choose_case(bound, &choosing, err));
    if (bound->variant == IF_ELSE) TV_TRY(choose_if(bound, &choosing, err));
    if (values->valid) tv_vector_settle_nulls(values);
    *out = tv_vector_move(&values);
    return TV_OK;
}

static bool is_condition(const struct tv_bound *call, size_t arg)
{
    if (call->variant == CASE_WHEN) return arg % 2 == 0 && arg + 1 < call->n_args;
    return call->variant == IF_ELSE && arg == 0;
}

/* Adds the last value of a case_when or if_else that has none. Only a null condition reaches if_else's. */
static tv_status add_null_value(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound **const args =
        (const struct tv_bound **)tv_arena_array(arena, call->n_args + 1, sizeof *args);
    TV_NEED(args, err);
    memcpy((void *)args, (const void *)call->args, call->n_args * sizeof *args);
    args[call->n_args] = tv_bound_new_constant(arena, call->expr, &(struct tv_type){.id = TV_NULL}, NULL);
    TV_NEED(args[call->n_args], err);
    call->args = args;
    call->n_args++;
    return TV_OK;
}

static bool may_be_null(const struct tv_bound *call)
{
    bool all = true, any = false;
    for (size_t i = 0; i < call->n_args; i++) {
        if (is_condition(call, i) || (call->variant == IF_ELSE && i == 3 && !call->args[0]->field.nullable))
            continue;
        all &= call->args[i]->field.nullable;
        any |= call->args[i]->field.nullable;
    }
    return call->variant == COALESCE ? all : any;
}

static tv_status bind_choice(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_arena *const arena = binder->arena;
    if (call->variant == CASE_WHEN ? call->n_args % 2 == 0 : call->variant == IF_ELSE && call->n_args == 3)
        TV_TRY(add_null_value(arena, call, err));
    TV_AUTO_FREE const struct tv_bound **values =
        (const struct tv_bound **)tv_alloc(call->n_args, sizeof *values);
    TV_NEED(values, err);
    size_t n_values = 0;
    for (size_t i = 0; i < call->n_args; i++) {
        if (is_condition(call, i))
            TV_TRY(tv_bound_expect(arena, call->expr, &call->args[i], 'b', err));
        else
            values[n_values++] = call->args[i];
    }
    TV_TRY(tv_bound_meet(arena, call->expr, values, n_values, &call->field.type, err));

    if (call->field.type.id == TV_STR) {
        const struct tv_field common = tv_bound_common_text(values, n_values);
        call->field.text = common.text;
        call->field.spelling = common.spelling;
    }

    const struct tv_type truth = {.id = TV_BOOL};
    for (size_t i = call->n_args; i-- > 0;) {
        if (!is_condition(call, i)) call->args[i] = values[--n_values];
        call->reads_void |= call->args[i]->reads_void;
        TV_TRY(
            tv_bound_widen(arena, &call->args[i], is_condition(call, i) ? &truth : &call->field.type, err));
    }
    call->field.nullable = may_be_null(call);
    tv_bound_inherit_spelling(call);
    call->can_fail = false; /* but its conversions may */
    return TV_OK;
}

/* Whether the fill can stand among values that are held as typed. */
static bool is_typed_alike(const struct tv_field *column, const char *fill)
{
    return fill && tv_field_has_values(column) &&
           tv_text_is_among_values(tv_str_view(fill, strlen(fill)), column);
}

static tv_status bind_fill(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_field *const column = &call->args[0]->field;
    const char *const fill = call->args[1]->literal;
    if (is_typed_alike(column, fill)) {
        TV_TRY(tv_bound_beside(binder->arena, &call->args[1], &column->type, err));
        call->field =
            (struct tv_field){.type = column->type, .spelling = column->spelling, .text = column->text};
        call->can_fail = false;
        return TV_OK;
    }
    const tv_status status = bind_choice(binder, call, err);
    if (status == TV_ERR_TYPE_MISMATCH && fill)
        return tv_fail(err, status, "the fill %s does not fit %s, which is %s", tv_quote_text(fill).text,
                       tv_expr_brief(call->args[0]->expr).text, tv_field_type_name(column));
    const struct tv_type *const type = &call->field.type;
    const union tv_cell *value;
    if (status != TV_OK || type->id == TV_STR || !tv_bound_constant(call->args[1], &value)) return status;
    if (type->id == column->type.id && !column->spelling.is_single) call->field.spelling = column->spelling;
    if (type->id == TV_DEC && column->type.id == TV_INT)
        call->field.spelling = (struct tv_spelling){.kept = true};
    return tv_layout_fit_value(&call->field, value, err);
}

static tv_status bind_null_if(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *args[] = {
        NULL, tv_bound_new_constant(binder->arena, call->expr, &(struct tv_type){.id = TV_NULL}, NULL),
        call->args[0]};
    TV_NEED(args[1], err);
    TV_TRY(tv_bind_function(binder, call->expr, "==", call->args, 2, &args[0], err));
    return tv_bind_as(binder, call, "case_when", args, TV_COUNT(args), err);
}

static tv_status bind_recode(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *const x = call->args[0];
    const bool has_default = call->n_args % 2 == 0;
    const struct tv_bound **const args =
        tv_arena_array(binder->arena, call->n_args + 2, sizeof(struct tv_bound *));
    size_t count = 0;
    TV_NEED(args, err);
    for (size_t i = 1; i + 1 < call->n_args; i += 2) {
        const struct tv_bound *const sides[] = {x, call->args[i]};
        const bool is_null = call->args[i]->expr->kind == TV_EXPR_NULL;
        TV_TRY(tv_bind_function(binder, call->expr, is_null ? "is_null" : "==", sides, is_null ? 1 : 2,
                                &args[count++], err));
        args[count++] = call->args[i + 1];
    }
    if (has_default) {
        TV_TRY(tv_bind_function(binder, call->expr, "is_null", &x, 1, &args[count], err));
        TV_TRY(tv_bind_function(binder, call->expr, "!", &args[count], 1, &args[count], err));
        count++;
    }
    args[count++] = has_default ? call->args[call->n_args - 1] : x;
    const tv_status status = tv_bind_as(binder, call, "case_when", args, count, err);
    if (status != TV_ERR_TYPE_MISMATCH || has_default) return status;
    return tv_hint(err, "a value that is not listed stays as it is; give a default last, such as null");
}

static tv_status evaluate_is_null(const struct tv_bound *bound, const struct tv_scope *scope,
                                  struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_scope_evaluate(bound->args[0], scope, &values, err));
    const size_t n_rows = scope->n_rows;
    *out = tv_vector_new(TV_STORE_U8, n_rows);
    TV_NEED(*out, err);
    uint8_t *restrict const truths = (*out)->u8;
    const uint8_t *const valid = values->form == TV_CONSTANT ? NULL : values->valid;
    if (!valid) memset(truths, tv_is_constant_null(values), n_rows);
    for (size_t i = 0; valid && i < n_rows; i++)
        truths[i] = valid[i] ^ 1;
    return TV_OK;
}

static tv_status bind_is_null(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.nullable = false;
    return TV_OK;
}

static tv_status is_nan(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < call->n_rows; i++)
        call->out->u8[i] = isnan(call->args[0]->f64[i]) != 0;
    return TV_OK;
}

static const struct tv_scalar_class choice_class = {"a", TV_NULL, .bind = bind_choice,
                                                    .evaluate = evaluate_choice};
static const struct tv_scalar_class fill_class = {"k", TV_NULL, .bind = bind_fill,
                                                  .evaluate = evaluate_choice};
static const struct tv_scalar_class null_if_class = {"a", TV_NULL, .bind = bind_null_if,
                                                     .evaluate = evaluate_choice};
static const struct tv_scalar_class recode_class = {"a", TV_NULL, .bind = bind_recode,
                                                    .evaluate = evaluate_choice};
static const struct tv_scalar_class is_null_class = {"a", TV_BOOL, .bind = bind_is_null,
                                                     .evaluate = evaluate_is_null};
static const struct tv_scalar_class is_nan_class = {"f", TV_BOOL, .kernel = is_nan};

/* A choice can fail where a value does not fit the type in which the branches meet. */
static const struct tv_function functions[] = {
    {"is_null", "x", "whether x is null; never null itself", TV_SCALAR, 1, 1, TV_TESTS_NULL, &is_null_class,
     0},
    {"is_nan", "x", "whether x is NaN", TV_SCALAR, 1, 1, 0, &is_nan_class, 0},
    {"coalesce", "x, ...", "the first that is not null", TV_SCALAR, 1, TV_ANY_NUMBER,
     TV_CAN_FAIL | TV_TESTS_NULL, &choice_class, COALESCE},
    {"fill_with", "x, value", "as coalesce, but the values of x keep their spelling", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_TESTS_NULL, &fill_class, COALESCE},
    {"null_if", "x, y", "null where x == y, and else x", TV_SCALAR, 2, 2, 0, &null_if_class, 0},
    {"if_else", "condition, yes, no, missing",
     "yes or no; for a null condition, missing, which is null unless given", TV_SCALAR, 3, 4, TV_CAN_FAIL,
     &choice_class, IF_ELSE},
    {"case_when", "c1, v1, c2, v2, ..., default",
     "the value after the first true condition; else default, which is null unless given", TV_SCALAR, 2,
     TV_ANY_NUMBER, TV_CAN_FAIL, &choice_class, CASE_WHEN},
    {"recode", "x, old, new, ..., default",
     "the new value for an old one, which may be null; for any other but null the default, or x itself",
     TV_SCALAR, 3, TV_ANY_NUMBER, TV_CAN_FAIL, &recode_class, 0},
};

const struct tv_family tv_choice_family = {"Null and choice", TV_COUNT(functions), functions};
