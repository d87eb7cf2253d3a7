/* The one place that knows which nodes a query is made of. */
#include "sql/unnest.h"

enum tv_sql_shape tv_sql_shape_of(const struct tv_node *node)
{
    static const struct tv_node_class *const classes[] = {
        [TV_SHAPE_ONE_ROW] = &tv_one_row_node,
        [TV_SHAPE_FILTER] = &tv_filter_node,
        [TV_SHAPE_PRODUCT] = &tv_multi_join_node,
        [TV_SHAPE_JOIN] = &tv_join_node,
        [TV_SHAPE_ITEMS] = &tv_unnest_node,
        [TV_SHAPE_WINDOW] = &tv_window_node,
        [TV_SHAPE_GROUP] = &tv_group_node,
        [TV_SHAPE_LIMIT] = &tv_slice_node,
        [TV_SHAPE_STACK] = &tv_text_stack_node,
        [TV_SHAPE_DEPENDENT] = &tv_sql_dependent_node,
        [TV_SHAPE_CORRELATED] = &tv_sql_correlated_node,
        [TV_SHAPE_RECURSION] = &tv_sql_recursion_node,
    };
    const struct tv_traits traits = tv_node_traits(node);
    if (traits.is_projection) return TV_SHAPE_PROJECTION;
    if (traits.sorts && traits.passes_filters) return TV_SHAPE_SORT;
    enum tv_sql_shape shape = TV_SHAPE_OTHER;
    for (size_t i = 0; i < TV_COUNT(classes); i++)
        if (classes[i] == node->class) shape = (enum tv_sql_shape)i;
    if (shape == TV_SHAPE_GROUP && node->keys.count == 0) return TV_SHAPE_TOTAL;
    if (shape == TV_SHAPE_LIMIT && ((const struct tv_slice_spec *)node->spec)->n_skipped > 0)
        return TV_SHAPE_OFFSET;
    return shape;
}
