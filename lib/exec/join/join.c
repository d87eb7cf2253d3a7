/* Reads the right side, and joins in memory if it fits. */
#include "column/show.h"
#include "exec/fault.h"
#include "exec/join/residual.h"
#include "exec/join/spilled.h"
#include "keys/mix.h"

#define SHOWN_KEY_BYTES 120

/* Follows the numbering of one side's rows by their keys. */
struct uniqueness {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_columns keys;
    bool match_nulls;
    const char *side;
};

static tv_status fail_repeated(const struct uniqueness *check, struct tv_vector **keys, size_t row,
                               struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_schema *const schema = tv_schema_new(&arena, check->keys.count);
    TV_NEED(schema, err);
    for (size_t k = 0; k < check->keys.count; k++)
        tv_schema_add(schema, &check->schema->fields[check->keys.at[k]]);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_show_row(&text, schema, NULL,
                &(struct tv_batch){.n_rows = row + 1, .n_columns = check->keys.count, .columns = keys}, row,
                SHOWN_KEY_BYTES);
    TV_NEED(tv_bytes_reserve(&text, 1), err);
    tv_fail(err, TV_ERR_BAD_INPUT, "the key %.*s repeats %s, where each was expected once", (int)text.size,
            text.data, check->side);
    return tv_hint(err, "tv-assert --unique lists repeated keys, and tv-distinct drops them");
}

static tv_status check_numbers(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_error *err)
{
    (void)local;
    const struct uniqueness *const check = (const struct uniqueness *)op;
    TV_AUTO_FREE struct tv_vector **keys = tv_batch_unpack_columns(batch, check->keys, err);
    if (!keys) return err->status;
    TV_AUTO_VECTOR struct tv_vector *numbers = tv_vector_flatten(batch->columns[batch->n_columns - 1]);
    TV_NEED(numbers, err);
    for (size_t i = 0; i < batch->n_selected; i++) {
        const size_t row = tv_batch_row(batch, i);
        bool repeats = numbers->i64[row] > 1;
        for (size_t k = 0; repeats && !check->match_nulls && k < check->keys.count; k++)
            repeats = !tv_key_is_null(keys[k], row);
        if (!repeats) continue;
        if (fail_repeated(check, keys, row, err) == TV_ERR_BAD_INPUT) err->row = i;
        return err->status;
    }
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    return tv_change_and_push(((const struct uniqueness *)op)->exec, check_numbers, op, local, batch, next,
                              err);
}

static tv_status expect_unique(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns keys,
                               bool match_nulls, const char *side, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = process};
    struct uniqueness *const check = TV_NEW(exec->arena, struct uniqueness);
    TV_NEED(check, err);
    *check = (struct uniqueness){{&class}, exec, (*flow)->schema, keys, match_nulls, side};
    TV_TRY(tv_flow_number_by(exec, flow, keys, TV_ALL_ROWS, err));
    TV_TRY(tv_flow_step(exec, flow, &check->op, (*flow)->schema, err));
    return tv_flow_trim(exec, flow, check->schema->n_fields, err);
}

static void release_table(void *table)
{
    tv_join_table_release(table);
}

static tv_status join_flows(const struct tv_join *join, enum tv_join_kind kind, struct tv_flow **left,
                            struct tv_flow *right, struct tv_error *err)
{
    const struct tv_exec *const exec = join->exec;
    const struct tv_schema *const numbered = tv_schema_numbered(exec->arena, right->schema);
    struct tv_join_table *const table = TV_NEW(exec->arena, struct tv_join_table);
    TV_NEED(numbered && table && tv_arena_defer(exec->arena, release_table, table), err);
    __attribute__((cleanup(tv_join_partitioner_release))) struct tv_join_partitioner partitioner =
        tv_join_partitioner_for(exec, numbered, join->right_keys);
    partitioner.materializer.work_row_bytes =
        tv_join_index_row_bytes(join) + join->right_keys.count * sizeof(tv_str);

    TV_AUTO_RECORDS struct tv_records rows = {0};
    TV_TRY(tv_flow_materialize(exec, right, &partitioner.materializer, &rows, err));
    tv_meter_add(exec->meter, TV_ROWS_RIGHT, partitioner.n_rows + rows.count);
    if (partitioner.n_rows > 0) {
        TV_TRY(partitioner.materializer.overflow(&partitioner.materializer, &rows, err));
        return tv_join_spilled(join, kind, left, &partitioner, err);
    }
    TV_TRY(tv_join_table_init(table, join, &rows, err));
    return tv_flow_probe(table, left,
                         (struct tv_probe_request){kind, TV_COUNT_LEFT | TV_COUNT_RIGHT, .last = true}, err);
}

tv_status tv_flow_join(const struct tv_exec *exec, struct tv_flow **left, struct tv_flow *right,
                       const struct tv_join_request *request, struct tv_error *err)
{
    if (request->unique_left)
        TV_TRY(expect_unique(exec, left, request->left_keys, request->match_nulls,
                             request->places ? request->places[0] : "on the left", err));
    if (request->unique_right)
        TV_TRY(expect_unique(exec, &right, request->right_keys, request->match_nulls,
                             request->places ? request->places[1] : "on the right", err));
    struct tv_join *const join = TV_NEW(exec->arena, struct tv_join);
    TV_NEED(join, err);
    *join = (struct tv_join){exec,
                             (*left)->schema,
                             right->schema,
                             request->left_keys,
                             request->right_keys,
                             .match_nulls = request->match_nulls,
                             .wanted_right = request->wanted_right};
    if (request->residual) TV_NEED(tv_join_add_residual(join, request->residual, request->clauses), err);
    if (request->kind != TV_JOIN_ASOF) return join_flows(join, request->kind, left, right, err);
    struct tv_asof_match *const asof = TV_NEW(exec->arena, struct tv_asof_match);
    TV_NEED(join->asof = asof, err);
    asof->left = join->left_keys.at[--join->left_keys.count];
    asof->right = join->right_keys.at[--join->right_keys.count];
    TV_TRY(tv_asof_match_init(asof, &request->asof, &join->left->fields[asof->left], err));
    return join_flows(join, request->asof.is_inner ? TV_JOIN_INNER : TV_JOIN_LEFT, left, right, err);
}
