/* Reading dates and times, by a layout or as ISO 8601. */
#include "value/directive.h"
#include "value/layout.h"

#define NOT_GIVEN (-1)
/* As in POSIX, two-digit years lie between 1969 and 2068. */
#define FIRST_SHORT_YEAR 69

/* The text that is left, and what has been read from it. */
struct scan {
    const char *at, *end;
    struct tv_civil date;
    int day_of_year, weekday, afternoon; /* or NOT_GIVEN */
    int hour, minute, second;
    int week, iso_year;
    char week_letter; /* of the directive that gave the week, or 0 */
    bool has_iso_year, has_day;
    struct tv_parsed_time time;
};

static struct scan scan_start(const char *text, size_t n_bytes)
{
    return (struct scan){.at = text,
                         .end = text + n_bytes,
                         .date = {1970, 1, 1},
                         .day_of_year = NOT_GIVEN,
                         .weekday = NOT_GIVEN,
                         .afternoon = NOT_GIVEN};
}

TV_INLINE bool take_char(struct scan *scan, char c)
{
    if (scan->at == scan->end || *scan->at != c) return false;
    scan->at++;
    return true;
}

TV_INLINE bool at_digit(const struct scan *scan)
{
    return scan->at < scan->end && *scan->at >= '0' && *scan->at <= '9';
}

TV_INLINE bool take_number(struct scan *scan, int min_digits, int max_digits, int *value)
{
    int number = 0;
    int n_digits = 0;
    for (; n_digits < max_digits && at_digit(scan); n_digits++)
        number = number * 10 + (*scan->at++ - '0');
    *value = number;
    return n_digits >= min_digits;
}

/* Takes so many letters of a word, in any case. */
static bool take_letters(struct scan *scan, const char *word, size_t n_letters)
{
    if ((size_t)(scan->end - scan->at) < n_letters) return false;
    for (size_t i = 0; i < n_letters; i++)
        if ((scan->at[i] | 0x20) != (word[i] | 0x20)) return false;
    scan->at += n_letters;
    return true;
}

/* Takes a name, whole or short. Returns its index, or NOT_GIVEN. */
static int take_name(struct scan *scan, const char *const *names, int n_names)
{
    for (int i = 0; i < n_names; i++)
        if (take_letters(scan, names[i], strlen(names[i])) ||
            take_letters(scan, names[i], TV_SHORT_NAME_BYTES))
            return i;
    return NOT_GIVEN;
}

static void take_fraction(struct scan *scan)
{
    const char *const start = scan->at;
    int value;
    if (!take_char(scan, '.') || !take_number(scan, 1, 9, &value)) {
        scan->at = start;
        return;
    }
    scan->time.n_decimals = (uint8_t)(scan->at - start - 1);
    scan->time.moment.nanoseconds = tv_moment_from_units(value, scan->time.n_decimals).nanoseconds;
}

static bool take_offset(struct scan *scan)
{
    scan->time.has_offset = true;
    if (take_char(scan, 'Z')) return true;
    const bool negative = take_char(scan, '-');
    int hours;
    int minutes = 0;
    if (!(negative || take_char(scan, '+')) || !take_number(scan, 2, 2, &hours)) return false;
    if ((take_char(scan, ':') || at_digit(scan)) && !take_number(scan, 2, 2, &minutes)) return false;
    scan->time.offset_minutes = (int16_t)((negative ? -1 : 1) * (hours * 60 + minutes));
    return hours < 24 && minutes < 60;
}

TV_INLINE bool take_date(struct scan *scan, int min_digits)
{
    return take_number(scan, 4, 4, &scan->date.year) && take_char(scan, '-') &&
           take_number(scan, min_digits, 2, &scan->date.month) && take_char(scan, '-') &&
           take_number(scan, min_digits, 2, &scan->date.day);
}

TV_INLINE bool take_hour_and_minute(struct scan *scan, int min_digits)
{
    return take_number(scan, min_digits, 2, &scan->hour) && take_char(scan, ':') &&
           take_number(scan, 2, 2, &scan->minute);
}

static bool take_clock_directive(struct scan *scan, char letter)
{
    scan->time.has_clock = true;
    switch (letter) {
    case 'T':
        return take_hour_and_minute(scan, 1) && take_char(scan, ':') &&
               take_number(scan, 2, 2, &scan->second);
    case 'H':
        return take_number(scan, 1, 2, &scan->hour);
    case 'I':
        return take_number(scan, 1, 2, &scan->hour) && scan->hour >= 1 && scan->hour <= 12;
    case 'p':
        scan->afternoon = take_letters(scan, "PM", 2);
        return scan->afternoon || take_letters(scan, "AM", 2);
    case 'M':
        return take_number(scan, 2, 2, &scan->minute);
    case 'S':
        return take_number(scan, 2, 2, &scan->second);
    case 'f':
        take_fraction(scan);
        return true;
    default:
        return false;
    }
}

static bool take_directive(struct scan *scan, char letter)
{
    switch (letter) {
    case 'F':
        return scan->has_day = take_date(scan, 1);
    case 'Y':
        return take_number(scan, 4, 4, &scan->date.year);
    case 'y':
        if (!take_number(scan, 2, 2, &scan->date.year)) return false;
        scan->date.year += scan->date.year < FIRST_SHORT_YEAR ? 2000 : 1900;
        return true;
    case 'm':
        return take_number(scan, 1, 2, &scan->date.month);
    case 'e':
    case 'd':
        if (letter == 'e') take_char(scan, ' ');
        return scan->has_day = take_number(scan, 1, 2, &scan->date.day);
    case 'u':
    case 'w':
        if (!take_number(scan, 1, 1, &scan->weekday) || scan->weekday == (letter == 'u' ? 0 : 7) ||
            scan->weekday > 7)
            return false;
        scan->weekday %= 7;
        return true;
    case 'G':
        return scan->has_iso_year = take_number(scan, 4, 4, &scan->iso_year);
    case 'V':
    case 'U':
    case 'W':
        scan->week_letter = letter;
        return take_number(scan, 1, 2, &scan->week);
    case 'j':
        return take_number(scan, 1, 3, &scan->day_of_year);
    case 'b':
    case 'B':
        scan->date.month = take_name(scan, tv_month_names, 12) + 1;
        return scan->date.month > 0;
    case 'a':
    case 'A':
        scan->weekday = take_name(scan, tv_weekday_names, 7);
        return scan->weekday != NOT_GIVEN;
    case 'z':
    case 'Z':
        return take_offset(scan);
    case '%':
        return take_char(scan, '%');
    default:
        return take_clock_directive(scan, letter);
    }
}

/* Finds the day from its week, unless it is known. Without a weekday it is the week's first. Says whether all
 * parts agree. */
static bool apply_week(const struct scan *scan, int64_t *days)
{
    const bool is_iso = scan->week_letter == 'V' || !scan->week_letter;
    const int year = is_iso && scan->has_iso_year ? scan->iso_year : scan->date.year;
    const int first_weekday = scan->week_letter != 'U', week = scan->week_letter ? scan->week : 1;
    if (!scan->has_day && scan->day_of_year == NOT_GIVEN) {
        const int64_t in_first = tv_days_from_civil((struct tv_civil){year, 1, is_iso ? 4 : 7});
        *days = in_first - (tv_weekday(in_first) + 7 - first_weekday) % 7 + (int64_t)7 * (week - 1);
        if (scan->weekday != NOT_GIVEN)
            *days += (scan->weekday + 7 - first_weekday) % 7;
        else if (!is_iso)
            *days = TV_MAX(*days, tv_days_from_civil((struct tv_civil){year, 1, 1}));
    }
    if (scan->has_iso_year && tv_iso_week(*days).year != scan->iso_year) return false;
    if (is_iso) return !scan->week_letter || tv_iso_week(*days).week == week;
    return tv_civil_from_days(*days).year == year && tv_week_from(*days, first_weekday) == week;
}

/* Checks that the text has ended and that its parts name a real moment. */
TV_INLINE bool scan_finish(const struct scan *scan, struct tv_parsed_time *out)
{
    const struct tv_civil date = scan->date;
    if (scan->at != scan->end || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > tv_days_in_month(date.year, date.month))
        return false;
    int64_t days = tv_days_from_civil(date);
    if (scan->day_of_year != NOT_GIVEN) {
        days = tv_days_from_civil((struct tv_civil){date.year, 1, 1}) + scan->day_of_year - 1;
        if (tv_civil_from_days(days).year != date.year) return false;
    }
    if ((scan->week_letter || scan->has_iso_year) && !apply_week(scan, &days)) return false;
    if (scan->weekday != NOT_GIVEN && scan->weekday != tv_weekday(days)) return false;

    int hour = scan->hour;
    if (scan->afternoon != NOT_GIVEN) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + 12 * scan->afternoon;
    }
    if (hour > 23 || scan->minute > 59 || scan->second > 59) return false;
    const int of_day = (hour * 60 + scan->minute - scan->time.offset_minutes) * 60 + scan->second;
    const int64_t utc_days = days + tv_floor_divide(of_day, TV_SECONDS_PER_DAY);
    if (utc_days < TV_FIRST_DAY || utc_days > TV_LAST_DAY) return false;
    *out = scan->time;
    out->moment.seconds = days * TV_SECONDS_PER_DAY + of_day;
    return true;
}

bool tv_layout_parse(const char *layout, const char *text, size_t n_bytes, struct tv_parsed_time *out)
{
    struct scan scan = scan_start(text, n_bytes);
    while (*layout) {
        const char c = *layout++;
        if (!(c == '%' ? take_directive(&scan, tv_directive_take(&layout).letter) : take_char(&scan, c)))
            return false;
    }
    return scan_finish(&scan, out);
}

bool tv_parse_iso_time(const char *text, size_t n_bytes, struct tv_parsed_time *out)
{
    struct scan scan = scan_start(text, n_bytes);
    if (!take_date(&scan, 2)) return false;
    if (take_char(&scan, 'T') || take_char(&scan, ' ')) {
        scan.time.has_clock = true;
        if (!take_hour_and_minute(&scan, 2)) return false;
        if (take_char(&scan, ':')) {
            if (!take_number(&scan, 2, 2, &scan.second)) return false;
            take_fraction(&scan);
        }
        if (scan.at < scan.end && !take_offset(&scan)) return false;
    }
    return scan_finish(&scan, out);
}

static void skip_marks(struct scan *scan)
{
    while (scan->at < scan->end && !at_digit(scan) && (unsigned char)((*scan->at | ' ') - 'a') >= 26)
        scan->at++;
}

/* With `n_digits`, the parts have nothing between them, and this one has so many. */
static bool take_date_part(struct scan *scan, char letter, int n_digits)
{
    static const char *const endings[] = {"st", "nd", "rd", "th"};
    const char *const start = scan->at;
    if (letter == 'm' && !at_digit(scan)) {
        scan->date.month = take_name(scan, tv_month_names, 12) + 1;
        if (scan->date.month == 9) take_char(scan, 't');
        return scan->date.month > 0;
    }
    int *const part = letter == 'y' ? &scan->date.year : letter == 'm' ? &scan->date.month : &scan->date.day;
    if (!take_number(scan, 1,
                     n_digits        ? n_digits
                     : letter == 'y' ? 4
                                     : 2,
                     part) ||
        (!n_digits && at_digit(scan)))
        return false;
    if (letter == 'y' && scan->at - start == 2) *part += *part < FIRST_SHORT_YEAR ? 2000 : 1900;
    for (size_t i = 0; letter == 'd' && i < TV_COUNT(endings); i++)
        if (take_letters(scan, endings[i], 2)) break;
    if (letter == 'd' && take_char(scan, ' ')) take_letters(scan, "of", 2);
    return letter != 'y' || scan->at - start == 2 || scan->at - start == 4;
}

static bool take_time_of_day(struct scan *scan)
{
    if (!take_char(scan, 'T')) skip_marks(scan);
    if (scan->at == scan->end) return true;
    scan->time.has_clock = true;
    if (!take_hour_and_minute(scan, 1) || (take_char(scan, ':') && !take_number(scan, 2, 2, &scan->second)))
        return false;
    take_fraction(scan);
    take_char(scan, ' ');
    if (take_letters(scan, "PM", 2))
        scan->afternoon = 1;
    else if (take_letters(scan, "AM", 2))
        scan->afternoon = 0;
    take_char(scan, ' ');
    return scan->at == scan->end || take_letters(scan, "UTC", 3) || take_offset(scan);
}

bool tv_parse_date_parts(const char *order, const char *text, size_t n_bytes, struct tv_parsed_time *out)
{
    struct scan scan = scan_start(text, n_bytes);
    skip_marks(&scan);
    scan.weekday = take_name(&scan, tv_weekday_names, 7);
    skip_marks(&scan);
    int n_packed = 0;
    while (n_packed <= 8 && n_packed < scan.end - scan.at && scan.at[n_packed] >= '0' &&
           scan.at[n_packed] <= '9')
        n_packed++;
    if (n_packed > 8) return false;
    for (size_t i = 0; order[i]; i++) {
        /* A number has lost any zero at its start. */
        const int n_digits =
            n_packed <= 4 ? 0 : (order[i] == 'y' && n_packed > 6 ? 4 : 2) - (i == 0 && n_packed % 2);
        skip_marks(&scan);
        if (!take_date_part(&scan, order[i], n_digits)) return false;
    }
    return take_time_of_day(&scan) && scan_finish(&scan, out);
}
