/* Select, rename and mutate: each lists its output columns as terms over its input. */
#include "plan/nodes.h"

static tv_status select_terms(struct tv_arena *arena, const struct tv_select_spec *spec,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    if (!spec->drop) return tv_items_resolve(arena, spec->columns, input, out, err);
    bool *const dropped = tv_arena_array(arena, input->n_fields, sizeof *dropped);
    TV_NEED(dropped, err);
    TV_TRY(tv_items_mark_columns(arena, spec->columns, input, dropped, err));
    TV_TRY(tv_terms_of_schema(arena, input, 0, out, err));
    out->count = 0;
    for (size_t i = 0; i < input->n_fields; i++)
        if (!dropped[i]) out->at[out->count++] = out->at[i];
    return out->count > 0 ? TV_OK : tv_fail(err, TV_ERR_USAGE, "dropping these columns would leave none");
}

static tv_status rename_terms(struct tv_arena *arena, const struct tv_rename_spec *spec,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    TV_TRY(tv_terms_of_schema(arena, input, 0, out, err));
    for (size_t i = 0; i < spec->count; i++) {
        size_t column = 0;
        if (tv_schema_find(input, spec->old_names[i], &column, err) != TV_OK) {
            if (tv_schema_match(input, spec->new_names[i]) != TV_NO_COLUMN)
                tv_hint(err, "the new name comes first: %s=%s", spec->old_names[i], spec->new_names[i]);
            return err->status;
        }
        if (out->at[column].name != input->fields[column].name)
            return tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "column \"%s\" is renamed twice",
                           spec->old_names[i]);
        out->at[column].name = spec->new_names[i];
        out->at[column].is_named_by_user =
            spec->is_by_user && tv_schema_index(input, spec->new_names[i]) == TV_NO_COLUMN;
    }
    return TV_OK;
}

static tv_status mutate_terms(struct tv_arena *arena, const struct tv_mutate_spec *spec,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    struct tv_terms assigned;
    TV_TRY(tv_items_resolve(arena, spec->columns, input, &assigned, err));
    TV_TRY(tv_terms_of_schema(arena, input, assigned.count, out, err));
    bool *const replaced = tv_arena_array(arena, input->n_fields, sizeof *replaced);
    TV_NEED(replaced, err);
    for (size_t i = 0; i < assigned.count; i++) {
        const size_t column = tv_schema_index(input, assigned.at[i].name);
        /* A name that is assigned twice goes to the end, where it is found to be a duplicate. */
        const bool replaces = column != TV_NO_COLUMN && !replaced[column];
        if (replaces) replaced[column] = true;
        out->at[replaces ? column : out->count++] = assigned.at[i];
    }
    return TV_OK;
}

tv_status tv_projection_terms(struct tv_arena *arena, const struct tv_node *node,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    if (node->class == &tv_select_node) return select_terms(arena, node->spec, input, out, err);
    if (node->class == &tv_rename_node) return rename_terms(arena, node->spec, input, out, err);
    return mutate_terms(arena, node->spec, input, out, err);
}

static struct tv_items groups_of(const struct tv_node *node)
{
    return node->class == &tv_mutate_node ? ((const struct tv_mutate_spec *)node->spec)->by
                                          : (struct tv_items){0};
}

struct reading {
    struct tv_terms earlier;
    const char *name; /* of the first column read that an earlier term assigns */
};

static void find_assigned(void *state, const struct tv_expr *node)
{
    struct reading *const reading = state;
    for (size_t i = 0; node->kind == TV_EXPR_COLUMN && !reading->name && i < reading->earlier.count; i++)
        if (strcmp(reading->earlier.at[i].name, node->text) == 0) reading->name = node->text;
}

/* In dplyr an expression sees a column as an earlier one replaced it, so say where that would have mattered.
 */
static tv_status explain_simultaneous(const struct tv_exec *exec, const struct tv_mutate_spec *spec,
                                      const struct tv_schema *input, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(exec->arena, spec->columns, input, &terms, err));
    for (size_t i = 1; i < terms.count; i++) {
        struct reading reading = {{i, terms.at}, NULL};
        tv_expr_walk(terms.at[i].expr, find_assigned, &reading);
        if (reading.name && tv_schema_match(input, reading.name) != TV_NO_COLUMN)
            tv_note(exec->context,
                    "\"%s\" reads the old values of \"%s\": a name of the input means its column",
                    terms.at[i].name, reading.name);
    }
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    struct tv_terms terms;
    struct tv_columns by;
    TV_TRY(tv_projection_terms(exec->arena, node, (*out)->schema, &terms, err));
    if (node->class == &tv_mutate_node) TV_TRY(explain_simultaneous(exec, node->spec, (*out)->schema, err));
    tv_terms_prune(terms, build->wanted);
    TV_TRY(tv_items_compute(exec, out, groups_of(node), &by, err));
    return tv_terms_project(exec, out, terms, by, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_projection_terms(needs->arena, node, needs->inputs[0], &terms, err));
    tv_terms_prune(terms, needs->wanted);
    tv_terms_mark_columns(terms, needs->inputs[0], needs->needed[0]);
    return tv_items_mark_columns(needs->arena, groups_of(node), needs->inputs[0], needs->needed[0], err);
}

const struct tv_node_class tv_select_node = {.name = "select", .build = build, .needs = needs};
const struct tv_node_class tv_rename_node = {.name = "rename", .build = build, .needs = needs};
const struct tv_node_class tv_mutate_node = {.name = "mutate", .build = build, .needs = needs};
