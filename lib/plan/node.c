#include "plan/node.h"

const struct tv_node *tv_node_new(struct tv_arena *arena, const struct tv_node_class *class, const void *spec,
                                  size_t stage, const struct tv_node *const *inputs, size_t n_inputs)
{
    struct tv_node *const node = TV_NEW(arena, struct tv_node);
    const struct tv_node **const copies = tv_arena_array(arena, n_inputs, sizeof(struct tv_node *));
    if (!node || !copies) return NULL;
    for (size_t i = 0; i < n_inputs; i++)
        copies[i] = inputs[i];
    *node = (struct tv_node){class, spec, stage, n_inputs, copies};
    return node;
}

void tv_needs_pass_through(const struct tv_needs *needs)
{
    for (size_t i = 0; i < needs->inputs[0]->n_fields; i++)
        needs->needed[0][i] |= needs->wanted[i];
}
