/* Joins as they are written. The optimizer finds their keys and their order. */
#include "sql/unnest.h"

/* Conditions whose subqueries need the rows come after the join, and so see the fewest. */
static tv_status join_tables(struct tv_sql_block *block, struct tv_nodes inputs, struct tv_exprs conditions,
                             enum tv_join_order order, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_multi_join_spec spec = {order, inputs.count};
    struct tv_exprs plain = {0}, later = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const struct tv_expr *const condition = conditions.at[i];
        /* A condition may rely on an IN before it to keep away the rows that it would fail on. */
        const bool waits =
            tv_sql_needs_rows(block, condition) ||
            (later.count > 0 && tv_expr_can_fail(condition) && !tv_expr_is_call(condition, "=="));
        TV_NEED(TV_PUSH(sql->arena, *(waits ? &later : &plain), condition), sql->err);
        if (!waits && spec.n_tables > 1) TV_TRY(tv_sql_list_scalars(block, condition, &inputs));
    }
    struct tv_node join = {&tv_multi_join_node, &spec, .n_inputs = inputs.count, .inputs = inputs.at};
    *out = inputs.at[0];
    TV_TRY(tv_expr_all_of(sql->arena, plain, &join.condition, sql->err));
    TV_TRY(spec.n_tables > 1 ? tv_sql_node(sql, join, sizeof spec, out) : tv_sql_restrict(block, plain, out));
    return tv_sql_restrict(block, later, out);
}

/* Also through a pending column. */
static bool reads_table(const struct tv_sql_block *block, const struct tv_expr *tree,
                        const struct tv_node *table)
{
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    for (size_t i = 0; pending && i < pending->inputs.count; i++)
        if (reads_table(block, pending->inputs.at[i], table)) return true;
    for (size_t i = 0; i < tree->n_args; i++)
        if (reads_table(block, tree->args[i], table)) return true;
    return tree->column && tv_expr_reads_any(tree, table->schema);
}

/* Moves the conditions that read no table from `end` on. */
static tv_status take_ready(const struct tv_sql_block *block, const struct tv_sql_product *product,
                            size_t end, struct tv_exprs *conditions, struct tv_exprs *ready)
{
    const struct tv_exprs all = *conditions;
    *conditions = (struct tv_exprs){0};
    for (size_t i = 0; i < all.count; i++) {
        bool waits = false;
        for (size_t t = end; t < product->tables.count && !waits; t++)
            waits = reads_table(block, all.at[i], product->tables.at[t].node);
        TV_NEED(TV_PUSH(block->sql->arena, *(waits ? conditions : ready), all.at[i]), block->sql->err);
    }
    return TV_OK;
}

/* The sides of an outer join were joined as written, since the rest of the query was not known then. */
static tv_status free_order(struct tv_sql *sql, const struct tv_node **node)
{
    const enum tv_sql_shape shape = tv_sql_shape_of(*node);
    if (shape == TV_SHAPE_PRODUCT) {
        struct tv_multi_join_spec spec = *(const struct tv_multi_join_spec *)(*node)->spec;
        struct tv_node join = **node;
        spec.order = TV_ANY_JOIN_ORDER;
        join.spec = &spec;
        TV_TRY(tv_node_new(sql->arena, join, sizeof spec, node, sql->err));
    } else if (shape != TV_SHAPE_JOIN && shape != TV_SHAPE_FILTER) {
        return TV_OK;
    }
    /* Of equal keys, an as-of join takes the last. */
    const bool is_asof =
        shape == TV_SHAPE_JOIN && ((const struct tv_join_spec *)(*node)->spec)->kind == TV_JOIN_ASOF;
    for (size_t i = 0; i < (*node)->n_inputs - is_asof; i++) {
        const struct tv_node *input = (*node)->inputs[i];
        TV_TRY(free_order(sql, &input));
        TV_TRY(tv_node_set_input(sql->arena, node, i, input, sql->err));
    }
    return TV_OK;
}

/* The tables before a lateral one are joined first, and become one with it. */
tv_status tv_sql_join_inner(struct tv_sql_block *block, const struct tv_sql_product *product,
                            enum tv_join_order order, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    struct tv_nodes tables = {0};
    struct tv_exprs conditions = product->conditions;
    for (size_t i = 0; i < product->tables.count; i++) {
        const struct tv_sql_factor *const factor = &product->tables.at[i];
        const struct tv_node *table = factor->node;
        if (order == TV_ANY_JOIN_ORDER) TV_TRY(free_order(sql, &table));
        if (factor->params.count > 0) {
            struct tv_exprs ready = {0};
            TV_TRY(take_ready(block, product, i, &conditions, &ready));
            TV_TRY(join_tables(block, tables, ready, order, &table));
            TV_TRY(tv_sql_dependent_join(sql, (struct tv_sql_dependence){.kind = TV_JOIN_INNER},
                                         factor->params, NULL, factor->node, &table));
            tables = (struct tv_nodes){0};
        }
        TV_NEED(TV_PUSH(sql->arena, tables, table), sql->err);
    }
    return join_tables(block, tables, conditions, order, out);
}

/* A bit for each side whose columns the tree reads. */
static unsigned sides_read(const struct tv_sql_block *block, const struct tv_expr *tree,
                           const struct tv_node *const *sides)
{
    return (unsigned)reads_table(block, tree, sides[0]) | (unsigned)reads_table(block, tree, sides[1]) << 1;
}

static bool has_subquery_of_both(const struct tv_sql_block *block, const struct tv_expr *tree,
                                 const struct tv_node *const *sides)
{
    for (size_t i = 0; i < tree->n_args; i++)
        if (has_subquery_of_both(block, tree->args[i], sides)) return true;
    return tv_sql_pending_of(block, tree) && sides_read(block, tree, sides) == 3;
}

static tv_status provide_on_sides(struct tv_sql_block *block, const struct tv_expr *tree,
                                  const struct tv_node **sides)
{
    const unsigned read = sides_read(block, tree, sides);
    if (read != 3) return tv_sql_provide(block, tree, &sides[read == 2]);
    for (size_t i = 0; i < tree->n_args; i++)
        TV_TRY(provide_on_sides(block, tree->args[i], sides));
    return TV_OK;
}

static tv_status join_on_equal(struct tv_sql *sql, enum tv_join_kind kind,
                               const struct tv_expr *const keys[2], const struct tv_node *right,
                               const struct tv_node **node)
{
    struct tv_node join = {0};
    TV_TRY(tv_sql_fill(sql, "a == b", keys, &join.condition));
    return tv_sql_join(sql, kind, join, right, node);
}

/* A second use of a table, which has the ids of the first. Only one of the two may reach the steps above. */
static tv_status use_again(struct tv_sql *sql, struct tv_sql_source *source, const struct tv_node **out)
{
    TV_TRY(tv_sql_use(sql, source, out));
    return tv_sql_relabel(sql, source->table.node->schema, out);
}

/* For a subquery that needs both sides: the inner join gives the numbers of the rows that match, and each
 * side is joined to those pairs. */
static tv_status join_by_pairs(struct tv_sql_block *block, const struct tv_sql_product *product,
                               enum tv_join_kind kind, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_node *again[2], *pairs = NULL;
    struct tv_sql_factor tables[] = {product->tables.at[0], product->tables.at[1]};
    const struct tv_expr *numbers[2][2] = {{NULL, NULL}, {NULL, NULL}};
    struct tv_terms matches = {0};
    for (size_t side = 0; side < 2; side++) {
        struct tv_sql_source *source = NULL;
        TV_TRY(tv_sql_number_rows(sql, &tables[side].node, &numbers[side][0]));
        TV_TRY(tv_sql_define(sql, &matches, "match", numbers[side][0], &numbers[side][1]));
        TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = tables[side].node}, &source));
        TV_TRY(tv_sql_use(sql, source, &tables[side].node));
        TV_TRY(use_again(sql, source, &again[side]));
    }
    TV_TRY(tv_sql_join_inner(block, &(struct tv_sql_product){{2, tables}, product->conditions}, TV_AS_WRITTEN,
                             &pairs));
    TV_TRY(tv_sql_select(sql, matches, &pairs));
    *out = again[0];
    if (kind == TV_JOIN_SEMI || kind == TV_JOIN_ANTI) return join_on_equal(sql, kind, numbers[0], pairs, out);
    TV_TRY(join_on_equal(sql, TV_JOIN_LEFT, numbers[0], pairs, out));
    return join_on_equal(sql, kind, numbers[1], again[1], out);
}

/* Adds a comparison of the two sides as a pair of keys. *turned says that the right side came first. */
static tv_status add_asof_keys(const struct tv_sql_block *block, const struct tv_sql_from *syntax,
                               const struct tv_expr *test, const struct tv_node *const *sides,
                               struct tv_node *join, bool *turned)
{
    const unsigned first = test ? sides_read(block, test->args[0], sides) : 0;
    if (!test || first * sides_read(block, test->args[1], sides) != 2) {
        tv_fail(block->sql->err, TV_ERR_UNSUPPORTED, "this condition of an ASOF join is not supported");
        tv_hint(block->sql->err, "it takes equalities of the two sides, and one of <, <=, > and >=");
        return tv_sql_point(block->sql, syntax->at);
    }
    *turned = first == 2;
    TV_TRY(tv_sql_add_term(block->sql, &join->keys, test->args[*turned]->text, test->args[*turned]));
    return tv_sql_add_term(block->sql, &join->right_keys, test->args[!*turned]->text, test->args[!*turned]);
}

static bool is_inequality(const struct tv_expr *test)
{
    return tv_expr_is_call(test, "<") || tv_expr_is_call(test, "<=") || tv_expr_is_call(test, ">") ||
           tv_expr_is_call(test, ">=");
}

static tv_status join_asof(struct tv_sql_block *block, const struct tv_sql_from *syntax,
                           struct tv_exprs conditions, const struct tv_node *const *sides,
                           const struct tv_node **out)
{
    struct tv_join_spec spec = {.asof.is_inner = syntax->join == TV_JOIN_INNER};
    struct tv_node join = {.spec = &spec};
    const struct tv_expr *ordered = NULL;
    bool turned = false;
    for (size_t i = 0; i < conditions.count; i++) {
        const struct tv_expr *const test = conditions.at[i];
        if (!ordered && is_inequality(test))
            ordered = test;
        else
            TV_TRY(add_asof_keys(block, syntax, tv_expr_is_call(test, "==") ? test : NULL, sides, &join,
                                 &turned));
    }
    TV_TRY(add_asof_keys(block, syntax, ordered, sides, &join, &turned));
    spec.asof.direction = (ordered->text[0] == '>') != turned ? TV_ASOF_BACKWARD : TV_ASOF_FORWARD;
    spec.asof.is_strict = ordered->text[1] != '=';
    return tv_sql_join(block->sql, TV_JOIN_ASOF, join, sides[1], out);
}

static tv_status fail_join(const struct tv_sql *sql, const struct tv_sql_from *syntax, const char *what)
{
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "%s is not supported in this kind of join", what);
    return tv_sql_point(sql, syntax->at);
}

tv_status tv_sql_join_outer(struct tv_sql_block *block, const struct tv_sql_product *product,
                            const struct tv_sql_from *syntax, const struct tv_node **out)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_node *sides[] = {product->tables.at[0].node, product->tables.at[1].node};
    const struct tv_terms params = product->tables.at[1].params;
    const enum tv_join_kind kind = syntax->join;
    if (params.count > 0 && (syntax->is_asof || kind == TV_JOIN_RIGHT || kind == TV_JOIN_FULL))
        return fail_join(sql, syntax, "a right side that names columns of the left one");
    struct tv_node join = {0};
    TV_TRY(tv_expr_all_of(sql->arena, product->conditions, &join.condition, sql->err));
    if (has_subquery_of_both(block, join.condition, sides))
        return params.count > 0 || syntax->is_asof ? fail_join(sql, syntax, "a subquery of both sides")
                                                   : join_by_pairs(block, product, kind, out);
    TV_TRY(provide_on_sides(block, join.condition, sides));
    *out = sides[0];
    if (syntax->is_asof) return join_asof(block, syntax, product->conditions, sides, out);
    if (params.count == 0) return tv_sql_join(sql, kind, join, sides[1], out);
    return tv_sql_dependent_join(sql, (struct tv_sql_dependence){.kind = kind}, params, join.condition,
                                 sides[1], out);
}
