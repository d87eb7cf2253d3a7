/* Runs a flow into groups, and chooses how the threads' groups come together. */
#include "base/parallel.h"
#include "exec/group/disjoin.h"
#include "exec/group/partitions.h"
#include "exec/ranges.h"

/* Up to this size, one thread merges the others' groups faster than all can partition them. */
#define MAX_SERIAL_MERGE_BYTES ((size_t)4 << 20)

struct group_sink {
    struct tv_sink sink;
    struct tv_partitions partitions;
    atomic_size_t n_locals;
    struct tv_local_groups locals[];
};

static tv_status consume(struct tv_sink *base, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    (void)output;
    struct group_sink *const sink = (struct group_sink *)base;
    struct tv_local_groups **const local_groups = (struct tv_local_groups **)local;
    if (!*local_groups) *local_groups = &sink->locals[sink->n_locals++];
    tv_vector_release(tv_vector_move(&batch->origins));
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    return batch->n_rows > 0 ? tv_local_groups_add(*local_groups, TV_GROUP_ROWS, batch, err) : TV_OK;
}

static tv_status flush_local(void *argument, size_t thread, size_t worker, struct tv_error *err)
{
    (void)worker;
    return tv_local_groups_flush(&((struct group_sink *)argument)->locals[thread], err);
}

/* From the last, so that a table has taken in all that it will before it gives any away. */
static tv_status disjoin(struct group_sink *sink, struct tv_error *err)
{
    const struct tv_grouping *const grouping = sink->partitions.grouping;
    tv_meter_strategy(grouping->exec->meter, "a table for each thread");
    for (size_t from = sink->n_locals; from-- > 1;)
        for (size_t into = 0; into < from; into++)
            TV_TRY(tv_groups_disjoin(grouping, &sink->locals[from].own, &sink->locals[into].own, err));
    return TV_OK;
}

static tv_status combine(struct group_sink *sink, struct tv_error *err)
{
    const struct tv_grouping *const grouping = sink->partitions.grouping;
    size_t n_bytes = 0;
    for (size_t i = 1; i < sink->n_locals; i++)
        n_bytes += sink->locals[i].own.table_bytes + sink->locals[i].own.held_bytes;
    if (n_bytes > MAX_SERIAL_MERGE_BYTES && !sink->partitions.used && tv_grouping_can_disjoin(grouping))
        return disjoin(sink, err);
    const bool serial = sink->n_locals <= 2 || n_bytes <= MAX_SERIAL_MERGE_BYTES || grouping->keys.count == 0;
    for (size_t i = 1; serial && !sink->partitions.used && i < sink->n_locals; i++)
        TV_TRY(tv_groups_save(grouping, &sink->locals[i].own, &sink->locals[0].of_states, err));
    if (serial && !sink->partitions.used) return TV_OK;
    tv_meter_strategy(grouping->exec->meter, "hash partitions");
    return tv_parallel_for(grouping->exec->context, sink->n_locals, flush_local, sink, err);
}

static tv_status merge_spilled(struct tv_partitions *partitions, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_grouping *const grouping = partitions->grouping;
    struct tv_sort_column *const position = TV_NEW(grouping->exec->arena, struct tv_sort_column);
    TV_NEED(position, err);
    position->column = grouping->results->n_fields - 1;
    struct tv_runs *runs;
    TV_TRY(tv_runs_new(grouping->exec, grouping->results, (struct tv_sort_columns){1, position}, &runs, err));
    TV_TRY(tv_partitions_write_runs(partitions, runs, err));
    return tv_runs_merge(runs, out, err);
}

static tv_status give_results(struct group_sink *sink, struct tv_flow **out, struct tv_error *err)
{
    struct tv_partitions *const partitions = &sink->partitions;
    const struct tv_exec *const exec = partitions->grouping->exec;
    if (partitions->spilled) return merge_spilled(partitions, out, err);
    struct tv_group_results *const results = TV_NEW(exec->arena, struct tv_group_results);
    TV_NEED(results && tv_arena_defer(exec->arena, tv_group_results_release, results), err);
    results->grouping = partitions->grouping;
    for (size_t i = 0; !partitions->used && i < TV_MAX(sink->n_locals, 1); i++)
        if (i == 0 || sink->locals[i].own.count > 0) tv_group_results_take(results, &sink->locals[i].own);
    for (size_t p = 0; partitions->used && p < TV_GROUP_PARTITIONS; p++)
        tv_group_results_take(results, &partitions->at[p].groups);
    TV_TRY(tv_group_results_order(results, exec->context, err));
    const struct tv_ranges ranges = {tv_group_results_count(results), tv_group_results_step(results),
                                     tv_group_results_fetch, tv_group_results_release, results};
    return tv_flow_from_ranges(exec, &ranges, partitions->grouping->results, out, err);
}

static tv_status run(const struct tv_grouping *grouping, struct tv_flow **flow, struct tv_error *err)
{
    static const struct tv_sink_class class = {
        .accepts = TV_ACCEPTS_ANY, .local_size = sizeof(struct tv_local_groups *), .consume = consume};
    const size_t n_threads = grouping->exec->context->settings.n_threads;
    TV_AUTO_FREE struct group_sink *sink =
        tv_alloc_zeroed(1, sizeof *sink + n_threads * sizeof sink->locals[0]);
    TV_NEED(sink, err);
    sink->sink.class = &class;
    tv_partitions_init(&sink->partitions, grouping, 0);
    for (size_t i = 0; i < n_threads; i++)
        sink->locals[i] = tv_local_groups_for(&sink->partitions);

    tv_status status = tv_flow_run(grouping->exec, *flow, &sink->sink, err);
    if (status == TV_OK) status = combine(sink, err);
    if (status == TV_OK) status = give_results(sink, flow, err);
    for (size_t i = 0; i < n_threads; i++)
        tv_groups_release(grouping, &sink->locals[i].own);
    tv_partitions_release(&sink->partitions);
    return status;
}

/* Leaves the flow with the keys and then the aggregates' inputs, each once. */
static tv_status pick_inputs(struct tv_grouping *grouping, struct tv_flow **flow,
                             const struct tv_group_request *request, struct tv_error *err)
{
    struct tv_arena *const arena = grouping->exec->arena;
    const size_t n_keys = request->keys.count;
    const size_t n_inputs = TV_AGGREGATE_MAX_INPUTS * request->n_aggregates;
    size_t *const picked = tv_arena_array(arena, n_keys + n_inputs, sizeof *picked);
    size_t *const inputs = tv_arena_array(arena, n_inputs, sizeof *inputs);
    struct tv_group_aggregate *const aggregates =
        tv_arena_array(arena, request->n_aggregates, sizeof *aggregates);
    TV_AUTO_FREE size_t *places = tv_alloc_zeroed((*flow)->schema->n_fields, sizeof *places); /* from 1 */
    TV_NEED(picked && inputs && aggregates && places, err);
    size_t n_picked = 0;
    for (; n_picked < n_keys; n_picked++)
        picked[n_picked] = request->keys.at[n_picked];
    for (size_t a = 0; a < request->n_aggregates; a++) {
        const struct tv_group_aggregate *const given = &request->aggregates[a];
        size_t *const own = inputs + TV_AGGREGATE_MAX_INPUTS * a;
        for (size_t i = 0; i < given->aggregate->n_inputs; i++) {
            if (places[given->inputs[i]] == 0) {
                picked[n_picked++] = given->inputs[i];
                places[given->inputs[i]] = n_picked;
            }
            own[i] = places[given->inputs[i]] - 1;
        }
        aggregates[a] = (struct tv_group_aggregate){given->aggregate, own};
        grouping->ordered |= given->aggregate->ordered;
        grouping->holds_rows |= given->aggregate->holds_rows;
    }
    grouping->aggregates = aggregates;
    return tv_flow_pick(grouping->exec, flow, (struct tv_columns){n_picked, picked}, NULL, err);
}

static const struct tv_schema *keys_and_aggregates(const struct tv_grouping *grouping, bool saved)
{
    struct tv_schema *const schema =
        tv_schema_copy(grouping->exec->arena, grouping->input_schemas[TV_GROUP_ROWS], grouping->n_aggregates);
    if (!schema) return NULL;
    static const struct tv_field state = {.name = "", .type = {.id = TV_BYTES}, .nullable = true};
    schema->n_fields = grouping->keys.count;
    for (size_t a = 0; a < grouping->n_aggregates; a++)
        tv_schema_add(schema, saved ? &state : &grouping->aggregates[a].aggregate->result);
    return tv_schema_numbered(grouping->exec->arena, schema);
}

tv_status tv_flow_group(const struct tv_exec *exec, struct tv_flow **flow,
                        const struct tv_group_request *request, struct tv_error *err)
{
    struct tv_grouping *const grouping = TV_NEW(exec->arena, struct tv_grouping);
    const size_t *const keys = tv_first_columns(exec->arena, request->keys.count, 0);
    TV_NEED(grouping && keys, err);
    *grouping = (struct tv_grouping){
        .exec = exec, .keys = {request->keys.count, keys}, .n_aggregates = request->n_aggregates};
    TV_TRY(pick_inputs(grouping, flow, request, err));
    TV_NEED(grouping->input_schemas[TV_GROUP_ROWS] = tv_schema_numbered(exec->arena, (*flow)->schema), err);
    TV_NEED(grouping->input_schemas[TV_GROUP_STATES] = keys_and_aggregates(grouping, true), err);
    TV_NEED(grouping->results = keys_and_aggregates(grouping, false), err);
    TV_TRY(run(grouping, flow, err));
    return tv_flow_trim(exec, flow, grouping->results->n_fields - 1, err);
}
