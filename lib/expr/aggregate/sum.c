/* sum, mean, and the other statistics of moments.h. */
#include "column/units.h"
#include "expr/aggregate/moments.h"
#include "expr/aggregate/squares.h"
#include "expr/aggregate/tally.h"
#include "expr/frame/reducer.h"

static const struct tv_moments_shape *shape_of(const struct tv_slots *slots)
{
    return &((const struct tv_moments_aggregate *)slots->aggregate)->shape;
}

/* A sum or a mean starts in the compact form of tally.h, and has exact moments only once that overflows. */
struct state {
    struct tv_slots slots; /* of moments */
    struct tv_tallies tallies;
    struct tv_squares squares;
    bool can_tally;
    size_t n_groups;
};

/* Room for the moments of a sum or a mean. */
union one_sum {
    struct tv_moments moments;
    char space[sizeof(struct tv_moments) + sizeof(struct tv_sum)];
};

static void *create(const struct tv_aggregate *aggregate)
{
    const struct tv_moments_aggregate *const sum = (const struct tv_moments_aggregate *)aggregate;
    struct state *const state = tv_alloc(1, sizeof *state);
    if (!state) return NULL;
    *state = (struct state){.slots = {.aggregate = aggregate, .slot_size = sum->slotted.slot_size},
                            .tallies = tv_tallies_for(sum->shape.storages[0]),
                            .can_tally = sum->shape.statistic <= TV_MEAN};
    return state;
}

static void destroy(void *state)
{
    if (!state) return;
    tv_slots_release(&((struct state *)state)->tallies.slots);
    tv_slots_release(&((struct state *)state)->squares.slots);
    tv_slots_destroy(state);
}

static bool grow(void *opaque, size_t n_groups)
{
    struct state *const state = opaque;
    state->n_groups = TV_MAX(state->n_groups, n_groups);
    return tv_slots_grow(state->can_tally ? &state->tallies.slots : &state->slots, n_groups);
}

/* The caller has grown the slots. */
static struct tv_moments *moments_at(const struct tv_slots *slots, size_t group)
{
    return (struct tv_moments *)(slots->at + group * slots->slot_size);
}

static void drain_tally(struct state *state, uint32_t group)
{
    struct tv_moments *const moments = moments_at(&state->slots, group);
    struct tv_sum sum;
    moments->count += tv_tallies_get(&state->tallies, group, &sum);
    tv_sum_add(moments->sums, &state->slots.pool, sum.units, sum.exponent);
    tv_tallies_clear(&state->tallies, group);
}

static bool stop_tallying(struct state *state)
{
    if (!state->can_tally) return true;
    if (!tv_slots_grow(&state->slots, state->n_groups)) return false;
    for (uint32_t group = 0; group < state->n_groups; group++)
        drain_tally(state, group);
    tv_slots_release(&state->tallies.slots);
    state->can_tally = false;
    return !state->slots.pool.failed;
}

/* Leaves all in the tallies or all in the moments. */
static tv_status seal(void *opaque, struct tv_error *err)
{
    struct state *const state = opaque;
    tv_squares_drain(&state->squares, shape_of(&state->slots), &state->slots);
    TV_NEED(!state->slots.pool.failed && (state->slots.n_groups == 0 || stop_tallying(state)), err);
    return TV_OK;
}

TV_INLINE const struct tv_moments *sealed_moments(const struct state *state, const struct tv_slot_walk *walk,
                                                  size_t row, union one_sum *spare)
{
    if (!state->can_tally) return tv_slot(walk, row);
    spare->moments.count = tv_tallies_get(&state->tallies, walk->groups[row], spare->moments.sums);
    return &spare->moments;
}

TV_INLINE void add_value(struct tv_sum *sum, struct tv_sum_pool *pool, struct tv_addend x)
{
    if (TV_UNLIKELY(x.special)) sum->special |= (uint16_t)x.special;
    tv_moments_add_value(sum, pool, x, 1);
}

/* A null row holds zero, so only the count looks at validity. */
TV_INLINE void add_rows(struct tv_slots *slots, const struct tv_aggregate_rows *rows, enum tv_storage storage,
                        bool squares)
{
    const size_t n_rows = rows->n_rows;
    const void *const values = rows->inputs[0]->values;
    const uint8_t *const valid = rows->inputs[0]->valid;
    struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, n_rows);
    if (!squares) walk.slot_size = sizeof(struct tv_moments) + sizeof(struct tv_sum);
    for (size_t i = 0; i < n_rows; i++) {
        struct tv_moments *const moments = tv_slot(&walk, i);
        const struct tv_addend x = tv_addend_at(storage, values, i);
        moments->count += valid ? valid[i] : 1;
        add_value(&moments->sums[0], &slots->pool, x);
        if (squares) tv_moments_add_product(&moments->sums[1], &slots->pool, x, x, 1);
    }
}

TV_INLINE void add_pairs(struct tv_slots *slots, const struct tv_aggregate_rows *rows,
                         enum tv_storage x_storage, enum tv_storage y_storage)
{
    const size_t n_rows = rows->n_rows;
    const void *const xs = rows->inputs[0]->values;
    const void *const ys = rows->inputs[1]->values;
    const uint8_t *const x_valid = rows->inputs[0]->valid;
    const uint8_t *const y_valid = rows->inputs[1]->valid;
    const size_t step = x_storage == TV_STORE_F64 || y_storage == TV_STORE_F64 ? 2 : 1;
    const bool squares = shape_of(slots)->statistic >= TV_COR;
    const struct tv_slot_walk walk = tv_slots_walk(slots, rows->groups, n_rows);
    struct tv_sum_pool *const pool = &slots->pool;
    for (size_t i = 0; i < n_rows; i++) {
        struct tv_moments *const moments = tv_slot(&walk, i);
        if ((x_valid && !x_valid[i]) || (y_valid && !y_valid[i])) continue;
        const struct tv_addend x = tv_addend_at(x_storage, xs, i);
        const struct tv_addend y = tv_addend_at(y_storage, ys, i);
        moments->count++;
        add_value(&moments->sums[0], pool, x);
        add_value(&moments->sums[1], pool, y);
        tv_moments_add_product(&moments->sums[2], pool, x, y, 1);
        if (!squares) continue;
        tv_moments_add_product(&moments->sums[2 + step], pool, x, x, 1);
        tv_moments_add_product(&moments->sums[2 + 2 * step], pool, y, y, 1);
    }
}

static void add_ints_to_only_group(struct tv_slots *slots, const struct tv_vector *input, size_t n_rows)
{
    struct tv_moments *const moments = moments_at(slots, 0);
    tv_i128 total = 0;
    size_t count = input->valid ? 0 : n_rows;
    for (size_t i = 0; i < n_rows; i++)
        total += input->i64[i];
    for (size_t i = 0; input->valid && i < n_rows; i++)
        count += input->valid[i];
    moments->count += count;
    tv_sum_add_whole(moments->sums, &slots->pool, total);
}

/* Tallies are given up where more than one row in so many does not fit them. */
#define ROWS_PER_MISFIT 32

static bool tally_rows(struct state *state, const struct tv_aggregate_rows *rows)
{
    const struct tv_vector *const input = rows->inputs[0];
    size_t n_misfits = 0;
    for (size_t i = 0; (i = tv_tallies_add_rows(&state->tallies, rows, i)) < rows->n_rows; i++, n_misfits++) {
        if (!tv_slots_grow(&state->slots, state->n_groups)) return false;
        struct tv_moments *const moments = moments_at(&state->slots, rows->groups[i]);
        drain_tally(state, rows->groups[i]);
        moments->count += input->valid ? input->valid[i] : 1;
        add_value(moments->sums, &state->slots.pool, tv_addend_at(input->storage, input->values, i));
    }
    return n_misfits <= rows->n_rows / ROWS_PER_MISFIT + 1 || stop_tallying(state);
}

static void update_pairs(struct tv_slots *slots, const struct tv_aggregate_rows *rows)
{
    const enum tv_storage x = rows->inputs[0]->storage;
    const enum tv_storage y = rows->inputs[1]->storage;
    if (x == TV_STORE_I64 && y == TV_STORE_I64)
        add_pairs(slots, rows, TV_STORE_I64, TV_STORE_I64);
    else if (x == TV_STORE_F64 && y == TV_STORE_F64)
        add_pairs(slots, rows, TV_STORE_F64, TV_STORE_F64);
    else if (y != TV_STORE_NONE)
        add_pairs(slots, rows, x, y);
}

TV_INLINE void update_values(struct tv_slots *slots, const struct tv_aggregate_rows *rows, bool squares)
{
    const enum tv_storage storage = rows->inputs[0]->storage;
    if (storage == TV_STORE_I64 && !squares && slots->n_groups == 1)
        add_ints_to_only_group(slots, rows->inputs[0], rows->n_rows);
    else if (storage == TV_STORE_I64)
        add_rows(slots, rows, TV_STORE_I64, squares);
    else if (storage == TV_STORE_F64)
        add_rows(slots, rows, TV_STORE_F64, squares);
    else
        add_rows(slots, rows, storage, squares);
}

static tv_status add_batch(struct state *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_slots *const slots = &state->slots;
    const enum tv_statistic statistic = shape_of(slots)->statistic;
    if (rows->inputs[0]->storage == TV_STORE_NONE) return TV_OK;
    if (tv_squares_add(&state->squares, shape_of(slots), rows, slots)) return TV_OK;
    if (rows->inputs[0]->storage == TV_STORE_I128) TV_NEED(stop_tallying(state), err);
    const bool adds_in_register = state->n_groups == 1 && rows->inputs[0]->storage == TV_STORE_I64;
    if (adds_in_register) TV_NEED(tv_slots_grow(slots, 1), err);
    if (state->can_tally && !adds_in_register)
        TV_NEED(tally_rows(state, rows), err);
    else if (statistic >= TV_COV)
        update_pairs(slots, rows);
    else if (statistic >= TV_VAR)
        update_values(slots, rows, true);
    else
        update_values(slots, rows, false);
    TV_NEED(!slots->pool.failed, err);
    return TV_OK;
}

/* Wide decs that fit 64 bits have the same sums as narrow ones, whose loops are faster. */
static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    const bool paired = shape_of(state)->statistic >= TV_COV;
    TV_AUTO_VECTOR struct tv_vector *x = tv_vector_narrowed(rows->inputs[0], rows->n_rows);
    TV_AUTO_VECTOR struct tv_vector *y = paired ? tv_vector_narrowed(rows->inputs[1], rows->n_rows) : NULL;
    TV_NEED(x && (y || !paired), err);
    struct tv_aggregate_rows narrowed = *rows;
    narrowed.inputs = (struct tv_vector *const[]){x, y};
    return add_batch(state, &narrowed, err);
}

/* A saved state is the count, seven bits to a byte, and then the sums; without rows it is empty. */
static tv_status save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                      struct tv_error *err)
{
    TV_TRY(seal(state, err));
    const struct tv_slots *const slots = state;
    const size_t n_sums = shape_of(slots)->n_sums;
    const struct tv_slot_walk walk = tv_slots_walk(slots, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_NEED(saved, err);
    /* Reading a state back straight after its narrow stores would stall, so several are written first. */
    enum { AT_ONCE = 16, MAX_BYTES = 10 + TV_MAX_MOMENT_SUMS * TV_SUM_MAX_SAVED_BYTES };
    TV_AUTO_FREE char *buffer = tv_alloc(AT_ONCE, MAX_BYTES);
    TV_NEED(buffer, err);
    for (size_t first = 0; first < n_groups; first += AT_ONCE) {
        const size_t n_now = TV_MIN((size_t)AT_ONCE, n_groups - first);
        char *starts[AT_ONCE + 1] = {buffer};
        for (size_t i = 0; i < n_now; i++) {
            union one_sum spare;
            const struct tv_moments *const moments = sealed_moments(state, &walk, first + i, &spare);
            char *end = starts[i];
            for (uint64_t count = moments->count; count > 0; count >>= 7)
                *end++ = (char)((count & 0x7f) | (count > 0x7f ? 0x80 : 0));
            for (size_t k = 0; moments->count > 0 && k < n_sums; k++)
                end = tv_sum_save(&moments->sums[k], &slots->pool, end);
            starts[i + 1] = end;
        }
        for (size_t i = 0; i < n_now; i++)
            TV_NEED(tv_saved_set(saved, first + i, starts[i], (size_t)(starts[i + 1] - starts[i])), err);
    }
    *out = tv_vector_move(&saved);
    return TV_OK;
}

static bool merge_one(struct tv_moments *moments, size_t n_sums, struct tv_sum_pool *pool,
                      const tv_str *saved)
{
    const char *at = tv_str_data(saved);
    const char *const end = at + tv_str_size(saved);
    if (at == end) return true;
    uint64_t count = 0;
    for (unsigned shift = 0, more = 1; more; shift += 7) {
        if (at == end || shift > 56) return false;
        count |= (uint64_t)(*at & 0x7f) << shift;
        more = (unsigned)*at++ & 0x80;
    }
    if (count > INT64_MAX - moments->count) return false;
    moments->count += count;
    for (size_t k = 0; at && k < n_sums; k++)
        at = tv_sum_merge(&moments->sums[k], pool, at, end);
    return at == end;
}

static bool tally_saved(struct state *state, uint32_t group, const tv_str *saved)
{
    union one_sum one = {.space = {0}};
    return merge_one(&one.moments, 1, &state->slots.pool, saved) &&
           tv_tallies_add_sum(&state->tallies, group, one.moments.count, one.moments.sums);
}

static tv_status merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                       struct tv_error *err)
{
    struct tv_slots *const slots = state;
    const size_t n_sums = shape_of(slots)->n_sums;
    size_t i = 0;
    const struct tv_slot_walk tallies =
        tv_slots_walk(&((struct state *)state)->tallies.slots, groups, n_rows);
    for (; i < n_rows && ((struct state *)state)->can_tally; i++) {
        (void)tv_slot(&tallies, i); /* fetches ahead */
        if (!tally_saved(state, groups[i], &saved->str[i])) break;
    }
    TV_NEED(i == n_rows || stop_tallying(state), err);
    const struct tv_slot_walk walk = tv_slots_walk(slots, groups, n_rows);
    for (; i < n_rows; i++) {
        if (!merge_one(tv_slot(&walk, i), n_sums, &slots->pool, &saved->str[i]))
            return tv_saved_damaged(slots->aggregate, err);
    }
    TV_NEED(!slots->pool.failed, err);
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_slots *const slots = state;
    const struct tv_moments_shape *const shape = shape_of(slots);
    const struct tv_slot_walk walk = tv_slots_walk(slots, groups, n_groups);
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(tv_type_storage(&shape->result.type), n_groups);
    TV_NEED(results, err);
    union one_sum spare;
    for (size_t i = 0; results->storage != TV_STORE_NONE && i < n_groups; i++)
        TV_TRY(
            tv_moments_result(shape, sealed_moments(state, &walk, i, &spare), &slots->pool, results, i, err));
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    struct tv_moments_aggregate *const sum = (struct tv_moments_aggregate *)aggregate;
    TV_TRY(tv_moments_bind(call, (enum tv_statistic)call->expr->function->variant, &sum->shape, err));
    aggregate->result = sum->shape.result;
    sum->slotted.slot_size = tv_moments_size(&sum->shape);
    return TV_OK;
}

static const struct tv_aggregate_class class = {
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .update = update,
    .save = save,
    .merge = merge,
    .seal = seal,
    .final = final,
    .publish = save,
};

const struct tv_aggregate_kind tv_moments_kind = {&class, 1, sizeof(struct tv_moments_aggregate), bind,
                                                  .reducer = &tv_moments_reducer};
const struct tv_aggregate_kind tv_paired_moments_kind = {&class, 2, sizeof(struct tv_moments_aggregate), bind,
                                                         .reducer = &tv_moments_reducer};
