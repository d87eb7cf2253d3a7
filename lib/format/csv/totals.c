#include "format/csv/totals.h"

#include "format/text/amount.h"

#include <math.h>

/* Rounding each row may move a sum by half a unit a row, but whole numbers may as well be exact counts. */
#define MOST_ROUNDING 0.01
#define FLOAT_ERROR 1e-11

/* One column, read with one of the decimal marks. */
struct tally {
    bool has_total;
    unsigned total_decimals;
    double total;
    unsigned most_decimals;
    double sum;
    double magnitude;
    uint64_t count;
};

struct check {
    const struct tv_csv_file *file;
    struct tally (*tallies)[TV_N_DECIMAL_MARKS];
};

static void add_cells(struct tally *tally, const struct tv_cells *cells, char decimal_mark)
{
    for (size_t i = 0; tally->has_total && i < cells->count; i++) {
        double value = 0;
        unsigned n_decimals = 0;
        if (!tv_amount_read(tv_cells_text(cells, i), decimal_mark, &value, &n_decimals)) continue;
        tally->most_decimals = TV_MAX(tally->most_decimals, n_decimals);
        tally->sum += value;
        tally->magnitude += fabs(value);
        tally->count++;
    }
}

static bool add_rows(void *state, const struct tv_csv_rows *rows)
{
    const struct check *const check = state;
    struct tv_cells cells = {0};
    for (size_t first = 0; first < rows->n_rows; first += TV_MAX_CELLS) {
        cells.count = TV_MIN(rows->n_rows - first, TV_MAX_CELLS);
        for (size_t column = 0; column < rows->n_columns; column++) {
            struct tally *const tallies = check->tallies[column];
            if (!tallies[0].has_total && !tallies[1].has_total) continue;
            tv_csv_take_cells(rows, first, column, &check->file->options->nulls, &cells);
            for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++)
                add_cells(&tallies[mark], &cells, TV_DECIMAL_MARKS[mark]);
        }
    }
    return true;
}

static double half_unit(unsigned n_decimals)
{
    return 0.5 / (double)tv_power_of_ten(n_decimals);
}

static bool is_sum(const struct tally *tally)
{
    const double of_rows =
        fmin((double)tally->count * half_unit(tally->most_decimals), MOST_ROUNDING * fabs(tally->total));
    return tally->count > 0 && fabs(tally->sum - tally->total) <= of_rows + half_unit(tally->total_decimals) +
                                                                      FLOAT_ERROR * tally->magnitude;
}

/* A spreadsheet's last row often has the mean of a price beside the sums of the rest. */
static bool is_mean(const struct tally *tally)
{
    return tally->count > 0 && fabs(tally->sum / (double)tally->count - tally->total) <=
                                   half_unit(tally->total_decimals) + FLOAT_ERROR * fabs(tally->total);
}

static tv_status take_total(const struct check *check, struct tv_text row, struct tv_csv_rows *rows,
                            struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes copy = {0};
    tv_bytes_add(&copy, row.bytes, row.size);
    tv_bytes_add_char(&copy, '\n');
    TV_NEED(!copy.failed, err);
    const struct tv_csv_text text = {.dialect = &check->file->head.dialect,
                                     .name = tv_input_name(check->file->input),
                                     .max_rows = 1,
                                     .bytes = copy.data,
                                     .size = copy.size,
                                     .ends_input = true};
    TV_TRY(tv_csv_split_irregular(&text, rows, err));
    struct tv_cells cells = {.count = 1};
    for (size_t column = 0; rows->n_rows > 0 && column < rows->n_columns; column++) {
        tv_csv_take_cells(rows, 0, column, &check->file->options->nulls, &cells);
        for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++) {
            struct tally *const tally = &check->tallies[column][mark];
            tally->has_total = tv_amount_read(tv_cells_text(&cells, 0), TV_DECIMAL_MARKS[mark], &tally->total,
                                              &tally->total_decimals);
        }
    }
    return TV_OK;
}

tv_status tv_csv_check_total(const struct tv_csv_file *file, struct tv_text row, enum tv_total_verdict *out,
                             struct tv_error *err)
{
    const size_t n_columns = file->head.dialect.n_columns;
    TV_AUTO_FREE void *tallies = tv_alloc_zeroed(n_columns, TV_N_DECIMAL_MARKS * sizeof(struct tally));
    TV_NEED(tallies, err);
    struct check check = {file, tallies};
    struct tv_csv_rows rows = {0};
    tv_status status = take_total(&check, row, &rows, err);
    tv_csv_rows_release(&rows);
    if (status == TV_OK) status = tv_csv_visit_rows(file, file->end, UINT64_MAX, add_rows, &check, err);
    *out = TV_NO_TOTAL;
    /* The pass that gives the rows reports a fault in them. */
    if (status != TV_OK) return status == TV_ERR_BAD_INPUT ? TV_OK : status;

    size_t n_sums = 0, n_others = 0;
    for (size_t column = 0; column < n_columns; column++) {
        const struct tally *const point = &check.tallies[column][0], *const comma = point + 1;
        if (is_sum(point) || is_sum(comma))
            n_sums++;
        else
            n_others += (point->has_total || comma->has_total) && !is_mean(point) && !is_mean(comma);
    }
    if (n_sums > 0) *out = n_others > 0 ? TV_PARTLY_TOTAL : TV_IS_TOTAL;
    return TV_OK;
}
