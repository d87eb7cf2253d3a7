/* The data of a plot. An axis is known only after the last row, so points wait in a spool, and are then
 * reduced to what the picture can show. */
#ifndef TV_RENDER_PLOT_CHART_H
#define TV_RENDER_PLOT_CHART_H

#include "base/spool.h"
#include "column/batch.h"
#include "render/plot/axis.h"

#define TV_MAX_SERIES 8
#define TV_MAX_BARS TV_MAX_STEPS

enum tv_chart_kind { TV_CHART_HIST, TV_CHART_BAR, TV_CHART_LINE, TV_CHART_SCATTER };
/* The columns of the batches. One that the plot does not have is of type null. */
enum tv_chart_role { TV_CHART_X, TV_CHART_Y, TV_CHART_BY, TV_N_CHART_ROLES };

/* The values of a column in order of first occurrence, printed and with control characters escaped. */
struct tv_categories {
    struct tv_key_table *table;
    size_t count;
    const char *labels[TV_MAX_BARS];
};

/* Set the first members, and leave the rest zero. */
struct tv_chart {
    struct tv_context *context;
    enum tv_chart_kind kind;
    const struct tv_field *fields;       /* by role */
    const char *names[TV_N_CHART_ROLES]; /* NULL for a column that it does not have */
    const char *title;                   /* or NULL */
    size_t max_bins;

    struct tv_arena arena;
    struct tv_spool *points;
    uint64_t n_drawn;
    uint64_t n_left_out; /* for a null, NaN or infinity */
    struct tv_range x, y;
    struct tv_categories series;

    /* Of a bar chart, and after tv_chart_finish of a histogram. */
    struct tv_categories bars;
    double (*heights)[TV_MAX_SERIES];
    bool (*has_bar)[TV_MAX_SERIES];
    struct tv_steps edges;
};

/* Release the chart even if this fails. */
TV_MUST_CHECK tv_status tv_chart_init(struct tv_chart *chart, struct tv_error *err);
void tv_chart_release(struct tv_chart *chart);
/* Takes batches in table order, flat and without a selection. */
TV_MUST_CHECK tv_status tv_chart_add(struct tv_chart *chart, const struct tv_batch *batch,
                                     struct tv_error *err);
/* Afterwards x and y are the ranges to draw; those of bars hold zero. */
TV_MUST_CHECK tv_status tv_chart_finish(struct tv_chart *chart, struct tv_error *err);

/* Appends the length of a bar, as its column would print it. */
void tv_chart_print_height(const struct tv_chart *chart, double height, struct tv_bytes *out);

struct tv_point {
    double x, y;
    uint64_t series;
};

/* Calls `visit` for each point in table order. */
TV_MUST_CHECK tv_status tv_chart_replay(const struct tv_chart *chart,
                                        void (*visit)(void *state, const struct tv_point *point), void *state,
                                        struct tv_error *err);

#endif
