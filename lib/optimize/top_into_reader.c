/* A top-k sort with only filters and projections between it and a scan. The scan skips what sorts past the
 * rows found so far, and the columns that merely ride along are read for the top rows alone. */
#include "optimize/rule.h"

/* With more rows, nearly every page holds one. */
#define MAX_FETCHED_ROWS 4096
#define LEAST_ROWS_PER_FETCHED 4

static const struct tv_node *find_scan(const struct tv_node *sort)
{
    const struct tv_node *node = sort->inputs[0];
    while (node->is_bound && (tv_plain_condition(node) || tv_node_traits(node).is_projection))
        node = node->inputs[0];
    return node->is_bound && tv_node_dataset(node) ? node : NULL;
}

/* Statistics order these types as a sort does. */
static bool sorts_as_stored(const struct tv_field *field)
{
    return field->type.id != TV_NULL && field->type.id != TV_FACTOR && !field->spelling.is_single &&
           field->text.kind == TV_TEXT_PLAIN;
}

/* Which rows are skipped depends on timing, so none of them may be able to fail. */
static tv_status find_bound(struct tv_optimizer *optimizer, const struct tv_node *sort,
                            const struct tv_node *scan, struct tv_scan_top *top)
{
    const struct tv_schema *const all = ((const struct tv_scan_spec *)scan->spec)->all;
    const size_t key = tv_schema_place(all, tv_expr_id(sort->order.at->expr));
    if (!optimizer->plan->optimizing.rewrites || key == TV_NO_COLUMN || !sorts_as_stored(&all->fields[key]) ||
        tv_node_can_fail(sort))
        return TV_OK;
    bool sees_all_rows = true;
    for (const struct tv_node *node = sort->inputs[0]; node != scan; node = node->inputs[0]) {
        bool can_fail = tv_node_can_fail(node);
        if (can_fail && tv_plain_condition(node))
            TV_TRY(tv_scan_can_fail(optimizer->plan, scan, node->condition, &can_fail, optimizer->err));
        if (can_fail) return TV_OK;
        sees_all_rows &= !tv_plain_condition(node);
    }
    top->key = key;
    top->bound.descending = sort->order.at->descending;
    top->bound.sees_all_rows = sees_all_rows;
    return tv_rule_fired(optimizer, sort, "the reader skips what sorts past the top rows");
}

/* The columns of the sort that come straight from the scan, and that nothing on the way reads. */
static tv_status find_late_columns(struct tv_optimizer *optimizer, const struct tv_node *sort,
                                   const struct tv_node *scan, bool *is_late, struct tv_schema **out)
{
    TV_AUTO_FREE bool *is_read = tv_plan_id_flags(optimizer->plan);
    TV_AUTO_FREE bool *is_given = tv_plan_id_flags(optimizer->plan);
    TV_NEED(is_read && is_given && (*out = tv_schema_new(optimizer->arena, scan->schema->n_fields)),
            optimizer->err);
    for (const struct tv_node *node = sort; node != scan; node = node->inputs[0])
        tv_node_mark_reads(node, is_read);
    for (size_t i = 0; i < sort->schema->n_fields; i++)
        is_given[sort->schema->fields[i].id] = true;
    for (const struct tv_field *field = scan->schema->fields;
         field < scan->schema->fields + scan->schema->n_fields; field++)
        if ((is_late[field->id] = is_given[field->id] && !is_read[field->id])) tv_schema_add(*out, field);
    return TV_OK;
}

/* Copies the nodes from this one down, without the late columns. */
static tv_status rebuild(struct tv_optimizer *optimizer, const struct tv_node **node, const bool *is_late,
                         struct tv_scan_top *top)
{
    struct tv_node changed = **node;
    struct tv_schema *const schema = tv_schema_new(optimizer->arena, changed.schema->n_fields);
    TV_NEED(schema, optimizer->err);
    for (size_t i = 0; i < changed.schema->n_fields; i++)
        if (!is_late[changed.schema->fields[i].id]) tv_schema_add(schema, &changed.schema->fields[i]);
    changed.schema = schema;
    if (tv_node_dataset(*node)) {
        struct tv_scan_spec spec = *(const struct tv_scan_spec *)changed.spec;
        spec.top = top;
        changed.spec = &spec;
        return tv_node_new(optimizer->arena, changed, sizeof spec, node, optimizer->err);
    }
    const struct tv_node *input = changed.inputs[0];
    TV_TRY(rebuild(optimizer, &input, is_late, top));
    changed.inputs = &input;
    return tv_node_new(optimizer->arena, changed, 0, node, optimizer->err);
}

tv_status tv_top_into_reader(struct tv_optimizer *optimizer, const struct tv_node **node)
{
    if (optimizer->plan->optimizing.for_jobs) return TV_OK;
    if ((*node)->class != &tv_sort_node || !(*node)->is_bound || (*node)->keys.count > 0 ||
        (*node)->order.count == 0 || !tv_node_is_row_local(*node))
        return TV_OK;
    struct tv_sort_spec spec = *(const struct tv_sort_spec *)(*node)->spec;
    const struct tv_node *const scan = find_scan(*node);
    if (!scan || spec.top == 0 || spec.top == TV_ALL_ROWS || ((const struct tv_scan_spec *)scan->spec)->top)
        return TV_OK;
    const struct tv_dataset *const dataset = tv_node_dataset(scan);
    if (!tv_dataset_abilities(dataset).fetches_rows ||
        ((const struct tv_scan_spec *)scan->spec)->limit.given ||
        spec.top > tv_dataset_rows(dataset).value / LEAST_ROWS_PER_FETCHED)
        return TV_OK;

    struct tv_scan_top *const top = TV_NEW(optimizer->arena, struct tv_scan_top);
    TV_AUTO_FREE bool *is_late = tv_plan_id_flags(optimizer->plan);
    TV_NEED(top && is_late, optimizer->err);
    top->key = TV_NO_COLUMN;
    top->bound.n_rows = spec.top;
    TV_TRY(find_bound(optimizer, *node, scan, top));
    struct tv_schema *late = NULL;
    if (spec.top <= MAX_FETCHED_ROWS) TV_TRY(find_late_columns(optimizer, *node, scan, is_late, &late));
    top->is_fetched_from = late && late->n_fields > 0;

    struct tv_node changed = **node;
    const struct tv_node *sort = NULL;
    spec.bound = top->key == TV_NO_COLUMN ? NULL : &top->bound;
    changed.spec = &spec;
    TV_TRY(tv_node_new(optimizer->arena, changed, sizeof spec, &sort, optimizer->err));
    TV_TRY(rebuild(optimizer, &sort, is_late, top));
    *node = sort;
    if (!top->is_fetched_from) return TV_OK;
    TV_TRY(tv_rule_fired(optimizer, sort, "the other columns are read for the top rows alone"));
    const struct tv_node fetch = {
        &tv_fetch_node,   &(struct tv_fetch_spec){late}, changed.stage, 1, .inputs = &sort,
        .is_bound = true, .schema = changed.schema};
    return tv_node_new(optimizer->arena, fetch, sizeof(struct tv_fetch_spec), node, optimizer->err);
}
