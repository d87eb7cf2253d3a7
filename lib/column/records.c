#include "column/records.h"

#include "column/table.h"

/* Rows go between columns and records in chunks that stay in the first cache. */
#define CHUNK_BYTES ((size_t)16 << 10)
#define FEWEST_CHUNK_ROWS 8
#define PREFETCH_DISTANCE 32
#define FREELY_MOVED_ROWS 4096

bool tv_records_init(struct tv_records *records, size_t n_slots)
{
    *records = (struct tv_records){.n_slots = n_slots,
                                   .slots = tv_alloc_zeroed(n_slots, sizeof *records->slots),
                                   .stride = sizeof(uint64_t),
                                   .text = tv_vector_shell(TV_STORE_STR, TV_FLAT, 0)};
    return records->slots && records->text;
}

bool tv_records_init_for(struct tv_records *records, const struct tv_schema *schema)
{
    if (!tv_records_init(records, schema->n_fields + 1)) return false;
    for (size_t i = 0; i < schema->n_fields; i++)
        records->slots[i].storage = tv_type_storage(&schema->fields[i].type);
    records->slots[schema->n_fields].storage = TV_STORE_I64;
    records->kept_dictionaries = tv_alloc_zeroed(records->n_slots, sizeof *records->kept_dictionaries);
    return records->kept_dictionaries != NULL;
}

void tv_records_release(struct tv_records *records)
{
    tv_free(records->slots);
    tv_free(records->bytes);
    tv_free(records->kept_dictionaries);
    tv_vector_release(records->text);
    *records = (struct tv_records){0};
}

struct tv_records tv_records_move(struct tv_records *from)
{
    const struct tv_records records = *from;
    *from = (struct tv_records){0};
    return records;
}

size_t tv_records_row_bytes(const struct tv_records *records)
{
    size_t n_bytes = records->n_text_bytes / TV_MAX(records->count, 1);
    for (size_t i = 0; i < records->n_slots; i++)
        n_bytes += tv_storage_width(records->slots[i].storage);
    return n_bytes;
}

static size_t chunk_rows(size_t stride)
{
    return TV_MAX(FEWEST_CHUNK_ROWS, CHUNK_BYTES / stride);
}

/* The widest come first, which aligns every value. */
static size_t place_slots(struct tv_slot *slots, size_t n_slots)
{
    size_t offset = 0;
    for (size_t width = sizeof(tv_str); width > 0; width /= 2) {
        for (struct tv_slot *slot = slots; slot < slots + n_slots; slot++) {
            if (slot->width == width) slot->offset = (offset += width) - width;
            if (width == 1 && slot->nullable) slot->null_offset = offset++;
        }
    }
    return TV_MAX(1, (offset + 7) / 8) * 8;
}

/* Works from the back, where the wider records overwrite only what has been moved. */
static bool rewrite(struct tv_records *records, const struct tv_slot *slots, size_t stride)
{
    if (records->count == 0) return true;
    const size_t step = chunk_rows(stride);
    TV_AUTO_FREE char *values = tv_alloc(step, sizeof(tv_str) + stride + 1);
    if (!values || !tv_reserve(&records->bytes, &records->capacity, records->count * stride, 1)) return false;
    char *const chunk = values + step * sizeof(tv_str);
    uint8_t *const valid = (uint8_t *)chunk + step * stride;
    for (size_t end = records->count; end > 0;) {
        const size_t n_rows = TV_MIN(step, end);
        end -= n_rows;
        memset(chunk, 0, n_rows * stride);
        for (size_t i = 0; i < records->n_slots; i++) {
            const struct tv_slot *const old = &records->slots[i];
            tv_slot_load(old, records->bytes + end * records->stride, records->stride, n_rows, values, valid);
            const struct tv_vector view = {
                .storage = old->storage, .values = values, .valid = old->nullable ? valid : NULL};
            tv_slot_store(&slots[i], (struct tv_vector_range){&view, 0, n_rows}, chunk, stride);
        }
        memcpy(records->bytes + end * stride, chunk, n_rows * stride);
    }
    records->n_moved += records->count;
    return true;
}

bool tv_records_fit(struct tv_records *records, struct tv_vector *const *vectors, size_t n_rows,
                    bool *rewritten)
{
    TV_AUTO_FREE struct tv_slot *wider = NULL;
    *rewritten = false;
    for (size_t i = 0; i < records->n_slots; i++) {
        const struct tv_slot *const slot = &records->slots[i];
        if (!vectors[i] || slot->storage == TV_STORE_NONE) continue;
        const uint8_t width = tv_slot_width_for(slot, (struct tv_vector_range){vectors[i], 0, n_rows});
        if (width == slot->width && (slot->nullable || !vectors[i]->valid)) continue;
        if (!wider && !(wider = tv_alloc(records->n_slots, sizeof *wider))) return false;
        if (!*rewritten) memcpy(wider, records->slots, records->n_slots * sizeof *wider);
        *rewritten = true;
        wider[i].width = width;
        wider[i].nullable |= vectors[i]->valid != NULL;
    }
    if (!wider) return true;
    /* Columns that keep widening one after another would cost quadratic time, so then all widen at once. */
    for (size_t i = 0; records->n_moved > 4 * records->count + FREELY_MOVED_ROWS && i < records->n_slots;
         i++) {
        if (!vectors[i] || wider[i].storage == TV_STORE_NONE) continue;
        wider[i].width = (uint8_t)tv_storage_width(wider[i].storage);
        wider[i].nullable = true;
    }
    const size_t stride = place_slots(wider, records->n_slots);
    if (!rewrite(records, wider, stride)) return false;
    memcpy(records->slots, wider, records->n_slots * sizeof *wider);
    records->stride = stride;
    return true;
}

bool tv_records_lay_out(const struct tv_records *records, struct tv_vector *const *vectors, size_t first,
                        size_t n_rows, char *out)
{
    memset(out, 0, n_rows * records->stride);
    bool has_long = false;
    for (size_t i = 0; i < records->n_slots; i++)
        if (vectors[i])
            has_long |= tv_slot_store(&records->slots[i], (struct tv_vector_range){vectors[i], first, n_rows},
                                      out, records->stride);
    return has_long;
}

tv_status tv_records_reserve(struct tv_records *records, size_t n_more, struct tv_error *err)
{
    if (n_more >= TV_TABLE_MAX_ROWS - records->count) {
        tv_fail(err, TV_ERR_CAPACITY, "cannot hold %zu rows or keys at once", TV_TABLE_MAX_ROWS);
        return tv_hint(err, "a lower --memory keeps some of them on disk");
    }
    TV_NEED(tv_reserve(&records->bytes, &records->capacity, (records->count + n_more) * records->stride, 1),
            err);
    return TV_OK;
}

/* A dictionary that is small or seen again is kept, so that its rows share one copy of the text. */
static bool own_text(struct tv_records *records, size_t slot, struct tv_vector *vector, char *rows,
                     size_t n_rows)
{
    if (records->slots[slot].storage != TV_STORE_STR || records->slots[slot].width < sizeof(tv_str))
        return true;
    struct tv_vector *const shared = vector->form == TV_DICTIONARY ? vector->dictionary : vector;
    if (shared->id == records->kept_dictionaries[slot]) return true;
    if (vector->form == TV_CONSTANT || shared->n_rows < vector->n_rows / 2) {
        records->kept_dictionaries[slot] = shared->id;
        return tv_vector_keep(records->text, &shared->shared);
    }
    for (size_t i = 0; i < n_rows; i++) {
        tv_str *const text = (tv_str *)(rows + i * records->stride + records->slots[slot].offset);
        if (!tv_str_is_long(text)) continue;
        records->n_text_bytes += tv_str_size(text);
        if (!tv_str_own(text, &records->text->heap)) return false;
    }
    return true;
}

tv_status tv_records_append(struct tv_records *records, const struct tv_batch *batch, struct tv_error *err)
{
    if (batch->n_rows == 0) return TV_OK;
    TV_AUTO_FREE struct tv_vector **vectors = tv_alloc(records->n_slots, sizeof(struct tv_vector *));
    TV_NEED(vectors, err);
    for (size_t i = 0; i < records->n_slots; i++)
        vectors[i] = i < batch->n_columns ? batch->columns[i] : batch->origins;
    bool rewritten;
    TV_NEED(tv_records_fit(records, vectors, batch->n_rows, &rewritten), err);
    TV_TRY(tv_records_reserve(records, batch->n_rows, err));
    const size_t step = chunk_rows(records->stride);
    for (size_t first = 0; first < batch->n_rows; first += step) {
        const size_t n_rows = TV_MIN(step, batch->n_rows - first);
        char *const rows = records->bytes + records->count * records->stride;
        const bool has_long = tv_records_lay_out(records, vectors, first, n_rows, rows);
        for (size_t i = 0; has_long && i < batch->n_columns; i++)
            TV_NEED(own_text(records, i, vectors[i], rows, n_rows), err);
        records->has_long_text |= has_long;
        records->count += n_rows;
    }
    return TV_OK;
}

/* Copies the first n_rows of the n_left listed. A missing row reads as zeros. */
static void fetch(const struct tv_records *records, const uint32_t *rows, size_t n_rows, size_t n_left,
                  char *out)
{
    const size_t stride = records->stride;
    const char *const bytes = records->bytes;
    for (size_t i = 0; i < n_rows; i++, out += stride) {
        const size_t ahead = i + PREFETCH_DISTANCE < n_left && rows[i + PREFETCH_DISTANCE] != TV_NULL_ROW
                                 ? rows[i + PREFETCH_DISTANCE]
                                 : 0;
        __builtin_prefetch(bytes + ahead * stride);
        __builtin_prefetch(bytes + ahead * stride + stride - 1);
        const uint64_t present = rows[i] == TV_NULL_ROW ? 0 : UINT64_MAX;
        const char *const from = bytes + (rows[i] & present) * stride;
        /* Both ends are padded, so whole pairs of words can move. */
        for (size_t at = 0; at < stride; at += 16) {
            const uint64_t pair[] = {tv_load_u64(from + at) & present, tv_load_u64(from + at + 8) & present};
            memcpy(out + at, pair, sizeof pair);
        }
    }
}

static bool start_vectors(const struct tv_records *records, struct tv_columns slots, size_t n_rows,
                          bool has_missing, struct tv_vector **out)
{
    for (size_t i = 0; i < slots.count; i++) {
        const struct tv_slot *const slot = &records->slots[slots.at[i]];
        if (!(out[i] = tv_vector_new(slot->storage, n_rows))) return false;
        if (slot->storage == TV_STORE_NONE) continue;
        if ((slot->nullable || has_missing) && !tv_vector_validity(out[i])) return false;
        if (slot->storage == TV_STORE_STR && records->has_long_text &&
            !tv_vector_keep(out[i], &records->text->shared))
            return false;
    }
    return true;
}

bool tv_records_load(const struct tv_records *records, struct tv_columns slots, const uint32_t *rows,
                     size_t n_rows, struct tv_vector **out)
{
    size_t n_missing = 0;
    for (size_t i = 0; rows && i < n_rows; i++)
        n_missing += rows[i] == TV_NULL_ROW;
    const size_t stride = records->stride;
    const size_t step = chunk_rows(stride);
    TV_AUTO_FREE char *fetched = tv_alloc(rows ? TV_MIN(step, n_rows) : 0, stride);
    if (!fetched || !start_vectors(records, slots, n_rows, n_missing > 0, out)) return false;
    for (size_t first = 0; first < n_rows; first += step) {
        const size_t n = TV_MIN(step, n_rows - first);
        if (rows && records->count > 0)
            fetch(records, rows + first, n, n_rows - first, fetched);
        else if (rows)
            memset(fetched, 0, n * stride);
        for (size_t i = 0; i < slots.count; i++) {
            const struct tv_slot *const slot = &records->slots[slots.at[i]];
            if (slot->storage == TV_STORE_NONE) continue;
            tv_slot_load(slot, rows ? fetched : records->bytes + first * stride, stride, n,
                         out[i]->u8 + first * tv_storage_width(slot->storage),
                         slot->nullable ? out[i]->valid + first : NULL);
        }
    }
    for (size_t i = 0; i < slots.count; i++) {
        uint8_t *const valid = out[i]->storage == TV_STORE_NONE ? NULL : out[i]->valid;
        for (size_t row = 0; valid && n_missing > 0 && row < n_rows; row++)
            valid[row] &= rows[row] != TV_NULL_ROW;
        if (valid && !memchr(valid, 0, n_rows)) out[i]->valid = NULL;
    }
    return true;
}

bool tv_records_take(const struct tv_records *records, const bool *wanted, const uint32_t *rows,
                     size_t n_rows, struct tv_batch *out)
{
    const size_t n_columns = records->n_slots - 1;
    TV_AUTO_FREE size_t *slots = tv_alloc(records->n_slots, sizeof *slots);
    TV_AUTO_BATCH struct tv_batch loaded = {0};
    if (!slots || !tv_batch_init(&loaded, records->n_slots, n_rows) || !tv_batch_init(out, n_columns, n_rows))
        return false;
    size_t n_slots = 0;
    for (size_t i = 0; i < n_columns; i++) {
        if (!wanted || wanted[i])
            slots[n_slots++] = i;
        else
            out->columns[i] = tv_vector_new(TV_STORE_NONE, n_rows);
    }
    if (!wanted && records->slots[n_columns].width > 0) slots[n_slots++] = n_columns;
    if (!tv_records_load(records, (struct tv_columns){n_slots, slots}, rows, n_rows, loaded.columns))
        return false;
    for (size_t i = 0; i < n_slots; i++)
        *(slots[i] < n_columns ? &out->columns[slots[i]] : &out->origins) =
            tv_vector_move(&loaded.columns[i]);
    return true;
}
