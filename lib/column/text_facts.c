#include "column/text_facts.h"

#include "column/shape.h"

#define N_DATE_ORDERS 3

enum { WIDE = 1, UTC = 2, DECIMAL_COMMA = 4, ORDER_SHIFT = 3, BINARY = 32, CUT = 64 };

struct tv_field tv_field_of_values(const struct tv_field *field)
{
    if (!tv_field_has_values(field)) return *field;
    const struct tv_text_facts *const text = &field->text;
    struct tv_field values = *field;
    values.type =
        (struct tv_type){.id = text->id, .scale = text->scale, .wide = text->wide, .utc = text->utc};
    values.text = (struct tv_text_facts){0};
    return values;
}

struct tv_field tv_field_shown(const struct tv_field *field)
{
    return tv_field_is_verbatim(field) ? tv_field_of_values(field) : *field;
}

const char *tv_field_type_name(const struct tv_field *field)
{
    return tv_field_list(field) ? "list" : tv_type_name(tv_field_shown(field).type.id);
}

void tv_field_hold_as_text(struct tv_field *field, enum tv_text_kind kind)
{
    const struct tv_type type = field->type;
    field->text = (struct tv_text_facts){kind, type.id, type.scale, .wide = type.wide, .utc = type.utc};
    field->type = (struct tv_type){.id = TV_STR};
}

struct tv_text_facts tv_text_facts_after_edit(const struct tv_field *field)
{
    if (tv_field_text_kind(field) < TV_TEXT_UNORDERED)
        return (struct tv_text_facts){.is_cut = tv_field_is_cut(field)};
    return (struct tv_text_facts){.kind = TV_TEXT_UNORDERED,
                                  .cause = "it was made from text that is mostly numbers or dates",
                                  .hint = "convert it by int(), parse_number() or parse_date()"};
}

struct tv_text_facts tv_text_facts_of_piece(const struct tv_field *field)
{
    struct tv_text_facts facts = tv_text_facts_after_edit(field);
    facts.is_cut = facts.kind == TV_TEXT_PLAIN;
    return facts;
}

/* No code is told from another by the sign of a zero or by a word for NaN. */
static bool could_be_two_codes(const tv_str *a, const tv_str *b)
{
    const char *const texts[] = {tv_str_data(a), tv_str_data(b)};
    const size_t sizes[] = {tv_str_size(a), tv_str_size(b)};
    size_t starts[2];
    for (size_t i = 0; i < 2; i++) {
        starts[i] = sizes[i] > 0 && *texts[i] == '-';
        if (starts[i] == sizes[i] || (texts[i][starts[i]] | ' ') >= 'a') return false;
    }
    const size_t size = sizes[0] - starts[0];
    return size != sizes[1] - starts[1] || memcmp(texts[0] + starts[0], texts[1] + starts[1], size) != 0;
}

tv_status tv_check_key_spellings(const char *key, const tv_str *first, const tv_str *other,
                                 struct tv_error *err)
{
    if (tv_str_equal(first, other) || !could_be_two_codes(first, other)) return TV_OK;
    const struct tv_quoted name = tv_quote_text(key);
    tv_fail(err, TV_ERR_BAD_INPUT, "the key %s has one number spelled two ways: %s and %s", name.text,
            tv_quote(tv_str_data(first), tv_str_size(first)).text,
            tv_quote(tv_str_data(other), tv_str_size(other)).text);
    return tv_hint(err, "--type %s=str keeps them apart, and --type %s=dec or =float makes them one",
                   name.text, name.text);
}

static const char *cause_of(const struct tv_text_facts *text)
{
    if (text->cause) return text->cause;
    if (text->kind == TV_TEXT_UNSETTLED)
        return "its values do not show their decimal mark, or which part is the day";
    if (text->kind == TV_TEXT_RANKED) return "its values are percentages or times of day";
    if (text->kind == TV_TEXT_OPEN) return "its numbers may be codes or lists";
    return text->kind == TV_TEXT_PLAIN && !text->hint
               ? NULL
               : "some of the values that were read are not numbers or dates";
}

static const char *remedy_of(const struct tv_text_facts *text)
{
    if (text->hint) return text->hint;
    if (text->kind == TV_TEXT_UNSETTLED)
        return "give --decimal, or the layout, as --type 'COLUMN=date:%d/%m/%Y'";
    return text->kind == TV_TEXT_UNORDERED ? "--null TEXT reads a word as null"
                                           : "convert text by int(), float(), parse_number() or parse_date()";
}

tv_status tv_field_explain_text(const struct tv_field *field, struct tv_error *err)
{
    if (tv_field_list(field))
        return tv_hint(err, "tv-unnest gives a row for each item of a list; list_get, list_sum and "
                            "list_contains look inside one");
    if (tv_field_shown(field).type.id != TV_STR || !cause_of(&field->text)) return err->status;
    return tv_hint(err, "%s is text because %s; %s", tv_quote_text(field->name).text, cause_of(&field->text),
                   remedy_of(&field->text));
}

static bool holds_numbers(const struct tv_shape *list)
{
    for (size_t i = 0; list && i < list->n_nodes; i++)
        if (tv_type_is_number(&(struct tv_type){.id = tv_field_shown(&list[i].field).type.id})) return true;
    return false;
}

tv_status tv_field_check_order(const struct tv_field *field, struct tv_error *err)
{
    if (holds_numbers(tv_field_list(field))) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is a list with numbers, which only a sort can put in order",
                tv_quote_text(field->name ? field->name : "the value").text);
        return tv_hint(
            err, "list_min(x), list_max(x) and list_get(x, i) give an item; str(x) orders it by its bytes");
    }
    const enum tv_text_kind kind = tv_field_text_kind(field);
    if (kind != TV_TEXT_UNORDERED && kind != TV_TEXT_UNSETTLED) return TV_OK;
    const char *const remedy = remedy_of(&field->text);
    /* A cause that quotes no value has none to make null. */
    const bool names_null =
        kind == TV_TEXT_UNSETTLED || strstr(remedy, "--null") || !strchr(cause_of(&field->text), '"');
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s cannot be put in order: it is text, because %s",
            tv_quote_text(field->name ? field->name : "the value").text, cause_of(&field->text));
    return tv_hint(err, "%s%s; str(x) orders it by its bytes", remedy,
                   names_null ? "" : "; --null TEXT reads a value as null");
}

uint64_t tv_text_facts_pack(const struct tv_text_facts *facts)
{
    const uint32_t flags = (facts->wide ? WIDE : 0) | (facts->utc ? UTC : 0) |
                           (facts->has_decimal_comma ? DECIMAL_COMMA : 0) | facts->date_order << ORDER_SHIFT |
                           (facts->is_binary ? BINARY : 0) | (facts->is_cut ? CUT : 0);
    return facts->kind | (uint32_t)facts->id << 8 | (uint32_t)facts->scale << 16 | flags << 24 |
           (uint64_t)facts->unit << 32;
}

bool tv_text_facts_unpack(uint64_t word, struct tv_text_facts *facts)
{
    const unsigned kind = word & 0xff, id = word >> 8 & 0xff, scale = word >> 16 & 0xff,
                   flags = word >> 24 & 0xff;
    const unsigned max_scale = id == TV_DEC || kind == TV_TEXT_ALIGNED ? TV_DEC_MAX_DIGITS
                               : id == TV_TIME                         ? TV_TIME_MAX_SCALE
                                                                       : 0;
    const unsigned order = (flags & ~(unsigned)(BINARY | CUT)) >> ORDER_SHIFT;
    const bool has_type = id != TV_NULL && id != TV_STR && id <= TV_TIME;
    if (kind >= TV_N_TEXT_KINDS || (kind >= TV_TEXT_RANKED ? !has_type : id != TV_NULL) ||
        scale > max_scale || order >= N_DATE_ORDERS || word >> 32 > INT32_MAX)
        return false;
    facts->kind = kind;
    facts->unit = (int32_t)(word >> 32);
    facts->id = id;
    facts->scale = (uint8_t)scale;
    facts->wide = id == TV_DEC && (flags & WIDE);
    facts->utc = id == TV_TIME && (flags & UTC);
    facts->has_decimal_comma = flags & DECIMAL_COMMA;
    facts->date_order = (uint8_t)order;
    facts->is_binary = flags & BINARY;
    facts->is_cut = kind == TV_TEXT_PLAIN && (flags & CUT);
    return true;
}
