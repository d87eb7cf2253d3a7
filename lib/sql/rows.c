/* Comparisons of rows, such as (a, b) < (1, 2), as those of their values. */
#include "sql/binder.h"

static tv_status are_equal(const struct tv_sql *sql, struct tv_exprs left, struct tv_exprs right,
                           const struct tv_expr **out)
{
    struct tv_exprs tests = {0};
    for (size_t i = 0; i < left.count; i++) {
        TV_TRY(tv_sql_fill(sql, "a == b", (const struct tv_expr *[]){left.at[i], right.at[i]}, out));
        TV_NEED(TV_PUSH(sql->arena, tests, *out), sql->err);
    }
    return tv_expr_all_of(sql->arena, tests, out, sql->err);
}

/* The first pair that is not equal decides. */
static tv_status are_ordered(const struct tv_sql *sql, const char *comparison, struct tv_exprs left,
                             struct tv_exprs right, const struct tv_expr **out)
{
    for (size_t i = left.count; i-- > 0;) {
        const struct tv_expr *const args[] = {left.at[i], right.at[i], *out};
        TV_TRY(i + 1 == left.count
                   ? tv_expr_call(sql->arena, comparison, args, 2, out, sql->err)
                   : tv_sql_fill(sql, *comparison == '<' ? "a < b || a == b && c" : "a > b || a == b && c",
                                 args, out));
    }
    return TV_OK;
}

static tv_status translate_row(struct tv_sql_block *block, const struct tv_sql_expr *row, size_t n_values,
                               struct tv_exprs *out)
{
    if (row->kind == TV_SQL_ROW && row->args.count == n_values)
        return tv_sql_translate_each(block, row->args, out);
    if (row->query)
        tv_fail(block->sql->err, TV_ERR_UNSUPPORTED, "a subquery is not supported as a row, except after IN");
    else
        tv_fail(block->sql->err, TV_ERR_LENGTH_MISMATCH, "a row of %zu values is wanted here", n_values);
    return tv_sql_point(block->sql, row->at);
}

tv_status tv_sql_compare_rows(struct tv_sql_block *block, const struct tv_sql_expr *syntax,
                              const struct tv_expr **out)
{
    const struct tv_sql *const sql = block->sql;
    const struct tv_sql_expr *const subject = syntax->args.at[0];
    const bool differs = strcmp(syntax->name, "!=") == 0, orders = strchr("<>", *syntax->name) != NULL;
    /* Elsewhere it is refused as any row is. */
    if (!differs && !orders && strcmp(syntax->name, "==") != 0 && strcmp(syntax->name, "in") != 0)
        return tv_sql_translate(block, subject, out);
    struct tv_exprs left = {0}, tests = {0};
    TV_TRY(tv_sql_translate_each(block, subject->args, &left));
    for (size_t i = 1; i < syntax->args.count; i++) {
        struct tv_exprs right = {0};
        const struct tv_expr *test = NULL;
        TV_TRY(translate_row(block, syntax->args.at[i], left.count, &right));
        TV_TRY(orders ? are_ordered(sql, syntax->name, left, right, &test)
                      : are_equal(sql, left, right, &test));
        TV_NEED(TV_PUSH(sql->arena, tests, test), sql->err);
    }
    TV_TRY(tv_expr_chain(sql->arena, "||", tests.at, tests.count, out, sql->err));
    return differs ? tv_sql_fill(sql, "!a", out, out) : TV_OK;
}
