#include "format/columnar/stored.h"

#include <inttypes.h>

tv_status tv_fail_corrupt(struct tv_error *err, const char *what)
{
    return tv_fail(err, TV_ERR_BAD_INPUT, "the file is corrupt: %s", what);
}

tv_status tv_fail_cut(struct tv_error *err, const char *what)
{
    return tv_fail(err, TV_ERR_TRUNCATED, "the file is cut short: %s", what);
}

tv_status tv_in_input(tv_status status, const char *input_name, struct tv_error *err)
{
    const bool about_content = status == TV_ERR_BAD_INPUT || status == TV_ERR_TRUNCATED ||
                               status == TV_ERR_UNSUPPORTED || status == TV_ERR_CAPACITY ||
                               status == TV_ERR_DUPLICATE_COLUMN;
    return about_content ? tv_error_prefix(err, "%s: ", input_name) : status;
}

tv_status tv_in_column(tv_status status, const char *input_name, const char *part_kind, size_t part,
                       const struct tv_stored *column, struct tv_error *err)
{
    if (status == TV_OK || status == TV_ERR_MEMORY) return status;
    return tv_error_prefix(err, "%s: %s %zu, column %s: ", input_name, part_kind, part + 1,
                           tv_quote_text(column->name).text);
}

tv_status tv_stored_name(struct tv_arena *arena, const char *parent, size_t depth, const char *name,
                         size_t n_bytes, const char **out, struct tv_error *err)
{
    TV_TRY(tv_check_nesting(depth, err));
    if (parent && strlen(parent) > TV_MAX_STRUCT_NAME_BYTES)
        return tv_fail(err, TV_ERR_CAPACITY, "the name of a struct has more than %d bytes",
                       TV_MAX_STRUCT_NAME_BYTES);
    const char *own = tv_arena_text(arena, name, n_bytes);
    TV_NEED(own, err);
    if (strlen(own) != n_bytes || tv_utf8_valid_prefix(own, n_bytes) != n_bytes)
        return tv_fail_corrupt(err, "a column's name is not text");
    *out = parent ? tv_arena_printf(arena, "%s.%s", parent, own) : own;
    TV_NEED(*out, err);
    return TV_OK;
}

static void free_key_table(void *table)
{
    tv_key_table_free(table);
}

tv_status tv_stored_set_levels(struct tv_arena *arena, struct tv_stored *column, struct tv_vector *levels,
                               struct tv_error *err)
{
    struct tv_key_table *numbers = tv_key_table_new(&levels->storage, 1);
    TV_NEED(numbers && tv_arena_defer(arena, free_key_table, numbers), err);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(levels->n_rows, sizeof *ids);
    TV_NEED(ids, err);
    if (levels->n_rows > 0) TV_TRY(tv_key_table_insert(numbers, &levels, levels->n_rows, ids, err));

    tv_str *distinct = tv_arena_array(arena, levels->n_rows, sizeof *distinct);
    TV_NEED(distinct, err);
    size_t n_distinct = 0;
    for (size_t i = 0; i < levels->n_rows; i++) {
        if (ids[i] != n_distinct) continue;
        distinct[n_distinct] = levels->str[i];
        TV_NEED(tv_str_own(&distinct[n_distinct++], arena), err);
    }
    column->wire.type = (struct tv_type){.id = TV_FACTOR,
                                         .levels_stated = column->wire.type.levels_stated,
                                         .n_levels = n_distinct,
                                         .levels = distinct};
    column->level_numbers = numbers;
    return TV_OK;
}

static const char *const leave_out_hint = "tv-read --columns reads the other columns without it";

static void set_type(struct tv_field *field, const struct tv_stored *column)
{
    field->type = column->wire.type;
    field->nullable = column->nullable || field->type.id == TV_NULL;
    field->spelling = column->spelling;
    field->spelling.is_single |= column->wire.kind == TV_WIRE_FLOAT && column->wire.width == sizeof(float);
    if (field->type.id != TV_STR) return;
    field->text = column->text;
    field->text.list = column->list;
    field->text.is_binary = column->wire.is_binary;
}

/* A list is unsupported if any of its values is. */
static void settle_list(struct tv_stored *column, const struct tv_stored *item)
{
    for (struct tv_shape *node = column->list; node < column->list + column->list->n_nodes; node++) {
        if (node->kind != TV_SHAPE_VALUE) continue;
        const char *const name = node->field.name;
        set_type(&node->field, item);
        *node = tv_shape_of_value(&node->field);
        node->field.name = name;
        if (item->wire.kind == TV_WIRE_UNSUPPORTED) column->wire = item->wire;
        if (item->wire.type.id == TV_FACTOR) column->wire = tv_wire_unsupported("factor");
        item++;
    }
}

tv_status tv_stored_start(struct tv_arena *arena, const struct tv_stored *columns, size_t n_columns,
                          const struct tv_read_hints *hints, struct tv_reader *reader, struct tv_error *err)
{
    const char *input_name = reader->history.inputs[0];
    struct tv_schema *schema = tv_schema_new(arena, n_columns);
    TV_NEED(schema, err);
    for (size_t c = 0; c < n_columns; c++) {
        const struct tv_stored *column = &columns[c];
        struct tv_field *field = tv_schema_add(
            schema, &(struct tv_field){
                        .name = column->name, .nullable = true, .origin = input_name, .path = column->path});
        if (hints && !tv_hints_want(hints, c)) continue;
        if (hints && column->wire.kind == TV_WIRE_UNSUPPORTED) {
            tv_fail(err, TV_ERR_UNSUPPORTED, "%s: column %s has type %s%s, which cannot be read", input_name,
                    tv_quote_text(column->name).text, column->list ? "list of " : "",
                    column->wire.unsupported);
            return tv_hint(err, "%s", leave_out_hint);
        }
        set_type(field, column);
    }
    reader->schema = schema;
    return TV_OK;
}

tv_status tv_stored_reader_init(struct tv_arena *arena, struct tv_stored *columns, size_t n_columns,
                                const char *input_name, struct tv_reader *reader, struct tv_error *err)
{
    reader->history.inputs = TV_NEW(arena, const char *);
    TV_NEED(reader->history.inputs, err);
    reader->history.inputs[reader->history.n_inputs++] = input_name;
    for (size_t c = 0; c < n_columns; c++)
        if (columns[c].list) settle_list(&columns[c], &columns[n_columns + columns[c].first_item]);
    TV_TRY(tv_stored_start(arena, columns, n_columns, NULL, reader, err));
    return tv_schema_check_names(reader->schema, err);
}

void tv_misfit_note(struct tv_misfit *misfit, const struct tv_stored *column, size_t row, const char *why)
{
    if (!misfit->why || row < misfit->row) *misfit = (struct tv_misfit){why, column, row};
}

tv_status tv_stored_finish_dictionary(const struct tv_stored *column, struct tv_vector **vector,
                                      struct tv_error *err)
{
    struct tv_misfit misfit = {0};
    TV_TRY(tv_stored_finish(column, vector, &misfit, err));
    if (!misfit.why) return TV_OK;
    tv_fail(err, TV_ERR_BAD_INPUT, "a value in the dictionary %s", misfit.why);
    return tv_hint(err, "%s", leave_out_hint);
}

tv_status tv_misfit_fail(const struct tv_misfit *misfit, const char *input_name, uint64_t row,
                         struct tv_error *err)
{
    tv_fail(err, TV_ERR_BAD_INPUT, "%s: row %" PRIu64 ", column %s: the value %s", input_name, row,
            tv_quote_text(misfit->column->name).text, misfit->why);
    return tv_hint(err, "%s", leave_out_hint);
}

tv_status tv_stored_push(struct tv_batch *batch, uint64_t n_before, const struct tv_misfit *misfit,
                         const char *input_name, const struct tv_read_hints *hints, struct tv_receiver *next,
                         struct tv_error *err)
{
    for (size_t c = 0; c < batch->n_columns; c++)
        if (!batch->columns[c]) batch->columns[c] = tv_vector_new(TV_STORE_NONE, batch->n_rows);
    if (hints->origins) {
        batch->origins = tv_origins_new(hints->first_input, n_before + 1, batch->n_rows);
        TV_NEED(batch->origins, err);
    }
    if (!misfit->why) return next->push(next, batch, err);

    if (misfit->row > 0) {
        TV_AUTO_BATCH struct tv_batch before = {0};
        TV_NEED(tv_batch_slice(batch, 0, misfit->row, &before), err);
        TV_TRY(next->push(next, &before, err));
    }
    return tv_misfit_fail(misfit, input_name, n_before + misfit->row + 1, err);
}
