#include "exec/shifted_sums.h"

#include "column/lookup.h"

/* With fewer, the four shared aggregates cost more than they save. */
#define FEWEST_SHARING 4

/* The least and the greatest value fail if any row would have. */
static const char form[] = "if_else(is_null(min(a) + b) || is_null(max(a) + b), null, "
                           "int(sum(dec(a, 0)) + dec(b, 0) * count(a)))";

/* For sum(x + c), with x an int column and c a whole number: the place of x, and else TV_NO_COLUMN. */
static size_t find_shifted(const struct tv_lookup *columns, const struct tv_expr *expr)
{
    if (!tv_expr_is_call(expr, "sum") || expr->n_args != 1 || !tv_expr_is_call(expr->args[0], "+"))
        return TV_NO_COLUMN;
    const struct tv_expr *const x = expr->args[0]->args[0], *const c = expr->args[0]->args[1];
    if (!x->column || c->kind != TV_EXPR_NUMBER || c->text[strspn(c->text, "0123456789")] ||
        strlen(c->text) > 18)
        return TV_NO_COLUMN;
    const size_t place = tv_lookup_place(columns, x->column->id);
    return place != TV_NO_COLUMN && columns->schema->fields[place].type.id == TV_INT ? place : TV_NO_COLUMN;
}

tv_status tv_share_shifted_sums(struct tv_arena *arena, const struct tv_schema *schema,
                                struct tv_definition *results, size_t n_results, struct tv_error *err)
{
    if (n_results < FEWEST_SHARING) return TV_OK;
    TV_AUTO_FREE size_t *n_sums = tv_alloc_zeroed(schema->n_fields, sizeof *n_sums);
    TV_AUTO_LOOKUP struct tv_lookup columns = {0};
    TV_NEED(n_sums && tv_lookup_init(&columns, schema, n_results), err);
    for (size_t i = 0; i < n_results; i++) {
        const size_t place = find_shifted(&columns, results[i].expr);
        if (place != TV_NO_COLUMN) n_sums[place]++;
    }
    for (size_t i = 0; i < n_results; i++) {
        const size_t place = find_shifted(&columns, results[i].expr);
        if (place != TV_NO_COLUMN && n_sums[place] >= FEWEST_SHARING)
            TV_TRY(tv_expr_fill(arena, form, results[i].expr->args[0]->args, &results[i].expr, err));
    }
    return TV_OK;
}
