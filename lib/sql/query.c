/* WITH, and the operators on sets of rows. */
#include "sql/binder.h"

#include <strings.h>

static tv_status bind_part(struct tv_sql *sql, const struct tv_sql_part *part, bool is_set,
                           struct tv_sql_table *out)
{
    if (part->rows.count > 0) return tv_sql_bind_values(sql, part->rows, out);
    struct tv_sql_query query = part->query ? *part->query : (struct tv_sql_query){.limit = TV_ALL_ROWS};
    query.is_set = is_set;
    return part->query ? tv_sql_bind_query(sql, &query, out)
                       : tv_sql_bind_select(sql, part->select, &query, out);
}

tv_status tv_sql_bind_next_part(struct tv_sql *sql, const struct tv_sql_part *part, bool is_set,
                                const struct tv_node *before, const struct tv_node **out)
{
    struct tv_sql_table table;
    TV_TRY(bind_part(sql, part, is_set, &table));
    *out = table.node;
    if (part->combination.by_name || table.node->schema->n_fields == before->schema->n_fields) return TV_OK;
    tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "this SELECT gives %zu columns, and the one before it %zu",
            table.node->schema->n_fields, before->schema->n_fields);
    return tv_sql_point(sql, part->at);
}

tv_status tv_sql_match_rows(struct tv_sql *sql, enum tv_join_kind kind, const struct tv_node *right,
                            const struct tv_node **node)
{
    struct tv_node join = {.spec = &(struct tv_join_spec){.match_nulls = true}};
    TV_TRY(tv_sql_add_columns(sql, &join.keys, *node));
    TV_TRY(tv_sql_add_columns(sql, &join.right_keys, right));
    return tv_sql_join(sql, kind, join, right, node);
}

/* The nth copy of a row matches only the nth copy on the other side. */
static tv_status match_copies(struct tv_sql *sql, enum tv_join_kind kind, const struct tv_node *right,
                              const struct tv_node **left)
{
    struct tv_terms columns[2] = {{0}, {0}};
    const struct tv_expr *number = NULL;
    TV_TRY(tv_sql_add_columns(sql, &columns[0], *left));
    TV_TRY(tv_sql_add_columns(sql, &columns[1], right));
    TV_TRY(tv_sql_number_rows_by(sql, columns[0], left, &number));
    TV_TRY(tv_sql_number_rows_by(sql, columns[1], &right, &number));
    TV_TRY(tv_sql_match_rows(sql, kind, right, left));
    return tv_sql_select(sql, columns[0], left);
}

static tv_status append(struct tv_sql *sql, const struct tv_node *right, bool by_name,
                        const struct tv_node **left)
{
    struct tv_sql_names names = {0};
    for (size_t i = 0; !by_name && i < (*left)->schema->n_fields; i++)
        TV_NEED(TV_PUSH(sql->arena, names, (*left)->schema->fields[i].name), sql->err);
    TV_TRY(tv_sql_rename(sql, names, &right));
    return tv_sql_stack(sql, (struct tv_nodes){2, (const struct tv_node *[]){*left, right}}, left);
}

static tv_status combine(struct tv_sql *sql, const struct tv_sql_part *part, bool is_set,
                         const struct tv_node **left)
{
    const struct tv_sql_combination how = part->combination;
    const enum tv_join_kind kind = how.operation == TV_SQL_EXCEPT ? TV_JOIN_ANTI : TV_JOIN_SEMI;
    const struct tv_node *right = NULL;
    TV_TRY(tv_sql_bind_next_part(sql, part, is_set || how.operation != TV_SQL_UNION, *left, &right));
    if (how.operation == TV_SQL_UNION)
        TV_TRY(append(sql, right, how.by_name, left));
    else
        TV_TRY((how.keeps_all ? match_copies : tv_sql_match_rows)(sql, kind, right, left));
    return how.keeps_all ? TV_OK : tv_sql_distinct(sql, left);
}

/* The place of the item that a key names in any part, or TV_NO_COLUMN. */
static size_t find_item(const struct tv_sql_query *query, const struct tv_sql_expr *key)
{
    for (const struct tv_sql_part *part = query->parts.at; part < query->parts.at + query->parts.count;
         part++) {
        for (size_t i = 0; part->select && !part->combination.by_name && i < part->select->items.count; i++) {
            const struct tv_sql_item *const item = &part->select->items.at[i];
            const struct tv_sql_expr *const value = item->expr;
            if (value->kind == TV_SQL_STAR) break;
            if (!key->table && item->alias && strcasecmp(item->alias, key->name) == 0) return i;
            if (value->kind == TV_SQL_COLUMN && strcasecmp(value->name, key->name) == 0 &&
                (!key->table || !value->table || strcasecmp(value->table, key->table) == 0))
                return i;
        }
    }
    return TV_NO_COLUMN;
}

/* After several parts, a key may name a column as any of them does. */
static tv_status rename_keys(struct tv_sql *sql, struct tv_sql_query *query, const struct tv_schema *result)
{
    struct tv_sql_keys *const order = &query->order;
    TV_NEED(order->at = tv_arena_copy(sql->arena, order->at, order->count, sizeof *order->at), sql->err);
    for (size_t i = 0; i < order->count; i++) {
        struct tv_sql_expr key = *order->at[i].expr;
        if (key.kind != TV_SQL_COLUMN || (!key.table && tv_schema_match(result, key.name) != TV_NO_COLUMN))
            continue;
        size_t place = find_item(query, &key);
        if (place == TV_NO_COLUMN) place = tv_schema_match(result, key.name);
        if (place == TV_NO_COLUMN) continue;
        key.table = NULL;
        key.name = result->fields[place].name;
        TV_NEED(order->at[i].expr = tv_arena_copy(sql->arena, &key, 1, sizeof key), sql->err);
    }
    return TV_OK;
}

static tv_status bind_parts(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    const struct tv_sql_part *const parts = query->parts.at;
    if (query->parts.count == 1 && parts[0].select)
        return tv_sql_bind_select(sql, parts[0].select, query, out);
    const bool is_set = query->is_set && query->offset == 0 && query->limit == TV_ALL_ROWS;
    TV_TRY(bind_part(sql, &parts[0], is_set, out));
    for (size_t i = 1; i < query->parts.count; i++) {
        *out = (struct tv_sql_table){.node = out->node};
        TV_TRY(combine(sql, &parts[i], is_set, &out->node));
    }
    struct tv_sql_query renamed = *query;
    if (query->order.count > 0) TV_TRY(rename_keys(sql, &renamed, out->node->schema));
    return tv_sql_order_table(sql, &renamed, out);
}

static tv_status bind_with(struct tv_sql *sql, const struct tv_sql_query *query)
{
    for (size_t i = 0; i < query->with.count; i++) {
        struct tv_sql_table table = {0};
        struct tv_sql_source *source = NULL;
        TV_TRY(tv_sql_bind_table(sql, query->with.at[i], &table.node));
        TV_TRY(tv_sql_add_source(sql, table, &source));
        source->with = query->with.at[i];
    }
    return TV_OK;
}

tv_status tv_sql_bind_query(struct tv_sql *sql, const struct tv_sql_query *query, struct tv_sql_table *out)
{
    TV_TRY(bind_with(sql, query));
    return bind_parts(sql, query, out);
}
