#include "exec/pivot/names.h"

#include "column/print.h"
#include "exec/as_typed.h"
#include "exec/pivot/pivot.h"
#include "keys/key_table.h"

struct tv_pivot_names {
    struct tv_op op;
    struct tv_arena *arena;
    size_t n_ids;
    size_t n_parts;
    const struct tv_field *parts;
    struct tv_key_table *table;
    const char *prefix;
    const char *separator;
};

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct tv_pivot_names *const names = (const struct tv_pivot_names *)op;
    const size_t n_rows = batch->n_rows;
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_rows, sizeof *ids);
    TV_AUTO_VECTOR struct tv_vector *numbers = tv_vector_new(TV_STORE_I64, n_rows);
    TV_NEED(ids && numbers, err);
    TV_TRY(tv_key_table_insert(names->table, batch->columns + names->n_ids, n_rows, ids, err));
    int64_t *const widened = numbers->i64;
    for (size_t i = 0; i < n_rows; i++)
        widened[i] = ids[i];
    TV_NEED(tv_batch_add_column(batch, tv_vector_move(&numbers)), err);
    if (tv_key_table_size(names->table) <= TV_WIDER_MAX_COLUMNS) return next->push(next, batch, err);

    size_t n_good = 0;
    while (n_good < n_rows && ids[n_good] < TV_WIDER_MAX_COLUMNS)
        n_good++;
    TV_NEED(tv_batch_narrow(batch, 0, n_good), err);
    TV_TRY(next->push(next, batch, err));
    tv_fail(err, TV_ERR_CAPACITY, "%s would give more than %d columns",
            tv_quote_text(names->parts->name).text, TV_WIDER_MAX_COLUMNS);
    return tv_hint(err, "--names-from takes a column with few values; fct_lump(x, n) keeps the commonest");
}

static void free_table(void *table)
{
    tv_key_table_free(table);
}

tv_status tv_flow_number_names(const struct tv_exec *exec, struct tv_flow **flow,
                               const struct tv_wider_request *request, struct tv_pivot_names **out,
                               struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .ordered = true, .process = process};
    const struct tv_schema *const input = (*flow)->schema;
    const size_t n_ids = request->n_ids, value = input->n_fields - 1;
    struct tv_pivot_names *const names = *out = TV_NEW(exec->arena, struct tv_pivot_names);
    const struct tv_schema *const numbered = tv_schema_numbered(exec->arena, input);
    size_t *const columns = tv_first_columns(exec->arena, input->n_fields, 0);
    TV_NEED(names && numbered && columns, err);
    *names = (struct tv_pivot_names){{&class},        exec->arena,           n_ids,
                                     value - n_ids,   input->fields + n_ids, NULL,
                                     request->prefix, request->separator};
    names->table = tv_key_table_for(input, (struct tv_columns){names->n_parts, columns + n_ids});
    TV_NEED(names->table && tv_arena_defer(exec->arena, free_table, names->table), err);
    TV_TRY(tv_flow_step(exec, flow, &names->op, numbered, err));
    columns[n_ids] = value + 1;
    columns[n_ids + 1] = value;
    return tv_flow_pick(exec, flow, (struct tv_columns){n_ids + 2, columns}, NULL, err);
}

size_t tv_pivot_names_count(const struct tv_pivot_names *names)
{
    return tv_key_table_size(names->table);
}

tv_status tv_pivot_name(const struct tv_pivot_names *names, uint32_t number, const char **out,
                        struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < names->n_parts; i++) {
        TV_AUTO_VECTOR struct tv_vector *part = tv_key_table_column(names->table, i, &number, 1);
        TV_NEED(part, err);
        union tv_cell cell;
        tv_bytes_add_text(&text, i > 0 ? names->separator : names->prefix);
        if (tv_vector_get(part, 0, &cell))
            tv_print_cell(&text, &names->parts[i], &cell);
        else
            tv_bytes_add_text(&text, "NA");
    }
    TV_NEED(*out = tv_bytes_keep(&text, names->arena), err);
    if (text.size > 0 && strlen(*out) == text.size) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT, "%s holds %s, which cannot name a column",
            tv_quote_text(names->parts->name).text, tv_quote(*out, text.size).text);
    return tv_hint(err, "first replace that value with tv-mutate");
}

tv_status tv_pivot_names_sort(const struct tv_exec *exec, const struct tv_pivot_names *names, size_t *numbers,
                              struct tv_error *err)
{
    const size_t count = tv_pivot_names_count(names), n_parts = names->n_parts;
    struct tv_columns keys = {n_parts, tv_first_columns(exec->arena, n_parts, 0)};
    const struct tv_schema *const schema = tv_schema_copy(
        exec->arena, &(struct tv_schema){n_parts, (struct tv_field *)names->parts, n_parts}, 0);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(count, sizeof *ids);
    TV_AUTO_BATCH struct tv_batch parts = {0};
    TV_AUTO_BATCH struct tv_batch sorted = {0};
    TV_NEED(keys.at && schema && ids && tv_batch_init(&parts, n_parts, count), err);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = i;
    TV_NEED(tv_key_table_columns(names->table, ids, count, parts.columns), err);
    struct tv_flow *flow;
    TV_TRY(tv_flow_from_batch(exec, &parts, schema, &flow, err));
    TV_TRY(tv_flow_number(exec, &flow, err));
    TV_TRY(tv_flow_add_values(exec, &flow, TV_USE_ORDER, &keys, err));
    TV_TRY(tv_flow_sort_by(exec, &flow, keys, err));
    TV_TRY(tv_flow_collect(exec, flow, "sorting the names", &sorted, err));
    for (size_t i = 0; i < count; i++)
        numbers[i] = (size_t)sorted.columns[n_parts]->i64[i] - 1;
    return TV_OK;
}
