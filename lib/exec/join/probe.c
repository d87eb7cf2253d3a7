#include "column/size.h"
#include "exec/join/residual.h"
#include "exec/ranges.h"

struct probe {
    struct tv_op op;
    struct tv_join_table *table;
    struct tv_probe_request request;
    const struct tv_schema *schema;
    bool one_match; /* tv_join_table_find gives right rows, and not key ids */
};

/* `codes` may be `rows`. */
TV_WIDE_LOOPS static void zero_null_rows(uint32_t *codes, const uint32_t *rows, size_t n_rows)
{
    for (size_t i = 0; i < n_rows; i++)
        codes[i] = rows[i] == TV_NULL_ROW ? 0 : rows[i];
}

TV_WIDE_LOOPS static void mark_valid(uint8_t *restrict valid, const uint32_t *restrict rows, size_t n_rows)
{
    for (size_t i = 0; i < n_rows; i++)
        valid[i] = rows[i] != TV_NULL_ROW;
}

TV_WIDE_LOOPS static size_t count_found(const uint32_t *rows, size_t n_rows)
{
    uint32_t count = 0;
    for (size_t i = 0; i < n_rows; i++)
        count += rows[i] != TV_NULL_ROW;
    return count;
}

static struct tv_vector *as_codes(struct tv_vector *dictionary, const uint32_t *rows, size_t n_rows,
                                  bool has_nulls)
{
    TV_AUTO_VECTOR struct tv_vector *column = tv_vector_coded(dictionary, n_rows);
    if (!column || (has_nulls && !tv_vector_validity(column))) return NULL;
    zero_null_rows(column->codes, rows, n_rows);
    if (has_nulls) mark_valid(column->valid, rows, n_rows);
    return tv_vector_move(&column);
}

static bool add_right_columns(const struct tv_join_table *table, const uint32_t *rows, struct tv_batch *batch)
{
    const struct tv_batch *const dictionaries = &table->dictionaries;
    TV_AUTO_BATCH struct tv_batch taken = {0};
    if (dictionaries->n_rows == 0 &&
        !tv_records_take(&table->rows, table->join->wanted_right, rows, batch->n_rows, &taken))
        return false;
    for (size_t i = 0; i < taken.n_columns; i++)
        if (!tv_batch_add_column(batch, tv_vector_move(&taken.columns[i]))) return false;

    const bool has_nulls = count_found(rows, batch->n_rows) < batch->n_rows;
    for (size_t i = 0; i < dictionaries->n_columns; i++) {
        struct tv_vector *const column = dictionaries->columns[i];
        if (!tv_batch_add_column(batch, column->valid ? tv_vector_take_or_null(column, rows, batch->n_rows)
                                                      : as_codes(column, rows, batch->n_rows, has_nulls)))
            return false;
    }
    return true;
}

size_t tv_join_table_batch_pairs(const struct tv_join_table *table, const struct tv_batch *left)
{
    return tv_memory_batch_rows(table->join->exec->context, left->n_columns + table->rows.n_slots,
                                tv_batch_flat_bytes(left) / TV_MAX(left->n_selected, 1) + table->row_bytes);
}

tv_status tv_join_table_push_pairs(const struct tv_join_table *table, const struct tv_batch *left,
                                   const uint32_t *left_rows, const uint32_t *right_rows, size_t n_pairs,
                                   struct tv_receiver *next, struct tv_error *err)
{
    if (n_pairs == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch pairs = {0};
    TV_NEED(tv_batch_take(left, left_rows, n_pairs, &pairs) && add_right_columns(table, right_rows, &pairs),
            err);
    return next->push(next, &pairs, err);
}

static tv_status push_all_matches(const struct probe *probe, struct tv_batch *left, const uint32_t *ids,
                                  struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_join_table *const table = probe->table;
    TV_TRY(tv_batch_conform(left, TV_ACCEPTS_ENCODED, err));
    const size_t capacity = tv_join_table_batch_pairs(table, left);
    TV_AUTO_FREE uint32_t *left_rows = tv_alloc(capacity, 2 * sizeof *left_rows);
    TV_NEED(left_rows, err);
    uint32_t *const right_rows = left_rows + capacity;
    const bool keeps_left = tv_join_keeps_left(probe->request.kind);
    size_t n_pairs = 0;
    for (uint32_t row = 0; row < left->n_rows; row++) {
        const bool missed = ids[row] == TV_NULL_ROW;
        const size_t end = missed ? keeps_left : table->by_key.starts[ids[row] + 1];
        for (size_t at = missed ? 0 : table->by_key.starts[ids[row]]; at < end; at++) {
            left_rows[n_pairs] = row;
            right_rows[n_pairs++] = missed ? TV_NULL_ROW : table->by_key.rows[at];
            if (n_pairs < capacity) continue;
            TV_TRY(tv_join_table_push_pairs(table, left, left_rows, right_rows, n_pairs, next, err));
            n_pairs = 0;
        }
    }
    return tv_join_table_push_pairs(table, left, left_rows, right_rows, n_pairs, next, err);
}

static bool select_rows(struct tv_batch *batch, const uint32_t *found, bool matched)
{
    uint32_t *const rows = tv_alloc(batch->n_rows, sizeof *rows);
    if (!rows) return false;
    size_t n_kept = 0;
    for (uint32_t i = 0, n_rows = (uint32_t)batch->n_rows; i < n_rows; i++) {
        rows[n_kept] = i;
        n_kept += (found[i] != TV_NULL_ROW) == matched;
    }
    tv_batch_select(batch, rows, n_kept);
    return true;
}

/* Where most rows match, the left columns stay as they are, and the others are merely not selected. */
static tv_status drop_unmatched(const struct probe *probe, struct tv_batch *batch, uint32_t *found,
                                struct tv_error *err)
{
    TV_NEED(select_rows(batch, found, true), err);
    if (batch->n_selected > batch->n_rows / 4 * 3 && !probe->table->join->exec->keep_hidden) {
        zero_null_rows(found, found, batch->n_rows);
        return TV_OK;
    }
    for (size_t i = 0; i < batch->n_selected; i++)
        found[i] = found[tv_batch_row(batch, i)];
    return tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err);
}

static size_t count_matches(const struct probe *probe, const uint32_t *found, size_t n_rows)
{
    const struct tv_join_table *const table = probe->table;
    const size_t n_matched = count_found(found, n_rows);
    for (size_t i = 0; table->matched && i < n_rows; i++)
        if (found[i] != TV_NULL_ROW) tv_join_table_mark(table, found[i]);
    if (!(probe->request.counts & TV_COUNT_LEFT)) return n_matched;

    struct tv_meter *const meter = table->join->exec->meter;
    tv_meter_add(meter, TV_ROWS_LEFT_UNMATCHED, n_rows - n_matched);
    if (tv_join_only_filters(probe->request.kind)) return n_matched;
    uint32_t fan_out = n_matched > 0;
    for (size_t i = 0; !probe->one_match && i < n_rows; i++)
        if (found[i] != TV_NULL_ROW) fan_out = TV_MAX(fan_out, tv_partition_size(&table->by_key, found[i]));
    tv_meter_raise(meter, TV_LARGEST_FAN_OUT, fan_out);
    return n_matched;
}

static tv_status probe_batch(const struct probe *probe, struct tv_evaluator *evaluator,
                             struct tv_batch *batch, struct tv_receiver *next, struct tv_error *err)
{
    const enum tv_join_kind kind = probe->request.kind;
    TV_AUTO_FREE uint32_t *found = tv_alloc(batch->n_rows, sizeof *found);
    TV_NEED(found, err);
    TV_TRY(tv_join_table_find(probe->table, batch, found, err));
    if (probe->table->join->residual.predicate)
        return tv_residual_probe(probe->table, probe->request, evaluator, batch, found, next, err);
    const size_t n_matched = count_matches(probe, found, batch->n_rows);
    if (tv_join_only_filters(kind)) {
        TV_NEED(select_rows(batch, found, kind == TV_JOIN_SEMI), err);
        return next->push(next, batch, err);
    }
    if (n_matched == 0 && !tv_join_keeps_left(kind)) return TV_OK;
    if (!probe->one_match) return push_all_matches(probe, batch, found, next, err);
    if (n_matched < batch->n_rows && !tv_join_keeps_left(kind))
        TV_TRY(drop_unmatched(probe, batch, found, err));
    TV_NEED(add_right_columns(probe->table, found, batch), err);
    return next->push(next, batch, err);
}

/* Narrow left rows that meet large right ones go a few at a time. */
static tv_status process(struct tv_op *op, void *evaluator, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    const struct probe *const probe = (const struct probe *)op;
    const struct tv_join_table *const table = probe->table;
    const size_t step =
        tv_memory_batch_rows(table->join->exec->context, probe->schema->n_fields, table->row_bytes);
    if (batch->n_rows <= step || tv_join_only_filters(probe->request.kind))
        return probe_batch(probe, evaluator, batch, next, err);
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    for (size_t first = 0; first < batch->n_rows; first += step) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, TV_MIN(step, batch->n_rows - first), &part), err);
        TV_TRY(probe_batch(probe, evaluator, &part, next, err));
    }
    return TV_OK;
}

/* Counts the right rows that no left row matched, and unless `rows` is NULL, lists them there in order. */
static size_t find_unmatched(const struct tv_join_table *table, uint32_t *rows)
{
    const bool by_key = table->by_key.starts && !table->join->residual.predicate;
    const size_t n_marks = by_key ? tv_key_table_size(table->keys) : table->rows.count;
    size_t count = 0;
    for (uint32_t id = 0; id < n_marks; id++) {
        const bool unmatched = !atomic_load_explicit(&table->matched[id], memory_order_relaxed);
        const size_t first = by_key ? table->by_key.starts[id] : id;
        const size_t end = by_key ? table->by_key.starts[id + 1] : first + 1;
        count += unmatched * (end - first);
        for (size_t at = first; rows && at < end; at++)
            rows[by_key ? table->by_key.rows[at] : at] = unmatched;
    }
    for (uint32_t row = 0, n_listed = 0; rows && row < table->rows.count; row++)
        if (rows[row]) rows[n_listed++] = row;
    return count;
}

/* Gives the unmatched right rows, with their keys in the left key columns. It takes the table's rows. */
static tv_status give_unmatched(const struct probe *probe, struct tv_flow **out, struct tv_error *err)
{
    struct tv_join_table *const table = probe->table;
    const struct tv_join *const join = table->join;
    const size_t n_left = join->left->n_fields;
    size_t *const picked = tv_arena_array(join->exec->arena, probe->schema->n_fields, sizeof *picked);
    TV_NEED(picked, err);
    for (size_t i = 0; i < probe->schema->n_fields; i++)
        picked[i] =
            i < n_left || (join->wanted_right && !join->wanted_right[i - n_left]) ? TV_NO_COLUMN : i - n_left;
    for (size_t k = 0; k < join->left_keys.count; k++)
        picked[join->left_keys.at[k]] = join->right_keys.at[k];
    uint32_t *const rows = tv_alloc(table->rows.count, sizeof *rows);
    TV_NEED(rows, err);
    const size_t n_rows = find_unmatched(table, rows);
    /* A slot without width gives no origins. */
    table->rows.slots[join->right->n_fields].width = 0;
    TV_TRY(tv_flow_from_records(join->exec, &table->rows, rows, n_rows, join->right, out, err));
    return tv_flow_pick(join->exec, out, (struct tv_columns){probe->schema->n_fields, picked}, probe->schema,
                        err);
}

static tv_status rest(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    const struct probe *const probe = (const struct probe *)op;
    if (probe->request.counts & TV_COUNT_RIGHT)
        tv_meter_add(probe->table->join->exec->meter, TV_ROWS_RIGHT_UNMATCHED,
                     find_unmatched(probe->table, NULL));
    if (tv_join_keeps_right(probe->request.kind)) TV_TRY(give_unmatched(probe, out, err));
    if (probe->request.last) tv_join_table_release(probe->table);
    return TV_OK;
}

static void release_local(void *evaluator)
{
    tv_evaluator_release(evaluator);
}

tv_status tv_flow_probe(struct tv_join_table *table, struct tv_flow **left, struct tv_probe_request request,
                        struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED,
                                             .local_size = sizeof(struct tv_evaluator),
                                             .process = process,
                                             .rest = rest,
                                             .release_local = release_local};
    const struct tv_join *const join = table->join;
    if (join->asof || tv_join_only_filters(request.kind)) request.counts &= ~(unsigned)TV_COUNT_RIGHT;
    if (!join->exec->meter) request.counts = TV_COUNT_NOTHING;
    const size_t n_marks = join->residual.predicate ? table->rows.count : tv_key_table_size(table->keys);
    if (request.counts & TV_COUNT_RIGHT || tv_join_keeps_right(request.kind))
        TV_NEED(table->matched = tv_alloc_zeroed(n_marks, sizeof *table->matched), err);
    struct probe *const probe = TV_NEW(join->exec->arena, struct probe);
    const struct tv_schema *const schema =
        request.schema ? request.schema : tv_join_schema(join, request.kind);
    TV_NEED(probe && schema, err);
    *probe = (struct probe){{&class}, table, request, schema, !table->by_key.starts};
    return tv_flow_step(join->exec, left, &probe->op, schema, err);
}
