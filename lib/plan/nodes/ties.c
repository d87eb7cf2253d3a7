/* The top rows are found as a sort finds them, and then all rows that have the keys of one. */
#include "exec/sort/order.h"
#include "plan/compute.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    return tv_sort_node.bind(plan, node, err);
}

static struct tv_traits traits(const struct tv_node *node)
{
    struct tv_traits traits = tv_sort_node.traits(node);
    /* To the rules, a sort's top is a number of rows. */
    traits.sorts = false;
    traits.top = (struct tv_count){0};
    traits.sharding = TV_SHARDS_NOT;
    return traits;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    struct tv_sort_request top = {.top = ((const struct tv_sort_spec *)node->spec)->top};
    *out = build->inputs[0];
    TV_TRY(tv_terms_compute_order(exec, out, node->order, &top, err));
    TV_TRY(tv_terms_compute_keys(exec, out, node->keys, &top.by, err));
    struct tv_sort_request sifting = top;
    sifting.keeps_ties = true;
    TV_TRY(tv_flow_top_filter(exec, out, &sifting, err));
    const struct tv_sort_request all = {top.n_keys, top.keys, .top = TV_ALL_ROWS};
    const size_t count = top.n_keys + top.by.count;
    size_t *const columns = tv_arena_array(exec->arena, count, sizeof *columns);
    const size_t *const first = tv_first_columns(exec->arena, count, 0);
    struct tv_sort_column *const keys = tv_arena_array(exec->arena, top.n_keys, sizeof *keys);
    struct tv_join_request *const join = TV_NEW(exec->arena, struct tv_join_request);
    TV_NEED(columns && first && keys && join, err);
    for (size_t i = 0; i < count; i++)
        columns[i] = i < top.n_keys ? top.keys[i].column : top.by.at[i - top.n_keys];
    for (size_t i = 0; i < top.n_keys; i++)
        keys[i] = (struct tv_sort_column){i, top.keys[i].descending};
    top.keys = keys;
    top.by.at = first + top.n_keys;
    *join = (struct tv_join_request){TV_JOIN_SEMI, {count, columns}, {count, first}, .match_nulls = true};

    struct tv_store *store;
    struct tv_flow *best;
    TV_TRY(tv_flow_store(exec, *out, &store, err));
    TV_TRY(tv_store_replay(exec, store, false, &best, err));
    TV_TRY(tv_flow_pick(exec, &best, join->left_keys, NULL, err));
    TV_TRY(tv_flow_sort(exec, &best, &top, err));
    TV_TRY(tv_store_replay(exec, store, true, out, err));
    TV_TRY(tv_flow_join(exec, out, best, join, err));
    return tv_flow_sort(exec, out, &all, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_sort_node.describe(out, node);
    tv_bytes_add_text(out, ", with ties");
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_sort_node.spell(speller, node);
    tv_spell_flag(speller, "--ties", true);
}

const struct tv_node_class tv_ties_node = {.name = "sort",
                                           .bind = bind,
                                           .traits = traits,
                                           .build = build,
                                           .describe = describe,
                                           .spell = spell,
                                           .spells_unbound = true};
