/* Plans that read parameters, and what the ways to unnest them share. */
#include "sql/unnest.h"

const struct tv_node_class tv_sql_dependent_node = {.name = "dependent join"};
const struct tv_node_class tv_sql_correlated_node = {.name = "correlated table"};
const struct tv_node_class tv_sql_recursion_node = {.name = "correlated recursion"};

tv_status tv_sql_dependent_join(struct tv_sql *sql, struct tv_sql_dependence how, struct tv_terms params,
                                const struct tv_expr *condition, const struct tv_node *right,
                                const struct tv_node **node)
{
    const struct tv_node *const sides[] = {*node, right};
    struct tv_node join = {&tv_sql_dependent_node, &how,           .n_inputs = 2,
                           .inputs = sides,        .keys = params, .condition = condition};
    struct tv_schema *const schema = how.kind == TV_JOIN_INNER || how.kind == TV_JOIN_LEFT
                                         ? tv_node_input_columns(sql->arena, &join, 0)
                                         : tv_schema_copy(sql->arena, sides[0]->schema, 1);
    TV_NEED(join.schema = schema, sql->err);
    if (how.mark) tv_schema_add(schema, how.mark->column);
    return tv_sql_node(sql, join, sizeof how, node);
}

tv_status tv_sql_use_correlated(struct tv_sql *sql, struct tv_sql_source *source, const struct tv_node **out)
{
    const struct tv_schema *const own = source->table.node->schema;
    const struct tv_node leaf = {&tv_sql_correlated_node, source, sql->stage, .is_bound = true,
                                 .schema = source->shared.is_used ? tv_plan_columns(sql->plan, own) : own};
    TV_NEED(leaf.schema, sql->err);
    source->shared.is_used = true;
    return tv_node_new(sql->arena, leaf, 0, out, sql->err);
}

static const struct tv_term *find_param(struct tv_terms params, const struct tv_field *column)
{
    for (size_t i = 0; column && i < params.count; i++)
        if (params.at[i].column->id == column->id) return &params.at[i];
    return NULL;
}

bool tv_sql_expr_depends(const struct tv_expr *tree, struct tv_terms params)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (tv_sql_expr_depends(tree->args[i], params)) return true;
    return find_param(params, tree->column) != NULL;
}

bool tv_sql_step_depends(const struct tv_node *node, struct tv_terms params)
{
    for (size_t list = 0; list < TV_N_TERM_LISTS; list++)
        for (size_t i = 0; i < node->lists[list].count; i++)
            if (tv_sql_expr_depends(node->lists[list].at[i].expr, params)) return true;
    const struct tv_sql_source *const source = node->class == &tv_sql_correlated_node ? node->spec : NULL;
    for (size_t i = 0; source && i < source->params.count; i++)
        if (find_param(params, source->params.at[i].column)) return true;
    return node->condition && tv_sql_expr_depends(node->condition, params);
}

bool tv_sql_plan_depends(const struct tv_node *node, struct tv_terms params)
{
    if (params.count == 0) return false;
    if (tv_sql_step_depends(node, params)) return true;
    for (size_t i = 0; i < node->n_inputs; i++)
        if (tv_sql_plan_depends(node->inputs[i], params)) return true;
    return false;
}

tv_status tv_sql_find_params(struct tv_sql *sql, const struct tv_node *node, struct tv_terms *out)
{
    for (const struct tv_sql_outer *outer = sql->outer; outer; outer = outer->block->outer)
        for (size_t i = 0; i < outer->params.count; i++)
            if (tv_sql_plan_depends(node, (struct tv_terms){1, &outer->params.at[i]}))
                TV_NEED(TV_PUSH(sql->arena, *out, outer->params.at[i]), sql->err);
    return TV_OK;
}

static tv_status replace(void *values, const struct tv_expr *node, const struct tv_expr **replacement,
                         struct tv_error *err)
{
    (void)err;
    const struct tv_term *const param = find_param(*(const struct tv_terms *)values, node->column);
    if (param) *replacement = param->expr;
    return TV_OK;
}

tv_status tv_sql_substitute(struct tv_sql *sql, struct tv_terms values, const struct tv_expr *tree,
                            const struct tv_expr **out)
{
    *out = tree;
    return tree ? tv_expr_rewrite(sql->arena, tree, replace, &values, out, sql->err) : TV_OK;
}

tv_status tv_sql_substitute_step(struct tv_sql *sql, struct tv_terms values, struct tv_node *node)
{
    for (size_t list = 0; list < TV_N_TERM_LISTS; list++) {
        const struct tv_terms old = node->lists[list];
        node->lists[list] = (struct tv_terms){0};
        for (size_t i = 0; i < old.count; i++) {
            struct tv_term term = old.at[i];
            TV_TRY(tv_sql_substitute(sql, values, term.expr, &term.expr));
            /* A key that only passed a parameter on has no column of its own. */
            if (term.expr != old.at[i].expr && tv_term_passes(&old.at[i]))
                term.column = term.expr->column ? term.expr->column : tv_plan_column(sql->plan, *term.column);
            TV_NEED(term.column && TV_PUSH(sql->arena, node->lists[list], term), sql->err);
        }
    }
    return tv_sql_substitute(sql, values, node->condition, &node->condition);
}

tv_status tv_sql_pair_columns(struct tv_sql *sql, const struct tv_schema *from, const struct tv_schema *to,
                              struct tv_terms *out)
{
    *out = (struct tv_terms){0};
    for (size_t i = 0; i < from->n_fields; i++) {
        TV_TRY(tv_sql_add_term(sql, out, from->fields[i].name, tv_expr_column(sql->arena, &to->fields[i])));
        out->at[i].column = &from->fields[i];
    }
    return TV_OK;
}

tv_status tv_sql_rebase(struct tv_sql *sql, struct tv_node node, const struct tv_node *input,
                        const struct tv_schema *passed, const struct tv_node **out)
{
    struct tv_schema *const schema = tv_schema_copy(sql->arena, node.schema, passed->n_fields);
    const size_t *const places = tv_schema_places(sql->arena, node.schema, passed);
    TV_NEED((node.schema = schema) && places, sql->err);
    for (size_t i = 0; i < passed->n_fields; i++)
        if (places[i] == TV_NO_COLUMN) tv_schema_add(schema, &passed->fields[i]);
    TV_TRY(tv_node_new(sql->arena, node, 0, out, sql->err));
    return tv_node_set_input(sql->arena, out, 0, input, sql->err);
}

tv_status tv_sql_sort_ties(struct tv_sql *sql, struct tv_exprs conditions, const struct tv_schema *inner,
                           struct tv_sql_ties *out)
{
    *out = (struct tv_sql_ties){0};
    for (size_t i = 0; i < conditions.count; i++) {
        const struct tv_expr *const test = conditions.at[i];
        struct tv_exprs *list = !tv_expr_reads_any(test, inner)   ? &out->of_outer
                                : tv_expr_reads_only(test, inner) ? &out->of_inner
                                                                  : &out->of_both;
        for (size_t side = 0; side < 2 && list == &out->of_both && tv_expr_is_call(test, "=="); side++) {
            if (!tv_expr_reads_only(test->args[side], inner) ||
                tv_expr_reads_any(test->args[1 - side], inner))
                continue;
            TV_NEED(TV_PUSH(sql->arena, out->inner_keys, test->args[side]) &&
                        TV_PUSH(sql->arena, out->outer_keys, test->args[1 - side]),
                    sql->err);
            list = NULL;
        }
        if (list) TV_NEED(TV_PUSH(sql->arena, *list, test), sql->err);
    }
    return TV_OK;
}

tv_status tv_sql_group_ties(struct tv_sql *sql, const struct tv_sql_ties *ties, struct tv_terms *keys,
                            struct tv_exprs *out)
{
    *out = (struct tv_exprs){0};
    for (size_t i = 0; i < ties->inner_keys.count; i++) {
        const struct tv_expr *const key = ties->inner_keys.at[i], *test = NULL;
        size_t k = 0;
        while (k < keys->count && !tv_expr_equal(keys->at[k].expr, key))
            k++;
        if (k == keys->count)
            TV_TRY(tv_terms_add_key(sql->plan, keys, key->column ? key->text : "key", key, sql->err));
        const struct tv_expr *const pair[] = {ties->outer_keys.at[i],
                                              tv_expr_column(sql->arena, keys->at[k].column)};
        TV_TRY(tv_sql_fill(sql, "a == b", pair, &test));
        TV_NEED(TV_PUSH(sql->arena, *out, test), sql->err);
    }
    for (size_t i = 0; i < ties->of_outer.count; i++)
        TV_NEED(TV_PUSH(sql->arena, *out, ties->of_outer.at[i]), sql->err);
    return TV_OK;
}
