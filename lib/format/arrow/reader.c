/* The Arrow IPC reader: a piece for each record batch, with the dictionaries in force at its place. */
#include "column/table.h"
#include "format/arrow/ipc.h"
#include "format/openers.h"

/* The dictionary of one node, and those of its batches that are still to come. */
struct coding {
    struct tv_vector *values;
    size_t next;
    size_t end;
};

struct arrow_reader {
    struct tv_reader base;
    struct tv_source source;
    const struct tv_settings *settings;
    struct tv_arena *arena;
    struct tv_ipc ipc;
    const struct tv_read_hints *hints;
    bool *needed;           /* by node */
    struct coding *codings; /* by node */
    size_t next_batch;
};

struct piece {
    size_t index;
    size_t n_arrays;
    struct tv_arrow_array *arrays; /* by node */
    struct tv_ipc_message message;
};

static struct arrow_reader *reader_of(struct tv_source *source)
{
    return (struct arrow_reader *)((char *)source - offsetof(struct arrow_reader, source));
}

static tv_status in_node(tv_status status, const struct arrow_reader *reader, size_t batch, size_t node,
                         struct tv_error *err)
{
    const struct tv_stored named = {.name = reader->ipc.fields.nodes[node].name};
    return tv_in_column(status, tv_input_name(reader->ipc.input), "record batch", batch, &named, err);
}

static tv_status read_dictionary(const struct arrow_reader *reader, size_t node,
                                 const struct tv_ipc_entry *entry, struct tv_vector **out,
                                 struct tv_error *err)
{
    const struct tv_ipc *ipc = &reader->ipc;
    const enum tv_arrow_layout layout = ipc->fields.nodes[node].layout;
    const struct tv_ipc_span span = {
        .n_field_nodes = 1,
        .n_buffers = layout == TV_ARROW_OFFSETS || layout == TV_ARROW_LONG_OFFSETS ? 3 : 2,
        .n_variadic = layout == TV_ARROW_VIEWS};
    struct tv_ipc_message message = {0};
    struct tv_arrow_array array = {0};
    tv_status status = tv_ipc_read_message(ipc->input, entry->offset, &message, err);
    if (status == TV_OK) {
        struct tv_ipc_body body = tv_ipc_body_of(ipc->input, &message, reader->hints->meter);
        status = tv_ipc_next_array(&body, &span, entry->n_rows, &array, err);
    }
    if (status == TV_OK)
        status = tv_arrow_import_dictionary(&ipc->fields, node, &array, entry->n_rows, out, err);
    tv_shared_release(array.owner);
    tv_bytes_release(&message.storage);
    return status;
}

/* The values of some dictionary batches, one after another. */
static tv_status read_dictionaries(const struct arrow_reader *reader, size_t node, size_t first, size_t end,
                                   struct tv_vector **out, struct tv_error *err)
{
    const struct tv_ipc *ipc = &reader->ipc;
    if (end - first == 1) return read_dictionary(reader, node, &ipc->dictionaries.at[first], out, err);
    struct tv_field field = {.name = "",
                             .type = ipc->fields.columns[ipc->fields.nodes[node].column].wire.type};
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_NEED(tv_table_init(&table, &(struct tv_schema){1, &field, 1}), err);
    for (size_t i = first; i < end; i++) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_init(&part, 1, ipc->dictionaries.at[i].n_rows), err);
        TV_TRY(read_dictionary(reader, node, &ipc->dictionaries.at[i], &part.columns[0], err));
        TV_TRY(tv_table_append(&table, &part, err));
    }
    TV_AUTO_BATCH struct tv_batch whole = {0};
    TV_TRY(tv_table_finish(&table, &whole, err));
    *out = tv_vector_move(&whole.columns[0]);
    return TV_OK;
}

/* Deltas only add values, so a dictionary is read once, with all the deltas that will follow it. */
static tv_status update_dictionary(struct arrow_reader *reader, size_t node, size_t batch,
                                   struct tv_error *err)
{
    const struct tv_ipc_entry *entries = reader->ipc.dictionaries.at;
    struct coding *coding = &reader->codings[node];
    size_t first = coding->next;
    while (coding->next < coding->end && entries[coding->next].n_before <= batch) {
        first = coding->next++;
        while (coding->next < coding->end && entries[coding->next].is_delta)
            coding->next++;
    }
    if (coding->values && first == coding->next) return TV_OK;
    tv_vector_release(tv_vector_move(&coding->values));
    return read_dictionaries(reader, node, first, coding->next, &coding->values, err);
}

static void empty_piece(struct piece *piece)
{
    for (size_t i = 0; i < piece->n_arrays; i++) {
        tv_shared_release(piece->arrays[i].owner);
        tv_vector_release(piece->arrays[i].dictionary);
        piece->arrays[i] = (struct tv_arrow_array){0};
    }
}

static tv_status next_piece(struct tv_source *source, void *local, bool *found, struct tv_error *err)
{
    struct arrow_reader *reader = reader_of(source);
    const struct tv_arrow_fields *fields = &reader->ipc.fields;
    struct piece *piece = local;
    empty_piece(piece);
    if (reader->next_batch == reader->ipc.batches.count) return TV_OK;
    if (!piece->arrays) piece->arrays = tv_alloc_zeroed(fields->n_nodes, sizeof *piece->arrays);
    TV_NEED(piece->arrays, err);
    piece->n_arrays = fields->n_nodes;
    piece->index = reader->next_batch++;
    for (size_t node = 0; node < fields->n_nodes; node++) {
        if (!reader->needed[node] || !fields->nodes[node].coded) continue;
        TV_TRY(in_node(update_dictionary(reader, node, piece->index, err), reader, piece->index, node, err));
        piece->arrays[node].dictionary = tv_vector_retain(reader->codings[node].values);
    }
    *found = true;
    return TV_OK;
}

static tv_status decode(struct tv_source *source, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct arrow_reader *reader = reader_of(source);
    const struct tv_ipc *ipc = &reader->ipc;
    struct piece *piece = local;
    const struct tv_ipc_entry *entry = &ipc->batches.at[piece->index];
    TV_TRY(tv_ipc_read_message(ipc->input, entry->offset, &piece->message, err));
    struct tv_ipc_body body = tv_ipc_body_of(ipc->input, &piece->message, reader->hints->meter);
    for (size_t node = 0; node < ipc->fields.n_nodes; node++) {
        struct tv_arrow_array *array = reader->needed[node] ? &piece->arrays[node] : NULL;
        const uint64_t n_rows = ipc->fields.nodes[node].is_item ? TV_IPC_ANY_ROWS : entry->n_rows;
        TV_TRY(in_node(tv_ipc_next_array(&body, &ipc->spans[node], n_rows, array, err), reader, piece->index,
                       node, err));
    }
    if (body.field_nodes.count > 0)
        return tv_in_input(tv_fail_corrupt(err, "a batch has more arrays than the schema"),
                           tv_input_name(ipc->input), err);
    const struct tv_arrow_records records = {.fields = &ipc->fields,
                                             .schema = reader->base.schema,
                                             .arrays = piece->arrays,
                                             .end_row = entry->n_rows,
                                             .n_before = entry->n_before,
                                             .index = piece->index,
                                             .input_name = tv_input_name(ipc->input)};
    return tv_arrow_push(&records, reader->settings->batch_rows, reader->hints, next, err);
}

static void release_piece(void *local)
{
    struct piece *piece = local;
    empty_piece(piece);
    tv_free(piece->arrays);
    tv_bytes_release(&piece->message.storage);
}

static const struct tv_source_class source_class = {.local_size = sizeof(struct piece),
                                                    .next_piece = next_piece,
                                                    .decode = decode,
                                                    .release_local = release_piece};

static struct coding find_coding(const struct tv_ipc_entries *dictionaries, int64_t id)
{
    size_t low = 0, high = dictionaries->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (dictionaries->at[middle].dictionary_id < id)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < dictionaries->count && dictionaries->at[high].dictionary_id == id)
        high++;
    return (struct coding){.next = low, .end = high};
}

/* A factor's levels are the values of all its dictionaries, in order of first appearance. */
static tv_status restart_coding(struct arrow_reader *reader, size_t index, struct tv_error *err)
{
    const struct tv_arrow_node *node = &reader->ipc.fields.nodes[index];
    struct coding *coding = &reader->codings[index];
    tv_vector_release(coding->values);
    *coding = find_coding(&reader->ipc.dictionaries, reader->ipc.spans[index].dictionary_id);
    if (!node->needs_levels || !tv_hints_want(reader->hints, node->column)) return TV_OK;
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(read_dictionaries(reader, index, coding->next, coding->end, &values, err));
    return tv_arrow_set_levels(reader->arena, &reader->ipc.fields, index, values, err);
}

static tv_status start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    struct arrow_reader *reader = (struct arrow_reader *)base;
    const struct tv_arrow_fields *fields = &reader->ipc.fields;
    reader->hints = hints;
    reader->next_batch = 0;
    for (size_t node = 0; node < fields->n_nodes; node++)
        if (fields->nodes[node].coded)
            TV_TRY(in_node(restart_coding(reader, node, err), reader, 0, node, err));
    TV_TRY(tv_stored_start(reader->arena, fields->columns, fields->n_columns, hints, base, err));
    tv_arrow_fields_needed(fields, base->schema, reader->needed);
    *out = &reader->source;
    return TV_OK;
}

static void close_reader(struct tv_reader *base)
{
    struct arrow_reader *reader = (struct arrow_reader *)base;
    for (size_t node = 0; reader->codings && node < reader->ipc.fields.n_nodes; node++)
        tv_vector_release(reader->codings[node].values);
    tv_ipc_release(&reader->ipc);
}

static const struct tv_reader_class reader_class = {.start = start, .close = close_reader};

static tv_status open_reader(struct arrow_reader *reader, struct tv_input *input, struct tv_error *err)
{
    const struct tv_arrow_fields *fields = &reader->ipc.fields;
    TV_TRY(tv_ipc_open(reader->arena, input, &reader->ipc, err));
    const struct tv_ipc_entries *batches = &reader->ipc.batches;
    const struct tv_ipc_entry *last = batches->count > 0 ? &batches->at[batches->count - 1] : NULL;
    reader->base.n_rows = (struct tv_count){true, last ? last->n_before + last->n_rows : 0};
    for (size_t c = 0; c < fields->n_columns; c++)
        fields->columns[c].simd = reader->settings->simd;
    reader->needed = tv_arena_array(reader->arena, fields->n_nodes, sizeof *reader->needed);
    reader->codings = tv_arena_array(reader->arena, fields->n_nodes, sizeof *reader->codings);
    TV_NEED(reader->needed && reader->codings, err);
    return tv_stored_reader_init(reader->arena, fields->columns, fields->n_columns, tv_input_name(input),
                                 &reader->base, err);
}

tv_status tv_arrow_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                               const struct tv_read_options *options, struct tv_reader **out,
                               struct tv_error *err)
{
    (void)options;
    TV_TRY(tv_input_hold(input, err));
    struct arrow_reader *reader = TV_NEW(arena, struct arrow_reader);
    TV_NEED(reader, err);
    *reader = (struct arrow_reader){.base = {.class = &reader_class, .rewindable = true},
                                    .source.class = &source_class,
                                    .settings = &context->settings,
                                    .arena = arena};
    const tv_status status = open_reader(reader, input, err);
    if (status == TV_OK)
        *out = &reader->base;
    else
        close_reader(&reader->base);
    return tv_in_input(status, tv_input_name(input), err);
}
