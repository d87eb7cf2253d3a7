/* From an expression as written to a tree over bound columns. */
#include "column/shape.h"
#include "expr/function.h"
#include "expr/slips.h"
#include "sql/binder.h"

#include <strings.h>

tv_status tv_sql_translate_each(struct tv_sql_block *block, struct tv_sql_exprs exprs, struct tv_exprs *trees)
{
    for (size_t i = 0; i < exprs.count; i++) {
        const struct tv_expr *tree = NULL;
        TV_TRY(tv_sql_translate(block, exprs.at[i], &tree));
        TV_NEED(TV_PUSH(block->sql->arena, *trees, tree), block->sql->err);
    }
    return TV_OK;
}

static const char *find_column(const void *scope, const struct tv_expr *literal)
{
    const struct tv_sql_scope *const columns = scope;
    for (size_t i = 0; i < columns->count; i++)
        if (strcasecmp(columns->at[i].name, literal->text) == 0) return columns->at[i].name;
    return NULL;
}

static struct tv_slip_check slip_check(const struct tv_sql_block *block)
{
    return (struct tv_slip_check){find_column, &block->scope, '"'};
}

static tv_status point_at_slip(const struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                               tv_status status)
{
    return status == TV_ERR_SYNTAX ? tv_sql_point(block->sql, syntax->at) : status;
}

tv_status tv_sql_check_result(const struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                              const struct tv_expr *tree)
{
    const struct tv_slip_check check = slip_check(block);
    return point_at_slip(block, syntax, tv_check_result(&check, tree, block->sql->err));
}

static tv_status check_varying(const struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                               const struct tv_expr *tree)
{
    const struct tv_slip_check check = slip_check(block);
    return point_at_slip(block, syntax, tv_check_varying(&check, tree, block->sql->err));
}

/* Looks for a column's name that stands as a literal among the arguments of an operator or a call. */
static tv_status check_args(const struct tv_sql_block *block, const struct tv_sql_expr *call,
                            const struct tv_expr *const *args)
{
    const size_t n_args = call->args.count;
    if (n_args == 0 || tv_sql_takes_unit(call->name) || strcmp(call->name, "ntile") == 0) return TV_OK;
    unsigned traits = 0;
    TV_TRY(tv_sql_traits(block->sql, call, &traits));
    if (call->kind == TV_SQL_CALL && (call->over || tv_sql_is_aggregate(call->name))) {
        const bool counts_rows = strcmp(call->name, "count") == 0 && strcmp(args[0]->text, "1") == 0;
        const bool is_paired = n_args == 2 && traits & TV_OF_PAIRS;
        for (size_t i = 0; !counts_rows && i <= is_paired; i++)
            TV_TRY(check_varying(block, call->args.at[i], args[i]));
        return TV_OK;
    }
    const struct tv_slip_check check = slip_check(block);
    return point_at_slip(block, call, tv_check_scalar_call(&check, traits, args, n_args, block->sql->err));
}

static tv_status translate_shift(struct tv_sql_block *block, const struct tv_sql_expr *moment,
                                 const struct tv_sql_expr *interval, bool backwards,
                                 const struct tv_expr **out)
{
    const struct tv_expr *args[2] = {NULL, NULL};
    TV_TRY(tv_sql_translate(block, moment, &args[0]));
    TV_TRY(tv_sql_translate(block, interval->args.at[0], &args[1]));
    if (backwards) TV_TRY(tv_sql_fill(block->sql, "-b", args, &args[1]));
    return tv_sql_shift(block->sql, interval, args, out);
}

static tv_status are_lists(const struct tv_sql *sql, struct tv_exprs args, bool *out)
{
    *out = true;
    for (size_t i = 0; i < args.count; i++)
        *out &= args.at[i]->kind != TV_EXPR_TEXT;
    for (size_t i = 0; *out && i < args.count; i++) {
        struct tv_field field;
        TV_TRY(tv_plan_type(sql->plan, args.at[i], &field, sql->err));
        *out = tv_field_list(&field) != NULL;
    }
    return TV_OK;
}

/* Unlike list_concat, || is null if either list is. */
static tv_status concatenate_lists(const struct tv_sql *sql, struct tv_exprs lists,
                                   const struct tv_expr **out)
{
    const struct tv_expr *both[2] = {NULL, NULL};
    TV_TRY(tv_expr_call(sql->arena, "list_concat", lists.at, lists.count, &both[0], sql->err));
    TV_TRY(tv_expr_call(sql->arena, "str_c", lists.at, lists.count, &both[1], sql->err));
    return tv_sql_fill(sql, "case_when(!is_null(b), a)", both, out);
}

static tv_status translate_operator(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                                    const struct tv_expr **out)
{
    const struct tv_sql *const sql = block->sql;
    const struct tv_sql_expr *const *const sides = syntax->args.at;
    const bool adds = strcmp(syntax->name, "+") == 0;
    if ((adds || strcmp(syntax->name, "-") == 0) && sides[1]->kind == TV_SQL_INTERVAL)
        return translate_shift(block, sides[0], sides[1], !adds, out);
    if (adds && sides[0]->kind == TV_SQL_INTERVAL)
        return translate_shift(block, sides[1], sides[0], false, out);

    struct tv_exprs args = {0};
    TV_TRY(tv_sql_translate_each(block, syntax->args, &args));
    TV_TRY(check_args(block, syntax, args.at));
    TV_TRY(tv_sql_type_literals(sql, syntax->name, args));
    if (strcmp(syntax->name, "&&") == 0 || strcmp(syntax->name, "||") == 0)
        return tv_expr_chain(sql->arena, syntax->name, args.at, args.count, out, sql->err);
    bool joins_lists = false;
    if (strcmp(syntax->name, "str_c") == 0) TV_TRY(are_lists(sql, args, &joins_lists));
    if (joins_lists) return concatenate_lists(sql, args, out);
    /* Unlike str_c, SQL's || prints a whole float as 2.0. */
    for (size_t i = 0; strcmp(syntax->name, "str_c") == 0 && i < args.count; i++)
        if (args.at[i]->kind != TV_EXPR_TEXT)
            TV_TRY(tv_sql_fill(sql, "str_sql(a)", &args.at[i], &args.at[i]));
    return tv_expr_call(sql->arena, syntax->name, args.at, args.count, out, sql->err);
}

static tv_status fail_place(const struct tv_sql *sql, const struct tv_sql_expr *call, const char *what,
                            const char *place)
{
    tv_fail(sql->err, TV_ERR_SYNTAX, "%s cannot stand in %s", what, place);
    tv_hint(sql->err, call->over ? "put it in a subquery" : "put it in HAVING, or in a subquery");
    return tv_sql_point(sql, call->at);
}

static tv_status translate_inputs(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                  struct tv_exprs *trees)
{
    struct tv_sql_exprs inputs = {0};
    TV_TRY(tv_sql_call_inputs(block->sql, call, &inputs));
    return tv_sql_translate_each(block, inputs, trees);
}

static tv_status translate_window(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                  const struct tv_expr **out)
{
    if (block->bars_windows) return fail_place(block->sql, call, "a window", block->bars_windows);
    struct tv_sql_pending window = {.syntax = call};
    TV_TRY(tv_sql_window_steps(block->sql, &window));
    block->bars_windows = "another window";
    TV_TRY(translate_inputs(block, call, &window.inputs));
    block->bars_windows = NULL;
    TV_TRY(check_args(block, call, window.inputs.at));
    for (size_t i = 0; i < call->over->partition.count + call->over->order.count; i++)
        TV_TRY(check_varying(block, call, window.inputs.at[call->args.count + i]));
    return tv_sql_postpone(block, window, call->name, out);
}

static tv_status translate_call(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                const struct tv_expr **out)
{
    TV_TRY(tv_sql_check_clauses(block->sql, call));
    if (call->over) return translate_window(block, call, out);
    if (tv_sql_needs_over(call->name)) {
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "%s needs OVER (...)", call->name);
        return tv_sql_point(block->sql, call->at);
    }
    const char *const bars_aggregates = block->bars_aggregates, *const bars_windows = block->bars_windows;
    if (tv_sql_is_aggregate(call->name)) {
        if (bars_aggregates) return fail_place(block->sql, call, "an aggregate", bars_aggregates);
        block->has_aggregate = true;
        block->bars_aggregates = block->bars_windows = "an aggregate";
    }
    struct tv_exprs args = {0};
    TV_TRY(translate_inputs(block, call, &args));
    block->bars_aggregates = bars_aggregates;
    block->bars_windows = bars_windows;
    TV_TRY(check_args(block, call, args.at));
    if (tv_sql_is_aggregate(call->name)) return tv_sql_apply_aggregate(block->sql, call, NULL, args.at, out);
    return tv_sql_apply(block->sql, call, args.at, out);
}

static tv_status translate_unnest(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                  const struct tv_expr **out)
{
    struct tv_exprs columns = {0};
    TV_TRY(tv_sql_translate_unnest(block, call, NULL, &columns));
    *out = columns.at[0];
    return TV_OK;
}

static tv_status translate(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                           const struct tv_expr **out)
{
    switch (syntax->kind) {
    case TV_SQL_VALUE:
        *out = syntax->value;
        return TV_OK;
    case TV_SQL_COLUMN:
        return tv_sql_translate_column(block, syntax, out);
    case TV_SQL_OPERATOR:
        if (syntax->args.at[0]->kind == TV_SQL_ROW) return tv_sql_compare_rows(block, syntax, out);
        return translate_operator(block, syntax, out);
    case TV_SQL_CALL:
        if (tv_sql_is_unnest(syntax)) return translate_unnest(block, syntax, out);
        if (tv_sql_is_grouping(syntax)) return tv_sql_translate_grouping(block, syntax, out);
        TV_TRY(tv_sql_translate_outer_call(block, syntax, out));
        return *out ? TV_OK : translate_call(block, syntax, out);
    case TV_SQL_SCALAR:
    case TV_SQL_EXISTS:
    case TV_SQL_IN_QUERY:
    case TV_SQL_ANY:
        return tv_sql_translate_subquery(block, syntax, out);
    case TV_SQL_ROW:
        tv_fail(block->sql->err, TV_ERR_UNSUPPORTED, "a row of several values is not supported here");
        tv_hint(block->sql->err, "it can be compared with another, or stand before IN");
        break;
    case TV_SQL_INTERVAL:
        tv_fail(block->sql->err, TV_ERR_UNSUPPORTED, "an INTERVAL is not supported as a value");
        tv_hint(block->sql->err, "add it to a date or time, or take it from one");
        break;
    case TV_SQL_STAR:
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "* stands only alone in the select list, or in count(*)");
    }
    return tv_sql_point(block->sql, syntax->at);
}

tv_status tv_sql_translate(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                           const struct tv_expr **out)
{
    /* The subject of a CASE and the expression of an alias are translated at each use. */
    if (++block->sql->n_translated > TV_EXPR_MAX_PARTS)
        return tv_fail(block->sql->err, TV_ERR_CAPACITY, "the query's expressions have more than %d parts",
                       TV_EXPR_MAX_PARTS);
    return translate(block, syntax, out);
}
