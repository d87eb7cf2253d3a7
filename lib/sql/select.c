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
    struct tv_sql_name_set names;
    struct tv_terms columns;
    struct tv_sql_grouping grouping;
    bool is_grouped;
    const struct tv_expr *having;
    struct tv_terms order;
};

static tv_status add_output(struct selection *s, const char *name, const struct tv_expr *value)
{
    struct tv_sql *const sql = s->block.sql;
    return tv_sql_add_term(sql, &s->columns, tv_sql_claim(sql->arena, &s->names, name), value);
}

static tv_status expand_star(struct selection *s, const struct tv_sql_expr *star)
{
    const size_t n_before = s->columns.count;
    for (size_t i = 0; i < s->block.scope.count; i++) {
        const struct tv_sql_column *const column = &s->block.scope.at[i];
        if (!tv_sql_is_of_table(column, star->table)) continue;
        const struct tv_expr *value = NULL;
        TV_TRY(tv_sql_mention(&s->block, column, star->at, &value));
        TV_TRY(add_output(s, column->name, value));
    }
    if (s->columns.count > TV_MAX_COLUMNS)
        return tv_fail(s->block.sql->err, TV_ERR_CAPACITY, "the result has more than %zu columns",
                       TV_MAX_COLUMNS);
    if (s->columns.count > n_before) return TV_OK;
    if (star->table) return tv_sql_fail_column(&s->block, s->block.scope, star);
    tv_fail(s->block.sql->err, TV_ERR_SYNTAX, "* needs a FROM");
    tv_hint(s->block.sql->err, "FROM stdin reads standard input");
    return tv_sql_point(s->block.sql, star->at);
}

static tv_status translate_item(struct selection *s, const struct tv_sql_item *item)
{
    if (item->expr->kind == TV_SQL_STAR) return expand_star(s, item->expr);
    const struct tv_expr *value = NULL;
    const struct tv_sql_column *column = NULL;
    TV_TRY(tv_sql_translate(&s->block, item->expr, &value));
    TV_TRY(tv_sql_check_result(&s->block, item->expr, value));
    if (item->expr->kind == TV_SQL_COLUMN)
        TV_TRY(tv_sql_find_column(s->block.sql, s->block.scope, item->expr, &column));
    return add_output(s, item->alias ? item->alias : column ? column->name : item->text, value);
}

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
    if (pending)
        return !pending->syntax->over &&
               (pending->inputs.count == 0 || can_be_key(block, pending->inputs.at[0], varies));
    *varies |= tree->kind == TV_EXPR_COLUMN;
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
    for (size_t i = 0; i < s->syntax->group.count; i++)
        TV_TRY(translate_group_key(s, s->syntax->group.at[i]));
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

static tv_status translate_order(struct selection *s)
{
    enter_clause(&s->block, NULL, NULL);
    for (size_t i = 0; i < s->query->order.count; i++) {
        const struct tv_sql_key *const key = &s->query->order.at[i];
        const struct tv_term *output = NULL;
        TV_TRY(find_output(s, key->expr, true, &output));
        const struct tv_expr *value = output ? output->expr : NULL;
        if (!output) TV_TRY(tv_sql_translate(&s->block, key->expr, &value));
        TV_TRY(tv_sql_add_sort_key(s->block.sql, &s->order, value, key));
    }
    return TV_OK;
}

static tv_status regroup_result(struct selection *s, struct tv_sql_grouping *grouping)
{
    for (size_t i = 0; i < s->columns.count; i++)
        TV_TRY(tv_sql_regroup(grouping, s->columns.at[i].name, &s->columns.at[i].expr));
    for (size_t i = 0; i < s->order.count; i++)
        TV_TRY(tv_sql_regroup(grouping, NULL, &s->order.at[i].expr));
    return TV_OK;
}

static tv_status translate_clauses(struct selection *s)
{
    enter_clause(&s->block, NULL, NULL);
    for (size_t i = 0; i < s->syntax->items.count; i++)
        TV_TRY(translate_item(s, &s->syntax->items.at[i]));
    s->block.aliases = s->syntax;
    if (s->syntax->where) {
        const struct tv_expr *where = NULL;
        enter_clause(&s->block, "WHERE", "WHERE");
        TV_TRY(tv_sql_translate(&s->block, s->syntax->where, &where));
        TV_NEED(tv_expr_split(s->block.sql->arena, where, &s->product.conditions), s->block.sql->err);
    }
    s->grouping = (struct tv_sql_grouping){.block = &s->block, .at = s->syntax->items.at[0].expr->at};
    TV_TRY(translate_groups(s));
    TV_TRY(translate_order(s));
    s->is_grouped = s->block.has_aggregate || s->grouping.keys.count > 0 || s->having;
    if (!s->is_grouped) return TV_OK;
    TV_TRY(regroup_result(s, &s->grouping));
    return s->having ? tv_sql_regroup(&s->grouping, NULL, &s->having) : TV_OK;
}

/* Whether the order of the joined rows can show in anything but the order of the groups. */
static bool shows_row_order(const struct selection *s)
{
    for (size_t i = 0; i < s->block.pending.count; i++)
        if (s->block.pending.at[i]->syntax->over) return true;
    for (size_t i = 0; i < s->grouping.results.count; i++)
        if (!tv_expr_ignores_order(s->grouping.results.at[i].expr)) return true;
    return !s->is_grouped || s->syntax->distinct;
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
    for (size_t i = 0; i < s->grouping.keys.count; i++) {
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
    table->is_one_row = s->grouping.keys.count == 0 && !s->having;
    return tv_sql_restrict(&s->block, conditions, &table->node);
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
    if (s->is_grouped) TV_TRY(apply_groups(s, table));
    if (s->syntax->distinct) TV_TRY(apply_distinct(s, &table->node));
    TV_TRY(tv_sql_provide_terms(&s->block, s->columns, &table->node));
    TV_TRY(tv_sql_provide_terms(&s->block, s->order, &table->node));
    TV_TRY(tv_sql_sort(sql, s->order, &table->node));
    if (s->query->offset > 0 || s->query->limit != TV_ALL_ROWS) {
        const struct tv_slice_spec slice = {.n_skipped = s->query->offset, .n_kept = s->query->limit};
        TV_TRY(
            tv_sql_node(sql, (struct tv_node){&tv_slice_node, .spec = &slice}, sizeof slice, &table->node));
        table->is_one_row = false;
    }
    table->at_most_one_row = s->query->limit <= 1;
    return tv_sql_select(sql, s->columns, &table->node);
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
    if (query->order.count == 0 && query->offset == 0 && query->limit == TV_ALL_ROWS) return TV_OK;
    const struct tv_sql_expr star = {.kind = TV_SQL_STAR, .at = query->parts.at[0].at};
    const struct tv_sql_select all = {.items = {1, &(struct tv_sql_item){.expr = &star}}};
    struct selection *const s = new_selection(sql, &all, query);
    TV_NEED(s, sql->err);
    TV_TRY(tv_sql_add_table(&s->block, table->node, NULL, &s->product));
    return finish(s, table);
}
