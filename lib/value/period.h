/* A length of time as people write it: "3 days", "-1 month", "week". */
#ifndef TV_VALUE_PERIOD_H
#define TV_VALUE_PERIOD_H

#include "value/type.h"

/* Months have no fixed length. One of the two is zero. */
struct tv_period {
    int64_t months;
    tv_i128 nanoseconds;
};

/* An optional whole number of up to 15 digits, and a unit from microsecond to year in any letter case. */
bool tv_period_parse(const char *text, size_t n_bytes, struct tv_period *out);

/* How long one unit of a date or a time is. */
tv_i128 tv_period_unit_nanoseconds(const struct tv_type *type);

/* A date or a time some months later: the same day, or else that month's last. It may be out of range. */
tv_i128 tv_period_add_months(const struct tv_type *type, int64_t units_since_epoch, int64_t months);

#endif
