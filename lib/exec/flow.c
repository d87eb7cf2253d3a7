#include "exec/flow.h"

static struct tv_flow *new_flow(const struct tv_exec *exec, enum tv_flow_kind kind,
                                const struct tv_schema *schema, struct tv_flow *const *inputs,
                                size_t n_inputs)
{
    struct tv_flow *const flow = TV_NEW(exec->arena, struct tv_flow);
    struct tv_flow **const copies = tv_arena_array(exec->arena, n_inputs, sizeof(struct tv_flow *));
    if (!flow || !copies) return NULL;
    for (size_t i = 0; i < n_inputs; i++)
        copies[i] = inputs[i];
    *flow = (struct tv_flow){
        .schema = schema, .kind = kind, .exec = exec, .n_inputs = n_inputs, .inputs = copies};
    return flow;
}

static void release_source(void *object)
{
    struct tv_source *const source = object;
    source->class->release(source);
}

tv_status tv_flow_from_source(const struct tv_exec *exec, struct tv_source *source,
                              const struct tv_schema *schema, struct tv_flow **out, struct tv_error *err)
{
    if (source->class->release) TV_NEED(tv_arena_defer(exec->arena, release_source, source), err);
    TV_NEED(*out = new_flow(exec, TV_FLOW_SOURCE, schema, NULL, 0), err);
    (*out)->source = source;
    return TV_OK;
}

static void release_op(void *object)
{
    struct tv_op *const op = object;
    op->class->release(op);
}

tv_status tv_flow_step(const struct tv_exec *exec, struct tv_flow **flow, struct tv_op *op,
                       const struct tv_schema *schema, struct tv_error *err)
{
    if (op->class->release) TV_NEED(tv_arena_defer(exec->arena, release_op, op), err);
    struct tv_flow *const step = new_flow(exec, TV_FLOW_STEP, schema, flow, 1);
    TV_NEED(step, err);
    step->op = op;
    *flow = step;
    return TV_OK;
}

tv_status tv_flow_concat(const struct tv_exec *exec, struct tv_flow *const *flows, size_t n_flows,
                         const struct tv_schema *schema, struct tv_flow **out, struct tv_error *err)
{
    TV_NEED(*out = new_flow(exec, TV_FLOW_CONCAT, schema, flows, n_flows), err);
    return TV_OK;
}

tv_status tv_flow_relabel(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_schema *schema,
                          struct tv_error *err)
{
    TV_NEED(*flow = tv_arena_copy(exec->arena, *flow, 1, sizeof **flow), err);
    (*flow)->schema = schema;
    return TV_OK;
}

struct count {
    struct tv_op op;
    struct tv_meter *meter;
    enum tv_counter counter;
};

static tv_status count_rows(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                            struct tv_error *err)
{
    (void)local;
    const struct count *const count = (const struct count *)op;
    tv_meter_add(count->meter, count->counter, batch->n_selected);
    return next->push(next, batch, err);
}

tv_status tv_flow_count(const struct tv_exec *exec, struct tv_flow **flow, enum tv_counter counter,
                        struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ANY, .defers = true, .process = count_rows};
    if (!exec->meter) return TV_OK;
    struct count *const count = TV_NEW(exec->arena, struct count);
    TV_NEED(count, err);
    *count = (struct count){{&class}, exec->meter, counter};
    return tv_flow_step(exec, flow, &count->op, (*flow)->schema, err);
}

bool tv_flow_is_live(const struct tv_flow *flow)
{
    for (size_t i = 0; i < flow->n_inputs; i++)
        if (tv_flow_is_live(flow->inputs[i])) return true;
    return flow->kind == TV_FLOW_SOURCE && flow->source->is_live;
}
