/* Recording which input rows a node makes each row of. */
#include "audit/lineage/trace.h"
#include "audit/report/origins.h"
#include "exec/calls.h"
#include "plan/bind.h"
#include "plan/compute.h"

static tv_status start_links(struct tv_traced *traced, const struct tv_exec *exec, enum tv_link_kind kind,
                             struct tv_error *err)
{
    traced->links.kind = kind;
    traced->links.n_inputs = traced->node->n_inputs;
    TV_NEED(traced->links.inputs =
                tv_arena_array(exec->arena, traced->links.n_inputs, sizeof(struct tv_store *)),
            err);
    return TV_OK;
}

static tv_status add_frame_keys(const struct tv_exec *exec, struct tv_flow **flow,
                                const struct tv_frames *frames, struct tv_columns *keys, struct tv_error *err)
{
    struct tv_exprs exprs = {0};
    TV_NEED(tv_frames_keys(exec->arena, frames, &exprs), err);
    size_t *const all = tv_arena_array(exec->arena, keys->count + exprs.count, sizeof *all);
    TV_NEED(all, err);
    for (size_t i = 0; i < keys->count; i++)
        all[i] = keys->at[i];
    keys->at = all;
    for (size_t i = 0; i < exprs.count; i++) {
        const struct tv_bound *bound = NULL;
        const size_t *column = NULL;
        TV_TRY(tv_bind(exec->context, exec->arena, exprs.at[i], (*flow)->schema, &bound, err));
        TV_TRY(tv_flow_provide(exec, flow, &bound, 1, &column, err));
        all[keys->count++] = *column;
    }
    return TV_OK;
}

/* Records the ids of all inputs, with any keys, and then builds the node. */
static tv_status link_inputs(struct tv_traced *traced, const struct tv_build *build, enum tv_link_kind kind,
                             bool with_keys, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_node *const node = traced->node;
    TV_TRY(start_links(traced, build->exec, kind, err));
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_flow **const flow = &build->inputs[i];
        const size_t n_columns = (*flow)->schema->n_fields;
        struct tv_columns keys = {0};
        if (with_keys) TV_TRY(tv_terms_compute_keys(build->exec, flow, node->lists[i], &keys, err));
        if (kind == TV_LINK_WINDOW)
            TV_TRY(add_frame_keys(build->exec, flow, traced->links.frames, &keys, err));
        TV_TRY(tv_flow_record(build->exec, flow, keys, true, &traced->links.inputs[i], err));
        TV_TRY(tv_flow_trim(build->exec, flow, n_columns, err));
    }
    return node->class->build(node, build, out, err);
}

static tv_status link_by_keys(struct tv_traced *traced, const struct tv_build *build, size_t n_keys,
                              struct tv_flow **out, struct tv_error *err)
{
    const size_t count = n_keys + traced->links.has_levels;
    const struct tv_columns keys = {count, tv_first_columns(build->exec->arena, count, 0)};
    TV_NEED(keys.at, err);
    TV_TRY(link_inputs(traced, build, TV_LINK_KEYS, n_keys > 0, out, err));
    return tv_flow_record(build->exec, out, keys, false, &traced->links.output, err);
}

/* The right rows take their ids through the node as one more column. */
static tv_status link_pairs(struct tv_plan *plan, struct tv_traced *traced, const struct tv_build *build,
                            struct tv_flow **out, struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_node wider = *traced->node;
    struct tv_schema *const schema = tv_schema_copy(exec->arena, wider.schema, 1);
    size_t *const place = TV_NEW(exec->arena, size_t);
    const struct tv_field *ids = NULL;
    TV_NEED((wider.schema = schema) && place, err);
    TV_TRY(tv_flow_add_origins_as(plan, exec, &build->inputs[1], &ids, err));
    tv_schema_add(schema, ids);
    TV_TRY(wider.class->build(&wider, build, out, err));
    *place = tv_schema_place((*out)->schema, ids->id);
    TV_TRY(start_links(traced, exec, TV_LINK_ROWS, err));
    TV_TRY(tv_flow_record(exec, out, (struct tv_columns){0}, true, &traced->links.inputs[0], err));
    return tv_flow_record(exec, out, (struct tv_columns){1, place}, false, &traced->links.inputs[1], err);
}

tv_status tv_flow_add_origins_as(struct tv_plan *plan, const struct tv_exec *exec, struct tv_flow **flow,
                                 const struct tv_field **column, struct tv_error *err)
{
    TV_NEED(*column = tv_plan_column(plan, (struct tv_field){"origin", .type.id = TV_INT}), err);
    TV_TRY(tv_flow_add_origins(exec, flow, "", err));
    (*flow)->schema->fields[(*flow)->schema->n_fields - 1].id = (*column)->id;
    return TV_OK;
}

tv_status tv_traced_build(struct tv_plan *plan, struct tv_traced *traced, const struct tv_build *build,
                          struct tv_flow **out, struct tv_error *err)
{
    const struct tv_node *const node = traced->node;
    const struct tv_traits traits = tv_node_traits(node);
    switch (node->n_inputs > 0 ? traits.lineage : TV_LINEAGE_SAME_ROW) {
    case TV_LINEAGE_ALL_ROWS:
        return link_by_keys(traced, build, 0, out, err);
    case TV_LINEAGE_KEYS:
    case TV_LINEAGE_LEVELS:
        traced->links.has_levels = traits.lineage == TV_LINEAGE_LEVELS;
        return link_by_keys(traced, build, node->keys.count, out, err);
    case TV_LINEAGE_FRAME:
        traced->links.frames = traits.frames;
        return link_inputs(traced, build, TV_LINK_WINDOW, true, out, err);
    case TV_LINEAGE_POSITION:
        return link_inputs(traced, build, TV_LINK_ROWS, false, out, err);
    case TV_LINEAGE_PAIR:
        return link_pairs(plan, traced, build, out, err);
    case TV_LINEAGE_SAME_ROW:
    case TV_LINEAGE_STACKED:
        break;
    }
    return node->class->build(node, build, out, err);
}
