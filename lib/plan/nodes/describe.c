#include "exec/describe.h"

#include "plan/nodes.h"

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    (void)node;
    *out = build->inputs[0];
    return tv_flow_describe(build->exec, out, err);
}

const struct tv_node_class tv_describe_node = {
    .name = "describe", .build = build, .reads_first = 1, .drops_origins = 1};
