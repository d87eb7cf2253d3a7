/* Fits the arguments of a call to the types that it takes. */
#include "column/print.h"
#include "column/text_facts.h"
#include "column/widen.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/exact.h"
#include "expr/scalar/text.h"

/* Adds what the reader knows about a text column, or else the usual way out. */
static void explain_text(const struct tv_bound *arg, enum tv_type_id wanted, struct tv_error *err)
{
    const struct tv_type other = {.id = wanted};
    if (arg->field.type.id == TV_BOOL && tv_type_is_number(&other))
        tv_hint(err, "int(x) turns a bool into 0 or 1");
    if (tv_type_is_number(&arg->field.type) && (wanted == TV_DATE || wanted == TV_TIME))
        tv_hint(err, "year(x) gives the year of a date; time(x) reads seconds since 1970, and time(x / 1000) "
                     "milliseconds");
    if (arg->field.type.id != TV_STR) return;
    if (arg->kind == TV_BOUND_CONSTANT) {
        if (wanted == TV_BOOL || tv_type_is_number(&other)) tv_hint(err, "quotes make a value text");
        return;
    }
    if (tv_type_is_number(&other))
        tv_hint(err, "convert text by int(), float() or parse_number(); try_float() gives null for a misfit");
    if (wanted == TV_DATE || wanted == TV_TIME)
        tv_hint(err, "convert text by date(), time(), parse_date() or parse_time()");
    tv_field_explain_text(&arg->field, err);
}

tv_status tv_fail_type(const struct tv_expr *call, const struct tv_bound *arg, const char *wanted,
                       struct tv_error *err)
{
    return tv_fail(err, TV_ERR_TYPE_MISMATCH, "in %s, %s is %s, but must be %s", tv_expr_brief(call).text,
                   tv_expr_brief(arg->expr).text, tv_field_type_name(&arg->field), wanted);
}

tv_status tv_fail_constant(const struct tv_bound *call, size_t arg, const char *wanted, struct tv_error *err)
{
    return tv_fail(err, TV_ERR_USAGE, "in %s, %s must be %s", tv_expr_brief(call->expr).text,
                   tv_expr_brief(call->args[arg]->expr).text, wanted);
}

static const char *type_beside(const struct tv_type *type, const struct tv_type *other)
{
    if (type->id != TV_TIME || other->id != TV_TIME) return tv_type_name(type->id);
    return type->utc ? "a UTC instant" : "a wall-clock time";
}

/* A type-mismatch: two arguments of `call` do not go together. */
static tv_status fail_types(const struct tv_expr *call, const struct tv_bound *a, const struct tv_bound *b,
                            struct tv_error *err)
{
    const struct tv_type *const left = &a->field.type, *const right = &b->field.type;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "in %s, %s is %s and %s is %s", tv_expr_brief(call).text,
            tv_expr_brief(a->expr).text, type_beside(left, right), tv_expr_brief(b->expr).text,
            type_beside(right, left));
    if (left->id == TV_TIME && right->id == TV_TIME && left->utc != right->utc)
        tv_hint(err, "with_tz(t, zone) turns an instant into a wall-clock time, and force_tz(t, zone) back");
    explain_text(a, right->id, err);
    explain_text(b, left->id, err);
    return TV_ERR_TYPE_MISMATCH;
}

static struct tv_bound *new_conversion(struct tv_arena *arena, const struct tv_bound *arg,
                                       const struct tv_type *type)
{
    struct tv_bound *const call = tv_bound_new_call(arena, arg->expr, &arg, 1);
    if (call) call->field = (struct tv_field){.type = *type, .nullable = arg->field.nullable};
    return call;
}

tv_status tv_bound_convert(struct tv_arena *arena, const struct tv_bound **arg, const struct tv_type *type,
                           tv_kernel *kernel, const void *data, struct tv_error *err)
{
    struct tv_bound *const call = new_conversion(arena, *arg, type);
    TV_NEED(call, err);
    call->kernel = kernel;
    call->data = data;
    *arg = call;
    return tv_bound_finish(arena, call, err);
}

static tv_status evaluate_widened(const struct tv_bound *bound, const struct tv_scope *scope,
                                  struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *narrow = NULL;
    TV_TRY(tv_scope_evaluate_plain(bound->args[0], scope, &narrow, err));
    const tv_status status =
        tv_vector_widen(narrow, scope->n_rows, tv_arg_type(bound, 0), &bound->field.type, out, err);
    if (status != TV_ERR_OVERFLOW) return status;
    if (err->row != TV_NO_ROW) err->row = tv_scope_row(scope, err->row);
    return tv_error_prefix(err, "in %s, ", tv_expr_brief(bound->expr).text);
}

static tv_status round_to_floats(const struct tv_call *call, struct tv_error *err)
{
    return tv_units_to_floats(call->args[0], call->n_rows, tv_arg_type(call->bound, 0)->scale, call->out->f64,
                              err);
}

tv_status tv_bound_to_float(struct tv_arena *arena, const struct tv_bound **arg, struct tv_error *err)
{
    if ((*arg)->field.type.id == TV_FLOAT) return TV_OK;
    return tv_bound_convert(arena, arg, &(struct tv_type){.id = TV_FLOAT}, round_to_floats, NULL, err);
}

void tv_bound_inherit_spelling(struct tv_bound *call)
{
    for (size_t i = 0; call->field.type.id == TV_DEC && i < call->n_args; i++)
        tv_spelling_inherit(&call->field.spelling, &call->args[i]->field.spelling);
}

tv_status tv_bound_widen(struct tv_arena *arena, const struct tv_bound **arg, const struct tv_type *to,
                         struct tv_error *err)
{
    const struct tv_type *const from = &(*arg)->field.type;
    if (tv_type_equal(from, to)) return TV_OK;
    if (tv_bound_is_null(*arg)) {
        *arg = tv_bound_new_constant(arena, (*arg)->expr, to, NULL);
        TV_NEED(*arg, err);
        return TV_OK;
    }
    const bool is_decimal_literal =
        (*arg)->kind == TV_BOUND_CONSTANT && from->id == TV_DEC && from->scale > 0;
    if (to->id == TV_FLOAT && is_decimal_literal) return tv_bound_to_float(arena, arg, err);
    struct tv_bound *const call = new_conversion(arena, *arg, to);
    TV_NEED(call, err);
    call->evaluate = evaluate_widened;
    call->can_fail = to->id != TV_STR;
    tv_bound_inherit_spelling(call);
    *arg = call;
    return tv_bound_finish(arena, call, err);
}

typedef void printer(struct tv_bytes *out, const struct tv_field *field, const union tv_cell *cell);

TV_INLINE tv_status print_values(const struct tv_call *call, printer *print, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        union tv_cell cell;
        tv_vector_get(call->args[0], row, &cell);
        text.size = 0;
        print(&text, &call->bound->args[0]->field, &cell);
        TV_NEED(!text.failed && tv_vector_set_text(call->out, row, text.data, text.size), err);
    }
    return TV_OK;
}

static tv_status print_as_cells(const struct tv_call *call, struct tv_error *err)
{
    return print_values(call, tv_print_cell, err);
}

static tv_status print_within_text(const struct tv_call *call, struct tv_error *err)
{
    return print_values(call, tv_print_within_text, err);
}

static tv_status convert_to_text(struct tv_arena *arena, const struct tv_bound **arg, tv_kernel *print,
                                 struct tv_error *err)
{
    const struct tv_type text = {.id = TV_STR};
    TV_TRY(tv_bound_beside(arena, arg, &text, err));
    const enum tv_type_id id = (*arg)->field.type.id;
    if (id == TV_STR || id == TV_FACTOR) return tv_bound_widen(arena, arg, &text, err);
    return tv_bound_convert(arena, arg, &text, print, NULL, err);
}

tv_status tv_bound_print(struct tv_arena *arena, const struct tv_bound **arg, struct tv_error *err)
{
    return convert_to_text(arena, arg, print_as_cells, err);
}

#define ONE(id) (1U << (id))
#define NUMBERS (ONE(TV_INT) | ONE(TV_DEC) | ONE(TV_FLOAT))

static const struct parameter {
    const char *wanted;
    unsigned types;
    enum tv_type_id usual; /* what a literal stands beside; a float or text is converted to */
    char letter;
} parameters[] = {
    {"bool", ONE(TV_BOOL), TV_BOOL, 'b'},
    {"an int", ONE(TV_INT), TV_INT, 'i'},
    {"a number", NUMBERS, TV_INT, 'n'},
    {"a number", NUMBERS, TV_FLOAT, 'f'},
    {"a date or time", ONE(TV_DATE) | ONE(TV_TIME), TV_DATE, 't'},
    {"text", ONE(TV_STR) | ONE(TV_FACTOR), TV_STR, 's'},
};

static tv_status take_whole(const struct tv_call *call, struct tv_error *err)
{
    const tv_i128 one = tv_power_of_ten(tv_arg_type(call->bound, 0)->scale);
    TV_EACH_ROW (call, row) {
        const tv_i128 units = tv_arg_units(call, 0, row);
        if (units % one != 0 || !tv_fits_64(units / one))
            return tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, "is not an int", err);
        call->out->i64[row] = (int64_t)(units / one);
    }
    return TV_OK;
}

/* As the numbers of --live are, whose first had no decimals. */
static bool may_be_whole(const struct tv_field *field)
{
    return field->type.id == TV_DEC && field->spelling.is_fixed_point && field->spelling.min_decimals == 0;
}

static tv_status fit(struct tv_arena *arena, const struct tv_expr *call, const struct tv_bound **arg,
                     const struct parameter *parameter, struct tv_error *err)
{
    const struct tv_type usual = {.id = parameter->usual};
    TV_TRY(tv_bound_beside(arena, arg, &usual, err));
    if (parameter->types & ONE((*arg)->field.type.id)) {
        if (usual.id == TV_FLOAT) return tv_bound_to_float(arena, arg, err);
        return usual.id == TV_STR ? tv_bound_widen(arena, arg, &usual, err) : TV_OK;
    }
    if (usual.id == TV_INT && may_be_whole(&(*arg)->field))
        return tv_bound_convert(arena, arg, &usual, take_whole, NULL, err);
    tv_fail_type(call, *arg, parameter->wanted, err);
    if (usual.id == TV_STR) return tv_hint(err, "str(x) turns a value into text");
    explain_text(*arg, usual.id, err);
    return TV_ERR_TYPE_MISMATCH;
}

tv_status tv_bound_expect(struct tv_arena *arena, const struct tv_expr *call, const struct tv_bound **arg,
                          char letter, struct tv_error *err)
{
    if ((*arg)->field.type.id == TV_NULL) return TV_OK;
    const char small = (char)(letter | 0x20);
    if (!strchr("pwk", small))
        TV_TRY(tv_bound_use(arena, arg, strchr("inf", small) ? TV_USE_NUMBER : TV_USE_VALUE, err));
    if (small == 'n' || small == 'f') TV_TRY(tv_bound_as_printed(arena, arg, err));
    if (small == 'p') TV_TRY(tv_bound_print(arena, arg, err));
    if (small == 'w') TV_TRY(convert_to_text(arena, arg, print_within_text, err));
    for (size_t i = 0; i < TV_COUNT(parameters); i++)
        if (parameters[i].letter == small) TV_TRY(fit(arena, call, arg, &parameters[i], err));
    if (letter == small || (*arg)->kind == TV_BOUND_CONSTANT) return TV_OK;
    return tv_fail(err, TV_ERR_TYPE_MISMATCH, "in %s, %s must be a constant", tv_expr_brief(call).text,
                   tv_expr_brief((*arg)->expr).text);
}

/* How strongly an argument's type decides those of the literals beside it. */
static int authority(const struct tv_bound *arg)
{
    if (arg->field.type.id == TV_NULL) return 0;
    if (arg->literal) return arg->expr->kind == TV_EXPR_ARGUMENT ? 0 : 1;
    if (arg->field.type.utc) return 4;
    return arg->field.type.id == TV_DEC || arg->field.type.id == TV_TIME ? 3 : 2;
}

/* Whether every value of an int or dec still fits 64 bits at a scale, as the 0 in coalesce(x, 0) does. */
static bool stays_narrow(const struct tv_bound *arg, unsigned scale)
{
    const struct tv_type *const type = &arg->field.type;
    if (tv_bound_is_null(arg) || (!type->wide && type->scale == scale)) return true;
    tv_i128 units = 0;
    return arg->kind == TV_BOUND_CONSTANT && !type->wide &&
           tv_units_shift(arg->cell.i64, scale - type->scale, &units) && tv_fits_64(units);
}

tv_status tv_bound_meet(struct tv_arena *arena, const struct tv_expr *call, const struct tv_bound **args,
                        size_t n_args, struct tv_type *type, struct tv_error *err)
{
    bool has_number = false;
    for (size_t i = 0; i < n_args; i++)
        has_number |= tv_type_is_number(&(struct tv_type){.id = tv_field_shown(&args[i]->field).type.id});
    for (size_t i = 0; i < n_args; i++) {
        TV_TRY(tv_bound_use(arena, &args[i], has_number ? TV_USE_NUMBER : TV_USE_VALUE, err));
        TV_TRY(tv_bound_as_printed(arena, &args[i], err));
    }

    const struct tv_bound *leader = args[0];
    for (size_t i = 1; i < n_args; i++)
        if (authority(args[i]) > authority(leader)) leader = args[i];

    *type = (struct tv_type){.id = TV_NULL};
    const struct tv_bound *first_typed = args[0];
    for (size_t i = 0; i < n_args; i++) {
        if (authority(leader) > 0) TV_TRY(tv_bound_beside(arena, &args[i], &leader->field.type, err));
        if (type->id == TV_NULL) first_typed = args[i];
        const struct tv_type so_far = *type;
        if (!tv_type_unify(&so_far, &args[i]->field.type, type))
            return fail_types(call, first_typed, args[i], err);
    }
    type->wide = false;
    for (size_t i = 0; type->id == TV_DEC && i < n_args; i++)
        type->wide |= !stays_narrow(args[i], type->scale);
    return TV_OK;
}
