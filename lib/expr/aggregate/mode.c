/* mode. A record counts one value in one batch: a hash, the value's size, the value, and then a struct tally.
 * Sorting brings the records of a value together. */
#include "expr/aggregate/holistic.h"
#include "expr/frame/reducer.h"
#include "keys/key_table.h"

#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

enum { HEAD_BYTES = sizeof(uint64_t) + sizeof(uint32_t) };

struct tally {
    uint64_t count;
    uint64_t first; /* position */
};

static void add_record(struct tv_bytes *log, const struct tv_vector *input, size_t row, struct tally tally)
{
    union tv_cell cell = tv_flat_cell(input, row);
    if (input->storage == TV_STORE_F64) cell.f64 = cell.f64 == cell.f64 ? cell.f64 + 0.0 : NAN;
    const uint32_t size = (uint32_t)tv_cell_bytes(input->storage, &cell),
                   n_bytes = HEAD_BYTES + size + sizeof tally;
    const uint64_t hash =
        XXH3_64bits(input->storage == TV_STORE_STR ? tv_str_data(&cell.str) : (char *)&cell, size);
    tv_bytes_add(log, &n_bytes, sizeof n_bytes);
    tv_bytes_add(log, &hash, sizeof hash);
    tv_bytes_add(log, &size, sizeof size);
    tv_bytes_add_cell(log, input->storage, &cell);
    tv_bytes_add(log, &tally, sizeof tally);
}

/* Numbers the pairs of value and group. */
static tv_status number_pairs(const struct tv_aggregate_rows *rows, uint32_t *ids, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *groups = tv_vector_new(TV_STORE_I64, rows->n_rows);
    TV_NEED(groups, err);
    for (size_t i = 0; i < rows->n_rows; i++)
        groups->i64[i] = rows->groups[i];
    struct tv_key_table *const table =
        tv_key_table_new((const enum tv_storage[]){rows->inputs[0]->storage, TV_STORE_I64}, 2);
    TV_NEED(table, err);
    const tv_status status =
        tv_key_table_insert(table, (struct tv_vector *[]){rows->inputs[0], groups}, rows->n_rows, ids, err);
    tv_key_table_free(table);
    return status;
}

static tv_status update(void *state, const struct tv_aggregate_rows *rows, struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    const struct tv_vector *const input = rows->inputs[0];
    const uint64_t *const positions = tv_aggregate_positions(&held->holistic->base, rows);
    if (input->storage == TV_STORE_NONE) return TV_OK;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(rows->n_rows, sizeof *ids);
    TV_AUTO_FREE struct tally *tallies = tv_alloc_zeroed(rows->n_rows, sizeof *tallies);
    TV_AUTO_FREE uint8_t *is_logged = tv_alloc(rows->n_rows, 1);
    TV_NEED(ids && tallies && is_logged, err);
    TV_TRY(number_pairs(rows, ids, err));
    for (size_t i = 0; i < rows->n_rows; i++) {
        struct tally *const tally = &tallies[ids[i]];
        is_logged[i] = tally->count == 0 && (!input->valid || input->valid[i]);
        tally->first = tally->count++ == 0 ? positions[i] : TV_MIN(tally->first, positions[i]);
    }
    for (size_t i = 0; i < rows->n_rows; i++)
        if (is_logged[i]) add_record(&held->log, input, i, tallies[ids[i]]);
    return tv_holistic_log(held, rows->groups, is_logged, rows->n_rows, err);
}

struct election {
    struct tally best;
    struct tv_bytes *winner;
};

static tv_status elect(void *visitor, const tv_str *records, const uint32_t *order, size_t n_records,
                       struct tv_error *err)
{
    struct election *const election = visitor;
    for (size_t i = 0; i < n_records;) {
        const char *const value = tv_str_data(&records[order[i]]);
        const size_t n_bytes = tv_str_size(&records[order[i]]), n_same = n_bytes - sizeof(struct tally);
        struct tally total = {0, UINT64_MAX};
        for (; i < n_records && tv_str_size(&records[order[i]]) == n_bytes &&
               memcmp(tv_str_data(&records[order[i]]), value, n_same) == 0;
             i++) {
            struct tally tally;
            memcpy(&tally, tv_str_data(&records[order[i]]) + n_same, sizeof tally);
            total = (struct tally){total.count + tally.count, TV_MIN(total.first, tally.first)};
        }
        if (total.count < election->best.count ||
            (total.count == election->best.count && total.first > election->best.first))
            continue;
        election->best = total;
        election->winner->size = 0;
        tv_bytes_add(election->winner, value, n_same);
    }
    TV_NEED(!election->winner->failed, err);
    return TV_OK;
}

static tv_status final(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err)
{
    const struct tv_holistic_state *const held = state;
    const enum tv_storage storage = tv_type_storage(&held->holistic->base.result.type);
    __attribute__((cleanup(tv_holistic_scratch_release))) struct tv_holistic_scratch scratch = {0};
    TV_AUTO_BYTES struct tv_bytes winner = {0};
    TV_AUTO_VECTOR struct tv_vector *results = tv_vector_new(storage, n_groups);
    TV_NEED(results, err);
    for (size_t i = 0; i < n_groups; i++) {
        struct election election = {.winner = &winner};
        const struct tv_holistic_visit visit = {TV_HOLISTIC_BY_WORD, elect, &election, .scratch = &scratch};
        TV_TRY(tv_holistic_visit_sorted(held, groups[i], &visit, err));
        union tv_cell cell = {.i128 = 0};
        if (election.best.count > 0)
            cell = tv_cell_from_bytes(storage, winner.data + HEAD_BYTES, winner.size - HEAD_BYTES);
        TV_NEED(tv_vector_set(results, i, election.best.count > 0 ? &cell : NULL), err);
    }
    *out = tv_vector_move(&results);
    return TV_OK;
}

static tv_status bind(const struct tv_group_call *call, struct tv_aggregate *aggregate, struct tv_error *err)
{
    TV_TRY(tv_group_call_use(call, 0, TV_USE_VALUE, err));
    aggregate->result = tv_group_call_same(call);
    aggregate->ordered = true;
    return tv_holistic_init(call, (struct tv_holistic *)aggregate, 0, err);
}

static const struct tv_aggregate_class class = {
    TV_HOLISTIC_MEMBERS,
    .update = update,
    .final = final,
};

const struct tv_aggregate_kind tv_mode_kind = {&class, 1, sizeof(struct tv_holistic), bind,
                                               .reducer = &tv_mode_reducer};
