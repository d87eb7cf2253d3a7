#include "render/plot/reduce.h"

#include <math.h>

enum { FIRST, LOWEST, HIGHEST, LAST, N_EXTREMES };

struct scattering {
    const struct tv_chart *chart;
    struct tv_raster *raster;
};

struct tracing {
    const struct tv_chart *chart;
    size_t width;
    struct pixel_column {
        bool used;
        struct tv_point extremes[N_EXTREMES];
    } * columns; /* series after series */
};

size_t tv_pixel_of(double place, size_t n_pixels)
{
    return (size_t)lround(place * (double)(n_pixels - 1));
}

static struct tv_point placed(const struct tv_chart *chart, const struct tv_point *point)
{
    return (struct tv_point){tv_range_place(&chart->x, point->x), tv_range_place(&chart->y, point->y),
                             point->series};
}

static void mark(struct tv_raster *raster, struct tv_point place)
{
    const size_t row = raster->height - 1 - tv_pixel_of(place.y, raster->height);
    raster->pixels[row * raster->width + tv_pixel_of(place.x, raster->width)] = (uint8_t)(place.series + 1);
}

static void scatter_point(void *state, const struct tv_point *point)
{
    const struct scattering *const scattering = state;
    mark(scattering->raster, placed(scattering->chart, point));
}

tv_status tv_chart_scatter(const struct tv_chart *chart, struct tv_raster *raster, struct tv_error *err)
{
    raster->pixels = tv_alloc_zeroed(raster->width, raster->height);
    TV_NEED(raster->pixels, err);
    return tv_chart_replay(chart, scatter_point, &(struct scattering){chart, raster}, err);
}

static void trace_point(void *state, const struct tv_point *point)
{
    const struct tracing *const tracing = state;
    const struct tv_point place = placed(tracing->chart, point);
    struct pixel_column *const column =
        &tracing->columns[place.series * tracing->width + tv_pixel_of(place.x, tracing->width)];
    struct tv_point *const extremes = column->extremes;
    if (!column->used || place.x < extremes[FIRST].x) extremes[FIRST] = place;
    if (!column->used || place.y < extremes[LOWEST].y) extremes[LOWEST] = place;
    if (!column->used || place.y > extremes[HIGHEST].y) extremes[HIGHEST] = place;
    if (!column->used || place.x >= extremes[LAST].x) extremes[LAST] = place;
    column->used = true;
}

static void add_corners(struct tv_trace *trace, const struct tv_point *extremes)
{
    const bool rises = extremes[LOWEST].x <= extremes[HIGHEST].x;
    const size_t order[N_EXTREMES] = {FIRST, rises ? LOWEST : HIGHEST, rises ? HIGHEST : LOWEST, LAST};
    for (size_t i = 0; i < N_EXTREMES; i++) {
        const struct tv_point *const corner = &extremes[order[i]];
        if (i == 0 || corner->x != extremes[order[i - 1]].x || corner->y != extremes[order[i - 1]].y)
            trace->corners[trace->count++] = *corner;
    }
}

tv_status tv_chart_trace(const struct tv_chart *chart, size_t width, struct tv_trace *out,
                         struct tv_error *err)
{
    const size_t n_columns = chart->series.count * width;
    TV_AUTO_FREE struct pixel_column *columns = tv_alloc_zeroed(n_columns, sizeof *columns);
    *out = (struct tv_trace){.corners = tv_alloc(n_columns * N_EXTREMES, sizeof *out->corners)};
    TV_NEED(columns && out->corners, err);
    TV_TRY(tv_chart_replay(chart, trace_point, &(struct tracing){chart, width, columns}, err));
    for (size_t i = 0; i < n_columns; i++)
        if (columns[i].used) add_corners(out, columns[i].extremes);
    return TV_OK;
}

static void mark_segment(struct tv_raster *raster, const struct tv_point *from, const struct tv_point *to)
{
    const double across = to->x - from->x;
    const double up = to->y - from->y;
    const size_t n_steps =
        1 + TV_MAX(tv_pixel_of(fabs(across), raster->width), tv_pixel_of(fabs(up), raster->height));
    for (size_t step = 0; step <= n_steps; step++) {
        const double part = (double)step / (double)n_steps;
        mark(raster, (struct tv_point){from->x + part * across, from->y + part * up, to->series});
    }
}

tv_status tv_chart_join(const struct tv_chart *chart, struct tv_raster *raster, struct tv_error *err)
{
    raster->pixels = tv_alloc_zeroed(raster->width, raster->height);
    TV_NEED(raster->pixels, err);
    struct tv_trace trace;
    const tv_status status = tv_chart_trace(chart, raster->width, &trace, err);
    for (size_t i = 0; i < trace.count; i++) {
        const struct tv_point *const corner = &trace.corners[i];
        mark_segment(raster, i > 0 && corner[-1].series == corner->series ? corner - 1 : corner, corner);
    }
    tv_free(trace.corners);
    return status;
}
