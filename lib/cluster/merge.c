#include "cluster/cutter.h"
#include "exec/spill/runs.h"
#include "plan/compute.h"

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.lineage = TV_LINEAGE_STACKED};
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_runs *runs = NULL;
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_sort_request request = {0};
        *out = build->inputs[i];
        TV_TRY(tv_terms_compute_order(build->exec, out, node->order, &request, err));
        const struct tv_sort_columns keys = {request.n_keys, request.keys};
        if (!runs) TV_TRY(tv_runs_new(build->exec, (*out)->schema, keys, &runs, err));
        TV_TRY(tv_runs_add_flow(runs, *out, err));
    }
    return tv_runs_merge(runs, out, err);
}

const struct tv_node_class tv_merge_node = {
    .name = "merge the sorted runs", .traits = traits, .build = build};
