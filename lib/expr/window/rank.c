/* row_number, the ranks and ntile. */
#include "expr/aggregate/kinds.h"
#include "expr/window/kinds.h"

#include <math.h>

struct rank {
    struct tv_window base;
    enum tv_rank kind;
    int64_t n_tiles;
};

struct slot {
    struct tv_entry last; /* its row is its min_rank */
    int64_t n_values;
    int64_t n_distinct;
};

static tv_status number_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                             struct tv_error *err)
{
    (void)err;
    for (size_t i = rows->first; i < rows->end; i++)
        rows->out->i64[i] = ++*(int64_t *)tv_window_slot(state, rows, i);
    return TV_OK;
}

/* Says whether a row's key differs from the last one. A key of one word then replaces that. */
TV_INLINE bool changes_key(union tv_cell *last, const struct tv_vector *input, size_t row,
                           enum tv_storage storage)
{
    if (storage == TV_STORE_STR) return !tv_str_equal(&last->str, &input->str[row]);
    if (storage == TV_STORE_I128) return last->i128 != input->i128[row];
    const bool is_zero = storage == TV_STORE_F64 && input->f64[row] == 0; /* of either sign */
    const int64_t word = (int64_t)(is_zero ? TV_SIGN_BIT : tv_order_word(storage, input->values, row));
    const bool changes = last->i64 != word;
    last->i64 = word;
    return changes;
}

static int64_t tile(int64_t place, int64_t n_values, int64_t n_tiles)
{
    const int64_t size = n_values / n_tiles;
    const int64_t n_larger = n_values % n_tiles;
    const int64_t in_larger = n_larger * (size + 1);
    return 1 + (place <= in_larger ? (place - 1) / (size + 1) : n_larger + (place - 1 - in_larger) / size);
}

/* Turns the min_ranks in `out` into mean ranks. Going backwards, a group's next min_rank ends a tie. */
static void average_ties(struct tv_window_state *state, const struct tv_window_rows *rows, size_t end)
{
    for (size_t i = end; i-- > rows->first;) {
        struct slot *const slot = tv_window_slot(state, rows, i);
        const int64_t low = rows->out->i64[i];
        if (!rows->lookahead_counts && low != (int64_t)slot->last.row) {
            slot->n_values = (int64_t)slot->last.row - 1;
            slot->last.row = (uint64_t)low;
        }
        const int64_t high = rows->lookahead_counts ? low + rows->lookahead_counts[i] - 1 : slot->n_values;
        rows->out->f64[i] = (double)(low + high) / 2;
    }
}

/* Turns the ranks in `out` into their share of the group's count. */
static void scale_ranks(const struct tv_window_state *state, const struct tv_window_rows *rows, size_t end)
{
    const struct rank *const rank = (const struct rank *)state->window;
    for (size_t i = rows->first; i < end; i++) {
        const struct slot *const slot = tv_window_slot(state, rows, i);
        const int64_t n_values = rows->lookahead_counts ? rows->lookahead_counts[i] : slot->n_values;
        if (rank->kind == TV_NTILE)
            rows->out->i64[i] = tile(rows->out->i64[i], n_values, rank->n_tiles);
        else
            rows->out->f64[i] = n_values > 1 ? (double)(rows->out->i64[i] - 1) / (double)(n_values - 1) : NAN;
    }
}

TV_INLINE bool count_places(const struct tv_window_state *state, const struct tv_window_rows *rows,
                            size_t end, enum tv_storage storage)
{
    const enum tv_rank kind = ((const struct rank *)state->window)->kind;
    const struct tv_vector *const input = rows->inputs[0];
    int64_t *const out = rows->out->i64;
    for (size_t i = rows->first; i < end; i++) {
        struct slot *const slot = tv_window_slot(state, rows, i);
        const int64_t place = ++slot->n_values;
        const bool is_new = changes_key(&slot->last.cell, input, i, storage) || place == 1;
        slot->last.row = is_new ? (uint64_t)place : slot->last.row;
        slot->n_distinct += is_new;
        if (tv_storage_width(storage) > sizeof(uint64_t) && is_new) {
            tv_entry_release(&slot->last, storage);
            slot->last.cell.str = input->str[i];
            if (!tv_entry_own(&slot->last, storage)) return false;
        }
        out[i] = kind == TV_ROW_NUMBER || kind == TV_NTILE ? place
                 : kind == TV_DENSE_RANK                   ? slot->n_distinct
                                                           : (int64_t)slot->last.row;
    }
    return true;
}

static tv_status rank_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                           struct tv_error *err)
{
    const struct tv_vector *const input = rows->inputs[0];
    size_t end = rows->end;
    for (; end > rows->first && input->valid && !input->valid[end - 1]; end--)
        TV_NEED(tv_vector_set_null(rows->out, end - 1), err);
    TV_NEED(input->storage == TV_STORE_F64   ? count_places(state, rows, end, TV_STORE_F64)
            : input->storage == TV_STORE_I64 ? count_places(state, rows, end, TV_STORE_I64)
                                             : count_places(state, rows, end, input->storage),
            err);
    if (state->window->lookahead == TV_LOOKAHEAD_TIES) average_ties(state, rows, end);
    if (state->window->lookahead == TV_LOOKAHEAD_COUNT) scale_ranks(state, rows, end);
    return TV_OK;
}

static void release_slot(const struct tv_window *window, void *slot)
{
    tv_entry_release(&((struct slot *)slot)->last, tv_type_storage(&tv_bound_field(window->inputs[0])->type));
}

static tv_status bind(const struct tv_group_call *call, struct tv_window *window, struct tv_error *err)
{
    struct rank *const rank = (struct rank *)window;
    const enum tv_rank kind = (enum tv_rank)call->expr->function->variant;
    const bool is_float = kind == TV_MEAN_RANK || kind == TV_PERCENT_RANK;
    window->result = tv_group_call_result(call, (struct tv_type){.id = is_float ? TV_FLOAT : TV_INT});
    window->result.nullable = window->n_inputs > 0 && tv_group_call_field(call, 0)->nullable;
    if (window->n_inputs == 0) {
        window->slot_size = sizeof(int64_t);
        window->run = number_rows;
        return TV_OK;
    }
    TV_TRY(tv_group_call_use(call, 0, TV_USE_ORDER, err));
    rank->kind = kind == TV_DESC ? TV_DENSE_RANK : kind;
    window->order = TV_VALUE_ORDER;
    window->descending = call->descending != (kind == TV_DESC);
    window->lookahead = kind == TV_MEAN_RANK                          ? TV_LOOKAHEAD_TIES
                        : kind == TV_PERCENT_RANK || kind == TV_NTILE ? TV_LOOKAHEAD_COUNT
                                                                      : TV_LOOKAHEAD_NONE;
    window->slot_size = sizeof(struct slot);
    window->run = rank_rows;
    window->release_slot = release_slot;
    uint64_t n_tiles = 0;
    if (kind == TV_NTILE) TV_TRY(tv_group_call_count(call, 1, 1, &n_tiles, err));
    rank->n_tiles = (int64_t)n_tiles;
    return TV_OK;
}

const struct tv_window_kind tv_rank_kind = {sizeof(struct rank), bind, 1};
