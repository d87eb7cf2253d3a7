#include "api/supply.h"

#include "format/arrow/import.h"

#define INPUT_NAME "stdin"
#define PIECE_ROWS ((size_t)1 << 16)

/* One of the caller's batches. The pieces cut from it share it. */
struct delivery {
    struct tv_shared shared;
    struct ArrowArray root;
    struct tv_arena arena;
    struct tv_arrow_array *arrays; /* by node */
    size_t index;
    uint64_t n_before;
};

struct supply {
    struct tv_reader base;
    struct tv_source source;
    const struct tv_settings *settings;
    struct tv_arena *arena;
    struct ArrowArrayStream *stream;
    struct tv_arrow_fields fields;
    const struct tv_read_hints *hints;
    bool *needed;              /* by node */
    struct delivery *delivery; /* the latest; NULL after the last */
    size_t next_row;           /* in that */
    size_t n_deliveries;
    uint64_t n_rows;
};

struct piece {
    struct delivery *delivery;
    size_t first_row;
    size_t end_row;
};

static struct supply *supply_of(struct tv_source *source)
{
    return (struct supply *)((char *)source - offsetof(struct supply, source));
}

static tv_status fail_stream(struct ArrowArrayStream *stream, int code, struct tv_error *err)
{
    const char *text = stream->get_last_error(stream);
    return tv_fail(err, TV_ERR_IO, "the input stream failed with code %d%s%s", code, text ? ": " : "",
                   text ? text : "");
}

static tv_status fail_shape(struct tv_error *err)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "a batch of the input stream does not match its schema");
}

static tv_str take_text(const char **at)
{
    const tv_str text = tv_str_view(*at + sizeof(uint32_t), tv_load_u32(*at));
    *at += sizeof(uint32_t) + tv_str_size(&text);
    return text;
}

/* Metadata is a count of pairs, then each key and value after its length. */
static bool is_marked_uuid(const char *metadata)
{
    if (!metadata) return false;
    const char *at = metadata + sizeof(uint32_t);
    for (size_t n = tv_load_u32(metadata); n > 0; n--) {
        const tv_str key = take_text(&at);
        if (tv_arrow_marks_uuid(key, take_text(&at))) return true;
    }
    return false;
}

static tv_status declare_members(struct supply *supply, const struct ArrowSchema *around, size_t parent,
                                 struct tv_error *err)
{
    for (int64_t i = 0; i < around->n_children; i++) {
        const struct ArrowSchema *field = around->children[i], *values = field->dictionary;
        const char *name = field->name ? field->name : "";
        const struct tv_arrow_declaration declaration = {.parent = parent,
                                                         .name = name,
                                                         .n_name_bytes = strlen(name),
                                                         .format = !values              ? field->format
                                                                   : values->dictionary ? ""
                                                                                        : values->format,
                                                         .index_format = values ? field->format : NULL,
                                                         .ordered =
                                                             field->flags & ARROW_FLAG_DICTIONARY_ORDERED,
                                                         .nullable = field->flags & ARROW_FLAG_NULLABLE,
                                                         .marked_uuid = is_marked_uuid(field->metadata)};
        const size_t node = supply->fields.n_nodes;
        TV_TRY(tv_arrow_fields_add(supply->arena, &supply->fields, &declaration, err));
        if (tv_arrow_has_children(supply->fields.nodes[node].layout))
            TV_TRY(declare_members(supply, field, node, err));
    }
    return TV_OK;
}

static tv_status describe_array(struct tv_arena *arena, const struct ArrowArray *from, size_t offset,
                                struct tv_arrow_array *out, struct tv_error *err)
{
    if (from->length < 0 || from->offset < 0 || from->n_buffers < 1) return fail_shape(err);
    struct tv_arrow_buffer *buffers = tv_arena_array(arena, (size_t)from->n_buffers, sizeof *buffers);
    TV_NEED(buffers, err);
    for (int64_t i = 0; i < from->n_buffers; i++)
        buffers[i] = (struct tv_arrow_buffer){from->buffers[i], SIZE_MAX};
    *out = (struct tv_arrow_array){.offset = offset + (size_t)from->offset,
                                   .n_rows = (size_t)from->length,
                                   .has_nulls = from->null_count != 0 && from->buffers[0],
                                   .n_buffers = (size_t)from->n_buffers,
                                   .buffers = buffers};
    return TV_OK;
}

static void release_vector(void *vector_address)
{
    tv_vector_release_at(vector_address);
}

/* A factor's levels are the values of its first dictionary, since types are settled before any row. */
static tv_status import_dictionary(struct supply *supply, size_t node, const struct ArrowArray *from,
                                   struct tv_error *err)
{
    struct delivery *delivery = supply->delivery;
    struct tv_vector **out = &delivery->arrays[node].dictionary;
    if (!from) return fail_shape(err);
    struct tv_arrow_array values;
    TV_TRY(describe_array(&delivery->arena, from, 0, &values, err));
    TV_NEED(tv_arena_defer(&delivery->arena, release_vector, out), err);
    if (supply->fields.nodes[node].needs_levels) {
        TV_AUTO_VECTOR struct tv_vector *levels = NULL;
        TV_TRY(
            tv_arrow_import_dictionary(&supply->fields, node, &values, (size_t)from->length, &levels, err));
        TV_TRY(tv_arrow_set_levels(supply->arena, &supply->fields, node, levels, err));
    }
    return tv_arrow_import_dictionary(&supply->fields, node, &values, (size_t)from->length, out, err);
}

/* Goes through the nodes from *next on, as far as they are members of `parent`. */
static tv_status describe_members(struct supply *supply, const struct ArrowArray *around, size_t offset,
                                  size_t parent, size_t *next, struct tv_error *err)
{
    const struct tv_arrow_fields *fields = &supply->fields;
    struct delivery *delivery = supply->delivery;
    int64_t i = 0;
    for (; *next < fields->n_nodes && fields->nodes[*next].parent == parent; i++) {
        if (i >= around->n_children) return fail_shape(err);
        const struct ArrowArray *member = around->children[i];
        const size_t index = (*next)++;
        const struct tv_arrow_node *node = &fields->nodes[index];
        struct tv_arrow_array *array = &delivery->arrays[index];
        const bool is_in_list = parent != TV_ARROW_TOP && tv_arrow_is_list(fields->nodes[parent].layout);
        if (!is_in_list && member->length < around->offset + around->length) return fail_shape(err);
        if (node->layout != TV_ARROW_STRUCT && (!supply->needed[index] || node->layout == TV_ARROW_OPAQUE)) {
            array->n_rows = (size_t)member->length;
            *next = index + node->shape.n_nodes;
            continue;
        }
        TV_TRY(describe_array(&delivery->arena, member, is_in_list ? 0 : offset, array, err));
        if (tv_arrow_has_children(node->layout))
            TV_TRY(describe_members(supply, member, array->offset, index, next, err));
        else if (node->coded)
            TV_TRY(tv_in_column(import_dictionary(supply, index, member->dictionary, err), INPUT_NAME,
                                "record batch", delivery->index, &fields->columns[node->column], err));
    }
    return i == around->n_children ? TV_OK : fail_shape(err);
}

static void destroy_delivery(struct tv_shared *shared)
{
    struct delivery *delivery = (struct delivery *)shared;
    tv_arena_release(&delivery->arena);
    if (delivery->root.release) delivery->root.release(&delivery->root);
    tv_free(delivery);
}

static void drop_delivery(struct delivery **delivery)
{
    if (*delivery) tv_shared_release(&(*delivery)->shared);
    *delivery = NULL;
}

static tv_status take_delivery(struct supply *supply, struct tv_error *err)
{
    drop_delivery(&supply->delivery);
    struct delivery *delivery = supply->delivery = tv_alloc_zeroed(1, sizeof *delivery);
    TV_NEED(delivery, err);
    tv_shared_init(&delivery->shared, destroy_delivery);
    struct ArrowArray root = {0};
    const int code = supply->stream->get_next(supply->stream, &root);
    if (code != 0) return fail_stream(supply->stream, code, err);
    if (!root.release) {
        drop_delivery(&supply->delivery);
        return TV_OK;
    }
    delivery->root = root;
    if (root.offset < 0 || (uint64_t)root.length > TV_MAX_STORED_ROWS - supply->n_rows)
        return fail_shape(err);
    delivery->index = supply->n_deliveries++;
    delivery->n_before = supply->n_rows;
    supply->n_rows += (uint64_t)root.length;
    supply->next_row = 0;
    delivery->arrays = tv_arena_array(&delivery->arena, supply->fields.n_nodes, sizeof *delivery->arrays);
    TV_NEED(delivery->arrays, err);
    return describe_members(supply, &root, (size_t)root.offset, TV_ARROW_TOP, &(size_t){0}, err);
}

static tv_status next_piece(struct tv_source *source, void *local, bool *found, struct tv_error *err)
{
    struct supply *supply = supply_of(source);
    struct piece *piece = local;
    drop_delivery(&piece->delivery);
    while (supply->delivery && supply->next_row == (size_t)supply->delivery->root.length)
        TV_TRY(take_delivery(supply, err));
    if (!supply->delivery) return TV_OK;
    tv_shared_retain(&supply->delivery->shared);
    *piece = (struct piece){supply->delivery, supply->next_row,
                            TV_MIN(supply->next_row + PIECE_ROWS, (size_t)supply->delivery->root.length)};
    supply->next_row = piece->end_row;
    *found = true;
    return TV_OK;
}

static tv_status decode(struct tv_source *source, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct supply *supply = supply_of(source);
    const struct piece *piece = local;
    const struct tv_arrow_records records = {.fields = &supply->fields,
                                             .schema = supply->base.schema,
                                             .arrays = piece->delivery->arrays,
                                             .first_row = piece->first_row,
                                             .end_row = piece->end_row,
                                             .n_before = piece->delivery->n_before,
                                             .index = piece->delivery->index,
                                             .input_name = INPUT_NAME};
    return tv_arrow_push(&records, supply->settings->batch_rows, supply->hints, next, err);
}

static void release_piece(void *local)
{
    drop_delivery(&((struct piece *)local)->delivery);
}

static tv_status start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    struct supply *supply = (struct supply *)base;
    const struct tv_arrow_fields *fields = &supply->fields;
    if (supply->hints) return tv_fail(err, TV_ERR_UNSUPPORTED, "the input stream can be read only once");
    supply->hints = hints;
    TV_TRY(tv_stored_start(supply->arena, fields->columns, fields->n_columns, hints, base, err));
    tv_arrow_fields_needed(fields, base->schema, supply->needed);
    TV_TRY(take_delivery(supply, err));
    *out = &supply->source;
    /* Again, now that the factors are known. */
    return tv_stored_start(supply->arena, fields->columns, fields->n_columns, hints, base, err);
}

static void close_supply(void *object)
{
    struct supply *supply = object;
    drop_delivery(&supply->delivery);
    tv_arrow_fields_release(&supply->fields);
}

static tv_status read_schema(struct supply *supply, struct tv_error *err)
{
    struct ArrowSchema schema = {0};
    const int code = supply->stream->get_schema(supply->stream, &schema);
    if (code != 0) return fail_stream(supply->stream, code, err);
    const tv_status status = strcmp(schema.format, "+s") == 0
                                 ? declare_members(supply, &schema, TV_ARROW_TOP, err)
                                 : tv_fail(err, TV_ERR_BAD_INPUT, "the stream does not hold record batches");
    schema.release(&schema);
    return tv_in_input(status, INPUT_NAME, err);
}

tv_status tv_supply_open(const struct tv_context *context, struct tv_arena *arena,
                         struct ArrowArrayStream *stream, struct tv_reader **out, struct tv_error *err)
{
    static const struct tv_reader_class reader_class = {.start = start};
    static const struct tv_source_class source_class = {.local_size = sizeof(struct piece),
                                                        .next_piece = next_piece,
                                                        .decode = decode,
                                                        .release_local = release_piece};
    struct supply *supply = TV_NEW(arena, struct supply);
    TV_NEED(supply && tv_arena_defer(arena, close_supply, supply), err);
    *supply = (struct supply){.base.class = &reader_class,
                              .source.class = &source_class,
                              .settings = &context->settings,
                              .arena = arena,
                              .stream = stream};
    TV_TRY(read_schema(supply, err));
    TV_TRY(tv_in_input(tv_arrow_fields_finish(arena, &supply->fields, err), INPUT_NAME, err));
    TV_NEED(supply->needed = tv_arena_array(arena, supply->fields.n_nodes, sizeof *supply->needed), err);
    *out = &supply->base;
    return tv_stored_reader_init(arena, supply->fields.columns, supply->fields.n_columns, INPUT_NAME, *out,
                                 err);
}
