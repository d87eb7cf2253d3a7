/* The order of lists, as bytes that sort so. */
#include "column/text_facts.h"
#include "expr/list/operand.h"
#include "format/json/join.h"
#include "format/text/values.h"
#include "value/parse.h"

/* What comes first in each key. A list that ends comes before any that goes on. */
enum { END, VALUE, NULL_VALUE };

#define SIGN_BIT (UINT64_C(1) << 63)

static void add_word(struct tv_bytes *out, uint64_t word)
{
    tv_bytes_add(out, &(uint64_t){__builtin_bswap64(word)}, sizeof word);
}

static void add_value(struct tv_bytes *out, enum tv_storage storage, const union tv_cell *cell)
{
    if (storage == TV_STORE_U8) {
        tv_bytes_add_char(out, (char)cell->u8);
    } else if (storage == TV_STORE_I64) {
        add_word(out, (uint64_t)cell->i64 ^ SIGN_BIT);
    } else if (storage == TV_STORE_I128) {
        add_word(out, (uint64_t)((tv_u128)cell->i128 >> 64) ^ SIGN_BIT);
        add_word(out, (uint64_t)cell->i128);
    } else if (storage == TV_STORE_F64) {
        const uint64_t bits = tv_load_u64(&(double){cell->f64 == 0 ? 0 : tv_canonical(cell->f64)});
        add_word(out, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
    } else { /* UTF-8 has no byte 255, so each can move up and leave 0 for the end. */
        for (size_t i = 0; i < tv_str_size(&cell->str); i++)
            tv_bytes_add_char(out, (char)(tv_str_data(&cell->str)[i] + 1));
        tv_bytes_add_char(out, END);
    }
}

static void add_key(struct tv_bytes *out, const struct tv_shape *shape, const struct tv_array *array,
                    size_t row)
{
    union tv_cell cell;
    const bool has_value =
        array->values ? tv_vector_get(array->values, row, &cell) : !tv_list_is_null(array, row);
    tv_bytes_add_char(out, has_value ? VALUE : NULL_VALUE);
    if (!has_value) return;
    if (array->values) {
        add_value(out, array->values->storage, &cell);
    } else if (shape->kind == TV_SHAPE_LIST) {
        for (size_t item = array->offsets[row]; item < array->offsets[row + 1]; item++)
            add_key(out, shape + 1, array + 1, item);
        tv_bytes_add_char(out, END);
    } else {
        TV_EACH_CHILD (member, shape)
            add_key(out, member, array + (member - shape), row);
    }
}

tv_status tv_list_order_keys(const struct tv_shape *shape, const struct tv_array *arrays,
                             struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes key = {0};
    TV_AUTO_VECTOR struct tv_vector *keys = tv_vector_new(TV_STORE_STR, arrays->n_rows);
    TV_NEED(keys, err);
    for (size_t row = 0; row < arrays->n_rows; row++) {
        add_key(&key, shape, arrays, row);
        TV_TRY(tv_json_store(&key, keys, row, err));
    }
    *out = tv_vector_move(&keys);
    return TV_OK;
}

tv_status tv_list_bind_order(struct tv_arena *arena, const struct tv_shape **shape, struct tv_error *err)
{
    TV_NEED(*shape = tv_shape_shown(arena, *shape), err);
    for (size_t i = 0; i < (*shape)->n_nodes; i++) {
        struct tv_field item = (*shape)[i].field;
        item.name = "an item of the list";
        if ((*shape)[i].kind == TV_SHAPE_VALUE) TV_TRY(tv_field_check_order(&item, err));
    }
    return TV_OK;
}

tv_status tv_list_read_ranks(const struct tv_shape *shape, struct tv_array *arrays, struct tv_error *err)
{
    for (size_t i = 0; i < shape->n_nodes; i++) {
        if (!arrays[i].values || !tv_field_has_values(&shape[i].field)) continue;
        const struct tv_field field = tv_field_of_values(&shape[i].field);
        struct tv_vector *values = NULL;
        const tv_status status = tv_values_convert(arrays[i].values, arrays[i].n_rows, &shape[i].field,
                                                   &field, tv_simd_best(), &values, err);
        if (status != TV_OK) {
            err->row = TV_NO_ROW;
            return status;
        }
        TV_NEED(tv_vector_replace(&arrays[i].values, values), err);
    }
    return TV_OK;
}

/* Bytes order numbers only if those are digits alone, and of one width. */
static bool are_uneven_numbers(const struct tv_vector *items, size_t first, size_t end)
{
    size_t count = 0, width = 0;
    bool are_even = true;
    for (size_t item = first; item < end; item++) {
        union tv_cell cell;
        double unused = 0;
        if (!tv_vector_get(items, item, &cell)) continue;
        const char *const text = tv_str_data(&cell.str);
        const size_t size = tv_str_size(&cell.str);
        if (!tv_parse_float(text, size, &unused)) return false;
        if (count++ == 0) width = size;
        are_even &= size == width;
        for (size_t i = 0; i < size; i++)
            are_even &= text[i] >= '0' && text[i] <= '9';
    }
    return count > 1 && !are_even;
}

tv_status tv_list_check_text_order(const struct tv_bound *call, const struct tv_array *arrays,
                                   const struct tv_scope *scope, struct tv_error *err)
{
    const struct tv_field *const field = &call->args[0]->field;
    for (size_t row = 0; field->type.id == TV_STR && !field->text.list && row < arrays->n_rows; row++) {
        if (!are_uneven_numbers(arrays[1].values, arrays->offsets[row], arrays->offsets[row + 1])) continue;
        tv_fail(err, TV_ERR_BAD_INPUT,
                "in %s, the list is text, so its numbers would be ordered by their bytes",
                tv_expr_brief(call->expr).text);
        err->row = tv_scope_row(scope, row);
        return tv_hint(err,
                       "keep lists in JSON, Parquet or Arrow; or use tv-unnest, and then parse_number()");
    }
    return TV_OK;
}

static tv_status bind_key(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    struct tv_list_operand *const list = TV_NEW(binder->arena, struct tv_list_operand);
    TV_NEED(call->data = list, err);
    TV_TRY(tv_list_operand_bind(binder, call, 0, list, err));
    list->parts = NULL;
    return tv_list_bind_order(binder->arena, &list->shape, err);
}

static tv_status make_keys(const struct tv_bound *call, const struct tv_scope *scope, struct tv_vector **out,
                           struct tv_error *err)
{
    const struct tv_list_operand *const list = call->data;
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_TRY(tv_list_operand_split(call, 0, list, scope, &arrays, err));
    TV_TRY(tv_list_read_ranks(list->shape, arrays.at, err));
    TV_TRY(tv_list_order_keys(list->shape, arrays.at, out, err));
    for (size_t row = 0; row < scope->n_rows; row++)
        TV_NEED(!tv_list_is_null(arrays.at, row) || tv_vector_set_null(*out, row), err);
    return TV_OK;
}

tv_status tv_bound_list_key(struct tv_arena *arena, const struct tv_bound **arg, struct tv_error *err)
{
    struct tv_bound *const call = tv_bound_new_call(arena, (*arg)->expr, arg, 1);
    TV_NEED(call, err);
    call->field = (struct tv_field){"", {.id = TV_BYTES}, .nullable = true};
    call->evaluate = make_keys;
    call->can_fail = true;
    TV_TRY(bind_key(&(struct tv_binder){.arena = arena}, call, err));
    *arg = call;
    return tv_bound_finish(arena, call, err);
}
