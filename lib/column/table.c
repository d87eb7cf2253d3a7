#include "column/table.h"

struct tv_table_column {
    enum tv_storage storage;
    char *values;   /* NULL until the first value comes */
    uint8_t *valid; /* NULL until the first null may */
    struct tv_arena heap;
    /* The last dictionary seen, with its long text in the heap, so that rows share one copy. */
    uint64_t dictionary_id;
    tv_str *entries;
};

bool tv_table_init(struct tv_table *table, const struct tv_schema *schema)
{
    *table = (struct tv_table){.n_columns = schema->n_fields};
    table->columns = tv_alloc_zeroed(schema->n_fields + 1, sizeof *table->columns);
    if (!table->columns) return false;
    for (size_t i = 0; i < schema->n_fields; i++)
        table->columns[i].storage = tv_type_storage(&schema->fields[i].type);
    table->columns[schema->n_fields].storage = TV_STORE_I64;
    return true;
}

static void empty(struct tv_table *table)
{
    for (size_t i = 0; table->columns && i <= table->n_columns; i++) {
        struct tv_table_column *const column = &table->columns[i];
        tv_free(column->values);
        tv_free(column->valid);
        tv_free(column->entries);
        tv_arena_release(&column->heap);
        *column = (struct tv_table_column){.storage = column->storage};
    }
    table->n_rows = table->capacity = 0;
}

void tv_table_release(struct tv_table *table)
{
    empty(table);
    tv_free(table->columns);
    *table = (struct tv_table){0};
}

static bool grow(struct tv_table_column *column, size_t capacity)
{
    if (!column->values) return true;
    char *const values = tv_realloc(column->values, capacity, tv_storage_width(column->storage));
    if (!values) return false;
    column->values = values;
    if (!column->valid) return true;
    uint8_t *const valid = tv_realloc(column->valid, capacity, 1);
    if (valid) column->valid = valid;
    return valid != NULL;
}

static tv_status reserve_rows(struct tv_table *table, size_t n_more, struct tv_error *err)
{
    if (n_more > TV_TABLE_MAX_ROWS - table->n_rows)
        return tv_fail(err, TV_ERR_CAPACITY, "cannot hold more than %zu rows at once", TV_TABLE_MAX_ROWS);
    if (table->n_rows + n_more <= table->capacity) return TV_OK;
    const size_t capacity = TV_MAX(table->n_rows + n_more, table->capacity + table->capacity / 2);
    for (size_t i = 0; i <= table->n_columns; i++)
        TV_NEED(grow(&table->columns[i], capacity), err);
    table->capacity = capacity;
    return TV_OK;
}

/* Readies a column for n_rows more, all valid so far. Only origins can start late; earlier rows then hold
 * 0. */
static bool prepare(const struct tv_table *table, struct tv_table_column *column, size_t n_rows,
                    bool may_be_null)
{
    const size_t width = tv_storage_width(column->storage);
    if (!column->values) {
        column->values = tv_alloc(table->capacity, width);
        if (!column->values) return false;
        memset(column->values, 0, table->n_rows * width);
    }
    if (may_be_null && !column->valid) {
        column->valid = tv_alloc(table->capacity, 1);
        if (!column->valid) return false;
        memset(column->valid, 1, table->n_rows);
    }
    if (column->valid) memset(column->valid + table->n_rows, 1, n_rows);
    return true;
}

static bool own_text(tv_str *values, size_t n_values, struct tv_arena *heap)
{
    if (!tv_str_any_long(values, n_values)) return true;
    size_t n_bytes = 0;
    for (size_t i = 0; i < n_values; i++)
        n_bytes += tv_str_is_long(&values[i]) ? tv_str_size(&values[i]) : 0;
    char *to = tv_arena_bytes(heap, n_bytes);
    if (!to) return false;
    for (size_t i = 0; i < n_values; i++) {
        if (!tv_str_is_long(&values[i])) continue;
        values[i].pointer = memcpy(to, values[i].pointer, tv_str_size(&values[i]));
        to += tv_str_size(&values[i]);
    }
    return true;
}

static bool own_dictionary(struct tv_table_column *column, const struct tv_vector *dictionary)
{
    if (column->dictionary_id == dictionary->id) return true;
    tv_free(column->entries);
    column->dictionary_id = 0;
    column->entries = tv_alloc(dictionary->n_rows, sizeof *column->entries);
    if (!column->entries) return false;
    memcpy(column->entries, dictionary->str, dictionary->n_rows * sizeof *column->entries);
    if (!own_text(column->entries, dictionary->n_rows, &column->heap)) return false;
    column->dictionary_id = dictionary->id;
    return true;
}

/* Long text is copied once for each distinct value that the vector's form shows, else once for each row. */
static bool gather_text(struct tv_table_column *column, const struct tv_vector *vector,
                        const struct tv_batch *batch, tv_str *values, uint8_t *valid)
{
    const struct tv_vector *const dictionary = vector->dictionary;
    struct tv_vector view = {.storage = TV_STORE_STR,
                             .form = vector->form,
                             .n_rows = vector->n_rows,
                             .values = vector->values,
                             .valid = vector->valid};
    struct tv_vector entries = {0};
    tv_str constant;
    if (vector->form == TV_CONSTANT) {
        constant = vector->str[0];
        if (!tv_str_own(&constant, &column->heap)) return false;
        view.str = &constant;
    } else if (vector->form == TV_DICTIONARY &&
               (dictionary->id == column->dictionary_id || dictionary->n_rows <= batch->n_selected)) {
        if (!own_dictionary(column, dictionary)) return false;
        entries.str = column->entries;
        entries.n_rows = dictionary->n_rows;
        view.dictionary = &entries;
    } else {
        tv_vector_gather(vector, batch->selection, batch->n_selected, values, valid);
        return own_text(values, batch->n_selected, &column->heap);
    }
    tv_vector_gather(&view, batch->selection, batch->n_selected, values, valid);
    return true;
}

static bool append_vector(const struct tv_table *table, struct tv_table_column *column,
                          const struct tv_vector *vector, const struct tv_batch *batch)
{
    if (column->storage == TV_STORE_NONE || (!vector && !column->values)) return true;
    if (!prepare(table, column, batch->n_selected, vector && vector->valid)) return false;
    const size_t width = tv_storage_width(column->storage);
    void *const values = column->values + table->n_rows * width;
    uint8_t *const valid = column->valid ? column->valid + table->n_rows : NULL;
    if (!vector || vector->storage == TV_STORE_NONE) memset(values, 0, batch->n_selected * width);
    if (!vector) return true;
    if (vector->storage == TV_STORE_STR) return gather_text(column, vector, batch, values, valid);
    tv_vector_gather(vector, batch->selection, batch->n_selected, values, valid);
    return true;
}

tv_status tv_table_append(struct tv_table *table, const struct tv_batch *batch, struct tv_error *err)
{
    if (batch->n_selected == 0) return TV_OK;
    TV_TRY(reserve_rows(table, batch->n_selected, err));
    for (size_t i = 0; i < table->n_columns; i++)
        TV_NEED(append_vector(table, &table->columns[i], batch->columns[i], batch), err);
    TV_NEED(append_vector(table, &table->columns[table->n_columns], batch->origins, batch), err);
    table->n_rows += batch->n_selected;
    return TV_OK;
}

tv_status tv_table_append_row(struct tv_table *table, const union tv_cell *const *cells, struct tv_error *err)
{
    const struct tv_batch row = {.n_rows = 1, .n_selected = 1};
    TV_TRY(reserve_rows(table, 1, err));
    for (size_t i = 0; i < table->n_columns; i++) {
        struct tv_table_column *const column = &table->columns[i];
        union tv_cell cell = {.i128 = 0};
        uint8_t null = 0;
        if (cells[i]) memcpy(&cell, cells[i], tv_storage_width(column->storage));
        const struct tv_vector value = {.storage = column->storage,
                                        .form = TV_CONSTANT,
                                        .values = &cell,
                                        .valid = cells[i] ? NULL : &null};
        TV_NEED(append_vector(table, column, &value, &row), err);
    }
    TV_NEED(append_vector(table, &table->columns[table->n_columns], NULL, &row), err);
    table->n_rows++;
    return TV_OK;
}

static struct tv_vector *finish_column(struct tv_table_column *column, size_t n_rows)
{
    if (!column->values) return tv_vector_new(column->storage, 0);
    TV_AUTO_VECTOR struct tv_vector *vector = tv_vector_shell(column->storage, TV_FLAT, n_rows);
    if (!vector) return NULL;
    vector->heap = column->heap;
    column->heap = (struct tv_arena){0};
    vector->values = column->values;
    column->values = NULL;
    if (!tv_arena_defer(&vector->heap, tv_free, vector->values)) return NULL;
    if (column->valid && memchr(column->valid, 0, n_rows)) {
        vector->valid = column->valid;
        column->valid = NULL;
        if (!tv_arena_defer(&vector->heap, tv_free, vector->valid)) return NULL;
    }
    return tv_vector_move(&vector);
}

tv_status tv_table_finish(struct tv_table *table, struct tv_batch *out, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch batch = {0};
    bool done = tv_batch_init(&batch, table->n_columns, table->n_rows);
    for (size_t i = 0; done && i < table->n_columns; i++)
        done = tv_vector_replace(&batch.columns[i], finish_column(&table->columns[i], table->n_rows));
    struct tv_table_column *const origins = &table->columns[table->n_columns];
    if (done && origins->values)
        done = tv_vector_replace(&batch.origins, finish_column(origins, table->n_rows));
    empty(table);
    TV_NEED(done, err);
    *out = tv_batch_move(&batch);
    return TV_OK;
}
