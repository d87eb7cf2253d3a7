#include "expr/ast.h"

#include "expr/function.h"
#include "expr/literal.h"

/* Up to this length a chain leans left, as it reads. */
enum { MAX_LEANING_TERMS = 64 };

const struct tv_expr *tv_expr_leaf(struct tv_arena *arena, enum tv_expr_kind kind, const char *text)
{
    const struct tv_expr leaf = {.kind = kind, .text = text, .depth = 1};
    return text ? tv_arena_copy(arena, &leaf, 1, sizeof leaf) : NULL;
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

tv_status tv_expr_call(struct tv_arena *arena, const char *name, const struct tv_expr *const *args,
                       size_t n_args, const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_function *function = NULL;
    TV_TRY(tv_function_find(name, n_args, &function, err));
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

bool tv_expr_is_call(const struct tv_expr *expr, const char *name)
{
    return expr->kind == TV_EXPR_CALL && strcmp(expr->function->name, name) == 0;
}

bool tv_expr_equal(const struct tv_expr *a, const struct tv_expr *b)
{
    if (a == b) return true;
    if (a->kind != b->kind) return false;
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

bool tv_expr_can_fail(const struct tv_expr *expr)
{
    if (expr->kind != TV_EXPR_CALL) return false;
    if (tv_expr_is_call(expr, "neg") && expr->args[0]->kind == TV_EXPR_NUMBER) return false;
    if (expr->function->can_fail) return true;
    /* Only a division that moves the point to the right can overflow. */
    struct tv_power_of_ten divisor;
    if (tv_expr_is_call(expr, "/") && tv_expr_power_of_ten(expr->args[1], &divisor) && divisor.exponent <= 0)
        return true;
    for (size_t i = 0; i < expr->n_args; i++)
        if (tv_expr_can_fail(expr->args[i])) return true;
    return false;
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
