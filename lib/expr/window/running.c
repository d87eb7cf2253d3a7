/* Running and rolling arithmetic. Sums are exact, so a value that leaves the window leaves no trace. */
#include "column/widen.h"
#include "expr/aggregate/moments.h"
#include "expr/window/kinds.h"

#include <math.h>

struct running {
    struct tv_window base;
    struct tv_moments_shape shape;
    uint64_t width; /* 0 for all rows so far */
};

/* A struct tv_moments follows. */
struct slot {
    char *held; /* the last rows: each a value, then its validity */
    size_t capacity;
    uint64_t n_held;
    uint64_t oldest; /* once the window is full */
    int64_t n_above; /* as in enum tv_sum_special */
    int64_t n_below;
};

TV_INLINE void tally(const struct running *running, struct slot *slot, struct tv_sum_pool *pool,
                     struct tv_addend x, int sign)
{
    struct tv_moments *const moments = (struct tv_moments *)(slot + 1);
    moments->count += (uint64_t)sign;
    tv_moments_add_value(&moments->sums[0], pool, x, sign);
    if (running->shape.statistic >= TV_VAR) tv_moments_add_product(&moments->sums[1], pool, x, x, sign);
    if (TV_LIKELY(!x.special)) return;
    slot->n_above += x.special & TV_SUM_ABOVE ? sign : 0;
    slot->n_below += x.special & TV_SUM_BELOW ? sign : 0;
    moments->sums[0].special = (slot->n_above ? TV_SUM_ABOVE : 0) | (slot->n_below ? TV_SUM_BELOW : 0);
}

/* The place to hold a new row, once any row that leaves the window is taken out. NULL without memory. */
TV_INLINE char *make_place(const struct running *running, struct slot *slot, struct tv_sum_pool *pool,
                           enum tv_storage storage)
{
    const size_t size = tv_storage_width(storage) + 1;
    if (TV_UNLIKELY(slot->n_held < running->width))
        return tv_reserve(&slot->held, &slot->capacity, ++slot->n_held, size)
                   ? slot->held + (slot->n_held - 1) * size
                   : NULL;
    char *const place = slot->held + slot->oldest * size;
    slot->oldest = (slot->oldest + 1) & -(uint64_t)(slot->oldest + 1 < running->width);
    union tv_cell old;
    memcpy(&old, place, size - 1);
    if (place[size - 1]) tally(running, slot, pool, tv_addend_at(storage, &old, 0), -1);
    return place;
}

TV_INLINE tv_status add_rows_of(struct tv_window_state *state, const struct tv_window_rows *rows,
                                enum tv_storage storage, struct tv_error *err)
{
    const struct running *const running = (const struct running *)state->window;
    const struct tv_vector *const input = rows->inputs[0];
    const size_t width = tv_storage_width(storage);
    for (size_t i = rows->first; i < rows->end; i++) {
        struct slot *const slot = tv_window_slot(state, rows, i);
        const bool valid = !input->valid || input->valid[i];
        if (running->width > 0) {
            char *const place = make_place(running, slot, &state->pool, storage);
            TV_NEED(place, err);
            memcpy(place, input->u8 + i * width, width);
            place[width] = (char)valid;
        }
        if (valid) tally(running, slot, &state->pool, tv_addend_at(storage, input->values, i), 1);
        TV_NEED(!state->pool.failed, err);
        TV_TRY(tv_moments_result(&running->shape, (const struct tv_moments *)(slot + 1), &state->pool,
                                 rows->out, i, err));
    }
    return TV_OK;
}

static tv_status add_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                          struct tv_error *err)
{
    const enum tv_storage storage = rows->inputs[0]->storage;
    if (storage == TV_STORE_F64) return add_rows_of(state, rows, TV_STORE_F64, err);
    if (storage == TV_STORE_I64) return add_rows_of(state, rows, TV_STORE_I64, err);
    return add_rows_of(state, rows, storage, err);
}

static void release_slot(const struct tv_window *window, void *slot)
{
    (void)window;
    tv_free(((struct slot *)slot)->held);
}

static tv_status bind_sum(const struct tv_group_call *call, struct tv_window *window, struct tv_error *err)
{
    struct running *const running = (struct running *)window;
    TV_TRY(tv_moments_bind(call, (enum tv_statistic)call->expr->function->variant, &running->shape, err));
    if (call->expr->n_args > 1) TV_TRY(tv_group_call_count(call, 1, 1, &running->width, err));
    window->result = running->shape.result;
    window->result.nullable = running->shape.statistic >= TV_VAR || tv_group_call_field(call, 0)->nullable;
    window->slot_size = sizeof(struct slot) + tv_moments_size(&running->shape);
    window->run = add_rows;
    window->release_slot = release_slot;
    return TV_OK;
}

const struct tv_window_kind tv_running_sum_kind = {sizeof(struct running), bind_sum, 0};

static tv_status multiply_rows(struct tv_window_state *state, const struct tv_window_rows *rows,
                               struct tv_error *err)
{
    const struct tv_vector *const input = rows->inputs[0];
    const unsigned scale = tv_bound_field(state->window->inputs[0])->type.scale;
    for (size_t i = rows->first; i < rows->end; i++) {
        struct tv_entry *const product = tv_window_slot(state, rows, i);
        if (!input->valid || input->valid[i]) {
            const double factor =
                input->storage == TV_STORE_F64
                    ? input->f64[i]
                    : tv_dec_to_float(tv_addend_at(input->storage, input->values, i).whole, scale);
            const double value = product->valid ? product->cell.f64 * factor : factor;
            *product = (struct tv_entry){.cell.f64 = isnan(value) ? NAN : value, .valid = true};
        }
        TV_NEED(tv_vector_set(rows->out, i, product->valid ? &product->cell : NULL), err);
    }
    return TV_OK;
}

static tv_status bind_product(const struct tv_group_call *call, struct tv_window *window,
                              struct tv_error *err)
{
    window->result = tv_group_call_result(call, (struct tv_type){.id = TV_FLOAT});
    window->result.nullable = tv_group_call_field(call, 0)->nullable;
    window->slot_size = sizeof(struct tv_entry);
    window->run = multiply_rows;
    return tv_group_call_number(call, 0, err);
}

const struct tv_window_kind tv_running_product_kind = {sizeof(struct tv_window), bind_product, 0};
