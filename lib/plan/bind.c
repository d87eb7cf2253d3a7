#include "plan/bind.h"

#include "base/list.h"

static tv_status bind_node(struct tv_plan *plan, struct tv_node node, size_t spec_size,
                           const struct tv_node **out, struct tv_error *err)
{
    if (spec_size > 0) TV_NEED(node.spec = tv_arena_copy(plan->arena, node.spec, 1, spec_size), err);
    const tv_status status = node.class->bind ? node.class->bind(plan, &node, err) : TV_OK;
    if (status == TV_SCHEMA_UNKNOWN) return TV_OK; /* an input that may not be opened */
    if (status != TV_OK && err->stage == 0) err->stage = node.stage;
    TV_TRY(status);
    node.is_bound = true;
    return tv_node_new(plan->arena, node, 0, out, err);
}

tv_status tv_plan_bind(struct tv_plan *plan, const struct tv_node *root, const struct tv_node **out,
                       struct tv_error *err)
{
    *out = root;
    if (root->is_bound) return TV_OK;
    /* Every input is opened even if one stays unknown, so that a missing file is found at once. */
    bool are_known = true;
    for (size_t i = 0; i < root->n_inputs; i++) {
        const struct tv_node *input = NULL;
        TV_TRY(tv_plan_bind(plan, root->inputs[i], &input, err));
        TV_TRY(tv_node_edit_input(plan->arena, root, out, i, input, err));
        are_known &= input->schema != NULL;
    }
    return are_known ? bind_node(plan, **out, 0, out, err) : TV_OK;
}

tv_status tv_plan_make(struct tv_plan *plan, struct tv_node node, size_t spec_size,
                       const struct tv_node **out, struct tv_error *err)
{
    node.is_bound = true;
    return bind_node(plan, node, spec_size, out, err);
}

const struct tv_field *tv_plan_column(struct tv_plan *plan, struct tv_field field)
{
    field.id = ++plan->last_id;
    return field.name ? tv_arena_copy(plan->arena, &field, 1, sizeof field) : NULL;
}

struct tv_schema *tv_plan_columns(struct tv_plan *plan, const struct tv_schema *schema)
{
    struct tv_schema *const copy = schema ? tv_schema_copy(plan->arena, schema, 0) : NULL;
    for (size_t i = 0; copy && i < copy->n_fields; i++)
        copy->fields[i].id = ++plan->last_id;
    return copy;
}

static tv_status add_term(struct tv_plan *plan, struct tv_terms *terms, struct tv_field field,
                          const struct tv_expr *value, struct tv_error *err)
{
    const struct tv_term term = {
        .name = field.name, .expr = value, .column = tv_arena_copy(plan->arena, &field, 1, sizeof field)};
    TV_NEED(term.name && term.column && TV_PUSH(plan->arena, *terms, term), err);
    return TV_OK;
}

tv_status tv_terms_add_result(struct tv_plan *plan, struct tv_terms *terms, const char *name,
                              const struct tv_expr *value, struct tv_error *err)
{
    TV_NEED(value, err);
    struct tv_field field;
    TV_TRY(tv_plan_type(plan, value, &field, err));
    field.name = name;
    field.id = ++plan->last_id;
    return add_term(plan, terms, field, value, err);
}

tv_status tv_terms_add_key(struct tv_plan *plan, struct tv_terms *terms, const char *name,
                           const struct tv_expr *value, struct tv_error *err)
{
    if (!value || !value->column) return tv_terms_add_result(plan, terms, name, value, err);
    struct tv_field field = *value->column;
    field.name = name;
    return add_term(plan, terms, field, value, err);
}

tv_status tv_bind_same_columns(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    node->schema = node->inputs[0]->schema;
    return tv_bind_keys(plan, &node->keys, node->schema, err);
}

tv_status tv_bind_outputs(struct tv_plan *plan, struct tv_terms *terms, struct tv_schema *schema,
                          struct tv_error *err)
{
    TV_AUTO_FREE bool *is_given = tv_plan_id_flags(plan);
    TV_NEED(is_given, err);
    for (struct tv_term *term = terms->at; term != TV_END(*terms); term++) {
        if (is_given[term->column->id])
            TV_NEED(term->column = tv_plan_column(plan, *term->column), err);
        else
            is_given[term->column->id] = true;
        tv_schema_add(schema, term->column);
    }
    return TV_OK;
}

tv_status tv_bind_check_names(const struct tv_node *node, struct tv_error *err)
{
    if (node->is_bound) return TV_OK;
    TV_TRY(tv_schema_check_names(node->schema, err));
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_NEED(tv_name_index_init(&names, node->schema), err);
    const struct tv_terms lists[] = {node->keys, node->results};
    for (size_t i = 0; i < TV_COUNT(lists); i++)
        for (const struct tv_term *term = lists[i].at; term != TV_END(lists[i]); term++)
            if (term->text && tv_name_index_has_other_case(&names, term->name) &&
                tv_schema_index(node->inputs[0]->schema, term->name) == TV_NO_COLUMN)
                return tv_schema_check_new_name(node->schema, term->name, err);
    return TV_OK;
}
