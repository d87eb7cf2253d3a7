/* Each kernel has a loop without checks for a batch whose values fit 64 bits, and a general one. */
#include "expr/scalar/dec_arithmetic.h"

#include "column/units.h"
#include "expr/literal.h"
#include "expr/scalar/arithmetic.h"
#include "expr/scalar/decimal.h"
#include "value/exact.h"

struct operand {
    const struct tv_vector *vector;
    size_t step;
    tv_i128 factor; /* brings it to the scale of the other operand */
};

static struct operand operand_of(const struct tv_call *call, size_t arg, const struct tv_vector *vector)
{
    const unsigned own = tv_arg_type(call->bound, arg)->scale,
                   other = tv_arg_type(call->bound, 1 - arg)->scale;
    return (struct operand){vector, tv_step(vector), tv_power_of_ten(own < other ? other - own : 0)};
}

static bool is_narrow(const struct operand *operand)
{
    return operand->vector->storage == TV_STORE_I64 && tv_fits_64(operand->factor);
}

TV_INLINE tv_i128 units_at(const struct operand *operand, size_t row)
{
    if (operand->vector->storage == TV_STORE_I128) return operand->vector->i128[row * operand->step];
    return operand->vector->i64[row * operand->step];
}

TV_INLINE bool scaled_at(const struct operand *operand, size_t row, tv_i128 *units)
{
    *units = units_at(operand, row);
    return operand->factor == 1 || tv_units_multiply(*units, operand->factor, units);
}

/* Two words and their factors give a sum or a product of fewer than 38 digits, so nothing overflows. */
TV_INLINE void combine_words(const struct tv_call *call, const struct operand *x, const struct operand *y,
                             bool multiplies, size_t x_step, size_t y_step)
{
    const int64_t *const xs = x->vector->i64, *const ys = y->vector->i64;
    const int64_t x_factor = (int64_t)x->factor,
                  y_factor = (int64_t)(call->bound->variant == TV_SUBTRACT ? -y->factor : y->factor);
    tv_i128 *restrict const out = call->out->i128;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++) {
        const int64_t a = xs[i * x_step], b = ys[i * y_step];
        out[i] = multiplies ? (tv_i128)a * b : (tv_i128)a * x_factor + (tv_i128)b * y_factor;
    }
}

/* Calls a loop with its steps as constants. */
#define BY_STEPS(x, y, loop, ...) \
    (!(y).step ? loop(__VA_ARGS__, 1, 0) : !(x).step ? loop(__VA_ARGS__, 0, 1) : loop(__VA_ARGS__, 1, 1))

static bool combine_row(enum tv_operation operation, const struct operand *x, const struct operand *y,
                        size_t row, tv_i128 *result)
{
    if (operation == TV_MULTIPLY) return tv_units_multiply(units_at(x, row), units_at(y, row), result);
    tv_i128 a = 0, b = 0;
    return scaled_at(x, row, &a) && scaled_at(y, row, &b) &&
           !__builtin_add_overflow(a, operation == TV_SUBTRACT ? -b : b, result) && tv_units_fit(*result);
}

tv_status tv_combine_decs(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *xs = tv_vector_narrowed(call->args[0], call->n_rows);
    TV_AUTO_VECTOR struct tv_vector *ys = tv_vector_narrowed(call->args[1], call->n_rows);
    TV_NEED(xs && ys, err);
    const struct operand x = operand_of(call, 0, xs), y = operand_of(call, 1, ys);
    const enum tv_operation operation = (enum tv_operation)call->bound->variant;
    if (!is_narrow(&x) || !is_narrow(&y)) {
        TV_EACH_ROW (call, row)
            if (!combine_row(operation, &x, &y, row, &call->out->i128[row]))
                return tv_call_overflow(call, row, 2, err);
    } else if (operation == TV_MULTIPLY) {
        BY_STEPS(x, y, combine_words, call, &x, &y, true);
    } else {
        BY_STEPS(x, y, combine_words, call, &x, &y, false);
    }
    return TV_OK;
}

/* Returns how many zeros it took off the end. */
static int strip_zeros(tv_i128 *units)
{
    int n_zeros = 0;
    for (int step = 16; step > 0; step /= 2) {
        const struct tv_division division = tv_divide(*units, tv_power_of_ten((unsigned)step));
        if (division.remainder != 0) continue;
        *units = division.quotient;
        n_zeros += step;
    }
    return n_zeros;
}

tv_status tv_multiply_fixed(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        tv_i128 x = tv_arg_units(call, 0, row), y = tv_arg_units(call, 1, row), product = 0;
        int scale = tv_arg_type(call->bound, 0)->scale + tv_arg_type(call->bound, 1)->scale -
                    strip_zeros(&x) - strip_zeros(&y);
        /* Each factor keeps at least 19 digits. */
        for (; scale > TV_FIXED_SCALE && !tv_units_multiply(x, y, &product); scale--) {
            tv_i128 *const longer = tv_magnitude(x) > tv_magnitude(y) ? &x : &y;
            *longer = tv_divide_nearest(*longer, 10);
        }
        if (!tv_units_multiply(x, y, &product) || !tv_units_to_fixed(product, scale, &call->out->i128[row])) {
            tv_call_fail(call, row, 2, TV_ERR_OVERFLOW,
                         "give a result that does not fit 20 digits before the point and 18 after it", err);
            return tv_hint(err,
                           "round(x, n) fixes the decimals of an operand, and float(x) gives up exactness");
        }
    }
    return TV_OK;
}

/* Whether every value is an exact float, also at the common scale. */
static bool is_small(const struct operand *operand, size_t n_rows)
{
    if (!is_narrow(operand)) return false;
    const uint64_t most = tv_units_bound(operand->vector->i64, operand->step ? n_rows : 1) + 1;
    return most < TV_SMALL_UNITS && most * operand->factor <= (tv_i128)1 << 53;
}

TV_INLINE void divide_by_steps(const struct tv_call *call, const struct operand *x, const struct operand *y,
                               size_t x_step, size_t y_step)
{
    const int64_t *const xs = x->vector->i64, *const ys = y->vector->i64;
    const double x_factor = (double)(int64_t)x->factor, y_factor = (double)(int64_t)y->factor;
    double *restrict const out = call->out->f64;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++)
        out[i] = tv_canonical(tv_small_float(xs[i * x_step]) * x_factor /
                              (tv_small_float(ys[i * y_step]) * y_factor));
}

TV_WIDE_LOOPS static void divide_small(const struct tv_call *call, const struct operand *x,
                                       const struct operand *y)
{
    BY_STEPS(*x, *y, divide_by_steps, call, x, y);
}

static double divide_row(const struct operand *x, const struct operand *y, size_t row)
{
    const tv_i128 x_units = units_at(x, row), y_units = units_at(y, row);
    if (x_units == 0 || y_units == 0) return tv_canonical((double)x_units / (double)y_units);
    tv_i128 a = 0, b = 0;
    if (scaled_at(x, row, &a) && scaled_at(y, row, &b) && tv_magnitude(b) <= UINT64_MAX)
        return tv_round_quotient(b < 0 ? -a : a, 0, (uint64_t)tv_magnitude(b));
    struct tv_exact dividend, divisor;
    tv_exact_set(&dividend, y_units < 0 ? -x_units : x_units, 0);
    tv_exact_set(&divisor, (tv_i128)tv_magnitude(y_units), 0);
    tv_exact_times(&dividend, x->factor);
    tv_exact_times(&divisor, y->factor);
    return tv_exact_ratio(&dividend, &divisor);
}

tv_status tv_divide_decs(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *xs = tv_vector_narrowed(call->args[0], call->n_rows);
    TV_AUTO_VECTOR struct tv_vector *ys = tv_vector_narrowed(call->args[1], call->n_rows);
    TV_NEED(xs && ys, err);
    const struct operand x = operand_of(call, 0, xs), y = operand_of(call, 1, ys);
    if (is_small(&x, call->n_rows) && is_small(&y, call->n_rows)) {
        divide_small(call, &x, &y);
        return TV_OK;
    }
    TV_EACH_ROW (call, row)
        call->out->f64[row] = divide_row(&x, &y, row);
    return TV_OK;
}

/* Floats divide several at a time, and their quotient of two 32-bit integers has the right whole part. */
TV_WIDE_LOOPS static void divide_ints_by(const struct tv_call *call, int32_t divisor, bool rounds_down,
                                         bool keeps_remainder)
{
    const int64_t *const xs = call->args[0]->i64;
    int64_t *restrict const out = call->out->i64;
    const int32_t lowers = -(int32_t)rounds_down, keeps = -(int32_t)keeps_remainder;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++) {
        const int32_t x = (int32_t)xs[i], cut = (int32_t)(x / (double)divisor), rest = x - cut * divisor;
        const int32_t borrow = -(rest < 0) & lowers;
        out[i] = ((rest + (borrow & divisor)) & keeps) | ((cut + borrow) & ~keeps);
    }
}

tv_status tv_divide_decs_wholly(const struct tv_call *call, struct tv_error *err)
{
    const struct operand x = operand_of(call, 0, call->args[0]), y = operand_of(call, 1, call->args[1]);
    const tv_i128 one = tv_power_of_ten(call->bound->field.type.scale);
    const bool rounds_down = tv_operation_floors(call->bound->variant),
               keeps_remainder = tv_operation_gives_remainder(call->bound->variant);
    if (call->bound->field.type.id == TV_INT && is_narrow(&x) && is_narrow(&y) && x.step && !y.step &&
        y.vector->i64[0] > 0 && y.vector->i64[0] <= INT32_MAX &&
        tv_units_bound(x.vector->i64, call->n_rows) <= INT32_MAX) {
        divide_ints_by(call, (int32_t)y.vector->i64[0], rounds_down, keeps_remainder);
        return TV_OK;
    }
    TV_EACH_ROW (call, row) {
        if (units_at(&y, row) == 0) {
            TV_NEED(tv_vector_set_null(call->out, row), err);
            continue;
        }
        tv_i128 a = 0, b = 0;
        if (!scaled_at(&x, row, &a) || !scaled_at(&y, row, &b)) return tv_call_overflow(call, row, 2, err);
        const struct tv_division division = rounds_down ? tv_divide_down(a, b) : tv_divide(a, b);
        tv_i128 result = division.remainder;
        const bool fits = keeps_remainder || tv_units_multiply(division.quotient, one, &result);
        if (!fits || !tv_store_units(call->out, row, result)) return tv_call_overflow(call, row, 2, err);
    }
    return TV_OK;
}

static tv_status multiply_by_data(const struct tv_call *call, struct tv_error *err)
{
    const tv_i128 factor = *(const tv_i128 *)call->bound->data;
    for (size_t i = 0; i < call->n_rows; i++)
        if (!tv_units_multiply(tv_arg_units(call, 0, i), factor, &call->out->i128[i]))
            return tv_call_overflow(call, i, 2, err);
    return TV_OK;
}

tv_status tv_bind_point_move(struct tv_arena *arena, struct tv_bound *call, bool *moves, struct tv_error *err)
{
    const struct tv_type *const from = tv_arg_type(call, 0);
    struct tv_power_of_ten divisor;
    *moves = tv_expr_power_of_ten(call->args[1]->expr, &divisor) &&
             from->scale + divisor.exponent <= TV_DEC_MAX_DIGITS && 1 - divisor.exponent <= TV_DEC_MAX_DIGITS;
    if (!*moves) return TV_OK;
    const int moved_scale = from->scale + divisor.exponent, scale = TV_MAX(moved_scale, 1);
    const tv_i128 factor = tv_power_of_ten((unsigned)(scale - moved_scale)) * (divisor.negative ? -1 : 1);
    call->field.type =
        (struct tv_type){.id = TV_DEC, .scale = (uint8_t)scale, .wide = from->wide || factor != 1};
    call->field.spelling = TV_FLOAT_LIKE_SPELLING;
    tv_bound_inherit_spelling(call);
    call->can_fail = scale > moved_scale;
    if (factor == 1) {
        call->evaluate = tv_evaluate_first_arg;
        return TV_OK;
    }
    call->kernel = multiply_by_data;
    TV_NEED(call->data = tv_arena_copy(arena, &factor, 1, sizeof factor), err);
    return TV_OK;
}
