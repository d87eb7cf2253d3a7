#include "expr/scalar/arithmetic.h"

#include "expr/scalar/dec_arithmetic.h"
#include "expr/scalar/real.h"

/* A dec product with more decimals than this is a float. */
enum { MAX_PRODUCT_SCALE = 24 };

tv_status tv_call_overflow(const struct tv_call *call, size_t row, size_t n_shown, struct tv_error *err)
{
    static const char *const problems[2][2] = {
        {"gives a result that does not fit an int", "give a result that does not fit an int"},
        {"gives a result of more than 38 digits", "give a result of more than 38 digits"},
    };
    const bool is_dec = call->bound->field.type.id == TV_DEC;
    tv_call_fail(call, row, n_shown, TV_ERR_OVERFLOW, problems[is_dec][n_shown > 1], err);
    return tv_hint(err, is_dec
                            ? "round(x, n) leaves an operand fewer decimals, and float(x) gives up exactness"
                            : "dec(x, 0) has room for 38 digits, and float(x) gives up exactness");
}

/* Calls a loop with its steps as constants, so that each of its three shapes is vectorised. */
#define BY_SHAPE(loop, call, operation)                        \
    (!tv_step((call)->args[1])   ? loop(call, operation, 1, 0) \
     : !tv_step((call)->args[0]) ? loop(call, operation, 0, 1) \
                                 : loop(call, operation, 1, 1))

/* Sets the top bit of *overflows if the result has wrapped. */
TV_INLINE int64_t combine_ints(enum tv_operation operation, int64_t x, int64_t y, uint64_t *overflows)
{
    const uint64_t a = (uint64_t)x, b = (uint64_t)y;
    if (operation == TV_MULTIPLY) {
        int64_t product = 0;
        *overflows |= (uint64_t)__builtin_mul_overflow(x, y, &product) << 63;
        return product;
    }
    const uint64_t result = operation == TV_ADD ? a + b : a - b;
    *overflows |= (operation == TV_ADD ? result ^ b : a ^ b) & (result ^ a);
    return (int64_t)result;
}

TV_INLINE bool ints_fit(const struct tv_call *call, enum tv_operation operation, size_t x_step, size_t y_step)
{
    const int64_t *const x = call->args[0]->i64, *const y = call->args[1]->i64;
    int64_t *restrict const out = call->out->i64;
    uint64_t overflows = 0;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++)
        out[i] = combine_ints(operation, x[i * x_step], y[i * y_step], &overflows);
    return overflows >> 63 == 0;
}

static tv_status compute_ints(const struct tv_call *call, struct tv_error *err)
{
    const enum tv_operation operation = (enum tv_operation)call->bound->variant;
    if (operation == TV_ADD && BY_SHAPE(ints_fit, call, TV_ADD)) return TV_OK;
    if (operation == TV_SUBTRACT && BY_SHAPE(ints_fit, call, TV_SUBTRACT)) return TV_OK;
    if (operation == TV_MULTIPLY && BY_SHAPE(ints_fit, call, TV_MULTIPLY)) return TV_OK;
    TV_EACH_ROW (call, row) {
        uint64_t overflows = 0;
        combine_ints(operation, TV_ARG(call, 0, i64, row), TV_ARG(call, 1, i64, row), &overflows);
        if (overflows >> 63) return tv_call_overflow(call, row, 2, err);
    }
    return TV_OK;
}

TV_INLINE tv_status combine_floats(const struct tv_call *call, enum tv_operation operation, size_t x_step,
                                   size_t y_step)
{
    const double *const x = call->args[0]->f64, *const y = call->args[1]->f64;
    double *restrict const out = call->out->f64;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++) {
        const double a = x[i * x_step], b = y[i * y_step];
        if (operation == TV_ADD) out[i] = tv_canonical(a + b);
        if (operation == TV_SUBTRACT) out[i] = tv_canonical(a - b);
        if (operation == TV_MULTIPLY) out[i] = tv_canonical(a * b);
        if (operation == TV_DIVIDE) out[i] = tv_canonical(a / b);
    }
    return TV_OK;
}

static tv_status compute_floats(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    if (call->bound->variant == TV_ADD) return BY_SHAPE(combine_floats, call, TV_ADD);
    if (call->bound->variant == TV_SUBTRACT) return BY_SHAPE(combine_floats, call, TV_SUBTRACT);
    if (call->bound->variant == TV_MULTIPLY) return BY_SHAPE(combine_floats, call, TV_MULTIPLY);
    return BY_SHAPE(combine_floats, call, TV_DIVIDE);
}

/* fmod is exact, and so the same in every C library. */
static tv_status divide_floats_wholly(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        const double x = TV_ARG(call, 0, f64, row), y = TV_ARG(call, 1, f64, row);
        if (y == 0) {
            TV_NEED(tv_vector_set_null(call->out, row), err);
            continue;
        }
        double remainder = fmod(x, y);
        double quotient = isinf(x) ? x / y : round((x - remainder) / y);
        if (tv_operation_floors(call->bound->variant) && remainder != 0 && (remainder < 0) != (y < 0)) {
            remainder += y;
            quotient -= 1;
        }
        /* Adding zero turns -0.0 into 0.0. */
        call->out->f64[row] =
            tv_canonical((tv_operation_gives_remainder(call->bound->variant) ? remainder : quotient) + 0.0);
    }
    return TV_OK;
}

static bool is_moment(const struct tv_type *type)
{
    return type->id == TV_DATE || type->id == TV_TIME;
}

static bool is_nonzero_constant(const struct tv_bound *arg)
{
    if (arg->kind != TV_BOUND_CONSTANT) return false;
    if (arg->field.type.id == TV_FLOAT) return arg->cell.f64 != 0;
    return arg->field.type.wide ? arg->cell.i128 != 0 : arg->cell.i64 != 0;
}

static tv_status bind_floats(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    call->field.type = (struct tv_type){.id = TV_FLOAT};
    call->kernel = call->variant >= TV_FLOOR_DIVIDE ? divide_floats_wholly : compute_floats;
    call->can_fail = false;
    TV_TRY(tv_bound_to_float(arena, &call->args[0], err));
    return tv_bound_to_float(arena, &call->args[1], err);
}

static tv_status expect_numbers(struct tv_arena *arena, struct tv_bound *call, struct tv_type *met,
                                struct tv_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        const tv_status status = tv_bound_expect(arena, call->expr, &call->args[i], 'n', err);
        const bool joins_text = call->variant == TV_ADD && tv_arg_type(call, 0)->id == TV_STR &&
                                tv_arg_type(call, 1)->id == TV_STR;
        if (status == TV_ERR_TYPE_MISMATCH && joins_text) return tv_hint(err, "str_c(a, b) joins text");
        TV_TRY(status);
    }
    return tv_bound_meet(arena, call->expr, call->args, 2, met, err);
}

static tv_status bind_division(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    bool moves_point = false;
    TV_TRY(tv_bind_point_move(arena, call, &moves_point, err));
    if (moves_point) return TV_OK;
    call->field.type = (struct tv_type){.id = TV_FLOAT};
    call->kernel = tv_divide_decs;
    return TV_OK;
}

static tv_status bind_arithmetic(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (call->variant <= TV_SUBTRACT && (is_moment(tv_arg_type(call, 0)) || is_moment(tv_arg_type(call, 1))))
        return tv_bind_time_arithmetic(binder, call, err);
    struct tv_type *const type = &call->field.type;
    TV_TRY(expect_numbers(binder->arena, call, type, err));
    if (call->variant >= TV_FLOOR_DIVIDE && !is_nonzero_constant(call->args[1])) call->field.nullable = true;
    if (type->id == TV_DEC) type->wide = true;
    if (call->variant == TV_MULTIPLY && type->id == TV_DEC &&
        (call->args[0]->field.spelling.is_fixed_point || call->args[1]->field.spelling.is_fixed_point)) {
        type->scale = TV_FIXED_SCALE;
        call->kernel = tv_multiply_fixed;
        tv_bound_inherit_spelling(call);
        return TV_OK;
    }
    if (call->variant == TV_MULTIPLY)
        type->scale = (uint8_t)(tv_arg_type(call, 0)->scale + tv_arg_type(call, 1)->scale);
    if (type->id == TV_FLOAT || (call->variant == TV_MULTIPLY && type->scale > MAX_PRODUCT_SCALE))
        return bind_floats(binder->arena, call, err);

    if (call->variant == TV_DIVIDE) return bind_division(binder->arena, call, err);
    call->kernel = call->variant >= TV_FLOOR_DIVIDE ? tv_divide_decs_wholly
                   : type->id == TV_INT             ? compute_ints
                                                    : tv_combine_decs;
    tv_bound_inherit_spelling(call);
    return TV_OK;
}

static tv_status negate(const struct tv_call *call, struct tv_error *err)
{
    for (size_t i = 0; i < call->n_rows; i++) {
        if (call->out->storage == TV_STORE_F64)
            call->out->f64[i] = tv_canonical(-call->args[0]->f64[i]);
        else if (!tv_store_units(call->out, i, -tv_arg_units(call, 0, i)))
            return tv_call_overflow(call, i, 1, err);
    }
    return TV_OK;
}

tv_status tv_bind_same_number(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.type = *tv_arg_type(call, 0);
    call->field.type.wide = call->field.type.id == TV_DEC;
    call->can_fail &= call->field.type.id != TV_FLOAT;
    tv_bound_inherit_spelling(call);
    return TV_OK;
}

static const struct tv_scalar_class arithmetic_class = {"a", TV_NULL, .bind = bind_arithmetic};
static const struct tv_scalar_class negation_class = {"n", TV_NULL, .bind = tv_bind_same_number,
                                                      .kernel = negate};

static const struct tv_function functions[] = {
    {"+", "x + y", "the sum; a date plus an int adds days, and a time plus a number seconds", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_ARITHMETIC, &arithmetic_class, TV_ADD},
    {"-", "x - y", "the difference; between dates in days, and between times in seconds", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_ARITHMETIC, &arithmetic_class, TV_SUBTRACT},
    {"*", "x * y", "the product; that of decs adds their scales, and is a float past 24", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_ARITHMETIC, &arithmetic_class, TV_MULTIPLY},
    {"/", "x / y", "the quotient, as a float; a literal power of ten moves the point of an int or dec",
     TV_SCALAR, 2, 2, TV_ARITHMETIC, &arithmetic_class, TV_DIVIDE},
    {"//", "x // y", "the quotient rounded down; null if y is zero", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_ARITHMETIC, &arithmetic_class, TV_FLOOR_DIVIDE},
    {"%", "x % y", "what // leaves, with the sign of y", TV_SCALAR, 2, 2, TV_CAN_FAIL | TV_ARITHMETIC,
     &arithmetic_class, TV_MODULO},
    {"^", "x ^ y", "the power, as a float", TV_SCALAR, 2, 2, TV_ARITHMETIC, &tv_real_class, TV_POWER},
    {"neg", "-x", "the negative", TV_SCALAR, 1, 1, TV_CAN_FAIL, &negation_class, 0},
    {"quotient", "x, y", "the quotient rounded toward zero, as in SQL; null if y is zero", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &arithmetic_class, TV_QUOTIENT},
    {"remainder", "x, y", "what quotient leaves, with the sign of x", TV_SCALAR, 2, 2, TV_CAN_FAIL,
     &arithmetic_class, TV_REMAINDER},
};

const struct tv_family tv_arithmetic_family = {"Arithmetic", TV_COUNT(functions), functions};
