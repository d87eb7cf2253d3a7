#include "format/xlsx/number.h"

#include "value/calendar.h"
#include "value/float_text.h"
#include "value/type.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#define MAX_PADDING 20
#define MAX_PLAIN_DIGITS 18   /* before the point: so many are an int */
#define MAX_PLAIN_DECIMALS 22 /* past these, an exponent is written */
#define EPOCH_OF_1904 24107
#define MILLISECONDS_PER_DAY ((int64_t)TV_SECONDS_PER_DAY * 1000)

/* What the first section of a format has outside its literals. */
struct symbols {
    bool has_day_or_year, has_month_or_minute, has_clock, has_elapsed;
    bool has_point, has_scaling, has_other_digits, ends_in_z;
    size_t n_zeros[2]; /* before and after the point */
};

/* Passes a literal, or a part in brackets, and returns its last byte. */
static const char *pass_literal(const char *at, struct symbols *seen)
{
    if (*at != '"' && *at != '[') {
        seen->ends_in_z = at[1] == 'Z';
        return at + (at[1] != '\0');
    }
    const size_t size = strcspn(at + 1, *at == '"' ? "\"" : "]");
    seen->ends_in_z = size == 1 && at[1] == 'Z';
    seen->has_elapsed |= *at == '[' && size > 0 && strspn(at + 1, "hHmMsS") == size;
    return at + size + (at[size + 1] != '\0');
}

static struct symbols find_symbols(const char *code)
{
    struct symbols seen = {0};
    for (const char *at = code; *at && *at != ';'; at++) {
        const char small = (char)(*at >= 'A' && *at <= 'Z' ? *at | ' ' : *at);
        if (strncasecmp(at, "general", strlen("general")) == 0) {
            at += strlen("general") - 1;
        } else if (strchr("\"[\\_*", *at)) {
            at = pass_literal(at, &seen);
        } else {
            seen.has_day_or_year |= small == 'd' || small == 'y';
            seen.has_month_or_minute |= small == 'm';
            seen.has_clock |= small == 'h' || small == 's';
            seen.has_point |= small == '.';
            seen.has_scaling |= small == '%' || small == 'e' || small == '/' ||
                                (small == ',' && (!at[1] || !strchr("0#?", at[1])));
            seen.has_other_digits |= small == '#' || small == '?';
            seen.n_zeros[seen.has_point] += small == '0';
        }
    }
    return seen;
}

struct tv_xlsx_format tv_xlsx_format_of_code(const char *code)
{
    const struct symbols seen = find_symbols(code);
    if (seen.has_elapsed) return (struct tv_xlsx_format){.kind = TV_XLSX_DURATION};
    /* Beside seconds, zeros are their decimals. Beside other letters they show that those are a unit. */
    const bool has_digits = seen.n_zeros[0] > 0 || seen.has_other_digits;
    if (seen.has_clock && !has_digits)
        return (struct tv_xlsx_format){seen.has_day_or_year ? TV_XLSX_TIME : TV_XLSX_CLOCK,
                                       .is_utc = seen.ends_in_z};
    if ((seen.has_day_or_year || seen.has_month_or_minute) && !has_digits)
        return (struct tv_xlsx_format){.kind = TV_XLSX_DATE};
    if (seen.has_scaling) return (struct tv_xlsx_format){0};
    const bool is_code = code[strspn(code, "0")] == '\0' && seen.n_zeros[0] <= MAX_PADDING;
    return (struct tv_xlsx_format){.n_decimals = (uint8_t)TV_MIN(seen.n_zeros[1], MAX_PADDING),
                                   .n_digits = is_code ? (uint8_t)seen.n_zeros[0] : 0};
}

/* ECMA-376, part 1, 18.8.30. The ids from 27 to 36 and from 50 on are those of Asian locales. */
struct tv_xlsx_format tv_xlsx_builtin_format(int64_t id)
{
    static const struct {
        uint8_t first, last;
        const char *code;
    } builtins[] = {{2, 2, "0.00"},   {4, 4, "0.00"}, {7, 8, "0.00"},  {14, 17, "d"}, {18, 21, "h"},
                    {22, 22, "d h"},  {27, 31, "d"},  {32, 35, "h"},   {36, 36, "d"}, {39, 40, "0.00"},
                    {43, 44, "0.00"}, {45, 45, "s"},  {46, 46, "[h]"}, {47, 47, "s"}, {50, 58, "d"},
                    {71, 74, "d"},    {75, 76, "h"},  {77, 77, "d h"}, {78, 78, "s"}, {79, 79, "[h]"},
                    {80, 80, "s"},    {81, 81, "d"}};
    for (size_t i = 0; i < TV_COUNT(builtins); i++)
        if (id >= builtins[i].first && id <= builtins[i].last)
            return tv_xlsx_format_of_code(builtins[i].code);
    return (struct tv_xlsx_format){0};
}

size_t tv_xlsx_count_digits(struct tv_text number)
{
    size_t n_digits = 0, n_significant = 0;
    for (size_t i = 0; i < number.size && (number.bytes[i] | ' ') != 'e'; i++) {
        n_digits += tv_is_digit(number.bytes[i]) && (n_digits > 0 || number.bytes[i] != '0');
        if (number.bytes[i] > '0') n_significant = n_digits;
    }
    return n_significant;
}

static char *put_digits(char *out, uint64_t value, size_t width)
{
    for (size_t i = width; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + width;
}

static size_t count_digits(uint64_t value)
{
    size_t count = 1;
    for (; value >= 10; value /= 10)
        count++;
    return count;
}

static char *put_zeros(char *out, ptrdiff_t count)
{
    for (; count > 0; count--)
        *out++ = '0';
    return out;
}

static char *put_clock(char *out, uint64_t milliseconds)
{
    const uint64_t seconds = milliseconds / 1000, hours = seconds / 3600;
    out = put_digits(out, hours, TV_MAX(count_digits(hours), 2));
    *out++ = ':';
    out = put_digits(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = put_digits(out, seconds % 60, 2);
    if (milliseconds % 1000 == 0) return out;
    *out++ = '.';
    return put_digits(out, milliseconds % 1000, 3);
}

/* To the millisecond, as Excel shows it. NULL if it can show no such date. */
static char *put_moment(char *out, double serial, struct tv_xlsx_format format, bool counts_from_1904)
{
    if (!(fabs(serial) < TV_LAST_DAY + TV_XLSX_EPOCH + 1)) return NULL;
    const int64_t milliseconds = (int64_t)(fabs(serial) * MILLISECONDS_PER_DAY + 0.5);
    if (format.kind == TV_XLSX_DURATION ||
        (format.kind == TV_XLSX_CLOCK && milliseconds <= MILLISECONDS_PER_DAY)) {
        if (serial < 0) *out++ = '-';
        return put_clock(out, (uint64_t)milliseconds);
    }
    const int64_t signed_milliseconds = serial < 0 ? -milliseconds : milliseconds;
    const int64_t day = tv_floor_divide(signed_milliseconds, MILLISECONDS_PER_DAY);
    const int64_t of_day = signed_milliseconds - day * MILLISECONDS_PER_DAY;
    /* Excel has no negative dates in the 1900 system. Programs that do count them without the false day. */
    const bool is_early = !counts_from_1904 && day >= 0 && day < TV_XLSX_FIRST_OF_MARCH;
    const int64_t days = day - (counts_from_1904 ? EPOCH_OF_1904 : TV_XLSX_EPOCH) + is_early;
    if (days < TV_FIRST_DAY || days > TV_LAST_DAY) return NULL;
    const struct tv_civil date = is_early && day + 1 == TV_XLSX_FIRST_OF_MARCH
                                     ? (struct tv_civil){1900, 2, 29}
                                     : tv_civil_from_days(days);
    out = put_digits(out, (uint64_t)date.year, 4);
    *out++ = '-';
    out = put_digits(out, (uint64_t)date.month, 2);
    *out++ = '-';
    out = put_digits(out, (uint64_t)date.day, 2);
    if (format.kind == TV_XLSX_DATE && of_day == 0) return out;
    *out++ = 'T';
    out = put_clock(out, (uint64_t)of_day);
    if (format.is_utc) *out++ = 'Z';
    return out;
}

/* Without zeros at the end. Halves are rounded away from zero, as in Excel. */
static struct tv_decimal round_digits(double value)
{
    struct tv_decimal decimal = {.negative = value < 0};
    if (value == 0) return decimal;
    tv_float_shortest(value, &decimal.digits, &decimal.exponent);
    const size_t n_digits = count_digits(decimal.digits);
    if (n_digits > TV_XLSX_DIGITS) {
        const uint64_t unit = (uint64_t)tv_power_of_ten((unsigned)(n_digits - TV_XLSX_DIGITS));
        decimal.digits = (decimal.digits + unit / 2) / unit;
        decimal.exponent += (int)(n_digits - TV_XLSX_DIGITS);
    }
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

static char *put_decimal(char *out, struct tv_decimal decimal, struct tv_xlsx_format format, char mark)
{
    char digits[TV_XLSX_DIGITS + 1];
    const ptrdiff_t n_digits = put_digits(digits, decimal.digits, count_digits(decimal.digits)) - digits;
    const ptrdiff_t n_whole = n_digits + decimal.exponent;
    if (decimal.negative) *out++ = '-';
    if (n_whole > MAX_PLAIN_DIGITS || -decimal.exponent > MAX_PLAIN_DECIMALS) {
        *out++ = digits[0];
        if (n_digits > 1) *out++ = mark;
        out = mempcpy(out, digits + 1, (size_t)n_digits - 1);
        return out + snprintf(out, sizeof "e+308", "e%+03d", (int)(n_whole - 1));
    }
    const ptrdiff_t n_before = TV_MAX(0, TV_MIN(n_whole, n_digits));
    out = put_zeros(out, TV_MAX(decimal.exponent >= 0 ? format.n_digits : 0, 1) - TV_MAX(n_whole, 0));
    out = put_zeros(mempcpy(out, digits, (size_t)n_before), decimal.exponent);
    if (decimal.exponent >= 0 && format.n_decimals == 0) return out;
    *out++ = mark;
    out = mempcpy(put_zeros(out, -n_whole), digits + n_before, (size_t)(n_digits - n_before));
    return put_zeros(out, format.n_decimals + TV_MIN(decimal.exponent, 0));
}

char *tv_xlsx_print_number(char *out, struct tv_text stored, struct tv_xlsx_format format,
                           struct tv_xlsx_notation notation)
{
    size_t n_plain = 0;
    while (n_plain < stored.size && tv_is_digit(stored.bytes[n_plain]))
        n_plain++;
    if (n_plain == stored.size && n_plain <= TV_XLSX_DIGITS && n_plain >= format.n_digits &&
        stored.bytes[0] != '0' && format.kind == TV_XLSX_NUMBER && format.n_decimals == 0)
        return mempcpy(out, stored.bytes, stored.size);

    const char *const start = stored.bytes + (stored.bytes[0] == '+'), *const end =
                                                                           stored.bytes + stored.size;
    double value = 0;
    if (start == end || tv_float_scan(start, end, &value) != end) return NULL;
    if (!isfinite(value)) return stpcpy(out, isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf");
    char *const moment =
        format.kind == TV_XLSX_NUMBER ? NULL : put_moment(out, value, format, notation.counts_from_1904);
    return moment ? moment : put_decimal(out, round_digits(value), format, notation.decimal_mark);
}
