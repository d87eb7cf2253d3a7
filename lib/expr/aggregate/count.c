/* n and count. */
#include "expr/aggregate/kinds.h"
#include "expr/frame/reducer.h"

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    (void)err;
    const struct tv_slots *const slots = state;
    const struct tv_aggregate *const aggregate = slots->aggregate;
    const struct tv_vector *const input = aggregate->n_inputs > 0 ? rows->inputs[0] : NULL;
    if (input && input->storage == TV_STORE_NONE) return TV_OK;
    const uint8_t *const valid = input ? input->valid : NULL;
    const size_t n_rows = rows->n_rows;
    if (slots->n_groups == 1 && !valid) {
        *(uint64_t *)slots->at += n_rows;
        return TV_OK;
    }
    struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, n_rows);
    walk.slot_size = sizeof(uint64_t);
    for (size_t i = 0; i < n_rows; i++)
        *(uint64_t *)tv_slot(&walk, i) += valid ? valid[i] : 1;
    return TV_OK;
}

static tv_status save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const uint64_t *const counts = (const uint64_t *)((const struct tv_slots *)state)->at;
    TV_NEED(*out = tv_vector_new(TV_STORE_STR, n_groups), err);
    tv_str *const saved = (*out)->str;
    for (size_t i = 0; i < n_groups; i++)
        saved[i] = (tv_str){{counts[groups[i]], TV_SAVED_WORD_LENGTH}};
    return TV_OK;
}

static tv_status merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    const struct tv_slots *const slots = state;
    const struct tv_slot_walk walk = tv_slots_walk(slots, groups, n_rows);
    for (size_t i = 0; i < n_rows; i++) {
        uint64_t *const count = tv_slot(&walk, i);
        if (saved->str[i].words[1] != TV_SAVED_WORD_LENGTH || saved->str[i].words[0] > INT64_MAX - *count)
            return tv_saved_damaged(slots->aggregate, err);
        *count += saved->str[i].words[0];
    }
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const int64_t *const counts = (const int64_t *)((const struct tv_slots *)state)->at;
    TV_NEED(*out = tv_vector_new(TV_STORE_I64, n_groups), err);
    int64_t *const results = (*out)->i64;
    for (size_t i = 0; i < n_groups; i++)
        results[i] = counts[groups[i]];
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    (void)err;
    aggregate->result = tv_group_call_result(call, (struct tv_type){.id = TV_INT});
    aggregate->result.nullable = false;
    ((struct tv_slotted *)aggregate)->slot_size = sizeof(uint64_t);
    return TV_OK;
}

static const struct tv_aggregate_class class = {
    .create = tv_slots_create,
    .destroy = tv_slots_destroy,
    .grow = tv_slots_grow,
    .update = update,
    .save = save,
    .merge = merge,
    .final = final,
    .publish = save,
};

const struct tv_aggregate_kind tv_count_rows_kind = {&class, 0, sizeof(struct tv_slotted), bind,
                                                     .reducer = &tv_count_reducer};
const struct tv_aggregate_kind tv_count_values_kind = {&class, 1, sizeof(struct tv_slotted), bind,
                                                       .reducer = &tv_count_reducer};
