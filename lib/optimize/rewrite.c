/* Tries the rules on every node, inputs first, until none fires. */
#include "plan/rewrite.h"

#include "optimize/rule.h"

#include <sys/stat.h>

/* Any plan on the way is a right one, so a very long one is simply not improved to the end. */
#define MAX_FIRINGS 500

static const struct tv_rule *const rules[] = {
    &tv_rule_drop_select,      &tv_rule_drop_sort,           &tv_rule_merge_sorts,
    &tv_rule_filter_past_sort, &tv_rule_filter_past_columns, &tv_rule_filter_into_join,
    &tv_rule_merge_filters,    &tv_rule_filter_into_reader,  &tv_rule_top_k,
    &tv_rule_top_by_number,
};

static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool tv_node_reads_files(const struct tv_node *node)
{
    if (node->class == &tv_read_node) {
        const struct tv_read_spec *const read = node->spec;
        if (read->reader) return true;
        for (size_t i = 0; i < read->paths.count; i++)
            if (!is_regular_file(read->paths.at[i])) return false;
        return !read->options.schema_path || is_regular_file(read->options.schema_path);
    }
    for (size_t i = 0; i < node->n_inputs; i++)
        if (!tv_node_reads_files(node->inputs[i])) return false;
    return true;
}

tv_status tv_rewrite_names(const struct tv_rewrite *rewrite, const struct tv_node *node,
                           const struct tv_schema **out, struct tv_error *err)
{
    *out = NULL;
    if (rewrite->sight == TV_SEES_NOTHING || (rewrite->sight == TV_SEES_FILES && !tv_node_reads_files(node)))
        return TV_OK;
    const tv_status status = tv_plan_names(rewrite->plan, node, out, err);
    if (status != TV_SCHEMA_UNKNOWN) return status;
    *out = NULL;
    return TV_OK;
}

static tv_status apply_rules(struct tv_attempt *attempt, const struct tv_node **node)
{
    for (const struct tv_node *before = NULL; *node != before && attempt->rewrite->n_fired < MAX_FIRINGS;) {
        for (size_t i = 0; i < (*node)->n_inputs; i++) {
            const struct tv_node *input = (*node)->inputs[i];
            TV_TRY(apply_rules(attempt, &input));
            TV_TRY(tv_rule_set_input(attempt, node, i, input));
        }
        before = *node;
        for (size_t r = 0; r < TV_COUNT(rules) && *node == before; r++) {
            attempt->rule = rules[r]->name;
            TV_TRY(rules[r]->apply(attempt, node));
        }
    }
    return TV_OK;
}

tv_status tv_plan_rewrite(struct tv_rewrite *rewrite, const struct tv_node *root, const struct tv_node **out,
                          struct tv_error *err)
{
    const struct tv_schema *names;
    TV_TRY(tv_rewrite_names(rewrite, root, &names, err));
    struct tv_attempt attempt = {.rewrite = rewrite, .arena = rewrite->plan->arena, .err = err};
    *out = root;
    TV_TRY(apply_rules(&attempt, out));
    if (rewrite->for_pipes) {
        attempt.rule = tv_rule_prune_columns.name;
        TV_TRY(tv_rule_prune_columns.apply(&attempt, out));
        TV_TRY(apply_rules(&attempt, out));
    }
    attempt.settled = true;
    return apply_rules(&attempt, out);
}
