#include "column/unify.h"
#include "plan/nodes.h"

/* Gives each input's columns their places among all, where new names come last. */
static tv_status place_columns(struct tv_arena *arena, const struct tv_schema *const *inputs, size_t n_inputs,
                               struct tv_schema **all, size_t ***places, struct tv_error *err)
{
    size_t capacity = 0;
    for (size_t i = 0; i < n_inputs; i++)
        capacity += inputs[i]->n_fields;
    TV_NEED((*all = tv_schema_new(arena, capacity)) &&
                (*places = tv_arena_array(arena, n_inputs, sizeof **places)),
            err);
    for (size_t i = 0; i < n_inputs; i++) {
        TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
        size_t *const own = (*places)[i] = tv_arena_array(arena, inputs[i]->n_fields, sizeof *own);
        TV_NEED(own && tv_name_index_init(&index, *all) && tv_name_index_match_all(&index, inputs[i], own),
                err);
        for (size_t c = 0; c < inputs[i]->n_fields; c++) {
            if (own[c] != TV_NO_COLUMN) continue;
            own[c] = (*all)->n_fields;
            tv_schema_add(*all, &(struct tv_field){.name = inputs[i]->fields[c].name,
                                                   .origin = inputs[i]->fields[c].origin});
        }
    }
    return TV_OK;
}

static tv_status add_field(struct tv_field *all, const struct tv_field *field, size_t input,
                           struct tv_error *err)
{
    if (tv_field_stack(all, field)) return TV_OK;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "column \"%s\" is %s in table %zu and %s before it", field->name,
            tv_type_name(tv_field_shown(field).type.id), input + 1,
            tv_type_name(tv_field_shown(all).type.id));
    return tv_field_explain_text(tv_field_shown(field).type.id == TV_STR ? field : all, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct tv_schema **const inputs =
        tv_arena_array(exec->arena, node->n_inputs, sizeof(struct tv_schema *));
    TV_NEED(inputs, err);
    for (size_t i = 0; i < node->n_inputs; i++)
        inputs[i] = build->inputs[i]->schema;
    struct tv_schema *all = NULL;
    size_t **places = NULL;
    TV_TRY(place_columns(exec->arena, inputs, node->n_inputs, &all, &places, err));
    for (size_t i = 0; i < node->n_inputs; i++)
        for (size_t c = 0; c < inputs[i]->n_fields; c++)
            TV_TRY(add_field(&all->fields[places[i][c]], &inputs[i]->fields[c], i, err));

    for (size_t i = 0; i < node->n_inputs; i++) {
        size_t *const columns = tv_arena_array(exec->arena, all->n_fields, sizeof *columns);
        TV_NEED(columns, err);
        for (size_t c = 0; c < all->n_fields; c++)
            columns[c] = TV_NO_COLUMN;
        for (size_t c = 0; c < inputs[i]->n_fields; c++)
            columns[places[i][c]] = c;
        for (size_t c = 0; c < all->n_fields; c++)
            all->fields[c].nullable |= columns[c] == TV_NO_COLUMN;
        TV_TRY(tv_flow_pick(exec, &build->inputs[i], (struct tv_columns){all->n_fields, columns}, all, err));
    }
    return tv_flow_concat(exec, build->inputs, node->n_inputs, all, out, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    struct tv_schema *all = NULL;
    size_t **places = NULL;
    TV_TRY(place_columns(needs->arena, needs->inputs, node->n_inputs, &all, &places, err));
    for (size_t i = 0; i < node->n_inputs; i++)
        for (size_t c = 0; c < needs->inputs[i]->n_fields; c++)
            needs->needed[i][c] = needs->wanted[places[i][c]];
    return TV_OK;
}

const struct tv_node_class tv_stack_node = {.name = "stack", .build = build, .needs = needs};
