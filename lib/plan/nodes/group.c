#include "ops/lift.h"
#include "plan/nodes.h"

/* Partial results already hold the keys, computed and under their names. */
static tv_status resolve_keys(struct tv_arena *arena, const struct tv_group_spec *spec,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    if (spec->phase != TV_GROUP_MERGE) return tv_items_resolve(arena, spec->keys, input, out, err);
    struct tv_item *const items = tv_arena_copy(arena, spec->keys.at, spec->keys.count, sizeof *items);
    TV_NEED(items, err);
    for (size_t i = 0; i < spec->keys.count; i++)
        if (items[i].kind == TV_ITEM_EXPR)
            TV_NEED(items[i].expr = tv_expr_leaf(arena, TV_EXPR_COLUMN, items[i].name), err);
    return tv_items_resolve(arena, (struct tv_items){spec->keys.count, items}, input, out, err);
}

static tv_status name_columns(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                              struct tv_terms results, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    const size_t *const all = tv_first_columns(exec->arena, (*flow)->schema->n_fields, 0);
    TV_NEED(schema && all, err);
    for (size_t i = 0; i < keys.count; i++)
        schema->fields[i].name = keys.at[i].name;
    for (size_t i = 0; i < results.count; i++)
        schema->fields[keys.count + i].name = results.at[i].name;
    TV_TRY(tv_schema_check_names(schema, err));
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, all}, schema, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_group_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    struct tv_terms keys;
    struct tv_terms results;
    TV_TRY(resolve_keys(exec->arena, spec, (*out)->schema, &keys, err));
    TV_TRY(tv_items_resolve(exec->arena, spec->results, (*out)->schema, &results, err));
    if (spec->phase == TV_GROUP_WHOLE && build->wanted) tv_terms_prune(results, build->wanted + keys.count);

    const struct tv_expr **const exprs = tv_arena_array(exec->arena, results.count, sizeof(struct tv_expr *));
    TV_NEED(exprs, err);
    for (size_t i = 0; i < results.count; i++)
        exprs[i] = results.at[i].expr;
    struct tv_columns key_columns;
    TV_TRY(tv_terms_compute(exec, out, keys, (struct tv_columns){0}, &key_columns, err));
    TV_TRY(tv_flow_summarise(exec, out, key_columns, exprs, results.count, spec->phase, err));
    return name_columns(exec, out, keys, spec->phase == TV_GROUP_PARTIAL ? (struct tv_terms){0} : results,
                        err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_group_spec *const spec = node->spec;
    const struct tv_schema *const input = needs->inputs[0];
    if (spec->phase == TV_GROUP_MERGE) {
        memset(needs->needed[0], true, input->n_fields);
        return TV_OK;
    }
    struct tv_terms results;
    TV_TRY(tv_items_resolve(needs->arena, spec->results, input, &results, err));
    if (spec->phase == TV_GROUP_WHOLE)
        tv_terms_prune(results, needs->wanted + needs->output->n_fields - results.count);
    tv_terms_mark_columns(results, input, needs->needed[0]);
    return tv_items_mark_columns(needs->arena, spec->keys, input, needs->needed[0], err);
}

const struct tv_node_class tv_group_node = {
    .name = "group", .build = build, .needs = needs, .reads_first = 1, .drops_origins = 1};
