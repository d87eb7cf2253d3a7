/* WITH, and the operators on sets of rows. */
#include "sql/binder.h"

static tv_status bind_part(struct tv_sql *sql, const struct tv_sql_part *part, struct tv_sql_table *out)
{
    static const struct tv_sql_query unordered = {.limit = TV_ALL_ROWS};
    if (part->query) return tv_sql_bind_query(sql, part->query, out);
    return tv_sql_bind_select(sql, part->select, &unordered, out);
}

static tv_status combine(struct tv_sql *sql, const struct tv_sql_part *part, struct tv_sql_table *left)
{
    struct tv_sql_table right;
    TV_TRY(bind_part(sql, part, &right));
    const struct tv_schema *const columns = left->node->schema;
    if (right.node->schema->n_fields != columns->n_fields) {
        tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "this SELECT gives %zu columns, and the one before it %zu",
                right.node->schema->n_fields, columns->n_fields);
        return tv_sql_point(sql, part->at);
    }
    *left = (struct tv_sql_table){.node = left->node};
    if (part->combination == TV_SQL_UNION_ALL || part->combination == TV_SQL_UNION) {
        struct tv_sql_names names = {0};
        for (size_t i = 0; i < columns->n_fields; i++)
            TV_NEED(TV_PUSH(sql->arena, names, columns->fields[i].name), sql->err);
        TV_TRY(tv_sql_rename(sql, names, &right.node));
        const struct tv_node *const both[] = {left->node, right.node};
        TV_TRY(tv_sql_node(sql, (struct tv_node){&tv_stack_node, .n_inputs = 2, .inputs = both}, 0,
                           &left->node));
    } else {
        struct tv_node join = {.spec = &(struct tv_join_spec){.match_nulls = true}};
        TV_TRY(tv_sql_add_columns(sql, &join.keys, left->node));
        TV_TRY(tv_sql_add_columns(sql, &join.right_keys, right.node));
        TV_TRY(tv_sql_join(sql, part->combination == TV_SQL_EXCEPT ? TV_JOIN_ANTI : TV_JOIN_SEMI, join,
                           right.node, &left->node));
    }
    if (part->combination == TV_SQL_UNION_ALL) return TV_OK;
    struct tv_terms all = {0};
    TV_TRY(tv_sql_add_columns(sql, &all, left->node));
    return tv_sql_group(sql, all, (struct tv_terms){0}, &left->node);
}

static tv_status bind_parts(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    const struct tv_sql_part *const parts = query->parts.at;
    if (query->parts.count == 1 && parts[0].select)
        return tv_sql_bind_select(sql, parts[0].select, query, out);
    TV_TRY(bind_part(sql, &parts[0], out));
    for (size_t i = 1; i < query->parts.count; i++)
        TV_TRY(combine(sql, &parts[i], out));
    return tv_sql_order_table(sql, query, out);
}

tv_status tv_sql_bind_query(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    for (size_t i = 0; i < query->with.count; i++) {
        struct tv_sql_table table = {0};
        struct tv_sql_source *source = NULL;
        TV_TRY(tv_sql_bind_table(sql, query->with.at[i], &table.node));
        TV_TRY(tv_sql_add_source(sql, table, &source));
        source->with = query->with.at[i];
    }
    return bind_parts(sql, query, out);
}
