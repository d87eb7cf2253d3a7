#include "format/csv/totals.h"

#include "format/text/amount.h"

#include <math.h>

/* Rounding each row may move a sum by half a unit a row, but whole numbers may as well be exact counts. */
#define MOST_ROUNDING 0.01
#define FLOAT_ERROR 1e-11
#define TELLING_WEIGHT 3 /* of sums that are hardly chance */

/* One column, read with one of the decimal marks. */
struct tally {
    bool has_total;
    unsigned total_decimals;
    double total;
    unsigned most_decimals;
    double sum;
    double magnitude;
    double least;
    double most;
    uint64_t count;
    uint64_t n_terms; /* that are not zero */
};

struct column {
    struct tally tallies[TV_N_DECIMAL_MARKS];
    bool has_words; /* in the last row */
    bool varies;    /* some row has other text than that */
    struct tv_text text;
};

struct check {
    const struct tv_csv_file *file;
    struct column *columns;
    uint64_t n_rows;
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
        tally->least = tally->count ? fmin(tally->least, value) : value;
        tally->most = tally->count ? fmax(tally->most, value) : value;
        tally->n_terms += value != 0;
        tally->count++;
    }
}

static bool has_number(const struct column *column)
{
    return column->tallies[0].has_total || column->tallies[1].has_total;
}

static bool add_rows(void *state, const struct tv_csv_rows *rows)
{
    struct check *const check = state;
    struct tv_cells cells = {0};
    for (size_t first = 0; first < rows->n_rows; first += TV_MAX_CELLS) {
        cells.count = TV_MIN(rows->n_rows - first, TV_MAX_CELLS);
        for (size_t i = 0; i < rows->n_columns; i++) {
            struct column *const column = &check->columns[i];
            if (!has_number(column) && (!column->has_words || column->varies)) continue;
            tv_csv_take_cells(rows, first, i, &check->file->options->nulls, &cells);
            for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++)
                add_cells(&column->tallies[mark], &cells, TV_DECIMAL_MARKS[mark]);
            for (size_t row = 0; row < cells.count && !column->varies; row++) {
                const struct tv_text text = tv_cells_text(&cells, row);
                column->varies =
                    text.size != column->text.size || memcmp(text.bytes, column->text.bytes, text.size) != 0;
            }
        }
    }
    check->n_rows += rows->n_rows;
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

/* As a mean, a ratio or a closing balance is. */
static bool is_in_range(const struct tally *tally)
{
    const double slack = half_unit(TV_MIN(tally->total_decimals, tally->most_decimals));
    return tally->count > 0 && tally->total >= tally->least - slack && tally->total <= tally->most + slack;
}

/* A sum of one term is any repeated value, and 1 + 2 = 3 happens by chance too. */
static unsigned weight_of(const struct tally *sum)
{
    const bool has_three_digits = fabs(sum->total) >= 200 * half_unit(sum->total_decimals);
    return sum->n_terms < 2 ? 0 : 1U + (sum->n_terms > 2) + has_three_digits;
}

/* The last row, by what its fields are. */
struct fields {
    size_t n_sums;
    unsigned weight;
    size_t n_in_range;
    size_t n_strays;  /* other numbers */
    size_t n_words;   /* besides labels, and what all rows share, such as a currency */
    bool is_numbered; /* before its label, as the next row would be */
};

static struct fields sort_fields(const struct check *check)
{
    struct fields out = {0};
    bool has_label = false;
    for (size_t i = 0; i < check->file->head.dialect.n_columns; i++) {
        const struct column *const column = &check->columns[i];
        const struct tally *const point = column->tallies, *const comma = point + 1;
        const struct tally *const sum = is_sum(point) ? point : is_sum(comma) ? comma : NULL;
        if (column->has_words) {
            out.n_words += has_label && column->varies &&
                           tv_csv_label_of(column->text, check->file->head.names) != TV_CLEAR_LABEL;
            has_label = true;
        } else if (!has_label && point->count > 0 && point->total == point->most + 1 &&
                   point->total == point->least + (double)check->n_rows) {
            out.is_numbered = true;
        } else if (sum) {
            out.n_sums += sum->n_terms > 0;
            out.weight += weight_of(sum);
        } else if (has_number(column)) {
            ++*(is_in_range(point) || is_in_range(comma) ? &out.n_in_range : &out.n_strays);
        }
    }
    return out;
}

/* To skip a row of data is the worst mistake, and to keep a row of totals the next. */
static enum tv_total_verdict judge(enum tv_label label, struct fields fields)
{
    const bool is_telling = fields.weight >= TELLING_WEIGHT;
    if (label != TV_CLEAR_LABEL || fields.n_words > 0 || fields.is_numbered)
        return is_telling ? TV_MAY_BE_TOTAL : TV_NO_TOTAL;
    if (fields.n_sums == 0) return TV_NO_TOTAL;
    const bool is_shown = fields.weight > 0 || fields.n_sums > 1 || fields.n_in_range == 0;
    return is_shown && fields.n_strays == 0 ? TV_IS_TOTAL : TV_MAY_BE_TOTAL;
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
    for (size_t i = 0; rows->n_rows > 0 && i < rows->n_columns; i++) {
        struct column *const column = &check->columns[i];
        tv_csv_take_cells(rows, 0, i, &check->file->options->nulls, &cells);
        column->text = tv_cells_text(&cells, 0);
        column->has_words = tv_text_has_words(column->text);
        for (size_t mark = 0; mark < TV_N_DECIMAL_MARKS; mark++) {
            struct tally *const tally = &column->tallies[mark];
            tally->has_total =
                tv_amount_read(column->text, TV_DECIMAL_MARKS[mark], &tally->total, &tally->total_decimals);
        }
    }
    return TV_OK;
}

tv_status tv_csv_check_total(const struct tv_csv_file *file, const struct tv_csv_footer *footer,
                             enum tv_total_verdict *out, struct tv_error *err)
{
    TV_AUTO_FREE struct column *columns = tv_alloc_zeroed(file->head.dialect.n_columns, sizeof *columns);
    TV_NEED(columns, err);
    struct check check = {file, columns, 0};
    struct tv_csv_rows last = {0};
    tv_status status = take_total(&check, footer->total, &last, err);
    if (status == TV_OK) status = tv_csv_visit_rows(file, file->end, UINT64_MAX, add_rows, &check, err);
    *out = status == TV_OK ? judge(footer->label, sort_fields(&check)) : TV_NO_TOTAL;
    tv_csv_rows_release(&last);
    /* The pass that gives the rows reports a fault in them. */
    return status == TV_ERR_BAD_INPUT ? TV_OK : status;
}
