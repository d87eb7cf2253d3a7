#include "column/cols.h"
#include "exec/lift.h"
#include "expr/resolve.h"
#include "plan/nodes.h"

/* As a balanced tree, so that any number of columns stays within the limit of depth. */
static tv_status none_null(struct tv_arena *arena, const struct tv_schema *schema, struct tv_columns columns,
                           const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr *args[2] = {tv_expr_leaf(arena, TV_EXPR_COLUMN, schema->fields[columns.at[0]].name)};
    if (columns.count == 1) {
        TV_TRY(tv_expr_call(arena, "is_null", args, 1, &args[1], err));
        return tv_expr_call(arena, "!", &args[1], 1, out, err);
    }
    const size_t half = columns.count / 2;
    TV_TRY(none_null(arena, schema, (struct tv_columns){half, columns.at}, &args[0], err));
    TV_TRY(none_null(arena, schema, (struct tv_columns){columns.count - half, columns.at + half}, &args[1],
                     err));
    return tv_expr_call(arena, "&&", args, 2, out, err);
}

tv_status tv_filter_predicate(struct tv_arena *arena, const struct tv_filter_spec *spec,
                              const struct tv_schema *schema, const struct tv_expr **out,
                              struct tv_error *err)
{
    const struct tv_expr *args[2] = {NULL, spec->predicate};
    if (args[1])
        TV_TRY(
            tv_expr_resolve(arena, args[1], TV_AS_KEY, (struct tv_expr_names){schema, NULL}, &args[1], err));
    struct tv_columns complete = {0};
    if (spec->complete) TV_TRY(tv_cols_resolve(arena, spec->complete, schema, &complete, err));
    if (complete.count > 0) TV_TRY(none_null(arena, schema, complete, &args[0], err));
    if (args[0] && args[1]) return tv_expr_call(arena, "&&", args, 2, out, err);
    *out = args[0] ? args[0] : args[1];
    if (!*out) TV_NEED(*out = tv_expr_leaf(arena, TV_EXPR_BOOL, "true"), err);
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_filter_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    const size_t n_columns = (*out)->schema->n_fields;

    const struct tv_expr *predicate = NULL;
    struct tv_columns by;
    TV_TRY(tv_filter_predicate(exec->arena, spec, (*out)->schema, &predicate, err));
    TV_TRY(tv_items_compute(exec, out, spec->by, &by, err));
    TV_TRY(tv_flow_filter_by(exec, out, by, predicate, err));
    return tv_flow_trim(exec, out, n_columns, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_filter_spec *const spec = node->spec;
    const struct tv_expr *predicate = NULL;
    TV_TRY(tv_filter_predicate(needs->arena, spec, needs->inputs[0], &predicate, err));
    tv_needs_pass_through(needs);
    tv_expr_mark_columns(predicate, needs->inputs[0], needs->needed[0]);
    return tv_items_mark_columns(needs->arena, spec->by, needs->inputs[0], needs->needed[0], err);
}

const struct tv_node_class tv_filter_node = {.name = "filter", .build = build, .needs = needs};
