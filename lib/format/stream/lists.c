#include "format/stream/lists.h"

#include "base/context.h"
#include "format/json/join.h"
#include "format/stream/chunk.h"

/* A list or struct travels as an int column with its nulls, and for a list the number of items. */
static const struct tv_field container = {.type.id = TV_INT};

static struct tv_vector *container_vector(const struct tv_array *array)
{
    TV_AUTO_VECTOR struct tv_vector *vector = tv_vector_new(TV_STORE_I64, array->n_rows);
    if (!vector || (array->valid && !tv_vector_validity(vector))) return NULL;
    const size_t n_rows = array->n_rows;
    const uint32_t *const offsets = array->offsets;
    int64_t *const counts = vector->i64;
    for (size_t i = 0; i < n_rows; i++)
        counts[i] = offsets ? offsets[i + 1] - offsets[i] : 0;
    if (array->valid) memcpy(vector->valid, array->valid, n_rows);
    return tv_vector_move(&vector);
}

static bool add_nodes(const struct tv_shape *shape, const struct tv_array *arrays, struct tv_bytes *out)
{
    if (!tv_section_add(out, shape->n_nodes * sizeof(struct tv_chunk))) return false;
    for (size_t i = 0; i < shape->n_nodes; i++) {
        const struct tv_array *const array = &arrays[i];
        TV_AUTO_VECTOR struct tv_vector *vector =
            shape[i].kind == TV_SHAPE_VALUE ? tv_vector_retain(array->values) : container_vector(array);
        const size_t start = out->size;
        struct tv_chunk chunk;
        if (!vector || !tv_pack_vector(vector, array->n_rows, false, &chunk, out)) return false;
        chunk.n_bytes = out->size - start;
        memcpy(out->data + i * sizeof chunk, &chunk, sizeof chunk);
    }
    return true;
}

struct outgoing {
    struct tv_shared shared;
    struct tv_bytes bytes;
    struct tv_packed_detail detail;
};

static void destroy_outgoing(struct tv_shared *shared)
{
    tv_bytes_release(&((struct outgoing *)shared)->bytes);
    tv_free(shared);
}

static struct tv_vector *fill_outgoing(struct outgoing *outgoing, const struct tv_field *field,
                                       const struct tv_array *arrays)
{
    struct tv_bytes *const bytes = &outgoing->bytes;
    TV_AUTO_VECTOR struct tv_vector *vector = tv_vector_shell(TV_STORE_STR, TV_PACKED, arrays->n_rows);
    if (!vector || !tv_vector_keep(vector, &outgoing->shared) || !add_nodes(field->text.list, arrays, bytes))
        return NULL;
    const struct tv_chunk chunk = {.encoding = TV_ENCODING_ARRAYS,
                                   .n_nulls = ((const struct tv_chunk *)bytes->data)->n_nulls,
                                   .n_bytes = bytes->size,
                                   .checksum = tv_checksum(bytes->data, bytes->size),
                                   .min.i128 = 0,
                                   .max.i128 = 0};
    outgoing->detail = (struct tv_packed_detail){chunk,    arrays->n_rows,    field,
                                                 "a pipe", &outgoing->shared, .is_outgoing = true};
    vector->packed =
        (struct tv_packed){bytes->data, bytes->size, &outgoing->detail, .unpack = tv_unpack_chunk};
    return tv_vector_move(&vector);
}

tv_status tv_pack_arrays(const struct tv_field *field, const struct tv_array *arrays, struct tv_vector **out,
                         struct tv_error *err)
{
    *out = NULL;
    for (size_t i = 0; i < field->text.list->n_nodes; i++)
        if (arrays[i].n_rows > TV_MAX_BATCH_ROWS) return TV_OK;
    struct outgoing *const outgoing = tv_alloc_zeroed(1, sizeof *outgoing);
    TV_NEED(outgoing, err);
    tv_shared_init(&outgoing->shared, destroy_outgoing);
    *out = fill_outgoing(outgoing, field, arrays);
    tv_shared_release(&outgoing->shared);
    TV_NEED(*out, err);
    return TV_OK;
}

/* One chunk being read, node by node. */
struct reading {
    const struct tv_packed_detail *whole;
    const struct tv_shape *shape;
    const struct tv_chunk *chunks;
    const char *next;
    size_t n_left;
    struct tv_array *arrays;
};

static tv_status take_counts(const struct reading *reading, const struct tv_vector *counts, bool is_list,
                             struct tv_array *array, struct tv_error *err)
{
    const size_t n_rows = array->n_rows;
    if (counts->valid) {
        TV_NEED(array->valid = tv_alloc(n_rows, 1), err);
        memcpy(array->valid, counts->valid, n_rows);
    }
    if (!is_list) return TV_OK;
    uint32_t *const offsets = array->offsets = tv_alloc(n_rows + 1, sizeof *offsets);
    TV_NEED(offsets, err);
    const int64_t *const values = counts->i64;
    uint64_t total = offsets[0] = 0, bits = 0;
    for (size_t i = 0; i < n_rows; i++) {
        bits |= (uint64_t)values[i];
        total += (uint64_t)values[i];
        offsets[i + 1] = (uint32_t)total;
    }
    return bits <= UINT32_MAX && total <= TV_MAX_BATCH_ROWS ? TV_OK : tv_fail_chunk(reading->whole, err);
}

static tv_status read_node(struct reading *reading, size_t node, size_t n_rows, const uint8_t *parts,
                           struct tv_error *err)
{
    const struct tv_shape *const shape = &reading->shape[node];
    const enum tv_part part = tv_part_at(parts, node);
    const char *const bytes = reading->next;
    for (size_t i = node; i < node + (part == TV_PART_NONE ? shape->n_nodes : 1); i++) {
        const uint64_t n_bytes = reading->chunks[i].n_bytes;
        if (n_bytes > reading->n_left || n_bytes % TV_WIRE_ALIGNMENT != 0)
            return tv_fail_chunk(reading->whole, err);
        reading->next += n_bytes;
        reading->n_left -= n_bytes;
    }
    if (part == TV_PART_NONE) return TV_OK;

    struct tv_array *const array = &reading->arrays[node];
    struct tv_field field = shape->kind == TV_SHAPE_VALUE ? shape->field : container;
    field.name = reading->whole->field->name;
    const struct tv_packed_detail detail = {reading->chunks[node], n_rows, &field, reading->whole->input_name,
                                            .memory = reading->whole->memory};
    TV_AUTO_VECTOR struct tv_vector *vector = NULL;
    TV_TRY(tv_read_chunk(&detail, bytes, &vector, err));
    array->n_rows = n_rows;
    if (shape->kind == TV_SHAPE_VALUE) {
        TV_NEED(tv_vector_keep(vector, detail.memory), err);
        array->values = tv_vector_move(&vector);
        return TV_OK;
    }
    TV_NEED(tv_vector_replace(&vector, tv_vector_flatten(vector)), err);
    TV_TRY(take_counts(reading, vector, shape->kind == TV_SHAPE_LIST, array, err));
    TV_EACH_CHILD (child, shape)
        TV_TRY(read_node(reading, (size_t)(child - reading->shape),
                         array->offsets ? array->offsets[n_rows] : n_rows,
                         part == TV_PART_WHOLE ? NULL : parts, err));
    return TV_OK;
}

static tv_status read_arrays(const struct tv_packed *packed, const uint8_t *parts, struct tv_arrays *out,
                             struct tv_error *err)
{
    const struct tv_packed_detail *const detail = packed->detail;
    const struct tv_shape *const shape = tv_field_list(detail->field);
    const size_t head_bytes = shape ? shape->n_nodes * sizeof(struct tv_chunk) : 0;
    if (!shape || head_bytes > packed->n_bytes) return tv_fail_chunk(detail, err);
    TV_TRY(tv_verify_chunk(packed, err));
    TV_NEED(tv_arrays_init(out, shape->n_nodes), err);
    struct reading reading = {detail,
                              shape,
                              (const struct tv_chunk *)packed->bytes,
                              packed->bytes + head_bytes,
                              packed->n_bytes - head_bytes,
                              out->at};
    TV_TRY(read_node(&reading, 0, detail->n_rows, parts, err));
    return reading.n_left == 0 ? TV_OK : tv_fail_chunk(detail, err);
}

tv_status tv_unpack_arrays(const struct tv_packed *packed, struct tv_vector **out, struct tv_error *err)
{
    const struct tv_packed_detail *const detail = packed->detail;
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_TRY(read_arrays(packed, NULL, &arrays, err));
    return tv_json_join(detail->field->text.list, arrays.at, NULL, detail->n_rows, out, err);
}

tv_status tv_lend_chunk_arrays(const struct tv_vector *lists, const struct tv_shape *shape,
                               const uint8_t *parts, struct tv_arrays *room, const struct tv_array **out,
                               struct tv_error *err)
{
    const struct tv_packed_detail *const detail = lists->packed.detail;
    const struct tv_shape *const own = tv_field_list(detail->field);
    if (!own || !tv_shape_equal(shape, own)) return TV_OK;
    TV_TRY(read_arrays(&lists->packed, parts, room, err));
    *out = room->at;
    return TV_OK;
}
