#include "exec/fault.h"
#include "exec/ops.h"

struct filter {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_bound *predicate;
};

static tv_status narrow(struct tv_op *op, void *evaluator, struct tv_batch *batch, struct tv_error *err)
{
    const struct filter *const filter = (const struct filter *)op;
    if (batch->n_selected == 0) return TV_OK;
    size_t n_null = 0;
    TV_TRY(
        tv_evaluate_filter(filter->predicate, evaluator, batch, filter->exec->meter ? &n_null : NULL, err));
    if (n_null > 0) tv_meter_add(filter->exec->meter, TV_ROWS_NULL_PREDICATE, n_null);
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    return tv_change_and_push(((const struct filter *)op)->exec, narrow, op, local, batch, next, err);
}

static void release_local(void *evaluator)
{
    tv_evaluator_release(evaluator);
}

tv_status tv_flow_filter(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_bound *predicate,
                         struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY,
                                             .local_size = sizeof(struct tv_evaluator),
                                             .process = process,
                                             .release_local = release_local};
    struct filter *const filter = TV_NEW(exec->arena, struct filter);
    TV_NEED(filter, err);
    *filter = (struct filter){{&class}, exec, predicate};
    return tv_flow_step(exec, flow, &filter->op, (*flow)->schema, err);
}
