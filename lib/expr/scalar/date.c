#include "expr/grammar.h"
#include "expr/scalar/moment.h"
#include "expr/scalar/text.h"
#include "expr/scalar/timezone.h"
#include "value/caret.h"
#include "value/layout.h"

enum { MINUTE_SECONDS = 60, HOUR_SECONDS = 3600, LAST_YEAR = 9999, MONTHS = 12 };

/* The variants of the functions that take a date apart, and the units of floor_date. */
enum part { SECOND, MINUTE, HOUR, WEEKDAY, DAY, YEAR_DAY, MONTH, QUARTER, YEAR };

static int64_t second_of_day(struct tv_moment moment)
{
    return moment.seconds - tv_moment_day(moment) * TV_SECONDS_PER_DAY;
}

static int64_t part_of(struct tv_moment moment, enum part part)
{
    if (part == SECOND) return second_of_day(moment) % MINUTE_SECONDS;
    if (part == MINUTE) return second_of_day(moment) % HOUR_SECONDS / MINUTE_SECONDS;
    if (part == HOUR) return second_of_day(moment) / HOUR_SECONDS;
    const int64_t day = tv_moment_day(moment);
    if (part == WEEKDAY) return tv_weekday(day) + 1;
    const struct tv_civil date = tv_civil_from_days(day);
    if (part == DAY) return date.day;
    if (part == YEAR_DAY) return day - tv_days_from_civil((struct tv_civil){date.year, 1, 1}) + 1;
    if (part == MONTH) return date.month;
    return part == QUARTER ? (date.month + 2) / 3 : date.year;
}

static tv_status take_part(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < call->n_rows; i++)
        call->out->i64[i] = part_of(tv_arg_moment(call, 0, i), (enum part)call->bound->variant);
    return TV_OK;
}

static tv_status take_exact_second(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const tv_i128 minute = MINUTE_SECONDS * tv_power_of_ten(call->bound->field.type.scale);
    for (size_t i = 0; i < call->n_rows; i++)
        call->out->i64[i] = (int64_t)tv_divide_down(call->args[0]->i64[i], minute).remainder;
    return TV_OK;
}

static tv_status bind_second(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    if (tv_arg_type(call, 0)->scale == 0) return TV_OK;
    call->field.type = (struct tv_type){.id = TV_DEC, .scale = tv_arg_type(call, 0)->scale};
    call->field.spelling.kept = true; /* a time does not show trailing zeros either */
    call->kernel = take_exact_second;
    return TV_OK;
}

static bool in_range(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* The arguments are the year, month, day, hour, minute and second, as far as they are given. */
static bool assemble(const struct tv_call *call, size_t row, tv_i128 *units)
{
    int64_t parts[] = {0, 1, 1, 0, 0};
    for (size_t i = 0; i < TV_MIN(call->bound->n_args, TV_COUNT(parts)); i++)
        parts[i] = TV_ARG(call, i, i64, row);
    if (!in_range(parts[0], 0, LAST_YEAR) || !in_range(parts[1], 1, MONTHS) ||
        !in_range(parts[2], 1, tv_days_in_month((int)parts[0], (int)parts[1])) ||
        !in_range(parts[3], 0, 23) || !in_range(parts[4], 0, 59))
        return false;
    const int64_t day = tv_days_from_civil((struct tv_civil){(int)parts[0], (int)parts[1], (int)parts[2]});
    *units = day;
    if (call->bound->field.type.id == TV_DATE) return true;

    const tv_i128 one = tv_power_of_ten(call->bound->field.type.scale);
    const tv_i128 second =
        call->bound->n_args > TV_COUNT(parts) ? tv_arg_units(call, TV_COUNT(parts), row) : 0;
    if (second < 0 || second >= MINUTE_SECONDS * one) return false;
    *units = (day * TV_SECONDS_PER_DAY + parts[3] * HOUR_SECONDS + parts[4] * MINUTE_SECONDS) * one + second;
    return true;
}

static tv_status make(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        tv_i128 units = 0;
        if (!assemble(call, row, &units))
            return tv_call_fail(call, row, call->bound->n_args, TV_ERR_BAD_INPUT,
                                "cannot be found on the calendar or the clock", err);
        if (!tv_store_since_epoch(call, row, units))
            return tv_call_out_of_time(call, row, call->bound->n_args, err);
    }
    return TV_OK;
}

static tv_status bind_make_time(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const size_t second = 5;
    if (call->n_args <= second) return TV_OK;
    TV_TRY(tv_bound_seconds(binder, call->expr, &call->args[second], err));
    call->field.type.scale = tv_arg_type(call, second)->scale;
    return TV_OK;
}

static tv_status bind_same_type(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.type = *tv_arg_type(call, 0);
    return TV_OK;
}

static tv_status add_months(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        struct tv_moment moment = tv_arg_moment(call, 0, row);
        struct tv_civil date = tv_civil_from_days(tv_moment_day(moment));
        const tv_i128 months = (tv_i128)TV_ARG(call, 1, i64, row) + (date.year * MONTHS + date.month - 1);
        if (months < 0 || months >= (tv_i128)(LAST_YEAR + 1) * MONTHS)
            return tv_call_out_of_time(call, row, 2, err);
        date.year = (int)months / MONTHS;
        date.month = (int)months % MONTHS + 1;
        date.day = TV_MIN(date.day, tv_days_in_month(date.year, date.month));
        moment.seconds = tv_days_from_civil(date) * TV_SECONDS_PER_DAY + second_of_day(moment);
        if (!tv_store_moment(call, row, moment)) return tv_call_out_of_time(call, row, 2, err);
    }
    return TV_OK;
}

static tv_status add_days(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_type *const type = &call->bound->field.type;
    const tv_i128 day = type->id == TV_DATE ? 1 : TV_SECONDS_PER_DAY * tv_power_of_ten(type->scale);
    TV_EACH_ROW (call, row)
        if (!tv_store_since_epoch(call, row, TV_ARG(call, 0, i64, row) + day * TV_ARG(call, 1, i64, row)))
            return tv_call_out_of_time(call, row, 2, err);
    return TV_OK;
}

/* Periods are counted from the start of the next larger unit, so there are at most `most` in one. */
static const struct unit {
    const char *name;
    enum part part;
    int size;
    int most;
} units[] = {
    {"second", SECOND, 1, 60},    {"sec", SECOND, 1, 60},  {"minute", MINUTE, 1, 60},
    {"min", MINUTE, 1, 60},       {"hour", HOUR, 1, 24},   {"day", DAY, 1, 31},
    {"week", WEEKDAY, 1, 1},      {"month", MONTH, 1, 12}, {"quarter", MONTH, 3, 4},
    {"year", YEAR, 1, LAST_YEAR},
};

static int64_t floor_seconds(struct tv_moment moment, enum part part, int count)
{
    if (part <= HOUR) {
        static const int64_t sizes[] = {1, MINUTE_SECONDS, HOUR_SECONDS, TV_SECONDS_PER_DAY};
        return moment.seconds - second_of_day(moment) % sizes[part + 1] % (count * sizes[part]);
    }
    const int64_t day = tv_moment_day(moment);
    if (part == WEEKDAY) return (day - tv_weekday(day)) * TV_SECONDS_PER_DAY;
    struct tv_civil date = tv_civil_from_days(day);
    if (part == DAY) date.day -= (date.day - 1) % count;
    if (part == MONTH) date = (struct tv_civil){date.year, date.month - (date.month - 1) % count, 1};
    if (part == YEAR) date = (struct tv_civil){date.year - date.year % count, 1, 1};
    return tv_days_from_civil(date) * TV_SECONDS_PER_DAY;
}

/* The start of the period after the one that starts here. */
static int64_t next_seconds(int64_t start, enum part part, int count)
{
    static const int64_t sizes[] = {[SECOND] = 1,
                                    [MINUTE] = MINUTE_SECONDS,
                                    [HOUR] = HOUR_SECONDS,
                                    [WEEKDAY] = (int64_t)7 * TV_SECONDS_PER_DAY,
                                    [DAY] = TV_SECONDS_PER_DAY,
                                    [MONTH] = (int64_t)31 * TV_SECONDS_PER_DAY,
                                    [YEAR] = (int64_t)366 * TV_SECONDS_PER_DAY};
    return floor_seconds((struct tv_moment){start + count * sizes[part], 0}, part, count);
}

enum rounding { DOWN, UP, NEAREST };

struct period {
    enum part part;
    int count;
};

static int64_t round_seconds(const struct tv_call *call, struct tv_moment moment)
{
    const struct period *const period = call->bound->data;
    const int64_t start = floor_seconds(moment, period->part, period->count);
    if (call->bound->variant == DOWN) return start;
    const int64_t next = next_seconds(start, period->part, period->count);
    const int64_t halves = 2 * (moment.seconds - start) + (moment.nanoseconds >= 500000000);
    /* As in lubridate, a date is a whole day, which lies past its own start. */
    const bool is_past = moment.seconds > start || moment.nanoseconds > 0 ||
                         (call->bound->field.type.id == TV_DATE && period->part > HOUR);
    return (call->bound->variant == UP ? is_past : halves >= next - start) ? next : start;
}

static tv_status round_dates(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        const int64_t seconds = round_seconds(call, tv_arg_moment(call, 0, row));
        if (!tv_store_moment(call, row, (struct tv_moment){seconds, 0}))
            return tv_call_out_of_time(call, row, 1, err);
    }
    return TV_OK;
}

static tv_status bind_floor_date(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const char *text = tv_constant_text(binder->arena, call, 1);
    struct period *const period = TV_NEW(binder->arena, struct period);
    TV_NEED(text && period, err);
    int *const count = &period->count;
    *count = !tv_is_digit(*text);
    for (; tv_is_digit(*text) && *count <= LAST_YEAR; text++)
        *count = 10 * *count + (*text - '0');
    text += strspn(text, " ");
    for (size_t i = 0; i < TV_COUNT(units); i++) {
        const size_t n_bytes = strlen(units[i].name);
        if (strncmp(text, units[i].name, n_bytes) != 0 || text[n_bytes + (text[n_bytes] == 's')] != '\0')
            continue;
        if (!in_range(*count, 1, units[i].most)) break;
        *count *= units[i].size;
        period->part = units[i].part;
        call->data = period;
        return bind_same_type(binder, call, err);
    }
    tv_fail_constant(call, 1, "a period such as \"month\" or \"5 minutes\"", err);
    return tv_hint(
        err, "up to 60 seconds, 60 minutes, 24 hours, 31 days, 1 week, 12 months, 4 quarters or 9999 years");
}

static tv_status load_zone(const struct tv_binder *binder, const struct tv_bound *call, size_t arg,
                           const struct tv_timezone **zone, struct tv_error *err)
{
    const char *const name = arg < call->n_args ? tv_constant_text(binder->arena, call, arg) : "UTC";
    TV_NEED(name, err);
    return tv_timezone_load(binder->context, binder->arena, name, zone, err);
}

enum direction { TO_WALL_CLOCK, TO_INSTANT };

static tv_status change_zone(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_timezone *const zone = call->bound->data;
    TV_EACH_ROW (call, row) {
        struct tv_moment moment = tv_arg_moment(call, 0, row);
        if (call->bound->variant == TO_WALL_CLOCK) {
            moment.seconds += tv_timezone_offset(zone, moment.seconds);
        } else if (!tv_timezone_instant(zone, moment.seconds, &moment.seconds)) {
            TV_NEED(tv_vector_set_null(call->out, row), err);
            continue;
        }
        if (!tv_store_moment(call, row, moment)) return tv_call_out_of_time(call, row, 1, err);
    }
    return TV_OK;
}

static tv_status bind_zone(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_timezone *zone = NULL;
    TV_TRY(load_zone(binder, call, 1, &zone, err));
    call->data = zone;
    call->field.type = (struct tv_type){
        .id = TV_TIME, .scale = tv_arg_type(call, 0)->scale, .utc = call->variant == TO_INSTANT};
    call->field.nullable |= call->variant == TO_INSTANT;
    return TV_OK;
}

struct showing {
    const char *layout;
    const struct tv_timezone *zone;
};

static tv_status format_times(const struct tv_call *call, struct tv_error *err)
{
    const struct showing *const showing = call->bound->data;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        struct tv_moment moment = tv_arg_moment(call, 0, row);
        const int32_t offset = tv_timezone_offset(showing->zone, moment.seconds);
        moment.seconds += offset % MINUTE_SECONDS; /* old offsets have seconds, which a layout cannot show */
        tv_layout_print(&text, showing->layout, moment, offset / MINUTE_SECONDS, 0);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static tv_status bind_format_time(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct showing *const showing = TV_NEW(binder->arena, struct showing);
    TV_NEED(showing, err);
    showing->layout = tv_constant_text(binder->arena, call, 1);
    TV_NEED(showing->layout, err);
    struct tv_layout_parts parts;
    if (tv_layout_check(showing->layout, &parts, err) != TV_OK)
        return tv_hint_point(err, showing->layout, parts.mistake);
    if (parts.offset && call->n_args < 3 && !tv_arg_type(call, 0)->utc) {
        tv_fail_type(call->expr, call->args[0], "an instant to show an offset", err);
        return tv_hint(err, "format_time(t, layout, zone) shows an instant in a zone");
    }
    call->data = showing;
    return load_zone(binder, call, 2, &showing->zone, err);
}

static const struct tv_scalar_class part_class = {"t", TV_INT, .kernel = take_part};
static const struct tv_scalar_class second_class = {"t", TV_INT, .bind = bind_second, .kernel = take_part};
static const struct tv_scalar_class make_date_class = {"i", TV_DATE, .kernel = make};
static const struct tv_scalar_class make_time_class = {"iiiiia", TV_TIME, .bind = bind_make_time,
                                                       .kernel = make};
static const struct tv_scalar_class add_months_class = {"ti", TV_NULL, .bind = bind_same_type,
                                                        .kernel = add_months};
static const struct tv_scalar_class add_days_class = {"ti", TV_NULL, .bind = bind_same_type,
                                                      .kernel = add_days};
static const struct tv_scalar_class floor_class = {"tS", TV_NULL, .bind = bind_floor_date,
                                                   .kernel = round_dates};
static const struct tv_scalar_class zone_class = {"tS", TV_NULL, .bind = bind_zone, .kernel = change_zone};
static const struct tv_scalar_class format_class = {"tS", TV_STR, .bind = bind_format_time,
                                                    .kernel = format_times};

static const struct tv_function functions[] = {
    {"year", "x", "the year; an instant is taken apart in UTC", TV_SCALAR, 1, 1, 0, &part_class, YEAR},
    {"quarter", "x", "from 1 to 4", TV_SCALAR, 1, 1, 0, &part_class, QUARTER},
    {"month", "x", "from 1 to 12", TV_SCALAR, 1, 1, 0, &part_class, MONTH},
    {"day", "x", "the day of the month", TV_SCALAR, 1, 1, 0, &part_class, DAY},
    {"yday", "x", "the day of the year", TV_SCALAR, 1, 1, 0, &part_class, YEAR_DAY},
    {"wday", "x", "the day of the week; Sunday is 1", TV_SCALAR, 1, 1, 0, &part_class, WEEKDAY},
    {"hour", "x", "from 0 to 23", TV_SCALAR, 1, 1, 0, &part_class, HOUR},
    {"minute", "x", "from 0 to 59", TV_SCALAR, 1, 1, 0, &part_class, MINUTE},
    {"second", "x", "from 0 to 59; a dec if the time has fractions", TV_SCALAR, 1, 1, 0, &second_class,
     SECOND},
    {"make_date", "year, month, day", "that date; the month and day are 1 unless given", TV_SCALAR, 1, 3,
     TV_CAN_FAIL, &make_date_class, 0},
    {"make_time", "year, month, day, hour, minute, second",
     "that wall-clock time; the last three are 0 unless given", TV_SCALAR, 3, 6, TV_CAN_FAIL,
     &make_time_class, 0},
    {"add_days", "x, n", "the date or time n days later", TV_SCALAR, 2, 2, TV_CAN_FAIL, &add_days_class, 0},
    {"add_months", "x, n", "the same day n months later, or else that month's last", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &add_months_class, 0},
    {"floor_date", "x, period",
     "the start of the period, such as \"month\" or \"5 minutes\"; a week starts on Sunday", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &floor_class, DOWN},
    {"ceiling_date", "x, period", "the start of the next period, unless x is a time at the start of one",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &floor_class, UP},
    {"round_date", "x, period", "the nearer of those two starts, or the later", TV_SCALAR, 2, 2, TV_CAN_FAIL,
     &floor_class, NEAREST},
    {"with_tz", "t, zone", "the wall-clock time in a zone at an instant", TV_SCALAR, 2, 2, TV_CAN_FAIL,
     &zone_class, TO_WALL_CLOCK},
    {"force_tz", "t, zone", "the last instant at which a zone's clocks show t; null if they skip it",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &zone_class, TO_INSTANT},
    {"format_time", "x, layout, zone",
     "x as text, by a layout such as \"%d %b %Y\"; in UTC unless a zone is given", TV_SCALAR, 2, 3,
     TV_CAN_FAIL, &format_class, 0},
};

const struct tv_family tv_date_family = {"Date and time", TV_COUNT(functions), functions};
