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
    TV_NEED(TV_PUSH(sql->arena, product->tables, (struct tv_sql_factor){.node = table}), sql->err);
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
                              const char *comparison, enum tv_join_kind kind, struct tv_sql_scope scopes[2],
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
    TV_TRY(tv_expr_call(sql->arena, comparison, values, 2, &equal, sql->err));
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

static tv_status find_namesakes(const struct tv_sql *sql, const struct tv_sql_from *join,
                                const struct tv_sql_scope scopes[2], struct tv_sql_exprs *out)
{
    for (size_t i = 0; i < scopes[0].count; i++) {
        const struct tv_sql_expr name = {TV_SQL_COLUMN, join->at, .name = scopes[0].at[i].name};
        const struct tv_sql_column *namesake = NULL;
        if (!scopes[0].at[i].needs_table) TV_TRY(tv_sql_find_column(sql, scopes[1], &name, &namesake));
        if (!namesake) continue;
        const struct tv_sql_expr *const kept = tv_arena_copy(sql->arena, &name, 1, sizeof name);
        TV_NEED(kept && TV_PUSH(sql->arena, *out, kept), sql->err);
    }
    if (out->count > 0) return TV_OK;
    tv_fail(sql->err, TV_ERR_COLUMN_NOT_FOUND, "the two sides of NATURAL JOIN share no column name");
    tv_hint(sql->err, "write JOIN ... ON, or CROSS JOIN");
    return tv_sql_point(sql, join->at);
}

/* Sets the block's scope to that of both sides. */
static tv_status add_join_conditions(struct tv_sql_block *block, const struct tv_sql_from *join,
                                     struct tv_sql_scope scopes[2], struct tv_exprs *conditions)
{
    struct tv_sql *const sql = block->sql;
    struct tv_sql_exprs shared = join->shared;
    if (join->is_natural) TV_TRY(find_namesakes(sql, join, scopes, &shared));
    for (size_t i = 0; i < shared.count; i++)
        TV_TRY(share_column(block, shared.at[i], join->is_asof && i + 1 == shared.count ? ">=" : "==",
                            join->join, scopes, conditions));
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

static tv_status add_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                          struct tv_sql_product *product);

static tv_status add_as_one(struct tv_sql_block *block, const struct tv_sql_product *part,
                            struct tv_terms params, struct tv_sql_product *product)
{
    struct tv_sql_factor table = {.params = params};
    TV_TRY(tv_sql_join_inner(block, part, TV_AS_WRITTEN, &table.node));
    TV_NEED(TV_PUSH(block->sql->arena, product->tables, table), block->sql->err);
    return TV_OK;
}

/* The right side of a join may name columns of the left one, which is in the block's scope. */
static tv_status add_right_side(struct tv_sql_block *block, const struct tv_sql_from *from, bool as_one,
                                struct tv_sql_product *product)
{
    struct tv_sql *const sql = block->sql;
    struct tv_sql_block *const left = TV_NEW(sql->arena, struct tv_sql_block);
    struct tv_sql_outer *const outer = TV_NEW(sql->arena, struct tv_sql_outer);
    TV_NEED(left && outer, sql->err);
    *left = (struct tv_sql_block){sql, block->outer, block->scope, .bars_aggregates = "FROM"};
    outer->block = left;
    struct tv_sql_product own = {0};
    sql->outer = block->outer = outer;
    TV_TRY(add_from(block, from, &own));
    as_one |= outer->params.count > 0;
    if (as_one) TV_TRY(add_as_one(block, &own, outer->params, product));
    sql->outer = block->outer = left->outer;
    for (size_t i = 0; !as_one && i < own.tables.count; i++)
        TV_NEED(TV_PUSH(sql->arena, product->tables, own.tables.at[i]), sql->err);
    for (size_t i = 0; !as_one && i < own.conditions.count; i++)
        TV_NEED(TV_PUSH(sql->arena, product->conditions, own.conditions.at[i]), sql->err);
    return TV_OK;
}

static tv_status add_join(struct tv_sql_block *block, const struct tv_sql_from *join,
                          struct tv_sql_product *product)
{
    const bool is_inner = join->join == TV_JOIN_INNER && !join->is_asof;
    struct tv_sql_product left = {0}, pair = {0};
    struct tv_sql_scope scopes[2];
    TV_TRY(add_from(block, join->sides[0], is_inner ? product : &left));
    if (!is_inner) TV_TRY(add_as_one(block, &left, (struct tv_terms){0}, &pair));
    scopes[0] = block->scope;
    TV_TRY(add_right_side(block, join->sides[1], !is_inner, is_inner ? product : &pair));
    scopes[1] = block->scope;
    TV_TRY(add_join_conditions(block, join, scopes, is_inner ? &product->conditions : &pair.conditions));
    if (is_inner) return TV_OK;
    if (join->join == TV_JOIN_SEMI || join->join == TV_JOIN_ANTI) block->scope = scopes[0];
    struct tv_sql_factor table = {0};
    TV_TRY(tv_sql_join_outer(block, &pair, join, &table.node));
    TV_NEED(TV_PUSH(block->sql->arena, product->tables, table), block->sql->err);
    return TV_OK;
}

/* An alias of a join hides the names of its tables. */
static tv_status rename_scope(struct tv_sql_block *block, const struct tv_sql_from *join)
{
    const struct tv_sql *const sql = block->sql;
    const struct tv_sql_scope old = block->scope;
    block->scope = (struct tv_sql_scope){0};
    for (size_t i = 0; i < old.count; i++) {
        struct tv_sql_column column = {join->alias, old.at[i].name, .value = old.at[i].value};
        if (block->scope.count < join->columns.count) column.name = join->columns.at[block->scope.count];
        if (!old.at[i].needs_table) TV_NEED(TV_PUSH(sql->arena, block->scope, column), sql->err);
    }
    return tv_sql_check_names(sql, join, block->scope.count);
}

/* Adds to the product, and leaves in the block's scope only the columns of `from`. */
static tv_status add_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                          struct tv_sql_product *product)
{
    if (from->kind != TV_SQL_JOINED) return add_table(block, from, product);
    TV_TRY(add_join(block, from, product));
    return from->alias ? rename_scope(block, from) : TV_OK;
}

tv_status tv_sql_bind_from(struct tv_sql_block *block, const struct tv_sql_from *from,
                           struct tv_sql_product *out)
{
    struct tv_sql *const sql = block->sql;
    *out = (struct tv_sql_product){0};
    if (from) return add_from(block, from, out);
    const struct tv_node *table = NULL;
    TV_TRY(tv_sql_one_row(sql, &table));
    return tv_sql_add_table(block, table, NULL, out);
}
