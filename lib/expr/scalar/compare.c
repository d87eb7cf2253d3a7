#include "expr/scalar/compare.h"

#include "column/text_facts.h"
#include "column/widen.h"
#include "expr/scalar/exact.h"
#include "expr/scalar/range.h"
#include "value/calendar.h"
#include "value/layout.h"

#define TWO_TO_THE_63 0x1p63
/* Beyond any dec, so that a value too large to rescale still compares as it should. */
#define SATURATED ((tv_i128)(~(tv_u128)0 >> 1))

/* The outcomes that make a comparison true. != is the opposite of ==, and so holds for NaN. */
struct wanted {
    uint8_t less, equal, greater, opposite;
};

static const struct wanted outcomes[] = {
    [TV_EQ] = {0, 1, 0, 0}, [TV_NE] = {0, 1, 0, 1}, [TV_LT] = {1, 0, 0, 0},
    [TV_LE] = {1, 1, 0, 0}, [TV_GT] = {0, 0, 1, 0}, [TV_GE] = {0, 1, 1, 0},
};

static const enum tv_comparison mirrored[] = {
    [TV_EQ] = TV_EQ, [TV_NE] = TV_NE, [TV_LT] = TV_GT, [TV_LE] = TV_GE, [TV_GT] = TV_LT, [TV_GE] = TV_LE,
};

#define JUDGE(wanted, a, b)                                                       \
    ((uint8_t)(((((a) < (b)) & (wanted).less) | (((a) == (b)) & (wanted).equal) | \
                (((a) > (b)) & (wanted).greater)) ^                               \
               (wanted).opposite))

/* `x` is the int. Rounding it cannot carry it past the float, so only a tie needs a closer look. */
static uint8_t judge_int_and_float(struct wanted wanted, int64_t x, double y)
{
    const double rounded = (double)x;
    return rounded == y ? JUDGE(wanted, (tv_i128)x, (tv_i128)y) : JUDGE(wanted, rounded, y);
}

static uint8_t judge_text(struct wanted wanted, const tv_str *x, const tv_str *y)
{
    if (!wanted.less && !wanted.greater) return tv_str_equal(x, y) ^ wanted.opposite;
    const int order = tv_str_compare(x, y);
    return JUDGE(wanted, order, 0);
}

static tv_status compare(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const struct wanted wanted = outcomes[call->bound->variant];
    const struct tv_vector *const x = call->args[0], *const y = call->args[1];
    const void *const xs = x->values, *const ys = y->values;
    const size_t x_step = tv_step(x), y_step = tv_step(y), n_rows = call->n_rows;
    uint8_t *restrict const out = call->out->u8;
#define X(type) ((const type *)xs)[i * x_step]
#define Y(type) ((const type *)ys)[i * y_step]
#define FOR_ALL(verdict)                \
    for (size_t i = 0; i < n_rows; i++) \
    out[i] = (verdict)
    if (x->storage != y->storage)
        FOR_ALL(judge_int_and_float(wanted, X(int64_t), Y(double)));
    else if (x->storage == TV_STORE_U8)
        FOR_ALL(JUDGE(wanted, X(uint8_t), Y(uint8_t)));
    else if (x->storage == TV_STORE_I64)
        FOR_ALL(JUDGE(wanted, X(int64_t), Y(int64_t)));
    else if (x->storage == TV_STORE_I128)
        FOR_ALL(JUDGE(wanted, X(tv_i128), Y(tv_i128)));
    else if (x->storage == TV_STORE_F64)
        FOR_ALL(JUDGE(wanted, X(double), Y(double)));
    else
        FOR_ALL(judge_text(wanted, &X(tv_str), &Y(tv_str)));
#undef X
#undef Y
#undef FOR_ALL
    return TV_OK;
}

const struct tv_bound *const *tv_comparison_operands(const struct tv_bound *bound)
{
    return bound->kernel == compare ? bound->args : NULL;
}

static tv_status select_in_range(const struct tv_bound *bound, const struct tv_scope *scope, uint32_t *kept,
                                 size_t *n_kept, struct tv_error *err)
{
    if (!scope->entries) TV_TRY(tv_vector_unpack(&scope->columns[bound->column], err));
    const struct tv_vector *const column = scope->entries ? scope->entries : scope->columns[bound->column];
    if (column->form != TV_FLAT) return tv_select_by_value(bound, scope, kept, n_kept, err);
    *n_kept = tv_range_select(bound->data, column, scope, kept);
    return TV_OK;
}

static bool is_counted(const struct tv_type *type)
{
    return type->id == TV_INT || type->id == TV_DEC || type->id == TV_DATE || type->id == TV_TIME;
}

/* How many units of `met` make one of `type`. */
static tv_i128 units_in(const struct tv_type *type, const struct tv_type *met)
{
    const tv_i128 per_day = type->id == TV_DATE && met->id == TV_TIME ? TV_SECONDS_PER_DAY : 1;
    return per_day * tv_power_of_ten((unsigned)(met->scale - type->scale));
}

static tv_i128 multiply_saturating(tv_i128 units, tv_i128 factor)
{
    tv_i128 product = 0;
    if (!__builtin_mul_overflow(units, factor, &product)) return product;
    return units < 0 ? -SATURATED : SATURATED;
}

static tv_status rescale_saturating(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const tv_i128 factor = *(const tv_i128 *)call->bound->data;
    const struct tv_vector in = *call->args[0];
    tv_i128 *restrict const out = call->out->i128;
    const bool is_narrow = in.storage == TV_STORE_I64 && tv_fits_64(factor);
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++)
        out[i] = is_narrow ? (tv_i128)in.i64[i] * (int64_t)factor
                           : multiply_saturating(tv_arg_units(call, 0, i), factor);
    return TV_OK;
}

/* For a constant strictly between test->constant and the next value of the type. */
static void restate_between(struct tv_zone_test *test, const union tv_cell *least)
{
    if (test->comparison == TV_EQ || test->comparison == TV_NE) {
        test->comparison = test->comparison == TV_EQ ? TV_LT : TV_GE;
        test->constant = *least;
    } else {
        test->comparison = test->comparison == TV_LT || test->comparison == TV_LE ? TV_LE : TV_GT;
    }
}

/* For a constant that is `floor` units of x, or a little more. */
static void restate_units(const struct tv_type *x, tv_i128 floor, bool exact, struct tv_zone_test *test)
{
    const tv_i128 most = x->wide ? tv_power_of_ten(TV_DEC_MAX_DIGITS) : INT64_MAX;
    const union tv_cell least = {.i128 = -most - 1};
    if (floor < least.i128) {
        const enum tv_comparison was = test->comparison;
        test->comparison = was == TV_NE || was == TV_GT || was == TV_GE ? TV_GE : TV_LT;
        test->constant = least;
        return;
    }
    test->constant.i128 = TV_MIN(floor, most); /* little-endian, so this sets i64 too */
    if (!exact || floor > most) restate_between(test, &least);
}

static void restate_float_for_ints(const struct tv_type *x, double constant, struct tv_zone_test *test)
{
    if (isnan(constant)) {
        if (test->comparison != TV_NE) test->comparison = TV_EQ;
        restate_units(x, 0, false, test);
        return;
    }
    const double whole = floor(TV_MAX(-2 * TWO_TO_THE_63, TV_MIN(constant, 2 * TWO_TO_THE_63)));
    restate_units(x, (tv_i128)whole, whole == constant, test);
}

static void restate_int_for_floats(int64_t constant, struct tv_zone_test *test)
{
    const double rounded = (double)constant;
    test->constant.f64 = (tv_i128)rounded > constant ? nextafter(rounded, -INFINITY) : rounded;
    if ((tv_i128)rounded == constant) return;
    if (test->comparison == TV_NE)
        test->constant.f64 = NAN;
    else
        restate_between(test, &(union tv_cell){.f64 = -INFINITY});
}

bool tv_comparison_restate(const struct tv_type *x, const struct tv_type *met,
                           const struct tv_bound *constant, struct tv_zone_test *test)
{
    const struct tv_type *const type = &constant->field.type;
    const tv_i128 units = type->wide ? constant->cell.i128 : constant->cell.i64;
    if (is_counted(met)) {
        const tv_i128 scaled = multiply_saturating(units, units_in(type, met)), unit = units_in(x, met);
        restate_units(x, scaled / unit - (scaled % unit < 0), scaled % unit == 0, test);
    } else if (x->id == TV_INT) {
        restate_float_for_ints(x, constant->cell.f64, test);
    } else if (!tv_type_equal(x, met)) {
        return false;
    } else if (type->id == TV_INT) {
        restate_int_for_floats(constant->cell.i64, test);
    } else if (type->id == TV_DEC) {
        test->constant.f64 = tv_dec_to_float(units, type->scale);
    } else {
        test->constant =
            type->id == met->id ? constant->cell : (union tv_cell){.str = type->levels[constant->cell.i64]};
    }
    return true;
}

static tv_status convert(struct tv_arena *arena, const struct tv_bound **arg, const struct tv_type *met,
                         struct tv_error *err)
{
    return met->id == TV_FLOAT ? tv_bound_to_float(arena, arg, err) : tv_bound_widen(arena, arg, met, err);
}

static tv_status bind_to_constant(const struct tv_binder *binder, struct tv_bound *call,
                                  const struct tv_type *met, struct tv_error *err)
{
    struct tv_zone_test test = {.comparison = (enum tv_comparison)call->variant};
    if (!tv_comparison_restate(tv_arg_type(call, 0), met, call->args[1], &test)) {
        TV_TRY(convert(binder->arena, &call->args[0], met, err));
        tv_comparison_restate(met, met, call->args[1], &test);
    }
    const struct tv_type *const type = tv_arg_type(call, 0);
    call->variant = (int)test.comparison;
    call->args[1] = tv_bound_new_constant(binder->arena, call->args[1]->expr, type, &test.constant);
    TV_NEED(call->args[1], err);
    if (call->args[0]->kind != TV_BOUND_COLUMN) return TV_OK;

    struct tv_range range;
    if (tv_range_init(&range, tv_type_storage(type), test.comparison, &test.constant,
                      binder->context->settings.simd)) {
        call->select = select_in_range;
        call->data = tv_arena_copy(binder->arena, &range, 1, sizeof range);
        TV_NEED(call->data, err);
    }
    if (type->id == TV_FLOAT && isnan(test.constant.f64)) return TV_OK;
    test.column = call->args[0]->column;
    call->n_zone_tests = 1;
    call->zone_tests = tv_arena_copy(binder->arena, &test, 1, sizeof test);
    TV_NEED(call->zone_tests, err);
    return TV_OK;
}

static void swap_sides(struct tv_bound *call)
{
    const struct tv_bound *const left = call->args[0];
    call->args[0] = call->args[1];
    call->args[1] = left;
    call->variant = (int)mirrored[call->variant];
}

static tv_status bind_to_column(struct tv_arena *arena, struct tv_bound *call, const struct tv_type *met,
                                struct tv_error *err)
{
    if (tv_arg_type(call, 0)->id == TV_FLOAT && tv_arg_type(call, 1)->id == TV_INT) swap_sides(call);
    const struct tv_type *const x = tv_arg_type(call, 0), *const y = tv_arg_type(call, 1);
    if (x->id == TV_INT && y->id == TV_FLOAT) return TV_OK;
    if (is_counted(met) && units_in(x, met) == units_in(y, met) && x->wide == y->wide) return TV_OK;

    const struct tv_type counts = {.id = TV_DEC, .wide = true};
    for (size_t i = 0; i < 2; i++) {
        if (!is_counted(met)) {
            TV_TRY(convert(arena, &call->args[i], met, err));
            continue;
        }
        const tv_i128 factor = units_in(tv_arg_type(call, i), met);
        const void *const data = tv_arena_copy(arena, &factor, 1, sizeof factor);
        TV_NEED(data, err);
        TV_TRY(tv_bound_convert(arena, &call->args[i], &counts, rescale_saturating, data, err));
    }
    return TV_OK;
}

/* Dates that stayed text never equal a date in ISO 8601. */
static tv_status check_unsettled_dates(const struct tv_bound *call, struct tv_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        const struct tv_bound *const dates = call->args[i];
        const char *const literal = call->args[!i]->literal;
        struct tv_parsed_time parsed;
        if (tv_field_text_kind(&dates->field) != TV_TEXT_UNSETTLED || !literal ||
            !tv_parse_iso_time(literal, strlen(literal), &parsed))
            continue;
        tv_fail_type(call->expr, dates, "a date", err);
        return tv_field_explain_text(&dates->field, err);
    }
    return TV_OK;
}

static tv_status bind_comparison(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const bool orders = call->variant != TV_EQ && call->variant != TV_NE;
    struct tv_type met;
    TV_TRY(orders ? tv_bound_use_in_order(binder->arena, call->args, 2, err)
                  : check_unsettled_dates(call, err));
    for (size_t i = 0; i < 2; i++)
        TV_TRY(tv_bound_meet_single(binder->arena, &call->args[i], &call->args[!i], err));
    TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, 2, &met, err));
    if (call->args[0]->kind == TV_BOUND_CONSTANT &&
        (call->args[1]->kind != TV_BOUND_CONSTANT || tv_arg_type(call, 1)->id == TV_FACTOR))
        swap_sides(call);
    if (call->args[1]->kind != TV_BOUND_CONSTANT) return bind_to_column(binder->arena, call, &met, err);

    if (orders && tv_arg_type(call, 0)->id == TV_FACTOR && met.id != TV_FACTOR) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "in %s, %s is not a level of the factor",
                tv_expr_brief(call->expr).text, tv_expr_brief(call->args[1]->expr).text);
        return tv_hint(err, "factors are ordered by level; str(f) compares as text");
    }
    return bind_to_constant(binder, call, &met, err);
}

static tv_status bind_between(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *const low[] = {call->args[0], call->args[1]}, *const high[] = {call->args[0],
                                                                                          call->args[2]};
    const struct tv_bound *sides[2] = {NULL, NULL};
    TV_TRY(tv_bind_function(binder, call->expr, ">=", low, 2, &sides[0], err));
    TV_TRY(tv_bind_function(binder, call->expr, "<=", high, 2, &sides[1], err));
    return tv_bind_as(binder, call, "&&", sides, 2, err);
}

static const struct tv_scalar_class comparison_class = {"a", TV_BOOL, .bind = bind_comparison,
                                                        .kernel = compare};
/* It has `evaluate` so that it is bound even beside a null: between(5, null, 1) is false. */
static const struct tv_scalar_class between_class = {"a", TV_BOOL, .bind = bind_between,
                                                     .evaluate = tv_evaluate_first_arg};

static const struct tv_function functions[] = {
    {"==", "x == y", "is equal to", TV_SCALAR, 2, 2, TV_COMPARES, &comparison_class, TV_EQ},
    {"!=", "x != y", "is not equal to", TV_SCALAR, 2, 2, TV_COMPARES, &comparison_class, TV_NE},
    {"<", "x < y", "is less than; text is ordered by bytes, and a factor by level", TV_SCALAR, 2, 2,
     TV_COMPARES, &comparison_class, TV_LT},
    {"<=", "x <= y", "is at most", TV_SCALAR, 2, 2, TV_COMPARES, &comparison_class, TV_LE},
    {">", "x > y", "is greater than", TV_SCALAR, 2, 2, TV_COMPARES, &comparison_class, TV_GT},
    {">=", "x >= y", "is at least", TV_SCALAR, 2, 2, TV_COMPARES, &comparison_class, TV_GE},
    {"in", "x in (a, b, ...)", "x == a || x == b || ...; x not in (...) is its opposite", TV_SCALAR, 1,
     TV_ANY_NUMBER, TV_COMPARES, &tv_membership_class, 0},
    {"between", "x, low, high", "x >= low && x <= high", TV_SCALAR, 3, 3, TV_COMPARES, &between_class, 0},
};

const struct tv_family tv_comparison_family = {"Comparison", TV_COUNT(functions), functions};
