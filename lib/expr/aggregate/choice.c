/* The aggregates that choose one of their values: min, max, any, all, first and last. */
#include "expr/aggregate/kinds.h"

enum rule {
    BY_WORD,     /* the extreme of values that fit a word */
    BY_VALUE,    /* the extreme of text or wide decs */
    BY_POSITION, /* first or last */
};

struct choice {
    struct tv_slotted slotted;
    enum rule rule;
    enum tv_storage storage;
    uint64_t flip; /* all ones if the least wins */
};

/* A slot ends after the last member that its storage uses. */
struct slot {
    uint64_t rank;     /* 0 without a value; by position the highest wins, and otherwise it is 1 */
    uint64_t value[2]; /* by word, the highest flipped order word */
    char *room;        /* for long text, reused so that memory follows the groups and not the rows */
    size_t room_size;
};

static const struct choice *choice_of(const struct tv_slots *slots)
{
    return slots->aggregate;
}

/* NaN wins in both directions. */
TV_INLINE uint64_t flip_word(enum tv_storage storage, uint64_t word, uint64_t flip)
{
    return storage == TV_STORE_F64 && word == UINT64_MAX ? word : word ^ flip;
}

TV_INLINE void update_words(struct tv_slots *slots, const struct tv_aggregate_rows *rows,
                            enum tv_storage storage)
{
    const size_t n_rows = rows->n_rows;
    const void *const values = rows->inputs[0]->values;
    const uint8_t *const valid = rows->inputs[0]->valid;
    const uint64_t flip = choice_of(slots)->flip;
    struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, n_rows);
    walk.slot_size = 2 * sizeof(uint64_t);
    for (size_t i = 0; i < n_rows; i++) {
        uint64_t *const rank_and_word = tv_slot(&walk, i);
        const uint64_t present = valid ? valid[i] : 1;
        const uint64_t word = flip_word(storage, tv_order_word(storage, values, i), flip) & -present;
        rank_and_word[0] |= present;
        rank_and_word[1] = TV_MAX(rank_and_word[1], word);
    }
}

static size_t value_size(const struct choice *choice)
{
    return choice->rule == BY_WORD ? sizeof(uint64_t) : tv_storage_width(choice->storage);
}

static union tv_cell value_of(const struct choice *choice, const uint64_t *slot)
{
    union tv_cell cell = {.i128 = 0};
    cell.str.words[0] = slot[1];
    if (value_size(choice) > sizeof(uint64_t)) cell.str.words[1] = slot[2];
    return cell;
}

static bool wins(const struct choice *choice, const uint64_t *slot, uint64_t rank, const union tv_cell *cell)
{
    if (choice->rule == BY_POSITION || slot[0] == 0) return rank > slot[0];
    if (choice->rule == BY_WORD) return cell->str.words[0] > slot[1];
    const union tv_cell held = value_of(choice, slot);
    const int order = tv_cell_compare(choice->storage, cell, &held);
    return choice->flip ? order < 0 : order > 0;
}

static bool own_text(struct tv_slots *slots, struct slot *slot, tv_str *text)
{
    const size_t n_bytes = tv_str_size(text);
    if (n_bytes > slot->room_size) {
        const size_t room_size = TV_MAX(n_bytes, 2 * slot->room_size);
        char *const room = tv_arena_bytes(&slots->text, room_size);
        if (!room) return false;
        slot->room = room;
        slot->room_size = room_size;
    }
    text->pointer = memcpy(slot->room, text->pointer, n_bytes);
    return true;
}

/* Says false without memory. */
static bool offer(struct tv_slots *slots, uint64_t *slot, uint64_t rank, union tv_cell *cell)
{
    const struct choice *const choice = choice_of(slots);
    if (!wins(choice, slot, rank, cell)) return true;
    if (choice->storage == TV_STORE_STR && tv_str_is_long(&cell->str) &&
        !own_text(slots, (struct slot *)slot, &cell->str))
        return false;
    slot[0] = rank;
    slot[1] = cell->str.words[0];
    if (value_size(choice) > sizeof(uint64_t)) slot[2] = cell->str.words[1];
    return true;
}

static tv_status update_cells(struct tv_slots *slots, const struct tv_aggregate_rows *rows,
                              struct tv_error *err)
{
    const struct choice *const choice = choice_of(slots);
    const struct tv_vector *const input = rows->inputs[0];
    const struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, rows->n_rows);
    const size_t width = value_size(choice);
    for (size_t i = 0; i < rows->n_rows; i++) {
        uint64_t *const slot = tv_slot(&walk, i);
        const uint64_t rank = choice->rule == BY_POSITION ? (rows->positions[i] + 1) ^ choice->flip : 1;
        if ((input->valid && !input->valid[i]) || rank < slot[0]) continue;
        union tv_cell cell = {.i128 = 0};
        if (width == sizeof cell)
            cell.str = input->str[i];
        else
            cell.i64 = width == 1 ? input->u8[i] : input->i64[i];
        TV_NEED(offer(slots, slot, rank, &cell), err);
    }
    return TV_OK;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    const enum tv_storage storage = rows->inputs[0]->storage;
    if (storage == TV_STORE_NONE) return TV_OK;
    if (choice_of(state)->rule != BY_WORD) return update_cells(state, rows, err);
    if (storage == TV_STORE_I64)
        update_words(state, rows, TV_STORE_I64);
    else if (storage == TV_STORE_F64)
        update_words(state, rows, TV_STORE_F64);
    else
        update_words(state, rows, TV_STORE_U8);
    return TV_OK;
}

/* A saved state is the rank, or its one byte, and then the value; without a value it is empty. These states
 * never leave the process. */
static size_t rank_size(const struct choice *choice)
{
    return choice->rule == BY_POSITION ? sizeof(uint64_t) : 1;
}

static tv_status save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct choice *const choice = choice_of(state);
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_NEED(saved, err);
    for (size_t i = 0; i < n_groups; i++) {
        const uint64_t *const slot = tv_slot(&walk, i);
        if (slot[0] == 0) {
            saved->str[i] = (tv_str){{0, 0}};
        } else if (choice->rule == BY_WORD) {
            saved->str[i] = (tv_str){{1 | slot[1] << 8, slot[1] >> 56 | (uint64_t)9 << 56}};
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
    const struct choice *const choice = choice_of(state);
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
    const struct choice *const choice = choice_of(state);
    const enum tv_storage storage = choice->storage;
    const struct tv_slot_walk walk = tv_slots_walk(state, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(storage, n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; storage != TV_STORE_NONE && i < n_groups; i++) {
        const uint64_t *const slot = tv_slot(&walk, i);
        union tv_cell cell = value_of(choice, slot);
        if (choice->rule == BY_WORD)
            cell.i64 = (int64_t)tv_order_word_bits(storage, flip_word(storage, slot[1], choice->flip));
        TV_NEED(tv_vector_set(results, i, slot[0] ? &cell : NULL), err);
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static void lay_out(const struct tv_group_call *call, struct choice *choice, bool by_position, bool least)
{
    choice->slotted.base.result = tv_group_call_same(call);
    choice->slotted.base.ordered = by_position;
    choice->storage = tv_type_storage(&choice->slotted.base.result.type);
    choice->flip = least ? UINT64_MAX : 0;
    const bool fits_word = tv_storage_width(choice->storage) <= sizeof(uint64_t);
    choice->rule = by_position ? BY_POSITION : fits_word ? BY_WORD : BY_VALUE;
    choice->slotted.slot_size = choice->storage == TV_STORE_STR ? sizeof(struct slot)
                                : fits_word                     ? offsetof(struct slot, value[1])
                                                                : offsetof(struct slot, room);
}

static tv_status bind_extreme(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                              struct tv_error *err)
{
    const int extreme = call->expr->function->variant;
    const enum tv_type_id type = tv_group_call_field(call, 0)->type.id;
    lay_out(call, (struct choice *)aggregate, false, extreme == TV_LEAST || extreme == TV_ALL);
    if (extreme != TV_ALL && extreme != TV_ANY) return TV_OK;
    if (type != TV_BOOL && type != TV_NULL) return tv_group_call_mismatch(call, 0, "a bool", err);
    aggregate->result = tv_group_call_result(call, aggregate->result.type);
    return TV_OK;
}

static tv_status bind_end(const struct tv_group_call *call, struct tv_aggregate *aggregate,
                          struct tv_error *err)
{
    (void)err;
    lay_out(call, (struct choice *)aggregate, true, call->expr->function->variant == TV_FIRST);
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

const struct tv_aggregate_kind tv_extreme_kind = {&class, 1, sizeof(struct choice), bind_extreme};
const struct tv_aggregate_kind tv_end_kind = {&class, 1, sizeof(struct choice), bind_end};
