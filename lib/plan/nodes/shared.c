/* Subplans with several uses. The plan stays a tree, since each use is a leaf. */
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes.h"

/* The spec of all three nodes but `with`. */
struct use {
    struct tv_shared_plan *shared;
    const struct tv_schema *all; /* of a replay: its ids for all the subplan's columns */
};

static struct tv_shared_plan *shared_of(const struct tv_node *node)
{
    return ((const struct use *)node->spec)->shared;
}

/* The subplan's columns that those of a replay stand for. NULL without memory. */
static const struct tv_schema *sources_of(struct tv_arena *arena, const struct tv_node *replay)
{
    const struct use *const use = replay->spec;
    const size_t *const places = tv_schema_places(arena, use->all, replay->schema);
    struct tv_schema *const sources = places ? tv_schema_new(arena, replay->schema->n_fields) : NULL;
    for (size_t i = 0; sources && i < replay->schema->n_fields; i++)
        tv_schema_add(sources, &use->shared->node->schema->fields[places[i]]);
    return sources;
}

static struct tv_traits passing_traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true, .lineage = TV_LINEAGE_STACKED};
}

static void mark_sources(const struct tv_node *node, bool *used)
{
    const struct use *const use = node->spec;
    for (size_t i = 0; i < use->all->n_fields; i++)
        used[use->shared->node->schema->fields[i].id] |= used[use->all->fields[i].id];
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    (void)of_inputs;
    return shared_of(node)->estimate;
}

static tv_status build_replay(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    const struct tv_schema *const sources = sources_of(build->exec->arena, node);
    TV_NEED(sources, err);
    TV_TRY(tv_store_replay(build->exec, shared_of(node)->store, false, out, err));
    TV_TRY(tv_flow_select(build->exec, out, sources, err));
    return tv_flow_label(build->exec, out, 0, node->schema, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_printf(out, " table %zu", shared_of(node)->number);
}

static const struct tv_node_class replay_node = {.name = "replay",
                                                 .traits = passing_traits,
                                                 .mark_uses = mark_sources,
                                                 .estimate = estimate,
                                                 .build = build_replay,
                                                 .describe = describe};

static struct tv_traits share_traits(const struct tv_node *node)
{
    struct tv_traits traits = passing_traits(node);
    traits.reads_first = 1;
    return traits;
}

static tv_status build_share(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    TV_TRY(tv_flow_store(build->exec, build->inputs[0], &shared_of(node)->store, err));
    return tv_store_replay(build->exec, shared_of(node)->store, false, out, err);
}

static const struct tv_node_class share_node = {.name = "keep for another use as",
                                                .bind = tv_bind_same_columns,
                                                .traits = share_traits,
                                                .build = build_share,
                                                .describe = describe};

static tv_status build_with(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    (void)err;
    *out = build->inputs[node->n_inputs - 1];
    return TV_OK;
}

static const struct tv_node_class with_node = {.name = "with", .traits = passing_traits, .build = build_with};

tv_status tv_plan_replay(struct tv_plan *plan, struct tv_shared_plan *shared, size_t stage,
                         const struct tv_node **out, struct tv_error *err)
{
    const struct use use = {shared, shared->is_used ? tv_plan_columns(plan, shared->node->schema)
                                                    : shared->node->schema};
    const struct tv_node node = {&replay_node, &use, stage, .is_bound = true, .schema = use.all};
    TV_NEED(use.all, err);
    if (!shared->is_used) shared->estimate = tv_node_estimate(shared->node);
    shared->is_used = true;
    return tv_node_new(plan->arena, node, sizeof use, out, err);
}

/* The subplan, with the ids of one of its replays. */
static tv_status stand_in(struct tv_plan *plan, const struct tv_node *replay, const struct tv_node *subplan,
                          const struct tv_node **out, struct tv_error *err)
{
    *out = subplan;
    if (((const struct use *)replay->spec)->all == shared_of(replay)->node->schema) return TV_OK;
    const struct tv_schema *const sources = sources_of(plan->arena, replay);
    const struct tv_terms copies = {replay->schema->n_fields,
                                    tv_arena_array(plan->arena, replay->schema->n_fields, sizeof *copies.at)};
    TV_NEED(sources && copies.at, err);
    for (size_t i = 0; i < copies.count; i++) {
        const struct tv_field *const field = &replay->schema->fields[i];
        copies.at[i] = (struct tv_term){.name = field->name, .column = field};
        TV_NEED(copies.at[i].expr = tv_expr_column(plan->arena, &sources->fields[i]), err);
    }
    const struct tv_node select = {&tv_select_node, NULL, replay->stage, 1, &subplan, .results = copies};
    return tv_plan_make(plan, select, 0, out, err);
}

/* Counts the replays of a subplan, and finds the last. One that is run again counts as two. */
static size_t count_uses(const struct tv_node *node, const struct tv_shared_plan *shared,
                         const struct tv_node **last)
{
    const bool is_use = node->class == &replay_node && shared_of(node) == shared;
    const unsigned repeated = node->n_inputs > 1 ? tv_node_traits(node).repeats : 0;
    size_t count = is_use;
    if (is_use) *last = node;
    for (size_t i = 0; i < node->n_inputs; i++)
        count += count_uses(node->inputs[i], shared, last) << tv_has_bit(repeated, i);
    return count;
}

tv_status tv_plan_share(struct tv_plan *plan, struct tv_shared_plan *const *shared, size_t count,
                        const struct tv_node **root, struct tv_error *err)
{
    const struct tv_node **const inputs = tv_arena_array(plan->arena, count + 1, sizeof(struct tv_node *));
    TV_NEED(inputs, err);
    inputs[count] = *root;
    struct tv_node with = {
        &with_node, NULL, (*root)->stage, 1, inputs + count, .is_bound = true, .schema = (*root)->schema};
    for (size_t i = count; i-- > 0;) {
        const struct tv_node *use = NULL, *inlined = NULL;
        const size_t n_uses = count_uses(&with, shared[i], &use);
        if (n_uses == 1) TV_TRY(stand_in(plan, use, shared[i]->node, &inlined, err));
        for (size_t k = count + 1 - with.n_inputs; inlined && k <= count; k++)
            TV_TRY(tv_node_replace(plan->arena, &inputs[k], use, inlined, err));
        if (n_uses <= 1) continue;
        const struct tv_node share = {&share_node, &(struct use){.shared = shared[i]}, with.stage, 1,
                                      .inputs = &shared[i]->node};
        TV_TRY(tv_plan_make(plan, share, sizeof(struct use), &inputs[count - with.n_inputs++], err));
        with.inputs--;
    }
    for (size_t i = 0; i + 1 < with.n_inputs; i++)
        shared_of(with.inputs[i])->number = ++plan->n_shared;
    *root = inputs[count];
    return with.n_inputs > 1 ? tv_node_new(plan->arena, with, 0, root, err) : TV_OK;
}

/* Each becomes a process, and copies of copies multiply. */
enum { MAX_COPIED_NODES = 200 };

struct expansion {
    struct tv_plan *plan;
    struct tv_nodes nodes; /* of the whole plan */
    size_t n_copied;
    bool is_possible;
};

/* With `is_copy`, its scans get readers of their own. */
static tv_status expand(struct expansion *state, const struct tv_node **node, bool is_copy,
                        struct tv_error *err)
{
    struct tv_arena *const arena = state->plan->arena;
    const struct tv_dataset *const dataset = tv_node_dataset(*node);
    state->is_possible &=
        !is_copy || (++state->n_copied <= MAX_COPIED_NODES && (!dataset || tv_dataset_is_files(dataset)));
    if (!state->is_possible) return TV_OK;
    if ((*node)->class == &with_node) *node = (*node)->inputs[(*node)->n_inputs - 1];
    if (dataset && is_copy) {
        struct tv_scan_spec spec = *(const struct tv_scan_spec *)(*node)->spec;
        struct tv_node scan = **node;
        scan.spec = &spec;
        TV_NEED(spec.dataset = tv_dataset_new(arena, dataset->paths, &dataset->options), err);
        return tv_node_new(arena, scan, sizeof spec, node, err);
    }
    for (size_t i = 0; (*node)->class == &replay_node && i < state->nodes.count; i++) {
        const struct tv_node *const share = state->nodes.at[i];
        if (share->class != &share_node || shared_of(share) != shared_of(*node)) continue;
        const struct tv_node *copy = share->inputs[0];
        TV_TRY(expand(state, &copy, true, err));
        return stand_in(state->plan, *node, copy, node, err);
    }
    for (size_t i = 0; i < (*node)->n_inputs; i++) {
        const struct tv_node *input = (*node)->inputs[i];
        TV_TRY(expand(state, &input, is_copy, err));
        TV_TRY(tv_node_set_input(arena, node, i, input, err));
    }
    return TV_OK;
}

tv_status tv_plan_unshare(struct tv_plan *plan, const struct tv_node *root, const struct tv_node **out,
                          struct tv_error *err)
{
    struct expansion state = {plan, .is_possible = true};
    TV_NEED(tv_node_list(plan->arena, root, &state.nodes), err);
    TV_TRY(expand(&state, &root, false, err));
    *out = state.is_possible ? root : NULL;
    return TV_OK;
}
