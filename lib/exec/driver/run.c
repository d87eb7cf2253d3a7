/* Cuts a flow into pipelines, one for each source, and runs them in table order. */
#include "base/parallel.h"
#include "exec/driver/pipeline.h"

static void release_locals(struct tv_link *link)
{
    void (*const release)(void *) =
        link->op ? link->op->class->release_local : link->sink->class->release_local;
    for (size_t i = 0; i < link->exec->context->settings.n_threads; i++) {
        if (link->locals[i] && release) release(link->locals[i]);
        tv_free(link->locals[i]);
    }
    tv_free(link->locals);
}

static tv_status run_flow(const struct tv_flow *flow, struct tv_link *chain, uint64_t *n_pieces,
                          struct tv_error *err);

static tv_status run_step(const struct tv_flow *flow, struct tv_link *chain, uint64_t *n_pieces,
                          struct tv_error *err)
{
    struct tv_link link = {.exec = flow->exec, .op = flow->op, .next = chain};
    TV_NEED(link.locals = tv_alloc_zeroed(flow->exec->context->settings.n_threads, sizeof(void *)), err);
    const tv_status status = run_flow(flow->inputs[0], &link, n_pieces, err);
    release_locals(&link);
    if (status == TV_ENOUGH && !link.satisfied && flow->exec->meter) flow->exec->meter->cut_short = true;
    if (status != TV_OK && !link.satisfied) return status;
    if (!flow->op->class->rest) return TV_OK;

    struct tv_flow *rest = NULL;
    if (flow->op->class->rest(flow->op, &rest, err) != TV_OK) {
        if (err->stage == 0) err->stage = flow->exec->stage;
        return err->status;
    }
    return rest ? run_flow(rest, chain, n_pieces, err) : TV_OK;
}

static tv_status run_flow(const struct tv_flow *flow, struct tv_link *chain, uint64_t *n_pieces,
                          struct tv_error *err)
{
    if (flow->kind == TV_FLOW_SOURCE) return tv_pipeline_run(flow, chain, n_pieces, err);
    if (flow->kind == TV_FLOW_STEP) return run_step(flow, chain, n_pieces, err);
    for (size_t i = 0; i < flow->n_inputs; i++)
        TV_TRY(run_flow(flow->inputs[i], chain, n_pieces, err));
    return TV_OK;
}

static tv_status finish_local(void *argument, size_t task, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct tv_link *const link = argument;
    return link->locals[task] ? link->sink->class->finish_local(link->sink, link->locals[task], err) : TV_OK;
}

tv_status tv_flow_run(const struct tv_exec *exec, struct tv_flow *flow, struct tv_sink *sink,
                      struct tv_error *err)
{
    size_t n_locals = exec->context->settings.n_threads;
    struct tv_link link = {.exec = exec, .sink = sink, .locals = tv_alloc_zeroed(n_locals, sizeof(void *))};
    TV_NEED(link.locals, err);

    uint64_t n_pieces = 0;
    const uint64_t start = tv_clock_nanoseconds();
    tv_status status = run_flow(flow, &link, &n_pieces, err);
    /* The caller times the whole build of its node. This run's time has gone to each step, so take it off. */
    if (exec->profile) tv_meter_add(exec->meter, TV_NANOSECONDS, start - tv_clock_nanoseconds());
    if (link.satisfied) status = TV_OK;

    while (n_locals > 0 && !link.locals[n_locals - 1])
        n_locals--;
    if (status == TV_OK && sink->class->finish_local)
        status = tv_parallel_for(exec->context, n_locals, finish_local, &link, err);
    release_locals(&link);
    return status;
}
