#include "format/json/join.h"

#include "format/json/writer.h"
#include "format/rows/cells.h"

#define BLOCK_BYTES sizeof(tv_str)

/* A member's key, with the brace or comma before it and the colon. */
struct lead {
    size_t start, size;
};

/* Some printed values of a node. */
struct tile {
    size_t first, count;
    struct tv_pad pad;
    tv_str cells[TV_TILE_ROWS + 1];
};

struct joiner {
    const struct tv_shape *shape;
    const struct tv_array *arrays;
    struct lead *leads; /* by node */
    struct tv_bytes lead_text, text, scratch;
    struct tile **tiles; /* by node; NULL if only some rows are joined, whose values lie apart */
    struct tv_dialect dialect;
    union tv_cell values[TV_TILE_ROWS + 1];
};

static void release_joiner(struct joiner *joiner)
{
    for (size_t node = 0; joiner->tiles && node < joiner->shape->n_nodes; node++) {
        if (joiner->tiles[node]) tv_pad_release(&joiner->tiles[node]->pad);
        tv_free(joiner->tiles[node]);
    }
    tv_free((void *)joiner->tiles);
    tv_free(joiner->leads);
    tv_bytes_release(&joiner->lead_text);
    tv_bytes_release(&joiner->text);
    tv_bytes_release(&joiner->scratch);
}

static bool make_leads(struct joiner *joiner)
{
    const struct tv_shape *const shape = joiner->shape;
    struct tv_bytes *const text = &joiner->lead_text;
    if (!(joiner->leads = tv_alloc(shape->n_nodes, sizeof *joiner->leads))) return false;
    for (const struct tv_shape *node = shape; node < shape + shape->n_nodes; node++) {
        if (node->kind != TV_SHAPE_STRUCT) continue;
        TV_EACH_CHILD (member, node) {
            const size_t start = text->size;
            tv_bytes_add_char(text, member == node + 1 ? '{' : ',');
            tv_json_add_string(text, member->field.name, strlen(member->field.name));
            tv_bytes_add_char(text, ':');
            joiner->leads[member - shape] = (struct lead){start, text->size - start};
        }
    }
    return tv_bytes_reserve(text, BLOCK_BYTES) != NULL;
}

/* Up to BLOCK_BYTES must be readable. */
TV_INLINE void add_padded(struct tv_bytes *text, const char *bytes, size_t n_bytes)
{
    if (TV_UNLIKELY(n_bytes > BLOCK_BYTES || text->size + BLOCK_BYTES > text->capacity)) {
        tv_bytes_add(text, bytes, n_bytes);
        return;
    }
    memcpy(text->data + text->size, bytes, BLOCK_BYTES);
    text->size += n_bytes;
}

TV_INLINE void add_mark(struct tv_bytes *text, char mark)
{
    if (TV_LIKELY(text->size < text->capacity))
        text->data[text->size++] = mark;
    else
        tv_bytes_add_char(text, mark);
}

TV_INLINE void gather(void *out, const struct tv_vector *vector, size_t first, size_t count, size_t width)
{
    const bool has_codes = vector->form == TV_DICTIONARY;
    const char *const values = has_codes ? vector->dictionary->values : vector->values;
    for (size_t i = 0, row = first; i < count; i++, row++) {
        if (vector->valid && !vector->valid[row])
            memset((char *)out + i * width, 0, width);
        else
            memcpy((char *)out + i * width, values + (has_codes ? vector->codes[row] : row) * width, width);
    }
}

/* Prints the values from this row on. */
static bool print_tile(struct joiner *joiner, size_t node, size_t row)
{
    struct tile **const tile = &joiner->tiles[node];
    if (!*tile && !(*tile = tv_alloc_zeroed(1, sizeof **tile))) return false;
    const struct tv_array *const array = &joiner->arrays[node];
    const size_t count = TV_MIN(TV_TILE_ROWS, array->n_rows - row);
    const size_t width = tv_storage_width(array->values->storage);
    if (width == sizeof(uint64_t))
        gather(joiner->values, array->values, row, count, sizeof(uint64_t));
    else if (width == sizeof(tv_str))
        gather(joiner->values, array->values, row, count, sizeof(tv_str));
    else
        gather(joiner->values, array->values, row, count, width);
    tv_pad_reset(&(*tile)->pad);
    const bool is_printed = tv_cells_print(&joiner->dialect, &joiner->shape[node].field, joiner->values,
                                           count, &(*tile)->pad, (*tile)->cells);
    (*tile)->first = row;
    (*tile)->count = is_printed ? count : 0;
    return is_printed;
}

TV_INLINE bool add_value(struct joiner *joiner, size_t node, size_t row)
{
    const struct tv_vector *const values = joiner->arrays[node].values;
    if (!joiner->tiles || values->form == TV_CONSTANT || values->storage == TV_STORE_NONE) {
        union tv_cell cell;
        if (!tv_vector_get(values, row, &cell)) return false;
        tv_json_add_value(&joiner->text, &joiner->shape[node].field, &cell, &joiner->scratch);
        return true;
    }
    if (values->valid && !values->valid[row]) return false;
    const struct tile *tile = joiner->tiles[node];
    if (TV_UNLIKELY(!tile || row - tile->first >= tile->count)) {
        joiner->text.failed |= !print_tile(joiner, node, row);
        if (joiner->text.failed) return true;
        tile = joiner->tiles[node];
    }
    const tv_str *const cell = &tile->cells[row - tile->first];
    add_padded(&joiner->text, tv_str_data(cell), tv_str_size(cell));
    return true;
}

static bool add_container(struct joiner *joiner, size_t node, size_t row);

/* Says false, and adds nothing, for a null. */
TV_INLINE bool add_node(struct joiner *joiner, size_t node, size_t row)
{
    return joiner->shape[node].kind == TV_SHAPE_VALUE ? add_value(joiner, node, row)
                                                      : add_container(joiner, node, row);
}

static bool add_container(struct joiner *joiner, size_t node, size_t row)
{
    const struct tv_shape *const shape = &joiner->shape[node];
    const struct tv_array *const array = &joiner->arrays[node];
    struct tv_bytes *const text = &joiner->text;
    if (array->valid && !array->valid[row]) return false;
    if (shape->kind == TV_SHAPE_LIST) {
        add_mark(text, '[');
        for (size_t item = array->offsets[row]; item < array->offsets[row + 1]; item++) {
            if (item > array->offsets[row]) add_mark(text, ',');
            if (!add_node(joiner, node + 1, item)) tv_bytes_add_text(text, "null");
        }
        add_mark(text, ']');
        return true;
    }
    if (shape->n_nodes == 1) add_mark(text, '{');
    TV_EACH_CHILD (member, shape) {
        const size_t at = (size_t)(member - joiner->shape);
        add_padded(text, joiner->lead_text.data + joiner->leads[at].start, joiner->leads[at].size);
        if (!add_node(joiner, at, row)) tv_bytes_add_text(text, "null");
    }
    add_mark(text, '}');
    return true;
}

tv_status tv_json_store(struct tv_bytes *text, struct tv_vector *vector, size_t row, struct tv_error *err)
{
    if (text->size > TV_STR_MAX_BYTES)
        return tv_fail(err, TV_ERR_CAPACITY, "a list takes over 2 GiB as JSON");
    TV_NEED(!text->failed && tv_vector_set_text(vector, row, text->data, text->size), err);
    text->size = 0;
    return TV_OK;
}

tv_status tv_json_join(const struct tv_shape *shape, const struct tv_array *arrays, const uint32_t *rows,
                       size_t n_rows, struct tv_vector **out, struct tv_error *err)
{
    __attribute__((cleanup(release_joiner))) struct joiner joiner = {.shape = shape, .arrays = arrays};
    TV_AUTO_VECTOR struct tv_vector *texts = tv_vector_new(TV_STORE_STR, n_rows);
    TV_NEED(texts && make_leads(&joiner), err);
    TV_NEED(rows || (joiner.tiles = (struct tile **)tv_alloc_zeroed(shape->n_nodes, sizeof *joiner.tiles)),
            err);
    tv_json_spell_values(&joiner.dialect);
    for (size_t i = 0; i < n_rows; i++) {
        if (add_node(&joiner, 0, rows ? rows[i] : i))
            TV_TRY(tv_json_store(&joiner.text, texts, i, err));
        else
            TV_NEED(tv_vector_set(texts, i, NULL), err);
    }
    *out = tv_vector_move(&texts);
    return TV_OK;
}

/* Sets the offsets of some rows of a list, and lists their items. */
static bool take_offsets(const struct tv_array *list, const uint32_t *rows, struct tv_array *out,
                         uint32_t **items)
{
    const uint32_t *const from = list->offsets;
    uint32_t *const to = out->offsets = tv_alloc(out->n_rows + 1, sizeof *to);
    if (!to) return false;
    if (!rows) return memcpy(to, from, (out->n_rows + 1) * sizeof *to);
    to[0] = 0;
    for (size_t i = 0; i < out->n_rows; i++)
        to[i + 1] = to[i] + (from[rows[i] + 1] - from[rows[i]]);
    if (!(*items = tv_alloc(to[out->n_rows], sizeof **items))) return false;
    for (size_t i = 0; i < out->n_rows; i++)
        for (uint32_t item = to[i]; item < to[i + 1]; item++)
            (*items)[item] = from[rows[i]] + (item - to[i]);
    return true;
}

tv_status tv_json_take(const struct tv_shape *shape, const uint8_t *parts, const struct tv_array *arrays,
                       const uint32_t *rows, size_t n_rows, struct tv_array *out, struct tv_error *err)
{
    if (tv_part_at(parts, 0) == TV_PART_NONE) return TV_OK;
    out->n_rows = n_rows;
    if (tv_part_at(parts, 0) == TV_PART_WHOLE)
        return tv_json_join(shape, arrays, rows, n_rows, &out->values, err);
    if (shape->kind == TV_SHAPE_VALUE) {
        out->values = rows ? tv_vector_take(arrays->values, rows, n_rows) : tv_vector_retain(arrays->values);
        TV_NEED(out->values, err);
        return TV_OK;
    }
    if (arrays->valid) TV_NEED(out->valid = tv_alloc(n_rows, 1), err);
    for (size_t i = 0; arrays->valid && i < n_rows; i++)
        out->valid[i] = arrays->valid[rows ? rows[i] : i];
    TV_AUTO_FREE uint32_t *items = NULL;
    if (shape->kind == TV_SHAPE_LIST) {
        TV_NEED(take_offsets(arrays, rows, out, &items), err);
        rows = items;
        n_rows = out->offsets[n_rows];
    }
    TV_EACH_CHILD (child, shape) {
        const size_t at = (size_t)(child - shape);
        TV_TRY(tv_json_take(child, parts ? parts + at : NULL, arrays + at, rows, n_rows, out + at, err));
    }
    return TV_OK;
}
