/* Tells a scan what the step above it will drop. That step stays, since a reader may well give such rows. */
#include "base/list.h"
#include "optimize/rule.h"

/* A row that is skipped raises no error, so no filter on the way to the scan may be able to. */
static tv_status can_fail_above(struct tv_optimizer *optimizer, const struct tv_node *filter,
                                const struct tv_node *scan, bool *out)
{
    for (*out = false; filter != scan && !*out; filter = filter->inputs[0])
        TV_TRY(tv_scan_can_fail(optimizer->plan, scan, filter->condition, out, optimizer->err));
    return TV_OK;
}

/* Files are skipped whatever could fail in them: the result needs none of their rows. `others` receives the
 * parts of the condition that are not wholly about files. */
static tv_status add_file_tests(struct tv_optimizer *optimizer, const struct tv_node *filter,
                                const struct tv_node *scan, struct tv_scan_spec *spec,
                                struct tv_exprs *others)
{
    struct tv_exprs parts = {0}, tests = {0};
    TV_NEED(tv_expr_split(optimizer->arena, filter->condition, &parts) &&
                tv_expr_split(optimizer->arena, spec->file_tests, &tests),
            optimizer->err);
    for (size_t i = 0; i < parts.count; i++) {
        struct tv_node subject = {.class = &tv_filter_node};
        TV_TRY(tv_scan_file_test(optimizer->arena, scan, parts.at[i], &subject.condition, optimizer->err));
        if (subject.condition != parts.at[i])
            TV_NEED(TV_PUSH(optimizer->arena, *others, parts.at[i]), optimizer->err);
        if (!subject.condition) continue;
        TV_TRY(tv_rule_fired(optimizer, &subject, "the reader skips the files that fail it"));
        TV_NEED(TV_PUSH(optimizer->arena, tests, subject.condition), optimizer->err);
    }
    return tv_expr_all_of(optimizer->arena, tests, &spec->file_tests, optimizer->err);
}

static tv_status add_zone_tests(struct tv_optimizer *optimizer, const struct tv_node *filter,
                                struct tv_exprs parts, const struct tv_node *scan, struct tv_scan_spec *spec)
{
    struct tv_node subject = {.class = &tv_filter_node};
    TV_TRY(tv_expr_all_of(optimizer->arena, parts, &subject.condition, optimizer->err));
    if (!tv_dataset_abilities(spec->dataset).skips_rows)
        return tv_rule_blocked(optimizer, &subject, "its input has no statistics to skip rows by");
    bool can_fail = false;
    TV_TRY(can_fail_above(optimizer, filter, scan, &can_fail));
    if (can_fail) return tv_rule_blocked(optimizer, &subject, "a row that is skipped could fail");

    struct tv_exprs tests = {0};
    TV_NEED(tv_expr_split(optimizer->arena, spec->tests, &tests), optimizer->err);
    for (size_t i = 0; i < parts.count; i++) {
        bool is_accepted = false;
        subject.condition = parts.at[i];
        TV_TRY(tv_scan_accepts(optimizer->plan, scan, parts.at[i], &is_accepted, optimizer->err));
        TV_TRY(is_accepted ? tv_rule_fired(optimizer, &subject, "the reader skips what fails it")
                           : tv_rule_blocked(optimizer, &subject, "statistics cannot answer it"));
        if (is_accepted) TV_NEED(TV_PUSH(optimizer->arena, tests, parts.at[i]), optimizer->err);
    }
    return tv_expr_all_of(optimizer->arena, tests, &spec->tests, optimizer->err);
}

tv_status tv_filter_into_reader(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    const struct tv_node *const target = tv_below_filters(*node);
    if (target == *node || tv_node_traits(target).why_filters_stay)
        return TV_OK; /* another rule has said why */
    if (!tv_node_dataset(target))
        return tv_rule_blocked(
            optimizer, *node,
            tv_arena_printf(optimizer->arena, "the %s before it would see other rows", target->class->name));
    if (!target->is_bound) return tv_rule_blocked(optimizer, *node, TV_COLUMNS_UNKNOWN);

    struct tv_scan_spec spec = *(const struct tv_scan_spec *)target->spec;
    struct tv_exprs others = {0};
    TV_TRY(add_file_tests(optimizer, *node, target, &spec, &others));
    if (others.count > 0) TV_TRY(add_zone_tests(optimizer, *node, others, target, &spec));
    return tv_rule_change_scan(optimizer, node, target, &spec);
}

tv_status tv_limit_into_reader(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (!optimizer->plan->optimizing.rewrites || (*node)->class != &tv_slice_node || (*node)->keys.count > 0)
        return TV_OK;
    const struct tv_slice_spec *const slice = (*node)->spec;
    const struct tv_node *const scan = (*node)->inputs[0];
    if (!tv_node_dataset(scan) || !scan->is_bound || slice->n_kept >= TV_ALL_ROWS - slice->n_skipped)
        return TV_OK;
    if (!tv_dataset_abilities(tv_node_dataset(scan)).stops_early)
        return tv_rule_blocked(optimizer, *node, "all rows of its input decide the types");
    struct tv_scan_spec spec = *(const struct tv_scan_spec *)scan->spec;
    spec.limit = (struct tv_count){true, slice->n_skipped + slice->n_kept};
    TV_TRY(tv_rule_fired(optimizer, *node, "the reader stops after these rows"));
    return tv_rule_change_scan(optimizer, node, scan, &spec);
}
