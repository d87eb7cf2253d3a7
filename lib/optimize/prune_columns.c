/* Unused columns are neither computed nor read. A run sees to that itself, by giving them type null; between
 * processes they have to go. Every column that stays keeps its name and its order among the others, so a list
 * such as `a:c` or 'v*', whose columns are all needed, still means the same. */
#include "optimize/rule.h"

static tv_status prune(const struct tv_attempt *attempt, const struct tv_node **node, const bool *wanted,
                       bool cut_by_reader);

static bool all_set(const bool *flags, size_t count)
{
    return !flags || !memchr(flags, false, count);
}

static tv_status select_columns(const struct tv_attempt *attempt, const struct tv_schema *names,
                                const bool *wanted, size_t stage, const struct tv_node **node)
{
    struct tv_terms terms = {.at = tv_arena_array(attempt->arena, names->n_fields, sizeof *terms.at)};
    TV_NEED(terms.at, attempt->err);
    for (size_t c = 0; c < names->n_fields; c++) {
        if (wanted && !wanted[c]) continue;
        const char *const name = names->fields[c].name;
        terms.at[terms.count] =
            (struct tv_term){.name = name, .expr = tv_expr_leaf(attempt->arena, TV_EXPR_COLUMN, name)};
        TV_NEED(terms.at[terms.count++].expr, attempt->err);
    }
    struct tv_select_spec select = {0};
    TV_TRY(tv_items_of_terms(attempt->arena, terms, NULL, &select.columns, attempt->err));
    return tv_rule_step(attempt, &tv_select_node, &select, sizeof select, stage, node);
}

/* A node's own columns, and which of them are wanted. */
struct demand {
    const struct tv_schema *input;
    const struct tv_schema *output;
    const bool *wanted;
};

/* Leaves only the items whose results are wanted, and says whether any has gone. */
static tv_status keep_wanted(const struct tv_attempt *attempt, const struct demand *demand,
                             struct tv_items *items, bool *changed)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(attempt->arena, *items, demand->input, &terms, attempt->err));
    bool *const kept = tv_arena_array(attempt->arena, terms.count, sizeof *kept);
    TV_NEED(kept, attempt->err);
    for (size_t i = 0; i < terms.count; i++)
        kept[i] = demand->wanted[tv_schema_match(demand->output, terms.at[i].name)];
    tv_terms_prune(terms, kept);
    for (size_t i = 0; i < terms.count; i++)
        kept[i] |= terms.at[i].is_read;
    *changed = !all_set(kept, terms.count);
    return tv_items_of_terms(attempt->arena, terms, kept, items, attempt->err);
}

static tv_status drop_computations(const struct tv_attempt *attempt, const struct demand *demand,
                                   const struct tv_node **node)
{
    const struct tv_node *const old = *node;
    const struct tv_node *slim = old->inputs[0];
    bool changed = false;
    if (old->class == &tv_select_node) {
        struct tv_select_spec select = *(const struct tv_select_spec *)old->spec;
        changed = select.drop;
        if (select.drop) {
            TV_TRY(select_columns(attempt, demand->output, demand->wanted, old->stage, &slim));
        } else {
            TV_TRY(keep_wanted(attempt, demand, &select.columns, &changed));
            TV_TRY(tv_rule_step(attempt, old->class, &select, sizeof select, old->stage, &slim));
        }
    } else if (old->class == &tv_mutate_node) {
        struct tv_mutate_spec mutate = *(const struct tv_mutate_spec *)old->spec;
        TV_TRY(keep_wanted(attempt, demand, &mutate.columns, &changed));
        if (mutate.columns.count > 0)
            TV_TRY(tv_rule_step(attempt, old->class, &mutate, sizeof mutate, old->stage, &slim));
    } else if (old->class == &tv_group_node) {
        struct tv_group_spec group = *(const struct tv_group_spec *)old->spec;
        TV_TRY(keep_wanted(attempt, demand, &group.results, &changed));
        changed &= group.results.count > 0; /* tv-group has no spelling for none */
        TV_TRY(tv_rule_step(attempt, old->class, &group, sizeof group, old->stage, &slim));
    }
    if (!changed) return TV_OK;
    *node = slim;
    return tv_rule_fired(attempt, old, "gives only the columns that are used");
}

static bool can_prune_below(const struct tv_node *node)
{
    if (node->class == &tv_group_node)
        return ((const struct tv_group_spec *)node->spec)->phase == TV_GROUP_WHOLE;
    return tv_node_is_projection(node) || node->class == &tv_filter_node || node->class == &tv_sort_node ||
           node->class == &tv_slice_node || node->class == &tv_tail_node || node->class == &tv_sample_node ||
           node->class == &tv_join_node;
}

/* Marks the columns of `names` that go by the name of a column of `others`, or of a wanted one. */
static void mark_namesakes(const struct tv_schema *names, const struct tv_schema *others, const bool *wanted,
                           bool *marks)
{
    for (size_t c = 0; c < others->n_fields; c++) {
        const size_t column = tv_schema_index(names, others->fields[c].name);
        if (column != TV_NO_COLUMN && (!wanted || wanted[c])) marks[column] = true;
    }
}

static tv_status find_needs(const struct tv_attempt *attempt, const struct tv_node *node,
                            const struct demand *demand, bool ***needed)
{
    const bool *const wanted = node->class == &tv_group_node ? NULL : demand->wanted;
    TV_TRY(tv_plan_needs(attempt->rewrite->plan, node, wanted, needed, attempt->err));
    /* A column that a mutate replaces holds its place, and names that clash in a join decide the suffixes. */
    if (node->class == &tv_mutate_node) mark_namesakes(demand->input, demand->output, wanted, (*needed)[0]);
    if (node->class != &tv_join_node) return TV_OK;
    const struct tv_schema *right;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, node->inputs[1], &right, attempt->err));
    mark_namesakes(demand->input, right, NULL, (*needed)[0]);
    mark_namesakes(right, demand->input, NULL, (*needed)[1]);
    return TV_OK;
}

/* Leaves out the pairs whose columns have gone from the input. */
static tv_status trim_rename(const struct tv_attempt *attempt, const struct demand *demand,
                             const struct tv_node **node)
{
    const struct tv_schema *left;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, (*node)->inputs[0], &left, attempt->err));
    const char **const new_names = tv_arena_array(attempt->arena, left->n_fields, sizeof *new_names);
    const char **const old_names = tv_arena_array(attempt->arena, left->n_fields, sizeof *old_names);
    TV_NEED(new_names && old_names, attempt->err);
    struct tv_rename_spec rename = {.new_names = new_names, .old_names = old_names};
    for (size_t c = 0; c < left->n_fields; c++) {
        old_names[rename.count] = left->fields[c].name;
        new_names[rename.count] =
            demand->output->fields[tv_schema_index(demand->input, left->fields[c].name)].name;
        rename.count += strcmp(old_names[rename.count], new_names[rename.count]) != 0;
    }
    const size_t stage = (*node)->stage;
    *node = (*node)->inputs[0];
    return rename.count > 0 ? tv_rule_step(attempt, &tv_rename_node, &rename, sizeof rename, stage, node)
                            : TV_OK;
}

/* `needed` is NULL for all columns. */
static tv_status prune_inputs(const struct tv_attempt *attempt, const struct tv_node **node,
                              bool *const *needed)
{
    for (size_t i = 0; i < (*node)->n_inputs; i++) {
        const struct tv_node *input = (*node)->inputs[i];
        const bool cut_by_reader = (*node)->class == &tv_select_node ||
                                   ((*node)->class == &tv_group_node && (*node)->stage == input->stage);
        TV_TRY(prune(attempt, &input,
                     needed && (i == 0 || !attempt->rewrite->for_plain_sh) ? needed[i] : NULL,
                     cut_by_reader));
        TV_TRY(tv_rule_set_input(attempt, node, i, input));
    }
    return TV_OK;
}

/* The same columns among the names of another node. */
static tv_status restate(const struct tv_attempt *attempt, const struct demand *demand,
                         const struct tv_node *node, const bool **out)
{
    const struct tv_schema *names;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, node, &names, attempt->err));
    bool *const wanted = tv_arena_array(attempt->arena, names->n_fields, sizeof *wanted);
    TV_NEED(wanted, attempt->err);
    mark_namesakes(names, demand->output, demand->wanted, wanted);
    *out = wanted;
    return TV_OK;
}

static tv_status prune_step(const struct tv_attempt *attempt, const struct tv_node **node,
                            struct demand *demand)
{
    const struct tv_node *const old = *node;
    TV_TRY(tv_plan_names(attempt->rewrite->plan, old->inputs[0], &demand->input, attempt->err));
    TV_TRY(drop_computations(attempt, demand, node));
    if (*node != old) {
        const bool *wanted;
        TV_TRY(restate(attempt, demand, *node, &wanted));
        return prune(attempt, node, wanted, false);
    }
    bool **needed;
    TV_TRY(find_needs(attempt, old, demand, &needed));
    TV_TRY(prune_inputs(attempt, node, needed));
    return *node != old && old->class == &tv_rename_node ? trim_rename(attempt, demand, node) : TV_OK;
}

/* `wanted` is NULL for all columns. With `cut_by_reader`, the command that reads already leaves out the rest.
 */
static tv_status prune(const struct tv_attempt *attempt, const struct tv_node **node, const bool *wanted,
                       bool cut_by_reader)
{
    struct demand demand = {0};
    TV_TRY(tv_rewrite_names(attempt->rewrite, *node, &demand.output, attempt->err));
    if (!demand.output || demand.output->n_fields == 0) return prune_inputs(attempt, node, NULL);
    const size_t n_columns = demand.output->n_fields;
    bool *const kept = tv_arena_array(attempt->arena, n_columns, sizeof *kept);
    TV_NEED(kept, attempt->err);
    for (size_t c = 0; c < n_columns; c++)
        kept[c] = !wanted || wanted[c];
    if (!memchr(kept, true, n_columns)) kept[0] = true; /* the rows still count */
    demand.wanted = kept;

    struct tv_scan scan;
    if (!tv_node_as_scan(*node, &scan))
        return can_prune_below(*node) ? prune_step(attempt, node, &demand)
                                      : prune_inputs(attempt, node, NULL);
    if (cut_by_reader || all_set(kept, n_columns)) return TV_OK;
    TV_TRY(tv_rule_fired(attempt, scan.read, "reads only the columns that are used"));
    return select_columns(attempt, demand.output, kept, scan.read->stage, node);
}

static tv_status apply(const struct tv_attempt *attempt, const struct tv_node **root)
{
    return prune(attempt, root, NULL, false);
}

const struct tv_rule tv_rule_prune_columns = {"prune-columns", apply};
