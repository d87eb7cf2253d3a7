#include "column/block.h"

struct tv_sparse_column {
    struct tv_table values; /* those that are not null; zeroed until there is one */
    uint32_t *rows;         /* where they are; NULL while they are the block's first rows */
    size_t capacity;
};

bool tv_block_init(struct tv_block *block, const struct tv_schema *schema, struct tv_block_limit limit)
{
    *block = (struct tv_block){.schema = schema, .limit = limit};
    if (limit.weights.value == 0) return tv_table_init(&block->table, schema);
    block->sparse = tv_alloc_zeroed(schema->n_fields, sizeof *block->sparse);
    return block->sparse != NULL;
}

static void empty_column(struct tv_sparse_column *column)
{
    tv_table_release(&column->values);
    tv_free(column->rows);
    *column = (struct tv_sparse_column){0};
}

void tv_block_release(struct tv_block *block)
{
    for (size_t i = 0; block->sparse && i < block->schema->n_fields; i++)
        empty_column(&block->sparse[i]);
    tv_free(block->sparse);
    tv_table_release(&block->table);
    *block = (struct tv_block){0};
}

/* Makes the list of rows explicit, with room for so many more. */
static bool list_rows(struct tv_sparse_column *column, size_t n_more)
{
    const size_t n_values = column->values.n_rows, n_listed = column->rows ? n_values : 0;
    if (!tv_reserve(&column->rows, &column->capacity, n_values + n_more, sizeof *column->rows)) return false;
    for (size_t i = n_listed; i < n_values; i++)
        column->rows[i] = (uint32_t)i;
    return true;
}

/* `values` is one column, with the rows selected that are not null. Its row i is the block's i + shift. */
static tv_status add_values(struct tv_sparse_column *column, struct tv_field *field,
                            const struct tv_batch *values, uint32_t shift, struct tv_error *err)
{
    const size_t n_before = column->values.n_rows, count = values->n_selected;
    if (!column->values.columns)
        TV_NEED(tv_table_init(&column->values, &(struct tv_schema){1, field, 0}), err);
    if (column->rows || values->selection[count - 1] + shift != n_before + count - 1) {
        TV_NEED(list_rows(column, count), err);
        for (size_t i = 0; i < count; i++)
            column->rows[n_before + i] = values->selection[i] + shift;
    }
    return tv_table_append(&column->values, values, err);
}

static tv_status add_sparse(struct tv_block *block, const struct tv_batch *batch, size_t first, size_t n_rows,
                            struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, sizeof *rows);
    TV_NEED(rows, err);
    for (size_t c = 0; c < block->schema->n_fields; c++) {
        const struct tv_vector *const vector = batch->columns[c];
        if (tv_vector_is_constant_null(vector)) continue;
        const uint8_t *const valid = vector->form == TV_CONSTANT ? NULL : vector->valid;
        struct tv_batch values = {batch->n_rows, 1, &batch->columns[c], .selection = rows};
        for (size_t row = first; row < first + n_rows; row++) {
            rows[values.n_selected] = (uint32_t)row;
            values.n_selected += !valid || valid[row];
        }
        if (values.n_selected > 0)
            TV_TRY(add_values(&block->sparse[c], &block->schema->fields[c], &values,
                              (uint32_t)(block->n_rows - first), err));
    }
    return TV_OK;
}

tv_status tv_block_fill(struct tv_block *block, const struct tv_batch *batch, size_t *next,
                        struct tv_error *err)
{
    const size_t first = *next;
    struct tv_batch fitting = *batch;
    fitting.n_rows = first + TV_MIN(batch->n_rows - first, block->limit.n_rows - block->n_rows);
    size_t budget = block->limit.n_bytes - block->n_bytes;
    const size_t n_rows = tv_batch_spend(&fitting, first, block->limit.weights, &budget);
    if (block->sparse) {
        TV_TRY(add_sparse(block, batch, first, n_rows, err));
    } else {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, n_rows, &part), err);
        TV_TRY(tv_table_append(&block->table, &part, err));
    }
    block->n_bytes = block->limit.n_bytes - budget;
    block->n_rows += n_rows;
    *next += n_rows;
    return TV_OK;
}

/* What a packed column of a block holds. A vector takes kilobytes, so the values become one only when they
 * are unpacked. */
struct spread {
    struct tv_shared shared;
    struct tv_sparse_column column;
    struct tv_batch values;
    size_t n_rows;
};

static void destroy_spread(struct tv_shared *shared)
{
    struct spread *const spread = (struct spread *)shared;
    empty_column(&spread->column);
    tv_batch_release(&spread->values);
    tv_free(spread);
}

static tv_status spread_out(const struct tv_packed *packed, struct tv_vector **out, struct tv_error *err)
{
    struct spread *const spread = (struct spread *)packed->detail;
    if (spread->values.n_rows == 0) TV_TRY(tv_table_finish(&spread->column.values, &spread->values, err));
    const size_t n_values = spread->values.n_rows;
    TV_NEED(*out =
                tv_vector_scatter(spread->values.columns[0], spread->column.rows, n_values, spread->n_rows),
            err);
    uint8_t *const valid = tv_vector_validity(*out);
    TV_NEED(valid, err);
    memset(valid, 0, spread->n_rows);
    for (size_t i = 0; i < n_values; i++)
        valid[spread->column.rows[i]] = 1;
    return TV_OK;
}

static tv_status finish_column(struct tv_sparse_column *column, enum tv_storage storage, size_t n_rows,
                               struct tv_vector **out, struct tv_error *err)
{
    if (column->values.n_rows == n_rows) {
        TV_AUTO_BATCH struct tv_batch values = {0};
        TV_TRY(tv_table_finish(&column->values, &values, err));
        *out = tv_vector_move(&values.columns[0]);
        return TV_OK;
    }
    TV_NEED(list_rows(column, 0) && (*out = tv_vector_shell(storage, TV_PACKED, n_rows)), err);
    struct spread *const spread = tv_alloc(1, sizeof *spread);
    TV_NEED(spread, err);
    *spread = (struct spread){.column = *column, .n_rows = n_rows};
    *column = (struct tv_sparse_column){0};
    tv_shared_init(&spread->shared, destroy_spread);
    (*out)->owner = &spread->shared;
    (*out)->packed = (struct tv_packed){.detail = spread, .unpack = spread_out};
    return TV_OK;
}

tv_status tv_block_finish(struct tv_block *block, struct tv_batch *out, struct tv_error *err)
{
    const size_t n_rows = block->n_rows;
    block->n_rows = block->n_bytes = 0;
    if (!block->sparse) return tv_table_finish(&block->table, out, err);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    TV_NEED(tv_batch_init(&batch, block->schema->n_fields, n_rows), err);
    for (size_t c = 0; c < batch.n_columns; c++) {
        const enum tv_storage storage = tv_type_storage(&block->schema->fields[c].type);
        if (block->sparse[c].values.n_rows > 0)
            TV_TRY(finish_column(&block->sparse[c], storage, n_rows, &batch.columns[c], err));
        else
            TV_NEED(batch.columns[c] = tv_nulls_get(&nulls, storage, n_rows), err);
        empty_column(&block->sparse[c]);
    }
    *out = tv_batch_move(&batch);
    return TV_OK;
}
