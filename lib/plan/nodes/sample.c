#include "plan/nodes.h"

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_sample_spec *const spec = node->spec;
    *out = build->inputs[0];
    const size_t n_columns = (*out)->schema->n_fields;
    struct tv_columns by;
    TV_TRY(tv_items_compute(build->exec, out, spec->by, &by, err));
    TV_TRY(tv_flow_sample(build->exec, out, by, &spec->draw, err));
    return tv_flow_trim(build->exec, out, n_columns, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_sample_spec *const spec = node->spec;
    tv_needs_pass_through(needs);
    return tv_items_mark_columns(needs->arena, spec->by, needs->inputs[0], needs->needed[0], err);
}

const struct tv_node_class tv_sample_node = {
    .name = "sample", .build = build, .needs = needs, .reads_first = 1};
