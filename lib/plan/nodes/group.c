#include "exec/lift.h"
#include "expr/function.h"
#include "plan/nodes.h"

/* Partial results already hold the keys, computed and under their names. */
static tv_status resolve_keys(struct tv_arena *arena, const struct tv_group_spec *spec,
                              const struct tv_schema *input, struct tv_terms *out, struct tv_error *err)
{
    if (spec->phase != TV_GROUP_MERGE) return tv_items_resolve(arena, spec->keys, input, out, err);
    struct tv_item *const items = tv_arena_copy(arena, spec->keys.at, spec->keys.count, sizeof *items);
    TV_NEED(items, err);
    for (size_t i = 0; i < spec->keys.count; i++)
        if (items[i].kind == TV_ITEM_EXPR)
            TV_NEED(items[i].expr = tv_expr_leaf(arena, TV_EXPR_COLUMN, items[i].name), err);
    return tv_items_resolve(arena, (struct tv_items){spec->keys.count, items}, input, out, err);
}

static tv_status name_columns(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms keys,
                              struct tv_terms results, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    const size_t *const all = tv_first_columns(exec->arena, (*flow)->schema->n_fields, 0);
    TV_NEED(schema && all, err);
    for (size_t i = 0; i < keys.count; i++)
        schema->fields[i].name = keys.at[i].name;
    for (size_t i = 0; i < results.count; i++)
        schema->fields[keys.count + i].name = results.at[i].name;
    TV_TRY(tv_schema_check_names(schema, err));
    TV_TRY(tv_terms_check_case(keys, schema, err));
    TV_TRY(tv_terms_check_case(results, schema, err));
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, all}, schema, err);
}

/* Lets expressions read computed columns by the names of their terms, unless the input has those. */
static void lend_names(const struct tv_schema *input, struct tv_terms terms, struct tv_columns columns,
                       const bool *lent, const struct tv_flow *flow)
{
    for (size_t i = 0; i < terms.count; i++)
        if ((!lent || lent[i]) && columns.at[i] >= input->n_fields &&
            tv_schema_match(input, terms.at[i].name) == TV_NO_COLUMN)
            flow->schema->fields[columns.at[i]].name = terms.at[i].name;
}

static bool reads_column(const struct tv_expr *expr, const struct tv_schema *schema)
{
    for (size_t i = 0; i < expr->n_args; i++)
        if (reads_column(expr->args[i], schema)) return true;
    return expr->kind == TV_EXPR_COLUMN && tv_schema_match(schema, expr->text) != TV_NO_COLUMN;
}

/* A key that only renames a column is then computed as a copy, which can take the name. */
static bool is_read_by_new_name(const struct tv_term *key, struct tv_terms results,
                                const struct tv_schema *input)
{
    const struct tv_schema name = {1, &(struct tv_field){.name = key->name}, 1};
    if (key->column == TV_NO_COLUMN || key->name == input->fields[key->column].name ||
        tv_schema_match(input, key->name) != TV_NO_COLUMN)
        return false;
    for (size_t i = 0; i < results.count; i++)
        if (reads_column(results.at[i].expr, &name)) return true;
    return false;
}

/* The sum of an earlier result would count it once for each row, where dplyr counts it once. */
static tv_status check_aggregates_rows(const struct tv_expr *expr, const struct tv_schema *input,
                                       struct tv_error *err)
{
    for (size_t i = 0; i < expr->n_args; i++)
        TV_TRY(check_aggregates_rows(expr->args[i], input, err));
    if (expr->n_args == 0 || expr->function->kind != TV_AGGREGATE || reads_column(expr, input) ||
        tv_expr_is_constant(expr->args[0]))
        return TV_OK;
    tv_fail(err, TV_ERR_LENGTH_MISMATCH, "%s takes a value that is one for each group already",
            tv_expr_brief(expr).text);
    return tv_hint(err, "to work across the groups, write it in a tv-mutate after this tool");
}

/* Gives each row the earlier results that aggregates read, as for m=mean(x) d=max(x - m). */
static tv_status spread_results(const struct tv_exec *exec, enum tv_group_phase phase,
                                struct tv_terms results, struct tv_columns keys, struct tv_flow **flow,
                                struct tv_error *err)
{
    const struct tv_schema *const input = (*flow)->schema;
    const struct tv_terms spread = {
        results.count, tv_arena_copy(exec->arena, results.at, results.count, sizeof *results.at)};
    bool *const wanted = tv_arena_array(exec->arena, results.count, sizeof *wanted);
    TV_NEED(spread.at && wanted, err);
    for (size_t i = 0; i < results.count; i++)
        wanted[i] = results.at[i].is_aggregated;
    if (phase == TV_GROUP_MERGE || !memchr(wanted, true, results.count)) return TV_OK;
    tv_terms_prune(spread, wanted);
    for (size_t i = 0; i < results.count; i++) {
        if (results.at[i].reads.count > 0) TV_TRY(check_aggregates_rows(results.at[i].expr, input, err));
        if (phase == TV_GROUP_WHOLE || tv_expr_is_row_local(spread.at[i].expr)) continue;
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s inside an aggregate cannot be computed in shards",
                tv_quote_text(spread.at[i].name).text);
        return tv_hint(err, "compute it first, on the whole table, with tv-mutate");
    }
    struct tv_columns columns;
    TV_TRY(tv_terms_compute(exec, flow, spread, keys, &columns, err));
    lend_names(input, spread, columns, wanted, *flow);
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_group_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    struct tv_terms keys;
    struct tv_terms results;
    TV_TRY(resolve_keys(exec->arena, spec, (*out)->schema, &keys, err));
    TV_TRY(tv_items_resolve(exec->arena, spec->results, (*out)->schema, &results, err));
    if (spec->phase == TV_GROUP_WHOLE && build->wanted) tv_terms_prune(results, build->wanted + keys.count);

    struct tv_definition *const definitions = tv_arena_array(exec->arena, results.count, sizeof *definitions);
    TV_NEED(definitions, err);
    for (size_t i = 0; i < results.count; i++)
        definitions[i] =
            (struct tv_definition){results.at[i].expr, results.at[i].is_read ? results.at[i].name : NULL};
    const struct tv_schema *const input = (*out)->schema;
    struct tv_columns key_columns;
    for (size_t i = 0; i < keys.count; i++)
        if (is_read_by_new_name(&keys.at[i], results, input)) keys.at[i].column = TV_NO_COLUMN;
    TV_TRY(tv_terms_compute_keys(exec, out, keys, &key_columns, err));
    lend_names(input, keys, key_columns, NULL, *out);
    TV_TRY(spread_results(exec, spec->phase, results, key_columns, out, err));
    TV_TRY(tv_flow_summarise(exec, out, key_columns, definitions, results.count, spec->phase, err));
    return name_columns(exec, out, keys, spec->phase == TV_GROUP_PARTIAL ? (struct tv_terms){0} : results,
                        err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_group_spec *const spec = node->spec;
    const struct tv_schema *const input = needs->inputs[0];
    if (spec->phase == TV_GROUP_MERGE) {
        memset(needs->needed[0], true, input->n_fields);
        return TV_OK;
    }
    struct tv_terms results;
    TV_TRY(tv_items_resolve(needs->arena, spec->results, input, &results, err));
    if (spec->phase == TV_GROUP_WHOLE)
        tv_terms_prune(results, needs->wanted + needs->output->n_fields - results.count);
    tv_terms_mark_columns(results, input, needs->needed[0]);
    return tv_items_mark_columns(needs->arena, spec->keys, input, needs->needed[0], err);
}

const struct tv_node_class tv_group_node = {
    .name = "group", .build = build, .needs = needs, .reads_first = 1, .drops_origins = 1};
