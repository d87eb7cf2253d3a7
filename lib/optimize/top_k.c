/* A sort before a head need keep only the head's rows, also in each group, and also when columns are chosen
 * or computed row by row in between. */
#include "optimize/rule.h"

/* Carries a head's keys below a projection. Sets *why_not if the head cannot go there. */
static tv_status pass_projection(const struct tv_attempt *attempt, const struct tv_node *projection,
                                 struct tv_items *by, const char **why_not)
{
    bool row_local;
    TV_TRY(tv_node_is_row_local(attempt->rewrite, projection, &row_local, attempt->err));
    if (!row_local) *why_not = "a step after the sort works across rows";
    if (!row_local || by->count == 0) return TV_OK;

    struct tv_passage passage;
    TV_TRY(tv_passage_of_projection(attempt, projection, &passage));
    if (!passage.output) {
        *why_not = TV_NAMES_UNKNOWN;
        return TV_OK;
    }
    struct tv_terms keys;
    TV_TRY(tv_items_resolve(attempt->arena, *by, passage.output, &keys, attempt->err));
    for (struct tv_term *key = keys.at; key < keys.at + keys.count; key++) {
        TV_TRY(tv_passage_translate(attempt, &passage, key->expr, &key->expr));
        if (!key->expr) {
            *why_not = "a key of its groups is computed after the sort";
            return TV_OK;
        }
        if (key->expr->kind == TV_EXPR_COLUMN) key->name = key->expr->text;
    }
    return tv_items_of_terms(attempt->arena, keys, NULL, by, attempt->err);
}

static tv_status carry_to_sort(const struct tv_attempt *attempt, const struct tv_node *head,
                               struct tv_items *by, const char **why_not)
{
    bool row_local;
    TV_TRY(tv_items_are_row_local(attempt->rewrite, head->inputs[0], *by, &row_local, attempt->err));
    *why_not = row_local ? NULL : "a key of its groups depends on other rows";
    for (const struct tv_node *node = head->inputs[0]; !*why_not && tv_node_is_projection(node);
         node = node->inputs[0])
        TV_TRY(pass_projection(attempt, node, by, why_not));
    return TV_OK;
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **node)
{
    if ((*node)->class != &tv_slice_node) return TV_OK;
    const struct tv_slice_spec *const slice = (*node)->spec;
    const struct tv_node *sorter = (*node)->inputs[0];
    while (tv_node_is_projection(sorter))
        sorter = sorter->inputs[0];
    if (sorter->class != &tv_sort_node || slice->n_kept >= TV_ALL_ROWS - slice->n_skipped) return TV_OK;
    struct tv_sort_spec sort = *(const struct tv_sort_spec *)sorter->spec;
    const uint64_t n_needed = slice->n_skipped + slice->n_kept;
    if (sort.by.count > 0 || (sort.top != TV_ALL_ROWS && slice->by.count > 0))
        return tv_rule_blocked(attempt, *node, "the sort counts its top rows in other groups");
    if (slice->n_skipped > 0 && sort.top <= n_needed) return TV_OK;

    const char *why_not;
    sort.top = TV_MIN(sort.top, n_needed);
    sort.by = slice->by;
    TV_TRY(carry_to_sort(attempt, *node, &sort.by, &why_not));
    if (why_not) return tv_rule_blocked(attempt, *node, why_not);
    const struct tv_node *top = sorter->inputs[0];
    TV_TRY(tv_rule_step(attempt, &tv_sort_node, &sort, sizeof sort, sorter->stage, &top));
    TV_TRY(tv_rule_fired(attempt, *node, "the sort keeps only these rows"));
    if (slice->n_skipped == 0) *node = (*node)->inputs[0];
    return tv_rule_graft(attempt, node, sorter, top);
}

const struct tv_rule tv_rule_top_k = {"top-k", apply};
