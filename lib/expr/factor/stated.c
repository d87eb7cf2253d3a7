/* Factors whose levels the call states: factor, try_factor and fct_other. */
#include "expr/factor/levels.h"

struct stated {
    const struct tv_key_table *index;
    uint32_t other; /* the code for another value, or TV_NULL_ROW */
};

static tv_status encode(const struct tv_call *call, struct tv_error *err)
{
    const struct stated *const stated = call->bound->data;
    TV_AUTO_FREE uint32_t *codes = tv_alloc(call->n_rows, sizeof *codes);
    TV_NEED(codes, err);
    TV_TRY(tv_key_table_find(stated->index, call->args, call->n_rows, codes, err));
    TV_EACH_ROW (call, row) {
        const uint32_t code = codes[row] == TV_NULL_ROW ? stated->other : codes[row];
        call->out->i64[row] = code;
        if (code != TV_NULL_ROW) continue;
        if (call->bound->variant == TV_LEVELS_OR_FAIL) {
            tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, "is not one of the levels", err);
            return tv_hint(err, "try_factor gives null for other values, and fct_other gives \"Other\"");
        }
        TV_NEED(tv_vector_set_null(call->out, row), err);
    }
    return TV_OK;
}

static struct tv_group_call as_group_call(const struct tv_binder *binder, const struct tv_bound *call)
{
    return (struct tv_group_call){
        .context = binder->context, .arena = binder->arena, .expr = call->expr, .args = call->args};
}

static tv_status bind_stated(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_group_call group_call = as_group_call(binder, call);
    const size_t n_stated = call->n_args - 1;
    const bool has_other = call->variant == TV_LEVELS_KEPT;
    TV_AUTO_VECTOR struct tv_vector *texts = tv_vector_new(TV_STORE_STR, n_stated + has_other);
    TV_AUTO_FREE uint32_t *codes = tv_alloc(n_stated + 1, sizeof *codes);
    struct stated *const stated = TV_NEW(binder->arena, struct stated);
    TV_NEED(texts && codes && stated, err);
    for (size_t i = 0; i < n_stated; i++)
        TV_TRY(tv_group_call_text(&group_call, i + 1, &texts->str[i], err));
    if (has_other) texts->str[n_stated] = tv_str_view(TV_OTHER_LEVEL, strlen(TV_OTHER_LEVEL));
    TV_TRY(tv_levels_type(binder->arena, texts, codes, &call->field.type, &stated->index, err));
    for (size_t i = 0; i < n_stated; i++) {
        if (codes[i] == i) continue;
        return tv_fail(err, TV_ERR_USAGE, "%s states the level %s twice", call->expr->function->name,
                       tv_quote(tv_str_data(&texts->str[i]), tv_str_size(&texts->str[i])).text);
    }
    call->field.type.levels_stated = true;
    stated->other = has_other ? codes[n_stated] : TV_NULL_ROW;
    call->field.nullable |= call->variant == TV_LEVELS_OR_NULL;
    call->data = stated;
    call->n_args = 1;
    return tv_bound_expect(binder->arena, call->expr, &call->args[0], 'p', err);
}

/* A factor keeps the order of its own levels. */
static tv_status bind_kept(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (tv_arg_type(call, 0)->id != TV_FACTOR) return bind_stated(binder, call, err);
    const struct tv_group_call group_call = as_group_call(binder, call);
    const struct tv_bound *recoded;
    TV_TRY(tv_levels_bind(&group_call, NULL, &recoded, err));
    call->field.type = recoded->field.type;
    call->args[0] = recoded;
    call->n_args = 1;
    call->kernel = NULL;
    call->evaluate = tv_evaluate_first_arg;
    return TV_OK;
}

const struct tv_scalar_class tv_stated_levels_class = {.takes = "a", .bind = bind_stated, .kernel = encode};
const struct tv_scalar_class tv_kept_levels_class = {.takes = "a", .bind = bind_kept, .kernel = encode};
