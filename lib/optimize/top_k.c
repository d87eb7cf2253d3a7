/* A sort before a head need keep only the head's rows, also in each group, and also when columns are chosen
 * or computed row by row in between. */
#include "optimize/rule.h"

/* Carries the keys of the head down to the sort. Sets *why_not if they cannot go there. */
static tv_status carry_keys(struct tv_optimizer *optimizer, const struct tv_node *head,
                            const struct tv_node *sort, struct tv_terms *out, const char **why_not)
{
    *out = head->keys;
    *why_not = tv_node_is_row_local(head) ? NULL : "a key of its groups depends on other rows";
    for (const struct tv_node *node = head->inputs[0]; node != sort && out->count > 0 && !*why_not;
         node = node->inputs[0]) {
        const struct tv_terms keys = *out;
        *out = (struct tv_terms){0};
        if (!node->is_bound) *why_not = TV_COLUMNS_UNKNOWN;
        for (size_t k = 0; k < keys.count && !*why_not; k++) {
            const struct tv_expr *key = NULL;
            TV_TRY(tv_expr_below(optimizer, keys.at[k].expr, node, 0, &key));
            if (key)
                TV_TRY(tv_terms_add_key(optimizer->plan, out, key->column ? key->text : keys.at[k].name, key,
                                        optimizer->err));
            else
                *why_not = "a key of its groups is computed after the sort";
        }
    }
    return TV_OK;
}

tv_status tv_top_k(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if ((*node)->class != &tv_slice_node) return TV_OK;
    const struct tv_slice_spec *const slice = (*node)->spec;
    const struct tv_node *sort = (*node)->inputs[0];
    while (tv_node_traits(sort).is_projection)
        sort = sort->inputs[0];
    if (!tv_node_traits(sort).sorts || slice->n_kept >= TV_ALL_ROWS - slice->n_skipped) return TV_OK;
    struct tv_sort_spec spec = *(const struct tv_sort_spec *)sort->spec;
    const uint64_t n_needed = slice->n_skipped + slice->n_kept;
    if (sort->keys.count > 0 || (spec.top != TV_ALL_ROWS && (*node)->keys.count > 0))
        return tv_rule_blocked(optimizer, *node, "the sort counts its top rows in other groups");
    if (slice->n_skipped > 0 && spec.top <= n_needed) return TV_OK;

    const char *why_not = NULL;
    struct tv_node changed = *sort;
    const struct tv_node *top = NULL;
    spec.top = TV_MIN(spec.top, n_needed);
    changed.spec = &spec;
    TV_TRY(carry_keys(optimizer, *node, sort, &changed.keys, &why_not));
    if (why_not) return tv_rule_blocked(optimizer, *node, why_not);
    TV_TRY(tv_node_new(optimizer->arena, changed, sizeof spec, &top, optimizer->err));
    TV_TRY(tv_rule_fired(optimizer, *node, "the sort keeps only these rows"));
    if (slice->n_skipped == 0) *node = (*node)->inputs[0];
    return tv_node_replace(optimizer->arena, node, sort, top, optimizer->err);
}
