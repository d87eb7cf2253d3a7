#include "exec/as_typed.h"
#include "plan/nodes.h"

tv_status tv_sort_keys_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_items items,
                               struct tv_sort_request *request, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(exec->arena, items, (*flow)->schema, &terms, err));
    for (struct tv_term *term = terms.at; term < terms.at + terms.count; term++) {
        if (term->is_written_key && tv_expr_is_literal(term->expr)) {
            tv_fail(err, TV_ERR_USAGE, "the key %s is the same in every row", tv_expr_brief(term->expr).text);
            return tv_hint(err, "write a column's name, in backticks if it is not one word");
        }
        if (!tv_expr_is_call(term->expr, "desc")) continue;
        term->expr = term->expr->args[0];
        term->descending = !term->descending;
    }
    struct tv_sort_column *const keys = tv_arena_array(exec->arena, terms.count, sizeof *keys);
    TV_NEED(keys, err);
    struct tv_columns columns;
    TV_TRY(tv_terms_compute(exec, flow, terms, (struct tv_columns){0}, &columns, err));
    TV_TRY(tv_flow_add_values(exec, flow, TV_USE_ORDER, &columns, err));
    for (size_t i = 0; i < terms.count; i++)
        keys[i] = (struct tv_sort_column){columns.at[i], terms.at[i].descending};
    request->n_keys = terms.count;
    request->keys = keys;
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct tv_sort_spec *const spec = node->spec;
    const struct tv_exec *const exec = build->exec;
    *out = build->inputs[0];
    const size_t n_columns = (*out)->schema->n_fields;

    struct tv_sort_request request = {.top = spec->top};
    struct tv_terms groups;
    TV_TRY(tv_items_resolve(exec->arena, spec->by, (*out)->schema, &groups, err));
    TV_TRY(tv_sort_keys_compute(exec, out, spec->keys, &request, err));
    TV_TRY(tv_terms_compute_keys(exec, out, groups, &request.by, err));
    TV_TRY(tv_flow_sort(exec, out, &request, err));
    return tv_flow_trim(exec, out, n_columns, err);
}

static tv_status needs(const struct tv_node *node, const struct tv_needs *needs, struct tv_error *err)
{
    const struct tv_sort_spec *const spec = node->spec;
    tv_needs_pass_through(needs);
    TV_TRY(tv_items_mark_columns(needs->arena, spec->keys, needs->inputs[0], needs->needed[0], err));
    return tv_items_mark_columns(needs->arena, spec->by, needs->inputs[0], needs->needed[0], err);
}

const struct tv_node_class tv_sort_node = {.name = "sort", .build = build, .needs = needs, .reads_first = 1};
