#include "column/widen.h"
#include "plan/nodes.h"

/* The place of a table's column among the result's first n_known. Names match as in COLS, unless the table
 * has a column that matches better. Stacked tables mostly agree, which spares a wide one a search for each
 * name. */
static size_t place_of(const struct tv_schema *all, size_t n_known, const struct tv_schema *table,
                       size_t column)
{
    const char *const name = table->fields[column].name;
    if (column < n_known && strcmp(all->fields[column].name, name) == 0) return column;
    const size_t place = tv_schema_match(&(struct tv_schema){n_known, all->fields, n_known}, name);
    return place != TV_NO_COLUMN && tv_schema_match(table, all->fields[place].name) == column ? place
                                                                                              : TV_NO_COLUMN;
}

/* Adds a table's columns to the result's, and lists their places there. */
static tv_status add_fields(struct tv_arena *arena, struct tv_schema *all, const struct tv_schema *table,
                            size_t input, const size_t **out, struct tv_error *err)
{
    size_t *const places = tv_arena_array(arena, table->n_fields, sizeof *places);
    TV_NEED(*out = places, err);
    for (size_t i = 0, n_known = all->n_fields; i < table->n_fields; i++) {
        const struct tv_field *const field = &table->fields[i];
        places[i] = place_of(all, n_known, table, i);
        if (places[i] == TV_NO_COLUMN) {
            places[i] = all->n_fields;
            tv_schema_add(all, field);
        } else if (!tv_field_unify(&all->fields[places[i]], field)) {
            const struct tv_field *const earlier = &all->fields[places[i]];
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
    const size_t **const places = tv_arena_array(exec->arena, node->n_inputs, sizeof(size_t *));
    TV_NEED(all && places, err);
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(add_fields(exec->arena, all, build->inputs[i]->schema, i, &places[i], err));

    for (size_t i = 0; i < node->n_inputs; i++) {
        size_t *const columns = tv_arena_array(exec->arena, all->n_fields, sizeof *columns);
        TV_NEED(columns, err);
        for (size_t c = 0; c < all->n_fields; c++)
            columns[c] = TV_NO_COLUMN;
        for (size_t c = 0; c < build->inputs[i]->schema->n_fields; c++)
            columns[places[i][c]] = c;
        for (size_t c = 0; c < all->n_fields; c++)
            all->fields[c].nullable |= columns[c] == TV_NO_COLUMN;
        TV_TRY(tv_flow_pick(exec, &build->inputs[i], (struct tv_columns){all->n_fields, columns}, all, err));
    }
    return tv_flow_concat(exec, build->inputs, node->n_inputs, all, out, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    struct tv_schema *const all = tv_schema_new(needs->arena, needs->output->n_fields);
    TV_NEED(all, err);
    for (size_t i = 0; i < node->n_inputs; i++) {
        const size_t *places = NULL;
        TV_TRY(add_fields(needs->arena, all, needs->inputs[i], i, &places, err));
        for (size_t c = 0; c < needs->inputs[i]->n_fields; c++)
            needs->needed[i][c] = needs->wanted[places[c]];
    }
    return TV_OK;
}

const struct tv_node_class tv_stack_node = {.name = "stack", .build = build, .needs = needs};
