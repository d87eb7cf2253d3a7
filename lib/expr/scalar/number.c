#include "column/units.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/form.h"
#include "expr/scalar/real.h"
#include "expr/scalar/sql.h"
#include "expr/scalar/text.h"

static tv_status absolute(const struct tv_call *call, struct tv_error *err)
{
    for (size_t i = 0; i < call->n_rows; i++) {
        if (call->out->storage == TV_STORE_F64) {
            call->out->f64[i] = tv_canonical(fabs(call->args[0]->f64[i]));
            continue;
        }
        const tv_i128 units = tv_arg_units(call, 0, i);
        if (!tv_store_units(call->out, i, units < 0 ? -units : units))
            return tv_call_overflow(call, i, 1, err);
    }
    return TV_OK;
}

static tv_status sign(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        const double x = call->args[0]->f64[row];
        call->out->i64[row] = (x > 0) - (x < 0);
        if (isnan(x)) TV_NEED(tv_vector_set_null(call->out, row), err);
    }
    return TV_OK;
}

static tv_status bind_sign(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    call->field.nullable |= tv_arg_type(call, 0)->id == TV_FLOAT;
    return tv_bound_expect(binder->arena, call->expr, &call->args[0], 'f', err);
}

enum rounding { ROUND, FLOOR, CEIL };

/* No float has digits further from the point than this. */
enum { MAX_DECIMALS = 400 };

static int64_t decimals_of(const struct tv_bound *call)
{
    return call->n_args > 1 ? TV_MAX(-MAX_DECIMALS, TV_MIN(call->args[1]->cell.i64, MAX_DECIMALS)) : 0;
}

static tv_status round_floats(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const int64_t n_decimals = decimals_of(call->bound);
    const int rounding = call->bound->variant;
    for (size_t i = 0; i < call->n_rows; i++) {
        const double x = call->args[0]->f64[i];
        /* Adding zero turns -0.0 into 0.0. */
        call->out->f64[i] = rounding == ROUND ? tv_round_float(x, n_decimals)
                                              : tv_canonical((rounding == FLOOR ? floor(x) : ceil(x)) + 0.0);
    }
    return TV_OK;
}

/* Drops the digits below `one` from words, which cannot overflow. */
TV_INLINE void round_words(const struct tv_call *call, const int64_t *units, int64_t one, int64_t factor,
                           enum rounding rounding)
{
    tv_i128 *restrict const out = call->out->i128;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++) {
        const int64_t rest = units[i] % one;
        const int64_t up = rounding == ROUND ? 2 * rest >= one : rounding == CEIL && rest > 0;
        const int64_t down = rounding == ROUND ? 2 * rest <= -one : rounding == FLOOR && rest < 0;
        out[i] = (tv_i128)(units[i] / one + up - down) * factor;
    }
}

/* Rounds a count of 10^-from to `kept` decimals, and gives it `to`. */
static bool round_one(enum rounding rounding, int64_t from, int64_t kept, int64_t to, tv_i128 *units)
{
    if (rounding == FLOOR) *units = tv_divide_down(*units, tv_power_of_ten((unsigned)from)).quotient;
    if (rounding == CEIL) *units = -tv_divide_down(-*units, tv_power_of_ten((unsigned)from)).quotient;
    if (rounding == ROUND && !tv_units_shift(*units, kept - from, units)) return false;
    return kept == to || tv_units_shift(*units, to - kept, units);
}

static tv_status round_units(const struct tv_call *call, struct tv_error *err)
{
    enum { MAX_WORD_EXPONENT = 18 };
    const enum rounding rounding = (enum rounding)call->bound->variant;
    const int64_t from = tv_arg_type(call->bound, 0)->scale, to = call->bound->field.type.scale;
    const int64_t kept = TV_MIN(decimals_of(call->bound), to);
    TV_AUTO_VECTOR struct tv_vector *in = tv_vector_narrowed(call->args[0], call->n_rows);
    TV_NEED(in, err);
    if (in->storage == TV_STORE_I64 && call->out->storage == TV_STORE_I128 && kept <= from &&
        TV_MAX(from, to) - kept <= MAX_WORD_EXPONENT) {
        const int64_t one = (int64_t)tv_power_of_ten((unsigned)(from - kept)),
                      factor = (int64_t)tv_power_of_ten((unsigned)(to - kept));
        if (rounding == ROUND) round_words(call, in->i64, one, factor, ROUND);
        if (rounding == FLOOR) round_words(call, in->i64, one, factor, FLOOR);
        if (rounding == CEIL) round_words(call, in->i64, one, factor, CEIL);
        return TV_OK;
    }
    for (size_t i = 0; i < call->n_rows; i++) {
        tv_i128 units = tv_arg_units(call, 0, i);
        if (!round_one(rounding, from, kept, to, &units) || !tv_store_units(call->out, i, units))
            return tv_call_overflow(call, i, 1, err);
    }
    return TV_OK;
}

static tv_status bind_rounding(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    TV_TRY(tv_bind_same_number(binder, call, err));
    call->kernel = call->field.type.id == TV_FLOAT ? round_floats : round_units;
    if (call->field.type.id != TV_DEC) return TV_OK;
    if (decimals_of(call) > TV_DEC_MAX_DIGITS) return tv_fail_constant(call, 1, "at most 38 for a dec", err);
    /* Decimals that were asked for are all shown. A float-like whole number keeps its one, as in 3.0. */
    if (decimals_of(call) > 0 || call->field.spelling.min_decimals > 1)
        call->field.spelling = (struct tv_spelling){0};
    call->field.type.scale = (uint8_t)TV_MAX(decimals_of(call), call->field.spelling.min_decimals);
    return TV_OK;
}

static union tv_cell cell_at(const struct tv_call *call, size_t arg, size_t row)
{
    union tv_cell cell;
    tv_vector_get(call->args[arg], row, &cell);
    return cell;
}

TV_INLINE void pick_extreme_numbers(const struct tv_call *call, bool is_float, bool greatest)
{
    const bool nan_wins = call->bound->variant != TV_ROW_LEAST_NAN_LAST;
    for (size_t arg = 0; arg < call->bound->n_args; arg++) {
        const struct tv_vector values = {.values = call->args[arg]->values},
                               best = {.values = call->out->values};
        const size_t step = tv_step(call->args[arg]);
        for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++) {
            if (is_float) {
                const double x = values.f64[i * step], y = arg == 0 ? x : best.f64[i];
                best.f64[i] = tv_canonical(isnan(nan_wins ? x : y) || (greatest ? x > y : x < y) ? x : y);
            } else {
                const int64_t x = values.i64[i * step], y = arg == 0 ? x : best.i64[i];
                best.i64[i] = greatest ? TV_MAX(x, y) : TV_MIN(x, y);
            }
        }
    }
}

static tv_status pick_extreme(const struct tv_call *call, struct tv_error *err)
{
    const enum tv_storage storage = call->out->storage;
    if (storage == TV_STORE_F64 || storage == TV_STORE_I64) {
        pick_extreme_numbers(call, storage == TV_STORE_F64, call->bound->variant == TV_ROW_GREATEST);
        return TV_OK;
    }
    TV_EACH_ROW (call, row) {
        union tv_cell best = cell_at(call, 0, row);
        for (size_t arg = 1; arg < call->bound->n_args; arg++) {
            const union tv_cell cell = cell_at(call, arg, row);
            const int order = tv_cell_compare(storage, &cell, &best);
            if (call->bound->variant == TV_ROW_GREATEST ? order > 0 : order < 0) best = cell;
        }
        TV_NEED(tv_vector_set(call->out, row, &best), err);
    }
    return TV_OK;
}

static tv_status widen_all(struct tv_arena *arena, struct tv_bound *call, const struct tv_type *type,
                           struct tv_error *err)
{
    for (size_t i = 0; i < call->n_args; i++)
        TV_TRY(tv_bound_widen(arena, &call->args[i], type, err));
    call->can_fail = false; /* but its conversions may */
    return TV_OK;
}

static tv_status bind_extreme(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    TV_TRY(tv_bound_use_in_order(binder->arena, call->args, call->n_args, err));
    TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, call->n_args, &call->field.type, err));
    if (call->field.type.id == TV_TIME && call->args[0]->field.spelling.layout &&
        !strchr(call->args[0]->field.spelling.layout, 'd'))
        call->field.spelling = call->args[0]->field.spelling; /* times of day have no date to show */
    tv_bound_inherit_spelling(call);
    return widen_all(binder->arena, call, &call->field.type, err);
}

static tv_status find_intervals(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_bound *const *const breaks = call->bound->args + 1;
    const size_t n_breaks = call->bound->n_args - 1;
    TV_EACH_ROW (call, row) {
        const union tv_cell x = cell_at(call, 0, row);
        size_t n_below = 0;
        for (size_t end = n_breaks; n_below < end;) {
            const size_t middle = n_below + (end - n_below) / 2;
            if (tv_cell_compare(call->args[0]->storage, &breaks[middle]->cell, &x) < 0)
                n_below = middle + 1;
            else
                end = middle;
        }
        call->out->i64[row] = (int64_t)n_below - 1;
        if (n_below == 0 || n_below == n_breaks) TV_NEED(tv_vector_set_null(call->out, row), err);
    }
    return TV_OK;
}

static tv_status label_intervals(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    const size_t n_levels = call->n_args - 2;
    tv_str *const levels = tv_arena_array(arena, n_levels, sizeof *levels);
    TV_NEED(levels, err);
    TV_AUTO_BYTES struct tv_bytes label = {0};
    for (size_t i = 0; i < n_levels; i++) {
        label.size = 0;
        for (size_t side = 0; side < 2; side++) {
            const struct tv_bound *const limit = call->args[1 + i + side];
            tv_bytes_add_char(&label, side ? ',' : '(');
            const struct tv_field trimmed = {.type = limit->field.type,
                                             .spelling.kept = limit->field.type.id == TV_DEC};
            tv_print_within_text(&label, &trimmed, &limit->cell);
        }
        tv_bytes_add_char(&label, ']');
        TV_NEED(!label.failed, err);
        levels[i] = tv_str_view(label.data, label.size);
        TV_NEED(tv_str_own(&levels[i], arena), err);
    }
    call->field.type =
        (struct tv_type){.id = TV_FACTOR, .levels_stated = true, .n_levels = n_levels, .levels = levels};
    return TV_OK;
}

static tv_status bind_cut(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_type met;
    TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, call->n_args, &met, err));
    TV_TRY(label_intervals(binder->arena, call, err));
    for (size_t i = 0; met.id == TV_FLOAT && i < call->n_args; i++)
        TV_TRY(tv_bound_to_float(binder->arena, &call->args[i], err));
    TV_TRY(widen_all(binder->arena, call, &met, err));
    for (size_t i = 1; i < call->n_args; i++) {
        const struct tv_bound *const limit = call->args[i];
        if (limit->kind != TV_BOUND_CONSTANT || (met.id == TV_FLOAT && isnan(limit->cell.f64)))
            return tv_fail_constant(call, i, "a number that fits the type of x", err);
        if (i > 1 && tv_cell_compare(tv_type_storage(&met), &call->args[i - 1]->cell, &limit->cell) >= 0)
            return tv_fail_constant(call, i, "greater than the break before it", err);
    }
    return TV_OK;
}

static const struct tv_scalar_class abs_class = {"n", TV_NULL, .bind = tv_bind_same_number,
                                                 .kernel = absolute};
static const struct tv_scalar_class sign_class = {"n", TV_INT, .bind = bind_sign, .kernel = sign};
static const struct tv_scalar_class rounding_class = {"nI", TV_NULL, .bind = bind_rounding};
const struct tv_scalar_class tv_extreme_class = {"a", TV_NULL, .bind = bind_extreme, .kernel = pick_extreme};
static const struct tv_scalar_class cut_class = {"nN", TV_NULL, .makes_nulls = true, .bind = bind_cut,
                                                 .kernel = find_intervals};

TV_FORM_CLASS(near, "n", TV_BOOL, call->n_args > 2 ? "abs(a - b) < c" : "abs(a - b) < 1.4901161193847656e-8");

static const struct tv_function functions[] = {
    {"abs", "x", "the magnitude", TV_SCALAR, 1, 1, TV_CAN_FAIL | TV_OF_AMOUNT, &abs_class, 0},
    {"sign", "x", "-1, 0 or 1, as an int; null for NaN", TV_SCALAR, 1, 1, 0, &sign_class, 0},
    {"round", "x, n", "x as it is printed, to n decimals (0 unless given), half away from zero", TV_SCALAR, 1,
     2, TV_CAN_FAIL | TV_OF_AMOUNT, &rounding_class, ROUND},
    {"floor", "x", "the whole number at or below x", TV_SCALAR, 1, 1, TV_CAN_FAIL | TV_OF_AMOUNT,
     &rounding_class, FLOOR},
    {"ceil", "x", "the whole number at or above x", TV_SCALAR, 1, 1, TV_CAN_FAIL | TV_OF_AMOUNT,
     &rounding_class, CEIL},
    {"near", "x, y, tolerance",
     "whether they differ by less than the tolerance, which is 1.5e-8 unless given", TV_SCALAR, 2, 3,
     TV_CAN_FAIL, &near_class, 0},
    {"cbrt", "x", "the cube root", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_CBRT},
    {"sqrt", "x", "the square root", TV_SCALAR, 1, 1, TV_OF_AMOUNT, &tv_real_class, TV_SQRT},
    {"exp", "x", "e to the power of x", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_EXP},
    {"log", "x, base", "the logarithm, to base e unless given", TV_SCALAR, 1, 2, TV_OF_AMOUNT, &tv_real_class,
     TV_LOG},
    {"log2", "x", "the logarithm to base 2", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_LOG2},
    {"log10", "x", "the logarithm to base 10", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_LOG10},
    {"sin", "x", "the sine of an angle in radians", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_SIN},
    {"cos", "x", "the cosine", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_COS},
    {"tan", "x", "the tangent", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_TAN},
    {"asin", "x", "the angle with this sine", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_ASIN},
    {"acos", "x", "the angle with this cosine", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_ACOS},
    {"atan", "x", "the angle with this tangent", TV_SCALAR, 1, 1, 0, &tv_real_class, TV_ATAN},
    {"atan2", "y, x", "the angle of the point (x, y)", TV_SCALAR, 2, 2, 0, &tv_real_class, TV_ATAN2},
    {"pmin", "x, ...", "the least in each row; null if any is", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL,
     &tv_extreme_class, TV_ROW_LEAST},
    {"pmax", "x, ...", "the greatest in each row; null if any is", TV_SCALAR, 1, TV_ANY_NUMBER, TV_CAN_FAIL,
     &tv_extreme_class, TV_ROW_GREATEST},
    {"cut", "x, b1, b2, ...", "the interval (b1,b2], ... that holds x, as a factor; null outside them",
     TV_SCALAR, 3, TV_ANY_NUMBER, TV_CAN_FAIL, &cut_class, 0},
};

const struct tv_family tv_number_family = {"Number", TV_COUNT(functions), functions};
