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

static tv_status build_screen(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    (void)node, (void)err;
    *out = build->inputs[0];
    return TV_OK;
}

/* A filter's tests reach a reader only if nothing lies between them. */
static const struct tv_node *screen_readers(struct tv_arena *arena, const struct tv_node *node,
                                            bool under_filter)
{
    static const struct tv_node_class screen = {"screen", build_screen, .needs = tv_needs_wanted};
    if (node->class == &tv_read_node)
        return under_filter ? tv_node_new(arena, &screen, NULL, node->stage, &node, 1) : node;
    const struct tv_node **const inputs = tv_arena_array(arena, node->n_inputs, sizeof(struct tv_node *));
    for (size_t i = 0; inputs && i < node->n_inputs; i++) {
        inputs[i] = screen_readers(arena, node->inputs[i], node->class == &tv_filter_node);
        if (!inputs[i]) return NULL;
    }
    return inputs ? tv_node_new(arena, node->class, node->spec, node->stage, inputs, node->n_inputs) : NULL;
}

static tv_status build_witness(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                               struct tv_error *err)
{
    struct tv_witness *const witness = *(struct tv_witness *const *)node->spec;
    *out = build->inputs[0];
    if (build->exec->rehearsal) return TV_OK;
    witness->history = *build->exec->history;
    return tv_flow_digest(build->exec, out, &witness->digest, err);
}

tv_status tv_witness_plan(struct tv_arena *arena, struct tv_witness *witness, const struct tv_node *root,
                          const struct tv_node **out, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "digest", .build = build_witness};
    const void *const spec = tv_arena_copy(arena, &witness, 1, sizeof(struct tv_witness *));
    const struct tv_node *const screened = screen_readers(arena, root, false);
    TV_NEED(spec && screened && (*out = tv_node_new(arena, &class, spec, root->stage, &screened, 1)), err);
    return TV_OK;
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
