#include "base/list.h"
#include "exec/as_typed.h"
#include "exec/lift.h"
#include "expr/factor.h"
#include "expr/function.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

/* A guess at how many rows make a group. */
enum { ROWS_PER_GROUP = 16 };

static enum tv_group_phase phase_of(const struct tv_node *node)
{
    return node->spec ? ((const struct tv_group_spec *)node->spec)->phase : TV_GROUP_WHOLE;
}

static bool is_sorted(const struct tv_node *node)
{
    return node->spec && ((const struct tv_group_spec *)node->spec)->is_sorted;
}

static bool is_aggregate(const struct tv_expr *expr)
{
    return expr->function && expr->function->kind == TV_AGGREGATE;
}

/* Sets flags[id] for each column that stands within an aggregate. */
static void mark_aggregated(const struct tv_expr *expr, bool *flags)
{
    for (size_t i = 0; i < expr->n_args; i++)
        (is_aggregate(expr) ? tv_expr_mark_reads : mark_aggregated)(expr->args[i], flags);
}

/* `is_of_group` holds, by id, for the keys and the results. */
static tv_status check_result(const struct tv_node *node, const struct tv_expr *expr, const bool *is_of_group,
                              bool in_aggregate, struct tv_error *err)
{
    if (expr->column && !in_aggregate && !is_of_group[expr->column->id]) {
        tv_fail(err, TV_ERR_LENGTH_MISMATCH,
                "%s has a value for each row, where one for each group is needed",
                tv_quote_text(expr->text).text);
        return tv_hint(err, "put it in an aggregate such as first() or sum(), or make it a key");
    }
    for (size_t i = 0; i < expr->n_args; i++)
        TV_TRY(check_result(node, expr->args[i], is_of_group, in_aggregate || is_aggregate(expr), err));
    /* The sum of an earlier result would count it once for each row, where dplyr counts it once. */
    const struct tv_schema results = {node->results.count, node->schema->fields + node->keys.count, 0};
    if (!is_aggregate(expr) || !tv_expr_reads_any(expr, &results) ||
        tv_expr_reads_any(expr, node->inputs[0]->schema))
        return TV_OK;
    tv_fail(err, TV_ERR_LENGTH_MISMATCH, "%s takes a value that is one for each group already",
            tv_expr_brief(expr).text);
    return tv_hint(err, "to work across the groups, write it in a tv-mutate after this tool");
}

/* Partial results hold the keys already, computed and under their names. */
static tv_status name_computed_keys(struct tv_arena *arena, struct tv_terms *keys, struct tv_error *err)
{
    TV_NEED(keys->at = tv_arena_copy(arena, keys->at, keys->count, sizeof *keys->at), err);
    for (struct tv_term *key = keys->at; key != TV_END(*keys); key++)
        if (key->kind == TV_TERM_EXPR)
            TV_NEED(key->expr = tv_expr_leaf(arena, TV_EXPR_COLUMN, key->name), err);
    return TV_OK;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    const bool merges = phase_of(node) == TV_GROUP_MERGE;
    if (merges) TV_TRY(name_computed_keys(plan->arena, &node->keys, err));
    TV_TRY(tv_bind_keys(plan, &node->keys, input, err));
    TV_TRY(tv_bind_terms(plan, &node->results, input, node->keys,
                         TV_BIND_AS_RESULTS | (merges ? TV_BIND_OUTSIDE_AGGREGATES : 0), err));
    struct tv_schema *const schema = tv_schema_new(plan->arena, node->keys.count + node->results.count);
    TV_NEED(node->schema = schema, err);
    TV_TRY(tv_bind_outputs(plan, &node->keys, schema, err));
    TV_TRY(tv_bind_outputs(plan, &node->results, schema, err));

    TV_AUTO_FREE bool *is_of_group = tv_plan_id_flags(plan);
    TV_NEED(is_of_group, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        is_of_group[schema->fields[i].id] = true;
    for (size_t i = 0; i < node->results.count; i++)
        TV_TRY(check_result(node, node->results.at[i].expr, is_of_group, false, err));
    TV_TRY(tv_bind_check_names(node, err));
    if (phase_of(node) == TV_GROUP_PARTIAL) node->schema = NULL; /* see exec/summarise.c */
    return TV_OK;
}

static void find_levels(void *found, const struct tv_expr *expr)
{
    *(bool *)found |= expr->function && tv_function_finds_levels(expr->function);
}

static struct tv_traits traits(const struct tv_node *node)
{
    if (is_sorted(node))
        return (struct tv_traits){.uses_named_columns = true, .can_fail = true, .lineage = TV_LINEAGE_KEYS};
    const bool is_whole = phase_of(node) == TV_GROUP_WHOLE;
    bool ignores_order = node->is_bound && is_whole && node->keys.count == 0;
    for (size_t i = 0; ignores_order && i < node->results.count; i++)
        ignores_order = tv_expr_ignores_order(node->results.at[i].expr);
    bool finds_levels = false; /* which takes all groups */
    for (size_t i = 0; node->is_bound && i < node->results.count; i++)
        tv_expr_walk(node->results.at[i].expr, find_levels, &finds_levels);
    return (struct tv_traits){.uses_named_columns = phase_of(node) != TV_GROUP_MERGE,
                              .matches_names = !is_whole,
                              .keeps_groups_apart =
                                  is_whole && !finds_levels && tv_terms_are_row_local(node->keys),
                              .ignores_order = ignores_order,
                              .reads_first = 1,
                              .lineage = TV_LINEAGE_KEYS,
                              .sharding = is_whole ? TV_SHARDS_AS_GROUP : TV_SHARDS_NOT};
}

static uint64_t estimate(const struct tv_node *node, uint64_t of_inputs)
{
    return node->keys.count > 0 ? of_inputs / ROWS_PER_GROUP : 1;
}

/* Gives each row the earlier results that aggregates read, as for m=mean(x) d=max(x - m). */
static tv_status spread_results(const struct tv_build *build, const struct tv_node *node,
                                struct tv_columns keys, struct tv_flow **flow, struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    TV_AUTO_FREE bool *is_needed = tv_alloc_zeroed((size_t)build->last_id + 1, sizeof *is_needed);
    struct tv_term *const terms = tv_arena_array(exec->arena, node->results.count, sizeof *terms);
    TV_NEED(is_needed && terms, err);
    struct tv_terms spread = {0, terms + node->results.count};
    for (size_t i = node->results.count; i-- > 0;) {
        const struct tv_term *const term = &node->results.at[i];
        (is_needed[term->column->id] ? tv_expr_mark_reads : mark_aggregated)(term->expr, is_needed);
        if (!is_needed[term->column->id]) continue;
        *--spread.at = *term;
        spread.count++;
        if (phase_of(node) == TV_GROUP_WHOLE || tv_expr_is_row_local(term->expr)) continue;
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s inside an aggregate cannot be computed in shards",
                tv_quote_text(term->name).text);
        return tv_hint(err, "compute it first, on the whole table, with tv-mutate");
    }
    struct tv_columns columns;
    return tv_terms_compute(exec, flow, spread, keys, &columns, err);
}

/* A partial table has its keys under their names. */
static tv_status find_partial_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                                   struct tv_columns *out, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    size_t *const places = tv_arena_array(exec->arena, keys.count, sizeof *places);
    TV_NEED(schema && places, err);
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].id = 0;
    for (size_t k = 0; k < keys.count; k++) {
        TV_TRY(tv_schema_find(schema, keys.at[k].name, &places[k], err));
        schema->fields[places[k]].id = keys.at[k].column->id;
    }
    *out = (struct tv_columns){keys.count, places};
    TV_TRY(tv_flow_relabel(exec, flow, schema, err));
    return tv_flow_settle_keys(exec, flow, out, err);
}

/* The step itself compares the spellings of a key, which so need not be remembered. */
static tv_status summarise_sorted(const struct tv_node *node, const struct tv_build *build,
                                  const struct tv_definition *results, struct tv_flow **flow,
                                  struct tv_error *err)
{
    struct tv_columns keys;
    TV_TRY(tv_terms_compute(build->exec, flow, node->keys, (struct tv_columns){0}, &keys, err));
    struct tv_columns values = keys;
    TV_TRY(tv_flow_add_values(build->exec, flow, TV_USE_VALUE, &values, err));
    TV_TRY(spread_results(build, node, values, flow, err));
    return tv_flow_summarise_sorted(build->exec, flow, keys, values, results, node->results.count, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_exec *const exec = build->exec;
    const enum tv_group_phase phase = phase_of(node);
    struct tv_definition *const results = tv_arena_array(exec->arena, node->results.count, sizeof *results);
    struct tv_schema *const labels = tv_schema_new(exec->arena, node->keys.count + node->results.count);
    TV_NEED(results && labels, err);
    for (size_t k = 0; k < node->keys.count; k++)
        tv_schema_add(labels, node->keys.at[k].column)->name = node->keys.at[k].name;
    for (size_t i = 0; i < node->results.count; i++) {
        results[i] = (struct tv_definition){node->results.at[i].expr, node->results.at[i].column->id};
        if (phase != TV_GROUP_PARTIAL) tv_schema_add(labels, node->results.at[i].column);
    }
    struct tv_columns keys;
    *out = build->inputs[0];
    if (is_sorted(node)) {
        TV_TRY(summarise_sorted(node, build, results, out, err));
        return tv_flow_label(exec, out, 0, labels, err);
    }
    TV_TRY((phase == TV_GROUP_MERGE ? find_partial_keys : tv_terms_compute_keys)(exec, out, node->keys, &keys,
                                                                                 err));
    if (phase != TV_GROUP_MERGE) TV_TRY(spread_results(build, node, keys, out, err));
    TV_TRY(tv_flow_summarise(exec, out, keys, results, node->results.count, phase, err));
    TV_TRY(tv_flow_label(exec, out, 0, labels, err));
    return phase == TV_GROUP_PARTIAL ? tv_schema_check_names((*out)->schema, err) : TV_OK;
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    if (phase_of(node) != TV_GROUP_WHOLE)
        tv_bytes_add_text(out, phase_of(node) == TV_GROUP_PARTIAL ? " (partial)" : " (merge)");
    if (is_sorted(node)) tv_bytes_add_text(out, " (sorted)");
    tv_describe_terms(out, " ", node->results);
    tv_describe_terms(out, " by ", node->keys);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    struct tv_schema *const stream = tv_spell_schema(speller, node->keys.count + node->results.count + 1);
    tv_spell_command(speller, node, "tv-group", TV_BY_OPTION_ONLY);
    tv_spell_flag(speller, "--sorted", is_sorted(node));
    tv_spell_flag(speller, "--partial", phase_of(node) == TV_GROUP_PARTIAL);
    tv_spell_flag(speller, "--merge", phase_of(node) == TV_GROUP_MERGE);
    for (size_t k = 0; k < node->keys.count; k++) {
        const tv_column_id id = node->keys.at[k].column->id;
        if (k > 0) tv_bytes_add_char(&speller->word, ',');
        tv_spell_term(speller, &node->keys.at[k],
                      tv_terms_read(node->keys, k + 1, id) || tv_terms_read(node->results, 0, id), true,
                      stream);
    }
    if (node->keys.count > 0) tv_spell_word(speller, "--by");
    /* tv-group has no spelling for no results. */
    struct tv_term count = {.name = "n", .column = &(struct tv_field){.name = "n", .id = UINT32_MAX - 1}};
    struct tv_error err;
    speller->out->failed |= tv_expr_call(speller->plan->arena, "n", NULL, 0, &count.expr, &err) != TV_OK;
    const struct tv_terms results = node->results.count > 0 ? node->results : (struct tv_terms){1, &count};
    for (size_t i = 0; i < results.count && !speller->out->failed; i++) {
        tv_spell_term(speller, &results.at[i], tv_terms_read(results, i + 1, results.at[i].column->id), false,
                      stream);
        tv_spell_word(speller, NULL);
    }
    speller->stream = stream;
}

const struct tv_node_class tv_group_node = {.name = "group",
                                            .bind = bind,
                                            .traits = traits,
                                            .estimate = estimate,
                                            .build = build,
                                            .describe = describe,
                                            .spell = spell};
