/* A select that gives every column, in its place and under its name, does nothing. */
#include "optimize/rule.h"

tv_status tv_drop_select(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if ((*node)->class != &tv_select_node || !(*node)->is_bound) return TV_OK;
    const struct tv_schema *const output = (*node)->schema, *const input = (*node)->inputs[0]->schema;
    if (output->n_fields != input->n_fields) return TV_OK;
    for (size_t c = 0; c < input->n_fields; c++)
        if (output->fields[c].id != input->fields[c].id ||
            strcmp(output->fields[c].name, input->fields[c].name) != 0)
            return tv_rule_blocked(optimizer, *node, "it moves, renames or computes a column");
    TV_TRY(tv_rule_fired(optimizer, *node, "dropped, since it changes nothing"));
    *node = (*node)->inputs[0];
    return TV_OK;
}
