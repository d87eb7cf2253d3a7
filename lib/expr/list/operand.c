#include "expr/list/operand.h"

#include "format/json/split.h"

tv_status tv_list_operand_bind(const struct tv_binder *binder, struct tv_bound *call, size_t arg,
                               struct tv_list_operand *out, struct tv_error *err)
{
    out->shape = tv_field_items(&call->args[arg]->field);
    if (!out->shape) return tv_fail_type(call->expr, call->args[arg], "a list", err);
    TV_NEED(out->parts = tv_arena_array(binder->arena, out->shape->n_nodes, 1), err);
    out->parts[0] = TV_PART_APART;
    call->splits_first |= arg == 0;
    return TV_OK;
}

tv_status tv_list_operand_bind_items(const struct tv_binder *binder, struct tv_bound *call,
                                     struct tv_list_operand *out, const struct tv_bound **items,
                                     struct tv_error *err)
{
    TV_TRY(tv_list_operand_bind(binder, call, 0, out, err));
    tv_parts_ask_column(out->shape, out->parts, 1);
    const struct tv_expr *const list = call->args[0]->expr;
    struct tv_bound column = {TV_BOUND_COLUMN, list, tv_shape_column(out->shape + 1), .n_nodes = 1};
    column.field.name = tv_arena_printf(binder->arena, "%s", tv_expr_brief(list).text);
    column.reads_void = column.field.type.id == TV_NULL;
    TV_NEED(column.field.name && (*items = tv_arena_copy(binder->arena, &column, 1, sizeof column)), err);
    return TV_OK;
}

tv_status tv_list_result(const struct tv_binder *binder, struct tv_bound *call, const struct tv_shape *item,
                         struct tv_error *err)
{
    /* A column of type null may stand for any list. */
    if (call->args[0]->field.type.id == TV_NULL) return TV_OK;
    return tv_field_list_of(binder->arena, item, &call->field, err);
}

tv_status tv_list_operand_split(const struct tv_bound *call, size_t arg,
                                const struct tv_list_operand *operand, const struct tv_scope *scope,
                                struct tv_arrays *out, struct tv_error *err)
{
    const struct tv_bound *const list = call->args[arg];
    const bool is_column = list->kind == TV_BOUND_COLUMN && !scope->entries && list->field.type.id != TV_NULL;
    TV_AUTO_VECTOR struct tv_vector *lists =
        is_column ? tv_vector_retain(scope->columns[list->column]) : NULL;
    if (!is_column) TV_TRY(tv_scope_evaluate(list, scope, &lists, err));
    TV_NEED(tv_arrays_init(out, operand->shape->n_nodes), err);
    const tv_status status = tv_json_split(operand->shape, operand->parts, lists,
                                           is_column ? scope->rows : NULL, scope->n_rows, out->at, err);
    if (status == TV_OK || err->row == TV_NO_ROW) return status;
    err->row = tv_scope_row(scope, err->row);
    return tv_error_prefix(err, "in %s, ", tv_expr_brief(call->expr).text);
}

tv_status tv_list_blame_row(tv_status status, const struct tv_array *list, const struct tv_scope *scope,
                            struct tv_error *err)
{
    if (status != TV_OK && err->row != TV_NO_ROW)
        err->row = tv_scope_row(scope, tv_array_row_of_item(list, err->row));
    return status;
}

uint32_t *tv_list_rows_of_items(const struct tv_array *list)
{
    uint32_t *const rows = tv_alloc(list->offsets[list->n_rows], sizeof *rows);
    for (uint32_t row = 0; rows && row < list->n_rows; row++)
        for (uint32_t item = list->offsets[row]; item < list->offsets[row + 1]; item++)
            rows[item] = row;
    return rows;
}

struct tv_vector *tv_list_new_result(const struct tv_array *list, enum tv_storage storage)
{
    return tv_vector_new_like(&(struct tv_vector){.storage = TV_STORE_U8, .valid = list->valid}, storage,
                              list->n_rows);
}
