#include "audit/receipt/witness.h"

#include "audit/rerun.h"
#include "base/glob.h"
#include "base/list.h"
#include "base/parallel.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct hashing {
    struct tv_receipt_files files;
    struct tv_hex *hashes;
    const atomic_bool *stop;
};

static tv_status hash_file(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct hashing *const hashing = argument;
    struct tv_receipt_file *const file = &hashing->files.at[index];
    if (access(file->path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) return TV_OK;
    file->sha256 = hashing->hashes[index].text;
    return tv_hash_file(file->path, hashing->stop, &hashing->hashes[index], &file->n_bytes, err);
}

tv_status tv_witness_files(const struct tv_context *context, struct tv_receipt_files files,
                           struct tv_hex *hashes, const atomic_bool *stop, struct tv_error *err)
{
    return tv_parallel_for(context, files.count, hash_file, &(struct hashing){files, hashes, stop}, err);
}

static tv_status build_witness(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tv_witness *const witness = *(struct tv_witness *const *)node->spec;
    *out = build->inputs[0];
    witness->history = *build->exec->history;
    return witness->takes_digest ? tv_flow_digest(build->exec, out, &witness->digest, err) : TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.lineage = TV_LINEAGE_SAME_ROW};
}

static tv_status add_witness(struct tv_plan *plan, struct tv_witness *witness, const struct tv_node **root,
                             struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "witness", .traits = traits, .build = build_witness};
    const struct tv_node *input = *root;
    plan->optimizing = (struct tv_optimizing){.reads_all_rows = true};
    return tv_node_new(plan->arena,
                       (struct tv_node){&class, (const void *)&witness, input->stage, 1, .inputs = &input},
                       sizeof(struct tv_witness *), root, err);
}

tv_status tv_witness_rows(struct tv_plan *plan, const struct tv_node *root, struct tv_witness *witness,
                          struct tv_error *err)
{
    TV_TRY(add_witness(plan, witness, &root, err));
    return tv_plan_exhaust(plan, root, NULL, NULL, err);
}

tv_status tv_witness_run(struct tv_plan *plan, const struct tv_pipeline *pipeline, struct tv_witness *witness,
                         struct tv_error *err)
{
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    const struct tv_node *root = last->node;
    /* A stage that does not take every row of one table leaves the witness a run of its own. */
    const bool takes_all = (!last->verb->run || last->verb->place_rows) &&
                           !last->lowering.invocation->common.destination.options.max_rows.given;
    TV_TRY(takes_all ? add_witness(plan, witness, &root, err) : tv_witness_rows(plan, root, witness, err));
    witness->log.arena = plan->arena;
    plan->context->output_log = &witness->log;
    const tv_status status = tv_verb_run(last->verb, &last->lowering, root, err);
    plan->context->output_log = NULL;
    return status;
}

tv_status tv_witness_results(const struct tv_plan *plan, const struct tv_witness *witness,
                             const char *redirected, struct tv_receipt *receipt, struct tv_error *err)
{
    receipt->digest = witness->takes_digest ? witness->digest.text : NULL;
    receipt->n_stages = plan->commands.count;
    TV_NEED(receipt->stages = tv_arena_array(plan->arena, receipt->n_stages, sizeof *receipt->stages), err);
    for (size_t i = 0; i < receipt->n_stages; i++) {
        receipt->stages[i].command = plan->commands.at[i];
        if (witness->history.n_stages == 0) continue;
        /* The stages that made a stored stream come first, and are not this run's. */
        const struct tv_stage_record *const stage =
            &witness->history.stages[witness->history.n_stages - receipt->n_stages + i];
        receipt->stages[i].rows_in = (struct tv_count){stage->counted, stage->counters[TV_ROWS_IN]};
        receipt->stages[i].rows_out = (struct tv_count){stage->counted, stage->counters[TV_ROWS_OUT]};
    }
    for (const struct tv_written_file *file = witness->log.at; file != TV_END(witness->log); file++) {
        const struct tv_receipt_file output = {file->path ? file->path : redirected, file->n_bytes,
                                               file->sha256.text, .varies = file->varies};
        TV_NEED(!output.path || TV_PUSH(plan->arena, receipt->outputs, output), err);
    }
    if (receipt->outputs.count > 1)
        qsort(receipt->outputs.at, receipt->outputs.count, sizeof *receipt->outputs.at, tv_compare_paths);
    return TV_OK;
}
