#include "format/parquet/foreign.h"

#include "column/table.h"
#include "format/arrow/flat.h"
#include "format/arrow/spec.h"
#include "format/parquet/cursor.h"

#include <nettle/base64.h>

#define SPARK_PREFIX "org.apache.spark."
#define SPARK_TIME_SCALE 6
#define NAMED_RANGE "\"index_columns\": [{\"kind\": \"range\", \"name\": \""

static bool equals(struct tv_binary text, const char *word)
{
    return text.size == strlen(word) && tv_binary_starts_with(text, word);
}

void tv_pq_foreign_take(struct tv_pq_foreign *foreign, struct tv_binary key, struct tv_binary value)
{
    foreign->is_from_spark |= tv_binary_starts_with(key, SPARK_PREFIX);
    if (equals(key, SPARK_PREFIX "version")) {
        const bool is_before_3 = tv_binary_starts_with(value, "1.") || tv_binary_starts_with(value, "2.");
        foreign->has_julian_dates |= is_before_3;
        foreign->has_julian_int96 |= is_before_3 || tv_binary_starts_with(value, "3.0.");
    }
    foreign->has_julian_dates |= equals(key, SPARK_PREFIX "legacyDateTime");
    foreign->has_julian_int96 |= equals(key, SPARK_PREFIX "legacyINT96");
    if (equals(key, SPARK_PREFIX "timeZone"))
        foreign->has_local_zone = !equals(value, "UTC") && !equals(value, "Etc/UTC") &&
                                  !equals(value, "GMT") && !equals(value, "Z");
    if (equals(key, "ARROW:schema")) foreign->arrow_schema = value;
    if (equals(key, "pandas")) foreign->pandas = value;
}

/* Spark counts microseconds, and writes years such as 9999 that nanoseconds cannot reach. Before 3.0, and
 * later on request, it counted days before October 1582 by the Julian calendar; never so for a time without a
 * zone. */
static void apply_spark(const struct tv_pq_foreign *foreign, struct tv_stored *column)
{
    struct tv_wire *const wire = &column->wire;
    if (wire->kind == TV_WIRE_JULIAN) wire->scale = wire->type.scale = SPARK_TIME_SCALE;
    const bool is_instant = wire->type.id == TV_TIME && wire->type.utc && wire->scale <= SPARK_TIME_SCALE;
    if (wire->kind == TV_WIRE_JULIAN ? foreign->has_julian_int96
                                     : foreign->has_julian_dates && (wire->type.id == TV_DATE || is_instant))
        column->calendar =
            wire->type.id == TV_TIME && foreign->has_local_zone ? TV_HYBRID_IN_ZONE : TV_HYBRID;
}

/* pandas stores evenly spaced numbers as their range alone. */
static void note_range_index(struct tv_context *context, const struct tv_pq_file *file)
{
    const struct tv_binary json = file->foreign.pandas;
    const char *name = json.at ? memmem(json.at, json.size, NAMED_RANGE, strlen(NAMED_RANGE)) : NULL;
    if (!name) return;
    name += strlen(NAMED_RANGE);
    const char *const end = memchr(name, '"', json.size - (size_t)(name - json.at));
    if (end)
        tv_note(context,
                "the index %s of pandas is no column, and is not read; to_parquet(index=True) makes it one",
                tv_quote(name, (size_t)(end - name)).text);
}

/* Adds a group's dictionary to the levels. *is_whole becomes false if some value may not be among them. */
static tv_status add_levels(const struct tv_pq_file *file, size_t group, size_t column,
                            struct tv_table *levels, bool *is_whole, struct tv_error *err)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct tv_pq_open_chunk chunk = {.group = group, .lock = &lock};
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    struct tv_pq_cursor cursor = {.file = file, .column = column, .scratch = &scratch, .chunk = &chunk};
    tv_status status = tv_pq_chunk_list(&chunk, file, column, err);
    for (size_t i = 0; i < chunk.pages.count; i++)
        *is_whole &= tv_pq_page_is_coded(&chunk.pages.at[i]);
    if (status == TV_OK && *is_whole) status = tv_pq_cursor_fetch_dictionary(&cursor, err);
    if (status == TV_OK && *is_whole) {
        const size_t n_entries = chunk.pages.dictionary.n_values;
        status = tv_table_append(
            levels, &(struct tv_batch){n_entries, 1, &chunk.dictionary, .n_selected = n_entries}, err);
    }
    tv_pq_cursor_release(&cursor);
    tv_pq_chunk_release(&chunk);
    return status;
}

/* Damage leaves the column text, and is reported if it is read. */
static tv_status make_factor(struct tv_arena *arena, struct tv_pq_file *file, size_t column,
                             struct tv_error *err)
{
    struct tv_field field = {.name = "", .type.id = TV_STR};
    __attribute__((cleanup(tv_table_release))) struct tv_table levels = {0};
    TV_NEED(tv_table_init(&levels, &(struct tv_schema){1, &field, 1}), err);
    bool is_whole = true;
    for (size_t group = 0; group < file->n_groups && is_whole; group++)
        if (file->groups[group].n_rows > 0 &&
            add_levels(file, group, column, &levels, &is_whole, err) != TV_OK)
            return err->status == TV_ERR_MEMORY || err->status == TV_ERR_IO ? err->status : TV_OK;
    if (!is_whole || levels.n_rows == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch all = {0};
    TV_TRY(tv_table_finish(&levels, &all, err));
    return tv_stored_set_levels(arena, &file->columns[column], all.columns[0], err);
}

/* Arrow's C++ library, which pandas and R use, writes an ordered dictionary whole and in order. Its fields
 * are in the order of the columns. */
static tv_status apply_arrow_schema(struct tv_arena *arena, struct tv_pq_file *file, struct tv_error *err)
{
    const struct tv_binary text = file->foreign.arrow_schema;
    size_t n_bytes = BASE64_DECODE_LENGTH(text.size);
    TV_AUTO_FREE uint8_t *bytes = tv_alloc(n_bytes, 1);
    TV_NEED(bytes, err);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &n_bytes, bytes, text.size, text.at) || n_bytes < IPC_PREFIX_BYTES)
        return TV_OK;
    struct tv_flat in = {(const char *)bytes + IPC_PREFIX_BYTES, n_bytes - IPC_PREFIX_BYTES, false};
    const struct tv_flat_list fields =
        tv_flat_tables(&in, tv_flat_table(&in, tv_flat_root(&in), IPC_MESSAGE_HEADER), IPC_SCHEMA_FIELDS);
    for (size_t i = 0, column = 0; i < fields.count && !in.failed; i++) {
        const size_t field = tv_flat_table_at(&in, fields, i);
        if (!tv_flat_int(&in, tv_flat_table(&in, field, IPC_FIELD_CODING), IPC_CODING_ORDERED, 1, 0))
            continue;
        const struct tv_flat_list name = tv_flat_list(&in, field, IPC_FIELD_NAME, 1);
        while (column < file->n_columns &&
               !equals((struct tv_binary){in.bytes + name.at, name.count}, file->columns[column].name))
            column++;
        const struct tv_wire *const wire = column < file->n_columns ? &file->columns[column].wire : NULL;
        if (wire && wire->kind == TV_WIRE_TEXT && wire->type.id == TV_STR && !wire->is_binary)
            TV_TRY(make_factor(arena, file, column, err));
    }
    return TV_OK;
}

tv_status tv_pq_foreign_apply(struct tv_context *context, struct tv_arena *arena, struct tv_pq_file *file,
                              struct tv_error *err)
{
    for (size_t c = 0; file->foreign.is_from_spark && c < file->n_columns + file->n_items; c++)
        apply_spark(&file->foreign, &file->columns[c]);
    note_range_index(context, file);
    return file->foreign.is_from_arrow && file->foreign.arrow_schema.at ? apply_arrow_schema(arena, file, err)
                                                                        : TV_OK;
}
