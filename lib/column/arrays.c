#include "column/arrays.h"

void tv_parts_ask_column(const struct tv_shape *shape, uint8_t *parts, size_t node)
{
    for (size_t at = 0; at < node;) {
        const bool is_around = at + shape[at].n_nodes > node;
        if (is_around) parts[at] = TV_PART_APART;
        at += is_around ? 1 : shape[at].n_nodes;
    }
    parts[node] = shape[node].kind == TV_SHAPE_VALUE ? TV_PART_APART : TV_PART_WHOLE;
}

bool tv_arrays_init(struct tv_arrays *arrays, size_t n_nodes)
{
    arrays->at = tv_alloc_zeroed(n_nodes, sizeof *arrays->at);
    arrays->count = arrays->at ? n_nodes : 0;
    return arrays->at != NULL;
}

void tv_array_release(struct tv_array *array)
{
    tv_vector_release(array->values);
    tv_free(array->valid);
    tv_free(array->offsets);
    *array = (struct tv_array){0};
}

void tv_arrays_release(struct tv_arrays *arrays)
{
    for (size_t i = 0; i < arrays->count; i++)
        tv_array_release(&arrays->at[i]);
    tv_free(arrays->at);
    *arrays = (struct tv_arrays){0};
}

size_t tv_array_row_of_item(const struct tv_array *list, size_t item)
{
    size_t low = 0;
    for (size_t high = list->n_rows; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (list->offsets[middle] <= item)
            low = middle;
        else
            high = middle;
    }
    return low;
}

size_t tv_arrays_top_row(const struct tv_shape *shape, const struct tv_array *arrays, size_t node, size_t row)
{
    for (size_t around = node; around-- > 0;)
        if (shape[around].kind == TV_SHAPE_LIST && around + shape[around].n_nodes > node)
            row = tv_array_row_of_item(&arrays[around], row);
    return row;
}

tv_status tv_fail_items(struct tv_error *err)
{
    return tv_fail(err, TV_ERR_CAPACITY, "the lists of one batch have more than %zu items", TV_MAX_ITEMS);
}
