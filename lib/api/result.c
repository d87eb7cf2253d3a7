#include "api/result.h"

#include "format/arrow/export.h"

/* The memory behind one tree of structs. Each struct has a reference, since a consumer may keep any alone. */
struct backing {
    struct tv_shared shared;
    struct tv_arena arena;
    struct tv_bytes buffers;
    struct tv_result *result;
};

struct tv_result {
    struct backing backing; /* its buffers are those of the levels */
    struct tv_shape *table;
    struct tv_arrow_extents *levels; /* by node */
};

/* What comes before a batch's buffers. */
struct contents {
    size_t n_rows;
    struct tv_arrow_extents nodes[];
};

static void destroy_backing(struct tv_shared *shared)
{
    struct backing *backing = (struct backing *)shared;
    tv_arena_release(&backing->arena);
    tv_bytes_release(&backing->buffers);
    tv_result_release(backing->result);
    tv_free(backing);
}

static struct backing *new_backing(struct tv_result *result)
{
    struct backing *backing = tv_alloc_zeroed(1, sizeof *backing);
    if (!backing) return NULL;
    tv_shared_init(&backing->shared, destroy_backing);
    tv_shared_retain(&result->backing.shared);
    backing->result = result;
    return backing;
}

/* Keeps of each node only what its structs need, since they outlive the run. */
static bool fill_result(struct tv_result *result, const struct tv_shape *table)
{
    struct tv_arena *arena = &result->backing.arena;
    result->table = tv_arena_copy(arena, table, table->n_nodes, sizeof *table);
    result->levels = tv_arena_array(arena, table->n_nodes, sizeof *result->levels);
    if (!result->table || !result->levels) return false;
    for (size_t node = 0; node < table->n_nodes; node++) {
        const struct tv_field *field = &table[node].field;
        struct tv_field *copy = &result->table[node].field;
        *copy = (struct tv_field){.name = tv_arena_text(arena, field->name, strlen(field->name)),
                                  .type = field->type,
                                  .nullable = field->nullable};
        copy->type.levels = NULL;
        struct tv_error err;
        if (!copy->name ||
            (field->type.id == TV_FACTOR && tv_arrow_export_levels(&field->type, &result->backing.buffers,
                                                                   &result->levels[node], &err) != TV_OK))
            return false;
    }
    return true;
}

struct tv_result *tv_result_new(const struct tv_nested *nested)
{
    struct tv_result *result = tv_alloc_zeroed(1, sizeof *result);
    if (!result) return NULL;
    tv_shared_init(&result->backing.shared, destroy_backing);
    if (fill_result(result, nested->shape)) return result;
    tv_result_release(result);
    return NULL;
}

void tv_result_release(struct tv_result *result)
{
    if (result) tv_shared_release(&result->backing.shared);
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release) schema->dictionary->release(schema->dictionary);
    schema->release = NULL;
    tv_shared_release(schema->private_data);
}

static struct ArrowSchema new_schema(struct backing *backing, const char *format, const char *name)
{
    tv_shared_retain(&backing->shared);
    return (struct ArrowSchema){
        .format = format, .name = name, .release = release_schema, .private_data = backing};
}

static const char *format_of(struct tv_arena *arena, const struct tv_shape *node)
{
    if (node->kind != TV_SHAPE_VALUE)
        return node->kind == TV_SHAPE_STRUCT ? "+s" : node->is_map ? "+m" : "+l";
    const struct tv_type *type = &node->field.type;
    static const char *const formats[] = {
        [TV_NULL] = "n", [TV_BOOL] = "b",   [TV_INT] = "l",    [TV_FLOAT] = "g",
        [TV_STR] = "U",  [TV_DATE] = "tdD", [TV_FACTOR] = "i", [TV_BYTES] = "Z"};
    if (type->id == TV_DEC) return tv_arena_printf(arena, "d:%d,%d", TV_DEC_MAX_DIGITS, type->scale);
    if (type->id != TV_TIME) return formats[type->id];
    const char unit = "smun"[tv_time_unit_scale(type->scale) / 3];
    return tv_arena_printf(arena, "ts%c:%s", unit, type->utc ? TV_ARROW_TIME_ZONE : "");
}

static bool fill_schema(struct backing *backing, const struct tv_shape *parent, struct ArrowSchema *out)
{
    out->children =
        tv_arena_array(&backing->arena, tv_shape_count_children(parent), sizeof(struct ArrowSchema *));
    if (!out->children) return false;
    TV_EACH_CHILD (node, parent) {
        const struct tv_field *field = &node->field;
        const bool is_value = node->kind == TV_SHAPE_VALUE, is_factor = field->type.id == TV_FACTOR;
        const char *format = format_of(&backing->arena, node);
        struct ArrowSchema *child = tv_arena_array(&backing->arena, 1 + is_factor, sizeof *child);
        if (!format || !child) return false;
        out->children[out->n_children++] = child;
        *child = new_schema(backing, format, field->name);
        child->flags = (is_value ? tv_outgoing_nullable(field) : field->nullable) ? ARROW_FLAG_NULLABLE : 0;
        if (!is_value && !fill_schema(backing, node, child)) return false;
        if (!is_factor) continue;
        child->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
        child->dictionary = child + 1;
        *child->dictionary = new_schema(backing, "U", "");
    }
    return true;
}

bool tv_result_schema(struct tv_result *result, struct ArrowSchema *out)
{
    struct backing *backing = new_backing(result);
    if (!backing) return false;
    *out = new_schema(backing, "+s", "");
    const bool filled = fill_schema(backing, result->table, out);
    if (!filled) release_schema(out);
    tv_shared_release(&backing->shared);
    return filled;
}

tv_status tv_result_encode(const struct tv_nested *nested, const struct tv_batch *batch, struct tv_bytes *out,
                           struct tv_error *err)
{
    const struct tv_shape *table = nested->shape;
    size_t n_bytes = sizeof(struct contents) + table->n_nodes * sizeof(struct tv_arrow_extents);
    n_bytes += -n_bytes % TV_ARROW_ALIGNMENT;
    TV_NEED(tv_bytes_reserve(out, n_bytes), err);
    out->size = n_bytes;
    ((struct contents *)out->data)->n_rows = batch->n_rows;
    TV_EACH_CHILD (member, table) {
        TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
        TV_TRY(tv_nested_arrays(nested, member, batch, &arrays, err));
        for (size_t i = 0; i < member->n_nodes; i++) {
            struct tv_arrow_extents extents;
            TV_TRY(tv_arrow_export_node(&member[i], &arrays.at[i], out, &extents, err));
            ((struct contents *)out->data)->nodes[&member[i] - table] = extents;
        }
    }
    return TV_OK;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    if (array->dictionary && array->dictionary->release) array->dictionary->release(array->dictionary);
    array->release = NULL;
    tv_shared_release(array->private_data);
}

static struct ArrowArray *new_array(struct backing *backing, const struct tv_bytes *bytes,
                                    const struct tv_arrow_extents *extents)
{
    struct ArrowArray *array = TV_NEW(&backing->arena, struct ArrowArray);
    const void **buffers = tv_arena_array(&backing->arena, TV_ARROW_MAX_BUFFERS, sizeof *buffers);
    if (!array || !buffers) return NULL;
    for (size_t i = extents->n_nulls > 0 ? 0 : 1; i < extents->n_buffers; i++)
        buffers[i] = bytes->data + extents->offsets[i];
    tv_shared_retain(&backing->shared);
    *array = (struct ArrowArray){.length = (int64_t)extents->n_rows,
                                 .null_count = (int64_t)extents->n_nulls,
                                 .n_buffers = (int64_t)extents->n_buffers,
                                 .buffers = buffers,
                                 .release = release_array,
                                 .private_data = backing};
    return array;
}

static bool add_children(struct backing *backing, const struct contents *contents,
                         const struct tv_shape *parent, struct ArrowArray *out)
{
    const struct tv_result *result = backing->result;
    out->children =
        tv_arena_array(&backing->arena, tv_shape_count_children(parent), sizeof(struct ArrowArray *));
    if (!out->children) return false;
    TV_EACH_CHILD (node, parent) {
        struct ArrowArray *child =
            new_array(backing, &backing->buffers, &contents->nodes[node - result->table]);
        if (!child) return false;
        out->children[out->n_children++] = child;
        if (node->kind != TV_SHAPE_VALUE && !add_children(backing, contents, node, child)) return false;
        if (node->field.type.id != TV_FACTOR) continue;
        child->dictionary =
            new_array(backing, &result->backing.buffers, &result->levels[node - result->table]);
        if (!child->dictionary) return false;
    }
    return true;
}

bool tv_result_array(struct tv_result *result, struct tv_bytes *encoded, struct ArrowArray *out)
{
    struct backing *backing = new_backing(result);
    if (!backing) return false;
    backing->buffers = *encoded;
    *encoded = (struct tv_bytes){0};
    const struct contents *contents = (const struct contents *)backing->buffers.data;
    struct ArrowArray *root = new_array(
        backing, &backing->buffers, &(struct tv_arrow_extents){.n_rows = contents->n_rows, .n_buffers = 1});
    const bool filled = root && add_children(backing, contents, result->table, root);
    if (filled)
        *out = *root;
    else if (root)
        release_array(root);
    tv_shared_release(&backing->shared);
    return filled;
}
