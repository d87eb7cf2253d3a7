/* Checking a layout, and printing by one. */
#include "value/layout.h"

#include "value/digits.h"
#include "value/directive.h"

/* No directive prints more for each byte that it has in the layout. */
#define MAX_GROWTH 12

const char *const tv_month_names[12] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const tv_weekday_names[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                         "Thursday", "Friday", "Saturday"};

static bool is_among(char letter, const char *letters)
{
    return letter != '\0' && strchr(letters, letter);
}

static bool is_known(struct tv_directive directive)
{
    if (directive.unpadded) return directive.n_colons == 0 && is_among(directive.letter, "mdHI");
    if (directive.n_colons == 0) return is_among(directive.letter, "YymdeHIMSbBaAuwGVUWpjfzZFT%");
    return directive.letter == 'z' && (directive.n_colons == 1 || directive.n_colons == 3);
}

tv_status tv_layout_check(const char *layout, struct tv_layout_parts *parts, struct tv_error *err)
{
    *parts = (struct tv_layout_parts){0};
    for (const char *at = strchr(layout, '%'); at; at = strchr(at, '%')) {
        const char *const start = at++;
        const struct tv_directive directive = tv_directive_take(&at);
        if (!is_known(directive)) {
            while ((*at & 0xc0) == 0x80) /* the rest of a UTF-8 character */
                at++;
            parts->mistake = (size_t)(start - layout);
            tv_fail(err, TV_ERR_SYNTAX, "unknown directive %s in the layout %s",
                    tv_quote(start, (size_t)(at - start)).text, tv_quote_text(layout).text);
            return tv_hint(err, "use %%Y %%y %%m %%d %%e %%j %%b %%B %%a %%A %%u %%w %%G %%V %%U %%W %%H %%I "
                                "%%p %%M %%S %%f %%z %%Z %%F %%T or %%%%");
        }
        parts->clock |= is_among(directive.letter, "HIMSpfT");
        parts->fraction |= directive.letter == 'f';
        parts->offset |= is_among(directive.letter, "zZ");
    }
    return TV_OK;
}

/* A moment as a calendar and a clock show it. */
struct reading {
    int64_t days;
    struct tv_civil date;
    int hour, minute, second;
    uint32_t nanoseconds;
    unsigned min_decimals;
    int offset_minutes;
};

static char *put_two(char *out, int value)
{
    out[0] = (char)('0' + (unsigned)value / 10);
    out[1] = (char)('0' + (unsigned)value % 10);
    return out + 2;
}

static char *put_after(char *out, char mark, int value)
{
    *out = mark;
    return put_two(out + 1, value);
}

static char *put_number(char *out, int value, bool unpadded)
{
    return unpadded ? tv_put_small(out, (uint32_t)value) : put_two(out, value);
}

/* An offset can carry a moment just outside the years 0 to 9999. */
static char *put_year(char *out, int year)
{
    if (year < 0) *out++ = '-';
    const uint64_t magnitude = tv_magnitude(year);
    if (magnitude > 9999) return tv_put_unsigned(out, magnitude);
    return put_two(put_two(out, (int)magnitude / 100), (int)magnitude % 100);
}

static char *put_name(char *out, const char *name, bool whole)
{
    return mempcpy(out, name, whole ? strlen(name) : TV_SHORT_NAME_BYTES);
}

static char *put_fraction(char *out, uint32_t nanoseconds, unsigned min_decimals)
{
    if (nanoseconds == 0 && min_decimals == 0) return out;
    out[0] = '.';
    out[1] = (char)('0' + nanoseconds / TV_1E8);
    char *end = tv_put_padded(out + 2, (uint32_t)(nanoseconds % TV_1E8), 8);
    while ((size_t)(end - out) - 1 > min_decimals && end[-1] == '0')
        end--;
    return end;
}

static char *put_offset(char *out, int offset_minutes, unsigned n_colons)
{
    const int magnitude = (int)tv_magnitude(offset_minutes);
    out = put_after(out, offset_minutes < 0 ? '-' : '+', magnitude / 60);
    if (n_colons == 0) return put_two(out, magnitude % 60);
    return n_colons == 3 && magnitude % 60 == 0 ? out : put_after(out, ':', magnitude % 60);
}

static char *put_directive(char *out, struct tv_directive directive, const struct reading *at)
{
    switch (directive.letter) {
    case 'F':
        return put_after(put_after(put_year(out, at->date.year), '-', at->date.month), '-', at->date.day);
    case 'T':
        return put_after(put_after(put_two(out, at->hour), ':', at->minute), ':', at->second);
    case 'Y':
        return put_year(out, at->date.year);
    case 'y':
        return put_two(out, (at->date.year % 100 + 100) % 100);
    case 'm':
        return put_number(out, at->date.month, directive.unpadded);
    case 'd':
        return put_number(out, at->date.day, directive.unpadded);
    case 'e':
        *out = ' ';
        return tv_put_small(out + (at->date.day < 10), (uint32_t)at->date.day);
    case 'u':
        return put_number(out, (tv_weekday(at->days) + 6) % 7 + 1, true);
    case 'w':
        return put_number(out, tv_weekday(at->days), true);
    case 'G':
        return put_year(out, tv_iso_week(at->days).year);
    case 'V':
        return put_two(out, tv_iso_week(at->days).week);
    case 'U':
    case 'W':
        return put_two(out, tv_week_from(at->days, directive.letter == 'W'));
    case 'j':
        return tv_put_padded(
            out, (uint32_t)(at->days - tv_days_from_civil((struct tv_civil){at->date.year, 1, 1}) + 1), 3);
    case 'b':
    case 'B':
        return put_name(out, tv_month_names[at->date.month - 1], directive.letter == 'B');
    case 'a':
    case 'A':
        return put_name(out, tv_weekday_names[tv_weekday(at->days)], directive.letter == 'A');
    case 'H':
        return put_number(out, at->hour, directive.unpadded);
    case 'I':
        return put_number(out, (at->hour + 11) % 12 + 1, directive.unpadded);
    case 'p':
        return put_name(out, at->hour < 12 ? "AM" : "PM", true);
    case 'M':
        return put_two(out, at->minute);
    case 'S':
        return put_two(out, at->second);
    case 'f':
        return put_fraction(out, at->nanoseconds, at->min_decimals);
    case 'z':
        return put_offset(out, at->offset_minutes, directive.n_colons);
    case 'Z':
        return at->offset_minutes == 0 ? put_name(out, "Z", true) : put_offset(out, at->offset_minutes, 1);
    default:
        *out = '%';
        return out + 1;
    }
}

/* Files mostly spell out what %F and %T stand for, and one directive is quicker than three. */
static struct tv_directive take_longest(const char **layout, const char *end)
{
    const size_t n_bytes = strlen("Y-%m-%d");
    if ((size_t)(end - *layout) < n_bytes) return tv_directive_take(layout);
    const bool is_date = memcmp(*layout, "Y-%m-%d", n_bytes) == 0;
    if (!is_date && memcmp(*layout, "H:%M:%S", n_bytes) != 0) return tv_directive_take(layout);
    *layout += n_bytes;
    return (struct tv_directive){.letter = is_date ? 'F' : 'T'};
}

void tv_layout_print(struct tv_bytes *out, const char *layout, struct tv_moment moment, int offset_minutes,
                     unsigned min_decimals)
{
    const size_t layout_bytes = strlen(layout);
    char *const start = tv_bytes_reserve(out, MAX_GROWTH * layout_bytes);
    if (!start) return;
    const int64_t seconds = moment.seconds + (int64_t)offset_minutes * 60;
    const int64_t days = tv_floor_divide(seconds, TV_SECONDS_PER_DAY);
    const int of_day = (int)(seconds - days * TV_SECONDS_PER_DAY);
    const struct reading reading = {
        .days = days,
        .date = tv_civil_from_days(days),
        .hour = of_day / 3600,
        .minute = of_day / 60 % 60,
        .second = of_day % 60,
        .nanoseconds = moment.nanoseconds,
        .min_decimals = min_decimals,
        .offset_minutes = offset_minutes,
    };
    char *end = start;
    for (const char *const layout_end = layout + layout_bytes; layout < layout_end;) {
        const char c = *layout++;
        if (c == '%')
            end = put_directive(end, take_longest(&layout, layout_end), &reading);
        else
            *end++ = c;
    }
    out->size += (size_t)(end - start);
}
