/* Weeks, periods and the clock. */
#include "expr/function.h"
#include "expr/scalar/exact.h"
#include "expr/scalar/form.h"
#include "expr/scalar/moment.h"
#include "expr/scalar/text.h"
#include "value/period.h"

enum part { ISO_WEEK, ISO_YEAR, MONTH_DAYS };

static tv_status take_part(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < call->n_rows; i++) {
        const int64_t day = tv_moment_day(tv_arg_moment(call, 0, i));
        if (call->bound->variant == MONTH_DAYS) {
            const struct tv_civil date = tv_civil_from_days(day);
            call->out->i64[i] = tv_days_in_month(date.year, date.month);
        } else {
            const struct tv_iso_week week = tv_iso_week(day);
            call->out->i64[i] = call->bound->variant == ISO_WEEK ? week.week : week.year;
        }
    }
    return TV_OK;
}

struct buckets {
    struct tv_period width;
    tv_i128 origin; /* in nanoseconds */
};

static int64_t month_number(int64_t day)
{
    const struct tv_civil date = tv_civil_from_days(day);
    return date.year * 12 + date.month - 1;
}

static tv_status find_buckets(const struct tv_call *call, struct tv_error *err)
{
    const struct buckets *const buckets = call->bound->data;
    const struct tv_period width = buckets->width;
    const tv_i128 unit = tv_period_unit_nanoseconds(&call->bound->field.type);
    const tv_i128 day = tv_period_unit_nanoseconds(&(struct tv_type){.id = TV_DATE});
    const int64_t first_day = (int64_t)tv_divide_down(buckets->origin, day).quotient;
    const bool is_in_units =
        width.months == 0 && width.nanoseconds % unit == 0 && buckets->origin % unit == 0;
    const tv_i128 scale = is_in_units ? 1 : unit, origin = buckets->origin / (unit / scale),
                  step = width.nanoseconds / (unit / scale);
    TV_EACH_ROW (call, row) {
        tv_i128 start = TV_ARG(call, 1, i64, row) * scale;
        if (width.months == 0) {
            start -= tv_divide_down(start - origin, step).remainder;
        } else {
            int64_t month = month_number((int64_t)tv_divide_down(start, day).quotient);
            month -= (int64_t)tv_divide_down(month - month_number(first_day), width.months).remainder;
            if (month < 0) return tv_call_out_of_time(call, row, 2, err);
            start = day * tv_days_from_civil((struct tv_civil){(int)(month / 12), (int)(month % 12) + 1, 1});
        }
        if (!tv_store_since_epoch(call, row, is_in_units ? start : tv_divide_down(start, unit).quotient))
            return tv_call_out_of_time(call, row, 2, err);
    }
    return TV_OK;
}

static tv_status bind_buckets(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct buckets *const buckets = TV_NEW(binder->arena, struct buckets);
    const struct tv_span width = tv_span_of(&call->args[0]->cell.str);
    TV_NEED(call->data = buckets, err);
    if (!tv_period_parse(width.data, width.size, &buckets->width) ||
        (buckets->width.months <= 0 && buckets->width.nanoseconds <= 0))
        return tv_fail_constant(call, 0, "a period such as \"15 minutes\"", err);
    call->field.type = *tv_arg_type(call, 1);
    if (call->n_args > 2)
        buckets->origin = call->args[2]->cell.i64 * tv_period_unit_nanoseconds(tv_arg_type(call, 2));
    else
        buckets->origin = tv_days_from_civil((struct tv_civil){2000, 1, 3}) *
                          tv_period_unit_nanoseconds(&(struct tv_type){.id = TV_DATE});
    return TV_OK;
}

static tv_status bind_now(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    union tv_cell seconds = {.i128 = 0};
    TV_TRY(tv_context_clock(binder->context, &seconds.i64, err));
    const struct tv_bound *const now = tv_bound_new_constant(
        binder->arena, call->expr, &(struct tv_type){.id = TV_TIME, .utc = true}, &seconds);
    TV_NEED(now, err);
    *call = *now;
    return TV_OK;
}

static const struct tv_scalar_class part_class = {"t", TV_INT, .kernel = take_part};
static const struct tv_scalar_class bucket_class = {"StT", TV_NULL, .bind = bind_buckets,
                                                    .kernel = find_buckets};
static const struct tv_scalar_class now_class = {"", TV_TIME, .bind = bind_now};
TV_FORM_CLASS(today, "S", TV_DATE, call->n_args > 0 ? "date(with_tz(now(), a))" : "date(now())");
TV_FORM_CLASS(week, "t", TV_INT, "(yday(a) + 6) // 7");
TV_FORM_CLASS(leap_year, "t", TV_BOOL, "days_in_month(make_date(year(a), 2)) == 29");
TV_FORM_CLASS(months, "t", TV_INT,
              "(year(b) - year(a)) * 12 + month(b) - month(a) - "
              "if_else(a <= b, int(add_months(a, (year(b) - year(a)) * 12 + month(b) - month(a)) > b), "
              "-int(add_months(b, (year(a) - year(b)) * 12 + month(a) - month(b)) > a))");

static const struct tv_function functions[] = {
    {"week", "x", "the week of the year, where the first seven days are week 1", TV_SCALAR, 1, 1, TV_CAN_FAIL,
     &week_class, 0},
    {"isoweek", "x", "the week of ISO 8601, which starts on Monday", TV_SCALAR, 1, 1, 0, &part_class,
     ISO_WEEK},
    {"isoyear", "x", "the year that this week belongs to", TV_SCALAR, 1, 1, 0, &part_class, ISO_YEAR},
    {"days_in_month", "x", "from 28 to 31", TV_SCALAR, 1, 1, 0, &part_class, MONTH_DAYS},
    {"leap_year", "x", "whether its year has 29 February", TV_SCALAR, 1, 1, 0, &leap_year_class, 0},
    {"months_between", "x, y", "the whole months from x to y; an age is months_between(born, today()) // 12",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &months_class, 0},
    {"time_bucket", "period, x, origin",
     "the start of the period that holds x, where periods run on from the origin, or from Monday 2000-01-03; "
     "months start on the first",
     TV_SCALAR, 2, 3, TV_CAN_FAIL, &bucket_class, 0},
    {"now", "", "the instant, in whole seconds, at which the run started; or SOURCE_DATE_EPOCH", TV_SCALAR, 0,
     0, 0, &now_class, 0},
    {"today", "zone", "that instant's date, in UTC unless a zone is given", TV_SCALAR, 0, 1, 0, &today_class,
     0},
};

const struct tv_family tv_calendar_family = {"Calendar and clock", TV_COUNT(functions), functions};
