#include "cluster/steps.h"

#include "exec/spill/runs.h"

static tv_status build_keep(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    (void)node, (void)err;
    *out = build->inputs[0];
    return TV_OK;
}

static tv_status needs_of_keep(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_keep_spec *const spec = node->spec;
    const struct tv_schema *const input = needs->inputs[0];
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(tv_name_index_init(&index, spec->names), err);
    for (size_t c = 0; c < input->n_fields; c++) {
        const size_t column = tv_name_index_exact(&index, input->fields[c].name);
        needs->needed[0][c] = column == TV_NO_COLUMN || spec->wanted[column];
    }
    return tv_items_mark_columns(needs->arena, spec->keys, input, needs->needed[0], err);
}

const struct tv_node_class tv_keep_node = {.name = "keep", .build = build_keep, .needs = needs_of_keep};

static tv_status build_merge(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    const struct tv_sort_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    const size_t n_columns = build->inputs[0]->schema->n_fields;
    struct tv_runs *runs = NULL;
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_sort_request request = {0};
        *out = build->inputs[i];
        TV_TRY(tv_sort_keys_compute(exec, out, spec->keys, &request, err));
        if (exec->rehearsal) return tv_flow_trim(exec, out, n_columns, err);
        const struct tv_sort_columns keys = {request.n_keys, request.keys};
        if (!runs) TV_TRY(tv_runs_new(exec, (*out)->schema, keys, &runs, err));
        TV_TRY(tv_runs_add_flow(runs, *out, err));
    }
    TV_TRY(tv_runs_merge(runs, out, err));
    return tv_flow_trim(exec, out, n_columns, err);
}

const struct tv_node_class tv_merge_node = {.name = "merge the sorted runs", .build = build_merge};
