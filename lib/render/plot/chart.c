#include "render/plot/chart.h"
#include "column/text_facts.h"

#include "column/print.h"
#include "column/widen.h"
#include "keys/key_table.h"
#include "render/terminal/display.h"
#include "value/calendar.h"

#include <inttypes.h>
#include <math.h>

#define SPOOL_MEMORY_BYTES ((size_t)4 << 20)
#define REPLAY_POINTS ((size_t)4096)
#define MAX_LABEL_WIDTH 40
#define MARGIN 0.02
#define EXACT_UNITS_LIMIT 1e12

static bool is_moment(const struct tv_field *field)
{
    return field->type.id == TV_DATE || field->type.id == TV_TIME;
}

static tv_status check_type(const struct tv_chart *chart, enum tv_chart_role role, struct tv_error *err)
{
    const struct tv_field *const field = &chart->fields[role];
    const bool takes_moments = chart->kind != TV_CHART_BAR;
    if (field->type.id == TV_NULL || tv_type_is_number(&field->type) || (takes_moments && is_moment(field)))
        return TV_OK;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is %s, and this axis needs numbers%s",
            tv_quote_text(chart->names[role]).text, tv_type_name(field->type.id),
            takes_moments ? ", dates or times" : "");
    if (field->text.cause) return tv_field_explain_text(field, err);
    return tv_hint(err, "to count each value, use: tv-group --by COL | tv-plot bar COL n");
}

static struct tv_range empty_range(const struct tv_field *field)
{
    const enum tv_type_id id = field->type.id;
    const enum tv_measure number = id == TV_INT ? TV_MEASURE_WHOLE : TV_MEASURE_REAL;
    return (struct tv_range){id == TV_DATE   ? TV_MEASURE_DATE
                             : id == TV_TIME ? TV_MEASURE_TIME
                                             : number,
                             INFINITY, -INFINITY};
}

static bool categories_init(struct tv_categories *categories, const struct tv_field *field)
{
    const enum tv_storage storage = tv_type_storage(&field->type);
    categories->table = tv_key_table_new(&storage, storage != TV_STORE_NONE);
    return categories->table != NULL;
}

tv_status tv_chart_init(struct tv_chart *chart, struct tv_error *err)
{
    if (chart->kind != TV_CHART_BAR) TV_TRY(check_type(chart, TV_CHART_X, err));
    TV_TRY(check_type(chart, TV_CHART_Y, err));
    chart->x = empty_range(&chart->fields[TV_CHART_X]);
    chart->y = empty_range(&chart->fields[TV_CHART_Y]);
    chart->points = tv_spool_new(chart->context, SPOOL_MEMORY_BYTES);
    chart->heights = tv_arena_array(&chart->arena, TV_MAX_BARS, sizeof *chart->heights);
    chart->has_bar = tv_arena_array(&chart->arena, TV_MAX_BARS, sizeof *chart->has_bar);
    TV_NEED(chart->points && chart->heights && chart->has_bar &&
                categories_init(&chart->series, &chart->fields[TV_CHART_BY]) &&
                categories_init(&chart->bars, &chart->fields[TV_CHART_X]),
            err);
    return TV_OK;
}

void tv_chart_release(struct tv_chart *chart)
{
    tv_key_table_free(chart->series.table);
    tv_key_table_free(chart->bars.table);
    tv_spool_free(chart->points);
    tv_arena_release(&chart->arena);
}

static const char *label_of(struct tv_chart *chart, enum tv_chart_role role, const struct tv_batch *batch,
                            size_t row)
{
    union tv_cell cell;
    if (!tv_vector_get(batch->columns[role], row, &cell)) return "null";
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    TV_AUTO_BYTES struct tv_bytes shown = {0};
    tv_print_cell(&printed, &chart->fields[role], &cell);
    tv_display_add(&shown, printed.data, printed.size, MAX_LABEL_WIDTH);
    return printed.failed ? NULL : tv_bytes_keep(&shown, &chart->arena);
}

static tv_status categorise(struct tv_chart *chart, enum tv_chart_role role, const struct tv_batch *batch,
                            uint32_t *ids, struct tv_error *err)
{
    struct tv_categories *const categories = role == TV_CHART_BY ? &chart->series : &chart->bars;
    const size_t limit = role == TV_CHART_BY ? TV_MAX_SERIES : TV_MAX_BARS;
    TV_TRY(tv_key_table_insert(categories->table, &batch->columns[role], batch->n_rows, ids, err));
    for (size_t row = 0; row < batch->n_rows; row++) {
        if (ids[row] < categories->count) continue;
        if (categories->count == limit) {
            tv_fail(err, TV_ERR_CAPACITY, "%s has more than the %zu values that a plot can tell apart",
                    tv_quote_text(chart->names[role]).text, limit);
            return tv_hint(err, "keep the commonest, as in 'fct_lump(COL, %zu)'", limit - 1);
        }
        categories->labels[categories->count] = label_of(chart, role, batch, row);
        TV_NEED(categories->labels[categories->count++], err);
    }
    return TV_OK;
}

/* NaN for a null. A time is as its column's clock shows it. */
static double coordinate(const struct tv_field *field, const struct tv_vector *vector, size_t row)
{
    const struct tv_type *const type = &field->type;
    if (type->id == TV_NULL || (vector->valid && !vector->valid[row])) return NAN;
    if (type->id == TV_FLOAT) return vector->f64[row];
    if (type->id == TV_DATE) return (double)vector->i64[row] * TV_SECONDS_PER_DAY;
    return tv_dec_to_float(type->wide ? vector->i128[row] : vector->i64[row], type->scale) +
           60.0 * field->spelling.offset_minutes;
}

static void include(struct tv_range *range, double value)
{
    range->low = TV_MIN(range->low, value);
    range->high = TV_MAX(range->high, value);
}

tv_status tv_chart_add(struct tv_chart *chart, const struct tv_batch *batch, struct tv_error *err)
{
    const size_t n_rows = batch->n_rows;
    const bool is_bar = chart->kind == TV_CHART_BAR;
    TV_AUTO_FREE uint32_t *series = tv_alloc(n_rows, sizeof *series);
    TV_AUTO_FREE uint32_t *bars = tv_alloc(n_rows, sizeof *bars);
    TV_AUTO_FREE struct tv_point *points = tv_alloc(n_rows, sizeof *points);
    TV_NEED(series && bars && points, err);
    TV_TRY(categorise(chart, TV_CHART_BY, batch, series, err));
    if (is_bar) TV_TRY(categorise(chart, TV_CHART_X, batch, bars, err));

    size_t n_points = 0;
    for (size_t row = 0; row < n_rows; row++) {
        const double x =
            is_bar ? bars[row] : coordinate(&chart->fields[TV_CHART_X], batch->columns[TV_CHART_X], row);
        const double y = chart->kind == TV_CHART_HIST
                             ? 1
                             : coordinate(&chart->fields[TV_CHART_Y], batch->columns[TV_CHART_Y], row);
        if (!isfinite(x) || !isfinite(y)) continue;
        include(&chart->x, x);
        include(&chart->y, y);
        points[n_points++] = (struct tv_point){x, y, series[row]};
    }
    chart->n_drawn += n_points;
    chart->n_left_out += n_rows - n_points;
    return tv_spool_append(chart->points, points, n_points * sizeof *points, NULL, err);
}

tv_status tv_chart_replay(const struct tv_chart *chart,
                          void (*visit)(void *state, const struct tv_point *point), void *state,
                          struct tv_error *err)
{
    TV_AUTO_FREE struct tv_point *points = tv_alloc(REPLAY_POINTS, sizeof *points);
    TV_NEED(points, err);
    for (uint64_t first = 0; first < chart->n_drawn; first += REPLAY_POINTS) {
        const size_t count = TV_MIN(REPLAY_POINTS, chart->n_drawn - first);
        TV_TRY(tv_spool_read_at(chart->points, first * sizeof *points, points, count * sizeof *points, err));
        for (size_t i = 0; i < count; i++)
            visit(state, &points[i]);
    }
    return TV_OK;
}

static size_t bin_of(const struct tv_steps *edges, double value)
{
    size_t bin = 0;
    for (size_t n_left = edges->count - 1; n_left > 1; n_left -= n_left / 2)
        bin += edges->at[bin + n_left / 2] <= value ? n_left / 2 : 0;
    return bin;
}

static void add_to_bar(void *state, const struct tv_point *point)
{
    const struct tv_chart *const chart = state;
    const size_t bar = chart->kind == TV_CHART_HIST ? bin_of(&chart->edges, point->x) : (size_t)point->x;
    chart->heights[bar][point->series] += point->y;
    chart->has_bar[bar][point->series] = true;
}

static tv_status make_bins(struct tv_chart *chart, struct tv_error *err)
{
    struct tv_steps *const edges = &chart->edges;
    tv_steps_around(chart->x, chart->max_bins, edges);
    chart->bars.count = edges->count - 1;
    const bool are_values = chart->x.measure == TV_MEASURE_WHOLE && edges->at[1] - edges->at[0] == 1;
    for (size_t bin = 0; bin < chart->bars.count; bin++) {
        TV_AUTO_BYTES struct tv_bytes label = {0};
        const bool is_interval = !are_values && !edges->layout;
        if (is_interval) tv_bytes_add_char(&label, '[');
        tv_steps_label(edges, bin, &label);
        if (is_interval) {
            tv_bytes_add_text(&label, ", ");
            tv_steps_label(edges, bin + 1, &label);
            tv_bytes_add_char(&label, ')');
        }
        chart->bars.labels[bin] = tv_bytes_keep(&label, &chart->arena);
        TV_NEED(chart->bars.labels[bin], err);
    }
    /* A bin of one whole number is drawn around it. */
    for (size_t i = 0; are_values && i < edges->count; i++)
        edges->at[i] -= 0.5;
    include(&chart->x, edges->at[0]);
    include(&chart->x, edges->at[edges->count - 1]);
    chart->y.measure = TV_MEASURE_WHOLE;
    return TV_OK;
}

/* The series of a histogram are stacked, and those of a bar chart stand side by side. */
static tv_status sum_bars(struct tv_chart *chart, struct tv_error *err)
{
    TV_TRY(tv_chart_replay(chart, add_to_bar, chart, err));
    chart->y.low = chart->y.high = 0;
    for (size_t bar = 0; bar < chart->bars.count; bar++) {
        double top = 0;
        for (size_t series = 0; series < chart->series.count; series++) {
            top = chart->heights[bar][series] + (chart->kind == TV_CHART_HIST ? top : 0);
            if (!isfinite(top))
                return tv_fail(err, TV_ERR_OVERFLOW, "the bar \"%s\" is too long for a float",
                               chart->bars.labels[bar]);
            include(&chart->y, top);
        }
    }
    if (chart->y.low == chart->y.high) chart->y.high = 1;
    return TV_OK;
}

tv_status tv_chart_finish(struct tv_chart *chart, struct tv_error *err)
{
    if (chart->n_left_out > 0)
        tv_note(chart->context, "left out %" PRIu64 " of %" PRIu64 " rows for a null, NaN or infinity",
                chart->n_left_out, chart->n_left_out + chart->n_drawn);
    if (chart->n_drawn == 0) {
        tv_note(chart->context, "there is nothing to draw");
        chart->x = chart->y = (struct tv_range){TV_MEASURE_REAL, 0, 1};
        return TV_OK;
    }
    if (chart->kind == TV_CHART_HIST) TV_TRY(make_bins(chart, err));
    const bool has_bars = chart->kind == TV_CHART_HIST || chart->kind == TV_CHART_BAR;
    if (has_bars) TV_TRY(sum_bars(chart, err));
    chart->x = tv_range_widen(chart->x, has_bars ? 0 : MARGIN);
    chart->y = tv_range_widen(chart->y, has_bars ? 0 : MARGIN);
    return TV_OK;
}

void tv_chart_print_height(const struct tv_chart *chart, double height, struct tv_bytes *out)
{
    const struct tv_type *const type = &chart->fields[TV_CHART_Y].type;
    const double units = round(height * (double)tv_power_of_ten(type->scale));
    /* Bars are summed as floats, so ints and decs are exact only so far. */
    if (type->id != TV_FLOAT && fabs(units) < EXACT_UNITS_LIMIT)
        tv_print_cell(out, &(struct tv_field){.type = {.id = TV_DEC, .scale = type->scale}},
                      &(union tv_cell){.i64 = (int64_t)units});
    else
        tv_bytes_printf(out, "%.6g", height);
}
