/* Each row draws a lot, and the rows with the lowest lots are the sample. tv-sample(1) promises these very
 * lots for every release. */
#include "exec/lift.h"

#include <inttypes.h>

#define DIGIT_BITS 16
#define N_DIGIT_VALUES ((size_t)1 << DIGIT_BITS)

/* Output number `row` of SplitMix64. Each step can be undone, so no two rows tie. */
static inline uint64_t lot_of(uint64_t seed, uint64_t row)
{
    uint64_t z = seed + row * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* An int with the order of the lot. */
static inline int64_t as_int(uint64_t lot)
{
    return (int64_t)(lot ^ UINT64_C(1) << 63);
}

struct drawing {
    struct tv_op op;
    uint64_t seed;
};

static tv_status draw_lots(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                           struct tv_error *err)
{
    (void)local;
    const uint64_t seed = ((const struct drawing *)op)->seed;
    const int64_t *const rows = batch->columns[batch->n_columns - 1]->i64;
    struct tv_vector *const lots = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(tv_batch_add_column(batch, lots), err);
    for (size_t i = 0; i < batch->n_rows; i++)
        lots->i64[i] = as_int(lot_of(seed, (uint64_t)rows[i]));
    return next->push(next, batch, err);
}

/* Adds the rows' numbers and then their lots. Only the lots have a name, so that a condition can mean nothing
 * else. */
static tv_status add_lots(const struct tv_exec *exec, struct tv_flow **flow, uint64_t seed,
                          struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .process = draw_lots};
    TV_TRY(tv_flow_number(exec, flow, err));
    struct drawing *const drawing = TV_NEW(exec->arena, struct drawing);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 1);
    TV_NEED(drawing && schema, err);
    *drawing = (struct drawing){{&class}, seed};
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].name = "";
    tv_schema_add(schema, &(struct tv_field){.name = "lot", .type = {.id = TV_INT}});
    return tv_flow_step(exec, flow, &drawing->op, schema, err);
}

/* Holds only the sample. */
static tv_status keep_lowest(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                             const struct tv_draw *draw, struct tv_error *err)
{
    const size_t *const number = tv_arena_copy(exec->arena, &(*flow)->schema->n_fields, 1, sizeof *number);
    struct tv_sort_column *const lot = TV_NEW(exec->arena, struct tv_sort_column);
    TV_NEED(number && lot, err);
    lot->column = *number + 1;
    TV_TRY(add_lots(exec, flow, draw->seed, err));
    TV_TRY(tv_flow_sort(exec, flow, &(struct tv_sort_request){1, lot, draw->size, .by = by}, err));
    return tv_flow_sort_by(exec, flow, (struct tv_columns){1, number}, err);
}

/* A lot that just n_drawn of the first n_rows are below, where n_drawn < n_rows. It is found a digit at a
 * time, from the generator alone. */
static tv_status find_cutoff(uint64_t seed, uint64_t n_rows, uint64_t n_drawn, uint64_t *cutoff,
                             struct tv_error *err)
{
    TV_AUTO_FREE uint64_t *counts = tv_alloc(N_DIGIT_VALUES, sizeof *counts);
    TV_NEED(counts, err);
    *cutoff = 0;
    for (int shift = 64 - DIGIT_BITS; shift >= 0 && n_drawn > 0; shift -= DIGIT_BITS) {
        memset(counts, 0, N_DIGIT_VALUES * sizeof *counts);
        for (uint64_t row = 1; row <= n_rows; row++) {
            const uint64_t digit = (lot_of(seed, row) ^ *cutoff) >> shift;
            if (digit < N_DIGIT_VALUES) counts[digit]++;
        }
        uint64_t digit = 0;
        for (; counts[digit] <= n_drawn; digit++)
            n_drawn -= counts[digit];
        *cutoff |= digit << shift;
    }
    return TV_OK;
}

/* The condition for a row of the sample, in a table without groups. It needs the table's length. */
static tv_status below_cutoff(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_draw *draw,
                              struct tv_bytes *condition, struct tv_error *err)
{
    struct tv_store *store;
    TV_TRY(tv_flow_store(exec, *flow, &store, err));
    const uint64_t n_rows = tv_store_rows(store);
    const uint64_t n_drawn =
        draw->is_fraction ? (uint64_t)((tv_u128)n_rows * draw->size / TV_SAMPLE_WHOLE) : draw->size;
    if (n_drawn == 0 || n_drawn >= n_rows) {
        tv_bytes_add_text(condition, n_drawn > 0 ? "true" : "false");
    } else {
        uint64_t cutoff;
        TV_TRY(find_cutoff(draw->seed, n_rows, n_drawn, &cutoff, err));
        tv_bytes_printf(condition, "lot < %" PRId64, as_int(cutoff));
    }
    return tv_store_replay(exec, store, true, flow, err);
}

static tv_status keep_by_condition(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                                   const struct tv_draw *draw, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes condition = {0};
    tv_bytes_add_text(&condition, draw->rest ? "!(" : "(");
    if (by.count == 0)
        TV_TRY(below_cutoff(exec, flow, draw, &condition, err));
    else if (draw->is_fraction)
        tv_bytes_printf(&condition, "min_rank(lot) * %" PRIu64 " <= n() * %" PRIu64, TV_SAMPLE_WHOLE,
                        draw->size);
    else
        tv_bytes_printf(&condition, "min_rank(lot) <= %" PRIu64, TV_MIN(draw->size, INT64_MAX));
    tv_bytes_add_char(&condition, ')');
    const char *const text = tv_bytes_keep(&condition, exec->arena);
    TV_NEED(text, err);
    const struct tv_expr *expr;
    TV_TRY(tv_expr_parse(exec->arena, text, NULL, &expr, err));
    TV_TRY(add_lots(exec, flow, draw->seed, err));
    return tv_flow_filter_by(exec, flow, by, expr, err);
}

tv_status tv_flow_sample(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                         const struct tv_draw *draw, struct tv_error *err)
{
    const struct tv_schema *const schema = (*flow)->schema;
    const size_t *const columns = tv_first_columns(exec->arena, schema->n_fields, 0);
    TV_NEED(columns, err);
    TV_TRY(draw->is_fraction || draw->rest ? keep_by_condition(exec, flow, by, draw, err)
                                           : keep_lowest(exec, flow, by, draw, err));
    return tv_flow_pick(exec, flow, (struct tv_columns){schema->n_fields, columns}, schema, err);
}
