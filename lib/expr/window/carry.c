/* The windows that carry a value to another row: lag, lead, the fills, and running and rolling extremes. */
#include "column/layout_fit.h"
#include "expr/scalar.h"
#include "expr/window/kinds.h"

#include <math.h>

#define UNBOUNDED UINT64_MAX

struct carry {
    struct tv_window base;
    enum tv_storage storage;
    uint64_t reach; /* the offset or the width */
    int sign;       /* 1 for a maximum and -1 for a minimum; with 0, the latest value wins */
    bool nan_loses;
};

struct slot {
    struct tv_ring ring;
    uint64_t n_rows;
};

TV_INLINE bool remember(struct tv_ring *ring, struct tv_entry entry, enum tv_storage storage)
{
    struct tv_entry *const last = tv_ring_push(ring, entry);
    return last && (storage != TV_STORE_STR || tv_entry_own(last, storage));
}

TV_INLINE bool give(const struct tv_entry *entry, struct tv_vector *out, size_t row)
{
    if (entry && entry->valid && (out->storage == TV_STORE_I64 || out->storage == TV_STORE_F64)) {
        out->i64[row] = entry->cell.i64;
        return true;
    }
    return tv_vector_set(out, row, entry && entry->valid ? &entry->cell : NULL);
}

static tv_status shift_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                            struct tv_error *err)
{
    const struct carry *const carry = (const struct carry *)state->window;
    for (size_t i = rows->first; i < rows->end; i++) {
        struct tv_ring *const ring = &((struct slot *)tv_window_slot(state, rows, i))->ring;
        TV_NEED(remember(ring, tv_entry_at(rows->inputs[0], i), carry->storage), err);
        if (ring->count > carry->reach) {
            TV_NEED(give(tv_ring_at(ring, 0), rows->out, i), err);
            tv_entry_release(tv_ring_shift(ring), carry->storage);
        } else {
            const struct tv_entry fallback = carry->base.n_inputs > 1 ? tv_entry_at(rows->inputs[1], i)
                                                                      : (struct tv_entry){.valid = false};
            TV_NEED(give(&fallback, rows->out, i), err);
        }
    }
    return TV_OK;
}

/* As for min and max, NaN beats every value unless it is to lose, and -0.0 is below 0.0. */
static bool beats(const struct carry *carry, const union tv_cell *later, const union tv_cell *earlier)
{
    if (carry->sign == 0) return true;
    if (carry->storage != TV_STORE_F64)
        return carry->sign * tv_cell_compare(carry->storage, later, earlier) >= 0;
    const double a = carry->sign * later->f64;
    const double b = carry->sign * earlier->f64;
    if (isnan(a) || isnan(b)) return isnan(carry->nan_loses ? b : a);
    return a > b || (a == b && (!signbit(a) || signbit(b)));
}

/* The ring holds the values that no later one beats, so each row enters and leaves it once. */
static tv_status choose_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                             struct tv_error *err)
{
    const struct carry *const carry = (const struct carry *)state->window;
    for (size_t i = rows->first; i < rows->end; i++) {
        struct slot *const slot = tv_window_slot(state, rows, i);
        struct tv_ring *const ring = &slot->ring;
        struct tv_entry entry = tv_entry_at(rows->inputs[0], i);
        entry.row = slot->n_rows++;
        if (ring->count > 0 && entry.row - tv_ring_at(ring, 0)->row >= carry->reach)
            tv_entry_release(tv_ring_shift(ring), carry->storage);
        while (entry.valid && ring->count > 0 &&
               beats(carry, &entry.cell, &tv_ring_at(ring, ring->count - 1)->cell))
            tv_entry_release(tv_ring_at(ring, --ring->count), carry->storage);
        if (entry.valid && (ring->count == 0 || carry->reach != UNBOUNDED))
            TV_NEED(remember(ring, entry, carry->storage), err);
        TV_NEED(give(ring->count > 0 ? tv_ring_at(ring, 0) : NULL, rows->out, i), err);
    }
    return TV_OK;
}

static void release_slot(const struct tv_window *window, void *slot)
{
    struct tv_ring *const ring = &((struct slot *)slot)->ring;
    while (ring->count > 0)
        tv_entry_release(tv_ring_shift(ring), ((const struct carry *)window)->storage);
    tv_free(ring->entries);
}

static tv_status bind_default(const struct tv_group_call *call, struct tv_window *window,
                              struct tv_error *err)
{
    struct tv_type type;
    window->inputs[window->n_inputs++] = call->args[2];
    TV_TRY(tv_bound_meet(call->arena, call->expr, window->inputs, 2, &type, err));
    if (!tv_type_equal(&type, &window->result.type)) window->result = tv_group_call_result(call, type);
    window->result.spelling.is_single = false; /* its values have become doubles */
    if (type.id == TV_STR) window->result.text = tv_bound_common_text(window->inputs, 2).text;
    window->result.nullable =
        tv_group_call_field(call, 0)->nullable || tv_group_call_field(call, 2)->nullable;
    for (size_t i = 0; type.id == TV_DEC && i < 2; i++)
        tv_spelling_inherit(&window->result.spelling, &window->inputs[i]->field.spelling);
    TV_TRY(tv_bound_widen(call->arena, &window->inputs[0], &type, err));
    TV_TRY(tv_bound_widen(call->arena, &window->inputs[1], &type, err));
    const union tv_cell *value;
    if (tv_bound_constant(window->inputs[1], &value)) return tv_layout_fit_value(&window->result, value, err);
    if ((type.id == TV_DATE || type.id == TV_TIME) &&
        !tv_spelling_equal(&window->result.spelling, &window->inputs[1]->field.spelling))
        window->result.spelling = (struct tv_spelling){0};
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_window *window, struct tv_error *err)
{
    struct carry *const carry = (struct carry *)window;
    const enum tv_carry kind = (enum tv_carry)call->expr->function->variant;
    const bool shifts = kind == TV_LAG || kind == TV_LEAD;
    carry->nan_loses = kind == TV_RUNNING_MIN_NAN_LAST;
    carry->sign = (kind == TV_RUNNING_MAX) - (kind == TV_RUNNING_MIN || carry->nan_loses);
    if (carry->sign != 0) TV_TRY(tv_group_call_use(call, 0, TV_USE_ORDER, err));
    window->result = tv_group_call_same(call);
    window->result.nullable = shifts || tv_group_call_field(call, 0)->nullable;
    window->order = kind == TV_LEAD || kind == TV_FILL_UP ? TV_REVERSE_ORDER : TV_TABLE_ORDER;
    window->slot_size = sizeof(struct slot);
    window->run = shifts ? shift_rows : choose_rows;
    window->release_slot = release_slot;
    carry->reach = shifts ? 1 : UNBOUNDED;
    if (call->expr->n_args > 1) TV_TRY(tv_group_call_count(call, 1, shifts ? 0 : 1, &carry->reach, err));
    if (call->expr->n_args > 2) TV_TRY(bind_default(call, window, err));
    carry->storage = tv_type_storage(&window->result.type);
    return TV_OK;
}

const struct tv_window_kind tv_carry_kind = {sizeof(struct carry), bind, 0};
