/* The two ways to draw a finished chart. Both append to `out`, which the caller checks. */
#ifndef TV_RENDER_PLOT_DRAW_H
#define TV_RENDER_PLOT_DRAW_H

#include "render/plot/chart.h"
#include "render/terminal/display.h"

TV_MUST_CHECK tv_status tv_chart_draw_text(const struct tv_chart *chart, struct tv_window window,
                                           struct tv_bytes *out, struct tv_error *err);
TV_MUST_CHECK tv_status tv_chart_draw_svg(const struct tv_chart *chart, struct tv_bytes *out,
                                          struct tv_error *err);

#endif
