#include "dataset/schema_file.h"

#include "column/table.h"

struct collector {
    struct tv_receiver receiver;
    struct tv_table table;
};

static tv_status collect(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    TV_TRY(tv_batch_conform(batch, 0, err));
    return tv_table_append(&((struct collector *)receiver)->table, batch, err);
}

static tv_status read_rows(struct tv_context *context, struct tv_arena *scratch, const char *path,
                           const struct tv_schema **schema, struct tv_batch *rows, struct tv_error *err)
{
    static const char *as_text[] = {"name,type,detail=str"};
    static const struct tv_read_options options = {.types = {1, as_text}, .types_are_shared = true};
    static const struct tv_read_hints hints;
    struct tv_reader *reader = NULL;
    struct tv_source *source = NULL;
    TV_TRY(tv_reader_open(context, scratch, &(struct tv_strings){1, &path}, &options, &reader, err));
    TV_TRY(reader->class->start(reader, &hints, &source, err));
    *schema = reader->schema;

    struct collector collector = {.receiver = {collect}};
    tv_status status = tv_table_init(&collector.table, *schema)
                           ? tv_source_drain(source, &collector.receiver, err)
                           : tv_fail_memory(err);
    if (status == TV_OK) status = tv_table_finish(&collector.table, rows, err);
    tv_table_release(&collector.table);
    return status;
}

/* The column of this name and type, or NULL. */
static const struct tv_vector *column_of(const struct tv_schema *schema, const struct tv_batch *rows,
                                         const char *name, enum tv_type_id type)
{
    const size_t column = tv_schema_match(schema, name);
    return column != TV_NO_COLUMN && schema->fields[column].type.id == type ? rows->columns[column] : NULL;
}

static const char *text_at(struct tv_arena *arena, const struct tv_vector *vector, size_t row)
{
    return tv_arena_text(arena, tv_str_data(&vector->str[row]), tv_str_size(&vector->str[row]));
}

/* As --type takes it. `details` may be NULL. */
static const char *type_at(struct tv_arena *arena, const struct tv_vector *types,
                           const struct tv_vector *details, size_t row)
{
    const char *const type = text_at(arena, types, row);
    union tv_cell detail;
    if (!type || !details || !tv_vector_get(details, row, &detail)) return type;
    return tv_arena_printf(arena, "%s:%.*s", type, (int)tv_str_size(&detail.str), tv_str_data(&detail.str));
}

tv_status tv_schema_file_read(struct tv_context *context, struct tv_arena *arena, const char *path,
                              const struct tv_schema_file **out, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena scratch = {0};
    TV_AUTO_BATCH struct tv_batch rows = {0};
    const struct tv_schema *schema = NULL;
    TV_TRY(read_rows(context, &scratch, path, &schema, &rows, err));
    const struct tv_vector *const names = column_of(schema, &rows, "name", TV_STR);
    const struct tv_vector *const types = column_of(schema, &rows, "type", TV_STR);
    const struct tv_vector *const nullables = column_of(schema, &rows, "nullable", TV_BOOL);
    const struct tv_vector *const details = column_of(schema, &rows, "detail", TV_STR);
    if (!names || !types) {
        tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a schema, which has the text columns name and type", path);
        return tv_hint(err, "tv-audit schema -o FILE writes one");
    }

    struct tv_schema_file *const file = TV_NEW(arena, struct tv_schema_file);
    struct tv_schema *const declared = tv_schema_new(arena, rows.n_rows);
    struct tv_declaration *const declarations = tv_arena_array(arena, rows.n_rows, sizeof *declarations);
    TV_NEED(file && declared && declarations, err);
    for (size_t row = 0; row < rows.n_rows; row++) {
        const char *const name = text_at(arena, names, row), *const type =
                                                                 type_at(arena, types, details, row);
        TV_NEED(name && type, err);
        tv_schema_add(declared, &(struct tv_field){.name = name});
        const bool is_list =
            strcspn(type, ":") == strlen("list") && strncmp(type, "list", strlen("list")) == 0;
        if (!is_list && tv_declaration_parse(type, &declarations[row], err) != TV_OK)
            return tv_error_prefix(err, "%s, row %zu: ", path, row + 1);
        declarations[row].is_list = is_list;
        union tv_cell nullable;
        declarations[row].never_null = nullables && tv_vector_get(nullables, row, &nullable) && !nullable.u8;
    }
    *file = (struct tv_schema_file){declared, declarations};
    *out = file;
    return TV_OK;
}
