#include "exec/describe.h"

#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->schema = tv_plan_columns(plan, tv_description_schema(plan->arena)), err);
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    *out = build->inputs[0];
    TV_TRY(tv_flow_describe(build->exec, out, err));
    return tv_flow_label(build->exec, out, 0, node->schema, err);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-describe", TV_BY_OPTION);
}

const struct tv_node_class tv_describe_node = {
    .name = "describe", .bind = bind, .traits = traits, .build = build, .spell = spell};
