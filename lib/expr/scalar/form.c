#include "expr/scalar/form.h"

#include "expr/literal.h"

static tv_status bind_part(const struct tv_binder *binder, const struct tv_bound *call,
                           const struct tv_expr *part, const struct tv_bound **out, struct tv_error *err)
{
    if (part->kind == TV_EXPR_COLUMN) {
        *out = call->args[part->text[0] - 'a'];
        return TV_OK;
    }
    if (part->kind != TV_EXPR_CALL) return tv_bind_literal(binder->arena, part, out, err);
    const struct tv_bound **const args =
        tv_arena_array(binder->arena, part->n_args, sizeof(struct tv_bound *));
    TV_NEED(args, err);
    for (size_t i = 0; i < part->n_args; i++)
        TV_TRY(bind_part(binder, call, part->args[i], &args[i], err));
    return tv_bind_function(binder, call->expr, part->text, args, part->n_args, out, err);
}

tv_status tv_bind_as_form(const struct tv_binder *binder, struct tv_bound *call, const char *form,
                          struct tv_error *err)
{
    const struct tv_expr *tree = NULL;
    const struct tv_bound *bound = NULL;
    TV_TRY(tv_expr_parse(binder->arena, form, NULL, &tree, err));
    TV_TRY(bind_part(binder, call, tree, &bound, err));
    *call = *bound;
    return TV_OK;
}
