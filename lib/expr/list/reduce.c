/* Functions that make one value of a list's items. */
#include "expr/aggregate.h"
#include "expr/list/operand.h"
#include "expr/scalar/text.h"
#include "format/json/join.h"

struct reduction {
    struct tv_list_operand list;
    const struct tv_bound *input; /* of the items in column 0 */
    const struct tv_aggregate *aggregate;
};

/* Each list is a group of the aggregate. */
static tv_status bind_reduce(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    static const char *const names[] = {
        [TV_LIST_SUM] = "sum", [TV_LIST_MEAN] = "mean", [TV_LIST_MIN] = "min", [TV_LIST_MAX] = "max"};
    struct reduction *const reduction = TV_NEW(binder->arena, struct reduction);
    struct tv_group_call group = {binder->context, binder->arena,
                                  .name =
                                      tv_arena_printf(binder->arena, "%s", tv_expr_brief(call->expr).text)};
    TV_NEED((call->data = reduction) && group.name, err);
    group.args = &reduction->input;
    TV_TRY(tv_list_operand_bind_items(binder, call, &reduction->list, group.args, err));
    TV_TRY(tv_expr_call(binder->arena, names[call->variant], &call->args[0]->expr, 1, &group.expr, err));
    TV_TRY(tv_aggregate_bind(&group, &reduction->aggregate, err));
    call->field = reduction->aggregate->result;
    call->field.nullable = true;
    return TV_OK;
}

static tv_status run_aggregate(const struct tv_aggregate_class *class, void *state,
                               const struct tv_array *list, struct tv_vector *items, struct tv_vector **out,
                               struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *rows = tv_list_rows_of_items(list);
    TV_AUTO_FREE uint32_t *all = tv_alloc(list->n_rows, sizeof *all);
    TV_NEED(rows && all && class->grow(state, list->n_rows), err);
    const struct tv_aggregate_rows update = {list->offsets[list->n_rows], rows, &items, NULL};
    if (update.n_rows > 0) TV_TRY(class->update(state, &update, err));
    if (class->seal) TV_TRY(class->seal(state, err));
    for (uint32_t row = 0; row < list->n_rows; row++)
        all[row] = row;
    return class->final(state, all, list->n_rows, out, err);
}

static tv_status reduce(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                        struct tv_error *err)
{
    const struct reduction *const reduction = call->data;
    const struct tv_aggregate_class *const class = reduction->aggregate->class;
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_VECTOR struct tv_vector *items = NULL;
    TV_TRY(tv_list_operand_split(call, 0, &reduction->list, scope, &arrays, err));
    if (call->variant == TV_LIST_MIN || call->variant == TV_LIST_MAX)
        TV_TRY(tv_list_check_text_order(call, arrays.at, scope, err));
    const struct tv_scope of_items = {NULL, &arrays.at[1].values, .n_rows = arrays.at[1].n_rows};
    TV_TRY(tv_list_blame_row(tv_scope_evaluate(reduction->input, &of_items, &items, err), arrays.at, scope,
                             err));
    TV_NEED(tv_vector_replace(&items, tv_vector_flatten(items)), err);
    void *const state = class->create(reduction->aggregate);
    TV_NEED(state, err);
    const tv_status status = run_aggregate(class, state, arrays.at, items, out, err);
    class->destroy(state);
    if (status != TV_OK && err->row != TV_NO_ROW) err->row = tv_scope_row(scope, err->row);
    return status;
}

static tv_status bind_join(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct reduction *const reduction = TV_NEW(binder->arena, struct reduction);
    TV_NEED(call->data = reduction, err);
    if (call->n_args > 1 && tv_bound_is_null(call->args[1])) return tv_fail_constant(call, 1, "text", err);
    return tv_list_operand_bind_items(binder, call, &reduction->list, &reduction->input, err);
}

static tv_status join(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct reduction *const reduction = call->data;
    const tv_str separator = call->n_args > 1 ? call->args[1]->cell.str : tv_str_view(",", 1);
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_TRY(tv_list_operand_split(call, 0, &reduction->list, scope, &arrays, err));
    TV_AUTO_VECTOR struct tv_vector *texts = tv_list_new_result(arrays.at, TV_STORE_STR);
    TV_NEED(texts, err);
    for (size_t row = 0; row < scope->n_rows; row++) {
        if (tv_list_is_null(arrays.at, row)) continue;
        size_t n_joined = 0;
        for (size_t item = arrays.at->offsets[row]; item < arrays.at->offsets[row + 1]; item++) {
            union tv_cell cell;
            if (!tv_vector_get(arrays.at[1].values, item, &cell) || text.size > TV_STR_MAX_BYTES) continue;
            if (n_joined++ > 0) tv_bytes_add(&text, tv_str_data(&separator), tv_str_size(&separator));
            tv_print_within_text(&text, &reduction->input->field, &cell);
        }
        TV_TRY(tv_json_store(&text, texts, row, err));
    }
    tv_vector_settle_nulls(texts);
    *out = tv_vector_move(&texts);
    return TV_OK;
}

const struct tv_scalar_class tv_list_reduce_class = {"a", TV_NULL, .bind = bind_reduce, .evaluate = reduce};
const struct tv_scalar_class tv_list_join_class = {"aS", TV_STR, .bind = bind_join, .evaluate = join};
