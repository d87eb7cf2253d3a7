/* The two ways to draw a finished chart. Both append to `out`, which the caller checks. */
#ifndef TV_FORMAT_PLOT_DRAW_H
#define TV_FORMAT_PLOT_DRAW_H

#include "format/plot/chart.h"
#include "format/terminal/display.h"

TV_MUST_CHECK tv_status tv_chart_draw_text(const struct tv_chart *chart, struct tv_window window,
                                           struct tv_bytes *out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_chart_draw_svg(const struct tv_chart *chart, struct tv_bytes *out,
                                          struct tv_error *err);

#endif
