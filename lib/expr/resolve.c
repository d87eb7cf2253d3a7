#include "expr/resolve.h"

#include "expr/function.h"
#include "expr/grammar.h"
#include "expr/slips.h"

/* How a constant such as pi or TRUE is printed; NULL for any other tree. */
static const char *word_of(const struct tv_expr *expr)
{
    if (expr->kind != TV_EXPR_NUMBER && expr->kind != TV_EXPR_BOOL && expr->kind != TV_EXPR_NULL) return NULL;
    const char *const word = expr->written ? expr->written : expr->text;
    return tv_keyword_spelled(word, strlen(word)) ? word : NULL;
}

static const char *find_column(const void *scope, const struct tv_expr *literal)
{
    const struct tv_expr_names *const names = scope;
    const struct tv_name_index *const indexes[] = {names->input, names->made};
    if (!literal->written || !literal->written[0] || word_of(literal)) return NULL;
    for (size_t i = 0; i < TV_COUNT(indexes); i++) {
        const size_t column = tv_name_index_match(indexes[i], literal->written);
        if (column != TV_NO_COLUMN) return indexes[i]->schema.fields[column].name;
    }
    return NULL;
}

struct resolving {
    struct tv_arena *arena;
    struct tv_expr_names names;
};

static tv_status prefer_column(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                               struct tv_error *err)
{
    const struct resolving *const resolving = state;
    const char *const word = node->written ? word_of(node) : NULL;
    if (!word) return TV_OK;
    if (tv_name_index_exact(resolving->names.input, word) != TV_NO_COLUMN ||
        tv_name_index_exact(resolving->names.made, word) != TV_NO_COLUMN)
        TV_NEED(*replacement = tv_expr_leaf(resolving->arena, TV_EXPR_COLUMN, word), err);
    return TV_OK;
}

static tv_status check_calls(const struct tv_slip_check *check, const struct tv_expr *expr,
                             struct tv_error *err)
{
    if (expr->kind != TV_EXPR_CALL) return TV_OK;
    for (size_t i = 0; i < expr->n_args; i++)
        TV_TRY(check_calls(check, expr->args[i], err));
    if (expr->function->kind == TV_SCALAR)
        return tv_check_scalar_call(check, expr->function->traits, expr->args, expr->n_args, err);
    const bool is_paired = expr->function->traits & TV_OF_PAIRS;
    for (size_t i = 0; i < TV_MIN(expr->n_args, 1U + is_paired); i++)
        TV_TRY(tv_check_varying(check, expr->args[i], err));
    return TV_OK;
}

tv_status tv_expr_resolve(struct tv_arena *arena, const struct tv_expr *expr, enum tv_expr_role role,
                          struct tv_expr_names names, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_slip_check check = {find_column, &names, '`'};
    TV_TRY(tv_expr_rewrite(arena, expr, prefer_column, &(struct resolving){arena, names}, out, err));
    TV_TRY(check_calls(&check, *out, err));
    return (role == TV_AS_RESULT ? tv_check_result : tv_check_varying)(&check, *out, err);
}

static bool has_word_of_column(const struct tv_expr *expr, const struct tv_schema *schema)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (has_word_of_column(expr->args[i], schema)) return true;
    return word_of(expr) && tv_schema_index(schema, word_of(expr)) != TV_NO_COLUMN;
}

/* Once it is printed, every literal is one that a user wrote. */
static const char *find_printed(const void *scope, const struct tv_expr *literal)
{
    const struct tv_schema *const schema = scope;
    const char *const text = literal->written ? literal->written : literal->text;
    const size_t column = text && *text && !word_of(literal) ? tv_schema_match(schema, text) : TV_NO_COLUMN;
    return column == TV_NO_COLUMN ? NULL : schema->fields[column].name;
}

bool tv_expr_keeps_meaning(const struct tv_expr *expr, enum tv_expr_role role, const struct tv_schema *schema)
{
    const struct tv_slip_check check = {find_printed, schema, '`'};
    struct tv_error ignored;
    return !has_word_of_column(expr, schema) && check_calls(&check, expr, &ignored) == TV_OK &&
           (role == TV_AS_RESULT ? tv_check_result : tv_check_varying)(&check, expr, &ignored) == TV_OK;
}
