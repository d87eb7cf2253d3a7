#include "column/shape.h"

#include "base/list.h"
#include "column/unify.h"

const struct tv_shape tv_list_of_nulls[2] = {{TV_SHAPE_LIST, false, 2, {"", .nullable = true}},
                                             {TV_SHAPE_VALUE, false, 1, {"", .nullable = true}}};
const struct tv_shape tv_list_of_text[2] = {
    {TV_SHAPE_LIST, false, 2, {"", .nullable = true}},
    {TV_SHAPE_VALUE, false, 1, {"", {.id = TV_STR}, .nullable = true}}};

const struct tv_shape *tv_field_items(const struct tv_field *field)
{
    if (field->type.id == TV_NULL) return tv_list_of_nulls;
    if (tv_field_shown(field).type.id != TV_STR) return NULL;
    return field->text.list ? field->text.list : tv_list_of_text;
}

size_t tv_shape_count_children(const struct tv_shape *shape)
{
    size_t count = 0;
    TV_EACH_CHILD (child, shape)
        count++;
    return count;
}

bool tv_shape_equal(const struct tv_shape *a, const struct tv_shape *b)
{
    if (a->n_nodes != b->n_nodes) return false;
    for (size_t i = 0; a != b && i < a->n_nodes; i++) {
        const struct tv_field *const x = &a[i].field, *const y = &b[i].field;
        if (a[i].kind != b[i].kind || a[i].is_map != b[i].is_map || a[i].n_nodes != b[i].n_nodes ||
            (i > 0 && strcmp(x->name, y->name) != 0) || !tv_type_equal(&x->type, &y->type) ||
            !tv_spelling_equal(&x->spelling, &y->spelling) ||
            tv_text_facts_pack(&x->text) != tv_text_facts_pack(&y->text))
            return false;
    }
    return true;
}

void tv_shape_print(struct tv_bytes *out, const struct tv_shape *shape)
{
    if (shape->kind == TV_SHAPE_VALUE) {
        tv_bytes_add_text(out, tv_field_type_name(&shape->field));
        return;
    }
    const bool is_list = shape->kind == TV_SHAPE_LIST;
    tv_bytes_add_text(out, is_list ? "list<" : "{");
    TV_EACH_CHILD (child, shape) {
        if (!is_list) tv_bytes_printf(out, "%s%s: ", child > shape + 1 ? ", " : "", child->field.name);
        tv_shape_print(out, child);
    }
    tv_bytes_add_char(out, is_list ? '>' : '}');
}

tv_status tv_check_nesting(size_t depth, struct tv_error *err)
{
    if (depth <= TV_MAX_NESTING) return TV_OK;
    return tv_fail(err, TV_ERR_CAPACITY, "columns are nested more than %d deep", TV_MAX_NESTING);
}

/* Whether times print as ISO 8601 does, with nothing left out. */
static bool has_whole_iso_times(const struct tv_field *field)
{
    static const char spaced[] = "%Y-%m-%d %H:%M:%S", joined[] = "%Y-%m-%dT%H:%M:%S";
    const char *const layout = field->spelling.layout;
    if (field->type.id != TV_TIME || !layout ||
        (strncmp(layout, spaced, strlen(spaced)) != 0 && strncmp(layout, joined, strlen(joined)) != 0))
        return false;
    const char *const rest = layout + strlen(spaced);
    return rest[strspn(rest, "%fzZ:")] == '\0' && (field->type.scale == 0 || strchr(rest, 'f')) &&
           field->type.utc == (strpbrk(rest, "zZ") != NULL);
}

struct tv_shape tv_shape_of_value(const struct tv_field *field)
{
    struct tv_field value = {"", field->type, .nullable = true, .spelling = field->spelling};
    if (field->type.id == TV_FACTOR) value.type = (struct tv_type){.id = TV_STR};
    if (field->type.id == TV_STR) {
        value.text = field->text;
        value.text.cause = value.text.hint = NULL;
    } else if (!has_whole_iso_times(field)) {
        value.spelling.layout = NULL;
        value.spelling.offset_minutes = 0;
    }
    return (struct tv_shape){TV_SHAPE_VALUE, false, 1, value};
}

struct tv_field tv_shape_column(const struct tv_shape *shape)
{
    struct tv_field column = shape->field;
    column.nullable = true;
    if (column.type.id != TV_STR) column.text = (struct tv_text_facts){0};
    if (shape->kind != TV_SHAPE_VALUE) column.type.id = TV_STR;
    if (shape->kind == TV_SHAPE_LIST) column.text.list = shape;
    return column;
}

void tv_shape_make_map(struct tv_shape *list)
{
    struct tv_shape *const key = list + 2;
    list->is_map = true;
    key->field.name = "key";
    key[key->n_nodes].field.name = "value";
}

/* False without memory. */
static bool append_tree(struct tv_arena *arena, struct tv_shape_nodes *nodes, const struct tv_shape *shape)
{
    for (size_t i = 0; i < shape->n_nodes; i++)
        if (!TV_PUSH(arena, *nodes, shape[i])) return false;
    return true;
}

const struct tv_shape *tv_shape_shown(struct tv_arena *arena, const struct tv_shape *shape)
{
    struct tv_shape *const shown = tv_arena_copy(arena, shape, shape->n_nodes, sizeof *shape);
    for (size_t i = 0; shown && i < shape->n_nodes; i++) {
        shown[i].field = tv_field_shown(&shape[i].field);
        shown[i].field.text.date_order = shape[i].field.text.date_order;
    }
    return shown;
}

static size_t depth_of(const struct tv_shape *shape)
{
    size_t depth = 0;
    TV_EACH_CHILD (child, shape) {
        const size_t through_child = 1 + depth_of(child);
        depth = TV_MAX(depth, through_child);
    }
    return depth;
}

tv_status tv_field_list_of(struct tv_arena *arena, const struct tv_shape *item, struct tv_field *out,
                           struct tv_error *err)
{
    struct tv_shape_nodes nodes = {0};
    TV_NEED(TV_PUSH(arena, nodes, tv_list_of_nulls[0]) && append_tree(arena, &nodes, item), err);
    nodes.at[0].n_nodes = nodes.count;
    nodes.at[1].field.name = "";
    *out = tv_shape_column(nodes.at);
    return tv_check_nesting(depth_of(nodes.at), err);
}

static bool is_of_type(const struct tv_shape *shape, enum tv_type_id id)
{
    return shape->kind == TV_SHAPE_VALUE && shape->field.type.id == id;
}

/* Members mostly come in the same order, so the search starts at *next, and leaves that after its find. */
static const struct tv_shape *find_namesake(const struct tv_shape *parent, const struct tv_shape *child,
                                            const struct tv_shape **next)
{
    const struct tv_shape *const end = parent + parent->n_nodes;
    if (parent->kind == TV_SHAPE_LIST) return parent + 1;
    for (const struct tv_shape *from = *next; from; from = from == parent + 1 ? NULL : parent + 1)
        for (const struct tv_shape *member = from; member < end; member += member->n_nodes) {
            if (strcmp(member->field.name, child->field.name) != 0) continue;
            *next = member + member->n_nodes;
            return member;
        }
    return NULL;
}

bool tv_shape_covers(const struct tv_shape *shape, const struct tv_shape *other)
{
    if (shape == other || is_of_type(other, TV_NULL)) return true;
    if (shape->kind == TV_SHAPE_VALUE) {
        const struct tv_field ours = tv_field_shown(&shape->field), theirs = tv_field_shown(&other->field);
        const uint64_t facts = tv_text_facts_pack(&shape->field.text);
        if (ours.type.id == TV_STR)
            return !tv_field_has_values(&ours) || facts == tv_text_facts_pack(&theirs.text);
        struct tv_type both;
        return other->kind == TV_SHAPE_VALUE && tv_type_unify(&ours.type, &theirs.type, &both) &&
               tv_type_equal(&both, &ours.type) &&
               shape->field.text.date_order == other->field.text.date_order &&
               (!ours.spelling.is_single || theirs.spelling.is_single);
    }
    if (shape->kind != other->kind || (shape->is_map && !other->is_map)) return false;
    const struct tv_shape *next = shape + 1;
    TV_EACH_CHILD (theirs, other) {
        const struct tv_shape *const ours = find_namesake(shape, theirs, &next);
        if (!ours || !tv_shape_covers(ours, theirs)) return false;
    }
    return true;
}

/* Values that have no type in common are text. */
static struct tv_shape value_covering(const struct tv_shape *a, const struct tv_shape *b)
{
    struct tv_shape both = *a;
    const bool meet =
        a->kind == TV_SHAPE_VALUE && b->kind == TV_SHAPE_VALUE && tv_field_stack(&both.field, &b->field);
    both.field.text.cause = both.field.text.hint = NULL;
    return meet && tv_shape_covers(&both, a) && tv_shape_covers(&both, b) ? both : tv_list_of_text[1];
}

static bool append_covering(struct tv_arena *arena, struct tv_shape_nodes *nodes, const struct tv_shape *a,
                            const struct tv_shape *b)
{
    const size_t first = nodes->count;
    if (!b || is_of_type(b, TV_NULL)) return append_tree(arena, nodes, a);
    if (is_of_type(a, TV_NULL)) return append_tree(arena, nodes, b);
    const bool are_alike = a->kind == b->kind && a->kind != TV_SHAPE_VALUE;
    if (!TV_PUSH(arena, *nodes, are_alike ? *a : value_covering(a, b))) return false;
    nodes->at[first].field.name = a->field.name;
    if (!are_alike) return true;
    const struct tv_shape *next = b + 1;
    TV_EACH_CHILD (child, a)
        if (!append_covering(arena, nodes, child, find_namesake(b, child, &next))) return false;
    next = a + 1;
    TV_EACH_CHILD (child, b)
        if (!find_namesake(a, child, &next) && !append_tree(arena, nodes, child)) return false;
    nodes->at[first].is_map = a->is_map && b->is_map;
    nodes->at[first].n_nodes = nodes->count - first;
    return true;
}

bool tv_field_cover_list(struct tv_arena *arena, struct tv_field *into, const struct tv_field *other)
{
    const struct tv_shape *const ours = tv_field_list(into), *const theirs = tv_field_list(other);
    if (!ours || !theirs || tv_shape_equal(ours, theirs)) return true;
    struct tv_shape_nodes nodes = {0};
    if (!append_covering(arena, &nodes, ours, theirs)) return false;
    if (!tv_shape_equal(ours, nodes.at)) into->text.list = nodes.at;
    return true;
}
