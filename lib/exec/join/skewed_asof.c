/* A merge of the two sides, sorted by their equal keys and then the ordered one. A block of right rows also
 * holds the first row of the next, its fence, so each left row finds both its neighbours in one block. */
#include "exec/join/skewed.h"
#include "keys/sort.h"

/* A sorted store, and the batch of it that is being read. */
struct cursor {
    struct tv_store *store;
    struct tv_columns columns;
    size_t next;
    struct tv_batch batch; /* flat */
    struct tv_sort_key *keys;
    size_t row;
};

static void release_cursor(struct cursor *cursor)
{
    tv_store_free(cursor->store);
    tv_batch_release(&cursor->batch);
}

static tv_status open_cursor(const struct tv_exec *exec, struct tv_store *store, struct tv_columns equal,
                             size_t ordered, struct cursor *cursor, struct tv_error *err)
{
    size_t *const columns = tv_arena_array(exec->arena, equal.count + 1, sizeof *columns);
    TV_NEED(columns && (cursor->keys = tv_arena_array(exec->arena, equal.count + 1, sizeof *cursor->keys)),
            err);
    for (size_t k = 0; k <= equal.count; k++)
        columns[k] = k < equal.count ? equal.at[k] : ordered;
    cursor->columns = (struct tv_columns){equal.count + 1, columns};
    return tv_spilled_sort(exec, store, cursor->columns, &cursor->store, err);
}

/* Reads the batch at `next`; past the end, that has no rows. */
static tv_status read_batch(struct cursor *cursor, struct tv_error *err)
{
    tv_batch_release(&cursor->batch);
    cursor->row = 0;
    if (cursor->next == tv_store_batches(cursor->store)) return TV_OK;
    TV_TRY(tv_store_take(cursor->store, cursor->next++, &cursor->batch, err));
    TV_TRY(tv_batch_conform(&cursor->batch, 0, err));
    for (size_t k = 0; k < cursor->columns.count; k++)
        cursor->keys[k].vector = cursor->batch.columns[cursor->columns.at[k]];
    return TV_OK;
}

/* Leaves the fence as the cursor's first row. */
static tv_status load_block(const struct tv_spilled_join *spilled, struct cursor *right,
                            struct tv_join_table *table, struct tv_error *err)
{
    TV_AUTO_RECORDS struct tv_records rows = {0};
    TV_TRY(tv_spilled_read_block(spilled, right->store, &right->next, &rows, err));
    TV_TRY(read_batch(right, err));
    if (right->batch.n_rows > 0) {
        TV_AUTO_BATCH struct tv_batch fence = {0};
        TV_NEED(tv_batch_slice(&right->batch, 0, 1, &fence), err);
        TV_TRY(tv_records_append(&rows, &fence, err));
        right->next--;
    }
    return tv_join_table_init(table, &spilled->join, &rows, err);
}

/* Takes the left rows whose search ends before the fence, or all if there is none. */
static tv_status take_left(const struct tv_asof_match *match, struct cursor *left, const struct cursor *right,
                           struct tv_store *out, struct tv_error *err)
{
    const int most = tv_asof_passes_equals(match) ? -1 : 0;
    while (left->batch.n_rows > 0) {
        const size_t first = left->row;
        while (left->row < left->batch.n_rows &&
               (right->batch.n_rows == 0 ||
                tv_sort_compare(left->keys, left->row, right->keys, 0, left->columns.count) <= most))
            left->row++;
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(&left->batch, first, left->row - first, &part), err);
        TV_TRY(tv_store_add(out, &part, err));
        if (left->row < left->batch.n_rows) break;
        TV_TRY(read_batch(left, err));
    }
    return TV_OK;
}

tv_status tv_join_asof_sorted(const struct tv_spilled_join *spilled, struct tv_store *left,
                              struct tv_store *right, struct tv_error *err)
{
    const struct tv_join *const join = &spilled->join;
    const struct tv_exec *const exec = join->exec;
    __attribute__((cleanup(release_cursor))) struct cursor lefts = {0}, rights = {0};
    const struct tv_schema *const schema = tv_join_schema(join, spilled->kind);
    size_t *const number = TV_NEW(exec->arena, size_t);
    TV_AUTO_STORE struct tv_store *joined = tv_store_new(exec, schema, TV_ON_DISK);
    TV_NEED(schema && number && joined, err);
    tv_meter_strategy(exec->meter, "merge of sorted sides");
    TV_TRY(open_cursor(exec, left, join->left_keys, join->asof->left, &lefts, err));
    TV_TRY(open_cursor(exec, right, join->right_keys, join->asof->right, &rights, err));
    TV_TRY(read_batch(&lefts, err));
    while (lefts.batch.n_rows > 0) {
        TV_AUTO_JOIN_TABLE struct tv_join_table table = {0};
        TV_AUTO_STORE struct tv_store *part = tv_store_new(exec, join->left, TV_ON_DISK);
        TV_NEED(part, err);
        TV_TRY(load_block(spilled, &rights, &table, err));
        TV_TRY(take_left(join->asof, &lefts, &rights, part, err));
        TV_TRY(tv_spilled_probe_into(&table, part, (struct tv_probe_request){.kind = spilled->kind}, joined,
                                     err));
    }
    struct tv_flow *flow;
    *number = join->left->n_fields - 1;
    TV_TRY(tv_store_replay(exec, joined, true, &flow, err));
    TV_TRY(tv_flow_sort_by(exec, &flow, (struct tv_columns){1, number}, err));
    return tv_runs_add_flow(spilled->runs, flow, err);
}
