#include "expr/ast.h"

#include "base/list.h"
#include "expr/frame.h"
#include "expr/function.h"
#include "expr/literal.h"
#include "value/regex/syntax.h"

/* Up to this length a chain leans left, as it reads. */
enum { MAX_LEANING_TERMS = 64 };

const struct tv_expr *tv_expr_leaf(struct tv_arena *arena, enum tv_expr_kind kind, const char *text)
{
    const struct tv_expr leaf = {.kind = kind, .text = text, .depth = 1};
    return text ? tv_arena_copy(arena, &leaf, 1, sizeof leaf) : NULL;
}

const struct tv_expr *tv_expr_column(struct tv_arena *arena, const struct tv_field *column)
{
    if (!column) return NULL;
    const struct tv_expr leaf = {.kind = TV_EXPR_COLUMN, .text = column->name, .column = column, .depth = 1};
    return tv_arena_copy(arena, &leaf, 1, sizeof leaf);
}

tv_status tv_expr_fail_depth(struct tv_error *err)
{
    return tv_fail(err, TV_ERR_CAPACITY, "the expression nests more than %d deep", TV_EXPR_MAX_DEPTH);
}

/* Borrows `args`. */
static tv_status new_call(struct tv_arena *arena, const struct tv_function *function,
                          const struct tv_expr *const *args, size_t n_args, const struct tv_expr **out,
                          struct tv_error *err)
{
    struct tv_expr call = {.kind = TV_EXPR_CALL,
                           .text = function->name,
                           .function = function,
                           .n_args = n_args,
                           .args = args,
                           .depth = 1};
    for (size_t i = 0; i < n_args; i++) {
        TV_NEED(args[i], err);
        call.depth = TV_MAX(call.depth, args[i]->depth + 1);
    }
    if (call.depth > TV_EXPR_MAX_DEPTH) return tv_expr_fail_depth(err);
    *out = tv_arena_copy(arena, &call, 1, sizeof call);
    TV_NEED(*out, err);
    return TV_OK;
}

static tv_status call_form(struct tv_arena *arena, const struct tv_function *function,
                           const struct tv_expr *const *args, const struct tv_expr **out,
                           struct tv_error *err)
{
    TV_TRY(tv_expr_fill(arena, function->implementation, args, out, err));
    struct tv_expr *const root = tv_arena_copy(arena, *out, 1, sizeof *root);
    TV_NEED(*out = root, err);
    root->form = function;
    return TV_OK;
}

tv_status tv_expr_call(struct tv_arena *arena, const char *name, const struct tv_expr *const *args,
                       size_t n_args, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_function *function = NULL;
    TV_TRY(tv_function_find(name, n_args, &function, err));
    if (function->traits & TV_IS_FORM) return call_form(arena, function, args, out, err);
    if (tv_function_takes_aggregate(function))
        TV_TRY(tv_frame_refuse_form(function, args[TV_OVER_AGGREGATE], err));
    const struct tv_expr *const *const copy =
        n_args ? (const struct tv_expr *const *)tv_arena_copy(arena, (const void *)args, n_args, sizeof *args)
               : NULL;
    TV_NEED(copy || n_args == 0, err);
    return new_call(arena, function, copy, n_args, out, err);
}

tv_status tv_expr_chain(struct tv_arena *arena, const char *name, const struct tv_expr *const *terms,
                        size_t n_terms, const struct tv_expr **out, struct tv_error *err)
{
    if (n_terms == 1) {
        *out = terms[0];
        TV_NEED(*out, err);
        return TV_OK;
    }
    const size_t n_left = n_terms <= MAX_LEANING_TERMS ? n_terms - 1 : n_terms / 2;
    const struct tv_expr *sides[2] = {NULL, NULL};
    TV_TRY(tv_expr_chain(arena, name, terms, n_left, &sides[0], err));
    TV_TRY(tv_expr_chain(arena, name, terms + n_left, n_terms - n_left, &sides[1], err));
    return tv_expr_call(arena, name, sides, 2, out, err);
}

bool tv_expr_split(struct tv_arena *arena, const struct tv_expr *condition, struct tv_exprs *parts)
{
    if (!condition) return true;
    if (!tv_expr_is_call(condition, "&&")) return TV_PUSH(arena, *parts, condition);
    return tv_expr_split(arena, condition->args[0], parts) && tv_expr_split(arena, condition->args[1], parts);
}

tv_status tv_expr_all_of(struct tv_arena *arena, struct tv_exprs parts, const struct tv_expr **out,
                         struct tv_error *err)
{
    *out = NULL;
    return parts.count > 0 ? tv_expr_chain(arena, "&&", parts.at, parts.count, out, err) : TV_OK;
}

static tv_status put_argument(void *args, const struct tv_expr *node, const struct tv_expr **replacement,
                              struct tv_error *err)
{
    if (node->kind != TV_EXPR_COLUMN) return TV_OK;
    TV_NEED(*replacement = ((const struct tv_expr *const *)args)[node->text[0] - 'a'], err);
    return TV_OK;
}

/* Stops counting once it is past the limit. */
static size_t count_parts(const struct tv_expr *expr, size_t n_before)
{
    size_t count = n_before + 1;
    for (size_t i = 0; i < expr->n_args && count <= TV_EXPR_MAX_PARTS; i++)
        count = count_parts(expr->args[i], count);
    return count;
}

tv_status tv_expr_substitute(struct tv_arena *arena, const struct tv_expr *form,
                             const struct tv_expr *const *args, const struct tv_expr **out,
                             struct tv_error *err)
{
    TV_TRY(tv_expr_rewrite(arena, form, put_argument, (void *)args, out, err));
    /* A form may name an argument twice, so nested ones multiply. */
    if (count_parts(*out, 0) <= TV_EXPR_MAX_PARTS) return TV_OK;
    return tv_fail(err, TV_ERR_CAPACITY, "an expression has more than %d parts", TV_EXPR_MAX_PARTS);
}

tv_status tv_expr_fill(struct tv_arena *arena, const char *form, const struct tv_expr *const *args,
                       const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr *tree = NULL;
    TV_TRY(tv_expr_parse(arena, form, NULL, &tree, err));
    return tv_expr_substitute(arena, tree, args, out, err);
}

tv_column_id tv_expr_id(const struct tv_expr *expr)
{
    return expr->column ? expr->column->id : 0;
}

bool tv_expr_reads(const struct tv_expr *expr, tv_column_id id)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (tv_expr_reads(expr->args[i], id)) return true;
    return expr->column && expr->column->id == id;
}

bool tv_expr_reads_any(const struct tv_expr *expr, const struct tv_schema *columns)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (tv_expr_reads_any(expr->args[i], columns)) return true;
    return expr->column && tv_schema_place(columns, expr->column->id) != TV_NO_COLUMN;
}

bool tv_expr_reads_only(const struct tv_expr *expr, const struct tv_schema *columns)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (!tv_expr_reads_only(expr->args[i], columns)) return false;
    return expr->kind != TV_EXPR_COLUMN || tv_expr_reads_any(expr, columns);
}

bool tv_expr_is_call(const struct tv_expr *expr, const char *name)
{
    return expr->kind == TV_EXPR_CALL && strcmp(expr->function->name, name) == 0;
}

bool tv_expr_equal(const struct tv_expr *a, const struct tv_expr *b)
{
    if (a == b) return true;
    if (a->kind != b->kind) return false;
    if (a->column || b->column) return tv_expr_id(a) == tv_expr_id(b);
    if (a->kind == TV_EXPR_ARGUMENT && strcmp(a->value, b->value) != 0) return false;
    if (a->kind != TV_EXPR_CALL) return strcmp(a->text, b->text) == 0;
    if (a->function != b->function || a->n_args != b->n_args) return false;
    for (size_t i = 0; i < a->n_args; i++)
        if (!tv_expr_equal(a->args[i], b->args[i])) return false;
    return true;
}

bool tv_expr_is_row_local(const struct tv_expr *expr)
{
    if (expr->kind == TV_EXPR_CALL && expr->function->kind != TV_SCALAR) return false;
    for (size_t i = 0; i < expr->n_args; i++)
        if (!tv_expr_is_row_local(expr->args[i])) return false;
    return true;
}

bool tv_expr_is_literal(const struct tv_expr *expr)
{
    return expr->kind != TV_EXPR_COLUMN && expr->kind != TV_EXPR_CALL;
}

bool tv_expr_is_constant(const struct tv_expr *expr)
{
    if (expr->kind == TV_EXPR_COLUMN || (expr->kind == TV_EXPR_CALL && expr->function->kind != TV_SCALAR))
        return false;
    for (size_t i = 0; i < expr->n_args; i++)
        if (!tv_expr_is_constant(expr->args[i])) return false;
    return true;
}

/* Plain both as a regular expression and, but for a % at either end, for LIKE. */
static bool tests_plain_text(const struct tv_expr *call)
{
    if (!(call->function->traits & TV_TESTS_PATTERN) || call->args[1]->kind != TV_EXPR_TEXT) return false;
    const char *const text = call->args[1]->text + (call->args[1]->text[0] == '%');
    const char *const rest = text + strcspn(text, TV_REGEX_SIGNS "%_");
    return call->n_args == 2 && (!*rest || strcmp(rest, "%") == 0);
}

bool tv_expr_can_fail(const struct tv_expr *expr)
{
    if (expr->kind != TV_EXPR_CALL) return false;
    if (tv_expr_is_call(expr, "neg") && expr->args[0]->kind == TV_EXPR_NUMBER) return false;
    if ((expr->function->traits & TV_CAN_FAIL) && !tests_plain_text(expr)) return true;
    /* Only a division that moves the point to the right can overflow. */
    struct tv_power_of_ten divisor;
    if (tv_expr_is_call(expr, "/") && tv_expr_power_of_ten(expr->args[1], &divisor) && divisor.exponent <= 0)
        return true;
    for (size_t i = 0; i < expr->n_args; i++)
        if (tv_expr_can_fail(expr->args[i])) return true;
    return false;
}

bool tv_expr_ignores_order(const struct tv_expr *expr)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (!tv_expr_ignores_order(expr->args[i])) return false;
    return !expr->function || expr->function->kind == TV_SCALAR || expr->function->traits & TV_ANY_ORDER;
}

void tv_expr_walk(const struct tv_expr *expr, void (*visit)(void *state, const struct tv_expr *node),
                  void *state)
{
    visit(state, expr);
    for (size_t i = 0; i < expr->n_args; i++)
        tv_expr_walk(expr->args[i], visit, state);
}

tv_status tv_expr_rewrite(struct tv_arena *arena, const struct tv_expr *expr, tv_expr_replacer *replace,
                          void *state, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr *replacement = NULL;
    TV_TRY(replace(state, expr, &replacement, err));
    const struct tv_expr **args = NULL;
    for (size_t i = 0; !replacement && i < expr->n_args; i++) {
        const struct tv_expr *arg = NULL;
        TV_TRY(tv_expr_rewrite(arena, expr->args[i], replace, state, &arg, err));
        if (arg == expr->args[i]) continue;
        if (!args)
            args = (const struct tv_expr **)tv_arena_copy(arena, (const void *)expr->args, expr->n_args,
                                                          sizeof *args);
        TV_NEED(args, err);
        args[i] = arg;
    }
    if (args) return new_call(arena, expr->function, args, expr->n_args, out, err);
    *out = replacement ? replacement : expr;
    return TV_OK;
}
