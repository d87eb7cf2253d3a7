/* The type of a bound expression. The code that chooses its kernels decides it, so the two cannot
 * disagree. */
#include "exec/calls.h"
#include "expr/factor.h"
#include "expr/frame.h"
#include "expr/window.h"
#include "plan/bind.h"

struct typing {
    struct tv_exec exec;
    struct tv_schema leaves; /* each aggregate and window becomes one too */
    bool is_open;            /* the rows have yet to tell the type of a leaf */
};

static tv_status add_leaf(struct typing *typing, struct tv_field field, const struct tv_expr **out,
                          struct tv_error *err)
{
    struct tv_schema *const leaves = &typing->leaves;
    TV_NEED(tv_reserve(&leaves->fields, &leaves->capacity, leaves->n_fields + 1, sizeof field), err);
    typing->is_open |= field.type.id == TV_NULL;
    field.id = (tv_column_id)leaves->n_fields + 1;
    tv_schema_add(leaves, &field);
    TV_NEED(*out = tv_expr_column(typing->exec.arena,
                                  tv_arena_copy(typing->exec.arena, &field, 1, sizeof field)),
            err);
    return TV_OK;
}

static tv_status type_call(struct typing *typing, const struct tv_expr *expr, struct tv_field *out,
                           struct tv_error *err);

static tv_status replace_by_leaf(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                                 struct tv_error *err)
{
    if (node->kind != TV_EXPR_COLUMN && (!node->function || node->function->kind == TV_SCALAR)) return TV_OK;
    struct tv_field field =
        node->column ? *node->column : (struct tv_field){.name = node->text, .nullable = true};
    if (node->function) TV_TRY(type_call(state, node, &field, err));
    return add_leaf(state, field, replacement, err);
}

static tv_status type_call(struct typing *typing, const struct tv_expr *expr, struct tv_field *out,
                           struct tv_error *err)
{
    struct tv_arena *const arena = typing->exec.arena;
    struct tv_exprs args;
    TV_TRY(tv_call_operands(arena, expr, &args, err));
    for (size_t i = 0; i < args.count; i++)
        TV_TRY(tv_expr_rewrite(arena, args.at[i], replace_by_leaf, typing, &args.at[i], err));
    if (tv_function_finds_levels(expr->function)) return TV_OK;
    struct tv_group_call call;
    const struct tv_aggregate *aggregate = NULL;
    const struct tv_window *window = NULL;
    TV_TRY(tv_lifted_bind(&typing->exec, (struct tv_lifted){expr, expr}, args.at,
                          &(struct tv_lookup){.schema = &typing->leaves}, &call, err));
    if (tv_function_is_framed(expr->function)) {
        const struct tv_framed *framed = NULL;
        TV_TRY(tv_framed_bind(&call, &framed, err));
        *out = framed->result;
        return TV_OK;
    }
    TV_TRY(expr->function->kind == TV_AGGREGATE ? tv_aggregate_bind(&call, &aggregate, err)
                                                : tv_window_bind(&call, &window, err));
    *out = aggregate ? aggregate->result : window->result;
    return TV_OK;
}

tv_status tv_plan_type(struct tv_plan *plan, const struct tv_expr *expr, struct tv_field *out,
                       struct tv_error *err)
{
    *out = expr->column ? *expr->column : (struct tv_field){.nullable = true};
    if (expr->column) return TV_OK;
    struct typing typing = {.exec = {.context = plan->context, .arena = plan->arena}};
    const struct tv_bound *bound = NULL;
    tv_status status = tv_expr_rewrite(plan->arena, expr, replace_by_leaf, &typing, &expr, err);
    if (status == TV_OK) status = tv_bind(plan->context, plan->arena, expr, &typing.leaves, &bound, err);
    tv_free(typing.leaves.fields);
    if (status == TV_OK && !typing.is_open) *out = *tv_bound_field(bound);
    /* A column that no one needs may be as wrong as it likes. */
    return status == TV_ERR_TYPE_MISMATCH ? TV_OK : status;
}
