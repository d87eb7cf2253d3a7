#include "column/widen.h"
#include "plan/nodes.h"

/* Tables that are stacked mostly agree, which spares a wide one a search for each name. */
static size_t find_column(const struct tv_schema *schema, const char *name, size_t likely)
{
    if (likely < schema->n_fields && strcmp(schema->fields[likely].name, name) == 0) return likely;
    return tv_schema_index(schema, name);
}

static tv_status add_fields(struct tv_schema *all, const struct tv_schema *schema, size_t input,
                            struct tv_error *err)
{
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        const size_t column = input == 0 ? TV_NO_COLUMN : find_column(all, field->name, i);
        if (column == TV_NO_COLUMN) {
            tv_schema_add(all, field);
        } else if (!tv_field_unify(&all->fields[column], field)) {
            const struct tv_field *const earlier = &all->fields[column];
            tv_fail(err, TV_ERR_TYPE_MISMATCH, "column \"%s\" is %s in table %zu and %s before it",
                    field->name, tv_type_name(field->type.id), input + 1, tv_type_name(earlier->type.id));
            return tv_field_explain_text(field->type.id == TV_STR ? field : earlier, err);
        }
    }
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    size_t capacity = 0;
    for (size_t i = 0; i < node->n_inputs; i++)
        capacity += build->inputs[i]->schema->n_fields;
    struct tv_schema *const all = tv_schema_new(exec->arena, capacity);
    TV_NEED(all, err);
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(add_fields(all, build->inputs[i]->schema, i, err));

    for (size_t i = 0; i < node->n_inputs; i++) {
        size_t *const columns = tv_arena_array(exec->arena, all->n_fields, sizeof *columns);
        TV_NEED(columns, err);
        for (size_t c = 0; c < all->n_fields; c++) {
            columns[c] = find_column(build->inputs[i]->schema, all->fields[c].name, c);
            all->fields[c].nullable |= columns[c] == TV_NO_COLUMN;
        }
        TV_TRY(tv_flow_pick(exec, &build->inputs[i], (struct tv_columns){all->n_fields, columns}, all, err));
    }
    return tv_flow_concat(exec, build->inputs, node->n_inputs, all, out, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < node->n_inputs; i++)
        for (size_t c = 0; c < needs->inputs[i]->n_fields; c++)
            needs->needed[i][c] =
                needs->wanted[find_column(needs->output, needs->inputs[i]->fields[c].name, c)];
    return TV_OK;
}

const struct tv_node_class tv_stack_node = {.name = "stack", .build = build, .needs = needs};
