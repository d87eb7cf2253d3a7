#include "exec/diff.h"

#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

static tv_status fail_in_table(size_t side, struct tv_error *err)
{
    return tv_error_prefix(err, "in the %s table: ", side == TV_DIFF_OLD ? "old" : "new");
}

/* It leaves its columns to exec/diff.h, so any step after it is bound in the run. */
static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    node->right_keys = node->keys;
    for (size_t side = TV_DIFF_OLD; side <= TV_DIFF_NEW; side++)
        if (tv_bind_keys(plan, &node->lists[side], node->inputs[side]->schema, err) != TV_OK)
            return fail_in_table(side, err);
    if (node->keys.count == node->right_keys.count) return TV_OK;
    return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "there are %zu keys in the old table and %zu in the new",
                   node->keys.count, node->right_keys.count);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.reads_first = 1U << TV_DIFF_NEW, .lineage = TV_LINEAGE_KEYS};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_diff_side sides[2];
    for (size_t side = TV_DIFF_OLD; side <= TV_DIFF_NEW; side++) {
        sides[side] =
            (struct tv_diff_side){.flow = build->inputs[side], .n_own = node->inputs[side]->schema->n_fields};
        if (tv_terms_compute_typed_keys(exec, &sides[side].flow, node->lists[side], &sides[side].typed_keys,
                                        &sides[side].keys, err) != TV_OK)
            return fail_in_table(side, err);
    }
    const char **const names = tv_arena_array(exec->arena, node->keys.count, sizeof *names);
    TV_NEED(names, err);
    for (size_t k = 0; k < node->keys.count; k++)
        names[k] = node->keys.at[k].name;
    return tv_flow_diff(exec, sides, names, out, err);
}

const struct tv_node_class tv_diff_node = {.name = "diff", .bind = bind, .traits = traits, .build = build};
