/* Nothing here uses log or pow, whose last bit may differ between machines. */
#include "render/plot/axis.h"

#include "column/print.h"
#include "value/layout.h"
#include "value/parse.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MINUTE 60
#define HOUR 3600
#define DAY TV_SECONDS_PER_DAY
#define FIRST_MONDAY (4 * DAY)
/* Below these a range has too few floats in it to be divided. */
#define LEAST_RELATIVE_SPAN 1e-13
#define LEAST_SPAN 1e-290
/* Where a label needs no exponent. */
#define PLAIN_MIN_EXPONENT (-6)
#define PLAIN_LIMIT 1e10

static double clamp_finite(double value)
{
    return TV_MAX(-DBL_MAX, TV_MIN(value, DBL_MAX));
}

/* Half, because the whole may overflow. */
static double half_span(const struct tv_range *range)
{
    return range->high / 2 - range->low / 2;
}

struct tv_range tv_range_widen(struct tv_range range, double fraction)
{
    const double magnitude = TV_MAX(fabs(range.low), fabs(range.high));
    double margin = half_span(&range) * (2 * fraction);
    if (range.low == range.high && range.measure == TV_MEASURE_REAL)
        margin = magnitude > 0 ? magnitude / 10 : 1;
    else if (range.low == range.high)
        margin = range.measure == TV_MEASURE_DATE ? DAY : 1;
    const double least = TV_MAX(magnitude * LEAST_RELATIVE_SPAN, LEAST_SPAN);
    if (half_span(&range) < least) margin = TV_MAX(margin, least);
    return (struct tv_range){range.measure, clamp_finite(range.low - margin),
                             clamp_finite(range.high + margin)};
}

double tv_range_place(const struct tv_range *range, double value)
{
    const double place = (value / 2 - range->low / 2) / half_span(range);
    return place > 0 ? TV_MIN(place, 1) : 0;
}

/* The float that the decimal reads as, so that 0.3 falls in the bin that starts at 0.3. */
static double decimal(int64_t digits, int exponent)
{
    char text[40];
    const int length = snprintf(text, sizeof text, "%" PRId64 "e%d", digits, exponent);
    double value = 0;
    return tv_parse_float(text, (size_t)length, &value) ? value : copysign(INFINITY, (double)digits);
}

/* Round values, numbered in order. The one that `size` counts is a power of ten, a second or a month. */
struct ladder {
    enum { DECIMALS, SECONDS, MONTHS } unit;
    int64_t size;
    int exponent;
};

static double rung(const struct ladder *ladder, int64_t number)
{
    const int64_t count = number * ladder->size;
    if (ladder->unit == DECIMALS) return decimal(count, ladder->exponent);
    if (ladder->unit == SECONDS) return (double)(count + (ladder->size >= 7 * DAY ? FIRST_MONDAY : 0));
    const int64_t year = tv_floor_divide(count, 12);
    return (double)(tv_days_from_civil((struct tv_civil){(int)year, (int)(count - 12 * year) + 1, 1}) * DAY);
}

/* The number of the last rung at or below a value. */
static int64_t rung_below(const struct ladder *ladder, double value)
{
    const double origin = rung(ladder, 0);
    const double size =
        ladder->unit == MONTHS ? (double)ladder->size * 30.436875 * DAY : rung(ladder, 1) - origin;
    int64_t number = (int64_t)floor((value - origin) / size);
    while (rung(ladder, number) > value)
        number--;
    while (rung(ladder, number + 1) <= value)
        number++;
    return number;
}

static bool try_ladder(const struct ladder *ladder, const struct tv_range *range, size_t max_bins,
                       struct tv_steps *out)
{
    const int64_t first = rung_below(ladder, range->low);
    const int64_t n_bins = rung_below(ladder, range->high) - first + 1;
    if (n_bins > (int64_t)max_bins) return false;
    out->count = (size_t)n_bins + 1;
    for (size_t i = 0; i < out->count; i++)
        out->at[i] = rung(ladder, first + (int64_t)i);
    out->exponent = ladder->exponent;
    return true;
}

static void number_steps(const struct tv_range *range, size_t max_bins, struct tv_steps *out)
{
    static const int64_t sizes[] = {1, 2, 5};
    const struct tv_range wide = tv_range_widen(*range, 0);
    uint64_t digits = 0;
    int exponent = 0;
    tv_float_shortest(half_span(&wide) / (double)max_bins, &digits, &exponent);
    for (; digits >= 10; digits /= 10)
        exponent++;
    if (range->measure == TV_MEASURE_WHOLE) exponent = TV_MAX(exponent, 0);
    out->layout = NULL;
    /* At the latest this ends with an infinite step: one bin on each side of zero. */
    for (;; exponent++)
        for (size_t i = 0; i < TV_COUNT(sizes); i++)
            if (try_ladder(&(struct ladder){DECIMALS, sizes[i], exponent}, range, max_bins, out)) return;
}

static void time_steps(const struct tv_range *range, size_t max_bins, struct tv_steps *out)
{
    static const int32_t seconds[] = {1,          2,          5,           15,          30,      MINUTE,
                                      2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,    3 * HOUR,
                                      6 * HOUR,   12 * HOUR,  DAY,         2 * DAY,     7 * DAY, 14 * DAY};
    static const int32_t months[] = {1, 3, 6, 12, 24, 60};
    for (size_t i = 0; i < TV_COUNT(seconds); i++) {
        if (range->measure == TV_MEASURE_DATE && seconds[i] < DAY) continue;
        out->layout = seconds[i] >= DAY ? "%F" : seconds[i] >= MINUTE ? "%F %H:%M" : "%F %T";
        if (try_ladder(&(struct ladder){SECONDS, seconds[i], 0}, range, max_bins, out)) return;
    }
    for (int64_t factor = 1;; factor *= 10) {
        for (size_t i = factor == 1 ? 0 : 3; i < TV_COUNT(months); i++) {
            out->layout = months[i] < 12 ? "%Y-%m" : "%Y";
            if (try_ladder(&(struct ladder){MONTHS, months[i] * factor, 0}, range, max_bins, out)) return;
        }
    }
}

void tv_steps_around(struct tv_range range, size_t max_bins, struct tv_steps *out)
{
    if (range.measure == TV_MEASURE_DATE || range.measure == TV_MEASURE_TIME)
        time_steps(&range, max_bins, out);
    else
        number_steps(&range, max_bins, out);
}

void tv_steps_within(struct tv_range range, size_t max_ticks, struct tv_steps *out)
{
    tv_steps_around(range, TV_MIN(max_ticks, TV_MAX_STEPS), out);
    const size_t n_before = out->at[0] < range.low;
    out->count -= n_before + 1;
    memmove(out->at, out->at + n_before, out->count * sizeof out->at[0]);
}

static void print_time(double seconds, const char *layout, struct tv_bytes *out)
{
    tv_layout_print(out, layout, (struct tv_moment){.seconds = (int64_t)seconds}, 0, 0);
}

void tv_steps_label(const struct tv_steps *steps, size_t i, struct tv_bytes *out)
{
    if (steps->layout) {
        print_time(steps->at[i], steps->layout, out);
        return;
    }
    const double magnitude = TV_MAX(fabs(steps->at[0]), fabs(steps->at[steps->count - 1]));
    const bool is_plain = steps->exponent >= PLAIN_MIN_EXPONENT && magnitude < PLAIN_LIMIT;
    const struct tv_field field = {
        .type.id = TV_FLOAT,
        .spelling = {.kept = is_plain || (fabs(steps->at[i]) >= 1e-4 && fabs(steps->at[i]) < 1e16) ||
                             steps->at[i] == 0,
                     .min_decimals = is_plain && steps->exponent < 0 ? (uint8_t)-steps->exponent : 0},
    };
    tv_print_cell(out, &field, &(union tv_cell){.f64 = steps->at[i]});
}

void tv_steps_tick_label(const struct tv_steps *steps, size_t i, struct tv_bytes *out)
{
    const char *const clock = steps->layout ? strchr(steps->layout, ' ') : NULL;
    if (clock && i > 0 && floor(steps->at[i] / DAY) == floor(steps->at[i - 1] / DAY))
        print_time(steps->at[i], clock + 1, out);
    else
        tv_steps_label(steps, i, out);
}
