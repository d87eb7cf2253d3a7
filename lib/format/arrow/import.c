#include "format/arrow/import.h"
#include "column/bits.h"
#include "format/json/join.h"

#define VIEW_BYTES 16
#define VIEW_INLINE_BYTES 12

enum { VALIDITY, VALUES, FIRST_TEXT };

/* Some rows of one array. */
struct slice {
    const struct tv_arrow_array *array;
    size_t first;
    size_t n_rows;
};

static tv_status fail_buffer(struct tv_error *err)
{
    return tv_fail_corrupt(err, "a buffer is too short for its rows");
}

static tv_status fail_text(struct tv_error *err)
{
    return tv_fail_corrupt(err, "a text lies outside its buffer");
}

static size_t end_row(const struct slice *slice)
{
    return slice->array->offset + slice->first + slice->n_rows;
}

static bool holds(const struct slice *slice, size_t buffer, size_t n_items, size_t width)
{
    const struct tv_arrow_array *array = slice->array;
    return buffer < array->n_buffers && array->buffers[buffer].bytes &&
           n_items <= array->buffers[buffer].size / width;
}

/* The slice's first item in the buffer of values, or NULL if that lacks any of them or of n_extra more. */
static const char *items(const struct slice *slice, size_t width, size_t n_extra)
{
    if (!holds(slice, VALUES, end_row(slice) + n_extra, width)) return NULL;
    return slice->array->buffers[VALUES].bytes + (end_row(slice) - slice->n_rows) * width;
}

static bool read_bits(const struct slice *slice, size_t buffer, uint8_t *bytes)
{
    if (!holds(slice, buffer, (end_row(slice) + 7) / 8, 1)) return false;
    tv_bits_to_bytes(slice->array->buffers[buffer].bytes, end_row(slice) - slice->n_rows, slice->n_rows,
                     bytes);
    return true;
}

/* Adds the slice's nulls to those that the vector has. */
static tv_status add_nulls(const struct slice *slice, struct tv_vector *vector, struct tv_error *err)
{
    if (!slice->array->has_nulls) return TV_OK;
    TV_AUTO_FREE uint8_t *own = tv_alloc(slice->n_rows, 1);
    uint8_t *valid = tv_vector_validity(vector);
    TV_NEED(own && valid, err);
    if (!read_bits(slice, VALIDITY, own)) return fail_buffer(err);
    for (size_t i = 0, n = slice->n_rows; i < n; i++)
        valid[i] &= own[i];
    return TV_OK;
}

/* The same bytes, where they last as long as the vector and are followed by padding; NULL without memory. */
static const char *lasting(const struct slice *slice, const char *bytes, size_t n_bytes,
                           struct tv_vector *vector)
{
    if (slice->array->owner) return tv_vector_keep(vector, slice->array->owner) ? bytes : NULL;
    return tv_arena_text(&vector->heap, bytes, n_bytes);
}

TV_INLINE uint64_t offset_at(const char *offsets, size_t width, size_t i)
{
    return width == sizeof(uint32_t) ? tv_load_u32(offsets + i * width) : tv_load_u64(offsets + i * width);
}

TV_INLINE tv_status read_texts(const struct slice *slice, size_t width, struct tv_vector *vector,
                               struct tv_error *err)
{
    const size_t n = slice->n_rows;
    const char *offsets = items(slice, width, 1);
    if (!offsets) return fail_buffer(err);
    const uint64_t first = offset_at(offsets, width, 0), end = offset_at(offsets, width, n);
    if (first > end || (first < end && !holds(slice, FIRST_TEXT, end, 1))) return fail_text(err);
    if (first == end) {
        memset(vector->str, 0, n * sizeof *vector->str);
        return TV_OK;
    }
    const char *bytes = lasting(slice, slice->array->buffers[FIRST_TEXT].bytes + first, end - first, vector);
    TV_NEED(bytes, err);
    tv_str *restrict texts = vector->str;
    uint64_t start = first;
    for (size_t i = 0; i < n; i++) {
        const uint64_t next = offset_at(offsets, width, i + 1);
        if (TV_UNLIKELY(next < start || next > end)) return fail_text(err);
        if (TV_UNLIKELY(next - start > TV_STR_MAX_BYTES))
            return tv_fail(err, TV_ERR_CAPACITY, "a text has more than %zu bytes", TV_STR_MAX_BYTES);
        texts[i] = tv_str_view_padded(bytes + (start - first), next - start);
        start = next;
    }
    return TV_OK;
}

static tv_status read_views(const struct slice *slice, struct tv_vector *vector, struct tv_error *err)
{
    const struct tv_arrow_array *array = slice->array;
    const char *view = items(slice, VIEW_BYTES, 0);
    if (!view) return fail_buffer(err);
    TV_NEED(!array->owner || tv_vector_keep(vector, array->owner), err);
    for (size_t i = 0; i < slice->n_rows; i++, view += VIEW_BYTES) {
        if (vector->valid && !vector->valid[i]) continue;
        const size_t size = tv_load_u32(view);
        const char *bytes = view + sizeof(uint32_t);
        if (size > VIEW_INLINE_BYTES) {
            const size_t buffer = FIRST_TEXT + (size_t)tv_load_u32(view + 8), offset = tv_load_u32(view + 12);
            if (size > TV_STR_MAX_BYTES || !holds(slice, buffer, offset + size, 1)) return fail_text(err);
            bytes = array->buffers[buffer].bytes + offset;
        }
        if (array->owner)
            vector->str[i] = tv_str_view_padded(bytes, size);
        else
            TV_NEED(tv_vector_set_text(vector, i, bytes, size), err);
    }
    return TV_OK;
}

static tv_status read_fixed(const struct slice *slice, const struct tv_wire *wire, struct tv_vector *vector,
                            struct tv_error *err)
{
    const char *bytes = items(slice, wire->width, 0);
    if (!bytes) return fail_buffer(err);
    if (wire->kind == TV_WIRE_FIXED_TEXT) bytes = lasting(slice, bytes, slice->n_rows * wire->width, vector);
    TV_NEED(bytes, err);
    tv_wire_decode(wire, bytes, slice->n_rows, vector->values);
    return TV_OK;
}

/* Fills a new vector, which has the nulls of the structs around it. */
static tv_status read_values(const struct slice *slice, enum tv_arrow_layout layout,
                             const struct tv_wire *wire, struct tv_vector *vector, struct tv_error *err)
{
    if (slice->n_rows == 0) return TV_OK;
    TV_TRY(add_nulls(slice, vector, err));
    if (layout == TV_ARROW_FIXED)
        TV_TRY(read_fixed(slice, wire, vector, err));
    else if (layout == TV_ARROW_OFFSETS)
        TV_TRY(read_texts(slice, sizeof(uint32_t), vector, err));
    else if (layout == TV_ARROW_LONG_OFFSETS)
        TV_TRY(read_texts(slice, sizeof(uint64_t), vector, err));
    else if (layout == TV_ARROW_VIEWS)
        TV_TRY(read_views(slice, vector, err));
    else if (!read_bits(slice, VALUES, vector->u8))
        return fail_buffer(err);
    tv_vector_settle_nulls(vector);
    return TV_OK;
}

/* Replaces indices by the values that they stand for. */
static tv_status look_up(struct tv_vector *dictionary, struct tv_vector **vector, struct tv_error *err)
{
    const struct tv_vector *indices = *vector;
    const size_t n = indices->n_rows, n_entries = dictionary->n_rows;
    /* The dictionary of a coded vector has an entry, and no null. */
    const bool stays_coded = n_entries > 0 && !dictionary->valid;
    TV_AUTO_VECTOR struct tv_vector *coded = stays_coded ? tv_vector_coded(dictionary, n) : NULL;
    TV_AUTO_FREE uint32_t *rows = stays_coded ? NULL : tv_alloc(n, sizeof *rows);
    TV_NEED(coded || rows, err);
    uint32_t *restrict codes = coded ? coded->codes : rows;
    for (size_t i = 0; i < n; i++) {
        const bool valid = !indices->valid || indices->valid[i];
        if (valid && (uint64_t)indices->i64[i] >= n_entries)
            return tv_fail_corrupt(err, "an index lies outside its dictionary");
        codes[i] = valid || stays_coded ? (uint32_t)indices->i64[i] : TV_NULL_ROW;
    }
    if (coded && indices->valid) {
        TV_NEED(tv_vector_validity(coded), err);
        memcpy(coded->valid, indices->valid, n);
    }
    TV_NEED(tv_vector_replace(vector,
                              coded ? tv_vector_move(&coded) : tv_vector_take_or_null(dictionary, rows, n)),
            err);
    return TV_OK;
}

static void check_nulls(const struct tv_stored *column, const struct tv_vector *vector,
                        struct tv_misfit *misfit)
{
    const uint8_t *const null =
        vector->valid && !column->nullable ? memchr(vector->valid, 0, vector->n_rows) : NULL;
    if (null)
        tv_misfit_note(misfit, column, (size_t)(null - vector->valid),
                       "is null, though the schema allows none");
}

static tv_status import_column(const struct tv_arrow_records *records, size_t index, size_t first,
                               size_t n_rows, struct tv_vector **out, struct tv_misfit *misfit,
                               struct tv_error *err)
{
    const struct tv_arrow_node *nodes = records->fields->nodes, *node = &nodes[index];
    const struct tv_stored *column = &records->fields->columns[node->column];
    const struct tv_wire *wire = node->coded ? &node->indices : &column->wire;
    *out = tv_vector_new(tv_wire_storage(wire), n_rows);
    TV_NEED(*out, err);
    for (size_t around = node->parent; around != TV_ARROW_TOP && nodes[around].layout == TV_ARROW_STRUCT;
         around = nodes[around].parent)
        TV_TRY(add_nulls(&(struct slice){&records->arrays[around], first, n_rows}, *out, err));
    const struct slice slice = {&records->arrays[index], first, n_rows};
    TV_TRY(read_values(&slice, node->coded ? TV_ARROW_FIXED : node->layout, wire, *out, err));
    TV_TRY(node->coded ? look_up(slice.array->dictionary, out, err)
                       : tv_stored_finish(column, out, misfit, err));
    check_nulls(column, *out, misfit);
    return TV_OK;
}

/* Sets a list's offsets, from 0, and gives the first of its items. */
static tv_status read_offsets(const struct slice *slice, const struct tv_arrow_node *node,
                              struct tv_array *out, size_t *first_item, struct tv_error *err)
{
    const size_t n = slice->n_rows,
                 width = node->layout == TV_ARROW_LIST ? sizeof(uint32_t) : sizeof(uint64_t);
    const bool is_stored = node->layout != TV_ARROW_FIXED_LIST && n > 0;
    const char *const offsets = is_stored ? items(slice, width, 1) : NULL;
    if (is_stored && !offsets) return fail_buffer(err);
    *first_item = offsets ? offset_at(offsets, width, 0) : (end_row(slice) - n) * node->list_size;
    TV_NEED(out->offsets = tv_alloc(n + 1, sizeof *out->offsets), err);
    out->offsets[0] = 0;
    for (size_t i = 1; i <= n; i++) {
        const uint64_t end = offsets ? offset_at(offsets, width, i) : *first_item + i * node->list_size;
        if (end < *first_item || end - *first_item < out->offsets[i - 1])
            return tv_fail_corrupt(err, "a list ends before it starts");
        if (end - *first_item > TV_MAX_ITEMS) return tv_fail_items(err);
        out->offsets[i] = (uint32_t)(end - *first_item);
    }
    return TV_OK;
}

/* A list on its way. */
struct list_import {
    const struct tv_arrow_records *records;
    size_t index; /* of its node */
    struct tv_arrays arrays;
    struct tv_misfit *misfit;
};

static tv_status import_values(const struct list_import *job, size_t index, const struct slice *slice,
                               struct tv_error *err)
{
    const struct tv_arrow_fields *const fields = job->records->fields;
    struct tv_array *const array = &job->arrays.at[index - job->index];
    const struct tv_stored *const list = &fields->columns[fields->nodes[job->index].column];
    const enum tv_storage storage = tv_type_storage(&list->list[index - job->index].field.type);
    if (slice->n_rows == 0 || storage == TV_STORE_NONE) {
        TV_NEED(array->values = tv_vector_new(storage, 0), err);
        return TV_OK;
    }
    if (!holds(slice, VALUES, end_row(slice) / 8, 1)) return fail_buffer(err);
    struct tv_misfit own = {0};
    TV_TRY(import_column(job->records, index, slice->first, slice->n_rows, &array->values, &own, err));
    if (own.why)
        tv_misfit_note(job->misfit, list,
                       tv_arrays_top_row(list->list, job->arrays.at, index - job->index, own.row), own.why);
    return TV_OK;
}

static tv_status import_part(const struct list_import *job, size_t index, size_t first, size_t n_rows,
                             struct tv_error *err)
{
    const struct tv_arrow_node *const nodes = job->records->fields->nodes, *const node = &nodes[index];
    const struct slice slice = {&job->records->arrays[index], first, n_rows};
    struct tv_array *const array = &job->arrays.at[index - job->index];
    if (n_rows > 0 && (first > TV_MAX_STORED_ROWS || first + n_rows > slice.array->n_rows))
        return tv_fail_corrupt(err, "a list's items lie outside their array");
    array->n_rows = n_rows;
    if (node->shape.kind == TV_SHAPE_VALUE) return import_values(job, index, &slice, err);

    TV_AUTO_VECTOR struct tv_vector *nulls = tv_vector_shell(TV_STORE_U8, TV_FLAT, n_rows);
    TV_NEED(nulls, err);
    if (n_rows > 0) TV_TRY(add_nulls(&slice, nulls, err));
    for (size_t around = node->parent; index == job->index && around != TV_ARROW_TOP;
         around = nodes[around].parent)
        TV_TRY(add_nulls(&(struct slice){&job->records->arrays[around], first, n_rows}, nulls, err));
    if (nulls->valid) {
        TV_NEED(array->valid = tv_alloc(n_rows, 1), err);
        memcpy(array->valid, nulls->valid, n_rows);
    }
    if (node->shape.kind == TV_SHAPE_LIST) {
        TV_TRY(read_offsets(&slice, node, array, &first, err));
        n_rows = array->offsets[n_rows];
    }
    for (size_t child = index + 1; child < index + node->shape.n_nodes; child += nodes[child].shape.n_nodes)
        TV_TRY(import_part(job, child, first, n_rows, err));
    return TV_OK;
}

static tv_status import_list(const struct tv_arrow_records *records, size_t index, size_t first,
                             size_t n_rows, struct tv_vector **out, struct tv_misfit *misfit,
                             struct tv_error *err)
{
    const struct tv_stored *const column = &records->fields->columns[records->fields->nodes[index].column];
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_NEED(tv_arrays_init(&arrays, column->list->n_nodes), err);
    TV_TRY(import_part(&(struct list_import){records, index, arrays, misfit}, index, first, n_rows, err));
    TV_TRY(tv_json_join(column->list, arrays.at, NULL, n_rows, out, err));
    check_nulls(column, *out, misfit);
    return TV_OK;
}

tv_status tv_arrow_push(const struct tv_arrow_records *records, size_t batch_rows,
                        const struct tv_read_hints *hints, struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_arrow_fields *fields = records->fields;
    tv_meter_add(hints->meter, TV_BATCHES_READ, 1);
    for (size_t first = records->first_row; first < records->end_row; first += batch_rows) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_NEED(tv_batch_init(&batch, fields->n_columns, TV_MIN(batch_rows, records->end_row - first)), err);
        struct tv_misfit misfit = {0};
        for (size_t node = 0; node < fields->n_nodes; node++) {
            const size_t c = fields->nodes[node].column;
            if (c >= fields->n_columns || records->schema->fields[c].type.id == TV_NULL) continue;
            TV_TRY(tv_in_column((fields->columns[c].list ? import_list : import_column)(
                                    records, node, first, batch.n_rows, &batch.columns[c], &misfit, err),
                                records->input_name, "record batch", records->index, &fields->columns[c],
                                err));
        }
        TV_TRY(tv_stored_push(&batch, records->n_before + first, &misfit, records->input_name, hints, next,
                              err));
    }
    return TV_OK;
}

tv_status tv_arrow_import_dictionary(const struct tv_arrow_fields *fields, size_t node,
                                     const struct tv_arrow_array *array, size_t n_values,
                                     struct tv_vector **out, struct tv_error *err)
{
    const struct tv_stored *column = &fields->columns[fields->nodes[node].column];
    const struct slice slice = {array, 0, n_values};
    if (n_values > INT32_MAX)
        return tv_fail(err, TV_ERR_CAPACITY, "a dictionary has more than %d values", INT32_MAX);
    if (n_values > 0 && !holds(&slice, VALUES, n_values / 8, 1)) return fail_buffer(err);
    *out = tv_vector_new(tv_wire_storage(&column->wire), n_values);
    TV_NEED(*out, err);
    TV_TRY(read_values(&slice, fields->nodes[node].layout, &column->wire, *out, err));
    return tv_stored_finish_dictionary(column, out, err);
}

tv_status tv_arrow_set_levels(struct tv_arena *arena, struct tv_arrow_fields *fields, size_t node,
                              const struct tv_vector *values, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *levels =
        tv_vector_new(TV_STORE_STR, tv_count_valid(values->valid, values->n_rows));
    TV_NEED(levels, err);
    for (size_t i = 0, n = 0; i < values->n_rows; i++)
        if (!values->valid || values->valid[i]) levels->str[n++] = values->str[i];
    TV_TRY(tv_stored_set_levels(arena, &fields->columns[fields->nodes[node].column], levels, err));
    fields->nodes[node].needs_levels = false;
    return TV_OK;
}
