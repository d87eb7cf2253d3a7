#include "format/columnar/nested.h"

#include "format/columnar/binary.h"
#include "format/json/split.h"

struct builder {
    struct tv_arena *arena;
    const struct tv_nesting *nesting;
    struct tv_nested *out;
    struct tv_shape *nodes;
    size_t count;
};

/* Both formats ask that a map has no null entry and no null key. */
static tv_status add_item(struct builder *builder, const struct tv_shape *item, const char *name,
                          bool nullable, bool is_entry, size_t depth, struct tv_error *err)
{
    TV_TRY(tv_check_nesting(depth, err));
    builder->out->columns[builder->count] = TV_NO_COLUMN;
    struct tv_shape *const node = &builder->nodes[builder->count++];
    *node = *item;
    node->field.name = name;
    node->field.nullable = nullable;
    if (item->kind == TV_SHAPE_VALUE && item->field.type.id == TV_STR && item->field.text.is_binary)
        node->field.type.id = TV_BYTES;
    TV_EACH_CHILD (child, item) {
        const char *const own = item->kind == TV_SHAPE_STRUCT ? child->field.name
                                : item->is_map                ? "key_value"
                                                              : "element";
        TV_TRY(add_item(builder, child, own, !item->is_map && !(is_entry && child == item + 1), item->is_map,
                        depth + 1, err));
    }
    return TV_OK;
}

static tv_status add_member(struct builder *builder, const struct tv_shape *member, size_t depth,
                            struct tv_error *err)
{
    struct tv_nested *const out = builder->out;
    const size_t node = builder->count, column = builder->nesting->columns[member - builder->nesting->shape];
    if (column == TV_NO_COLUMN) {
        builder->nodes[builder->count++] = *member;
        TV_EACH_CHILD (child, member)
            TV_TRY(add_member(builder, child, depth + (node > 0), err));
        builder->nodes[node].n_nodes = builder->count - node;
    } else {
        const struct tv_field *const field = tv_schema_add(out->described, &member->field);
        if (tv_field_list(field))
            TV_NEED(out->lists[column] = tv_shape_shown(builder->arena, field->text.list), err);
        TV_TRY(add_item(builder, out->lists[column] ? out->lists[column] : member, field->name,
                        field->nullable, false, depth, err));
    }
    out->columns[node] = column;
    return TV_OK;
}

tv_status tv_nested_of(struct tv_arena *arena, const struct tv_schema *schema, struct tv_nested *out,
                       struct tv_error *err)
{
    struct tv_nesting nesting;
    TV_TRY(tv_nesting_of(arena, schema, &nesting, err));
    size_t n_nodes = nesting.shape->n_nodes;
    for (size_t c = 0; c < schema->n_fields; c++)
        n_nodes += tv_field_list(&schema->fields[c]) ? schema->fields[c].text.list->n_nodes : 0;
    struct builder builder = {arena, &nesting, out,
                              .nodes = tv_arena_array(arena, n_nodes, sizeof *builder.nodes)};
    *out = (struct tv_nested){
        schema, builder.nodes, tv_arena_array(arena, n_nodes, sizeof *out->columns),
        (const struct tv_shape **)tv_arena_array(arena, schema->n_fields, sizeof *out->lists),
        tv_schema_new(arena, n_nodes)};
    TV_NEED(out->shape && out->columns && out->lists && out->described, err);
    TV_TRY(add_member(&builder, nesting.shape, 0, err));
    for (size_t node = 0; node < builder.count; node++) {
        const struct tv_shape *const list =
            out->columns[node] == TV_NO_COLUMN ? NULL : out->lists[out->columns[node]];
        for (size_t i = 0; list && i < list->n_nodes; i++)
            if (list[i].kind == TV_SHAPE_VALUE) tv_schema_add(out->described, &list[i].field);
    }
    return TV_OK;
}

static tv_status fill(const struct tv_nested *nested, const struct tv_shape *member,
                      const struct tv_batch *batch, struct tv_array *arrays, struct tv_error *err)
{
    const size_t column = nested->columns[member - nested->shape];
    arrays->n_rows = batch->n_rows;
    if (column == TV_NO_COLUMN) {
        TV_EACH_CHILD (child, member)
            TV_TRY(fill(nested, child, batch, arrays + (child - member), err));
        TV_NEED(tv_object_find_nulls(member, arrays), err);
    } else if (!nested->lists[column]) {
        arrays->values = tv_vector_retain(batch->columns[column]);
    } else if (tv_json_split(nested->lists[column], NULL, batch->columns[column], NULL, batch->n_rows, arrays,
                             err) != TV_OK) {
        err->row = TV_NO_ROW;
        if (err->status == TV_ERR_MEMORY) return err->status;
        return tv_error_prefix(err, "column %s: ", tv_quote_text(nested->schema->fields[column].name).text);
    }
    return TV_OK;
}

tv_status tv_nested_arrays(const struct tv_nested *nested, const struct tv_shape *member,
                           const struct tv_batch *batch, struct tv_arrays *out, struct tv_error *err)
{
    TV_NEED(tv_arrays_init(out, member->n_nodes), err);
    TV_TRY(fill(nested, member, batch, out->at, err));
    for (size_t node = 0; node < member->n_nodes; node++) {
        struct tv_array *const array = &out->at[node];
        const struct tv_field *const field = &member[node].field;
        if (field->type.id == TV_BYTES && field->text.is_binary)
            TV_NEED(tv_binary_unescape(&array->values, array->n_rows), err);
        if (!field->nullable && array->valid && memchr(array->valid, 0, array->n_rows))
            return tv_fail(err, TV_ERR_BAD_INPUT, "column %s holds a null where its schema allows none",
                           tv_quote_text(member->field.name).text);
    }
    return TV_OK;
}
