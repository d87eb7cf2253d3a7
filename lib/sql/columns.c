/* What a name in an expression means: a column of the tables, an alias, or a value of a query outside. */
#include "sql/binder.h"

#include <strings.h>

static const struct tv_sql_alias *find_alias(const struct tv_sql_block *block,
                                             const struct tv_sql_expr *reference)
{
    for (size_t i = 0; !reference->table && i < block->aliases.count; i++)
        if (strcasecmp(block->aliases.at[i].item->alias, reference->name) == 0) return &block->aliases.at[i];
    return NULL;
}

static bool hides_alias(const struct tv_sql_block *block, const struct tv_sql_column *column)
{
    if (!block->having_keys || block->bars_aggregates) return true;
    for (size_t i = 0; i < block->having_keys->count; i++)
        if (tv_expr_equal(block->having_keys->at[i].expr, column->value)) return true;
    return false;
}

/* Where anything is barred, it is translated anew to see whether it may stand there. */
static tv_status translate_alias(struct tv_sql_block *block, const struct tv_sql_alias *alias,
                                 const struct tv_expr **out)
{
    if (!block->bars_aggregates && !block->bars_windows) {
        block->sql->n_translated += alias->n_parts;
        *out = alias->value;
        return TV_OK;
    }
    const size_t n_aliases = block->aliases.count;
    const struct tv_terms *const having_keys = block->having_keys;
    block->aliases.count = (size_t)(alias - block->aliases.at);
    block->having_keys = NULL;
    TV_TRY(tv_sql_translate(block, alias->item->expr, out));
    block->aliases.count = n_aliases;
    block->having_keys = having_keys;
    return TV_OK;
}

static tv_status has_name(const struct tv_sql_block *block, const struct tv_sql_expr *reference, bool *out)
{
    const struct tv_sql_column *column = NULL;
    TV_TRY(tv_sql_find_column(block->sql, block->scope, reference, &column));
    *out = column || find_alias(block, reference);
    return TV_OK;
}

/* Translates it in the block outside, and gives the parameter that stands for that. */
static tv_status capture(struct tv_sql_outer *outer, const struct tv_sql_expr *syntax,
                         const struct tv_expr **out)
{
    struct tv_sql *const sql = outer->block->sql;
    struct tv_sql_outer *const inner = sql->outer;
    const struct tv_expr *value = NULL;
    sql->outer = outer->block->outer;
    TV_TRY(tv_sql_translate(outer->block, syntax, &value));
    sql->outer = inner;
    size_t i = 0;
    while (i < outer->params.count && !tv_expr_equal(outer->params.at[i].expr, value))
        i++;
    if (i == outer->params.count)
        TV_TRY(tv_terms_add_result(sql->plan, &outer->params, syntax->name, value, sql->err));
    TV_NEED(*out = tv_expr_column(sql->arena, outer->params.at[i].column), sql->err);
    return TV_OK;
}

tv_status tv_sql_translate_column(struct tv_sql_block *block, const struct tv_sql_expr *reference,
                                  const struct tv_expr **out)
{
    const struct tv_sql_column *column = NULL;
    TV_TRY(tv_sql_find_column(block->sql, block->scope, reference, &column));
    const struct tv_sql_alias *const alias = find_alias(block, reference);
    if (column && (!alias || hides_alias(block, column)))
        return tv_sql_mention(block, column, reference->at, out);
    if (alias) return translate_alias(block, alias, out);
    for (struct tv_sql_outer *outer = block->outer; outer; outer = outer->block->outer) {
        bool is_there = false;
        TV_TRY(has_name(outer->block, reference, &is_there));
        if (is_there) return capture(outer, reference, out);
    }
    return tv_sql_fail_column(block, block->scope, reference);
}

/* Sets *out if the block has any of its columns. A subquery counts as such. */
static tv_status find_own_name(const struct tv_sql_block *block, const struct tv_sql_expr *syntax, bool *out)
{
    *out = syntax->query != NULL;
    if (syntax->kind == TV_SQL_COLUMN) return has_name(block, syntax, out);
    struct tv_sql_exprs inputs = {0};
    TV_TRY(tv_sql_call_inputs(block->sql, syntax, &inputs));
    for (size_t i = 0; i < inputs.count && !*out; i++)
        TV_TRY(find_own_name(block, inputs.at[i], out));
    return TV_OK;
}

tv_status tv_sql_translate_outer_call(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                      const struct tv_expr **out)
{
    bool is_there = false;
    *out = NULL;
    if (!block->outer || call->over || !tv_sql_is_aggregate(call->name)) return TV_OK;
    TV_TRY(find_own_name(block, call, &is_there));
    for (struct tv_sql_outer *outer = block->outer; outer && !is_there; outer = outer->block->outer) {
        TV_TRY(find_own_name(outer->block, call, &is_there));
        if (is_there) return capture(outer, call, out);
    }
    return TV_OK;
}

bool tv_sql_is_param(const struct tv_sql_block *block, const struct tv_expr *tree)
{
    for (const struct tv_sql_outer *outer = block->outer; outer && tree->column; outer = outer->block->outer)
        for (size_t i = 0; i < outer->params.count; i++)
            if (outer->params.at[i].column->id == tree->column->id) return true;
    return false;
}

tv_status tv_sql_add_key(const struct tv_sql_block *block, struct tv_terms *terms, const char *name,
                         const struct tv_expr *value)
{
    const struct tv_sql *const sql = block->sql;
    return (tv_sql_is_param(block, value) ? tv_terms_add_result : tv_terms_add_key)(sql->plan, terms, name,
                                                                                    value, sql->err);
}
