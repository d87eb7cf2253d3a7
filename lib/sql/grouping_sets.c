/* GROUPING SETS, ROLLUP and CUBE: the rows are held, and grouped once for each set of keys. */
#include "sql/unnest.h"

enum { MAX_GROUPING_ARGS = 63 }; /* each has a bit of an int */

bool tv_sql_is_grouping(const struct tv_sql_expr *syntax)
{
    return syntax->kind == TV_SQL_CALL && !syntax->over &&
           (strcmp(syntax->name, "grouping") == 0 || strcmp(syntax->name, "grouping_id") == 0);
}

tv_status tv_sql_translate_grouping(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                    const struct tv_expr **out)
{
    struct tv_sql_pending pending = {.syntax = call};
    if (!block->bars_aggregates && call->args.count > 0 && call->args.count <= MAX_GROUPING_ARGS) {
        block->has_aggregate = true;
        TV_TRY(tv_sql_translate_each(block, call->args, &pending.inputs));
        return tv_sql_postpone(block, pending, call->name, out);
    }
    if (block->bars_aggregates)
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "%s cannot stand in %s", call->name, block->bars_aggregates);
    else
        tv_fail(block->sql->err, TV_ERR_SYNTAX, "%s takes from 1 to %d keys", call->name, MAX_GROUPING_ARGS);
    return tv_sql_point(block->sql, call->at);
}

static bool has_key(struct tv_sql_key_set set, size_t key)
{
    for (size_t i = 0; i < set.count; i++)
        if (set.at[i] == key) return true;
    return false;
}

/* A bit for each argument that the set leaves out, the last being the lowest. NULL without memory. */
static const struct tv_expr *level_in(const struct tv_sql *sql, const struct tv_sql_level *level,
                                      struct tv_sql_key_set set)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < level->keys.count; i++)
        bits = bits << 1 | !has_key(set, level->keys.at[i]);
    return tv_sql_count(sql, bits);
}

/* The groups of one set, with the columns of `labels` by name: all keys, the results and the levels. */
static tv_status group_by_set(const struct tv_sql_grouping *grouping, struct tv_sql_key_set set,
                              struct tv_sql_source *rows, const struct tv_schema *labels,
                              const struct tv_node **out)
{
    struct tv_sql *const sql = grouping->block->sql;
    struct tv_terms copies, keys = {0}, results = {0}, columns = {0};
    TV_TRY(tv_sql_use(sql, rows, out));
    TV_TRY(tv_sql_pair_columns(sql, rows->table.node->schema, (*out)->schema, &copies));
    const size_t n_keys = grouping->keys.count, n_terms = n_keys + grouping->results.count;
    for (size_t i = 0; i < labels->n_fields; i++) {
        const char *const name = labels->fields[i].name;
        const struct tv_expr *value = NULL, *column = NULL;
        if (i >= n_terms) {
            column = level_in(sql, &grouping->levels.at[i - n_terms], set);
        } else if (i < n_keys && !has_key(set, i)) {
            column = tv_expr_leaf(sql->arena, TV_EXPR_NULL, "null");
        } else {
            const struct tv_term *const term =
                i < n_keys ? &grouping->keys.at[i] : &grouping->results.at[i - n_keys];
            struct tv_terms *const list = i < n_keys ? &keys : &results;
            TV_TRY(tv_sql_substitute(sql, copies, term->expr, &value));
            TV_TRY(tv_sql_add_key(grouping->block, list, name, value));
            column = tv_expr_column(sql->arena, list->at[list->count - 1].column);
        }
        TV_TRY(tv_sql_add_term(sql, &columns, name, column));
    }
    TV_TRY(tv_sql_group(sql, keys, results, out));
    return tv_sql_select(sql, columns, out);
}

/* The columns of the result, under names that a stack can tell apart. */
static tv_status list_labels(const struct tv_sql_grouping *grouping, struct tv_schema **out)
{
    const struct tv_sql *const sql = grouping->block->sql;
    struct tv_sql_name_set *const names = TV_NEW(sql->arena, struct tv_sql_name_set);
    *out = tv_schema_new(sql->arena, grouping->keys.count + grouping->results.count + grouping->levels.count);
    TV_NEED(names && *out, sql->err);
    for (size_t i = 0; i < grouping->keys.count; i++)
        tv_schema_add(*out, grouping->keys.at[i].column);
    for (size_t i = 0; i < grouping->results.count; i++)
        tv_schema_add(*out, grouping->results.at[i].column);
    for (size_t i = 0; i < grouping->levels.count; i++)
        tv_schema_add(*out, grouping->levels.at[i].column->column);
    for (struct tv_field *field = (*out)->fields; field < (*out)->fields + (*out)->n_fields; field++)
        TV_NEED(field->name = tv_sql_claim(sql->arena, names, field->name), sql->err);
    return TV_OK;
}

static tv_status group_once(const struct tv_sql_grouping *grouping, const struct tv_node **node)
{
    struct tv_sql *const sql = grouping->block->sql;
    struct tv_terms levels = {0};
    for (struct tv_sql_level *level = grouping->levels.at; levels.count < grouping->levels.count; level++)
        TV_TRY(tv_sql_define(sql, &levels, level->column->text, tv_sql_count(sql, 0), &level->column));
    TV_TRY(tv_sql_group(sql, grouping->keys, grouping->results, node));
    return tv_sql_mutate(sql, levels, (struct tv_terms){0}, node);
}

tv_status tv_sql_apply_sets(const struct tv_sql_grouping *grouping, const struct tv_node **node)
{
    if (grouping->sets.count <= 1) return group_once(grouping, node);
    struct tv_sql *const sql = grouping->block->sql;
    struct tv_schema *labels = NULL;
    struct tv_sql_source *rows = NULL;
    struct tv_nodes parts = {0};
    TV_TRY(list_labels(grouping, &labels));
    TV_TRY(tv_sql_add_source(sql, (struct tv_sql_table){.node = *node}, &rows));
    for (size_t i = 0; i < grouping->sets.count; i++) {
        TV_TRY(group_by_set(grouping, grouping->sets.at[i], rows, labels, node));
        TV_NEED(TV_PUSH(sql->arena, parts, *node), sql->err);
    }
    TV_TRY(tv_sql_stack(sql, parts, node));
    return tv_sql_relabel(sql, labels, node);
}
