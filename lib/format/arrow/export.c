#include "format/arrow/export.h"

#include "column/bits.h"
#include "format/columnar/wire.h"

size_t tv_arrow_n_buffers(enum tv_type_id id)
{
    return id == TV_NULL ? 0 : id == TV_STR || id == TV_BYTES ? 3 : 2;
}

size_t tv_arrow_node_buffers(const struct tv_shape *node)
{
    return node->kind == TV_SHAPE_VALUE  ? tv_arrow_n_buffers(node->field.type.id)
           : node->kind == TV_SHAPE_LIST ? 2
                                         : 1;
}

/* The room for the next buffer, valid until another is added; NULL without memory. */
static void *add_buffer(struct tv_bytes *out, struct tv_arrow_extents *extents, size_t n_bytes)
{
    const size_t n_padding = -n_bytes % TV_ARROW_ALIGNMENT;
    char *space = tv_bytes_reserve(out, n_bytes + n_padding);
    if (!space) return NULL;
    memset(space + n_bytes, 0, n_padding);
    extents->offsets[extents->n_buffers] = out->size;
    extents->sizes[extents->n_buffers++] = n_bytes;
    out->size += n_bytes + n_padding;
    return space;
}

static bool add_bits(struct tv_bytes *out, struct tv_arrow_extents *extents, const uint8_t *bytes, size_t n)
{
    char *bits = add_buffer(out, extents, (n + 7) / 8);
    if (bits) tv_bytes_to_bits(bytes, n, bits);
    return bits != NULL;
}

static bool add_texts(struct tv_bytes *out, struct tv_arrow_extents *extents, const tv_str *texts, size_t n)
{
    uint64_t *offsets = add_buffer(out, extents, (n + 1) * sizeof *offsets);
    if (!offsets) return false;
    size_t n_bytes = offsets[0] = 0;
    for (size_t i = 0; i < n; i++)
        offsets[i + 1] = n_bytes += tv_str_size(&texts[i]);
    char *at = add_buffer(out, extents, n_bytes);
    if (!at) return false;
    for (size_t i = 0; i < n; i++) {
        if (tv_str_is_long(&texts[i]))
            memcpy(at, texts[i].pointer, tv_str_size(&texts[i]));
        else
            memcpy(at, texts[i].bytes, sizeof texts[i].bytes);
        at += tv_str_size(&texts[i]);
    }
    memset(at, 0, TV_ARROW_ALIGNMENT); /* whole short texts were copied over the padding */
    return true;
}

static bool add_numbers(struct tv_bytes *out, struct tv_arrow_extents *extents, const struct tv_type *type,
                        const struct tv_vector *vector, size_t n)
{
    const size_t width = type->id == TV_DEC                             ? sizeof(tv_i128)
                         : type->id == TV_DATE || type->id == TV_FACTOR ? sizeof(int32_t)
                                                                        : sizeof(int64_t);
    void *space = add_buffer(out, extents, n * width);
    if (!space) return false;
    const int64_t *numbers = vector->i64;
    if (width == tv_storage_width(vector->storage)) {
        memcpy(space, vector->values, n * width);
    } else if (width == sizeof(int32_t)) {
        for (size_t i = 0; i < n; i++)
            ((int32_t *)space)[i] = (int32_t)numbers[i];
    } else {
        for (size_t i = 0; i < n; i++)
            ((tv_i128 *)space)[i] = numbers[i];
    }
    return true;
}

tv_status tv_arrow_export(const struct tv_field *field, struct tv_vector **vector, size_t n_rows,
                          struct tv_bytes *out, struct tv_arrow_extents *extents, struct tv_error *err)
{
    TV_TRY(tv_outgoing_values(field, tv_time_unit_scale(field->type.scale), vector, n_rows, err));
    const struct tv_vector *values = *vector;
    *extents = (struct tv_arrow_extents){.n_rows = n_rows, .n_nulls = tv_vector_count_nulls(values, n_rows)};
    if (field->type.id == TV_NULL) return TV_OK;
    TV_NEED(add_bits(out, extents, values->valid, extents->n_nulls > 0 ? n_rows : 0), err);
    TV_NEED(values->storage == TV_STORE_U8    ? add_bits(out, extents, values->u8, n_rows)
            : values->storage == TV_STORE_STR ? add_texts(out, extents, values->str, n_rows)
                                              : add_numbers(out, extents, &field->type, values, n_rows),
            err);
    return TV_OK;
}

tv_status tv_arrow_export_node(const struct tv_shape *node, struct tv_array *array, struct tv_bytes *out,
                               struct tv_arrow_extents *extents, struct tv_error *err)
{
    const size_t n_rows = array->n_rows;
    if (node->kind == TV_SHAPE_VALUE)
        return tv_arrow_export(&node->field, &array->values, n_rows, out, extents, err);
    *extents =
        (struct tv_arrow_extents){.n_rows = n_rows, .n_nulls = n_rows - tv_count_valid(array->valid, n_rows)};
    TV_NEED(add_bits(out, extents, array->valid, extents->n_nulls > 0 ? n_rows : 0), err);
    if (node->kind == TV_SHAPE_STRUCT) return TV_OK;
    void *const offsets = add_buffer(out, extents, (n_rows + 1) * sizeof *array->offsets);
    TV_NEED(offsets, err);
    memcpy(offsets, array->offsets, (n_rows + 1) * sizeof *array->offsets);
    return TV_OK;
}

tv_status tv_arrow_export_levels(const struct tv_type *type, struct tv_bytes *out,
                                 struct tv_arrow_extents *extents, struct tv_error *err)
{
    *extents = (struct tv_arrow_extents){.n_rows = type->n_levels};
    TV_NEED(add_buffer(out, extents, 0) && add_texts(out, extents, type->levels, type->n_levels), err);
    return TV_OK;
}
