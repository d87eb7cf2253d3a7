/* In SQL, text in quotes takes the type of what it is compared with. The engine does that only for dates. */
#include "expr/function.h"
#include "expr/grammar.h"
#include "expr/token.h"
#include "sql/binder.h"

static bool is_quoted_number(const struct tv_expr *tree)
{
    if (tree->kind != TV_EXPR_TEXT) return false;
    const char *const digits = tree->text + (tree->text[0] == '-');
    return tv_is_digit(*digits) && !digits[tv_number_span(digits)];
}

tv_status tv_sql_type_literals(const struct tv_sql *sql, const char *function, struct tv_exprs args)
{
    const struct tv_function *const own = tv_function_named(function, args.count);
    if (!own || !(own->traits & TV_COMPARES)) return TV_OK;
    const struct tv_expr *const column = args.at[args.at[0]->kind != TV_EXPR_COLUMN];
    for (size_t i = 0; column->kind == TV_EXPR_COLUMN && i < args.count; i++)
        if (is_quoted_number(args.at[i]))
            TV_TRY(tv_sql_fill(sql, "literal_sql(a, b)", (const struct tv_expr *[]){args.at[i], column},
                               &args.at[i]));
    return TV_OK;
}
