#include "format/json/join.h"

#include "format/json/writer.h"

/* A member's key, with the brace or comma before it and the colon. */
struct lead {
    size_t start, size;
};

struct joiner {
    const struct tv_shape *shape;
    const struct tv_array *arrays;
    struct lead *leads; /* by node */
    struct tv_bytes lead_text, text, scratch;
};

static void release_joiner(struct joiner *joiner)
{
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
    return !text->failed;
}

/* Says false, and adds nothing, for a null. */
static bool add_node(struct joiner *joiner, size_t node, size_t row);

static void add_node_or_null(struct joiner *joiner, size_t node, size_t row)
{
    if (!add_node(joiner, node, row)) tv_bytes_add_text(&joiner->text, "null");
}

static bool add_node(struct joiner *joiner, size_t node, size_t row)
{
    const struct tv_shape *const shape = &joiner->shape[node];
    const struct tv_array *const array = &joiner->arrays[node];
    struct tv_bytes *const text = &joiner->text;
    if (shape->kind == TV_SHAPE_VALUE) {
        union tv_cell cell;
        if (!tv_vector_get(array->values, row, &cell)) return false;
        tv_json_add_value(text, &shape->field, &cell, &joiner->scratch);
        return true;
    }
    if (array->valid && !array->valid[row]) return false;
    if (shape->kind == TV_SHAPE_LIST) {
        tv_bytes_add_char(text, '[');
        for (size_t item = array->offsets[row]; item < array->offsets[row + 1]; item++) {
            if (item > array->offsets[row]) tv_bytes_add_char(text, ',');
            add_node_or_null(joiner, node + 1, item);
        }
        tv_bytes_add_char(text, ']');
        return true;
    }
    TV_EACH_CHILD (member, shape) {
        const struct lead lead = joiner->leads[member - joiner->shape];
        tv_bytes_add(text, joiner->lead_text.data + lead.start, lead.size);
        add_node_or_null(joiner, (size_t)(member - joiner->shape), row);
    }
    tv_bytes_add_text(text, shape->n_nodes > 1 ? "}" : "{}");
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
