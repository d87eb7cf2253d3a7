#include "format/text/stamp.h"

#include "value/currency.h"

#define SHORTEST_STAMP 6    /* 1/2/03 */
#define FIRST_SHORT_YEAR 69 /* 1969, as in POSIX */

enum { HOUR = 3, MINUTE, SECOND };

/* For each order, the parts that hold the year, the month and the day. */
static const struct roles {
    uint8_t year, month, day;
} roles_of[TV_N_DATE_ORDERS] = {[TV_YMD] = {0, 1, 2}, [TV_DMY] = {2, 1, 0}, [TV_MDY] = {2, 0, 1}};

static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                     "july",    "august",   "september", "october", "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

struct cursor {
    struct tv_text text;
    size_t at;
};

static char peek(const struct cursor *cursor)
{
    return cursor->at < cursor->text.size ? cursor->text.bytes[cursor->at] : (char)0;
}

static bool take(struct cursor *cursor, char c)
{
    const bool found = peek(cursor) == c;
    cursor->at += found;
    return found;
}

/* Takes the first `size` letters of a lower-case word, in either case. */
static bool take_letters(struct cursor *cursor, const char *word, size_t size)
{
    if (cursor->text.size - cursor->at < size) return false;
    for (size_t i = 0; i < size; i++)
        if ((cursor->text.bytes[cursor->at + i] | ' ') != word[i]) return false;
    cursor->at += size;
    return true;
}

static bool take_digits(struct cursor *cursor, size_t fewest, size_t most, struct tv_stamp_digits *out)
{
    const size_t start = cursor->at;
    while (cursor->at - start < most && tv_is_digit(peek(cursor)))
        cursor->at++;
    *out = (struct tv_stamp_digits){(uint8_t)start, (uint8_t)(cursor->at - start)};
    return out->count >= fewest;
}

static bool take_date_part(struct cursor *cursor, struct tv_stamp_form *form, unsigned part)
{
    if (take_digits(cursor, 1, 4, &form->parts[part])) {
        if (form->parts[part].count == 1) form->style |= TV_STAMP_UNPADDED << part;
        return true;
    }
    for (size_t i = 0; i < TV_COUNT(months) && !form->named_month; i++) {
        if (!take_letters(cursor, months[i], 3)) continue;
        const char *const name = cursor->text.bytes + cursor->at - 3;
        if (months[i][3])
            form->style |= take_letters(cursor, months[i] + 3, strlen(months[i]) - 3) ? TV_STAMP_LONG_NAME
                                                                                      : TV_STAMP_SHORT_NAME;
        const size_t size = (size_t)(cursor->text.bytes + cursor->at - name);
        if (name[0] >= 'a' || memcmp(name + 1, months[i] + 1, size - 1) != 0)
            form->style |= TV_STAMP_ODD_FORM;
        form->named_month = (uint8_t)(i + 1);
        form->family.named_part = (uint8_t)(part + 1);
        return true;
    }
    return false;
}

static bool allows_order(const struct tv_stamp_form *form, enum tv_date_order order)
{
    const struct roles roles = roles_of[order];
    const struct tv_stamp_family *const family = &form->family;
    const unsigned year = form->parts[roles.year].count, month = form->parts[roles.month].count,
                   day = form->parts[roles.day].count;
    if (family->named_part ? family->named_part != roles.month + 1 : family->gap == ' ' || month > 2)
        return false;
    if (day > 2) return false;
    if (year != 2) return year == 4;
    /* 1.2.10 and 1-2-10 are more often a version or a score. */
    if (!family->named_part && family->gap != '/' && (day == 1 || month == 1)) return false;
    return order != TV_YMD || !family->named_part;
}

static bool take_date(struct cursor *cursor, struct tv_stamp_form *form)
{
    struct tv_stamp_family *const family = &form->family;
    if (!take_date_part(cursor, form, 0)) return false;
    family->gap = peek(cursor);
    if (!take(cursor, '-') && !take(cursor, '/') && !take(cursor, '.') && !take(cursor, ' ')) return false;
    if (!take_date_part(cursor, form, 1)) return false;
    family->has_comma = family->gap == ' ' && take(cursor, ',');
    if (!take(cursor, family->gap) || !take_date_part(cursor, form, 2)) return false;

    family->short_year = form->parts[0].count != 4 && form->parts[2].count != 4;
    for (enum tv_date_order order = 0; order < TV_N_DATE_ORDERS; order++)
        family->orders |= (uint8_t)(allows_order(form, order) << order);
    return family->orders != 0;
}

static bool take_clock(struct cursor *cursor, struct tv_stamp_form *form)
{
    form->style |= TV_STAMP_CLOCK;
    if (!take_digits(cursor, 1, 2, &form->parts[HOUR]) || !take(cursor, ':') ||
        !take_digits(cursor, 2, 2, &form->parts[MINUTE]))
        return false;
    if (form->parts[HOUR].count == 1) form->style |= TV_STAMP_UNPADDED << HOUR;
    if (take(cursor, ':')) {
        form->style |= TV_STAMP_SECONDS;
        if (!take_digits(cursor, 2, 2, &form->parts[SECOND])) return false;
        if (take(cursor, '.') && !take_digits(cursor, 1, TV_TIME_MAX_SCALE, &form->fraction)) return false;
    }

    const size_t after_digits = cursor->at;
    take(cursor, ' ');
    form->is_afternoon = take_letters(cursor, "pm", 2);
    if (!form->is_afternoon && !take_letters(cursor, "am", 2)) {
        cursor->at = after_digits;
        return true;
    }
    form->style |= TV_STAMP_12_HOURS;
    if (memcmp(cursor->text.bytes + cursor->at - 3, form->is_afternoon ? " PM" : " AM", 3) != 0)
        form->style |= TV_STAMP_ODD_FORM;
    return true;
}

static bool take_time(struct cursor *cursor, struct tv_stamp_form *form)
{
    if (take(cursor, 'T'))
        form->style |= TV_STAMP_JOINED_BY_T;
    else if (!take(cursor, ' '))
        return false;
    return take_clock(cursor, form);
}

static bool take_offset(struct cursor *cursor, struct tv_stamp_form *form)
{
    form->family.has_offset = true;
    if (take(cursor, ' ')) form->style |= TV_STAMP_SPACED_OFFSET;
    const unsigned named = take(cursor, 'Z') ? TV_STAMP_Z : take_letters(cursor, "utc", 3) ? TV_STAMP_UTC : 0;
    form->style |= named;
    if (named == TV_STAMP_UTC && memcmp(cursor->text.bytes + cursor->at - 3, "UTC", 3) != 0)
        form->style |= TV_STAMP_ODD_FORM;
    if (named) return true;

    form->is_west = take(cursor, '-');
    if ((!form->is_west && !take(cursor, '+')) || !take_digits(cursor, 2, 2, &form->offset_hours))
        return false;
    if (cursor->at == cursor->text.size) return true;
    form->style |= take(cursor, ':') ? TV_STAMP_OFFSET_COLON : TV_STAMP_OFFSET_MINUTES;
    return take_digits(cursor, 2, 2, &form->offset_minutes);
}

bool tv_stamp_match(struct tv_text text, struct tv_stamp_form *form)
{
    if (tv_stamp_has_form(text, form)) return true;
    if (text.size < SHORTEST_STAMP || text.size > TV_STAMP_MAX_BYTES) return false;

    struct cursor cursor = {text, 0};
    *form = (struct tv_stamp_form){0};
    if (!take_date(&cursor, form) || (cursor.at < text.size && !take_time(&cursor, form)) ||
        (cursor.at < text.size && !take_offset(&cursor, form)) || cursor.at < text.size)
        return false;

    form->is_iso = form->parts[0].count == 4 && form->parts[1].count == 2 && form->parts[2].count == 2;
    form->size = text.size;
    for (size_t i = 0; i < text.size; i++) {
        const bool is_digit = tv_is_digit(text.bytes[i]);
        form->pattern[i] = is_digit ? (char)'0' : text.bytes[i];
        form->digit_mask[i] = is_digit ? 0xff : 0;
    }
    return true;
}

/* Whether a word is one of the names, or at least three of its first letters. */
static bool is_among(struct tv_text word, const char *const *names, size_t n_names)
{
    for (size_t i = 0; word.size >= 3 && i < n_names; i++)
        if (names[i][0] == (word.bytes[0] | ' ') &&
            take_letters(&(struct cursor){word, 0}, names[i], word.size))
            return true;
    return false;
}

bool tv_is_month(struct tv_text word)
{
    return is_among(word, months, TV_COUNT(months));
}

static struct tv_text take_word(struct cursor *cursor)
{
    const size_t start = cursor->at;
    while (tv_is_letter(peek(cursor)))
        cursor->at++;
    return (struct tv_text){cursor->text.bytes + start, cursor->at - start};
}

/* Passes up to `most` bytes, and the number after them. */
static bool take_next_number(struct cursor *cursor, size_t most, struct tv_stamp_digits *out)
{
    for (; most > 0 && peek(cursor) && !tv_is_digit(peek(cursor)); most--)
        cursor->at++;
    return take_digits(cursor, 1, 5, out);
}

static bool is_year(const struct cursor *cursor, struct tv_stamp_digits digits)
{
    const char *const at = cursor->text.bytes + digits.at;
    return digits.count == 4 && (memcmp(at, "19", 2) == 0 || memcmp(at, "20", 2) == 0);
}

bool tv_stamp_resembles(struct tv_text text)
{
    enum { MAX_GAP = sizeof " de septiembre de " };
    if (text.size > TV_STAMP_MAX_BYTES) return false;
    struct cursor cursor = {text, text.bytes[0] == '['};
    struct tv_stamp_digits first, next;
    const struct tv_text word = take_word(&cursor);
    const bool is_quarter = word.size == 1 && word.bytes[0] == 'Q';
    if (word.size > 0 && !is_quarter) {
        if (!is_among(word, weekdays, TV_COUNT(weekdays)))
            return tv_is_month(word) && take_next_number(&cursor, 2, &next);
        return take_next_number(&cursor, MAX_GAP, &next);
    }
    if (!take_digits(&cursor, 1, 5, &first) || (first.count > 2 && !is_year(&cursor, first))) return false;
    const char gap = peek(&cursor);
    cursor.at += gap && strchr(" -/.", gap);
    if (tv_is_month(take_word(&cursor))) return true;
    /* Bytes order what starts with its year. */
    if (first.count > 2 || !take_next_number(&cursor, MAX_GAP, &next)) return false;
    if (is_year(&cursor, next)) return true;
    return next.count <= 2 && take(&cursor, gap) && take_digits(&cursor, 2, 5, &next) &&
           (is_year(&cursor, next) ||
            (next.count == 2 && gap != ' ' && (take(&cursor, ',') || take(&cursor, ' '))));
}

bool tv_clock_match(struct tv_text text, struct tv_stamp_form *form)
{
    if (text.size < strlen("9:30") || (text.bytes[1] != ':' && text.bytes[2] != ':')) return false;
    struct cursor cursor = {text, 0};
    *form = (struct tv_stamp_form){0};
    return take_clock(&cursor, form) && cursor.at == text.size;
}

static inline int value_of(const char *text, struct tv_stamp_digits digits)
{
    const char *const at = text + digits.at;
    if (digits.count == 2) return at[0] * 10 + at[1] - '0' * 11;
    if (digits.count == 4) return at[0] * 1000 + at[1] * 100 + at[2] * 10 + at[3] - '0' * 1111;
    int value = 0;
    for (size_t i = 0; i < digits.count; i++)
        value = value * 10 + (at[i] - '0');
    return value;
}

static bool add_clock(const char *text, const struct tv_stamp_form *form, struct tv_parsed_time *out)
{
    int hour = value_of(text, form->parts[HOUR]);
    const int minute = value_of(text, form->parts[MINUTE]), second = value_of(text, form->parts[SECOND]);
    if (form->style & TV_STAMP_12_HOURS) {
        if (hour < 1 || hour > 12) return false;
        hour = hour % 12 + (form->is_afternoon ? 12 : 0);
    }
    if (hour > 23 || minute > 59 || second > 59) return false;

    if (form->offset_hours.count) {
        const int hours = value_of(text, form->offset_hours), minutes = value_of(text, form->offset_minutes);
        if (hours > 23 || minutes > 59) return false;
        out->offset_minutes = (int16_t)((hours * 60 + minutes) * (form->is_west ? -1 : 1));
    }
    if (form->fraction.count) {
        out->n_decimals = form->fraction.count;
        out->moment.nanoseconds = (uint32_t)value_of(text, form->fraction) *
                                  (uint32_t)tv_power_of_ten(TV_TIME_MAX_SCALE - out->n_decimals);
    }
    out->has_clock = true;
    out->has_offset = form->family.has_offset;
    out->moment.seconds += (hour * 60 + minute - out->offset_minutes) * 60 + second;
    return out->moment.seconds >= (int64_t)TV_FIRST_DAY * TV_SECONDS_PER_DAY &&
           out->moment.seconds < (int64_t)(TV_LAST_DAY + 1) * TV_SECONDS_PER_DAY;
}

bool tv_clock_read(const char *text, const struct tv_stamp_form *form, struct tv_parsed_time *out)
{
    *out = (struct tv_parsed_time){0};
    return add_clock(text, form, out);
}

/* Each byte becomes the number that its digit and the next make. */
static uint64_t digit_pairs(const char *text)
{
    const uint64_t digits = tv_load_u64(text) & 0x0f0f0f0f0f0f0f0f;
    return digits * 10 + (digits >> 8);
}

static struct tv_civil read_date(const char *text, const struct tv_stamp_form *form, enum tv_date_order order)
{
    if (form->is_iso) {
        const uint64_t first = digit_pairs(text), last = digit_pairs(text + 2);
        return (struct tv_civil){(uint8_t)first * 100 + (uint8_t)(first >> 16), (uint8_t)(first >> 40),
                                 (uint8_t)(last >> 48)};
    }
    const struct roles roles = roles_of[order];
    struct tv_civil date = {value_of(text, form->parts[roles.year]),
                            form->named_month ? form->named_month : value_of(text, form->parts[roles.month]),
                            value_of(text, form->parts[roles.day])};
    if (form->family.short_year) date.year += date.year < FIRST_SHORT_YEAR ? 2000 : 1900;
    return date;
}

bool tv_stamp_read(const char *text, const struct tv_stamp_form *form, enum tv_date_order order,
                   struct tv_parsed_time *out)
{
    static const uint8_t usual_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (!(form->family.orders >> order & 1)) return false;
    const struct tv_civil date = read_date(text, form, order);
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        (date.day > usual_days[date.month - 1] && date.day > tv_days_in_month(date.year, date.month)))
        return false;
    *out = (struct tv_parsed_time){.moment.seconds = tv_days_from_civil(date) * TV_SECONDS_PER_DAY};
    return !(form->style & TV_STAMP_CLOCK) || add_clock(text, form, out);
}

static const char *date_directive(const struct tv_stamp_family *family, unsigned style, struct roles roles,
                                  unsigned part)
{
    const bool unpadded = style & TV_STAMP_UNPADDED << part;
    if (part == roles.year) return family->short_year ? "%y" : "%Y";
    if (part == roles.day) return unpadded ? "%-d" : "%d";
    if (family->named_part) return style & TV_STAMP_LONG_NAME ? "%B" : "%b";
    return unpadded ? "%-m" : "%m";
}

static const char *offset_directive(unsigned style)
{
    if (style & TV_STAMP_UTC) return "UTC";
    if (style & TV_STAMP_Z) return "%Z";
    if (style & TV_STAMP_OFFSET_COLON) return "%:z";
    return style & TV_STAMP_OFFSET_MINUTES ? "%z" : "%:::z";
}

void tv_clock_layout(struct tv_bytes *out, unsigned style, bool has_fraction)
{
    tv_bytes_printf(out, "%%%s%c:%%M", style & TV_STAMP_UNPADDED << HOUR ? "-" : "",
                    style & TV_STAMP_12_HOURS ? 'I' : 'H');
    if (style & TV_STAMP_SECONDS) tv_bytes_add_text(out, has_fraction ? ":%S%f" : ":%S");
    if (style & TV_STAMP_12_HOURS) tv_bytes_add_text(out, " %p");
}

void tv_stamp_layout(struct tv_bytes *out, const struct tv_stamp_family *family, unsigned style,
                     enum tv_date_order order, bool has_fraction)
{
    for (unsigned part = 0; part < HOUR; part++) {
        if (part == 2 && family->has_comma) tv_bytes_add_char(out, ',');
        if (part > 0) tv_bytes_add_char(out, family->gap);
        tv_bytes_add_text(out, date_directive(family, style, roles_of[order], part));
    }
    if (!(style & TV_STAMP_CLOCK)) return;
    tv_bytes_add_char(out, style & TV_STAMP_JOINED_BY_T ? 'T' : ' ');
    tv_clock_layout(out, style, has_fraction);
    if (style & TV_STAMP_SPACED_OFFSET) tv_bytes_add_char(out, ' ');
    if (family->has_offset) tv_bytes_add_text(out, offset_directive(style));
}
