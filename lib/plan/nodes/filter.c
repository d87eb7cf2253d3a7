#include "plan/bind.h"
#include "plan/nodes.h"
#include "plan/spell.h"

const struct tv_expr *tv_plain_condition(const struct tv_node *node)
{
    return node->class == &tv_filter_node && !node->spec ? node->condition : NULL;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const char *const complete = node->spec;
    node->spec = NULL;
    node->schema = node->inputs[0]->schema;
    return node->is_bound ? TV_OK : tv_bind_condition(plan, &node->condition, complete, node->schema, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true,
                              .only_drops_rows = true,
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .sharding = TV_SHARDS_BY_ROW};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const struct tv_bound *predicate = NULL;
    *out = build->inputs[0];
    const tv_status status =
        tv_bind_predicate(exec->context, exec->arena, node->condition, (*out)->schema, &predicate, err);
    const bool is_demanded = node->stage == TV_DEMANDED;
    if (status != TV_OK) return is_demanded && status != TV_ERR_MEMORY ? TV_OK : status;
    return (is_demanded && tv_node_can_fail(node) ? tv_flow_try_filter : tv_flow_filter)(exec, out, predicate,
                                                                                         err);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_node(speller, node->inputs[0]);
    if (speller->scan && !speller->where && !node->spec) {
        speller->where = node->condition;
        speller->columns = node->schema;
        return;
    }
    tv_spell_next(speller, node, "tv-filter");
    tv_shell_option(speller->out, "--complete", node->spec);
    if (node->condition) tv_spell_condition(speller, NULL, node->condition);
}

const struct tv_node_class tv_filter_node = {
    .name = "filter", .bind = bind, .traits = traits, .build = build, .spell = spell, .spells_unbound = true};
