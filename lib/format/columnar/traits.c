#include "format/columnar/traits.h"

#include "column/text_facts.h"
#include "value/layout.h"
#include "value/parse.h"

#include <inttypes.h>

#define KEY_PREFIX "tidyview:"
#define READING_PREFIX "tidyview-reading:"
/* In place of a layout, which a factor never has. */
#define STATED_LEVELS "stated"
#define MINUTES_PER_DAY (24 * 60)

enum { HAS_EXPONENTS = 1, SINGLE = 2 };

/* In place of the least number of decimals. */
enum { NOT_KEPT = -1, FLOAT_LIKE = -2, FIXED_POINT = -3 };

static void add_text(struct tv_bytes *out, const char *text, size_t n_bytes)
{
    tv_bytes_printf(out, "%zu ", n_bytes);
    tv_bytes_add(out, text, n_bytes);
}

static bool needs_trait(const struct tv_field *field, bool with_levels)
{
    const struct tv_spelling *spelling = &field->spelling;
    return spelling->kept || spelling->layout || spelling->offset_minutes != 0 || field->type.id == TV_TIME ||
           (field->type.id == TV_FACTOR && (with_levels || field->type.levels_stated));
}

static void print_trait(struct tv_bytes *out, const struct tv_field *field, bool with_levels)
{
    const struct tv_spelling *spelling = &field->spelling;
    const struct tv_type *type = &field->type;
    const char *layout = spelling->layout ? spelling->layout : "";
    if (type->id == TV_FACTOR && type->levels_stated) layout = STATED_LEVELS;
    const int min_decimals = spelling->kept ? spelling->min_decimals : NOT_KEPT;
    tv_bytes_printf(out, "%d %d %d ", type->scale,
                    min_decimals != TV_FLOAT_LIKE_SPELLING.min_decimals ? min_decimals
                    : spelling->is_fixed_point                          ? FIXED_POINT
                    : spelling->float_like                              ? FLOAT_LIKE
                                                                        : min_decimals,
                    spelling->offset_minutes);
    add_text(out, layout, strlen(layout));
    if (type->id != TV_FACTOR || !with_levels) return;
    tv_bytes_printf(out, "%zu ", type->n_levels);
    for (size_t i = 0; i < type->n_levels; i++)
        add_text(out, tv_str_data(&type->levels[i]), tv_str_size(&type->levels[i]));
}

static bool add_trait(struct tv_arena *arena, const char *prefix, size_t column, struct tv_bytes *text,
                      struct tv_traits *out)
{
    const char *key = tv_arena_printf(arena, "%s%zu", prefix, column), *value = tv_bytes_keep(text, arena);
    if (key && value) out->at[out->count++] = (struct tv_trait){key, strlen(key), value, text->size};
    text->size = 0;
    return key && value;
}

tv_status tv_traits_of(struct tv_arena *arena, const struct tv_schema *schema, bool with_levels,
                       struct tv_traits *out, struct tv_error *err)
{
    *out = (struct tv_traits){.at = tv_arena_array(arena, 2 * schema->n_fields, sizeof *out->at)};
    TV_NEED(out->at, err);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t c = 0; c < schema->n_fields; c++) {
        const struct tv_field *const field = &schema->fields[c], values = tv_field_of_values(field);
        const uint64_t facts = field->type.id == TV_STR ? tv_text_facts_pack(&field->text) : 0;
        const int flags =
            (field->spelling.has_exponents ? HAS_EXPONENTS : 0) | (field->spelling.is_single ? SINGLE : 0);
        if (facts || flags) {
            tv_bytes_printf(&text, "%" PRIu64 " %d ", facts, flags);
            TV_NEED(add_trait(arena, READING_PREFIX, c, &text, out), err);
        }
        if (!needs_trait(&values, with_levels)) continue;
        print_trait(&text, &values, with_levels);
        TV_NEED(add_trait(arena, KEY_PREFIX, c, &text, out), err);
    }
    return TV_OK;
}

struct scanner {
    const char *at;
    const char *end;
    bool failed;
};

static int64_t scan_number(struct scanner *in, int64_t least, int64_t most)
{
    const char *space = memchr(in->at, ' ', (size_t)(in->end - in->at));
    int64_t value = 0;
    if (!space || !tv_parse_int(in->at, (size_t)(space - in->at), &value) || value < least || value > most) {
        in->failed = true;
        return 0;
    }
    in->at = space + 1;
    return value;
}

static tv_str scan_text(struct scanner *in)
{
    const size_t n_bytes = (size_t)scan_number(in, 0, TV_STR_MAX_BYTES);
    if (n_bytes > (size_t)(in->end - in->at) || tv_utf8_valid_prefix(in->at, n_bytes) != n_bytes)
        in->failed = true;
    if (in->failed) return tv_str_view("", 0);
    in->at += n_bytes;
    return tv_str_view(in->at - n_bytes, n_bytes);
}

static bool layout_suits(const char *layout, enum tv_type_id id)
{
    if (id == TV_BOOL) return !strcmp(layout, "true") || !strcmp(layout, "True") || !strcmp(layout, "TRUE");
    struct tv_layout_parts parts;
    struct tv_error ignored;
    return (id == TV_DATE || id == TV_TIME) && tv_layout_check(layout, &parts, &ignored) == TV_OK;
}

static tv_status apply_levels(struct tv_arena *arena, struct scanner *in, struct tv_stored *column,
                              struct tv_error *err)
{
    const size_t n_levels = (size_t)scan_number(in, 0, in->end - in->at);
    TV_AUTO_VECTOR struct tv_vector *levels = tv_vector_new(TV_STORE_STR, n_levels);
    TV_NEED(levels, err);
    for (size_t i = 0; i < n_levels && !in->failed; i++)
        levels->str[i] = scan_text(in);
    if (in->failed) return tv_fail_corrupt(err, "a factor's levels cannot be read");
    return tv_stored_set_levels(arena, column, levels, err);
}

static struct tv_stored *named_column(const struct tv_trait *trait, const char *prefix,
                                      struct tv_stored *columns, size_t n_columns)
{
    const size_t n_prefix = strlen(prefix);
    int64_t index = 0;
    if (trait->n_key_bytes <= n_prefix || memcmp(trait->key, prefix, n_prefix) != 0 ||
        !tv_parse_int(trait->key + n_prefix, trait->n_key_bytes - n_prefix, &index))
        return NULL;
    return (uint64_t)index < n_columns && !columns[index].list ? &columns[index] : NULL;
}

static void apply_reading(struct scanner in, struct tv_stored *column)
{
    const int64_t facts = scan_number(&in, 0, INT64_MAX), flags = scan_number(&in, 0, HAS_EXPONENTS | SINGLE);
    if (in.failed) return;
    if (column->wire.type.id == TV_STR) tv_text_facts_unpack((uint64_t)facts, &column->text);
    column->spelling.has_exponents = flags & HAS_EXPONENTS;
    column->spelling.is_single = (flags & SINGLE) && column->wire.type.id == TV_FLOAT;
}

tv_status tv_trait_apply(struct tv_arena *arena, const struct tv_trait *trait, struct tv_stored *columns,
                         size_t n_columns, struct tv_error *err)
{
    if (trait->n_value_bytes == 0) return TV_OK;
    struct scanner in = {trait->value, trait->value + trait->n_value_bytes, false};
    struct tv_stored *column = named_column(trait, READING_PREFIX, columns, n_columns);
    if (column) apply_reading(in, column);
    if (!(column = named_column(trait, KEY_PREFIX, columns, n_columns))) return TV_OK;
    struct tv_type *type = &column->wire.type;
    const struct tv_type values =
        tv_field_of_values(&(struct tv_field){.type = *type, .text = column->text}).type;
    const int64_t scale = scan_number(&in, 0, values.scale);
    const int64_t min_decimals = scan_number(&in, FIXED_POINT, values.id == TV_FLOAT ? UINT8_MAX : scale);
    const int64_t offset = scan_number(&in, -MINUTES_PER_DAY, MINUTES_PER_DAY);
    const tv_str layout_text = scan_text(&in);
    if (in.failed) return TV_OK;

    const char *layout = tv_arena_text(arena, tv_str_data(&layout_text), tv_str_size(&layout_text));
    TV_NEED(layout, err);
    column->spelling =
        (struct tv_spelling){.kept = min_decimals >= 0,
                             .min_decimals = (uint8_t)TV_MAX(min_decimals, 0),
                             .offset_minutes = (int16_t)offset,
                             .layout = *layout && layout_suits(layout, values.id) ? layout : NULL,
                             .has_exponents = column->spelling.has_exponents,
                             .is_single = column->spelling.is_single};
    if (min_decimals <= FLOAT_LIKE && type->id == TV_DEC) column->spelling = TV_FLOAT_LIKE_SPELLING;
    column->spelling.is_fixed_point = min_decimals == FIXED_POINT && type->id == TV_DEC;
    if (type->id == TV_TIME) type->scale = (uint8_t)scale;
    type->levels_stated = type->id == TV_STR && strcmp(layout, STATED_LEVELS) == 0;
    if (in.at == in.end || column->wire.kind != TV_WIRE_TEXT || type->id != TV_STR) return TV_OK;
    return apply_levels(arena, &in, column, err);
}
