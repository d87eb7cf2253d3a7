/* The tables of a query: its inputs, those of WITH, and the node that stands for it all. */
#include "sql/sql.h"
#include "sql/unnest.h"
#include "value/caret.h"

tv_status tv_sql_add_source(struct tv_sql *sql, struct tv_sql_table table, struct tv_sql_source **out)
{
    struct tv_terms params = {0};
    TV_TRY(tv_sql_find_params(sql, table.node, &params));
    if (params.count == 0) TV_TRY(tv_sql_unnest_exactly(sql, &table.node));
    TV_NEED((*out = TV_NEW(sql->arena, struct tv_sql_source)) && TV_PUSH(sql->arena, sql->sources, *out),
            sql->err);
    **out = (struct tv_sql_source){
        .shared.node = table.node, .outer = sql->outer, .table = table, .params = params};
    return TV_OK;
}

tv_status tv_sql_use(struct tv_sql *sql, struct tv_sql_source *source, const struct tv_node **out)
{
    if (source->params.count > 0) return tv_sql_use_correlated(sql, source, out);
    if (source->recursion)
        return tv_plan_rounds(sql->plan, source->recursion, TV_LAST_ROUND, sql->stage, out, sql->err);
    const struct tv_dataset *const dataset = tv_node_dataset(source->table.node);
    if (!source->shared.is_used || !dataset || !tv_dataset_is_files(dataset) || sql->is_repeated)
        return tv_plan_replay(sql->plan, &source->shared, sql->stage, out, sql->err);
    /* A file is read again, for only the columns and rows of this use. */
    TV_TRY(tv_scan_new(sql->arena, tv_dataset_new(sql->arena, dataset->paths, &dataset->options), sql->stage,
                       out, sql->err));
    return tv_plan_bind(sql->plan, *out, out, sql->err);
}

tv_status tv_sql_check_names(const struct tv_sql *sql, const struct tv_sql_from *from, size_t n_columns)
{
    if (from->columns.count <= n_columns) return TV_OK;
    tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "\"%s\" is given %zu names for %zu columns", from->alias,
            from->columns.count, n_columns);
    return tv_sql_point(sql, from->at);
}

tv_status tv_sql_name_columns(struct tv_sql *sql, const struct tv_sql_from *from,
                              const struct tv_node **table)
{
    TV_TRY(tv_sql_check_names(sql, from, (*table)->schema->n_fields));
    return tv_sql_rename(sql, from->columns, table);
}

static tv_status use_with(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    struct tv_sql_source *source = NULL;
    for (size_t i = sql->sources.count; i-- > 0 && !source;)
        if (sql->sources.at[i]->with == from->with) source = sql->sources.at[i];
    if (!source) {
        tv_fail(sql->err, TV_ERR_SYNTAX, "\"%s\" names itself before it has any rows", from->name);
        tv_hint(sql->err, "write its first rows, UNION or UNION ALL, and then one SELECT that names it");
        return tv_sql_point(sql, from->at);
    }
    if (source->params.count == 0 || source->recursion) return tv_sql_use(sql, source, out);
    /* It reads a query outside. Each use may need it for other rows of that, and so gets its own. */
    struct tv_sql_outer *const outer = sql->outer;
    sql->outer = source->outer;
    TV_TRY(tv_sql_bind_table(sql, from->with, out));
    sql->outer = outer;
    return TV_OK;
}

tv_status tv_sql_bind_table(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    if (from->is_recursive) return tv_sql_bind_recursion(sql, from, out);
    if (from->kind == TV_SQL_UNNEST) {
        TV_TRY(tv_sql_check_names(sql, from, 1));
        return tv_sql_bind_unnest(sql, from, out);
    }
    if (from->kind == TV_SQL_DERIVED) {
        struct tv_sql_table table;
        TV_TRY(tv_sql_bind_query(sql, from->query, &table));
        *out = table.node;
    } else if (from->kind == TV_SQL_SERIES) {
        TV_TRY(tv_sql_bind_series(sql, from, out));
    } else {
        TV_TRY(from->with ? use_with(sql, from, out) : tv_sql_use(sql, sql->sources.at[from->input], out));
    }
    return tv_sql_name_columns(sql, from, out);
}

tv_status tv_sql_share(struct tv_sql *sql, size_t first, const struct tv_node **root)
{
    TV_TRY(tv_sql_unnest_exactly(sql, root));
    const size_t count = sql->sources.count - first;
    struct tv_shared_plan **const shared = tv_arena_array(sql->arena, count, sizeof(struct tv_shared_plan *));
    TV_NEED(shared, sql->err);
    for (size_t i = 0; i < count; i++)
        shared[i] = &sql->sources.at[first + i]->shared;
    sql->sources.count = first;
    return tv_plan_share(sql->plan, shared, count, root, sql->err);
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_sql_statement *const statement = node->spec;
    struct tv_sql sql = {plan, plan->arena, err, statement->text, .stage = node->stage};
    struct tv_sql_source *source = NULL;
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(tv_sql_add_source(&sql, (struct tv_sql_table){.node = node->inputs[i]}, &source));
    struct tv_sql_table result;
    TV_TRY(tv_sql_bind_query(&sql, statement->query, &result));
    TV_TRY(tv_sql_share(&sql, 0, &result.node));
    *node = *result.node;
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.stops_early = true, .lineage = TV_LINEAGE_STACKED};
}

tv_status tv_sql_lower(const struct tv_sql_request *request, const struct tv_node **out, struct tv_error *err)
{
    static const struct tv_node_class class = {.name = "query", .bind = bind, .traits = traits};
    struct tv_sql_statement statement;
    struct tv_nodes inputs = {0};
    TV_TRY(tv_sql_parse(request->arena, request->text, request->arguments, &statement, err));
    for (size_t i = 0; i < statement.mentions.count; i++) {
        struct tv_sql_from *const from = statement.mentions.at[i];
        const struct tv_node *table = NULL;
        const tv_status status = request->find_table(request->state, from->name, from->kind == TV_SQL_FILE,
                                                     from->options, &table, err);
        if (status == TV_ERR_USAGE)
            return tv_hint_point(err, request->text, (size_t)(from->at - request->text));
        TV_TRY(status);
        while (from->input < inputs.count && inputs.at[from->input] != table)
            from->input++;
        if (from->input == inputs.count) TV_NEED(TV_PUSH(request->arena, inputs, table), err);
    }
    return tv_node_new(
        request->arena,
        (struct tv_node){&class, &statement, request->stage, inputs.count, .inputs = inputs.at},
        sizeof statement, out, err);
}
