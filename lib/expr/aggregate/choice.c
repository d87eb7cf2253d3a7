/* The aggregates that choose one of their values: first, last, and the extremes of text and wide decs. */
#include "expr/aggregate/kinds.h"
#include "expr/frame/reducer.h"

/* A slot ends after the last member that its storage uses. */
struct slot {
    uint64_t rank; /* 0 without a value; by position the highest wins, and otherwise it is 1 */
    uint64_t value[2];
    char *buffer; /* for long text, reused so that memory follows the groups and not the rows */
    size_t capacity;
};

static const struct tv_chooser *choice_of(const struct tv_slots *slots)
{
    return slots->aggregate;
}

static bool by_position(const struct tv_chooser *choice)
{
    return choice->slotted.base.ordered;
}

static size_t value_size(const struct tv_chooser *choice)
{
    return tv_storage_width(choice->storage);
}

static union tv_cell value_of(const struct tv_chooser *choice, const uint64_t *slot)
{
    union tv_cell cell = {.i128 = 0};
    cell.str.words[0] = slot[1];
    if (value_size(choice) > sizeof(uint64_t)) cell.str.words[1] = slot[2];
    return cell;
}

static bool wins(const struct tv_chooser *choice, const uint64_t *slot, uint64_t rank,
                 const union tv_cell *cell)
{
    if (by_position(choice) || slot[0] == 0) return rank > slot[0];
    const union tv_cell held = value_of(choice, slot);
    const int order = tv_cell_compare(choice->storage, cell, &held);
    return choice->flip ? order < 0 : order > 0;
}

static bool own_text(struct tv_slots *slots, struct slot *slot, tv_str *text)
{
    const size_t n_bytes = tv_str_size(text);
    if (n_bytes > slot->capacity) {
        const size_t capacity = TV_MAX(n_bytes, 2 * slot->capacity);
        char *const buffer = tv_arena_bytes(&slots->text, capacity);
        if (!buffer) return false;
        slot->buffer = buffer;
        slot->capacity = capacity;
    }
    text->pointer = memcpy(slot->buffer, text->pointer, n_bytes);
    return true;
}

/* Says false without memory. */
static bool offer(struct tv_slots *slots, uint64_t *slot, uint64_t rank, union tv_cell *cell)
{
    const struct tv_chooser *const choice = choice_of(slots);
    if (!wins(choice, slot, rank, cell)) return true;
    if (choice->storage == TV_STORE_STR && tv_str_is_long(&cell->str) &&
        !own_text(slots, (struct slot *)slot, &cell->str))
        return false;
    slot[0] = rank;
    slot[1] = cell->str.words[0];
    if (value_size(choice) > sizeof(uint64_t)) slot[2] = cell->str.words[1];
    return true;
}

/* As wins, for the many rows of a wide dec that do not. */
static bool exceeds(tv_i128 value, const uint64_t *slot, uint64_t flip)
{
    tv_i128 held;
    memcpy(&held, slot + 1, sizeof held);
    return flip ? value < held : value > held;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_slots *const slots = state;
    const struct tv_chooser *const choice = choice_of(slots);
    const struct tv_vector *const input = rows->inputs[0];
    const struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, rows->n_rows);
    const size_t width = value_size(choice);
    const uint64_t *const positions = tv_aggregate_positions(&choice->slotted.base, rows);
    const bool is_wide_extreme = choice->storage == TV_STORE_I128 && !by_position(choice);
    for (size_t i = 0; width > 0 && i < rows->n_rows; i++) {
        uint64_t *const slot = tv_slot(&walk, i);
        const uint64_t rank = by_position(choice) ? (positions[i] + 1) ^ choice->flip : 1;
        if ((input->valid && !input->valid[i]) || rank < slot[0]) continue;
        if (is_wide_extreme && slot[0] != 0 && !exceeds(input->i128[i], slot, choice->flip)) continue;
        union tv_cell cell = {.i128 = 0};
        if (width == sizeof cell)
            cell.str = input->str[i];
        else
            cell.i64 = width == 1 ? input->u8[i] : input->i64[i];
        TV_NEED(offer(slots, slot, rank, &cell), err);
    }
    return TV_OK;
}

/* A saved state is the rank, or its one byte, and then the value; without a value it is empty. These states
 * never leave the process. */
static size_t rank_size(const struct tv_chooser *choice)
{
    return by_position(choice) ? sizeof(uint64_t) : 1;
}

static tv_status save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct tv_chooser *const choice = choice_of(state);
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_NEED(saved, err);
    for (size_t i = 0; i < n_groups; i++) {
        const uint64_t *const slot = tv_slot(&walk, i);
        if (slot[0] == 0) {
            saved->str[i] = (tv_str){{0, 0}};
        } else {
            const union tv_cell cell = value_of(choice, slot);
            bytes.size = 0;
            tv_bytes_add(&bytes, slot, rank_size(choice));
            if (choice->storage == TV_STORE_STR)
                tv_bytes_add(&bytes, tv_str_data(&cell.str), tv_str_size(&cell.str));
            else
                tv_bytes_add(&bytes, &cell, value_size(choice));
            TV_NEED(!bytes.failed && tv_saved_set(saved, i, bytes.data, bytes.size), err);
        }
    }
    *out = tv_vector_move(&saved);
    return TV_OK;
}

static tv_status merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    const struct tv_chooser *const choice = choice_of(state);
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_rows);
    const size_t n_head = rank_size(choice);
    const bool is_text = choice->storage == TV_STORE_STR;
    for (size_t i = 0; i < n_rows; i++) {
        uint64_t *const slot = tv_slot(&walk, i);
        const char *const bytes = tv_str_data(&saved->str[i]);
        const size_t n_bytes = tv_str_size(&saved->str[i]);
        if (n_bytes == 0) continue;
        if (is_text ? n_bytes < n_head : n_bytes != n_head + value_size(choice))
            return tv_saved_damaged(&choice->slotted.base, err);
        union tv_cell cell;
        if (is_text)
            cell.str = tv_str_view_padded(bytes + n_head, n_bytes - n_head);
        else
            memcpy(&cell, bytes + n_head, sizeof cell);
        TV_NEED(offer(state, slot, n_head > 1 ? tv_load_u64(bytes) : 1, &cell), err);
    }
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_chooser *const choice = choice_of(state);
    const enum tv_storage storage = choice->storage;
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(storage, n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; storage != TV_STORE_NONE && i < n_groups; i++) {
        const uint64_t *const slot = tv_slot(&walk, i);
        const union tv_cell cell = value_of(choice, slot);
        TV_NEED(tv_vector_set(results, i, slot[0] ? &cell : NULL), err);
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static void lay_out(const struct tv_group_call *call, struct tv_chooser *choice, bool ordered, bool least)
{
    choice->slotted.base.result = tv_group_call_same(call);
    choice->slotted.base.ordered = ordered;
    choice->storage = tv_type_storage(&choice->slotted.base.result.type);
    choice->flip = least ? UINT64_MAX : 0;
    const bool fits_word = tv_storage_width(choice->storage) <= sizeof(uint64_t);
    if (fits_word && !ordered) choice->slotted.base.class = &tv_extreme_word_class;
    choice->slotted.slot_size = choice->storage == TV_STORE_STR ? sizeof(struct slot)
                                : fits_word                     ? offsetof(struct slot, value[1])
                                                                : offsetof(struct slot, buffer);
}

static tv_status bind_extreme(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                              struct tv_error *err)
{
    const int extreme = call->expr->function->variant;
    TV_TRY(tv_group_call_use(call, 0, TV_USE_ORDER, err));
    const enum tv_type_id type = tv_group_call_field(call, 0)->type.id;
    lay_out(call, (struct tv_chooser *)aggregate, false, !tv_extreme_is_greatest(extreme));
    ((struct tv_chooser *)aggregate)->nan_word = extreme == TV_LEAST_NAN_LAST ? 1 : UINT64_MAX;
    if (extreme != TV_ALL && extreme != TV_ANY) return TV_OK;
    if (type != TV_BOOL && type != TV_NULL) return tv_group_call_mismatch(call, 0, "a bool", err);
    aggregate->result = tv_group_call_result(call, aggregate->result.type);
    return TV_OK;
}

static tv_status bind_end(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                          struct tv_error *err)
{
    (void)err;
    lay_out(call, (struct tv_chooser *)aggregate, true, call->expr->function->variant == TV_FIRST);
    aggregate->place.n = call->expr->function->variant == TV_FIRST ? 1 : -1;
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

const struct tv_aggregate_kind tv_extreme_kind = {&class, 1, sizeof(struct tv_chooser), bind_extreme,
                                                  .reducer = &tv_extreme_reducer};
const struct tv_aggregate_kind tv_end_kind = {&class, 1, sizeof(struct tv_chooser), bind_end,
                                              .reducer = &tv_nth_reducer};
