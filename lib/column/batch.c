#include "column/batch.h"

bool tv_batch_init(struct tv_batch *batch, size_t n_columns, size_t n_rows)
{
    *batch = (struct tv_batch){.n_rows = n_rows, .n_selected = n_rows};
    batch->columns = tv_alloc_zeroed(n_columns, sizeof(struct tv_vector *));
    if (batch->columns) batch->n_columns = n_columns;
    return batch->columns != NULL;
}

void tv_batch_release(struct tv_batch *batch)
{
    for (size_t i = 0; i < batch->n_columns; i++)
        tv_vector_release(batch->columns[i]);
    tv_vector_release(batch->origins);
    tv_free(batch->columns);
    tv_free(batch->selection);
    *batch = (struct tv_batch){0};
}

struct tv_batch tv_batch_move(struct tv_batch *from)
{
    const struct tv_batch batch = *from;
    *from = (struct tv_batch){0};
    return batch;
}

void tv_batch_select(struct tv_batch *batch, uint32_t *rows, size_t n_rows)
{
    if (rows != batch->selection) tv_free(batch->selection);
    batch->selection = rows;
    batch->n_selected = n_rows;
    if (n_rows < batch->n_rows) return;
    tv_free(rows);
    batch->selection = NULL;
}

bool tv_batch_narrow(struct tv_batch *batch, size_t n_skipped, size_t n_kept)
{
    if (n_kept == batch->n_selected) return true;
    uint32_t *const rows = tv_alloc(n_kept, sizeof *rows);
    if (!rows) return false;
    for (size_t i = 0; i < n_kept; i++)
        rows[i] = (uint32_t)tv_batch_row(batch, n_skipped + i);
    tv_batch_select(batch, rows, n_kept);
    return true;
}

static tv_status conform_vector(const struct tv_batch *batch, struct tv_vector **vector, unsigned accepts,
                                struct tv_error *err)
{
    const bool compact = batch->selection && !(accepts & TV_ACCEPTS_SELECTION);
    if (!*vector || ((*vector)->form == TV_PACKED && (accepts & TV_ACCEPTS_PACKED) && !compact)) return TV_OK;
    TV_TRY(tv_vector_unpack(vector, err));
    if (compact)
        TV_NEED(tv_vector_replace(vector, tv_vector_take(*vector, batch->selection, batch->n_selected)), err);
    if (!(accepts & TV_ACCEPTS_ENCODED)) TV_NEED(tv_vector_replace(vector, tv_vector_flatten(*vector)), err);
    return TV_OK;
}

tv_status tv_batch_conform(struct tv_batch *batch, unsigned accepts, struct tv_error *err)
{
    if (accepts == TV_ACCEPTS_ANY) return TV_OK;
    TV_AUTO_NULLS struct tv_nulls conformed = {0};
    for (struct tv_vector **column = batch->columns; column < batch->columns + batch->n_columns; column++) {
        struct tv_vector **const shared =
            *column && tv_vector_is_constant_null(*column) ? &conformed.by_storage[(*column)->storage] : NULL;
        if (shared && *shared) {
            TV_NEED(tv_vector_replace(column, tv_vector_retain(*shared)), err);
            continue;
        }
        TV_TRY(conform_vector(batch, column, accepts, err));
        if (shared) *shared = tv_vector_retain(*column);
    }
    TV_TRY(conform_vector(batch, &batch->origins, accepts, err));
    if (batch->selection && !(accepts & TV_ACCEPTS_SELECTION)) {
        batch->n_rows = batch->n_selected;
        tv_batch_select(batch, NULL, batch->n_rows);
    }
    return TV_OK;
}

bool tv_batch_has_deferred(const struct tv_batch *batch)
{
    for (size_t i = 0; i < batch->n_columns; i++)
        if (tv_vector_is_deferred(batch->columns[i])) return true;
    return false;
}

/* A column that the batch has twice is decoded once, since its reader is slow to go back. */
static tv_status load_column(const struct tv_batch *batch, size_t column, bool keeps_places,
                             struct tv_vector **loaded, struct tv_error *err)
{
    const struct tv_vector *const deferred = batch->columns[column];
    TV_TRY(deferred->packed.load(deferred, batch->selection, batch->n_selected, keeps_places, &loaded[column],
                                 err));
    for (size_t i = 0; deferred->shared.references > 1 && i < batch->n_columns; i++)
        if (i != column && batch->columns[i] == deferred) loaded[i] = tv_vector_retain(loaded[column]);
    return TV_OK;
}

tv_status tv_batch_load(struct tv_batch *batch, const bool *wanted, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch loaded = {0};
    TV_NEED(tv_batch_init(&loaded, batch->n_columns, batch->n_selected), err);
    for (size_t i = 0; i < batch->n_columns; i++)
        if (tv_vector_is_deferred(batch->columns[i]) && !loaded.columns[i] && (!wanted || wanted[i]))
            TV_TRY(load_column(batch, i, wanted != NULL, loaded.columns, err));
    for (size_t i = 0; i < batch->n_columns; i++)
        if (loaded.columns[i])
            TV_NEED(tv_vector_replace(&batch->columns[i], tv_vector_move(&loaded.columns[i])), err);
        else if (!wanted)
            TV_TRY(conform_vector(batch, &batch->columns[i], TV_ACCEPTS_ENCODED, err));
    if (wanted) return TV_OK;
    TV_TRY(conform_vector(batch, &batch->origins, TV_ACCEPTS_ENCODED, err));
    batch->n_rows = batch->n_selected;
    tv_batch_select(batch, NULL, batch->n_rows);
    return TV_OK;
}

/* Takes `rows` or, if there is no list, slices from `first`. */
static bool cut(const struct tv_batch *batch, const uint32_t *rows, size_t first, size_t n_rows,
                struct tv_batch *out)
{
    if (!tv_batch_init(out, batch->n_columns, n_rows)) return false;
    out->position = batch->position + first;
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    for (size_t i = 0; i <= batch->n_columns; i++) {
        struct tv_vector *const from = i < batch->n_columns ? batch->columns[i] : batch->origins;
        struct tv_vector **const to = i < batch->n_columns ? &out->columns[i] : &out->origins;
        if (!from) continue;
        *to = tv_vector_is_constant_null(from) ? tv_nulls_get(&nulls, from->storage, n_rows)
              : rows                           ? tv_vector_take(from, rows, n_rows)
                                               : tv_vector_slice(from, first, n_rows);
        if (!*to) return false;
    }
    return true;
}

struct tv_vector **tv_batch_unpack_columns(struct tv_batch *batch, struct tv_columns columns,
                                           struct tv_error *err)
{
    for (size_t i = 0; i < columns.count; i++)
        if (tv_vector_unpack(&batch->columns[columns.at[i]], err) != TV_OK) return NULL;
    struct tv_vector **const list = tv_alloc(columns.count, sizeof(struct tv_vector *));
    if (!list) tv_fail_memory(err);
    for (size_t i = 0; list && i < columns.count; i++)
        list[i] = batch->columns[columns.at[i]];
    return list;
}

bool tv_batch_take(const struct tv_batch *batch, const uint32_t *rows, size_t n_rows, struct tv_batch *out)
{
    return cut(batch, rows, 0, n_rows, out);
}

bool tv_batch_slice(const struct tv_batch *batch, size_t first, size_t n_rows, struct tv_batch *out)
{
    return cut(batch, NULL, first, n_rows, out);
}

static size_t count_selected_before(const struct tv_batch *batch, size_t row)
{
    size_t low = 0;
    size_t high = batch->n_selected;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (batch->selection[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool tv_batch_part(const struct tv_batch *batch, size_t first, size_t n_rows, struct tv_batch *out)
{
    if (!tv_batch_slice(batch, first, n_rows, out)) return false;
    if (!batch->selection) return true;
    const size_t n_before = count_selected_before(batch, first);
    const size_t n_selected = count_selected_before(batch, first + n_rows) - n_before;
    uint32_t *const rows = tv_alloc(n_selected, sizeof *rows);
    if (!rows) return false;
    for (size_t i = 0; i < n_selected; i++)
        rows[i] = batch->selection[n_before + i] - (uint32_t)first;
    tv_batch_select(out, rows, n_selected);
    return true;
}

bool tv_batch_add_column(struct tv_batch *batch, struct tv_vector *vector)
{
    if (!vector) return false;
    /* Asking for a power of two lets the block stay where it is for most calls. */
    const size_t capacity = (size_t)2 << (63 - __builtin_clzll(batch->n_columns | 1));
    struct tv_vector **const columns = tv_realloc(batch->columns, capacity, sizeof(struct tv_vector *));
    if (!columns) {
        tv_vector_release(vector);
        return false;
    }
    batch->columns = columns;
    batch->columns[batch->n_columns++] = vector;
    return true;
}

struct tv_vector *tv_origins_new(size_t input, uint64_t first_row, size_t n_rows)
{
    struct tv_vector *const origins = tv_vector_new(TV_STORE_I64, n_rows);
    if (!origins) return NULL;
    const int64_t first = (int64_t)((uint64_t)input << TV_ORIGIN_ROW_BITS | first_row);
    int64_t *const values = origins->i64;
    for (size_t i = 0; i < n_rows; i++)
        values[i] = first + (int64_t)i;
    return origins;
}
