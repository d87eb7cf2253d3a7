/* Functions that make lists. Items go from one list to another as their JSON, and so stay as they were typed.
 */
#include "column/text_facts.h"
#include "expr/list/operand.h"
#include "format/json/join.h"
#include "format/json/writer.h"

#include <stdlib.h>

struct edit {
    struct tv_list_operand list;
    size_t node;                   /* whose JSON makes the new items */
    struct tv_list_operand values; /* to compare the items; its shape is NULL if they need not be */
};

/* Some rows on their way. */
struct work {
    struct tv_arrays arrays;
    struct tv_vector *keys; /* of the items */
    struct tv_vector *bounds[2];
    uint32_t *chosen; /* the items of one row */
    struct tv_bytes text;
};

static void release_work(struct work *work)
{
    tv_arrays_release(&work->arrays);
    tv_vector_release(work->keys);
    tv_vector_release(work->bounds[0]);
    tv_vector_release(work->bounds[1]);
    tv_free(work->chosen);
    tv_bytes_release(&work->text);
}

/* Appends an item to a list that is still open, or opens one. */
static void add_item(struct tv_bytes *text, const struct tv_vector *items, size_t item)
{
    union tv_cell cell;
    tv_bytes_add_char(text, text->size == 0 ? '[' : ',');
    if (tv_vector_get(items, item, &cell))
        tv_bytes_add(text, tv_str_data(&cell.str), tv_str_size(&cell.str));
    else
        tv_bytes_add_text(text, "null");
}

static tv_status close_list(struct tv_bytes *text, struct tv_vector *lists, size_t row, struct tv_error *err)
{
    tv_bytes_add_text(text, text->size == 0 ? "[]" : "]");
    return tv_json_store(text, lists, row, err);
}

static tv_status find_member(const struct tv_bound *call, const struct tv_shape *shape, size_t *node,
                             struct tv_error *err)
{
    if (shape[1].kind != TV_SHAPE_STRUCT)
        return tv_fail_type(call->expr, call->args[0], "a list of objects", err);
    TV_AUTO_BYTES struct tv_bytes type = {0};
    TV_EACH_CHILD (member, shape + 1) {
        const tv_str name = tv_str_view(member->field.name, strlen(member->field.name));
        *node = (size_t)(member - shape);
        if (!tv_bound_is_null(call->args[1]) && tv_str_equal(&name, &call->args[1]->cell.str)) return TV_OK;
    }
    tv_shape_print(&type, shape + 1);
    TV_NEED(!type.failed, err);
    tv_fail_constant(call, 1, "a key of the items", err);
    return tv_hint(err, "they are %.*s", (int)TV_MIN(type.size, sizeof err->hint), type.data);
}

static tv_status bind_edit(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct edit *const edit = TV_NEW(binder->arena, struct edit);
    TV_NEED(call->data = edit, err);
    TV_TRY(tv_list_operand_bind(binder, call, 0, &edit->list, err));
    const struct tv_shape *const shape = edit->list.shape;
    const bool has_items = shape[1].kind != TV_SHAPE_VALUE || shape[1].field.type.id != TV_NULL;
    edit->node = 1;
    if (call->variant == TV_LIST_PLUCK && has_items) TV_TRY(find_member(call, shape, &edit->node, err));
    if (call->variant == TV_LIST_FLATTEN && has_items && shape[edit->node++].kind != TV_SHAPE_LIST)
        return tv_fail_type(call->expr, call->args[0], "a list of lists", err);
    edit->list.parts[1] = TV_PART_APART;
    edit->list.parts[edit->node] = TV_PART_WHOLE;
    if (call->variant == TV_LIST_UNIQUE)
        TV_NEED(edit->values.shape = tv_shape_shown(binder->arena, shape), err);
    if (call->variant == TV_LIST_SORT) {
        edit->values.shape = shape;
        TV_TRY(tv_list_bind_order(binder->arena, &edit->values.shape, err));
    }
    return tv_list_result(binder, call, shape + edit->node, err);
}

static int by_key(const void *left, const void *right, void *keys)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = keys ? tv_str_compare((const tv_str *)keys + a, (const tv_str *)keys + b) : 0;
    return order != 0 ? order : (a > b) - (a < b);
}

/* Leaves the first of each value, in their order. */
static size_t drop_repeats(uint32_t *sorted, size_t count, const tv_str *keys)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !tv_str_equal(&keys[sorted[i]], &keys[sorted[n_kept - 1]]))
            sorted[n_kept++] = sorted[i];
    qsort_r(sorted, n_kept, sizeof *sorted, by_key, NULL);
    return n_kept;
}

/* Narrows the items of a row to those from one place to another. False if a place is null. */
static bool cut(const struct work *work, size_t row, int64_t *first, int64_t *end)
{
    union tv_cell from, to = {.i64 = -1};
    if (!tv_vector_get(work->bounds[0], row, &from) ||
        (work->bounds[1] && !tv_vector_get(work->bounds[1], row, &to)))
        return false;
    const int64_t count = *end - *first;
    *end = *first + (to.i64 < 0 ? TV_MAX(count + to.i64 + 1, 0) : TV_MIN(to.i64, count));
    *first += from.i64 < 0 ? TV_MAX(count + from.i64, 0) : TV_MIN(TV_MAX(from.i64, 1) - 1, count);
    return true;
}

static tv_status edit_row(const struct tv_bound *call, struct work *work, size_t row, struct tv_vector *lists,
                          struct tv_error *err)
{
    const struct edit *const edit = call->data;
    const struct tv_array *const arrays = work->arrays.at;
    int64_t first = arrays->offsets[row], end = arrays->offsets[row + 1];
    if (call->variant == TV_LIST_SLICE && !cut(work, row, &first, &end)) {
        TV_NEED(tv_vector_set_null(lists, row), err);
        return TV_OK;
    }
    if (call->variant == TV_LIST_FLATTEN && edit->node > 1) {
        first = arrays[1].offsets[first];
        end = arrays[1].offsets[end];
    }
    size_t count = 0;
    for (int64_t item = first; item < end; item++)
        work->chosen[count++] = (uint32_t)(call->variant == TV_LIST_REVERSE ? first + end - 1 - item : item);
    if (call->variant == TV_LIST_FLATTEN && edit->node == 1) count = 0;
    if (work->keys) qsort_r(work->chosen, count, sizeof *work->chosen, by_key, work->keys->str);
    if (work->keys && call->variant == TV_LIST_UNIQUE)
        count = drop_repeats(work->chosen, count, work->keys->str);
    for (size_t i = 0; i < count; i++)
        add_item(&work->text, arrays[edit->node].values, work->chosen[i]);
    return close_list(&work->text, lists, row, err);
}

static tv_status edit_lists(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                            struct tv_error *err)
{
    const struct edit *const edit = call->data;
    __attribute__((cleanup(release_work))) struct work work = {0};
    if (edit->values.shape) {
        TV_TRY(tv_list_operand_split(call, 0, &edit->values, scope, &work.arrays, err));
        if (call->variant == TV_LIST_SORT) {
            TV_TRY(tv_list_check_text_order(call, work.arrays.at, scope, err));
            TV_TRY(tv_list_read_ranks(edit->values.shape, work.arrays.at, err));
        }
        TV_TRY(tv_list_order_keys(edit->values.shape + 1, work.arrays.at + 1, &work.keys, err));
        tv_arrays_release(&work.arrays);
    }
    TV_TRY(tv_list_operand_split(call, 0, &edit->list, scope, &work.arrays, err));
    for (size_t i = 1; call->variant == TV_LIST_SLICE && i < call->n_args; i++)
        TV_TRY(tv_scope_evaluate(call->args[i], scope, &work.bounds[i - 1], err));
    TV_AUTO_VECTOR struct tv_vector *lists = tv_list_new_result(work.arrays.at, TV_STORE_STR);
    TV_NEED(lists && (work.chosen = tv_alloc(work.arrays.at[edit->node].n_rows, sizeof *work.chosen)), err);
    for (size_t row = 0; row < scope->n_rows; row++)
        if (!tv_list_is_null(work.arrays.at, row)) TV_TRY(edit_row(call, &work, row, lists, err));
    tv_vector_settle_nulls(lists);
    *out = tv_vector_move(&lists);
    return TV_OK;
}

static tv_status bind_concat(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_list_operand *const lists = tv_arena_array(binder->arena, call->n_args, sizeof *lists);
    TV_NEED(call->data = lists, err);
    for (size_t i = 0; i < call->n_args; i++) {
        TV_TRY(tv_list_operand_bind(binder, call, i, &lists[i], err));
        lists[i].parts[1] = TV_PART_WHOLE;
        if (call->args[i]->field.type.id == TV_NULL) continue;
        const struct tv_field own = tv_shape_column(lists[i].shape);
        if (call->field.type.id == TV_NULL) call->field = own;
        TV_NEED(tv_field_cover_list(binder->arena, &call->field, &own), err);
    }
    return TV_OK;
}

/* Makes *lists those with the items of one more argument. Null counts as empty, unless all are null. */
static tv_status append_lists(const struct tv_bound *call, size_t arg, const struct tv_scope *scope,
                              struct tv_vector **lists, struct tv_error *err)
{
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_AUTO_VECTOR struct tv_vector *longer = tv_vector_new(TV_STORE_STR, scope->n_rows);
    TV_NEED(longer, err);
    TV_TRY(tv_list_operand_split(call, arg, (const struct tv_list_operand *)call->data + arg, scope, &arrays,
                                 err));
    for (size_t row = 0; row < scope->n_rows; row++) {
        union tv_cell before;
        const bool has_list = *lists && tv_vector_get(*lists, row, &before);
        if (!has_list && tv_list_is_null(arrays.at, row)) {
            TV_NEED(tv_vector_set(longer, row, NULL), err);
            continue;
        }
        if (has_list && tv_str_size(&before.str) > strlen("[]"))
            tv_bytes_add(&text, tv_str_data(&before.str), tv_str_size(&before.str) - 1);
        for (size_t item = arrays.at->offsets[row]; item < arrays.at->offsets[row + 1]; item++)
            add_item(&text, arrays.at[1].values, item);
        TV_TRY(close_list(&text, longer, row, err));
    }
    TV_NEED(tv_vector_replace(lists, tv_vector_move(&longer)), err);
    return TV_OK;
}

static tv_status concatenate(const struct tv_bound *call, const struct tv_scope *scope,
                             struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *lists = NULL;
    for (size_t i = 0; i < call->n_args; i++)
        TV_TRY(append_lists(call, i, scope, &lists, err));
    *out = tv_vector_move(&lists);
    return TV_OK;
}

static tv_status bind_of(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_field item = call->n_args == 1 ? call->args[0]->field : (struct tv_field){0};
    if (call->n_args > 1) {
        TV_TRY(tv_bound_meet(binder->arena, call->expr, call->args, call->n_args, &item.type, err));
        if (item.type.id == TV_STR) item.text = tv_bound_common_text(call->args, call->n_args).text;
        for (size_t i = 0; i < call->n_args; i++)
            TV_TRY(tv_bound_widen(binder->arena, &call->args[i], &item.type, err));
        for (size_t i = 0; item.type.id == TV_DEC && i < call->n_args; i++)
            tv_spelling_inherit(&item.spelling, &call->args[i]->field.spelling);
    }
    if (item.type.id == TV_FACTOR)
        for (size_t i = 0; i < call->n_args; i++)
            TV_TRY(tv_bound_print(binder->arena, &call->args[i], err));
    const struct tv_shape value = tv_shape_of_value(&item);
    TV_TRY(tv_field_list_of(binder->arena, tv_field_list(&item) ? tv_field_list(&item) : &value, &call->field,
                            err));
    call->field.nullable = false;
    /* A column of type null may stand for any other, and then only the run knows the items. */
    for (size_t i = 0; i < call->n_args; i++)
        call->reads_void |= call->args[i]->reads_void;
    return TV_OK;
}

static tv_status gather(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                        struct tv_error *err)
{
    const struct tv_shape *const item = call->field.text.list + 1;
    const struct tv_field field = item->kind == TV_SHAPE_VALUE ? item->field : tv_shape_column(item);
    TV_AUTO_BATCH struct tv_batch args = {0};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    TV_AUTO_VECTOR struct tv_vector *lists = tv_vector_new(TV_STORE_STR, scope->n_rows);
    TV_NEED(lists && tv_batch_init(&args, call->n_args, scope->n_rows), err);
    for (size_t i = 0; i < call->n_args; i++)
        TV_TRY(tv_scope_evaluate(call->args[i], scope, &args.columns[i], err));
    for (size_t row = 0; row < scope->n_rows; row++) {
        for (size_t i = 0; i < call->n_args; i++) {
            union tv_cell cell;
            tv_bytes_add_char(&text, i == 0 ? '[' : ',');
            if (tv_vector_get(args.columns[i], row, &cell))
                tv_json_add_value(&text, &field, &cell, &scratch);
            else
                tv_bytes_add_text(&text, "null");
        }
        TV_TRY(close_list(&text, lists, row, err));
    }
    *out = tv_vector_move(&lists);
    return TV_OK;
}

const struct tv_scalar_class tv_list_edit_class = {"a", TV_NULL, .bind = bind_edit, .evaluate = edit_lists};
const struct tv_scalar_class tv_list_slice_class = {"ai", TV_NULL, .bind = bind_edit, .evaluate = edit_lists};
const struct tv_scalar_class tv_list_pluck_class = {"aS", TV_NULL, .bind = bind_edit, .evaluate = edit_lists};
const struct tv_scalar_class tv_list_concat_class = {"a", TV_NULL, .bind = bind_concat,
                                                     .evaluate = concatenate};
const struct tv_scalar_class tv_list_of_class = {"a", TV_NULL, .bind = bind_of, .evaluate = gather};
