/* WITH, and the operators on sets of rows. */
#include "sql/lower.h"

static tv_status lower_part(struct tv_sql *sql, const struct tv_sql_part *part, struct tv_sql_table *out)
{
    static const struct tv_sql_query unordered = {.limit = TV_ALL_ROWS};
    if (part->query) return tv_sql_lower_query(sql, part->query, out);
    return tv_sql_lower_select(sql, part->select, &unordered, out);
}

static tv_status combine(struct tv_sql *sql, const struct tv_sql_part *part, struct tv_sql_table *left)
{
    struct tv_sql_table right;
    TV_TRY(lower_part(sql, part, &right));
    if (right.names.count != left->names.count) {
        tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "this SELECT gives %zu columns, and the one before it %zu",
                right.names.count, left->names.count);
        return tv_sql_point(sql, part->at);
    }
    TV_TRY(tv_sql_rename(sql, left->names, &right));
    struct tv_sql_terms all = {0};
    for (size_t i = 0; i < left->names.count; i++)
        TV_TRY(tv_sql_add_column(sql, &all, left->names.at[i]));
    *left = (struct tv_sql_table){
        .node = left->node, .names = left->names, .size = TV_MAX(left->size, right.size)};

    if (part->combination == TV_SQL_UNION_ALL || part->combination == TV_SQL_UNION) {
        const struct tv_node *const both[] = {left->node, right.node};
        TV_TRY(tv_sql_node(sql, &tv_stack_node, NULL, 0, both, 2, &left->node));
    } else {
        const struct tv_join_spec join = {
            .kind = part->combination == TV_SQL_EXCEPT ? TV_JOIN_ANTI : TV_JOIN_SEMI, .match_nulls = true};
        TV_TRY(tv_sql_join(sql, join, (struct tv_sql_terms[]){all, all}, right.node, &left->node));
    }
    return part->combination == TV_SQL_UNION_ALL
               ? TV_OK
               : tv_sql_group(sql, all, (struct tv_sql_terms){0}, &left->node);
}

static tv_status lower_parts(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    const struct tv_sql_part *const parts = query->parts.at;
    if (query->parts.count == 1 && parts[0].select)
        return tv_sql_lower_select(sql, parts[0].select, query, out);
    TV_TRY(lower_part(sql, &parts[0], out));
    for (size_t i = 1; i < query->parts.count; i++)
        TV_TRY(combine(sql, &parts[i], out));
    return tv_sql_order_table(sql, query, out);
}

tv_status tv_sql_lower_query(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    const struct tv_sql_with *const outside = sql->with;
    for (size_t i = 0; i < query->with.count; i++) {
        struct tv_sql_with with = {.name = query->with.at[i].alias, .earlier = sql->with};
        TV_TRY(tv_sql_lower_derived(sql, &query->with.at[i], &with.table));
        TV_NEED(sql->with = tv_arena_copy(sql->arena, &with, 1, sizeof with), sql->err);
    }
    TV_TRY(lower_parts(sql, query, out));
    sql->with = outside;
    return TV_OK;
}

tv_status tv_sql_lower(const struct tv_sql_request *request, const struct tv_node **out, struct tv_error *err)
{
    struct tv_sql sql = {.request = request, .arena = request->plan->arena, .err = err};
    const struct tv_sql_query *query = NULL;
    struct tv_sql_table table;
    TV_TRY(tv_sql_parse(sql.arena, request->text, request->arguments, &query, err));
    TV_TRY(tv_sql_lower_query(&sql, query, &table));
    *out = table.node;
    return tv_sql_separate_uses(&sql, out);
}
