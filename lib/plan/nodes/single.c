/* What a subquery needs that stands for one value. */
#include "plan/bind.h"
#include "plan/nodes.h"

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){
        .uses_named_columns = true, .stops_early = true, .lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_store *store = NULL;
    *out = build->inputs[0];
    TV_TRY(tv_flow_slice(build->exec, out, 0, 2, err));
    TV_TRY(tv_flow_store(build->exec, *out, &store, err));
    if (tv_store_rows(store) <= 1) return tv_store_replay(build->exec, store, true, out, err);
    tv_fail(err, TV_ERR_LENGTH_MISMATCH,
            "the subquery at %s stands for one value, but gives more than one row",
            ((const struct tv_quoted *)node->spec)->text);
    return tv_hint(err, "write IN in place of =, or give it an aggregate or LIMIT 1");
}

const struct tv_node_class tv_single_node = {
    .name = "at most one row", .bind = tv_bind_same_columns, .traits = traits, .build = build};
