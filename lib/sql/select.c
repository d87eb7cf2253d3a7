/* One SELECT. All its clauses are translated first, since they decide whether the order of its joins can
 * show. */
#include "expr/function.h"
#include "sql/binder.h"
#include "value/parse.h"

#include <strings.h>

struct selection {
    struct tv_sql_block block;
    const struct tv_sql_select *syntax;
    const struct tv_sql_query *query;
    struct tv_sql_product product;
    struct tv_terms columns;
    struct tv_sql_grouping grouping;
    bool is_grouped;
    const struct tv_expr *having;
    const struct tv_expr *qualify;
    struct tv_terms distinct_on;
    struct tv_terms order;
};

static void enter_clause(struct tv_sql_block *block, const char *bars_aggregates, const char *bars_windows)
{
    block->bars_aggregates = bars_aggregates;
    block->bars_windows = bars_windows;
}

/* The column of the result that a key names by position or, if `by_name`, by name. *out is NULL for
 * neither. */
static tv_status find_output(const struct selection *s, const struct tv_sql_expr *key, bool by_name,
                             const struct tv_term **out)
{
    *out = NULL;
    for (size_t i = 0; by_name && key->kind == TV_SQL_COLUMN && !key->table && i < s->columns.count; i++) {
        const struct tv_term *const column = &s->columns.at[i];
        if (strcmp(column->name, key->name) == 0 || (!*out && strcasecmp(column->name, key->name) == 0))
            *out = column;
    }
    if (key->kind != TV_SQL_VALUE || key->value->kind == TV_EXPR_NULL) return TV_OK;
    const struct tv_sql *const sql = s->block.sql;
    const char *const text = key->value->kind == TV_EXPR_ARGUMENT ? key->value->value : key->value->text;
    int64_t position = 0;
    if (key->value->kind != TV_EXPR_TEXT && tv_parse_int(text, strlen(text), &position) && position >= 1 &&
        (uint64_t)position <= s->columns.count) {
        *out = &s->columns.at[position - 1];
        return TV_OK;
    }
    tv_fail(sql->err, TV_ERR_SYNTAX, "%s is not the position of a column, from 1 to %zu",
            tv_quote_text(text).text, s->columns.count);
    if (key->value->kind == TV_EXPR_TEXT)
        tv_hint(sql->err, "single quotes make text; put a name in double quotes");
    return tv_sql_point(sql, key->at);
}

/* Whether it has no aggregate and no window. Sets *varies if it reads a column of the tables. */
static bool can_be_key(const struct tv_sql_block *block, const struct tv_expr *tree, bool *varies)
{
    const struct tv_sql_pending *const pending = tv_sql_pending_of(block, tree);
    for (size_t i = 0; pending && i < pending->inputs.count; i++)
        if (!can_be_key(block, pending->inputs.at[i], varies)) return false;
    if (pending) return pending->source != NULL;
    *varies |= tree->kind == TV_EXPR_COLUMN && !tv_sql_is_param(block, tree);
    for (size_t i = 0; i < tree->n_args; i++)
        if (!can_be_key(block, tree->args[i], varies)) return false;
    return tree->kind != TV_EXPR_CALL || tree->function->kind == TV_SCALAR;
}

/* In GROUP BY, a column of the tables hides an alias. */
static tv_status translate_group_key(struct selection *s, const struct tv_sql_expr *key)
{
    const struct tv_sql *const sql = s->block.sql;
    const struct tv_sql_column *column = NULL;
    const struct tv_term *output = NULL;
    if (key->kind == TV_SQL_COLUMN) TV_TRY(tv_sql_find_column(sql, s->block.scope, key, &column));
    TV_TRY(find_output(s, key, !column, &output));
    bool varies = false;
    if (output && !can_be_key(&s->block, output->expr, &varies)) {
        tv_fail(sql->err, TV_ERR_SYNTAX, "an aggregate or a window cannot stand in GROUP BY");
        return tv_sql_point(sql, key->at);
    }
    if (output) return tv_sql_add_group_key(&s->grouping, output->expr, output->name);
    const struct tv_expr *value = NULL;
    TV_TRY(tv_sql_translate(&s->block, key, &value));
    return tv_sql_add_group_key(&s->grouping, value, NULL);
}

static tv_status translate_groups(struct selection *s)
{
    enter_clause(&s->block, "GROUP BY", "GROUP BY");
    for (size_t set = 0; set < s->syntax->group.count; set++) {
        TV_NEED(TV_PUSH(s->block.sql->arena, s->grouping.sets, (struct tv_sql_key_set){0}),
                s->block.sql->err);
        for (size_t i = 0; i < s->syntax->group.at[set].count; i++)
            TV_TRY(translate_group_key(s, s->syntax->group.at[set].at[i]));
    }
    for (size_t i = 0; s->syntax->group_all && i < s->columns.count; i++) {
        bool varies = false;
        if (can_be_key(&s->block, s->columns.at[i].expr, &varies) && varies)
            TV_TRY(tv_sql_add_group_key(&s->grouping, s->columns.at[i].expr, s->columns.at[i].name));
    }
    if (!s->syntax->having) return TV_OK;
    enter_clause(&s->block, NULL, "HAVING");
    s->block.having_keys = &s->grouping.keys;
    TV_TRY(tv_sql_translate(&s->block, s->syntax->having, &s->having));
    s->block.having_keys = NULL;
    return TV_OK;
}

/* As a whole key of ORDER BY or DISTINCT ON, an alias hides a column of the tables. */
static tv_status translate_key(struct selection *s, const struct tv_sql_expr *key, const struct tv_expr **out)
{
    const struct tv_term *output = NULL;
    TV_TRY(find_output(s, key, true, &output));
    if (!output) return tv_sql_translate(&s->block, key, out);
    *out = output->expr;
    return TV_OK;
}

static tv_status translate_order(struct selection *s)
{
    struct tv_sql *const sql = s->block.sql;
    const struct tv_expr *value = NULL;
    for (size_t i = 0; i < s->syntax->distinct_on.count; i++) {
        TV_TRY(translate_key(s, s->syntax->distinct_on.at[i], &value));
        TV_TRY(tv_sql_add_term(sql, &s->distinct_on, value->text, value));
    }
    for (size_t i = 0; i < s->query->order.count; i++) {
        const struct tv_sql_key *const key = &s->query->order.at[i];
        const bool is_all = key->expr->kind == TV_SQL_STAR && !key->expr->table;
        for (size_t c = 0; is_all && c < s->columns.count; c++)
            TV_TRY(tv_sql_add_sort_key(sql, &s->order, s->columns.at[c].expr, key));
        if (is_all) continue;
        TV_TRY(translate_key(s, key->expr, &value));
        TV_TRY(tv_sql_add_sort_key(sql, &s->order, value, key));
    }
    return TV_OK;
}

static tv_status regroup_result(struct selection *s, struct tv_sql_grouping *grouping)
{
    for (size_t i = 0; i < s->columns.count; i++)
        TV_TRY(tv_sql_regroup(grouping, s->columns.at[i].name, &s->columns.at[i].expr));
    for (size_t i = 0; i < s->order.count; i++)
        TV_TRY(tv_sql_regroup(grouping, NULL, &s->order.at[i].expr));
    for (size_t i = 0; i < s->distinct_on.count; i++)
        TV_TRY(tv_sql_regroup(grouping, NULL, &s->distinct_on.at[i].expr));
    return TV_OK;
}

static tv_status translate_clauses(struct selection *s)
{
    enter_clause(&s->block, NULL, NULL);
    TV_TRY(tv_sql_translate_items(&s->block, s->syntax, &s->columns));
    if (s->syntax->where) {
        const struct tv_expr *where = NULL;
        enter_clause(&s->block, "WHERE", "WHERE");
        TV_TRY(tv_sql_translate(&s->block, s->syntax->where, &where));
        TV_NEED(tv_expr_split(s->block.sql->arena, where, &s->product.conditions), s->block.sql->err);
    }
    s->grouping = (struct tv_sql_grouping){.block = &s->block, .at = s->syntax->items.at[0].expr->at};
    TV_TRY(translate_groups(s));
    enter_clause(&s->block, NULL, NULL);
    if (s->syntax->qualify) TV_TRY(tv_sql_translate(&s->block, s->syntax->qualify, &s->qualify));
    TV_TRY(translate_order(s));
    s->is_grouped =
        s->block.has_aggregate || s->grouping.keys.count > 0 || s->grouping.sets.count > 0 || s->having;
    if (!s->is_grouped) return TV_OK;
    TV_TRY(regroup_result(s, &s->grouping));
    if (s->qualify) TV_TRY(tv_sql_regroup(&s->grouping, NULL, &s->qualify));
    return s->having ? tv_sql_regroup(&s->grouping, NULL, &s->having) : TV_OK;
}

static bool is_sliced(const struct tv_sql_query *query)
{
    return query->offset > 0 || query->limit != TV_ALL_ROWS;
}

static bool is_set(const struct selection *s)
{
    return s->query->is_set && !is_sliced(s->query);
}

/* Whether the order of the joined rows can show in anything but the order of the groups. */
static bool shows_row_order(const struct selection *s)
{
    for (size_t i = 0; i < s->block.pending.count; i++)
        if (s->block.pending.at[i]->syntax->over) return true;
    for (size_t i = 0; i < s->grouping.results.count; i++)
        if (!tv_expr_ignores_order(s->grouping.results.at[i].expr)) return true;
    return s->distinct_on.count > 0 || (!is_set(s) && (!s->is_grouped || s->syntax->distinct));
}

static bool is_sorted_by(const struct selection *s, const struct tv_field *key)
{
    for (size_t i = 0; i < s->order.count; i++)
        if (tv_expr_id(s->order.at[i].expr) == key->id) return true;
    return false;
}

/* Any order of the joins will do if it cannot change the result. A list with commas has no left and right, so
 * there the groups' keys break the ties of ORDER BY. */
static tv_status find_join_order(struct selection *s, enum tv_join_order *order)
{
    *order = s->syntax->has_commas ? TV_TIED_FIRST : TV_AS_WRITTEN;
    if (shows_row_order(s)) return TV_OK;
    for (size_t i = 0; !is_set(s) && i < s->grouping.keys.count; i++) {
        const struct tv_field *const key = s->grouping.keys.at[i].column;
        if (is_sorted_by(s, key)) continue;
        if (!s->syntax->has_commas || s->order.count == 0) return TV_OK;
        TV_TRY(tv_sql_add_term(s->block.sql, &s->order, key->name, tv_expr_column(s->block.sql->arena, key)));
    }
    *order = TV_ANY_JOIN_ORDER;
    return TV_OK;
}

static tv_status apply_groups(struct selection *s, struct tv_sql_table *table)
{
    struct tv_exprs conditions = {0};
    TV_TRY(tv_sql_apply_grouping(&s->grouping, &table->node));
    TV_NEED(tv_expr_split(s->block.sql->arena, s->having, &conditions), s->block.sql->err);
    table->is_one_row = s->grouping.keys.count == 0 && s->grouping.sets.count <= 1 && !s->having;
    return tv_sql_restrict(&s->block, conditions, &table->node);
}

/* Every window sees the rows that QUALIFY drops. The condition may share a subquery with the select list. */
static tv_status apply_qualify(struct selection *s, const struct tv_node **node)
{
    struct tv_exprs conditions = {0};
    for (size_t i = 0; i < s->block.pending.count; i++) {
        const struct tv_sql_pending *const pending = s->block.pending.at[i];
        if (pending->syntax->over && !pending->regrouped)
            TV_TRY(tv_sql_provide(&s->block, pending->column, node));
    }
    TV_TRY(tv_sql_provide(&s->block, s->qualify, node));
    TV_NEED(tv_expr_split(s->block.sql->arena, s->qualify, &conditions), s->block.sql->err);
    return tv_sql_restrict(&s->block, conditions, node);
}

static tv_status apply_distinct(struct selection *s, const struct tv_node **node)
{
    struct tv_sql_grouping distinct = {.block = &s->block, .by_distinct = true};
    distinct.at = s->query->order.count ? s->query->order.at[0].expr->at : s->grouping.at;
    for (size_t i = 0; i < s->columns.count; i++)
        TV_TRY(tv_sql_add_group_key(&distinct, s->columns.at[i].expr, s->columns.at[i].name));
    TV_TRY(regroup_result(s, &distinct));
    return tv_sql_apply_grouping(&distinct, node);
}

static tv_status finish(struct selection *s, struct tv_sql_table *table)
{
    struct tv_sql *const sql = s->block.sql;
    enum tv_join_order order;
    *table = (struct tv_sql_table){0};
    TV_TRY(translate_clauses(s));
    TV_TRY(find_join_order(s, &order));
    TV_TRY(tv_sql_join_inner(&s->block, &s->product, order, &table->node));
    table->is_one_row = !s->syntax->from && !s->syntax->where && table->node->schema->n_fields == 0;
    if (s->is_grouped) TV_TRY(apply_groups(s, table));
    if (s->qualify) TV_TRY(apply_qualify(s, &table->node));
    if (s->syntax->distinct) TV_TRY(apply_distinct(s, &table->node));
    TV_TRY(tv_sql_provide_terms(&s->block, s->columns, &table->node));
    TV_TRY(tv_sql_provide_terms(&s->block, s->order, &table->node));
    TV_TRY(tv_sql_provide_terms(&s->block, s->distinct_on, &table->node));
    TV_TRY(tv_sql_sort(sql, s->order, &table->node));
    if (s->distinct_on.count > 0)
        TV_TRY(tv_sql_slice(sql, (struct tv_slice_spec){.n_kept = 1}, s->distinct_on, &table->node));
    if (is_sliced(s->query))
        TV_TRY(tv_sql_slice(sql, (struct tv_slice_spec){s->query->offset, s->query->limit},
                            (struct tv_terms){0}, &table->node));
    table->is_one_row &= !is_sliced(s->query) && !s->qualify && !s->block.unnest;
    table->at_most_one_row = s->query->limit <= 1;
    struct tv_terms columns = {0};
    for (size_t i = 0; i < s->columns.count; i++)
        TV_TRY(tv_sql_add_key(&s->block, &columns, s->columns.at[i].name, s->columns.at[i].expr));
    return tv_sql_select(sql, columns, &table->node);
}

static struct selection *new_selection(struct tv_sql *sql, const struct tv_sql_select *select,
                                       const struct tv_sql_query *query)
{
    struct selection *const s = TV_NEW(sql->arena, struct selection);
    if (!s) return NULL;
    s->block.sql = sql;
    s->block.outer = sql->outer;
    s->syntax = select;
    s->query = query;
    return s;
}

tv_status tv_sql_bind_select(struct tv_sql *sql, const struct tv_sql_select *select,
                             const struct tv_sql_query *query, struct tv_sql_table *out)
{
    struct selection *const s = new_selection(sql, select, query);
    TV_NEED(s, sql->err);
    TV_TRY(tv_sql_bind_from(&s->block, select->from, &s->product));
    return finish(s, out);
}

tv_status tv_sql_order_table(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *table)
{
    if (query->order.count == 0 && !is_sliced(query)) return TV_OK;
    const struct tv_sql_expr star = {.kind = TV_SQL_STAR, .at = query->parts.at[0].at};
    const struct tv_sql_select all = {.items = {1, &(struct tv_sql_item){.expr = &star}}};
    struct selection *const s = new_selection(sql, &all, query);
    TV_NEED(s, sql->err);
    TV_TRY(tv_sql_add_table(&s->block, table->node, NULL, &s->product));
    return finish(s, table);
}
