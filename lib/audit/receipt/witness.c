#include "audit/receipt/witness.h"

#include "audit/report.h"
#include "base/parallel.h"
#include "plan/nodes.h"

#include <errno.h>
#include <unistd.h>

struct hashing {
    struct tv_receipt_input *inputs;
    struct tv_hex *hashes;
};

static tv_status hash_input(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct hashing *const hashing = argument;
    struct tv_receipt_input *const input = &hashing->inputs[index];
    if (access(input->path, F_OK) != 0 && errno == ENOENT) return TV_OK;
    input->n_bytes.given = true;
    input->sha256 = hashing->hashes[index].text;
    return tv_hash_file(input->path, &hashing->hashes[index], &input->n_bytes.value, err);
}

tv_status tv_witness_inputs(struct tv_plan *plan, struct tv_strings paths, struct tv_receipt *receipt,
                            struct tv_error *err)
{
    struct hashing hashing = {tv_arena_array(plan->arena, paths.count, sizeof *hashing.inputs),
                              tv_arena_array(plan->arena, paths.count, sizeof *hashing.hashes)};
    TV_NEED(hashing.inputs && hashing.hashes, err);
    for (size_t i = 0; i < paths.count; i++)
        hashing.inputs[i].path = paths.at[i];
    receipt->n_inputs = paths.count;
    receipt->inputs = hashing.inputs;
    return tv_parallel_for(plan->context, paths.count, hash_input, &hashing, err);
}

static tv_status build_witness(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tv_witness *const witness = *(struct tv_witness *const *)node->spec;
    *out = build->inputs[0];
    witness->history = *build->exec->history;
    return tv_flow_digest(build->exec, out, &witness->digest, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.lineage = TV_LINEAGE_SAME_ROW};
}

tv_status tv_witness_plan(struct tv_plan *plan, struct tv_witness *witness, const struct tv_node *root,
                          const struct tv_node **out, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "digest", .traits = traits, .build = build_witness};
    plan->optimizing = (struct tv_optimizing){.reads_all_rows = true};
    return tv_node_new(plan->arena,
                       (struct tv_node){&class, (const void *)&witness, root->stage, 1, .inputs = &root},
                       sizeof(struct tv_witness *), out, err);
}

tv_status tv_witness_results(const struct tv_plan *plan, const struct tv_witness *witness,
                             struct tv_receipt *receipt, struct tv_error *err)
{
    receipt->digest = witness->digest.text;
    receipt->n_stages = plan->commands.count;
    TV_NEED(receipt->stages = tv_arena_array(plan->arena, receipt->n_stages, sizeof *receipt->stages), err);
    /* The stages that made a stored stream come first, and are not this run's. */
    const struct tv_stage_record *stage =
        witness->history.stages + witness->history.n_stages - receipt->n_stages;
    for (size_t i = 0; i < receipt->n_stages; i++, stage++)
        receipt->stages[i] = (struct tv_receipt_stage){stage->command,
                                                       {stage->counted, stage->counters[TV_ROWS_IN]},
                                                       {stage->counted, stage->counters[TV_ROWS_OUT]}};
    return TV_OK;
}
