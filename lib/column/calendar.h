/* The proleptic Gregorian calendar, without leap seconds. */
#ifndef TV_COLUMN_CALENDAR_H
#define TV_COLUMN_CALENDAR_H

#include "base/compiler.h"

#define TV_SECONDS_PER_DAY 86400
/* Dates and times lie in the years 0 to 9999. */
#define TV_FIRST_DAY (-719528)
#define TV_LAST_DAY 2932896

struct tv_civil {
    int year;
    int month; /* from 1 */
    int day;   /* from 1 */
};

struct tv_civil tv_civil_from_days(int64_t days);
int tv_days_in_month(int year, int month);
int tv_weekday(int64_t days); /* Sunday is 0 */

/* Rounds down. The divisor is positive. */
static inline int64_t tv_floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

#define TV_DAYS_FROM_MARCH_OF_YEAR_0_TO_1970 719468

static inline int64_t tv_days_from_civil(struct tv_civil date)
{
    const bool before_march = date.month <= 2;
    const int64_t year = (int64_t)date.year - before_march;
    const int month = date.month + (before_march ? 9 : -3);
    const int64_t leap_days =
        tv_floor_divide(year, 4) - tv_floor_divide(year, 100) + tv_floor_divide(year, 400);
    return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 -
           TV_DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
}

/* A date or time, apart from any scale. */
struct tv_moment {
    int64_t seconds; /* since 1970-01-01T00:00:00, rounded down */
    uint32_t nanoseconds;
};

struct tv_moment tv_moment_from_units(int64_t units, unsigned scale);
/* False if the moment has digits below the scale, or does not fit. */
bool tv_moment_to_units(struct tv_moment moment, unsigned scale, int64_t *units);

#endif
