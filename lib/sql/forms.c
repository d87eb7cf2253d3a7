/* SQL's meanings are written as forms, in the engine's own language. */
#include "sql/lower.h"

tv_status tv_sql_form(const struct tv_sql *sql, const char *text, const struct tv_expr **out)
{
    return tv_expr_parse(sql->arena, text, NULL, out, sql->err);
}

static tv_status put_argument(void *args, const struct tv_expr *node, const struct tv_expr **replacement,
                              struct tv_error *err)
{
    if (node->kind != TV_EXPR_COLUMN) return TV_OK;
    TV_NEED(*replacement = ((const struct tv_expr *const *)args)[node->text[0] - 'a'], err);
    return TV_OK;
}

/* Stops counting once it is past the limit. */
static size_t count_nodes(const struct tv_expr *tree, size_t n_before)
{
    size_t count = n_before + 1;
    for (size_t i = 0; i < tree->n_args && count <= TV_SQL_MAX_PARTS; i++)
        count = count_nodes(tree->args[i], count);
    return count;
}

tv_status tv_sql_substitute(const struct tv_sql *sql, const struct tv_expr *form,
                            const struct tv_expr *const *args, const struct tv_expr **out)
{
    TV_TRY(tv_expr_rewrite(sql->arena, form, put_argument, (void *)args, out, sql->err));
    /* A form may name an argument twice, so nested ones multiply. */
    if (count_nodes(*out, 0) <= TV_SQL_MAX_PARTS) return TV_OK;
    return tv_fail(sql->err, TV_ERR_CAPACITY, "an expression has more than %d parts", TV_SQL_MAX_PARTS);
}

tv_status tv_sql_fill(const struct tv_sql *sql, const char *text, const struct tv_expr *const *args,
                      const struct tv_expr **out)
{
    const struct tv_expr *form = NULL;
    TV_TRY(tv_sql_form(sql, text, &form));
    return tv_sql_substitute(sql, form, args, out);
}
