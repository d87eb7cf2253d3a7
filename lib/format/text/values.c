#include "format/text/values.h"

#include "column/print.h"
#include "column/text_facts.h"
#include "column/widen.h"

/* Lays some rows end to end, as cells are. */
static tv_status make_cells(const struct tv_vector *text, size_t first, struct tv_bytes *buffer,
                            struct tv_cells *cells, struct tv_error *err)
{
    buffer->size = 0;
    for (size_t i = 0; i < cells->count; i++) {
        const tv_str *const value = &text->str[first + i];
        const size_t size = tv_str_size(value);
        if (buffer->size + size >= UINT32_MAX)
            return tv_fail(err, TV_ERR_CAPACITY, "%zu values take more than 4 GiB", cells->count);
        char *const space = tv_bytes_reserve(buffer, size + 1);
        TV_NEED(space, err);
        if (tv_str_is_long(value))
            memcpy(space, value->pointer, size);
        else
            memcpy(space, value->bytes, sizeof *value);
        space[size] = !text->valid || text->valid[first + i] ? '"' : '\n';
        cells->spans[i] = (struct tv_span){(uint32_t)buffer->size, (uint32_t)(buffer->size + size)};
        buffer->size += size + 1;
    }
    cells->text = buffer->data;
    cells->lines = NULL;
    return TV_OK;
}

static bool own_text(struct tv_vector *vector, size_t first, size_t n_rows)
{
    for (size_t row = first; vector->storage == TV_STORE_STR && row < first + n_rows; row++)
        if (!tv_str_own(&vector->str[row], &vector->heap)) return false;
    return true;
}

tv_status tv_text_read(const struct tv_reading *reading, struct tv_vector *text, size_t n_rows,
                       enum tv_simd_level simd, struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *flat = tv_vector_flatten(text);
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(tv_type_storage(&reading->field.type), n_rows);
    TV_NEED(flat && values, err);
    TV_AUTO_BYTES struct tv_bytes buffer = {0};
    struct tv_cells cells;
    for (size_t first = 0; first < n_rows; first += cells.count) {
        cells.count = TV_MIN(n_rows - first, TV_MAX_CELLS);
        TV_TRY(make_cells(flat, first, &buffer, &cells, err));
        TV_TRY(tv_reading_convert(reading, &cells, simd, NULL, values, first, err));
        TV_NEED(own_text(values, first, cells.count), err);
    }
    *out = tv_vector_move(&values);
    return TV_OK;
}

tv_status tv_text_profile(struct tv_profile *profile, struct tv_vector *text, size_t n_rows,
                          uint64_t first_place, enum tv_simd_level simd, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *flat = tv_vector_flatten(text);
    TV_NEED(flat, err);
    TV_AUTO_BYTES struct tv_bytes buffer = {0};
    struct tv_cells cells;
    for (size_t first = 0; first < n_rows; first += cells.count) {
        cells.count = TV_MIN(n_rows - first, TV_MAX_CELLS);
        cells.first_place = first_place + first;
        TV_TRY(make_cells(flat, first, &buffer, &cells, err));
        tv_profile_add_cells(profile, &cells, simd);
    }
    return TV_OK;
}

struct tv_vector *tv_text_print(const struct tv_field *field, struct tv_vector *values, size_t n_rows)
{
    if (field->type.id == TV_STR) return tv_vector_retain(values);
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_new(TV_STORE_STR, n_rows);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t row = 0; out && row < n_rows; row++) {
        union tv_cell cell;
        const bool has_value = tv_vector_get(values, row, &cell);
        text.size = 0;
        if (has_value) tv_print_cell(&text, field, &cell);
        if (text.failed ||
            !(has_value ? tv_vector_set_text(out, row, text.data, text.size) : tv_vector_set(out, row, NULL)))
            return NULL;
    }
    return tv_vector_move(&out);
}

bool tv_text_is_among_values(tv_str text, const struct tv_field *field)
{
    const struct tv_reading reading = tv_reading_of_values(field);
    return tv_reading_takes(&reading, (struct tv_text){tv_str_data(&text), tv_str_size(&text)});
}

static bool is_single_among_doubles(const struct tv_field *from, const struct tv_field *to)
{
    return from->type.id == TV_FLOAT && to->type.id == TV_FLOAT && from->spelling.is_single &&
           !to->spelling.is_single;
}

/* The doubles that print as these 32-bit floats do. */
static struct tv_vector *as_printed(struct tv_vector *singles, size_t n_rows)
{
    TV_AUTO_VECTOR struct tv_vector *flat = tv_vector_flatten(singles);
    struct tv_vector *const out = flat ? tv_vector_new_like(flat, TV_STORE_F64, n_rows) : NULL;
    for (size_t row = 0; out && row < n_rows; row++)
        out->f64[row] = tv_single_as_printed(flat->f64[row]);
    return out;
}

bool tv_values_differ(const struct tv_field *from, const struct tv_field *to)
{
    return is_single_among_doubles(from, to) || !tv_type_equal(&from->type, &to->type) ||
           tv_type_storage(&from->type) != tv_type_storage(&to->type);
}

tv_status tv_values_convert(struct tv_vector *vector, size_t n_rows, const struct tv_field *from,
                            const struct tv_field *to, enum tv_simd_level simd, struct tv_vector **out,
                            struct tv_error *err)
{
    const bool has_rows = vector->storage != TV_STORE_NONE;
    if (has_rows && to->type.id == TV_STR && from->type.id != TV_FACTOR) {
        TV_NEED(*out = tv_text_print(from, vector, n_rows), err);
        return TV_OK;
    }
    if (has_rows && is_single_among_doubles(from, to)) {
        TV_NEED(*out = as_printed(vector, n_rows), err);
        return TV_OK;
    }
    if (!has_rows || !tv_field_has_values(from))
        return tv_vector_widen(vector, n_rows, &from->type, &to->type, out, err);
    const struct tv_reading reading = tv_reading_of_values(from);
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_text_read(&reading, vector, n_rows, simd, &values, err));
    return tv_vector_widen(values, n_rows, &reading.field.type, &to->type, out, err);
}
