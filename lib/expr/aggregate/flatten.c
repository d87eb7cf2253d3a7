/* str_flatten and list. A record is a row's position, highest byte first so that it sorts, and then its text.
 */
#include "expr/aggregate/flatten.h"
#include "column/shape.h"
#include "expr/frame/reducer.h"
#include "expr/scalar/text.h"
#include "format/json/writer.h"

tv_status tv_flatten_too_long(const struct tv_flatten *flatten, size_t row, struct tv_error *err)
{
    tv_fail(err, TV_ERR_CAPACITY, "%s gives a text of over 2 GiB", flatten->holistic.base.result.name);
    err->row = row;
    return TV_ERR_CAPACITY;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    const struct tv_flatten *const flatten = (const struct tv_flatten *)held->holistic;
    const struct tv_vector *const input = rows->inputs[0];
    if (input->storage == TV_STORE_NONE) return TV_OK;
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    for (size_t i = 0; i < rows->n_rows; i++) {
        union tv_cell cell;
        if (!tv_vector_get(input, i, &cell)) continue;
        const size_t start = held->log.size;
        const uint64_t position = __builtin_bswap64(tv_aggregate_positions(&flatten->holistic.base, rows)[i]);
        uint32_t n_bytes = 0;
        tv_bytes_add(&held->log, &n_bytes, sizeof n_bytes);
        tv_bytes_add(&held->log, &position, sizeof position);
        if (flatten->is_list)
            tv_json_add_value(&held->log, &flatten->input, &cell, &scratch);
        else
            tv_print_within_text(&held->log, &flatten->input, &cell);
        TV_NEED(!held->log.failed, err);
        n_bytes = (uint32_t)(held->log.size - start - sizeof n_bytes);
        memcpy(held->log.data + start, &n_bytes, sizeof n_bytes);
    }
    return tv_holistic_log(held, rows->groups, input->valid, rows->n_rows, err);
}

struct joiner {
    const tv_str *separator;
    char *end;
    bool started;
};

static tv_status join_records(void *visitor, const tv_str *records, const uint32_t *order, size_t n_records,
                              struct tv_error *err)
{
    (void)err;
    struct joiner *const joiner = visitor;
    for (size_t i = 0; i < n_records; i++) {
        const tv_str *const record = &records[order[i]];
        if (joiner->started)
            joiner->end =
                mempcpy(joiner->end, tv_str_data(joiner->separator), tv_str_size(joiner->separator));
        joiner->end = mempcpy(joiner->end, tv_str_data(record) + sizeof(uint64_t),
                              tv_str_size(record) - sizeof(uint64_t));
        joiner->started = true;
    }
    return TV_OK;
}

static tv_status measure(struct tv_holistic_cursor cursor, size_t separator_size, uint64_t *n_bytes,
                         struct tv_error *err)
{
    *n_bytes = 0;
    while (cursor.run) {
        TV_TRY(tv_holistic_next(&cursor, err));
        for (size_t at = 0; at < cursor.n_bytes; at += tv_holistic_record_size(0, cursor.piece + at))
            *n_bytes += tv_load_u32(cursor.piece + at) - sizeof(uint64_t) + separator_size;
    }
    *n_bytes -= separator_size;
    return TV_OK;
}

/* The text is measured first and written in place, because it may be most of the memory allowed. */
static tv_status join_group(const struct tv_holistic_state *held, uint32_t group,
                            struct tv_holistic_scratch *scratch, struct tv_vector *results, size_t row,
                            struct tv_error *err)
{
    const struct tv_flatten *const flatten = (const struct tv_flatten *)held->holistic;
    uint64_t n_bytes;
    TV_TRY(measure(tv_holistic_open(held, group, &scratch->piece), tv_str_size(&flatten->separator), &n_bytes,
                   err));
    if (flatten->is_list) n_bytes += strlen("[]");
    if (n_bytes > TV_STR_MAX_BYTES) return tv_flatten_too_long(flatten, row, err);
    char small[sizeof(tv_str)] = {0};
    char *const text = n_bytes <= TV_STR_INLINE_BYTES ? small : tv_arena_bytes(&results->heap, n_bytes);
    TV_NEED(text, err);
    struct joiner joiner = {.separator = &flatten->separator, .end = text + flatten->is_list};
    const struct tv_holistic_visit visit = {TV_HOLISTIC_BY_WORD, join_records, &joiner, .scratch = scratch};
    TV_TRY(tv_holistic_visit_sorted(held, group, &visit, err));
    if (flatten->is_list) {
        *text = '[';
        *joiner.end = ']';
    }
    results->str[row] = tv_str_view_padded(text, n_bytes);
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_holistic_state *const held = state;
    __attribute__((cleanup(tv_holistic_scratch_release))) struct tv_holistic_scratch scratch = {0};
    TV_AUTO_VECTOR struct tv_vector *results =
        tv_vector_new(tv_type_storage(&held->holistic->base.result.type), n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; results->storage != TV_STORE_NONE && i < n_groups; i++) {
        if (held->groups[groups[i]].n_bytes == 0)
            TV_NEED(tv_vector_set_null(results, i), err);
        else
            TV_TRY(join_group(held, groups[i], &scratch, results, i, err));
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    struct tv_flatten *const flatten = (struct tv_flatten *)aggregate;
    if (call->expr->n_args > 1) TV_TRY(tv_group_call_text(call, 1, &flatten->separator, err));
    flatten->input = *tv_group_call_field(call, 0);
    aggregate->result = tv_group_call_result(call, (struct tv_type){.id = TV_STR});
    aggregate->ordered = true;
    return tv_holistic_init(call, &flatten->holistic, 0, err);
}

static tv_status bind_list(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                           struct tv_error *err)
{
    struct tv_flatten *const flatten = (struct tv_flatten *)aggregate;
    const struct tv_field *const input = tv_group_call_field(call, 0);
    const struct tv_shape value = tv_shape_of_value(input), *const list = tv_field_list(input);
    struct tv_field lists;
    TV_TRY(tv_field_list_of(call->arena, list ? list : &value, &lists, err));
    flatten->input = list || input->type.id == TV_FACTOR ? *input : value.field;
    flatten->separator = tv_str_view(",", 1);
    flatten->is_list = aggregate->ordered = true;
    aggregate->result = tv_group_call_result(call, input->type.id == TV_NULL ? input->type : lists.type);
    if (input->type.id != TV_NULL) aggregate->result.text = lists.text;
    return tv_holistic_init(call, &flatten->holistic, 0, err);
}

static const struct tv_aggregate_class class = {
    TV_HOLISTIC_MEMBERS,
    .update = update,
    .final = final,
};

const struct tv_aggregate_kind tv_flatten_kind = {&class, 1, sizeof(struct tv_flatten), bind,
                                                  .reducer = &tv_flatten_reducer};
const struct tv_aggregate_kind tv_list_kind = {&class, 1, sizeof(struct tv_flatten), .bind = bind_list};
