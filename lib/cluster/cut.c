/* Chooses how each node runs over shards. A class of node that is not known here runs on one node. */
#include "cluster/cutter.h"
#include "cluster/steps.h"
#include "plan/patterns.h"

#include <inttypes.h>

/* No user's column has a control character in front. */
#define POSITION "`\1position`"
#define RIGHT_POSITION "`\1right position`"

#define MAY_FAIL_UNREAD "it can fail, on rows that the head after it would never ask for"
#define KEY_NOT_LOCAL "a key depends on other rows"

/* A node, and what the nodes above ask of it. */
struct task {
    const struct tv_cutter *cutter;
    const struct tv_node *node;
    const bool *wanted;
    bool may_stop_early;
    const struct tv_schema *names[2]; /* of its first inputs; NULL unless the node's are known */
    bool **needed;                    /* likewise */
};

static tv_status cut(const struct tv_cutter *cutter, const struct tv_node *node, const bool *wanted,
                     bool may_stop_early, struct tv_spread *out);

static tv_status note_obstacle(const struct task *task, const char *reason)
{
    struct tv_obstacle **last = &task->cutter->rounds->obstacles;
    while (*last)
        last = &(*last)->next;
    TV_NEED(*last = TV_NEW(task->cutter->arena, struct tv_obstacle), task->cutter->err);
    **last = (struct tv_obstacle){.node = task->node, .reason = reason};
    return TV_OK;
}

static tv_status add_step(const struct task *task, const struct tv_node_class *class, const void *spec,
                          size_t spec_size, struct tv_spread *table)
{
    struct tv_arena *const arena = task->cutter->arena;
    if (spec_size > 0) TV_NEED(spec = tv_arena_copy(arena, spec, 1, spec_size), task->cutter->err);
    TV_NEED(table->node = tv_node_new(arena, class, spec, task->node->stage, &table->node, 1),
            task->cutter->err);
    return TV_OK;
}

static tv_status add_own_step(const struct task *task, struct tv_spread *table)
{
    return add_step(task, task->node->class, task->node->spec, 0, table);
}

/* From here on the table stands for the task's node. */
static void adopt(const struct task *task, struct tv_spread *table)
{
    table->original = task->node;
    table->wanted = task->wanted;
}

/* Ends a round, and makes the table what the next one reads. */
static tv_status pass_on(const struct tv_cutter *cutter, struct tv_spread *table, enum tv_yield yield,
                         struct tv_items keys)
{
    const struct tv_round *round = NULL;
    TV_TRY(tv_cutter_round(cutter, table, yield, keys, &round));
    *table = (struct tv_spread){
        .original = table->original, .wanted = table->wanted, .is_sharded = yield != TV_YIELDS_TABLE};
    return tv_cutter_read(cutter, round, 0, round->n_jobs, &table->node);
}

static tv_status gather(const struct tv_cutter *cutter, struct tv_spread *table)
{
    if (!table->is_sharded) return TV_OK;
    if (table->node->n_inputs > 0) return pass_on(cutter, table, TV_YIELDS_TABLE, (struct tv_items){0});
    /* Jobs that only read would save the one node nothing. */
    *table =
        (struct tv_spread){.original = table->original, .wanted = table->wanted, .node = table->original};
    return TV_OK;
}

/* Runs the task's node on the whole of its one input. `reason` may be NULL if shards have done their part. */
static tv_status finish_on_one_node(const struct task *task, struct tv_spread *table, const char *reason)
{
    if (reason && table->is_sharded) TV_TRY(note_obstacle(task, reason));
    TV_TRY(gather(task->cutter, table));
    adopt(task, table);
    return add_own_step(task, table);
}

static tv_status parse_assignment(const struct tv_cutter *cutter, const char *text, struct tv_items *out)
{
    TV_NEED(text, cutter->err);
    return tv_items_parse_assignments(cutter->arena, &text, 1, NULL, NULL, out, cutter->err);
}

static tv_status add_column(const struct task *task, const char *assignment, struct tv_spread *table)
{
    struct tv_mutate_spec mutate = {0};
    TV_TRY(parse_assignment(task->cutter, assignment, &mutate.columns));
    return add_step(task, &tv_mutate_node, &mutate, sizeof mutate, table);
}

static tv_status drop_column(const struct task *task, const char *name, struct tv_spread *table)
{
    struct tv_select_spec select = {.drop = true};
    TV_TRY(tv_items_parse_keys(task->cutter->arena, name, NULL, &select.columns, task->cutter->err));
    return add_step(task, &tv_select_node, &select, sizeof select, table);
}

static tv_status number_rows(const struct task *task, const char *name, size_t first_shard,
                             struct tv_spread *table)
{
    const uint64_t base = (uint64_t)(first_shard + task->cutter->rounds->shard) << TV_POSITION_ROW_BITS;
    return add_column(task, tv_arena_printf(task->cutter->arena, "%s=row_number() + %" PRIu64, name, base),
                      table);
}

/* Sends rows that were divided by their keys back to the shards and places that their positions name. */
static tv_status restore_order(const struct task *task, struct tv_spread *table)
{
    struct tv_sort_spec sort = {.top = TV_ALL_ROWS};
    TV_TRY(tv_items_parse_keys(task->cutter->arena, POSITION, NULL, &sort.keys, task->cutter->err));
    adopt(task, table);
    TV_TRY(pass_on(task->cutter, table, TV_YIELDS_BY_POSITION, sort.keys));
    TV_TRY(add_step(task, &tv_sort_node, &sort, sizeof sort, table));
    return drop_column(task, POSITION, table);
}

static bool is_small(const struct tv_cutter *cutter, const struct tv_node *node)
{
    return tv_node_input_bytes(node) <= cutter->rounds->small_bytes;
}

static bool all_row_local(struct tv_terms terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (!tv_expr_is_row_local(terms.at[i].expr)) return false;
    return true;
}

static bool any_can_fail(struct tv_terms terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (tv_expr_can_fail(terms.at[i].expr)) return true;
    return false;
}

static tv_status resolve(const struct task *task, struct tv_items items, struct tv_terms *out)
{
    return tv_items_resolve(task->cutter->arena, items, task->names[0], out, task->cutter->err);
}

static const char *why_not_shared(const struct task *task, const struct tv_reader *reader)
{
    const struct tv_read_spec *const read = task->node->spec;
    if (read->options.rows.given) return "it takes only the first rows";
    if (task->may_stop_early && (read->options.infer.given || read->options.schema_path))
        return MAY_FAIL_UNREAD;
    if (reader->resists_sharing) return "JSON and declared factors are typed from whole files";
    return read->paths.count > 1 || reader->is_divisible ? NULL : "only plain CSV and Parquet can be cut";
}

static tv_status cut_read(const struct task *task, struct tv_spread *out)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_rounds *const rounds = cutter->rounds;
    struct tv_reader *reader = NULL;
    TV_TRY(tv_plan_reader(cutter->plan, task->node, &reader, cutter->err));
    *out = (struct tv_spread){.original = task->node, .wanted = task->wanted, .node = task->node};
    if (why_not_shared(task, reader)) return note_obstacle(task, why_not_shared(task, reader));

    struct tv_read_spec *const read = tv_arena_copy(cutter->arena, task->node->spec, 1, sizeof *read);
    TV_NEED(read, cutter->err);
    uint64_t *const sizes = tv_arena_array(cutter->arena, read->paths.count, sizeof *sizes);
    TV_NEED(sizes && (read->options.share = out->share = TV_NEW(cutter->arena, struct tv_share)),
            cutter->err);
    tv_i128 total = 0;
    for (size_t i = 0; i < read->paths.count; i++)
        total += sizes[i] = tv_path_bytes(read->paths.at[i]);
    *out->share = (struct tv_share){.from = (uint64_t)(total * rounds->shard / rounds->n_shards),
                                    .to = (uint64_t)(total * (rounds->shard + 1) / rounds->n_shards),
                                    .sizes = sizes,
                                    .keeps_text_whole = rounds->caution == TV_KEEP_TEXT_WHOLE};
    TV_NEED(out->node = tv_node_new(cutter->arena, &tv_read_node, read, task->node->stage, NULL, 0),
            cutter->err);
    out->is_sharded = true;
    out->text = reader->is_text ? out->node : NULL;
    return TV_OK;
}

static tv_status cut_row_wise(const struct task *task, struct tv_spread *table)
{
    const struct tv_cutter *const cutter = task->cutter;
    bool row_local = false;
    TV_TRY(tv_node_is_row_local(&(struct tv_rewrite){.plan = cutter->plan}, task->node, &row_local,
                                cutter->err));
    if (!row_local) return finish_on_one_node(task, table, "it works across rows");
    bool can_fail = false;
    if (tv_node_is_projection(task->node)) {
        struct tv_terms terms;
        TV_TRY(tv_projection_terms(cutter->arena, task->node, task->names[0], &terms, cutter->err));
        tv_terms_prune(terms, task->wanted);
        can_fail = any_can_fail(terms);
    } else {
        const struct tv_filter_spec *const filter = task->node->spec;
        can_fail = filter->predicate && tv_expr_can_fail(filter->predicate);
    }
    if (can_fail && task->may_stop_early) return finish_on_one_node(task, table, MAY_FAIL_UNREAD);
    adopt(task, table);
    return add_own_step(task, table);
}

static tv_status cut_reshaping(const struct task *task, struct tv_spread *table)
{
    if (task->may_stop_early &&
        task->node->class == &tv_longer_node) /* a value may not fit the common type */
        return finish_on_one_node(task, table, MAY_FAIL_UNREAD);
    adopt(task, table);
    return add_own_step(task, table);
}

/* Each shard keeps the rows that could be among the first, of the table or of a group. */
static tv_status cut_slice(const struct task *task, struct tv_spread *table)
{
    struct tv_slice_spec slice = *(const struct tv_slice_spec *)task->node->spec;
    struct tv_terms by;
    TV_TRY(resolve(task, slice.by, &by));
    if (!all_row_local(by)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    if (task->may_stop_early && any_can_fail(by)) return finish_on_one_node(task, table, MAY_FAIL_UNREAD);
    if (slice.n_kept >= TV_ALL_ROWS - slice.n_skipped)
        return finish_on_one_node(task, table, "it counts all rows");
    slice.n_kept += slice.n_skipped;
    slice.n_skipped = 0;
    TV_TRY(add_step(task, &tv_slice_node, &slice, sizeof slice, table));
    return finish_on_one_node(task, table, NULL);
}

static tv_status cut_sort(const struct task *task, struct tv_spread *table)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_sort_spec *const sort = task->node->spec;
    struct tv_terms keys;
    struct tv_terms by;
    TV_TRY(resolve(task, sort->keys, &keys));
    TV_TRY(resolve(task, sort->by, &by));
    if (!all_row_local(keys) || !all_row_local(by)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    TV_TRY(add_own_step(task, table));
    if (sort->top != TV_ALL_ROWS) return finish_on_one_node(task, table, NULL);

    const struct tv_round *round = NULL;
    const struct tv_node *runs[TV_MAX_SHARDS];
    TV_TRY(tv_cutter_round(cutter, table, TV_YIELDS_TABLE, (struct tv_items){0}, &round));
    for (size_t i = 0; i < round->n_jobs; i++)
        TV_TRY(tv_cutter_read(cutter, round, i, 1, &runs[i]));
    *table = (struct tv_spread){
        .node = tv_node_new(cutter->arena, &tv_merge_node, sort, task->node->stage, runs, round->n_jobs)};
    TV_NEED(table->node, cutter->err);
    adopt(task, table);
    return TV_OK;
}

struct calls {
    bool has_window;
    bool has_nested;
};

static void inspect_call(void *state, const struct tv_expr *node)
{
    struct calls *const calls = state;
    if (node->kind != TV_EXPR_CALL) return;
    calls->has_window |= node->function->kind == TV_WINDOW;
    for (size_t i = 0; node->function->kind == TV_AGGREGATE && i < node->n_args; i++)
        calls->has_nested |= !tv_expr_is_row_local(node->args[i]);
}

/* A group's place among the others is that of its first row. */
static tv_status add_first_position(const struct tv_cutter *cutter, struct tv_items *results)
{
    struct tv_items position;
    TV_TRY(parse_assignment(cutter, POSITION "=min(" POSITION ")", &position));
    struct tv_item *const items = tv_arena_array(cutter->arena, results->count + 1, sizeof *items);
    TV_NEED(items, cutter->err);
    memcpy(items, results->at, results->count * sizeof *items);
    items[results->count] = position.at[0];
    *results = (struct tv_items){results->count + 1, items};
    return TV_OK;
}

static tv_status divide_states(const struct task *task, struct tv_terms keys, struct tv_spread *table)
{
    const struct tv_cutter *const cutter = task->cutter;
    for (size_t i = 0; i < keys.count; i++)
        TV_NEED(keys.at[i].expr = tv_expr_leaf(cutter->arena, TV_EXPR_COLUMN, keys.at[i].name), cutter->err);
    struct tv_items columns;
    TV_TRY(tv_items_of_terms(cutter->arena, keys, NULL, &columns, cutter->err));
    return pass_on(cutter, table, TV_YIELDS_BY_KEYS, columns);
}

static tv_status cut_group(const struct task *task, struct tv_spread *table)
{
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_group_spec group = *(const struct tv_group_spec *)task->node->spec;
    if (group.phase != TV_GROUP_WHOLE)
        return finish_on_one_node(task, table, "it is one half of a group already");
    struct tv_terms keys;
    struct tv_terms results;
    TV_TRY(resolve(task, group.keys, &keys));
    TV_TRY(resolve(task, group.results, &results));
    if (task->wanted) tv_terms_prune(results, task->wanted + keys.count);
    struct calls calls = {0};
    for (size_t i = 0; i < results.count; i++) {
        tv_expr_walk(results.at[i].expr, inspect_call, &calls);
        calls.has_nested |= results.at[i].is_aggregated;
    }
    if (!all_row_local(keys)) return finish_on_one_node(task, table, KEY_NOT_LOCAL);
    if (calls.has_nested)
        return finish_on_one_node(task, table, "an aggregate holds an aggregate or a window");
    if (keys.count == 0 && all_row_local(results))
        return finish_on_one_node(task, table, "it has no aggregate");
    TV_TRY(tv_items_of_terms(cutter->arena, keys, NULL, &group.keys, cutter->err));
    TV_TRY(tv_items_of_terms(cutter->arena, results, NULL, &group.results, cutter->err));

    const bool divides = keys.count > 0 && !calls.has_window && !is_small(cutter, task->node) &&
                         !(task->may_stop_early && any_can_fail(results));
    if (divides) {
        TV_TRY(number_rows(task, POSITION, 0, table));
        TV_TRY(add_first_position(cutter, &group.results));
    }
    group.phase = TV_GROUP_PARTIAL;
    TV_TRY(add_step(task, &tv_group_node, &group, sizeof group, table));
    adopt(task, table);
    table->is_states = true;
    TV_TRY(divides ? divide_states(task, keys, table) : gather(cutter, table));
    group.phase = TV_GROUP_MERGE;
    TV_TRY(add_step(task, &tv_group_node, &group, sizeof group, table));
    return divides ? restore_order(task, table) : TV_OK;
}

static tv_status cut_input(const struct task *task, size_t input, bool may_stop_early, struct tv_spread *out)
{
    return cut(task->cutter, task->node->inputs[input], task->needed ? task->needed[input] : NULL,
               may_stop_early, out);
}

static tv_status add_join(const struct task *task, const struct tv_join_spec *join, struct tv_spread *left,
                          const struct tv_node *right)
{
    const struct tv_node *const inputs[] = {left->node, right};
    left->node = tv_node_new(task->cutter->arena, &tv_join_node, join, task->node->stage, inputs, 2);
    TV_NEED(left->node, task->cutter->err);
    adopt(task, left);
    return TV_OK;
}

/* Unmatched right rows come last, so their positions follow those of all left rows. */
static tv_status join_by_keys(const struct task *task, const struct tv_terms keys[2], struct tv_spread *left,
                              struct tv_spread *right)
{
    const struct tv_cutter *const cutter = task->cutter;
    struct tv_join_spec *const join = tv_arena_copy(cutter->arena, task->node->spec, 1, sizeof *join);
    TV_NEED(join, cutter->err);
    const bool keeps_right = join->kind == TV_JOIN_RIGHT || join->kind == TV_JOIN_FULL;
    const size_t n_equal = keys[0].count - (join->kind == TV_JOIN_ASOF);
    join->natural = false;
    TV_TRY(tv_items_of_terms(cutter->arena, keys[0], NULL, &join->left_keys, cutter->err));
    TV_TRY(tv_items_of_terms(cutter->arena, keys[1], NULL, &join->right_keys, cutter->err));
    TV_TRY(number_rows(task, POSITION, 0, left));
    if (keeps_right) TV_TRY(number_rows(task, RIGHT_POSITION, cutter->rounds->n_shards, right));
    TV_TRY(pass_on(cutter, left, TV_YIELDS_BY_KEYS, (struct tv_items){n_equal, join->left_keys.at}));
    TV_TRY(pass_on(cutter, right, TV_YIELDS_BY_KEYS, (struct tv_items){n_equal, join->right_keys.at}));
    TV_TRY(add_join(task, join, left, right->node));
    if (keeps_right) {
        TV_TRY(add_column(task, POSITION "=coalesce(" POSITION ", " RIGHT_POSITION ")", left));
        TV_TRY(drop_column(task, RIGHT_POSITION, left));
    }
    return restore_order(task, left);
}

static const char *why_not_joined_in_shards(const struct task *task, const struct tv_terms keys[2],
                                            bool can_send_right, bool can_divide)
{
    const struct tv_join_spec *const join = task->node->spec;
    if (!task->needed) return "its columns are not known before the run";
    if (!all_row_local(keys[0])) return KEY_NOT_LOCAL;
    if (task->may_stop_early && (join->unique_left || any_can_fail(keys[0]))) return MAY_FAIL_UNREAD;
    return can_send_right || can_divide ? NULL : "it has no key to divide the rows by";
}

static tv_status cut_join(const struct task *task, struct tv_spread *left)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_join_spec *const join = task->node->spec;
    struct tv_terms keys[2] = {0};
    if (task->needed) TV_TRY(tv_join_terms(cutter->arena, join, task->names, keys, cutter->err));
    const bool can_send_right =
        join->kind != TV_JOIN_RIGHT && join->kind != TV_JOIN_FULL && !join->unique_left;
    const bool can_divide = keys[0].count > (join->kind == TV_JOIN_ASOF) && all_row_local(keys[1]);
    const char *const reason = why_not_joined_in_shards(task, keys, can_send_right, can_divide);
    if (left->is_sharded && reason) {
        TV_TRY(note_obstacle(task, reason));
        TV_TRY(gather(cutter, left));
    }
    if (left->is_sharded && can_send_right && is_small(cutter, task->node->inputs[1]))
        return add_join(task, join, left, task->node->inputs[1]);

    struct tv_spread right;
    TV_TRY(cut_input(task, 1, false, &right));
    if (left->is_sharded && can_divide) return join_by_keys(task, keys, left, &right);
    TV_TRY(gather(cutter, &right));
    return add_join(task, join, left, right.node);
}

static tv_status cut_other(const struct task *task, struct tv_spread *out)
{
    const struct tv_cutter *const cutter = task->cutter;
    const struct tv_node *const node = task->node;
    const struct tv_node **const inputs =
        tv_arena_array(cutter->arena, node->n_inputs, sizeof(struct tv_node *));
    TV_NEED(inputs, cutter->err);
    bool any_sharded = false;
    for (size_t i = 0; i < node->n_inputs; i++) {
        TV_TRY(cut_input(task, i, task->may_stop_early, out));
        any_sharded |= out->is_sharded;
        TV_TRY(gather(cutter, out));
        inputs[i] = out->node;
    }
    if (any_sharded) TV_TRY(note_obstacle(task, "it needs the whole table"));
    *out = (struct tv_spread){
        .node = tv_node_new(cutter->arena, node->class, node->spec, node->stage, inputs, node->n_inputs)};
    TV_NEED(out->node, cutter->err);
    adopt(task, out);
    return TV_OK;
}

static tv_status cut(const struct tv_cutter *cutter, const struct tv_node *node, const bool *wanted,
                     bool may_stop_early, struct tv_spread *out)
{
    const struct tv_node_class *const class = node->class;
    struct task task = {.cutter = cutter, .node = node, .wanted = wanted, .may_stop_early = may_stop_early};
    if (class == &tv_read_node) return cut_read(&task, out);
    const struct tv_schema *names = NULL;
    TV_TRY(tv_rewrite_names(&(struct tv_rewrite){.plan = cutter->plan}, node, &names, cutter->err));
    if (names) TV_TRY(tv_plan_needs(cutter->plan, node, wanted, &task.needed, cutter->err));
    for (size_t i = 0; names && i < TV_MIN(node->n_inputs, TV_COUNT(task.names)); i++)
        TV_TRY(tv_plan_names(cutter->plan, node->inputs[i], &task.names[i], cutter->err));

    tv_status (*divide)(const struct task *, struct tv_spread *) = NULL;
    if (class == &tv_filter_node || tv_node_is_projection(node)) divide = cut_row_wise;
    if (class == &tv_relocate_node || class == &tv_longer_node) divide = cut_reshaping;
    if (class == &tv_slice_node) divide = cut_slice;
    if (class == &tv_sort_node) divide = cut_sort;
    if (class == &tv_group_node) divide = cut_group;
    if (class != &tv_join_node && (!divide || !names)) return cut_other(&task, out);

    const bool stops = class == &tv_slice_node && ((const struct tv_slice_spec *)node->spec)->by.count == 0;
    TV_TRY(cut_input(&task, 0, stops || (may_stop_early && !(class->reads_first & 1)), out));
    if (class == &tv_join_node) return cut_join(&task, out);
    return out->is_sharded ? divide(&task, out) : finish_on_one_node(&task, out, NULL);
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
    struct tv_spread table;
    TV_TRY(cut(&cutter, cluster->root, NULL, options->max_rows.given, &table));
    TV_TRY(gather(&cutter, &table));
    rounds->root = table.node;
    return TV_OK;
}
