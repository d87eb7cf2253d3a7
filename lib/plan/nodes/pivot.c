#include "exec/pivot/pivot.h"
#include "exec/as_typed.h"

#include "column/cols.h"
#include "plan/nodes.h"

/* The columns that are not listed, in their order, and then the listed ones. */
static tv_status others_then(struct tv_arena *arena, const struct tv_schema *schema, struct tv_columns listed,
                             struct tv_columns *out, struct tv_error *err)
{
    size_t *const columns = tv_arena_array(arena, schema->n_fields + listed.count, sizeof *columns);
    TV_AUTO_FREE bool *is_listed = tv_alloc_zeroed(schema->n_fields, sizeof *is_listed);
    TV_NEED(columns && is_listed, err);
    size_t n_others = 0;
    for (size_t i = 0; i < listed.count; i++)
        is_listed[listed.at[i]] = true;
    for (size_t c = 0; c < schema->n_fields; c++)
        if (!is_listed[c]) columns[n_others++] = c;
    memcpy(columns + n_others, listed.at, listed.count * sizeof *columns);
    *out = (struct tv_columns){n_others + listed.count, columns};
    return TV_OK;
}

static tv_status resolve_one(struct tv_arena *arena, const char *option, const char *cols,
                             const struct tv_schema *schema, size_t *column, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve(arena, cols, schema, &columns, err));
    *column = columns.count == 1 ? columns.at[0] : TV_NO_COLUMN;
    if (columns.count == 1) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "%s takes one column, and %s names %zu", option,
                   tv_quote_text(cols).text, columns.count);
}

static tv_status build_longer(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    const struct tv_longer_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    const struct tv_schema *const input = build->inputs[0]->schema;
    *out = build->inputs[0];
    if (spec->separator) {
        size_t column;
        TV_TRY(resolve_one(exec->arena, "--split", spec->columns, input, &column, err));
        return tv_flow_parts(exec, out, column, spec->separator, err);
    }
    struct tv_columns listed;
    struct tv_columns all;
    TV_TRY(tv_cols_resolve(exec->arena, spec->columns, input, &listed, err));
    TV_TRY(others_then(exec->arena, input, listed, &all, err));
    TV_TRY(tv_flow_pick(exec, out, all, NULL, err));
    return tv_flow_longer(exec, out, all.count - listed.count, spec->names_to, spec->values_to, err);
}

static tv_status longer_needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_longer_spec *const spec = node->spec;
    const struct tv_schema *const input = needs->inputs[0];
    struct tv_columns listed;
    TV_TRY(tv_cols_resolve(needs->arena, spec->columns, input, &listed, err));
    bool *const needed = needs->needed[0];
    if (spec->separator) tv_needs_pass_through(needs);
    for (size_t i = 0; i < listed.count; i++)
        needed[listed.at[i]] = true;
    for (size_t c = 0, kept = 0; !spec->separator && c < input->n_fields; c++)
        if (!needed[c]) needed[c] = needs->wanted[kept++];
    return TV_OK;
}

const struct tv_node_class tv_longer_node = {.name = "longer", .build = build_longer, .needs = longer_needs};

tv_status tv_wider_columns(struct tv_arena *arena, const struct tv_wider_spec *spec,
                           const struct tv_schema *input, struct tv_columns *out, size_t *n_ids,
                           struct tv_error *err)
{
    struct tv_columns names;
    TV_TRY(tv_cols_resolve(arena, spec->names_from, input, &names, err));
    size_t *const listed = tv_arena_array(arena, names.count + 1, sizeof *listed);
    TV_NEED(listed, err);
    TV_TRY(resolve_one(arena, "--values-from", spec->values_from, input, &listed[names.count], err));
    memcpy(listed, names.at, names.count * sizeof *listed);
    TV_TRY(others_then(arena, input, (struct tv_columns){names.count + 1, listed}, out, err));
    *n_ids = out->count - names.count - 1;
    return TV_OK;
}

static tv_status build_wider(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    const struct tv_wider_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    struct tv_wider_request request = {.aggregate = spec->aggregate, .fill = spec->fill};
    struct tv_columns columns;
    TV_TRY(tv_wider_columns(exec->arena, spec, (*out)->schema, &columns, &request.n_ids, err));
    if (exec->rehearsal) return tv_signal(err, TV_SCHEMA_UNKNOWN);
    struct tv_columns keys = {columns.count - 1, columns.at};
    struct tv_schema *const schema = tv_schema_new(exec->arena, columns.count);
    size_t *const picked = tv_arena_copy(exec->arena, columns.at, columns.count, sizeof *picked);
    TV_NEED(schema && picked, err);
    TV_TRY(tv_flow_settle_keys(exec, out, &keys, err));
    for (size_t i = 0; i < columns.count; i++) {
        tv_schema_add(schema, &(*out)->schema->fields[columns.at[i]]);
        if (i < keys.count) picked[i] = keys.at[i];
    }
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){columns.count, picked}, schema, err));
    return tv_flow_wider(exec, out, &request, err);
}

const struct tv_node_class tv_wider_node = {
    .name = "wider", .build = build_wider, .reads_first = 1, .drops_origins = 1};
