/* Storing dates and times, and adding and subtracting them. */
#include "expr/scalar/moment.h"

#include "column/widen.h"
#include "expr/scalar/arithmetic.h"

bool tv_store_since_epoch(const struct tv_call *call, size_t row, tv_i128 units)
{
    const struct tv_type *const type = &call->bound->field.type;
    const tv_i128 per_day = type->id == TV_DATE ? 1 : TV_SECONDS_PER_DAY * tv_power_of_ten(type->scale);
    return units >= TV_FIRST_DAY * per_day && units < (TV_LAST_DAY + 1) * per_day &&
           tv_store_units(call->out, row, units);
}

bool tv_store_moment(const struct tv_call *call, size_t row, struct tv_moment moment)
{
    const struct tv_type *const type = &call->bound->field.type;
    const int64_t day = tv_moment_day(moment);
    call->out->i64[row] = type->id == TV_DATE ? day : moment.seconds;
    if (day < TV_FIRST_DAY || day > TV_LAST_DAY) return false;
    if (type->scale == 0) return true;
    moment.nanoseconds -= moment.nanoseconds % (uint32_t)tv_power_of_ten(TV_TIME_MAX_SCALE - type->scale);
    return tv_moment_to_units(moment, type->scale, &call->out->i64[row]);
}

tv_status tv_call_out_of_time(const struct tv_call *call, size_t row, size_t n_shown, struct tv_error *err)
{
    const char *const problem = n_shown > 1 ? "give a date out of range" : "gives a date out of range";
    tv_call_fail(call, row, n_shown, TV_ERR_OVERFLOW, problem, err);
    return tv_hint(err, "dates lie in the years 0 to 9999, and times with nanoseconds in 1678 to 2261");
}

tv_status tv_bound_seconds(const struct tv_binder *binder, const struct tv_expr *call,
                           const struct tv_bound **arg, struct tv_error *err)
{
    TV_TRY(tv_bound_expect(binder->arena, call, arg, 'n', err));
    const struct tv_type *const type = &(*arg)->field.type;
    if (type->id != TV_FLOAT && type->scale <= TV_TIME_MAX_SCALE) return TV_OK;
    const union tv_cell scale = {.i64 = type->id == TV_FLOAT ? TV_FLOAT_TIME_SCALE : TV_TIME_MAX_SCALE};
    const struct tv_bound *const args[] = {
        *arg, tv_bound_new_constant(binder->arena, call, &(struct tv_type){.id = TV_INT}, &scale)};
    TV_NEED(args[1], err);
    return tv_bind_function(binder, call, "dec", args, TV_COUNT(args), arg, err);
}

/* How many units at `scale` make one of an argument; a date counts as its midnight. */
static tv_i128 factor_of(const struct tv_call *call, size_t arg, unsigned scale)
{
    const struct tv_type *const type = tv_arg_type(call->bound, arg);
    return tv_power_of_ten(scale - type->scale) * (type->id == TV_DATE ? TV_SECONDS_PER_DAY : 1);
}

static tv_status shift(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_type *const type = &call->bound->field.type;
    const tv_i128 start_factor = tv_power_of_ten(type->scale - tv_arg_type(call->bound, 0)->scale);
    const tv_i128 step_factor =
        factor_of(call, 1, type->scale) * (call->bound->variant == TV_SUBTRACT ? -1 : 1);
    TV_EACH_ROW (call, row) {
        tv_i128 step = 0;
        if (!tv_units_multiply(tv_arg_units(call, 1, row), step_factor, &step) ||
            !tv_store_since_epoch(call, row, TV_ARG(call, 0, i64, row) * start_factor + step))
            return tv_call_out_of_time(call, row, 2, err);
    }
    return TV_OK;
}

static tv_status subtract_moments(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const unsigned scale = TV_MAX(tv_arg_type(call->bound, 0)->scale, tv_arg_type(call->bound, 1)->scale);
    const tv_i128 x_factor = factor_of(call, 0, scale), y_factor = factor_of(call, 1, scale);
    for (size_t i = 0; i < call->n_rows; i++) {
        const int64_t x = TV_ARG(call, 0, i64, i), y = TV_ARG(call, 1, i64, i);
        if (call->out->storage == TV_STORE_I64)
            call->out->i64[i] = x - y;
        else
            call->out->f64[i] = tv_dec_to_float(x * x_factor - y * y_factor, scale);
    }
    return TV_OK;
}

static bool may_be_moment(const struct tv_bound *arg)
{
    const enum tv_type_id id = arg->field.type.id;
    return id == TV_DATE || id == TV_TIME || id == TV_STR;
}

tv_status tv_bind_time_arithmetic(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound **const args = call->args;
    if (call->variant == TV_SUBTRACT && may_be_moment(args[1])) {
        struct tv_type met;
        TV_TRY(tv_bound_meet(binder->arena, call->expr, args, 2, &met, err));
        call->field.type.id = met.id == TV_DATE ? TV_INT : TV_FLOAT;
        call->kernel = subtract_moments;
        call->can_fail = false;
        return TV_OK;
    }
    if (tv_arg_type(call, 0)->id != TV_DATE && tv_arg_type(call, 0)->id != TV_TIME) {
        const struct tv_bound *const step = args[0];
        args[0] = args[1];
        args[1] = step;
    }
    call->field.type = *tv_arg_type(call, 0);
    call->kernel = shift;
    if (call->field.type.id == TV_DATE) return tv_bound_expect(binder->arena, call->expr, &args[1], 'i', err);
    TV_TRY(tv_bound_seconds(binder, call->expr, &args[1], err));
    call->field.type.scale = TV_MAX(call->field.type.scale, tv_arg_type(call, 1)->scale);
    return TV_OK;
}
