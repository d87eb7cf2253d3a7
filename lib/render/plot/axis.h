/* Round values along a range of numbers or times, for ticks and for the edges of bins. */
#ifndef TV_RENDER_PLOT_AXIS_H
#define TV_RENDER_PLOT_AXIS_H

#include "base/bytes.h"

#define TV_MAX_STEPS 200

/* Dates and times are in seconds since 1970. */
enum tv_measure { TV_MEASURE_REAL, TV_MEASURE_WHOLE, TV_MEASURE_DATE, TV_MEASURE_TIME };

struct tv_range {
    enum tv_measure measure;
    double low, high;
};

struct tv_steps {
    size_t count;
    double at[TV_MAX_STEPS + 1];
    const char *layout; /* that shows a time exactly; NULL for numbers */
    int exponent;       /* numbers are multiples of this power of ten */
};

/* Widens a range by a fraction at each end, and so far that its ends differ. */
struct tv_range tv_range_widen(struct tv_range range, double fraction);
/* Where a value lies, from 0 to 1. */
double tv_range_place(const struct tv_range *range, double value);

/* The edges of at most max_bins, from 2 to TV_MAX_STEPS, that each hold their lower edge and together the
 * range. */
void tv_steps_around(struct tv_range range, size_t max_bins, struct tv_steps *out);
/* At most max_ticks, which is at least 2, within a widened range. */
void tv_steps_within(struct tv_range range, size_t max_ticks, struct tv_steps *out);

void tv_steps_label(const struct tv_steps *steps, size_t i, struct tv_bytes *out);
/* As tv_steps_label, but without the date of a time whose neighbour has already given it. */
void tv_steps_tick_label(const struct tv_steps *steps, size_t i, struct tv_bytes *out);

#endif
