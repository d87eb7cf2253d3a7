#include "plan/demand.h"

#include "plan/bind.h"
#include "plan/nodes.h"

static tv_status add_step(struct tv_plan *plan, struct tv_node step, size_t spec_size,
                          const struct tv_node **root, struct tv_error *err)
{
    const struct tv_node *const input = *root;
    step.n_inputs = 1;
    step.inputs = &input;
    return tv_plan_make(plan, step, spec_size, root, err);
}

static tv_status limit_rows(struct tv_plan *plan, const struct tv_row_demand *rows,
                            const struct tv_node **root, struct tv_error *err)
{
    const struct tv_slice_spec slice = {.n_kept = rows->n_kept.value};
    const struct tv_sort_spec sort = {.top = rows->n_kept.value};
    if (rows->order.count == 0)
        return add_step(plan, (struct tv_node){&tv_slice_node, &slice, TV_DEMANDED, .keys = rows->keys},
                        sizeof slice, root, err);
    return add_step(plan, (struct tv_node){&tv_sort_node, &sort, TV_DEMANDED, .order = rows->order},
                    sizeof sort, root, err);
}

tv_status tv_demand_apply(struct tv_plan *plan, const struct tv_demand *demand, const struct tv_node **root,
                          struct tv_error *err)
{
    struct tv_node select = {&tv_select_node, .stage = (*root)->stage};
    for (size_t i = 0; i < demand->rows.conditions.count; i++)
        TV_TRY(add_step(plan,
                        (struct tv_node){&tv_filter_node, .stage = TV_DEMANDED,
                                         .condition = demand->rows.conditions.at[i]},
                        0, root, err));
    if (demand->rows.n_kept.given) TV_TRY(limit_rows(plan, &demand->rows, root, err));
    if (!demand->columns) return TV_OK;
    for (const struct tv_field *field = demand->columns->fields;
         field < demand->columns->fields + demand->columns->n_fields; field++)
        TV_TRY(tv_terms_add_key(plan, &select.results, field->name, tv_expr_column(plan->arena, field), err));
    return add_step(plan, select, 0, root, err);
}
