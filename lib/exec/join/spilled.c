#include "exec/join/spilled.h"

#include "base/parallel.h"
#include "exec/join/payload.h"
#include "exec/join/residual.h"
#include "exec/spill/runs.h"

#define MAX_DEPTH 4
/* However low the limit, so many rows are joined at once. */
#define FEWEST_BLOCK_ROWS 16

struct spilled {
    struct tv_join join; /* of the numbered sides */
    enum tv_join_kind kind;
    struct tv_runs *runs;
    size_t budget_bytes;
};

/* What a hash table of these rows takes. */
static uint64_t table_bytes(const struct spilled *spilled, const struct tv_store *right)
{
    const uint64_t n_rows = tv_store_rows(right);
    const size_t row_bytes = TV_JOIN_TABLE_ROW_BYTES + spilled->join.residual.right_row_bytes;
    return n_rows <= FEWEST_BLOCK_ROWS ? 0 : tv_store_bytes(right) + n_rows * row_bytes;
}

/* Indexes as many of a store's batches as fit, after the n_loaded that were taken from its start or its
 * end. */
static tv_status load_block(const struct spilled *spilled, struct tv_store *right, bool backwards,
                            size_t *n_loaded, struct tv_join_table *table, struct tv_error *err)
{
    const size_t n_batches = tv_store_batches(right);
    const uint64_t n_blocks = table_bytes(spilled, right) / spilled->budget_bytes + 1;
    const size_t count = TV_MIN((n_batches + n_blocks - 1) / n_blocks, n_batches - *n_loaded);
    const size_t first = backwards ? n_batches - *n_loaded - count : *n_loaded;
    *n_loaded += count;
    TV_AUTO_RECORDS struct tv_records rows = {0};
    TV_NEED(tv_records_init_for(&rows, spilled->join.right), err);
    for (size_t i = first; i < first + count; i++) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_TRY(tv_store_take(right, i, &batch, err));
        TV_TRY(tv_records_append(&rows, &batch, err));
    }
    return tv_join_table_init(table, &spilled->join, &rows, err);
}

static tv_status write_run(const struct spilled *spilled, struct tv_join_table *table, struct tv_store *left,
                           enum tv_join_kind kind, struct tv_error *err)
{
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(spilled->join.exec, left, false, &flow, err));
    TV_TRY(tv_flow_probe(table, &flow, (struct tv_probe_request){kind, TV_COUNT_RIGHT, false}, err));
    return tv_runs_add_flow(spilled->runs, flow, err);
}

/* Stores the left rows that this block does not match. */
static tv_status store_unmatched(const struct spilled *spilled, struct tv_join_table *table,
                                 struct tv_store *left, struct tv_store **unmatched, struct tv_error *err)
{
    TV_NEED(*unmatched = tv_store_new(spilled->join.exec, spilled->join.left, TV_ON_DISK), err);
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(spilled->join.exec, left, false, &flow, err));
    TV_TRY(tv_flow_probe(table, &flow, (struct tv_probe_request){.kind = TV_JOIN_ANTI}, err));
    return tv_store_fill(*unmatched, flow, err);
}

/* A block nested loop, for a partition that one key fills. Each block of right rows gives its matches; the
 * left rows that no block has matched come last. An as-of join takes the latest block first, and a left row
 * only its first match. */
static tv_status join_in_blocks(const struct spilled *spilled, struct tv_store *left, struct tv_store *right,
                                struct tv_error *err)
{
    const enum tv_join_kind kind = spilled->kind;
    const bool asof = spilled->join.left_asof != TV_NO_COLUMN;
    const bool matches_once = asof || tv_join_only_filters(kind);
    const enum tv_join_kind of_matches = tv_join_only_filters(kind)  ? TV_JOIN_SEMI
                                         : tv_join_keeps_right(kind) ? TV_JOIN_RIGHT
                                                                     : TV_JOIN_INNER;
    TV_AUTO_STORE struct tv_store *unmatched = NULL;
    size_t n_loaded = 0;
    tv_meter_strategy(spilled->join.exec->meter, "join in blocks");
    while (n_loaded < tv_store_batches(right)) {
        __attribute__((cleanup(tv_join_table_release))) struct tv_join_table table = {0};
        TV_TRY(load_block(spilled, right, asof, &n_loaded, &table, err));
        TV_AUTO_STORE struct tv_store *before = unmatched;
        struct tv_store *const candidates = before ? before : left;
        unmatched = NULL;
        if (matches_once || tv_join_keeps_left(kind))
            TV_TRY(store_unmatched(spilled, &table, candidates, &unmatched, err));
        if (kind != TV_JOIN_ANTI)
            TV_TRY(write_run(spilled, &table, matches_once ? candidates : left, of_matches, err));
    }
    if (kind != TV_JOIN_ANTI && !tv_join_keeps_left(kind)) return TV_OK;
    __attribute__((cleanup(tv_join_table_release))) struct tv_join_table nothing = {0};
    TV_TRY(load_block(spilled, right, false, &n_loaded, &nothing, err));
    return write_run(spilled, &nothing, unmatched, kind, err);
}

static tv_status join_skewed(const struct spilled *spilled, struct tv_store *left, struct tv_store *right,
                             struct tv_error *err)
{
    const struct tv_join *const join = &spilled->join;
    if (join->right_asof == TV_NO_COLUMN) return join_in_blocks(spilled, left, right, err);
    struct tv_sort_column *const time = TV_NEW(join->exec->arena, struct tv_sort_column);
    TV_AUTO_STORE struct tv_store *sorted = tv_store_new(join->exec, join->right, TV_ON_DISK);
    TV_NEED(time && sorted, err);
    time->column = join->right_asof;
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(join->exec, right, true, &flow, err));
    TV_TRY(tv_flow_sort(join->exec, &flow,
                        &(struct tv_sort_request){.n_keys = 1, .keys = time, .top = TV_ALL_ROWS}, err));
    TV_TRY(tv_store_fill(sorted, flow, err));
    return join_in_blocks(spilled, left, sorted, err);
}

static tv_status join_partitions(const struct spilled *spilled, struct tv_join_partitioner *left,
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

static tv_status join_too_large(const struct spilled *spilled, struct tv_join_partitioner *left,
                                struct tv_join_partitioner *right, size_t partition, struct tv_error *err)
{
    struct tv_store *const rows = right->stores[partition];
    const uint64_t n_bytes = table_bytes(spilled, rows);
    const bool shrank = tv_store_rows(rows) <= right->n_rows / 4 * 3;
    if (!shrank || right->depth == MAX_DEPTH) return join_skewed(spilled, left->stores[partition], rows, err);

    const uint64_t n_wanted =
        TV_MIN(2 * n_bytes / spilled->budget_bytes, tv_store_rows(rows) / FEWEST_BLOCK_ROWS) + 2;
    const uint32_t n_partitions = (uint32_t)TV_MIN(n_wanted, TV_JOIN_PARTITIONS);
    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner finer_left = {0};
    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner finer_right = {0};
    TV_TRY(repartition(left, partition, n_partitions, &finer_left, err));
    TV_TRY(repartition(right, partition, n_partitions, &finer_right, err));
    return join_partitions(spilled, &finer_left, &finer_right, err);
}

/* Neighbouring partitions that fit in memory together. One thread indexes each; all probe each in turn. */
struct partition_set {
    const struct spilled *spilled;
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
    return load_block(set->spilled, set->right[i], false, &(size_t){0}, &set->tables[i], err);
}

/* Joins the partition `first`, and any after it that fit beside it, up to *end. */
static tv_status join_next(const struct spilled *spilled, struct tv_join_partitioner *left,
                           struct tv_join_partitioner *right, size_t first, size_t *end, struct tv_error *err)
{
    const struct tv_context *const context = spilled->join.exec->context;
    __attribute__((cleanup(release_set))) struct partition_set set = {.spilled = spilled,
                                                                      .right = right->stores + first};
    const size_t most = TV_MIN(context->settings.n_threads, right->n_partitions - first);
    for (uint64_t n_bytes = 0; set.count < most; set.count++)
        if ((n_bytes += table_bytes(spilled, set.right[set.count])) >= spilled->budget_bytes) break;
    *end = first + TV_MAX(set.count, 1);
    if (set.count == 0) return join_too_large(spilled, left, right, first, err);
    TV_TRY(tv_parallel_for(context, set.count, index_partition, &set, err));
    for (size_t i = 0; i < set.count; i++)
        if (tv_store_rows(left->stores[first + i]) + tv_store_rows(set.right[i]) > 0)
            TV_TRY(write_run(spilled, &set.tables[i], left->stores[first + i], spilled->kind, err));
    return TV_OK;
}

static tv_status join_partitions(const struct spilled *spilled, struct tv_join_partitioner *left,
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

static tv_status count_unmatched(const struct spilled *spilled, struct tv_flow **flow, uint64_t n_left_rows,
                                 struct tv_error *err)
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
    struct spilled spilled = {.join = *join, .kind = kind};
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
    const struct tv_schema *const joined = tv_join_schema(&spilled.join, kind);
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
