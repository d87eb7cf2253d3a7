/* The tables range, which stops before its end, and generate_series, which stops at it. */
#include "expr/scalar.h"
#include "sql/binder.h"

#include <strings.h>

enum { START, END, STEP, N_BOUNDS };

static tv_status fail_bound(const struct tv_sql *sql, const struct tv_sql_from *series, const char *at)
{
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported for this value", series->name);
    tv_hint(sql->err, "it takes constants: ints, or two dates or times and an INTERVAL");
    return tv_sql_point(sql, at);
}

static tv_status translate_bound(struct tv_sql *sql, const struct tv_sql_from *series,
                                 const struct tv_sql_expr *syntax, const struct tv_expr **out)
{
    struct tv_sql_block block = {sql, sql->outer, .bars_aggregates = "FROM", .bars_windows = "FROM"};
    TV_TRY(tv_sql_translate(&block, syntax, out));
    return tv_expr_is_constant(*out) ? TV_OK : fail_bound(sql, series, syntax->at);
}

static tv_status evaluate(struct tv_sql *sql, const struct tv_sql_from *series, const struct tv_expr *value,
                          const char *at, int64_t *out)
{
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_bind(sql->plan->context, sql->arena, value, &(struct tv_schema){0}, &bound, sql->err));
    if (bound->kind != TV_BOUND_CONSTANT || bound->field.type.id != TV_INT || tv_bound_is_null(bound))
        return fail_bound(sql, series, at);
    *out = bound->cell.i64;
    return TV_OK;
}

static tv_status count_out(struct tv_sql *sql, const struct tv_sql_from *series,
                           const int64_t bounds[N_BOUNDS], bool has_end, const struct tv_node **out)
{
    if (bounds[STEP] == 0) {
        tv_fail(sql->err, TV_ERR_SYNTAX, "%s takes a start, an end and a step that is not 0", series->name);
        return tv_sql_point(sql, series->at);
    }
    const int sign = bounds[STEP] > 0 ? 1 : -1;
    const tv_i128 span = ((tv_i128)bounds[END] - bounds[START]) * sign - !has_end;
    const tv_i128 n_rows = span < 0 ? 0 : span / ((tv_i128)bounds[STEP] * sign) + 1;
    if (n_rows > TV_MAX_SERIES_ROWS) {
        tv_fail(sql->err, TV_ERR_CAPACITY, "%s would give more than 2^40 rows", series->name);
        return tv_sql_point(sql, series->at);
    }
    const struct tv_series_spec spec = {series->name, bounds[START], bounds[STEP], (uint64_t)n_rows};
    return tv_plan_make(sql->plan, (struct tv_node){&tv_series_node, &spec, .stage = sql->stage}, sizeof spec,
                        out, sql->err);
}

/* DuckDB adds months one step at a time, so there a day that a short month lacks never comes back. */
static tv_status check_day(struct tv_sql *sql, const struct tv_sql_from *series, const struct tv_expr *start)
{
    enum { DAYS_OF_ALL_MONTHS = 28 };
    const char *const unit = series->bounds.at[STEP]->name, *const at = series->bounds.at[START]->at;
    int64_t day = 0;
    if (strncasecmp(unit, "month", 5) != 0 && strncasecmp(unit, "quarter", 7) != 0 &&
        strncasecmp(unit, "year", 4) != 0)
        return TV_OK;
    TV_TRY(tv_sql_fill(sql, "day(a)", &start, &start));
    TV_TRY(evaluate(sql, series, start, at, &day));
    if (day <= DAYS_OF_ALL_MONTHS) return TV_OK;
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "a series of months from day %d is not supported", (int)day);
    tv_hint(sql->err, "start on the first of the next month, and take a day off each");
    return tv_sql_point(sql, at);
}

/* Counts the units from the start to the end, shifts the start by those, and drops what is too far. */
static tv_status bind_moments(struct tv_sql *sql, const struct tv_sql_from *series, bool has_end,
                              const struct tv_node **out)
{
    const struct tv_sql_expr *const *const syntax = series->bounds.at, *const interval = syntax[STEP];
    const struct tv_sql_expr difference = {TV_SQL_CALL, interval->at, .name = "date_diff",
                                           .args = series->bounds};
    const struct tv_expr *args[] = {tv_expr_leaf(sql->arena, TV_EXPR_TEXT, interval->name), NULL, NULL},
                         *value = NULL;
    int64_t bounds[N_BOUNDS] = {0};
    TV_NEED(args[0], sql->err);
    TV_TRY(translate_bound(sql, series, syntax[START], &args[1]));
    TV_TRY(translate_bound(sql, series, syntax[END], &args[2]));
    TV_TRY(check_day(sql, series, args[1]));
    TV_TRY(translate_bound(sql, series, interval->args.at[0], &value));
    TV_TRY(evaluate(sql, series, value, interval->at, &bounds[STEP]));
    TV_TRY(tv_sql_apply(sql, &difference, args, &value));
    TV_TRY(evaluate(sql, series, value, syntax[END]->at, &bounds[END]));
    TV_TRY(count_out(sql, series, bounds, true, out));

    struct tv_terms columns = {0};
    const struct tv_expr *pair[] = {args[1], tv_expr_column(sql->arena, (*out)->schema->fields)};
    TV_TRY(tv_sql_shift(sql, interval, pair, &value));
    pair[0] = NULL;
    pair[1] = args[2];
    TV_TRY(tv_sql_define(sql, &columns, series->name, value, &pair[0]));
    TV_TRY(tv_sql_select(sql, columns, out));
    const char *const comparison = bounds[STEP] > 0 ? (has_end ? "<=" : "<") : (has_end ? ">=" : ">");
    TV_TRY(tv_expr_call(sql->arena, comparison, pair, 2, &value, sql->err));
    return tv_sql_filter(sql, (struct tv_exprs){1, &value}, out);
}

tv_status tv_sql_bind_series(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    const size_t n_given = from->bounds.count;
    const bool has_end = strcmp(from->name, "range") != 0;
    if (n_given == N_BOUNDS && from->bounds.at[STEP]->kind == TV_SQL_INTERVAL)
        return bind_moments(sql, from, has_end, out);
    int64_t bounds[N_BOUNDS] = {[STEP] = n_given <= N_BOUNDS};
    for (size_t i = 0; i < n_given && n_given <= N_BOUNDS; i++) {
        const struct tv_expr *value = NULL;
        TV_TRY(translate_bound(sql, from, from->bounds.at[i], &value));
        TV_TRY(evaluate(sql, from, value, from->bounds.at[i]->at, &bounds[n_given == 1 ? END : i]));
    }
    return count_out(sql, from, bounds, has_end, out);
}
