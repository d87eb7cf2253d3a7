#include "format/stream/records.h"

#include "base/list.h"
#include "column/shape.h"
#include "column/text_facts.h"
#include "value/layout.h"

#include <stdlib.h>

#define ABSENT UINT32_MAX
#define MAP 0x100 /* beside the kind of a list */

enum field_flags {
    NULLABLE = 1,
    WIDE = 2,
    UTC = 4,
    SPELLING_KEPT = 8,
    FLOAT_LIKE = 16,
    LEVELS_STATED = 32,
    HAS_EXPONENTS = 64,
    SINGLE = 128,      /* of a float */
    FIXED_POINT = 128, /* of a dec */
};

struct field_record {
    uint8_t type;
    uint8_t scale;
    uint8_t flags;
    uint8_t min_decimals;
    int32_t offset_minutes;
    uint32_t n_levels;
};

static void put_u32(struct tv_bytes *head, size_t value)
{
    const uint32_t word = (uint32_t)value;
    tv_bytes_add(head, &word, sizeof word);
}

static void put_text(struct tv_bytes *head, const char *text)
{
    put_u32(head, text ? strlen(text) : ABSENT);
    if (text) tv_bytes_add_text(head, text);
}

static void add_frame(struct tv_bytes *out, enum tv_frame_kind kind, const struct tv_bytes *head)
{
    if (head->failed || tv_aligned(head->size) > UINT32_MAX)
        out->failed = true;
    else
        tv_frame_add(out, kind, head->data, head->size);
}

static void put_field(struct tv_bytes *head, const struct tv_field *field, bool may_quote)
{
    const struct tv_type *const type = &field->type;
    const struct field_record record = {
        .type = type->id,
        .scale = type->id == TV_DEC || type->id == TV_TIME ? type->scale : 0,
        .flags =
            (field->nullable ? NULLABLE : 0) | (type->wide ? WIDE : 0) | (type->utc ? UTC : 0) |
            (field->spelling.kept ? SPELLING_KEPT : 0) | (field->spelling.float_like ? FLOAT_LIKE : 0) |
            (type->levels_stated ? LEVELS_STATED : 0) | (field->spelling.has_exponents ? HAS_EXPONENTS : 0) |
            (field->spelling.is_single ? SINGLE : 0) | (field->spelling.is_fixed_point ? FIXED_POINT : 0),
        .min_decimals = field->spelling.min_decimals,
        .offset_minutes = field->spelling.offset_minutes,
        .n_levels = type->id == TV_FACTOR ? (uint32_t)type->n_levels : 0,
    };
    tv_bytes_add(head, &record, sizeof record);
    put_text(head, field->name);
    put_text(head, field->spelling.layout);
    put_text(head, field->origin);
    put_text(head, may_quote ? field->text.cause : NULL);
    put_text(head, field->text.hint);
    for (size_t i = 0; i < record.n_levels; i++) {
        put_u32(head, tv_str_size(&type->levels[i]));
        tv_bytes_add(head, tv_str_data(&type->levels[i]), tv_str_size(&type->levels[i]));
    }
}

static void put_facts(struct tv_bytes *head, const struct tv_field *field)
{
    const uint64_t facts = tv_text_facts_pack(&field->text);
    tv_bytes_add(head, &facts, sizeof facts);
}

static void put_shape(struct tv_bytes *head, const struct tv_shape *shape)
{
    put_u32(head, shape->kind | (shape->is_map ? MAP : 0));
    put_field(head, &shape->field, false);
    if (shape->kind == TV_SHAPE_VALUE) put_facts(head, &shape->field);
    if (shape->kind == TV_SHAPE_STRUCT) put_u32(head, tv_shape_count_children(shape));
    TV_EACH_CHILD (child, shape)
        put_shape(head, child);
}

/* They follow a record of facts that is all zeros, where a reader that does not know them stops. */
static void put_nesting(struct tv_bytes *head, const struct tv_schema *schema)
{
    bool has_begun = false;
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        const struct tv_shape *const list = tv_field_list(field);
        if (!list && !field->path) continue;
        if (!has_begun) tv_bytes_add(head, (uint32_t[3]){0}, 3 * sizeof(uint32_t));
        has_begun = true;
        put_u32(head, i + 1);
        put_text(head, field->path);
        put_u32(head, list != NULL);
        if (list) put_shape(head, list);
    }
}

void tv_schema_frame_add(struct tv_bytes *out, const struct tv_schema *schema, bool may_quote,
                         const struct tv_history *history)
{
    TV_AUTO_BYTES struct tv_bytes head = {0};
    put_u32(&head, schema->n_fields);
    for (size_t i = 0; i < schema->n_fields; i++)
        put_field(&head, &schema->fields[i], may_quote);
    put_u32(&head, history->n_inputs);
    for (size_t i = 0; i < history->n_inputs; i++)
        put_text(&head, history->inputs[i]);
    put_u32(&head, history->n_stages);
    for (size_t i = 0; i < history->n_stages; i++)
        put_text(&head, history->stages[i].command);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        if (field->type.id != TV_STR ||
            (field->text.kind == TV_TEXT_PLAIN && !field->text.is_binary && !field->text.is_cut))
            continue;
        put_u32(&head, i + 1);
        put_facts(&head, field);
    }
    put_nesting(&head, schema);
    add_frame(out, TV_FRAME_SCHEMA, &head);
}

void tv_counts_frame_add(struct tv_bytes *out, const struct tv_history *history)
{
    TV_AUTO_BYTES struct tv_bytes head = {0};
    put_u32(&head, history->n_stages);
    for (size_t i = 0; i < history->n_stages; i++) {
        const size_t n_counters = history->stages[i].counted ? TV_N_ROW_COUNTERS : 0;
        put_u32(&head, n_counters);
        tv_bytes_add(&head, history->stages[i].counters, n_counters * sizeof(uint64_t));
    }
    add_frame(out, TV_FRAME_COUNTS, &head);
}

void tv_abort_frame_add(struct tv_bytes *out, int exit_status, const char *message)
{
    TV_AUTO_BYTES struct tv_bytes head = {0};
    put_u32(&head, (size_t)exit_status);
    put_text(&head, message);
    add_frame(out, TV_FRAME_ABORT, &head);
}

/* After a fault, every read gives nothing: read freely, then check once. */
struct cursor {
    const char *next;
    size_t n_left;
    struct tv_arena *arena;
    bool damaged;
    bool out_of_memory;
};

static bool is_good(const struct cursor *cursor)
{
    return !cursor->damaged && !cursor->out_of_memory;
}

static const char *get_bytes(struct cursor *cursor, size_t n_bytes)
{
    cursor->damaged |= n_bytes > cursor->n_left;
    if (!is_good(cursor)) return NULL;
    cursor->n_left -= n_bytes;
    cursor->next += n_bytes;
    return cursor->next - n_bytes;
}

static uint32_t get_u32(struct cursor *cursor)
{
    const char *const bytes = get_bytes(cursor, sizeof(uint32_t));
    return bytes ? tv_load_u32(bytes) : 0;
}

static char *get_copy(struct cursor *cursor, size_t n_bytes)
{
    const char *const bytes = get_bytes(cursor, n_bytes);
    char *const copy = bytes ? tv_arena_text(cursor->arena, bytes, n_bytes) : NULL;
    cursor->out_of_memory |= bytes && !copy;
    return copy;
}

static const char *get_optional_text(struct cursor *cursor)
{
    const uint32_t n_bytes = get_u32(cursor);
    const char *const text = n_bytes == ABSENT ? NULL : get_copy(cursor, n_bytes);
    cursor->damaged |= text && strlen(text) != n_bytes;
    return text;
}

static const char *get_text(struct cursor *cursor)
{
    return get_copy(cursor, get_u32(cursor));
}

/* Room for items that each take at least a word of what is left, so that a false count costs nothing. */
static void *make_array(struct cursor *cursor, size_t count, size_t size)
{
    cursor->damaged |= count > cursor->n_left / sizeof(uint32_t);
    void *const array = is_good(cursor) ? tv_arena_array(cursor->arena, count, size) : NULL;
    cursor->out_of_memory |= !cursor->damaged && !array;
    return array;
}

static int compare_levels(const void *a, const void *b)
{
    return tv_str_compare(a, b);
}

static void check_distinct(struct cursor *cursor, const tv_str *levels, size_t n_levels)
{
    TV_AUTO_FREE tv_str *sorted = tv_alloc(n_levels, sizeof *sorted);
    cursor->out_of_memory |= !sorted;
    if (!sorted) return;
    qsort(memcpy(sorted, levels, n_levels * sizeof *sorted), n_levels, sizeof *sorted, compare_levels);
    for (size_t i = 1; i < n_levels; i++)
        cursor->damaged |= tv_str_equal(&sorted[i - 1], &sorted[i]);
}

static const tv_str *get_levels(struct cursor *cursor, size_t n_levels)
{
    tv_str *const levels = make_array(cursor, n_levels, sizeof *levels);
    for (size_t i = 0; levels && i < n_levels; i++) {
        const size_t n_bytes = get_u32(cursor);
        const char *const text = get_copy(cursor, n_bytes);
        if (!text) return NULL;
        cursor->damaged |= n_bytes > TV_STR_MAX_BYTES || tv_utf8_valid_prefix(text, n_bytes) != n_bytes;
        levels[i] = tv_str_view(text, n_bytes);
    }
    if (levels) check_distinct(cursor, levels, n_levels);
    return levels;
}

static bool is_possible(const struct field_record *record, const char *layout)
{
    const enum tv_type_id id = record->type;
    unsigned max_scale = 0;
    if (id == TV_DEC) max_scale = TV_DEC_MAX_DIGITS;
    if (id == TV_TIME) max_scale = TV_TIME_MAX_SCALE;
    struct tv_layout_parts parts;
    struct tv_error ignored;
    if (layout && (id == TV_DATE || id == TV_TIME) && tv_layout_check(layout, &parts, &ignored) != TV_OK)
        return false;
    return id <= TV_BYTES && record->scale <= max_scale && (id == TV_FACTOR || record->n_levels == 0) &&
           (max_scale == 0 || record->min_decimals <= max_scale) && labs(record->offset_minutes) <= 24L * 60;
}

static void get_field(struct cursor *cursor, struct tv_field *field)
{
    struct field_record record;
    const char *const bytes = get_bytes(cursor, sizeof record);
    if (!bytes) return;
    memcpy(&record, bytes, sizeof record);
    field->type = (struct tv_type){.id = record.type,
                                   .scale = record.scale,
                                   .n_levels = record.n_levels,
                                   .wide = record.type == TV_DEC && (record.flags & WIDE),
                                   .utc = record.flags & UTC,
                                   .levels_stated = record.flags & LEVELS_STATED};
    field->nullable = record.flags & NULLABLE;
    field->name = get_text(cursor);
    field->spelling = (struct tv_spelling){record.flags & SPELLING_KEPT,
                                           record.min_decimals,
                                           (int16_t)record.offset_minutes,
                                           get_optional_text(cursor),
                                           record.flags & FLOAT_LIKE,
                                           record.flags & HAS_EXPONENTS,
                                           (record.flags & SINGLE) && record.type == TV_FLOAT,
                                           (record.flags & FIXED_POINT) && (record.flags & FLOAT_LIKE)};
    field->origin = get_optional_text(cursor);
    field->text.cause = get_optional_text(cursor);
    field->text.hint = get_optional_text(cursor);
    if (!is_good(cursor)) return;
    cursor->damaged |= !is_possible(&record, field->spelling.layout) ||
                       field->name[tv_utf8_valid_prefix(field->name, strlen(field->name))] != '\0';
    if (record.type == TV_FACTOR) field->type.levels = get_levels(cursor, record.n_levels);
}

static uint64_t get_u64(struct cursor *cursor)
{
    const uint32_t low = get_u32(cursor);
    return low | (uint64_t)get_u32(cursor) << 32;
}

static void set_facts(struct cursor *cursor, uint64_t facts, struct tv_field *field)
{
    cursor->damaged |= !tv_text_facts_unpack(facts, &field->text);
    if (cursor->damaged || !tv_field_has_values(field)) return;
    const struct field_record values = {field->text.id, field->text.scale,
                                        .min_decimals = field->spelling.min_decimals};
    cursor->damaged |= !is_possible(&values, field->spelling.layout);
}

/* They end with the head, or with a record of zeros. */
static void get_text_facts(struct cursor *cursor, const struct tv_schema *schema)
{
    while (is_good(cursor) && cursor->n_left >= 3 * sizeof(uint32_t)) {
        const uint32_t number = get_u32(cursor);
        const uint64_t facts = get_u64(cursor);
        if (number == 0) return;
        struct tv_field *const field = number <= schema->n_fields ? &schema->fields[number - 1] : NULL;
        cursor->damaged |= !field || field->type.id != TV_STR;
        if (!cursor->damaged) set_facts(cursor, facts, field);
    }
}

static void get_shape(struct cursor *cursor, struct tv_shape_nodes *nodes, size_t depth)
{
    const size_t first = nodes->count;
    const uint32_t kind = get_u32(cursor);
    struct tv_shape shape = {.kind = kind & ~(uint32_t)MAP, .is_map = kind & MAP};
    get_field(cursor, &shape.field);
    const enum tv_type_id id = shape.field.type.id;
    cursor->damaged |= depth > TV_MAX_NESTING || (kind > TV_SHAPE_STRUCT && kind != (TV_SHAPE_LIST | MAP)) ||
                       (kind == TV_SHAPE_VALUE ? id > TV_TIME : id != TV_NULL);
    if (kind == TV_SHAPE_VALUE) set_facts(cursor, get_u64(cursor), &shape.field);
    cursor->out_of_memory |= !TV_PUSH(cursor->arena, *nodes, shape);
    const size_t n_children = kind == TV_SHAPE_STRUCT ? get_u32(cursor) : kind != TV_SHAPE_VALUE;
    for (size_t i = 0; i < n_children && is_good(cursor); i++)
        get_shape(cursor, nodes, depth + 1);
    if (!is_good(cursor)) return;
    nodes->at[first].n_nodes = nodes->count - first;
    cursor->damaged |= shape.is_map && (nodes->at[first + 1].kind != TV_SHAPE_STRUCT ||
                                        tv_shape_count_children(&nodes->at[first + 1]) != 2);
}

/* They end with the head, or where its padding starts. */
static void get_nesting(struct cursor *cursor, const struct tv_schema *schema)
{
    while (is_good(cursor) && cursor->n_left >= sizeof(uint32_t)) {
        const uint32_t number = get_u32(cursor);
        cursor->damaged |= number > schema->n_fields;
        if (number == 0 || cursor->damaged) return;
        struct tv_field *const field = &schema->fields[number - 1];
        field->path = get_optional_text(cursor);
        if (get_u32(cursor) == 0) continue;
        struct tv_shape_nodes nodes = {0};
        get_shape(cursor, &nodes, 0);
        if (!is_good(cursor)) return;
        cursor->damaged |=
            field->type.id != TV_STR || field->text.kind != TV_TEXT_PLAIN || nodes.at->kind != TV_SHAPE_LIST;
        field->text.list = nodes.at;
    }
}

tv_status tv_schema_frame_read(struct tv_arena *arena, const struct tv_bytes *head, const char *name,
                               const struct tv_schema **schema, struct tv_history *history,
                               struct tv_error *err)
{
    struct cursor cursor = {.next = head->data, .n_left = head->size, .arena = arena};
    struct tv_schema read = {0};
    read.n_fields = read.capacity = get_u32(&cursor);
    cursor.damaged |= read.n_fields > TV_MAX_COLUMNS;
    read.fields = make_array(&cursor, read.n_fields, sizeof *read.fields);
    for (size_t i = 0; is_good(&cursor) && i < read.n_fields; i++)
        get_field(&cursor, &read.fields[i]);
    history->n_inputs = get_u32(&cursor);
    history->inputs = make_array(&cursor, history->n_inputs, sizeof *history->inputs);
    for (size_t i = 0; is_good(&cursor) && i < history->n_inputs; i++)
        history->inputs[i] = get_text(&cursor);
    history->n_stages = get_u32(&cursor);
    history->stages = make_array(&cursor, history->n_stages, sizeof *history->stages);
    for (size_t i = 0; is_good(&cursor) && i < history->n_stages; i++)
        history->stages[i].command = get_text(&cursor);
    get_text_facts(&cursor, &read);
    get_nesting(&cursor, &read);

    if (cursor.damaged) return tv_fail_damaged(name, "its schema", err);
    *schema = tv_arena_copy(arena, &read, 1, sizeof read);
    TV_NEED(*schema && !cursor.out_of_memory, err);
    return tv_schema_check_names(*schema, err);
}

tv_status tv_counts_frame_read(const struct tv_bytes *head, const char *name, struct tv_history *history,
                               struct tv_error *err)
{
    struct cursor cursor = {.next = head->data, .n_left = head->size};
    const bool same_stages = get_u32(&cursor) == history->n_stages;
    for (size_t i = 0; same_stages && i < history->n_stages; i++) {
        const size_t n_bytes = get_u32(&cursor) * sizeof(uint64_t);
        const char *const counters = get_bytes(&cursor, n_bytes);
        if (!counters) break;
        struct tv_stage_record *const stage = &history->stages[i];
        memcpy(stage->counters, counters, TV_MIN(n_bytes, sizeof stage->counters));
        stage->counted = n_bytes > 0;
    }
    return same_stages && !cursor.damaged ? TV_OK : tv_fail_damaged(name, "its stage records", err);
}

tv_status tv_abort_frame_read(const struct tv_bytes *head, const char *name, bool live, struct tv_error *err)
{
    struct cursor cursor = {.next = head->data, .n_left = head->size};
    const uint32_t exit_status = get_u32(&cursor);
    const uint32_t n_bytes = get_u32(&cursor);
    const char *const message = get_bytes(&cursor, n_bytes);
    if (!message || exit_status == 0 || exit_status > UINT8_MAX)
        return tv_fail_damaged(name, "its abort frame", err);
    if (!live)
        return tv_fail(err, TV_ERR_TRUNCATED, "%s was written by a run that failed: %.*s", name,
                       (int)TV_MIN(n_bytes, sizeof err->message), message);
    tv_signal(err, TV_UPSTREAM_FAILED);
    err->exit_status = (int)exit_status;
    return TV_UPSTREAM_FAILED;
}
