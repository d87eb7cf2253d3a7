#include "column/objects.h"

#include "base/list.h"

#include <stdlib.h>

static bool is_mark(char c)
{
    return c == TV_PATH_OBJECT || c == TV_PATH_NULLABLE_OBJECT;
}

size_t tv_path_holding_bytes(const char *path, const char *name)
{
    size_t n_bytes = 0;
    for (size_t i = 0; path && path[i] && name[i] == (is_mark(path[i]) ? '.' : path[i]); i++)
        if (is_mark(path[i])) n_bytes = i + 1;
    return n_bytes;
}

const char *tv_path_below(struct tv_arena *arena, const char *name, const char *path, bool is_nullable)
{
    char *const below =
        tv_arena_printf(arena, "%s%c", name, is_nullable ? TV_PATH_NULLABLE_OBJECT : TV_PATH_OBJECT);
    if (below && path) memcpy(below, path, tv_path_holding_bytes(path, name));
    return below;
}

bool tv_field_is_member(const struct tv_field *field, const char *object)
{
    const size_t n_bytes = strlen(object);
    return tv_path_holding_bytes(field->path, field->name) > n_bytes && is_mark(field->path[n_bytes]) &&
           memcmp(field->name, object, n_bytes) == 0;
}

bool tv_objects_find(const struct tv_schema *columns, bool by_path, const struct tv_name_index *names,
                     bool *is_object)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    for (size_t c = 0; c < columns->n_fields; c++) {
        const struct tv_field *const field = &columns->fields[c];
        if (!strchr(field->name, '.')) continue;
        const size_t n_bytes =
            by_path ? tv_path_holding_bytes(field->path, field->name) : strlen(field->name);
        char *const start = tv_arena_text(&scratch, field->name, n_bytes);
        if (!start) return false;
        for (size_t i = n_bytes; i-- > 0;) {
            if (by_path ? !is_mark(field->path[i]) : start[i] != '.') continue;
            start[i] = '\0';
            const size_t object = tv_name_index_exact(names, start);
            if (object != TV_NO_COLUMN) is_object[object] = true;
        }
    }
    return true;
}

bool tv_path_allow_nulls(struct tv_arena *arena, struct tv_field *field, const struct tv_name_index *names)
{
    const size_t n_bytes = tv_path_holding_bytes(field->path, field->name);
    if (n_bytes == 0) return true;
    char *const path = tv_arena_text(arena, field->path, n_bytes);
    char *const object = tv_arena_text(arena, field->name, n_bytes);
    if (!path || !object) return false;
    for (size_t i = n_bytes; i-- > 0;) {
        if (!is_mark(path[i])) continue;
        object[i] = '\0';
        if (tv_name_index_exact(names, object) != TV_NO_COLUMN) path[i] = TV_PATH_NULLABLE_OBJECT;
    }
    field->path = path;
    return true;
}

/* A column, seen from within some object. */
struct member {
    size_t column;
    const char *name; /* from there on */
    const char *path;
    size_t n_path_bytes;
    size_t n_key_bytes; /* of the name, up to the next object's dot */
    size_t place;       /* the first column of that object, or its own */
};

static int compare_keys(const struct member *a, const struct member *b)
{
    if (a->n_key_bytes != b->n_key_bytes) return a->n_key_bytes < b->n_key_bytes ? -1 : 1;
    return memcmp(a->name, b->name, a->n_key_bytes);
}

static int by_key(const void *left, const void *right)
{
    const struct member *const a = left, *const b = right;
    const int order = compare_keys(a, b);
    return order != 0 ? order : (a->column > b->column) - (a->column < b->column);
}

static int by_place(const void *left, const void *right)
{
    const struct member *const a = left, *const b = right;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Brings the members of each inner object together. */
static void arrange(struct member *members, size_t count)
{
    bool has_objects = false;
    for (struct member *member = members; member < members + count; member++) {
        has_objects |= member->n_path_bytes > 0;
        member->place = member->column;
        member->n_key_bytes = member->n_path_bytes > 0 ? 0 : strlen(member->name);
        while (member->n_path_bytes > 0 && !is_mark(member->path[member->n_key_bytes]))
            member->n_key_bytes++;
    }
    if (!has_objects) return;
    qsort(members, count, sizeof *members, by_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_object = true;
        for (; end < count && compare_keys(&members[first], &members[end]) == 0; end++)
            is_object &= members[end].n_path_bytes > 0;
        for (size_t i = first; i < end; i++)
            if (is_object)
                members[i].place = members[first].column;
            else
                members[i].n_path_bytes = 0;
    }
    qsort(members, count, sizeof *members, by_place);
}

struct builder {
    struct tv_arena *arena;
    const struct tv_schema *schema;
    struct tv_shape_nodes nodes;
    struct {
        size_t count;
        size_t *at;
    } columns;
};

static bool add_node(struct builder *builder, enum tv_shape_kind kind, struct tv_field field, size_t column)
{
    return field.name && TV_PUSH(builder->arena, builder->nodes, (struct tv_shape){kind, false, 1, field}) &&
           TV_PUSH(builder->arena, builder->columns, column);
}

static tv_status add_object(struct builder *builder, struct tv_field object, struct member *members,
                            size_t count, size_t depth, struct tv_error *err)
{
    const size_t node = builder->nodes.count;
    TV_NEED(add_node(builder, TV_SHAPE_STRUCT, object, TV_NO_COLUMN), err);
    arrange(members, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        /* What lies deeper than any format reads keeps the rest of its dotted name. */
        if (members[first].n_path_bytes == 0 || depth == TV_MAX_NESTING) {
            struct tv_field field = builder->schema->fields[members[first].column];
            field.name = members[first].name;
            TV_NEED(add_node(builder, TV_SHAPE_VALUE, field, members[end++].column), err);
            continue;
        }
        const size_t n_bytes = members[first].n_key_bytes;
        struct tv_field inner = {.name = tv_arena_text(builder->arena, members[first].name, n_bytes)};
        bool has_required = false;
        for (; end < count && members[end].place == members[first].place; end++) {
            inner.nullable |= members[end].path[n_bytes] == TV_PATH_NULLABLE_OBJECT;
            has_required |= !builder->schema->fields[members[end].column].nullable;
            members[end].name += n_bytes + 1;
            members[end].path += n_bytes + 1;
            members[end].n_path_bytes -= n_bytes + 1;
        }
        inner.nullable &= !has_required;
        TV_TRY(add_object(builder, inner, members + first, end - first, depth + 1, err));
    }
    builder->nodes.at[node].n_nodes = builder->nodes.count - node;
    return TV_OK;
}

tv_status tv_nesting_of(struct tv_arena *arena, const struct tv_schema *schema, struct tv_nesting *out,
                        struct tv_error *err)
{
    TV_AUTO_FREE struct member *members = tv_alloc(schema->n_fields, sizeof *members);
    TV_NEED(members, err);
    for (size_t c = 0; c < schema->n_fields; c++) {
        const struct tv_field *const field = &schema->fields[c];
        members[c] = (struct member){c, field->name, field->path,
                                     .n_path_bytes = tv_path_holding_bytes(field->path, field->name)};
    }
    struct builder builder = {.arena = arena, .schema = schema};
    TV_TRY(add_object(&builder, (struct tv_field){.name = ""}, members, schema->n_fields, 0, err));
    *out = (struct tv_nesting){builder.nodes.at, builder.columns.at};
    return TV_OK;
}

/* Sets the flag of each row in which a node holds some value. */
static void mark_filled(const struct tv_shape *shape, const struct tv_array *array, uint8_t *is_filled)
{
    if (shape->kind == TV_SHAPE_STRUCT) {
        TV_EACH_CHILD (member, shape)
            mark_filled(member, array + (member - shape), is_filled);
        return;
    }
    if (array->values && array->values->storage == TV_STORE_NONE) return;
    const uint8_t *const valid = array->values ? array->values->valid : array->valid;
    const size_t step = !array->values || array->values->form != TV_CONSTANT;
    for (size_t row = 0; row < array->n_rows; row++)
        is_filled[row] |= !valid || valid[row * step];
}

bool tv_object_find_nulls(const struct tv_shape *object, struct tv_array *arrays)
{
    if (!object->field.nullable) return true;
    arrays->valid = tv_alloc_zeroed(arrays->n_rows, 1);
    if (arrays->valid) mark_filled(object, arrays, arrays->valid);
    return arrays->valid != NULL;
}
