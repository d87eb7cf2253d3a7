/* Which input rows each kind of node makes a row of. A node that is not named here keeps its rows, unless it
 * says that it drops their origins: then each of its rows is made of all that came in. */
#include "audit/lineage/trace.h"
#include "audit/report/origins.h"
#include "verbs/diff.h"

#define RIGHT_ID "\1id"

static tv_status build_original(const struct tv_traced *traced, const struct tv_build *build,
                                struct tv_flow **out, struct tv_error *err)
{
    return traced->original->class->build(traced->original, build, out, err);
}

static tv_status start_links(struct tv_traced *traced, const struct tv_exec *exec, enum tv_link_kind kind,
                             size_t n_inputs, struct tv_error *err)
{
    traced->links.kind = kind;
    traced->links.n_inputs = n_inputs;
    TV_NEED(traced->links.inputs = tv_arena_array(exec->arena, n_inputs, sizeof(struct tv_store *)), err);
    return TV_OK;
}

/* Records an input's keys and ids, and leaves its columns as they were. */
static tv_status record_input(struct tv_traced *traced, const struct tv_build *build, size_t input,
                              struct tv_items keys, size_t *n_keys, struct tv_error *err)
{
    struct tv_flow **const flow = &build->inputs[input];
    const size_t n_columns = (*flow)->schema->n_fields;
    struct tv_columns columns;
    TV_TRY(tv_items_compute(build->exec, flow, keys, &columns, err));
    TV_TRY(tv_flow_record(build->exec, flow, columns, true, &traced->links.inputs[input], err));
    *n_keys = columns.count;
    return tv_flow_trim(build->exec, flow, n_columns, err);
}

/* Builds a node whose result starts with its keys. */
static tv_status build_keyed(struct tv_traced *traced, const struct tv_build *build, size_t n_keys,
                             struct tv_flow **out, struct tv_error *err)
{
    const struct tv_columns keys = {n_keys, tv_first_columns(build->exec->arena, n_keys, 0)};
    TV_NEED(keys.at, err);
    TV_TRY(build_original(traced, build, out, err));
    return tv_flow_record(build->exec, out, keys, false, &traced->links.output, err);
}

static tv_status link_by_keys(struct tv_traced *traced, const struct tv_build *build, struct tv_items keys,
                              struct tv_flow **out, struct tv_error *err)
{
    size_t n_keys = 0;
    TV_TRY(start_links(traced, build->exec, TV_LINK_KEYS, traced->original->n_inputs, err));
    for (size_t i = 0; i < traced->links.n_inputs; i++)
        TV_TRY(record_input(traced, build, i, keys, &n_keys, err));
    return build_keyed(traced, build, n_keys, out, err);
}

static tv_status link_wider(struct tv_traced *traced, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    struct tv_columns ids;
    size_t n_ids = 0;
    TV_TRY(start_links(traced, build->exec, TV_LINK_KEYS, 1, err));
    TV_TRY(tv_wider_columns(build->exec->arena, traced->original->spec, build->inputs[0]->schema, &ids,
                            &n_ids, err));
    ids.count = n_ids;
    TV_TRY(tv_flow_record(build->exec, &build->inputs[0], ids, true, &traced->links.inputs[0], err));
    return build_keyed(traced, build, n_ids, out, err);
}

static tv_status link_projection(struct tv_traced *traced, const struct tv_build *build, struct tv_flow **out,
                                 struct tv_error *err)
{
    const struct tv_node *const node = traced->original;
    struct tv_terms terms;
    TV_TRY(tv_projection_terms(build->exec->arena, node, build->inputs[0]->schema, &terms, err));
    struct tv_schema *const names = tv_schema_new(build->exec->arena, terms.count);
    struct tv_reach *const reaches = tv_arena_array(build->exec->arena, terms.count, sizeof *reaches);
    const struct tv_made_columns made = {names, reaches};
    TV_NEED(names && reaches, err);
    for (size_t i = 0; i < terms.count; i++) {
        if (!terms.at[i].is_read) continue;
        tv_reach_add(&reaches[names->n_fields], terms.at[i].expr, made);
        tv_schema_add(names, &(struct tv_field){.name = terms.at[i].name});
    }
    for (size_t i = 0; i < terms.count; i++)
        tv_reach_add(&traced->links.reach, terms.at[i].expr, made);
    if (traced->links.reach.n_spans > 0) {
        const struct tv_items by = node->class == &tv_mutate_node
                                       ? ((const struct tv_mutate_spec *)node->spec)->by
                                       : (struct tv_items){0};
        size_t n_keys = 0;
        TV_TRY(start_links(traced, build->exec, TV_LINK_WINDOW, 1, err));
        TV_TRY(record_input(traced, build, 0, by, &n_keys, err));
    }
    return build_original(traced, build, out, err);
}

/* The flags for a result that has one more column at this place, which is wanted. */
static tv_status want_one_more(const struct tv_traced *traced, const struct tv_node *wrapper, size_t place,
                               const bool **wanted, struct tv_error *err)
{
    struct tv_plan *const plan = &traced->trace->rerun.plan;
    const struct tv_schema *names = NULL;
    TV_TRY(tv_plan_names(plan, wrapper, &names, err));
    bool *const longer = tv_arena_array(plan->arena, names->n_fields + 1, sizeof *longer);
    TV_NEED(longer, err);
    for (size_t i = 0; i < names->n_fields; i++)
        longer[i + (i >= place)] = (*wanted)[i];
    longer[place] = true;
    *wanted = longer;
    return TV_OK;
}

/* The right rows take their ids through the join as their first column. */
static tv_status link_join(struct tv_traced *traced, const struct tv_node *wrapper,
                           const struct tv_build *build, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const size_t place = build->inputs[0]->schema->n_fields;
    const size_t n_right = build->inputs[1]->schema->n_fields;
    size_t *const id_first = tv_arena_array(exec->arena, n_right + 1, sizeof *id_first);
    TV_NEED(id_first, err);
    for (size_t i = 0; i <= n_right; i++)
        id_first[i] = (i + n_right) % (n_right + 1);
    TV_TRY(tv_flow_add_origins(exec, &build->inputs[1], RIGHT_ID, err));
    TV_TRY(tv_flow_pick(exec, &build->inputs[1], (struct tv_columns){n_right + 1, id_first}, NULL, err));
    struct tv_build longer = *build;
    if (longer.wanted) TV_TRY(want_one_more(traced, wrapper, place, &longer.wanted, err));
    TV_TRY(build_original(traced, &longer, out, err));

    const size_t n_columns = (*out)->schema->n_fields - 1;
    size_t *const id_last = tv_first_columns(exec->arena, n_columns, 1);
    TV_NEED(id_last, err);
    for (size_t i = place; i < n_columns; i++)
        id_last[i]++;
    id_last[n_columns] = place;
    TV_TRY(start_links(traced, exec, TV_LINK_ROWS, 2, err));
    TV_TRY(tv_flow_record(exec, out, (struct tv_columns){0}, true, &traced->links.inputs[0], err));
    TV_TRY(tv_flow_record(exec, out, (struct tv_columns){1, &id_last[n_columns]}, false,
                          &traced->links.inputs[1], err));
    return tv_flow_pick(exec, out, (struct tv_columns){n_columns, id_last}, NULL, err);
}

static tv_status link_by_position(struct tv_traced *traced, const struct tv_build *build, size_t n_inputs,
                                  struct tv_flow **out, struct tv_error *err)
{
    TV_TRY(start_links(traced, build->exec, TV_LINK_ROWS, n_inputs, err));
    for (size_t i = 0; i < n_inputs; i++)
        TV_TRY(tv_flow_record(build->exec, &build->inputs[i], (struct tv_columns){0}, true,
                              &traced->links.inputs[i], err));
    *out = build->inputs[0];
    return traced->original ? build_original(traced, build, out, err) : TV_OK;
}

static bool joins_columns(const struct tv_node *node)
{
    const struct tv_join_spec *const spec = node->spec;
    return spec->kind != TV_JOIN_SEMI && spec->kind != TV_JOIN_ANTI;
}

tv_status tv_traced_build(struct tv_traced *traced, const struct tv_node *wrapper,
                          const struct tv_build *build, struct tv_flow **out, struct tv_error *err)
{
    const struct tv_node *const node = traced->original;
    if (!node || node->class == &tv_beside_node)
        return link_by_position(traced, build, wrapper->n_inputs, out, err);
    const struct tv_node_class *const class = node->class;
    if (class == &tv_group_node)
        return link_by_keys(traced, build, ((const struct tv_group_spec *)node->spec)->keys, out, err);
    if (class == &tv_diff_node)
        return link_by_keys(traced, build, *(const struct tv_items *)node->spec, out, err);
    if (class == &tv_wider_node) return link_wider(traced, build, out, err);
    if (class == &tv_mutate_node || class == &tv_select_node) return link_projection(traced, build, out, err);
    if (class == &tv_join_node)
        return joins_columns(node) ? link_join(traced, wrapper, build, out, err)
                                   : build_original(traced, build, out, err);
    return class->drops_origins ? link_by_keys(traced, build, (struct tv_items){0}, out, err)
                                : build_original(traced, build, out, err);
}
