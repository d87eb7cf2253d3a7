/* The rows of a subquery's domain each stand for many outer rows. Were they traced, each of those would seem
 * to be made of all the others. */
#include "plan/bind.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .lineage = TV_LINEAGE_STACKED};
}

static tv_status drop_origins(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                              struct tv_error *err)
{
    (void)op, (void)local;
    tv_vector_release(batch->origins);
    batch->origins = NULL;
    return next->push(next, batch, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .process = drop_origins};
    struct tv_op *const op = TV_NEW(build->exec->arena, struct tv_op);
    (void)node;
    TV_NEED(op, err);
    op->class = &class;
    *out = build->inputs[0];
    return tv_flow_step(build->exec, out, op, (*out)->schema, err);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_node(speller, node->inputs[0]);
}

const struct tv_node_class tv_untraced_node = {.name = "take as the domain of a subquery",
                                               .bind = tv_bind_same_columns,
                                               .traits = traits,
                                               .build = build,
                                               .spell = spell};
