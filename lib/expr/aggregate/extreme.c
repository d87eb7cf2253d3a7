/* min, max, any and all of values that fit a word. A group keeps the highest tv_order_word of its values,
 * inverted for a minimum, and 0 while it has no value. */
#include "expr/aggregate/kinds.h"

struct state {
    struct tv_slots words;
    struct tv_slots had_zero; /* a flag for each group, once the one int whose word is 0 has been met */
};

static void *create(const struct tv_aggregate *aggregate)
{
    struct state *const state = tv_alloc(1, sizeof *state);
    if (state)
        *state = (struct state){{.aggregate = aggregate, .slot_size = sizeof(uint64_t)}, {.slot_size = 1}};
    return state;
}

static void destroy(void *state)
{
    if (state) tv_slots_release(&((struct state *)state)->had_zero);
    tv_slots_destroy(state);
}

static bool note_zero(struct state *state, uint32_t group)
{
    if (!tv_slots_grow(&state->had_zero, state->words.n_groups)) return false;
    state->had_zero.at[group] = true;
    return true;
}

static bool has_value(const struct state *state, uint32_t group, uint64_t word)
{
    return word != 0 || (group < state->had_zero.n_groups && state->had_zero.at[group]);
}

TV_INLINE bool add_rows(struct state *state, const struct tv_aggregate_rows *rows, enum tv_storage storage)
{
    const size_t n_rows = rows->n_rows;
    const void *const values = rows->inputs[0]->values;
    const uint8_t *const valid = rows->inputs[0]->valid;
    const struct tv_chooser *const chooser = state->words.aggregate;
    const uint64_t flip = chooser->flip, nan_word = chooser->nan_word;
    struct tv_slot_walk walk = tv_slots_walk(&state->words, rows->groups, n_rows);
    walk.slot_size = sizeof(uint64_t);
    for (size_t i = 0; i < n_rows; i++) {
        uint64_t *const highest = tv_slot(&walk, i);
        uint64_t word = tv_order_word(storage, values, i);
        word = storage == TV_STORE_F64 && word == UINT64_MAX ? nan_word : word ^ flip;
        /* A null holds zero, whose word is not 0. */
        if (storage == TV_STORE_I64 && TV_UNLIKELY(word == 0) && !note_zero(state, walk.groups[i]))
            return false;
        if (valid) word &= -(uint64_t)valid[i];
        *highest = TV_MAX(*highest, word);
    }
    return true;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    const enum tv_storage storage = rows->inputs[0]->storage;
    if (storage == TV_STORE_NONE) return TV_OK;
    TV_NEED(storage == TV_STORE_I64   ? add_rows(state, rows, TV_STORE_I64)
            : storage == TV_STORE_F64 ? add_rows(state, rows, TV_STORE_F64)
                                      : add_rows(state, rows, TV_STORE_U8),
            err);
    return TV_OK;
}

/* A saved state is the word, or empty. These states never leave the process. */
static tv_status save(void *opaque, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    const struct state *const state = opaque;
    const uint64_t *const words = (const uint64_t *)state->words.at;
    TV_NEED(*out = tv_vector_new(TV_STORE_STR, n_groups), err);
    for (size_t i = 0; i < n_groups; i++) {
        const uint64_t word = words[groups[i]];
        (*out)->str[i] = (tv_str){{word, has_value(state, groups[i], word) ? TV_SAVED_WORD_LENGTH : 0}};
    }
    return TV_OK;
}

static tv_status merge(void *opaque, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    struct state *const state = opaque;
    const struct tv_slot_walk walk = tv_slots_walk(&state->words, groups, n_rows);
    for (size_t i = 0; i < n_rows; i++) {
        uint64_t *const highest = tv_slot(&walk, i);
        const uint64_t word = saved->str[i].words[0];
        *highest = TV_MAX(*highest, word);
        TV_NEED(word != 0 || saved->str[i].words[1] == 0 || note_zero(state, groups[i]), err);
    }
    return TV_OK;
}

static tv_status final(void *opaque, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct state *const state = opaque;
    const struct tv_chooser *const chooser = state->words.aggregate;
    const enum tv_storage storage = chooser->storage;
    const struct tv_slot_walk walk = tv_slots_walk(&state->words, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(storage, n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; storage != TV_STORE_NONE && i < n_groups; i++) {
        const uint64_t word = *(const uint64_t *)tv_slot(&walk, i);
        const bool is_nan = storage == TV_STORE_F64 && word == chooser->nan_word;
        const uint64_t bits = tv_order_word_bits(storage, is_nan ? UINT64_MAX : word ^ chooser->flip);
        if (!has_value(state, groups[i], word))
            TV_NEED(tv_vector_set_null(results, i), err);
        else if (storage == TV_STORE_U8)
            results->u8[i] = (uint8_t)bits;
        else
            results->i64[i] = (int64_t)bits;
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

const struct tv_aggregate_class tv_extreme_word_class = {
    .create = create,
    .destroy = destroy,
    .grow = tv_slots_grow,
    .update = update,
    .save = save,
    .merge = merge,
    .final = final,
};
