/* Once bound, its spec is the frames of its results. They stay as they are when results are pruned, so that
 * tv-audit does not depend on which columns are asked for. */
#include "exec/lift.h"
#include "expr/frame.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/frames.h"
#include "plan/nodes/projection.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    if (!node->is_bound)
        TV_TRY(tv_bind_condition(plan, &node->condition, node->spec, node->inputs[0]->schema, err));
    TV_TRY(tv_mutate_bind(plan, node, err));
    TV_NEED(node->spec = tv_frames_of(plan->arena, node->results), err);
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    const struct tv_frames *const frames = node->is_bound ? node->spec : NULL;
    return (struct tv_traits){.uses_named_columns = true,
                              .why_filters_stay = "the step before it works across rows",
                              .lineage = frames && frames->count + frames->n_calls > 0 ? TV_LINEAGE_FRAME
                                                                                       : TV_LINEAGE_SAME_ROW,
                              .frames = frames};
}

/* tv-audit needs the keys of the frames. */
static void mark_uses(const struct tv_node *node, bool *used)
{
    const struct tv_frames *const frames = node->spec;
    for (size_t c = 0; c < frames->n_calls; c++)
        for (size_t arg = TV_OVER_KEYS; arg < frames->calls[c]->n_args; arg++)
            tv_expr_mark_reads(frames->calls[c]->args[arg], used);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    TV_TRY(tv_projection_build(node, build, out, err));
    if (!node->condition) return TV_OK;
    struct tv_columns by;
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &by, err));
    return tv_flow_filter_by(build->exec, out, by, node->condition, err);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    if (!node->condition) {
        tv_mutate_spell(speller, node);
        return;
    }
    tv_spell_command(speller, node, "tv-filter", TV_BY_OPTION);
    tv_spell_keys(speller, node->keys);
    tv_spell_condition(speller, NULL, node->condition);
}

const struct tv_node_class tv_window_node = {
    .name = "window", .bind = bind, .traits = traits, .mark_uses = mark_uses, .build = build, .spell = spell};
