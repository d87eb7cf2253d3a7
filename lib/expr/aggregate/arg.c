/* arg_min and arg_max. */
#include "expr/aggregate/kinds.h"
#include "expr/frame/reducer.h"

enum { VALUE, KEY };

struct arg {
    struct tv_slotted slotted;
    enum tv_storage storages[2];
    int sign; /* 1 if the greatest key wins */
};

struct slot {
    union tv_cell cells[2];
    uint64_t position; /* from 1; 0 without a value */
    char *buffer;      /* for long text, reused so that memory follows the groups and not the rows */
    size_t capacity;
};

static bool own_text(struct tv_slots *slots, struct slot *slot)
{
    const struct arg *const arg = slots->aggregate;
    size_t sizes[2];
    for (size_t i = VALUE; i <= KEY; i++) {
        const tv_str *const text = &slot->cells[i].str;
        sizes[i] = arg->storages[i] == TV_STORE_STR && tv_str_is_long(text) ? tv_str_size(text) : 0;
    }
    if (sizes[VALUE] + sizes[KEY] > slot->capacity) {
        slot->capacity = TV_MAX(sizes[VALUE] + sizes[KEY], 2 * slot->capacity);
        if (!(slot->buffer = tv_arena_bytes(&slots->text, slot->capacity))) return false;
    }
    for (size_t i = VALUE; i <= KEY; i++)
        if (sizes[i] > 0)
            slot->cells[i].str.pointer =
                memcpy(slot->buffer + i * sizes[VALUE], slot->cells[i].str.pointer, sizes[i]);
    return true;
}

TV_INLINE bool wins(const struct arg *arg, const struct slot *slot, const union tv_cell *key,
                    uint64_t position)
{
    if (slot->position == 0) return true;
    const union tv_cell *const held = &slot->cells[KEY];
    const int order = arg->storages[KEY] == TV_STORE_I64 ? (key->i64 > held->i64) - (key->i64 < held->i64)
                                                         : tv_cell_compare(arg->storages[KEY], key, held);
    return arg->sign * order > 0 || (order == 0 && position < slot->position);
}

static bool replace(struct tv_slots *slots, struct slot *slot, union tv_cell value, union tv_cell key,
                    uint64_t position)
{
    slot->cells[VALUE] = value;
    slot->cells[KEY] = key;
    slot->position = position;
    return own_text(slots, slot);
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_slots *const slots = state;
    const struct arg *const arg = slots->aggregate;
    const struct tv_vector *const values = rows->inputs[VALUE], *const keys = rows->inputs[KEY];
    const uint64_t *const positions = tv_aggregate_positions(&arg->slotted.base, rows);
    const struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, rows->n_rows);
    if (values->storage == TV_STORE_NONE || keys->storage == TV_STORE_NONE) return TV_OK;
    for (size_t i = 0; i < rows->n_rows; i++) {
        struct slot *const slot = tv_slot(&walk, i);
        if ((values->valid && !values->valid[i]) || (keys->valid && !keys->valid[i])) continue;
        const union tv_cell key = tv_flat_cell(keys, i);
        if (wins(arg, slot, &key, positions[i] + 1))
            TV_NEED(replace(slots, slot, tv_flat_cell(values, i), key, positions[i] + 1), err);
    }
    return TV_OK;
}

/* A saved state is the position, where the value starts, the key and the value; or it is empty. These states
 * never leave the process. */
enum { HEAD_BYTES = 2 * sizeof(uint64_t) };

static tv_status save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct arg *const arg = ((const struct tv_slots *)state)->aggregate;
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_NEED(saved, err);
    for (size_t i = 0; i < n_groups; i++) {
        const struct slot *const slot = tv_slot(&walk, i);
        saved->str[i] = (tv_str){{0, 0}};
        if (slot->position == 0) continue;
        const uint64_t head[] = {slot->position,
                                 HEAD_BYTES + tv_cell_bytes(arg->storages[KEY], &slot->cells[KEY])};
        bytes.size = 0;
        tv_bytes_add(&bytes, head, sizeof head);
        tv_bytes_add_cell(&bytes, arg->storages[KEY], &slot->cells[KEY]);
        tv_bytes_add_cell(&bytes, arg->storages[VALUE], &slot->cells[VALUE]);
        TV_NEED(!bytes.failed && tv_saved_set(saved, i, bytes.data, bytes.size), err);
    }
    *out = tv_vector_move(&saved);
    return TV_OK;
}

static tv_status merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    const struct arg *const arg = ((const struct tv_slots *)state)->aggregate;
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_rows);
    for (size_t i = 0; i < n_rows; i++) {
        struct slot *const slot = tv_slot(&walk, i);
        const char *const bytes = tv_str_data(&saved->str[i]);
        const size_t n_bytes = tv_str_size(&saved->str[i]);
        if (n_bytes == 0) continue;
        const uint64_t split = n_bytes < HEAD_BYTES ? 0 : tv_load_u64(bytes + sizeof(uint64_t));
        if (split < HEAD_BYTES || split > n_bytes) return tv_saved_damaged(&arg->slotted.base, err);
        const union tv_cell key =
            tv_cell_from_bytes(arg->storages[KEY], bytes + HEAD_BYTES, split - HEAD_BYTES);
        const union tv_cell value = tv_cell_from_bytes(arg->storages[VALUE], bytes + split, n_bytes - split);
        if (wins(arg, slot, &key, tv_load_u64(bytes)))
            TV_NEED(replace(state, slot, value, key, tv_load_u64(bytes)), err);
    }
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct arg *const arg = ((const struct tv_slots *)state)->aggregate;
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(arg->storages[VALUE], n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; i < n_groups; i++) {
        const struct slot *const slot = tv_slot(&walk, i);
        TV_NEED(tv_vector_set(results, i, slot->position ? &slot->cells[VALUE] : NULL), err);
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    struct arg *const arg = (struct arg *)aggregate;
    TV_TRY(tv_group_call_use(call, KEY, TV_USE_ORDER, err));
    for (size_t i = VALUE; i <= KEY; i++)
        arg->storages[i] = tv_type_storage(&tv_group_call_field(call, i)->type);
    arg->sign = tv_extreme_is_greatest(call->expr->function->variant) ? 1 : -1;
    arg->slotted.slot_size = sizeof(struct slot);
    aggregate->result = tv_group_call_same(call);
    aggregate->ordered = true;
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
};

const struct tv_aggregate_kind tv_arg_kind = {&class, 2, sizeof(struct arg), bind,
                                              .reducer = &tv_extreme_reducer};
