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
    struct tv_schema *schema;
    struct tv_arrow_extents *levels; /* by column */
};

/* What comes before a batch's buffers. */
struct contents {
    size_t n_rows;
    struct tv_arrow_extents columns[];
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

static bool fill_result(struct tv_result *result, const struct tv_schema *schema)
{
    struct tv_arena *arena = &result->backing.arena;
    result->schema = tv_schema_new(arena, schema->n_fields);
    result->levels = tv_arena_array(arena, schema->n_fields, sizeof *result->levels);
    if (!result->schema || !result->levels) return false;
    for (size_t c = 0; c < schema->n_fields; c++) {
        const struct tv_field *field = &schema->fields[c];
        struct tv_field copy = {.name = tv_arena_text(arena, field->name, strlen(field->name)),
                                .type = field->type,
                                .nullable = field->nullable};
        copy.type.levels = NULL;
        tv_schema_add(result->schema, &copy);
        struct tv_error err;
        if (!copy.name ||
            (field->type.id == TV_FACTOR && tv_arrow_export_levels(&field->type, &result->backing.buffers,
                                                                   &result->levels[c], &err) != TV_OK))
            return false;
    }
    return true;
}

struct tv_result *tv_result_new(const struct tv_schema *schema)
{
    struct tv_result *result = tv_alloc_zeroed(1, sizeof *result);
    if (!result) return NULL;
    tv_shared_init(&result->backing.shared, destroy_backing);
    if (fill_result(result, schema)) return result;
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

static const char *format_of(struct tv_arena *arena, const struct tv_type *type)
{
    static const char *const formats[] = {
        [TV_NULL] = "n", [TV_BOOL] = "b",   [TV_INT] = "l",    [TV_FLOAT] = "g",
        [TV_STR] = "U",  [TV_DATE] = "tdD", [TV_FACTOR] = "i", [TV_BYTES] = "Z"};
    if (type->id == TV_DEC) return tv_arena_printf(arena, "d:%d,%d", TV_DEC_MAX_DIGITS, type->scale);
    if (type->id != TV_TIME) return formats[type->id];
    const char unit = "smun"[tv_time_unit_scale(type->scale) / 3];
    return tv_arena_printf(arena, "ts%c:%s", unit, type->utc ? TV_ARROW_TIME_ZONE : "");
}

static bool fill_schema(struct backing *backing, struct ArrowSchema *root)
{
    const struct tv_schema *schema = backing->result->schema;
    root->children = tv_arena_array(&backing->arena, schema->n_fields, sizeof(struct ArrowSchema *));
    if (!root->children) return false;
    for (size_t c = 0; c < schema->n_fields; c++) {
        const struct tv_field *field = &schema->fields[c];
        const bool is_factor = field->type.id == TV_FACTOR;
        const char *format = format_of(&backing->arena, &field->type);
        struct ArrowSchema *child = tv_arena_array(&backing->arena, 1 + is_factor, sizeof *child);
        if (!format || !child) return false;
        root->children[root->n_children++] = child;
        *child = new_schema(backing, format, field->name);
        child->flags = tv_outgoing_nullable(field) ? ARROW_FLAG_NULLABLE : 0;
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
    const bool filled = fill_schema(backing, out);
    if (!filled) release_schema(out);
    tv_shared_release(&backing->shared);
    return filled;
}

tv_status tv_result_encode(const struct tv_result *result, struct tv_batch *batch, struct tv_bytes *out,
                           struct tv_error *err)
{
    size_t n_bytes = sizeof(struct contents) + batch->n_columns * sizeof(struct tv_arrow_extents);
    n_bytes += -n_bytes % TV_ARROW_ALIGNMENT;
    TV_NEED(tv_bytes_reserve(out, n_bytes), err);
    out->size = n_bytes;
    ((struct contents *)out->data)->n_rows = batch->n_rows;
    for (size_t c = 0; c < batch->n_columns; c++) {
        struct tv_arrow_extents extents;
        TV_TRY(tv_arrow_export(&result->schema->fields[c], &batch->columns[c], batch->n_rows, out, &extents,
                               err));
        ((struct contents *)out->data)->columns[c] = extents;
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

static bool add_columns(struct backing *backing, const struct contents *contents, struct ArrowArray *root)
{
    const struct tv_result *result = backing->result;
    root->children = tv_arena_array(&backing->arena, result->schema->n_fields, sizeof(struct ArrowArray *));
    if (!root->children) return false;
    for (size_t c = 0; c < result->schema->n_fields; c++) {
        struct ArrowArray *child = new_array(backing, &backing->buffers, &contents->columns[c]);
        if (!child) return false;
        root->children[root->n_children++] = child;
        if (result->schema->fields[c].type.id != TV_FACTOR) continue;
        child->dictionary = new_array(backing, &result->backing.buffers, &result->levels[c]);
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
    const bool filled = root && add_columns(backing, contents, root);
    if (filled)
        *out = *root;
    else if (root)
        release_array(root);
    tv_shared_release(&backing->shared);
    return filled;
}
