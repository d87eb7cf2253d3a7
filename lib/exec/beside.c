/* Tables side by side: a join on the rows' numbers, so that it spills as a join does. */
#include "exec/ops.h"

static tv_status set_beside(const struct tv_exec *exec, struct tv_flow **left, struct tv_flow *right,
                            struct tv_error *err)
{
    const size_t n_left = (*left)->schema->n_fields;
    const size_t n_right = right->schema->n_fields;
    const size_t *const keys = tv_arena_copy(exec->arena, (size_t[]){n_left, n_right}, 2, sizeof *keys);
    size_t *const kept = tv_first_columns(exec->arena, n_left, n_right);
    struct tv_join_request *const request = TV_NEW(exec->arena, struct tv_join_request);
    TV_NEED(keys && kept && request, err);
    for (size_t i = 0; i < n_right; i++)
        kept[n_left + i] = n_left + 1 + i;
    *request =
        (struct tv_join_request){.kind = TV_JOIN_INNER, .left_keys = {1, keys}, .right_keys = {1, keys + 1}};
    TV_TRY(tv_flow_number(exec, left, err));
    TV_TRY(tv_flow_number(exec, &right, err));
    TV_TRY(tv_flow_join(exec, left, right, request, err));
    return tv_flow_pick(exec, left, (struct tv_columns){n_left + n_right, kept}, NULL, err);
}

/* By halves, or each column would pass a join for every table after its own. */
tv_status tv_flows_beside(const struct tv_exec *exec, struct tv_flow *const *flows, size_t n_flows,
                          struct tv_flow **out, struct tv_error *err)
{
    *out = flows[0];
    if (n_flows == 1) return TV_OK;
    struct tv_flow *right = NULL;
    TV_TRY(tv_flows_beside(exec, flows + n_flows / 2, n_flows - n_flows / 2, &right, err));
    TV_TRY(tv_flows_beside(exec, flows, n_flows / 2, out, err));
    return set_beside(exec, out, right, err);
}
