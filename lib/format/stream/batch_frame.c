#include "format/stream/batch_frame.h"

#include "format/stream/lists.h"
#include "format/stream/stream.h"

static const char *const encoding_names[TV_N_ENCODINGS] = {
    "none", "bitmap", "plain", "offsets", "sequence", "text", "dictionary", "list", "arrays"};

static void seal_chunk(struct tv_chunk *chunk, const struct tv_bytes *out, size_t start)
{
    chunk->n_bytes = out->size - start;
    chunk->checksum = tv_checksum(out->data + start, chunk->n_bytes);
}

static const struct tv_packed_detail *wire_detail(const struct tv_vector *vector, size_t n_rows)
{
    if (vector->packed.unpack != tv_unpack_chunk) return NULL;
    const struct tv_packed_detail *const detail = vector->packed.detail;
    /* Arrays that came in have the shape of their own schema, which a step may have widened since. */
    if (detail->chunk.encoding == TV_ENCODING_ARRAYS && !detail->is_outgoing) return NULL;
    return detail->n_rows == n_rows ? detail : NULL;
}

static tv_status add_column(struct tv_vector **vector, size_t n_rows, bool thorough, struct tv_chunk *chunk,
                            struct tv_bytes *out, struct tv_error *err)
{
    const struct tv_packed_detail *const detail = *vector && !thorough ? wire_detail(*vector, n_rows) : NULL;
    if (detail) {
        if ((*vector)->form == TV_PACKED) TV_TRY(tv_verify_chunk(&(*vector)->packed, err));
        *chunk = detail->chunk;
        tv_bytes_add(out, (*vector)->packed.bytes, (*vector)->packed.n_bytes);
        TV_NEED(!out->failed, err);
        return TV_OK;
    }
    const size_t start = out->size;
    if (*vector) {
        TV_TRY(tv_vector_unpack(vector, err));
        TV_NEED(tv_pack_vector(*vector, n_rows, thorough, chunk, out), err);
    }
    seal_chunk(chunk, out, start);
    return TV_OK;
}

static tv_status add_origins(struct tv_batch *batch, bool thorough, struct tv_chunk *chunk,
                             struct tv_bytes *out, struct tv_error *err)
{
    if (batch->origins && thorough) TV_TRY(tv_vector_unpack(&batch->origins, err));
    if (!batch->origins || !tv_pack_sequence(batch->origins, batch->n_rows, chunk))
        return add_column(&batch->origins, batch->n_rows, thorough, chunk, out, err);
    seal_chunk(chunk, out, out->size);
    return TV_OK;
}

static enum tv_encoding selection_encoding(size_t n_rows, size_t n_selected)
{
    if (n_selected == 0 || n_selected == n_rows) return TV_ENCODING_NONE;
    return n_selected * 32 < n_rows ? TV_ENCODING_LIST : TV_ENCODING_BITS;
}

static bool add_selection(const struct tv_batch *batch, struct tv_chunk *chunk, struct tv_bytes *out)
{
    const size_t start = out->size;
    chunk->encoding = selection_encoding(batch->n_rows, batch->n_selected);
    if (chunk->encoding == TV_ENCODING_LIST) {
        char *const list = tv_section_add(out, batch->n_selected * sizeof *batch->selection);
        if (!list) return false;
        memcpy(list, batch->selection, batch->n_selected * sizeof *batch->selection);
    } else if (chunk->encoding == TV_ENCODING_BITS) {
        TV_AUTO_FREE uint8_t *selected = tv_alloc_zeroed(batch->n_rows, 1);
        if (!selected) return false;
        for (size_t i = 0; i < batch->n_selected; i++)
            selected[batch->selection[i]] = 1;
        if (!tv_pack_bits(selected, batch->n_rows, out)) return false;
    }
    seal_chunk(chunk, out, start);
    return true;
}

tv_status tv_batch_frame_encode(struct tv_batch *batch, bool thorough, struct tv_bytes *out,
                                struct tv_error *err)
{
    const size_t n_columns = batch->n_columns;
    const size_t head_bytes = tv_batch_head_bytes(n_columns);
    const size_t frame_at = out->size;
    TV_AUTO_FREE struct tv_batch_head *head = tv_alloc_zeroed(1, head_bytes);
    TV_NEED(head && tv_section_add(out, sizeof(struct tv_frame_header) + head_bytes), err);
    head->n_rows = batch->n_rows;
    head->n_selected = batch->n_selected;

    const size_t body_at = out->size;
    for (size_t i = 0; i < n_columns; i++)
        TV_TRY(add_column(&batch->columns[i], batch->n_rows, thorough, &head->chunks[i], out, err));
    TV_TRY(add_origins(batch, thorough, &head->chunks[n_columns], out, err));
    TV_NEED(add_selection(batch, &head->chunks[n_columns + 1], out), err);
    memcpy(out->data + body_at - head_bytes, head, head_bytes);
    tv_frame_seal(out->data + frame_at, TV_FRAME_BATCH, head_bytes, out->size - body_at);
    return TV_OK;
}

bool tv_batch_head_is_sound(const struct tv_frame_header *header, const struct tv_batch_head *head,
                            size_t n_columns)
{
    if (header->kind != TV_FRAME_BATCH || header->head_bytes != tv_batch_head_bytes(n_columns) ||
        head->n_selected > head->n_rows)
        return false;
    uint64_t n_left = header->body_bytes;
    for (size_t i = 0; i < n_columns + TV_EXTRA_CHUNKS; i++) {
        const struct tv_chunk *const chunk = &head->chunks[i];
        if (chunk->n_bytes > n_left || chunk->n_bytes % TV_WIRE_ALIGNMENT != 0 ||
            chunk->encoding >= TV_N_ENCODINGS)
            return false;
        n_left -= chunk->n_bytes;
    }
    return n_left == 0;
}

bool tv_chunk_is_wanted(const struct tv_batch_reading *reading, size_t chunk)
{
    if (chunk < reading->schema->n_fields) return reading->schema->fields[chunk].type.id != TV_NULL;
    return chunk > reading->schema->n_fields || reading->origins;
}

/* Lists the set bits, of which `rows` has room for n_selected and a word's worth more. */
static bool list_bits(const char *bits, size_t n_rows, uint32_t *rows, size_t n_selected)
{
    size_t n_found = 0;
    for (size_t first = 0; first < n_rows && n_found <= n_selected; first += 64)
        for (uint64_t word = tv_load_u64(bits + first / 8); word; word &= word - 1)
            rows[n_found++] = (uint32_t)first + (uint32_t)__builtin_ctzll(word);
    return n_found == n_selected;
}

static bool read_selection(const struct tv_batch_head *head, const struct tv_chunk *chunk, const char *bytes,
                           uint32_t *rows)
{
    const size_t n_selected = head->n_selected;
    if (n_selected == 0) return true;
    if (tv_checksum(bytes, chunk->n_bytes) != chunk->checksum) return false;
    if (chunk->encoding == TV_ENCODING_BITS)
        return chunk->n_bytes == tv_aligned((head->n_rows + 7) / 8) &&
               list_bits(bytes, head->n_rows, rows, n_selected) && rows[n_selected - 1] < head->n_rows;
    if (chunk->encoding != TV_ENCODING_LIST || chunk->n_bytes != tv_aligned(n_selected * sizeof *rows))
        return false;
    memcpy(rows, bytes, n_selected * sizeof *rows);
    for (size_t i = 1; i < n_selected; i++)
        if (rows[i - 1] >= rows[i]) return false;
    return rows[n_selected - 1] < head->n_rows;
}

/* What the packed vectors of one batch share. */
struct backing {
    struct tv_shared shared;
    struct tv_buffer *buffer;
    struct tv_packed_detail details[];
};

static void destroy_backing(struct tv_shared *shared)
{
    struct backing *const backing = (struct backing *)shared;
    tv_shared_release(&backing->buffer->shared);
    tv_free(backing);
}

static struct tv_vector *packed_vector(struct backing *backing, const struct tv_packed_detail *detail,
                                       const char *bytes)
{
    TV_AUTO_VECTOR struct tv_vector *vector =
        tv_vector_shell(tv_type_storage(&detail->field->type), TV_PACKED, detail->n_rows);
    if (!vector || !tv_vector_keep(vector, &backing->shared)) return NULL;
    const bool has_arrays = detail->chunk.encoding == TV_ENCODING_ARRAYS;
    if (vector->form == TV_PACKED)
        vector->packed = (struct tv_packed){bytes, detail->chunk.n_bytes, detail, .unpack = tv_unpack_chunk,
                                            .lend_arrays = has_arrays ? tv_lend_chunk_arrays : NULL};
    return tv_vector_move(&vector);
}

static tv_status fill_batch(const struct tv_batch_reading *reading, const struct tv_batch_head *head,
                            struct backing *backing, const char *bytes, struct tv_batch *out,
                            struct tv_error *err)
{
    static const struct tv_field origins = {.name = "(origins)", .type.id = TV_INT};
    const size_t n_columns = out->n_columns;
    for (size_t i = 0; i <= n_columns; i++) {
        const struct tv_chunk *const chunk = &head->chunks[i];
        const bool wanted = tv_chunk_is_wanted(reading, i);
        if (i < n_columns || (wanted && chunk->encoding != TV_ENCODING_NONE)) {
            backing->details[i] = (struct tv_packed_detail){
                *chunk,
                out->n_rows,
                i < n_columns ? &reading->schema->fields[i] : &origins,
                reading->input_name,
                &backing->buffer->shared,
                .last_dictionary =
                    i < n_columns && reading->last_dictionaries ? &reading->last_dictionaries[i] : NULL};
            struct tv_vector **const slot = i < n_columns ? &out->columns[i] : &out->origins;
            TV_NEED(tv_vector_replace(slot, packed_vector(backing, &backing->details[i], bytes)), err);
        }
        if (wanted || !reading->only_wanted) bytes += chunk->n_bytes;
    }
    if (head->n_selected == head->n_rows) return TV_OK;
    uint32_t *const rows = tv_alloc(head->n_selected + 64, sizeof *rows);
    TV_NEED(rows, err);
    tv_batch_select(out, rows, head->n_selected);
    if (read_selection(head, &head->chunks[n_columns + 1], bytes, rows)) return TV_OK;
    return tv_fail_damaged(reading->input_name, "a selection", err);
}

tv_status tv_batch_frame_decode(const struct tv_batch_reading *reading, const struct tv_batch_head *head,
                                struct tv_buffer *buffer, const char *body, struct tv_batch *out,
                                struct tv_error *err)
{
    const size_t n_columns = reading->schema->n_fields;
    TV_NEED(tv_batch_init(out, n_columns, head->n_rows), err);
    struct backing *const backing = tv_alloc(1, sizeof *backing + (n_columns + 1) * sizeof *backing->details);
    TV_NEED(backing, err);
    tv_shared_init(&backing->shared, destroy_backing);
    tv_shared_retain(&buffer->shared);
    backing->buffer = buffer;
    const tv_status status = fill_batch(reading, head, backing, body, out, err);
    tv_shared_release(&backing->shared);
    return status;
}

tv_status tv_stream_encode_batch(const struct tv_schema *schema, struct tv_batch *batch, struct tv_bytes *out,
                                 struct tv_error *err)
{
    if (batch->n_columns != schema->n_fields)
        return tv_fail(err, TV_ERR_LENGTH_MISMATCH, "a batch has %zu columns of %zu", batch->n_columns,
                       schema->n_fields);
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED | TV_ACCEPTS_PACKED, err));
    if (out->size % TV_WIRE_ALIGNMENT == 0) return tv_batch_frame_encode(batch, false, out, err);
    TV_AUTO_BYTES struct tv_bytes frame = {0};
    TV_TRY(tv_batch_frame_encode(batch, false, &frame, err));
    tv_bytes_add(out, frame.data, frame.size);
    TV_NEED(!out->failed, err);
    return TV_OK;
}

tv_status tv_stream_decode_batch(const struct tv_schema *schema, struct tv_buffer *buffer, size_t n_bytes,
                                 struct tv_batch *out, struct tv_error *err)
{
    const struct tv_batch_reading reading = {
        .schema = schema, .input_name = "a temporary file", .origins = true};
    const struct tv_frame_header *const header = (const struct tv_frame_header *)buffer->bytes;
    const struct tv_batch_head *const head = (const struct tv_batch_head *)(header + 1);
    const size_t body_at = sizeof *header + tv_batch_head_bytes(schema->n_fields);
    if (n_bytes < body_at || !tv_frame_header_is_intact(header) || header->body_bytes != n_bytes - body_at ||
        !tv_batch_head_is_sound(header, head, schema->n_fields) ||
        tv_checksum(head, header->head_bytes) != header->head_checksum)
        return tv_fail_damaged(reading.input_name, "a batch", err);
    return tv_batch_frame_decode(&reading, head, buffer, buffer->bytes + body_at, out, err);
}

const char *tv_stream_describe_selection(const struct tv_batch *batch)
{
    const enum tv_encoding encoding = selection_encoding(batch->n_rows, batch->n_selected);
    if (encoding != TV_ENCODING_NONE) return encoding_names[encoding];
    return batch->n_selected > 0 ? "all" : "none";
}

tv_status tv_stream_describe_column(struct tv_batch *batch, size_t column, struct tv_stream_column *out,
                                    struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    struct tv_chunk chunk = {0};
    TV_NEED(tv_bytes_reserve(&scratch, 0), err);
    TV_TRY(add_column(&batch->columns[column], batch->n_rows, false, &chunk, &scratch, err));
    *out = (struct tv_stream_column){encoding_names[chunk.encoding], chunk.width, chunk.n_bytes,
                                     tv_chunk_zone(&chunk, batch->columns[column]->storage, batch->n_rows)};
    return TV_OK;
}
