#include "exec/visit.h"

struct visiting {
    struct tv_op op;
    struct tv_op_class class;
    struct tv_visit visit;
};

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct tv_visit *const visit = &((const struct visiting *)op)->visit;
    TV_TRY(visit->visit(visit->state, batch, err));
    return batch->n_rows > 0 ? next->push(next, batch, err) : TV_OK;
}

tv_status tv_flow_visit(const struct tv_exec *exec, struct tv_flow **flow, struct tv_visit visit,
                        struct tv_error *err)
{
    struct visiting *const step = TV_NEW(exec->arena, struct visiting);
    TV_NEED(step, err);
    *step = (struct visiting){
        {&step->class}, {.accepts = visit.accepts, .ordered = visit.ordered, .process = process}, visit};
    return tv_flow_step(exec, flow, &step->op, visit.schema ? visit.schema : (*flow)->schema, err);
}

static tv_status discard(struct tv_sink *sink, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    (void)sink, (void)local, (void)batch, (void)output, (void)err;
    return TV_OK;
}

tv_status tv_flow_exhaust(const struct tv_exec *exec, struct tv_flow *flow, struct tv_error *err)
{
    static const struct tv_sink_class class = {.accepts = TV_ACCEPTS_ANY, .consume = discard};
    struct tv_sink sink = {&class};
    return tv_flow_run(exec, flow, &sink, err);
}
