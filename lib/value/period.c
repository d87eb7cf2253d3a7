#include "value/period.h"

#include "value/calendar.h"

#include <strings.h>

#define SECOND INT64_C(1000000000)
#define DAY (TV_SECONDS_PER_DAY * SECOND)

enum { MAX_DIGITS = 15, MONTHS = 12 };

static const struct {
    const char *name;
    int64_t months;
    int64_t nanoseconds;
} units[] = {
    {"microsecond", 0, 1000},   {"millisecond", 0, 1000000},
    {"second", 0, SECOND},      {"sec", 0, SECOND},
    {"minute", 0, 60 * SECOND}, {"min", 0, 60 * SECOND},
    {"hour", 0, 3600 * SECOND}, {"day", 0, DAY},
    {"week", 0, 7 * DAY},       {"month", 1, 0},
    {"quarter", 3, 0},          {"year", MONTHS, 0},
};

bool tv_period_parse(const char *text, size_t n_bytes, struct tv_period *out)
{
    const char *const end = text + n_bytes;
    const bool is_negative = text < end && *text == '-';
    const char *const digits = text += is_negative;
    int64_t count = 0;
    for (; text < end && text < digits + MAX_DIGITS && *text >= '0' && *text <= '9'; text++)
        count = 10 * count + (*text - '0');
    count = (text == digits ? 1 : count) * (is_negative ? -1 : 1);
    while (text < end && *text == ' ')
        text++;
    const size_t n_letters = (size_t)(end - text) - (text < end && (end[-1] | ' ') == 's');
    for (size_t i = 0; i < TV_COUNT(units); i++) {
        if (strlen(units[i].name) != n_letters || strncasecmp(text, units[i].name, n_letters) != 0) continue;
        *out = (struct tv_period){count * units[i].months, (tv_i128)count * units[i].nanoseconds};
        return true;
    }
    return false;
}

tv_i128 tv_period_unit_nanoseconds(const struct tv_type *type)
{
    return type->id == TV_DATE ? DAY : tv_power_of_ten(TV_TIME_MAX_SCALE - type->scale);
}

tv_i128 tv_period_add_months(const struct tv_type *type, int64_t units_since_epoch, int64_t months)
{
    const int64_t per_day = DAY / (int64_t)tv_period_unit_nanoseconds(type);
    const int64_t day = tv_floor_divide(units_since_epoch, per_day);
    struct tv_civil date = tv_civil_from_days(day);
    months += date.year * MONTHS + date.month - 1;
    date.year = (int)tv_floor_divide(months, MONTHS);
    date.month = (int)(months - (int64_t)date.year * MONTHS) + 1;
    date.day = TV_MIN(date.day, tv_days_in_month(date.year, date.month));
    return units_since_epoch + (tv_i128)(tv_days_from_civil(date) - day) * per_day;
}
