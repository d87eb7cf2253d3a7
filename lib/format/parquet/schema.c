/* From Parquet's tree of schema elements to flat columns, and the shapes of lists. */
#include "base/list.h"
#include "format/parquet/footer.h"

#define ABSENT (-1)

struct element {
    struct tv_binary name;
    int64_t type;
    size_t length;
    int64_t repetition;
    size_t n_children;
    int64_t converted;
    /* The logical type and its parameters. */
    int logical;
    int64_t scale;
    int64_t precision;
    int unit;
    bool utc;
    bool is_unsigned;
};

static int read_unit(struct tv_scan *in)
{
    struct tv_thrift_field field = {0};
    while (tv_thrift_next(in, &field))
        tv_thrift_skip(in, &field);
    return field.id;
}

static void read_parameters(struct tv_scan *in, struct element *element)
{
    const int logical = element->logical;
    const bool is_time = logical == PQ_LOGICAL_TIME || logical == PQ_LOGICAL_TIMESTAMP;
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        if (logical == PQ_LOGICAL_DECIMAL && field.id == PQ_DECIMAL_SCALE)
            element->scale = tv_thrift_int(in, &field);
        else if (logical == PQ_LOGICAL_DECIMAL && field.id == PQ_DECIMAL_PRECISION)
            element->precision = tv_thrift_int(in, &field);
        else if (logical == PQ_LOGICAL_INTEGER && field.id == PQ_INTEGER_SIGNED)
            element->is_unsigned = !tv_thrift_int(in, &field);
        else if (is_time && field.id == PQ_TIME_UTC)
            element->utc = tv_thrift_int(in, &field);
        else if (is_time && field.id == PQ_TIME_UNIT)
            element->unit = read_unit(in);
        else
            tv_thrift_skip(in, &field);
    }
}

/* Restates an old annotation as the logical type that replaced it. */
static void convert_annotation(struct element *element)
{
    static const struct {
        int logical;
        int unit;
    } meanings[] = {
        [PQ_CONVERTED_UTF8] = {PQ_LOGICAL_STRING, 0},
        [PQ_CONVERTED_MAP] = {PQ_LOGICAL_MAP, 0},
        [PQ_CONVERTED_MAP_KEY_VALUE] = {PQ_LOGICAL_MAP, 0},
        [PQ_CONVERTED_LIST] = {PQ_LOGICAL_LIST, 0},
        [PQ_CONVERTED_ENUM] = {PQ_LOGICAL_ENUM, 0},
        [PQ_CONVERTED_DECIMAL] = {PQ_LOGICAL_DECIMAL, 0},
        [PQ_CONVERTED_DATE] = {PQ_LOGICAL_DATE, 0},
        [PQ_CONVERTED_TIME_MILLIS] = {PQ_LOGICAL_TIME, PQ_MILLIS},
        [PQ_CONVERTED_TIME_MICROS] = {PQ_LOGICAL_TIME, PQ_MICROS},
        [PQ_CONVERTED_TIMESTAMP_MILLIS] = {PQ_LOGICAL_TIMESTAMP, PQ_MILLIS},
        [PQ_CONVERTED_TIMESTAMP_MICROS] = {PQ_LOGICAL_TIMESTAMP, PQ_MICROS},
        [PQ_CONVERTED_JSON] = {PQ_LOGICAL_JSON, 0},
        [PQ_CONVERTED_BSON] = {PQ_LOGICAL_BSON, 0},
        [PQ_CONVERTED_INTERVAL] = {PQ_LOGICAL_INTERVAL, 0},
    };
    const int64_t converted = element->converted;
    if ((uint64_t)converted >= TV_COUNT(meanings)) return;
    const bool is_integer = converted >= PQ_CONVERTED_UINT_8 && converted <= PQ_CONVERTED_INT_64;
    element->logical = is_integer ? PQ_LOGICAL_INTEGER : meanings[converted].logical;
    element->is_unsigned = is_integer && converted <= PQ_CONVERTED_UINT_64;
    element->unit = meanings[converted].unit;
    element->utc = true;
}

static struct element read_element(struct tv_scan *in)
{
    struct element element = {.type = ABSENT, .converted = ABSENT};
    for (struct tv_thrift_field field = {0}; tv_thrift_next(in, &field);) {
        switch (field.id) {
        case PQ_ELEMENT_TYPE:
            element.type = tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_LENGTH:
            element.length = (uint32_t)tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_REPETITION:
            element.repetition = tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_NAME:
            element.name = tv_thrift_binary(in, &field);
            break;
        case PQ_ELEMENT_CHILDREN:
            element.n_children = tv_thrift_size(in, &field);
            break;
        case PQ_ELEMENT_CONVERTED:
            element.converted = tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_SCALE:
            element.scale = tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_PRECISION:
            element.precision = tv_thrift_int(in, &field);
            break;
        case PQ_ELEMENT_LOGICAL:
            for (struct tv_thrift_field kind = {0}; tv_thrift_next(in, &kind);) {
                element.logical = kind.id;
                read_parameters(in, &element);
            }
            break;
        default:
            tv_thrift_skip(in, &field);
        }
    }
    if (!element.name.at || element.type < ABSENT || element.type > PQ_FIXED_BYTES) tv_scan_fail(in);
    if (element.logical == PQ_LOGICAL_NONE) convert_annotation(&element);
    return element;
}

static struct tv_wire unsupported(const struct element *element)
{
    static const char *const names[] = {[PQ_LOGICAL_MAP] = "map",
                                        [PQ_LOGICAL_LIST] = "list",
                                        [PQ_LOGICAL_INTERVAL] = "interval",
                                        [PQ_LOGICAL_BSON] = "BSON",
                                        [PQ_LOGICAL_VARIANT] = "variant",
                                        [PQ_LOGICAL_GEOMETRY] = "geometry",
                                        [PQ_LOGICAL_GEOGRAPHY] = "geography",
                                        [PQ_LOGICAL_FILE] = "file",
                                        [PQ_LOGICAL_VECTOR] = "vector"};
    const char *name = (size_t)element->logical < TV_COUNT(names) ? names[element->logical] : NULL;
    return tv_wire_unsupported(name ? name : "unknown");
}

static struct tv_wire wire_of_integers(const struct element *element, size_t width)
{
    const bool has_unit = element->unit >= PQ_MILLIS && element->unit <= PQ_NANOS;
    const uint8_t time_scale = (uint8_t)(3 * element->unit);
    if (element->logical == PQ_LOGICAL_NONE || element->logical == PQ_LOGICAL_INTEGER)
        return tv_wire_integer(width, !element->is_unsigned);
    if (element->logical == PQ_LOGICAL_DECIMAL)
        return tv_wire_decimal(TV_WIRE_SIGNED, width, TV_NARROW_DIGITS, element->scale);
    if (element->logical == PQ_LOGICAL_DATE) return tv_wire_of(TV_WIRE_SIGNED, width, TV_DATE);
    if (element->logical == PQ_LOGICAL_TIME && has_unit) return tv_wire_clock(width, time_scale);
    if (element->logical == PQ_LOGICAL_TIMESTAMP && has_unit && width == sizeof(int64_t))
        return tv_wire_time(time_scale, element->utc);
    return unsupported(element);
}

/* A width of 0 is a length that varies. */
static struct tv_wire wire_of_bytes(const struct element *element, size_t width)
{
    switch (element->logical) {
    case PQ_LOGICAL_NONE:
    case PQ_LOGICAL_STRING:
    case PQ_LOGICAL_ENUM:
    case PQ_LOGICAL_JSON:
        return tv_wire_text(width, element->logical == PQ_LOGICAL_NONE);
    case PQ_LOGICAL_DECIMAL:
        return tv_wire_decimal(TV_WIRE_BIG_ENDIAN, width, element->precision, element->scale);
    case PQ_LOGICAL_UUID:
        return width == 16 ? tv_wire_of(TV_WIRE_UUID, width, TV_STR) : unsupported(element);
    case PQ_LOGICAL_FLOAT16:
        return width == 2 ? tv_wire_of(TV_WIRE_FLOAT, width, TV_FLOAT) : unsupported(element);
    default:
        return unsupported(element);
    }
}

static struct tv_wire wire_of_leaf(const struct element *element)
{
    if (element->logical == PQ_LOGICAL_NULL) return tv_wire_of(TV_WIRE_NULL, 0, TV_NULL);
    switch (element->type) {
    case PQ_BOOLEAN:
        return tv_wire_of(TV_WIRE_BOOL, 0, TV_BOOL);
    case PQ_INT32:
        return wire_of_integers(element, sizeof(int32_t));
    case PQ_INT64:
        return wire_of_integers(element, sizeof(int64_t));
    case PQ_INT96:
        return (struct tv_wire){.kind = TV_WIRE_JULIAN,
                                .width = 12,
                                .scale = TV_TIME_MAX_SCALE,
                                .type = {.id = TV_TIME, .scale = TV_TIME_MAX_SCALE}};
    case PQ_FLOAT:
        return tv_wire_of(TV_WIRE_FLOAT, sizeof(float), TV_FLOAT);
    case PQ_DOUBLE:
        return tv_wire_of(TV_WIRE_FLOAT, sizeof(double), TV_FLOAT);
    case PQ_BYTES:
        return wire_of_bytes(element, 0);
    default:
        return element->length > 0 && element->length <= INT32_MAX ? wire_of_bytes(element, element->length)
                                                                   : unsupported(element);
    }
}

struct walk {
    struct tv_arena *arena;
    struct tv_scan *in;
    size_t n_left; /* elements */
    struct tv_pq_file *file;
    struct tv_stored *items; /* until they can follow the columns */
    struct tv_pq_leaf *item_leaves;
};

static struct element next_element(struct walk *walk)
{
    if (walk->n_left == 0)
        tv_scan_fail(walk->in);
    else
        walk->n_left--;
    return read_element(walk->in);
}

static bool is_leaf(const struct element *element)
{
    return element->n_children == 0 && element->type != ABSENT;
}

static void skip_descendants(struct walk *walk, size_t n_pending)
{
    for (; n_pending > 0 && !walk->in->failed; n_pending--) {
        const struct element element = next_element(walk);
        n_pending += element.n_children;
        walk->file->n_leaves += is_leaf(&element);
    }
}

/* A list that is being read. */
struct list {
    const char *name;
    struct tv_shape_nodes nodes;
    struct {
        size_t count;
        struct tv_pq_depth *at;
    } depths;
};

static struct element peek_element(const struct walk *walk)
{
    struct tv_scan ahead = *walk->in;
    return read_element(&ahead);
}

static bool is_named(const struct element *element, struct tv_binary start, const char *end)
{
    return element->name.size == start.size + strlen(end) &&
           memcmp(element->name.at, start.at, start.size) == 0 &&
           memcmp(element->name.at + start.size, end, strlen(end)) == 0;
}

/* Whether the repeated group of a list only wraps the item. Old writers made it the item itself. */
static bool wraps_item(const struct walk *walk, const struct element *list, const struct element *repeated)
{
    if (repeated->n_children != 1) return false;
    return list->logical == PQ_LOGICAL_MAP || (peek_element(walk).repetition != PQ_REPEATED &&
                                               !is_named(repeated, (struct tv_binary){"", 0}, "array") &&
                                               !is_named(repeated, list->name, "_tuple"));
}

static void add_item(struct walk *walk, const struct list *list, const struct element *element,
                     struct tv_pq_depth depth)
{
    struct tv_pq_file *const file = walk->file;
    const bool is_empty = element->n_children == 0 && !is_leaf(element);
    walk->items[file->n_items] = (struct tv_stored){.name = list->name,
                                                    .wire = is_leaf(element) ? wire_of_leaf(element)
                                                            : is_empty ? tv_wire_unsupported("empty struct")
                                                                       : unsupported(element),
                                                    .nullable = true};
    walk->item_leaves[file->n_items++] =
        (struct tv_pq_leaf){file->n_leaves, (enum pq_type)TV_MAX(element->type, 0), depth.defined,
                            .max_repetition = depth.repetition};
    file->n_leaves += is_leaf(element);
    skip_descendants(walk, element->n_children);
}

/* Adds the nodes of an element. `depth` is that of the node around it. */
static tv_status add_nodes(struct walk *walk, struct list *list, struct element element,
                           struct tv_pq_depth depth, size_t nesting, struct tv_error *err)
{
    if (walk->in->failed) return TV_OK;
    const size_t node = list->nodes.count;
    const bool is_bare_list = element.repetition == PQ_REPEATED;
    const bool is_list = (element.logical == PQ_LOGICAL_LIST || element.logical == PQ_LOGICAL_MAP) &&
                         element.n_children == 1 && peek_element(walk).repetition == PQ_REPEATED;
    struct tv_shape shape = {is_bare_list || is_list                      ? TV_SHAPE_LIST
                             : element.n_children > 0 && !element.logical ? TV_SHAPE_STRUCT
                                                                          : TV_SHAPE_VALUE,
                             .field.nullable = true};
    TV_TRY(tv_stored_name(walk->arena, NULL, nesting, element.name.at, element.name.size, &shape.field.name,
                          err));
    depth.defined += element.repetition == PQ_OPTIONAL;
    TV_NEED(TV_PUSH(walk->arena, list->nodes, shape) && TV_PUSH(walk->arena, list->depths, depth), err);
    if (shape.kind == TV_SHAPE_VALUE) add_item(walk, list, &element, depth);
    for (size_t i = 0; shape.kind == TV_SHAPE_STRUCT && i < element.n_children && !walk->in->failed; i++)
        TV_TRY(add_nodes(walk, list, next_element(walk), depth, nesting + 1, err));
    if (shape.kind == TV_SHAPE_LIST) {
        struct element item = is_bare_list ? element : next_element(walk);
        const bool is_map = !is_bare_list && element.logical == PQ_LOGICAL_MAP && item.n_children == 2;
        if (is_map) item.logical = PQ_LOGICAL_NONE;
        item.repetition = PQ_REQUIRED;
        if (!is_bare_list && !walk->in->failed && wraps_item(walk, &element, &item))
            item = next_element(walk);
        item.name = (struct tv_binary){"", 0};
        const struct tv_pq_depth inside = {depth.repetition + 1, depth.defined + 1, depth.defined + 1};
        TV_TRY(add_nodes(walk, list, item, inside, nesting + 1, err));
        if (is_map && !walk->in->failed) tv_shape_make_map(&list->nodes.at[node]);
    }
    list->nodes.at[node].n_nodes = list->nodes.count - node;
    return TV_OK;
}

/* Describes a column that is no struct. */
static tv_status add_column(struct walk *walk, const struct element *element, struct tv_stored column,
                            size_t depth, uint32_t parent_level, struct tv_error *err)
{
    struct tv_pq_file *const file = walk->file;
    struct tv_pq_leaf leaf = {.index = file->n_leaves,
                              .type = (enum pq_type)TV_MAX(element->type, 0),
                              .max_level = parent_level + (element->repetition == PQ_OPTIONAL)};
    column.nullable = leaf.max_level > 0;
    column.first_item = file->n_items;
    if (is_leaf(element) && element->repetition != PQ_REPEATED) {
        column.wire = wire_of_leaf(element);
        file->n_leaves++;
    } else {
        struct list list = {.name = column.name};
        TV_TRY(add_nodes(walk, &list, *element, (struct tv_pq_depth){.defined = (uint8_t)parent_level}, depth,
                         err));
        if (list.nodes.at->kind == TV_SHAPE_LIST) column.list = list.nodes.at;
        column.wire = column.list ? tv_wire_of(TV_WIRE_LIST, 0, TV_STR) : unsupported(element);
        leaf.depths = list.depths.at;
    }
    if (file->n_leaves == leaf.index) tv_scan_fail(walk->in);
    file->columns[file->n_columns] = column;
    file->leaves[file->n_columns++] = leaf;
    return TV_OK;
}

/* `parent` has the name of the struct, or NULL, and the path of its members. */
static tv_status add_members(struct walk *walk, size_t n_members, struct tv_stored parent, size_t depth,
                             uint32_t parent_level, struct tv_error *err)
{
    for (size_t i = 0; i < n_members; i++) {
        const struct element element = next_element(walk);
        if (walk->in->failed) break;
        struct tv_stored member = {.path = parent.path};
        TV_TRY(tv_stored_name(walk->arena, parent.name, depth, element.name.at, element.name.size,
                              &member.name, err));
        if (is_leaf(&element) ||
            (element.n_children > 0 && (element.repetition == PQ_REPEATED || element.logical))) {
            TV_TRY(add_column(walk, &element, member, depth, parent_level, err));
            continue;
        }
        const bool is_optional = element.repetition != PQ_REQUIRED;
        TV_NEED(member.path = tv_path_below(walk->arena, member.name, parent.path, is_optional), err);
        TV_TRY(add_members(walk, element.n_children, member, depth + 1, parent_level + is_optional, err));
    }
    return TV_OK;
}

tv_status tv_pq_read_schema(struct tv_arena *arena, struct tv_scan *in, size_t n_elements,
                            struct tv_pq_file *file, struct tv_error *err)
{
    /* A dry run first, so that a count which the bytes do not bear out allocates nothing. */
    struct tv_scan ahead = *in;
    size_t n_nested = 0; /* the elements that may give both a column and an item */
    for (size_t i = 0; i < n_elements && !ahead.failed; i++) {
        const struct element element = read_element(&ahead);
        n_nested += i > 0 && (element.repetition == PQ_REPEATED || !is_leaf(&element));
    }
    if (ahead.failed || file->columns) return tv_fail_corrupt(err, "its schema cannot be read");
    if (n_elements > TV_MAX_COLUMNS + 1)
        return tv_fail(err, TV_ERR_CAPACITY, "there are more than %zu columns", TV_MAX_COLUMNS);

    file->columns = tv_arena_array(arena, n_elements + n_nested, sizeof *file->columns);
    file->leaves = tv_arena_array(arena, n_elements + n_nested, sizeof *file->leaves);
    TV_AUTO_FREE struct tv_stored *items = tv_alloc(n_nested > 0 ? n_elements : 0, sizeof *items);
    TV_AUTO_FREE struct tv_pq_leaf *item_leaves =
        tv_alloc(n_nested > 0 ? n_elements : 0, sizeof *item_leaves);
    TV_NEED(file->columns && file->leaves && items && item_leaves, err);
    struct walk walk = {arena, in, n_elements, file, items, item_leaves};
    TV_TRY(add_members(&walk, next_element(&walk).n_children, (struct tv_stored){0}, 0, 0, err));
    memcpy(file->columns + file->n_columns, items, file->n_items * sizeof *items);
    memcpy(file->leaves + file->n_columns, item_leaves, file->n_items * sizeof *item_leaves);
    return in->failed || walk.n_left > 0 ? tv_fail_corrupt(err, "its schema is not a tree") : TV_OK;
}
