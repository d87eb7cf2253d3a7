#include "exec/pivot/grid.h"

#include "exec/collect.h"

#define INDEX_BYTES 24

/* The low bit is a cell's validity. */
enum mark { UNSET = 0, SET_TO_NULL = 2, SET_TO_VALUE = 3 };

struct tv_grid_column {
    char *values; /* zero where unset */
    uint8_t *marks;
    size_t n_rows; /* later rows are unset */
    size_t values_capacity;
    size_t marks_capacity;
};

void tv_grid_release(void *opaque)
{
    struct tv_grid *const grid = opaque;
    for (size_t c = 0; c < grid->n_columns; c++) {
        tv_free(grid->columns[c].values);
        tv_free(grid->columns[c].marks);
    }
    tv_free(grid->columns);
    tv_key_table_free(grid->ids);
    tv_arena_release(&grid->text);
    *grid = (struct tv_grid){.shape = grid->shape};
}

static bool add_columns(struct tv_grid *grid, size_t n_columns)
{
    if (!tv_reserve(&grid->columns, &grid->capacity, n_columns, sizeof *grid->columns)) return false;
    for (; grid->n_columns < n_columns; grid->n_columns++)
        grid->columns[grid->n_columns] = (struct tv_grid_column){0};
    return true;
}

static bool lengthen(struct tv_grid_column *column, size_t n_rows, size_t width)
{
    if (!tv_reserve(&column->values, &column->values_capacity, n_rows, TV_MAX(width, 1)) ||
        !tv_reserve(&column->marks, &column->marks_capacity, n_rows, 1))
        return false;
    memset(column->values + column->n_rows * width, 0, (n_rows - column->n_rows) * width);
    memset(column->marks + column->n_rows, UNSET, n_rows - column->n_rows);
    column->n_rows = n_rows;
    return true;
}

static bool own_text(struct tv_grid *grid, tv_str *text)
{
    if (!tv_str_is_long(text)) return true;
    grid->text_bytes += tv_str_size(text);
    return tv_str_own(text, &grid->text);
}

TV_INLINE bool set_cells(struct tv_grid *grid, const struct tv_batch *cells, const uint32_t *rows,
                         size_t *repeated, size_t width)
{
    const int64_t *const numbers = cells->columns[grid->shape->ids.count]->i64;
    const struct tv_vector *const input = cells->columns[grid->shape->ids.count + 1];
    const char *const values = input->values;
    const uint8_t *const valid = input->valid;
    struct tv_grid_column *const columns = grid->columns;
    for (size_t i = 0, n_rows = cells->n_rows; i < n_rows; i++) {
        struct tv_grid_column *const column = &columns[numbers[i]];
        const size_t row = rows[i];
        if (TV_UNLIKELY(row >= column->n_rows) && !lengthen(column, grid->n_rows, width)) return false;
        if (TV_UNLIKELY(column->marks[row] != UNSET)) {
            *repeated = i;
            break;
        }
        char *const cell = memcpy(column->values + row * width, values + i * width, width);
        column->marks[row] = width == 0 || (valid && !valid[i]) ? SET_TO_NULL : SET_TO_VALUE;
        if (width == sizeof(tv_str) && input->storage == TV_STORE_STR && !own_text(grid, (tv_str *)cell))
            return false;
    }
    return true;
}

tv_status tv_grid_add(struct tv_grid *grid, const struct tv_batch *cells, const struct tv_context *context,
                      struct tv_grid_outcome *outcome, struct tv_error *err)
{
    const struct tv_grid_shape *const shape = grid->shape;
    if (!grid->ids) grid->ids = tv_key_table_for(shape->cells, shape->ids);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(cells->n_rows, sizeof *rows);
    TV_NEED(grid->ids && rows, err);
    TV_TRY(tv_key_table_insert(grid->ids, cells->columns, cells->n_rows, rows, err));
    struct tv_batch new_ids = *cells;
    new_ids.n_columns = shape->ids.count;
    new_ids.n_selected = tv_key_table_size(grid->ids) - grid->n_rows;
    grid->key_bytes += tv_batch_flat_bytes(&new_ids) + new_ids.n_selected * INDEX_BYTES;
    grid->n_rows += new_ids.n_selected;

    const int64_t *const numbers = cells->columns[shape->ids.count]->i64;
    uint32_t last = 0;
    for (size_t i = 0; i < cells->n_rows; i++)
        last = TV_MAX(last, (uint32_t)numbers[i]);
    TV_NEED(add_columns(grid, (size_t)last + 1), err);
    const size_t width = tv_storage_width(shape->storage);
    const size_t n_bytes = grid->n_rows * grid->n_columns * (width + 1) + grid->key_bytes + grid->text_bytes;
    /* A column may double when it grows. */
    const bool fits = !context || tv_memory_allows(context, TV_MEMORY_WORK, grid->n_bytes,
                                                   n_bytes + n_bytes / 2 - grid->n_bytes);
    grid->n_bytes = n_bytes;
    *outcome = (struct tv_grid_outcome){.full = !fits, .repeated = TV_NO_ROW};
    if (outcome->full) return TV_OK;
    TV_NEED(width == sizeof(int64_t)  ? set_cells(grid, cells, rows, &outcome->repeated, sizeof(int64_t))
            : width == sizeof(tv_str) ? set_cells(grid, cells, rows, &outcome->repeated, sizeof(tv_str))
                                      : set_cells(grid, cells, rows, &outcome->repeated, width),
            err);
    return TV_OK;
}

static bool fetch_ids(const struct tv_grid *grid, const uint32_t *rows, struct tv_batch *out)
{
    for (size_t k = 0; k < grid->shape->ids.count; k++) {
        out->columns[k] = tv_key_table_column(grid->ids, k, rows, out->n_rows);
        if (!out->columns[k]) return false;
    }
    return true;
}

static struct tv_vector *fetch_column(const struct tv_grid *grid, size_t number, size_t first, size_t n_rows)
{
    const struct tv_grid_shape *const shape = grid->shape;
    const size_t width = tv_storage_width(shape->storage);
    if (width == 0 || number >= grid->n_columns || first >= grid->columns[number].n_rows)
        return tv_vector_constant(shape->storage, shape->fill, n_rows);
    const struct tv_grid_column *const column = &grid->columns[number];
    const size_t n_held = TV_MIN(n_rows, column->n_rows - first);
    const uint8_t *const marks = column->marks + first;
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new(shape->storage, n_rows);
    uint8_t *const valid = out ? tv_vector_validity(out) : NULL;
    if (!valid) return NULL;
    memcpy(out->values, column->values + first * width, n_held * width);
    for (size_t i = 0; i < n_held; i++)
        valid[i] = marks[i] & 1;
    memset(valid + n_held, 0, n_rows - n_held);
    for (size_t i = 0; shape->fill && i < n_rows; i++) {
        if (i < n_held && marks[i] != UNSET) continue;
        memcpy(out->u8 + i * width, shape->fill, width);
        valid[i] = 1;
    }
    tv_vector_settle_nulls(out);
    for (size_t i = 0; shape->storage == TV_STORE_STR && i < n_rows; i++)
        if (tv_str_is_long(&out->str[i]) && !tv_str_own(&out->str[i], &out->heap)) return NULL;
    return tv_vector_move(&out);
}

tv_status tv_grid_fetch(void *opaque, size_t first, size_t n_rows, struct tv_batch *out, struct tv_error *err)
{
    const struct tv_grid *const grid = opaque;
    const size_t n_ids = grid->shape->ids.count;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, sizeof *rows);
    TV_NEED(rows && tv_batch_init(out, n_ids + grid->shape->n_columns, n_rows), err);
    for (size_t i = 0; i < n_rows; i++)
        rows[i] = (uint32_t)(first + i);
    TV_NEED(fetch_ids(grid, rows, out), err);
    for (size_t c = 0; c < grid->shape->n_columns; c++)
        TV_NEED(out->columns[n_ids + c] = fetch_column(grid, c, first, n_rows), err);
    return TV_OK;
}

static bool is_set(const struct tv_grid_column *column, size_t row)
{
    return row < column->n_rows && column->marks[row] != UNSET;
}

tv_status tv_grid_cells(const struct tv_grid *grid, size_t first, size_t n_rows, struct tv_batch *out,
                        struct tv_error *err)
{
    const size_t n_ids = grid->shape->ids.count;
    const size_t width = tv_storage_width(grid->shape->storage);
    size_t n_cells = 0;
    for (size_t c = 0; c < grid->n_columns; c++)
        for (size_t row = first; row < first + n_rows; row++)
            n_cells += is_set(&grid->columns[c], row);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_cells, sizeof *rows);
    TV_NEED(rows && tv_batch_init(out, n_ids + 2, n_cells), err);
    struct tv_vector *const numbers = out->columns[n_ids] = tv_vector_new(TV_STORE_I64, n_cells);
    struct tv_vector *const values = out->columns[n_ids + 1] = tv_vector_new(grid->shape->storage, n_cells);
    TV_NEED(numbers && values, err);
    for (size_t row = first, i = 0; i < n_cells; row++) {
        for (const struct tv_grid_column *column = grid->columns; column < grid->columns + grid->n_columns;
             column++) {
            if (!is_set(column, row)) continue;
            union tv_cell cell;
            memcpy(&cell, column->values + row * width, width);
            TV_NEED(width == 0 || tv_vector_set(values, i, column->marks[row] & 1 ? &cell : NULL), err);
            numbers->i64[i] = column - grid->columns;
            rows[i++] = (uint32_t)row;
        }
    }
    TV_NEED(fetch_ids(grid, rows, out), err);
    return TV_OK;
}
