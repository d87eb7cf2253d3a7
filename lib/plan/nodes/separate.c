#include "column/cols.h"
#include "plan/bind.h"
#include "plan/nodes.h"

static tv_status add_pieces(struct tv_plan *plan, const struct tv_separate_spec *spec,
                            const struct tv_expr *text, struct tv_terms *results, struct tv_error *err)
{
    for (size_t i = 0; i < spec->into.count; i++) {
        const struct tv_expr *piece = NULL;
        if (!spec->into.at[i][0]) continue;
        TV_TRY(tv_piece_expr(plan->arena, &spec->splitting, text, i, spec->into.count, &piece, err));
        TV_TRY(tv_terms_add_result(plan, results, spec->into.at[i], piece, err));
        results->at[results->count - 1].text = spec->into.at[i];
    }
    return TV_OK;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_separate_spec *const spec = node->spec;
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve(plan->arena, spec->column, input, &columns, err));
    if (columns.count != 1)
        return tv_fail(err, TV_ERR_USAGE, "takes one column, and %s names %zu",
                       tv_quote_text(spec->column).text, columns.count);
    for (size_t i = 0; i < input->n_fields; i++) {
        const struct tv_expr *const column = tv_expr_column(plan->arena, &input->fields[i]);
        if (i != columns.at[0] || spec->keeps)
            TV_TRY(tv_terms_add_key(plan, &node->results, input->fields[i].name, column, err));
        if (i == columns.at[0]) TV_TRY(add_pieces(plan, spec, column, &node->results, err));
    }
    node->class = &tv_select_node;
    node->spec = NULL;
    return tv_select_node.bind(plan, node, err);
}

const struct tv_node_class tv_separate_node = {.name = "separate", .bind = bind};
