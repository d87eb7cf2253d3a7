#include "exec/driver/pipeline.h"

#include "base/parallel.h"
#include "column/size.h"
#include "exec/driver/schedule.h"
#include "exec/fault.h"

/* A position's high bits are the piece's number, and these low bits count its rows at the step. */
#define POSITION_ROW_BITS 36
/* Work shorter than this is over before a thread has started. */
#define SOLO_NANOSECONDS 100000
#define MAX_BUFFERED_BATCHES 16

struct pipeline {
    const struct tv_flow *flow;
    struct tv_link *chain;
    size_t n_links;
    struct tv_schedule schedule;
    pthread_mutex_t source_lock;
    uint64_t next_piece;
    bool exhausted;
    /* Only worker 0 touches these. */
    uint64_t start_time;
    bool had_batch;
    bool workers_started;
    struct tv_crew workers;
};

/* What an ordered step gives waits here until the piece has passed it, so that later steps run in
 * parallel. */
struct step_buffer {
    struct tv_receiver receiver;
    struct port *next;
    size_t n_batches;
    size_t n_bytes;
    struct tv_batch batches[MAX_BUFFERED_BATCHES];
};

/* One worker's state at one step, and the receiver that the step before pushes to. */
struct port {
    struct tv_receiver receiver;
    struct worker *worker;
    struct tv_link *link;
    size_t step;
    uint64_t n_rows;
    bool has_turn;
    struct step_buffer buffer;
};

struct worker {
    struct pipeline *pipeline;
    size_t index;
    uint64_t piece;
    size_t failed_step;
    const struct tv_exec *timed;
    uint64_t timed_since;
    struct port *ports;
};

static void work(void *argument, size_t index);

static void start_workers(struct pipeline *pipeline)
{
    if (pipeline->workers_started) return;
    if (!pipeline->flow->source->is_large && tv_clock_nanoseconds() - pipeline->start_time < SOLO_NANOSECONDS)
        return;
    pipeline->workers_started = true;
    tv_crew_start(&pipeline->workers, pipeline->flow->exec->context->settings.n_threads, work, pipeline);
}

/* Charges the time from now on to `exec`, and returns the one that had it before. */
static const struct tv_exec *charge_time(struct worker *worker, const struct tv_exec *exec)
{
    const struct tv_exec *const before = worker->timed;
    if (!worker->pipeline->flow->exec->profile) return before;
    const uint64_t now = tv_clock_nanoseconds();
    if (before) {
        tv_meter_add(before->meter, TV_NANOSECONDS, now - worker->timed_since);
        tv_meter_raise(before->meter, TV_PEAK_BYTES, tv_memory_used());
    }
    worker->timed = exec;
    worker->timed_since = now;
    return before;
}

static tv_status flush_buffer(struct step_buffer *buffer, struct tv_error *err)
{
    tv_status status = TV_OK;
    for (size_t i = 0; i < buffer->n_batches; i++) {
        if (status == TV_OK)
            status = buffer->next->receiver.push(&buffer->next->receiver, &buffer->batches[i], err);
        tv_batch_release(&buffer->batches[i]);
    }
    buffer->n_batches = buffer->n_bytes = 0;
    return status;
}

static tv_status add_to_buffer(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct step_buffer *const buffer = (struct step_buffer *)receiver;
    const struct tv_context *const context = buffer->next->link->exec->context;
    buffer->n_bytes += tv_batch_flat_bytes(batch);
    buffer->batches[buffer->n_batches++] = tv_batch_move(batch);
    const bool is_full = buffer->n_batches == MAX_BUFFERED_BATCHES ||
                         !tv_memory_allows(context, TV_MEMORY_QUEUE, buffer->n_bytes, 0);
    return is_full ? flush_buffer(buffer, err) : TV_OK;
}

static tv_status enter_step(struct port *port, void *local, struct tv_batch *batch, struct tv_error *err)
{
    struct tv_op *const op = port->link->op;
    if (!op->class->ordered) return op->class->process(op, local, batch, &port[1].receiver, err);
    struct worker *const worker = port->worker;
    if (!port->has_turn && !tv_schedule_await_turn(&worker->pipeline->schedule, worker->index, port->step))
        return tv_signal(err, TV_ENOUGH);
    port->has_turn = true;
    return op->class->process(op, local, batch, &port->buffer.receiver, err);
}

static tv_status enter_sink(const struct port *port, void *local, struct tv_batch *batch,
                            struct tv_error *err)
{
    struct tv_sink *const sink = port->link->sink;
    if (!sink->class->deliver) return sink->class->consume(sink, local, batch, NULL, err);
    struct tv_schedule *const schedule = &port->worker->pipeline->schedule;
    struct tv_queued_output *const queued = tv_schedule_new_output(schedule);
    TV_NEED(queued, err);
    const tv_status status = sink->class->consume(sink, local, batch, &queued->output, err);
    if (status != TV_OK) {
        tv_schedule_discard(schedule, queued);
        return status;
    }
    return tv_schedule_post(schedule, port->worker->index, queued) ? TV_OK : tv_signal(err, TV_ENOUGH);
}

static tv_status enter(struct port *port, struct tv_batch *batch, struct tv_error *err)
{
    const struct tv_link *const link = port->link;
    const unsigned accepts = link->op ? link->op->class->accepts : link->sink->class->accepts;
    if (batch->n_rows == 0 || (batch->n_selected == 0 && !(accepts & TV_ACCEPTS_SELECTION))) return TV_OK;
    if (accepts != TV_ACCEPTS_ANY) TV_TRY(tv_batch_conform(batch, accepts, err));
    batch->position = port->worker->piece << POSITION_ROW_BITS | port->n_rows;
    port->n_rows += batch->n_rows;

    void **const local = &link->locals[port->worker->index];
    if (!*local)
        *local = tv_alloc_zeroed(1, link->op ? link->op->class->local_size : link->sink->class->local_size);
    TV_NEED(*local, err);
    return link->op ? enter_step(port, *local, batch, err) : enter_sink(port, *local, batch, err);
}

static tv_status push(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct port *const port = (struct port *)receiver;
    struct worker *const worker = port->worker;
    struct pipeline *const pipeline = worker->pipeline;
    if (worker->piece > pipeline->schedule.failed_piece) return tv_signal(err, TV_ENOUGH);
    if (worker->index == 0 && port->step == 1) {
        if (pipeline->had_batch) start_workers(pipeline);
        pipeline->had_batch = true;
    }
    const bool loads = !(port->link->op && port->link->op->class->defers) && tv_batch_has_deferred(batch);
    const struct tv_exec *const exec = loads ? pipeline->flow->exec : port->link->exec;
    const struct tv_exec *const before = charge_time(worker, exec);
    const tv_status status = loads ? tv_load_and_push(batch, NULL, receiver, err) : enter(port, batch, err);
    charge_time(worker, before);
    if (status == TV_OK) return TV_OK;
    worker->failed_step = TV_MAX(worker->failed_step, port->step);
    if (err->stage == 0) err->stage = exec->stage;
    return status;
}

static void fail(struct worker *worker, struct tv_error *err)
{
    if (err->stage == 0) err->stage = worker->pipeline->flow->exec->stage;
    tv_schedule_fail(&worker->pipeline->schedule, (struct tv_place){worker->piece, worker->failed_step}, err);
}

static bool take_piece(struct worker *worker, void *local)
{
    struct pipeline *const pipeline = worker->pipeline;
    struct tv_source *const source = pipeline->flow->source;
    bool found = false;
    pthread_mutex_lock(&pipeline->source_lock);
    if (!pipeline->exhausted && pipeline->schedule.failed_piece == TV_NO_PIECE) {
        struct tv_error err;
        worker->piece = pipeline->next_piece++;
        const tv_status status = pipeline->schedule.context->abandoned
                                     ? tv_signal(&err, TV_OUTPUT_CLOSED)
                                     : source->class->next_piece(source, local, &found, &err);
        if (status != TV_OK) {
            found = false;
            fail(worker, &err);
        }
        if (found) tv_schedule_move(&pipeline->schedule, worker->index, (struct tv_place){worker->piece, 0});
    }
    pipeline->exhausted = !found;
    pthread_mutex_unlock(&pipeline->source_lock);
    return found;
}

static void run_piece(struct worker *worker, void *local)
{
    struct pipeline *const pipeline = worker->pipeline;
    struct tv_source *const source = pipeline->flow->source;
    struct tv_error err;
    if (source->class->decode(source, local, &worker->ports[0].receiver, &err) != TV_OK) fail(worker, &err);
    /* Buffered rows come before any failure, so they go on even after one. */
    for (struct port *port = worker->ports; port < worker->ports + pipeline->n_links; port++) {
        if (port->link->op && port->link->op->class->ordered) {
            tv_schedule_move(&pipeline->schedule, worker->index,
                             (struct tv_place){worker->piece, port->step + 1});
            if (flush_buffer(&port->buffer, &err) != TV_OK) fail(worker, &err);
        }
        port->n_rows = 0;
        port->has_turn = false;
    }
    charge_time(worker, worker->ports[pipeline->n_links - 1].link->exec);
    tv_schedule_leave(&pipeline->schedule, worker->index);
    charge_time(worker, pipeline->flow->exec);
}

/* A worker without memory leaves the pieces to the others. */
static void work(void *argument, size_t index)
{
    struct pipeline *const pipeline = argument;
    const struct tv_source_class *const class = pipeline->flow->source->class;
    TV_AUTO_FREE struct port *ports = tv_alloc_zeroed(pipeline->n_links, sizeof *ports);
    TV_AUTO_FREE void *local = tv_alloc_zeroed(1, class->local_size);
    if (!ports || !local) return;

    struct worker worker = {.pipeline = pipeline, .index = index, .ports = ports};
    struct tv_link *link = pipeline->chain;
    for (size_t i = 0; i < pipeline->n_links; i++, link = link->next)
        ports[i] = (struct port){.receiver = {push},
                                 .worker = &worker,
                                 .link = link,
                                 .step = i + 1,
                                 .buffer = {.receiver = {add_to_buffer}, .next = &ports[i + 1]}};

    charge_time(&worker, pipeline->flow->exec);
    for (bool first = true; take_piece(&worker, local); first = false) {
        if (index == 0 && (!first || pipeline->flow->source->is_large)) start_workers(pipeline);
        run_piece(&worker, local);
    }
    charge_time(&worker, NULL);
    if (class->release_local) class->release_local(local);
}

static tv_status outcome(struct pipeline *pipeline, struct tv_error *err)
{
    const struct tv_schedule *const schedule = &pipeline->schedule;
    if (schedule->failed_piece == TV_NO_PIECE) return pipeline->exhausted ? TV_OK : tv_fail_memory(err);
    schedule->context->stop_reading = false;
    *err = schedule->failure;
    struct tv_link *link = pipeline->chain;
    for (size_t step = 1; step < schedule->failed_step && link->next; step++)
        link = link->next;
    link->satisfied = err->status == TV_ENOUGH;
    if (err->stage == 0) err->stage = link->exec->stage;
    return err->status;
}

tv_status tv_pipeline_run(const struct tv_flow *source, struct tv_link *chain, uint64_t *n_pieces,
                          struct tv_error *err)
{
    struct pipeline pipeline = {.flow = source,
                                .chain = chain,
                                .n_links = 1,
                                .source_lock = PTHREAD_MUTEX_INITIALIZER,
                                .next_piece = *n_pieces,
                                .start_time = tv_clock_nanoseconds()};
    const struct tv_link *last = chain;
    for (; last->next; last = last->next)
        pipeline.n_links++;
    if (tv_schedule_init(&pipeline.schedule, source->exec->context, last->sink, source->source->is_live))
        work(&pipeline, 0);
    tv_crew_join(&pipeline.workers);
    *n_pieces = pipeline.next_piece;
    const tv_status status = outcome(&pipeline, err);
    tv_schedule_release(&pipeline.schedule);
    pthread_mutex_destroy(&pipeline.source_lock);
    return status;
}
