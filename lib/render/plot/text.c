/* Charts in characters: bars of blocks, and points in the two by four dots of Braille. */
#include "render/plot/draw.h"
#include "render/plot/reduce.h"

#define USUAL_WIDTH ((size_t)80)
#define USUAL_HEIGHT ((size_t)24)
#define MAX_WIDTH ((size_t)160)
#define MAX_HEIGHT ((size_t)40)
#define LINES_BESIDE_POINTS ((size_t)8)
#define MIN_CELLS ((size_t)8)
#define DOTS_ACROSS 2
#define DOTS_DOWN 4
#define LINES_PER_TICK 3
#define CELLS_PER_TICK 11

struct page {
    const struct tv_chart *chart;
    struct tv_window window;
    struct tv_bytes *out;
    struct tv_bytes label;
    bool needs_symbols; /* there are several series, and no colours to tell them apart */
};

static const char *const colours[TV_MAX_SERIES] = {"\033[34m", "\033[33m", "\033[32m", "\033[31m",
                                                   "\033[35m", "\033[36m", "\033[39m", "\033[90m"};
static const char *const fills[TV_MAX_SERIES] = {"█", "░", "▓", "▒", "#", "=", "+", ":"};
static const char *const symbols[TV_MAX_SERIES] = {"o", "x", "+", "*", "#", "@", "%", "="};

static size_t width_of(const char *text)
{
    return tv_display_width(text, strlen(text));
}

static size_t at_least_min(size_t space, size_t used)
{
    return TV_MAX(space, used + MIN_CELLS) - used;
}

static void add_line(struct page *page, const char *style, size_t indent, const char *text)
{
    tv_display_repeat(page->out, " ", indent);
    tv_display_style(page->out, &page->window, style);
    tv_display_add(page->out, text, strlen(text), at_least_min(page->window.width, indent));
    tv_display_style(page->out, &page->window, TV_PLAIN);
    tv_display_end_line(page->out);
}

static void add_coloured(struct page *page, size_t series, const char *text, size_t count)
{
    if (count == 0) return;
    tv_display_style(page->out, &page->window, colours[series]);
    tv_display_repeat(page->out, text, count);
    tv_display_style(page->out, &page->window, TV_PLAIN);
}

static void add_legend(struct page *page, const char *const *marks)
{
    const struct tv_chart *const chart = page->chart;
    const char *const name = chart->names[TV_CHART_BY];
    if (!name) return;
    size_t width = tv_display_add(page->out, name, strlen(name), page->window.width / 2 + 1) + 1;
    tv_bytes_add_char(page->out, ':');
    for (size_t series = 0; series < chart->series.count; series++) {
        const size_t entry_width = strlen("  x ") + width_of(chart->series.labels[series]);
        if (width + entry_width > page->window.width) {
            tv_display_end_line(page->out);
            width = 0;
        }
        tv_bytes_add_text(page->out, "  ");
        add_coloured(page, series, page->needs_symbols ? marks[series] : fills[0], 1);
        tv_bytes_printf(page->out, " %s", chart->series.labels[series]);
        width += entry_width;
    }
    tv_display_end_line(page->out);
}

struct bar_layout {
    size_t label_width;
    size_t n_cells;
    size_t zero; /* the cells for negative bars */
};

static void add_bar_label(struct page *page, const struct bar_layout *layout, const char *label)
{
    tv_display_pad(page->out, layout->label_width, width_of(label));
    const size_t width = tv_display_add(page->out, label, strlen(label), layout->label_width);
    if (width_of(label) > layout->label_width) tv_display_pad(page->out, layout->label_width, width);
    tv_bytes_add_text(page->out, " │");
}

/* In eighths of a cell. */
static size_t bar_length(const struct page *page, const struct bar_layout *layout, double value)
{
    const double zero = tv_range_place(&page->chart->y, 0);
    const double end = tv_range_place(&page->chart->y, value);
    return TV_MAX(tv_pixel_of(end > zero ? end - zero : zero - end, 8 * layout->n_cells + 1), value != 0);
}

static void add_bar(struct page *page, const struct bar_layout *layout, size_t series, double value)
{
    static const char *const eighths[8] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const char *const fill = fills[page->needs_symbols ? series : 0];
    const size_t length = bar_length(page, layout, value);
    const size_t n_whole = (length + 4) / 8;
    tv_display_pad(page->out, layout->zero, value < 0 ? n_whole : 0);
    if (value < 0) add_coloured(page, series, fill, TV_MIN(n_whole, layout->zero));
    if (layout->zero > 0) tv_bytes_add_text(page->out, "│");
    if (value <= 0) return;
    add_coloured(page, series, fill, page->needs_symbols ? n_whole : length / 8);
    add_coloured(page, series, eighths[length % 8], !page->needs_symbols && length % 8 > 0);
}

static double add_stack(struct page *page, const struct bar_layout *layout, size_t bar)
{
    double total = 0;
    size_t n_drawn = 0;
    for (size_t series = 0; series < page->chart->series.count; series++) {
        total += page->chart->heights[bar][series];
        const size_t n_cells = (bar_length(page, layout, total) + 4) / 8;
        add_coloured(page, series, fills[page->needs_symbols ? series : 0], n_cells - n_drawn);
        n_drawn = n_cells;
    }
    return total;
}

static void end_bar(struct page *page, double value)
{
    tv_bytes_add_char(page->out, ' ');
    tv_chart_print_height(page->chart, value, page->out);
    tv_display_end_line(page->out);
}

static void add_bar_rows(struct page *page, const struct bar_layout *layout, size_t bar)
{
    const struct tv_chart *const chart = page->chart;
    add_bar_label(page, layout, chart->bars.labels[bar]);
    if (chart->kind == TV_CHART_HIST && chart->series.count > 1) {
        end_bar(page, add_stack(page, layout, bar));
        return;
    }
    size_t n_rows = 0;
    for (size_t series = 0; series < chart->series.count; series++) {
        if (chart->kind == TV_CHART_BAR && !chart->has_bar[bar][series]) continue;
        if (n_rows++ > 0) add_bar_label(page, layout, "");
        add_bar(page, layout, series, chart->heights[bar][series]);
        end_bar(page, chart->heights[bar][series]);
    }
    if (n_rows == 0) tv_display_end_line(page->out);
}

static void draw_bars(struct page *page)
{
    const struct tv_chart *const chart = page->chart;
    size_t label_width = TV_MAX(width_of(chart->names[TV_CHART_X]), 1);
    tv_chart_print_height(chart, chart->y.high, &page->label);
    size_t value_width = page->label.size;
    for (size_t bar = 0; bar < chart->bars.count; bar++) {
        label_width = TV_MAX(label_width, width_of(chart->bars.labels[bar]));
        for (size_t series = 0; series < chart->series.count; series++) {
            page->label.size = 0;
            tv_chart_print_height(chart, chart->heights[bar][series], &page->label);
            value_width = TV_MAX(value_width, page->label.size);
        }
    }
    struct bar_layout layout = {.label_width = TV_MIN(label_width, page->window.width / 2 + 1)};
    layout.n_cells = at_least_min(page->window.width, layout.label_width + value_width + 5);
    layout.zero =
        chart->y.low < 0 ? TV_MAX(tv_pixel_of(tv_range_place(&chart->y, 0), layout.n_cells + 1), 1) : 0;

    add_bar_label(page, &layout, chart->names[TV_CHART_X]);
    const char *const name = chart->kind == TV_CHART_HIST ? "count" : chart->names[TV_CHART_Y];
    tv_display_add(page->out, name, strlen(name), layout.n_cells);
    tv_display_end_line(page->out);
    for (size_t bar = 0; bar < chart->bars.count; bar++)
        add_bar_rows(page, &layout, bar);
    add_legend(page, fills);
}

static void add_cell(struct page *page, const struct tv_raster *raster, size_t line, size_t column)
{
    static const uint8_t dot_bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    unsigned dots = 0;
    size_t top = 0;
    for (size_t down = 0; down < DOTS_DOWN; down++) {
        for (size_t across = 0; across < DOTS_ACROSS; across++) {
            const uint8_t pixel =
                raster->pixels[(line * DOTS_DOWN + down) * raster->width + column * DOTS_ACROSS + across];
            if (pixel) dots |= dot_bits[down][across];
            top = TV_MAX(top, pixel);
        }
    }
    const char braille[] = {(char)0xe2, (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'};
    if (top == 0)
        tv_bytes_add_char(page->out, ' ');
    else
        add_coloured(page, top - 1, page->needs_symbols ? symbols[top - 1] : braille, 1);
}

/* Leaves the tick's label in page->label, and returns its width. */
static size_t print_tick(struct page *page, const struct tv_steps *ticks, size_t i)
{
    page->label.size = 0;
    tv_steps_tick_label(ticks, i, &page->label);
    return page->label.size;
}

static size_t cell_of(const struct tv_range *range, double value, size_t n_dots, size_t dots_per_cell)
{
    return tv_pixel_of(tv_range_place(range, value), n_dots) / dots_per_cell;
}

static void add_y_tick(struct page *page, const struct tv_steps *ticks, const struct tv_raster *raster,
                       size_t line, size_t margin)
{
    page->label.size = 0;
    for (size_t i = 0; i < ticks->count; i++)
        if (cell_of(&page->chart->y, ticks->at[i], raster->height, DOTS_DOWN) ==
            raster->height / DOTS_DOWN - 1 - line)
            print_tick(page, ticks, i);
    tv_display_pad(page->out, margin, page->label.size);
    tv_bytes_add(page->out, page->label.data, page->label.size);
    tv_bytes_add_text(page->out, page->label.size > 0 ? " ┤" : " │");
}

static void add_x_axis(struct page *page, const struct tv_raster *raster, size_t margin)
{
    const struct tv_range *const range = &page->chart->x;
    const size_t n_cells = raster->width / DOTS_ACROSS;
    struct tv_steps ticks;
    tv_steps_within(*range, TV_MAX(n_cells / CELLS_PER_TICK, 2) + 1, &ticks);
    tv_display_repeat(page->out, " ", margin + 1);
    tv_bytes_add_text(page->out, "└");
    for (size_t cell = 0; cell < n_cells; cell++) {
        bool has_tick = false;
        for (size_t i = 0; i < ticks.count; i++)
            has_tick |= cell_of(range, ticks.at[i], raster->width, DOTS_ACROSS) == cell;
        tv_bytes_add_text(page->out, has_tick ? "┬" : "─");
    }
    tv_display_end_line(page->out);

    /* A label that would touch the one before, or leave the window, is left out. */
    size_t used = 0;
    for (size_t i = 0; i < ticks.count; i++) {
        const size_t width = print_tick(page, &ticks, i);
        const size_t centre = margin + 2 + cell_of(range, ticks.at[i], raster->width, DOTS_ACROSS);
        const size_t start = centre - TV_MIN(centre, width / 2);
        if ((used > 0 && start <= used) || start + width > page->window.width) continue;
        tv_display_pad(page->out, start, used);
        tv_bytes_add(page->out, page->label.data, width);
        used = start + width;
    }
    tv_display_end_line(page->out);
    const char *const name = page->chart->names[TV_CHART_X];
    add_line(page, TV_FAINT, margin + 2 + (n_cells - TV_MIN(n_cells, width_of(name))) / 2, name);
}

static tv_status draw_points(struct page *page, struct tv_error *err)
{
    const struct tv_chart *const chart = page->chart;
    const size_t n_lines = at_least_min(page->window.height, LINES_BESIDE_POINTS);
    struct tv_steps ticks;
    tv_steps_within(chart->y, n_lines / LINES_PER_TICK + 2, &ticks);
    size_t margin = 0;
    for (size_t i = 0; i < ticks.count; i++) {
        const size_t width = print_tick(page, &ticks, i);
        margin = TV_MAX(margin, width);
    }
    const size_t n_cells = at_least_min(page->window.width, margin + 3);
    struct tv_raster raster = {n_cells * DOTS_ACROSS, n_lines * DOTS_DOWN, NULL};
    const tv_status status =
        (chart->kind == TV_CHART_LINE ? tv_chart_join : tv_chart_scatter)(chart, &raster, err);
    TV_AUTO_FREE uint8_t *pixels = raster.pixels;
    TV_TRY(status);

    add_line(page, TV_FAINT, 0, chart->names[TV_CHART_Y]);
    for (size_t line = 0; line < n_lines; line++) {
        add_y_tick(page, &ticks, &raster, line, margin);
        for (size_t column = 0; column < n_cells; column++)
            add_cell(page, &raster, line, column);
        tv_display_end_line(page->out);
    }
    add_x_axis(page, &raster, margin);
    add_legend(page, symbols);
    return TV_OK;
}

tv_status tv_chart_draw_text(const struct tv_chart *chart, struct tv_window window, struct tv_bytes *out,
                             struct tv_error *err)
{
    window.width = window.is_terminal ? TV_MIN(window.width, MAX_WIDTH) : USUAL_WIDTH;
    window.height = window.is_terminal ? TV_MIN(window.height, MAX_HEIGHT) : USUAL_HEIGHT;
    struct page page = {.chart = chart,
                        .window = window,
                        .out = out,
                        .needs_symbols = chart->series.count > 1 && !window.colour};
    if (chart->title) add_line(&page, TV_BOLD, 0, chart->title);
    tv_status status = TV_OK;
    if (chart->kind == TV_CHART_HIST || chart->kind == TV_CHART_BAR)
        draw_bars(&page);
    else
        status = draw_points(&page, err);
    out->failed |= page.label.failed;
    tv_bytes_release(&page.label);
    return status;
}
