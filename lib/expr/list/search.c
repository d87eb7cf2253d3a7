/* Functions that count or find the items of a list. */
#include "expr/list/operand.h"

struct search {
    struct tv_list_operand list;
    const struct tv_bound *test; /* of the items in column 0, and what is sought in column 1 */
};

static tv_status bind_length(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_list_operand *const list = TV_NEW(binder->arena, struct tv_list_operand);
    TV_NEED(call->data = list, err);
    return tv_list_operand_bind(binder, call, 0, list, err);
}

static tv_status count_items(const struct tv_bound *call, const struct tv_scope *scope,
                             struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_TRY(tv_list_operand_split(call, 0, call->data, scope, &arrays, err));
    TV_NEED(*out = tv_list_new_result(arrays.at, TV_STORE_I64), err);
    for (size_t row = 0; row < scope->n_rows; row++)
        (*out)->i64[row] = arrays.at->offsets[row + 1] - arrays.at->offsets[row];
    return TV_OK;
}

static tv_status bind_get(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_list_operand *const list = TV_NEW(binder->arena, struct tv_list_operand);
    const struct tv_bound *items = NULL;
    TV_NEED(call->data = list, err);
    TV_TRY(tv_list_operand_bind_items(binder, call, list, &items, err));
    call->field = items->field;
    call->field.name = NULL;
    return TV_OK;
}

static tv_status get_items(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                           struct tv_error *err)
{
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_VECTOR struct tv_vector *places = NULL;
    TV_TRY(tv_list_operand_split(call, 0, call->data, scope, &arrays, err));
    TV_TRY(tv_scope_evaluate_plain(call->args[1], scope, &places, err));
    TV_AUTO_FREE uint32_t *items = tv_alloc(scope->n_rows, sizeof *items);
    TV_NEED(items, err);
    for (size_t row = 0; row < scope->n_rows; row++) {
        const int64_t first = arrays.at->offsets[row], count = arrays.at->offsets[row + 1] - first;
        const int64_t place = tv_is_constant_null(places) ? 0 : places->i64[tv_step(places) * row];
        items[row] = place == 0 || place > count || place < -count
                         ? TV_NULL_ROW
                         : (uint32_t)(first + (place > 0 ? place - 1 : count + place));
    }
    TV_NEED(*out = tv_vector_take_or_null(arrays.at[1].values, items, scope->n_rows), err);
    return TV_OK;
}

/* The items are compared as `==` would. */
static tv_status bind_search(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct search *const search = TV_NEW(binder->arena, struct search);
    const struct tv_bound *sides[] = {NULL, call->args[1]};
    TV_NEED(call->data = search, err);
    TV_TRY(tv_list_operand_bind_items(binder, call, &search->list, &sides[0], err));
    if (sides[1]->kind != TV_BOUND_CONSTANT) {
        const struct tv_bound column = {TV_BOUND_COLUMN, sides[1]->expr, sides[1]->field, .column = 1,
                                        .n_nodes = 1};
        TV_NEED(sides[1] = tv_arena_copy(binder->arena, &column, 1, sizeof column), err);
    }
    call->field.type.id = call->variant == TV_LIST_CONTAINS ? TV_BOOL : TV_INT;
    call->field.nullable |= call->variant == TV_LIST_POSITION;
    return tv_bind_function(binder, call->expr, "==", sides, TV_COUNT(sides), &search->test, err);
}

/* Lists the items that equal what their row seeks. */
static tv_status find_matches(const struct search *search, const struct tv_scope *scope,
                              const struct tv_array *arrays, struct tv_vector *sought, uint32_t *matches,
                              size_t *n_matches, struct tv_error *err)
{
    const size_t n_items = arrays->offsets[arrays->n_rows];
    TV_AUTO_VECTOR struct tv_vector *repeated = NULL;
    if (search->test->column != 0 && search->test->column != TV_NO_COLUMN) {
        TV_AUTO_FREE uint32_t *rows = tv_list_rows_of_items(arrays);
        TV_NEED(rows && (repeated = tv_vector_take(sought, rows, n_items)), err);
    }
    const struct tv_scope of_items = {scope->evaluator, (struct tv_vector *[]){arrays[1].values, repeated},
                                      .n_rows = n_items};
    return tv_list_blame_row(tv_scope_select(search->test, &of_items, matches, n_matches, err), arrays, scope,
                             err);
}

static tv_status search_items(const struct tv_bound *call, const struct tv_scope *scope,
                              struct tv_vector **out, struct tv_error *err)
{
    const struct search *const search = call->data;
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_VECTOR struct tv_vector *sought = NULL;
    TV_TRY(tv_list_operand_split(call, 0, &search->list, scope, &arrays, err));
    TV_TRY(tv_scope_evaluate_plain(call->args[1], scope, &sought, err));
    const uint32_t *const offsets = arrays.at->offsets;
    const size_t n_items = offsets[scope->n_rows];
    size_t n_matches = 0;
    TV_AUTO_FREE uint32_t *matches = tv_alloc(n_items + 1, sizeof *matches);
    TV_AUTO_VECTOR struct tv_vector *found =
        tv_list_new_result(arrays.at, tv_type_storage(&call->field.type));
    TV_NEED(matches && found, err);
    TV_TRY(find_matches(search, scope, arrays.at, sought, matches, &n_matches, err));
    matches[n_matches] = UINT32_MAX;

    const bool gives_place = call->variant == TV_LIST_POSITION;
    if (gives_place || sought->valid || sought->storage == TV_STORE_NONE)
        TV_NEED(tv_vector_validity(found), err);
    const uint32_t *match = matches;
    for (size_t row = 0; row < scope->n_rows; row++) {
        while (*match < offsets[row])
            match++;
        const bool is_found = *match < offsets[row + 1];
        if (gives_place) {
            found->i64[row] = *match - offsets[row] + 1;
            found->valid[row] = is_found;
        } else {
            found->u8[row] = is_found;
        }
    }
    for (size_t row = 0; (sought->valid || sought->storage == TV_STORE_NONE) && row < scope->n_rows; row++)
        found->valid[row] &= sought->valid && sought->valid[tv_step(sought) * row];
    tv_vector_settle_nulls(found);
    *out = tv_vector_move(&found);
    return TV_OK;
}

const struct tv_scalar_class tv_list_length_class = {"a", TV_INT, .bind = bind_length,
                                                     .evaluate = count_items};
const struct tv_scalar_class tv_list_get_class = {"ai", TV_NULL, .bind = bind_get, .evaluate = get_items};
const struct tv_scalar_class tv_list_search_class = {"a", TV_NULL, .bind = bind_search,
                                                     .evaluate = search_items};
