/* The select list: its stars, and the names of its columns. */
#include "base/list.h"
#include "sql/binder.h"

struct listing {
    struct tv_sql_block *block;
    struct tv_sql_name_set names;
    struct tv_terms columns;
};

static tv_status add_output(struct listing *list, const char *name, const struct tv_expr *value)
{
    struct tv_sql *const sql = list->block->sql;
    return tv_sql_add_term(sql, &list->columns, tv_sql_claim(sql->arena, &list->names, name), value);
}

/* Gives each column that a change names that change. */
static tv_status place_change(const struct tv_sql_block *block, const char *table,
                              const struct tv_sql_change *change, const struct tv_sql_change **by_column)
{
    struct tv_sql_expr reference = *change->column;
    bool is_placed = false;
    if (!reference.table) reference.table = table;
    for (size_t i = 0; i < block->scope.count; i++) {
        const struct tv_sql_column *named = NULL;
        TV_TRY(tv_sql_find_column(block->sql, (struct tv_sql_scope){1, &block->scope.at[i]}, &reference,
                                  &named));
        if (!named || !tv_sql_is_of_table(named, table)) continue;
        if (by_column[i]) {
            tv_fail(block->sql->err, TV_ERR_DUPLICATE_COLUMN, "column \"%s\" is named twice after *",
                    named->name);
            return tv_sql_point(block->sql, reference.at);
        }
        by_column[i] = change;
        is_placed = true;
    }
    return is_placed ? TV_OK : tv_sql_fail_column(block, block->scope, &reference);
}

static tv_status expand_star(struct listing *list, const struct tv_sql_item *item)
{
    struct tv_sql_block *const block = list->block;
    const struct tv_sql *const sql = block->sql;
    const struct tv_sql_expr *const star = item->expr;
    TV_AUTO_FREE const struct tv_sql_change **changes =
        tv_alloc_zeroed(block->scope.count, sizeof(struct tv_sql_change *));
    TV_NEED(changes, sql->err);
    for (size_t i = 0; i < item->changes.count; i++)
        TV_TRY(place_change(block, star->table, &item->changes.at[i], changes));
    bool has_any = false;
    for (size_t i = 0; i < block->scope.count; i++) {
        const struct tv_sql_column *const column = &block->scope.at[i];
        const struct tv_sql_change *const change = changes[i];
        if (!tv_sql_is_of_table(column, star->table)) continue;
        has_any = true;
        if (change && !change->value && !change->name) continue;
        const struct tv_expr *value = NULL;
        TV_TRY(change && change->value ? tv_sql_translate(block, change->value, &value)
                                       : tv_sql_mention(block, column, star->at, &value));
        TV_TRY(add_output(list, change && change->name ? change->name : column->name, value));
    }
    if (list->columns.count > TV_MAX_COLUMNS)
        return tv_fail(sql->err, TV_ERR_CAPACITY, "the result has more than %zu columns", TV_MAX_COLUMNS);
    if (has_any) return TV_OK;
    if (star->table) return tv_sql_fail_column(&(struct tv_sql_block){.sql = block->sql}, block->scope, star);
    tv_fail(sql->err, TV_ERR_SYNTAX, "* needs a FROM");
    tv_hint(sql->err, "FROM stdin reads standard input");
    return tv_sql_point(sql, star->at);
}

/* Items that are structs give a column for each member. */
static tv_status expand_unnest(struct listing *list, const struct tv_sql_item *item)
{
    struct tv_sql_block *const block = list->block;
    const char *const name = item->alias ? item->alias : item->text;
    struct tv_exprs columns = {0};
    TV_TRY(tv_sql_translate_unnest(block, item->expr, name, &columns));
    for (size_t i = 0; i < columns.count; i++)
        TV_TRY(add_output(list, columns.at[i]->text, columns.at[i]));
    if (item->alias && strcmp(columns.at[0]->text, name) == 0)
        TV_NEED(TV_PUSH(block->sql->arena, block->aliases, (struct tv_sql_alias){item, columns.at[0], 1}),
                block->sql->err);
    return TV_OK;
}

static tv_status translate_item(struct listing *list, const struct tv_sql_item *item)
{
    struct tv_sql_block *const block = list->block;
    const struct tv_sql *const sql = block->sql;
    const size_t n_before = sql->n_translated;
    const struct tv_expr *value = NULL;
    const struct tv_sql_column *column = NULL;
    if (tv_sql_is_unnest(item->expr)) return expand_unnest(list, item);
    TV_TRY(tv_sql_translate(block, item->expr, &value));
    TV_TRY(tv_sql_check_result(block, item->expr, value));
    if (item->alias) {
        const struct tv_sql_alias alias = {item, value, sql->n_translated - n_before};
        TV_NEED(TV_PUSH(sql->arena, block->aliases, alias), sql->err);
        return add_output(list, item->alias, value);
    }
    if (item->expr->kind != TV_SQL_COLUMN) return add_output(list, item->text, value);
    TV_TRY(tv_sql_find_column(sql, block->scope, item->expr, &column));
    return add_output(list, column ? column->name : item->expr->name, value);
}

tv_status tv_sql_translate_items(struct tv_sql_block *block, const struct tv_sql_select *select,
                                 struct tv_terms *out)
{
    struct listing *const list = TV_NEW(block->sql->arena, struct listing);
    TV_NEED(list, block->sql->err);
    list->block = block;
    for (const struct tv_sql_item *item = select->items.at; item != TV_END(select->items); item++)
        TV_TRY((item->expr->kind == TV_SQL_STAR ? expand_star : translate_item)(list, item));
    *out = list->columns;
    if (out->count > 0) return TV_OK;
    tv_fail(block->sql->err, TV_ERR_SYNTAX, "EXCLUDE leaves no column");
    return tv_sql_point(block->sql, select->items.at[0].expr->at);
}
