/* Computes a subquery for all rows of its domain at once. The domain is joined in where a parameter is first
 * read, and from there up each step keeps the rows of different numbers apart. */
#include "expr/function.h"
#include "sql/unnest.h"

static const struct tv_terms none = {0};

static tv_status are_equal(struct tv_sql *sql, const struct tv_expr *a, const struct tv_expr *b,
                           const struct tv_expr **out)
{
    return tv_sql_fill(sql, "a == b", (const struct tv_expr *[]){a, b}, out);
}

static const struct tv_expr *last_column(const struct tv_sql *sql, const struct tv_node *node)
{
    return tv_expr_column(sql->arena, &node->schema->fields[node->schema->n_fields - 1]);
}

tv_status tv_sql_use_domain(const struct tv_sql_domain *domain, struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    *out = (struct tv_sql_lifted){0};
    TV_TRY(tv_sql_use(sql, domain->source, &out->node));
    TV_TRY(tv_sql_add_columns(sql, &out->values, out->node));
    out->number = out->values.at[--out->values.count].expr;
    for (size_t i = 0; i < out->values.count; i++)
        out->values.at[i].column = domain->params.at[i].column;
    return TV_OK;
}

tv_status tv_sql_make_domain(struct tv_sql *sql, struct tv_terms params, struct tv_sql_lifted *outer,
                             struct tv_sql_domain *out)
{
    struct tv_sql_source *rows = NULL;
    const struct tv_node *table = NULL;
    struct tv_terms copies, keys = {0};
    TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = outer->node}, &rows));
    TV_TRY(tv_sql_use(sql, rows, &outer->node));
    TV_TRY(tv_sql_use(sql, rows, &table));
    TV_TRY(tv_sql_pair_columns(sql, outer->node->schema, table->schema, &copies));
    for (size_t i = 0; i < params.count; i++) {
        const struct tv_expr *value = NULL;
        TV_TRY(tv_sql_substitute(sql, copies, params.at[i].expr, &value));
        TV_TRY(tv_terms_add_key(sql->plan, &keys, params.at[i].name, value, sql->err));
    }
    TV_TRY(tv_sql_group(sql, keys, none, &table));
    TV_TRY(tv_sql_number_rows(sql, &table, &outer->number));
    TV_TRY(tv_sql_node(sql, (struct tv_node){.class = &tv_untraced_node}, 0, &table));
    *out = (struct tv_sql_domain){sql, params, NULL};
    TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = table}, &out->source));

    struct tv_sql_lifted domain;
    struct tv_node join = {.spec = &(struct tv_join_spec){.match_nulls = true}};
    TV_TRY(tv_sql_use_domain(out, &domain));
    for (size_t i = 0; i < params.count; i++) {
        TV_TRY(tv_sql_add_term(sql, &join.keys, params.at[i].name, params.at[i].expr));
        TV_TRY(tv_sql_add_term(sql, &join.right_keys, params.at[i].name, domain.values.at[i].expr));
    }
    outer->number = domain.number;
    return tv_sql_join(sql, TV_JOIN_INNER, join, domain.node, &outer->node);
}

static tv_status fetch_values(const struct tv_sql_domain *domain, struct tv_sql_lifted *table)
{
    if (table->values.count > 0) return TV_OK;
    struct tv_sql_lifted rows;
    struct tv_node join = {0};
    TV_TRY(tv_sql_use_domain(domain, &rows));
    TV_TRY(are_equal(domain->sql, table->number, rows.number, &join.condition));
    table->values = rows.values;
    return tv_sql_join(domain->sql, TV_JOIN_INNER, join, rows.node, &table->node);
}

/* Lifts the first input, and gives the step with its values for the parameters. */
static tv_status lift_input(const struct tv_sql_domain *domain, const struct tv_node *node,
                            struct tv_node *step, struct tv_sql_lifted *out)
{
    *step = *node;
    TV_TRY(tv_sql_lift(domain, node->inputs[0], out));
    if (tv_sql_step_depends(node, domain->params)) TV_TRY(fetch_values(domain, out));
    return tv_sql_substitute_step(domain->sql, out->values, step);
}

/* Puts the step on the table, and has it pass on the number and the values. */
static tv_status add_step(struct tv_sql *sql, struct tv_node step, struct tv_sql_lifted *table)
{
    struct tv_schema *const passed = tv_schema_new(sql->arena, table->values.count + 1);
    TV_NEED(passed, sql->err);
    for (size_t i = 0; i < table->values.count; i++)
        tv_schema_add(passed, table->values.at[i].expr->column);
    tv_schema_add(passed, table->number->column);
    return tv_sql_rebase(sql, step, table->node, passed, &table->node);
}

/* The domain comes after the first table that an equality ties it to, so that it is no cross join. */
static tv_status find_place(const struct tv_sql_domain *domain, const struct tv_node *join, size_t n_tables,
                            size_t *out)
{
    struct tv_exprs parts = {0};
    TV_NEED(tv_expr_split(domain->sql->arena, join->condition, &parts), domain->sql->err);
    *out = n_tables;
    for (size_t i = 0; i < parts.count; i++) {
        if (!tv_expr_is_call(parts.at[i], "==") || !tv_sql_expr_depends(parts.at[i], domain->params))
            continue;
        size_t end = n_tables;
        while (end > 0 && !tv_expr_reads_any(parts.at[i], join->inputs[end - 1]->schema))
            end--;
        if (end > 0) *out = TV_MIN(*out, end);
    }
    return TV_OK;
}

/* For a join of many tables, a filter as that of one, or any plan without parameters as a table alone. */
static tv_status lift_product(const struct tv_sql_domain *domain, const struct tv_node *node,
                              struct tv_multi_join_spec spec, struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    struct tv_nodes inputs = {0};
    struct tv_exprs tests = {0};
    size_t place = SIZE_MAX;
    bool has_lifted = false;
    for (size_t i = 0; i < spec.n_tables; i++)
        has_lifted |= tv_sql_plan_depends(node->inputs[i], domain->params);
    *out = (struct tv_sql_lifted){0};
    if (!has_lifted) {
        TV_TRY(find_place(domain, node, spec.n_tables++, &place));
        TV_TRY(tv_sql_use_domain(domain, out));
    }
    if (spec.n_tables > TV_MAX_JOINED_TABLES)
        return tv_fail(sql->err, TV_ERR_CAPACITY, "a correlated FROM has more than %d tables",
                       TV_MAX_JOINED_TABLES - 1);
    for (size_t i = 0; i < node->n_inputs; i++) {
        struct tv_sql_lifted table = {.node = node->inputs[i]};
        const struct tv_expr *test = NULL;
        if (has_lifted && tv_sql_plan_depends(table.node, domain->params))
            TV_TRY(tv_sql_lift(domain, table.node, &table));
        if (table.number && out->number) {
            TV_TRY(are_equal(sql, out->number, table.number, &test));
            TV_NEED(TV_PUSH(sql->arena, tests, test), sql->err);
        } else if (table.number) {
            if (tv_sql_step_depends(node, domain->params)) TV_TRY(fetch_values(domain, &table));
            *out = table;
        }
        TV_NEED(TV_PUSH(sql->arena, inputs, table.node) &&
                    (i + 1 != place || TV_PUSH(sql->arena, inputs, out->node)),
                sql->err);
    }
    struct tv_node join = {&tv_multi_join_node, &spec, .n_inputs = inputs.count, .inputs = inputs.at};
    TV_TRY(tv_sql_substitute(sql, out->values, node->condition, &join.condition));
    TV_NEED(tv_expr_split(sql->arena, join.condition, &tests), sql->err);
    if (inputs.count == 1) return tv_sql_filter(sql, tests, &out->node);
    TV_TRY(tv_expr_all_of(sql->arena, tests, &join.condition, sql->err));
    return tv_sql_node(sql, join, sizeof spec, &out->node);
}

static tv_status add_number_key(struct tv_sql *sql, const struct tv_sql_lifted *table, struct tv_terms *keys)
{
    const struct tv_terms old = *keys;
    *keys = (struct tv_terms){0};
    TV_TRY(tv_terms_add_key(sql->plan, keys, table->number->text, table->number, sql->err));
    for (size_t i = 0; i < old.count; i++)
        TV_NEED(TV_PUSH(sql->arena, *keys, old.at[i]), sql->err);
    return TV_OK;
}

tv_status tv_sql_join_groups(struct tv_sql *sql, struct tv_terms keys, struct tv_terms results,
                             const struct tv_node *rows, const struct tv_expr *condition,
                             const struct tv_node **node)
{
    struct tv_terms found = {0}, counts = {0};
    for (size_t i = 0; i < results.count; i++) {
        struct tv_term term = results.at[i];
        const struct tv_expr *count = NULL;
        if (!(term.expr->function->traits & TV_COUNTS)) {
            TV_NEED(TV_PUSH(sql->arena, found, term), sql->err);
            continue;
        }
        TV_TRY(tv_sql_define(sql, &found, term.name, term.expr, &count));
        TV_TRY(tv_sql_fill(sql, "coalesce(a, 0)", &count, &term.expr));
        TV_NEED(TV_PUSH(sql->arena, counts, term), sql->err);
    }
    TV_TRY(tv_sql_group(sql, keys, found, &rows));
    TV_TRY(tv_sql_join(sql, TV_JOIN_LEFT, (struct tv_node){.condition = condition}, rows, node));
    return tv_sql_mutate(sql, counts, none, node);
}

static tv_status lift_group(const struct tv_sql_domain *domain, const struct tv_node *node,
                            struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    struct tv_node group;
    TV_TRY(lift_input(domain, node, &group, out));
    TV_TRY(add_number_key(sql, out, &group.keys));
    out->values = none;
    if (node->keys.count > 0) return tv_sql_group(sql, group.keys, group.results, &out->node);
    const struct tv_sql_lifted rows = *out;
    const struct tv_expr *test = NULL;
    TV_TRY(tv_sql_use_domain(domain, out));
    TV_TRY(are_equal(sql, out->number, rows.number, &test));
    return tv_sql_join_groups(sql, group.keys, group.results, rows.node, test, &out->node);
}

/* A slice cannot skip rows in each group, so those are numbered. */
static tv_status lift_offset(const struct tv_sql_domain *domain, const struct tv_node *node,
                             struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    const struct tv_slice_spec *const slice = node->spec;
    const struct tv_expr *args[] = {NULL, tv_sql_count(sql, slice->n_skipped)}, *test = NULL;
    struct tv_terms by = {0};
    TV_TRY(tv_sql_lift(domain, node->inputs[0], out));
    TV_TRY(add_number_key(sql, out, &by));
    if (slice->n_kept < TV_ALL_ROWS - slice->n_skipped)
        TV_TRY(tv_sql_slice(sql, (struct tv_slice_spec){.n_kept = slice->n_skipped + slice->n_kept}, by,
                            &out->node));
    TV_TRY(tv_sql_number_rows_by(sql, by, &out->node, &args[0]));
    TV_TRY(tv_sql_fill(sql, "a > b", args, &test));
    return tv_sql_filter(sql, (struct tv_exprs){1, &test}, &out->node);
}

/* Exactly the columns that the plan had, and then the number under this name. */
static tv_status lift_exactly(const struct tv_sql_domain *domain, const struct tv_node *node,
                              const char *name, const struct tv_node **out)
{
    struct tv_sql_lifted table;
    struct tv_terms columns = {0};
    TV_TRY(tv_sql_lift(domain, node, &table));
    TV_TRY(tv_sql_add_columns(domain->sql, &columns, node));
    TV_TRY(tv_sql_add_term(domain->sql, &columns, name, table.number));
    *out = table.node;
    return tv_sql_select(domain->sql, columns, out);
}

static tv_status lift_stack(const struct tv_sql_domain *domain, const struct tv_node *node,
                            struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    const char *name = "row";
    for (size_t n = 1; name && tv_schema_index(node->schema, name) != TV_NO_COLUMN; n++)
        name = tv_arena_printf(sql->arena, "row_%zu", n);
    TV_NEED(name, sql->err);
    struct tv_nodes parts = {0};
    *out = (struct tv_sql_lifted){0};
    for (size_t i = 0; i < node->n_inputs; i++) {
        TV_TRY(lift_exactly(domain, node->inputs[i], name, &out->node));
        TV_NEED(TV_PUSH(sql->arena, parts, out->node), sql->err);
    }
    TV_TRY(tv_sql_stack(sql, parts, &out->node));
    /* The number follows the columns of the first part, and later ones may add more. */
    const size_t place = node->inputs[0]->schema->n_fields, n_after = node->schema->n_fields - place;
    struct tv_schema *const labels = tv_schema_copy(sql->arena, out->node->schema, 0);
    TV_NEED(labels && (out->number = tv_expr_column(sql->arena, &labels->fields[place])), sql->err);
    memcpy(labels->fields, node->schema->fields, place * sizeof *labels->fields);
    memcpy(labels->fields + place + 1, node->schema->fields + place, n_after * sizeof *labels->fields);
    return tv_sql_relabel(sql, labels, &out->node);
}

/* The number is one more column of each round. */
static tv_status lift_recursion(const struct tv_sql_domain *domain, const struct tv_node *node,
                                struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    const struct tv_sql_recursion *const spec = node->spec;
    const struct tv_node *step = NULL;
    *out = (struct tv_sql_lifted){0};
    TV_TRY(lift_exactly(domain, node->inputs[0], "row", &out->node));
    const size_t n_outside = sql->sources.count;
    spec->last_round->recursion->columns = out->node->schema;
    spec->last_round->domain = domain;
    TV_TRY(lift_exactly(domain, node->inputs[1], "row", &step));
    spec->last_round->domain = NULL;
    TV_TRY(tv_sql_recurse(sql, spec, n_outside, step, &out->node));
    TV_NEED(out->number = last_column(sql, out->node), sql->err);
    return tv_sql_relabel(sql, node->schema, &out->node);
}

static tv_status lift_source(const struct tv_sql_domain *domain, const struct tv_node *leaf,
                             struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    struct tv_sql_source *const source = (struct tv_sql_source *)leaf->spec;
    *out = (struct tv_sql_lifted){0};
    if (source->recursion && source->domain != domain) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "a subquery of its own rounds is not supported in %s",
                tv_quote_text(source->recursion->name).text);
        return tv_hint(sql->err, "a recursive table that names an outer column can name itself only in FROM");
    }
    if (!source->lifted && !source->recursion) {
        TV_TRY(lift_exactly(domain, source->table.node, "row", &out->node));
        TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = out->node}, &source->lifted));
        source->lifted->shared.is_used = true; /* its own ids are those of the first leaf */
        source->lifted->shared.estimate = tv_node_estimate(source->lifted->table.node);
    }
    TV_TRY(source->recursion
               ? tv_plan_rounds(sql->plan, source->recursion, TV_LAST_ROUND, sql->stage, &out->node, sql->err)
               : tv_sql_use(sql, source->lifted, &out->node));
    TV_NEED(out->number = last_column(sql, out->node), sql->err);
    return tv_sql_relabel(sql, leaf->schema, &out->node);
}

static tv_status lift_join(const struct tv_sql_domain *domain, const struct tv_node *node,
                           struct tv_sql_lifted *out)
{
    struct tv_sql *const sql = domain->sql;
    const enum tv_join_kind kind = ((const struct tv_join_spec *)node->spec)->kind;
    const bool keeps_right = kind == TV_JOIN_RIGHT || kind == TV_JOIN_FULL;
    struct tv_node join, right_keys = {.keys = node->right_keys};
    struct tv_sql_lifted right = {.node = node->inputs[1]};
    TV_TRY(lift_input(domain, node, &join, out));
    const bool reads_values = tv_sql_step_depends(&right_keys, domain->params);
    if (keeps_right || reads_values || tv_sql_plan_depends(right.node, domain->params)) {
        TV_TRY(tv_sql_lift(domain, right.node, &right));
        if (reads_values) TV_TRY(fetch_values(domain, &right));
        TV_TRY(tv_sql_substitute_step(sql, right.values, &right_keys));
        join.right_keys = right_keys.keys;
    }
    const struct tv_expr *args[] = {out->number, right.number, join.condition};
    /* The optimizer finds the keys of a join that has none. */
    if (right.number && join.keys.count == 0) {
        TV_TRY(tv_sql_fill(sql, join.condition ? "a == b && c" : "a == b", args, &join.condition));
    } else if (right.number) {
        TV_TRY(add_number_key(sql, out, &join.keys));
        TV_TRY(add_number_key(sql, &right, &join.right_keys));
    }
    TV_TRY(tv_sql_join(sql, kind, join, right.node, &out->node));
    if (!keeps_right) return TV_OK;
    struct tv_terms number = {0};
    out->values = none;
    out->number = NULL;
    TV_TRY(tv_sql_fill(sql, "coalesce(a, b)", args, &args[0]));
    TV_TRY(tv_sql_define(sql, &number, "row", args[0], &out->number));
    return tv_sql_mutate(sql, number, none, &out->node);
}

/* The parameters that its right side reads become its own. */
static tv_status lift_dependent(const struct tv_sql_domain *domain, const struct tv_node *node,
                                struct tv_sql_lifted *out)
{
    struct tv_node join;
    TV_TRY(lift_input(domain, node, &join, out));
    for (size_t i = 0; i < domain->params.count; i++) {
        if (!tv_sql_plan_depends(node->inputs[1], (struct tv_terms){1, &domain->params.at[i]})) continue;
        TV_TRY(fetch_values(domain, out));
        TV_NEED(TV_PUSH(domain->sql->arena, join.keys, out->values.at[i]), domain->sql->err);
    }
    return add_step(domain->sql, join, out);
}

static tv_status lift_step(const struct tv_sql_domain *domain, const struct tv_node *node,
                           struct tv_sql_lifted *out)
{
    struct tv_node step;
    TV_TRY(lift_input(domain, node, &step, out));
    return add_step(domain->sql, step, out);
}

static tv_status lift_limit(const struct tv_sql_domain *domain, const struct tv_node *node,
                            struct tv_sql_lifted *out)
{
    struct tv_node slice;
    TV_TRY(lift_input(domain, node, &slice, out));
    TV_TRY(add_number_key(domain->sql, out, &slice.keys));
    return add_step(domain->sql, slice, out);
}

/* It is bound anew, since its frames hold expressions too. */
static tv_status lift_window(const struct tv_sql_domain *domain, const struct tv_node *node,
                             struct tv_sql_lifted *out)
{
    struct tv_node window;
    TV_TRY(lift_input(domain, node, &window, out));
    TV_TRY(add_number_key(domain->sql, out, &window.keys));
    return tv_sql_mutate(domain->sql, window.results, window.keys, &out->node);
}

tv_status tv_sql_lift(const struct tv_sql_domain *domain, const struct tv_node *node,
                      struct tv_sql_lifted *out)
{
    static const struct tv_multi_join_spec alone = {TV_AS_WRITTEN, 1};
    const enum tv_sql_shape shape = tv_sql_shape_of(node);
    if (shape != TV_SHAPE_ONE_ROW && !tv_sql_plan_depends(node, domain->params))
        return lift_product(domain, &(struct tv_node){.n_inputs = 1, .inputs = &node}, alone, out);
    switch (shape) {
    case TV_SHAPE_ONE_ROW:
        return tv_sql_use_domain(domain, out);
    case TV_SHAPE_FILTER:
        return lift_product(domain, node, alone, out);
    case TV_SHAPE_PRODUCT:
        return lift_product(domain, node, *(const struct tv_multi_join_spec *)node->spec, out);
    case TV_SHAPE_JOIN:
        return lift_join(domain, node, out);
    case TV_SHAPE_PROJECTION:
    case TV_SHAPE_ITEMS:
    case TV_SHAPE_SORT:
        return lift_step(domain, node, out);
    case TV_SHAPE_WINDOW:
        return lift_window(domain, node, out);
    case TV_SHAPE_GROUP:
    case TV_SHAPE_TOTAL:
        return lift_group(domain, node, out);
    case TV_SHAPE_LIMIT:
        return lift_limit(domain, node, out);
    case TV_SHAPE_OFFSET:
        return lift_offset(domain, node, out);
    case TV_SHAPE_STACK:
        return lift_stack(domain, node, out);
    case TV_SHAPE_DEPENDENT:
        return lift_dependent(domain, node, out);
    case TV_SHAPE_CORRELATED:
        return lift_source(domain, node, out);
    case TV_SHAPE_RECURSION:
        return lift_recursion(domain, node, out);
    case TV_SHAPE_OTHER:
        break;
    }
    return tv_fail(domain->sql->err, TV_ERR_UNSUPPORTED, "%s is not supported in a correlated subquery",
                   node->class->name);
}
