/* A select that gives every column, in its place and under its name, does nothing. */
#include "optimize/rule.h"

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if ((*node)->class != &tv_select_node) return TV_OK;
    struct tv_passage passage;
    TV_TRY(tv_passage_of_projection(attempt, *node, &passage));
    if (!passage.output) return TV_OK;
    const struct tv_schema *input;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, (*node)->inputs[0], &input, attempt->err));
    if (passage.output->n_fields != input->n_fields) return TV_OK;
    for (size_t c = 0; c < input->n_fields; c++) {
        const char *const name = input->fields[c].name;
        if (!passage.sources[c] || strcmp(passage.sources[c], name) != 0 ||
            strcmp(passage.output->fields[c].name, name) != 0)
            return tv_rule_blocked(attempt, *node, "it moves, renames or computes a column");
    }
    TV_TRY(tv_rule_fired(attempt, *node, "dropped, since it changes nothing"));
    *node = (*node)->inputs[0];
    return TV_OK;
}

const struct tv_rule tv_rule_drop_select = {"drop-select", apply};
