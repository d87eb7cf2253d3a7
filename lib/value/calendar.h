/* The proleptic Gregorian calendar, without leap seconds. */
#ifndef TV_VALUE_CALENDAR_H
#define TV_VALUE_CALENDAR_H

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

int tv_days_in_month(int year, int month);
int tv_weekday(int64_t days); /* Sunday is 0 */

/* Rounds down. The divisor is positive. */
static inline int64_t tv_floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* Years are counted from March here, which puts the leap day last and the months on a straight line. */
#define TV_DAYS_PER_400_YEARS 146097
#define TV_DAYS_PER_4_YEARS 1461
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

static inline struct tv_civil tv_civil_from_days(int64_t days)
{
    /* In quarters of a day, centuries and years each have a whole length. */
    const int64_t quarters = 4 * (days + TV_DAYS_FROM_MARCH_OF_YEAR_0_TO_1970) + 3;
    const int64_t century = tv_floor_divide(quarters, TV_DAYS_PER_400_YEARS);
    const uint32_t quarters_of_century = (uint32_t)(quarters - century * TV_DAYS_PER_400_YEARS) | 3;
    const uint32_t day_of_year = quarters_of_century % TV_DAYS_PER_4_YEARS / 4;
    const uint32_t month = (5 * day_of_year + 2) / 153;
    const bool before_march = month >= 10;
    return (struct tv_civil){
        .year = (int)(100 * century + quarters_of_century / TV_DAYS_PER_4_YEARS + before_march),
        .month = (int)month + (before_march ? -9 : 3),
        .day = (int)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

struct tv_iso_week {
    int year;
    int week; /* from 1 */
};

/* A week of ISO 8601 starts on Monday, and belongs to the year of its Thursday. */
static inline struct tv_iso_week tv_iso_week(int64_t days)
{
    const int64_t thursday = days - (tv_weekday(days) + 6) % 7 + 3;
    const int year = tv_civil_from_days(thursday).year;
    return (struct tv_iso_week){year,
                                (int)(thursday - tv_days_from_civil((struct tv_civil){year, 1, 1})) / 7 + 1};
}

/* The week of the year that starts on this weekday. The days before the first such are week 0. */
static inline int tv_week_from(int64_t days, int first_weekday)
{
    const int64_t n_before =
        days - tv_days_from_civil((struct tv_civil){tv_civil_from_days(days).year, 1, 1});
    return (int)(n_before + 7 - (tv_weekday(days) + 7 - first_weekday) % 7) / 7;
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
