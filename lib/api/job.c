#include "api/job.h"

#include "api/result.h"
#include "api/supply.h"
#include "base/parallel.h"
#include "exec/as_typed.h"
#include "format/arrow/export.h"
#include "format/level_pruner.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct job {
    struct tv_drain drain;
    struct tv_context context;
    struct tv_arena arena;
    struct ArrowArrayStream input;
    tv_job_parser *parse;
    const char *text;
    struct tv_crew crew;
    char last_error[sizeof(struct tidyview_error)];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct tv_result *result; /* once the columns are known */
    struct ArrowArray ready;  /* the next batch, unless marked released */
    bool ended;
    tv_status status;
    struct tv_error failure;
};

static void unlock_changed(struct job *job)
{
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
}

static struct job *job_of(struct tv_context *context)
{
    return (struct job *)((char *)context - offsetof(struct job, context));
}

struct result_writer {
    struct tv_writer writer;
    struct job *job;
    struct tv_nested nested;
};

static tv_status encode(struct tv_writer *writer, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    return tv_result_encode(&((struct result_writer *)writer)->nested, batch, out, err);
}

static tv_status hand_over(struct tv_writer *writer, struct tv_bytes *encoded, struct tv_error *err)
{
    struct job *job = ((struct result_writer *)writer)->job;
    pthread_mutex_lock(&job->lock);
    while (job->ready.release && !job->context.abandoned)
        pthread_cond_wait(&job->changed, &job->lock);
    const tv_status status = job->context.abandoned ? tv_signal(err, TV_OUTPUT_CLOSED)
                             : tv_result_array(job->result, encoded, &job->ready) ? TV_OK
                                                                                  : tv_fail_memory(err);
    unlock_changed(job);
    return status;
}

static tv_status finish(struct tv_writer *writer, struct tv_error *err)
{
    (void)writer, (void)err;
    return TV_OK;
}

static tv_status open_result(const struct tv_write_request *request, struct tv_writer **out,
                             struct tv_error *err)
{
    static const struct tv_writer_class class = {.encode = encode, .emit = hand_over, .finish = finish};
    struct job *job = job_of(request->context);
    struct result_writer *writer = TV_NEW(request->arena, struct result_writer);
    TV_NEED(writer, err);
    *writer =
        (struct result_writer){{&class, tv_flat_blocks(request->schema, TV_ARROW_BLOCK_ROWS)}, .job = job};
    /* The members of objects stay columns of their own, as programs find them by their dotted names. */
    struct tv_schema *flat = tv_schema_copy(request->arena, request->schema, 0);
    TV_NEED(flat, err);
    for (size_t c = 0; c < flat->n_fields; c++)
        flat->fields[c].path = NULL;
    TV_TRY(tv_nested_of(request->arena, flat, &writer->nested, err));
    *out = &writer->writer;
    pthread_mutex_lock(&job->lock);
    job->result = tv_result_new(&writer->nested);
    unlock_changed(job);
    TV_NEED(job->result, err);
    return TV_OK;
}

static tv_status open_pruned_result(const struct tv_write_request *request, struct tv_writer **out,
                                    struct tv_error *err)
{
    return tv_open_pruning_levels(open_result, request, out, err);
}

static tv_status drain(struct tv_drain *base, const struct tv_exec *exec, struct tv_flow *flow,
                       const struct tv_history *history, struct tv_error *err)
{
    (void)base;
    TV_TRY(tv_flow_read_values(exec, &flow, TV_USE_VALUE, err));
    const struct tv_write_request request = {
        .context = exec->context, .arena = exec->arena, .schema = flow->schema, .history = history};
    return tv_flow_write(exec, flow, open_pruned_result, &request, err);
}

static tv_status open_input(struct job *job, const struct tv_node **out, struct tv_error *err)
{
    static const char *paths[] = {"-"};
    if (!job->input.release) return TV_OK;
    struct tv_dataset *dataset =
        tv_dataset_new(&job->arena, (struct tv_strings){1, paths}, &(struct tv_read_options){0});
    TV_NEED(dataset, err);
    TV_TRY(tv_supply_open(&job->context, &job->arena, &job->input, &dataset->reader, err));
    return tv_scan_new(&job->arena, dataset, 0, out, err);
}

/* Options are read by getopt_long, whose state belongs to the whole process. */
static tv_status lower_alone(struct tv_plan *plan, struct tv_pipeline *pipeline, const struct tv_node *input,
                             struct tv_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const int index = optind, reports = opterr;
    const tv_status status = tv_pipeline_lower(plan, pipeline, input, err);
    optind = index;
    opterr = reports;
    pthread_mutex_unlock(&lock);
    return status;
}

static tv_status check_gives_table(const struct tv_stage *last, struct tv_error *err)
{
    const struct tv_destination *to = &last->lowering.invocation->common.destination;
    if (!last->verb->run && !to->path && !to->format && !to->default_format) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "%s writes its own output, and so gives no table", last->label);
    return tv_hint(err, "leave out -o, --to, > and tools such as tv-write");
}

static tv_status run_plan(struct job *job, struct tv_error *err)
{
    struct tv_plan plan = {.context = &job->context, .arena = &job->arena, .optimizing.rewrites = true};
    struct tv_pipeline pipeline;
    const struct tv_node *input = NULL;
    const char *text = tv_arena_text(&job->arena, job->text, strlen(job->text));
    TV_NEED(text, err);
    TV_TRY(job->parse(&job->arena, text, &pipeline, err));
    TV_TRY(open_input(job, &input, err));
    TV_TRY(lower_alone(&plan, &pipeline, input, err));
    const struct tv_stage *last = tv_pipeline_last(&pipeline);
    TV_TRY(check_gives_table(last, err));
    for (size_t i = 0; i < pipeline.n_numbered; i++)
        TV_TRY(
            tv_invocation_settings(pipeline.numbered[i]->lowering.invocation, &job->context.settings, err));
    const tv_status status = tv_plan_run(&plan, last->node, &job->drain, err);
    return status == TV_OK || pipeline.n_numbered == 1 ? status : tv_pipeline_blame(&pipeline, err);
}

static void release_stream(struct ArrowArrayStream *stream)
{
    if (stream->release) stream->release(stream);
}

static void work(void *argument, size_t worker)
{
    (void)worker;
    struct job *job = argument;
    struct tv_error err = {0};
    tv_status status = run_plan(job, &err);
    if (status != TV_OK && !tv_status_tag(status))
        status = tv_fail(&err, TV_ERR_TRUNCATED, "the tool that wrote an input has failed");
    tv_arena_release(&job->arena);
    release_stream(&job->input);
    pthread_mutex_lock(&job->lock);
    job->status = status;
    job->failure = err;
    job->ended = true;
    unlock_changed(job);
}

static void free_job(struct job *job)
{
    pthread_mutex_lock(&job->lock);
    job->context.abandoned = true;
    job->context.stop_reading = true;
    unlock_changed(job);
    tv_crew_join(&job->crew);
    release_stream(&job->input);
    if (job->ready.release) job->ready.release(&job->ready);
    tv_result_release(job->result);
    tv_context_release(&job->context);
    pthread_cond_destroy(&job->changed);
    pthread_mutex_destroy(&job->lock);
    tv_free(job);
}

int tv_job_code(tv_status status)
{
    return status == TV_ERR_MEMORY ? ENOMEM : status == TV_ERR_IO ? EIO : EINVAL;
}

static int report(struct job *job, const struct tv_error *err)
{
    (void)snprintf(job->last_error, sizeof job->last_error, "%s [%s]%s%s", err->message,
                   tv_status_tag(err->status), *err->hint ? "\nhint: " : "", err->hint);
    return tv_job_code(err->status);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    struct job *job = stream->private_data;
    if (tv_result_schema(job->result, out)) return 0;
    struct tv_error err;
    tv_fail_memory(&err);
    return report(job, &err);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct job *job = stream->private_data;
    pthread_mutex_lock(&job->lock);
    while (!job->ready.release && !job->ended)
        pthread_cond_wait(&job->changed, &job->lock);
    *out = job->ready;
    job->ready.release = NULL;
    unlock_changed(job);
    return out->release || job->status == TV_OK ? 0 : report(job, &job->failure);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const struct job *job = stream->private_data;
    return *job->last_error ? job->last_error : NULL;
}

static void release_result(struct ArrowArrayStream *stream)
{
    free_job(stream->private_data);
    stream->release = NULL;
}

static tv_status await_columns(struct job *job, struct tv_error *err)
{
    TV_TRY(tv_context_init(&job->context, err));
    tv_crew_start(&job->crew, 2, work, job);
    if (job->crew.n_started == 0) return tv_fail(err, TV_ERR_MEMORY, "cannot start a thread");
    pthread_mutex_lock(&job->lock);
    while (!job->result && !job->ended)
        pthread_cond_wait(&job->changed, &job->lock);
    pthread_mutex_unlock(&job->lock);
    if (job->result) return TV_OK;
    *err = job->failure;
    return job->status;
}

tv_status tv_job_start(tv_job_parser *parse, const char *text, struct ArrowArrayStream *input,
                       struct ArrowArrayStream *result, struct tv_error *err)
{
    struct ArrowArrayStream taken = input ? *input : (struct ArrowArrayStream){0};
    if (input) input->release = NULL;
    *result = (struct ArrowArrayStream){0};
    if (input && !taken.release) return tv_fail(err, TV_ERR_USAGE, "the input stream has been released");
    struct job *job = tv_alloc(1, sizeof *job);
    if (!job) release_stream(&taken);
    TV_NEED(job, err);
    *job = (struct job){.drain.run = drain,
                        .input = taken,
                        .parse = parse,
                        .text = text,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    const tv_status status = await_columns(job, err);
    if (status == TV_OK)
        *result = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_result, job};
    else
        free_job(job);
    return status;
}
