/* Any number of points, reduced to what a grid of pixels can show. The caller frees the results. */
#ifndef TV_RENDER_PLOT_REDUCE_H
#define TV_RENDER_PLOT_REDUCE_H

#include "render/plot/chart.h"

struct tv_raster {
    size_t width, height;
    uint8_t *pixels; /* from the top left: the series plus 1, or 0 */
};

/* Each point marks its pixel, over any earlier one. Set the raster's size first. */
TV_MUST_CHECK tv_status tv_chart_scatter(const struct tv_chart *chart, struct tv_raster *raster,
                                         struct tv_error *err);
/* As tv_chart_scatter, with the points of each series joined. */
TV_MUST_CHECK tv_status tv_chart_join(const struct tv_chart *chart, struct tv_raster *raster,
                                      struct tv_error *err);

/* The corners of lines, series after series and in order of x, with x and y from 0 to 1. Of each column of
 * pixels only the first, lowest, highest and last point are kept, which draw the same picture as all. */
struct tv_trace {
    size_t count;
    struct tv_point *corners;
};

TV_MUST_CHECK tv_status tv_chart_trace(const struct tv_chart *chart, size_t width, struct tv_trace *out,
                                       struct tv_error *err);

/* The nearest of n_pixels, for a place from 0 to 1. */
size_t tv_pixel_of(double place, size_t n_pixels);

#endif
