/* Numbers the rows of each group as they pass. If the keys outgrow memory, the rest of the rows are spilled,
 * and those with new keys are numbered between two sorts. */
#include "exec/collect.h"
#include "exec/store.h"
#include "keys/key_table.h"

#define UNNUMBERED 0

struct numberer {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema; /* of the result */
    struct tv_columns by;
    uint64_t n_kept;
    struct tv_key_table *keys;
    uint64_t *counts;
    size_t capacity;
    size_t held_bytes;
    struct tv_store *spilled;
};

static void release(struct tv_op *op)
{
    struct numberer *const numberer = (struct numberer *)op;
    tv_key_table_free(numberer->keys);
    tv_free(numberer->counts);
    tv_store_free(numberer->spilled);
    numberer->keys = NULL;
    numberer->counts = NULL;
    numberer->spilled = NULL;
    numberer->capacity = 0;
}

static tv_status find_ids(struct numberer *numberer, struct tv_batch *batch, uint32_t *ids,
                          struct tv_error *err)
{
    if (!numberer->keys) TV_NEED(numberer->keys = tv_key_table_for(numberer->schema, numberer->by), err);
    TV_AUTO_FREE struct tv_vector **keys = tv_batch_unpack_columns(batch, numberer->by, err);
    if (!keys) return err->status;
    if (numberer->spilled) return tv_key_table_find(numberer->keys, keys, batch->n_rows, ids, err);
    const size_t n_known = tv_key_table_size(numberer->keys);
    TV_TRY(tv_key_table_insert(numberer->keys, keys, batch->n_rows, ids, err));
    const size_t n_new = tv_key_table_size(numberer->keys) - n_known;
    TV_NEED(tv_reserve(&numberer->counts, &numberer->capacity, n_known + n_new, sizeof *numberer->counts),
            err);
    memset(numberer->counts + n_known, 0, n_new * sizeof *numberer->counts);
    const struct tv_batch key_rows = {
        .n_rows = batch->n_rows, .n_columns = numberer->by.count, .columns = keys, .n_selected = n_new};
    numberer->held_bytes += tv_batch_flat_bytes(&key_rows) + n_new * 3 * sizeof(uint64_t);
    return TV_OK;
}

/* Gives each row its number, or with `earlier`, only those that have none there, and selects the rows to
 * keep. */
static tv_status number_rows(struct numberer *numberer, struct tv_batch *batch, const int64_t *earlier,
                             int64_t *numbers, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_rows, sizeof *ids);
    TV_NEED(ids, err);
    TV_TRY(find_ids(numberer, batch, ids, err));
    size_t n_kept = 0;
    for (size_t i = 0; i < batch->n_rows; i++) {
        const uint64_t number = ids[i] == TV_NULL_ROW ? UNNUMBERED : ++numberer->counts[ids[i]];
        numbers[i] = earlier && earlier[i] != UNNUMBERED ? earlier[i] : (int64_t)number;
        ids[n_kept] = (uint32_t)i;
        n_kept += (uint64_t)numbers[i] <= numberer->n_kept;
    }
    if (n_kept == batch->n_rows) return TV_OK;
    tv_batch_select(batch, ids, n_kept);
    ids = NULL;
    return TV_OK;
}

static tv_status number_passing(struct tv_op *op, void *local, struct tv_batch *batch,
                                struct tv_receiver *next, struct tv_error *err)
{
    (void)local;
    struct numberer *const numberer = (struct numberer *)op;
    if (!numberer->spilled &&
        !tv_memory_allows(numberer->exec->context, TV_MEMORY_HASH_TABLE, numberer->held_bytes, 0))
        TV_NEED(numberer->spilled = tv_store_new(numberer->exec, numberer->schema, TV_ON_DISK), err);
    struct tv_vector *const numbers = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(tv_batch_add_column(batch, numbers), err);
    TV_TRY(number_rows(numberer, batch, NULL, numbers->i64, err));
    return numberer->spilled ? tv_store_add(numberer->spilled, batch, err) : next->push(next, batch, err);
}

/* Equal keys are together here, so only the last key of a batch need be remembered. */
static tv_status number_sorted(struct tv_op *op, void *local, struct tv_batch *batch,
                               struct tv_receiver *next, struct tv_error *err)
{
    (void)local;
    struct numberer *const numberer = (struct numberer *)op;
    struct tv_vector **const column = &batch->columns[numberer->schema->n_fields - 1];
    TV_AUTO_VECTOR struct tv_vector *earlier = tv_vector_retain(*column);
    TV_NEED(tv_vector_replace(column, tv_vector_new(TV_STORE_I64, batch->n_rows)), err);
    TV_TRY(number_rows(numberer, batch, earlier->i64, (*column)->i64, err));

    const uint64_t last_count = numberer->counts[tv_key_table_size(numberer->keys) - 1];
    TV_AUTO_BATCH struct tv_batch last = {0};
    TV_NEED(tv_batch_slice(batch, batch->n_rows - 1, 1, &last), err);
    uint32_t id;
    release(op);
    TV_TRY(find_ids(numberer, &last, &id, err));
    numberer->counts[id] = last_count;
    return next->push(next, batch, err);
}

static tv_status number_the_rest(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    static const struct tv_op_class class = {.ordered = true, .process = number_sorted, .release = release};
    struct numberer *const passing = (struct numberer *)op;
    const struct tv_exec *const exec = passing->exec;
    if (exec->profile && passing->keys) tv_key_table_report(passing->keys, exec->meter);
    TV_AUTO_STORE struct tv_store *store = passing->spilled;
    passing->spilled = NULL;
    release(op);
    if (!store) return TV_OK;

    struct numberer *const sorted = TV_NEW(exec->arena, struct numberer);
    TV_NEED(sorted, err);
    *sorted = *passing;
    sorted->op.class = &class;
    const size_t place = passing->schema->n_fields;
    TV_TRY(tv_store_replay(exec, store, true, out, err));
    TV_TRY(tv_flow_number(exec, out, err));
    TV_TRY(tv_flow_sort_by(exec, out, passing->by, err));
    TV_TRY(tv_flow_step(exec, out, &sorted->op, (*out)->schema, err));
    TV_TRY(tv_flow_sort_by(exec, out, (struct tv_columns){1, &place}, err));
    return tv_flow_trim(exec, out, place, err);
}

tv_status tv_flow_number_by(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                            uint64_t n_kept, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED,
                                             .ordered = true,
                                             .process = number_passing,
                                             .rest = number_the_rest,
                                             .release = release};
    struct numberer *const numberer = TV_NEW(exec->arena, struct numberer);
    const struct tv_schema *const schema = tv_schema_numbered(exec->arena, (*flow)->schema);
    TV_NEED(numberer && schema, err);
    *numberer = (struct numberer){.op = {&class}, .exec = exec, .schema = schema, .by = by, .n_kept = n_kept};
    return tv_flow_step(exec, flow, &numberer->op, schema, err);
}

tv_status tv_flow_head_by(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                          uint64_t n_kept, struct tv_error *err)
{
    if (by.count == 0) return tv_flow_slice(exec, flow, 0, n_kept, err);
    const size_t n_columns = (*flow)->schema->n_fields;
    TV_TRY(tv_flow_number_by(exec, flow, by, n_kept, err));
    return tv_flow_trim(exec, flow, n_columns, err);
}
