/* Dates and times as kernels see them. */
#ifndef TV_EXPR_SCALAR_MOMENT_H
#define TV_EXPR_SCALAR_MOMENT_H

#include "expr/scalar/exact.h"
#include "value/calendar.h"

/* The scale of a time that is made from a float. */
#define TV_FLOAT_TIME_SCALE 6

/* An argument that is a date, at its midnight, or a time. */
static inline struct tv_moment tv_arg_moment(const struct tv_call *call, size_t arg, size_t row)
{
    const struct tv_type *const type = tv_arg_type(call->bound, arg);
    const int64_t units = TV_ARG(call, arg, i64, row);
    if (type->id == TV_DATE) return (struct tv_moment){units * TV_SECONDS_PER_DAY, 0};
    return type->scale == 0 ? (struct tv_moment){units, 0} : tv_moment_from_units(units, type->scale);
}

static inline int64_t tv_moment_day(struct tv_moment moment)
{
    return tv_floor_divide(moment.seconds, TV_SECONDS_PER_DAY);
}

/* Stores a count of days or of a time's units as the call's result. False if it is out of range. */
bool tv_store_since_epoch(const struct tv_call *call, size_t row, tv_i128 units);
/* Stores a moment as the call's result, a date or a time, dropping what is finer. False if it is out of
 * range. */
bool tv_store_moment(const struct tv_call *call, size_t row, struct tv_moment moment);
/* The error for that, showing the first n_shown arguments. */
tv_status tv_call_out_of_time(const struct tv_call *call, size_t row, size_t n_shown, struct tv_error *err);

/* Converts a number of seconds to an int or a dec with no more decimals than a time has. */
TV_MUST_CHECK tv_status tv_bound_seconds(const struct tv_binder *binder, const struct tv_expr *call,
                                         const struct tv_bound **arg, struct tv_error *err);

#endif
