/* unnest, in FROM and in the select list. */
#include "exec/unnest.h"
#include "sql/binder.h"

static tv_status add_unnest(struct tv_sql *sql, const struct tv_expr *list, struct tv_unnest_spec spec,
                            const struct tv_node **node)
{
    struct tv_node unnest = {&tv_unnest_node, &spec, .stage = sql->stage};
    TV_TRY(tv_terms_add_key(sql->plan, &unnest.keys, spec.name, list, sql->err));
    return tv_sql_node(sql, unnest, sizeof spec, node);
}

static tv_status check_one_arg(const struct tv_sql *sql, struct tv_sql_exprs args, const char *at)
{
    if (args.count == 1) return TV_OK;
    tv_fail(sql->err, TV_ERR_SYNTAX, "unnest takes one list");
    return tv_sql_point(sql, at);
}

tv_status tv_sql_bind_unnest(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    struct tv_sql_block block = {sql, sql->outer, .bars_aggregates = "FROM", .bars_windows = "FROM"};
    const struct tv_expr *list = NULL;
    TV_TRY(check_one_arg(sql, from->bounds, from->at));
    TV_TRY(tv_sql_translate(&block, from->bounds.at[0], &list));
    TV_TRY(tv_sql_one_row(sql, out));
    TV_TRY(tv_sql_provide(&block, list, out));
    const char *const name = from->columns.count > 0 ? from->columns.at[0]
                             : from->alias           ? from->alias
                                                     : from->name;
    TV_TRY(add_unnest(sql, list, (struct tv_unnest_spec){.name = name}, out));
    const struct tv_schema *const made = ((const struct tv_unnest_spec *)(*out)->spec)->made;
    if (made->n_fields == (*out)->schema->n_fields) return TV_OK;
    struct tv_terms columns = {0};
    for (size_t c = 0; c < made->n_fields; c++)
        TV_TRY(tv_sql_add_term(sql, &columns, made->fields[c].name,
                               tv_expr_column(sql->arena, &made->fields[c])));
    return tv_sql_select(sql, columns, out);
}

bool tv_sql_is_unnest(const struct tv_sql_expr *syntax)
{
    return syntax->kind == TV_SQL_CALL && strcmp(syntax->name, "unnest") == 0 && !syntax->over;
}

tv_status tv_sql_translate_unnest(struct tv_sql_block *block, const struct tv_sql_expr *call,
                                  const char *name, struct tv_exprs *out)
{
    struct tv_sql *const sql = block->sql;
    TV_TRY(check_one_arg(sql, call->args, call->at));
    if (block->bars_windows || (block->unnest && block->unnest != call)) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "unnest is not supported %s %s",
                block->bars_windows ? "in" : "beside", block->bars_windows ? block->bars_windows : "another");
        tv_hint(sql->err, "put it in FROM, as in FROM t, unnest(t.tags) AS u(tag)");
        return tv_sql_point(sql, call->at);
    }
    struct tv_sql_pending pending = {.syntax = call, .items_name = name};
    block->unnest = NULL;
    TV_TRY(tv_sql_translate_each(block, call->args, &pending.inputs));
    block->unnest = call;

    struct tv_field list;
    struct tv_item_columns items;
    TV_TRY(tv_plan_type(sql->plan, pending.inputs.at[0], &list, sql->err));
    list.name = pending.inputs.at[0]->text;
    TV_TRY(tv_item_columns_of(sql->arena, &list, name ? name : call->name, !name, &items, sql->err));
    for (; pending.item_column < items.schema->n_fields; pending.item_column++) {
        const struct tv_field *const field = &items.schema->fields[pending.item_column];
        const struct tv_expr *column = NULL;
        TV_TRY(tv_sql_postpone_typed(block, pending, field, &column));
        TV_NEED(TV_PUSH(sql->arena, *out, column), sql->err);
    }
    return TV_OK;
}

tv_status tv_sql_provide_unnest(struct tv_sql_block *block, const struct tv_sql_pending *first,
                                const struct tv_node **node)
{
    struct tv_sql *const sql = block->sql;
    /* Windows see the rows as they were. */
    for (size_t i = 0; i < block->pending.count; i++)
        if (block->pending.at[i]->syntax->over && !block->pending.at[i]->regrouped)
            TV_TRY(tv_sql_provide(block, block->pending.at[i]->column, node));
    const struct tv_unnest_spec spec = {.name = first->items_name ? first->items_name : first->syntax->name,
                                        .keeps_structs = !first->items_name};
    TV_TRY(add_unnest(sql, first->inputs.at[0], spec, node));
    const struct tv_schema *const made = ((const struct tv_unnest_spec *)(*node)->spec)->made;
    struct tv_terms columns = {0};
    for (size_t i = 0; i < block->pending.count; i++) {
        struct tv_sql_pending *const pending = block->pending.at[i];
        if (pending->syntax != first->syntax || pending->regrouped || pending->provided ||
            pending->item_column >= made->n_fields)
            continue;
        pending->provided = true;
        TV_TRY(tv_sql_define(sql, &columns, pending->column->text,
                             tv_expr_column(sql->arena, &made->fields[pending->item_column]),
                             &pending->column));
    }
    return tv_sql_mutate(sql, columns, (struct tv_terms){0}, node);
}
