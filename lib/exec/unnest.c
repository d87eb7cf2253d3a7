#include "exec/unnest.h"

#include "column/objects.h"
#include "column/text_facts.h"
#include "exec/fault.h"
#include "format/json/split.h"

/* Most lists are so short that filling this many places, needed or not, beats a loop that stops in time. */
#define FILLED_AT_ONCE 8

static bool add_columns(struct tv_arena *arena, const struct tv_shape *node, struct tv_field like,
                        bool keeps_structs, struct tv_item_columns *out)
{
    if (!like.name) return false;
    if (node->kind != TV_SHAPE_STRUCT || node->n_nodes == 1 || keeps_structs) {
        struct tv_field field = tv_shape_column(node);
        field.name = like.name;
        field.origin = like.origin;
        field.path = like.path;
        out->nodes[out->schema->n_fields] = (size_t)(node - out->shape);
        return tv_schema_add(out->schema, &field);
    }
    struct tv_field member = {.origin = like.origin,
                              .path = tv_path_below(arena, like.name, like.path, true)};
    TV_EACH_CHILD (child, node) {
        member.name = tv_arena_printf(arena, "%s.%s", like.name, child->field.name);
        if (!member.path || !add_columns(arena, child, member, false, out)) return false;
    }
    return true;
}

tv_status tv_item_columns_of(struct tv_arena *arena, const struct tv_field *list, const char *name,
                             bool keeps_structs, struct tv_item_columns *out, struct tv_error *err)
{
    out->shape = tv_field_items(list);
    if (!out->shape)
        return tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is %s, but must be a list",
                       tv_quote_text(list->name).text, tv_field_type_name(list));
    out->schema = tv_schema_new(arena, out->shape->n_nodes);
    out->nodes = tv_arena_array(arena, out->shape->n_nodes, sizeof *out->nodes);
    const struct tv_field like = {name, .origin = list->origin, .path = list->path};
    TV_NEED(out->schema && out->nodes && add_columns(arena, out->shape + 1, like, keeps_structs, out), err);
    return TV_OK;
}

struct unnest {
    struct tv_op op;
    const struct tv_exec *exec;
    const char *name;
    struct tv_item_columns items;
    const uint8_t *parts;
    bool keeps_empty;
};

/* One batch on its way: its lists are split, then its other columns are loaded, and then its rows repeated.
 */
struct progress {
    struct tv_receiver to_repeat;
    struct tv_receiver to_load;
    const struct unnest *unnest;
    struct tv_arrays arrays;
    struct tv_receiver *next;
};

/* For each row of the result, its row in the batch and, with `items`, its item or TV_NULL_ROW. */
static size_t list_rows(const uint32_t *offsets, size_t n_lists, uint32_t *rows, uint32_t *items)
{
    size_t n_rows = 0;
    for (uint32_t list = 0; list < n_lists; list++) {
        const uint32_t n_items = offsets[list + 1] - offsets[list];
        size_t n_filled = 0;
        do
            for (size_t i = 0; i < FILLED_AT_ONCE; i++)
                rows[n_rows + n_filled++] = list;
        while (n_filled < n_items);
        for (uint32_t i = 0; items && i < n_items; i++)
            items[n_rows + i] = offsets[list] + i;
        if (items && n_items == 0) items[n_rows++] = TV_NULL_ROW;
        n_rows += n_items;
    }
    return n_rows;
}

static tv_status repeat(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct progress *const progress = (struct progress *)receiver;
    const struct unnest *const unnest = progress->unnest;
    const struct tv_array *const arrays = progress->arrays.at;
    const size_t most = arrays->offsets[batch->n_rows] + batch->n_rows + FILLED_AT_ONCE;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(most, sizeof *rows);
    TV_AUTO_FREE uint32_t *items = unnest->keeps_empty ? tv_alloc(most, sizeof *items) : NULL;
    TV_NEED(rows && (items || !unnest->keeps_empty), err);
    const size_t n_rows = list_rows(arrays->offsets, batch->n_rows, rows, items);
    for (size_t first = 0, count = 0; first < n_rows; first += count) {
        count = TV_MIN(n_rows - first, unnest->exec->context->settings.batch_rows);
        TV_AUTO_BATCH struct tv_batch out = {0};
        TV_NEED(tv_batch_take(batch, rows + first, count, &out), err);
        for (size_t c = 0; c < unnest->items.schema->n_fields; c++) {
            struct tv_vector *const values = arrays[unnest->items.nodes[c]].values;
            TV_NEED(tv_batch_add_column(&out, items ? tv_vector_take_or_null(values, items + first, count)
                                                    : tv_vector_slice(values, first, count)),
                    err);
        }
        TV_TRY(progress->next->push(progress->next, &out, err));
    }
    return TV_OK;
}

static tv_status load(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    struct progress *const progress =
        (struct progress *)((char *)receiver - offsetof(struct progress, to_load));
    tv_vector_release(batch->columns[--batch->n_columns]);
    return tv_load_and_push(batch, NULL, &progress->to_repeat, err);
}

static tv_status split(struct tv_op *op, void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct unnest *const unnest = (const struct unnest *)op;
    struct tv_arrays *const arrays = &((struct progress *)state)->arrays;
    tv_arrays_release(arrays);
    TV_NEED(tv_arrays_init(arrays, unnest->items.shape->n_nodes), err);
    const tv_status status =
        tv_json_split(unnest->items.shape, unnest->parts, batch->columns[batch->n_columns - 1],
                      batch->selection, batch->n_selected, arrays->at, err);
    if (status != TV_ERR_BAD_INPUT || err->row == TV_NO_ROW) return status;
    return tv_error_prefix(err, "column %s: ", tv_quote_text(unnest->name).text);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    if (batch->n_selected == 0) return TV_OK;
    struct progress progress = {{repeat}, {load}, (const struct unnest *)op, .next = next};
    const tv_status status =
        tv_change_and_push(progress.unnest->exec, split, op, &progress, batch, &progress.to_load, err);
    tv_arrays_release(&progress.arrays);
    return status;
}

tv_status tv_flow_unnest(const struct tv_exec *exec, struct tv_flow **flow,
                         const struct tv_item_columns *items, bool keeps_empty, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .defers = true, .process = process};
    struct unnest *const unnest = TV_NEW(exec->arena, struct unnest);
    uint8_t *const parts = tv_arena_array(exec->arena, items->shape->n_nodes, 1);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, items->schema->n_fields);
    TV_NEED(unnest && parts && schema, err);
    *unnest =
        (struct unnest){{&class}, exec, schema->fields[--schema->n_fields].name, *items, parts, keeps_empty};
    parts[0] = TV_PART_APART;
    for (size_t c = 0; c < items->schema->n_fields; c++) {
        tv_parts_ask_column(items->shape, parts, items->nodes[c]);
        tv_schema_add(schema, &items->schema->fields[c]);
    }
    return tv_flow_step(exec, flow, &unnest->op, schema, err);
}
