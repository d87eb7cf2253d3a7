#include "expr/list/operand.h"

#define OF_LIST(name, parameters, summary, min_args, max_args, class, variant)                           \
    {                                                                                                    \
        name, parameters, summary, TV_SCALAR, min_args, max_args, TV_CAN_FAIL, &tv_list_##class##_class, \
            variant                                                                                      \
    }

static const struct tv_function functions[] = {
    OF_LIST("list_length", "x", "the number of items", 1, 1, length, 0),
    OF_LIST("list_get", "x, i", "item i; -1 is the last; null if there is none", 2, 2, get, 0),
    OF_LIST("list_contains", "x, value", "whether some item equals the value", 2, 2, search,
            TV_LIST_CONTAINS),
    OF_LIST("list_position", "x, value", "where the first such item is; null if there is none", 2, 2, search,
            TV_LIST_POSITION),
    OF_LIST("list_sum", "x", "the exact sum of the items", 1, 1, reduce, TV_LIST_SUM),
    OF_LIST("list_mean", "x", "their mean", 1, 1, reduce, TV_LIST_MEAN),
    OF_LIST("list_min", "x", "the least item", 1, 1, reduce, TV_LIST_MIN),
    OF_LIST("list_max", "x", "the greatest item", 1, 1, reduce, TV_LIST_MAX),
    OF_LIST("list_join", "x, sep", "the items that are not null as one text; sep is a comma unless given", 1,
            2, join, 0),
    OF_LIST("list_slice", "x, from, to", "the items from one place to another; -1 is the last", 2, 3, slice,
            TV_LIST_SLICE),
    OF_LIST("list_reverse", "x", "the items from the last to the first", 1, 1, edit, TV_LIST_REVERSE),
    OF_LIST("list_sort", "x", "the items in rising order, with nulls last", 1, 1, edit, TV_LIST_SORT),
    OF_LIST("list_distinct", "x", "the items without repeats", 1, 1, edit, TV_LIST_UNIQUE),
    OF_LIST("list_pluck", "x, key", "the list of one member of each object", 2, 2, pluck, TV_LIST_PLUCK),
    OF_LIST("list_flatten", "x", "the items of the lists in a list", 1, 1, edit, TV_LIST_FLATTEN),
    OF_LIST("list_concat", "x, y, ...", "the items of all; null only if all are null", 2, TV_ANY_NUMBER,
            concat, 0),
    OF_LIST("list_of", "x, ...", "the list of these values", 0, TV_ANY_NUMBER, of, 0),
};

const struct tv_family tv_list_family = {"List", TV_COUNT(functions), functions};
