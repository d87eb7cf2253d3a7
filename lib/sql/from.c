/* FROM: the tables, and what their columns are called. */
#include "sql/binder.h"

/* 'data/sales.csv.gz' is called sales. */
static const char *stem_of(struct tv_arena *arena, const char *path)
{
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    return tv_arena_text(arena, name, strcspn(name, "."));
}

tv_status tv_sql_add_table(struct tv_sql_block *block, const struct tv_node *table, const char *alias,
                           struct tv_sql_product *product)
{
    struct tv_sql *const sql = block->sql;
    block->scope = (struct tv_sql_scope){0};
    for (size_t i = 0; i < table->schema->n_fields; i++) {
        const struct tv_field *const field = &table->schema->fields[i];
        const struct tv_sql_column column = {alias, field->name, .value = tv_expr_column(sql->arena, field)};
        TV_NEED(column.value && TV_PUSH(sql->arena, block->scope, column), sql->err);
    }
    TV_NEED(TV_PUSH(sql->arena, product->tables, table), sql->err);
    return TV_OK;
}

static tv_status add_table(struct tv_sql_block *block, const struct tv_sql_from *from,
                           struct tv_sql_product *product)
{
    struct tv_sql *const sql = block->sql;
    const struct tv_node *table = NULL;
    TV_TRY(tv_sql_bind_table(sql, from, &table));
    const char *alias = from->alias;
    if (!alias && from->name) TV_NEED(alias = stem_of(sql->arena, from->name), sql->err);
    return tv_sql_add_table(block, table, alias, product);
}

/* Hides the two columns that USING names, and puts one for both before the left one. */
static tv_status share_column(struct tv_sql_block *block, const struct tv_sql_expr *name,
                              enum tv_join_kind kind, struct tv_sql_scope scopes[2],
                              struct tv_exprs *conditions)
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
                                     struct tv_sql_scope scopes[2], struct tv_exprs *conditions)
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
    TV_NEED(tv_expr_split(sql->arena, on, conditions), sql->err);
    return TV_OK;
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
    const struct tv_node *table = NULL;
    for (size_t side = 0; side < 2; side++) {
        struct tv_sql_product own = {0};
        TV_TRY(add_from(block, from->sides[side], is_inner ? product : &own));
        scopes[side] = block->scope;
        if (is_inner) continue;
        TV_TRY(tv_sql_join_inner(block, &own, TV_AS_WRITTEN, &table));
        TV_NEED(TV_PUSH(sql->arena, pair.tables, table), sql->err);
    }
    TV_TRY(add_join_conditions(block, from, scopes, is_inner ? &product->conditions : &pair.conditions));
    if (is_inner) return TV_OK;
    TV_TRY(tv_sql_join_outer(block, &pair, from->join, &table));
    TV_NEED(TV_PUSH(sql->arena, product->tables, table), sql->err);
    return TV_OK;
}

tv_status tv_sql_bind_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                           struct tv_sql_product *out)
{
    struct tv_sql *const sql = block->sql;
    *out = (struct tv_sql_product){0};
    if (from) return add_from(block, from, out);
    const struct tv_node *table = NULL;
    TV_TRY(tv_plan_make(sql->plan, (struct tv_node){&tv_one_row_node, .stage = sql->stage}, 0, &table,
                        sql->err));
    TV_NEED(TV_PUSH(sql->arena, out->tables, table), sql->err);
    return TV_OK;
}
