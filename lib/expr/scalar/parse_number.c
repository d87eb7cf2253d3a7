/* parse_number: amounts as people write them. */
#include "column/text_facts.h"
#include "expr/scalar/cast.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/money.h"
#include "value/parse.h"

enum { MAX_EXPONENT = 999 };

static char decimal_mark_of(const struct tv_bound *call)
{
    if (call->n_args < 2) return '.';
    return (char)(tv_str_size(&call->args[1]->cell.str) == 1 ? call->args[1]->cell.str.bytes[0] : 0);
}

/* Reads a plain number, which may have an exponent. False if a fixed point cannot hold it. */
static bool parse_units(const struct tv_bytes *plain, tv_i128 *units)
{
    size_t n_bytes = 0;
    while (n_bytes < plain->size && (plain->data[n_bytes] | 0x20) != 'e')
        n_bytes++;
    int64_t exponent = 0;
    unsigned scale = 0;
    tv_i128 digits = 0;
    if (n_bytes < plain->size &&
        !tv_parse_int(plain->data + n_bytes + 1, plain->size - n_bytes - 1, &exponent))
        return false;
    if (exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT ||
        !tv_parse_dec(plain->data, n_bytes, &digits, &scale))
        return false;
    return tv_units_to_fixed(digits, scale - exponent, units);
}

static bool is_number(struct tv_span text, char decimal_mark, struct tv_bytes *plain)
{
    double value = 0;
    plain->size = 0;
    return tv_money_simplify(text, decimal_mark, plain) && !plain->failed &&
           tv_parse_float(plain->data, plain->size, &value);
}

static tv_status refuse(const struct tv_call *call, size_t row, struct tv_bytes *plain, struct tv_error *err)
{
    const char decimal_mark = decimal_mark_of(call->bound), other_mark = decimal_mark == '.' ? ',' : '.';
    if (call->bound->variant == TV_MISFIT_FAILS &&
        is_number(tv_arg_text(call, 0, row), decimal_mark, plain)) {
        tv_call_fail(call, row, 1, TV_ERR_OVERFLOW, "does not fit 20 digits before the point and 18 after it",
                     err);
        return tv_hint(err, "float(parse_number(x)) gives the nearest float");
    }
    const char *const problem =
        decimal_mark == '.' ? "is not a number with a decimal point" : "is not a number with a decimal comma";
    const tv_status status = tv_call_misfit(call, row, problem, err);
    if (status != TV_ERR_BAD_INPUT) return status;
    if (is_number(tv_arg_text(call, 0, row), other_mark, plain))
        return tv_hint(err, "name the decimal mark, as in parse_number(x, \"%c\")", other_mark);
    return tv_hint(err,
                   "str_replace() can take off a unit first; try_parse_number gives null for such a value");
}

static tv_status parse_numbers(const struct tv_call *call, struct tv_error *err)
{
    const char decimal_mark = decimal_mark_of(call->bound);
    struct tv_vector *const out = call->out;
    TV_AUTO_BYTES struct tv_bytes plain = {0};
    TV_EACH_ROW (call, row) {
        plain.size = 0;
        const bool is_money = tv_money_simplify(tv_arg_text(call, 0, row), decimal_mark, &plain);
        TV_NEED(!plain.failed, err);
        if (is_money && (out->storage == TV_STORE_F64 ? tv_parse_float(plain.data, plain.size, &out->f64[row])
                                                      : parse_units(&plain, &out->i128[row])))
            continue;
        TV_TRY(refuse(call, row, &plain, err));
    }
    return TV_OK;
}

bool tv_parse_number_as_float(struct tv_bound *cast)
{
    if (cast->args[0]->kernel != parse_numbers) return false;
    *cast = *cast->args[0];
    cast->field = (struct tv_field){.type.id = TV_FLOAT, .nullable = cast->field.nullable};
    return true;
}

/* For numbers, and text whose reader has found their scale. */
static tv_status bind_plain(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    call->field.type = *tv_arg_type(call, 0);
    call->kernel = NULL;
    call->evaluate = tv_evaluate_first_arg;
    call->can_fail = false;
    if (call->field.type.id == TV_FLOAT) return TV_OK;
    if (call->field.type.scale == 0)
        call->field.type = (struct tv_type){.id = TV_DEC, .scale = 1, .wide = true};
    call->field.spelling = TV_FLOAT_LIKE_SPELLING;
    tv_bound_inherit_spelling(call);
    return tv_bound_widen(arena, &call->args[0], &call->field.type, err);
}

static tv_status bind(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (decimal_mark_of(call) != '.' && decimal_mark_of(call) != ',')
        return tv_fail_constant(call, 1, "\".\" or \",\"", err);
    const struct tv_field *const text = &call->args[0]->field, values = tv_field_of_values(text);
    if (tv_type_is_number(&values.type) &&
        (call->n_args == 1 || text->text.has_decimal_comma == (decimal_mark_of(call) == ',')))
        TV_TRY(tv_bound_use(binder->arena, &call->args[0], TV_USE_ORDER, err));
    if (tv_type_is_number(tv_arg_type(call, 0)) && !call->args[0]->literal)
        return bind_plain(binder->arena, call, err);
    call->field.type = (struct tv_type){.id = TV_DEC, .scale = TV_FIXED_SCALE, .wide = true};
    call->field.spelling = TV_FLOAT_LIKE_SPELLING;
    call->field.spelling.is_fixed_point = true;
    call->field.nullable |= call->variant == TV_MISFIT_IS_NULL;
    TV_TRY(tv_bound_expect(binder->arena, call->expr, &call->args[0], 'p', err));
    if (call->args[0]->kind != TV_BOUND_CONSTANT) return TV_OK;

    TV_AUTO_BYTES struct tv_bytes plain = {0};
    tv_i128 unused = 0;
    if (is_number(tv_span_of(&call->args[0]->cell.str), decimal_mark_of(call), &plain) &&
        !parse_units(&plain, &unused))
        call->field = (struct tv_field){.type.id = TV_FLOAT, .nullable = call->field.nullable};
    TV_NEED(!plain.failed, err);
    return TV_OK;
}

const struct tv_scalar_class tv_parse_number_class = {"aS", TV_DEC, .bind = bind, .kernel = parse_numbers};
