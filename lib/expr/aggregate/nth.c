/* nth. A record is a row's position, highest byte first so that it sorts, its validity, and its value. */
#include "expr/aggregate/holistic.h"
#include "expr/frame/reducer.h"
#include "expr/scalar.h"

enum { HEAD_BYTES = sizeof(uint64_t) + 1 };

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    const struct tv_aggregate *const aggregate = &held->holistic->base;
    const struct tv_vector *const input = rows->inputs[0];
    const uint64_t *const positions = tv_aggregate_positions(aggregate, rows);
    if (input->storage == TV_STORE_NONE && !aggregate->place.counts_nulls) return TV_OK;
    for (size_t i = 0; i < rows->n_rows; i++) {
        union tv_cell cell;
        const bool is_valid = tv_vector_get(input, i, &cell);
        if (!is_valid && !aggregate->place.counts_nulls) continue;
        const uint32_t n_bytes =
            (uint32_t)(HEAD_BYTES + (is_valid ? tv_cell_bytes(input->storage, &cell) : 0));
        const uint64_t position = __builtin_bswap64(positions[i]);
        tv_bytes_add(&held->log, &n_bytes, sizeof n_bytes);
        tv_bytes_add(&held->log, &position, sizeof position);
        tv_bytes_add_char(&held->log, (char)is_valid);
        if (is_valid) tv_bytes_add_cell(&held->log, input->storage, &cell);
    }
    return tv_holistic_log(held, rows->groups, aggregate->place.counts_nulls ? NULL : input->valid,
                           rows->n_rows, err);
}

static tv_status count_records(struct tv_holistic_cursor cursor, uint64_t *count, struct tv_error *err)
{
    for (*count = 0; cursor.run;) {
        TV_TRY(tv_holistic_next(&cursor, err));
        for (size_t at = 0; at < cursor.n_bytes; at += tv_holistic_record_size(0, cursor.piece + at))
            ++*count;
    }
    return TV_OK;
}

struct picker {
    uint64_t n_before; /* wraps around once the record is found */
    struct tv_vector *out;
    size_t row;
};

static tv_status pick(void *visitor, const tv_str *records, const uint32_t *order, size_t n_records,
                      struct tv_error *err)
{
    struct picker *const picker = visitor;
    const tv_str *const record = picker->n_before < n_records ? &records[order[picker->n_before]] : NULL;
    picker->n_before -= n_records;
    if (!record || !tv_str_data(record)[HEAD_BYTES - 1]) return TV_OK;
    const union tv_cell cell = tv_cell_from_bytes(picker->out->storage, tv_str_data(record) + HEAD_BYTES,
                                                  tv_str_size(record) - HEAD_BYTES);
    TV_NEED(tv_vector_set(picker->out, picker->row, &cell), err);
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_holistic_state *const held = state;
    const struct tv_aggregate *const aggregate = &held->holistic->base;
    __attribute__((cleanup(tv_holistic_scratch_release))) struct tv_holistic_scratch scratch = {0};
    TV_AUTO_VECTOR struct tv_vector *results =
        tv_vector_new(tv_type_storage(&aggregate->result.type), n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; i < n_groups; i++) {
        uint64_t count = 0;
        TV_NEED(tv_vector_set_null(results, i), err);
        TV_TRY(count_records(tv_holistic_open(held, groups[i], &scratch.piece), &count, err));
        struct picker picker = {tv_place_index(aggregate->place, count), results, i};
        const struct tv_holistic_visit visit = {TV_HOLISTIC_BY_WORD, pick, &picker, .scratch = &scratch};
        if (picker.n_before < count) TV_TRY(tv_holistic_visit_sorted(held, groups[i], &visit, err));
    }
    tv_vector_settle_nulls(results);
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    aggregate->place.counts_nulls = call->expr->function->variant == TV_NTH_ROW;
    aggregate->result = tv_group_call_same(call);
    aggregate->ordered = true;
    TV_TRY(tv_group_call_int(call, 1, &aggregate->place.n, err));
    return tv_holistic_init(call, (struct tv_holistic *)aggregate, 0, err);
}

static const struct tv_aggregate_class class = {
    TV_HOLISTIC_MEMBERS,
    .update = update,
    .final = final,
};

const struct tv_aggregate_kind tv_nth_kind = {&class, 1, sizeof(struct tv_holistic), bind,
                                              .reducer = &tv_nth_reducer};
