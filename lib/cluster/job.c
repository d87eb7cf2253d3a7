/* One job: its share of a round, run into the work folder. */
#include "cluster/exchange.h"
#include "cluster/folder.h"

#include <unistd.h>

struct job {
    struct tv_drain drain;
    const struct tv_rounds *rounds;
    const struct tv_round *round;
    struct tv_output *outputs[TV_MAX_SHARDS];
    size_t n_outputs;
};

static void close_outputs(struct job *job)
{
    for (; job->n_outputs > 0; job->n_outputs--)
        tv_output_close(job->outputs[job->n_outputs - 1]);
}

static tv_status restart(struct tv_drain *drain, struct tv_error *err)
{
    (void)err;
    close_outputs((struct job *)drain);
    return TV_OK;
}

/* Within a plan names may repeat, and the next round knows these columns by their places. */
static tv_status number_columns(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(schema, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        TV_NEED(schema->fields[i].name = tv_arena_printf(exec->arena, "%zu", i + 1), err);
    return tv_flow_relabel(exec, flow, schema, err);
}

static tv_status write_rows(struct tv_drain *drain, const struct tv_exec *exec, struct tv_flow *flow,
                            const struct tv_history *history, struct tv_error *err)
{
    (void)history;
    static const struct tv_write_options options = {0};
    static const struct tv_history no_history = {0};
    struct job *const job = (struct job *)drain;
    const bool is_divided = job->round->yield != TV_YIELDS_TABLE;
    for (; job->n_outputs < (is_divided ? job->rounds->n_shards : 1); job->n_outputs++) {
        const char *const path =
            is_divided ? tv_job_part(exec->arena, job->round, job->rounds->shard, job->n_outputs)
                       : tv_job_file(exec->arena, job->round, job->rounds->shard, "tv");
        TV_NEED(path, err);
        TV_TRY(tv_output_open(exec->context, path, &job->outputs[job->n_outputs], err));
        tv_output_set_durability(job->outputs[job->n_outputs], TV_NOT_SYNCED);
    }
    if (job->round->root->schema) TV_TRY(number_columns(exec, &flow, err));
    const struct tv_write_request request = {.context = exec->context,
                                             .arena = exec->arena,
                                             .schema = flow->schema,
                                             .options = &options,
                                             .history = &no_history,
                                             .output = job->outputs[0],
                                             .stored = true,
                                             .trusted = true};
    TV_TRY(is_divided ? tv_flow_exchange(exec, flow, job->round, &request, job->outputs, job->n_outputs, err)
                      : tv_flow_write(exec, flow, tv_stream_open_writer, &request, err));
    return TV_OK;
}

static bool output_has_types(const struct tv_stage *last)
{
    const struct tv_destination *const to = &last->lowering.invocation->common.destination;
    const struct tv_format *format = to->path && !to->format ? tv_format_of_path(to->path) : NULL;
    const char *const name = to->format ? to->format : to->default_format;
    struct tv_error ignored;
    if (last->verb->run || (!format && (!name || tv_format_named(name, &format, &ignored) != TV_OK)))
        return true;
    return format->typed;
}

static tv_status do_work(struct job *job, struct tv_bytes *findings, struct tv_error *err)
{
    const struct tv_round *const round = job->round;
    struct tv_plan *const plan = job->rounds->cluster->plan;
    for (size_t i = 0; round->survey && i < round->survey->n_jobs; i++) {
        const char *const path = tv_job_file(plan->arena, round->survey, i, "survey");
        TV_NEED(path, err);
        TV_TRY(tv_input_read_file(plan->context, path, findings, err));
    }
    if (round->share) round->share->findings = findings;
    if (round->yield == TV_YIELDS_FINDINGS) round->share->typing = TV_SHARE_SURVEY;

    const tv_status status = tv_plan_execute(plan, round->root, tv_plan_prepare, &job->drain, err);
    if (round->yield == TV_YIELDS_FINDINGS && status == TV_ENOUGH)
        return tv_folder_save(plan->context, tv_job_file(plan->arena, round, job->rounds->shard, "survey"),
                              findings->data, findings->size, err);
    TV_TRY(status);
    for (size_t i = 0; i < job->n_outputs; i++)
        TV_TRY(tv_output_commit(job->outputs[i], err));
    return TV_OK;
}

tv_status tv_round_run_job(const struct tv_rounds *rounds, const struct tv_round *round, struct tv_error *err)
{
    const struct tv_plan *const plan = rounds->cluster->plan;
    if (tv_job_has(round, rounds->shard, "done")) return TV_OK;
    TV_TRY(tv_folder_make(rounds->work_dir, err));
    TV_TRY(tv_folder_make(round->folder, err));
    struct job job = {
        .drain = {.run = write_rows,
                  .restart = restart,
                  .ignores_nullable = !output_has_types(tv_pipeline_last(rounds->cluster->pipeline))},
        .rounds = rounds,
        .round = round};
    TV_AUTO_BYTES struct tv_bytes findings = {0};
    const tv_status status = do_work(&job, &findings, err);
    close_outputs(&job);
    if (status != TV_OK) {
        struct tv_error unsaved;
        if (!tv_status_tag(status))
            tv_fail(err, TV_ERR_BAD_INPUT, "the guessed types do not hold for this shard");
        TV_TRY(tv_folder_save(plan->context, tv_job_file(plan->arena, round, rounds->shard, "failed"), err,
                              sizeof *err, &unsaved));
        return err->status;
    }
    TV_AUTO_BYTES struct tv_bytes notes = {0};
    for (const struct tv_note *note = plan->context->notes; note; note = note->next)
        tv_bytes_add(&notes, note->text, strlen(note->text) + 1);
    TV_NEED(!notes.failed, err);
    return tv_folder_save(plan->context, tv_job_file(plan->arena, round, rounds->shard, "done"), notes.data,
                          notes.size, err);
}
