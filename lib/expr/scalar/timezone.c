#include "expr/scalar/timezone.h"

#include "base/input.h"
#include "expr/grammar.h"
#include "expr/scalar/moment.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { HOUR = 3600, MAX_OFFSET = 26 * HOUR, MAX_FILE_BYTES = 1 << 20, HEADER_BYTES = 44, TYPE_BYTES = 6 };

/* A yearly change of the clocks, as POSIX's Mm.w.d/time. The database uses no other form today. */
struct change {
    int month;
    int week;    /* 5 is the last */
    int weekday; /* 0 is Sunday */
    int seconds; /* by the clocks before the change */
};

struct tv_timezone {
    size_t n_transitions;
    int64_t *transitions; /* ascending */
    int32_t *offsets;     /* before the first transition, and after each */
    /* After the last transition, if the zone still has summer time. */
    bool has_summer;
    int standard_offset;
    int summer_offset;
    struct change to_summer;
    struct change to_standard;
};

static bool skip_char(const char **at, char wanted)
{
    if (**at != wanted) return false;
    ++*at;
    return true;
}

static bool read_int(const char **at, int least, int most, int *value)
{
    if (!tv_is_digit(**at)) return false;
    for (*value = 0; tv_is_digit(**at) && *value <= most; ++*at)
        *value = 10 * *value + (**at - '0');
    return *value >= least && *value <= most;
}

/* [+-]hours[:minutes[:seconds]] */
static bool read_clock(const char **at, int *seconds)
{
    const bool negative = !skip_char(at, '+') && skip_char(at, '-');
    int hours = 0, minutes = 0;
    *seconds = 0;
    if (!read_int(at, 0, 167, &hours)) return false;
    if (skip_char(at, ':') && !read_int(at, 0, 59, &minutes)) return false;
    if (skip_char(at, ':') && !read_int(at, 0, 59, seconds)) return false;
    *seconds = (hours * HOUR + minutes * 60 + *seconds) * (negative ? -1 : 1);
    return true;
}

static bool skip_abbreviation(const char **at)
{
    const size_t n_bytes = **at == '<' ? strcspn(*at, ">\n") : strspn(*at, LETTERS);
    *at += n_bytes;
    skip_char(at, '>');
    return n_bytes > 0;
}

static bool read_change(const char **at, struct change *change)
{
    change->seconds = 2 * HOUR;
    return skip_char(at, ',') && skip_char(at, 'M') && read_int(at, 1, 12, &change->month) &&
           skip_char(at, '.') && read_int(at, 1, 5, &change->week) && skip_char(at, '.') &&
           read_int(at, 0, 6, &change->weekday) && (!skip_char(at, '/') || read_clock(at, &change->seconds));
}

/* The last line of the file, such as CET-1CEST,M3.5.0,M10.5.0/3. It counts offsets westward. */
static bool read_footer(const char *at, struct tv_timezone *zone)
{
    if (!skip_char(&at, '\n')) return false;
    if (*at == '\n') return true;
    int west = 0;
    if (!skip_abbreviation(&at) || !read_clock(&at, &west)) return false;
    zone->standard_offset = -west;
    zone->has_summer = skip_abbreviation(&at);
    if (!zone->has_summer) return *at == '\n';
    west -= HOUR;
    if (*at != ',' && !read_clock(&at, &west)) return false;
    zone->summer_offset = -west;
    return read_change(&at, &zone->to_summer) && read_change(&at, &zone->to_standard) && *at == '\n';
}

struct header {
    uint64_t n_leap_seconds, n_transitions, n_types;
    uint64_t n_bytes; /* with the block of data after it */
};

static uint32_t load_big_endian(const char *bytes)
{
    return __builtin_bswap32(tv_load_u32(bytes));
}

static bool read_header(const char *bytes, size_t n_bytes, size_t time_bytes, struct header *header)
{
    if (n_bytes < HEADER_BYTES || memcmp(bytes, "TZif", 4) != 0 || bytes[4] < '2') return false;
    const uint64_t n_flags = (uint64_t)load_big_endian(bytes + 20) + load_big_endian(bytes + 24);
    *header = (struct header){load_big_endian(bytes + 28), load_big_endian(bytes + 32),
                              load_big_endian(bytes + 36), 0};
    header->n_bytes = HEADER_BYTES + header->n_transitions * (time_bytes + 1) + header->n_types * TYPE_BYTES +
                      load_big_endian(bytes + 40) + header->n_leap_seconds * (time_bytes + 4) + n_flags;
    return header->n_types > 0 && header->n_bytes <= n_bytes;
}

static bool read_transitions(const char *block, const struct header *header, struct tv_timezone *zone)
{
    const unsigned char *const type_of = (const unsigned char *)block + zone->n_transitions * sizeof(int64_t);
    const char *const types = (const char *)type_of + zone->n_transitions;
    for (size_t i = 0; i <= zone->n_transitions; i++) {
        const size_t type = i == 0 ? 0 : type_of[i - 1];
        if (type >= header->n_types) return false;
        zone->offsets[i] = (int32_t)load_big_endian(types + type * TYPE_BYTES);
        if (zone->offsets[i] < -MAX_OFFSET || zone->offsets[i] > MAX_OFFSET) return false;
        if (i > 0)
            zone->transitions[i - 1] =
                (int64_t)__builtin_bswap64(tv_load_u64(block + (i - 1) * sizeof(int64_t)));
    }
    return true;
}

static tv_status fail_unknown(const char *name, struct tv_error *err)
{
    tv_fail(err, TV_ERR_USAGE, "no time zone %s", tv_quote_text(name).text);
    return tv_hint(err,
                   "name one under " ZONE_FOLDER ", such as \"America/New_York\"; the package is tzdata");
}

/* The file has its data twice, first with times of 32 bits. A NUL follows the bytes. */
static tv_status read_zone(struct tv_arena *arena, const char *name, const char *bytes, size_t n_bytes,
                           struct tv_timezone *zone, struct tv_error *err)
{
    struct header old, header;
    if (!read_header(bytes, n_bytes, sizeof(int32_t), &old) ||
        !read_header(bytes + old.n_bytes, n_bytes - old.n_bytes, sizeof(int64_t), &header))
        return fail_unknown(name, err);
    zone->n_transitions = header.n_transitions;
    zone->transitions = tv_arena_array(arena, zone->n_transitions, sizeof *zone->transitions);
    zone->offsets = tv_arena_array(arena, zone->n_transitions + 1, sizeof *zone->offsets);
    TV_NEED(zone->transitions && zone->offsets, err);
    bytes += old.n_bytes;
    if (header.n_leap_seconds == 0 && read_transitions(bytes + HEADER_BYTES, &header, zone) &&
        read_footer(bytes + header.n_bytes, zone))
        return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "the time zone %s has leap seconds or rules of an unknown kind",
                   tv_quote_text(name).text);
}

/* No dots, so that a name stays in the folder. `localtime` would differ among machines. */
static bool is_zone_name(const char *name)
{
    return name[0] >= 'A' && name[0] <= 'Z' && name[strspn(name, LETTERS "0123456789/_+-")] == '\0';
}

tv_status tv_timezone_load(struct tv_context *context, struct tv_arena *arena, const char *name,
                           const struct tv_timezone **out, struct tv_error *err)
{
    struct tv_timezone *const zone = TV_NEW(arena, struct tv_timezone);
    const char *const path = tv_arena_printf(arena, ZONE_FOLDER "%s", name);
    TV_NEED(zone && path, err);
    *out = zone;
    if (strcmp(name, "UTC") == 0) {
        zone->offsets = TV_NEW(arena, int32_t);
        TV_NEED(zone->offsets, err);
        return TV_OK;
    }
    if (!is_zone_name(name)) return fail_unknown(name, err);

    struct tv_input *input = NULL;
    const char *bytes = NULL;
    size_t n_bytes = 0;
    tv_status status = tv_input_open(context, path, NULL, &input, err);
    if (status == TV_OK) status = tv_input_peek(input, MAX_FILE_BYTES, &bytes, &n_bytes, err);
    if (status == TV_OK) bytes = tv_arena_text(arena, bytes, n_bytes);
    tv_input_close(input);
    if (status != TV_OK) return status == TV_ERR_MEMORY ? status : fail_unknown(name, err);
    TV_NEED(bytes, err);
    return read_zone(arena, name, bytes, n_bytes, zone, err);
}

static int64_t instant_of(const struct change *change, int year, int offset_before)
{
    const int64_t first = tv_days_from_civil((struct tv_civil){year, change->month, 1});
    int day = (change->weekday - tv_weekday(first) + 7) % 7 + 7 * (change->week - 1);
    if (day >= tv_days_in_month(year, change->month)) day -= 7;
    return (first + day) * TV_SECONDS_PER_DAY + change->seconds - offset_before;
}

static int32_t offset_by_rule(const struct tv_timezone *zone, int64_t utc_seconds)
{
    const int year =
        tv_civil_from_days(tv_moment_day((struct tv_moment){utc_seconds + zone->standard_offset, 0})).year;
    const int64_t start = instant_of(&zone->to_summer, year, zone->standard_offset);
    const int64_t end = instant_of(&zone->to_standard, year, zone->summer_offset);
    /* In the south, summer spans the new year. */
    const bool is_summer =
        start < end ? utc_seconds >= start && utc_seconds < end : utc_seconds >= start || utc_seconds < end;
    return is_summer ? zone->summer_offset : zone->standard_offset;
}

int32_t tv_timezone_offset(const struct tv_timezone *zone, int64_t utc_seconds)
{
    size_t n_passed = 0;
    for (size_t end = zone->n_transitions; n_passed < end;) {
        const size_t middle = n_passed + (end - n_passed) / 2;
        if (zone->transitions[middle] <= utc_seconds)
            n_passed = middle + 1;
        else
            end = middle;
    }
    return n_passed == zone->n_transitions && zone->has_summer ? offset_by_rule(zone, utc_seconds)
                                                               : zone->offsets[n_passed];
}

bool tv_timezone_instant(const struct tv_timezone *zone, int64_t local_seconds, int64_t *utc_seconds)
{
    /* The offset is the one in force a day later, or else the one a day earlier. */
    for (int64_t side = 1; side >= -1; side -= 2) {
        const int32_t offset = tv_timezone_offset(zone, local_seconds + side * TV_SECONDS_PER_DAY);
        *utc_seconds = local_seconds - offset;
        if (tv_timezone_offset(zone, *utc_seconds) == offset) return true;
    }
    return false;
}
