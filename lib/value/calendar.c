#include "value/calendar.h"

static const uint32_t units_per_second[] = {1,      10,      100,      1000,      10000,
                                            100000, 1000000, 10000000, 100000000, 1000000000};

int tv_days_in_month(int year, int month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

int tv_weekday(int64_t days)
{
    const int64_t since_sunday = days + 4; /* 1970 began on a Thursday. */
    return (int)(since_sunday - 7 * tv_floor_divide(since_sunday, 7));
}

struct tv_moment tv_moment_from_units(int64_t units, unsigned scale)
{
    if (scale == 0) return (struct tv_moment){.seconds = units};
    const int64_t per_second = units_per_second[scale];
    const int64_t rest = units % per_second;
    return (struct tv_moment){
        .seconds = units / per_second - (rest < 0),
        .nanoseconds = (uint32_t)(rest < 0 ? rest + per_second : rest) * units_per_second[9 - scale],
    };
}

bool tv_moment_to_units(struct tv_moment moment, unsigned scale, int64_t *units)
{
    const uint32_t unit_nanoseconds = units_per_second[9 - scale];
    const tv_i128 wide =
        (tv_i128)moment.seconds * units_per_second[scale] + moment.nanoseconds / unit_nanoseconds;
    if (moment.nanoseconds % unit_nanoseconds != 0 || wide < INT64_MIN || wide > INT64_MAX) return false;
    *units = (int64_t)wide;
    return true;
}
