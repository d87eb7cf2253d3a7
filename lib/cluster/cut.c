/* Chooses how each node runs over shards, by what its traits say. One that says nothing runs on one node. */
#include "base/list.h"
#include "cluster/cutter.h"
#include "expr/function.h"
#include "plan/bind.h"

#include <inttypes.h>

#define MAY_FAIL_UNREAD "it can fail, on rows that the head after it would never ask for"
#define KEY_NOT_LOCAL "a key depends on other rows"

/* A node, and whether the nodes above may leave its last rows unread. */
struct task {
    const struct tv_cutter *cutter;
    const struct tv_node *node;
    bool may_stop_early;
};

static const struct tv_terms no_keys = {0};

static tv_status cut(const struct tv_cutter *cutter, const struct tv_node *node, bool may_stop_early,
                     struct tv_spread *out);

static tv_status note_obstacle(const struct task *task, const char *reason)
{
    struct tv_obstacle **last = &task->cutter->rounds->obstacles;
    while (*last)
        last = &(*last)->next;
    TV_NEED(*last = TV_NEW(task->cutter->arena, struct tv_obstacle), task->cutter->err);
    **last = (struct tv_obstacle){.node = task->node, .reason = reason};
    return TV_OK;
}

/* Puts a form of the task's node on top of the table, which from here on stands for that node. */
static tv_status add_step(const struct task *task, struct tv_node step, size_t spec_size,
                          const struct tv_node *right, struct tv_spread *table)
{
    const struct tv_node *const inputs[] = {table->node, right};
    step.inputs = inputs;
    table->original = task->node;
    return tv_node_new(task->cutter->arena, step, spec_size, &table->node, task->cutter->err);
}

/* Puts a new node on top of the table. */
static tv_status make_step(const struct task *task, struct tv_node step, struct tv_spread *table)
{
    step.stage = task->node->stage;
    step.n_inputs = 1;
    step.inputs = &table->node;
    return tv_plan_make(task->cutter->plan, step, 0, &table->node, task->cutter->err);
}

/* Ends a round, and makes the table what the next one reads. */
static tv_status pass_on(const struct tv_cutter *cutter, struct tv_spread *table, enum tv_yield yield,
                         struct tv_terms keys)
{
    const struct tv_round *round = NULL;
    TV_TRY(tv_cutter_round(cutter, table, yield, keys, &round));
    *table = (struct tv_spread){.original = table->original, .is_sharded = yield != TV_YIELDS_TABLE};
    return tv_cutter_read(cutter, round, 0, round->n_jobs, &table->node);
}

static tv_status gather(const struct tv_cutter *cutter, struct tv_spread *table)
{
    if (!table->is_sharded) return TV_OK;
    if (table->node->n_inputs > 0) return pass_on(cutter, table, TV_YIELDS_TABLE, no_keys);
    /* Jobs that only read would save the one node nothing. */
    *table = (struct tv_spread){.original = table->original, .node = table->original};
    return TV_OK;
}

static tv_status finish_on_one_node(const struct task *task, struct tv_spread *table, const char *reason)
{
    if (reason && table->is_sharded) TV_TRY(note_obstacle(task, reason));
    TV_TRY(gather(task->cutter, table));
    return add_step(task, *task->node, 0, NULL, table);
}

/* Runs a form of the node on each shard, with all its input's columns, and then the node itself on all. */
static tv_status run_twice(const struct task *task, const void *spec, size_t spec_size,
                           struct tv_spread *table)
{
    struct tv_node first = *task->node;
    first.spec = spec;
    first.schema = table->node->schema;
    TV_TRY(add_step(task, first, spec_size, NULL, table));
    return finish_on_one_node(task, table, NULL);
}

/* Adds a column for a form of `args`, and gives it as a leaf. */
static tv_status add_position(const struct task *task, const char *form, const struct tv_expr *const *args,
                              struct tv_spread *table, const struct tv_expr **out)
{
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_node mutate = {.class = &tv_mutate_node};
    TV_NEED(form, cutter->err);
    TV_TRY(tv_expr_fill(cutter->arena, form, args, out, cutter->err));
    TV_TRY(tv_terms_add_result(cutter->plan, &mutate.results, "position", *out, cutter->err));
    TV_NEED(*out = tv_expr_column(cutter->arena, mutate.results.at[0].column), cutter->err);
    return make_step(task, mutate, table);
}

static tv_status number_rows(const struct task *task, size_t first_shard, struct tv_spread *table,
                             const struct tv_expr **out)
{
    const uint64_t base = (uint64_t)(first_shard + task->cutter->rounds->shard) << TV_POSITION_ROW_BITS;
    return add_position(task, tv_arena_printf(task->cutter->arena, "row_number() + %" PRIu64, base), NULL,
                        table, out);
}

/* The columns of the task's node, and then those of these leaves that are not NULL. */
static tv_status widen(const struct task *task, const struct tv_expr *const positions[2],
                       const struct tv_schema **out)
{
    struct tv_schema *const schema = tv_schema_copy(task->cutter->arena, task->node->schema, 2);
    TV_NEED(*out = schema, task->cutter->err);
    for (size_t i = 0; i < 2 && positions[i]; i++)
        tv_schema_add(schema, positions[i]->column);
    return TV_OK;
}

/* Sends rows that were divided by their keys back to the shards and places that their positions name. */
static tv_status restore_order(const struct task *task, const struct tv_expr *position,
                               struct tv_spread *table)
{
    static const struct tv_sort_spec all = {.top = TV_ALL_ROWS};
    struct tv_node sort = {
        &tv_sort_node, &all, task->node->stage, 1, .is_bound = true, .schema = task->node->schema};
    TV_TRY(tv_terms_add_key(task->cutter->plan, &sort.order, position->text, position, task->cutter->err));
    TV_TRY(pass_on(task->cutter, table, TV_YIELDS_BY_POSITION, sort.order));
    return add_step(task, sort, 0, NULL, table);
}

static bool is_small(const struct tv_cutter *cutter, const struct tv_node *node)
{
    return tv_node_input_bytes(node) <= cutter->rounds->small_bytes;
}

static const char *why_not_shared(const struct task *task, const struct tv_dataset *dataset)
{
    if (dataset->options.live) return "it is read live";
    if (dataset->options.rows.given) return "it takes only the first rows";
    if (task->may_stop_early && (dataset->options.infer.given || dataset->options.schema_path))
        return MAY_FAIL_UNREAD;
    if (dataset->reader->resists_sharing) return "JSON and declared factors are typed from whole files";
    return dataset->paths.count > 1 || dataset->reader->is_divisible
               ? NULL
               : "only plain CSV and Parquet can be cut";
}

static tv_status cut_scan(const struct task *task, struct tv_spread *out)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_rounds *const rounds = cutter->rounds;
    struct tv_scan_spec spec = *(const struct tv_scan_spec *)task->node->spec;
    struct tv_dataset *const whole = spec.dataset;
    TV_TRY(tv_dataset_open(cutter->plan->context, cutter->arena, whole, cutter->err));
    *out = (struct tv_spread){.original = task->node, .node = task->node};
    if (why_not_shared(task, whole)) return note_obstacle(task, why_not_shared(task, whole));

    uint64_t *const sizes = tv_arena_array(cutter->arena, whole->paths.count, sizeof *sizes);
    spec.dataset = tv_dataset_new(cutter->arena, whole->paths, &whole->options);
    TV_NEED(sizes && spec.dataset && (out->share = TV_NEW(cutter->arena, struct tv_share)), cutter->err);
    tv_i128 total = 0;
    for (size_t i = 0; i < whole->paths.count; i++)
        total += sizes[i] = tv_path_bytes(whole->paths.at[i]);
    *out->share = (struct tv_share){.from = (uint64_t)(total * rounds->shard / rounds->n_shards),
                                    .to = (uint64_t)(total * (rounds->shard + 1) / rounds->n_shards),
                                    .sizes = sizes,
                                    .keeps_text_whole = rounds->caution == TV_KEEP_TEXT_WHOLE};
    spec.dataset->options.share = out->share;
    struct tv_node scan = *task->node;
    scan.spec = &spec;
    TV_TRY(add_step(task, scan, sizeof spec, NULL, out));
    out->is_sharded = true;
    out->text = whole->reader->is_text ? out->node : NULL;
    return TV_OK;
}

static tv_status cut_by_row(const struct task *task, struct tv_spread *table)
{
    if (task->may_stop_early && tv_node_can_fail(task->node))
        return finish_on_one_node(task, table, MAY_FAIL_UNREAD);
    return add_step(task, *task->node, 0, NULL, table);
}

/* Each shard keeps the rows that could be among the first, of the table or of a group. */
static tv_status cut_slice(const struct task *task, struct tv_spread *table)
{
    const struct tv_slice_spec *const slice = task->node->spec;
    if (!tv_node_is_row_local(task->node)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    if (task->may_stop_early && tv_node_can_fail(task->node))
        return finish_on_one_node(task, table, MAY_FAIL_UNREAD);
    if (slice->n_kept >= TV_ALL_ROWS - slice->n_skipped)
        return finish_on_one_node(task, table, "it counts all rows");
    return run_twice(task, &(struct tv_slice_spec){0, slice->n_skipped + slice->n_kept}, sizeof *slice,
                     table);
}

static tv_status cut_sort(const struct task *task, struct tv_spread *table)
{
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_node sort = *task->node;
    if (!tv_node_is_row_local(&sort)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    if (((const struct tv_sort_spec *)sort.spec)->top != TV_ALL_ROWS)
        return run_twice(task, sort.spec, 0, table);

    const struct tv_round *round = NULL;
    const struct tv_node *runs[TV_MAX_SHARDS];
    sort.schema = table->node->schema;
    TV_TRY(add_step(task, sort, 0, NULL, table));
    TV_TRY(tv_cutter_round(cutter, table, TV_YIELDS_TABLE, no_keys, &round));
    for (size_t i = 0; i < round->n_jobs; i++)
        TV_TRY(tv_cutter_read(cutter, round, i, 1, &runs[i]));
    *table = (struct tv_spread){.original = task->node};
    const struct tv_node merge = {&tv_merge_node,
                                  NULL,
                                  sort.stage,
                                  round->n_jobs,
                                  runs,
                                  .order = sort.order,
                                  .is_bound = true,
                                  .schema = task->node->schema};
    return tv_node_new(cutter->arena, merge, 0, &table->node, cutter->err);
}

struct calls {
    struct tv_terms results;
    bool has_window;
    bool has_nested;
    bool needs_all_rows;
};

static void inspect_call(void *state, const struct tv_expr *node)
{
    struct calls *const calls = state;
    if (node->kind != TV_EXPR_CALL) return;
    calls->has_window |= node->function->kind == TV_WINDOW;
    calls->needs_all_rows |= node->function->traits & TV_NO_SHARDS;
    if (node->function->kind != TV_AGGREGATE) return;
    for (size_t i = 0; i < node->n_args; i++)
        calls->has_nested |= !tv_expr_is_row_local(node->args[i]);
    for (size_t i = 0; i < calls->results.count; i++)
        calls->has_nested |= tv_expr_reads(node, calls->results.at[i].column->id);
}

/* A partial table tells its keys apart by name. `columns` are those keys as that table has them. */
static tv_status name_keys(const struct tv_cutter *cutter, struct tv_terms *keys, struct tv_terms *columns)
{
    TV_NEED(keys->at = tv_arena_copy(cutter->arena, keys->at, keys->count, sizeof *keys->at), cutter->err);
    for (size_t k = 0; k < keys->count; k++) {
        struct tv_term *const key = &keys->at[k];
        for (size_t i = 0; i < k; i++)
            if (strcmp(keys->at[i].name, key->name) == 0)
                TV_NEED(key->name = tv_arena_printf(cutter->arena, "%s (key %zu)", key->name, k + 1),
                        cutter->err);
        TV_TRY(tv_terms_add_key(cutter->plan, columns, key->name, tv_expr_column(cutter->arena, key->column),
                                cutter->err));
    }
    return TV_OK;
}

/* A group's place among the others is that of its first row. */
static tv_status add_first_position(const struct task *task, struct tv_spread *table,
                                    struct tv_terms *results, const struct tv_expr **out)
{
    const struct tv_cutter *const cutter = task->cutter;
    *results = (struct tv_terms){0};
    for (size_t i = 0; i < task->node->results.count; i++)
        TV_NEED(TV_PUSH(cutter->arena, *results, task->node->results.at[i]), cutter->err);
    TV_TRY(number_rows(task, 0, table, out));
    TV_TRY(tv_expr_fill(cutter->arena, "min(a)", out, out, cutter->err));
    TV_TRY(tv_terms_add_result(cutter->plan, results, "position", *out, cutter->err));
    TV_NEED(*out = tv_expr_column(cutter->arena, results->at[results->count - 1].column), cutter->err);
    return TV_OK;
}

static tv_status cut_group(const struct task *task, struct tv_spread *table)
{
    static const struct tv_group_spec partial = {.phase = TV_GROUP_PARTIAL},
                                      merge = {.phase = TV_GROUP_MERGE};
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_node group = *task->node;
    struct calls calls = {.results = group.results};
    for (size_t i = 0; i < group.results.count; i++)
        tv_expr_walk(group.results.at[i].expr, inspect_call, &calls);
    if (!tv_terms_are_row_local(group.keys)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    if (calls.needs_all_rows)
        return finish_on_one_node(task, table, "an aggregate needs all its rows at once");
    if (calls.has_nested)
        return finish_on_one_node(task, table, "an aggregate holds an aggregate or a window");
    if (group.keys.count == 0 && tv_terms_are_row_local(group.results))
        return finish_on_one_node(task, table, "it has no aggregate");

    const bool divides = group.keys.count > 0 && !calls.has_window && !is_small(cutter, task->node) &&
                         !(task->may_stop_early && tv_terms_can_fail(group.results));
    const struct tv_expr *positions[2] = {NULL, NULL};
    struct tv_terms keys = {0};
    TV_TRY(name_keys(cutter, &group.keys, &keys));
    if (divides) TV_TRY(add_first_position(task, table, &group.results, &positions[0]));
    group.spec = &partial;
    group.schema = NULL;
    TV_TRY(add_step(task, group, 0, NULL, table));
    TV_TRY(divides ? pass_on(cutter, table, TV_YIELDS_BY_KEYS, keys) : gather(cutter, table));
    group.spec = &merge;
    TV_TRY(widen(task, positions, &group.schema));
    TV_TRY(add_step(task, group, 0, NULL, table));
    return divides ? restore_order(task, positions[0], table) : TV_OK;
}

/* Unmatched right rows come last, so their positions follow those of all left rows. */
static tv_status join_by_keys(const struct task *task, struct tv_spread *left, struct tv_spread *right)
{
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_node join = *task->node;
    const struct tv_join_spec *const spec = join.spec;
    const size_t n_equal = join.keys.count - (spec->kind == TV_JOIN_ASOF);
    const struct tv_expr *positions[2] = {NULL, NULL}, *position = NULL;
    TV_TRY(number_rows(task, 0, left, &positions[0]));
    if (spec->kind == TV_JOIN_RIGHT || spec->kind == TV_JOIN_FULL)
        TV_TRY(number_rows(task, cutter->rounds->n_shards, right, &positions[1]));
    TV_TRY(pass_on(cutter, left, TV_YIELDS_BY_KEYS, (struct tv_terms){n_equal, join.keys.at}));
    TV_TRY(pass_on(cutter, right, TV_YIELDS_BY_KEYS, (struct tv_terms){n_equal, join.right_keys.at}));
    TV_TRY(widen(task, positions, &join.schema));
    TV_TRY(add_step(task, join, 0, right->node, left));
    if (positions[1]) TV_TRY(add_position(task, "coalesce(a, b)", positions, left, &position));
    return restore_order(task, position ? position : positions[0], left);
}

static tv_status cut_join(const struct task *task, struct tv_spread *left)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_node *const node = task->node;
    const struct tv_join_spec *const join = node->spec;
    const bool can_send_right =
        join->kind != TV_JOIN_RIGHT && join->kind != TV_JOIN_FULL && !join->unique_left;
    const bool can_divide =
        node->keys.count > (join->kind == TV_JOIN_ASOF) && tv_terms_are_row_local(node->right_keys);
    const char *reason = can_send_right || can_divide ? NULL : "it has no key to divide the rows by";
    if (task->may_stop_early && tv_node_can_fail(node)) reason = MAY_FAIL_UNREAD;
    if (!tv_terms_are_row_local(node->keys)) reason = KEY_NOT_LOCAL;
    if (left->is_sharded && reason) {
        TV_TRY(note_obstacle(task, reason));
        TV_TRY(gather(cutter, left));
    }
    if (left->is_sharded && can_send_right && is_small(cutter, node->inputs[1]))
        return add_step(task, *node, 0, node->inputs[1], left);

    struct tv_spread right;
    TV_TRY(cut(cutter, node->inputs[1], false, &right));
    if (left->is_sharded && can_divide) return join_by_keys(task, left, &right);
    TV_TRY(gather(cutter, &right));
    return add_step(task, *node, 0, right.node, left);
}

static tv_status cut_other(const struct task *task, bool inputs_may_stop, struct tv_spread *out)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_node *node = task->node;
    bool any_sharded = false;
    for (size_t i = 0; i < node->n_inputs; i++) {
        TV_TRY(cut(cutter, node->inputs[i], inputs_may_stop, out));
        any_sharded |= out->is_sharded;
        TV_TRY(gather(cutter, out));
        TV_TRY(tv_node_edit_input(cutter->arena, task->node, &node, i, out->node, cutter->err));
    }
    *out = (struct tv_spread){.original = task->node, .node = node};
    if (!any_sharded) return TV_OK;
    return note_obstacle(task,
                         tv_node_is_row_local(node) ? "it needs the whole table" : "it works across rows");
}

static tv_status cut(const struct tv_cutter *cutter, const struct tv_node *node, bool may_stop_early,
                     struct tv_spread *out)
{
    static tv_status (*const ways[])(const struct task *,
                                     struct tv_spread *) = {[TV_SHARDS_BY_ROW] = cut_by_row,
                                                            [TV_SHARDS_AS_SLICE] = cut_slice,
                                                            [TV_SHARDS_AS_SORT] = cut_sort,
                                                            [TV_SHARDS_AS_GROUP] = cut_group,
                                                            [TV_SHARDS_AS_JOIN] = cut_join};
    const struct task task = {cutter, node, may_stop_early};
    const struct tv_traits traits = tv_node_traits(node);
    const bool input_may_stop = traits.stops_early || (may_stop_early && !tv_has_bit(traits.reads_first, 0));
    if (!node->is_bound || traits.sharding == TV_SHARDS_NOT)
        return cut_other(&task, may_stop_early || input_may_stop, out);
    if (traits.sharding == TV_SHARDS_AS_SCAN) return cut_scan(&task, out);
    TV_TRY(cut(cutter, node->inputs[0], input_may_stop, out));
    return out->is_sharded || node->n_inputs > 1 ? ways[traits.sharding](&task, out)
                                                 : finish_on_one_node(&task, out, NULL);
}

tv_status tv_rounds_cut(struct tv_rounds *rounds, struct tv_error *err)
{
    const struct tv_cluster *const cluster = rounds->cluster;
    const struct tv_cutter cutter = {rounds, cluster->plan, cluster->plan->arena, err};
    const struct tv_write_options *const options =
        &tv_pipeline_last(cluster->pipeline)->lowering.invocation->common.destination.options;
    rounds->root = cluster->root;
    const struct task whole = {.cutter = &cutter};
    if (!tv_node_reads_files(cluster->root)) return note_obstacle(&whole, "jobs can read only regular files");
    if (options->keep_hidden) return note_obstacle(&whole, "jobs keep no hidden rows");
    const struct tv_node *tree = NULL;
    TV_TRY(tv_plan_unshare(cluster->plan, cluster->root, &tree, err));
    if (!tree) return note_obstacle(&whole, "its tables are used too many times");
    struct tv_spread table;
    TV_TRY(cut(&cutter, tree, options->max_rows.given, &table));
    TV_TRY(gather(&cutter, &table));
    rounds->root = table.node;
    return TV_OK;
}
