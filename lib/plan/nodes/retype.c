#include "exec/retype.h"

#include "dataset/options.h"
#include "format/text/declare.h"
#include "plan/nodes.h"

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct tv_read_options *const options = node->spec;
    struct tv_retyping request = {.nulls = options->nulls};
    *out = build->inputs[0];
    TV_TRY(tv_read_options_settle_nulls(exec->arena, &request.nulls, err));
    TV_TRY(tv_declare(exec->arena, options, (*out)->schema, &request.declarations, err));
    return tv_flow_retype(exec, out, &request, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    (void)node, (void)err;
    tv_needs_pass_through(needs);
    return TV_OK;
}

const struct tv_node_class tv_retype_node = {.name = "retype", .build = build, .needs = needs};

const struct tv_read_options *tv_node_read_options(const struct tv_node *node)
{
    if (node->class == &tv_retype_node) return node->spec;
    return node->class == &tv_read_node ? &((const struct tv_read_spec *)node->spec)->options : NULL;
}
