/* Numbers, dates and times to and from text, against the C library. */
#include "check.h"
#include "column/print.h"
#include "value/layout.h"
#include "value/parse.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#define N_TRIALS 10000

static char text[TV_NUMBER_MAX_BYTES + 1];

static bool printed(char *end, const char *expected)
{
    *end = '\0';
    return strcmp(text, expected) == 0;
}

static void check_int(int64_t value)
{
    char expected[24];
    const int length = snprintf(expected, sizeof expected, "%" PRId64, value);
    int64_t read = 0;
    CHECK(printed(tv_print_int(text, value), expected));
    CHECK(tv_parse_int(expected, (size_t)length, &read) && read == value);
}

static void test_ints(uint64_t *seed)
{
    for (int64_t value = 0; value < 10000; value++) /* every value of both halves of a word of digits */
        check_int(value * 10001);
    for (size_t i = 0; i < N_TRIALS; i++)
        check_int((int64_t)next_random(seed) >> i % 64);
    check_int(INT64_MIN);
    check_int(INT64_MAX);
    static const char *const refused[] = {
        "", "-", "1 ", "1.0", "--1", "9223372036854775808", "-9223372036854775809", "18446744073709551617"};
    int64_t value = 0;
    for (size_t i = 0; i < TV_COUNT(refused); i++)
        CHECK(!tv_parse_int(refused[i], strlen(refused[i]), &value));
}

static void test_decs(void)
{
    static const char *const exact[] = {"0",
                                        "-0.05",
                                        "26.10",
                                        "18446744073709551616.00",
                                        "99999999999999999999999999999999999999",
                                        "-0.00000000000000000000000000000000000001"};
    static const char *const refused[] = {"",      ".",   "-",
                                          "1.2.3", "1e3", "100000000000000000000000000000000000000"};
    tv_i128 units = 0;
    unsigned scale = 0;
    for (size_t i = 0; i < TV_COUNT(exact); i++)
        CHECK(tv_parse_dec(exact[i], strlen(exact[i]), &units, &scale) &&
              printed(tv_print_dec(text, units, scale, NULL), exact[i]));
    for (size_t i = 0; i < TV_COUNT(refused); i++)
        CHECK(!tv_parse_dec(refused[i], strlen(refused[i]), &units, &scale));
    CHECK(tv_parse_dec("-1.50", 5, &units, &scale) && units == -150 && scale == 2);
    CHECK(printed(tv_print_dec(text, 20000, 3, &(struct tv_spelling){.kept = true}), "20"));
    CHECK(
        printed(tv_print_dec(text, 2500, 3, &(struct tv_spelling){.kept = true, .min_decimals = 2}), "2.50"));
}

static void check_float_reads_back(double value, const struct tv_spelling *spelling)
{
    char *const end = tv_print_float(text, value, spelling);
    double read = 0;
    *end = '\0';
    CHECK(strtod(text, NULL) == value);
    CHECK(tv_parse_float(text, (size_t)(end - text), &read) && read == value);
}

static void test_floats(uint64_t *seed)
{
    static const struct {
        double value;
        const char *text;
    } known[] = {{450, "450.0"},
                 {0.1, "0.1"},
                 {1e16, "1e+16"},
                 {1e15, "1000000000000000.0"},
                 {1e-5, "1e-05"},
                 {1e-4, "0.0001"},
                 {-0.0, "-0.0"},
                 {5e-324, "5e-324"},
                 {-1.25e100, "-1.25e+100"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {NAN, "NaN"},
                 {-NAN, "NaN"},
                 {-INFINITY, "-Inf"}};
    for (size_t i = 0; i < TV_COUNT(known); i++)
        CHECK(printed(tv_print_float(text, known[i].value, NULL), known[i].text));
    CHECK(printed(tv_print_float(text, 1e-9, &(struct tv_spelling){.kept = true, .min_decimals = 10}),
                  "0.0000000010"));

    for (size_t i = 0; i < N_TRIALS; i++) {
        const uint64_t bits = next_random(seed);
        double value;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value)) continue;
        check_float_reads_back(value, &(struct tv_spelling){.kept = i % 2, .min_decimals = (uint8_t)i});
        check_float_reads_back(ldexp((double)(bits >> 11), -(int)(i % 80)), NULL);
    }
    static const char *const refused[] = {"",        "+",    "+-1",    "1e", "1e400",
                                          "-1e-400", "0x10", "nan(1)", " 1", "infinit"};
    double value = 0;
    for (size_t i = 0; i < TV_COUNT(refused); i++)
        CHECK(!tv_parse_float(refused[i], strlen(refused[i]), &value));
    CHECK(tv_parse_float("0e999", 5, &value) && value == 0);
    CHECK(tv_parse_float("-INFINITY", 9, &value) && value == -INFINITY);
}

static void test_calendar(void)
{
    struct tv_civil date = {0, 1, 1};
    for (int64_t days = TV_FIRST_DAY; days <= TV_LAST_DAY; days++) {
        if (days % 7 == 0 || date.day == 1) {
            const struct tv_civil found = tv_civil_from_days(days);
            CHECK(found.year == date.year && found.month == date.month && found.day == date.day);
            CHECK(tv_days_from_civil(date) == days);
        }
        if (++date.day <= tv_days_in_month(date.year, date.month)) continue;
        date = (struct tv_civil){date.year + date.month / 12, date.month % 12 + 1, 1};
    }
    CHECK(date.year == 10000 && date.month == 1 && date.day == 1);

    const struct tv_moment earliest = tv_moment_from_units(INT64_MIN, 9);
    int64_t units = 0;
    CHECK(earliest.seconds == -9223372037 && earliest.nanoseconds == 145224192);
    CHECK(tv_moment_to_units(earliest, 9, &units) && units == INT64_MIN);
    CHECK(!tv_moment_to_units(earliest, 6, &units) &&
          !tv_moment_to_units((struct tv_moment){9223372037, 0}, 9, &units));
}

static bool layout_gives(const char *layout, struct tv_moment moment, int offset_minutes,
                         const char *expected)
{
    TV_AUTO_BYTES struct tv_bytes out = {0};
    struct tv_parsed_time read;
    tv_layout_print(&out, layout, moment, offset_minutes, 0);
    return out.size == strlen(expected) && memcmp(out.data, expected, out.size) == 0 &&
           tv_layout_parse(layout, expected, out.size, &read) && read.moment.seconds == moment.seconds &&
           read.moment.nanoseconds == moment.nanoseconds && read.offset_minutes == offset_minutes;
}

#define CHECK_LAYOUT(layout)                                 \
    CHECK(strftime(text, sizeof text, layout, &parts) > 0 && \
          layout_gives(layout, (struct tv_moment){seconds, 0}, 0, text))

static void test_layouts(uint64_t *seed)
{
    for (size_t i = 0; i < N_TRIALS / 10; i++) {
        const time_t seconds = (time_t)(next_random(seed) % 250000000000) - 30000000000;
        struct tm parts;
        CHECK(gmtime_r(&seconds, &parts));
        CHECK_LAYOUT("%FT%T%z");
        CHECK_LAYOUT("%Y-%m-%d %H:%M:%S");
        CHECK_LAYOUT("%A, %d %B %Y, %I:%M:%S %p");
        CHECK_LAYOUT("%Y%j%%%H%M%S %a");
    }
    CHECK(layout_gives("%-d %b %y %-H:%M:%S%f%Z", (struct tv_moment){-1, 250000000}, 330,
                       "1 Jan 70 5:29:59.25+05:30"));
    CHECK(layout_gives("%F %T%:::z", (struct tv_moment){0, 0}, -120, "1969-12-31 22:00:00-02"));

    static const char *const refused[] = {"2023-02-29",
                                          "2023-1-02",
                                          "2023-01-02T",
                                          "2023-01-02T24:00",
                                          "2023-01-02 10:00:60",
                                          "2023-01-02T10:00:00.",
                                          "2023-01-02T10:00:00.1234567891",
                                          "2023-01-02T10:00+2",
                                          "9999-12-31T23:00-02"};
    struct tv_parsed_time read;
    for (size_t i = 0; i < TV_COUNT(refused); i++)
        CHECK(!tv_parse_iso_time(refused[i], strlen(refused[i]), &read));
    CHECK(tv_parse_iso_time("2001-09-09 03:46:40.50+0200", 27, &read) && read.moment.seconds == 1000000000 &&
          read.moment.nanoseconds == 500000000 && read.n_decimals == 2 && read.has_clock && read.has_offset);
    CHECK(!tv_layout_parse("%a %F", "Fri 1970-01-01", 14, &read));

    struct tv_layout_parts holds;
    struct tv_error err;
    CHECK(tv_layout_check("%F %-H%%z", &holds, &err) == TV_OK && holds.clock && !holds.offset);
    CHECK(tv_layout_check("%Y %q", &holds, &err) == TV_ERR_SYNTAX && strstr(err.message, "\"%q\""));
    CHECK(tv_layout_check("%Y%", &holds, &err) == TV_ERR_SYNTAX);
}

int main(void)
{
    uint64_t seed = 1;
    test_ints(&seed);
    test_decs();
    test_floats(&seed);
    test_calendar();
    test_layouts(&seed);
    return 0;
}
