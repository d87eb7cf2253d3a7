/* Dates and times to and from text, by layouts in the manner of strftime, in English whatever the locale.
 *
 *   %Y %y %m %d %H %I %M %S  numbers, zero-padded; %-m, %-d, %-H and %-I print without padding
 *   %b %B %a %A %p %j        month and weekday names, AM or PM, day of the year
 *   %e %u %w                 the day after any space; the weekday from Monday as 1, and from Sunday as 0
 *   %G %V %U %W              ISO year and week; weeks from the year's first Sunday, and first Monday
 *   %f                       a point and the fraction of a second, or nothing if it has no digits
 *   %z %:z %:::z %Z          an offset as +0200, +02:00, +02, and Z or +02:00; each reads all of these
 *   %F %T %%                 %Y-%m-%d, %H:%M:%S, a percent
 * sign */
#ifndef TV_VALUE_LAYOUT_H
#define TV_VALUE_LAYOUT_H

#include "base/bytes.h"
#include "base/error.h"
#include "value/calendar.h"

struct tv_parsed_time {
    struct tv_moment moment; /* in UTC if there is an offset */
    bool has_clock;
    bool has_offset;
    int16_t offset_minutes;
    uint8_t n_decimals; /* of the second, as written */
};

/* What a layout holds. */
struct tv_layout_parts {
    bool clock;
    bool fraction;
    bool offset;
    size_t mistake; /* after a failure, where the unknown directive starts */
};

/* Fails with a syntax error that names an unknown directive. */
TV_MUST_CHECK tv_status tv_layout_check(const char *layout, struct tv_layout_parts *parts,
                                        struct tv_error *err);
/* Takes the whole text, and only real dates and times, or says false. */
bool tv_layout_parse(const char *layout, const char *text, size_t n_bytes, struct tv_parsed_time *out);
/* ISO 8601: a date, then optionally T or a space, hours and minutes, seconds, a fraction and an offset. */
bool tv_parse_iso_time(const char *text, size_t n_bytes, struct tv_parsed_time *out);

/* A date whose parts come in the order of these letters, as "dmy", with anything but letters and digits
 * between them, or nothing. The month may be a name, and a weekday and a time of day may stand around them.
 */
bool tv_parse_date_parts(const char *order, const char *text, size_t n_bytes, struct tv_parsed_time *out);

/* Shows the moment at that offset from UTC. %f drops trailing zeros down to min_decimals. */
void tv_layout_print(struct tv_bytes *out, const char *layout, struct tv_moment moment, int offset_minutes,
                     unsigned min_decimals);

#endif
