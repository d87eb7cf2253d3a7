#include "exec/join/skewed.h"

uint64_t tv_spilled_table_bytes(const struct tv_spilled_join *spilled, const struct tv_store *right)
{
    const uint64_t n_rows = tv_store_rows(right);
    const size_t batch_bytes =
        tv_memory_batch_bytes(spilled->join.exec->context, spilled->join.right->n_fields);
    if (n_rows == 1 || (n_rows <= TV_FEWEST_BLOCK_ROWS && tv_store_bytes(right) <= batch_bytes)) return 0;
    return tv_store_bytes(right) + n_rows * tv_join_index_row_bytes(&spilled->join);
}

tv_status tv_spilled_read_block(const struct tv_spilled_join *spilled, struct tv_store *right, size_t *next,
                                struct tv_records *rows, struct tv_error *err)
{
    const size_t n_batches = tv_store_batches(right);
    const uint64_t n_blocks = tv_spilled_table_bytes(spilled, right) / spilled->budget_bytes + 1;
    const size_t end = TV_MIN(*next + (n_batches + n_blocks - 1) / n_blocks, n_batches);
    TV_NEED(tv_records_init_for(rows, spilled->join.right), err);
    for (; *next < end; ++*next) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_TRY(tv_store_take(right, *next, &batch, err));
        TV_TRY(tv_records_append(rows, &batch, err));
    }
    return TV_OK;
}

tv_status tv_spilled_load_block(const struct tv_spilled_join *spilled, struct tv_store *right, size_t *next,
                                struct tv_join_table *table, struct tv_error *err)
{
    TV_AUTO_RECORDS struct tv_records rows = {0};
    TV_TRY(tv_spilled_read_block(spilled, right, next, &rows, err));
    return tv_join_table_init(table, &spilled->join, &rows, err);
}

tv_status tv_spilled_write_run(const struct tv_spilled_join *spilled, struct tv_join_table *table,
                               struct tv_store *left, enum tv_join_kind kind, struct tv_error *err)
{
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(spilled->join.exec, left, false, &flow, err));
    TV_TRY(tv_flow_probe(table, &flow,
                         (struct tv_probe_request){kind, .counts = TV_COUNT_RIGHT,
                                                   .schema = kind == spilled->kind ? spilled->joined : NULL},
                         err));
    return tv_runs_add_flow(spilled->runs, flow, err);
}

tv_status tv_spilled_probe_into(struct tv_join_table *table, struct tv_store *left,
                                struct tv_probe_request request, struct tv_store *out, struct tv_error *err)
{
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(table->join->exec, left, false, &flow, err));
    TV_TRY(tv_flow_probe(table, &flow, request, err));
    return tv_store_fill(out, flow, err);
}

tv_status tv_spilled_write_unmatched(const struct tv_spilled_join *spilled, struct tv_store *left,
                                     struct tv_error *err)
{
    TV_AUTO_JOIN_TABLE struct tv_join_table nothing = {0};
    TV_AUTO_RECORDS struct tv_records no_rows = {0};
    TV_NEED(tv_records_init_for(&no_rows, spilled->join.right), err);
    TV_TRY(tv_join_table_init(&nothing, &spilled->join, &no_rows, err));
    return tv_spilled_write_run(spilled, &nothing, left, spilled->kind, err);
}

tv_status tv_spilled_sort(const struct tv_exec *exec, struct tv_store *store, struct tv_columns columns,
                          struct tv_store **out, struct tv_error *err)
{
    struct tv_flow *flow;
    TV_TRY(tv_store_replay(exec, store, true, &flow, err));
    TV_NEED(*out = tv_store_new(exec, flow->schema, TV_ON_DISK), err);
    TV_TRY(tv_flow_sort_by(exec, &flow, columns, err));
    return tv_store_fill(*out, flow, err);
}

/* A block nested loop. Each block of right rows gives its matches; the left rows that no block has matched
 * come last. */
tv_status tv_join_in_blocks(const struct tv_spilled_join *spilled, struct tv_store *left,
                            struct tv_store *right, struct tv_error *err)
{
    const enum tv_join_kind kind = spilled->kind;
    const bool filters = tv_join_only_filters(kind);
    const enum tv_join_kind of_matches = filters                     ? TV_JOIN_SEMI
                                         : tv_join_keeps_right(kind) ? TV_JOIN_RIGHT
                                                                     : TV_JOIN_INNER;
    TV_AUTO_STORE struct tv_store *unmatched = NULL;
    tv_meter_strategy(spilled->join.exec->meter, "join in blocks");
    for (size_t next = 0; next < tv_store_batches(right);) {
        TV_AUTO_JOIN_TABLE struct tv_join_table table = {0};
        TV_TRY(tv_spilled_load_block(spilled, right, &next, &table, err));
        TV_AUTO_STORE struct tv_store *before = unmatched;
        struct tv_store *const candidates = before ? before : left;
        unmatched = NULL;
        if (filters || tv_join_keeps_left(kind)) {
            TV_NEED(unmatched = tv_store_new(spilled->join.exec, spilled->join.left, TV_ON_DISK), err);
            TV_TRY(tv_spilled_probe_into(&table, candidates, (struct tv_probe_request){.kind = TV_JOIN_ANTI},
                                         unmatched, err));
        }
        if (kind != TV_JOIN_ANTI)
            TV_TRY(tv_spilled_write_run(spilled, &table, filters ? candidates : left, of_matches, err));
    }
    if (kind != TV_JOIN_ANTI && !tv_join_keeps_left(kind)) return TV_OK;
    return tv_spilled_write_unmatched(spilled, unmatched, err);
}
