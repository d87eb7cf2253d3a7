/* FROM: the tables, and what their columns are called. */
#include "sql/lower.h"

#include <strings.h>

static tv_status give_names(struct tv_sql *sql, const struct tv_sql_from *from, struct tv_sql_table *table)
{
    if (from->columns.count <= table->names.count) return tv_sql_rename(sql, from->columns, table);
    tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "\"%s\" is given %zu names for %zu columns", from->alias,
            from->columns.count, table->names.count);
    return tv_sql_point(sql, from->at);
}

tv_status tv_sql_lower_derived(struct tv_sql *sql, const struct tv_sql_from *from, struct tv_sql_table *out)
{
    TV_TRY(tv_sql_lower_query(sql, from->query, out));
    return give_names(sql, from, out);
}

static tv_status find_table(struct tv_sql *sql, const struct tv_sql_from *from, struct tv_sql_table *out)
{
    if (from->kind == TV_SQL_DERIVED) return tv_sql_lower_derived(sql, from, out);
    const struct tv_sql_with *with = from->kind == TV_SQL_NAMED ? sql->with : NULL;
    while (with && strcasecmp(with->name, from->name) != 0)
        with = with->earlier;
    if (with)
        *out = with->table;
    else
        TV_TRY(tv_sql_open(sql, from, out));
    return give_names(sql, from, out);
}

/* 'data/sales.csv.gz' is called sales. */
static const char *stem_of(struct tv_arena *arena, const char *path)
{
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    return tv_arena_text(arena, name, strcspn(name, "."));
}

tv_status tv_sql_add_table(struct tv_sql_block *block, struct tv_sql_table table, const char *alias,
                           struct tv_sql_product *product)
{
    struct tv_sql *const sql = block->sql;
    struct tv_sql_names ids = {0};
    block->scope = (struct tv_sql_scope){0};
    for (size_t i = 0; i < table.names.count; i++) {
        const char *const id = tv_sql_claim(sql->arena, &block->ids, table.names.at[i]);
        const struct tv_sql_column column = {
            .table = alias, .name = table.names.at[i], .value = tv_expr_leaf(sql->arena, TV_EXPR_COLUMN, id)};
        TV_NEED(column.value && TV_PUSH(sql->arena, ids, id) && TV_PUSH(sql->arena, block->scope, column),
                sql->err);
    }
    TV_TRY(tv_sql_rename(sql, ids, &table));
    TV_NEED(TV_PUSH(sql->arena, product->tables, table), sql->err);
    return TV_OK;
}

static tv_status add_table(struct tv_sql_block *block, const struct tv_sql_from *from,
                           struct tv_sql_product *product)
{
    struct tv_sql *const sql = block->sql;
    struct tv_sql_table table;
    TV_TRY(find_table(sql, from, &table));
    const char *alias = from->alias;
    if (!alias && from->name) TV_NEED(alias = stem_of(sql->arena, from->name), sql->err);
    return tv_sql_add_table(block, table, alias, product);
}

static bool has_part(const struct tv_expr *condition, const struct tv_expr *part)
{
    if (tv_expr_is_call(condition, "&&"))
        return has_part(condition->args[0], part) || has_part(condition->args[1], part);
    if (tv_expr_is_call(condition, "||"))
        return has_part(condition->args[0], part) && has_part(condition->args[1], part);
    return tv_expr_equal(condition, part);
}

/* An equality of columns that every branch of an OR has can still be a join's key. */
static tv_status add_common_equalities(const struct tv_sql *sql, const struct tv_expr *whole,
                                       const struct tv_expr *part, struct tv_sql_trees *conditions)
{
    if (tv_expr_is_call(part, "&&")) TV_TRY(add_common_equalities(sql, whole, part->args[1], conditions));
    if (tv_expr_is_call(part, "&&") || tv_expr_is_call(part, "||"))
        return add_common_equalities(sql, whole, part->args[0], conditions);
    if (tv_expr_is_call(part, "==") && part->args[0]->kind == TV_EXPR_COLUMN &&
        part->args[1]->kind == TV_EXPR_COLUMN && has_part(whole, part))
        TV_NEED(TV_PUSH(sql->arena, *conditions, part), sql->err);
    return TV_OK;
}

tv_status tv_sql_add_conditions(const struct tv_sql *sql, const struct tv_expr *condition,
                                struct tv_sql_trees *conditions)
{
    if (tv_expr_is_call(condition, "&&")) {
        TV_TRY(tv_sql_add_conditions(sql, condition->args[0], conditions));
        return tv_sql_add_conditions(sql, condition->args[1], conditions);
    }
    if (tv_expr_is_call(condition, "||"))
        TV_TRY(add_common_equalities(sql, condition, condition, conditions));
    TV_NEED(TV_PUSH(sql->arena, *conditions, condition), sql->err);
    return TV_OK;
}

/* Hides the two columns that USING names, and puts one for both before the left one. */
static tv_status share_column(struct tv_sql_block *block, const struct tv_sql_expr *name,
                              enum tv_join_kind kind, struct tv_sql_scope scopes[2],
                              struct tv_sql_trees *conditions)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_sql_column *found[2];
    const struct tv_expr *values[2];
    for (size_t side = 0; side < 2; side++) {
        TV_TRY(tv_sql_find_column(sql, scopes[side], name, &found[side]));
        if (!found[side]) return tv_sql_fail_column(block, scopes[side], name);
        scopes[side].at[found[side] - scopes[side].at].needs_table = true;
        values[side] = found[side]->value;
    }
    const struct tv_expr *equal = NULL;
    struct tv_sql_column shared = {.name = found[0]->name};
    TV_TRY(tv_sql_fill(sql, "a == b", values, &equal));
    TV_TRY(tv_sql_fill(sql,
                       kind == TV_JOIN_FULL    ? "coalesce(a, b)"
                       : kind == TV_JOIN_RIGHT ? "b"
                                               : "a",
                       values, &shared.value));
    const size_t place = (size_t)(found[0] - scopes[0].at);
    TV_NEED(TV_PUSH(sql->arena, *conditions, equal) && TV_PUSH(sql->arena, scopes[0], shared), sql->err);
    memmove(&scopes[0].at[place + 1], &scopes[0].at[place], (scopes[0].count - 1 - place) * sizeof shared);
    scopes[0].at[place] = shared;
    return TV_OK;
}

/* Sets the block's scope to that of both sides. */
static tv_status add_join_conditions(struct tv_sql_block *block, const struct tv_sql_from *join,
                                     struct tv_sql_scope scopes[2], struct tv_sql_trees *conditions)
{
    struct tv_sql *const sql = block->sql;
    for (size_t i = 0; i < join->shared.count; i++)
        TV_TRY(share_column(block, join->shared.at[i], join->join, scopes, conditions));
    block->scope = scopes[0];
    for (size_t i = 0; i < scopes[1].count; i++)
        TV_NEED(TV_PUSH(sql->arena, block->scope, scopes[1].at[i]), sql->err);
    if (!join->on) return TV_OK;
    const struct tv_expr *on = NULL;
    block->bars_aggregates = block->bars_windows = "ON";
    TV_TRY(tv_sql_translate(block, join->on, &on));
    return tv_sql_add_conditions(sql, on, conditions);
}

/* Adds to the product, and leaves in the block's scope only the columns of `from`. */
static tv_status add_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                          struct tv_sql_product *product)
{
    if (from->kind != TV_SQL_JOINED) return add_table(block, from, product);
    struct tv_sql *const sql = block->sql;
    const bool is_inner = from->join == TV_JOIN_INNER;
    struct tv_sql_product pair = {0};
    struct tv_sql_scope scopes[2];
    struct tv_sql_table table;
    for (size_t side = 0; side < 2; side++) {
        struct tv_sql_product own = {0};
        TV_TRY(add_from(block, from->sides[side], is_inner ? product : &own));
        scopes[side] = block->scope;
        if (is_inner) continue;
        TV_TRY(tv_sql_join_inner(block, &own, TV_SQL_AS_WRITTEN, &table));
        TV_NEED(TV_PUSH(sql->arena, pair.tables, table), sql->err);
    }
    TV_TRY(add_join_conditions(block, from, scopes, is_inner ? &product->conditions : &pair.conditions));
    if (is_inner) return TV_OK;
    TV_TRY(tv_sql_join_outer(block, &pair, from->join, &table));
    TV_NEED(TV_PUSH(sql->arena, product->tables, table), sql->err);
    return TV_OK;
}

tv_status tv_sql_lower_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                            struct tv_sql_product *out)
{
    struct tv_sql *const sql = block->sql;
    *out = (struct tv_sql_product){0};
    if (from) return add_from(block, from, out);
    struct tv_sql_table table = {.size = 1};
    TV_TRY(tv_sql_node(sql, &tv_sql_one_row_node, NULL, 0, NULL, 0, &table.node));
    TV_NEED(TV_PUSH(sql->arena, out->tables, table), sql->err);
    return TV_OK;
}
