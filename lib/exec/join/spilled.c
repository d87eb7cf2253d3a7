#include "exec/join/spilled.h"

#include "base/parallel.h"
#include "exec/join/payload.h"
#include "exec/join/residual.h"
#include "exec/join/skewed.h"

#define MAX_DEPTH 4

static tv_skewed_join *skewed_method(const struct tv_join *join)
{
    if (join->asof) return tv_join_asof_sorted;
    return join->residual.clauses ? tv_join_in_ranges : tv_join_in_blocks;
}

static tv_status join_partitions(const struct tv_spilled_join *spilled, struct tv_join_partitioner *left,
                                 struct tv_join_partitioner *right, struct tv_error *err);

static tv_status repartition(const struct tv_join_partitioner *coarse, size_t partition,
                             uint32_t n_partitions, struct tv_join_partitioner *finer, struct tv_error *err)
{
    *finer = tv_join_partitioner_for(coarse->exec, coarse->schema, coarse->keys);
    finer->depth = coarse->depth + 1;
    finer->n_partitions = n_partitions;
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(coarse->exec, coarse->stores[partition], true, &flow, err));
    return tv_join_partitioner_run(finer, flow, err);
}

static tv_status join_too_large(const struct tv_spilled_join *spilled, struct tv_join_partitioner *left,
                                struct tv_join_partitioner *right, size_t partition, struct tv_error *err)
{
    struct tv_store *const rows = right->stores[partition];
    const uint64_t n_bytes = tv_spilled_table_bytes(spilled, rows);
    const bool shrank = tv_store_rows(rows) <= right->n_rows / 4 * 3;
    if (!shrank || right->depth == MAX_DEPTH)
        return skewed_method(&spilled->join)(spilled, left->stores[partition], rows, err);

    const uint64_t n_wanted =
        TV_MIN(2 * n_bytes / spilled->budget_bytes, tv_store_rows(rows) / TV_FEWEST_BLOCK_ROWS) + 2;
    const uint32_t n_partitions = (uint32_t)TV_MIN(n_wanted, TV_JOIN_PARTITIONS);
    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner finer_left = {0};
    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner finer_right = {0};
    TV_TRY(repartition(left, partition, n_partitions, &finer_left, err));
    TV_TRY(repartition(right, partition, n_partitions, &finer_right, err));
    return join_partitions(spilled, &finer_left, &finer_right, err);
}

/* Neighbouring partitions that fit in memory together. One thread indexes each; all probe each in turn. */
struct partition_set {
    const struct tv_spilled_join *spilled;
    struct tv_store *const *right;
    size_t count;
    struct tv_join_table tables[TV_JOIN_PARTITIONS];
};

static void release_set(struct partition_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        tv_join_table_release(&set->tables[i]);
}

static tv_status index_partition(void *argument, size_t i, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct partition_set *const set = argument;
    return tv_spilled_load_block(set->spilled, set->right[i], &(size_t){0}, &set->tables[i], err);
}

/* Joins the partition `first`, and any after it that fit beside it, up to *end. */
static tv_status join_next(const struct tv_spilled_join *spilled, struct tv_join_partitioner *left,
                           struct tv_join_partitioner *right, size_t first, size_t *end, struct tv_error *err)
{
    const struct tv_context *const context = spilled->join.exec->context;
    __attribute__((cleanup(release_set))) struct partition_set set = {.spilled = spilled,
                                                                      .right = right->stores + first};
    const size_t most = TV_MIN(context->settings.n_threads, right->n_partitions - first);
    for (uint64_t n_bytes = 0; set.count < most; set.count++)
        if ((n_bytes += tv_spilled_table_bytes(spilled, set.right[set.count])) >= spilled->budget_bytes)
            break;
    *end = first + TV_MAX(set.count, 1);
    if (set.count == 0) return join_too_large(spilled, left, right, first, err);
    TV_TRY(tv_parallel_for(context, set.count, index_partition, &set, err));
    for (size_t i = 0; i < set.count; i++)
        if (tv_store_rows(left->stores[first + i]) + tv_store_rows(set.right[i]) > 0)
            TV_TRY(
                tv_spilled_write_run(spilled, &set.tables[i], left->stores[first + i], spilled->kind, err));
    return TV_OK;
}

static tv_status join_partitions(const struct tv_spilled_join *spilled, struct tv_join_partitioner *left,
                                 struct tv_join_partitioner *right, struct tv_error *err)
{
    struct tv_meter *const meter = spilled->join.exec->meter;
    tv_meter_add(meter, TV_PARTITIONS_SPILLED, right->n_partitions);
    for (size_t p = 0, end = 0; p < right->n_partitions; p++) {
        tv_meter_raise(meter, TV_LARGEST_PARTITION_BYTES,
                       tv_store_bytes(left->stores[p]) + tv_store_bytes(right->stores[p]));
        if (p == end) TV_TRY(join_next(spilled, left, right, p, &end, err));
        tv_store_free(left->stores[p]);
        tv_store_free(right->stores[p]);
        left->stores[p] = right->stores[p] = NULL;
    }
    return TV_OK;
}

static tv_status drop_numbers(const struct tv_join *join, enum tv_join_kind kind, struct tv_flow **flow,
                              struct tv_error *err)
{
    const struct tv_schema *const schema = tv_join_schema(join, kind);
    size_t *const picked = schema ? tv_first_columns(join->exec->arena, schema->n_fields, 0) : NULL;
    TV_NEED(picked, err);
    for (size_t i = join->left->n_fields; i < schema->n_fields; i++)
        picked[i]++;
    return tv_flow_pick(join->exec, flow, (struct tv_columns){schema->n_fields, picked}, schema, err);
}

static tv_status count_unmatched(const struct tv_spilled_join *spilled, struct tv_flow **flow,
                                 uint64_t n_left_rows, struct tv_error *err)
{
    const struct tv_exec *const exec = spilled->join.exec;
    if (!tv_join_only_filters(spilled->kind))
        return tv_flow_count_pairs(exec, flow, spilled->join.left->n_fields - 1,
                                   (*flow)->schema->n_fields - 1, n_left_rows, err);
    const uint64_t n_given = tv_runs_rows(spilled->runs);
    tv_meter_add(exec->meter, TV_ROWS_LEFT_UNMATCHED,
                 spilled->kind == TV_JOIN_ANTI ? n_given : n_left_rows - n_given);
    return TV_OK;
}

tv_status tv_join_spilled(const struct tv_join *join, enum tv_join_kind kind, struct tv_flow **left,
                          struct tv_join_partitioner *right, struct tv_error *err)
{
    const struct tv_exec *const exec = join->exec;
    const size_t n_right = join->right->n_fields;
    struct tv_spilled_join spilled = {.join = *join, .kind = kind};
    bool *const wanted = tv_arena_array(exec->arena, n_right + 1, sizeof *wanted);
    struct tv_sort_column *const numbers = tv_arena_array(exec->arena, 2, sizeof *numbers);
    TV_NEED(wanted && numbers && (spilled.join.left = tv_schema_numbered(exec->arena, join->left)), err);
    for (size_t i = 0; i <= n_right; i++)
        wanted[i] = i == n_right || !join->wanted_right || join->wanted_right[i];
    spilled.join.right = right->schema;
    spilled.join.wanted_right = wanted;
    const struct tv_schema *const whole = tv_join_schema(&spilled.join, kind);
    struct tv_payload *payload;
    TV_TRY(tv_flow_detach_payload(join, left, &payload, err));
    TV_NEED(spilled.join.left = tv_schema_numbered(exec->arena, (*left)->schema), err);
    const struct tv_schema *const joined = spilled.joined = tv_join_schema(&spilled.join, kind);
    TV_NEED(whole && joined && tv_residual_defer_errors(&spilled.join), err);
    numbers[0].column = join->left->n_fields;
    numbers[1].column = joined->n_fields - 1;
    TV_TRY(tv_runs_new(exec, joined, (struct tv_sort_columns){tv_join_only_filters(kind) ? 1 : 2, numbers},
                       &spilled.runs, err));

    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner left_partitioner =
        tv_join_partitioner_for(exec, spilled.join.left, join->left_keys);
    TV_TRY(tv_join_partitioner_run(&left_partitioner, *left, err));
    spilled.budget_bytes = tv_memory_grant(exec->context, TV_MEMORY_WORK);
    TV_TRY(join_partitions(&spilled, &left_partitioner, right, err));
    TV_TRY(tv_runs_merge(spilled.runs, left, err));
    TV_TRY(tv_flow_deferred_error(&spilled.join, left, err));
    TV_TRY(count_unmatched(&spilled, left, left_partitioner.n_rows, err));
    TV_TRY(tv_flow_attach_payload(payload, left, whole, err));
    return drop_numbers(join, kind, left, err);
}
