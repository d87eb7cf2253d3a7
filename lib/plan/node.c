#include "plan/node.h"

#include "base/list.h"

tv_status tv_node_new(struct tv_arena *arena, struct tv_node node, size_t spec_size,
                      const struct tv_node **out, struct tv_error *err)
{
    const struct tv_node **const inputs = tv_arena_array(arena, node.n_inputs, sizeof(struct tv_node *));
    TV_NEED(inputs, err);
    for (size_t i = 0; i < node.n_inputs; i++)
        inputs[i] = node.inputs[i];
    node.inputs = inputs;
    if (spec_size > 0) TV_NEED(node.spec = tv_arena_copy(arena, node.spec, 1, spec_size), err);
    TV_NEED(*out = tv_arena_copy(arena, &node, 1, sizeof node), err);
    return TV_OK;
}

tv_status tv_node_edit_input(struct tv_arena *arena, const struct tv_node *original,
                             const struct tv_node **node, size_t which, const struct tv_node *input,
                             struct tv_error *err)
{
    if ((*node)->inputs[which] == input) return TV_OK;
    if (*node == original) TV_TRY(tv_node_new(arena, *original, 0, node, err));
    ((const struct tv_node **)(*node)->inputs)[which] = input; /* no one has seen the copy yet */
    return TV_OK;
}

tv_status tv_node_set_input(struct tv_arena *arena, const struct tv_node **node, size_t which,
                            const struct tv_node *input, struct tv_error *err)
{
    return tv_node_edit_input(arena, *node, node, which, input, err);
}

tv_status tv_node_replace(struct tv_arena *arena, const struct tv_node **root, const struct tv_node *old,
                          const struct tv_node *with, struct tv_error *err)
{
    if (*root == old) {
        *root = with;
        return TV_OK;
    }
    for (size_t i = 0; i < (*root)->n_inputs; i++) {
        const struct tv_node *input = (*root)->inputs[i];
        TV_TRY(tv_node_replace(arena, &input, old, with, err));
        TV_TRY(tv_node_set_input(arena, root, i, input, err));
    }
    return TV_OK;
}

bool tv_node_list(struct tv_arena *arena, const struct tv_node *root, struct tv_nodes *out)
{
    for (size_t i = 0; i < root->n_inputs; i++)
        if (!tv_node_list(arena, root->inputs[i], out)) return false;
    return TV_PUSH(arena, *out, root);
}

struct tv_schema *tv_node_input_columns(struct tv_arena *arena, const struct tv_node *node,
                                        size_t extra_capacity)
{
    for (size_t i = 0; i < node->n_inputs; i++)
        extra_capacity += node->inputs[i]->schema->n_fields;
    struct tv_schema *const all = tv_schema_new(arena, extra_capacity);
    for (size_t i = 0; all && i < node->n_inputs; i++)
        for (size_t c = 0; c < node->inputs[i]->schema->n_fields; c++)
            tv_schema_add(all, &node->inputs[i]->schema->fields[c]);
    return all;
}

struct tv_traits tv_node_traits(const struct tv_node *node)
{
    return node->class->traits ? node->class->traits(node) : (struct tv_traits){0};
}

uint64_t tv_node_estimate(const struct tv_node *node)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < node->n_inputs; i++) {
        const uint64_t of_input = tv_node_estimate(node->inputs[i]);
        largest = TV_MAX(largest, of_input);
    }
    return node->class->estimate ? node->class->estimate(node, largest) : largest;
}

bool tv_node_is_row_local(const struct tv_node *node)
{
    for (size_t i = 0; i < TV_N_TERM_LISTS; i++)
        if (!tv_terms_are_row_local(node->lists[i])) return false;
    return !node->condition || tv_expr_is_row_local(node->condition);
}

bool tv_node_can_fail(const struct tv_node *node)
{
    for (size_t i = 0; i < TV_N_TERM_LISTS; i++)
        if (tv_terms_can_fail(node->lists[i])) return true;
    return (node->condition && tv_expr_can_fail(node->condition)) || tv_node_traits(node).can_fail;
}

void tv_expr_mark_reads(const struct tv_expr *expr, bool *used)
{
    if (expr->column) used[expr->column->id] = true;
    for (size_t i = 0; i < expr->n_args; i++)
        tv_expr_mark_reads(expr->args[i], used);
}

void tv_node_mark_reads(const struct tv_node *node, bool *used)
{
    for (size_t i = 0; i < TV_N_TERM_LISTS; i++)
        for (size_t t = 0; t < node->lists[i].count; t++)
            tv_expr_mark_reads(node->lists[i].at[t].expr, used);
    if (node->condition) tv_expr_mark_reads(node->condition, used);
}
