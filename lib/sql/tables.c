/* The tables of a query: its inputs, those of WITH, and the node that stands for it all. */
#include "expr/caret.h"
#include "sql/binder.h"
#include "sql/sql.h"

tv_status tv_sql_add_source(struct tv_sql *sql, struct tv_sql_table table, struct tv_sql_source **out)
{
    TV_NEED((*out = TV_NEW(sql->arena, struct tv_sql_source)) && TV_PUSH(sql->arena, sql->sources, *out),
            sql->err);
    **out = (struct tv_sql_source){.shared.node = table.node, .table = table};
    return TV_OK;
}

tv_status tv_sql_use(struct tv_sql *sql, struct tv_sql_source *source, const struct tv_node **out)
{
    const struct tv_dataset *const dataset = tv_node_dataset(source->table.node);
    if (!source->shared.is_used || !dataset || !tv_dataset_is_files(dataset))
        return tv_plan_replay(sql->plan, &source->shared, sql->stage, out, sql->err);
    /* A file is read again, for only the columns and rows of this use. */
    TV_TRY(tv_scan_new(sql->arena, tv_dataset_new(sql->arena, dataset->paths, &dataset->options), sql->stage,
                       out, sql->err));
    return tv_plan_bind(sql->plan, *out, out, sql->err);
}

tv_status tv_sql_bind_table(struct tv_sql *sql, const struct tv_sql_from *from, const struct tv_node **out)
{
    if (from->kind == TV_SQL_DERIVED) {
        struct tv_sql_table table;
        TV_TRY(tv_sql_bind_query(sql, from->query, &table));
        *out = table.node;
    } else {
        size_t source = from->with ? sql->sources.count - 1 : from->input;
        while (sql->sources.at[source]->with != from->with)
            source--;
        TV_TRY(tv_sql_use(sql, sql->sources.at[source], out));
    }
    if (from->columns.count <= (*out)->schema->n_fields) return tv_sql_rename(sql, from->columns, out);
    tv_fail(sql->err, TV_ERR_LENGTH_MISMATCH, "\"%s\" is given %zu names for %zu columns", from->alias,
            from->columns.count, (*out)->schema->n_fields);
    return tv_sql_point(sql, from->at);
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
    struct tv_shared_plan **const shared =
        tv_arena_array(plan->arena, sql.sources.count, sizeof(struct tv_shared_plan *));
    TV_NEED(shared, err);
    for (size_t i = 0; i < sql.sources.count; i++)
        shared[i] = &sql.sources.at[i]->shared;
    TV_TRY(tv_plan_share(plan, shared, sql.sources.count, &result.node, err));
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
        const tv_status status =
            request->find_table(request->state, from->name, from->kind == TV_SQL_FILE, &table, err);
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
