/* What the functions of lists share: an argument's shape, and its arrays. */
#ifndef TV_EXPR_LIST_OPERAND_H
#define TV_EXPR_LIST_OPERAND_H

#include "column/arrays.h"
#include "expr/scalar.h"

/* How a call takes a list apart. */
struct tv_list_operand {
    const struct tv_shape *shape;
    uint8_t *parts; /* at first only the list itself */
};

TV_MUST_CHECK tv_status tv_list_operand_bind(const struct tv_binder *binder, struct tv_bound *call,
                                             size_t arg, struct tv_list_operand *out, struct tv_error *err);
/* Also asks for the items as a column, and gives a bound column 0 that stands for them. */
TV_MUST_CHECK tv_status tv_list_operand_bind_items(const struct tv_binder *binder, struct tv_bound *call,
                                                   struct tv_list_operand *out, const struct tv_bound **items,
                                                   struct tv_error *err);
/* Gives the call the type of lists with these items. */
TV_MUST_CHECK tv_status tv_list_result(const struct tv_binder *binder, struct tv_bound *call,
                                       const struct tv_shape *item, struct tv_error *err);

/* The arrays of an argument, for the rows in scope. The caller releases them either way. */
TV_MUST_CHECK tv_status tv_list_operand_split(const struct tv_bound *call, size_t arg,
                                              const struct tv_list_operand *operand,
                                              const struct tv_scope *scope, struct tv_arrays *out,
                                              struct tv_error *err);
/* Passes on the status of some work on the items, with err->row turned from an item into a row of the batch.
 */
tv_status tv_list_blame_row(tv_status status, const struct tv_array *list, const struct tv_scope *scope,
                            struct tv_error *err);
/* The row of each item, from tv_alloc. */
TV_MUST_CHECK uint32_t *tv_list_rows_of_items(const struct tv_array *list);
/* A flat vector that is null where the list is, with values not yet set. NULL without memory. */
TV_MUST_CHECK struct tv_vector *tv_list_new_result(const struct tv_array *list, enum tv_storage storage);

static inline bool tv_list_is_null(const struct tv_array *list, size_t row)
{
    return list->valid && !list->valid[row];
}

/* search.c, reduce.c, edit.c and order.c */

enum tv_list_search { TV_LIST_CONTAINS, TV_LIST_POSITION };
enum tv_list_reduction { TV_LIST_SUM, TV_LIST_MEAN, TV_LIST_MIN, TV_LIST_MAX };
enum tv_list_edit {
    TV_LIST_SLICE,
    TV_LIST_REVERSE,
    TV_LIST_SORT,
    TV_LIST_UNIQUE,
    TV_LIST_PLUCK,
    TV_LIST_FLATTEN
};

extern const struct tv_scalar_class tv_list_length_class, tv_list_get_class, tv_list_search_class,
    tv_list_reduce_class, tv_list_join_class, tv_list_edit_class, tv_list_slice_class, tv_list_pluck_class,
    tv_list_concat_class, tv_list_of_class;

/* The shape in which lists are split to be ordered. It fails if bytes would misplace their text. */
TV_MUST_CHECK tv_status tv_list_bind_order(struct tv_arena *arena, const struct tv_shape **shape,
                                           struct tv_error *err);
/* Replaces the arrays of amounts, times of day and the like by those of their values. */
TV_MUST_CHECK tv_status tv_list_read_ranks(const struct tv_shape *shape, struct tv_array *arrays,
                                           struct tv_error *err);
/* Fails where the first argument is text, and so are its items, but those of some row are numbers. */
TV_MUST_CHECK tv_status tv_list_check_text_order(const struct tv_bound *call, const struct tv_array *arrays,
                                                 const struct tv_scope *scope, struct tv_error *err);
/* For each row of a node, bytes whose order is that of the values, item by item and with nulls last. */
TV_MUST_CHECK tv_status tv_list_order_keys(const struct tv_shape *shape, const struct tv_array *arrays,
                                           struct tv_vector **out, struct tv_error *err);

#endif
