/* Charts as SVG.  */
#include "column/print.h"
#include "render/markup/escape.h"
#include "render/plot/draw.h"
#include "render/plot/reduce.h"

#include <math.h>

/* In pixels. */
#define PANEL_WIDTH 640
#define PANEL_HEIGHT 380
#define CHAR_WIDTH 7.5
#define LINE_HEIGHT 20
#define GAP 8
#define BAR_THICKNESS 18
#define SWATCH 12

#define MAX_NAME_WIDTH 80
#define MAX_X_TICKS 9
#define MAX_Y_TICKS 9
#define MANY_POINTS 2000

/* Okabe and Ito's colours, which readers with any common colour blindness can tell apart. */
static const char *const colours[TV_MAX_SERIES] = {"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                                   "#cc79a7", "#56b4e9", "#000000", "#f0e442"};

struct picture {
    const struct tv_chart *chart;
    struct tv_bytes *out;
    struct tv_bytes label;
    double left, top, height; /* of the panel */
    struct tv_steps y_ticks;
};

struct box {
    double x, y, width, height;
};

static void add_number(struct tv_bytes *out, double value)
{
    char text[TV_NUMBER_MAX_BYTES];
    tv_bytes_add(
        out, text,
        (size_t)(tv_print_dec(text, lround(value * 10), 1, &(struct tv_spelling){.kept = true}) - text));
}

static void add_attribute(struct tv_bytes *out, const char *name, double value)
{
    tv_bytes_printf(out, " %s=\"", name);
    add_number(out, value);
    tv_bytes_add_char(out, '"');
}

static void add_move(struct tv_bytes *out, char command, double x, double y)
{
    tv_bytes_add_char(out, command);
    add_number(out, x);
    tv_bytes_add_char(out, ' ');
    add_number(out, y);
}

static void add_box(struct picture *picture, struct box box, const char *fill)
{
    tv_bytes_add_text(picture->out, "<rect");
    add_attribute(picture->out, "x", box.x);
    add_attribute(picture->out, "y", box.y);
    add_attribute(picture->out, "width", box.width);
    add_attribute(picture->out, "height", box.height);
    tv_bytes_printf(picture->out, " fill=\"%s\"/>\n", fill);
}

/* Draws picture->label, and empties it. */
static void add_label(struct picture *picture, double x, double y, const char *anchor,
                      const char *more_attributes)
{
    tv_bytes_add_text(picture->out, "<text");
    add_attribute(picture->out, "x", x);
    add_attribute(picture->out, "y", y);
    tv_bytes_printf(picture->out, " dy=\".35em\" text-anchor=\"%s\"%s>", anchor, more_attributes);
    if (picture->label.size > 0) tv_markup_escape(picture->out, picture->label.data, picture->label.size);
    tv_bytes_add_text(picture->out, "</text>\n");
    picture->label.size = 0;
}

static void add_text(struct picture *picture, double x, double y, const char *anchor,
                     const char *more_attributes, const char *text)
{
    tv_display_add(&picture->label, text, strlen(text), MAX_NAME_WIDTH);
    add_label(picture, x, y, anchor, more_attributes);
}

static double text_width(const char *text)
{
    const size_t width = tv_display_width(text, strlen(text));
    return CHAR_WIDTH * (double)TV_MIN(width, MAX_NAME_WIDTH);
}

static double widest(const struct tv_categories *categories)
{
    double width = 0;
    for (size_t i = 0; i < categories->count; i++)
        width = fmax(width, text_width(categories->labels[i]));
    return width;
}

static double across(const struct picture *picture, const struct tv_range *range, double value)
{
    return picture->left + PANEL_WIDTH * tv_range_place(range, value);
}

static double down(const struct picture *picture, double value)
{
    return picture->top + picture->height * (1 - tv_range_place(&picture->chart->y, value));
}

static void add_x_axis(struct picture *picture, const struct tv_range *range, const char *name)
{
    const double bottom = picture->top + picture->height;
    struct tv_steps ticks;
    tv_steps_within(*range, MAX_X_TICKS, &ticks);
    for (size_t i = 0; i < ticks.count; i++) {
        const double x = across(picture, range, ticks.at[i]);
        add_box(picture, (struct box){x - 0.5, picture->top, 1, picture->height + GAP / 2.0}, "#e3e3e3");
        tv_steps_tick_label(&ticks, i, &picture->label);
        add_label(picture, x, bottom + 2 * GAP, "middle", "");
    }
    add_box(picture, (struct box){picture->left, bottom, PANEL_WIDTH, 1}, "#888");
    add_text(picture, picture->left + PANEL_WIDTH / 2.0, bottom + 2 * LINE_HEIGHT, "middle",
             " font-weight=\"bold\"", name);
}

static void add_y_axis(struct picture *picture)
{
    for (size_t i = 0; i < picture->y_ticks.count; i++) {
        const double y = down(picture, picture->y_ticks.at[i]);
        add_box(picture, (struct box){picture->left - GAP / 2.0, y - 0.5, PANEL_WIDTH + GAP / 2.0, 1},
                "#e3e3e3");
        tv_steps_tick_label(&picture->y_ticks, i, &picture->label);
        add_label(picture, picture->left - GAP, y, "end", "");
    }
}

static void add_bins(struct picture *picture)
{
    const struct tv_chart *const chart = picture->chart;
    for (size_t bin = 0; bin < chart->bars.count; bin++) {
        const double left = across(picture, &chart->x, chart->edges.at[bin]);
        const double width = across(picture, &chart->x, chart->edges.at[bin + 1]) - left;
        double total = 0;
        for (size_t series = 0; series < chart->series.count; series++) {
            const double base = down(picture, total);
            total += chart->heights[bin][series];
            const double top = down(picture, total);
            if (chart->has_bar[bin][series])
                add_box(picture, (struct box){left + 0.5, top, fmax(width - 1, 1), fmax(base - top, 0.5)},
                        colours[series]);
        }
    }
}

static double bar_group_height(const struct tv_chart *chart)
{
    return BAR_THICKNESS * (double)chart->series.count + GAP;
}

static void add_bars(struct picture *picture)
{
    const struct tv_chart *const chart = picture->chart;
    const double zero = across(picture, &chart->y, 0);
    for (size_t bar = 0; bar < chart->bars.count; bar++) {
        const double top = picture->top + (double)bar * bar_group_height(chart);
        add_text(picture, picture->left - GAP, top + bar_group_height(chart) / 2, "end", "",
                 chart->bars.labels[bar]);
        for (size_t series = 0; series < chart->series.count; series++) {
            if (!chart->has_bar[bar][series]) continue;
            const double end = across(picture, &chart->y, chart->heights[bar][series]);
            const double y = top + GAP / 2.0 + BAR_THICKNESS * (double)series;
            add_box(picture, (struct box){fmin(zero, end), y, fmax(fabs(end - zero), 1), BAR_THICKNESS - 1},
                    colours[series]);
        }
    }
}

static void begin_path(struct picture *picture, size_t series, int thickness)
{
    tv_bytes_printf(picture->out,
                    "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                    "stroke-linejoin=\"round\" d=\"",
                    colours[series], thickness);
}

static tv_status add_lines(struct picture *picture, struct tv_error *err)
{
    struct tv_trace trace;
    const tv_status status = tv_chart_trace(picture->chart, PANEL_WIDTH + 1, &trace, err);
    for (size_t i = 0; i < trace.count; i++) {
        const struct tv_point *const corner = &trace.corners[i];
        const bool is_first = i == 0 || corner[-1].series != corner->series;
        const bool is_last = i + 1 == trace.count || corner[1].series != corner->series;
        if (is_first) begin_path(picture, corner->series, is_last ? 6 : 2);
        add_move(picture->out, is_first ? 'M' : 'L', picture->left + PANEL_WIDTH * corner->x,
                 picture->top + PANEL_HEIGHT * (1 - corner->y));
        if (is_last) tv_bytes_add_text(picture->out, is_first ? "h0\"/>\n" : "\"/>\n");
    }
    tv_free(trace.corners);
    return status;
}

/* A point is a line of no length with round ends, which is far shorter to write than a circle. */
static tv_status add_points(struct picture *picture, struct tv_error *err)
{
    const struct tv_chart *const chart = picture->chart;
    struct tv_raster raster = {PANEL_WIDTH + 1, PANEL_HEIGHT + 1, NULL};
    const tv_status status = tv_chart_scatter(chart, &raster, err);
    for (size_t series = 0; status == TV_OK && series < chart->series.count; series++) {
        begin_path(picture, series, chart->n_drawn > MANY_POINTS ? 2 : 6);
        for (size_t row = 0; row < raster.height; row++) {
            for (size_t column = 0; column < raster.width; column++) {
                if (raster.pixels[row * raster.width + column] != series + 1) continue;
                add_move(picture->out, 'M', picture->left + (double)column, picture->top + (double)row);
                tv_bytes_add_text(picture->out, "h0");
            }
        }
        tv_bytes_add_text(picture->out, "\"/>\n");
    }
    tv_free(raster.pixels);
    return status;
}

static void add_legend(struct picture *picture)
{
    const struct tv_chart *const chart = picture->chart;
    const double left = picture->left + PANEL_WIDTH + 3 * GAP;
    add_text(picture, left, picture->top + GAP, "start", " font-weight=\"bold\"", chart->names[TV_CHART_BY]);
    for (size_t series = 0; series < chart->series.count; series++) {
        const double y = picture->top + GAP + LINE_HEIGHT * (double)(series + 1);
        add_box(picture, (struct box){left, y - SWATCH / 2.0, SWATCH, SWATCH}, colours[series]);
        add_text(picture, left + SWATCH + GAP, y, "start", "", chart->series.labels[series]);
    }
}

static void lay_out(struct picture *picture)
{
    const struct tv_chart *const chart = picture->chart;
    double label_width = 0;
    picture->height = PANEL_HEIGHT;
    if (chart->kind == TV_CHART_BAR) {
        label_width = widest(&chart->bars);
        picture->height = fmax((double)chart->bars.count * bar_group_height(chart),
                               LINE_HEIGHT * (double)(chart->series.count + 1));
    } else {
        tv_steps_within(chart->y, MAX_Y_TICKS, &picture->y_ticks);
    }
    for (size_t i = 0; i < picture->y_ticks.count; i++) {
        tv_steps_tick_label(&picture->y_ticks, i, &picture->label);
        label_width = fmax(label_width, CHAR_WIDTH * (double)picture->label.size);
        picture->label.size = 0;
    }
    picture->left = ceil(fmax(label_width, 4 * GAP)) + 3 * GAP;
    picture->top = LINE_HEIGHT * (chart->title ? 3.5 : 2);
}

static void begin_picture(struct picture *picture)
{
    const struct tv_chart *const chart = picture->chart;
    const char *const by = chart->names[TV_CHART_BY];
    const double legend_width = by ? fmax(text_width(by), widest(&chart->series) + SWATCH + GAP) : 0;
    const struct box whole = {0, 0, ceil(picture->left + PANEL_WIDTH + legend_width + 6 * GAP),
                              picture->top + picture->height + 3 * LINE_HEIGHT};
    tv_bytes_add_text(picture->out, "<svg xmlns=\"http://www.w3.org/2000/svg\"");
    add_attribute(picture->out, "width", whole.width);
    add_attribute(picture->out, "height", whole.height);
    tv_bytes_add_text(picture->out, " viewBox=\"0 0");
    add_move(picture->out, ' ', whole.width, whole.height);
    tv_bytes_add_text(picture->out, "\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n");
    add_box(picture, whole, "#fff");
    if (chart->title)
        add_text(picture, 2 * GAP, LINE_HEIGHT, "start", " font-size=\"16\" font-weight=\"bold\"",
                 chart->title);
}

tv_status tv_chart_draw_svg(const struct tv_chart *chart, struct tv_bytes *out, struct tv_error *err)
{
    struct picture picture = {.chart = chart, .out = out};
    const bool is_bar = chart->kind == TV_CHART_BAR; /* Bars lie on their side, so that long labels fit. */
    lay_out(&picture);
    begin_picture(&picture);
    add_y_axis(&picture);
    add_x_axis(&picture, is_bar ? &chart->y : &chart->x, chart->names[is_bar ? TV_CHART_Y : TV_CHART_X]);
    add_text(&picture, 2 * GAP, picture.top - LINE_HEIGHT, "start", " font-weight=\"bold\"",
             chart->kind == TV_CHART_HIST ? "count" : chart->names[is_bar ? TV_CHART_X : TV_CHART_Y]);

    tv_status status = TV_OK;
    if (chart->kind == TV_CHART_HIST)
        add_bins(&picture);
    else if (is_bar)
        add_bars(&picture);
    else
        status = chart->kind == TV_CHART_LINE ? add_lines(&picture, err) : add_points(&picture, err);
    if (chart->names[TV_CHART_BY]) add_legend(&picture);
    tv_bytes_add_text(out, "</svg>\n");
    out->failed |= picture.label.failed;
    tv_bytes_release(&picture.label);
    return status;
}
