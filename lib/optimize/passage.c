/* Following columns through a node. Names are matched as the binder matches them, on each side of it. */
#include "expr/resolve.h"
#include "optimize/rule.h"

tv_status tv_passage_init(const struct tv_attempt *attempt, const struct tv_node *node,
                          struct tv_passage *out)
{
    *out = (struct tv_passage){.node = node};
    TV_TRY(tv_rewrite_names(attempt->rewrite, node, &out->output, attempt->err));
    if (!out->output) return TV_OK;
    out->sources = tv_arena_array(attempt->arena, out->output->n_fields, sizeof *out->sources);
    TV_NEED(out->sources, attempt->err);
    return TV_OK;
}

static tv_status trace_select(const struct tv_attempt *attempt, const struct tv_select_spec *select,
                              const struct tv_schema *input, struct tv_passage *passage)
{
    struct tv_terms terms = {0};
    if (!select->drop) TV_TRY(tv_items_resolve(attempt->arena, select->columns, input, &terms, attempt->err));
    for (size_t c = 0; c < passage->output->n_fields; c++) {
        if (select->drop)
            passage->sources[c] = passage->output->fields[c].name;
        else if (terms.at[c].column != TV_NO_COLUMN)
            passage->sources[c] = terms.at[c].expr->text;
    }
    return TV_OK;
}

tv_status tv_passage_of_projection(const struct tv_attempt *attempt, const struct tv_node *node,
                                   struct tv_passage *out)
{
    TV_TRY(tv_passage_init(attempt, node, out));
    if (!out->output) return TV_OK;
    const struct tv_schema *input;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, node->inputs[0], &input, attempt->err));
    if (node->class == &tv_select_node) return trace_select(attempt, node->spec, input, out);

    for (size_t c = 0; c < input->n_fields; c++)
        out->sources[c] = input->fields[c].name;
    if (node->class == &tv_rename_node) return TV_OK;
    const struct tv_mutate_spec *const mutate = node->spec;
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(attempt->arena, mutate->columns, input, &terms, attempt->err));
    for (size_t i = 0; i < terms.count; i++)
        out->sources[tv_schema_match(out->output, terms.at[i].name)] = NULL;
    return TV_OK;
}

struct translation {
    struct tv_arena *arena;
    const struct tv_passage *passage;
    bool stuck;
};

static tv_status translate_column(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                                  struct tv_error *err)
{
    struct translation *const translation = state;
    if (node->kind != TV_EXPR_COLUMN) return TV_OK;
    const size_t column = tv_schema_match(translation->passage->output, node->text);
    const char *const source = column == TV_NO_COLUMN ? NULL : translation->passage->sources[column];
    translation->stuck |= !source;
    *replacement = source ? tv_expr_leaf(translation->arena, TV_EXPR_COLUMN, source) : node;
    TV_NEED(*replacement, err);
    return TV_OK;
}

tv_status tv_passage_translate(const struct tv_attempt *attempt, const struct tv_passage *passage,
                               const struct tv_expr *expr, const struct tv_expr **out)
{
    struct translation translation = {.arena = attempt->arena, .passage = passage};
    TV_TRY(tv_expr_resolve(attempt->arena, expr, TV_AS_RESULT, (struct tv_expr_names){passage->output, NULL},
                           &expr, attempt->err));
    TV_TRY(tv_expr_rewrite(attempt->arena, expr, translate_column, &translation, out, attempt->err));
    for (size_t i = 0; i < passage->node->n_inputs; i++) {
        const struct tv_schema *input;
        TV_TRY(tv_plan_names(attempt->rewrite->plan, passage->node->inputs[i], &input, attempt->err));
        translation.stuck |= !tv_expr_keeps_meaning(*out, input);
    }
    if (translation.stuck) *out = NULL;
    return TV_OK;
}
