#include "format/arrow/fields.h"

#include <stdlib.h>

#define TIME_UNITS "smun"

struct meaning {
    enum tv_arrow_layout layout;
    struct tv_wire wire;
};

static struct meaning fixed(struct tv_wire wire)
{
    return (struct meaning){wire.kind == TV_WIRE_UNSUPPORTED ? TV_ARROW_OPAQUE : TV_ARROW_FIXED, wire};
}

static struct meaning text(enum tv_arrow_layout layout, bool is_binary)
{
    return (struct meaning){layout, tv_wire_text(0, is_binary)};
}

static struct meaning list(enum tv_arrow_layout layout)
{
    return (struct meaning){layout, tv_wire_of(TV_WIRE_LIST, 0, TV_STR)};
}

static struct meaning unsupported(const char *type_name)
{
    return fixed(tv_wire_unsupported(type_name));
}

static struct meaning of_letter(char letter)
{
    static const char integers[] = "cCsSiIlL", floats[] = "efg";
    const char *integer = strchr(integers, letter), *floating = strchr(floats, letter);
    if (integer)
        return fixed(tv_wire_integer((size_t)1 << (integer - integers) / 2, (integer - integers) % 2 == 0));
    if (floating) return fixed(tv_wire_of(TV_WIRE_FLOAT, (size_t)2 << (floating - floats), TV_FLOAT));
    if (letter == 'n') return (struct meaning){TV_ARROW_OPAQUE, tv_wire_of(TV_WIRE_NULL, 0, TV_NULL)};
    if (letter == 'b') return (struct meaning){TV_ARROW_BITS, tv_wire_of(TV_WIRE_BOOL, 0, TV_BOOL)};
    if (letter == 'u' || letter == 'z') return text(TV_ARROW_OFFSETS, letter == 'z');
    if (letter == 'U' || letter == 'Z') return text(TV_ARROW_LONG_OFFSETS, letter == 'Z');
    return unsupported("unknown");
}

/* Precision, scale and an optional number of bits. */
static struct meaning of_decimal(const char *parameters)
{
    char *rest = NULL;
    const long precision = strtol(parameters, &rest, 10);
    const long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : -1;
    const long n_bits = *rest == ',' ? strtol(rest + 1, &rest, 10) : 128;
    if (n_bits != 32 && n_bits != 64 && n_bits != 128 && n_bits != 256) return unsupported("unknown");
    return fixed(tv_wire_decimal(TV_WIRE_SIGNED, (size_t)n_bits / 8, precision, scale));
}

static struct meaning of_temporal(const char *format)
{
    if (strcmp(format, "tdD") == 0) return fixed(tv_wire_of(TV_WIRE_SIGNED, sizeof(int32_t), TV_DATE));
    if (strcmp(format, "tdm") == 0)
        return fixed(tv_wire_of(TV_WIRE_DATE_MILLISECONDS, sizeof(int64_t), TV_DATE));
    if (format[1] == 'i') return unsupported("interval");
    const size_t unit = strcspn(TIME_UNITS, (char[]){format[2], '\0'});
    if (unit == strlen(TIME_UNITS)) return unsupported("unknown");
    const uint8_t scale = (uint8_t)(3 * unit);
    if (format[1] == 't') return fixed(tv_wire_clock(scale <= 3 ? sizeof(int32_t) : sizeof(int64_t), scale));
    if (format[1] == 'D')
        return fixed(tv_wire_decimal(TV_WIRE_SIGNED, sizeof(int64_t), TV_NARROW_DIGITS, scale));
    if (format[1] == 's' && format[3] == ':') return fixed(tv_wire_time(scale, format[4] != '\0'));
    return unsupported("unknown");
}

static struct meaning of_format(const char *format)
{
    if (format[0] == '\0') return unsupported("unknown");
    if (format[1] == '\0') return of_letter(format[0]);
    if (format[0] == 't') return of_temporal(format);
    if (strcmp(format, "vu") == 0 || strcmp(format, "vz") == 0) return text(TV_ARROW_VIEWS, format[1] == 'z');
    if (strncmp(format, "d:", 2) == 0) return of_decimal(format + 2);
    if (strncmp(format, "w:", 2) == 0) {
        const long width = strtol(format + 2, NULL, 10);
        if (width > 0 && width <= INT32_MAX) return fixed(tv_wire_text((size_t)width, true));
    }
    if (format[0] != '+') return unsupported("unknown");
    if (format[1] == 's') return (struct meaning){TV_ARROW_STRUCT, tv_wire_unsupported("struct")};
    if (format[1] == 'r') return unsupported("run-end encoded");
    if (format[1] == 'l' || format[1] == 'm') return list(TV_ARROW_LIST);
    if (format[1] == 'L') return list(TV_ARROW_LONG_LIST);
    if (format[1] == 'w' && format[2] == ':' && strtoul(format + 3, NULL, 10) <= INT32_MAX)
        return list(TV_ARROW_FIXED_LIST);
    return unsupported(format[1] == 'u' ? "union" : format[1] == 'v' ? "list view" : "unknown");
}

static bool spells(const tv_str *text, const char *word)
{
    return tv_str_size(text) == strlen(word) && memcmp(tv_str_data(text), word, strlen(word)) == 0;
}

bool tv_arrow_marks_uuid(tv_str key, tv_str value)
{
    return spells(&key, "ARROW:extension:name") && spells(&value, "arrow.uuid");
}

/* Describes a node that is a column, or a value within a list. */
static bool add_stored(struct tv_arrow_fields *fields, struct tv_arrow_node *node, struct tv_stored stored)
{
    if (node->is_item ? node->shape.kind != TV_SHAPE_VALUE : node->shape.kind == TV_SHAPE_STRUCT) return true;
    struct tv_stored **const list = node->is_item ? &fields->items : &fields->columns;
    size_t *const count = node->is_item ? &fields->n_items : &fields->n_columns;
    if (!tv_reserve((void *)list, node->is_item ? &fields->item_capacity : &fields->column_capacity,
                    *count + 1, sizeof stored))
        return false;
    node->column = (*count)++;
    (*list)[node->column] = stored;
    return true;
}

tv_status tv_arrow_fields_add(struct tv_arena *arena, struct tv_arrow_fields *fields,
                              const struct tv_arrow_declaration *field, struct tv_error *err)
{
    if (fields->n_nodes == TV_MAX_COLUMNS)
        return tv_fail(err, TV_ERR_CAPACITY, "there are more than %zu columns", TV_MAX_COLUMNS);
    TV_NEED(tv_reserve(&fields->nodes, &fields->node_capacity, fields->n_nodes + 1, sizeof *fields->nodes),
            err);
    const struct tv_arrow_node *parent = field->parent == TV_ARROW_TOP ? NULL : &fields->nodes[field->parent];
    struct tv_arrow_node node = {.parent = field->parent,
                                 .depth = parent ? parent->depth + 1 : 0,
                                 .column = TV_NO_COLUMN,
                                 .nullable = field->nullable || (parent && parent->nullable),
                                 .coded = field->index_format != NULL};
    node.is_item = parent && (parent->is_item || tv_arrow_is_list(parent->layout));
    TV_TRY(tv_stored_name(arena, parent && !node.is_item ? parent->name : NULL, node.depth, field->name,
                          field->n_name_bytes, &node.name, err));
    node.shape = (struct tv_shape){.n_nodes = 1, .field = {node.name, .nullable = true}};
    if (node.is_item) node.name = parent->name;
    if (node.is_item && tv_arrow_is_list(parent->layout)) node.shape.field.name = "";
    struct meaning meaning = of_format(field->format);
    if (field->marked_uuid && strcmp(field->format, "w:16") == 0)
        meaning.wire = tv_wire_of(TV_WIRE_UUID, meaning.wire.width, TV_STR);
    if (node.coded) {
        node.indices = of_format(field->index_format).wire;
        node.indices.type = (struct tv_type){.id = TV_INT};
        node.needs_levels =
            field->ordered && meaning.wire.kind == TV_WIRE_TEXT && !meaning.wire.is_binary && !node.is_item;
        if (node.indices.kind != TV_WIRE_SIGNED && node.indices.kind != TV_WIRE_UNSIGNED)
            return tv_fail_corrupt(err, "a dictionary's indices are not integers");
        if (meaning.layout == TV_ARROW_STRUCT) meaning = unsupported("dictionary of structs");
        if (tv_arrow_is_list(meaning.layout)) meaning = unsupported("dictionary of lists");
    }
    node.layout = meaning.layout;
    if (node.layout == TV_ARROW_FIXED_LIST) node.list_size = strtoul(field->format + strlen("+w:"), NULL, 10);
    node.shape.kind = tv_arrow_is_list(node.layout)    ? TV_SHAPE_LIST
                      : node.layout == TV_ARROW_STRUCT ? TV_SHAPE_STRUCT
                                                       : TV_SHAPE_VALUE;
    node.shape.is_map = node.shape.kind == TV_SHAPE_LIST && field->format[1] == 'm';
    const char *const path = parent ? parent->path : NULL;
    if (node.layout == TV_ARROW_STRUCT && !node.is_item)
        TV_NEED(node.path = tv_path_below(arena, node.name, path, field->nullable), err);
    TV_NEED(add_stored(fields, &node,
                       (struct tv_stored){.name = node.name,
                                          .wire = meaning.wire,
                                          .nullable = node.nullable || node.is_item,
                                          .path = path,
                                          .first_item = fields->n_items}),
            err);
    for (size_t around = node.parent; around != TV_ARROW_TOP; around = fields->nodes[around].parent)
        fields->nodes[around].shape.n_nodes++;
    fields->nodes[fields->n_nodes++] = node;
    return TV_OK;
}

static tv_status make_shape(struct tv_arena *arena, const struct tv_arrow_node *list, struct tv_shape **out,
                            struct tv_error *err)
{
    struct tv_shape *const shape = *out = tv_arena_array(arena, list->shape.n_nodes, sizeof *shape);
    TV_NEED(shape, err);
    for (size_t i = 0; i < list->shape.n_nodes; i++)
        shape[i] = list[i].shape;
    for (struct tv_shape *node = shape; node < shape + shape->n_nodes; node++) {
        if (node->kind != TV_SHAPE_LIST) continue;
        if (tv_shape_count_children(node) != 1 ||
            (node->is_map && (node[1].kind != TV_SHAPE_STRUCT || tv_shape_count_children(node + 1) != 2)))
            return tv_fail_corrupt(err, "a list or map has the wrong children");
        if (node->is_map) tv_shape_make_map(node);
    }
    return TV_OK;
}

tv_status tv_arrow_fields_finish(struct tv_arena *arena, struct tv_arrow_fields *fields, struct tv_error *err)
{
    const size_t n_columns = fields->n_columns;
    if (fields->n_items > 0) {
        TV_NEED(tv_reserve(&fields->columns, &fields->column_capacity, n_columns + fields->n_items,
                           sizeof *fields->columns),
                err);
        memcpy(fields->columns + n_columns, fields->items, fields->n_items * sizeof *fields->items);
    }
    for (struct tv_arrow_node *node = fields->nodes; fields->nodes && node < fields->nodes + fields->n_nodes;
         node++) {
        if (node->is_item && node->column != TV_NO_COLUMN) node->column += n_columns;
        if (!node->is_item && tv_arrow_is_list(node->layout))
            TV_TRY(make_shape(arena, node, &fields->columns[node->column].list, err));
    }
    return TV_OK;
}

void tv_arrow_fields_release(struct tv_arrow_fields *fields)
{
    tv_free(fields->nodes);
    tv_free(fields->columns);
    tv_free(fields->items);
    *fields = (struct tv_arrow_fields){0};
}

void tv_arrow_fields_needed(const struct tv_arrow_fields *fields, const struct tv_schema *schema,
                            bool *needed)
{
    for (size_t i = 0; i < fields->n_nodes; i++) {
        const size_t column = fields->nodes[i].column;
        needed[i] = fields->nodes[i].is_item && needed[fields->nodes[i].parent];
        if (fields->nodes[i].is_item || column == TV_NO_COLUMN || schema->fields[column].type.id == TV_NULL)
            continue;
        for (size_t node = i; node != TV_ARROW_TOP; node = fields->nodes[node].parent)
            needed[node] = true;
    }
}
